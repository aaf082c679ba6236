"""The watcher process: it keeps the catalog's idea of what is owed true, and the queue fed."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from filelock import FileLock, Timeout

from ..pipeline.errors import VectrError
from ..pipeline.index import (
    IndexFolder,
    Topic,
    backlog,
    drop_other_models_vectors,
    post_notice,
    reconcile_all,
    reconcile_paths,
    record_heartbeat,
    word_repair,
)
from .dispatcher import sweep
from .file_events import FileEvents
from .inspector import Inspector, diagnose
from .instance import Launch
from .job_queue import JobQueue
from .memory_jobs import MemoryDispatcher
from .model_builder import ModelBuilder
from .supervisor import pool_size

# One save is several events, and some editors remove the file on the way.
_SETTLE_SECONDS = 0.02
_SWEEP_SECONDS = {"hungry": 0.04, "fed": 0.2, "idle": 0.5}
# The pause after a full scan: at least these seconds, and at least this many times the scan's own length.
_PAUSE_WITH_EVENTS = (300, 1000)
_PAUSE_WHEN_POLLING = (1, 10)
# While git fails, as it may in the middle of a clone. Each further failure doubles it.
_FIRST_RETRY_SECONDS = 2
_HEARTBEAT_SECONDS = 1

log = logging.getLogger(__name__)


class _Watcher:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._workspace = workspace = launch.workspace
        self._index = IndexFolder(workspace.state)
        self._events = FileEvents(workspace)
        self._work_marked = threading.Event()
        self.inspector = Inspector(self._index, indexes_code=launch.mode != "memory-only")
        with closing(self._index.connect()) as db:
            # A watcher that replaces another has missed changes, and answers must say so until it has scanned.
            if backlog.requested_scan(db) is None:
                backlog.request_scan(db)

    def scan_for_ever(self) -> None:
        db = self._index.connect()
        # Both come before the first scan lets status say `searchable`.
        drop_other_models_vectors(db, self._index)
        for shard in backlog.shard_numbers(db):
            word_repair.mend(db, self._index, shard)
        retry_seconds = _FIRST_RETRY_SECONDS
        while True:
            self._events.check_roots()
            self._events.scan_needed.clear()
            started = time.monotonic()
            requested = backlog.requested_scan(db)
            listing = reconcile_all(db, self._workspace, as_backlog=requested is not None)
            problems = listing.problems or list(filter(None, [self._events.git_failure]))
            post_notice(db, Topic.IGNORE_RULES, "\n".join(problems[:5]))
            if requested is not None:
                backlog.report_scan(db, requested)
            self._work_marked.set()
            took = time.monotonic() - started

            self._events.check_roots()
            former_git_failure = self._events.git_failure
            if self._events.watch(listing.top_folders) or bool(former_git_failure) != bool(self._events.git_failure):
                continue  # Whatever changed before its watch was set has sent no event.
            if failure := self._events.failure:
                post_notice(db, Topic.POLLING, f"Polling for changes, since files cannot be watched: {failure}.")
            seconds, multiple = _PAUSE_WHEN_POLLING if failure else _PAUSE_WITH_EVENTS
            pause = max(seconds, multiple * took)
            if self._events.git_failure:
                pause = min(pause, retry_seconds)
                retry_seconds = 2 * pause
            else:
                retry_seconds = _FIRST_RETRY_SECONDS
            time.sleep(min(took, 2))  # A storm of events must not keep a core scanning.
            self._events.scan_needed.wait(pause)
            time.sleep(_SETTLE_SECONDS)

    def follow_edits_for_ever(self) -> None:
        db = self._index.connect()
        while self._events.paths_waiting.wait():
            time.sleep(_SETTLE_SECONDS)
            reconcile_paths(db, self._workspace, self._events.take_paths())
            self._events.check_roots()
            self._work_marked.set()

    def beat_for_ever(self) -> None:
        """Show the API that changes are being watched, and look for roots that have gone or come back."""
        while True:
            record_heartbeat(self._index)
            self._events.check_roots()
            time.sleep(_HEARTBEAT_SECONDS)

    def feed_remote_workers(self) -> None:
        from .remote_feeder import RemoteFeeder

        RemoteFeeder(self._index, self._launch.queue).feed_for_ever()

    def dispatch_for_ever(self) -> None:
        db = self._index.connect()
        queue = JobQueue(self._index)
        model = ModelBuilder(self._workspace)
        memory = MemoryDispatcher(self._launch, queue, model)
        while self._launch.mode == "memory-only":
            memory.sweep()
            time.sleep(_SWEEP_SECONDS["idle"])
        workers = pool_size()
        last_request = backlog.requested_scan(db)
        while True:
            self._work_marked.clear()
            if (request := backlog.requested_scan(db)) not in (None, last_request):
                last_request = request
                self._events.scan_needed.set()
            can_embed = backlog.owes_vectors(db) and model.is_ready()
            if self.inspector.lacks_model:
                model.is_ready()
            pace = "idle"
            if can_embed or backlog.owes_files(db) or backlog.shards_needing_a_base(db):
                pace = "hungry" if sweep(db, queue, workers, can_embed) else "fed"
            memory.sweep()
            self._work_marked.wait(_SWEEP_SECONDS[pace])


def run_watcher(launch: Launch) -> None:
    workspace = launch.workspace
    try:
        held = FileLock(workspace.state.path / "watcher.lock").acquire(timeout=5)
    except Timeout:
        raise VectrError(f"A watcher is already running for {workspace.root}.") from None
    index = IndexFolder(workspace.state)
    with held, _exiting_on_failure(index):
        watcher = _Watcher(launch)
        loops = [watcher.inspector.inspect_for_ever]
        if launch.mode != "memory-only":
            loops += [watcher.scan_for_ever, watcher.follow_edits_for_ever, watcher.beat_for_ever]
            loops += [watcher.feed_remote_workers] if launch.queue else []
        guarded = _exiting_on_failure(index, watcher.inspector)
        for loop in loops:
            threading.Thread(target=guarded(loop), name=loop.__name__, daemon=True).start()
        guarded(watcher.dispatch_for_ever)()


@contextmanager
def _exiting_on_failure(index: IndexFolder, inspector: Inspector | None = None) -> Iterator[None]:
    """A watcher that lacks one of its threads would go stale in silence. A new one starts with a scan."""
    try:
        yield
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:
        log.exception("The watcher failed.")
        diagnose(index, error, inspector)
        os._exit(1)
