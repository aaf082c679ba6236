"""From what a person or a stack trace calls something to where it is."""

import difflib
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import takewhile

from tantivy import Query

from ..index import fold, module_name
from ..parsing import DATA_KINDS, Import
from .expressions import Step
from .resolver import Resolver
from .routes import HttpRoute, all_routes
from .source import Source, Symbol, dotted
from .store import SCHEMA, FileRow, path_order, term
from .values import Defined, Library, Module, Value

_ROUTE = re.compile(
    r"(?:(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|WEBSOCKET|ANY)\s+)?(?:https?://[^/]+)?(/[^\s?]*+).*", re.I
)
_PLACES = (
    re.compile(r'.*File "(?P<path>[^"]+)", line (?P<line>\d{1,9})\b.*', re.DOTALL),
    re.compile(r"(?:.*\(|at\s++)?(?P<path>[^()]+?)(?::|#L)(?P<line>\d{1,9})(?:[:-]L?\d+)?\)?"),
    re.compile(r"(?P<path>.+?)(?P<line>)"),
)
_LONGEST_PATTERN_BYTES = 48
_MOST_NEAR_FILES = 25


class Strategy(StrEnum):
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
        return self not in (self.SIMILAR_PATH, self.SIMILAR_ROUTE, self.SUBSTRING, self.FUZZY, self.NONE)


@dataclass
class Located:
    strategy: Strategy
    symbols: list[Symbol] = field(default_factory=list)
    routes: list[HttpRoute] = field(default_factory=list)
    imports: list[tuple[Source, Import]] = field(default_factory=list)
    # For a path: the file, and the line that was asked for.
    file: Source | None = None
    line: int | None = None
    # Files that may hold more matches, and were not read.
    unread_files: int = 0


def locate(resolver: Resolver, asked: str, limit: int, caller: Source | None = None) -> Located:
    asked = asked.strip().strip("`")
    name = dotted(asked.partition("(")[0] if asked.endswith(")") else asked)
    is_name = re.fullmatch(r"[^\s/]+", name) is not None and ":" not in name
    steps: list[Callable[[], Located | None]] = [
        lambda: _in_named_file(resolver, asked),
        lambda: _from_caller(resolver, name, caller) if is_name and caller else None,
        lambda: _by_name(resolver, name, limit) if is_name else None,
        lambda: _place(resolver, asked),
        lambda: _route(resolver, asked),
        lambda: _through_imports(resolver, name) if is_name else None,
        lambda: _near_names(resolver, name.rpartition(".")[2], limit) if "/" not in name else None,
    ]
    return next(filter(None, (step() for step in steps)), Located(Strategy.NONE))


def find_file(resolver: Resolver, path: str) -> tuple[Source, bool] | None:
    """The file, and whether it is certainly the one meant. A stack trace may come from another machine."""
    store, workspace = resolver.store, resolver.store.view.workspace
    path = path.removeprefix("file://").replace("\\", "/").removeprefix("./")
    own = workspace.index_path(os.path.realpath(path)) if os.path.isabs(path) and "\0" not in path else path
    if own and (source := store.at(own)):
        return source, True
    rows = [row for row in store.of_module(module_name(path)) if _shared_tail(row.path, path)]
    best = min(rows, key=lambda row: (-_shared_tail(row.path, path), path_order(row.path)), default=None)
    return best and (store.load(best), len(rows) == 1 and f"/{best.path}".endswith(f"/{path}"))


