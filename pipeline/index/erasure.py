"""Erasing text that has left the index from the files that still hold it.

Tantivy only marks a document as deleted, and SQLite keeps old rows in its log and in the gaps of its pages. Rewriting
either is too slow for every edit, so it is done once the index is at rest.
"""

import time
from contextlib import closing

from ..workspace import Workspace
from .catalog import Catalog
from .documents import parse_file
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
        for shard in catalog.shards():
            repair_lexical(catalog, index, shard)
            parts = [index.shard(shard) / part for part in PARTS if (index.shard(shard) / part).exists()]
            if any(map(has_deleted_documents, parts)) or catalog.pending.has_unfinished_batch(shard):
                if time.monotonic() > deadline:
                    return False
                _rewrite_lexical(catalog, index, shard)
            for part in parts:
                remove_unused_files(part)
    return True


def _is_small(index: IndexFolder) -> bool:
    if not index.catalog.exists():
        return False
    with index.open_catalog(read_only=True) as catalog:
        return catalog.files.total_bytes() <= _SMALL_INDEX_BYTES


def _withdraw_changed_files(indexer: Indexer) -> None:
    """Take out the old text of files whose change no worker has reached."""
    indexer.mark_all_changes(as_backlog=True)
    for shard in indexer.catalog.shards():
        indexer.withdraw(shard, indexer.catalog.pending.published_files(shard))


def _rewrite_lexical(catalog: Catalog, index: IndexFolder, shard: int) -> None:
    """Write a lexical index again from the catalog's text, in one commit. Tantivy's binding cannot force a merge."""
    with index.shard_lock(shard), closing(LexicalWriter(index.shard(shard))) as writer:
        writer.remove_all()
        for file in catalog.files.in_shard(shard):
            text = catalog.files.text(file.id)
            parsed, terms = parse_file(file.id, file.path, text, crashes_parser=file.fallback is not None)
            writer.add(file.id, file.path, parsed, terms)
            if parsed.fallback and not file.fallback:  # Parsing was too slow this time, so the chunks differ.
                catalog.pending.request_reparse(file.path)
        writer.commit()
