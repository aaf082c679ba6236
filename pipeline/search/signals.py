"""The signals by which retrieved chunks are ranked. Each runs from 0 to 1.

    words, names         BM25 of the chunk's text, and of its symbol
    defines              how many of the query's names it defines
    literal              it holds the query exactly as typed
    meaning              the cosine of its vector
    file_text, file_names, file_path
                         BM25 of its file's text, of the names that the file defines, and of its path
    file_meaning         the cosines of its file's nearest chunks together
    file_named, folder_named
                         the query says the name of its file, or of its folder
    file_topic           its file's name has one of the sentence's first words
    file_size, file_shallow, file_central
                         its file is large, near the top, or imported by many

A long query has more, in `reports.py`. `python -m benchmarks.tuning` finds a weight for any signal that
is added here.
"""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ..index import IndexedFile, TermStatistics, TextCache, View
from ..languages import Role, module_name
from ..parsing import Chunk, terms_of
from .leads import Leads
from .query import SearchQuery
from .retrieval import Retrieved
from .weights import QueryKind

_OWN_CODE = (Role.SOURCE, Role.TEST, Role.EXAMPLE)
_CHECKED_FOR_LITERAL = 20
# In `file_meaning`, each chunk counts this much of the one before it.
_NEXT_NEAREST = 0.7
_PATH_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SHORTEST_ABBREVIATION = 3
_LARGE_FILE_CHUNKS = 150
# A sentence mostly begins with what it is about.
_TOPIC_TERMS = 2
# The share of the source that may lie above its top.
_STRAY_SHARE = 0.1


@dataclass(slots=True)
class Candidate:
    """A retrieved chunk with its signals."""

    id: int
    file: IndexedFile
    role: Role
    chunk: Chunk
    # A signal that is 0 may be missing. So is `meaning`, where the chunk has no vector.
    signals: dict[str, float]
    cosine: float | None = None
    # The line that a frame or a message of the query points at.
    line: int | None = None


def compute_signals(
    view: View, texts: TextCache, query: SearchQuery, retrieved: Retrieved, leads: Leads
) -> list[Candidate]:
    """Make a candidate of each retrieved chunk."""
    files = {file.id: file for file, _ in retrieved.chunks.values()}
    roles = {file.id: view.roles.of(file.path) for file in files.values()}
    by_file = _file_signals(view, files, roles, query)
    for file, signals in by_file.items():
        signals.update(retrieved.file_scores.get(file, ()))
    lines = leads.lines()
    candidates = []
    for chunk_id, (file, chunk) in retrieved.chunks.items():
        signals = retrieved.chunk_scores.get(chunk_id, {}) | by_file[file.id]
        cosine = retrieved.cosines.get(chunk_id)
        candidates.append(Candidate(chunk_id, file, roles[file.id], chunk, signals, cosine, lines.get(chunk_id)))
    _add_semantic_signals(candidates, retrieved.mean_cosine)
    _add_literal_signal(candidates, query, texts)
    return candidates


def _add_semantic_signals(candidates: list[Candidate], mean_cosine: float) -> None:
    """Add the cosines, scaled so that the query's mean over the index is 0 and its best is 1."""
    best_cosine = max((candidate.cosine or 0 for candidate in candidates), default=0)
    spread = max(best_cosine - mean_cosine, 1e-3)
    by_file: dict[int, list[dict[str, float]]] = defaultdict(list)
    for candidate in candidates:
        if candidate.cosine is not None:
            candidate.signals["meaning"] = max(0, candidate.cosine - mean_cosine) / spread
            by_file[candidate.file.id].append(candidate.signals)
    # A file with many near chunks is about the query; one near chunk may be chance.
    for chunks in by_file.values():
        nearest = sorted([signals["meaning"] for signals in chunks], reverse=True)
        together = (1 - _NEXT_NEAREST) * sum([value * _NEXT_NEAREST**place for place, value in enumerate(nearest)])
        for signals in chunks:
            signals["file_meaning"] = together


def _add_literal_signal(candidates: list[Candidate], query: SearchQuery, texts: TextCache) -> None:
    if query.literal is None:
        return
    if query.terms:  # Reading text is slow, and a chunk that holds the literal also matches its terms well.
        by_text = sorted(candidates, key=lambda candidate: -candidate.signals.get("words", 0))
        candidates = by_text[:_CHECKED_FOR_LITERAL]
    for candidate in candidates:
        if texts.chunk_contains(candidate.file.id, candidate.chunk, query.literal):
            candidate.signals["literal"] = 1


