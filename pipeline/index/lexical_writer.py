"""Writing a shard's lexical index."""

import posixpath
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import tantivy

from ..languages import may_be_source
from ..parsing import terms_of, terms_of_words, words_of
from .documents import FileText, ParsedFile
from .lexical_schema import EVERY_DOCUMENT, MAY_BE_SOURCE, SCHEMAS
from .vocabulary import vocabulary_of

_BYTES_AT_ONCE = 500_000
# It holds a whole batch, which then is one segment.
_WRITER_HEAP_BYTES = 80_000_000


class _Addition(NamedTuple):
    file: int
    path: str
    parsed: ParsedFile
    text: FileText


class LexicalWriter:
    """The writer of both parts of a shard. The caller holds the shard's lock."""

    def __init__(self, shard_folder: Path) -> None:
        self._chunks = _open_writer(shard_folder, "chunks")
        self._files = _open_writer(shard_folder, "files")
        self._waiting: dict[int, _Addition] = {}
        self._waiting_bytes = 0

    def add(self, file: int, path: str, parsed: ParsedFile, text: FileText) -> None:
        """Add a document for each of a file's chunks, and one for the file."""
        self._waiting[file] = _Addition(file, path, parsed, text)
        self._waiting_bytes += len(text.source)
        if self._waiting_bytes > _BYTES_AT_ONCE:
            self._flush()

    def _flush(self) -> None:
        """Each step is taken for several files in a row, since it is far quicker while its tables are in the cache."""
        additions = list(self._waiting.values())
        self._waiting.clear()
        self._waiting_bytes = 0
        words, chunk_terms = zip(*map(_split, additions), strict=True) if additions else ((), ())
        vocabularies = [
            vocabulary_of(its_words, each.text.source, has_text=not each.text.is_table)
            for each, its_words in zip(additions, words, strict=True)
        ]
        chunks = [chunk for each in zip(additions, chunk_terms, strict=True) for chunk in _chunk_documents(*each)]
        files = list(map(_file_document, additions, chunk_terms, vocabularies))
        for part, documents in ((self._chunks, chunks), (self._files, files)):
            for document in documents:
                part.add_document(document)

    def remove(self, file: int) -> None:
        self._waiting.pop(file, None)
        self._chunks.delete_documents_by_term("file", file)
        self._files.delete_documents_by_term("file", file)

    def remove_all(self) -> None:
        self._waiting.clear()
        self._chunks.delete_all_documents()
        self._files.delete_all_documents()

    def commit(self) -> None:
        self._flush()
        # Most of a commit is waiting for the disk, so the two parts wait together.
        with ThreadPoolExecutor(1) as pool:
            files_commit = pool.submit(self._files.commit)
            self._chunks.commit()
            files_commit.result()

    def close(self) -> None:
        """Finish merging and free Tantivy's own locks. What is not committed is dropped."""
        try:
            self._chunks.wait_merging_threads()
        finally:
            self._files.wait_merging_threads()


def _open_writer(shard_folder: Path, part: str) -> tantivy.IndexWriter:
    (shard_folder / part).mkdir(parents=True, exist_ok=True)
    writer = tantivy.Index(SCHEMAS[part], str(shard_folder / part)).writer(_WRITER_HEAP_BYTES, num_threads=1)
    # A commit that failed or was killed leaves a file whose name its next attempt needs, and would be refused.
    writer.garbage_collect_files()
    return writer


def _split(addition: _Addition) -> tuple[set[bytes], list[str]]:
    """A file's distinct words, and the terms of each of its chunks."""
    words: set[bytes] = set()
    chunk_terms = []
    for chunk_words in map(words_of, addition.text.bodies):
        chunk_terms.append(terms_of_words(chunk_words))
        words.update(chunk_words)
    return words, chunk_terms


def _chunk_documents(addition: _Addition, chunk_terms: list[str]) -> Iterator[tantivy.Document]:
    tags = _tags(addition)
    parsed = addition.parsed
    for chunk, chunk_id, terms in zip(parsed.chunks, parsed.chunk_ids, chunk_terms, strict=True):
        document = _document(chunk_id, addition.file, tags, terms)
        if chunk.symbol:
            document.add_text("names", terms_of(chunk.symbol))
        if chunk.defines:
            qualified_name = chunk.symbol if "." in chunk.symbol else ""
            document.add_text("defines", " ".join([qualified_name, *chunk.defines]))
        yield document


def _file_document(addition: _Addition, chunk_terms: list[str], vocabulary: str) -> tantivy.Document:
    file, path, parsed, text = addition
    document = _document(file, file, _tags(addition), "" if text.is_table else " ".join(chunk_terms))
    document.add_text("vocabulary", vocabulary)
    for field, terms in text.graph_fields.items():
        document.add_text(field, terms)
    if not text.is_table:
        document.add_text("names", terms_of(" ".join(name for chunk in parsed.chunks for name in chunk.defines)))
    document.add_text("path", terms_of(posixpath.splitext(path)[0]))
    return document


def _tags(addition: _Addition) -> str:
    tags = f"{EVERY_DOCUMENT} {addition.parsed.language}"
    return f"{tags} {MAY_BE_SOURCE}" if may_be_source(addition.path) else tags


def _document(document_id: int, file: int, tags: str, terms: str) -> tantivy.Document:
    document = tantivy.Document()
    document.add_integer("id", document_id)
    document.add_integer("file", file)
    document.add_text("tags", tags)
    document.add_text("text", terms)
    return document
