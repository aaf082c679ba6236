"""The lexical index of a shard: writing it, searching it by BM25, and checking its files.

It has two parts, each a Tantivy index: one of chunks and one of whole files.
"""

import math
import os
import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

import msgspec
import tantivy
from tantivy import Occur, Query

from ..checksums import crc32, measured
from ..languages import may_be_source
from ..parsing import terms_of
from ..workspace import is_data
from .documents import FileTerms, ParsedFile
from .vocabulary import HAS_LONG_WORD, WordPiece

PARTS = ("chunks", "files")

# Every document has this tag. Its frequency counts deleted documents too, as BM25's own total does.
_EVERY_DOCUMENT = "*"
_MAY_BE_SOURCE = "role:source"
_WRITER_HEAP_BYTES = 50_000_000
# A search's limit sets the size of a buffer, so one for every match starts with a small one.
_FIRST_LIMIT = 200
# A shorter piece is in too many words to narrow anything. Tantivy refuses a pattern with a much longer one.
_SHORTEST_PIECE = 3
_LONGEST_PIECE = 48
_SEGMENT_ENDINGS = ("idx", "pos", "term", "store", "fast", "fieldnorm")
_LONGEST_FOOTER_BYTES = 50_000
_FOOTER_MAGIC = 1337


def _schema(matched: list[str], scored: list[str], phrased: list[str]) -> tantivy.Schema:
    """Text fields hold terms that are already split. `scored` ones keep frequencies, and `phrased` ones positions."""
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", fast=True)
    builder.add_integer_field("file", indexed=True)
    for names, option in ((phrased, "position"), (scored, "freq"), (matched, "basic")):
        for name in names:
            builder.add_text_field(name, tokenizer_name="whitespace", index_option=option)
    return builder.build()


SCHEMAS = {
    "chunks": _schema(matched=["tags", "defines"], scored=["names"], phrased=["text"]),
    "files": _schema(
        matched=["tags", "vocabulary", "defines", "calls", "extends", "imports"],
        scored=["text", "names", "path"],
        phrased=[],
    ),
}


# Writing.


class LexicalWriter:
    """The writer of both parts of a shard. The caller holds the shard's lock."""

    def __init__(self, shard_folder: Path) -> None:
        self._chunks = _open_writer(shard_folder, "chunks")
        self._files = _open_writer(shard_folder, "files")

    def add(self, file: int, path: str, parsed: ParsedFile, terms: FileTerms) -> None:
        """Add a document for each of a file's chunks, and one for the file."""
        tags = f"{_EVERY_DOCUMENT} {parsed.language}"
        if may_be_source(path):
            tags += f" {_MAY_BE_SOURCE}"
        for chunk, chunk_id, chunk_terms in zip(parsed.chunks, parsed.chunk_ids, terms.chunk_terms, strict=True):
            document = _document(chunk_id, file, tags, chunk_terms)
            if chunk.symbol:
                document.add_text("names", terms_of(chunk.symbol))
            if chunk.defines:
                qualified_name = chunk.symbol if "." in chunk.symbol else ""
                document.add_text("defines", " ".join([qualified_name, *chunk.defines]))
            self._chunks.add_document(document)

        # That a word is somewhere in a table of data says little, so only its chunks are searched.
        file_terms = "" if is_data(path) else " ".join(terms.chunk_terms)
        document = _document(file, file, tags, file_terms)
        document.add_text("vocabulary", terms.vocabulary)
        for field, text in terms.graph_fields.items():
            document.add_text(field, text)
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


# Searching.


class LexicalShard:
    """One part of a shard, as it was at the moment of opening."""

    def __init__(self, shard_folder: Path, part: str) -> None:
        verify_part(shard_folder / part)
        index = tantivy.Index.open(str(shard_folder / part))
        index.config_reader("manual")
        self._schema = SCHEMAS[part]
        self.searcher = index.searcher()
        self.size = self.searcher.doc_freq("tags", _EVERY_DOCUMENT)
        # How many documents have a term in a field.
        self.frequency = lru_cache(maxsize=10_000)(self.searcher.doc_freq)

    def search(self, query: Query, limit: int) -> dict[int, float]:
        """The best documents' scores, by their ids."""
        hits = self.searcher.search(query, limit, count=False).hits
        ids = cast(list[int], self.searcher.fast_field_values("id", [address for _, address in hits]))
        return dict(zip(ids, (score for score, _ in hits), strict=True))

    def matching(self, query: Query) -> list[int]:
        """The ids of all the documents that match."""
        hits = self.searcher.search(query, _FIRST_LIMIT, count=False).hits
        if len(hits) == _FIRST_LIMIT:
            hits = self.searcher.search(query, self.size, count=False).hits
        return cast(list[int], self.searcher.fast_field_values("id", [address for _, address in hits]))

    def postings(self, field: str) -> Iterator[tuple[str, int]]:
        """Every term of a field, with the id of each document that has it."""
        for term, _ in self.searcher.terms_with_prefix(field, ""):
            for document in self.search(Query.term_query(self._schema, field, term, "basic"), self.size):
                yield term, document


