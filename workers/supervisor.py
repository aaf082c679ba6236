"""The parent of an instance's processes. It owns the workspace, and replaces a dead child or a corrupt database."""

import logging
import math
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress

import psutil
from filelock import FileLock, Timeout

from ..pipeline import languages, system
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
from .pool import WorkerPool
from .processes import Children, RunRole

_PRUNING_SECONDS = 20

log = logging.getLogger(__name__)


def supervise(launch: Launch, run_role: RunRole) -> None:
    """Run an instance until it is to end."""
    _keep_running(launch, run_role)
    if launch.is_disposable:
        prune_worktree_indexes()


def _keep_running(launch: Launch, run_role: RunRole) -> None:
    """Keep the instance's processes running.

    A corrupt database is replaced once every process that holds it open has been stopped. For the queue those are the
    watcher and the workers; for the catalog, the API too.
    """
    root = launch.workspace.root
    index = IndexFolder(launch.workspace.state)
    system.accept_wakeups()
    with owning(launch) as instance:
        records = _RecordKeeper(instance)
        if system.CAN_FORK and launch.mode != "memory-only" and not index.has_shards():
            languages.all_languages()  # For a first pass every role needs them, so they are imported once, here.
        while True:
            with closing(Children("api", root, run_role)) as api:
                while not index.is_marked_corrupt("catalog"):
                    watcher = Children("watcher", root, run_role)
                    with closing(watcher), closing(WorkerPool(launch, run_role)) as pool:
                        if not _wait_for_damage(index, records, [api, watcher, pool]):
                            return
                    _retry(index.renew_queue, records, [api])
            _retry(index.begin_run, records, [])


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


def _wait_for_damage(index: IndexFolder, records: "_RecordKeeper", children: Sequence[Children | WorkerPool]) -> bool:
    """Return True once a database is marked corrupt, or False when the instance is to end."""
    pruned_at = -math.inf
    while True:
        if records.instance.port is None:  # The API is about to record it.
            _keep_for(0.1, children)
        else:
            _keep_for(0.5 if records.instance.launch.temporary else 2, children)
        if not _housekeeping(records):
            return False
        if time.monotonic() > pruned_at + _PRUNING_SECONDS:
            pruned_at = time.monotonic()
            prune_worktree_indexes()
        if index.is_marked_corrupt("catalog") or index.is_marked_corrupt("queue"):
            return True


def _keep_for(seconds: float, children: Sequence[Children | WorkerPool]) -> None:
    """For a time, start whichever children are wanted and do not run."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        pause = min((each.keep() for each in children), default=math.inf)
        system.wait_for_wakeup(min(pause, deadline - time.monotonic()))


def _retry(repair: Callable[[], None], records: "_RecordKeeper", children: Sequence[Children]) -> None:
    """Call `repair` until it works, as it will once a full disk has room. Exits if the instance is to end first."""
    while _housekeeping(records):
        try:
            return repair()
        except (OSError, sqlite3.Error) as error:
            log.warning("The index cannot be repaired yet: %s", error)
        _keep_for(2, children)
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
