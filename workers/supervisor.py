"""The parent of an instance's processes. It owns the workspace, and replaces a dead child or a corrupt database."""

import logging
import math
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial

import psutil
from filelock import FileLock, Timeout

from ..pipeline import system
from ..pipeline.errors import VectrError
from ..pipeline.index import IndexFolder
from ..pipeline.state import MARKER, remove_file
from .cache_usage import prune_worktree_indexes
from .instance import (
    Instance,
    Launch,
    has_clients,
    installation_stamp,
    instance_file,
    keep_port,
    kept_port,
    owner_lock_file,
    rotate_log,
)
from .processes import Child, pool_size

# The parser's own time limit does not reach a loop in a grammar's scanner, or a query.
_HUNG_CPU_SECONDS = 15
_NO_FILE = 0
_PRUNING_SECONDS = 20

log = logging.getLogger(__name__)


def supervise(launch: Launch) -> None:
    """Run an instance until it is to end."""
    _keep_running(launch)
    if launch.is_disposable:
        prune_worktree_indexes()


def _keep_running(launch: Launch) -> None:
    """Keep the instance's processes running.

    A corrupt database is replaced once every process that holds it open has been stopped. For the queue those are the
    watcher and the workers; for the catalog, the API too.
    """
    root = launch.workspace.root
    index = IndexFolder(launch.workspace.state)
    with owning(launch) as instance:
        records = _RecordKeeper(instance)
        while True:
            with closing(Child("api", root)):
                while not index.is_marked_corrupt("catalog"):
                    with closing(Child("watcher", root)), worker_pool(launch):
                        if not _wait_for_damage(index, records):
                            return
                    _retry(index.renew_queue, records)
            _retry(index.begin_run, records)


@contextmanager
def owning(launch: Launch) -> Iterator[Instance]:
    """Hold the workspace's lock. The instance's record appears once the index is ready for the other roles."""
    state = launch.workspace.state.create()
    try:
        held = FileLock(owner_lock_file(state)).acquire(timeout=2)
    except Timeout:
        raise VectrError(f"Vectr is already running for {launch.roots[0]}.") from None
    with held:
        remove_file(instance_file(state))
        IndexFolder(state).begin_run()
        instance = Instance(launch, os.getpid(), psutil.Process().cmdline(), installation=installation_stamp())
        instance.save()
        yield instance


@contextmanager
def worker_pool(launch: Launch) -> Iterator[None]:
    """Keep the workers running."""
    workspace = launch.workspace
    index = IndexFolder(workspace.state)
    for pid in index.worker_pids():
        if not psutil.pid_exists(pid):
            index.worker_note(pid).unlink(missing_ok=True)
    with ExitStack() as pool:
        for _ in range(1 if launch.mode == "memory-only" else pool_size()):
            worker = Child("worker", workspace.root, on_exit=partial(blame_file, index))
            pool.callback(worker.close)
        yield


def _wait_for_damage(index: IndexFolder, records: "_RecordKeeper") -> bool:
    """Return True once a database is marked corrupt, or False when the instance is to end."""
    pruned_at = -math.inf
    while _housekeeping(records):
        if time.monotonic() > pruned_at + _PRUNING_SECONDS:
            pruned_at = time.monotonic()
            prune_worktree_indexes()
        if index.is_marked_corrupt("catalog") or index.is_marked_corrupt("queue"):
            return True
        if records.instance.port is None:  # The API is about to record it.
            time.sleep(0.1)
        else:
            time.sleep(0.5 if records.instance.launch.temporary else 2)
    return False


def _retry(repair: Callable[[], None], records: "_RecordKeeper") -> None:
    """Call `repair` until it works, as it will once a full disk has room. Exits if the instance is to end first."""
    while _housekeeping(records):
        try:
            return repair()
        except (OSError, sqlite3.Error) as error:
            log.warning("The index cannot be repaired yet: %s", error)
            time.sleep(2)
    raise SystemExit


def _housekeeping(records: "_RecordKeeper") -> bool:
    """Rotate the log and repair the records. Returns whether the instance is to go on."""
    launch = records.instance.launch
    state = launch.workspace.state
    rotate_log(state)
    system.follow_emptied_log()
    if launch.is_disposable and not launch.workspace.root.exists():
        return False
    return records.repair() and (not launch.temporary or has_clients(state))


class _RecordKeeper:
    """Keeps the small files by which a running instance is found and restarted."""

    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self._state = instance.launch.workspace.state

    def repair(self) -> bool:
        """Rewrite any damaged record. False once the state folder is deleted, or has passed to another instance."""
        recorded = Instance.find(self._state)
        if not (self._state.path / MARKER).exists() or (recorded and recorded.pid != self.instance.pid):
            return False
        if recorded and recorded.launch == self.instance.launch:
            self.instance = recorded  # The API adds its port.
        with suppress(OSError, sqlite3.Error):  # On a full disk, the next round tries again.
            if rewritten := self._rewrite(recorded):
                with IndexFolder(self._state).open_catalog() as catalog:
                    catalog.report_repair(f"record of the {' and '.join(rewritten)}")
        return True

    def _rewrite(self, recorded: Instance | None) -> list[str]:
        instance = self.instance
        rewritten = []
        if recorded != instance:
            instance.save()
            rewritten.append("instance")
        if Launch.last(self._state) is None:
            instance.launch.save()
            rewritten.append("launch")
        if instance.port and not instance.launch.temporary and kept_port(self._state) != instance.port:
            keep_port(self._state, instance.port)
            rewritten.append("port")
        return rewritten


# Finding the file that a worker died of.


class ParsingNote:
    """Names the file that this worker is parsing, for its parent to read if it dies."""

    def __init__(self, index: IndexFolder) -> None:
        self._note = index.worker_note(os.getpid()).open("wb", buffering=0)

    @contextmanager
    def parsing(self, file: int) -> Iterator[None]:
        """Name the file during this block, and end the process if the block hangs."""
        self._write(file, cpu_seconds=_HUNG_CPU_SECONDS)
        try:
            yield
        finally:
            self._write(_NO_FILE, cpu_seconds=0)

    def _write(self, file: int, cpu_seconds: int) -> None:
        self._note.seek(0)
        self._note.write(file.to_bytes(8))
        system.limit_cpu_time(cpu_seconds)


def blame_file(index: IndexFolder, pid: int, exit_code: int) -> bool:
    """Count a worker's death against the file that it was parsing. False if there was none, or it was killed."""
    note = index.worker_note(pid)
    file = int.from_bytes(note.read_bytes()) if note.exists() else _NO_FILE
    remove_file(note)
    if file == _NO_FILE or not system.is_fault(exit_code):
        return False
    with index.open_catalog() as catalog:
        catalog.pending.record_crash(file)
    return True
