"""One worker process: a Huey worker that runs one job at a time."""

import gc
import logging
import random
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import psutil
from huey.consumer import Worker

from ..pipeline.database import is_passing
from ..pipeline.embedding import DamagedModelError
from ..pipeline.errors import VectrError
from ..pipeline.index import IndexFolder, Topic, backlog, is_panic, note_repair, post_notice, publishing
from ..pipeline.workspace import decode
from .crashes import ParsingNote
from .instance import Launch
from .job_queue import Job, JobQueue, Kind, Priority
from .supervisor import pool_size

if TYPE_CHECKING:
    from ..pipeline.index import VectorFiller

# Only a new process really gives memory back, so a worker ends when it holds much and has no use for it.
_LIGHT_BYTES = 120 * 2**20
_HEAVIEST_BYTES = 350 * 2**20
_IDLE_SECONDS = (5, 10)
# How often any worker of the pool looks at an empty queue: soon after a job, and at rest.
_POLL_SECONDS = (0.05, 0.15)
_LOOK_SECONDS = 0.02
_PAUSE_AFTER_ERROR_SECONDS = 2

log = logging.getLogger(__name__)


class _Jobs:
    def __init__(self, launch: Launch) -> None:
        self._workspace = launch.workspace
        self._index = IndexFolder(self._workspace.state)
        self._db = self._index.connect()
        self._note = ParsingNote(self._index)
        self.queue = JobQueue(self._index, self._run)
        self.filler: VectorFiller | None = None
        self.last_finished: float | None = None

    def _run(self, job: Job) -> None:
        try:
            match job.kind:
                case Kind.PUBLISH:
                    self._publish(job)
                case Kind.EMBED:
                    self._embed(job)
                case Kind.BUILD_BASE:
                    self._build_base(job)
                case Kind.EMBED_MEMORY:
                    self._embed_memory(job)
            post_notice(self._db, Topic.JOB_ERROR, "")
        except BaseException as error:
            if not (isinstance(error, Exception) or is_panic(error)):
                raise
            log.exception("A job to %s failed.", job.kind)
            if not is_passing(error):
                self._index.suspect()
            time.sleep(_PAUSE_AFTER_ERROR_SECONDS)  # Its work is still owed, and will be back at once.
            post_notice(self._db, Topic.JOB_ERROR, f"Indexing is failing and being retried: {error}")
        finally:
            self.last_finished = time.monotonic()

    def _publish(self, job: Job) -> None:
        shard = job.shard or 0

        def edit_is_waiting() -> bool:
            return job.priority < Priority.EDIT and (
                backlog.owes(self._db, backlog.Owed.EDIT, shard) or self.queue.has_waiting(Priority.EDIT)
            )

        publishing.publish_files(
            self._db,
            self._index,
            self._workspace,
            shard,
            job.files,
            _now_and_then(edit_is_waiting),
            self._note.parsing,
        )

    def _embed(self, job: Job) -> None:
        from ..pipeline.index import VectorFiller

        manifest = self._index.model.manifest()
        if manifest is None:
            return
        if self.filler is None or self.filler.fingerprint != manifest.fingerprint:
            self.filler = VectorFiller(self._index.model, manifest)
        overtaking = Priority.EDITED_VECTORS if job.priority < Priority.EDITED_VECTORS else Priority.BACKLOG
        try:
            self.filler.fill(self._db, job.files, lambda: self.queue.has_waiting(overtaking))
        except DamagedModelError:
            note_repair(self._db, "model")
        except VectrError as error:  # An endpoint is down. The vectors stay owed.
            post_notice(self._db, Topic.MODEL_ERROR, str(error))
            deadline = time.monotonic() + _PAUSE_AFTER_ERROR_SECONDS
            while time.monotonic() < deadline and not self.queue.has_waiting(Priority.BACKLOG):
                time.sleep(_POLL_SECONDS[0])
        else:
            post_notice(self._db, Topic.MODEL_ERROR, "")

    def _embed_memory(self, job: Job) -> None:
        from .memory_jobs import embed_memory

        cause = embed_memory(Path(job.store), lambda: self.queue.has_waiting(Priority.BACKLOG))
        post_notice(self._db, Topic.MEMORY_MODEL_ERROR, cause)

    def _build_base(self, job: Job) -> None:
        from ..pipeline.index import rebuild_base

        rebuild_base(self._db, self._index, job.shard or 0)


def _now_and_then(check: Callable[[], bool]) -> Callable[[], bool]:
    due = time.monotonic() + _LOOK_SECONDS

    def look() -> bool:
        nonlocal due
        if time.monotonic() < due:
            return False
        due = time.monotonic() + _LOOK_SECONDS
        return check()

    return look


def run_worker(launch: Launch) -> None:
    """Returns when the process should be replaced."""
    process = psutil.Process()
    if not launch.fast:
        process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else max(10, process.nice()))
    jobs = _Jobs(launch)
    decode(b"")  # The first edit must not wait for its imports.
    gc.freeze()
    gc.set_threshold(50_000)
    alert, resting = (seconds * pool_size() for seconds in _POLL_SECONDS)
    worker = Worker(jobs.queue.huey, threading.Event(), default_delay=0.01, max_delay=resting, backoff=1.1)
    patience = random.uniform(*_IDLE_SECONDS)  # So that workers are not all replaced at once.
    while True:
        worker.max_delay = resting if jobs.last_finished is None else alert
        worker.loop()
        if jobs.last_finished is not None:
            is_idle = time.monotonic() - jobs.last_finished > patience
            if process.memory_info().rss > (_LIGHT_BYTES if is_idle else _HEAVIEST_BYTES) or (is_idle and jobs.filler):
                return
            if is_idle:
                jobs.last_finished = None
