"""A shard's base: its vectors up to some moment, in a form that is small and quick to search.

It is two immutable files, named by their checksum. The *codes* are the vectors at one byte a dimension. The hnswlib
*graph* holds only their projection on their principal axes. The graph proposes a few hundred, and the codes rank them.

numpy and hnswlib are loaded where they are used, since most processes that import this never need them.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock

from .. import embedding
from ..checksums import measured, short_sha256
from ..state import remove_file, replace_file
from .catalog import Catalog
from .catalog_files import file_of
from .catalog_vectors import NO_BASE, BaseRecord
from .folder import IndexFolder

if TYPE_CHECKING:
    import hnswlib
    import numpy as np

_GRAPH = ".hnsw"
_CODES = ".codes"
_HIGHEST_CODE = 255
# The graph keeps a third of the dimensions, and at least this many.
_LEAST_AXES = 128
# How many vectors the graph proposes. A larger graph needs a wider search to find as much.
_LEAST_BREADTH = 320
_MOST_BREADTH = 2_048
_VECTORS_PER_BREADTH = 64
# Reading this many codes takes twice as long as a search of the graph, which may then find too few.
_MOST_SCANNED = 16_000
# As floats, this many codes still fit in the processor's cache.
_SCANNED_AT_ONCE = 512


class DamagedBaseError(Exception):
    """A base's files are missing or fail their checksum."""


class _Codes(NamedTuple):
    """The arrays of a base's codes file. The graph's labels are row numbers in `chunks` and `rows`."""

    chunks: np.ndarray
    # A vector is close to `lowest + row * step`.
    rows: np.ndarray
    lowest: np.ndarray
    step: np.ndarray
    # The principal axes, as columns.
    axes: np.ndarray


