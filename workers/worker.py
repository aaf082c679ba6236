"""One worker process: a Huey worker that runs one job at a time."""

import gc
import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from huey.consumer import Worker

from ..memory import recall, store
from ..pipeline import system
from ..pipeline.database import is_transient
from ..pipeline.embedding import DamagedModelError
from ..pipeline.errors import VectrError
from ..pipeline.index import Indexer, IndexFolder, Topic, VectorFiller, is_panic, load_parser
from .instance import Launch
from .jobs import Job, JobKind, JobQueue, Priority
from .parsing_note import ParsingNote
from .processes import STANDBY_SECONDS

# Only a new process really gives memory back, so a worker ends when it holds much and has no use for it.
# A fork is quick to replace.
_MOST_IDLE_BYTES = 120 * 2**20
_MOST_BUSY_BYTES = (350 if STANDBY_SECONDS else 150) * 2**20
_GROWTH_WITH_A_MODEL = 1.25
_IDLE_SECONDS = 8
_LONGEST_SLEEP_SECONDS = 0.5
# How often a worker that pauses after an error looks for a more urgent job.
_ALERT_POLL_SECONDS = 0.05
# How often a job for references looks for a more urgent one.
_EDIT_CHECK_SECONDS = 0.02
_PAUSE_AFTER_ERROR_SECONDS = 2
_MEMORY_JOB_SECONDS = 5

log = logging.getLogger(__name__)


def run_worker(launch: Launch) -> None:
    """Run jobs. Returns once none has come for a while, or when a new process should take over."""
    system.accept_wakeups()
    process = psutil.Process()
    if not launch.fast:
        system.lower_priority()
    runner = _JobRunner(launch)
    if STANDBY_SECONDS:
        load_parser()
    gc.freeze()
    gc.set_threshold(50_000)
    worker = _WokenWorker(runner.queue.huey, threading.Event(), default_delay=0, max_delay=0, backoff=1)
    started = time.monotonic()
    bytes_with_model = 0
    while True:
        worker.loop()
        memory_bytes = process.memory_info().rss
        if runner.has_model and not bytes_with_model:
            bytes_with_model = memory_bytes
        # A large model, or a GPU's libraries, would take as much in the next process.
        if runner.last_finished and memory_bytes > max(_MOST_BUSY_BYTES, _GROWTH_WITH_A_MODEL * bytes_with_model):
            return
        idle_seconds = time.monotonic() - (runner.last_finished or started)
        holds_much = memory_bytes > _MOST_IDLE_BYTES or runner.filler
        if idle_seconds > _IDLE_SECONDS and (holds_much or idle_seconds > STANDBY_SECONDS):
            return


class _WokenWorker(Worker):
    """At an empty queue it waits to be woken by the pool, where Huey's own would poll."""

    def sleep(self) -> None:
        system.wait_for_wakeup(_LONGEST_SLEEP_SECONDS)


class _JobRunner:
    """Does each kind of job. A long one looks for more urgent jobs as it goes, and leaves the rest pending."""

    def __init__(self, launch: Launch) -> None:
        self._index = IndexFolder(launch.workspace.state)
        self._indexer = Indexer(launch.workspace, self._index, while_parsing=ParsingNote(self._index).parsing)
        self._catalog = self._indexer.catalog
        self._memory_stores: dict[str, store.Store] = {}
        self._memory_model: recall.ModelLoader | None = None
        self.queue = JobQueue(self._index, self._run)
        self.filler: VectorFiller | None = None
        # None before the first job.
        self.last_finished: float | None = None

    @property
    def has_model(self) -> bool:
        """Whether it has loaded the index's model, or memory's."""
        return bool(self.filler and self.filler.has_model) or bool(self._memory_model and self._memory_model.loaded)

    def _run(self, job: Job) -> None:
        try:
            match job.kind:
                case JobKind.PUBLISH:
                    self._publish(job)
                case JobKind.FOLD:
                    self._indexer.publisher.fold(job.shard or 0)
                case JobKind.REFERENCES:
                    is_overtaken = _now_and_then(lambda: self.queue.has_waiting(Priority.FOLD))
                    self._indexer.add_references(job.files, should_yield=is_overtaken)
                case JobKind.EMBED:
                    self._embed(job)
                case JobKind.BUILD_BASE:
                    self._indexer.rebuild_base(job.shard or 0)
                case JobKind.EMBED_MEMORY:
                    self._embed_memory(job)
            self._catalog.post_notice(Topic.JOB_ERROR, "")
        except BaseException as error:
            if not (isinstance(error, Exception) or is_panic(error)):
                raise
            log.exception("A job to %s failed.", job.kind)
            if not is_transient(error):
                self._index.request_inspection()
            time.sleep(_PAUSE_AFTER_ERROR_SECONDS)  # Its work is still pending, and will be back at once.
            self._catalog.post_notice(Topic.JOB_ERROR, f"Indexing is failing and being retried: {error}")
        finally:
            system.release_free_memory()
            self.last_finished = time.monotonic()

    def _publish(self, job: Job) -> None:
        if job.priority == Priority.EDIT:
            self._indexer.publisher.publish_edits()
            return
        while self._indexer.publisher.publish_backlog():
            self._catalog.post_notice(Topic.JOB_ERROR, "")
            system.release_free_memory()

    def _embed(self, job: Job) -> None:
        manifest = self._index.model.manifest()
        if manifest is None:
            return
        if self.filler is None or self.filler.fingerprint != manifest.fingerprint:
            self.filler = VectorFiller(self._index.model, manifest)
        overtaking = Priority.REFERENCES if job.priority < Priority.EDITED_VECTORS else Priority.BACKLOG
        try:
            self._indexer.embed(self.filler, job.files, should_yield=lambda: self.queue.has_waiting(overtaking))
        except DamagedModelError:
            self._catalog.report_repair("model")
        except VectrError as error:  # An endpoint is down. The vectors stay pending.
            self._catalog.post_notice(Topic.MODEL_ERROR, str(error))
            deadline = time.monotonic() + _PAUSE_AFTER_ERROR_SECONDS
            while time.monotonic() < deadline and not self.queue.has_waiting(Priority.BACKLOG):
                time.sleep(_ALERT_POLL_SECONDS)
        else:
            self._catalog.post_notice(Topic.MODEL_ERROR, "")

    def _embed_memory(self, job: Job) -> None:
        """Give vectors to what was saved to memory without one, and post why if they are delayed."""
        deadline = time.monotonic() + _MEMORY_JOB_SECONDS

        def should_yield() -> bool:
            return self.queue.has_waiting(Priority.BACKLOG) or time.monotonic() > deadline

        self._memory_model = self._memory_model or recall.ModelLoader(waits=True)
        try:
            if model := self._memory_model():
                if job.store not in self._memory_stores:
                    self._memory_stores[job.store] = store.Store(Path(job.store))
                recall.fill_vectors(self._memory_stores[job.store], model, should_yield)
            cause = self._memory_model.failure
        except VectrError as error:  # A wrong key or a model out of reach is no failure of the index.
            cause = str(error)
        self._catalog.post_notice(Topic.MEMORY_MODEL_ERROR, cause)


def _now_and_then(check: Callable[[], bool]) -> Callable[[], bool]:
    """Wrap a check so that it is False, at no cost, unless `_EDIT_CHECK_SECONDS` have passed since the last one."""
    due = time.monotonic() + _EDIT_CHECK_SECONDS

    def check_if_due() -> bool:
        nonlocal due
        if time.monotonic() < due:
            return False
        due = time.monotonic() + _EDIT_CHECK_SECONDS
        return check()

    return check_if_due
