"""Finding the few hundred chunks that could answer a short query, by BM25 and by vectors, with their raw scores."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..errors import VectrError
from ..index import (
    DocumentFilter,
    FieldQuery,
    FileSet,
    IndexedFile,
    TermStatistics,
    TextCache,
    VectorReplica,
    View,
    file_of,
)
from ..parsing import Chunk
from .grep import files_containing
from .leads import Leads
from .query import SearchQuery
from .scope import SearchScope
from .weights import QueryKind

if TYPE_CHECKING:
    import numpy as np

# How many chunks each way of finding them contributes.
_TOP_CHUNKS = 100
NEAREST_PASSAGES = 50
_TOP_FILES = 20
_CHUNKS_PER_TOP_FILE = 3
# Beside its uses, a rare name gets at least this many chunks that only share words with it.
_LEAST_LOOKALIKES = 15
# A score is read this deep. Below that it is too small to matter, and counts as nothing.
_DEPTH = 400
_MOST_TERMS = 24
# For a query that has no terms.
_LITERAL_SCAN_SECONDS = 0.5
_LITERAL_CHUNKS = 50
_LITERAL_CHUNKS_PER_FILE = 5

# The model lets go of the interpreter's lock, so it runs while the request's thread does the lexical search.
_embedding_pool = ThreadPoolExecutor(4, thread_name_prefix="query-embedding")

# By the id of a chunk or a file.
Scores = dict[int, float]


@dataclass(frozen=True)
class Retrieved:
    """The chunks that were found, and what finding them measured. Everything is keyed by chunk id or file id."""

    chunks: dict[int, tuple[IndexedFile, Chunk]]
    # Lexical scores by the name of their signal, each as a share of that signal's best score.
    chunk_scores: dict[int, dict[str, float]]
    file_scores: dict[int, dict[str, float]]
    # Of those chunks that have a vector, and the query's mean over the index.
    cosines: Scores
    mean_cosine: float
    # The inverse document frequency of each term that was searched for, and the terms that no chunk has.
    idf: dict[str, float]
    absent_terms: list[str]


def definitions_of_name(view: View, query: SearchQuery, scope: SearchScope) -> Scores:
    """The chunks that define the query, if it is one compound identifier. Then it needs no interpreting."""
    return _definitions(view, query, scope) if query.kind is QueryKind.NAME and len(query.terms) > 1 else {}


def retrieve_for_rare_name(
    view: View, query: SearchQuery, scope: SearchScope, defines: Scores, limit: int
) -> Retrieved | None:
    """Pool a name's definitions, all its uses, and enough other chunks for `limit` hits. None if it has many uses."""
    statistics = TermStatistics(view.chunk_shards, "text")
    terms = most_telling(statistics, query.terms, _MOST_TERMS)
    count = min(map(statistics.frequency, terms), default=0) + max(_LEAST_LOOKALIKES, limit * 3 // 2)
    if count > _TOP_CHUNKS:
        return None

    def top(part: str, field: str) -> Scores:
        shards = view.chunk_shards if part == "chunks" else view.file_shards
        return FieldQuery(shards, part, field, terms).top(2 * count, scope.as_filter())

    by_text = top("chunks", "text")
    chunk_scores = {"words": by_text, "names": top("chunks", "names"), "defines": defines}
    file_scores = {f"file_{field}": top("files", field) for field in ("text", "path")}
    chunks = view.catalog.files.chunks({*best(by_text, count), *_best_definitions(defines, by_text)})
    return Retrieved(
        chunks=chunks,
        chunk_scores=_by_document(chunk_scores, chunks.keys()),
        file_scores=_by_document(file_scores, set(map(file_of, chunks))),
        cosines={},
        mean_cosine=0,
        idf={term: statistics.idf(term) for term in terms},
        absent_terms=[],
    )


def retrieve(
    view: View, texts: TextCache, query: SearchQuery, scope: SearchScope, leads: Leads, semantic: "SemanticSearch"
) -> Retrieved:
    """Pool the best chunks by text, name and vector, the query's definitions, and the best files' chunks."""
    defines = _definitions(view, query, scope)
    statistics = TermStatistics(view.chunk_shards, "text")
    terms = most_telling(statistics, query.terms, _MOST_TERMS)
    text_query = FieldQuery(view.chunk_shards, "chunks", "text", terms)
    by_text = text_query.top(_DEPTH, scope.as_filter())
    by_name = FieldQuery(view.chunk_shards, "chunks", "names", terms).top(_DEPTH, scope.as_filter())
    file_scores = _file_scores(view, terms, scope)
    top_files = best(_sums(file_scores.values()), _TOP_FILES)
    nearest = semantic.nearest()
    if len(by_text) > _TOP_CHUNKS // 2:  # It may have been cut short, so these files' chunks may be missing from it.
        by_text |= text_query.top(_DEPTH, DocumentFilter(files=FileSet([*top_files, *map(file_of, nearest)])))

    ids = {*view.catalog.files.chunks_of_passages(nearest), *leads.lines()}
    ids.update(best(by_text, _TOP_CHUNKS))
    ids.update(best(by_name, _TOP_CHUNKS // 4))
    ids.update(_best_chunks_of(view, top_files, by_text))
    ids.update(_best_definitions(defines, by_text))
    if not terms and query.literal:
        ids.update(_chunks_containing(view, texts, query.literal, scope))

    chunks = view.catalog.files.chunks(ids)
    return Retrieved(
        chunks=chunks,
        chunk_scores=_by_document({"words": by_text, "names": by_name, "defines": defines}, chunks.keys()),
        file_scores=_by_document(file_scores, set(map(file_of, chunks))),
        cosines=semantic.cosines(list(chunks)),
        mean_cosine=semantic.mean_cosine(),
        idf={term: statistics.idf(term) for term in terms},
        absent_terms=[term for term in terms if not statistics.frequency(term)],
    )


def _definitions(view: View, query: SearchQuery, scope: SearchScope) -> Scores:
    """How many of the query's names each chunk defines."""
    counts: Scores = {}
    for name in query.names[:_MOST_TERMS]:
        definitions = FieldQuery(view.chunk_shards, "chunks", "defines", {name: 1})
        for chunk in definitions.top(_DEPTH, scope.as_filter()):
            counts[chunk] = counts.get(chunk, 0) + 1
    return counts


def _best_definitions(defines: Scores, by_text: Scores) -> list[int]:
    return best({chunk: by_text.get(chunk, 0) for chunk in defines}, _TOP_CHUNKS)


def most_telling(statistics: TermStatistics, terms: Mapping[str, float], count: int) -> Mapping[str, float]:
    """All the terms, if they are few. Else those of the index that have the most weight and are the rarest."""
    if len(terms) <= count:
        return terms
    present = [term for term in terms if statistics.frequency(term)]
    return {
        term: terms[term]
        for term in heapq.nlargest(count, present, key=lambda term: terms[term] * statistics.idf(term))
    }


def _file_scores(view: View, terms: Mapping[str, float], scope: SearchScope) -> dict[str, Scores]:
    """BM25 of whole files: of their text, of the names that they define, and of their paths."""
    return {
        f"file_{field}": FieldQuery(view.file_shards, "files", field, terms).top(_DEPTH, scope.as_filter())
        for field in ("text", "names", "path")
    }


def _sums(signals: Iterable[Scores]) -> Scores:
    """Each document's scores together, each as a share of its signal's best."""
    sums: Scores = {}
    for scores in signals:
        top = max(scores.values(), default=1)
        sums |= {document: sums.get(document, 0) + score / top for document, score in scores.items()}
    return sums


def _best_chunks_of(view: View, files: list[int], by_text: Scores) -> list[int]:
    matching: dict[int, Scores] = {file: {} for file in files}
    for chunk, score in by_text.items():
        if (file := file_of(chunk)) in matching:
            matching[file][chunk] = score
    chosen = []
    for file, scores in matching.items():
        if scores:
            chosen += best(scores, _CHUNKS_PER_TOP_FILE)
        elif (first := view.catalog.files.first_chunk(file)) is not None:
            chosen.append(first)  # A file that matches by its path alone is shown from its top.
    return chosen


def _chunks_containing(view: View, texts: TextCache, literal: str, scope: SearchScope) -> list[int]:
    """Some chunks that hold the text as typed, for a query that has no terms, such as `=>`."""
    found: list[int] = []
    for file in files_containing(view, literal, scope, _LITERAL_SCAN_SECONDS):
        chunks = view.catalog.files.chunks_of(file.id)
        matching = [chunk_id for chunk_id, chunk in chunks if texts.chunk_contains(file.id, chunk, literal)]
        found += matching[:_LITERAL_CHUNKS_PER_FILE]
        if len(found) >= _LITERAL_CHUNKS:
            break
    return found


def best(scores: Mapping[int, float], count: int) -> list[int]:
    return sorted(scores, key=scores.__getitem__, reverse=True)[:count]


def normalized(scores: Scores) -> Scores:
    """Each score as a share of the best."""
    top = max(scores.values(), default=1)
    return {document: score / top for document, score in scores.items()}


def _by_document(signals: dict[str, Scores], documents: Set[int]) -> dict[int, dict[str, float]]:
    """The scores of some documents, each as a share of its signal's best score."""
    by_document: dict[int, dict[str, float]] = defaultdict(dict)
    for name, scores in signals.items():
        top = max(scores.values(), default=1)
        for document in documents & scores.keys():
            by_document[document][name] = scores[document] / top
    return by_document


class SemanticSearch:
    """The vector side of one query. It starts at once on another thread, and finds nothing without text or vectors."""

    def __init__(self, view: View, text: str | None, scope: SearchScope) -> None:
        self._catalog = view.catalog
        self._scope = scope
        self._vectors = None
        if text and view.vectors and view.vectors.is_usable(view.catalog):
            self._vectors = view.vectors
            self._embedded = _embedding_pool.submit(self._embed, view.vectors, text)

    def _embed(self, vectors: VectorReplica, text: str) -> tuple["np.ndarray", list[int] | None]:
        """The query's vector, and its nearest passages if finding them needs no catalog."""
        vector = vectors.embedder.embed([text], are_queries=True)[0]
        is_narrowed = self._scope.files is not None or self._scope.language
        return vector, None if is_narrowed else vectors.nearest(vector, NEAREST_PASSAGES)

    def nearest(self) -> list[int]:
        """Wait for the model, and return the nearest passages. Call it before the other methods."""
        if self._vectors is None:
            return []
        try:
            vector, nearest = self._embedded.result()
        except VectrError:  # An endpoint is down, and lexical search answers alone.
            self._vectors = None
            return []
        if nearest is not None:
            return nearest
        return self._vectors.nearest_among(
            self._catalog, vector, NEAREST_PASSAGES, self._scope.language, self._scope.files
        )

    def cosines(self, chunks: list[int]) -> Scores:
        if self._vectors is None:
            return {}
        vector, _ = self._embedded.result()
        return self._vectors.cosines(self._catalog, vector, chunks)

    def mean_cosine(self) -> float:
        if self._vectors is None:
            return 0
        vector, _ = self._embedded.result()
        return self._vectors.mean_cosine(vector)