class VectorBase:
    """A base in memory. It may name chunks that have gone since it was built."""

    def __init__(self, path: Path) -> None:
        import hnswlib
        import numpy as np

        # hnswlib accepts a garbled file, and may then crash on a query.
        if not is_base_valid(path):
            raise DamagedBaseError(path)
        try:
            with path.with_suffix(_CODES).open("rb") as file:
                self._codes = _Codes(*(np.load(file) for _ in _Codes._fields))
            self._graph = hnswlib.Index("ip", self._codes.axes.shape[1])
            self._graph.load_index(str(path))
        except (FileNotFoundError, RuntimeError) as error:
            raise DamagedBaseError(path) from error
        self.checksum = path.stem
        self.size = len(self._codes.chunks)
        self._files = file_of(self._codes.chunks)  # pyright: ignore[reportArgumentType]
        self._breadth = min(max(_LEAST_BREADTH, self.size // _VECTORS_PER_BREADTH), _MOST_BREADTH, self.size)

    def candidates(self, query: np.ndarray, files: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Chunk ids and their cosines, among which are the query's nearest. With `files`, only in those files."""
        import numpy as np

        rows = self._proposed(query) if files is None else self._rows_in(files, query)
        codes = self._codes
        scaled_query = query * codes.step
        cosines = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), _SCANNED_AT_ONCE):
            part = slice(start, start + _SCANNED_AT_ONCE)
            cosines[part] = codes.rows[rows[part]].astype(np.float32) @ scaled_query
        return codes.chunks[rows], cosines + codes.lowest @ query

    def _proposed(self, query: np.ndarray) -> np.ndarray:
        """The rows whose projection is nearest to the query's."""
        import numpy as np

        # A graph of many equal vectors can reach fewer than it holds.
        with contextlib.suppress(RuntimeError):
            rows, _ = self._graph.knn_query(query @ self._codes.axes, self._breadth, num_threads=1)
            return rows[0]
        return np.arange(self.size)

    def _rows_in(self, files: np.ndarray, query: np.ndarray) -> np.ndarray:
        """The rows of these files that are worth ranking."""
        import numpy as np

        is_wanted = np.isin(self._files, files)
        if np.count_nonzero(is_wanted) > _MOST_SCANNED:
            proposed = self._proposed(query)
            proposed = proposed[is_wanted[proposed]]
            # With fewer, other files have crowded these out, and only reading them all finds their best.
            if len(proposed) >= self._breadth // 2:
                return proposed
        return np.flatnonzero(is_wanted)


# Building.


def rebuild_base(catalog: Catalog, index: IndexFolder, shard: int) -> None:
    """Fold a shard's tail into a new base, if one is due. Edits to the shard go on meanwhile."""
    folder = index.shard(shard)
    with FileLock(folder / "base.lock"):
        if shard not in catalog.vectors.shards_needing_a_base():
            return
        fingerprint = catalog.vectors.fingerprint()
        record = _build(catalog, index, shard)
        if catalog.vectors.set_base(shard, record, fingerprint):
            for file in base_files(folder):
                if file.stem != record.checksum:
                    remove_file(file)


def _build(catalog: Catalog, index: IndexFolder, shard: int) -> BaseRecord:
    import numpy as np

    upto = catalog.vectors.last_sequence_number(shard)
    # They are unpacked a page at a time, since all of them as floats would double a worker's memory.
    pages = list(catalog.vectors.pages(shard, after=0, upto=upto))
    if not pages:
        return NO_BASE._replace(upto=upto)
    chunks = np.concatenate([page.chunks for page in pages])
    spread = _Spread.of(embedding.unpack(page.vectors) for page in pages)
    mean = spread.total / len(chunks)
    axes = _principal_axes(spread.products / len(chunks) - np.outer(mean, mean))
    step = np.maximum(spread.highest - spread.lowest, 1e-6) / _HIGHEST_CODE

    graph = _empty_graph(len(chunks), width=axes.shape[1])
    rows = []
    while pages:
        vectors = embedding.unpack(pages.pop(0).vectors)
        rows.append(np.rint((vectors - spread.lowest) / step).astype(np.uint8))
        # The mean adds the same to all of a query's cosines, so leaving it out changes no order.
        graph.add_items((vectors - mean) @ axes, num_threads=1)
    checksum = _save(index, shard, graph, _Codes(chunks, np.concatenate(rows), spread.lowest, step, axes))
    return BaseRecord(upto, size=len(chunks), checksum=checksum, total=spread.total.tobytes())


class _Spread(NamedTuple):
    """Some vectors' range in each dimension, their sum, and the sum of their outer products."""

    lowest: np.ndarray
    highest: np.ndarray
    total: np.ndarray
    products: np.ndarray

    @classmethod
    def of(cls, matrices: Iterable[np.ndarray]) -> _Spread:
        import numpy as np

        parts = (cls(each.min(axis=0), each.max(axis=0), each.sum(axis=0), each.T @ each) for each in matrices)
        lowest, highest, total, products = next(parts)
        for part in parts:
            lowest = np.minimum(lowest, part.lowest)
            highest = np.maximum(highest, part.highest)
            total += part.total
            products += part.products
        return cls(lowest, highest, total, products)


def _principal_axes(covariance: np.ndarray) -> np.ndarray:
    """The directions in which the vectors vary most."""
    import numpy as np

    _, rising = np.linalg.eigh(covariance)
    return np.ascontiguousarray(rising[:, -max(_LEAST_AXES, len(covariance) // 3) :])


def _empty_graph(capacity: int, width: int) -> hnswlib.Index:
    """hnswlib labels the vectors in the order of their coming."""
    import hnswlib

    graph = hnswlib.Index("ip", width)
    # A query lies apart from the code that it finds, and needs more links than hnswlib's default to reach it.
    graph.init_index(capacity, M=24, ef_construction=200)
    return graph


# The files.


def _save(index: IndexFolder, shard: int, graph: hnswlib.Index, codes: _Codes) -> str:
    """Write a base's files, and return their checksum."""
    import numpy as np

    draft = index.vector_base(shard, "draft")
    try:
        with draft.with_suffix(_CODES).open("wb") as file:
            for array in codes:
                np.save(file, array)
        graph.save_index(str(draft))
        checksum = _checksum(draft)
        if checksum is None or draft.stat().st_size != graph.index_file_size():  # hnswlib reports no error.
            raise OSError(f"could not write {draft}")
        for suffix in (_CODES, _GRAPH):
            replace_file(draft.with_suffix(suffix), index.vector_base(shard, checksum).with_suffix(suffix))
        return checksum
    finally:
        for suffix in (_CODES, _GRAPH):
            draft.with_suffix(suffix).unlink(missing_ok=True)


def _checksum(path: Path) -> str | None:
    """The checksum of a graph and of the codes beside it. None if either is missing."""
    of_graph, of_codes = (measured(path.with_suffix(suffix), short_sha256) for suffix in (_GRAPH, _CODES))
    return of_graph[:12] + of_codes[:12] if of_graph and of_codes else None


def is_base_valid(path: Path) -> bool:
    return _checksum(path) == path.stem


def base_files(shard_folder: Path) -> list[Path]:
    return [file for suffix in (_GRAPH, _CODES) for file in shard_folder.glob(f"*{suffix}")]


def discard_base(catalog: Catalog, shard: int, checksum: str) -> None:
    """Stop using a damaged base. Its vectors count as tail again, until a worker has built another."""
    if catalog.vectors.discard_base(shard, checksum):
        catalog.report_repair(f"vector base of shard {shard}")
