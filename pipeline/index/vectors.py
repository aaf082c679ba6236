"""The semantic index: computing passages' vectors, building each shard's base, and finding the nearest.

Vectors are rows of the catalog. A large shard also has a base: an immutable hnswlib graph, labelled with chunk ids.
The rows that came after the base are the shard's tail, which is searched exactly. Where hnswlib is not installed,
all of a shard is its tail.

numpy, hnswlib and the model are loaded where they are used, since most processes that import this never need them.
"""

from __future__ import annotations

import contextlib
import heapq
import logging
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock

from .. import embedding
from ..checksums import measured, short_sha256
from ..state import remove_file
from .catalog import Catalog
from .catalog_files import file_of
from .catalog_vectors import EmbeddablePassage, VectorBase, has_hnswlib
from .folder import IndexFolder
from .passages import passage_head

if TYPE_CHECKING:
    import hnswlib
    import numpy as np

_MOST_PASSAGES_PER_BATCH = 2_048
# Of those that the cache lacks. The rest wait for the next job, so that a kill loses little.
_MOST_COMPUTED_PER_BATCH = 192
# hnswlib's `ef`, the breadth of a search. A larger graph needs a wider search to find as much.
_LEAST_BREADTH = 96
_MOST_BREADTH = 768
_VECTORS_PER_BREADTH = 48
_MOST_SEARCHED_EXACTLY = 4_000
_NO_BASE = VectorBase(upto=0, size=0, checksum=None, total=None)

log = logging.getLogger(__name__)


# Computing vectors.


class VectorBatch(NamedTuple):
    """The vectors that some files lack. A key is the hash of the text to embed."""

    files: list[int]
    keyed_passages: list[tuple[bytes, EmbeddablePassage]]
    # The vectors that the cache has, and the texts of those that it lacks.
    cached: dict[bytes, bytes]
    missing: dict[bytes, str]


class VectorFiller:
    """Gives passages their vectors, from the user's vector cache where it has them."""

    def __init__(self, model: embedding.EmbeddingModel, manifest: embedding.Manifest) -> None:
        self.fingerprint = manifest.fingerprint
        self._model = model
        self._cache = embedding.VectorCache(manifest.fingerprint)

    @cached_property
    def _embedder(self) -> embedding.Backend:
        return self._model.load(in_bulk=True)

    def fill(self, catalog: Catalog, files: list[int], should_yield: Callable[[], bool] = lambda: False) -> None:
        """Embed one batch. No lock is held while the model runs, and whatever is not finished stays pending."""
        batch = self.gather(catalog, files)
        keys = list(batch.missing)
        computed: dict[bytes, bytes] = {}
        try:
            if not keys:
                return
            for positions, rows in self._embedder.batches(list(batch.missing.values())):
                for position, row in zip(positions, rows, strict=True):
                    computed[keys[position]] = embedding.pack(row)
                if should_yield():
                    break
        finally:
            self.publish(catalog, batch, computed)

    def gather(self, catalog: Catalog, files: list[int]) -> VectorBatch:
        """Find what these files lack, and look it up in the cache."""
        catalog.vectors.switch_model(self._model.key, self.fingerprint)
        with catalog.snapshot():
            passages = catalog.vectors.pending_passages(files, _MOST_PASSAGES_PER_BATCH)
        heads = [passage_head(each.path, each.symbols, each.lines) for each in passages]
        keys = list(map(embedding.text_hash, heads))
        cached = self._cache.get(set(keys))
        missing = [(key, head) for key, head in zip(keys, heads, strict=True) if key not in cached]
        keyed_passages = list(zip(keys, passages, strict=True))
        return VectorBatch(files, keyed_passages, cached, dict(missing[:_MOST_COMPUTED_PER_BATCH]))

    def publish(self, catalog: Catalog, batch: VectorBatch, computed: dict[bytes, bytes]) -> None:
        """Store a batch's vectors in the catalog, and the newly computed ones in the cache too."""
        if computed:
            self._cache.put(computed)
        if self._cache.was_renewed:
            self._cache.was_renewed = False
            catalog.report_repair("vector cache")
        vectors = batch.cached | computed
        ready = [(passage, vectors[key]) for key, passage in batch.keyed_passages if key in vectors]
        catalog.vectors.add(ready, batch.files, self.fingerprint, computed=len(computed))


def exported_vectors(catalog: Catalog) -> Iterator[tuple[bytes, bytes]]:
    """Every vector, after the key that it has in the vector cache."""
    for passage, vector in catalog.vectors.with_passages():
        yield embedding.text_hash(passage_head(passage.path, passage.symbols, passage.lines)), vector


def drop_other_models_vectors(catalog: Catalog, index: IndexFolder) -> None:
    """Discard the vectors unless the index's present model could have made them.

    A model that is not built has no fingerprint yet, and is judged by how it was chosen.
    """
    stored = catalog.vectors.fingerprint()
    if stored is None:
        return
    fingerprint = index.model.fingerprint()
    if fingerprint == stored or (fingerprint is None and catalog.vectors.model_key() == index.model.key):
        return
    bases = list(index.path.glob("shard-*/*.hnsw"))
    catalog.vectors.switch_model(index.model.key, fingerprint)
    for base in bases:
        remove_file(base)


