"""Writing one word shard. The caller holds the shard's lock."""

import posixpath
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tantivy

from ..parsing import terms_of
from ..workspace import is_data
from .parsed_file import ParsedFile, Words
from .word_schema import EVERY_DOCUMENT, SCHEMAS

_HEAP_BYTES = 50_000_000


class WordWriter:
    def __init__(self, shard_folder: Path) -> None:
        self._chunks = _open(shard_folder, "chunks")
        self._files = _open(shard_folder, "files")

    def remove(self, file: int) -> None:
        self._chunks.delete_documents_by_term("file", file)
        self._files.delete_documents_by_term("file", file)

    def remove_all(self) -> None:
        self._chunks.delete_all_documents()
        self._files.delete_all_documents()

    def add(self, file: int, path: str, parsed: ParsedFile, words: Words) -> None:
        tags = f"{EVERY_DOCUMENT} {parsed.language}"
        for chunk, chunk_id, terms in zip(parsed.chunks, parsed.chunk_ids, words.chunk_terms, strict=True):
            document = _document(chunk_id, file, tags, terms)
            if chunk.symbol:
                document.add_text("names", terms_of(chunk.symbol))
            if chunk.defines:
                document.add_text("defines", " ".join([chunk.symbol if "." in chunk.symbol else "", *chunk.defines]))
            self._chunks.add_document(document)
        # That a word is somewhere in a table of data says little, so only its chunks are searched.
        document = _document(file, file, tags, "" if is_data(path) else " ".join(words.chunk_terms))
        for field, text in words.graph_fields.items():
            document.add_text(field, text)
        document.add_text("names", terms_of(" ".join(name for chunk in parsed.chunks for name in chunk.defines)))
        document.add_text("path", terms_of(posixpath.splitext(path)[0]))
        self._files.add_document(document)

    def commit(self) -> None:
        # Most of a commit is waiting for the disk, so the two wait together.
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


def _open(shard_folder: Path, part: str) -> tantivy.IndexWriter:
    (shard_folder / part).mkdir(parents=True, exist_ok=True)
    return tantivy.Index(SCHEMAS[part], str(shard_folder / part)).writer(_HEAP_BYTES, num_threads=1)


def _document(document_id: int, file: int, tags: str, terms: str) -> tantivy.Document:
    document = tantivy.Document()
    document.add_integer("id", document_id)
    document.add_integer("file", file)
    document.add_text("tags", tags)
    document.add_text("text", terms)
    return document
