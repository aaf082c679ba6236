"""One index on disk. It is a cache: keyed by format, and made anew when it cannot be used."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from .. import database
from ..embedding import ModelFolder
from ..workspace import StateFolder, make_folder, remove_folder
from . import backlog
from .notices import note_repair

if TYPE_CHECKING:
    from filelock import BaseFileLock

# Raise it when the schema, the chunks or the terms change.
FORMAT = 1


class IndexFolder:
    def __init__(self, state: StateFolder, model: ModelFolder | None = None) -> None:
        self.model = model or ModelFolder()
        self.path = state.path / f"index-{FORMAT}"
        self.catalog = self.path / "catalog.sqlite"
        self.queue = self.path / "queue.sqlite"
        self.heartbeat = self.path / "watcher-heartbeat"

    def shard(self, number: int) -> Path:
        return self.path / f"shard-{number}"

    def shard_lock(self, number: int) -> "BaseFileLock":
        from filelock import FileLock

        return FileLock(self.shard(number).with_suffix(".lock"), poll_interval=0.003)

    def base(self, shard: int, checksum: str) -> Path:
        return self.shard(shard) / f"{checksum}.hnsw"

    def worker_note(self, pid: int) -> Path:
        """The file in which a worker names what it is parsing. Every worker has one."""
        return self.path / f"parsing-{pid}"

    def worker_pids(self) -> list[int]:
        suffixes = (note.name.partition("-")[2] for note in self.path.glob("parsing-*"))
        return [int(suffix) for suffix in suffixes if suffix.isdecimal()]

    def connect(self, read_only: bool = False) -> sqlite3.Connection:
        return database.connect(self.catalog, read_only)

    def suspect(self) -> None:
        """Ask the watcher to check everything now. Marks are empty files, which need no catalog and no space."""
        with suppress(OSError):
            (self.path / "suspected").touch()

    def take_suspicion(self) -> bool:
        with suppress(FileNotFoundError):
            (self.path / "suspected").unlink()
            return True
        return False

    def condemn(self, database_name: str) -> None:
        """Have the catalog or the queue replaced by the instance's owner, who can stop all that hold it open."""
        self._verdict(database_name).touch()

    def is_condemned(self, database_name: str) -> bool:
        return self._verdict(database_name).exists()

    def _verdict(self, database_name: str) -> Path:
        return self.path.with_name(f"damaged-{database_name}")

    def begin_run(self) -> None:
        """Make the index ready. Only the holder of the workspace's lock calls this, while no role uses it."""
        self.remove_other_formats()
        is_damaged = self.is_condemned("catalog") or (not self.catalog.exists() and any(self.path.glob("shard-*")))
        try:
            is_ready = not is_damaged and self.catalog.exists() and self._resume()
        except Exception as error:
            if not database.is_damage(error):
                raise
            is_ready, is_damaged = False, True
        if not is_ready:
            remove_folder(make_folder(self.path))
            make_folder(self.path)
            database.create(self.catalog, Path(__file__).with_name("schema.sql").read_text("utf-8"))
            self._resume()
        if is_damaged:
            self._mended("catalog")
        self.heartbeat.unlink(missing_ok=True)
        self.renew_queue()

    def remove_other_formats(self) -> None:
        for other in self.path.parent.glob("index-*"):
            if other != self.path:
                remove_folder(other)

    def _resume(self) -> bool:
        with closing(self.connect()) as db:
            backlog.begin_run(db)
            return not backlog.has_outgrown_its_shard(db)

    def renew_queue(self) -> None:
        for file in database.files_of(self.queue):
            file.unlink(missing_ok=True)
        if self.is_condemned("queue"):
            self._mended("queue")

    def _mended(self, database_name: str) -> None:
        self._verdict(database_name).unlink(missing_ok=True)
        with suppress(sqlite3.Error), closing(self.connect()) as db:
            note_repair(db, database_name)