class _PathFacts(NamedTuple):
    """What the signals need to know of a path."""

    module: str
    # The words of the file's name, their terms, and the words of its folder's name.
    name_words: tuple[str, ...]
    name_terms: tuple[str, ...]
    folder_words: tuple[str, ...]
    depth: int


@lru_cache(maxsize=10_000)
def _path_facts(path: str) -> _PathFacts:
    module = module_name(path)
    folder = f"/{path}".split("/")[-2]
    return _PathFacts(
        module=module,
        name_words=tuple(map(str.lower, _PATH_WORDS.findall(module))),
        name_terms=tuple(terms_of(module).split()),
        folder_words=tuple(map(str.lower, _PATH_WORDS.findall(folder))),
        depth=path.count("/"),
    )


def _file_signals(
    view: View, files: dict[int, IndexedFile], roles: dict[int, Role], query: SearchQuery
) -> dict[int, dict[str, float]]:
    """The signals that come from a file's path, size and importers. Everything is keyed by file id."""
    paths = {file.id: _path_facts(file.path) for file in files.values()}
    sizes = view.catalog.files.chunk_counts(files)
    source = {file: path for file, path in paths.items() if roles[file] is Role.SOURCE}
    is_mentioned = _MentionedWords(query).__getitem__
    top_depth = _top_of_the_source([(path.depth, sizes[file]) for file, path in source.items()])
    # Centrality picks between namesakes. For prose the benchmark gives it no weight.
    centrality = {} if query.kind is QueryKind.PROSE else _centrality(view, source)
    topic = set(list(query.terms)[:_TOPIC_TERMS]) if query.kind is QueryKind.PROSE else set()
    own_roles = (*_OWN_CODE, Role.DOCS) if query.asks_for_docs else _OWN_CODE
    by_file: dict[int, dict[str, float]] = {}
    for file, (_, name_words, name_terms, folder_words, depth) in paths.items():
        signals = by_file[file] = {}
        if name_words and ("".join(name_words) in query.spellings or all(map(is_mentioned, name_words))):
            signals["file_named"] = 1.0
        if not topic.isdisjoint(name_terms):
            signals["file_topic"] = 1.0
        if mentions := sum(map(is_mentioned, folder_words)):
            signals["folder_named"] = mentions / len(folder_words)
        if roles[file] in own_roles:
            # Of files that match alike, the large one near the top is the implementation, not a helper of it.
            signals["file_size"] = min(1, math.log(1 + sizes[file], 1 + _LARGE_FILE_CHUNKS))
            signals["file_shallow"] = 1 / (1 + max(top_depth, depth))
            if centrality.get(file):
                signals["file_central"] = centrality[file]
    return by_file


def _centrality(view: View, files: dict[int, _PathFacts]) -> dict[int, float]:
    """How widely each source file is imported, as a share of the most imported one.

    Files of the same name share a count, since resolving the imports is too slow.
    """
    importers = TermStatistics(view.file_shards, "imports")
    imported = {file: math.log1p(importers.frequency(path.module)) for file, path in files.items()}
    most = max(imported.values(), default=0) or 1
    return {file: value / most for file, value in imported.items()}


def _top_of_the_source(depths_and_sizes: list[tuple[int, int]]) -> int:
    """The depth at which the bulk of the source begins. A build script above it gains nothing by being there."""
    strays_left = _STRAY_SHARE * sum(size for _, size in depths_and_sizes)
    for depth, size in sorted(depths_and_sizes):
        strays_left -= size
        if strays_left < 0:
            return depth
    return 0


class _MentionedWords(dict[str, bool]):
    """Whether the query has a word of a path, or a longer form of it, as "authentication" is of `auth`.

    Each word is worked out at its first look-up.
    """

    def __init__(self, query: SearchQuery) -> None:
        self._terms = query.report.title_terms if query.report else query.terms
        self._spellings = query.spellings
        self._starts = " " + " ".join(query.spellings)

    def __missing__(self, word: str) -> bool:
        stem = terms_of(word)
        is_abbreviation = len(stem) >= _SHORTEST_ABBREVIATION and f" {stem}" in self._starts
        self[word] = is_abbreviation or stem in self._terms or word in self._spellings
        return self[word]
