"""A collection's vectors in RAM, searched exactly."""

from typing import NamedTuple

import numpy as np

from ...pipeline.embedding.cache import unpack
from ..store.collection import Collection
from .meaning import Meaning

_ROWS_AT_ONCE = 4_096


class Vectors(NamedTuple):
    """Centred rows of unit length. Some may belong to items that have since been deleted."""

    ids: np.ndarray
    rows: np.ndarray
    # What centring left of each vector's length, which gives the vector back.
    lengths: np.ndarray
    positions: dict[int, int]
    centre: np.ndarray

    def position(self, item: int) -> int | None:
        position = self.positions.get(item, len(self.ids))
        return position if position < len(self.ids) else None

    def vector(self, item: int) -> np.ndarray | None:
        """As the model gave it."""
        position = self.position(item)
        return None if position is None else self.rows[position] * self.lengths[position] + self.centre


class VectorCopy:
    def __init__(self, meaning: Meaning, capacity: int) -> None:
        self._meaning = meaning
        self._sequence = 0
        self._positions: dict[int, int] = {}
        self._ids = np.empty(capacity, np.int64)
        self._rows = np.empty((capacity, len(meaning.document_centre)), np.float32)
        self._lengths = np.empty(capacity, np.float32)

    def __len__(self) -> int:
        return len(self._positions)

    def caught_up(self, collection: Collection) -> Vectors:
        query = (
            "SELECT sequence, item, sealed FROM vectors WHERE model = ? AND collection = ? AND sequence > ? ORDER BY 1"
        )
        cursor = collection.db.execute(query, (self._meaning.fingerprint, collection.id, self._sequence))
        while found := cursor.fetchmany(_ROWS_AT_ONCE):
            self._add([item for _, item, _ in found], unpack([collection.seal.open(row[2]) for row in found]))
            self._sequence = found[-1][0]
        count = len(self)
        centre = self._meaning.document_centre
        return Vectors(self._ids[:count], self._rows[:count], self._lengths[:count], self._positions, centre)

    def _add(self, items: list[int], vectors: np.ndarray) -> None:
        places = [self._positions.setdefault(item, len(self._positions)) for item in items]
        if len(self) > len(self._ids):
            capacity = len(self) + len(self) // 4
            self._ids, self._lengths = np.resize(self._ids, capacity), np.resize(self._lengths, capacity)
            self._rows = np.resize(self._rows, (capacity, self._rows.shape[1]))
        centred = vectors - self._meaning.document_centre
        lengths = np.maximum(np.linalg.norm(centred, axis=1), 1e-9)
        self._ids[places], self._lengths[places], self._rows[places] = items, lengths, centred / lengths[:, None]
