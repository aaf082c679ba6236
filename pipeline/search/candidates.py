"""Gathering the chunks that could answer a query, each with every signal."""

import heapq
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass

from ..index.chunk_ids import file_of
from ..index.replica import View
from ..index.word_reader import FieldQuery, WordShard
from ..parsing.chunking import Chunk
from .literal_scan import chunks_holding
from .meaning import Meaning
from .published import File, Published
from .query import Query

_TOP = 100
_TOP_FILES = 20
_CHUNKS_PER_TOP_FILE = 3
# A signal is read this deep. Below that it is too small to matter, and counts as nothing.
_DEPTH = 400
_MOST_TERMS = 24

_Scores = dict[int, float]


@dataclass(slots=True)
class Candidate:
    file: File
    chunk: Chunk
    # Each from 0 to 1. A word signal is missing where it is 0, and `meaning` where the chunk has no vector.
    signals: dict[str, float]
    score: float = 0


def gather(view: View, published: Published, query: Query, language: str | None) -> list[Candidate]:
    meaning = Meaning(view, query.text, language, _TOP)
    terms = _telling_terms(view.chunk_shards, query.terms)
    text_query = FieldQuery(view.chunk_shards, "chunks", "text", terms)
    words = text_query.top(_DEPTH, language)
    names = FieldQuery(view.chunk_shards, "chunks", "names", terms).top(_DEPTH, language)
    defines = _definitions(view, query, language)
    by_file = _scaled(
        {
            f"file_{name}": FieldQuery(view.file_shards, "files", name, terms).top(_DEPTH, language)
            for name in ("text", "names", "path")
        }
    )
    top_files = _best({file: sum(signals.values()) for file, signals in by_file.items()}, _TOP_FILES)
    nearest = meaning.nearest()
    if len(words) > _DEPTH // 2:  # It was cut short, so these files' chunks may be missing from it.
        words |= text_query.top(_DEPTH, files={*top_files, *map(file_of, nearest)})

    ids = {*nearest, *_best(words, _TOP), *_best(names, _TOP // 4), *_best_of_each(top_files, words, published)}
    ids.update(_best({each: words.get(each, 0) for each in defines}, _TOP))
    if not terms and query.literal:
        ids.update(chunks_holding(view.db, published, query.literal, language))

    found = published.chunks(ids)
    by_chunk = _scaled({"words": words, "names": names, "defines": defines}, found.keys())
    candidates = {key: Candidate(file, chunk, by_chunk[key] | by_file[file.id]) for key, (file, chunk) in found.items()}
    for key, closeness in meaning.closeness(list(found)).items():
        candidates[key].signals["meaning"] = closeness
    return list(candidates.values())


def _scaled(signals: dict[str, _Scores], only: Set[int] | None = None) -> dict[int, dict[str, float]]:
    """Each document's signals, as shares of that signal's best score."""
    scaled: dict[int, dict[str, float]] = defaultdict(dict)
    for name, scores in signals.items():
        best = max(scores.values(), default=1)
        for key in scores if only is None else only & scores.keys():
            scaled[key][name] = scores[key] / best
    return scaled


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
