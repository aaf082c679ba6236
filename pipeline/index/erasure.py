"""Erasing text that has left the index from the files that still hold it.

Tantivy only marks a document as deleted, and SQLite keeps old rows in its log and in the gaps of its pages. Rewriting
either is too slow for every edit, so it is done once the index is at rest.
"""

import time
from contextlib import closing
from pathlib import Path

from ..workspace import Workspace
from .catalog import Catalog
from .catalog_files import file_of
from .catalog_fresh import FRESH_SHARD
from .folder import IndexFolder
from .indexer import Indexer
from .integrity import repair_lexical
from .lexical_files import documents_by_segment, has_deleted_documents, remove_unused_files
from .lexical_schema import PARTS
from .lexical_writer import LexicalWriter

# No further shard is begun after this time. The next run goes on with the rest.
_REWRITING_SECONDS = 10
# An index of this much text is rewritten in about a second.
_SMALL_INDEX_BYTES = 2 * 2**20


def erase_old_text(workspace: Workspace, index: IndexFolder, only_if_quick: bool = False) -> bool:
    """Leave no text in the index but what the workspace's indexed files hold now. False if time ran out first.

    The caller holds the workspace's lock, and no role runs. It can be killed at any point.
    """
    if only_if_quick and not _is_small(index):
        return True
    index.remove_other_formats()
    if not index.catalog.exists():
        return True
    with Indexer(workspace, index) as indexer:
        catalog = indexer.catalog
        if catalog.shards():
            _withdraw_changed_files(indexer)
        catalog.compact()
        deadline = time.monotonic() + _REWRITING_SECONDS
        for shard in catalog.lexical_shards():
            repair_lexical(catalog, index, shard)
        for shard in catalog.shards():
            is_unfinished = catalog.pending.has_unfinished_batch(shard)
            # A merge on the way may move deleted documents to another segment.
            while is_unfinished or _has_old_text(catalog, index, shard):
                if time.monotonic() > deadline:
                    return False
                indexer.publisher.fold(shard, also=_files_to_rewrite(catalog, index, shard, is_unfinished))
                is_unfinished = False
            for part in _parts(index, shard):
                remove_unused_files(part)
        _empty_fresh_shard(index)
    return True


def _has_old_text(catalog: Catalog, index: IndexFolder, shard: int) -> bool:
    return shard in catalog.fresh.by_shard() or any(map(has_deleted_documents, _parts(index, shard)))


def _files_to_rewrite(catalog: Catalog, index: IndexFolder, shard: int, is_unfinished: bool) -> set[int]:
    """The files of each segment that holds old text, since Tantivy's binding cannot force a merge.

    Tantivy drops a segment once all of its documents are deleted. After an unfinished batch, any may hold old text.
    """
    files = set(catalog.fresh.by_shard().get(shard, ()))
    if is_unfinished:
        files.update(each.id for each in catalog.files.in_shard(shard))
    kept: list[set[int]] = []
    for part in _parts(index, shard):
        for documents, has_deleted in documents_by_segment(part):
            its_files = set(map(file_of, documents) if part.name == "chunks" else documents)
            if has_deleted or is_unfinished:
                files |= its_files
            else:
                kept.append(its_files)
    # The two parts merge at different times, so a file's segment in one may reach into others in the other.
    while reached := [each for each in kept if not each.isdisjoint(files)]:
        kept = [each for each in kept if each.isdisjoint(files)]
        files.update(*reached)
    return files


def _parts(index: IndexFolder, shard: int) -> list[Path]:
    return [index.shard(shard) / part for part in PARTS if (index.shard(shard) / part).exists()]


def _is_small(index: IndexFolder) -> bool:
    if not index.catalog.exists():
        return False
    with index.open_catalog(read_only=True) as catalog:
        return catalog.files.total_bytes() <= _SMALL_INDEX_BYTES


def _withdraw_changed_files(indexer: Indexer) -> None:
    """Take out the old text of files whose change no worker has reached."""
    indexer.catalog.pending.demote_edits()
    indexer.mark_all_changes(as_backlog=True)
    for shard in indexer.catalog.shards():
        indexer.publisher.withdraw(shard)


def _empty_fresh_shard(index: IndexFolder) -> None:
    """All that it holds has been folded."""
    if parts := _parts(index, FRESH_SHARD):
        with closing(LexicalWriter(index.shard(FRESH_SHARD))) as writer:
            writer.remove_all()
            writer.commit()
        for part in parts:
            remove_unused_files(part)
