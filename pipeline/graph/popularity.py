"""Estimates which symbols most files depend on, from the index's counts of names and a few of the files."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import islice
from typing import TypeVar

from ..index import fold
from .resolver import Resolver
from .source import Source, Symbol
from .store import SourceStore, any_of, term
from .values import Defined, defined

_NAMING_FIELDS = ("imports", "calls")
_NAMES_WEIGHED = 400
_NAMES_TRIED = 120
# Of more files that have a name, only those in a sample of the index are looked for.
_MAX_FILES_FOUND = 500
# The sample is spread over the paths of this many of the files.
_FILES_LISTED = 100
_FILES_SAMPLED = 8
_COMMON_NAMES = 40_000
# In a folder with up to this many files that define something, their definitions are read. In a larger one, the
# sample's commonest names are looked up.
_MAX_FILES_READ = 7_000
_MAX_NAMES_LOOKED_UP = 2_000
# Of more names than this, only those in the sample are tried.
_MAX_NAMES_COUNTED = 6_000
# A file that defines more is a table of constants.
_MAX_SYMBOLS_PER_FILE = 2_000
_BARE_CALL = re.compile(rb"(?<![.>])\w++\s*+\(")

T = TypeVar("T")


def most_depended_on(
    resolver: Resolver, folder: str, count: int, is_main: Callable[[str], bool]
) -> list[tuple[Symbol, int]]:
    """The most used symbols of the files that pass `is_main`, each with an estimate of how many files use it.

    The estimate is the number of files that name it, times the share of a sample of them in which the name means it.
    """
    store = resolver.store
    estimates: dict[Symbol, float] = defaultdict(float)
    for name, at_most in _candidates(store, folder):
        best = heapq.nlargest(count, estimates.values())
        if len(best) == count and at_most <= best[-1]:
            break
        counts = _counts(store, name)
        query = any_of(term(field, name) for field in _NAMING_FIELDS)
        is_common = max(counts) > _MAX_FILES_FOUND
        naming = sorted(store.sample_ids(query) if is_common else store.ids(query))
        files = sorted(store.catalog.files_with_ids(_spread(naming, _FILES_LISTED)), key=lambda file: file.path)
        sample = _spread(files, _FILES_SAMPLED)
        for source in store.load_all(sample):
            symbol = _symbol_meant(resolver, source, name, is_main)
            if symbol and symbol.source is not source:
                estimates[symbol] += max(len(naming), max(counts) if is_common else 0) / len(sample)
    most_used = heapq.nlargest(count, estimates, key=lambda symbol: estimates[symbol])
    return [(symbol, round(estimates[symbol])) for symbol in most_used]


def _spread(items: list[T], count: int) -> list[T]:
    """At least `count` of the items, at even steps, and fewer than twice as many."""
    return items[:: max(1, len(items) // count)]


def _candidates(store: SourceStore, folder: str) -> list[tuple[str, float]]:
    """The names to try, each with about how many files may mean the folder's symbol by it, the most first."""
    weights: dict[str, float] = {}
    undivided = 0
    for name in _names_under(store, folder):
        files = max(_counts(store, name))
        # A name that many files define, such as `get`, stands for no one thing.
        if files and 0 < store.count("defines", fold(name)) <= 3 + files / 8:
            share = _share_of_folder(store, folder, name) if folder else 1
            weights[name] = share * sum(_counts(store, name))
            undivided += share == 1
            if undivided == _NAMES_TRIED or len(weights) == _NAMES_WEIGHED:
                break
    return heapq.nlargest(_NAMES_TRIED, weights.items(), key=lambda each: each[1])


def _share_of_folder(store: SourceStore, folder: str, name: str) -> float:
    """How much of a name is the folder's. Where names are global, one mostly means its topmost definition."""
    files = store.catalog.files_with_ids(store.ids_defining(name))
    inside = [file for file in files if file.path.startswith(folder)]
    if not inside:
        return 0
    is_topmost = min(file.path.count("/") for file in inside) == min(file.path.count("/") for file in files)
    return 1 if is_topmost or not inside[0].declared_language().has_headers else (len(inside) / len(files)) ** 2


def _names_under(store: SourceStore, folder: str) -> Iterable[str]:
    """The names that the folder may define, the commonest first."""
    if not folder:
        return _common_names(store, _MAX_NAMES_LOOKED_UP)
    defining = store.catalog.symbol_counts_under(folder)
    if len(defining) > _MAX_FILES_READ:
        common = islice(_common_names(store, _MAX_NAMES_LOOKED_UP), _MAX_NAMES_LOOKED_UP)
        return (each for each in common if not defining.keys().isdisjoint(store.ids_defining(each)))
    names = store.catalog.defined_names(file for file, count in defining.items() if count <= _MAX_SYMBOLS_PER_FILE)
    if len(names) <= _MAX_NAMES_COUNTED:
        return sorted(names, key=lambda name: (-max(_counts(store, name)), name))
    return [each for each in _common_names(store, _COMMON_NAMES) if each in names]


def _common_names(store: SourceStore, limit: int) -> list[str]:
    """The names that most files of a sample call, and those that most import, the commonest first."""
    counts: Counter[str] = Counter()
    for field in _NAMING_FIELDS:
        counts |= store.commonest_words(field, limit)
    return sorted(counts, key=counts.__getitem__, reverse=True)


def _counts(store: SourceStore, name: str) -> list[int]:
    """How many files import the name, and how many call it."""
    return [store.count(field, name) for field in _NAMING_FIELDS]


def _symbol_meant(resolver: Resolver, source: Source, name: str, is_main: Callable[[str], bool]) -> Symbol | None:
    """What the file means by the name, where it first imports it, or else first calls or extends it."""
    if not any(is_main(file.path) for file in resolver.store.defining(name, source.language)):
        return None
    value = None
    # Where a bare name can only be a global one, no parse is needed.
    if source.language.has_headers and source.language.receiver_implies_member:
        is_called = any(_BARE_CALL.match(source.code, at) for at in source.occurrences(name))
        symbol = resolver.linker.headers.likeliest(source, name) if is_called else None
        value = defined([symbol] if symbol else [])
    elif imports := [each for each in source.facts.imports if name in (each.name, each.alias)]:
        value = resolver.as_used(resolver.linker.imported(source, imports[:1]))
    else:
        for at in source.occurrences(name):
            if at in source.marks("call") or source.mark_around("base", at):
                value = resolver.name_at(source, at)
                break
    symbols = value.symbols if isinstance(value, Defined) else ()
    return next((each for each in symbols if each.definition.kind != "attribute" and is_main(each.path)), None)
