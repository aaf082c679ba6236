"""The index as the API reads it. A request takes a `View` from the `Replica`, and never waits for an indexer."""

import logging
import os
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from queue import Empty, SimpleQueue

import psutil
from zstandard import ZstdError

from ..database import is_damage
from ..errors import VectrError
from ..throttle import Throttled
from ..workspace import Workspace, current_signature
from .catalog import Catalog, Topic
from .catalog_files import FileRecord, IndexedFile
from .catalog_fresh import FRESH_SHARD
from .folder import IndexFolder, is_disk_full
from .lexical import LexicalShard, as_published
from .lexical_files import DamagedShardError, is_panic, verify_part
from .lexical_schema import PARTS
from .roles import FileRoles
from .vector_loader import VectorLoader
from .vectors import VectorReplica

_IDLE_SECONDS = 1.0
# The watcher's heartbeat comes every second. This leaves room for a loaded machine.
_LONGEST_SILENCE_SECONDS = 10
_SUSPENDED = (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
_ENDED = (psutil.STATUS_DEAD, psutil.STATUS_ZOMBIE)

log = logging.getLogger(__name__)


class DamagedIndexError(VectrError):
    """A request has met damage in the index."""

    status = 503
    code = "index_damaged"

    def __init__(self) -> None:
        super().__init__("Part of the index is damaged, and is being rebuilt. Ask again in a few seconds.")


class DiskState(Enum):
    """How a file on disk compares with the version that is indexed."""

    SAME = auto()
    CHANGED = auto()
    GONE = auto()


@dataclass(frozen=True)
class View:
    """One consistent reading of the catalog, with lexical shards that are at least as new."""

    catalog: Catalog
    workspace: Workspace
    chunk_shards: list[LexicalShard]
    file_shards: list[LexicalShard]
    # None while the model is not loaded.
    vectors: VectorReplica | None
    health: "IndexHealth"
    # How many lexical shards are left out.
    damaged_shards: int
    # Has a file, given by its id, indexed again.
    report_stale: Callable[[int], None]

    @cached_property
    def roles(self) -> FileRoles:
        return FileRoles(self.catalog.files, self.workspace)

    def check_on_disk(self, file: IndexedFile | FileRecord) -> DiskState:
        """Compare an indexed file with the disk, and queue it if it differs."""
        signature = current_signature(self.workspace.absolute(file.path))
        if signature == file.signature:
            return DiskState.SAME
        self.report_stale(file.id)
        return DiskState.GONE if signature is None else DiskState.CHANGED

    def is_stale(self, path: str) -> bool:
        """Whether the file at this index path has changed or gone since it was indexed. If so, it is queued."""
        file = self.catalog.files.at(path)
        return file is not None and self.check_on_disk(file) is not DiskState.SAME

    def is_model_loaded(self) -> bool:
        """Whether queries can be embedded by the model that made the index's vectors."""
        return self.vectors is not None and self.vectors.matches_catalog(self.catalog)

    def faults(self) -> list[str]:
        """What keeps the index from following the disk, each as a sentence for the user."""
        return self.health.faults(self.catalog)

    def version(self) -> Hashable:
        """A value that changes whenever the answer to a search could."""
        loaded = tuple(shard.generation for shard in self.vectors.shards.values()) if self.vectors else None
        return tuple(self.catalog.generations().items()), tuple(self.catalog.vectors.generations().items()), loaded


class _OpenShard:
    """Both parts of a shard's lexical index, at a generation or later."""

    def __init__(self, folder: Path, generation: int) -> None:
        self.generation = generation
        self.chunks = LexicalShard(folder, "chunks")
        self.files = LexicalShard(folder, "files")
        # Tantivy maps the files, so damage that comes after opening changes its answers too.
        self.verify = Throttled(lambda: [verify_part(folder / part) for part in PARTS])


class Replica:
    """The API's open connections, lexical shards and vectors, shared by its request threads."""

    def __init__(self, workspace: Workspace, index: IndexFolder, gives_back_model: bool = False) -> None:
        self.workspace = workspace
        self.index = index
        self.health = IndexHealth(workspace, index)
        self.loader = VectorLoader(index, gives_back_model)
        self._spare_catalogs: SimpleQueue[Catalog] = SimpleQueue()
        self._open_shards: dict[int, _OpenShard] = {}
        self._reopening = threading.Lock()
        self._stale_files: SimpleQueue[int] = SimpleQueue()
        self._wake = threading.Event()

    # On a request's thread.

    @contextmanager
    def view(self) -> Iterator[View]:
        with self.catalog() as catalog:
            fresh = catalog.fresh.by_shard()
            opened = {
                number: self._shard(number, generation)
                for number, generation in catalog.generations().items()
                if fresh or number != FRESH_SHARD
            }
            view = View(
                catalog=catalog,
                workspace=self.workspace,
                chunk_shards=[as_published(shard.chunks, number, fresh) for number, shard in opened.items() if shard],
                file_shards=[as_published(shard.files, number, fresh) for number, shard in opened.items() if shard],
                vectors=self.loader.vectors,
                health=self.health,
                damaged_shards=list(opened.values()).count(None),
                report_stale=self._report_stale,
            )
            try:
                yield view
            finally:
                # A view can linger in a reference cycle, and each old shard would keep two threads and its files.
                view.chunk_shards.clear()
                view.file_shards.clear()

    @contextmanager
    def catalog(self) -> Iterator[Catalog]:
        """A read-only snapshot of the catalog, for a request that needs no shard."""
        with self._noticing_damage():
            try:
                catalog = self._spare_catalogs.get_nowait()
            except Empty:
                catalog = self.index.open_catalog(read_only=True)
            try:
                with catalog.snapshot():
                    yield catalog
            finally:
                self._spare_catalogs.put(catalog)

    def has_copied_vectors(self, catalog: Catalog) -> bool:
        """Whether every vector has been copied, even if the copy was given back since. If not, copying starts."""
        if not self.loader.has_caught_up(catalog):
            self._wake.set()
            return False
        return True

    def wake_model(self) -> None:
        """Keep the model and the vectors loaded, or begin to load them again. It does not wait."""
        self.loader.wake()
        if self.loader.is_ready and self.loader.vectors is None:
            self._wake.set()

    def close_unused(self) -> None:
        """Close the connections and shards that no request is using. The next one opens them again."""
        self._open_shards = {}
        with suppress(Empty):
            while True:
                self._spare_catalogs.get_nowait().close()

    @contextmanager
    def _noticing_damage(self) -> Iterator[None]:
        try:
            yield
        except VectrError:
            raise
        except BaseException as error:
            # Tantivy's own errors are ValueErrors. Opening the shards again checks their files.
            if isinstance(error, ValueError) or is_panic(error):
                self._open_shards = {}
            if is_panic(error) or isinstance(error, ZstdError) or is_damage(error):
                log.warning("The index could not be read: %s", error)
                self.index.request_inspection()
                raise DamagedIndexError from error
            raise

    def _shard(self, number: int, generation: int) -> _OpenShard | None:
        """The shard at that generation or later. None while it is damaged; the others answer meanwhile."""
        with self._reopening:
            shard = self._open_shards.get(number)
            try:
                if shard is None or shard.generation < generation:
                    shard = self._open_shards[number] = _OpenShard(self.index.shard(number), generation)
                else:
                    shard.verify()
            except (DamagedShardError, ValueError) as error:
                log.warning("Lexical shard %d is left out of an answer: %r", number, error)
                self._open_shards.pop(number, None)
                self.index.request_inspection()
                return None
            return shard

    def _report_stale(self, file: int) -> None:
        self._stale_files.put(file)
        self._wake.set()

    # On a thread of its own.

    def keep_up(self) -> None:
        """Call `catch_up` for ever."""
        while True:
            try:
                self.catch_up()
            except Exception:
                log.exception("The replica could not catch up; trying again.")
            self._wake.wait(_IDLE_SECONDS)
            self._wake.clear()

    def catch_up(self) -> None:
        """Queue the files that requests have found stale, and load the model and any new vectors."""
        if stale := [self._stale_files.get() for _ in range(self._stale_files.qsize())]:
            with self.index.open_catalog() as catalog:
                catalog.pending.mark_edited(stale)
        with self.catalog() as catalog:
            progress, generations = catalog.progress(), catalog.vectors.generations()
        self.loader.catch_up(progress, generations)


class IndexHealth:
    """What keeps an index from following the disk, as sentences for the user.

    The reader measures most of this itself, since a stopped process or one on a full disk can post no notice.
    """

    def __init__(self, workspace: Workspace, index: IndexFolder) -> None:
        self._workspace = workspace
        self._index = index
        self._worker_statuses = Throttled(lambda: {pid: _process_status(pid) for pid in index.worker_pids()})

    def faults(self, catalog: Catalog) -> list[str]:
        """The missing roots, and the stalls."""
        missing = [f"The root {root} is missing. It is indexed again once it is back." for root in self.missing_roots()]
        return [*missing, *self.stalls(catalog)]

    def missing_roots(self) -> list[Path]:
        return [root for root in self._workspace.roots if not os.path.isdir(root)]

    def stalls(self, catalog: Catalog) -> list[str]:
        """Why indexing cannot go on, the likeliest cause first. Empty while it can."""
        causes = [self.full_disk(), catalog.notices().get(Topic.JOB_ERROR)]
        # Until a watcher has started, the index counts as not scanned, which says enough.
        if watcher := self._index.watcher_pid():
            causes += [self._stopped_watcher(watcher), self._stopped_workers(catalog)]
        return [cause for cause in causes if cause]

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

    def _stopped_workers(self, catalog: Catalog) -> str | None:
        statuses = self._worker_statuses()
        # Even one may hold a lock that all the others need.
        if suspended := [str(pid) for pid, status in statuses.items() if status in _SUSPENDED]:
            return f"Indexing workers are suspended (pid {', '.join(suspended)}). Resume them, or `vectr restart`."
        if all(status in _ENDED for status in statuses.values()) and catalog.pending.has_files():
            pool = self._index.pool_pid()
            if pool and _process_status(pool) not in (*_ENDED, *_SUSPENDED):  # It is about to start one.
                return None
            return f"No indexing worker is running. If that lasts, {self._workspace.state.log} may say why."
        return None


def _process_status(pid: int) -> str:
    try:
        return psutil.Process(pid).status()
    except (psutil.Error, ValueError, OverflowError):
        return psutil.STATUS_DEAD
