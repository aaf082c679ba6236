"""The map: what a newcomer should know first. The main folders, the entry points, and what the rest depends on."""

import contextlib
import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from ..index import fold
from ..languages import VectorOrder, all_languages, file_priority, module_name
from .resolver import Resolver
from .source import Source, Symbol
from .store import SourceStore, any_of, language_of_file, path_order, term
from .values import Defined

_README_BYTES = 8_000
_MIN_SUMMARY_CHARS = 30
_MAX_SUMMARY_CHARS = 300
# A file of code counts as much as this many others.
_CODE_WEIGHT = 100
# A folder of tests, examples or docs counts this much of one of source.
_NON_SOURCE_WEIGHT = 0.02
# Stems of files that usually start a program. A language adds its own with `entry_files`.
_ENTRY_FILES = ("main", "server", "app", "cli")
_MAX_MANIFESTS = 10
_MAX_COMMAND_CHARS = 200
_NAMES_TRIED = 120
_FILES_SAMPLED = 8


def readme_summary(store: SourceStore) -> str:
    """The first paragraph of prose in the top README."""
    readmes = store.of_module("README") + store.of_module("readme")
    readme = min(readmes, key=lambda file: (file.path.count("/"), file.path), default=None)
    # With several roots, each path starts with its root's name.
    top_depth = 1 if len(store.view.workspace.roots) > 1 else 0
    if readme is None or readme.path.count("/") > top_depth:
        return ""
    for paragraph in store.load(readme).text(0, _README_BYTES).split("\n\n"):
        text = " ".join(paragraph.split())
        if text[:1].isalpha() and len(text) > _MIN_SUMMARY_CHARS and "===" not in text:
            return text[:_MAX_SUMMARY_CHARS]
    return ""


# --- Folders


class FolderSummary(NamedTuple):
    path: str
    # How many files it holds, at any depth.
    files: int
    # Its commonest language.
    language: str


@dataclass
class _FolderTally:
    """What a folder holds, at any depth."""

    files: int = 0
    code_files: int = 0
    languages: Counter[str] = field(default_factory=Counter)
    children: set[str] = field(default_factory=set)


def main_folders(store: SourceStore, count: int) -> list[FolderSummary]:
    """The top folders, then the largest of their subfolders, and so on until there are enough."""
    folders = _tally_folders(store)

    def weight(path: str) -> float:
        size = folders[path].code_files + folders[path].files / _CODE_WEIGHT
        return size if _is_source(f"{path}/") else size * _NON_SOURCE_WEIGHT

    shown = heapq.nlargest(count, folders[""].children, key=weight)
    candidates = [(-weight(child), child) for path in shown for child in folders[path].children]
    heapq.heapify(candidates)
    while candidates and len(shown) < count:
        _, path = heapq.heappop(candidates)
        shown.append(path)
        for child in folders[path].children:
            heapq.heappush(candidates, (-weight(child) / 3, child))  # Deeper folders count for less.

    summaries = []
    for path in sorted(shown, key=lambda each: each.split("/")):
        folder = folders[path]
        # A folder that holds only another says nothing of its own.
        if not any(folders[child].files == folder.files and child in shown for child in folder.children):
            summaries.append(FolderSummary(path, folder.files, language=folder.languages.most_common(1)[0][0]))
    return summaries


def _tally_folders(store: SourceStore) -> dict[str, _FolderTally]:
    counts = Counter((path.rpartition("/")[0], language) for path, language in store.catalog.paths_and_languages())
    folders: dict[str, _FolderTally] = defaultdict(_FolderTally)
    for (path, language), files in counts.items():
        is_code = language_of_file(language).is_parsed
        while path:
            folder = folders[path]
            folder.files += files
            folder.code_files += files if is_code else 0
            folder.languages[language] += files * _CODE_WEIGHT if is_code else files
            parent = path.rpartition("/")[0]
            folders[parent].children.add(path)
            path = parent
    return folders


# --- Entry points


def entry_points(store: SourceStore) -> list[str]:
    """A line for each command that a manifest declares, each `main` function, and each likely entry file."""
    mains = [
        each
        for name in ("main", "Main")
        for file in store.sources_defining(name, where=_is_source)
        for each in file.named(name)
        if each.definition.kind == "function"
    ]
    with_main = {each.path for each in mains}
    return [
        *_declared_commands(store),
        *(f"{each.path}:{each.line}  {each.definition.symbol}()" for each in mains),
        *(path for path in _entry_files(store) if path not in with_main),
    ]


def _declared_commands(store: SourceStore) -> list[str]:
    readers = {each.manifest: each.manifest_commands for each in all_languages() if each.manifest_commands}
    modules = {module_name(manifest) for manifest in readers}
    files = [file for module in modules for file in store.of_module(module) if _is_source(file.path)]
    lines = []
    for file in sorted(files, key=lambda each: path_order(each.path))[:_MAX_MANIFESTS]:
        read_commands = readers.get(file.path.rpartition("/")[2])
        if read_commands is None:
            continue
        code = store.load(file).code
        with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):  # It is malformed.
            for name, target in read_commands(code.decode()).items():
                lines.append(f"{file.path}  {name} = {target}"[:_MAX_COMMAND_CHARS])
    return lines


def _entry_files(store: SourceStore) -> list[str]:
    """The code near the top of the tree whose names suggest that it starts a program."""
    stems = {*_ENTRY_FILES, *(stem for language in all_languages() for stem in language.entry_files)}
    code = [file.path for stem in stems for file in store.of_module(stem) if language_of_file(file.language).is_parsed]
    return sorted((path for path in code if _is_source(path) and path.count("/") <= 2), key=path_order)


# --- Dependencies


def most_depended_on(resolver: Resolver, count: int) -> list[tuple[Symbol, int]]:
    """The most used symbols, each with an estimate of how many files use it.

    The estimate is the number of files that name it, times the share of a sample of them in which the name means it.
    """
    store = resolver.store
    files_naming = store.word_counts("imports") | store.word_counts("calls")
    # A name that many files define, such as `get`, stands for no one thing.
    names = (
        name for name, files in files_naming.most_common() if 0 < store.count("defines", fold(name)) <= 3 + files / 8
    )
    estimates: dict[Symbol, float] = defaultdict(float)
    for name in islice(names, _NAMES_TRIED):
        files = store.find(any_of([term("imports", name), term("calls", name)]))
        sample = files[:: max(1, len(files) // _FILES_SAMPLED)]
        for source in map(store.load, sample):
            symbol = _symbol_meant(resolver, source, name)
            if symbol and symbol.source is not source and _is_source(symbol.path):
                estimates[symbol] += len(files) / len(sample)
    most_used = heapq.nlargest(count, estimates, key=lambda symbol: estimates[symbol])
    return [(symbol, round(estimates[symbol])) for symbol in most_used]


def _symbol_meant(resolver: Resolver, source: Source, name: str) -> Symbol | None:
    """What the file means by the name, where it first imports it, or else first calls or extends it."""
    value = None
    if imports := [each for each in source.facts.imports if name in (each.name, each.alias)]:
        value = resolver.as_used(resolver.linker.imported(source, imports[:1]))
    else:
        for at in source.occurrences(name):
            if at in source.marks("call") or source.mark_around("base", at):
                value = resolver.name_at(source, at, at + len(name.encode()))
                break
    if isinstance(value, Defined) and value.symbols[0].definition.kind != "attribute":
        return value.symbols[0]
    return None


def _is_source(path: str) -> bool:
    return file_priority(path) is VectorOrder.SOURCE
