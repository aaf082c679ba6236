"""Looking over the cache from the watcher, so that damage is mended before a request meets it."""

import os
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal, NoReturn

from ..pipeline import database
from ..pipeline.checksums import measured, short_sha256
from ..pipeline.errors import VectrError
from ..pipeline.index import (
    IndexFolder,
    backlog,
    catalog_is_sound,
    drop_other_models_vectors,
    note_repair,
    stored_fingerprint,
    word_repair,
)
from .job_queue import JobQueue

_TICK_SECONDS = 1
# Both keep it under a thousandth of a core: a pause for each second of a look, and for each byte of the catalog.
_PAUSE_PER_SECOND = 3_000
_PAUSE_PER_BYTE = 1e-5
_LONGEST_PAUSE_SECONDS = 30


def damaged_database(index: IndexFolder) -> Literal["catalog", "queue"] | None:
    if not catalog_is_sound(index):
        return "catalog"
    return None if _queue_is_sound(index) else "queue"


def _queue_is_sound(index: IndexFolder) -> bool:
    try:
        with closing(database.connect(index.queue, read_only=True)) as db:
            if not database.is_intact(db):
                return False
        queue = JobQueue(index)
    except Exception as error:
        return index.queue.exists() and not database.is_damage(error)
    try:
        queue.live_jobs()
    except Exception as error:  # A garbled job can raise anything as it is unpickled.
        return database.is_passing(error)
    finally:
        queue.huey.storage.close()
    return True


def _version(path: Path) -> list[tuple[int, int]]:
    stats = [os.stat(each) for each in (path, f"{path}-wal")]
    return [(stat.st_size, stat.st_mtime_ns) for stat in stats]


class Inspector:
    def __init__(self, index: IndexFolder, indexes_code: bool = True) -> None:
        self._indexes_code = indexes_code
        self.lacks_model = False
        self._index = index
        self._db = index.connect()
        # While a connection that has read is open, SQLite itself removes none of a database's files.
        self._queue = JobQueue(index)
        self._queue.huey.pending_count()
        backlog.shard_numbers(self._db)
        self._identities = {path: database.identity(path) for path in (index.catalog, index.queue)}
        self._checked: dict[Path, object] = {}
        self._read_at = time.monotonic()

    def inspect_for_ever(self) -> None:
        due, cost = 0.0, 0.0
        while True:
            time.sleep(_TICK_SECONDS)
            self.look_for_lost_files()
            is_suspected = self._index.take_suspicion()
            if is_suspected or time.monotonic() > due:
                started, former_cost = time.thread_time(), cost
                self.look(is_suspected)
                # The lesser of two, so that reading a new file once does not count.
                cost = time.thread_time() - started
                due = time.monotonic() + min(min(cost, former_cost) * _PAUSE_PER_SECOND, _LONGEST_PAUSE_SECONDS)

    def look_for_lost_files(self) -> None:
        for name, path in (("catalog", self._index.catalog), ("queue", self._index.queue)):
            if database.identity(path) != self._identities[path]:
                self._give_up_on(name)

    def _give_up_on(self, database_name: str) -> NoReturn:
        self._index.condemn(database_name)
        raise VectrError(f"The {database_name} is damaged.")

    def look(self, is_suspected: bool = False) -> None:
        index = self._index
        is_due = time.monotonic() > self._read_at + index.catalog.stat().st_size * _PAUSE_PER_BYTE
        thoroughly = is_suspected or (is_due and self._has_changed(index.catalog))
        if thoroughly:
            if name := damaged_database(index):
                self._give_up_on(name)
            self._read_at = time.monotonic()
        elif self._has_changed(index.queue) and not _queue_is_sound(index):
            self._give_up_on("queue")
        for shard, base in self._db.execute("SELECT id, base_checksum FROM shards").fetchall():
            word_repair.mend(self._db, index, shard, thoroughly)
            if base and measured(index.base(shard, base), short_sha256) != base:
                from ..pipeline.index import discard_base

                discard_base(self._db, shard, base)
        if self._indexes_code:
            self._look_at_model()

    def _has_changed(self, path: Path) -> bool:
        former, self._checked[path] = self._checked.get(path), _version(path)
        return former != self._checked[path]

    def _look_at_model(self) -> None:
        """Check the model, once this index has used it, and so not while it is first built."""
        drop_other_models_vectors(self._db, self._index)
        if stored_fingerprint(self._db):
            lacked, self.lacks_model = self.lacks_model, not self._index.model.check()
            if self.lacks_model and not lacked:
                note_repair(self._db, "model")


def diagnose(index: IndexFolder, error: BaseException, inspector: Inspector | None = None) -> None:
    """After a failure of the watcher, which its replacement would only meet again."""
    with suppress(Exception):
        if inspector:
            inspector.look_for_lost_files()
        if not database.is_passing(error) and (name := damaged_database(index)):
            index.condemn(name)
