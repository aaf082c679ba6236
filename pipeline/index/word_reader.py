"""Searching the word shards as if they were one index."""

import math
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from .word_files import checked_documents
from .word_schema import EVERY_DOCUMENT, SCHEMAS


class WordShard:
    """One Tantivy index, as of the moment when it was opened."""

    def __init__(self, shard_folder: Path, part: str) -> None:
        checked_documents(shard_folder / part)
        index = tantivy.Index.open(str(shard_folder / part))
        index.config_reader("manual")
        self.searcher = index.searcher()
        self.size = self.searcher.doc_freq("tags", EVERY_DOCUMENT)
        self.frequency = lru_cache(maxsize=10_000)(self.searcher.doc_freq)


def _idf(documents: int, matching: int) -> float:
    return math.log(1 + (documents - matching + 0.5) / (matching + 0.5))


class FieldQuery:
    """Any of some terms in one field, scored by BM25 with the statistics of all shards together."""

    def __init__(self, shards: Sequence[WordShard], part: str, field: str, terms: Collection[str]) -> None:
        self._schema = SCHEMAS[part]
        self._shards = shards
        self.frequencies: dict[str, int] = {}
        self._clauses: list[list[tuple[Occur, Query]]] = [[] for _ in shards]
        self.rarities: dict[str, float] = {}
        documents = sum(shard.size for shard in shards)
        for term in terms:
            counts = [shard.searcher.doc_freq(field, term) for shard in shards]
            self.frequencies[term] = sum(counts)
            idf = self.rarities[term] = _idf(documents, self.frequencies[term])
            query = Query.term_query(self._schema, field, term, "freq")
            for shard, count, clauses in zip(shards, counts, self._clauses, strict=True):
                if count:
                    clauses.append((Occur.Should, Query.boost_query(query, idf / _idf(shard.size, count))))

    def top(self, limit: int, language: str | None = None, files: Collection[int] | None = None) -> dict[int, float]:
        """Scores by id, of about `limit` of the best documents."""
        filters = []
        if language is not None:
            filters.append(Query.term_query(self._schema, "tags", language, "basic"))
        if files is not None:
            filters.append(Query.term_set_query(self._schema, "file", list(files)))
        required = [(Occur.Must, Query.const_score_query(each, 0)) for each in filters]
        scores: dict[int, float] = {}
        for shard, clauses in zip(self._shards, self._clauses, strict=True):
            if not clauses:
                continue
            query = Query.boolean_query(clauses)
            if required:
                query = Query.boolean_query([(Occur.Must, query), *required])
            hits = shard.searcher.search(query, max(1, limit // len(self._shards)), count=False).hits
            ids = shard.searcher.fast_field_values("id", [address for _, address in hits])
            scores.update(zip(ids, (score for score, _ in hits), strict=True))  # pyright: ignore
        return scores


def files_with_all(
    shards: Sequence[WordShard], terms: Collection[str], limit: int, among: Collection[int] | None
) -> list[int]:
    """Files whose text has every term, up to `limit` from each shard."""
    schema = SCHEMAS["files"]
    required = [Query.term_query(schema, "text", term, "freq") for term in terms]
    if among is not None:
        required.append(Query.term_set_query(schema, "file", list(among)))
    query = Query.boolean_query([(Occur.Must, each) for each in required])
    files: list[int] = []
    for shard in shards:
        hits = shard.searcher.search(query, limit, count=False).hits
        files += shard.searcher.fast_field_values("id", [address for _, address in hits])  # pyright: ignore
    return files
