"""The user's own backups, made and restored while others use the store."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from ...pipeline import database
from ...pipeline.errors import VectrError
from . import files
from .files import StoreError
from .migrations import migrate, version_of
from .sealing import configured_passphrase
from .store import FILE_NAME, Store
from .transaction import Transaction


def back_up(store: Store, target: Path) -> None:
    if target.exists():
        raise VectrError(f"{target} exists. Name a new file, so that nothing is overwritten.")
    if not target.parent.is_dir():
        raise VectrError(f"The folder {target.parent} does not exist.")
    with store.explaining(f"No backup was written to {target}"), store.connection() as db:
        files.copy_to(db, target)


def restore(folder: Path, source: Path) -> Path:
    """Replace the store's content with the backup's. Returns the file that keeps what was there before."""
    with closing(_staged(source)) as staged:
        damaged = _set_aside_if_damaged(folder)
        store = Store(folder)
        with store.explaining("Nothing was restored"), store.exclusive() as db:
            former = files.back_up(db, folder, "restore")
            # Numbers given out since the backup stay used.
            query = "INSERT INTO counters VALUES (?1, ?2) ON CONFLICT DO UPDATE SET last = max(last, ?2)"
            staged.executemany(query, db.execute("SELECT name, last FROM counters").fetchall())
            staged.execute("UPDATE store SET epoch = randomblob(8)")
            staged.backup(db)
        store.close()
    return damaged or former


def _staged(source: Path) -> sqlite3.Connection:
    """The backup in RAM: checked, migrated, and encrypted if a key is set."""
    if not source.is_file():
        raise VectrError(f"{source} is not a file.")
    staged, passphrase = sqlite3.connect(":memory:", isolation_level=None), configured_passphrase()
    try:
        with closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)) as backup:
            backup.backup(staged)
        files.refuse_if_newer(staged, source)
        if not version_of(staged) or staged.execute("PRAGMA quick_check").fetchone()[0] != "ok":
            raise sqlite3.DatabaseError("it is damaged, or was written by another program")
        with database.transaction(staged):
            migrate(staged)
            content = Transaction(staged, passphrase)
            if passphrase and content.seal.key_check is None:
                content.encrypt(passphrase)
        staged.executescript("DELETE FROM erasures; DROP TABLE IF EXISTS wiped")
        files.scrub(staged)
    except sqlite3.Error as error:
        raise VectrError(f"{source} is not a backup that `vectr memory backup` made: {error}.") from None
    return staged


def _set_aside_if_damaged(folder: Path) -> Path | None:
    path = folder / FILE_NAME
    try:
        with closing(files.connect(path)) as db:
            if db.execute("PRAGMA quick_check").fetchone()[0] == "ok":
                return None
    except sqlite3.Error as error:
        if not path.exists():
            return None
        if not error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise StoreError(f"Nothing was restored: {error} ({path}).") from None
    aside = folder / f"damaged-{time.time_ns()}.sqlite"
    for part in folder.glob(f"{FILE_NAME}*"):
        part.rename(f"{aside}{part.name.removeprefix(FILE_NAME)}")
    return aside
