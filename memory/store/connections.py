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

from ...pipeline import database
from ...pipeline.workspace import draft_path, private_folder
from . import files
from .migrations import migrate
from .waiting import Lock, LockTimeoutError, seconds_left

# The latest log that did not belong to the file beside it.
REPLACED_LOG = "replaced.sqlite-wal"
# Whoever replaces files by hand gets this long to finish, and is done once they have lain still for a moment.
_REPLACING_SECONDS = 1.0
_STILL_SECONDS = 0.05
# Generations start at random, so a greater step forward is another database.
_MOST_CHECKPOINTS = 100_000

log = logging.getLogger(__name__)


class _Stamp(NamedTuple):
    """The three files' devices and inodes, None where one is missing, and the database's size and time."""

    main: tuple[int, int] | None
    size: int
    modified: int
    log: tuple[int, int] | None
    log_index: tuple[int, int] | None

    @property
    def inodes(self) -> tuple[object, ...]:
        return self.main, self.log, self.log_index


class _Header(NamedTuple):
    generation: int
    schema_version: int


def _stamp_of(path: str) -> _Stamp:
    found = [_stat(path + ending) for ending in ("", "-wal", "-shm")]
    main, log_file, log_index = (each and (each.st_dev, each.st_ino) for each in found)
    size, modified = (found[0].st_size, found[0].st_mtime_ns) if found[0] else (0, 0)
    return _Stamp(main, size, modified, log_file, log_index)


def _stat(path: str | Path) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def change_mark(path: Path) -> object:
    """It changes whenever the database is written to or replaced. Asking opens no file."""
    log_file = _stat(f"{path}-wal")
    written = (log_file.st_size, log_file.st_mtime_ns) if log_file and log_file.st_size else None
    return _stamp_of(str(path))._replace(log=None, log_index=None), written


class _NeedsWriteLockError(Exception):
    pass


