"""Tells namesakes apart in the languages with headers, by what the file that uses a name includes."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from ..index import GraphFile
from ..languages import Language, ModuleMatch, files_named, folders_above
from .source import Source, Symbol
from .store import SourceStore, StorePaths, holding_name
from .values import Defined, defined

_MAX_DEPTH = 8
# A file that defines a function includes the header that declares it, or one that does.
_DECLARATION_DEPTH = 2
_MAX_DEFINING_FILES = 60
_MAX_FILES_GUESSED = 6
_HEADERS_PER_STEP = 8


class _Includes(NamedTuple):
    """What one file includes."""

    paths: frozenset[str]
    # The names that fit several files. Which is meant depends on the file that is being compiled.
    open_names: frozenset[str]


class Headers:
    """A name is global, so it means its one definition. Among several, the user's includes choose."""

    def __init__(self, store: SourceStore, paths: StorePaths) -> None:
        self._store = store
        self._paths = paths
        self._includes: dict[str, _Includes] = {}
        self._matches: dict[str, list[ModuleMatch]] = {}
        # The files that fit an open name, by the folder whose code they serve.
        self._by_owner: dict[str, dict[str, list[str]]] = {}
        self._included_code: dict[Source, set[str]] = {}
        self._definitions: dict[str, list[Symbol]] = {}
        self._by_scope: dict[str, dict[str | None, list[GraphFile]]] = {}
        self._mentioning: dict[str, set[int]] = {}
        self._declarations: dict[tuple[str, str], set[str]] = {}
        self._declares: dict[tuple[str, str], bool] = {}

    def resolve(self, user: Source, name: str) -> Defined | None:
        """The global definitions that a name may mean in a file which does not define it at its top level."""
        files = self._store.defining(name, user.language)
        if len(files) > _MAX_DEFINING_FILES:
            # It is the name of many a file's own function or field, so only an include can make it this file's.
            included = {user.path}.union(*self._levels(user.path))
            sources = self._store.load_all([file for file in files if file.path in included])
            return defined([each for source in sources for each in source.named(name) if _is_global(each)])
        if name not in self._definitions:
            named = (each for source in self._store.load_all(files) for each in source.named(name))
            self._definitions[name] = [each for each in named if _is_global(each)]
        symbols = self._definitions[name]
        if own := defined([each for each in symbols if each.source is user]):
            return own
        if any(map(_is_for_own_file, symbols)):
            included = self.included_code(user)
            symbols = [each for each in symbols if not _is_for_own_file(each) or each.path in included]
        if len({each.source for each in symbols}) <= 1:
            return defined(symbols)
        if linked := self._linked(user, name, symbols):
            return defined(linked)
        # The user may declare the name itself. But what is in a header that it seems not to include is in doubt.
        return None if any(each.language.is_header(each.path) for each in symbols) else defined(symbols)

    def likeliest(self, user: Source, name: str) -> Symbol | None:
        """A guess at the same from paths alone, which reads no includes and few of the definitions."""
        if name not in self._by_scope:
            self._by_scope[name] = _by_scope(self._store.defining(name, user.language), user.language)
        by_scope = self._by_scope[name]
        near = (file for folder in [user.path, *folders_above(user.path)] for file in by_scope.get(folder, ()))
        for source in map(self._store.load, islice(chain(near, by_scope[None]), _MAX_FILES_GUESSED)):
            named = (each for each in source.named(name) if _is_global(each))
            if symbol := next((each for each in named if source is user or not _is_for_own_file(each)), None):
                return symbol
        return None

    def included_code(self, user: Source) -> set[str]:
        """The files that it includes though they are no headers, as in `#include "tables.c"`."""
        if user in self._included_code:
            return self._included_code[user]
        is_header = user.language.is_header
        found = self._included_code[user] = set()
        pending = [user]
        while pending:
            source = pending.pop()
            modules = [each.module for each in source.facts.imports if not is_header(each.module.strip("<>"))]
            paths = {match.path for each in modules for match in self._files_named(source.path, each)} - found
            found |= paths
            pending += filter(None, map(self._store.at, paths))
        return found

    # --- Choosing among namesakes

    def _linked(self, user: Source, name: str, symbols: list[Symbol]) -> list[Symbol]:
        """Those in the headers that the user reaches, and those that such a header may declare."""
        included: set[str] = set()
        declaring: set[str] = set()
        linked: list[Symbol] = []
        for level in self._levels(user.path):
            included |= level
            declaring |= self._declaring(level, name)
            if declaring:
                linked = [each for each in symbols if each.path in included or self._may_define(each, declaring)]
                if len(linked) == len(symbols):
                    break
        return linked

    def _may_define(self, symbol: Symbol, declaring: set[str]) -> bool:
        """Whether it may be what these headers declare. It is not if only other headers declare it to its own file."""
        if symbol.language.is_header(symbol.path):
            return False
        key = symbol.path, symbol.name
        if key not in self._declarations:
            levels = self._levels(symbol.path, _DECLARATION_DEPTH)
            self._declarations[key] = self._declaring(set().union(*levels), symbol.name)
        return not self._declarations[key] or not self._declarations[key].isdisjoint(declaring)

    def _declaring(self, paths: set[str], name: str) -> set[str]:
        """Those of the files that have the name in their code."""
        store = self._store
        if name not in self._mentioning:
            self._mentioning[name] = set(store.ids(holding_name(name)))
        mentioning = self._mentioning[name]
        files = [file for file in map(store.file_at, paths) if file and file.id in mentioning]
        for source in store.load_all([file for file in files if (file.path, name) not in self._declares]):
            self._declares[source.path, name] = not all(map(source.is_text, source.occurrences(name)))
        return {file.path for file in files if self._declares[file.path, name]}

    # --- Following includes

    def _levels(self, compiled: str, depth: int = _MAX_DEPTH) -> Iterator[set[str]]:
        """The files that a file includes, then those that they do, and so on."""
        folders = folders_above(compiled)
        seen = {compiled}
        seen_names: set[str] = set()
        level = {compiled}
        for _ in range(depth):
            includes = self._includes_of(level)
            level = set().union(*(each.paths for each in includes))
            names: set[str] = set().union(*(each.open_names for each in includes))
            for name in names - seen_names:
                level.update(self._variants(name, folders))
            seen_names |= names
            level -= seen
            if not level:
                return
            seen |= level
            self._store.steps += len(level) // _HEADERS_PER_STEP
            yield level

    def _variants(self, name: str, folders: list[str]) -> list[str]:
        """The files that an open name means: those that serve the nearest folder above the user, or else all.

        So `<asm/io.h>` is the one of `arch/x86/include` in `arch/x86`, and that of every architecture elsewhere.
        """
        by_owner = self._by_owner[name]
        for folder in folders:
            if folder in by_owner:
                return by_owner[folder]
        return [match.path for match in self._matches[name]]

    def _includes_of(self, paths: set[str]) -> list[_Includes]:
        store = self._store
        if unread := [file for path in paths.difference(self._includes) if (file := store.file_at(path))]:
            imports = store.catalog.imports(file.id for file in unread)
            store.steps += len(unread)
            for file in unread:
                modules = [each.module for each in imports.get(file.id, ())]
                self._includes[file.path] = self._read_includes(file.path, modules)
        return [self._includes[path] for path in paths if path in self._includes]

    def _read_includes(self, path: str, modules: list[str]) -> _Includes:
        named = {module: self._files_named(path, module) for module in modules}
        return _Includes(
            paths=frozenset(matches[0].path for matches in named.values() if len(matches) == 1),
            open_names=frozenset(module for module, matches in named.items() if len(matches) > 1),
        )

    def _files_named(self, includer: str, module: str) -> list[ModuleMatch]:
        # Only a name in quotes may mean a file beside the includer.
        if module.startswith("<") and module in self._matches:
            return self._matches[module]
        matches = sorted(files_named(self._paths, includer, module))
        if module.startswith("<") or len(matches) > 1:
            self._matches[module] = matches
            by_owner = self._by_owner[module] = defaultdict(list)
            for match in matches:
                by_owner[_served_by(match.root)].append(match.path)
        return matches


def _is_global(symbol: Symbol) -> bool:
    # A loop that is a macro, as in `for_each(item) { … }`, may have been taken for a function inside a function.
    return not (symbol.is_member or symbol.is_local or symbol.language.is_named_by_macro(symbol))


def _served_by(folder: str) -> str:
    """The folder whose code uses the headers in this one: the one above its `include`, or else itself."""
    return f"/{folder}/".partition("/include/")[0].strip("/")


def _by_scope(files: list[GraphFile], language: Language) -> dict[str | None, list[GraphFile]]:
    """The files by their own paths and by the folders whose code they serve. Under None are all, headers last."""
    by_scope: dict[str | None, list[GraphFile]] = defaultdict(list)
    for file in files:
        by_scope[file.path].append(file)
        if language.is_header(file.path):
            by_scope[_served_by(file.path.rpartition("/")[0])].append(file)
    by_scope[None] = sorted(files, key=lambda file: language.is_header(file.path))
    return by_scope


def _is_for_own_file(symbol: Symbol) -> bool:
    """Whether only its own file can use it, and any that includes that one."""
    language = symbol.language
    return symbol.is_file_private or (language.is_macro(symbol) and not language.is_header(symbol.path))
