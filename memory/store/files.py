"""The files of a store: opening them safely, copying them whole, and clearing deleted text from them."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ...pipeline import database
from ...pipeline.errors import VectrError
from ...pipeline.workspace.state import private_folder
from .migrations import MIGRATIONS, version_of

_KEPT_BACKUPS = 5


class StoreError(VectrError):
    status, code = 503, "memory_unavailable"


def connect(path: Path) -> sqlite3.Connection:
    db = database.connect(path)
    db.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON")
    return db


def refuse_if_newer(db: sqlite3.Connection, path: Path) -> None:
    if (version := version_of(db)) > len(MIGRATIONS):
        raise StoreError(
            f"{path} was written by a newer Vectr (format {version}; this one reads up to {len(MIGRATIONS)}). "
            "It is untouched. Upgrade Vectr to use it."
        )


@contextmanager
def drafting_copy(db: sqlite3.Connection, target: Path) -> Iterator[sqlite3.Connection]:
    """A copy to amend. It then becomes one private file, which appears whole or not at all."""
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        draft.touch(0o600)
        with closing(connect(draft)) as copy:
            db.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            yield copy
        draft.replace(target)
        sync_folder(target.parent)
    finally:
        draft.unlink(missing_ok=True)


def copy_to(db: sqlite3.Connection, target: Path) -> None:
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
    """Oldest first."""
    return sorted((folder / "backups").glob("*.sqlite"))


def back_up(db: sqlite3.Connection, folder: Path, occasion: str) -> Path:
    """Only the holder of the write lock calls this."""
    remove_drafts(private_folder(folder / "backups"))
    target = folder / "backups" / f"{time.time_ns()}-before-{occasion}.sqlite"
    copy_to(db, target)
    for oldest in automatic_backups(folder)[:-_KEPT_BACKUPS]:
        oldest.unlink()
    return target


def scrub(db: sqlite3.Connection) -> None:
    """Deleted text lingers in the word index, in the gaps of pages and in the log, until each is rewritten."""
    db.execute("INSERT INTO words (words) VALUES ('optimize')")
    db.execute("VACUUM")
    if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise sqlite3.OperationalError("another program is still reading the database")
