"""SQLite as every part of Vectr uses it: a write-ahead log, explicit transactions, and telling damage from a lock."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from . import system

# How long a writer waits for another's lock.
_LOCK_TIMEOUT_SECONDS = 60
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# How a file that is empty, or garbled where SQLite does not check, shows itself.
_DAMAGE_MESSAGES = ("no such table", "no such column", "unsupported file format", "Could not decode to UTF-8")
# In SQL, `x IN {LISTED}` takes the one parameter that `listed` makes.
LISTED = "(SELECT value FROM json_each(?))"


def listed(values: Iterable[float | str]) -> str:
    """Any number of values as one parameter, for `LISTED`."""
    return json.dumps(list(values))


def connect(path: Path, read_only: bool = False) -> sqlite3.Connection:
    """Open a database that exists."""
    connection = sqlite3.connect(
        f"{path.as_uri()}?mode=rw",
        uri=True,
        timeout=_LOCK_TIMEOUT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )
    # A batch's pages should not spill, nor a trigger's journal go to a file.
    for_writing = "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16000; PRAGMA temp_store = MEMORY"
    try:
        connection.executescript("PRAGMA query_only = ON" if read_only else for_writing)
    except sqlite3.Error:
        connection.close()  # Or Windows could not delete the damaged file.
        raise
    return connection


def create(path: Path, schema: str) -> None:
    """Make the database if it is missing. It appears whole or not at all."""
    from filelock import FileLock  # Slow to import, and most commands take no lock.

    with FileLock(path.with_suffix(".lock")):
        if path.exists():
            return
        draft = path.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        connection = sqlite3.connect(draft, isolation_level=None)
        connection.executescript(f"PRAGMA page_size = 8192; BEGIN; {schema}; COMMIT; PRAGMA journal_mode = WAL")
        connection.close()
        draft.replace(path)


@contextmanager
def waiting_briefly(connection: sqlite3.Connection, seconds: float) -> Iterator[None]:
    """In this block, SQLite waits only so long for another connection's lock."""
    connection.execute(f"PRAGMA busy_timeout = {round(seconds * 1000)}")
    try:
        yield
    finally:
        connection.execute(f"PRAGMA busy_timeout = {_LOCK_TIMEOUT_SECONDS * 1000}")


@contextmanager
def transaction(connection: sqlite3.Connection, seconds: float | None = None) -> Iterator[sqlite3.Connection]:
    """Take the write lock at once, waiting up to `seconds` for it, and commit or roll back at the end."""
    deadline = time.monotonic() + (_LOCK_TIMEOUT_SECONDS if seconds is None else seconds)
    # SQLite's own waiting backs off to 100 ms a try, which an edit would feel.
    with waiting_briefly(connection, 0.005):
        while True:
            try:
                connection.execute("BEGIN IMMEDIATE")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
    with connection:
        yield connection


@contextmanager
def snapshot(connection: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    """A block in which every read sees the same commit."""
    connection.execute("BEGIN")
    with connection:
        yield connection


def files_of(path: Path) -> list[Path]:
    """A database's log, the log's index, and the database itself."""
    return [path.with_name(path.name + ending) for ending in ("-wal", "-shm", "")]


def identity(path: Path) -> list[tuple[int, int]]:
    """The inodes of a database's files. They show a removal or a replacement, which open connections do not notice."""
    inodes = []
    for file in files_of(path):
        with suppress(FileNotFoundError):
            inodes.append(system.open_file_identity(os.stat(file)))
    return inodes


def is_intact(connection: sqlite3.Connection) -> bool:
    """Whether SQLite's own check of the whole database passes."""
    return connection.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]


def is_damage(error: BaseException) -> bool:
    """Whether an error shows that a database is damaged. A lock, a full disk or a lack of permission does not."""
    if not isinstance(error, sqlite3.Error):
        return isinstance(error, UnicodeDecodeError)  # SQLite's message quotes a garbled schema.
    code = getattr(error, "sqlite_errorcode", 0)
    if code & 0xFF in _DAMAGE_CODES or code == sqlite3.SQLITE_IOERR_SHORT_READ:
        return True
    return str(error).startswith(_DAMAGE_MESSAGES)


def is_transient(error: BaseException) -> bool:
    """Whether an error comes from the machine, as a lock or a full disk does, and says nothing of what is stored."""
    if isinstance(error, sqlite3.OperationalError):
        return not is_damage(error) and getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_CANTOPEN
    return isinstance(error, OSError) and not isinstance(error, FileNotFoundError)
