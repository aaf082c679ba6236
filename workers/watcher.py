"""The watcher process: it marks changed files as pending in the catalog, and keeps the job queue fed."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from filelock import FileLock, Timeout

from ..pipeline.errors import VectrError
from ..pipeline.index import Catalog, Indexer, IndexFolder, Topic, drop_other_models_vectors, repair_lexical
from ..pipeline.workspace import Listing, find_top_folders
from .file_events import FileEvents
from .health import Inspector, diagnose
from .instance import Launch
from .jobs import JobQueue
from .model_builder import ModelBuilder
from .pool import ask_for_workers
from .processes import pool_size
from .remote import RemoteFeeder
from .scheduler import IndexScheduler, MemoryScheduler

# One save is several events, and some editors remove the file on the way.
_SETTLE_SECONDS = 0.02
# Between sweeps: while the queue could run short, while it is full, and while nothing is pending.
_BUSY_SWEEP_SECONDS = 0.04
_FULL_SWEEP_SECONDS = 0.2
_IDLE_SWEEP_SECONDS = 0.5
# The pause after a full scan: at least these seconds, and at least this many times the scan's own length.
_PAUSE_WITH_EVENTS = (300, 1000)
_PAUSE_WHEN_POLLING = (1, 10)
# While git fails, as it may in the middle of a clone. Each further failure doubles it.
_FIRST_RETRY_SECONDS = 2
_HEARTBEAT_SECONDS = 1
_PROBLEMS_SHOWN = 5

log = logging.getLogger(__name__)


def run_watcher(launch: Launch) -> None:
    """Run each of the watcher's loops on a thread of its own, for ever."""
    workspace = launch.workspace
    try:
        held = FileLock(workspace.state.path / "watcher.lock").acquire(timeout=5)
    except Timeout:
        raise VectrError(f"A watcher is already running for {workspace.root}.") from None
    index = IndexFolder(workspace.state)
    with held, _exiting_on_failure(index):
        watcher = _Watcher(launch, index)
        loops = [watcher.inspector.inspect_for_ever]
        if launch.mode != "memory-only":
            loops += [watcher.scan_for_ever, watcher.follow_edits_for_ever, watcher.beat_for_ever]
            if launch.queue:
                loops.append(watcher.feed_remote_workers)
        guarded = _exiting_on_failure(index, watcher.inspector)
        for loop in loops:
            threading.Thread(target=guarded(loop), name=loop.__name__, daemon=True).start()
        guarded(watcher.schedule_for_ever)()


@contextmanager
def _exiting_on_failure(index: IndexFolder, inspector: Inspector | None = None) -> Iterator[None]:
    """End the process on any error. A watcher that lacks one of its threads would go stale in silence.

    Its replacement starts with a scan.
    """
    try:
        yield
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:
        log.exception("The watcher failed.")
        diagnose(index, error, inspector)
        os._exit(1)


