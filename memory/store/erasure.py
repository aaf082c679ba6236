"""Clearing what was deleted from the disk: from the term index, the gaps of pages, the log and our copies.

A deletion commits together with its rows in `erasures`, so that whoever comes next finishes what a kill cut short.
"""

import itertools
import logging
import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path

from ...pipeline import database
from . import files
from .collection import COPY_KEPT, Transaction
from .locks import seconds_left
from .migrations import migrate

# A collection, and an item's key and time of creation. With no key, the whole collection.
Erasure = tuple[str, str | None, float | None]
# Takes the write lock, and gives a connection.
Locking = Callable[[], AbstractContextManager[sqlite3.Connection]]

# Up to this size, rewriting the database is about as quick as starting a process, and gives the room back.
REWRITTEN_BYTES = 2 * 2**20
_STEP_SECONDS = 0.02
# Long enough for a waiting writer's next try.
_PAUSE_SECONDS = 0.005
_MERGED_PAGES = 16
# Older SQLites add levels to the term index with each full merge, and call it corrupt at 2,000.
_MOST_LEVELS = 1_000

log = logging.getLogger(__name__)


def pending(db: sqlite3.Connection) -> list[Erasure]:
    """The erasures that are committed but not finished, oldest first."""
    return db.execute("SELECT collection, key, created FROM erasures ORDER BY rowid").fetchall()


def mark_done(db: sqlite3.Connection, count: int) -> None:
    """Remove the oldest `count` pending erasures."""
    db.execute("DELETE FROM erasures WHERE rowid IN (SELECT rowid FROM erasures ORDER BY rowid LIMIT ?)", (count,))


def since_last_wipe(erasures: list[Erasure]) -> list[Erasure]:
    """The erasures that apply to the recovery copy: those after the wipe that made it."""
    return list(itertools.takewhile(lambda each: each != COPY_KEPT, reversed(erasures)))


def is_plain(db: sqlite3.Connection) -> bool:
    """Whether the database is not encrypted. Asking needs no key."""
    return db.execute("SELECT key_check IS NULL FROM store").fetchone()[0]


def erase_from_copy(path: Path, erasures: list[Erasure], passphrase: str | None) -> None:
    """Apply erasures to a backup, and encrypt it if there is a passphrase. One that holds none of them is untouched."""
    with closing(files.connect(path)) as db:
        with database.transaction(db):
            deleted = 0
            for name, key, created in erasures:
                items = "DELETE FROM items WHERE collection = (SELECT id FROM collections WHERE name = ?)"
                if key is None:
                    deleted += db.execute(items, (name,)).rowcount
                else:
                    deleted += db.execute(f"{items} AND key = ? AND created = ?", (name, key, created)).rowcount
            if deleted:
                db.execute("INSERT INTO erasures (collection) VALUES ('')")
            if passphrase and is_plain(db):
                migrate(db)
                Transaction(db, None).encrypt(passphrase)
        if pending(db):
            scrub(path, lambda: nullcontext(db))
            db.execute("DELETE FROM erasures")


def scrub(path: Path, locking: Locking) -> None:
    """Clear every trace of what has been deleted. A large database is locked only for short steps."""
    with locking() as db:
        is_rewritten = _used_bytes(db) <= REWRITTEN_BYTES
        if is_rewritten:
            rewrite(db)
    if not is_rewritten:
        _merge_term_index(locking)
    deadline = time.monotonic() + seconds_left()
    while True:
        with locking() as db:
            if _empty_log(db):
                if is_rewritten or _zero_page_gaps(path):
                    return
                rewrite(db)
                is_rewritten = True
                continue
        if time.monotonic() > deadline:
            raise sqlite3.OperationalError("another program is still reading the database")
        time.sleep(_STEP_SECONDS)


def rewrite(db: sqlite3.Connection) -> None:
    """Make the whole database anew from what it now holds."""
    with database.transaction(db, seconds_left()):
        rebuild_term_index(db)
    db.execute("VACUUM")


def rebuild_term_index(db: sqlite3.Connection) -> None:
    """Make FTS5's index again from its table. Call it inside a transaction."""
    if has_too_many_levels(db):  # FTS5 may refuse even to open it, until its structure record lists nothing.
        db.execute("UPDATE words_data SET block = zeroblob(7) WHERE id = 10")
    db.execute("INSERT INTO words (words) VALUES ('rebuild')")


def _used_bytes(db: sqlite3.Connection) -> int:
    query = """SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
    return db.execute(query).fetchone()[0]


def has_too_many_levels(db: sqlite3.Connection) -> bool:
    """Whether the term index must be rebuilt. Its structure record has the count after four bytes, as a varint."""
    high, low = db.execute("SELECT substr(block, 5, 2) FROM words_data WHERE id = 10").fetchone()[0]
    return 0x80 <= high < 0xFF and (high & 0x7F) * 128 + low > _MOST_LEVELS


def _merge_term_index(locking: Locking) -> None:
    """Merge the term index into one segment, in short steps. Until then, it still holds deleted terms."""
    merge = "INSERT INTO words (words, rank) VALUES ('merge', ?)"
    with locking() as db, database.transaction(db, seconds_left()):
        if has_too_many_levels(db):
            rebuild_term_index(db)
            return
        # At its default, new segments could make a merge that is under way look finished.
        db.execute("INSERT INTO words (words, rank) VALUES ('usermerge', 2)")
        db.execute(merge, (-_MERGED_PAGES,))
    while True:
        with locking() as db, database.transaction(db, seconds_left()):
            step_ends = time.monotonic() + _STEP_SECONDS
            while time.monotonic() < step_ends:
                before = db.total_changes
                db.execute(merge, (_MERGED_PAGES,))
                if db.total_changes - before < 2:  # This is how FTS5 says that nothing was left to do.
                    return
        time.sleep(_PAUSE_SECONDS)


def _empty_log(db: sqlite3.Connection) -> bool:
    """Move the log into the database and truncate it. False if a reader is in the way: none is waited for here."""
    with database.waiting_briefly(db, _STEP_SECONDS):
        return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def _zero_page_gaps(path: Path) -> bool:
    """Run page_gaps.py on the database. Returns whether that worked."""
    command = [sys.executable, "-I", "-S", Path(__file__).with_name("page_gaps.py"), path]
    try:
        # In a session of its own, Ctrl-Z cannot stop it while it holds SQLite's lock.
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True, start_new_session=True)
    except (OSError, subprocess.CalledProcessError) as error:
        log.info("%s is rewritten instead: %s", path, os.fsdecode(getattr(error, "stderr", str(error))).strip())
        return False
    return True
