"""The recall engine: gather candidates lexically and semantically, filter them, and score each by both signals."""

import logging
import math
import threading
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from ...pipeline.errors import VectrError
from ..store import EVERYTHING, Collection, Filter, seconds_left
from .lexical import LexicalMatch, LexicalQuery
from .loader import ModelLoader
from .semantic import CalibratedModel, Vectors, VectorTable

# From each side, at least.
_CANDIDATES = 30
_KEPT_TABLES = 16
# For each result that is wanted, so many of the best candidates are tested against a filter, in two rounds.
_PROBE_MULTIPLES = (2, 12)

# The thresholds of `relevant`. They were set on the `tune` rows of benchmarks/data.
# The calibrated score that the best of n unrelated items reaches by chance is about base + slope * ln(n).
_NOISE_BASE = 0.38
_NOISE_SLOPE = 0.075
_HIGHEST_NOISE = 0.9
_ENOUGH_COVERAGE = 0.6
_ENOUGH_COVERAGE_WITHOUT_VECTOR = 0.33
_SHARE_OF_BEST = 0.6

log = logging.getLogger(__name__)


class RecallQuery(NamedTuple):
    """A text to search for. Without a model and a vector, the search is lexical only."""

    text: str
    model: CalibratedModel | None = None
    vector: np.ndarray | None = None


class SemanticMatch(NamedTuple):
    """How close an item's vector is to a query's. semantic.py defines the first two measures."""

    # The similarity, for ranking.
    similarity: float
    # The calibrated score, for thresholds.
    calibrated_score: float
    cosine: float


class RecallHit(NamedTuple):
    """An item that a search found, with its signals."""

    id: int
    # Near 0 for an unrelated item, near 1 or above for a good answer.
    score: float
    lexical: LexicalMatch
    # None if the item or the query has no vector.
    semantic: SemanticMatch | None


