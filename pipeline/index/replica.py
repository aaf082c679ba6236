"""What workers have published, as the API reads it. A request never waits for an indexer."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple

from zstandard import ZstdError

from ..database import is_damage, snapshot
from ..errors import VectrError
from ..throttle import Throttled
from ..workspace import Workspace
from . import backlog
from .folder import IndexFolder
from .health import Health
from .progress import read_progress
from .word_files import PARTS, DamagedWordsError, checked_documents
from .word_reader import WordShard
from .word_schema import is_panic

if TYPE_CHECKING:
    from .vector_replica import VectorReplica

_IDLE_SECONDS = 1.0

log = logging.getLogger(__name__)


class DamagedIndexError(VectrError):
    status, code = 503, "index_damaged"

    def __init__(self) -> None:
        super().__init__("Part of the index is damaged, and is being rebuilt. Ask again in a few seconds.")


@dataclass(frozen=True)
class View:
    """One consistent reading of the catalog, with word shards that are at least as new."""

    db: Connection
    workspace: Workspace
    chunk_shards: list[WordShard]
    file_shards: list[WordShard]
    vectors: "VectorReplica | None"
    report_stale: Callable[[int], None]
    health: Health
    # How many word shards are left out.
    damaged_shards: int


class _OpenShard(NamedTuple):
    generation: int
    chunks: WordShard
    files: WordShard
    # Tantivy maps the files, so damage that comes after opening changes its answers too.
    check_files: Callable[[], object]


def _open_shard(folder: Path, generation: int) -> _OpenShard:
    check_files = Throttled(lambda: [checked_documents(folder / part) for part in PARTS])
    return _OpenShard(generation, WordShard(folder, "chunks"), WordShard(folder, "files"), check_files)


class Replica:
    def __init__(self, workspace: Workspace, index: IndexFolder) -> None:
        self.workspace = workspace
        self.index = index
        self.health = Health(workspace, index)
        self.vectors: VectorReplica | None = None
        self._spare_connections: SimpleQueue[Connection] = SimpleQueue()
        self._word_shards: dict[int, _OpenShard] = {}
        self._reopening = threading.Lock()
        self._stale_files: SimpleQueue[int] = SimpleQueue()
        self._wake = threading.Event()

    @contextmanager
    def catalog(self) -> Iterator[Connection]:
        with self._noticing_damage():
            try:
                db = self._spare_connections.get_nowait()
            except Empty:
                db = self.index.connect(read_only=True)
            try:
                with snapshot(db):
                    yield db
            finally:
                self._spare_connections.put(db)

    @contextmanager
    def _noticing_damage(self) -> Iterator[None]:
        try:
            yield
        except VectrError:
            raise
        except BaseException as error:
            # Tantivy's own errors are ValueErrors. Opening the shards again checks their files.
            if isinstance(error, ValueError) or is_panic(error):
                self._word_shards = {}
            if is_panic(error) or isinstance(error, ZstdError) or is_damage(error):
                log.warning("The index could not be read: %s", error)
                self.index.suspect()
                raise DamagedIndexError from error
            raise

    @contextmanager
    def view(self) -> Iterator[View]:
        with self.catalog() as db:
            published = db.execute("SELECT id, generation FROM shards WHERE generation > 0").fetchall()
            shards = list(filter(None, (self._word_shard(number, generation) for number, generation in published)))
            chunk_shards, file_shards = [each.chunks for each in shards], [each.files for each in shards]
            try:
                yield View(
                    db,
                    self.workspace,
                    chunk_shards,
                    file_shards,
                    self.vectors,
                    self._report_stale,
                    self.health,
                    damaged_shards=len(published) - len(shards),
                )
            finally:
                # A view can linger in a reference cycle, and each old shard would keep two threads and its files.
                chunk_shards.clear()
                file_shards.clear()

    def _word_shard(self, number: int, generation: int) -> _OpenShard | None:
        """The shard at that generation or later. None while it is damaged; the others answer meanwhile."""
        with self._reopening:
            shard = self._word_shards.get(number)
            try:
                if shard is None or shard.generation < generation:
                    shard = self._word_shards[number] = _open_shard(self.index.shard(number), generation)
                else:
                    shard.check_files()
            except (DamagedWordsError, ValueError) as error:
                log.warning("Word shard %d is left out of an answer: %r", number, error)
                self._word_shards.pop(number, None)
                self.index.suspect()
                return None
            return shard

    def _report_stale(self, file: int) -> None:
        """Have the file queued, off the request's path."""
        self._stale_files.put(file)
        self._wake.set()

    def holds_every_vector(self, db: Connection) -> bool:
        """Whether the copy has caught up with the catalog. If not, it starts to."""
        if self.vectors is None or self.vectors.behind(db):
            self._wake.set()
            return False
        return True

    def keep_up(self) -> None:
        """Run for ever, in a thread of its own."""
        while True:
            try:
                self.catch_up()
            except Exception:
                log.exception("The replica could not catch up; trying again.")
            self._wake.wait(_IDLE_SECONDS)
            self._wake.clear()

    def catch_up(self) -> None:
        if stale := [self._stale_files.get() for _ in range(self._stale_files.qsize())]:
            with closing(self.index.connect()) as db:
                backlog.mark_edited(db, stale)
        # A model that was built again under its old name may have other weights.
        if self.vectors and self.index.model.fingerprint() not in (None, self.vectors.embedder.manifest.fingerprint):
            self.vectors = None
        if self.vectors is None:
            with self.catalog() as db:
                progress = read_progress(db)
            # Loading the model takes a second of CPU, which the first tier needs more.
            if not (progress.searchable and progress.vectors_total and self.index.model.manifest()):
                return
            from .vector_replica import VectorReplica

            self.vectors = VectorReplica(self.index)
        self.vectors.catch_up()
