"""Documents: ingesting a text, a file or a folder as chunks, and searching and deleting those by source."""

import hashlib
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...pipeline.errors import VectrError
from ...pipeline.workspace import current_signature, listed_name
from ..store import Item
from .access import FileAccess, list_folder
from .chunking import ChunkSizes, DocumentChunk, chunk_sections
from .formats import UnreadableError, plain_sections
from .groups import GroupedCollection, Groups, KnowledgeResults

# A folder is written in batches of about this many chunks, so that other writers get their turns.
_BATCH_CHUNKS = 2_000
_NO_TEXT = "it holds no text"


class Ingested(msgspec.Struct, kw_only=True):
    """What an ingest did."""

    # In chunks.
    added: int = 0
    kept: int = 0
    removed: int = 0
    source: str
    # Of a folder's files: how many were ingested, those skipped with the reason, and how many there was no time for.
    files: int | None = None
    skipped: dict[str, str] = msgspec.field(default_factory=dict)
    files_left: int = 0
    vectors_owed: int = 0


class Passage(msgspec.Struct):
    """A chunk that a search has found."""

    source: str
    position: str
    # Its number within the source, from 1, and how many the source has.
    chunk: int
    chunks: int
    heading: str
    score: float
    text: str


class _SourceDetails(msgspec.Struct):
    """What is stored about a source, beside its name."""

    chunks: int = 0
    # The folder with which a file was ingested, and whose next ingest drops it if it is gone.
    folder: str = ""
    # While a file and the chunk sizes give this, it need not be read again.
    stamp: str = ""


class _ChunkDetails(msgspec.Struct):
    """What is stored about a chunk, beside its text: where it lies in its source."""

    number: int
    position: str


class _Document(NamedTuple):
    """A source's new content. With no chunks, storing it removes the source."""

    source: str
    chunks: list[DocumentChunk]
    folder: str = ""
    stamp: str = ""