class Connections:
    def __init__(self, path: Path, write_lock: Lock) -> None:
        self._path = path
        self._log = Path(f"{path}-wal")
        self._log_index = Path(f"{path}-shm")
        self._write_lock = write_lock
        self._guard = threading.RLock()
        self._spare: list[sqlite3.Connection] = []
        # The files that our connections have open, which keeps their inodes from being used again.
        self._opened: _Stamp | None = None
        self._file_generation = 0
        self._read_only_stamp: _Stamp | None = None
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
            pool, opened, is_new = self._spare, self._opened, not self._spare
            db = files.connect(self._path) if is_new else pool.pop()
        try:
            # It opens the three files one by one, by their paths.
            if is_new and opened and _stamp_of(str(self._path)).inodes != opened.inodes:
                raise OSError("the store was replaced just now")
            yield db
        finally:
            with self._guard:
                if pool is self._spare:
                    pool.append(db)
                else:
                    db.close()

    def follow(self) -> None:
        """Move to the files that are at the path now, and make the database if there is none."""
        stamp, opened = _stamp_of(str(self._path)), self._opened
        if stamp == opened:
            return
        if opened and self._checkpoints_since(opened, stamp) is None:
            self._await_stillness()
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
        if self._opened and self._opened.main == _stamp_of(str(self._path)).main:
            with suppress(sqlite3.Error, OSError, LockTimeoutError):
                self.follow()
        with self._guard:
            self._use([], None)

    def _use(self, connections: list[sqlite3.Connection], stamp: _Stamp | None) -> None:
        # SQLite neither checkpoints nor deletes a log on closing a file that has left its path.
        former, self._spare, self._opened = self._spare, connections, stamp
        for db in former:
            db.close()

    def _await_stillness(self) -> None:
        deadline, before = time.monotonic() + min(_REPLACING_SECONDS, seconds_left()), None
        while (stamp := _stamp_of(str(self._path))) != before or not stamp.size:
            if time.monotonic() > deadline:
                return
            before = stamp
            time.sleep(_STILL_SECONDS)

    def _checkpoints_since(self, opened: _Stamp, stamp: _Stamp) -> int | None:
        """By how many generations the file has moved on. None if it, or its log, is another."""
        if stamp.inodes != opened.inodes:
            return None
        try:
            count = files.generations_between(self._file_generation, self._header().generation)
        except sqlite3.Error:
            return None
        return count if count < _MOST_CHECKPOINTS else None

    def _reopen(self, has_write_lock: bool) -> None:
        stamp, opened = _stamp_of(str(self._path)), self._opened
        if stamp == opened:
            return
        try:
            files.refuse_if_read_only(self._path)
            if stamp.main is None:
                private_folder(self._path.parent)
        except OSError as error:
            self._fall_back_to_reading(error, stamp)
            return
        checkpoints = self._checkpoints_since(opened, stamp) if opened else None
        try:
            was_repaired = self._repair(stamp, has_write_lock, is_replaced=bool(opened) and checkpoints is None)
            stamp, generation = _stamp_of(str(self._path)), self._header().generation
            db = files.connect(self._path)
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_IOERR_SHM", "SQLITE_FULL")):
                raise
            self._fall_back_to_reading(error, stamp)  # A full disk has no room for the log's index.
            return
        # Connecting makes the log and its index. One that was swapped meanwhile must show as a change at the next look.
        after = _stamp_of(str(self._path))
        self._use([db], stamp._replace(log=stamp.log or after.log, log_index=stamp.log_index or after.log_index))
        self._file_generation, self.write_error = generation, None
        if opened and (was_repaired or stamp.main != opened.main):
            self.replacements += 1
        if was_repaired or not checkpoints:
            self.lineage = os.urandom(8)

    def _fall_back_to_reading(self, error: Exception, stamp: _Stamp) -> None:
        if self._opened or stamp != self._read_only_stamp:
            self.lineage = os.urandom(8)
        self._use([], None)
        self.write_error, self._read_only_stamp = error, stamp

    def _connect_for_reading(self) -> sqlite3.Connection:
        if _stat(self._path):
            return files.connect_without_writing(self._path)
        empty = sqlite3.connect(":memory:", isolation_level=None)
        migrate(empty)
        return empty

    def _repair(self, stamp: _Stamp, has_write_lock: bool, is_replaced: bool) -> bool:
        """Make the three files belong together again. Returns whether they did not."""
        opened = self._opened
        keeps_old_index = keeps_old_inode = False
        if opened and stamp.main and is_replaced:
            keeps_old_index = stamp.main != opened.main and stamp.log_index == opened.log_index
            keeps_old_inode = stamp.main == opened.main
        needs_repair = not stamp.size or keeps_old_index or keeps_old_inode
        if not needs_repair and self._log_matches() and self._uses_a_log():
            return False
        if not has_write_lock:
            raise _NeedsWriteLockError
        if stamp.main is None:
            self._set_log_aside()
            self._path.touch(0o600)  # SQLite gives its log the same permissions.
        if keeps_old_index:
            self._log_index.unlink(missing_ok=True)
        if opened and keeps_old_inode and stamp.size:
            if stamp.log is None and (stamp.size, stamp.modified) == (opened.size, opened.modified) and self._spare:
                self._spare[0].execute("PRAGMA wal_checkpoint")  # Only our connections can still read that log.
            self._header()  # A damaged file is left as it is.
            self._leave_connections_behind()
        if not self._log_matches():
            self._settle_foreign_log(is_replaced)
        if not self._uses_a_log():
            self._leave_connections_behind(starts_log=True)
        return True

    def _settle_foreign_log(self, is_replaced: bool) -> None:
        main = self._path.stat()
        if is_replaced or max(main.st_ctime_ns, main.st_mtime_ns) >= self._log.stat().st_mtime_ns:
            log.warning("%s was replaced, and the former file's log is set aside.", self._path)
            self._set_log_aside()
            self._leave_connections_behind()
        else:  # Another program has restored a backup through SQLite, and its generation with it.
            with closing(files.connect(self._path)) as db, database.waiting_briefly(db, seconds_left()):
                db.execute("PRAGMA wal_checkpoint(FULL)")

    def _uses_a_log(self) -> bool:
        """A new file does not, nor a backup that was put here by hand."""
        with closing(files.connect_read_only(self._path)) as db:
            return db.execute("PRAGMA journal_mode").fetchone()[0] == "wal"

    def _header(self, with_log: bool = False) -> _Header:
        """By default, as the file itself has it."""
        with closing(files.connect_read_only(self._path, "" if with_log else "&immutable=1")) as db:
            db.execute("PRAGMA writable_schema = ON")  # Or a checkpoint under way would be taken for damage.
            return _Header(files.generation_of(db), db.execute("PRAGMA schema_version").fetchone()[0])

    def _log_matches(self) -> bool:
        if not ((found := _stat(self._log)) and found.st_size):
            return True
        if not self._path.stat().st_size:  # SQLite would delete the log.
            raise files.damage("the file is empty, but its log is not")
        own, logged = self._header(), self._header(with_log=True)
        # A copy made with VACUUM INTO has the original's generation, other pages, and the next schema version.
        is_vacuumed_copy = own.schema_version > logged.schema_version
        return files.generations_between(own.generation, logged.generation) in (0, 1) and not is_vacuumed_copy

    def _set_log_aside(self) -> None:
        if (found := _stat(self._log)) and found.st_size:
            self._log.replace(self._path.with_name(REPLACED_LOG))
        self._log.unlink(missing_ok=True)
        self._log_index.unlink(missing_ok=True)

    def _leave_connections_behind(self, starts_log: bool = False) -> None:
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
                if os.name == "nt":  # Elsewhere, closing it would drop our connections' locks too early.
                    source.close()
                self._log_index.unlink(missing_ok=True)
                draft.replace(self._path)
            files.sync_folder(self._path.parent)
        finally:
            draft.unlink(missing_ok=True)
