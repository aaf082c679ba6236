"""Signals that the chunks of a file share, worked out for the candidates' files alone."""

import math
import re
from functools import lru_cache

from ..graph import importers
from ..index import View, module_name
from ..parsing import terms_of
from ..workspace import is_example, is_own_code, is_test
from .kinds import Kind
from .published import File, Published
from .query import Query

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SHORTEST_ABBREVIATION = 3
_LARGE_FILE_CHUNKS = 150
_STRAY_SHARE = 0.1


def file_signals(view: View, published: Published, files: set[File], query: Query) -> dict[int, dict[str, float]]:
    """By file id. `python -m benchmarks.tuning` finds a weight for any signal that is added here."""
    sizes = published.chunk_counts(file.id for file in files)
    is_spoken = _Spoken(query).__getitem__
    top = _top_of_the_code({file: sizes[file.id] for file in files})
    # Centrality picks between namesakes. For prose the benchmark gives it no weight.
    namesakes = [file for file in files if query.kind is Kind.NAME and _is_source(file.path)]
    imported = {file: math.log1p(importers(view.file_shards, file.path)) for file in namesakes}
    most_imported = max(imported.values(), default=0) or 1
    signals = {}
    for file in files:
        name, folder, is_code = _described(file.path)
        found = {
            "file_named": float(bool(name) and ("".join(name) in query.spellings or all(map(is_spoken, name)))),
            "folder_named": sum(map(is_spoken, folder)) / len(folder) if folder else 0,
        }
        if is_code:
            # Of files that match alike, the large one near the top is the implementation, not a helper of it.
            found["file_size"] = min(1, math.log1p(sizes[file.id]) / math.log1p(_LARGE_FILE_CHUNKS))
            found["file_shallow"] = 1 / (1 + max(top, file.path.count("/")))
            found["file_central"] = imported.get(file, 0) / most_imported
        signals[file.id] = {signal: value for signal, value in found.items() if value}
    return signals


def _top_of_the_code(sizes: dict[File, int]) -> int:
    """The depth at which the bulk of the source begins. A build script above it gains nothing by being there."""
    source = sorted((file.path.count("/"), size) for file, size in sizes.items() if _is_source(file.path))
    strays = _STRAY_SHARE * sum(size for _, size in source)
    for depth, size in source:
        if (strays := strays - size) < 0:
            return depth
    return 0


@lru_cache(maxsize=50_000)
def _is_source(path: str) -> bool:
    return is_own_code(path) and not (is_test(path) or is_example(path))


class _Spoken(dict[str, bool]):
    """Whether the query says a word of a path, or a longer form of it: `auth` is said by "authentication"."""

    def __init__(self, query: Query) -> None:
        self._terms = set(query.terms)
        self._spellings = query.spellings
        self._starts = " " + " ".join(query.spellings)

    def __missing__(self, word: str) -> bool:
        stem = terms_of(word)
        is_abbreviation = len(stem) >= _SHORTEST_ABBREVIATION and f" {stem}" in self._starts
        self[word] = is_abbreviation or stem in self._terms or word in self._spellings
        return self[word]


@lru_cache(maxsize=50_000)
def _described(path: str) -> tuple[list[str], list[str], bool]:
    """The words of its name and of its folder's, and whether it is the project's own code."""
    folder = f"/{path}".split("/")[-2]
    in_name, in_folder = ([word.lower() for word in _WORDS.findall(each)] for each in (module_name(path), folder))
    return in_name, in_folder, is_own_code(path)
