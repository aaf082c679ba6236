"""Locate: from what a person or a stack trace calls something, to where it is."""

import difflib
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from tantivy import Query

from ..index import fold
from ..languages import all_languages, module_name
from ..parsing import Import
from .resolver import Resolver
from .routes import HttpRoute, find_routes
from .source import Source, Symbol, dotted
from .store import SCHEMA, SourceStore, term
from .values import Defined, Library, Module, Unlinked, Value

_ROUTE = re.compile(
    r"(?:(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|WEBSOCKET|ANY)\s+)?(?:https?://[^/]+)?(/[^\s?]*+).*", re.I
)
# `File "path", line 3`; `path:3` as stack traces and links write it; and a bare path.
_PLACES = (
    re.compile(r'.*File "(?P<path>[^"]+)", line (?P<line>\d{1,9})\b.*', re.DOTALL),
    re.compile(r"(?:.*\(|at\s++)?(?P<path>[^()]+?)(?::|#L)(?P<line>\d{1,9})(?:[:-]L?\d+)?\)?"),
    re.compile(r"(?P<path>.+?)(?P<line>)"),
)
_LINE_RANGE = re.compile(r":(\d{1,9})-(\d{1,9})$")
_MAX_PATTERN_BYTES = 48
# How many files a guess, or a search through imports, may load.
_MAX_FILES_TRIED = 25
_MAX_SPELLED_FILES = 500
_MIN_NAME_SIMILARITY = 0.7
_LONG_NAME_CHARS = 10


class Strategy(StrEnum):
    """How something was located. Replies show the value."""

    EXACT = "exact"
    SUFFIX = "suffix"
    SAME_MODULE = "same_module"
    IMPORT_CHAIN = "import_chain"
    INHERITED = "inherited"
    ROUTE = "route"
    OUTLINE = "outline"
    LINE = "line"
    DEPENDENCY = "dependency"
    SIMILAR_PATH = "similar_path"
    SIMILAR_ROUTE = "similar_route"
    SUBSTRING = "substring"
    FUZZY = "fuzzy"
    NONE = "none"

    @property
    def is_exact(self) -> bool:
        """Whether it found what was asked for, and not a guess."""
        return self not in (self.SIMILAR_PATH, self.SIMILAR_ROUTE, self.SUBSTRING, self.FUZZY, self.NONE)


@dataclass
class Located:
    """The answer of `locate`."""

    strategy: Strategy
    symbols: list[Symbol] = field(default_factory=list)
    routes: list[HttpRoute] = field(default_factory=list)
    # For a name from a dependency: where it is imported.
    imports: list[tuple[Source, Import]] = field(default_factory=list)
    # For a path: the file, and the line that was asked for.
    file: Source | None = None
    line: int | None = None
    # Files that may hold more matches, and were not read.
    unread_files: int = 0

    @property
    def named_symbols(self) -> list[Symbol]:
        """The symbols that were asked for by name. Empty for a guess, and for a file or a line."""
        return self.symbols if self.strategy.is_exact and not self.file else []


class FileMatch(NamedTuple):
    source: Source
    # False if only the end of its path matches, or if several files do.
    is_certain: bool


def locate(resolver: Resolver, asked: str, limit: int, caller: Source | None = None) -> Located:
    """Try each reading of the text in turn, the exact ones first."""
    store = resolver.store
    asked = asked.strip().strip("`")
    name = dotted(asked.partition("(")[0] if asked.endswith(")") else asked)
    is_name = re.fullmatch(r"[^\s/]+", name) is not None and ":" not in name

    located = _name_in_file(store, asked)
    if not located and is_name and caller:
        located = _name_from_caller(resolver, name, caller)
    if not located and is_name:
        located = _defined_name(resolver, name, limit)
    if not located and is_name and "#" in asked:
        located = _defined_name(resolver, _with_private_name(name), limit)
    if not located:
        located = _file_or_line(store, asked) or _spelled_name(store, asked) or _route(resolver, asked)
    if not located or not located.strategy.is_exact:
        located = _title(store, asked) or located
    if not located and is_name:
        located = _imported_name(resolver, name)
    if not located and "/" not in name:
        located = _similar_names(store, name.rpartition(".")[2], limit)
    return located or Located(Strategy.NONE)


# --- Files and lines


