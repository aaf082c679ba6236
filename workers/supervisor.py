"""The parent of an instance's processes."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import psutil

from ..pipeline.index.folder import IndexFolder
from ..pipeline.workspace import settings
from .children import Child
from .crashes import blame_file, clear_notes
from .instance import Launch, owning, running
from .leases import has_clients

_MOST_WORKERS = 8
_MEMORY_PER_WORKER = 2**30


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
            pool.callback(Child("worker", workspace.root, partial(blame_file, index)).stop)
        yield


def supervise(launch: Launch) -> None:
    workspace = launch.workspace
    with owning(launch), ExitStack() as children:
        for role in ("api", "watcher"):
            children.callback(Child(role, workspace.root).stop)
        children.enter_context(worker_pool(launch))
        # With its record deleted, as by a cache cleaner, nobody could find this instance to stop it.
        while running(workspace.state) and (not launch.temporary or has_clients(workspace.state)):
            time.sleep(0.5 if launch.temporary else 2)
