"""Near duplicates: records that say nearly the same in other words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..store import Collection, Filter, Item
from .filters import ACTIVE
from .record import Record

if TYPE_CHECKING:
    import numpy as np

    from ..recall import Meaning, Recall

MAX_REPORTED = 3
# On the calibrated scale, where a typical restatement has a similarity of 1.
_MIN_SIMILARITY = 0.9
_ROWS_AT_ONCE = 500


class NearDuplicate(NamedTuple):
    record: Record
    cosine: float


class DuplicateFinder:
    """Compares vectors by a plain cosine if the user has set one, or else by a similarity calibrated for the model."""

    def __init__(self, recall: "Recall", meaning: "Meaning", min_cosine: float | None) -> None:
        self._recall = recall
        self._meaning = meaning
        self._min_cosine = min_cosine

    def in_collection(self, items: Collection, vector: "np.ndarray", ignored_ids: Sequence[str]) -> list[NearDuplicate]:
        """The nearest active records that duplicate a new text, given as its vector."""
        nearest = self._recall.resembling(items, self._meaning, vector, ACTIVE, MAX_REPORTED + len(ignored_ids))
        if self._min_cosine is None:
            cosines = {item_id: cosine for item_id, similarity, cosine in nearest if similarity >= _MIN_SIMILARITY}
        else:
            cosines = {item_id: cosine for item_id, _, cosine in nearest if cosine >= self._min_cosine}
        found = [item for item in items.load(cosines) if item.key not in ignored_ids]
        return [NearDuplicate(Record.of(item), min(1, cosines[item.id])) for item in found]

    def in_batch(self, vectors: list["np.ndarray"]) -> list[dict[int, float]]:
        """For each of several new texts, the first earlier ones that it duplicates: their cosines, by position."""
        import numpy as np  # Commands start without it.

        if self._min_cosine is None:
            rows = np.array([self._meaning.resembling(vector) for vector in vectors])
            threshold = _MIN_SIMILARITY / self._meaning.restating
        else:
            rows = np.array(vectors)
            threshold = self._min_cosine
        found = []
        for position, row in enumerate(rows):
            earlier = np.flatnonzero(rows[:position] @ row >= threshold)[:MAX_REPORTED].tolist()
            found.append({at: min(1, float(vectors[at] @ vectors[position])) for at in earlier})
        return found

    def groups(self, items: Collection, where: Filter) -> list[list[Item]]:
        """The groups of stored records that duplicate one another. Each is led by its newest, which all are near."""
        import numpy as np  # Commands start without it.

        vectors = self._recall.vectors(items, self._meaning)
        ids = [item_id for item_id in items.ids(where, "newest") if vectors.position(item_id) is not None]
        positions = [vectors.positions[item_id] for item_id in ids]
        rows = vectors.rows[positions]
        if self._min_cosine is None:
            threshold = _MIN_SIMILARITY * self._meaning.restating
        else:
            # The rows are centred, and a plain cosine needs the vectors as the model gave them.
            rows = rows * vectors.lengths[positions, None] + vectors.centre
            threshold = self._min_cosine

        is_ungrouped = np.ones(len(ids), bool)
        groups = []
        for start in range(0, len(ids), _ROWS_AT_ONCE):
            for leader, is_near in enumerate(rows[start : start + _ROWS_AT_ONCE] @ rows.T >= threshold, start):
                if not is_ungrouped[leader]:
                    continue
                members = np.flatnonzero(is_near & is_ungrouped)
                if len(members) > 1:
                    is_ungrouped[members] = False
                    groups.append(items.load(ids[at] for at in members))
        return groups
