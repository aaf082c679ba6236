"""Erasing text that has left the index from the files that still hold it.

Tantivy only marks a document as deleted, and SQLite keeps old rows in its log and in the gaps of its pages. Rewriting
either is too slow for every edit, so it is done once the index is at rest.
"""

import time
from contextlib import closing
from sqlite3 import Connection

from ..database import transaction
from ..workspace import Workspace
from . import backlog, word_repair
from .contents import published_text
from .folder import IndexFolder
from .reconcile import reconcile_all
from .word_files import PARTS, has_deleted_documents, remove_unused_files

# No further shard is begun after this time. The next run goes on with the rest.
_REWRITING_SECONDS = 10
# An index of this much text is rewritten in about a second.
_SMALL_INDEX_BYTES = 2 * 2**20


def is_quick_to_erase(index: IndexFolder) -> bool:
    with closing(index.connect(read_only=True)) as db:
        size = db.execute("SELECT total(size) FROM files WHERE language IS NOT NULL").fetchone()[0]
    return size <= _SMALL_INDEX_BYTES


def erase_removed_text(index: IndexFolder, workspace: Workspace) -> bool:
    """Leave no text in the index but what the workspace's indexed files hold now. False if time ran out first.

    The caller holds the workspace's lock, and no role runs. It can be killed at any point.
    """
    index.remove_other_formats()
    if not index.catalog.exists():
        return True
    with closing(index.connect()) as db:
        shards = backlog.shard_numbers(db)
        if shards:
            _withdraw_changed_files(db, index, workspace)
        _compact_catalog(db)
        deadline = time.monotonic() + _REWRITING_SECONDS
        for shard in shards:
            word_repair.mend(db, index, shard)
            parts = [folder for part in PARTS if (folder := index.shard(shard) / part).exists()]
            if any(map(has_deleted_documents, parts)) or _has_unfinished_batch(db, shard):
                if time.monotonic() > deadline:
                    return False
                _rewrite_words(db, index, shard)
            for part in parts:
                remove_unused_files(part)
    return True


def _withdraw_changed_files(db: Connection, index: IndexFolder, workspace: Workspace) -> None:
    """Take out the old text of files whose change no worker has reached."""
    reconcile_all(db, workspace, as_backlog=True)
    query = "SELECT id FROM files WHERE owed IS NOT NULL AND digest IS NOT NULL AND shard = ?"
    for shard in backlog.shard_numbers(db):
        if files := [file for (file,) in db.execute(query, (shard,))]:
            from .publishing import withdraw_files

            withdraw_files(db, index, workspace, shard, files)


def _compact_catalog(db: Connection) -> None:
    if db.execute("SELECT has_removed_text FROM run").fetchone()[0]:
        db.execute("PRAGMA temp_store = FILE")  # The copy may be larger than memory.
        db.execute("VACUUM")
        with transaction(db):
            db.execute("UPDATE run SET has_removed_text = 0")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _has_unfinished_batch(db: Connection, shard: int) -> bool:
    """Whether Tantivy may hold text that a killed worker never recorded in the catalog."""
    query = "SELECT 1 FROM files WHERE owed IS NOT NULL AND shard = ? AND attempted"
    return db.execute(query, (shard,)).fetchone() is not None


def _rewrite_words(db: Connection, index: IndexFolder, shard: int) -> None:
    """Write the shard again from the catalog's text, in one commit. Tantivy's binding cannot force a merge."""
    from .parsed_file import parse_file
    from .word_writer import WordWriter

    files = db.execute("SELECT id, path, fallback FROM files WHERE shard = ? AND language IS NOT NULL", (shard,))
    with index.shard_lock(shard), closing(WordWriter(index.shard(shard))) as words:
        words.remove_all()
        for file, path, fallback in files.fetchall():
            parsed, terms = parse_file(file, path, published_text(db, file), crashes_parser=fallback is not None)
            words.add(file, path, parsed, terms)
            if parsed.fallback and not fallback:  # Parsing was too slow this time, so the chunks differ.
                backlog.request_parsing_again(db, path)
        words.commit()
