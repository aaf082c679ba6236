"""The user's own backups, made and restored while others use the store."""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from ...pipeline import database, system
from ...pipeline.errors import VectrError
from ...pipeline.state import make_data_folder
from . import erasure, files
from .collection import Transaction
from .encryption import configured_passphrase
from .files import StoreError
from .locks import LockTimeoutError, seconds_left
from .migrations import ANALYZER_COUNTER, migrate, version_of
from .store import Store


def back_up(store: Store, target: Path, trim: Callable[[Transaction], bool] = lambda _: False) -> None:
    """Copy the store to a new file. `trim` deletes from the copy what is only a cache, and says if there was any."""
    if target.exists():
        raise VectrError(f"{target} exists. Name a new file, so that nothing is overwritten.")
    if not target.parent.is_dir():
        raise VectrError(f"The folder {target.parent} does not exist.")
    with (
        store.explaining(f"No backup was written to {target}"),
        store.connection() as db,
        files.drafting_copy(db, target) as copy,
    ):
        with database.transaction(copy):
            was_trimmed = trim(Transaction(copy, store.passphrase))
        if was_trimmed:
            erasure.rewrite(copy)


def restore(folder: Path, source: Path) -> Path:
    """Replace the store's content with the backup's. Returns the file that keeps what was there before."""
    with (
        closing(_stage(source)) as staged,
        closing(Store(folder, opens=False)) as store,
        store.explaining("Nothing was restored"),
    ):
        files.refuse_if_read_only(store.path)
        make_data_folder(folder)
        with store.guarding_copies():
            if _is_damaged(store):
                return _replace_damaged(store, staged)
            with suppress(StoreError):
                store.finish_erasing()  # The list of what is pending is about to be replaced.
            with store.exclusive() as db:
                former = files.back_up_automatically(db, folder, "restore")
                _keep_numbers_used(db, staged)
                files.set_generation(staged, files.generation_of(db))
                _copy_into(db, staged)
            return former


def _copy_into(db: sqlite3.Connection, staged: sqlite3.Connection) -> None:
    def give_up_if_busy(status: int, *_: int) -> None:
        if status == sqlite3.SQLITE_BUSY:  # Python would try again for ever.
            raise LockTimeoutError

    with database.waiting_briefly(db, seconds_left()):
        staged.backup(db, progress=give_up_if_busy)


def _keep_numbers_used(former: sqlite3.Connection, staged: sqlite3.Connection) -> None:
    """Carry the counters over, so that the ids given out since the backup are not given out again."""
    counters = former.execute("SELECT name, last FROM counters WHERE name != ?", (ANALYZER_COUNTER,)).fetchall()
    query = "INSERT INTO counters VALUES (?1, ?2) ON CONFLICT DO UPDATE SET last = max(last, ?2)"
    staged.executemany(query, counters)


def _stage(source: Path) -> sqlite3.Connection:
    """Load the backup into RAM: checked, brought up to date, and encrypted if a key is set."""
    if not source.is_file():
        raise VectrError(f"{source} is not a file.")
    staged = sqlite3.connect(":memory:", isolation_level=None)
    passphrase = configured_passphrase()
    try:
        with closing(files.connect_without_writing(source.resolve())) as backup:
            backup.backup(staged)
        files.refuse_if_newer(staged, source)
        if not version_of(staged) or staged.execute("PRAGMA quick_check").fetchone()[0] != "ok":
            raise sqlite3.DatabaseError("it is damaged, or was written by another program")
        with database.transaction(staged):
            migrate(staged)
            content = Transaction(staged, passphrase)
            if passphrase and not content.is_encrypted:
                content.encrypt(passphrase)
            content.update_terms()
        staged.executescript("DELETE FROM erasures; DROP TABLE IF EXISTS wiped")
        staged.execute("UPDATE store SET epoch = randomblob(8)")
        erasure.rewrite(staged)
    except sqlite3.Error as error:
        raise VectrError(f"{source} is not a backup that `vectr memory backup` made: {error}.") from None
    return staged


def _is_damaged(store: Store) -> bool:
    try:
        with store.connection() as db:
            return db.execute("PRAGMA quick_check").fetchone()[0] != "ok"
    except StoreError as error:
        if error.is_damage:
            return True
        raise
    except (sqlite3.Error, UnicodeDecodeError) as error:
        if database.is_damage(error):
            return True
        raise


def _replace_damaged(store: Store, staged: sqlite3.Connection) -> Path:
    """Set the damaged files aside once their replacement is written. Running daemons follow by themselves."""
    aside = store.folder / f"damaged-{time.time_ns()}.sqlite"
    with store.write_lock.held():
        with suppress(sqlite3.Error, UnicodeDecodeError):
            if store.path.stat().st_size:  # Beside an empty file, SQLite would delete the log.
                with closing(files.connect_read_only(store.path)) as damaged:
                    _keep_numbers_used(damaged, staged)
        with files.drafting_copy(staged, store.path) as copy:
            copy.execute("PRAGMA journal_mode = WAL")
            if not system.CAN_MOVE_OPEN_FILES:
                store.close()
            for ending in ("", "-wal", "-shm"):
                with suppress(FileNotFoundError):
                    os.rename(f"{store.path}{ending}", f"{aside}{ending}")
    return aside
