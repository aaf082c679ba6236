"""The one recall engine: filter, gather by words and by meaning, and give every candidate both signals."""

import logging
import threading
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from ...pipeline.errors import VectrError
from ..store import EVERYTHING, Collection, Filter
from .choosing import Chooser
from .loading import ModelLoader
from .meaning import Meaning
from .vectors import VectorCopy, Vectors
from .words import QueryWords, WordMatch

_CANDIDATES = 30
_KEPT_COPIES = 16

log = logging.getLogger(__name__)


class Query(NamedTuple):
    text: str
    meaning: Meaning | None = None
    vector: np.ndarray | None = None


class Nearness(NamedTuple):
    """`Meaning` defines the first two."""

    closeness: float
    fit: float
    cosine: float


class Hit(NamedTuple):
    id: int
    # Near 0 for an unrelated item, near 1 or above for a good answer.
    score: float
    words: WordMatch
    # None without a vector.
    near: Nearness | None


class Recall:
    def __init__(self, loader: ModelLoader) -> None:
        self._loader = loader
        self._copies: LRUCache[tuple[bytes, int, str], VectorCopy] = LRUCache(_KEPT_COPIES)
        self._catching_up = threading.Lock()

    def query(self, text: str) -> Query:
        """Make it before a transaction is opened: it runs the model."""
        try:
            if meaning := self._loader():
                return Query(text, meaning, meaning.embed_query(text))
        except VectrError as error:
            log.warning("Recalling by words alone: %s", error)
        return Query(text)

    def vectors(self, collection: Collection, meaning: Meaning) -> Vectors:
        key, size = (collection.epoch, collection.id, meaning.fingerprint), collection.tally("size")
        with self._catching_up:
            copy = self._copies.get(key)
            if copy is None or len(copy) > size + size // 4:  # Too many of its rows are of deleted items.
                copy = self._copies[key] = VectorCopy(meaning, size + size // 8)
            return copy.caught_up(collection)

    def search(self, collection: Collection, query: Query, where: Filter = EVERYTHING, limit: int = 10) -> list[Hit]:
        """Best first. The filter applies before the best are cut."""
        words, chooser = QueryWords(collection, query.text), Chooser(collection, where, max(_CANDIDATES, 2 * limit))
        candidates = chooser.best(*words.candidates())
        if query.meaning and query.vector is not None:
            vectors = self.vectors(collection, query.meaning)
            candidates += chooser.best(vectors.ids, vectors.rows @ query.meaning.asking(query.vector))
        return self.scored(collection, query, list(dict.fromkeys(candidates)), words)[:limit]

    def scored(
        self, collection: Collection, query: Query, ids: list[int], words: QueryWords | None = None
    ) -> list[Hit]:
        """These items, best first."""
        words = words or QueryWords(collection, query.text)
        matches, nearness = words.matches(ids), self.nearness(collection, query, ids)
        hits = []
        for item, match in matches.items():
            by_words, near = (match.bm25 / words.total_weight + match.coverage) / 2, nearness.get(item)
            # An item whose vector is still owed is taken to be as near as its words suggest.
            by_meaning = near.closeness if near else by_words**0.5
            # Squared, since a word or two in common say little, and nearly all of them say much.
            hits.append(Hit(item, (by_words**2 + by_meaning) / 2, match, near))
        return sorted(hits, key=lambda hit: (-hit.score, -hit.id))

    def resembling(
        self, collection: Collection, meaning: Meaning, document: np.ndarray, where: Filter, limit: int
    ) -> list[tuple[int, float, float]]:
        """The nearest items to a document, each with its likeness (1 for a typical restatement) and its cosine."""
        vectors = self.vectors(collection, meaning)
        likeness = vectors.rows @ meaning.resembling(document)
        return [
            (item, float(likeness[vectors.positions[item]]), float(vectors.vector(item) @ document))  # pyright: ignore
            for item in Chooser(collection, where, limit).best(vectors.ids, likeness)
        ]

    def nearness(self, collection: Collection, query: Query, ids: list[int]) -> dict[int, Nearness]:
        if query.meaning is None or query.vector is None:
            return {}
        vectors = self.vectors(collection, query.meaning)
        places = [place for place in map(vectors.position, ids) if place is not None]
        rows = vectors.rows[places]
        closeness = rows @ query.meaning.asking(query.vector)
        originals = rows * vectors.lengths[places, None] + vectors.centre
        columns = closeness, query.meaning.fit(query.vector, originals), originals @ query.vector
        return dict(zip(vectors.ids[places].tolist(), map(Nearness, *(each.tolist() for each in columns)), strict=True))
