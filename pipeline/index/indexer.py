"""Bringing the index up to date with the disk.

`scan` marks the files that differ as pending. `publish` parses a batch of them, and makes it searchable. References
and vectors come later. The daemon spreads these steps over its processes, and `run` does them all in this one.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import cache
from typing import Self

from .. import parsing
from ..workspace import FileContent, Listing, Skip, Verdict, Workspace, read_file
from .catalog_files import READ_VERDICTS
from .catalog_pending import NO_REVISION, FileChange, FileOutcome, PendingFile, Urgency, find_changes
from .documents import parse_file
from .folder import IndexFolder
from .integrity import is_lexical_valid, reset_lexical, stamp_generation
from .lexical_writer import LexicalWriter
from .vector_base import rebuild_base
from .vectors import VectorFiller

# More changes at once than this, as in a branch switch, are backlog.
_MOST_EDITS = 25
_CRASHES_BEFORE_FALLBACK = 2
_CHUNKS_PER_BATCH = 500
FILES_PER_REFERENCES_BATCH = 400


class Indexer:
    """Writes a workspace's index, through a catalog connection of its own. A `with` block closes that.

    Every step is safe to run twice, and to kill at any point: whatever it does not finish stays pending.
    """

    def __init__(self, workspace: Workspace, index: IndexFolder) -> None:
        self.workspace = workspace
        self.index = index
        self.catalog = index.open_catalog()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.catalog.close()

    def run(self) -> None:
        """Index the workspace to the end. It gets vectors too, if the model is built."""
        self.scan()
        self.publish_all()
        self.add_all_references()
        self.embed_all()

    # Scanning.

    def scan(self, on_listed: Callable[[Listing], None] = lambda listing: None) -> Listing:
        """Compare the whole workspace with the catalog. `on_listed` is called before the scan counts as done."""
        requested = self.catalog.pending.requested_scan()
        listing = self.mark_all_changes(as_backlog=requested is not None)
        on_listed(listing)
        if requested is not None:
            self.catalog.pending.finish_scan(requested)
        return listing

    def mark_all_changes(self, as_backlog: bool) -> Listing:
        """Make every file that differs from the catalog pending."""
        known = self.catalog.pending.known_files()
        listing = Listing(self.workspace)
        if not self.catalog.shards():
            self.catalog.create_shards(len(listing.files))
        self._mark(find_changes(known, listing.files), as_backlog=as_backlog, from_events=False)
        return listing

    def scan_paths(self, touched: Collection[str]) -> None:
        """Compare with the catalog just the files and folders that file events have named."""
        known = self.catalog.pending.known_files(under=touched)
        on_disk = Listing(self.workspace, touched).files
        self._mark(find_changes(known, on_disk, touched), as_backlog=False, from_events=bool(touched))

    def _mark(self, changes: list[FileChange], as_backlog: bool, from_events: bool) -> None:
        if not changes:
            return
        urgency = Urgency.BACKLOG if as_backlog or len(changes) > _MOST_EDITS else Urgency.EDIT
        self.catalog.pending.mark_changes(changes, urgency, len(self.catalog.shards()), from_events)

    # Publishing.

    def publish_all(self) -> None:
        for shard in self.catalog.shards():
            for urgency in Urgency:
                while files := self.catalog.pending.next_batch(urgency, shard):
                    self.publish(shard, files)

    def publish(
        self,
        shard: int,
        files: list[int],
        should_yield: Callable[[], bool] = lambda: False,
        while_parsing: Callable[[int], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        """Read and parse a batch of one shard's files, and commit it.

        `should_yield` can end the batch after any file. `while_parsing` gets each file's id, and surrounds its parse.
        """
        with self._writing(shard) as writer:
            outcomes = []
            for file in self.catalog.pending.load(files):
                outcomes.append(self._index_file(file, writer, while_parsing))
                if should_yield():
                    break
            self._commit(shard, outcomes, writer)

    def _index_file(
        self,
        file: PendingFile,
        writer: Callable[[], LexicalWriter],
        while_parsing: Callable[[int], AbstractContextManager[object]],
    ) -> FileOutcome:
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
        if file.attempted or file.digest:
            writer().remove(file.id)
        if text is not None:
            with while_parsing(file.id):
                crashes_parser = file.crashes >= _CRASHES_BEFORE_FALLBACK
                outcome.parsed, terms = parse_file(file.id, file.path, text, crashes_parser)
            writer().add(file.id, file.path, outcome.parsed, terms)
        return outcome

    def withdraw(self, shard: int, files: list[int]) -> None:
        """Unpublish those of the pending files whose text has changed. Nothing is parsed, so they stay pending."""
        outcomes = []
        for file in self.catalog.pending.load(files):
            reading = self._read(file)
            if reading is None or reading.skip:
                outcomes.append(FileOutcome(file, reading, digest=None, is_rewritten=True))
            elif reading.digest != file.digest:
                # A revision that never matches keeps the file pending.
                still_pending = file._replace(revision=NO_REVISION)
                outcomes.append(FileOutcome(still_pending, reading=None, digest=None, is_rewritten=True))
        if not outcomes:
            return
        with self._writing(shard) as writer:
            for outcome in outcomes:
                writer().remove(outcome.file.id)
            self._commit(shard, outcomes, writer)

    def _read(self, file: PendingFile) -> FileContent | None:
        """The file's text, or why it is skipped. None if it is gone."""
        if file.verdict == Verdict.GONE:
            return None
        if file.verdict not in READ_VERDICTS:
            return FileContent("", Skip(file.verdict))
        return read_file(self.workspace.absolute(file.path), file.path, file.verdict == Verdict.FORCE_INCLUDED)

    @contextmanager
    def _writing(self, shard: int) -> Iterator[Callable[[], LexicalWriter]]:
        """Hold a shard's lock, and give a function that opens its writer. A batch that changes no text needs none."""
        with self.index.shard_lock(shard), ExitStack() as stack:
            if not is_lexical_valid(self.catalog, self.index, shard):
                reset_lexical(self.catalog, self.index, shard)

            @cache
            def writer() -> LexicalWriter:
                return stack.enter_context(closing(LexicalWriter(self.index.shard(shard))))

            yield writer

    def _commit(self, shard: int, outcomes: list[FileOutcome], writer: Callable[[], LexicalWriter]) -> None:
        """Commit in the order that survives a kill: the mark of an attempt, the lexical index, then the catalog."""
        if rewritten := [outcome.file.id for outcome in outcomes if outcome.is_rewritten]:
            self.catalog.pending.mark_attempted(rewritten)
            writer().commit()
        if outcomes:
            self.catalog.pending.commit_batch(shard, outcomes)
            stamp_generation(self.catalog, self.index, shard)

    # References.

    def add_all_references(self) -> None:
        while files := self.catalog.graph.without_references(FILES_PER_REFERENCES_BATCH):
            self.add_references(files)

    def add_references(self, files: list[int], should_yield: Callable[[], bool] = lambda: False) -> None:
        """Work out what the names in some published files refer to. `should_yield` can end that after any file."""
        graph = self.catalog.graph
        with self.catalog.snapshot():
            published = graph.files_with_ids(files)
            contents = graph.contents(published)
        references = {}
        for file in published:
            code = contents[file.id].text()
            references[file] = parsing.extract_references(file.declared_language(code), code, contents[file.id].facts())
            if should_yield():
                break
        graph.store_references(references)

    # Vectors.

    def embed_all(self, embed: Callable[[list[str]], list[bytes]] | None = None) -> None:
        """Compute every pending vector, and build the bases that are due. Does nothing until the model is built.

        `embed` stands in for the model, and returns packed vectors.
        """
        manifest = self.index.model.manifest()
        if manifest is None:
            return
        filler = VectorFiller(self.index.model, manifest)
        while files := self.catalog.vectors.next_batch(_CHUNKS_PER_BATCH)[0]:
            if embed is None:
                filler.fill(self.catalog, files)
                continue
            batch = filler.gather(self.catalog, files)
            vectors = embed(list(batch.missing.values())) if batch.missing else []
            filler.publish(self.catalog, batch, dict(zip(batch.missing, vectors, strict=True)))
        for shard in self.catalog.vectors.shards_needing_a_base():
            self.rebuild_base(shard)

    def rebuild_base(self, shard: int) -> None:
        """Fold a shard's tail of vectors into a new base, if one is due."""
        rebuild_base(self.catalog, self.index, shard)
