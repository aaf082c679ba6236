"""Bringing the index up to date with the disk.

`scan` marks the files that differ as pending. `publisher` parses them, and makes them searchable. References
and vectors come later. The daemon spreads these steps over its processes, and `run` does them all in this one.
"""

import time
from collections.abc import Callable, Collection
from contextlib import nullcontext
from typing import Self

from .. import parsing
from ..workspace import Listing, Workspace, modified_at
from .catalog_pending import FileChange, Urgency, bytes_to_read, find_changes
from .folder import IndexFolder
from .publisher import Publisher, WhileParsing
from .vector_base import rebuild_base
from .vectors import VectorFiller

# More changes at once than this, as in a branch switch, are backlog.
_MOST_EDITS = 25
_LONG_BACKLOG_FILES = 1_000
_RECENT_SECONDS = 10
_CHUNKS_PER_BATCH = 500
FILES_PER_REFERENCES_BATCH = 400


class Indexer:
    """Writes a workspace's index, through a catalog connection of its own. A `with` block closes that.

    Every step is safe to run twice, and to kill at any point: whatever it does not finish stays pending.
    """

    def __init__(
        self, workspace: Workspace, index: IndexFolder, workers: int = 1, while_parsing: WhileParsing = nullcontext
    ) -> None:
        """A new index gets enough shards for this many `workers`."""
        self.workspace = workspace
        self.index = index
        self.catalog = index.open_catalog()
        self.publisher = Publisher(workspace, index, self.catalog, while_parsing)
        self._workers = workers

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
        started = time.time()
        known = self.catalog.pending.known_files()
        listing = Listing(self.workspace)
        if not self.catalog.shards():
            self.catalog.create_shards(
                len(listing.files), sum(map(bytes_to_read, listing.files.values())), self._workers
            )
        changes = find_changes(known, listing.files)
        if len(changes) > _LONG_BACKLOG_FILES:
            # A file that was saved just before its folder was watched has sent no event, but is an edit all the same.
            recent = {each for each in changes if modified_at(each.on_disk.signature) > started - _RECENT_SECONDS}
            if len(recent) <= _MOST_EDITS:
                self._mark(list(recent), as_backlog=False, from_events=False)
                changes = [each for each in changes if each not in recent]
        self._mark(changes, as_backlog=as_backlog, from_events=False)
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
        """Publish whatever is pending, and fold the fresh shard."""
        while self.catalog.pending.has_files():
            if self.catalog.pending.has_edits():
                self.publisher.publish_edits()
            self.publisher.publish_backlog()
        for shard in self.catalog.fresh.by_shard():
            self.publisher.fold(shard)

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

    def embed(self, filler: VectorFiller, files: list[int], should_yield: Callable[[], bool]) -> None:
        """Give these files their vectors, and publish any edit meanwhile."""
        with self.index.open_catalog() as catalog:
            self.publisher.serving_edits(lambda: filler.fill(catalog, files, should_yield))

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
        with self.index.open_catalog() as catalog:
            self.publisher.serving_edits(lambda: rebuild_base(catalog, self.index, shard))