class DocumentFilter(NamedTuple):
    """The documents that a search may give."""

    language: str | None = None
    # The ids of their files.
    files: Collection[int] | None = None
    # Leave out those whose paths show that they are not source, except those of these files.
    only_source: bool = False
    source_files: Collection[int] = ()
    matching: Query | None = None


class FieldQuery:
    """A search for any of some terms in one field, scored by BM25 as if all shards were one index.

    `terms` gives each its weight. A term with a space in it is a phrase, which counts the same in any document.
    """

    def __init__(self, shards: Sequence[LexicalShard], part: str, field: str, terms: Mapping[str, float]) -> None:
        self._schema = SCHEMAS[part]
        self._shards = shards
        clauses: list[list[tuple[Occur, Query]]] = [[] for _ in shards]
        statistics = TermStatistics(shards, field)
        for term, weight in terms.items():
            words = term.split(" ")
            idf = sum(map(statistics.idf, words))
            if len(words) > 1:
                query = Query.const_score_query(Query.phrase_query(self._schema, field, [*words]), weight * idf)
            else:
                query = Query.term_query(self._schema, field, term, "freq")
            for shard, of_shard in zip(shards, clauses, strict=True):
                if count := min([shard.frequency(field, word) for word in words]):
                    # Tantivy applies the shard's own IDF to a term, which this boost replaces with the global one.
                    boost = 1 if len(words) > 1 else weight * idf / _idf(shard.size, count)
                    of_shard.append((Occur.Should, Query.boost_query(query, boost)))
        self._queries = [Query.boolean_query(each) if each else None for each in clauses]

    def top(self, limit: int, only: DocumentFilter) -> dict[int, float]:
        """The scores of about `limit` of the best documents, by their ids."""
        filters = [] if only.matching is None else [only.matching]
        if only.language is not None:
            filters.append(Query.term_query(self._schema, "tags", only.language, "basic"))
        if only.files is not None:
            filters.append(Query.term_set_query(self._schema, "file", list(only.files)))
        if only.only_source:
            is_source = Query.term_query(self._schema, "tags", _MAY_BE_SOURCE, "basic")
            if only.source_files:
                is_listed = Query.term_set_query(self._schema, "file", list(only.source_files))
                is_source = Query.boolean_query([(Occur.Should, is_source), (Occur.Should, is_listed)])
            filters.append(is_source)
        required = [(Occur.Must, Query.const_score_query(each, 0)) for each in filters]
        scores: dict[int, float] = {}
        for shard, query in zip(self._shards, self._queries, strict=True):
            if query is not None:
                filtered = Query.boolean_query([(Occur.Must, query), *required]) if required else query
                scores.update(shard.search(filtered, max(1, limit // len(self._shards))))
        return scores


class TermStatistics:
    """How common the terms of one field are, over all shards."""

    def __init__(self, shards: Sequence[LexicalShard], field: str) -> None:
        self._shards = shards
        self._field = field
        self._documents = sum(shard.size for shard in shards)
        self._frequencies: dict[str, int] = {}

    def frequency(self, term: str) -> int:
        """How many documents have the term."""
        if term not in self._frequencies:
            self._frequencies[term] = sum([shard.frequency(self._field, term) for shard in self._shards])
        return self._frequencies[term]

    def idf(self, term: str) -> float:
        """The term's inverse document frequency."""
        return _idf(self._documents, self.frequency(term))


def _idf(documents: int, matching: int) -> float:
    return math.log(1 + (documents - matching + 0.5) / (matching + 0.5))


def with_pieces(pieces: Collection[WordPiece]) -> Query | None:
    """A query for the files that may hold all these pieces of words. None if they rule out no file."""
    schema = SCHEMAS["files"]
    required = []
    may_be_in_long_word = Query.term_query(schema, "vocabulary", HAS_LONG_WORD, "basic")
    for piece in pieces:
        if piece.is_whole:
            required.append(Query.term_query(schema, "vocabulary", piece.as_stored(), "basic"))
        elif len(piece.text) >= _SHORTEST_PIECE:
            start = piece.signatures_regex() + ("" if piece.starts_word else ".*")
            end = "" if piece.ends_word and len(piece.text) <= _LONGEST_PIECE else ".*"
            is_in_a_word = Query.regex_query(schema, "vocabulary", start + piece.text[:_LONGEST_PIECE] + end)
            required.append(Query.boolean_query([(Occur.Should, is_in_a_word), (Occur.Should, may_be_in_long_word)]))
    return Query.boolean_query([(Occur.Must, each) for each in required]) if required else None


# Checking a part's files before Tantivy maps them, since on a garbled one it panics or crashes.


class DamagedShardError(Exception):
    """A file of a lexical index is missing or fails its checksum."""


class _Deletes(msgspec.Struct):
    num_deleted_docs: int
    opstamp: int


class _Segment(msgspec.Struct):
    segment_id: str
    max_doc: int
    deletes: _Deletes | None

    @property
    def deleted(self) -> int:
        return self.deletes.num_deleted_docs if self.deletes else 0

    def file_names(self) -> list[str]:
        stem = self.segment_id.replace("-", "")
        names = [f"{stem}.{ending}" for ending in _SEGMENT_ENDINGS]
        if self.deletes:
            names.append(f"{stem}.{self.deletes.opstamp}.del")
        return names


class _TantivyMeta(msgspec.Struct):
    segments: list[_Segment]


class _Footer(msgspec.Struct):
    crc: int


def verify_part(folder: Path) -> int:
    """Check a part's files, and return how many documents it holds. A writer may be at work."""
    while True:
        meta = measured(f"{folder}/meta.json", _read_meta)
        if meta is None or not measured(f"{folder}/.managed.json", _is_list_of_names):
            raise DamagedShardError(folder)
        names = (name for segment in meta.segments for name in segment.file_names())
        if all(measured(f"{folder}/{name}", _matches_its_footer) for name in names):
            return sum(segment.max_doc - segment.deleted for segment in meta.segments)
        # A merge deletes files, but only after it has replaced the list.
        if measured(f"{folder}/meta.json", _read_meta) == meta:
            raise DamagedShardError(folder)


def has_our_schema(shard_folder: Path, part: str) -> bool:
    """Whether an existing part opens with our schema. No checksum covers the file that holds it."""
    try:
        tantivy.Index(SCHEMAS[part], str(shard_folder / part)).config_reader("manual")
    except ValueError as error:
        return not any(phrase in str(error) for phrase in ("Schema error", "Data corrupted"))
    return True


def is_panic(error: BaseException) -> bool:
    """Whether Tantivy has panicked. Rust's panic is no Exception, and its class cannot be imported."""
    return type(error).__name__ == "PanicException"


def has_deleted_documents(folder: Path) -> bool:
    """Whether a part has documents that are only marked as deleted. Their terms are still in its files."""
    return any(segment.deleted for segment in _segments(folder))


def remove_unused_files(folder: Path) -> None:
    """Delete what a killed writer has left in a part. No writer may be at work."""
    used = {"meta.json", ".managed.json"}
    for segment in _segments(folder):
        used.update(segment.file_names())
    for file in folder.iterdir():
        if file.name not in used and file.suffix != ".lock":
            file.unlink()


def _segments(folder: Path) -> list[_Segment]:
    meta = measured(f"{folder}/meta.json", _read_meta)
    return meta.segments if meta else []


def _read_meta(file: BinaryIO) -> _TantivyMeta | None:
    try:
        return msgspec.convert(msgspec.json.decode(file.read()), _TantivyMeta)
    except ValueError:
        return None


def _is_list_of_names(file: BinaryIO) -> bool:
    try:
        return bool(msgspec.json.decode(file.read(), type=list[str]))
    except ValueError:
        return False


def _matches_its_footer(file: BinaryIO) -> bool:
    """Check a file's CRC. Tantivy ends a file with JSON that holds it, that JSON's length, and a magic number."""
    size = file.seek(0, os.SEEK_END)
    footer_end = file.seek(max(0, size - 8))
    footer_length = int.from_bytes(file.read(4), "little")
    magic = int.from_bytes(file.read(4), "little")
    if magic != _FOOTER_MAGIC or footer_length > min(footer_end, _LONGEST_FOOTER_BYTES):
        return False
    body_length = file.seek(footer_end - footer_length)
    try:
        footer = msgspec.json.decode(file.read(footer_length), type=_Footer)
    except ValueError:
        return False
    file.seek(0)
    return crc32(file, body_length) == footer.crc
