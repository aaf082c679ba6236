"""The pool of workers: as many as there are jobs for, and none while there is no work.

The watcher says how many it wants, and wakes the pool's process. That starts those that are missing, and wakes those
that wait. A worker ends by itself when it has been idle for some seconds.
"""

import logging
import math
import os
import time
from functools import partial
from typing import NoReturn

import psutil

from ..pipeline import languages, system
from ..pipeline.index import IndexFolder, load_parser
from . import worker  # noqa: F401  Each fork then has it at once.
from .instance import Launch
from .parsing_note import blame_file
from .processes import STANDBY_SECONDS, Children, RunRole, pool_size

# An index that exists may need no worker, so the parser is loaded once the other roles have started.
_LOADING_DELAY_SECONDS = 1.5
# How many of the workspace's commonest languages have their queries compiled before a worker needs them.
_PREPARED_LANGUAGES = 4
_LONGEST_SLEEP_SECONDS = 2

log = logging.getLogger(__name__)


def ask_for_workers(index: IndexFolder, waiting_jobs: int, taken_jobs: int) -> None:
    """The watcher's side: say how much work there is."""
    index.record_wanted_workers(waiting_jobs + taken_jobs)
    if waiting_jobs and (pool := index.pool_pid()):
        system.wake(pool)


def run_pool(launch: Launch, run_role: RunRole) -> NoReturn:
    """Keep the pool in a process that does nothing else."""
    system.accept_wakeups()
    pool = WorkerPool(launch, run_role)
    try:
        while True:
            system.wait_for_wakeup(min(pool.keep(), _LONGEST_SLEEP_SECONDS))
    finally:
        pool.close()


class WorkerPool:
    """The workers' parent. It calls `keep` whenever it wakes."""

    def __init__(self, launch: Launch, run_role: RunRole) -> None:
        workspace = launch.workspace
        self._index = index = IndexFolder(workspace.state)
        for pid in index.worker_pids():
            if not psutil.pid_exists(pid):
                index.worker_note(pid).unlink(missing_ok=True)
        self._workers = Children("worker", workspace.root, run_role, on_exit=partial(blame_file, index))
        self._size = 1 if launch.mode == "memory-only" else pool_size()
        self._parses = launch.mode != "memory-only"
        self._standby_until = 0.0
        # When to load what the next workers will need. Infinity while that is done.
        self._load_at = time.monotonic() + (_LOADING_DELAY_SECONDS if index.has_shards() else 0)
        index.record_pool(os.getpid())

    def keep(self) -> float:
        """Start the workers that are wanted. Returns the seconds after which to call it again at the latest."""
        wanted = min(self._index.wanted_workers(), self._size)
        now = time.monotonic()
        if wanted:
            self._standby_until = now + STANDBY_SECONDS
            for pid in self._workers.pids:
                system.wake(pid)
        elif now < self._standby_until:
            wanted = 1
        elif now >= self._load_at:
            self._load_at = math.inf
            self._load_for_forks()
            return 0
        pause = self._workers.keep(wanted)
        # While workers keep failing, replies must be free to say that none runs.
        self._index.record_pool(os.getpid() if pause == math.inf else 0)
        if wanted:  # Their work may bring another language.
            self._load_at = now + _LOADING_DELAY_SECONDS
        return min(pause, self._load_at - now)

    def close(self) -> None:
        self._index.record_pool(0)
        self._workers.close()

    def _load_for_forks(self) -> None:
        """Import and compile here what each fork would otherwise, while an edit waited for it."""
        if not (system.CAN_FORK and self._parses):
            return
        try:
            with self._index.open_catalog(read_only=True) as catalog:
                present = [languages.language_named(name) for name, _, _ in catalog.language_counts()]
            load_parser([each for each in present if each and each.is_parsed][:_PREPARED_LANGUAGES])
        except Exception as error:  # A worker will meet it too, and report it.
            log.debug("Could not prepare for workers: %s", error)
