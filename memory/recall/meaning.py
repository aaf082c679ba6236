"""A model, with a scale on which its similarities mean the same as any other model's.

Raw cosines do not: unrelated texts are near 0.75 under granite and near 0 under others. So on first use a model
embeds calibration.tsv, whose rows hold a note, its restatement and a question that it answers.
"""

import contextlib
import logging
import zlib
from pathlib import Path

import msgspec
import numpy as np

from ...pipeline.embedding import Backend
from ...pipeline.workspace import cache_root, make_folder, short_hash, split_lines, write_atomically

_SAMPLES = Path(__file__).with_name("calibration.tsv")
# Beyond the model's tokens, so that nothing is lost, and a huge text is not tokenized whole.
_LONGEST_TEXT = 6_000
# How much of a document's nearness to any question at all is taken off its fit.
_DISCOUNT = 0.75

log = logging.getLogger(__name__)


class _Scale(msgspec.Struct):
    document_centre: list[float]
    query_centre: list[float]
    answering: float
    restating: float
    unrelated_fit: float
    answering_fit: float
    checksum: int | None = None

    def computed_checksum(self) -> int:
        return zlib.crc32(msgspec.json.encode(msgspec.structs.astuple(self)[:-1]))


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)


class Meaning:
    """Vectors are compared after the part that all texts share is taken away, which puts unrelated ones at 0."""

    def __init__(self, model: Backend) -> None:
        self.model, self.fingerprint = model, model.manifest.fingerprint
        # A text's vector as a document then serves as its vector as a query.
        self.is_symmetric = model.manifest.query_prompt == model.manifest.document_prompt
        scale = _scale_of(model)
        self.document_centre = np.array(scale.document_centre, np.float32)
        self._query_centre = np.array(scale.query_centre, np.float32)
        self._scale, self.restating = scale, scale.restating

    def embed_documents(self, texts: list[str]) -> np.ndarray:
        return self.model.embed([text[:_LONGEST_TEXT] for text in texts])

    def embed_query(self, text: str) -> np.ndarray:
        return self.model.embed([text[:_LONGEST_TEXT]], are_queries=True)[0]

    def asking(self, query: np.ndarray) -> np.ndarray:
        """Its product with a centred document is their *closeness*: 0 if unrelated, 1 for a typical answer."""
        return unit(query - self._query_centre) / np.float32(self._scale.answering)

    def resembling(self, document: np.ndarray) -> np.ndarray:
        """The same between documents, where 1 is a typical restatement."""
        return unit(document - self.document_centre) / np.float32(self.restating)

    def fit(self, query: np.ndarray, documents: np.ndarray) -> np.ndarray:
        """On closeness's scale, for thresholds. Closeness ranks better, but lifts a text that is far from all."""
        unrelated, answering = self._scale.unrelated_fit, self._scale.answering_fit
        return (documents @ (query - _DISCOUNT * self._query_centre) - unrelated) / max(0.01, answering - unrelated)


def _scale_of(model: Backend) -> _Scale:
    samples = _SAMPLES.read_text("utf-8")
    path = cache_root() / "models" / "scales" / f"{short_hash(model.manifest.fingerprint + samples)}.json"
    with contextlib.suppress(OSError, ValueError):
        scale = msgspec.json.decode(path.read_bytes(), type=_Scale)
        if scale.checksum in (None, scale.computed_checksum()):
            return scale
    if path.exists():
        log.warning("The model's calibration was damaged, and is made again.")
    scale = _calibrate(model, [line.split("\t") for line in split_lines(samples)])
    scale.checksum = scale.computed_checksum()
    with contextlib.suppress(OSError):
        make_folder(path.parent)
        write_atomically(path, msgspec.json.encode(scale))
    return scale


def _calibrate(model: Backend, samples: list[list[str]]) -> _Scale:
    notes, restatements, questions = zip(*samples, strict=True)
    originals, restated = model.embed(notes), model.embed(restatements)
    queries = model.embed(questions, are_queries=True)
    document_centre, query_centre = np.concatenate([originals, restated]).mean(axis=0), queries.mean(axis=0)
    fits = (queries - _DISCOUNT * query_centre) @ originals.T

    def typical(others: np.ndarray) -> float:
        return max(0.05, float(np.median((unit(originals - document_centre) * unit(others)).sum(axis=1))))

    return _Scale(
        document_centre.tolist(),
        query_centre.tolist(),
        typical(queries - query_centre),
        typical(restated - document_centre),
        float(np.median(fits)),
        float(np.median(fits.diagonal())),
    )