def find_file(store: SourceStore, path: str) -> FileMatch | None:
    """The file that a path means. A stack trace may come from another machine, so a shared ending will do."""
    path = path.removeprefix("file://").replace("\\", "/").removeprefix("./")
    index_path = path
    if os.path.isabs(path) and "\0" not in path:
        index_path = store.view.workspace.index_path(os.path.realpath(path))
    if index_path and (source := store.at(index_path)):
        return FileMatch(source, is_certain=True)
    files = [file for file in store.of_module(module_name(path)) if _shared_parts(file.path, path)]
    if not files:
        return None
    best = min(files, key=lambda file: (-_shared_parts(file.path, path), store.roles.order(file.path)))
    return FileMatch(store.load(best), is_certain=len(files) == 1 and f"/{best.path}".endswith(f"/{path}"))


def _shared_parts(one: str, other: str) -> int:
    """How many parts two paths share at their ends."""
    count = 0
    for part, other_part in zip(reversed(one.split("/")), reversed(other.split("/")), strict=False):
        if part != other_part:
            break
        count += 1
    return count


def _name_in_file(store: SourceStore, asked: str) -> Located | None:
    """Locate `path::Class::name`, as test runners print it, or one of a file's namesakes by `path:first-last::name`."""
    path, _, name = asked.partition("::")
    span = None
    if lines := _LINE_RANGE.search(path):
        path, span = path[: lines.start()], (int(lines[1]), int(lines[2]))
    match = find_file(store, path) if name and ("." in path or "/" in path or store.at(path)) else None
    if match is None:
        return None
    symbols = _symbols_at(match.source, name, span) if span else _symbols_called(match.source, dotted(name))
    if not symbols and "#" in name:
        symbols = _symbols_called(match.source, _with_private_name(dotted(name)))
    if not symbols:
        return None
    return Located(Strategy.EXACT if match.is_certain else Strategy.SIMILAR_PATH, _in_order(store, symbols))


def _symbols_at(file: Source, name: str, span: tuple[int, int]) -> list[Symbol]:
    """The definition with this name and these lines. If its lines have moved since, all that have the name."""
    named = [each for each in file.symbols() if each.definition.symbol == name] or _symbols_called(file, dotted(name))
    return [each for each in named if (each.definition.first, each.definition.last) == span] or named


def _file_or_line(store: SourceStore, asked: str) -> Located | None:
    for pattern in _PLACES:
        place = pattern.fullmatch(asked)
        if place and (match := find_file(store, place["path"].strip())):
            file = match.source
            if not place["line"]:
                strategy = Strategy.OUTLINE if match.is_certain else Strategy.SIMILAR_PATH
                return Located(strategy, _outline(file), file=file)
            line = int(place["line"])
            symbol = file.symbol_on_line(line)
            strategy = Strategy.LINE if match.is_certain else Strategy.SIMILAR_PATH
            return Located(strategy, [symbol] if symbol else [], file=file, line=line)
    return None


def _outline(file: Source) -> list[Symbol]:
    """The top-level definitions, and the functions and types inside them, but nothing inside a function."""
    if file.language.headings:  # A notebook's outline is its cells.
        return []
    listed = []
    expanded = set()
    for symbol in file.symbols():
        definition = symbol.definition
        if definition.parent < 0 or (definition.parent in expanded and not symbol.is_data):
            listed.append(symbol)
            if definition.kind != "function":
                expanded.add(symbol.number)
    return listed


# --- Names


def _name_from_caller(resolver: Resolver, name: str, caller: Source) -> Located | None:
    """Resolve the name as it would be at the end of the caller's file."""
    value = resolver.dotted_name(caller, name)
    if not isinstance(value, Defined) and (own := _symbols_called(caller, name)):
        return Located(Strategy.SAME_MODULE, _in_order(resolver.store, own))
    imports = [(caller, each) for each in caller.imports_as(name.partition(".")[0])]
    return _located_value(resolver, value, imports, caller)


