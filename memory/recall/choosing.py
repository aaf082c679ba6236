"""The best-scored items that pass a filter, without testing more of them than it takes."""

from functools import reduce

import numpy as np

from ..store import Collection, Filter

# So many of the best, for each that is wanted, are tested before the field is narrowed.
_PROBED = (2, 12)


class Chooser:
    """It tests the best. If too few pass, it narrows the field: by the filter's indexes, and at last by a scan."""

    def __init__(self, collection: Collection, where: Filter, wanted: int) -> None:
        self._collection = collection
        self._where = where
        self._wanted = wanted
        self._field: np.ndarray | None = None

    def best(self, ids: np.ndarray, scores: np.ndarray) -> list[int]:
        if self._field is None and self._where.sources:
            if (found := self._probe(ids, scores, _PROBED[:1])) is not None:
                return found
            listings = (np.fromstring(each, np.int64, sep=",") for each in self._collection.listings(self._where))
            self._field = reduce(lambda field, listing: field[np.isin(field, listing)], listings)
        if (found := self._probe(ids, scores, _PROBED)) is not None:
            return found
        self._field = np.array(self._collection.ids(self._where), np.int64)
        return self._top(ids, scores, self._wanted)

    def _probe(self, ids: np.ndarray, scores: np.ndarray, multiples: tuple[int, ...]) -> list[int] | None:
        best, tested, passing = self._top(ids, scores, multiples[-1] * self._wanted), 0, set()
        for multiple in multiples:
            passing |= self._collection.passing(best[tested : multiple * self._wanted], self._where)
            tested = multiple * self._wanted
            if len(passing) >= self._wanted or tested > len(best):
                return [each for each in best if each in passing][: self._wanted]
        return None

    def _top(self, ids: np.ndarray, scores: np.ndarray, count: int) -> list[int]:
        if self._field is not None:
            inside = np.isin(ids, self._field)
            ids, scores = ids[inside], scores[inside]
        if len(ids) > count:
            kept = np.argpartition(-scores, count)[:count]
            ids, scores = ids[kept], scores[kept]
        return ids[np.lexsort((-ids, -scores))].tolist()
