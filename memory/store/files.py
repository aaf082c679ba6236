"""The files of a store: opening them safely, and copying them whole."""

import os
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ...pipeline import database, system
from ...pipeline.errors import VectrError
from ...pipeline.state import draft_path, make_data_folder, replace_file
from . import analyzer
from .locks import seconds_left
from .migrations import MIGRATIONS, stored_analyzer_version, version_of

_KEPT_BACKUPS = 5
_GENERATIONS = 2**31


class StoreError(VectrError):
    """The store cannot be read or written just now."""

    status, code = 503, "memory_unavailable"
    # Whether the cause is a damaged file, and not a lock or a full disk.
    is_damage = False


def connect(path: Path) -> sqlite3.Connection:
    """A connection whose commits are synced to the disk, and which overwrites what it deletes."""
    db = database.connect(path)
    db.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON")
    return db


def connect_read_only(path: Path, options: str = "") -> sqlite3.Connection:
    """A connection for reading. Unlike others, it never writes the log into the database when it closes."""
    address = f"{path.as_uri()}?mode=ro{options}"
    return sqlite3.connect(address, uri=True, timeout=seconds_left(), isolation_level=None, check_same_thread=False)


def connect_without_writing(path: Path) -> sqlite3.Connection:
    """Open a database beside which no log and no index of the log can be made."""
    log = Path(f"{path}-wal")
    if not (log.exists() and log.stat().st_size):
        return connect_read_only(path, "&immutable=1")
    db = connect_read_only(path)
    try:
        version_of(db)
    except sqlite3.OperationalError:
        db.close()
        # In exclusive mode the log's index is kept in RAM. The lock for that cannot be had here, so none is taken.
        db = connect_read_only(path, f"&vfs={system.SQLITE_VFS_WITHOUT_LOCKS}")
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
    return db


def start_log(path: Path) -> None:
    """Switch a database that nobody else has open to a write-ahead log. An empty one gets its page size first."""
    with closing(connect(path)) as db:
        db.execute("PRAGMA page_size = 8192")
        set_generation(db, random_generation())
        db.execute("PRAGMA journal_mode = WAL")


def refuse_if_read_only(path: Path) -> None:
    """Raise PermissionError if the database or its folder cannot be written to."""
    for each in (path.parent, path):
        if not os.access(each, os.W_OK) and os.path.exists(each):
            raise PermissionError("the data folder is read-only")


def corruption_error(what: str) -> sqlite3.DatabaseError:
    """An error like the one that SQLite raises for a damaged file."""
    error = sqlite3.DatabaseError(what)
    error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
    error.sqlite_errorname = "SQLITE_CORRUPT"
    return error


def generation_of(db: sqlite3.Connection) -> int:
    """The number that ties a log to its database. connections.py explains it."""
    return db.execute("PRAGMA application_id").fetchone()[0]


def set_generation(db: sqlite3.Connection, generation: int) -> None:
    db.execute(f"PRAGMA application_id = {generation % _GENERATIONS}")


def random_generation() -> int:
    return secrets.randbelow(_GENERATIONS)


def generations_between(earlier: int, later: int) -> int:
    """How many steps lead from one generation to the other. The numbers wrap around."""
    return (later - earlier) % _GENERATIONS


def refuse_if_newer(db: sqlite3.Connection, path: Path) -> None:
    """Raise StoreError if the database has a later format, or terms from a later analyzer, than this Vectr's."""
    version = version_of(db)
    if version > len(MIGRATIONS):
        raise _newer_error(path, f"format {version}; this one reads up to {len(MIGRATIONS)}")
    if version and (terms_version := stored_analyzer_version(db)) > analyzer.VERSION:
        raise _newer_error(path, f"analyzer {terms_version}; this one has {analyzer.VERSION}")


def _newer_error(path: Path, versions: str) -> StoreError:
    return StoreError(f"{path} was written by a newer Vectr ({versions}). It is untouched. Upgrade Vectr to use it.")


@contextmanager
def drafting_copy(db: sqlite3.Connection, target: Path) -> Iterator[sqlite3.Connection]:
    """Copy a database to a draft that the block may change, and then move that to `target`.

    The result is one private file, which appears whole or not at all.
    """
    draft = draft_path(target)
    try:
        draft.touch(0o600)
        with closing(connect(draft)) as copy:
            db.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            set_generation(copy, random_generation())  # The original's log must never pass for this file's.
            yield copy
        replace_file(draft, target)
        sync_folder(target.parent)
    finally:
        draft.unlink(missing_ok=True)


def copy_to(db: sqlite3.Connection, target: Path) -> None:
    """Copy a database to one private file, which appears whole or not at all."""
    with drafting_copy(db, target):
        pass


def sync_folder(folder: Path) -> None:
    """Make a rename outlast a power cut. Windows and some file systems have no such call."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def remove_drafts(folder: Path) -> None:
    """Delete the copies that a killed process left unfinished."""
    for leftover in folder.glob(".*.sqlite.*.tmp*"):
        leftover.unlink(missing_ok=True)


def automatic_backups(folder: Path) -> list[Path]:
    """The backups that were made before migrations and restores, oldest first."""
    return sorted((folder / "backups").glob("*.sqlite"))


def back_up_automatically(db: sqlite3.Connection, folder: Path, occasion: str) -> Path:
    """Add an automatic backup, and delete the oldest. The caller holds the write lock and the lock on the copies."""
    remove_drafts(make_data_folder(folder / "backups"))
    # Names give the order, so a new one must follow any that was made while the clock was ahead.
    earlier = [path.name.partition("-")[0] for path in automatic_backups(folder)]
    number = max([time.time_ns(), *(int(each) + 1 for each in earlier if each.isdecimal())])
    target = folder / "backups" / f"{number}-before-{occasion}.sqlite"
    copy_to(db, target)
    for oldest in automatic_backups(folder)[:-_KEPT_BACKUPS]:
        oldest.unlink()
    return target
