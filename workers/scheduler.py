"""Turning pending work into jobs. It runs in the watcher's process.

It keeps a short queue topped up with whatever is pending and named by no live job. That one sweep serves new work,
work that yielded to an edit, and work that was lost with its worker.
"""

import random
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from ..memory.location import Repository
from ..memory.recall import count_pending_vectors, memory_fingerprint, vectors_are_allowed
from ..memory.store import FILE_NAME, change_mark, connect_read_only
from ..pipeline.embedding import EmbeddingModel
from ..pipeline.index import FILES_PER_REFERENCES_BATCH, Catalog
from ..pipeline.languages import VectorOrder
from .instance import Launch
from .jobs import Job, JobKind, JobQueue, Priority
from .model_builder import ModelBuilder
from .vector_keeper import user_stores

# A large job pays where the cache has its vectors. Small ones share the last of a backlog among the workers.
_LEAST_CHUNKS_PER_JOB = 128
_MOST_CHUNKS_PER_JOB = 1_500
# A shard's vectors up to this many are searched exactly in a millisecond, and make a base within a second.
_FEW_VECTORS = 10_000

_MEMORY_SWEEP_SECONDS = 0.5
# Before a memory job that changed nothing is tried again.
_MEMORY_RETRY_SECONDS = 15


class IndexScheduler:
    """Queues the index's jobs: files to publish first, and then vector bases, references and vectors."""

    def __init__(self, catalog: Catalog, queue: JobQueue, workers: int) -> None:
        self._catalog = catalog
        self._queue = queue
        self._workers = workers
        # How many embedding jobs of one priority are kept live, so that no worker waits for its next.
        self._depth = 2 * workers

    def sweep(self, can_embed: bool) -> bool:
        """Top up the queue. Returns whether it could soon run short."""
        live = self._queue.live_jobs()
        count_before = len(live)
        self._queue_files(live)
        # Whatever makes the index searchable has the cores to itself.
        progress = self._catalog.progress()
        if progress.searchable:
            vectors_due = progress.vectors_total - progress.vectors_done
            self._queue_fold(live)
            self._queue_references(live, beside_vectors=can_embed and vectors_due > 0)
            self._queue_bases(live, tails_are_growing=can_embed)
            if can_embed:
                self._queue_vectors(live, vectors_due)
        has_edit = any(job.priority == Priority.EDIT for job in live)
        has_backlog = any(job.priority == Priority.BACKLOG for job in live)
        return has_edit or len(live) > count_before or (len(live) < self._depth and not has_backlog)

    def _enqueue(self, job: Job, live: list[Job]) -> None:
        self._queue.enqueue(job)
        live.append(job)

    def _queue_files(self, live: list[Job]) -> None:
        """A job to publish names no files. It takes those that are pending, as long as there are any."""
        pending = self._catalog.pending
        if pending.has_edits() and not any(job.priority == Priority.EDIT for job in live):
            self._enqueue(Job(JobKind.PUBLISH, Priority.EDIT, shard=None, files=[]), live)
        backlog_jobs = sum(job.priority == Priority.BACKLOG for job in live)
        if backlog_jobs < self._workers:
            # A shard has one writer.
            for _ in range(backlog_jobs, min(self._workers, len(self._catalog.batches.shards_with_backlog()))):
                self._enqueue(Job(JobKind.PUBLISH, Priority.BACKLOG, shard=None, files=[]), live)

    def _queue_fold(self, live: list[Job]) -> None:
        """One at a time, since each may end in a long merge."""
        if not any(job.kind == JobKind.FOLD for job in live) and (shards := self._catalog.fresh.shards_to_fold()):
            self._enqueue(Job(JobKind.FOLD, Priority.FOLD, random.choice(shards), files=[]), live)

    def _queue_references(self, live: list[Job], beside_vectors: bool) -> None:
        """While vectors are due, references get half of the workers. A question can do without either."""
        most_jobs = max(1, self._depth // 4) if beside_vectors else self._depth
        while len(jobs := [job for job in live if job.kind == JobKind.REFERENCES]) < most_jobs:
            taken = (file for job in jobs for file in job.files)
            if not (files := self._catalog.graph.without_references(FILES_PER_REFERENCES_BATCH, taken)):
                return
            self._enqueue(Job(JobKind.REFERENCES, Priority.REFERENCES, shard=None, files=files), live)

    def _queue_bases(self, live: list[Job], tails_are_growing: bool) -> None:
        """A base cannot yield to an edit, so large ones are built one at a time. A short tail waits while it grows."""
        building = {job.shard for job in live if job.kind == JobKind.BUILD_BASE}
        for shard in self._catalog.vectors.shards_needing_a_base():
            vectors, tail = self._catalog.vectors.shard_size(shard)
            is_due = not tails_are_growing or tail > _FEW_VECTORS
            if is_due and shard not in building and (vectors <= _FEW_VECTORS or not building):
                building.add(shard)
                self._queue.enqueue(Job(JobKind.BUILD_BASE, Priority.VECTOR_BASE, shard, files=[]))

    def _queue_vectors(self, live: list[Job], vectors_due: int) -> None:
        share = vectors_due // (2 * self._depth)
        chunks_per_job = min(max(_LEAST_CHUNKS_PER_JOB, share), _MOST_CHUNKS_PER_JOB)
        while True:
            taken = [file for job in live if job.kind == JobKind.EMBED for file in job.files]
            files, order = self._catalog.vectors.next_batch(chunks_per_job, taken)
            priority = Priority.EDITED_VECTORS if order == VectorOrder.EDITED else Priority.VECTORS
            if not files or sum(job.priority == priority for job in live) >= self._depth:
                return
            self._enqueue(Job(JobKind.EMBED, priority, shard=None, files=files), live)


class MemoryScheduler:
    """Queues a job for each memory store that lacks vectors. A job names a store, and never carries its text."""

    def __init__(self, launch: Launch, queue: JobQueue, index_model: ModelBuilder) -> None:
        self._launch = launch
        self._repository = Repository(launch.workspace.root)
        self._queue = queue
        is_shared = EmbeddingModel.for_memory().key == EmbeddingModel().key
        self._model = index_model if is_shared else ModelBuilder(launch.workspace, "memory-model")
        self._stores: dict[Path, _WatchedStore] = {}
        self._next_sweep = 0.0

    def sweep(self) -> None:
        """Look at the stores, unless that was done a moment ago."""
        if self._launch.mode == "search-only" or time.monotonic() < self._next_sweep or not vectors_are_allowed():
            return
        self._next_sweep = time.monotonic() + _MEMORY_SWEEP_SECONDS
        folders = self._store_folders()
        if not folders and self._launch.mode != "memory-only":
            return
        if not self._model.ensure_built() or (fingerprint := memory_fingerprint()) is None:
            return
        for folder in folders:
            if folder not in self._stores:
                self._stores[folder] = _WatchedStore(folder)
            try:
                self._stores[folder].enqueue_if_pending(self._queue, fingerprint)
            except sqlite3.Error:  # It is still being made, or is damaged, which the API reports.
                del self._stores[folder]

    def _store_folders(self) -> list[Path]:
        """The folders of the workspace's store and of the user's, where they exist."""
        if not self._repository.is_current():
            self._repository = Repository(self._launch.workspace.root)
        folders = [self._repository.named_store(), *user_stores()]
        return [folder for folder in folders if folder and (folder / FILE_NAME).exists()]


class _WatchedStore:
    """One memory store, which is opened only when its files have changed or a retry is due."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._job = Job(JobKind.EMBED_MEMORY, Priority.EDITED_VECTORS, shard=None, files=[], store=str(folder))
        self._seen_version: object = None
        self._retry_at: float | None = None

    def enqueue_if_pending(self, queue: JobQueue, fingerprint: str) -> None:
        version = (change_mark(self._path), fingerprint)
        is_retry_due = self._retry_at is not None and time.monotonic() >= self._retry_at
        if version == self._seen_version and not is_retry_due:
            return
        if self._job in queue.live_jobs():
            return
        # No connection is kept, since the store's files may be replaced.
        with closing(connect_read_only(self._path)) as db:
            is_pending = count_pending_vectors(db, fingerprint) > 0
        self._seen_version = version
        self._retry_at = time.monotonic() + _MEMORY_RETRY_SECONDS if is_pending else None
        if is_pending:
            queue.enqueue(self._job)
