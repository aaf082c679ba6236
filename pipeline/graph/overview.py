"""The map: what a newcomer should know first. The main folders, the entry points, and what the rest depends on.

Each function maps one `folder`: an index path that ends with a slash, or an empty one for the whole workspace.
"""

import contextlib
import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..languages import Role, all_languages, has_ambiguous_folder, module_name
from . import popularity
from .resolver import Resolver
from .routes import HttpRoute, all_routes
from .source import Symbol
from .store import SourceStore, not_evidently_source

_README_BYTES = 8_000
_MIN_SUMMARY_CHARS = 30
_MAX_SUMMARY_CHARS = 300
# A file of code counts as much as this many others.
_CODE_WEIGHT = 100
# A file that is not the project's own code counts as this many chunks of that.
_OTHER_FILE_WEIGHT = 0.05
# A folder's claim to a line grows with the root of its size, and falls by this for each level down.
_DEPTH_PENALTY = 4
# Stems of files that usually start a program. A language adds its own with `entry_files`.
_ENTRY_FILES = ("main", "server", "app", "cli")
_MAX_MANIFESTS = 10
_MAX_COMMAND_CHARS = 200


def readme_summary(store: SourceStore, folder: str) -> str:
    """The first paragraph of prose in the folder's README."""
    readmes = [file for name in ("README", "readme") for file in store.of_module(name) if file.path.startswith(folder)]
    readme = min(readmes, key=lambda file: (file.path.count("/"), file.path), default=None)
    # With several roots, each path starts with its root's name.
    top_depth = folder.count("/") or int(len(store.view.workspace.roots) > 1)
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


class FolderMap(NamedTuple):
    # Each language with its number of files, the commonest first.
    languages: list[tuple[str, int]]
    # The most important first.
    folders: list[FolderSummary]


@dataclass
class _FolderTally:
    """What a folder holds, at any depth."""

    files: int = 0
    # The chunks of the code that the map is about, and the files that are anything else.
    main_chunks: int = 0
    other_files: int = 0
    languages: Counter[str] = field(default_factory=Counter)
    children: set[str] = field(default_factory=set)

    def add_files(self, language: str, chunk_counts: list[int], is_main_code: bool) -> None:
        files = len(chunk_counts)
        self.files += files
        self.main_chunks += sum(chunk_counts) if is_main_code else 0
        self.other_files += 0 if is_main_code else files
        self.languages[language] += files * _CODE_WEIGHT if is_main_code else files

    def add_folder(self, inner: "_FolderTally") -> None:
        self.files += inner.files
        self.main_chunks += inner.main_chunks
        self.other_files += inner.other_files
        for language, weight in inner.languages.items():
            self.languages[language] += weight

    @property
    def size(self) -> float:
        return self.main_chunks + _OTHER_FILE_WEIGHT * self.other_files


def main_folders(store: SourceStore, folder: str, count: int) -> FolderMap:
    """The largest folders near the top. Only those with the project's own code are opened to show their subfolders."""
    top = folder.removesuffix("/")
    folders, languages = _tally_folders(store, folder)
    candidates: list[tuple[float, str, int]] = []

    def offer_children(path: str, depth: int) -> None:
        # A folder that only leads to another, as `src/main/java` does, is no level.
        for child in folders[path].children:
            while (inner := _only_child(folders, child)) is not None:
                child = inner
            heapq.heappush(candidates, (-math.sqrt(folders[child].size) / _DEPTH_PENALTY**depth, child, depth))

    offer_children(top, depth=0)
    summaries = []
    while candidates and len(summaries) < count:
        _, path, depth = heapq.heappop(candidates)
        tally = folders[path]
        if depth and not tally.main_chunks and folders[top].main_chunks:
            continue
        summaries.append(FolderSummary(path, tally.files, language=tally.languages.most_common(1)[0][0]))
        if tally.main_chunks or not folders[top].main_chunks:
            offer_children(path, depth + 1)
    return FolderMap(sorted(languages.items(), key=lambda each: (-each[1], each[0])), summaries)


def _only_child(folders: dict[str, _FolderTally], path: str) -> str | None:
    """The subfolder that holds all of a folder's files, if one does."""
    return next((child for child in folders[path].children if folders[child].files == folders[path].files), None)


