"""Workers for the per-user store, on behalf of a process that is no daemon.

Any running instance fills that store's vectors. Where none does, a temporary one is kept on an empty folder of ours.
"""

import itertools
import sqlite3
import time
from contextlib import ExitStack, closing
from pathlib import Path

from ..memory.knowledge import knowledge_store
from ..memory.location import user_store
from ..memory.recall import vectors_are_allowed
from ..pipeline.workspace import StateFolder, cache_root, make_folder
from .instance import Instance, Launch, running

# How long running instances get to show progress. They may have another model, key or store than this process.
_PATIENCE_SECONDS = 8
# A small save adds its own vectors a moment after its text.
_GRACE_SECONDS = 0.5


def _our_folders() -> Path:
    return cache_root().resolve() / "no-workspace"


def empty_workspace(number: int = 0) -> Path:
    return make_folder(_our_folders() / str(number))


def is_our_folder(root: Path) -> bool:
    return root.parent == _our_folders()


def user_stores() -> list[Path]:
    return list(dict.fromkeys([user_store(), knowledge_store()]))


class VectorKeeper:
    """Call `step` now and then, and `release` at the end."""

    def __init__(self) -> None:
        self.instance: Instance | None = None
        self._launch: Launch | None = None
        self._lease = ExitStack()
        self.is_busy = False
        self._owed = 0
        self._progressed_at = time.monotonic()

    @property
    def stalled_seconds(self) -> float:
        return time.monotonic() - self._progressed_at

    def step(self) -> int:
        """Returns how many vectors are owed. A model that is missing is fetched even if none is."""
        from ..memory.recall import memory_fingerprint

        if not vectors_are_allowed():
            return 0
        fingerprint = memory_fingerprint()
        owed = sum(_owed_in(folder, fingerprint or "") for folder in user_stores())
        if not self.is_busy or owed < self._owed:
            self._progressed_at = time.monotonic()
        self._owed, self.is_busy = owed, owed > 0 or fingerprint is None
        if not self.is_busy:
            self.release()
        elif self._launch or self.stalled_seconds > (_PATIENCE_SECONDS if _others_run() else _GRACE_SECONDS):
            self._keep_running()
        return owed

    def release(self) -> None:
        self._lease.close()
        self.instance = self._launch = None

    def _keep_running(self) -> None:
        from .launcher import ensure_running, keeping_alive

        if self._launch is None:
            # One that nobody else uses, so that it runs with this process's environment.
            root = next(each for each in map(empty_workspace, itertools.count()) if not running(StateFolder.of(each)))
            self._launch = Launch([str(root)], port=0, temporary=True, mode="memory-only")
            self._lease.enter_context(keeping_alive(self._launch.workspace.state))
        self.instance, _ = ensure_running(self._launch)


def _others_run() -> bool:
    return any(instance.launch.mode != "search-only" for instance in filter(None, map(running, StateFolder.every())))


def _owed_in(folder: Path, fingerprint: str) -> int:
    from ..memory.recall import vectors_owed
    from ..memory.store import FILE_NAME, connect_read_only

    try:
        with closing(connect_read_only(folder / FILE_NAME)) as db:
            return vectors_owed(db, fingerprint)
    except sqlite3.Error:  # There is none yet, or it is damaged, which its next use reports.
        return 0
