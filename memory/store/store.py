"""The store: opening transactions on one memory database, and keeping it ready for them."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...pipeline import database
from . import erasure, files
from .collection import Transaction
from .connections import REPLACED_LOG, Connections
from .encryption import configured_passphrase
from .files import StoreError
from .locks import STUCK_SECONDS, Lock, LockTimeoutError, seconds_left, waiting_at_most
from .migrations import MIGRATIONS, migrate, version_of
from .recovery import RecoveryCopy

FILE_NAME = "memory.sqlite"

log = logging.getLogger(__name__)


class Store:
    """One memory database, in a folder of its own. Several threads and processes may use it at once."""

    def __init__(self, folder: Path, encrypts: bool = True, opens: bool = True) -> None:
        """The database is created and migrated as needed: at once if `opens`, and else on first use.

        If `encrypts` and a key is set, a store that is still plain is encrypted then too.
        """
        self.folder = folder
        self.path = folder / FILE_NAME
        self.passphrase = configured_passphrase()
        self.recovery_copy = RecoveryCopy(folder, self.passphrase)
        self._encrypts = encrypts
        # It covers what a transaction cannot, such as a backup with its migration or restore.
        self.write_lock = Lock(folder / "write.lock")
        # For the backups and the recovery copy. Whoever needs both locks takes this one first.
        self._copies_lock = Lock(folder / "copies.lock")
        self._connections = Connections(self.path, self.write_lock)
        self._prepared_lineage: bytes | None = None
        self._this_thread = threading.local()
        if opens:
            with self.explaining("Memory could not be opened"):
                self._follow()

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """A consistent view of the store. It does not wait for writers."""
        with self.explaining("Memory could not be read"):
            self._follow()
            lineage = self._connections.lineage
            with self._connections.borrowed() as db, database.snapshot(db):
                yield self._begin(db, lineage)

    @contextmanager
    def writing(self, durable: bool = True) -> Iterator[Transaction]:
        """A write transaction. When the block ends, the change is on the disk, in the file now at the store's path.

        One that is not `durable` may be lost to a power cut, and does not wait for a writer that is stuck.
        """
        with (
            self.explaining("Nothing was saved"),
            self.exclusive(durable) as db,
            database.transaction(db, _busy_timeout(durable)),
        ):
            earlier = _count_erasures(db)
            yield self._begin(db, self._connections.lineage)
            has_erased = _count_erasures(db) > earlier
        if has_erased:
            with self.explaining("It is deleted, but traces stay on the disk until Vectr next opens this memory"):
                self.finish_erasing()

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """A connection with no lock and no transaction."""
        self._follow()
        with self._connections.borrowed() as db:
            yield db

    @contextmanager
    def exclusive(self, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """A connection under the write lock. It is an error if the store is replaced before the block ends."""
        self._follow_for_writing()
        connections = self._connections
        while True:
            replacements = connections.replacements
            with self.write_lock.held(is_optional=not durable):
                connections.follow()
                # If the folder was replaced while we waited, the lock that we hold may be the former one's.
                if connections.replacements == replacements and not connections.write_error:
                    with connections.borrowed() as db:
                        files.refuse_if_newer(db, self.path)
                        connections.mark_log(db, _busy_timeout(durable))
                        db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                        yield db
                    self._confirm_in_place(replacements)
                    return
            self._follow_for_writing()

    @contextmanager
    def guarding_copies(self) -> Iterator[None]:
        """Hold the lock on the backups and the recovery copy."""
        files.refuse_if_read_only(self.path)
        with self._copies_lock.held():
            yield

    @contextmanager
    def explaining(self, outcome: str) -> Iterator[None]:
        """Turn an error of SQLite, the disk or a lock into a StoreError whose message begins with `outcome`."""
        try:
            yield
        except LockTimeoutError:
            raise StoreError(f"{outcome}: {self._busy_reason}") from None
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorname", "")
            advice = ""
            if code.startswith("SQLITE_BUSY"):
                raise StoreError(f"{outcome}: {self._busy_reason}") from None
            if database.is_damage(error):
                advice = " The file is left as it is; `vectr memory restore` replaces it with a backup."
            elif code.startswith("SQLITE_IOERR"):
                advice = " The disk may be full."
            explained = StoreError(f"{outcome}: {error} ({self.path}).{advice}")
            explained.is_damage = database.is_damage(error)
            raise explained from None

    def finish_erasing(self) -> None:
        """Clear what has been deleted from the database, its log, the backups and the recovery copy."""
        with self.guarding_copies():
            with self.connection() as db:
                erasures = erasure.pending(db)
                passphrase = None if erasure.is_plain(db) else self.passphrase
            if not erasures:
                return
            erasure.scrub(self.path, self.exclusive)
            damaged = self._erase_from_copies(erasures, passphrase)
            with self.exclusive() as db:
                erasure.mark_done(db, len(erasures))
                db.execute("PRAGMA wal_checkpoint")  # The rows named what was erased.
        if damaged:
            raise StoreError(f"It is deleted, but not from {damaged[0]}, which is damaged. Delete that file.")

    def tidy(self) -> None:
        """Finish the erasing that a killed process left, if that can be done without waiting.

        It raises nothing: a full disk or a busy writer must not keep anyone from reading.
        """
        try:
            with self.explaining("Deleted text could not be cleared yet"):
                with self.connection() as db:
                    is_due = _count_erasures(db) > 0
                if is_due and not self._connections.write_error:
                    with waiting_at_most(0):
                        self.finish_erasing()
        except StoreError as error:
            log.info("%s", error)

    def close(self) -> None:
        self._connections.close()

    @property
    def _busy_reason(self) -> str:
        return f"another process has been writing to {self.path} for too long. It may be suspended."

    def _begin(self, db: sqlite3.Connection, lineage: bytes) -> Transaction:
        files.refuse_if_newer(db, self.path)
        return Transaction(db, self.passphrase, lineage)

    def _follow(self) -> None:
        """Use the file that is at the path now, and prepare it if it is new to us."""
        self._connections.follow()
        lineage = self._connections.lineage
        if lineage == self._prepared_lineage or getattr(self._this_thread, "is_preparing", False):
            return
        self._this_thread.is_preparing = True
        try:
            self._prepare()
        finally:
            self._this_thread.is_preparing = False
        self._prepared_lineage = lineage

    def _follow_for_writing(self) -> None:
        self._follow()
        files.refuse_if_read_only(self.path)
        if error := self._connections.write_error:
            raise error

    def _confirm_in_place(self, replacements: int) -> None:
        """Raise if the files that were just written to are no longer the store's."""
        with self.explaining("The change may not have been saved"):
            self._connections.follow()
            if self._connections.replacements != replacements or self._connections.write_error:
                raise OSError("the store was replaced while it was being written to")

    def _prepare(self) -> None:
        """Bring a database that is new to us up to date: its format, its term index, and its encryption."""
        is_writable = not self._connections.write_error
        with self.connection() as db:
            files.refuse_if_newer(db, self.path)
            is_current = version_of(db) == len(MIGRATIONS)
        if not is_current:
            self._migrate()
        with self.reading() as stored:
            is_plain = not stored.is_encrypted
            needs_rebuild = erasure.has_too_many_levels(stored.db)
            has_outdated_terms = stored.has_outdated_terms
        if needs_rebuild and is_writable:
            with self.exclusive() as db, database.transaction(db, seconds_left()):
                erasure.rebuild_term_index(db)
        if is_plain and self.passphrase and self._encrypts and is_writable:
            with self.writing() as stored:
                if not stored.is_encrypted:
                    stored.encrypt(self.passphrase)
        if has_outdated_terms and is_writable:
            with self.writing() as stored:
                stored.update_terms()
        self.tidy()

    def _migrate(self) -> None:
        with self.guarding_copies(), self.exclusive() as db:
            version = version_of(db)
            if version >= len(MIGRATIONS):
                return
            if version:
                files.back_up_automatically(db, self.folder, f"format-{version + 1}")
            with database.transaction(db, seconds_left()):
                migrate(db)

    def _erase_from_copies(self, erasures: list[erasure.Erasure], passphrase: str | None) -> list[Path]:
        """Apply erasures to the backups and the recovery copy. Returns the copies that are too damaged for that."""
        for folder in (self.folder, self.folder / "backups"):
            files.remove_drafts(folder)
        (self.folder / REPLACED_LOG).unlink(missing_ok=True)
        copies = dict.fromkeys(files.automatic_backups(self.folder), erasures)
        if self.recovery_copy.exists():
            copies[self.recovery_copy.path] = erasure.since_last_wipe(erasures)
        damaged = []
        for path, applying in copies.items():
            try:
                erasure.erase_from_copy(path, applying, passphrase)
            except sqlite3.Error as error:
                if not database.is_damage(error):
                    raise
                damaged.append(path)
        return damaged


def _busy_timeout(durable: bool) -> float:
    """How long to wait for SQLite's own lock, which another program may hold."""
    return seconds_left() if durable else min(seconds_left(), STUCK_SECONDS)


def _count_erasures(db: sqlite3.Connection) -> int:
    return db.execute("SELECT count(*) FROM erasures").fetchone()[0]
