"""Gathering the chunks that could answer a query, each with every signal."""

import heapq
from dataclasses import dataclass, field

from ..index.chunk_ids import file_of
from ..index.replica import View
from ..index.word_reader import FieldQuery, WordShard
from ..parsing.chunking import Chunk
from .literal_scan import chunks_holding
from .published import File, Published
from .query import Query

_TOP = 100
_TOP_FILES = 20
_CHUNKS_PER_TOP_FILE = 3
# A signal is read this deep. Below that it is too small to matter, and counts as nothing.
_DEPTH = 600
_MOST_TERMS = 24

_Scores = dict[int, float]


@dataclass(slots=True)
class Candidate:
    file: File
    chunk: Chunk
    # Each from 0 to 1. `meaning` is missing where the chunk has no vector.
    signals: dict[str, float] = field(default_factory=dict)
    score: float = 0


def gather(view: View, published: Published, query: Query, language: str | None) -> list[Candidate]:
    terms = _telling_terms(view.chunk_shards, query.terms)
    text_query = FieldQuery(view.chunk_shards, "chunks", "text", terms)
    by_chunk = {
        "words": text_query.top(_DEPTH, language),
        "names": FieldQuery(view.chunk_shards, "chunks", "names", terms).top(_DEPTH, language),
        "defines": _definitions(view, query, language),
    }
    by_file = {
        f"file_{name}": FieldQuery(view.file_shards, "files", name, terms).top(_DEPTH, language)
        for name in ("text", "names", "path")
    }
    top_files = _best(_summed(by_file), _TOP_FILES)
    meaning = _Meaning(view, query, language)
    if len(by_chunk["words"]) > _DEPTH // 2:
        by_chunk["words"] |= text_query.top(_DEPTH, files={*top_files, *map(file_of, meaning.nearest)})

    ids = {*meaning.nearest, *_best(by_chunk["words"], _TOP), *_best(by_chunk["names"], _TOP // 2)}
    ids.update(_best({each: by_chunk["words"].get(each, 0) for each in by_chunk["defines"]}, _TOP))
    ids.update(_best_of_each(top_files, by_chunk["words"], published))
    if not terms and query.literal:
        ids.update(chunks_holding(view.db, published, query.literal, language))

    candidates = {chunk_id: Candidate(*found) for chunk_id, found in published.chunks(ids).items()}
    for name, scores in (by_chunk | by_file).items():
        best = max(scores.values(), default=1)
        for chunk_id, candidate in candidates.items():
            candidate.signals[name] = scores.get(chunk_id if name in by_chunk else candidate.file.id, 0) / best
    for chunk_id, closeness in meaning.closeness(list(candidates)).items():
        candidates[chunk_id].signals["meaning"] = closeness
    return list(candidates.values())


class _Meaning:
    def __init__(self, view: View, query: Query, language: str | None) -> None:
        self._db = view.db
        self._vectors = view.vectors if view.vectors and view.vectors.is_usable(view.db) else None
        self.nearest: list[int] = []
        if self._vectors is None:
            return
        self._query = self._vectors.embedder.embed([query.text])[0]
        if language is None:
            self.nearest = self._vectors.nearest(self._query, _TOP)
        else:
            files = dict(view.db.execute("SELECT id, wanted_vectors FROM files WHERE language = ?", (language,)))
            self.nearest = self._vectors.nearest_among(view.db, self._query, _TOP, files)

    def closeness(self, chunks: list[int]) -> _Scores:
        """Cosines, scaled so that the query's mean over the index is 0 and its best is 1."""
        if self._vectors is None:
            return {}
        cosines = self._vectors.cosines(self._db, self._query, chunks)
        mean = self._vectors.mean_cosine(self._query)
        spread = max(max(cosines.values(), default=0) - mean, 1e-3)
        return {chunk: max(0, cosine - mean) / spread for chunk, cosine in cosines.items()}


def _telling_terms(shards: list[WordShard], terms: list[str]) -> list[str]:
    if len(terms) <= _MOST_TERMS:
        return terms
    frequencies = FieldQuery(shards, "chunks", "text", terms).frequencies
    return heapq.nsmallest(_MOST_TERMS, filter(frequencies.get, terms), key=frequencies.__getitem__)


def _definitions(view: View, query: Query, language: str | None) -> _Scores:
    """The share of the query's names that each chunk defines."""
    shares: _Scores = {}
    for name in query.names[:_MOST_TERMS]:
        for chunk in FieldQuery(view.chunk_shards, "chunks", "defines", [name]).top(_DEPTH, language):
            shares[chunk] = shares.get(chunk, 0) + 1
    return shares


def _best(scores: _Scores, count: int) -> list[int]:
    return sorted(scores, key=scores.__getitem__, reverse=True)[:count]


def _summed(signals: dict[str, _Scores]) -> _Scores:
    total: _Scores = {}
    for scores in signals.values():
        best = max(scores.values(), default=1)
        for key, score in scores.items():
            total[key] = total.get(key, 0) + score / best
    return total


def _best_of_each(files: list[int], words: _Scores, published: Published) -> list[int]:
    matching: dict[int, _Scores] = {file: {} for file in files}
    for chunk, score in words.items():
        if (file := file_of(chunk)) in matching:
            matching[file][chunk] = score
    # A file that matches by its path alone is shown from its top.
    return [
        chunk
        for file, scores in matching.items()
        for chunk in _best(scores, _CHUNKS_PER_TOP_FILE) or published.first_chunk(file)
    ]
