"""Locate."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, NamedTuple

import msgspec
from msgspec import Meta

from ...pipeline.workspace import clip_line, counted
from ..service import Call
from .graph_parts import Reading, asked_name, reading
from .operation import Operation

if TYPE_CHECKING:
    from ...pipeline.graph import Located, Source, Symbol

_SNIPPET_LINES = 12
_WITH_SNIPPETS = 3
_OUTLINE_ENTRIES_PER_LIMIT = 15


class LocateArguments(msgspec.Struct):
    name: Annotated[
        str, Meta(description="A symbol (Class.method), a route (GET /users), a path, or path:line from a trace.")
    ]
    limit: Annotated[int, Meta(ge=1, le=50, description="How many places to return.")] = 10
    caller_file: Annotated[str | None, Meta(description="Resolve the name as this file would.")] = None


class Location(msgspec.Struct):
    name: str
    kind: str
    file_path: str
    start_line: int
    end_line: int
    snippet: str
    id: str


class LocateReply(msgspec.Struct):
    results: list[Location]
    strategy: str
    exact: bool
    formatted: str


def _locate(call: Call, arguments: LocateArguments) -> LocateReply:
    from ...pipeline.graph import find_file, locate

    name = asked_name(arguments.name)
    with reading(call) as graph:
        caller = find_file(graph.resolver, arguments.caller_file) if arguments.caller_file else None
        located = locate(graph.resolver, name, arguments.limit, caller[0] if caller else None)
        results, lines = describe(graph, name, located, arguments.limit)
        if arguments.caller_file and caller is None:
            lines.append("caller_file was ignored: no such file is indexed.")
        lines += graph.notes_on(each.id for each in results if located.strategy.is_exact)
        return LocateReply(results, located.strategy.value, located.strategy.is_exact, graph.finished(lines))


def describe(graph: Reading, name: str, located: "Located", limit: int) -> tuple[list[Location], list[str]]:
    name = clip_line(name, 120)
    is_outline = located.file is not None and located.line is None
    found = list(_spots(located))
    shown = found[: limit * (_OUTLINE_ENTRIES_PER_LIMIT if is_outline else 1)]
    results = [_location(graph, spot, located.line) for spot in shown]
    if located.strategy.is_exact:
        lines = [f"Symbol locations for '{name}' ({located.strategy.replace('_', ' ')})"]
    elif results or located.file:
        lines = [f"No exact match for '{name}'. These are guesses ({located.strategy.replace('_', ' ')}):"]
    else:
        return [], [f"No exact match for '{name}', and nothing like it is defined here. Try vectr_search."]

    if located.file and is_outline:
        lines.append(f"Outline of {located.file.path}" + ("" if results else ": it defines no symbol"))
        lines += [f"{each.start_line}-{each.end_line}  [{each.kind}] {each.name}" for each in results]
    elif located.file and not results:
        lines.append(f"{located.file.path} has no line {located.line}.")
    for rank, each in enumerate([] if is_outline else results):
        heading = f"[{each.kind}] {each.name}  {graph.relative(each.file_path)}:{each.start_line}"
        if each.kind == "import":
            lines.append(heading)
            continue
        lines += ["", f"{heading}  [fetch: {graph.relative(each.id)}]"]
        lines.append(
            each.snippet if rank < _WITH_SNIPPETS and located.strategy.is_exact else each.snippet.partition("\n")[0]
        )
    more = [counted(len(found) - len(results), "more place")] if len(found) > len(results) else []
    more += [f"{counted(located.unread_files, 'more file')} with such a name"] if located.unread_files else []
    if more:
        lines += ["", f"Not shown: {', and '.join(more)}. Qualify the name, or raise limit."]
    return results, lines


class _Spot(NamedTuple):
    name: str
    kind: str
    source: "Source"
    line: int
    first: int
    last: int


def _spots(located: "Located") -> Iterator[_Spot]:
    def of(symbol: "Symbol", name: str, kind: str) -> _Spot:
        return _Spot(name, kind, symbol.source, symbol.line, symbol.definition.first, symbol.definition.last)

    yield from (of(symbol, symbol.definition.symbol, symbol.kind) for symbol in located.symbols)
    for route in located.routes:
        if route.handler:
            yield of(route.handler, f"{route.name} → {route.handler.definition.symbol}", "route")
        else:
            line = route.source.line_of(route.at)
            yield _Spot(route.name, "route", route.source, line, line, route.source.line_of(route.body[1]))
    for source, imported in located.imports:
        line = source.line_of(imported.at)
        yield _Spot(
            f"{imported.name or imported.alias} imported from {imported.module}", "import", source, line, line, line
        )
    file, line = located.file, located.line
    if file and line and not located.symbols and line <= file.line_of(len(file.code) - 1):
        yield _Spot("(top level)", "line", file, line, line, line)


def _location(graph: Reading, spot: _Spot, asked_line: int | None) -> Location:
    # For `path:line`, the lines around that one say more than the top of a long function.
    start = max(spot.line, (asked_line or 0) - _SNIPPET_LINES // 2)
    last = min(spot.last, start + _SNIPPET_LINES - 1)
    shown = spot.source.code.split(b"\n", last)[start - 1 : last]
    snippet = "\n".join(clip_line(each.decode(errors="replace"), 300) for each in shown)
    file = graph.absolute(spot.source)
    return Location(spot.name, spot.kind, file, spot.line, spot.last, snippet, f"{file}:{spot.first}-{spot.last}")


LOCATE = Operation(
    "locate",
    "POST",
    "Find where a symbol or HTTP route is defined. A path gives that file's outline, and path:line the symbol there.",
    LocateArguments,
    _locate,
    lambda reply, _: reply.formatted,
    aliases={"symbol": "name", "symbol_name": "name"},
)