def _defined_name(resolver: Resolver, name: str, limit: int) -> Located | None:
    """Locate the definitions whose qualified names end so, or else a member that the named class inherits."""
    store = resolver.store
    qualifier, dot, last = name.rpartition(".")
    files = store.defining(last)
    if dot and len(files) > _MAX_FILES_TRIED:
        owner = qualifier.rpartition(".")[2]
        with_owner = {file.id for file in store.defining(last, beside=owner)}
        files = [file for file in files if file.id in with_owner or owner in file.path]

    symbols: list[Symbol] = []
    unread = len(files)
    for read, file in enumerate(files):
        # Variables alone are worth reading further for, in case a function or class has the name too.
        if read >= limit and len(symbols) >= limit and (read >= 3 * limit or not all(s.is_data for s in symbols)):
            break
        symbols += _symbols_called(store.load(file), name)
        unread -= 1
    if symbols:
        symbols = _in_order(store, symbols)
        is_exact = not dot or any(each.definition.symbol == name for each in symbols)
        return Located(Strategy.EXACT if is_exact else Strategy.SUFFIX, symbols, unread_files=unread)

    owners = _defined_name(resolver, qualifier, limit=3) if dot else None
    member = resolver.member(Defined(tuple(owners.symbols)), last) if owners else None
    return Located(Strategy.INHERITED, _in_order(store, member.symbols)) if isinstance(member, Defined) else None


def _with_private_name(name: str) -> str:
    """A dotted name, for `Cart.#total`, where the `#` is a part of the last name and no separator."""
    qualifier, _, last = name.rpartition(".")
    return f"{qualifier.rstrip('.')}.#{last}".lstrip(".")


def _title(store: SourceStore, asked: str) -> Located | None:
    """Locate a test by its title, or a name that has spaces. A title of one word needs its quotes."""
    title = " ".join(asked.strip("\"'").split())
    if " " not in title and title == asked:
        return None
    names = (f'"{title}"', title)
    files = (store.load(file) for name in names for file in store.defining(name)[:_MAX_FILES_TRIED])
    symbols = [each for file in files for name in names for each in file.named(name)]
    return Located(Strategy.EXACT, _in_order(store, symbols)) if symbols else None


def _spelled_name(store: SourceStore, asked: str) -> Located | None:
    """Locate a name as one language's users write it, such as `cart:total/1`, among that language's definitions."""
    symbols = []
    for language in all_languages():
        written = language.spelling.fullmatch(asked) if language.spelling else None
        if written is None and not language.ignores_case:
            continue
        name = written["name"] if written else asked
        owner = written.groupdict().get("owner") if written else None
        owners = dotted(owner).lower().split(".") if owner else []
        for file in store.defining(name, language)[:_MAX_SPELLED_FILES]:
            source = store.load(file)
            if source.language is language:
                symbols += [each for each in source.named_in_any_case(name) if _is_inside(each, owners)]
    return Located(Strategy.EXACT, _in_order(store, symbols)) if symbols else None


def _is_inside(symbol: Symbol, owners: list[str]) -> bool:
    """Whether its qualified name has these lower-case parts before its own, which may hold dots."""
    qualified = "." + ".".join(_qualified_name(symbol)).lower()
    return qualified.endswith(".".join(["", *owners, symbol.name.lower()]))


def _imported_name(resolver: Resolver, name: str) -> Located | None:
    """Locate an alias, a name that a package exports again, or one that comes from a dependency."""
    store = resolver.store
    head, *rest = name.split(".")
    from_dependencies = []
    for word in dict.fromkeys([head, *rest[-1:]]):
        for source in map(store.load, store.find(term("imports", word))[:_MAX_FILES_TRIED]):
            for each in source.facts.imports:
                imports_whole_name = f".{dotted(each.module)}.{each.name}".rstrip(".").endswith(f".{name}")
                if not imports_whole_name and each.alias != head:
                    continue
                value = resolver.linker.imported(source, [each])
                if not imports_whole_name:
                    for part in rest:
                        value = resolver.member(value, part)
                located = _located_value(resolver, value, [(source, each)])
                if located and located.strategy is not Strategy.DEPENDENCY:
                    return located
                if located:
                    from_dependencies.append((source, each))
    return Located(Strategy.DEPENDENCY, imports=from_dependencies) if from_dependencies else None


def _located_value(
    resolver: Resolver, value: Value, imports: list[tuple[Source, Import]], caller: Source | None = None
) -> Located | None:
    """Where a resolved value is: its definitions, its module's file, or for a library's, the given imports."""
    value = resolver.as_used(value)
    if isinstance(value, Defined):
        strategy = Strategy.SAME_MODULE if value.symbols[0].source is caller else Strategy.IMPORT_CHAIN
        return Located(strategy, _in_order(resolver.store, value.symbols))
    if isinstance(value, Module) and (file := resolver.linker.file_of(value)):
        return Located(Strategy.OUTLINE, _outline(file), file=file)
    if isinstance(value, Library | Unlinked) and imports:
        return Located(Strategy.DEPENDENCY, imports=imports)
    return None