class Recall:
    """Searches the collections of one store. It keeps their vectors in RAM between searches."""

    def __init__(self, loader: ModelLoader) -> None:
        self._loader = loader
        self._tables: LRUCache[tuple[bytes, int, str], VectorTable] = LRUCache(_KEPT_TABLES)
        self._tables_lock = threading.Lock()

    def query(self, text: str) -> RecallQuery:
        """Embed a text, if there is a model. That takes time, so call it before a transaction is opened.

        A model that was given back is waited for, as long as the caller can wait.
        """
        try:
            if (model := self._loader()) and model.backend.wake(seconds_left()):
                return RecallQuery(text, model, model.embed_query(text))
        except VectrError as error:
            log.warning("Recalling by words alone: %s", error)
        return RecallQuery(text)

    def search(
        self, collection: Collection, query: RecallQuery, where: Filter = EVERYTHING, limit: int = 10
    ) -> list[RecallHit]:
        """The best items that pass the filter, best first. The filter applies before the limit."""
        lexical = LexicalQuery(collection, query.text)
        top = FilteredTop(collection, where, wanted=max(_CANDIDATES, 2 * limit))
        candidates = top.best(*lexical.candidates())
        if query.model and query.vector is not None:
            vectors = self.vectors(collection, query.model)
            candidates += top.best(vectors.ids, vectors.rows @ query.model.scale_query(query.vector))
        return self._score(collection, query, lexical, list(dict.fromkeys(candidates)))[:limit]

    def score(self, collection: Collection, query: RecallQuery, ids: list[int]) -> list[RecallHit]:
        """The hits for these very items, best first."""
        return self._score(collection, query, LexicalQuery(collection, query.text), ids)

    @staticmethod
    def relevant(hits: list[RecallHit], collection_size: int) -> list[RecallHit]:
        """The hits that answer the query, without those that are only the least bad."""
        # The more items there are, the closer the nearest of them comes by chance.
        noise = min(_HIGHEST_NOISE, _NOISE_BASE + _NOISE_SLOPE * math.log(max(1, collection_size)))

        def is_above_noise(hit: RecallHit) -> bool:
            coverage = hit.lexical.coverage
            if hit.semantic is None:
                return coverage >= _ENOUGH_COVERAGE_WITHOUT_VECTOR
            return coverage >= _ENOUGH_COVERAGE or hit.semantic.calibrated_score + 0.5 * coverage >= noise

        kept = [hit for hit in hits if is_above_noise(hit)]
        return [hit for hit in kept if hit.lexical.coverage > 0.99 or hit.score >= _SHARE_OF_BEST * kept[0].score]

    def semantic_matches(self, collection: Collection, query: RecallQuery, ids: list[int]) -> dict[int, SemanticMatch]:
        """The semantic match of each of these items that has a vector."""
        if query.model is None or query.vector is None:
            return {}
        vectors = self.vectors(collection, query.model)
        positions = [position for position in map(vectors.position, ids) if position is not None]
        rows = vectors.rows[positions]
        originals = rows * vectors.lengths[positions, None] + vectors.centre
        similarities = (rows @ query.model.scale_query(query.vector)).tolist()
        calibrated_scores = query.model.calibrated_scores(query.vector, originals).tolist()
        cosines = (originals @ query.vector).tolist()
        matches = map(SemanticMatch, similarities, calibrated_scores, cosines)
        return dict(zip(vectors.ids[positions].tolist(), matches, strict=True))

    def similar_items(
        self, collection: Collection, model: CalibratedModel, document: np.ndarray, where: Filter, limit: int
    ) -> list[tuple[int, float, float]]:
        """The items nearest to a document: the id, similarity (1 for a typical restatement) and cosine of each."""
        vectors = self.vectors(collection, model)
        similarities = vectors.rows @ model.scale_document(document)
        nearest = []
        for item in FilteredTop(collection, where, wanted=limit).best(vectors.ids, similarities):
            position = vectors.positions[item]
            nearest.append((item, float(similarities[position]), float(vectors.original(position) @ document)))
        return nearest

    def vectors(self, collection: Collection, model: CalibratedModel) -> Vectors:
        """The collection's vectors from this model, as they are in the store now."""
        key = collection.epoch, collection.id, model.fingerprint
        size = collection.total("size")
        with self._tables_lock:
            table = self._tables.get(key)
            if table is None or len(table) > size + size // 4:  # Too many of its rows are of deleted items.
                table = VectorTable(model, capacity=size + size // 8)
                self._tables[key] = table
            return table.catch_up(collection)

    def _score(
        self, collection: Collection, query: RecallQuery, lexical: LexicalQuery, ids: list[int]
    ) -> list[RecallHit]:
        lexical_matches = lexical.matches(ids)
        semantic_matches = self.semantic_matches(collection, query, ids)
        hits = []
        for item, lexical_match in lexical_matches.items():
            semantic_match = semantic_matches.get(item)
            lexical_score = (lexical_match.bm25 / lexical.total_idf + lexical_match.coverage) / 2
            # An item whose vector is still pending is taken to be as similar as its terms suggest.
            semantic_score = semantic_match.similarity if semantic_match else lexical_score**0.5
            # Squared, since a term or two in common say little, and nearly all of them say much.
            hits.append(RecallHit(item, (lexical_score**2 + semantic_score) / 2, lexical_match, semantic_match))
        return sorted(hits, key=lambda hit: (-hit.score, -hit.id))


class FilteredTop:
    """Finds the best-scored items that pass a filter, without testing more of them than it takes.

    It tests the best few. If too few pass, it narrows the candidates by the filter's indexes and tries again, and at
    last it scans for all that pass. What it has narrowed down serves later calls too.
    """

    def __init__(self, collection: Collection, where: Filter, wanted: int) -> None:
        self._collection = collection
        self._where = where
        self._wanted = wanted
        # A superset of the ids that pass. None until that is needed.
        self._eligible: np.ndarray | None = None

    def best(self, ids: np.ndarray, scores: np.ndarray) -> list[int]:
        """The wanted number of these ids, or all that pass if they are fewer, best first."""
        if self._eligible is None and self._where.index_queries:
            found = self._probe(ids, scores, _PROBE_MULTIPLES[:1])
            if found is not None:
                return found
            self._eligible = self._indexed_ids()
        found = self._probe(ids, scores, _PROBE_MULTIPLES)
        if found is not None:
            return found
        self._eligible = np.array(self._collection.ids(self._where), np.int64)
        return self._top(ids, scores, self._wanted)

    def _indexed_ids(self) -> np.ndarray:
        """The ids that all of the filter's index queries give."""
        common, *others = (np.fromstring(ids, np.int64, sep=",") for ids in self._collection.indexed_ids(self._where))
        for other in others:
            common = common[np.isin(common, other)]
        return common

    def _probe(self, ids: np.ndarray, scores: np.ndarray, multiples: tuple[int, ...]) -> list[int] | None:
        """Test the best candidates in rounds. None if too few of them pass and some remain untested."""
        best = self._top(ids, scores, multiples[-1] * self._wanted)
        passing: set[int] = set()
        tested = 0
        for multiple in multiples:
            passing |= self._collection.passing(best[tested : multiple * self._wanted], self._where)
            tested = multiple * self._wanted
            if len(passing) >= self._wanted or tested > len(best):
                return [each for each in best if each in passing][: self._wanted]
        return None

    def _top(self, ids: np.ndarray, scores: np.ndarray, count: int) -> list[int]:
        """The best of the eligible ids. Of two with the same score, the newer comes first."""
        if self._eligible is not None:
            is_eligible = np.isin(ids, self._eligible)
            ids, scores = ids[is_eligible], scores[is_eligible]
        if len(ids) > count:
            kept = np.argpartition(-scores, count)[:count]
            ids, scores = ids[kept], scores[kept]
        return ids[np.lexsort((-ids, -scores))].tolist()
