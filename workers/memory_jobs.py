"""Vectors for what was saved to memory without one. A job names a store, and never carries its text."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from functools import cache
from pathlib import Path

from ..memory.location import Repository
from ..memory.recall import ModelLoader, fill_vectors, memory_fingerprint, vectors_are_allowed, vectors_owed
from ..memory.store import FILE_NAME, Store, change_mark, connect_read_only
from ..pipeline.embedding import ModelFolder
from ..pipeline.errors import VectrError
from .instance import Launch
from .job_queue import Job, JobQueue, Kind, Priority
from .model_builder import ModelBuilder
from .vector_keeper import user_stores

_LOOK_SECONDS = 0.5
# Before a job that changed nothing is tried again.
_RETRY_SECONDS = 15
_JOB_SECONDS = 5


class _WatchedStore:
    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._job = Job(Kind.EMBED_MEMORY, Priority.EDITED_VECTORS, None, [], str(folder))
        self._seen: object = None
        self._retry_at: float | None = None

    def enqueue_if_owed(self, queue: JobQueue, fingerprint: str) -> None:
        now = change_mark(self._path), fingerprint
        if now == self._seen and (self._retry_at is None or time.monotonic() < self._retry_at):
            return
        if self._job in queue.live_jobs():
            return
        # No connection is kept, since the store's files may be replaced.
        with closing(connect_read_only(self._path)) as db:
            is_owed = vectors_owed(db, fingerprint) > 0
        self._seen, self._retry_at = now, time.monotonic() + _RETRY_SECONDS if is_owed else None
        if is_owed:
            queue.enqueue(self._job)


class MemoryDispatcher:
    def __init__(self, launch: Launch, queue: JobQueue, model: ModelBuilder) -> None:
        self._launch = launch
        self._repository = Repository(launch.workspace.root)
        self._queue = queue
        is_shared = ModelFolder.for_memory().key == ModelFolder().key
        self._model = model if is_shared else ModelBuilder(launch.workspace, "memory-model")
        self._stores: dict[Path, _WatchedStore] = {}
        self._next_look = 0.0

    def sweep(self) -> None:
        if self._launch.mode == "search-only" or time.monotonic() < self._next_look or not vectors_are_allowed():
            return
        self._next_look = time.monotonic() + _LOOK_SECONDS
        if not self._repository.is_current():
            self._repository = Repository(self._launch.workspace.root)
        folders = [
            each for each in (self._repository.named_store(), *user_stores()) if each and (each / FILE_NAME).exists()
        ]
        if not folders and self._launch.mode != "memory-only":
            return
        if not self._model.is_ready() or (fingerprint := memory_fingerprint()) is None:
            return
        for folder in folders:
            try:
                if folder not in self._stores:
                    self._stores[folder] = _WatchedStore(folder)
                self._stores[folder].enqueue_if_owed(self._queue, fingerprint)
            except sqlite3.Error:  # It is still being made, or is damaged, which the API reports.
                self._stores.pop(folder, None)


_loader = ModelLoader(waits=True)
_open_store = cache(Store)


def embed_memory(folder: Path, is_overtaken: Callable[[], bool]) -> str:
    """Returns why vectors are delayed, if they are."""
    deadline = time.monotonic() + _JOB_SECONDS
    try:
        if meaning := _loader():
            fill_vectors(_open_store(folder), meaning, lambda: is_overtaken() or time.monotonic() > deadline)
    except VectrError as error:  # A wrong key or a model out of reach is no failure of the index.
        return str(error)
    return _loader.failure
