"""Searching the lexical shards by BM25, as if they were one index."""

import copy
import math
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from itertools import compress, groupby, islice, repeat
from pathlib import Path
from typing import NamedTuple, Self, cast

import tantivy
from tantivy import FieldType, Occur, Query

from ..parsing import identifier_term
from .catalog_files import file_of
from .catalog_fresh import FRESH_SHARD
from .lexical_files import verify_part
from .lexical_schema import EVERY_DOCUMENT, MAY_BE_SOURCE, SCHEMAS
from .subwords import containing_pattern, subword_patterns
from .vocabulary import HAS_LONG_WORD, WordPiece

# A search's limit sets the size of a buffer, so one for every match starts with a small one.
_FIRST_LIMIT = 200
_LEAST_PER_SHARD = 20
# As many as one reply can list.
_ENOUGH_DOCUMENTS = 50
_SHORTEST_RANGE = 32
# For more files, a search first asks without its filter for several times as many documents as it wants.
_MOST_FILES_FILTERED_AT_ONCE = 2_000
_ASKED_FOR_EACH_WANTED = 2
_ENOUGH_OF_THE_WANTED = 0.25
_MOST_DOCUMENTS_FOR_ONE_THREAD = 300_000
# A shorter piece is in too many words to narrow anything.
_SHORTEST_PIECE = 3

# Tantivy lets go of the interpreter's lock, so the shards of a large index are searched side by side.
_pool = ThreadPoolExecutor(min(8, os.cpu_count() or 1), thread_name_prefix="lexical")


class LexicalShard:
    """One part of a shard, as it was at the moment of opening."""

    def __init__(self, shard_folder: Path, part: str) -> None:
        verify_part(shard_folder / part)
        index = tantivy.Index.open(str(shard_folder / part))
        index.config_reader("manual")
        self._schema = SCHEMAS[part]
        self._condition: tuple[Occur, Query] | None = None
        self.searcher = index.searcher()
        self.size = self.searcher.doc_freq("tags", EVERY_DOCUMENT)
        # How many documents have a term in a field.
        self.frequency = lru_cache(maxsize=2_000)(self.searcher.doc_freq)

    def narrowed(self, occur: Occur, files: list[int]) -> Self:
        """The same shard with only these files' documents, or without them."""
        narrowed = copy.copy(self)
        narrowed._condition = occur, Query.const_score_query(Query.term_set_query(self._schema, "file", files), 0)
        return narrowed

    def _visible(self, query: Query) -> Query:
        return Query.boolean_query([(Occur.Must, query), self._condition]) if self._condition else query

    def search(self, query: Query, limit: int) -> dict[int, float]:
        """The best documents' scores, by their ids."""
        hits = self.searcher.search(self._visible(query), limit, count=False).hits
        ids = cast(list[int], self.searcher.fast_field_values("id", [address for _, address in hits]))
        return dict(zip(ids, (score for score, _ in hits), strict=True))

    def matching(self, query: Query) -> list[int]:
        """The ids of all the documents that match."""
        query = self._visible(query)
        hits = self.searcher.search(query, _FIRST_LIMIT, count=False).hits
        if len(hits) == _FIRST_LIMIT:
            hits = self.searcher.search(query, self.size, count=False).hits
        return cast(list[int], self.searcher.fast_field_values("id", [address for _, address in hits]))

    def postings(self, field: str) -> Iterator[tuple[str, int]]:
        """Every term of a field, with the id of each document that has it."""
        for term, _ in self.searcher.terms_with_prefix(field, ""):
            for document in self.search(Query.term_query(self._schema, field, term, "basic"), self.size):
                yield term, document


class FileSet(frozenset[int]):
    """The ids of some files."""

    @cached_property
    def query(self) -> Query:
        """A query for their documents, in either part. A folder's files mostly have ids in a row, which are a range."""
        schema = SCHEMAS["files"]
        ranges, single = [], []
        for _, run in groupby(enumerate(sorted(self)), lambda each: each[1] - each[0]):
            ids = [file for _, file in run]
            if len(ids) < _SHORTEST_RANGE:
                single += ids
            else:
                ranges.append(
                    Query.range_query(schema, "file", FieldType.Integer, ids[0], ids[-1], use_inverted_index=True)
                )
        parts = [Query.term_set_query(schema, "file", single), *ranges]
        return Query.boolean_query([(Occur.Should, each) for each in parts])


