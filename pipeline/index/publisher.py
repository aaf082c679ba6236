"""Making pending files searchable: edits in the fresh shard, and the backlog in the files' own shards.

Whatever takes long here stops for edits as it goes, so an edit waits for no batch, commit or merge.
"""

import re
import time
from collections.abc import Callable, Iterator, Set
from concurrent import futures
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache, wraps
from typing import ParamSpec, TypeVar

from filelock import Timeout

from .. import system
from ..workspace import FileContent, Skip, Verdict, Workspace, read_file
from .catalog import Catalog
from .catalog_batches import FileOutcome, PendingFile
from .catalog_files import READ_VERDICTS
from .catalog_fresh import FRESH_SHARD
from .catalog_pending import NO_REVISION
from .documents import parse_file
from .folder import IndexFolder
from .integrity import is_lexical_valid, reset_lexical, stamp_generation
from .lexical_writer import LexicalWriter

# It gets a file's id, and surrounds its parse.
WhileParsing = Callable[[int], AbstractContextManager[object]]
# Opens a shard's writer at its first call. A batch that changes no text needs none.
_Writer = Callable[[], LexicalWriter]

_CRASHES_BEFORE_FALLBACK = 2
_EDIT_CHECK_SECONDS = 0.015
# Windows's errors for a file that is open elsewhere, in both of the ways that Tantivy words them.
_BUSY_FILE = re.compile(r"(code:|os error) (5|32)\b")

P = ParamSpec("P")
T = TypeVar("T")


def _retried_while_busy(write: Callable[P, T]) -> Callable[P, T]:
    """On Windows a commit fails while another process is opening the shard. That is no failure of the index."""

    @wraps(write)
    def retried(*args: P.args, **kwargs: P.kwargs) -> T:
        def attempt() -> T:
            try:
                return write(*args, **kwargs)
            except ValueError as error:
                if not system.CAN_MOVE_OPEN_FILES and _BUSY_FILE.search(str(error)):
                    raise PermissionError(str(error)) from error
                raise

        return system.retry_while_busy(attempt)

    return retried


