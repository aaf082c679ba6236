"""Jobs, and the Huey queue that carries them from the watcher to the workers."""

import os
import sqlite3
from collections.abc import Callable
from enum import IntEnum, StrEnum
from typing import NamedTuple

import psutil
from huey import SqliteHuey

from ..pipeline.index import IndexFolder


class JobKind(StrEnum):
    """What a job does."""

    PUBLISH = "publish"
    FOLD = "fold"
    REFERENCES = "references"
    EMBED = "embed"
    BUILD_BASE = "build_base"
    EMBED_MEMORY = "embed_memory"


class Priority(IntEnum):
    """The highest is taken first."""

    VECTORS = 1
    REFERENCES = 2
    # `fully_ready` waits for bases, and not for references, which can take minutes.
    VECTOR_BASE = 3
    FOLD = 4
    EDITED_VECTORS = 5
    BACKLOG = 6
    EDIT = 7


class Job(NamedTuple):
    """Some pending work. Every job is safe to run twice."""

    kind: JobKind
    priority: Priority
    shard: int | None
    files: list[int]
    # The folder of a memory store.
    store: str = ""


class JobQueue:
    """The queue. A worker also records in it, under its pid, the job that it has taken."""

    def __init__(self, index: IndexFolder, handle: Callable[[Job], None] | None = None) -> None:
        """Only a worker gives `handle`."""
        # The catalog remembers what is pending, so the queue need not survive a crash.
        self.huey = SqliteHuey("vectr", filename=str(index.queue), results=False, fsync=False, timeout=60)

        @self.huey.task(name="job")
        def run(job: Job) -> None:
            assert handle is not None
            self.huey.put(str(os.getpid()), job)
            try:
                handle(job)
            finally:
                try:
                    self.huey.delete(str(os.getpid()))
                except sqlite3.Error:  # The job would count as taken for as long as this process lived.
                    os._exit(1)

        self._task = run

    def close(self) -> None:
        self.huey.storage.close()

    def enqueue(self, job: Job) -> None:
        self._task(job, priority=int(job.priority))

    def has_waiting(self, lowest: Priority) -> bool:
        """Whether a job of at least this priority is waiting."""
        return any(task.args[0].priority >= lowest for task in self.huey.pending(limit=1))

    def live_jobs(self) -> list[Job]:
        """The jobs that wait, and those that a living worker has taken. Any other is done or lost."""
        return [*self.waiting_jobs(), *self.taken_jobs().values()]

    def waiting_jobs(self) -> list[Job]:
        return [task.args[0] for task in self.huey.pending()]

    def taken_jobs(self) -> dict[int, Job]:
        """The jobs that are running, by the pid of their worker."""
        jobs = {}
        for pid, job in self.huey.all_results().items():
            if psutil.pid_exists(int(pid)):
                jobs[int(pid)] = self.huey.serializer.deserialize(job)
            else:
                self.huey.delete(pid)
        return jobs
