"""The semantic index: computing passages' vectors, and finding the nearest.

Vectors are rows of the catalog. A large shard also has a base (`vector_base.py`). The rows that came after the base
are the shard's tail, which is searched exactly. Where hnswlib is not installed, all of a shard is its tail.

numpy and the model are loaded where they are used, since most processes that import this never need them.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from .. import embedding
from ..state import remove_file
from .catalog import Catalog
from .catalog_files import file_of
from .catalog_vectors import NO_BASE, EmbeddablePassage, has_hnswlib
from .folder import IndexFolder
from .passages import passage_head
from .vector_base import DamagedBaseError, VectorBase, base_files, discard_base

if TYPE_CHECKING:
    import numpy as np

_MOST_PASSAGES_PER_BATCH = 2_048
# Of those that the cache lacks. The rest wait for the next job, so that a kill loses little.
_MOST_COMPUTED_PER_BATCH = 192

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
        return self._model.load_in_pool()

    @property
    def has_model(self) -> bool:
        """Whether it has had to load the model."""
        return "_embedder" in vars(self)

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
    bases = [file for shard in catalog.shards() for file in base_files(index.shard(shard))]
    catalog.vectors.switch_model(index.model.key, fingerprint)
    for base in bases:
        remove_file(base)


# Searching.


class _Tail(NamedTuple):
    """A shard's vectors that are newer than its base, with the sequence number and chunk id of each."""

    numbers: np.ndarray
    chunks: np.ndarray
    vectors: np.ndarray

    @classmethod
    def load(cls, catalog: Catalog, shard: int, after: int, former: _Tail | None) -> _Tail | None:
        """The vectors past a sequence number, or None if there are none. Only those that `former` lacks are read."""
        import numpy as np

        live = np.array(catalog.vectors.sequence_numbers(shard, after), np.int64)
        if not len(live):
            return None
        parts = []
        if former:
            is_kept = np.isin(former.numbers, live)
            parts.append(former if is_kept.all() else cls(*(column[is_kept] for column in former)))
            after = max(after, int(former.numbers[-1]))
        for page in catalog.vectors.pages(shard, after, upto=int(live.max())):
            parts.append(cls(np.array(page.numbers), np.array(page.chunks), embedding.unpack(page.vectors)))
        # What is left of another model's tail is empty, and may have another width.
        columns = zip(*(part for part in parts if len(part.numbers)), strict=True)
        return cls(*map(np.concatenate, columns))

    def candidates(self, query: np.ndarray, files: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Its chunk ids and their cosines. With `files`, only in those files."""
        import numpy as np

        if files is None:
            return self.chunks, self.vectors @ query
        is_wanted = np.isin(file_of(self.chunks), files)  # pyright: ignore[reportArgumentType]
        # Copying rows takes longer than multiplying them, so that pays only for a few.
        cosines = self.vectors[is_wanted] @ query if is_wanted.mean() < 1 / 4 else (self.vectors @ query)[is_wanted]
        return self.chunks[is_wanted], cosines


@dataclass(frozen=True)
class VectorShard:
    """A copy in memory of one shard's base and tail."""

    generation: int
    base: VectorBase | None
    tail: _Tail | None
    # The sum of all its vectors and their number, for a query's mean cosine.
    total: np.ndarray | int
    count: int

    @classmethod
    def load(cls, catalog: Catalog, index: IndexFolder, shard: int, former: VectorShard | None) -> VectorShard:
        """Copy what is published now. Whatever has not changed is taken from the `former` copy."""
        import numpy as np

        with catalog.snapshot():
            generation = catalog.vectors.generations()[shard]
            # The index may have a base from an installation that had hnswlib.
            record = catalog.vectors.base(shard) if has_hnswlib() else NO_BASE
            base = former.base if former else None
            is_same_base = record.checksum == (base.checksum if base else None)
            tail = _Tail.load(catalog, shard, record.upto, former.tail if former and is_same_base else None)

        if not is_same_base:
            base = VectorBase(index.vector_base(shard, record.checksum)) if record.checksum else None
        total = np.frombuffer(record.total, np.float32) if record.total else 0
        if tail is None:
            return cls(generation, base, tail, total, count=record.size)
        return cls(generation, base, tail, total + tail.vectors.sum(axis=0), count=record.size + len(tail.numbers))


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

    def nearest(self, query: np.ndarray, limit: int, files: Collection[int] | None = None) -> list[int]:
        """The ids of the nearest passages, of some files or of all. A base may name passages that are gone."""
        import numpy as np

        wanted = None if files is None else np.fromiter(files, np.int64, len(files))
        parts = [part for shard in self.shards.values() for part in (shard.base, shard.tail) if part]
        if not parts:
            return []
        chunks, cosines = map(np.concatenate, zip(*(part.candidates(query, wanted) for part in parts), strict=True))
        best = np.argpartition(-cosines, limit)[:limit] if len(cosines) > limit else np.arange(len(cosines))
        return chunks[best[np.argsort(-cosines[best], kind="stable")]].tolist()

    def nearest_among(
        self, catalog: Catalog, query: np.ndarray, limit: int, language: str | None, files: Collection[int] | None
    ) -> list[int]:
        """The ids of the nearest passages of some files. Without `files`, of the files of a language."""
        return self.nearest(query, limit, catalog.vectors.files_in(language) if files is None else files)

    def cosines(self, catalog: Catalog, query: np.ndarray, chunks: list[int]) -> dict[int, float]:
        """The query's cosine with each of these chunks that has a vector."""
        rows = catalog.vectors.of_chunks(chunks)
        if not rows:
            return {}
        cosines = embedding.unpack([vector for _, vector in rows]) @ query
        return dict(zip((chunk for chunk, _ in rows), cosines.tolist(), strict=True))

    def mean_cosine(self, query: np.ndarray) -> float:
        """The query's mean cosine with every vector of the index."""
        shards = [shard for shard in self.shards.values() if shard.count]
        total = sum(float(query.dot(shard.total)) for shard in shards)
        return total / max(1, sum(shard.count for shard in shards))
