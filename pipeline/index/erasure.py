"""Erasing text that has left the index from the files that still hold it.

Tantivy only marks a document as deleted, and SQLite keeps old rows in its log and in the gaps of its pages. Rewriting
either is too slow for every edit, so it is done once the index is at rest.
"""

import time
from contextlib import closing
from pathlib import Path

from ..workspace import Workspace
from .catalog_fresh import FRESH_SHARD
from .folder import IndexFolder
from .indexer import Indexer
from .integrity import repair_lexical
from .lexical_files import has_deleted_documents, remove_unused_files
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
            is_outdated = shard in catalog.fresh.by_shard() or catalog.pending.has_unfinished_batch(shard)
            if is_outdated or any(map(has_deleted_documents, _parts(index, shard))):
                if time.monotonic() > deadline:
                    return False
                # Tantivy's binding cannot force a merge.
                indexer.publisher.fold(shard, rewrite_all=True)
            for part in _parts(index, shard):
                remove_unused_files(part)
        _empty_fresh_shard(index)
    return True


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