def _tally_folders(store: SourceStore, folder: str) -> tuple[dict[str, _FolderTally], Counter[str]]:
    """Each folder's tally, and the number of files in each language."""
    is_main = _main_files(store, folder)
    parsed = {each.name for each in all_languages() if each.is_parsed}
    # To work out each file's role would take longer than all the rest. Most have their folder's.
    unusual = set(store.ids(not_evidently_source()))
    has_folders_role = store.roles.has_folders_role
    # By the language, and the path that has their role.
    alike: dict[tuple[str, str], list[int]] = defaultdict(list)
    for file, path, language, chunks in store.catalog.sizes_under(folder):
        is_usual = language not in parsed or (file not in unusual and has_folders_role(path))
        alike[language, path[: path.rfind("/") + 1] if is_usual else path].append(chunks)

    folders: dict[str, _FolderTally] = defaultdict(_FolderTally)
    languages: Counter[str] = Counter()
    for (language, path), chunk_counts in alike.items():
        languages[language] += len(chunk_counts)
        parent, _, name = path.rpartition("/")
        is_surely_source = not name and not has_ambiguous_folder(path)
        folders[parent].add_files(language, chunk_counts, language in parsed and (is_surely_source or is_main(path)))
    for path in list(folders):
        while path and path not in folders[parent := path.rpartition("/")[0]].children:
            folders[parent].children.add(path)
            path = parent
    for path in sorted(filter(None, folders), key=len, reverse=True):
        folders[path.rpartition("/")[0]].add_folder(folders[path])
    return folders, languages


def _main_files(store: SourceStore, folder: str) -> Callable[[str], bool]:
    """A test for the files that the map is about: the folder's source, or its tests if it is a folder of tests."""
    wanted = {Role.SOURCE, store.roles.of(folder)} if folder else {Role.SOURCE}
    return lambda path: path.startswith(folder) and store.roles.of(path) in wanted


def main_routes(resolver: Resolver, folder: str) -> list[HttpRoute]:
    return all_routes(resolver, _main_files(resolver.store, folder))


# --- Entry points


def entry_points(store: SourceStore, folder: str) -> list[str]:
    """A line for each command that a manifest declares, each `main` function, and each likely entry file."""
    is_main = _main_files(store, folder)
    mains = [
        each
        for name in ("main", "Main")
        for file in store.sources_defining(name, where=is_main)
        for each in file.named(name)
        if each.definition.kind == "function"
    ]
    with_main = {each.path for each in mains}
    return [
        *_declared_commands(store, is_main),
        *(f"{each.path}:{each.line}  {each.definition.symbol}()" for each in mains),
        *(path for path in _entry_files(store, is_main, folder.count("/") + 2) if path not in with_main),
    ]


def _declared_commands(store: SourceStore, is_main: Callable[[str], bool]) -> list[str]:
    readers = {each.manifest: each.manifest_commands for each in all_languages() if each.manifest_commands}
    modules = {module_name(manifest) for manifest in readers}
    files = [file for module in modules for file in store.of_module(module) if is_main(file.path)]
    lines = []
    for file in sorted(files, key=lambda each: store.roles.order(each.path))[:_MAX_MANIFESTS]:
        read_commands = readers.get(file.path.rpartition("/")[2])
        if read_commands is None:
            continue
        code = store.load(file).code
        with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):  # It is malformed.
            for name, target in read_commands(code.decode()).items():
                lines.append(f"{file.path}  {name} = {target}"[:_MAX_COMMAND_CHARS])
    return lines


def _entry_files(store: SourceStore, is_main: Callable[[str], bool], deepest: int) -> list[str]:
    """The code near the top of the tree whose names suggest that it starts a program."""
    stems = {*_ENTRY_FILES, *(stem for language in all_languages() for stem in language.entry_files)}
    code = [file.path for stem in stems for file in store.of_module(stem) if file.declared_language().is_parsed]
    return sorted((path for path in code if is_main(path) and path.count("/") <= deepest), key=store.roles.order)


# --- Dependencies


def most_depended_on(resolver: Resolver, folder: str, count: int) -> list[tuple[Symbol, int]]:
    return popularity.most_depended_on(resolver, folder, count, _main_files(resolver.store, folder))
