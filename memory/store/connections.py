"""Connections to the database that is at a path now, whatever was there when it was first opened.

An open SQLite connection notices neither that its file was replaced, nor that the write-ahead log beside a new
file is the old one's. So each use begins with a look at the files. To tell whose a log is, the header of the
database holds a generation (as `application_id`), which the first write after each checkpoint raises by one:
through its own log, a file therefore shows its own generation or the next.
"""

import logging
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ...pipeline import database, system
from ...pipeline.state import draft_path, make_data_folder, remove_file, replace_file
from . import files
from .locks import Lock, LockTimeoutError, seconds_left
from .migrations import migrate

# The latest log that did not belong to the file beside it.
REPLACED_LOG = "replaced.sqlite-wal"
# Whoever replaces files by hand gets this long to finish, and is done once they have not changed for a moment.
_REPLACING_SECONDS = 1.0
_QUIET_SECONDS = 0.05
# Generations start at random, so a greater step forward is another database.
_MOST_CHECKPOINTS = 100_000

log = logging.getLogger(__name__)


class _FileState(NamedTuple):
    """What stat says of the database, its log and the log's index.

    Each is given by its device and inode, or None if it is missing. The size and the time are the database's.
    """

    main: tuple[int, int] | None
    size: int
    modified: int
    log: tuple[int, int] | None
    log_index: tuple[int, int] | None

    @property
    def inodes(self) -> tuple[object, ...]:
        return self.main, self.log, self.log_index


class _DatabaseHeader(NamedTuple):
    generation: int
    schema_version: int


def _file_state(path: str) -> _FileState:
    main = _stat(path)
    return _FileState(
        main=_inode(main),
        size=main.st_size if main else 0,
        modified=main.st_mtime_ns if main else 0,
        log=_inode(_stat(f"{path}-wal")),
        log_index=_inode(_stat(f"{path}-shm")),
    )


def _inode(status: os.stat_result | None) -> tuple[int, int] | None:
    return system.open_file_identity(status) if status else None


def _stat(path: str | Path) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def change_mark(path: Path) -> object:
    """A value that changes whenever the database is written to or replaced. Asking opens no file."""
    log_file = _stat(f"{path}-wal")
    written = (log_file.st_size, log_file.st_mtime_ns) if log_file and log_file.st_size else None
    return _file_state(str(path))._replace(log=None, log_index=None), written


class _NeedsWriteLockError(Exception):
    """The files need a repair, which is made only under the write lock."""


