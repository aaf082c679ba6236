"""The semantic side of recall: a model with calibrated scores, and a collection's vectors in RAM.

Raw cosines mean different things under different models: unrelated texts are near 0.75 under granite and near 0 under
others. So on first use a model embeds calibration.tsv, whose rows hold a note, its restatement, a question that it
answers and an unrelated routine request, and every score is put on the scale that those give.
"""

import contextlib
import logging
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from ...pipeline.embedding import Backend, unpack
from ...pipeline.state import cache_root, make_cache_folder, short_hash, write_atomically
from ...pipeline.text import split_lines
from ..store import Collection

_SAMPLES = Path(__file__).with_name("calibration.tsv")
# Beyond the model's tokens, so that nothing is lost, and a huge text is not tokenized whole.
_LONGEST_TEXT = 6_000
# How much of a document's similarity to any question at all is taken off its calibrated score.
_DISCOUNT = 0.75
_ROWS_AT_ONCE = 4_096
_NO_ITEM = 0

log = logging.getLogger(__name__)


def unit(rows: np.ndarray) -> np.ndarray:
    """The rows, scaled to length 1."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)


class CalibratedModel:
    """An embedding model whose scores mean the same as any other's.

    Vectors are compared *centred*: the mean of all texts is subtracted first, which puts unrelated ones at 0.
    """

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._calibration = _load_calibration(backend)
        self._query_centre = np.array(self._calibration.query_centre, np.float32)
        self._towards_requests = np.array(self._calibration.request_centre, np.float32) - self._query_centre
        self.fingerprint = backend.manifest.fingerprint
        # Whether a text's vector as a document also serves as its vector as a query.
        self.is_symmetric = backend.manifest.query_prompt == backend.manifest.document_prompt
        self.document_centre = np.array(self._calibration.document_centre, np.float32)
        # The centred cosine of a typical restatement.
        self.restatement_cosine = self._calibration.restatement_cosine

    def embed_documents(self, texts: list[str]) -> np.ndarray:
        return self.backend.embed([text[:_LONGEST_TEXT] for text in texts])

    def embed_query(self, text: str) -> np.ndarray:
        return self.backend.embed([text[:_LONGEST_TEXT]], are_queries=True)[0]

    def scale_query(self, query: np.ndarray) -> np.ndarray:
        """A query's vector, scaled so that its product with a centred document is their *similarity*.

        That is 0 for an unrelated document, and 1 for a typical answer.
        """
        return unit(query - self._query_centre) / np.float32(self._calibration.answer_cosine)

    def scale_document(self, document: np.ndarray) -> np.ndarray:
        """A document's vector, scaled so that its product with a centred document is 1 for a typical restatement."""
        return unit(document - self.document_centre) / np.float32(self.restatement_cosine)

    def calibrated_scores(self, query: np.ndarray, documents: np.ndarray) -> np.ndarray:
        """Scores on the scale of similarity, for thresholds.

        Similarity ranks better, but centring lifts a text that is far from all others, so it makes a poor threshold.
        """
        unrelated = self._calibration.unrelated_score
        spread = max(0.01, self._calibration.answer_score - unrelated)
        return (documents @ (query - _DISCOUNT * self._query_centre) - unrelated) / spread

    def request_likeness(self, query: np.ndarray) -> float:
        """Where a query lies between a question that notes answer (0) and a routine request such as "rename it" (1)."""
        axis = self._towards_requests
        return float(np.clip((query - self._query_centre) @ axis / max(1e-9, axis @ axis), 0, 1))


class _Calibration(msgspec.Struct):
    """What a model makes of the samples. It is cached on the disk, under the names given here."""

    document_centre: list[float]
    query_centre: list[float]
    request_centre: list[float]
    # Medians of the centred cosine.
    answer_cosine: float = msgspec.field(name="answering")
    restatement_cosine: float = msgspec.field(name="restating")
    # Medians of the discounted product.
    unrelated_score: float = msgspec.field(name="unrelated_fit")
    answer_score: float = msgspec.field(name="answering_fit")
    checksum: int | None = None

    def computed_checksum(self) -> int:
        return zlib.crc32(msgspec.json.encode(msgspec.structs.astuple(self)[:-1]))


def _load_calibration(backend: Backend) -> _Calibration:
    """The model's calibration from the cache, or else made now."""
    samples = _SAMPLES.read_text("utf-8")
    path = cache_root() / "models" / "scales" / f"{short_hash(backend.manifest.fingerprint + samples)}.json"
    with contextlib.suppress(OSError, ValueError):
        calibration = msgspec.json.decode(path.read_bytes(), type=_Calibration)
        if calibration.checksum in (None, calibration.computed_checksum()):
            return calibration
    if path.exists():
        log.warning("The model's calibration was damaged, and is made again.")
    calibration = _calibrate(backend, [line.split("\t") for line in split_lines(samples)])
    calibration.checksum = calibration.computed_checksum()
    with contextlib.suppress(OSError):
        make_cache_folder(path.parent)
        write_atomically(path, msgspec.json.encode(calibration))
    return calibration


