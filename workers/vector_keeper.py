"""Workers for the per-user store, on behalf of a process that is no daemon.

Any running instance fills that store's vectors. Where none does, a temporary one is kept on an empty folder of ours.
"""

import itertools
import sqlite3
import time
from contextlib import ExitStack, closing
from pathlib import Path

from ..memory import recall, store
from ..memory.knowledge import KnowledgeSettings
from ..memory.location import user_store
from ..pipeline.state import StateFolder, cache_root, make_cache_folder
from .instance import Instance, Launch
from .launcher import ensure_running, keeping_alive

# How long running instances get to show progress. They may have another model, key or store than this process.
_PATIENCE_SECONDS = 8
# A small save adds its own vectors a moment after its text.
_GRACE_SECONDS = 0.5


def empty_workspace(number: int = 0) -> Path:
    """An empty folder in the cache, to be the root of an instance that has no workspace."""
    return make_cache_folder(_empty_workspaces() / str(number))


def is_our_folder(root: Path) -> bool:
    """Whether a root came from `empty_workspace`."""
    return root.parent == _empty_workspaces()


def _empty_workspaces() -> Path:
    return cache_root().resolve() / "no-workspace"


def user_stores() -> list[Path]:
    """The folders of the per-user store. Knowledge may be set to have one of its own."""
    return list(dict.fromkeys([user_store(), KnowledgeSettings.store_folder()]))


class VectorKeeper:
    """Sees to it that the per-user store gets its vectors. Call `step` now and then, and `release` at the end."""

    def __init__(self) -> None:
        # The temporary instance, while one is kept.
        self.instance: Instance | None = None
        self.is_busy = False
        self._launch: Launch | None = None
        self._lease = ExitStack()
        self._pending = 0
        self._progressed_at = time.monotonic()

    @property
    def stalled_seconds(self) -> float:
        """How long no pending vector has been filled."""
        return time.monotonic() - self._progressed_at

    def step(self) -> int:
        """Start or release an instance as needed, and return how many vectors are pending.

        A model that is missing is fetched even if none is.
        """
        if not recall.vectors_are_allowed():
            return 0
        fingerprint = recall.memory_fingerprint()
        pending = sum(_pending_vectors(folder, fingerprint or "") for folder in user_stores())
        if not self.is_busy or pending < self._pending:
            self._progressed_at = time.monotonic()
        self._pending = pending
        self.is_busy = pending > 0 or fingerprint is None
        if not self.is_busy:
            self.release()
        elif self._launch or self.stalled_seconds > (_PATIENCE_SECONDS if _other_instances_run() else _GRACE_SECONDS):
            self._keep_running()
        return pending

    def release(self) -> None:
        """Let the temporary instance end."""
        self._lease.close()
        self.instance = None
        self._launch = None

    def _keep_running(self) -> None:
        if self._launch is None:
            # One that nobody else uses, so that it runs with this process's environment.
            roots = map(empty_workspace, itertools.count())
            root = next(root for root in roots if not Instance.find(StateFolder.of(root)))
            self._launch = Launch([str(root)], port=0, temporary=True, mode="memory-only")
            self._lease.enter_context(keeping_alive(self._launch.workspace.state))
        self.instance, _ = ensure_running(self._launch)


def _other_instances_run() -> bool:
    return any(instance.launch.mode != "search-only" for instance in Instance.all())


def _pending_vectors(folder: Path, fingerprint: str) -> int:
    try:
        with closing(store.connect_read_only(folder / store.FILE_NAME)) as db:
            return recall.count_pending_vectors(db, fingerprint)
    except sqlite3.Error:  # There is no store yet, or it is damaged, which its next use reports.
        return 0