class Connections:
    """A pool of connections to a database, which notices when other files take its place."""

    def __init__(self, path: Path, write_lock: Lock) -> None:
        self._path = path
        self._log = Path(f"{path}-wal")
        self._log_index = Path(f"{path}-shm")
        self._write_lock = write_lock
        self._guard = threading.RLock()
        self._pool: list[sqlite3.Connection] = []
        # The files that our connections have open, which keeps their inodes from being used again.
        self._opened: _FileState | None = None
        self._file_generation = 0
        self._read_only_state: _FileState | None = None
        # It rises when other files take the path. What was written just then may be in the former ones.
        self.replacements = 0
        # It changes whenever the content may have gone back in time, which voids every copy in RAM.
        self.lineage = b""
        # Why the database could be opened only for reading.
        self.write_error: Exception | None = None

    @contextmanager
    def borrowed(self) -> Iterator[sqlite3.Connection]:
        """A connection to the files that `follow` last found."""
        if self.write_error:
            with closing(self._connect_for_reading()) as db:
                yield db
            return
        with self._guard:
            pool = self._pool
            opened = self._opened
            is_new = not pool
            db = files.connect(self._path) if is_new else pool.pop()
        try:
            # SQLite opens the three files one by one, by their paths.
            if is_new and opened and _file_state(str(self._path)).inodes != opened.inodes:
                raise OSError("the store was replaced just now")
            yield db
        finally:
            with self._guard:
                if pool is self._pool:
                    pool.append(db)
                else:
                    db.close()

    def follow(self) -> None:
        """Move to the files that are at the path now, and make the database if there is none."""
        state = _file_state(str(self._path))
        opened = self._opened
        if state == opened:
            return
        if opened and self._checkpoints_since(opened, state) is None:
            self._wait_until_quiet()
        try:
            with self._guard:
                self._reopen(has_write_lock=False)
        except _NeedsWriteLockError:
            with self._write_lock.held(is_optional=True), self._guard:
                self._reopen(has_write_lock=True)

    def mark_log(self, db: sqlite3.Connection, seconds: float) -> None:
        """Raise the generation if the file has caught up with the log. Call it under the write lock."""
        if files.generation_of(db) == self._file_generation:
            db.execute("PRAGMA synchronous = NORMAL")
            with database.transaction(db, seconds):
                files.set_generation(db, self._file_generation + 1)

    def close(self) -> None:
        # Closing writes the log into the file, which may have been overwritten with another meanwhile.
        if self._opened and self._opened.main == _file_state(str(self._path)).main:
            with suppress(sqlite3.Error, OSError, LockTimeoutError):
                self.follow()
        with self._guard:
            self._use([], None)

    def _use(self, connections: list[sqlite3.Connection], state: _FileState | None) -> None:
        """Replace the pool, and close the connections that were in it."""
        # SQLite neither checkpoints nor deletes a log on closing a file that has left its path.
        former = self._pool
        self._pool = connections
        self._opened = state
        for db in former:
            db.close()

    def _wait_until_quiet(self) -> None:
        """Wait briefly for someone who is replacing the files to finish."""
        deadline = time.monotonic() + min(_REPLACING_SECONDS, seconds_left())
        before = None
        while (state := _file_state(str(self._path))) != before or not state.size:
            if time.monotonic() > deadline:
                return
            before = state
            time.sleep(_QUIET_SECONDS)

    def _checkpoints_since(self, opened: _FileState, state: _FileState) -> int | None:
        """By how many generations the file has moved on. None if it or its log was replaced."""
        if state.inodes != opened.inodes:
            return None
        try:
            count = files.generations_between(self._file_generation, self._header().generation)
        except sqlite3.Error:
            return None
        return count if count < _MOST_CHECKPOINTS else None

    def _reopen(self, has_write_lock: bool) -> None:
        """Connect to the files that are at the path, repairing them first if they do not belong together."""
        state = _file_state(str(self._path))
        opened = self._opened
        if state == opened:
            return
        try:
            files.refuse_if_read_only(self._path)
            if state.main is None:
                make_data_folder(self._path.parent)
        except OSError as error:
            self._fall_back_to_reading(error, state)
            return
        checkpoints = self._checkpoints_since(opened, state) if opened else None
        try:
            was_repaired = self._repair(state, has_write_lock, is_replaced=bool(opened) and checkpoints is None)
            state = _file_state(str(self._path))
            generation = self._header().generation
            db = files.connect(self._path)
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_IOERR_SHM", "SQLITE_FULL")):
                raise
            self._fall_back_to_reading(error, state)  # A full disk has no room for the log's index.
            return
        # Connecting makes the log and its index. One that was swapped meanwhile must show as a change at the next look.
        after = _file_state(str(self._path))
        self._use([db], state._replace(log=state.log or after.log, log_index=state.log_index or after.log_index))
        self._file_generation = generation
        self.write_error = None
        if opened and (was_repaired or state.main != opened.main):
            self.replacements += 1
        if was_repaired or not checkpoints:
            self.lineage = os.urandom(8)

    def _fall_back_to_reading(self, error: Exception, state: _FileState) -> None:
        if self._opened or state != self._read_only_state:
            self.lineage = os.urandom(8)
        self._use([], None)
        self.write_error = error
        self._read_only_state = state

    def _connect_for_reading(self) -> sqlite3.Connection:
        """A connection that writes nothing. If there is no database, it is to an empty one in RAM."""
        if _stat(self._path):
            return files.connect_without_writing(self._path)
        empty = sqlite3.connect(":memory:", isolation_level=None)
        migrate(empty)
        return empty

    def _repair(self, state: _FileState, has_write_lock: bool, is_replaced: bool) -> bool:
        """Make the three files belong together again. Returns whether they did not."""
        opened = self._opened
        keeps_old_index = keeps_old_inode = False
        if opened and state.main and is_replaced:
            keeps_old_index = state.main != opened.main and state.log_index == opened.log_index
            keeps_old_inode = state.main == opened.main
        needs_repair = not state.size or keeps_old_index or keeps_old_inode
        if not needs_repair and self._log_matches() and self._uses_a_log():
            return False
        if not has_write_lock:
            raise _NeedsWriteLockError
        if state.main is None:
            self._set_log_aside()
            self._path.touch(0o600)  # SQLite gives its log the same permissions.
        if keeps_old_index:
            remove_file(self._log_index)
        if opened and keeps_old_inode and state.size:
            if state.log is None and (state.size, state.modified) == (opened.size, opened.modified) and self._pool:
                self._pool[0].execute("PRAGMA wal_checkpoint")  # Only our connections can still read that log.
            self._header()  # A damaged file is left as it is.
            self._move_to_new_inode()
        if not self._log_matches():
            self._settle_foreign_log(is_replaced)
        if not self._uses_a_log():
            self._move_to_new_inode(starts_log=True)
        return True

    def _settle_foreign_log(self, is_replaced: bool) -> None:
        """Deal with a log whose generation does not match the database's."""
        main = self._path.stat()
        if is_replaced or max(main.st_ctime_ns, main.st_mtime_ns) >= self._log.stat().st_mtime_ns:
            log.warning("%s was replaced, and the former file's log is set aside.", self._path)
            self._set_log_aside()
            self._move_to_new_inode()
        else:  # Another program has restored a backup through SQLite, and its generation with it.
            with closing(files.connect(self._path)) as db, database.waiting_briefly(db, seconds_left()):
                db.execute("PRAGMA wal_checkpoint(FULL)")

    def _uses_a_log(self) -> bool:
        """Whether the database is in WAL mode. A new file is not, nor a backup that was put here by hand."""
        with closing(files.connect_read_only(self._path)) as db:
            return db.execute("PRAGMA journal_mode").fetchone()[0] == "wal"

    def _header(self, with_log: bool = False) -> _DatabaseHeader:
        """The database's header, as the file itself has it, or as it appears through the log."""
        with closing(files.connect_read_only(self._path, "" if with_log else "&immutable=1")) as db:
            db.execute("PRAGMA writable_schema = ON")  # Or a checkpoint under way would be taken for damage.
            return _DatabaseHeader(files.generation_of(db), db.execute("PRAGMA schema_version").fetchone()[0])

    def _log_has_content(self) -> bool:
        status = _stat(self._log)
        return status is not None and status.st_size > 0

    def _log_matches(self) -> bool:
        """Whether the log beside the database is its own, or is empty."""
        if not self._log_has_content():
            return True
        if not self._path.stat().st_size:  # SQLite would delete the log.
            raise files.corruption_error("the file is empty, but its log is not")
        own = self._header()
        logged = self._header(with_log=True)
        # A copy made with VACUUM INTO has the original's generation, other pages, and the next schema version.
        is_vacuumed_copy = own.schema_version > logged.schema_version
        return files.generations_between(own.generation, logged.generation) in (0, 1) and not is_vacuumed_copy

    def _set_log_aside(self) -> None:
        if self._log_has_content():
            replace_file(self._log, self._path.with_name(REPLACED_LOG))
        remove_file(self._log)
        remove_file(self._log_index)

    def _move_to_new_inode(self, starts_log: bool = False) -> None:
        """Give the database a new inode, which no old connection, in any process, can lock or write its log into."""
        draft = draft_path(self._path)
        try:
            draft.touch(0o600)
            with self._path.open("rb") as source:
                with draft.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
                    copy.flush()
                    os.fsync(copy.fileno())
                if starts_log:
                    files.start_log(draft)
                if not system.CAN_MOVE_OPEN_FILES:  # Elsewhere, closing it would drop our connections' locks too early.
                    source.close()
                remove_file(self._log_index)
                replace_file(draft, self._path)
            files.sync_folder(self._path.parent)
        finally:
            draft.unlink(missing_ok=True)