def _calibrate(backend: Backend, samples: list[list[str]]) -> _Calibration:
    notes, restatements, questions, requests = zip(*samples, strict=True)
    originals = backend.embed(notes)
    restated = backend.embed(restatements)
    queries = backend.embed(questions, are_queries=True)
    document_centre = np.concatenate([originals, restated]).mean(axis=0)
    query_centre = queries.mean(axis=0)
    # Of every question with every note. The diagonal has the answers.
    scores = (queries - _DISCOUNT * query_centre) @ originals.T

    def median_cosine(centred: np.ndarray) -> float:
        return max(0.05, float(np.median((unit(originals - document_centre) * unit(centred)).sum(axis=1))))

    return _Calibration(
        document_centre=document_centre.tolist(),
        query_centre=query_centre.tolist(),
        request_centre=backend.embed(requests, are_queries=True).mean(axis=0).tolist(),
        answer_cosine=median_cosine(queries - query_centre),
        restatement_cosine=median_cosine(restated - document_centre),
        unrelated_score=float(np.median(scores)),
        answer_score=float(np.median(scores.diagonal())),
    )


class Vectors(NamedTuple):
    """A collection's vectors at one time, as centred rows of unit length.

    A row whose vector was deleted stays, under an id that no item has.
    """

    # The item of each row.
    ids: np.ndarray
    rows: np.ndarray
    # Each vector's length after centring, from which the vector can be restored.
    lengths: np.ndarray
    # The row of each item. It may list rows that were added later.
    positions: dict[int, int]
    centre: np.ndarray

    def position(self, item: int) -> int | None:
        """The item's row. None if it has no vector."""
        position = self.positions.get(item, len(self.ids))
        return position if position < len(self.ids) else None

    def vector(self, item: int) -> np.ndarray | None:
        """The item's vector as the model gave it. None if it has none."""
        position = self.position(item)
        return None if position is None else self.original(position)

    def original(self, position: int) -> np.ndarray:
        """The vector in a row, as the model gave it."""
        return self.rows[position] * self.lengths[position] + self.centre


class VectorTable:
    """A growing copy in RAM of one collection's vectors, which catches up with the store when asked."""

    def __init__(self, model: CalibratedModel, capacity: int) -> None:
        self._model = model
        # The last row of the store's `vectors` that was read, and the collection's revision then.
        self._sequence = 0
        self._revision = 0
        self._count = 0
        self._positions: dict[int, int] = {}
        self._ids = np.empty(capacity, np.int64)
        self._sequences = np.empty(capacity, np.int64)
        self._rows = np.empty((capacity, len(model.document_centre)), np.float32)
        self._lengths = np.empty(capacity, np.float32)

    def __len__(self) -> int:
        return self._count

    def catch_up(self, collection: Collection) -> Vectors:
        """Read what has changed in the store, and return the vectors as they are now."""
        query = (
            "SELECT sequence, item, sealed FROM vectors WHERE model = ? AND collection = ? AND sequence > ? ORDER BY 1"
        )
        cursor = collection.db.execute(query, (self._model.fingerprint, collection.id, self._sequence))
        while found := cursor.fetchmany(_ROWS_AT_ONCE):
            sequences, items, encrypted = zip(*found, strict=True)
            self._add(sequences, items, unpack([collection.cipher.decrypt(each) for each in encrypted]))
            self._sequence = sequences[-1]
        revision = collection.total("revision")
        if revision != self._revision:
            self._drop_deleted(collection)
            self._revision = revision
        return Vectors(
            ids=self._ids[: self._count],
            rows=self._rows[: self._count],
            lengths=self._lengths[: self._count],
            positions=self._positions,
            centre=self._model.document_centre,
        )

    def _add(self, sequences: Sequence[int], items: Sequence[int], vectors: np.ndarray) -> None:
        for item in items:
            if item not in self._positions:
                self._positions[item] = self._count
                self._count += 1
        if self._count > len(self._ids):
            self._grow(self._count + self._count // 4)
        positions = [self._positions[item] for item in items]
        centred = vectors - self._model.document_centre
        lengths = np.maximum(np.linalg.norm(centred, axis=1), 1e-9)
        self._ids[positions] = items
        self._lengths[positions] = lengths
        self._rows[positions] = centred / lengths[:, None]
        self._sequences[positions] = sequences

    def _grow(self, capacity: int) -> None:
        self._ids = np.resize(self._ids, capacity)
        self._lengths = np.resize(self._lengths, capacity)
        self._sequences = np.resize(self._sequences, capacity)
        self._rows = np.resize(self._rows, (capacity, self._rows.shape[1]))

    def _drop_deleted(self, collection: Collection) -> None:
        """Drop the vectors that the store no longer has: those of deleted items, and of items whose text changed."""
        db = collection.db
        stored = "FROM vectors WHERE model = ? AND collection = ?"
        parameters = self._model.fingerprint, collection.id
        if db.execute(f"SELECT count(*) {stored}", parameters).fetchone()[0] == len(self._positions):
            return
        (listed,) = db.execute(f"SELECT group_concat(sequence) {stored}", parameters).fetchone()
        # A transaction that began before a vector was written does not see it either.
        (newest,) = db.execute("SELECT total(seq) FROM sqlite_sequence WHERE name = 'vectors'").fetchone()
        sequences = self._sequences[: self._count]
        is_gone = (sequences <= newest) & ~np.isin(sequences, np.fromstring(listed or "", np.int64, sep=","))
        # Other threads may still be searching the present arrays.
        self._ids = self._ids.copy()
        self._positions = self._positions.copy()
        for position in np.flatnonzero(is_gone):
            self._positions.pop(int(self._ids[position]), None)
            self._ids[position] = _NO_ITEM
