"""Writing a shard's lexical index."""

import posixpath
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tantivy

from ..languages import may_be_source
from ..parsing import terms_of
from .documents import FileTerms, ParsedFile
from .lexical_schema import EVERY_DOCUMENT, MAY_BE_SOURCE, SCHEMAS

# It holds a whole batch, which then is one segment.
_WRITER_HEAP_BYTES = 80_000_000


class LexicalWriter:
    """The writer of both parts of a shard. The caller holds the shard's lock."""

    def __init__(self, shard_folder: Path) -> None:
        self._chunks = _open_writer(shard_folder, "chunks")
        self._files = _open_writer(shard_folder, "files")

    def add(self, file: int, path: str, parsed: ParsedFile, terms: FileTerms) -> None:
        """Add a document for each of a file's chunks, and one for the file."""
        tags = f"{EVERY_DOCUMENT} {parsed.language}"
        if may_be_source(path):
            tags += f" {MAY_BE_SOURCE}"
        for chunk, chunk_id, chunk_terms in zip(parsed.chunks, parsed.chunk_ids, terms.chunk_terms, strict=True):
            document = _document(chunk_id, file, tags, chunk_terms)
            if chunk.symbol:
                document.add_text("names", terms_of(chunk.symbol))
            if chunk.defines:
                qualified_name = chunk.symbol if "." in chunk.symbol else ""
                document.add_text("defines", " ".join([qualified_name, *chunk.defines]))
            self._chunks.add_document(document)

        document = _document(file, file, tags, "" if terms.is_table else " ".join(terms.chunk_terms))
        document.add_text("vocabulary", terms.vocabulary)
        for field, text in terms.graph_fields.items():
            document.add_text(field, text)
        if not terms.is_table:
            document.add_text("names", terms_of(" ".join(name for chunk in parsed.chunks for name in chunk.defines)))
        document.add_text("path", terms_of(posixpath.splitext(path)[0]))
        self._files.add_document(document)

    def remove(self, file: int) -> None:
        self._chunks.delete_documents_by_term("file", file)
        self._files.delete_documents_by_term("file", file)

    def remove_all(self) -> None:
        self._chunks.delete_all_documents()
        self._files.delete_all_documents()

    def commit(self) -> None:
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


def _document(document_id: int, file: int, tags: str, terms: str) -> tantivy.Document:
    document = tantivy.Document()
    document.add_integer("id", document_id)
    document.add_integer("file", file)
    document.add_text("tags", tags)
    document.add_text("text", terms)
    return document