def _similar_names(store: SourceStore, name: str, limit: int) -> Located | None:
    """Guess: the name in another case or style, then names that contain it, then those a typo away."""
    folded = fold(name)
    if not 2 < len(folded) < 100:
        return None

    def similarity(symbol: Symbol) -> float:
        return difflib.SequenceMatcher(None, folded, fold(symbol.name)).ratio()

    def search(query: Query, matches: Callable[[str], bool]) -> list[Symbol]:
        files = map(store.load, store.find(query)[:_MAX_FILES_TRIED])
        symbols = [each for file in files for name in file.names if matches(fold(name)) for each in file.named(name)]
        return sorted(_in_order(store, symbols)[: 20 * limit], key=similarity, reverse=True)

    def is_typo(other: str) -> bool:
        is_like_in_length = abs(len(other) - len(folded)) <= 2
        return is_like_in_length and bool(difflib.get_close_matches(folded, [other], 1, _MIN_NAME_SIMILARITY))

    def containing() -> Located | None:
        symbols = search(term("defines", folded), lambda other: other == folded)
        symbols = symbols or search(_defines_substring(folded), lambda other: folded in other)
        return Located(Strategy.SUBSTRING, symbols) if symbols else None

    def a_typo_away() -> Located | None:
        max_edits = 1 if len(folded) < 6 else 2
        symbols = search(Query.fuzzy_term_query(SCHEMA, "defines", folded, max_edits), is_typo)
        return Located(Strategy.FUZZY, symbols) if symbols else None

    # To look inside every name is slow, and a long name is seldom a typo away from another by chance.
    if len(folded) >= _LONG_NAME_CHARS and not store.ids(_defines_substring(folded, at_start=True)):
        return a_typo_away() or containing()
    return containing() or a_typo_away()


def _defines_substring(folded: str, at_start: bool = False) -> Query:
    # Tantivy refuses a pattern that is long or has many wildcards. The name's start narrows the files well enough.
    start = folded.encode()[:_MAX_PATTERN_BYTES].decode(errors="ignore")
    literal = "".join(f"\\x{{{ord(each):x}}}" for each in start)
    return Query.regex_query(SCHEMA, "defines", f"{literal}.*" if at_start else f".*{literal}.*")


def _symbols_called(file: Source, name: str) -> list[Symbol]:
    """The file's definitions whose qualified names end with this dotted name."""
    parts = name.split(".")
    return [each for each in file.named(parts[-1]) if _qualified_name(each)[-len(parts) :] == parts]


def _qualified_name(symbol: Symbol) -> list[str]:
    """A symbol's package (or else its folders and module), then its containers, then its name."""
    source = symbol.source
    if source.package:
        return re.split(r"[./]", symbol.full_name)
    parts = source.folder.split("/") if source.folder else []
    module = module_name(source.path)
    if parts[-1:] != [module]:
        parts.append(module)
    return parts + symbol.full_name.split(".")


def _in_order(store: SourceStore, symbols: Iterable[Symbol]) -> list[Symbol]:
    """Sort source before tests, and code before data. An attribute counts once, however often it is assigned."""
    distinct: dict[object, Symbol] = {}
    for each in symbols:
        key = (each.source, each.definition.symbol) if each.is_data else each
        distinct.setdefault(key, each)

    def order(symbol: Symbol) -> tuple[object, ...]:
        priority, depth, path = store.roles.order(symbol.path)
        is_minor = symbol.is_data or symbol.definition.kind in ("extension", "signature")
        if symbol.language.has_headers:
            is_minor = symbol.is_local or (is_minor and not _is_macro_with_parameters(symbol))
        return priority, is_minor, symbol.is_member, depth, path, symbol.number

    return sorted(distinct.values(), key=order)


def _is_macro_with_parameters(symbol: Symbol) -> bool:
    return symbol.language.is_macro(symbol) and symbol.parameter_text.startswith(f"{symbol.name}(".encode())


# --- Routes


def _route(resolver: Resolver, asked: str) -> Located | None:
    """Locate `GET /users/7`. Text of that shape is never guessed to be a name."""
    match = _ROUTE.fullmatch(asked)
    if match is None:
        return None
    method = match[1].upper() if match[1] else None
    path = match[2]
    routes, is_exact = find_routes(resolver, method, path)
    if not routes:
        return Located(Strategy.NONE)
    return Located(Strategy.ROUTE if is_exact else Strategy.SIMILAR_ROUTE, routes=routes)
