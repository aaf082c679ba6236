"""A collection's vectors in RAM, searched exactly."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...pipeline.embedding import unpack
from ..store import Collection
from .meaning import Meaning

_ROWS_AT_ONCE = 4_096
_NO_ITEM = 0


class Vectors(NamedTuple):
    """Centred rows of unit length. A row whose vector was deleted stays, under an id that no item has."""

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
        self._sequence = self._revision = self._count = 0
        self._positions: dict[int, int] = {}
        self._ids = np.empty(capacity, np.int64)
        self._sequences = np.empty(capacity, np.int64)
        self._rows = np.empty((capacity, len(meaning.document_centre)), np.float32)
        self._lengths = np.empty(capacity, np.float32)

    def __len__(self) -> int:
        return self._count

    def caught_up(self, collection: Collection) -> Vectors:
        query = (
            "SELECT sequence, item, sealed FROM vectors WHERE model = ? AND collection = ? AND sequence > ? ORDER BY 1"
        )
        cursor = collection.db.execute(query, (self._meaning.fingerprint, collection.id, self._sequence))
        while found := cursor.fetchmany(_ROWS_AT_ONCE):
            sequences, items, sealed = zip(*found, strict=True)
            self._add(sequences, items, unpack([collection.seal.open(each) for each in sealed]))
            self._sequence = sequences[-1]
        if (revision := collection.tally("revision")) != self._revision:
            self._drop_deleted(collection)
            self._revision = revision
        count = len(self)
        centre = self._meaning.document_centre
        return Vectors(self._ids[:count], self._rows[:count], self._lengths[:count], self._positions, centre)

    def _drop_deleted(self, collection: Collection) -> None:
        """Drop the vectors that the store no longer has: those of deleted items, and of items whose text changed."""
        db, stored = collection.db, "FROM vectors WHERE model = ? AND collection = ?"
        parameters = self._meaning.fingerprint, collection.id
        if db.execute(f"SELECT count(*) {stored}", parameters).fetchone()[0] == len(self._positions):
            return
        (listed,) = db.execute(f"SELECT group_concat(sequence) {stored}", parameters).fetchone()
        # A transaction that began before a vector was written does not see it either.
        (newest,) = db.execute("SELECT total(seq) FROM sqlite_sequence WHERE name = 'vectors'").fetchone()
        sequences = self._sequences[: len(self)]
        is_gone = (sequences <= newest) & ~np.isin(sequences, np.fromstring(listed or "", np.int64, sep=","))
        # Other threads may still be searching the present ones.
        self._ids, self._positions = self._ids.copy(), self._positions.copy()
        for place in np.flatnonzero(is_gone):
            self._positions.pop(int(self._ids[place]), None)
            self._ids[place] = _NO_ITEM

    def _add(self, sequences: Sequence[int], items: Sequence[int], vectors: np.ndarray) -> None:
        for item in items:
            if item not in self._positions:
                self._positions[item] = self._count
                self._count += 1
        places = [self._positions[item] for item in items]
        if len(self) > len(self._ids):
            capacity = len(self) + len(self) // 4
            self._ids, self._lengths = np.resize(self._ids, capacity), np.resize(self._lengths, capacity)
            self._sequences = np.resize(self._sequences, capacity)
            self._rows = np.resize(self._rows, (capacity, self._rows.shape[1]))
        centred = vectors - self._meaning.document_centre
        lengths = np.maximum(np.linalg.norm(centred, axis=1), 1e-9)
        self._ids[places], self._lengths[places], self._rows[places] = items, lengths, centred / lengths[:, None]
        self._sequences[places] = sequences
