"""Gathering the chunks that could answer a query, each with every signal."""

import heapq
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass

from ..index import FieldQuery, View, WordShard, file_of
from ..parsing import Chunk
from .file_signals import file_signals
from .kinds import Kind
from .literal_scan import chunks_holding
from .meaning import Meaning
from .published import File, Published
from .query import Query
from .scope import Scope

_TOP = 100
_TOP_FILES = 20
_CHUNKS_PER_TOP_FILE = 3
# A signal is read this deep. Below that it is too small to matter, and counts as nothing.
_DEPTH = 400
_MOST_TERMS = 24
_CHECKED_FOR_LITERAL = 20
_NEXT_NEAREST = 0.7

_Scores = dict[int, float]


@dataclass(slots=True)
class Candidate:
    file: File
    chunk: Chunk
    # Each from 0 to 1. A word signal is missing where it is 0, and `meaning` where the chunk has no vector.
    signals: dict[str, float]
    cosine: float | None = None


@dataclass(frozen=True)
class Gathered:
    candidates: list[Candidate]
    # The inverse document frequency of each term that was searched for, and the terms that no chunk has.
    rarities: dict[str, float]
    absent: list[str]

    @property
    def has_vectors(self) -> bool:
        return any(each.cosine is not None for each in self.candidates)


def gather(view: View, published: Published, query: Query, scope: Scope) -> Gathered:
    defines = _definitions(view, query, scope)
    # An identifier that is defined here needs no interpreting, and the model would double its time.
    is_settled = query.kind is Kind.NAME and len(query.terms) > 1 and bool(defines)
    meaning = Meaning(view, None if is_settled else query.text, scope, _TOP)
    terms = _telling_terms(view.chunk_shards, query.terms)
    within = scope.language, scope.files
    text_query = FieldQuery(view.chunk_shards, "chunks", "text", terms)
    words = text_query.top(_DEPTH, *within)
    names = FieldQuery(view.chunk_shards, "chunks", "names", terms).top(_DEPTH, *within)
    by_file = _scaled(
        {
            f"file_{name}": FieldQuery(view.file_shards, "files", name, terms).top(_DEPTH, *within)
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
        ids.update(chunks_holding(view.db, published, query.literal, scope))

    found = published.chunks(ids)
    by_chunk = _scaled({"words": words, "names": names, "defines": defines}, found.keys())
    for file, signals in file_signals(view, published, {file for file, _ in found.values()}, query).items():
        by_file[file] |= signals
    cosines, mean_cosine = meaning.cosines(list(found))
    candidates = [
        Candidate(file, chunk, by_chunk[key] | by_file[file.id], cosines.get(key))
        for key, (file, chunk) in found.items()
    ]
    _add_meaning(candidates, mean_cosine)
    _add_literal(candidates, query, published)
    absent = [term for term, frequency in text_query.frequencies.items() if not frequency]
    return Gathered(candidates, text_query.rarities, absent)


def _add_meaning(candidates: list[Candidate], mean: float) -> None:
    """Cosines, scaled so that the query's mean over the index is 0 and its best is 1."""
    spread = max(max((each.cosine or 0 for each in candidates), default=0) - mean, 1e-3)
    by_file: dict[int, list[dict[str, float]]] = defaultdict(list)
    for candidate in candidates:
        if candidate.cosine is not None:
            candidate.signals["meaning"] = max(0, candidate.cosine - mean) / spread
            by_file[candidate.file.id].append(candidate.signals)
    # A file with many near chunks is about the query; one near chunk may be chance.
    for chunks in by_file.values():
        nearest = sorted([signals["meaning"] for signals in chunks], reverse=True)
        together = (1 - _NEXT_NEAREST) * sum([value * _NEXT_NEAREST**place for place, value in enumerate(nearest)])
        for signals in chunks:
            signals["file_meaning"] = together


def _add_literal(candidates: list[Candidate], query: Query, published: Published) -> None:
    if query.literal is None:
        return
    by_words = sorted(candidates, key=lambda candidate: -candidate.signals.get("words", 0))
    for candidate in by_words[:_CHECKED_FOR_LITERAL] if query.terms else candidates:
        if published.holds(candidate.file.id, candidate.chunk, query.literal):
            candidate.signals["literal"] = 1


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


def _definitions(view: View, query: Query, scope: Scope) -> _Scores:
    """The share of the query's names that each chunk defines."""
    shares: _Scores = {}
    for name in query.names[:_MOST_TERMS]:
        definitions = FieldQuery(view.chunk_shards, "chunks", "defines", [name])
        for chunk in definitions.top(_DEPTH, scope.language, scope.files):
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
