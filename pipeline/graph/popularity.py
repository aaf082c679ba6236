"""Estimates which symbols most files depend on, from the index's counts of names and a few of the files."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from ..index import fold
from .resolver import Resolver
from .source import Source, Symbol
from .store import SourceStore, any_of, term
from .values import Defined

_NAMING_FIELDS = ("imports", "calls")
_NAMES_TRIED = 120
# The sample is spread over the paths of this many of the files.
_FILES_LISTED = 100
_FILES_SAMPLED = 8
# The commonest names are found in shards that hold at least this many files. Files are spread over shards by a hash.
_FILES_FOR_COMMON_NAMES = 4_000
_COMMON_NAMES = 30_000
# In a folder with up to this many files that define something, their definitions are read. In a larger one, the
# commonest names are looked up.
_MAX_FILES_READ = 3_000
_MAX_NAMES_LOOKED_UP = 2_000
_MAX_NAMES_COUNTED = 2_500
# A file that defines more is a table of constants.
_MAX_SYMBOLS_PER_FILE = 2_000

T = TypeVar("T")


def most_depended_on(
    resolver: Resolver, folder: str, count: int, is_main: Callable[[str], bool]
) -> list[tuple[Symbol, int]]:
    """The most used symbols of the files that pass `is_main`, each with an estimate of how many files use it.

    The estimate is the number of files that name it, times the share of a sample of them in which the name means it.
    """
    store = resolver.store
    estimates: dict[Symbol, float] = defaultdict(float)
    for name in _candidates(store, folder):
        naming = sorted(store.ids(any_of(term(field, name) for field in _NAMING_FIELDS)))
        best = heapq.nlargest(count, estimates.values())
        if len(best) == count and len(naming) <= best[-1]:
            continue
        files = sorted(store.catalog.files_with_ids(_spread(naming, _FILES_LISTED)), key=lambda file: file.path)
        sample = _spread(files, _FILES_SAMPLED)
        for source in store.load_all(sample):
            symbol = _symbol_meant(resolver, source, name, is_main)
            if symbol and symbol.source is not source:
                estimates[symbol] += len(naming) / len(sample)
    most_used = heapq.nlargest(count, estimates, key=lambda symbol: estimates[symbol])
    return [(symbol, round(estimates[symbol])) for symbol in most_used]


def _spread(items: list[T], count: int) -> list[T]:
    """At least `count` of the items, at even steps, and fewer than twice as many."""
    return items[:: max(1, len(items) // count)]


def _candidates(store: SourceStore, folder: str) -> list[str]:
    """The names that the folder defines and most files name, the commonest first."""
    defining = store.catalog.symbol_counts_under(folder) if folder else {}
    if not folder:
        names: Iterable[str] = _common_names(store)
    elif len(defining) > _MAX_FILES_READ:
        common = islice(_common_names(store), _MAX_NAMES_LOOKED_UP)
        names = (each for each in common if not defining.keys().isdisjoint(store.ids_defining(each)))
    else:
        names = _defined_names(store, [file for file, count in defining.items() if count <= _MAX_SYMBOLS_PER_FILE])
    counted = islice(_with_counts(store, names), _NAMES_TRIED)
    return [name for name, _ in Counter(dict(counted)).most_common()]


def _defined_names(store: SourceStore, files: list[int]) -> list[str]:
    """The names that these files define, the commonest first. Of too many to count, the likeliest."""
    names = sorted(store.catalog.defined_names(files))
    if len(names) > _MAX_NAMES_COUNTED:
        common = _common_names(store)
        names = heapq.nlargest(_MAX_NAMES_COUNTED, names, key=common.__getitem__)
    return sorted(names, key=lambda name: -_files_naming(store, name))


def _common_names(store: SourceStore) -> Counter[str]:
    """The names that most files of a sample call or import, with their numbers of files, the commonest first."""
    counts: Counter[str] = Counter()
    for field in _NAMING_FIELDS:
        counts |= store.commonest_words(field, _COMMON_NAMES, _FILES_FOR_COMMON_NAMES)
    return Counter(dict(counts.most_common()))


def _files_naming(store: SourceStore, name: str) -> int:
    return max(store.count(field, name) for field in _NAMING_FIELDS)


def _with_counts(store: SourceStore, names: Iterable[str]) -> Iterator[tuple[str, int]]:
    for name in names:
        files = _files_naming(store, name)
        # A name that many files define, such as `get`, stands for no one thing.
        if files and 0 < store.count("defines", fold(name)) <= 3 + files / 8:
            yield name, files


def _symbol_meant(resolver: Resolver, source: Source, name: str, is_main: Callable[[str], bool]) -> Symbol | None:
    """What the file means by the name, where it first imports it, or else first calls or extends it."""
    value = None
    if imports := [each for each in source.facts.imports if name in (each.name, each.alias)]:
        value = resolver.as_used(resolver.linker.imported(source, imports[:1]))
    else:
        for at in source.occurrences(name):
            if at in source.marks("call") or source.mark_around("base", at):
                value = resolver.name_at(source, at)
                break
    symbols = value.symbols if isinstance(value, Defined) else ()
    return next((each for each in symbols if each.definition.kind != "attribute" and is_main(each.path)), None)
