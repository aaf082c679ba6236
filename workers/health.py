"""An instance's health: the inspector that looks for damage, and a report of what its processes are doing."""

import os
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from typing import NoReturn

import msgspec
import psutil

from ..pipeline import database
from ..pipeline.errors import VectrError
from ..pipeline.index import (
    DatabaseName,
    IndexFolder,
    drop_other_models_vectors,
    is_catalog_valid,
    repair_lexical,
    repair_vector_bases,
)
from ..pipeline.state import StateFolder
from .instance import Instance
from .jobs import JobQueue

_TICK_SECONDS = 1
# Both keep it under a thousandth of a core: a pause for each second of an inspection, and for each byte of the catalog.
_PAUSE_PER_SECOND = 3_000
_PAUSE_PER_BYTE = 1e-5
_LONGEST_PAUSE_SECONDS = 30


class Inspector:
    """Looks over the cache from the watcher's process, so that damage is repaired before a request meets it.

    It repairs a shard itself. A database it marks corrupt, for the supervisor to replace, and then it raises.
    """

    def __init__(self, index: IndexFolder, indexes_code: bool = True) -> None:
        self.lacks_model = False
        self._index = index
        self._indexes_code = indexes_code
        self._catalog = index.open_catalog()
        self._queue = JobQueue(index)
        # While a connection that has read is open, SQLite itself removes none of a database's files.
        self._queue.huey.pending_count()
        self._catalog.shards()
        self._identities = {path: database.identity(path) for path in (index.catalog, index.queue)}
        self._checked_versions: dict[Path, object] = {}
        self._read_catalog_at = time.monotonic()

    def inspect_for_ever(self) -> None:
        due = 0.0
        former_cost = 0.0
        while True:
            time.sleep(_TICK_SECONDS)
            self.check_for_lost_files()
            is_requested = self._index.take_inspection_request()
            if is_requested or time.monotonic() > due:
                started = time.thread_time()
                self.inspect(thoroughly=is_requested)
                cost = time.thread_time() - started
                # The lesser of two, so that reading a new file once does not count.
                due = time.monotonic() + min(min(cost, former_cost) * _PAUSE_PER_SECOND, _LONGEST_PAUSE_SECONDS)
                former_cost = cost

    def check_for_lost_files(self) -> None:
        """Notice a database file that has been removed or replaced, which open connections do not."""
        if database.identity(self._index.catalog) != self._identities[self._index.catalog]:
            self._give_up_on("catalog")
        if database.identity(self._index.queue) != self._identities[self._index.queue]:
            self._give_up_on("queue")

    def inspect(self, thoroughly: bool = False) -> None:
        """Check the shards, the queue and the model. The whole catalog is read if `thoroughly`, and now and then."""
        index = self._index
        is_due = time.monotonic() > self._read_catalog_at + index.catalog.stat().st_size * _PAUSE_PER_BYTE
        thoroughly = thoroughly or (is_due and self._has_changed(index.catalog))
        if thoroughly:
            if name := damaged_database(index):
                self._give_up_on(name)
            self._read_catalog_at = time.monotonic()
            self._catalog.release_memory()
        elif self._has_changed(index.queue) and not _is_queue_valid(index):
            self._give_up_on("queue")
        for shard in self._catalog.lexical_shards():
            repair_lexical(self._catalog, index, shard, thoroughly)
        repair_vector_bases(self._catalog, index)
        if self._indexes_code:
            self._inspect_model()

    def _give_up_on(self, name: DatabaseName) -> NoReturn:
        self._index.mark_corrupt(name)
        raise VectrError(f"The {name} is damaged.")

    def _has_changed(self, path: Path) -> bool:
        """Whether a database or its log has been written since the last call."""
        version = [(stat.st_size, stat.st_mtime_ns) for stat in (os.stat(path), os.stat(f"{path}-wal"))]
        has_changed = version != self._checked_versions.get(path)
        self._checked_versions[path] = version
        return has_changed

    def _inspect_model(self) -> None:
        """Check the model once this index has used it, and so not while it is first built."""
        drop_other_models_vectors(self._catalog, self._index)
        if not self._catalog.vectors.fingerprint():
            return
        lacked_model = self.lacks_model
        self.lacks_model = not self._index.model.check()
        if self.lacks_model and not lacked_model:
            self._catalog.report_repair("model")


def diagnose(index: IndexFolder, error: BaseException, inspector: Inspector | None = None) -> None:
    """After a failure of the watcher, mark a damaged database corrupt. The next watcher would only fail again."""
    with suppress(Exception):
        if inspector:
            inspector.check_for_lost_files()
        if not database.is_transient(error) and (name := damaged_database(index)):
            index.mark_corrupt(name)


def damaged_database(index: IndexFolder) -> DatabaseName | None:
    """Read the catalog and the queue whole, and name the first that is damaged."""
    if not is_catalog_valid(index):
        return "catalog"
    return None if _is_queue_valid(index) else "queue"


def _is_queue_valid(index: IndexFolder) -> bool:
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
        return database.is_transient(error)
    finally:
        queue.close()
    return True


# What the processes are doing now, for the dashboard.


class ProcessActivity(msgspec.Struct):
    """One of an instance's processes."""

    role: str
    pid: int
    memory_bytes: int
    seconds: int
    # The kind of job that a worker has taken, and the number of its files.
    job: str | None
    files: int


def activity(state: StateFolder) -> tuple[list[ProcessActivity], dict[str, int]]:
    """The instance's processes, and how many jobs of each kind are waiting."""
    with closing(JobQueue(IndexFolder(state))) as queue:
        waiting = Counter(job.kind.value for job in queue.waiting_jobs())
        taken = queue.taken_jobs()
    activities = []
    for role, process in _processes_by_role(state):
        job = taken.get(process.pid)
        with suppress(psutil.Error):
            activities.append(
                ProcessActivity(
                    role=role,
                    pid=process.pid,
                    memory_bytes=process.memory_info().rss,
                    seconds=max(0, int(time.time() - process.create_time())),
                    job=job.kind.value if job else None,
                    files=len(job.files) if job else 0,
                )
            )
    return activities, dict(waiting)


def _processes_by_role(state: StateFolder) -> list[tuple[str, psutil.Process]]:
    instance = Instance.find(state)
    owner = instance.process() if instance else None
    if owner is None:
        return []
    try:
        processes = [owner, *owner.children(recursive=True)]
    except psutil.Error:
        return []
    found = []
    for process in processes:
        with suppress(psutil.Error):
            command = process.cmdline()
            if "run" in command[:-1]:
                found.append((command[command.index("run") + 1], process))
            elif process is owner:
                found.append(("supervisor", process))
    return found
