"""What keeps an index from following the disk.

The reader measures most of this itself, since a stopped process or one on a full disk can post no notice.
"""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection

import psutil

from ..throttle import Throttled
from ..workspace import Workspace
from . import backlog
from .folder import IndexFolder
from .notices import Topic, read_notices

_LEAST_FREE_BYTES = 2**20
# The watcher's heartbeat comes every second. This leaves room for a loaded machine.
_LONGEST_SILENCE_SECONDS = 10
_SUSPENDED = (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
_ENDED = (psutil.STATUS_DEAD, psutil.STATUS_ZOMBIE)


def record_heartbeat(index: IndexFolder) -> None:
    """Show that this process is the index's watcher, and that it is running."""
    with suppress(OSError):
        if _watcher_pid(index) != os.getpid():
            # In place, which needs no room on the disk.
            with index.heartbeat.open("r+b" if index.heartbeat.exists() else "wb") as file:
                file.write(b"%019d" % os.getpid())
        os.utime(index.heartbeat)


def _watcher_pid(index: IndexFolder) -> int | None:
    try:
        return int(index.heartbeat.read_bytes())
    except (OSError, ValueError):
        return None


def _process_status(pid: int) -> str:
    try:
        return psutil.Process(pid).status()
    except (psutil.Error, ValueError, OverflowError):
        return psutil.STATUS_DEAD


def is_disk_full(folder: Path) -> bool:
    try:
        disk = shutil.disk_usage(folder)
    except OSError:
        return False
    return disk.free < _LEAST_FREE_BYTES < disk.total


class Health:
    """The faults of one index, each as a sentence for the user."""

    def __init__(self, workspace: Workspace, index: IndexFolder) -> None:
        self._workspace = workspace
        self._index = index
        self._worker_statuses = Throttled(lambda: {pid: _process_status(pid) for pid in index.worker_pids()})

    def faults(self, db: Connection) -> list[str]:
        missing = [f"The root {root} is missing. It is indexed again once it is back." for root in self.missing_roots()]
        return [*missing, *self.stalls(db)]

    def missing_roots(self) -> list[Path]:
        return [root for root in self._workspace.roots if not os.path.isdir(root)]

    def stalls(self, db: Connection) -> list[str]:
        """Why indexing cannot go on, the likeliest cause first. Empty while it can."""
        found = [self.full_disk(), read_notices(db).get(Topic.JOB_ERROR)]
        # Until a watcher has started, the index counts as not scanned, which says enough.
        if watcher := _watcher_pid(self._index):
            found += [self._stopped_watcher(watcher), self._stopped_workers(db)]
        return [fault for fault in found if fault]

    def full_disk(self) -> str | None:
        if is_disk_full(self._index.path):
            return f"The disk that holds {self._index.path} is full. Indexing goes on once there is room."
        return None

    def _stopped_watcher(self, pid: int) -> str | None:
        status = _process_status(pid)
        if status in _ENDED:
            return f"The file watcher is not running, so changes go unseen. {self._workspace.state.log} may say why."
        if status in _SUSPENDED:
            return f"The file watcher (pid {pid}) is suspended, so changes go unseen. Resume it, or `vectr restart`."
        with suppress(OSError):
            if time.time() - self._index.heartbeat.stat().st_mtime > _LONGEST_SILENCE_SECONDS:
                return f"The file watcher (pid {pid}) does not respond, so changes go unseen. Run `vectr restart`."
        return None

    def _stopped_workers(self, db: Connection) -> str | None:
        statuses = self._worker_statuses()
        # Even one may hold a lock that all the others need.
        if suspended := [str(pid) for pid, status in statuses.items() if status in _SUSPENDED]:
            return f"Indexing workers are suspended (pid {', '.join(suspended)}). Resume them, or `vectr restart`."
        if all(status in _ENDED for status in statuses.values()) and backlog.owes_files(db):
            return f"No indexing worker is running. If that lasts, {self._workspace.state.log} may say why."
        return None
