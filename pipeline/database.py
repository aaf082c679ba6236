"""SQLite as every part uses it: write-ahead log, explicit transactions, patient writers."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PATIENCE_SECONDS = 60
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# How a file that is empty, or garbled where SQLite does not check, shows itself.
_DAMAGE_WORDS = ("no such table", "no such column", "unsupported file format", "Could not decode to UTF-8")
# In SQL, `x IN {LISTED}` takes the one parameter that `listed` makes.
LISTED = "(SELECT value FROM json_each(?))"


def listed(values: Iterable[float | str]) -> str:
    return json.dumps(list(values))


def connect(path: Path, read_only: bool = False) -> sqlite3.Connection:
    """Open a database that exists."""
    connection = sqlite3.connect(
        f"{path.as_uri()}?mode=rw",
        uri=True,
        timeout=_PATIENCE_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )
    # A batch's pages should not spill, nor a trigger's journal go to a file.
    for_writing = "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16000; PRAGMA temp_store = MEMORY"
    connection.executescript("PRAGMA query_only = ON" if read_only else for_writing)
    return connection


def create(path: Path, schema: str) -> None:
    """Make the database if it is missing. It appears whole or not at all."""
    from filelock import FileLock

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
        connection.execute(f"PRAGMA busy_timeout = {_PATIENCE_SECONDS * 1000}")


@contextmanager
def transaction(connection: sqlite3.Connection, seconds: float = _PATIENCE_SECONDS) -> Iterator[sqlite3.Connection]:
    """Take the write lock at once, waiting up to `seconds` for it, and commit or roll back at the end."""
    deadline = time.monotonic() + seconds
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
    """Every read inside sees the same commit."""
    connection.execute("BEGIN")
    with connection:
        yield connection


def files_of(path: Path) -> list[Path]:
    return [path.with_name(path.name + ending) for ending in ("-wal", "-shm", "")]


def identity(path: Path) -> list[int]:
    """It changes if one of a database's files is removed or replaced, which open connections do not notice."""
    inodes = []
    for file in files_of(path):
        with suppress(FileNotFoundError):
            inodes.append(os.stat(file).st_ino)
    return inodes


def is_intact(connection: sqlite3.Connection) -> bool:
    return connection.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]


def is_damage(error: BaseException) -> bool:
    """Never for a lock, a full disk or a lack of permission."""
    if not isinstance(error, sqlite3.Error):
        return isinstance(error, UnicodeDecodeError)  # SQLite's message quotes a garbled schema.
    code = getattr(error, "sqlite_errorcode", 0)
    return code & 0xFF in _DAMAGE or code == sqlite3.SQLITE_IOERR_SHORT_READ or str(error).startswith(_DAMAGE_WORDS)


def is_passing(error: BaseException) -> bool:
    """Whether it comes from the machine's state, and says nothing of what is stored."""
    if isinstance(error, sqlite3.OperationalError):
        return not is_damage(error) and getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_CANTOPEN
    return isinstance(error, OSError) and not isinstance(error, FileNotFoundError)