# Bases. A base's file is named by its checksum.


class DamagedBaseError(Exception):
    """A base's file is missing or fails its checksum."""


def rebuild_base(catalog: Catalog, index: IndexFolder, shard: int) -> None:
    """Fold a shard's tail into a new base, if one is due. Edits to the shard go on meanwhile."""
    with FileLock(index.shard(shard) / "base.lock"):
        if shard not in catalog.vectors.shards_needing_a_base():
            return
        fingerprint = catalog.vectors.fingerprint()
        base = _build_base(catalog, index, shard)
        if not catalog.vectors.set_base(shard, base, fingerprint):
            return
        for old in index.shard(shard).glob("*.hnsw"):
            if old.stem != base.checksum:
                remove_file(old)


def _build_base(catalog: Catalog, index: IndexFolder, shard: int) -> VectorBase:
    import hnswlib

    count, upto = catalog.vectors.extent(shard)
    graph = total = None
    for chunks, blobs in catalog.vectors.pages(shard, upto):
        vectors = embedding.unpack(blobs)
        if graph is None:
            graph = hnswlib.Index("ip", vectors.shape[1])
            graph.init_index(count, M=16, ef_construction=100)
        graph.add_items(vectors, chunks, num_threads=1)
        total = vectors.sum(axis=0) if total is None else total + vectors.sum(axis=0)
    if graph is None or total is None:
        return VectorBase(upto, size=0, checksum=None, total=None)

    draft = index.shard(shard) / "draft.hnsw"
    graph.save_index(str(draft))
    if not draft.exists() or draft.stat().st_size != graph.index_file_size():  # hnswlib reports no error.
        draft.unlink(missing_ok=True)
        raise OSError(f"could not write {draft}")
    with draft.open("rb") as file:
        checksum = short_sha256(file)
    draft.replace(index.vector_base(shard, checksum))
    return VectorBase(upto, size=graph.get_current_count(), checksum=checksum, total=total.tobytes())


def is_base_valid(path: Path) -> bool:
    return measured(path, short_sha256) == path.stem


def discard_base(catalog: Catalog, shard: int, checksum: str) -> None:
    """Stop using a damaged base. Its vectors count as tail again, until a worker has built another."""
    if catalog.vectors.discard_base(shard, checksum):
        catalog.report_repair(f"vector base of shard {shard}")


def _load_base(path: Path, dimensions: int) -> hnswlib.Index:
    import hnswlib

    # hnswlib accepts a garbled file, and may then crash on a query.
    if not is_base_valid(path):
        raise DamagedBaseError(path)
    graph = hnswlib.Index("ip", dimensions)
    try:
        graph.load_index(str(path))
    except (FileNotFoundError, RuntimeError) as error:
        raise DamagedBaseError(path) from error
    breadth = graph.get_current_count() // _VECTORS_PER_BREADTH
    graph.set_ef(min(max(_LEAST_BREADTH, breadth), _MOST_BREADTH))
    graph.set_num_threads(1)
    return graph


# Searching.


@dataclass(frozen=True)
class VectorShard:
    """A copy in memory of one shard's base and tail."""

    generation: int
    base: hnswlib.Index | None
    base_checksum: str | None
    # The sequence number, chunk id and vector of each row of the tail.
    tail_numbers: np.ndarray
    tail_chunks: np.ndarray
    tail: np.ndarray | None
    # The sum of all its vectors and their number, for a query's mean cosine.
    total: np.ndarray | int
    count: int

    @classmethod
    def load(cls, catalog: Catalog, index: IndexFolder, shard: int, former: VectorShard | None) -> VectorShard:
        """Copy what is published now. Whatever has not changed is taken from the `former` copy."""
        import numpy as np

        numbers = former.tail_numbers if former else np.empty(0, np.int64)
        chunks = former.tail_chunks if former else np.empty(0, np.int64)
        with catalog.snapshot():
            generation = catalog.vectors.generations()[shard]
            # The index may have a base from an installation that had hnswlib.
            record = catalog.vectors.base(shard) if has_hnswlib() else _NO_BASE
            live = catalog.vectors.sequence_numbers(shard, after=record.upto)
            added = catalog.vectors.by_sequence_number(np.setdiff1d(live, numbers).tolist())

        is_kept = np.isin(numbers, live)
        numbers = np.concatenate([numbers[is_kept], np.array([number for number, _, _ in added], np.int64)])
        chunks = np.concatenate([chunks[is_kept], np.array([chunk for _, chunk, _ in added], np.int64)])
        tail_parts = []
        if former and former.tail is not None:
            tail_parts.append(former.tail[is_kept])
        if added:
            tail_parts.append(embedding.unpack([vector for _, _, vector in added]))
        tail = np.concatenate(tail_parts) if len(numbers) else None

        base = None
        total = 0 if tail is None else tail.sum(axis=0)
        count = len(numbers)
        if record.checksum and record.total:
            base_total = np.frombuffer(record.total, np.float32)
            if former and former.base is not None and former.base_checksum == record.checksum:
                base = former.base
            else:
                base = _load_base(index.vector_base(shard, record.checksum), dimensions=len(base_total))
            total = total + base_total
            count += base.get_current_count()
        return cls(
            generation=generation,
            base=base,
            base_checksum=record.checksum,
            tail_numbers=numbers,
            tail_chunks=chunks,
            tail=tail,
            total=total,
            count=count,
        )

    def nearest(self, query: np.ndarray, limit: int) -> list[tuple[float, int]]:
        """Cosines and chunk ids: the best of the tail and the best of the base, which may name chunks that are gone."""
        found = []
        if self.tail is not None:
            cosines = self.tail @ query
            best = (-cosines).argpartition(min(limit, len(cosines) - 1))[:limit]
            found += zip(cosines[best].tolist(), self.tail_chunks[best].tolist(), strict=True)
        if self.base is None:
            return found
        limit = min(limit, self.base.get_current_count())
        while limit:
            # A graph of many equal vectors can reach fewer than it holds.
            with contextlib.suppress(RuntimeError):
                chunks, distances = self.base.knn_query(query, limit)
                return [*found, *zip((1 - distances[0]).tolist(), chunks[0].tolist(), strict=True)]
            limit //= 2
        return found