def _shared_tail(one: str, other: str) -> int:
    pairs = zip(reversed(one.split("/")), reversed(other.split("/")), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _in_named_file(resolver: Resolver, asked: str) -> Located | None:
    """`path::Class::name`, as pytest prints it."""
    path, _, name = asked.partition("::")
    found = find_file(resolver, path) if name and "." in path else None
    if found is None:
        return None
    parts = dotted(name).split(".")
    symbols = [each for each in found[0].named(parts[-1]) if _qualified(each)[-len(parts) :] == parts]
    return Located(Strategy.EXACT if found[1] else Strategy.SIMILAR_PATH, _ordered(symbols)) if symbols else None


def _from_caller(resolver: Resolver, name: str, caller: Source) -> Located | None:
    parts = name.split(".")
    value = resolver.chain(caller, [Step(part or "?") for part in parts], len(caller.code))
    if not isinstance(value, Defined) and (
        own := [e for e in caller.named(parts[-1]) if _qualified(e)[-len(parts) :] == parts]
    ):
        return Located(Strategy.SAME_MODULE, _ordered(own))
    return _located_value(
        resolver, value, [(caller, each) for each in caller.facts.imports if each.alias == parts[0]], caller
    )


def _located_value(
    resolver: Resolver, value: Value, imports: list[tuple[Source, Import]], caller: Source | None = None
) -> Located | None:
    value = resolver.as_used(value)
    if isinstance(value, Defined):
        strategy = Strategy.SAME_MODULE if value.symbols[0].source is caller else Strategy.IMPORT_CHAIN
        return Located(strategy, _ordered(value.symbols))
    if isinstance(value, Module) and (file := resolver.linker.modules.find(value.importer, value.name)):
        return Located(Strategy.OUTLINE, _outline(file), file=file)
    return Located(Strategy.DEPENDENCY, imports=imports) if imports and isinstance(value, Library) else None


def _by_name(resolver: Resolver, name: str, limit: int) -> Located | None:
    *qualifiers, last = parts = name.split(".")
    store = resolver.store
    rows = store.defining(last)
    if qualifiers and len(rows) > _MOST_NEAR_FILES:
        beside = {row.id for row in store.defining(last, beside=qualifiers[-1])}
        rows = [row for row in rows if row.id in beside or qualifiers[-1] in row.path]
    symbols, unread = _collect(
        resolver, rows, limit, lambda file: [e for e in file.named(last) if _qualified(e)[-len(parts) :] == parts]
    )
    if symbols:
        is_exact = not qualifiers or any(each.definition.symbol == name for each in symbols)
        return Located(Strategy.EXACT if is_exact else Strategy.SUFFIX, symbols, unread_files=unread)
    owners = _by_name(resolver, ".".join(qualifiers), 3) if rows and qualifiers else None
    member = owners and resolver.member(Defined(tuple(owners.symbols)), last)
    return Located(Strategy.INHERITED, _ordered(member.symbols)) if isinstance(member, Defined) else None


def _collect(
    resolver: Resolver, rows: list[FileRow], limit: int, pick: Callable[[Source], list[Symbol]]
) -> tuple[list[Symbol], int]:
    symbols: list[Symbol] = []
    for read, row in enumerate(rows):
        if read >= limit and len(symbols) >= limit and (read >= 3 * limit or not all(map(_is_data, symbols))):
            return _ordered(symbols), len(rows) - read
        symbols += pick(resolver.store.load(row))
    return _ordered(symbols), 0


def _is_data(symbol: Symbol) -> bool:
    return symbol.definition.kind in DATA_KINDS


def _qualified(symbol: Symbol) -> list[str]:
    """Its folders, module and containers, then its name."""
    source = symbol.source
    if source.package:
        return re.split(r"[./]", symbol.full_name)
    folders = source.folder.split("/") if source.folder else []
    module = module_name(source.path)
    return [*folders, *([module] if folders[-1:] != [module] else []), *symbol.full_name.split(".")]


def _ordered(symbols: Iterable[Symbol]) -> list[Symbol]:
    """Code before data, and source before tests. An attribute counts once, however often it is assigned."""
    kept: dict[object, Symbol] = {}
    for each in symbols:
        kept.setdefault((each.source, each.definition.symbol) if _is_data(each) else each, each)

    def order(symbol: Symbol) -> tuple[object, ...]:
        role, *place = path_order(symbol.source.path)
        is_minor = symbol.definition.kind in ("extension", "signature", *DATA_KINDS)
        return role, is_minor, symbol.is_member, place, symbol.number

    return sorted(kept.values(), key=order)


def _outline(file: Source) -> list[Symbol]:
    listed, open_to_view = [], {-1}
    for symbol in file.symbols():
        definition = symbol.definition
        if definition.parent < 0 or (definition.parent in open_to_view and not _is_data(symbol)):
            listed.append(symbol)
            if definition.kind != "function":
                open_to_view.add(symbol.number)
    return listed


def _place(resolver: Resolver, asked: str) -> Located | None:
    for pattern in _PLACES:
        if (place := pattern.fullmatch(asked)) and (found := find_file(resolver, place["path"].strip())):
            file, is_certain = found
            if not place["line"]:
                return Located(Strategy.OUTLINE if is_certain else Strategy.SIMILAR_PATH, _outline(file), file=file)
            symbols = list(filter(None, [file.symbol_on_line(int(place["line"]))]))
            return Located(
                Strategy.LINE if is_certain else Strategy.SIMILAR_PATH, symbols, file=file, line=int(place["line"])
            )
    return None


def _route(resolver: Resolver, asked: str) -> Located | None:
    parts = _ROUTE.fullmatch(asked)
    if parts is None:
        return None
    method, path = parts[1] and parts[1].upper(), parts[2]
    routes = all_routes(resolver)
    for fits in (HttpRoute.has_path, HttpRoute.serves):
        if found := [route for route in routes if route.answers(method) and fits(route, path)]:
            return Located(Strategy.ROUTE, routes=found)
    near = [route for route in routes if route.serves(path) or path.rstrip("/") in route.path]
    close = difflib.get_close_matches(path, {route.path for route in routes}, 5)
    near = near or [route for each in close for route in routes if route.path == each]
    return Located(Strategy.SIMILAR_ROUTE if near else Strategy.NONE, routes=near)


def _through_imports(resolver: Resolver, name: str) -> Located | None:
    """An alias, a name that a package exports again, or one that comes from a dependency."""
    head, *rest = name.split(".")
    store = resolver.store
    found: Located | None = None
    for word in dict.fromkeys([head, *rest[-1:]]):
        for source in map(store.load, store.find(term("imports", word))[:_MOST_NEAR_FILES]):
            for each in source.facts.imports:
                is_whole = f".{dotted(each.module)}.{each.name}".rstrip(".").endswith(f".{name}")
                if not is_whole and each.alias != head:
                    continue
                value = resolver.linker.imported(source, [each])
                for part in [] if is_whole else rest:
                    value = resolver.member(value, part)
                located = _located_value(resolver, value, [(source, each)])
                if located and located.strategy is not Strategy.DEPENDENCY:
                    return located
                if located:
                    found = Located(Strategy.DEPENDENCY, imports=[*(found.imports if found else []), (source, each)])
    return found


def _near_names(resolver: Resolver, name: str, limit: int) -> Located | None:
    folded = fold(name)
    if not 2 < len(folded) < 100:
        return None

    def closeness(symbol: Symbol) -> float:
        return difflib.SequenceMatcher(None, folded, fold(symbol.definition.name)).ratio()

    def among(query: Query, fits: Callable[[str], bool]) -> list[Symbol]:
        files = map(resolver.store.load, resolver.store.find(query)[:_MOST_NEAR_FILES])
        symbols = [each for file in files for name in file.names if fits(fold(name)) for each in file.named(name)]
        return sorted(_ordered(symbols)[: 20 * limit], key=lambda each: -closeness(each))

    # Tantivy refuses a pattern that is long or has many wildcards. The name's start narrows the files well enough.
    start = folded.encode()[:_LONGEST_PATTERN_BYTES].decode(errors="ignore")
    literal = "".join(f"\\x{{{ord(each):x}}}" for each in start)
    symbols = among(term("defines", folded), lambda other: other == folded)
    symbols = symbols or among(Query.regex_query(SCHEMA, "defines", f".*{literal}.*"), lambda other: folded in other)
    if symbols:
        return Located(Strategy.SUBSTRING, symbols)

    def is_close(other: str) -> bool:
        return abs(len(other) - len(folded)) <= 2 and bool(difflib.get_close_matches(folded, [other], 1, 0.7))

    symbols = among(Query.fuzzy_term_query(SCHEMA, "defines", folded, 1 if len(folded) < 6 else 2), is_close)
    return Located(Strategy.FUZZY, symbols) if symbols else None