def as_published(shard: LexicalShard, number: int, fresh_files: Mapping[int, list[int]]) -> LexicalShard:
    """A shard as readers see it: an edited file is in the fresh shard alone, until it is folded into its own."""
    if number == FRESH_SHARD:
        return shard.narrowed(Occur.Must, [file for files in fresh_files.values() for file in files])
    return shard.narrowed(Occur.MustNot, fresh_files[number]) if number in fresh_files else shard


class DocumentFilter(NamedTuple):
    """The documents that a search may give."""

    language: str | None = None
    files: FileSet | None = None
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
        self._is_of_chunks = part == "chunks"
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
        if only.only_source:
            is_source = Query.term_query(self._schema, "tags", MAY_BE_SOURCE, "basic")
            if only.source_files:
                is_listed = Query.term_set_query(self._schema, "file", list(only.source_files))
                is_source = Query.boolean_query([(Occur.Should, is_source), (Occur.Should, is_listed)])
            filters.append(is_source)
        # Files are spread evenly, except that a shard of fresh edits is small.
        sizes = [shard.size for shard in self._shards]
        per_shard = max(limit * max(sizes, default=0) // max(1, sum(sizes)), min(limit, _LEAST_PER_SHARD))

        def search(shard: LexicalShard, query: Query | None, count: int) -> dict[int, float]:
            return {} if query is None else self._top_of(shard, query, count, filters, only.files)

        apply = _pool.map if sum(sizes) > _MOST_DOCUMENTS_FOR_ONE_THREAD else map
        by_shard = list(apply(search, self._shards, self._queries, repeat(per_shard)))
        # One file's chunks are all in one shard, so a shard's share may be too little of a few files' matches.
        if sum(map(len, by_shard)) < min(limit // 2, _ENOUGH_DOCUMENTS):
            by_shard = [
                search(shard, query, limit) if len(found) == per_shard else found
                for shard, query, found in zip(self._shards, self._queries, by_shard, strict=True)
            ]
        scores: dict[int, float] = {}
        for found in by_shard:
            scores |= found
        return scores

    def _top_of(
        self, shard: LexicalShard, query: Query, limit: int, filters: list[Query], files: FileSet | None
    ) -> dict[int, float]:
        """One shard's best documents. Of very many files it may give fewer than `limit`, but always the best."""
        if files is None:
            return shard.search(_filtered(query, filters), limit)
        # A filter of many files costs more than the search. Mostly enough of the best of all are theirs anyway.
        if len(files) > _MOST_FILES_FILTERED_AT_ONCE:
            asked = _ASKED_FOR_EACH_WANTED * limit
            best = shard.search(_filtered(query, filters), asked)
            file_ids = map(file_of, best) if self._is_of_chunks else best
            kept = dict(islice(compress(best.items(), map(files.__contains__, file_ids)), limit))
            if len(best) < asked or len(kept) >= _ENOUGH_OF_THE_WANTED * limit:
                return kept
        return shard.search(_filtered(query, [*filters, files.query]), limit)


def _filtered(query: Query, filters: list[Query]) -> Query:
    required = [(Occur.Must, Query.const_score_query(each, 0)) for each in filters]
    return Query.boolean_query([(Occur.Must, query), *required]) if required else query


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
        if piece.is_whole and not piece.is_compound:
            required.append(Query.term_query(schema, "vocabulary", piece.as_stored(), "basic"))
        elif piece.is_whole and (term := identifier_term(piece.text)):
            places = (("text", term), ("vocabulary", piece.text))
            either = [(Occur.Should, Query.term_query(schema, field, text, "basic")) for field, text in places]
            required.append(Query.boolean_query(either))
        elif patterns := _patterns(piece):
            in_words = [(Occur.Must, Query.regex_query(schema, "vocabulary", each)) for each in patterns]
            either = [(Occur.Should, Query.boolean_query(in_words)), (Occur.Should, may_be_in_long_word)]
            required.append(Query.boolean_query(either))
    return Query.boolean_query([(Occur.Must, each) for each in required]) if required else None


def _patterns(piece: WordPiece) -> list[str]:
    """Regexes that each match a term of any file which has this part of a word."""
    if len(piece.text) < _SHORTEST_PIECE:
        return []
    if "_" in piece.text:
        return subword_patterns(piece.text)
    return [containing_pattern(piece.text, piece.signatures_regex(), piece.starts_word, piece.ends_word)]
