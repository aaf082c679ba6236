"""The lexical side of recall: candidates from FTS5's postings, and BM25 for each candidate."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from ...pipeline.database import LISTED, listed
from ..store import Collection, analyze

# BM25's parameters.
_K1 = 1.2
_B = 0.6
# Of a longer query, the first half and the last half of so many terms count.
_MOST_TERMS = 48
# Postings are read from the rarest term on, until this many. Commoner terms still count for each candidate.
_MOST_POSTINGS = 12_000
# In a collection of a few notes, IDF cannot show that these say nothing.
_STOP_TERMS = frozenset(
    analyze(
        """a about after all also am an and any are as at be because been before being but by can could d did do does
        for from get had has have he her here him his how i if in into is it its just ll m me my of on or our re s
        she should so some t than that the their them then there these they this those to us ve was we were what
        when where which while who whom why will with would you your"""
    )
)


class LexicalMatch(NamedTuple):
    """How well an item's terms match a query's."""

    bm25: float
    # The share of the query's total IDF that is in the item's terms.
    coverage: float
    # How many of the query's terms the item has.
    shared: int


class LexicalQuery:
    """A query's terms, hashed and weighted for one collection."""

    def __init__(self, collection: Collection, text: str) -> None:
        self._collection = collection
        hashes = [collection.cipher.hash_term(collection.id, term) for term in _query_terms(text)]
        known = collection.db.execute(f"SELECT term, doc FROM vocabulary WHERE term IN {LISTED}", (listed(hashes),))
        self._doc_freq: dict[str, int] = dict(known.fetchall())
        size = max(1, collection.total("size"))
        self._mean_length = max(1, collection.total("length") / size)
        self._idf = {term: _idf(self._doc_freq.get(term, 1), size) for term in hashes}
        self.total_idf = sum(self._idf.values()) or 1

    def candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """The ids of the items that have any of the rarer terms, and for each the total IDF of those that it has."""
        postings = [np.empty(0, np.int64)]
        weights = [np.empty(0)]
        room = _MOST_POSTINGS
        query = "SELECT group_concat(rowid) FROM (SELECT rowid FROM words WHERE words MATCH ? ORDER BY 1 DESC LIMIT ?)"
        for term, doc_freq in sorted(self._doc_freq.items(), key=lambda each: each[1]):
            if doc_freq > room and room < _MOST_POSTINGS:  # The rarest term is always read.
                break
            room -= doc_freq
            (found,) = self._collection.db.execute(query, (f'"{term}"', _MOST_POSTINGS)).fetchone()
            postings.append(np.fromstring(found or "", np.int64, sep=","))
            weights.append(np.full(len(postings[-1]), self._idf[term]))
        ids, positions = np.unique(np.concatenate(postings), return_inverse=True)
        return ids, np.bincount(positions, np.concatenate(weights), len(ids))

    def matches(self, ids: list[int]) -> dict[int, LexicalMatch]:
        """The match of each of these items that still exists."""
        rows = self._collection.db.execute(f"SELECT rowid, hashes FROM words WHERE rowid IN {LISTED}", (listed(ids),))
        return {item: self._match(hashes.split()) for item, hashes in rows}

    def _match(self, item_terms: list[str]) -> LexicalMatch:
        counts = Counter(filter(self._idf.__contains__, item_terms))
        length_norm = _K1 * (1 - _B + _B * len(item_terms) / self._mean_length)
        return LexicalMatch(
            bm25=sum(self._idf[term] * count * (_K1 + 1) / (count + length_norm) for term, count in counts.items()),
            coverage=sum(self._idf[term] for term in counts) / self.total_idf,
            shared=len(counts),
        )


def _query_terms(text: str) -> list[str]:
    """The distinct terms that count. Stop words do only if there is nothing else."""
    terms = list(dict.fromkeys(analyze(text[:10_000])))
    terms = [term for term in terms if term not in _STOP_TERMS] or terms
    if len(terms) <= _MOST_TERMS:
        return terms
    half = _MOST_TERMS // 2
    return terms[:half] + terms[-half:]


def _idf(doc_freq: int, size: int) -> float:
    return math.log(1 + (max(0, size - doc_freq) + 0.5) / (doc_freq + 0.5))
