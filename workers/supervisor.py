"""The parent of an instance's processes."""

import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

import psutil

from ..pipeline.index import IndexFolder
from ..pipeline.workspace import settings
from .children import Child
from .crashes import blame_file, clear_notes
from .instance import Launch, owning
from .leases import has_clients
from .logs import rotate_log
from .record_keeper import RecordKeeper

_MOST_WORKERS = 8
_MEMORY_PER_WORKER = 2**30

log = logging.getLogger(__name__)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def pool_size() -> int:
    """At least two, so that one is there for edits while the other builds a vector base."""
    fitting = min(usable_cores() - 1, psutil.virtual_memory().total // _MEMORY_PER_WORKER, _MOST_WORKERS)
    return settings.workers() or max(2, fitting)


@contextmanager
def worker_pool(launch: Launch) -> Iterator[None]:
    workspace = launch.workspace
    index = IndexFolder(workspace.state)
    clear_notes(index)
    with ExitStack() as pool:
        for _ in range(1 if launch.mode == "memory-only" else pool_size()):
            pool.callback(Child("worker", workspace.root, partial(blame_file, index)).close)
        yield


def supervise(launch: Launch) -> None:
    root, index = launch.workspace.root, IndexFolder(launch.workspace.state)
    with owning(launch) as instance:
        records = RecordKeeper(instance)
        while True:
            with closing(Child("api", root)):
                while not index.is_condemned("catalog"):
                    with closing(Child("watcher", root)), worker_pool(launch):
                        if not _wait_for_damage(index, records):
                            return
                    _until_it_works(index.renew_queue, records)
            _until_it_works(index.begin_run, records)


def _wait_for_damage(index: IndexFolder, records: RecordKeeper) -> bool:
    """False when the instance is to end."""
    while _goes_on(records):
        if index.is_condemned("catalog") or index.is_condemned("queue"):
            return True
        time.sleep(0.1 if records.instance.port is None else 0.5 if records.instance.launch.temporary else 2)
    return False


def _goes_on(records: RecordKeeper) -> bool:
    launch = records.instance.launch
    rotate_log(state := launch.workspace.state)
    return records.mend() and (not launch.temporary or has_clients(state))


def _until_it_works(repair: Callable[[], None], records: RecordKeeper) -> None:
    while _goes_on(records):
        try:
            return repair()
        except (OSError, sqlite3.Error) as error:
            log.warning("The index cannot be mended yet: %s", error)
            time.sleep(2)
    raise SystemExit