class Documents(GroupedCollection):
    """The documents of the knowledge base, as chunks grouped by source. Ingesting a source again replaces it."""

    collection = "knowledge/chunks"

    def ingest_text(self, text: str, source: str, sizes: ChunkSizes) -> Ingested:
        """Ingest a plain text. With no source it gets one of its own, so that it replaces no other text."""
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        source = source or f"text-{hashlib.sha256(text.encode()).hexdigest()[:10]}"
        return self._ingest_one(_Document(source, chunk_sections(plain_sections(text), sizes)))

    def ingest_file(self, path: Path, access: FileAccess, sizes: ChunkSizes) -> Ingested:
        """Ingest the file at a real path, which is its source."""
        known = self._sources().get(str(path), _SourceDetails())
        try:
            document = _read_document(path, access, sizes, known.folder)
            if not document.chunks:
                raise UnreadableError(_NO_TEXT)
        except UnreadableError as error:
            raise VectrError(f"{listed_name(str(path))} was not ingested: {error}.") from None
        return self._ingest_one(document)

    def ingest_folder(
        self,
        folder: Path,
        access: FileAccess,
        sizes: ChunkSizes,
        seconds: float,
        on_progress: Callable[[int, int], None],
    ) -> Ingested:
        """Ingest a folder's documents, and drop those that it no longer has.

        After `seconds` it reads no more. Unchanged files are not read again, so another call goes on from there.
        `on_progress` is told how many files are done, and of how many.
        """
        deadline = time.monotonic() + seconds
        listing = list_folder(folder)
        sources = self._sources()
        result = Ingested(source=listed_name(str(folder)))

        def skip(path: Path, reason: str) -> None:
            result.skipped[listed_name(str(path.relative_to(folder)))] = reason

        wanted = []
        for path, skip_reason in listing.items():
            if skip_reason:
                skip(path, skip_reason)
            else:
                wanted.append(path)
        gone = [name for name, known in sources.items() if known.folder == result.source and Path(name) not in listing]
        batch = [_Document(name, chunks=[]) for name in gone]

        files_unchanged = 0
        files_read = 0
        for number, path in enumerate(wanted):
            on_progress(number, len(wanted))
            known = sources.get(str(path), _SourceDetails())
            if known.folder and known.stamp == _stamp(path, sizes):
                files_unchanged += 1
                result.kept += known.chunks
            elif files_read and time.monotonic() > deadline:
                result.files_left += 1
            else:
                try:
                    document = _read_document(path, access, sizes, known.folder or result.source)
                except UnreadableError as error:
                    skip(path, str(error))
                else:
                    batch.append(document)
                    if document.chunks:
                        files_read += 1
                    else:
                        skip(path, _NO_TEXT)
            if sum(len(each.chunks) for each in batch) >= _BATCH_CHUNKS:
                self._store(batch, result)
                batch = []
        self._store(batch, result)
        on_progress(len(wanted), len(wanted))
        result.files = files_unchanged + files_read
        return self._finish(result)

    def search(self, text: str, limit: int) -> KnowledgeResults[Passage]:
        """The passages that best match a query."""
        found = self._search(text, limit)
        passages = []
        for chunk, source, score in found.hits:
            details = msgspec.convert(chunk.details, _ChunkDetails)
            passage = Passage(
                source=source.text,
                position=details.position,
                chunk=details.number,
                chunks=msgspec.convert(source.details, _SourceDetails).chunks,
                heading=chunk.heading,
                score=round(score, 3),
                text=chunk.text,
            )
            passages.append(passage)
        return KnowledgeResults(passages, found.is_lexical_only)

    def delete(self, names: Sequence[str]) -> tuple[list[str], int]:
        """Erase a source, or all those of an ingested folder. Returns the sources, and how many chunks they had.

        `names` are the ways to read what the caller typed. The first that is a source or such a folder counts.
        """
        sources = self._sources_named(names)
        if not sources:
            return [], 0
        with self.memory.store.writing() as stored:
            groups = self._groups(stored)
            return sources, sum(_erase_source(groups, source) for source in sources)

    def _sources(self) -> dict[str, _SourceDetails]:
        with self.memory.store.reading() as stored:
            names = self._groups(stored).names.find()
        return {source.text: msgspec.convert(source.details, _SourceDetails) for source in names}

    def _sources_named(self, names: Sequence[str]) -> list[str]:
        sources = self._sources()
        for name in names:
            if not name:
                continue
            if name in sources:
                return [name]
            if in_folder := [source for source, details in sources.items() if details.folder == name]:
                return in_folder
        return []

    def _ingest_one(self, document: _Document) -> Ingested:
        result = Ingested(source=document.source)
        self._load_model()
        self._store([document], result)
        return self._finish(result)

    def _store(self, documents: Iterable[_Document], result: Ingested) -> None:
        """Write the documents in one transaction, and add their counts of chunks to `result`."""
        with self.memory.store.writing() as stored:
            groups = self._groups(stored)
            for document in documents:
                if document.chunks:
                    _replace_chunks(groups, document, result)
                else:
                    result.removed += _erase_source(groups, document.source)

    def _finish(self, result: Ingested) -> Ingested:
        self._embed_if_few(result.added)
        result.vectors_owed = self.pending_vectors()
        return result


def _read_document(path: Path, access: FileAccess, sizes: ChunkSizes, folder: str) -> _Document:
    stamp = _stamp(path, sizes)  # From before the read, so that a racing write shows next time.
    return _Document(str(path), chunk_sections(access.read(path), sizes), folder, stamp)


def _stamp(path: Path, sizes: ChunkSizes) -> str:
    return f"{current_signature(str(path))} {sizes.size} {sizes.overlap}"


def _replace_chunks(groups: Groups, document: _Document, result: Ingested) -> None:
    """Make a source's chunks those of the document. A chunk that keeps its text keeps its vector, even if it moved."""
    source = groups.get_or_create(document.source)
    source.details = _SourceDetails(len(document.chunks), document.folder, document.stamp)
    groups.names.put(source)

    # By text and heading. Each list has its oldest item last, so that it is reused first.
    unclaimed: dict[tuple[str, str], list[Item]] = defaultdict(list)
    for item in groups.items.load(sorted(groups.member_ids(source), reverse=True)):
        unclaimed[item.text, item.heading].append(item)

    for number, chunk in enumerate(document.chunks, 1):
        if same := unclaimed.get((chunk.text, chunk.heading)):
            item = same.pop()
            result.kept += 1
        else:
            item = Item(secrets.token_hex(8), chunk.text, chunk.heading)
            result.added += 1
        details = msgspec.to_builtins(_ChunkDetails(number, chunk.position))
        if item.details != details:
            item.details = details
            groups.put(source, item)
    result.removed += groups.items.delete(item.id for items in unclaimed.values() for item in items)


def _erase_source(groups: Groups, name: str) -> int:
    """Erase a source, if it is there. Returns how many chunks it had."""
    source = groups.get(name)
    return groups.erase(source) if source else 0
