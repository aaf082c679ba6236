"""Near duplicates: records that say nearly the same in other words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ..store import Collection, Filter, Item
from .filters import ACTIVE
from .record import Record

if TYPE_CHECKING:
    import numpy as np

    from ..recall import CalibratedModel, Recall

_MAX_REPORTED = 3
# On the calibrated scale, where a typical restatement has a similarity of 1.
_MIN_SIMILARITY = 0.9
_ROWS_AT_ONCE = 500


class NearDuplicate(NamedTuple):
    """A record that says nearly the same as a new text."""

    record: Record
    cosine: float


@dataclass
class BatchDuplicates:
    """The near duplicates of the texts of one save. Each text is known by its position."""

    # Among the records that were stored before.
    stored: dict[int, list[NearDuplicate]] = field(default_factory=dict)
    # Among the earlier texts of the same save: their cosines, by position.
    earlier: dict[int, dict[int, float]] = field(default_factory=dict)
    # The texts that have become records so far. Only those count as earlier ones.
    saved: dict[int, Record] = field(default_factory=dict)

    def of(self, position: int) -> list[NearDuplicate]:
        """The first few of a text's near duplicates, led by those that were stored before."""
        cosines = self.earlier.get(position, {})
        in_batch = [NearDuplicate(self.saved[at], cosine) for at, cosine in cosines.items() if at in self.saved]
        return [*self.stored.get(position, []), *in_batch][:_MAX_REPORTED]

    def describe(self, position: int) -> str:
        """Why a text that has a near duplicate is refused."""
        record, cosine = self.of(position)[0]
        if self.stored[position]:
            return f"a similar record exists: {record.id} ({cosine:.3f})"
        return f"text {position + 1} is similar to an earlier one ({cosine:.3f})"


class DuplicateFinder:
    """Compares vectors by a plain cosine if the user has set one, or else by a similarity calibrated for the model."""

    def __init__(self, recall: "Recall", model: "CalibratedModel", min_cosine: float | None) -> None:
        self._recall = recall
        self._model = model
        self._min_cosine = min_cosine

    def of_batch(self, items: Collection, vectors: list["np.ndarray"], ignored_ids: Sequence[str]) -> BatchDuplicates:
        """Compare new texts, given as their vectors, with the stored records and with one another."""
        stored = [self._in_collection(items, vector, ignored_ids) for vector in vectors]
        return BatchDuplicates(stored=dict(enumerate(stored)), earlier=dict(enumerate(self._in_batch(vectors))))

    def groups(self, items: Collection, where: Filter) -> list[list[Item]]:
        """The groups of stored records that duplicate one another. Each is led by its newest, which all are near."""
        import numpy as np  # Commands start without it.

        vectors = self._recall.vectors(items, self._model)
        ids = [item_id for item_id in items.ids(where, "newest") if vectors.position(item_id) is not None]
        positions = [vectors.positions[item_id] for item_id in ids]
        rows = vectors.rows[positions]
        if self._min_cosine is None:
            threshold = _MIN_SIMILARITY * self._model.restatement_cosine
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

    def _in_collection(
        self, items: Collection, vector: "np.ndarray", ignored_ids: Sequence[str]
    ) -> list[NearDuplicate]:
        """The nearest active records that duplicate a new text, given as its vector."""
        nearest = self._recall.similar_items(items, self._model, vector, ACTIVE, _MAX_REPORTED + len(ignored_ids))
        if self._min_cosine is None:
            cosines = {item_id: cosine for item_id, similarity, cosine in nearest if similarity >= _MIN_SIMILARITY}
        else:
            cosines = {item_id: cosine for item_id, _, cosine in nearest if cosine >= self._min_cosine}
        found = [item for item in items.load(cosines) if item.key not in ignored_ids]
        return [NearDuplicate(Record.of(item), min(1, cosines[item.id])) for item in found]

    def _in_batch(self, vectors: list["np.ndarray"]) -> list[dict[int, float]]:
        """For each of several new texts, the first earlier ones that it duplicates: their cosines, by position."""
        import numpy as np  # Commands start without it.

        if self._min_cosine is None:
            rows = np.array([self._model.scale_document(vector) for vector in vectors])
            threshold = _MIN_SIMILARITY / self._model.restatement_cosine
        else:
            rows = np.array(vectors)
            threshold = self._min_cosine
        found = []
        for position, row in enumerate(rows):
            earlier = np.flatnonzero(rows[:position] @ row >= threshold)[:_MAX_REPORTED].tolist()
            found.append({at: min(1, float(vectors[at] @ vectors[position])) for at in earlier})
        return found
