"""One memory database, which several processes use at once."""

import itertools
import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue

from filelock import FileLock, Timeout

from ...pipeline import database
from ...pipeline.workspace.state import private_folder
from . import files, recovery
from .files import StoreError
from .migrations import MIGRATIONS, migrate, version_of
from .sealing import configured_passphrase
from .transaction import COPY_KEPT, Transaction

FILE_NAME = "memory.sqlite"
_PATIENCE_SECONDS = 50

log = logging.getLogger(__name__)


class Store:
    def __init__(self, folder: Path, encrypts: bool = True) -> None:
        """Creates and migrates as needed. With a key set, it `encrypts` a store that is still plain."""
        self.folder = folder
        self.path = folder / FILE_NAME
        self.passphrase = configured_passphrase()
        self._spare: SimpleQueue[sqlite3.Connection] = SimpleQueue()
        self._turn = threading.RLock()
        # It covers what a transaction cannot: a backup with its migration or restore, a deletion with its scrub.
        self._write_lock = FileLock(folder / "write.lock", _PATIENCE_SECONDS, mode=0o600, poll_interval=0.002)
        with self.explaining("Memory could not be opened"):
            self._make_ready(encrypts)

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        with self.explaining("Memory could not be read"), self.connection() as db, database.snapshot(db):
            yield self._begin(db)

    @contextmanager
    def writing(self, durable: bool = True) -> Iterator[Transaction]:
        """When the block ends, the change is on the disk. One that is not `durable` may be lost to a power cut."""
        with self.explaining("Nothing was saved"), self.exclusive() as db:
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            with database.transaction(db):
                earlier = _erasures(db)
                yield self._begin(db)
            if _erasures(db) != earlier:
                with self.explaining("It is deleted, but traces stay on the disk until Vectr next opens this memory"):
                    self._finish_erasing(db)

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        try:
            db = self._spare.get_nowait()
        except Empty:
            db = files.connect(self.path)
        try:
            yield db
        finally:
            self._spare.put(db)

    @contextmanager
    def exclusive(self) -> Iterator[sqlite3.Connection]:
        with self._turn, self._write_lock, self.connection() as db:
            db.execute("PRAGMA synchronous = FULL")
            yield db

    @contextmanager
    def explaining(self, outcome: str) -> Iterator[None]:
        try:
            yield
        except Timeout:
            raise StoreError(f"{outcome}: another process has been writing to {self.path} for too long.") from None
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorname", "")
            advice = ""
            if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                advice = " The file is left as it is; `vectr memory restore` replaces it with a backup."
            elif code.startswith("SQLITE_IOERR"):
                advice = " The disk may be full."
            raise StoreError(f"{outcome}: {error} ({self.path}).{advice}") from None

    @contextmanager
    def guarding_copies(self) -> Iterator[None]:
        """Nobody else changes the backups or the recovery copy meanwhile, and no erasure is pending in them."""
        with self.exclusive() as db:
            if _erasures(db):
                self._finish_erasing(db)
            yield

    def close(self) -> None:
        while not self._spare.empty():
            self._spare.get().close()

    def _begin(self, db: sqlite3.Connection) -> Transaction:
        files.refuse_if_newer(db, self.path)
        return Transaction(db, self.passphrase)

    def _make_ready(self, encrypts: bool) -> None:
        if not self.path.exists():
            private_folder(self.folder)
            self.path.touch(0o600)  # SQLite gives its log the same permissions.
        with self.connection() as db:
            files.refuse_if_newer(db, self.path)
            is_current = version_of(db) == len(MIGRATIONS)
        if not is_current:
            self._migrate()
        with self.reading() as stored:
            is_plain, is_erasing = stored.seal.key_check is None, _erasures(stored.db)
        if is_plain and self.passphrase and encrypts:
            with self.writing() as stored:
                if stored.seal.key_check is None:
                    stored.encrypt(self.passphrase)
        elif is_erasing:
            try:
                with self.exclusive() as db:
                    self._finish_erasing(db)
            except (sqlite3.Error, OSError) as error:  # A full disk must not keep anyone from reading.
                log.warning("Could not clear deleted text from %s: %s", self.path, error)

    def _migrate(self) -> None:
        with self.exclusive() as db:
            version = version_of(db)
            if version >= len(MIGRATIONS):
                return
            if version:
                files.back_up(db, self.folder, f"format-{version + 1}")
            else:
                db.executescript("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL")
            with database.transaction(db):
                migrate(db)

    def _finish_erasing(self, db: sqlite3.Connection) -> None:
        erasures, passphrase = _erasures(db), None if _is_plain(db) else self.passphrase
        copies = dict.fromkeys(files.automatic_backups(self.folder), erasures)
        if (kept := recovery.copy_path(self.folder)).exists():
            copies[kept] = list(itertools.takewhile(COPY_KEPT.__ne__, reversed(erasures)))
        for path, erasures in copies.items():
            with closing(files.connect(path)) as backup:
                with database.transaction(backup):
                    backup.executemany(
                        """DELETE FROM items WHERE collection = (SELECT id FROM collections WHERE name = ?1)
                        AND (?2 IS NULL OR (key = ?2 AND created = ?3))""",
                        erasures,
                    )
                    if passphrase and _is_plain(backup):
                        migrate(backup)
                        Transaction(backup, None).encrypt(passphrase)
                files.scrub(backup)
        files.scrub(db)
        db.execute("DELETE FROM erasures")


def _is_plain(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT key_check IS NULL FROM store").fetchone()[0]


def _erasures(db: sqlite3.Connection) -> list[tuple[str, str | None, float | None]]:
    return db.execute("SELECT collection, key, created FROM erasures").fetchall()