class _Watcher:
    """The watcher's loops. Each opens the catalog for itself."""

    def __init__(self, launch: Launch, index: IndexFolder) -> None:
        self._launch = launch
        self._workspace = launch.workspace
        self._index = index
        self._events = FileEvents(self._workspace)
        self._work_marked = threading.Event()
        self.inspector = Inspector(index, indexes_code=launch.mode != "memory-only")
        with index.open_catalog() as catalog:
            # A watcher that replaces another has missed changes, and answers must say so until it has scanned.
            if catalog.pending.requested_scan() is None:
                catalog.pending.request_scan()

    def follow_edits_for_ever(self) -> None:
        """Mark the files that events have named."""
        self._events.paths_waiting.wait()
        indexer = Indexer(self._workspace, self._index)
        while not indexer.catalog.shards():  # A new index gets them from its first listing.
            time.sleep(_SETTLE_SECONDS)
        while self._events.paths_waiting.wait():
            time.sleep(_SETTLE_SECONDS)
            indexer.scan_paths(self._events.take_paths())
            self._events.check_roots()
            self._work_marked.set()

    def scan_for_ever(self) -> None:
        """Scan the whole workspace: at the start, when events ask for it, and now and then in case one was missed."""
        indexer = Indexer(self._workspace, self._index, pool_size())
        catalog = indexer.catalog
        # With the watches set first, no change can fall between them and the scan, and an edit need not wait for it.
        self._events.watch(find_top_folders(self._workspace))
        drop_other_models_vectors(catalog, self._index)
        retry_seconds = _FIRST_RETRY_SECONDS
        while True:
            self._events.check_roots()
            self._events.scan_needed.clear()
            started = time.monotonic()
            top_folders = indexer.scan(on_listed=partial(self._finish_scan, catalog)).top_folders
            self._work_marked.set()
            scan_seconds = time.monotonic() - started
            catalog.release_memory()
            if self._update_watches(top_folders):
                continue  # Whatever changed before its watch was set has sent no event.

            if failure := self._events.failure:
                catalog.post_notice(Topic.POLLING, f"Polling for changes, since files cannot be watched: {failure}.")
            least_seconds, multiple = _PAUSE_WHEN_POLLING if failure else _PAUSE_WITH_EVENTS
            pause = max(least_seconds, multiple * scan_seconds)
            if self._events.git_failure:
                pause = min(pause, retry_seconds)
                retry_seconds = 2 * pause
            else:
                retry_seconds = _FIRST_RETRY_SECONDS
            time.sleep(min(scan_seconds, 2))  # A storm of events must not keep a core scanning.
            self._events.scan_needed.wait(pause)
            time.sleep(_SETTLE_SECONDS)

    def _finish_scan(self, catalog: Catalog, listing: Listing) -> None:
        """What must be done before a scan lets status say `searchable`. The workers can begin meanwhile."""
        self._work_marked.set()
        for shard in catalog.lexical_shards():
            repair_lexical(catalog, self._index, shard)
        problems = "\n".join(listing.problems[:_PROBLEMS_SHOWN])
        catalog.post_notice(Topic.IGNORE_RULES, problems or self._events.git_failure or "")

    def _update_watches(self, top_folders: list[str]) -> bool:
        """Watch the folders that a scan found. True if one is new, or git has begun or ceased to fail."""
        self._events.check_roots()
        git_was_failing = bool(self._events.git_failure)
        has_new_watch = self._events.watch(top_folders)
        return has_new_watch or git_was_failing != bool(self._events.git_failure)

    def beat_for_ever(self) -> None:
        """Show the API that changes are being watched, and look for roots that have gone or come back."""
        while True:
            self._index.record_heartbeat()
            self._events.check_roots()
            time.sleep(_HEARTBEAT_SECONDS)

    def feed_remote_workers(self) -> None:
        RemoteFeeder(self._index, self._launch.queue).feed_for_ever()

    def schedule_for_ever(self) -> None:
        """Queue jobs for whatever is pending, and pass on the API's requests for a scan."""
        catalog = self._index.open_catalog()
        queue = JobQueue(self._index)
        model = ModelBuilder(self._workspace)
        memory_scheduler = MemoryScheduler(self._launch, queue, model)
        while self._launch.mode == "memory-only":
            memory_scheduler.sweep()
            self._ask_for_workers(queue)
            time.sleep(_IDLE_SWEEP_SECONDS)

        index_scheduler = IndexScheduler(catalog, queue, pool_size())
        last_request = catalog.pending.requested_scan()
        was_busy = False
        while True:
            self._work_marked.clear()
            request = catalog.pending.requested_scan()
            if request not in (None, last_request):
                last_request = request
                self._events.scan_needed.set()
            can_embed = catalog.vectors.has_pending() and model.ensure_built()
            if self.inspector.lacks_model:
                model.ensure_built()
            pause = _IDLE_SWEEP_SECONDS
            has_files = catalog.pending.has_files() or catalog.graph.without_references(limit=1)
            if can_embed or has_files or catalog.vectors.shards_needing_a_base() or catalog.fresh.shards_to_fold():
                may_run_short = index_scheduler.sweep(can_embed)
                pause = _BUSY_SWEEP_SECONDS if may_run_short else _FULL_SWEEP_SECONDS
                was_busy = True
            elif was_busy:
                was_busy = False
                catalog.release_memory()
            memory_scheduler.sweep()
            self._ask_for_workers(queue)
            self._work_marked.wait(pause if request is None else min(pause, _BUSY_SWEEP_SECONDS))

    def _ask_for_workers(self, queue: JobQueue) -> None:
        ask_for_workers(self._index, waiting_jobs=queue.huey.pending_count(), taken_jobs=len(queue.taken_jobs()))