class VectorReplica:
    """The API's model for queries, and its copy of each vector shard."""

    def __init__(self, index: IndexFolder, embedder: embedding.Backend) -> None:
        self.embedder = embedder
        self.model_name = index.model.name
        # Replaced and never changed, since requests read it while `catch_up` runs.
        self.shards: dict[int, VectorShard] = {}
        self._index = index
        self._catalog = index.open_catalog(read_only=True)

    def catch_up(self) -> None:
        """Copy the shards that have changed."""
        if not self.matches_catalog(self._catalog):
            self.shards = {}
            return
        for shard in self.outdated_shards(self._catalog):
            checksum = self._catalog.vectors.base(shard).checksum
            try:
                copy = VectorShard.load(self._catalog, self._index, shard, former=self.shards.get(shard))
                self.shards = self.shards | {shard: copy}
            except DamagedBaseError as error:
                # If a worker has merely replaced this base, the catalog no longer names it and nothing changes.
                log.warning("Could not load %s.", error)
                with self._index.open_catalog() as catalog:
                    discard_base(catalog, shard, checksum or "")

    def outdated_shards(self, catalog: Catalog) -> list[int]:
        """The shards whose copy is older than the catalog."""
        published = catalog.vectors.generations()
        copied = {number: shard.generation for number, shard in self.shards.items()}
        return [number for number, generation in published.items() if copied.get(number, 0) < generation]

    def matches_catalog(self, catalog: Catalog) -> bool:
        """Whether the catalog's vectors come from the model that embeds queries here."""
        return catalog.vectors.fingerprint() == self.embedder.manifest.fingerprint

    def is_usable(self, catalog: Catalog) -> bool:
        return self.matches_catalog(catalog) and any(shard.count for shard in self.shards.values())

    def nearest(self, query: np.ndarray, limit: int) -> list[int]:
        """The ids of the nearest passages of the whole index."""
        shards = self.shards.values()
        # Paths are spread by hash, so a shard seldom holds more than three times its share.
        per_shard = min(limit, 3 * limit // max(1, len(shards)))
        hits = (hit for shard in shards for hit in shard.nearest(query, per_shard))
        return [chunk for _, chunk in heapq.nlargest(limit, hits)]

    def nearest_among(
        self, catalog: Catalog, query: np.ndarray, limit: int, language: str | None, files: Collection[int] | None
    ) -> list[int]:
        """The ids of the nearest passages of some files. Without `files`, of the files of a language."""
        counts = catalog.vectors.counts_by_file(language, files)
        if sum(counts.values()) > _MOST_SEARCHED_EXACTLY:
            near = [chunk for chunk in self.nearest(query, 10 * limit) if file_of(chunk) in counts]
            # With fewer, other files have crowded these out, and only reading them all finds their best.
            if len(near) >= limit // 4:
                return near[:limit]
        cosines = _cosines(catalog.vectors.of_files(counts), query)
        return heapq.nlargest(limit, cosines, key=cosines.__getitem__)

    def cosines(self, catalog: Catalog, query: np.ndarray, chunks: list[int]) -> dict[int, float]:
        """The query's cosine with each of these chunks that has a vector."""
        return _cosines(catalog.vectors.of_chunks(chunks), query)

    def mean_cosine(self, query: np.ndarray) -> float:
        """The query's mean cosine with every vector of the index."""
        shards = [shard for shard in self.shards.values() if shard.count]
        total = sum(float(query.dot(shard.total)) for shard in shards)
        return total / max(1, sum(shard.count for shard in shards))


def _cosines(rows: list[tuple[int, bytes]], query: np.ndarray) -> dict[int, float]:
    if not rows:
        return {}
    cosines = embedding.unpack([vector for _, vector in rows]) @ query
    return dict(zip((chunk for chunk, _ in rows), cosines.tolist(), strict=True))
