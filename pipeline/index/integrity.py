"""Finding damage in an index, and repairing only the part that has it."""

import contextlib
import shutil
from collections import Counter
from pathlib import Path
from typing import Any

from .. import database
from .catalog import Catalog
from .catalog_files import stable_chunk_name
from .catalog_fresh import FRESH_SHARD
from .folder import IndexFolder
from .lexical import LexicalShard, as_published
from .lexical_files import DamagedShardError, has_our_schema, verify_part
from .lexical_schema import PARTS
from .lexical_writer import LexicalWriter
from .vector_base import discard_base, is_base_valid
from .vectors import exported_vectors

_DUMPED_FIELDS = {
    "chunks": ["text", "names", "defines"],
    "files": ["tags", "vocabulary", "names", "path", "defines", "calls", "extends", "imports"],
}


def is_catalog_valid(index: IndexFolder) -> bool:
    """Read the whole catalog. An error that says nothing of its contents, such as a lock, is raised."""
    try:
        # A connection of its own, since one that has pages in its cache does not see the disk.
        with index.open_catalog(read_only=True) as catalog:
            return catalog.is_valid()
    except Exception as error:
        if database.is_damage(error) or not index.catalog.exists():
            return False
        raise


def repair_vector_bases(catalog: Catalog, index: IndexFolder) -> None:
    """Discard each damaged vector base. A worker then rebuilds it."""
    for shard in catalog.shards():
        checksum = catalog.vectors.base(shard).checksum
        if checksum and not is_base_valid(index.vector_base(shard, checksum)):
            discard_base(catalog, shard, checksum)


def repair_lexical(catalog: Catalog, index: IndexFolder, shard: int, thoroughly: bool = False) -> None:
    """Reset a shard's lexical index if it is damaged. The writer of a valid one is not held up."""
    if is_lexical_valid(catalog, index, shard, thoroughly):
        return
    with index.shard_lock(shard):
        if not is_lexical_valid(catalog, index, shard, thoroughly):
            reset_lexical(catalog, index, shard)


def is_lexical_valid(catalog: Catalog, index: IndexFolder, shard: int, thoroughly: bool = False) -> bool:
    """Whether a shard's lexical index can be trusted. Without the shard's lock, a no may be wrong.

    `thoroughly` also checks its schema, and its number of documents against the catalog.
    """
    folder = index.shard(shard)
    stamped = _stamped_generation(folder)
    generation = catalog.generation(shard)
    parts = [folder / part for part in PARTS if generation or (folder / part / "meta.json").exists()]
    try:
        documents = [verify_part(part) for part in parts]
    except DamagedShardError:
        return False
    if stamped > generation:
        return False
    if not (thoroughly and generation):
        return True
    has_expected_documents = catalog.expected_documents(shard) in (None, documents)
    return has_expected_documents and all(has_our_schema(folder, part) for part in PARTS)


def reset_lexical(catalog: Catalog, index: IndexFolder, shard: int) -> None:
    """Empty a shard's lexical index, and make its files pending. The caller holds the shard's lock.

    Killed at any point, it leaves a shard that is pending or still invalid.
    """
    folder = index.shard(shard)
    catalog.pending.mark_shard(shard)
    catalog.report_repair("lexical shard of edits" if shard == FRESH_SHARD else f"lexical shard {shard}")
    for part in PARTS:
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(folder / part)
    LexicalWriter(folder).close()
    (folder / "generation").unlink(missing_ok=True)
    catalog.advance_generation(shard)


def stamp_generation(catalog: Catalog, index: IndexFolder, shard: int) -> None:
    """Copy a shard's generation into its folder.

    A catalog that loses its write-ahead log is intact, but older than the shard. Only this copy shows that.
    """
    folder = index.shard(shard)
    with contextlib.suppress(OSError):
        mode = "r+b" if _stamped_generation(folder) else "wb"
        with open(folder / "generation", mode) as file:
            file.write(b"%019d" % catalog.generation(shard))


def _stamped_generation(shard_folder: Path) -> int:
    try:
        return int((shard_folder / "generation").read_bytes())
    except (FileNotFoundError, ValueError):
        return 0


def dump_index(index: IndexFolder) -> tuple[Counter[tuple[Any, ...]], dict[bytes, bytes]]:
    """All that an index holds, to compare it with another: its rows and postings, and its vectors by their keys.

    It has none of the ids that depend on the index's history. The graph's edges are resolved on request from each
    file's facts and graph fields, so those stand for them.
    """
    with index.open_catalog(read_only=True) as catalog, catalog.snapshot():
        rows = catalog.dump()
        paths = catalog.files.paths_by_id()
        fresh = catalog.fresh.by_shard()
        for shard in catalog.published_shards():
            for part in PARTS:
                rows += _postings(as_published(LexicalShard(index.shard(shard), part), shard, fresh), part, paths)
        vectors = dict(exported_vectors(catalog))
    rows += [("vector key", key) for key in vectors]
    return Counter(rows), vectors


def _postings(shard: LexicalShard, part: str, paths: dict[int, str]) -> list[tuple[Any, ...]]:
    rows = []
    for field in _DUMPED_FIELDS[part]:
        for term, document in shard.postings(field):
            name = stable_chunk_name(document, paths) if part == "chunks" else paths.get(document)
            rows.append((part, field, term, name))
    return rows