class Publisher:
    """Writes the lexical shards, and then the catalog."""

    def __init__(self, workspace: Workspace, index: IndexFolder, catalog: Catalog, while_parsing: WhileParsing) -> None:
        self._workspace = workspace
        self._index = index
        self._catalog = catalog
        self._while_parsing = while_parsing
        self._next_edit_check = 0.0

    def publish_edits(self) -> None:
        """Publish the edits that are pending, once any other worker has finished with its own."""
        with self._index.shard_lock(FRESH_SHARD):
            self._publish_edits()

    @_retried_while_busy
    def publish_backlog(self) -> bool:
        """Publish one batch, of the shard that needs it most and has no other writer. False if there is none."""
        for shard in self._catalog.batches.shards_with_backlog():
            with ExitStack() as stack:
                try:
                    stack.enter_context(self._index.shard_lock(shard).acquire(blocking=False))
                except Timeout:
                    continue
                with self._writing(shard) as writer:
                    outcomes = []
                    for file in self._catalog.batches.next_batch(shard):
                        outcomes.append(self._index_file(file, writer))
                        self._serve_edits()
                    self._commit(shard, outcomes, writer)
                return True
        return False

    @_retried_while_busy
    def fold(self, shard: int, also: Set[int] = frozenset()) -> None:
        """Write a shard's fresh files to the shard itself, from the catalog's text. `also` names more to write anew."""
        catalog = self._catalog
        with self._index.shard_lock(shard), self._writing(shard) as writer:
            fresh = catalog.fresh.of_shard(shard)
            # By id: the path, if it is still indexed, and whether it was cut by lines.
            files: dict[int, tuple[str | None, bool]] = dict.fromkeys(also, (None, False))
            if also:
                indexed = catalog.files.in_shard(shard)
                files |= {each.id: (each.path, bool(each.fallback)) for each in indexed if each.id in also}
            files |= {each.id: (each.path, each.is_by_lines) for each in fresh}
            if not files:
                return
            for file, (path, is_by_lines) in sorted(files.items()):
                writer().remove(file)
                if path is not None:
                    parsed, text = parse_file(file, path, catalog.files.text(file), crashes_parser=is_by_lines)
                    writer().add(file, path, parsed, text)
                    if parsed.fallback and not is_by_lines:  # Parsing was too slow this time, so the chunks differ.
                        catalog.pending.request_reparse(path)
                self._serve_edits()
            self.serving_edits(writer().commit)
            catalog.fresh.record_fold(shard, fresh)
            stamp_generation(catalog, self._index, shard)

    @_retried_while_busy
    def withdraw(self, shard: int) -> None:
        """Unpublish the shard's pending files whose text has changed. Nothing is parsed, so they stay pending."""
        outcomes = []
        for file in self._catalog.batches.published_files(shard):
            reading = self._read(file)
            if reading is None or reading.skip:
                outcomes.append(FileOutcome(file, reading, digest=None, is_rewritten=True))
            elif reading.digest != file.digest:
                # A revision that never matches keeps the file pending.
                still_pending = file._replace(revision=NO_REVISION)
                outcomes.append(FileOutcome(still_pending, reading=None, digest=None, is_rewritten=True))
        if not outcomes:
            return
        with self._index.shard_lock(shard), self._writing(shard) as writer:
            for outcome in outcomes:
                writer().remove(outcome.file.id)
            self._commit(shard, outcomes, writer)

    def serving_edits(self, work: Callable[[], object]) -> None:
        """Do work that cannot be interrupted on another thread, and publish edits on this one meanwhile."""
        with futures.ThreadPoolExecutor(1) as pool:
            done = pool.submit(work)
            while not futures.wait([done], timeout=_EDIT_CHECK_SECONDS).done:
                self._serve_edits()
        done.result()

    def _serve_edits(self) -> None:
        """Publish any edits that no other worker is at. It costs nothing if it has just looked."""
        if time.monotonic() < self._next_edit_check:
            return
        if self._catalog.pending.has_edits():
            with suppress(Timeout), self._index.shard_lock(FRESH_SHARD).acquire(blocking=False):
                self._publish_edits()
        self._next_edit_check = time.monotonic() + _EDIT_CHECK_SECONDS

    @_retried_while_busy
    def _publish_edits(self) -> None:
        with self._writing(FRESH_SHARD) as writer:
            outcomes = [self._index_file(file, writer) for file in self._catalog.batches.next_edits()]
            if rewritten := {outcome.file.id for outcome in outcomes if outcome.is_rewritten}:
                for file in set(self._catalog.fresh.take_folded()) - rewritten:
                    writer().remove(file)
            self._commit(FRESH_SHARD, outcomes, writer)

    def _index_file(self, file: PendingFile, writer: _Writer) -> FileOutcome:
        reading = self._read(file)
        text = digest = None
        if reading and reading.skip is None:
            text = reading.text
            digest = reading.digest
            reading = reading._replace(text="")  # The batch need not hold it.
        # After an attempt that died, the lexical index may differ from the catalog whatever the digest says.
        outcome = FileOutcome(file, reading, digest, is_rewritten=file.attempted or digest != file.digest)
        if not outcome.is_rewritten:
            return outcome
        if file.version or file.attempted:
            writer().remove(file.id)
        if text is not None:
            with self._while_parsing(file.id):
                crashes_parser = file.crashes >= _CRASHES_BEFORE_FALLBACK
                outcome.parsed, file_text = parse_file(file.id, file.path, text, crashes_parser)
            writer().add(file.id, file.path, outcome.parsed, file_text)
        return outcome

    def _read(self, file: PendingFile) -> FileContent | None:
        """The file's text, or why it is skipped. None if it is gone."""
        if file.verdict == Verdict.GONE:
            return None
        if file.verdict not in READ_VERDICTS:
            return FileContent("", Skip(file.verdict))
        return read_file(self._workspace.absolute(file.path), file.path, file.verdict == Verdict.FORCE_INCLUDED)

    @contextmanager
    def _writing(self, shard: int) -> Iterator[_Writer]:
        """Write to a shard whose lock is held. The block ends once Tantivy has finished merging."""
        if not is_lexical_valid(self._catalog, self._index, shard):
            reset_lexical(self._catalog, self._index, shard)
        writer = cache(lambda: LexicalWriter(self._index.shard(shard)))
        try:
            yield writer
        finally:
            if writer.cache_info().currsize:
                self._wait_for(shard, writer().close)

    def _commit(self, shard: int, outcomes: list[FileOutcome], writer: _Writer) -> None:
        """Commit in the order that survives a kill: the mark of an attempt, the lexical index, then the catalog."""
        if rewritten := [outcome.file.id for outcome in outcomes if outcome.is_rewritten]:
            for file in set(rewritten) - self._catalog.batches.mark_attempted(rewritten):
                writer().remove(file)  # An edit has deleted it meanwhile.
            self._wait_for(shard, writer().commit)
        if outcomes:
            self._catalog.batches.commit_batch(shard, outcomes)
            stamp_generation(self._catalog, self._index, shard)

    def _wait_for(self, shard: int, work: Callable[[], None]) -> None:
        if shard == FRESH_SHARD:
            work()
        else:
            self.serving_edits(work)
