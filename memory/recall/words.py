"""The word side of recall: candidates from FTS5's postings, and BM25 for each candidate."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from ...pipeline.database import LISTED, listed
from ...pipeline.parsing import terms_of
from ..store import Collection

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.6
_MOST_TERMS = 48
# Postings are read from the rarest word on, until this many. Commoner words still count for each candidate.
_MOST_POSTINGS = 12_000
# A few notes cannot show that these say nothing.
_FUNCTION_WORDS = frozenset(
    terms_of(
        """a about after all also am an and any are as at be because been before being but by can could d did do does
        for from get had has have he her here him his how i if in into is it its just ll m me my of on or our re s
        she should so some t than that the their them then there these they this those to us ve was we were what
        when where which while who whom why will with would you your"""
    ).split()
)


class WordMatch(NamedTuple):
    bm25: float
    # The share of the query's weight that the item holds.
    coverage: float
    shared: int


class QueryWords:
    def __init__(self, collection: Collection, query: str) -> None:
        self._collection = collection
        terms = list(dict.fromkeys(terms_of(query[:10_000]).split()))
        terms = [term for term in terms if term not in _FUNCTION_WORDS] or terms
        half = _MOST_TERMS // 2
        hashes = [collection.seal.word(collection.id, term) for term in [*terms[:half], *terms[half:][-half:]]]
        known = collection.db.execute(f"SELECT term, doc FROM vocabulary WHERE term IN {LISTED}", (listed(hashes),))
        self._holders: dict[str, int] = dict(known.fetchall())
        size = max(1, collection.tally("size"))
        self._mean_length = max(1, collection.tally("length") / size)
        self._weights = {each: _rarity(self._holders.get(each, 1), size) for each in hashes}
        self.total_weight = sum(self._weights.values()) or 1

    def candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """Ids, and the weight of the words that each holds."""
        postings, weights, room = [np.empty(0, np.int64)], [np.empty(0)], _MOST_POSTINGS
        query = "SELECT group_concat(rowid) FROM (SELECT rowid FROM words WHERE words MATCH ? ORDER BY 1 DESC LIMIT ?)"
        for word in sorted(self._holders, key=self._holders.__getitem__):
            if self._holders[word] > room and room < _MOST_POSTINGS:
                break
            room -= self._holders[word]
            (found,) = self._collection.db.execute(query, (f'"{word}"', _MOST_POSTINGS)).fetchone()
            postings.append(np.fromstring(found or "", np.int64, sep=","))
            weights.append(np.full(len(postings[-1]), self._weights[word]))
        ids, places = np.unique(np.concatenate(postings), return_inverse=True)
        return ids, np.bincount(places, np.concatenate(weights), len(ids))

    def matches(self, ids: list[int]) -> dict[int, WordMatch]:
        rows = self._collection.db.execute(f"SELECT rowid, hashes FROM words WHERE rowid IN {LISTED}", (listed(ids),))
        return {item: self._match(hashes.split()) for item, hashes in rows}

    def _match(self, hashes: list[str]) -> WordMatch:
        counts = Counter(filter(self._weights.__contains__, hashes))
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(hashes) / self._mean_length)
        bm25 = sum(
            self._weights[word] * count * (_SATURATION + 1) / (count + damping) for word, count in counts.items()
        )
        return WordMatch(bm25, sum(self._weights[word] for word in counts) / self.total_weight, len(counts))


def _rarity(holders: int, size: int) -> float:
    return math.log(1 + (max(0, size - holders) + 0.5) / (holders + 0.5))
