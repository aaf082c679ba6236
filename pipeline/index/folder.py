"""One index on disk: where its files are, and making it ready for a run.

The index is a cache. It is made anew when its key differs or its catalog cannot be used.
"""

import os
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from .. import database, languages
from ..embedding import EmbeddingModel
from ..state import StateFolder, make_cache_folder, remove_cache_folder, remove_file
from .catalog import Catalog
from .catalog_fresh import FRESH_SHARD

if TYPE_CHECKING:
    from filelock import BaseFileLock

# Raise it when the schema, the chunks or the terms change. A change to a language needs no new format.
_FORMAT = 7

_LEAST_FREE_BYTES = 2**20

DatabaseName = Literal["catalog", "queue"]


def index_key() -> str:
    """What an index's contents depend on, apart from the files and the model: the format and the languages."""
    return f"{_FORMAT}-{languages.fingerprint()}"


def shard_name(number: int) -> str:
    """The name of a shard's folder."""
    return "shard-fresh" if number == FRESH_SHARD else f"shard-{number}"


def is_disk_full(folder: Path) -> bool:
    try:
        disk = shutil.disk_usage(folder)
    except OSError:
        return False
    return disk.free < _LEAST_FREE_BYTES < disk.total


class IndexFolder:
    """The folder of a workspace's index, and the small files in it by which processes signal to each other."""

    def __init__(self, state: StateFolder, model: EmbeddingModel | None = None) -> None:
        self.model = model or EmbeddingModel()
        self.path = state.path / f"index-{_FORMAT}"
        self.catalog = self.path / "catalog.sqlite"
        self.queue = self.path / "queue.sqlite"
        self.heartbeat = self.path / "watcher-heartbeat"

    def open_catalog(self, read_only: bool = False) -> Catalog:
        return Catalog(database.connect(self.catalog, read_only))

    def shard(self, number: int) -> Path:
        return self.path / shard_name(number)

    def has_shards(self) -> bool:
        """Whether anything has been published."""
        return any(self.path.glob("shard-*"))

    def shard_lock(self, number: int) -> "BaseFileLock":
        """The lock that the one writer of a shard's lexical index holds."""
        from filelock import FileLock  # Slow to import, and most commands take no lock.

        return FileLock(self.shard(number).with_suffix(".lock"), poll_interval=0.003)

    def vector_base(self, shard: int, checksum: str) -> Path:
        return self.shard(shard) / f"{checksum}.hnsw"

    # Starting a run.

    def begin_run(self) -> None:
        """Make the index ready. Only the holder of the workspace's lock calls this, while no role uses the index."""
        self.remove_other_formats()
        has_lost_catalog = not self.catalog.exists() and self.has_shards()
        is_damaged = self.is_marked_corrupt("catalog") or has_lost_catalog
        try:
            is_ready = not is_damaged and self.catalog.exists() and self._resume()
        except Exception as error:
            if not database.is_damage(error):
                raise
            is_ready = False
            is_damaged = True
        if not is_ready:
            self._create_empty()
        if is_damaged:
            self._clear_corrupt_mark("catalog")
        self.heartbeat.unlink(missing_ok=True)
        self.record_pool(0)
        self.record_wanted_workers(0)
        self.renew_queue()

    def _resume(self) -> bool:
        """Begin a run on the existing catalog. False if the index must be rebuilt."""
        with self.open_catalog() as catalog:
            if catalog.index_key() != index_key() or catalog.has_outgrown_its_shard():
                return False
            catalog.begin_run(index_key())
            return True

    def _create_empty(self) -> None:
        # `make_folder` writes our marker, without which nothing is removed.
        remove_cache_folder(make_cache_folder(self.path))
        make_cache_folder(self.path)
        Catalog.create(self.catalog)
        with self.open_catalog() as catalog:
            catalog.begin_run(index_key())

    def remove_other_formats(self) -> None:
        for other in self.path.parent.glob("index-*"):
            if other != self.path:
                remove_cache_folder(other)

    def renew_queue(self) -> None:
        """Delete the job queue. No work is lost, since the catalog records what is pending."""
        for file in database.files_of(self.queue):
            remove_file(file)
        if self.is_marked_corrupt("queue"):
            self._clear_corrupt_mark("queue")

    # Damage. These marks are empty files, which need no catalog and no free space.

    def request_inspection(self) -> None:
        """Ask the watcher to check the whole index now."""
        with suppress(OSError):
            (self.path / "suspected").touch()

    def take_inspection_request(self) -> bool:
        """Whether an inspection has been asked for since the last call."""
        try:
            (self.path / "suspected").unlink()
        except FileNotFoundError:
            return False
        return True

    def mark_corrupt(self, name: DatabaseName) -> None:
        """Have a database replaced by the instance's owner, who can stop every process that holds it open."""
        self._corrupt_mark(name).touch()

    def is_marked_corrupt(self, name: DatabaseName) -> bool:
        return self._corrupt_mark(name).exists()

    def _corrupt_mark(self, name: DatabaseName) -> Path:
        return self.path.with_name(f"damaged-{name}")

    def _clear_corrupt_mark(self, name: DatabaseName) -> None:
        self._corrupt_mark(name).unlink(missing_ok=True)
        with suppress(sqlite3.Error), self.open_catalog() as catalog:
            catalog.report_repair(name)

    # The indexing processes.

    def record_heartbeat(self) -> None:
        """Show that this process is the index's watcher, and that it is running."""
        _write_number(self.heartbeat, os.getpid())
        with suppress(OSError):
            os.utime(self.heartbeat)

    def watcher_pid(self) -> int | None:
        return _read_number(self.heartbeat)

    def record_pool(self, pid: int) -> None:
        """Name the process that starts workers when they are wanted. 0 while none does."""
        _write_number(self.path / "pool", pid)

    def pool_pid(self) -> int | None:
        return _read_number(self.path / "pool") or None

    def record_wanted_workers(self, count: int) -> None:
        _write_number(self.path / "wanted-workers", count)

    def wanted_workers(self) -> int:
        return _read_number(self.path / "wanted-workers") or 0

    def worker_note(self, pid: int) -> Path:
        """The file in which a worker names what it is parsing. Every worker has one."""
        return self.path / f"parsing-{pid}"

    def worker_pids(self) -> list[int]:
        suffixes = (note.name.partition("-")[2] for note in self.path.glob("parsing-*"))
        return [int(suffix) for suffix in suffixes if suffix.isdecimal()]


def _read_number(path: Path) -> int | None:
    try:
        return int(path.read_bytes())
    except (OSError, ValueError):
        return None


def _write_number(path: Path, number: int) -> None:
    """Write in place, which needs no room on the disk. A failure is left to the next call."""
    if _read_number(path) != number:
        with suppress(OSError), path.open("r+b" if path.exists() else "wb") as file:
            file.write(b"%019d" % number)
            file.truncate()
