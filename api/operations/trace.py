"""Trace."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
from msgspec import Meta

from ...pipeline.workspace import clip_line, counted
from ..service import Call
from .graph_parts import BY_NAME, OBSERVED, Place, Reading, asked_name, reading, subjects
from .locate import describe
from .operation import Operation

if TYPE_CHECKING:
    from ...pipeline.graph import Symbol

_MOST_DEFINITIONS = 5
# How much source is read for each edge that is asked for.
_BYTES_PER_EDGE = 45_000


class TraceArguments(msgspec.Struct):
    name: Annotated[str, Meta(description="A function, Class.method, class, constant or attribute.")]
    direction: Annotated[Literal["both", "callers", "callees"], Meta(description="Which edges to follow.")] = "both"
    depth: Annotated[int, Meta(ge=1, le=5, description="How many calls away to go.")] = 1
    limit: Annotated[int, Meta(ge=1, le=100, description="How many edges in each list.")] = 20
    include_builtins: Annotated[bool, Meta(description="List calls into libraries too.")] = False


class Edge(msgspec.Struct):
    # The caller or user, or the callee. A library's function has no file.
    other: Place
    # The traced symbol at this edge's near end.
    of: str
    use: str
    resolved: bool
    depth: int
    # The file and the lines of the calls or uses.
    file_path: str
    lines: list[int]
    # It was seen at run time.
    dynamic: bool = False


class TraceReply(msgspec.Struct):
    definitions: list[Place]
    callers: list[Edge]
    callees: list[Edge]
    uses: list[Edge]
    # False when `limit` cut a list or left files unread, or the index is partial or behind.
    complete: bool
    formatted: str


class _Tracer:
    def __init__(self, graph: Reading, arguments: TraceArguments) -> None:
        from ...pipeline.graph import Effort

        self._graph = graph
        self._arguments = arguments
        self.effort = Effort(_BYTES_PER_EDGE * arguments.limit * arguments.depth)

    def follow(
        self, start: list["Symbol"], step: Callable[[list["Symbol"], int], Iterator[tuple[Edge, "Symbol | None"]]]
    ) -> list[Edge]:
        """Breadth first, going on only along resolved calls. Edges between the same two ends are merged."""
        merged: dict[tuple[object, ...], Edge] = {}
        seen, groups = set(start), [start]
        for depth in range(1, self._arguments.depth + 1):
            onward = []
            for edge, symbol in (each for group in groups[: self._arguments.limit] for each in step(group, depth)):
                key = edge.other.id, edge.other.name, edge.of, edge.use, edge.resolved, edge.file_path, edge.dynamic
                kept = merged.setdefault(key, edge)
                kept.lines += edge.lines if kept is not edge else []
                if symbol and edge.resolved and symbol not in seen:
                    seen.add(symbol)
                    onward.append([symbol])
            groups = onward
        return sorted(
            merged.values(), key=lambda edge: (edge.depth, not (edge.resolved or edge.dynamic), edge.use == "imported")
        )

    def inward(self, targets: list["Symbol"], depth: int) -> Iterator[tuple[Edge, "Symbol | None"]]:
        from ...pipeline.graph import Use, references

        for seen in self._graph.observed.into(targets):
            unknown = Place(seen.call.caller, "external", seen.call.caller_file, seen.line, "")
            site = self._graph.site(seen.caller.source, seen.line, seen.caller) if seen.caller else unknown
            of = (seen.callee or targets[0]).definition.symbol
            yield Edge(site, of, "call", seen.caller is not None, depth, site.file_path, [seen.line], True), seen.caller
        by_name = defaultdict(list)
        for each in targets:
            by_name[each.definition.name].append(each)
        for group in by_name.values():
            for each in references(self._graph.resolver, group, self.effort):
                is_call = each.use is Use.CALL or each.at in each.source.marks("call")
                if is_call or depth == 1:
                    user, target = each.user, each.target or group[0]
                    site = self._graph.site(each.source, each.line, user)
                    of = target.definition.symbol if each.target or len(group) == 1 else target.definition.name
                    use = each.use.value if depth == 1 else Use.CALL.value
                    yield (
                        Edge(site, of, use, each.target is not None, depth, site.file_path, [site.line]),
                        user if is_call else None,
                    )

    def outward(self, callers: list["Symbol"], depth: int) -> Iterator[tuple[Edge, "Symbol | None"]]:
        from ...pipeline.graph import calls_within

        for caller in callers:
            source, definition = caller.source, caller.definition
            for seen in self._graph.observed.out_of(caller):
                other = (
                    self._graph.place(seen.callee) if seen.callee else Place(seen.call.callee, "external", "", 0, "")
                )
                where = depth, self._graph.absolute(source)
                yield (
                    Edge(other, definition.symbol, "call", seen.callee is not None, *where, [seen.line], True),
                    seen.callee,
                )
            for call in calls_within(self._graph.resolver, source, definition.start, definition.end):
                where = depth, self._graph.absolute(source)
                lines = [source.line_of(call.at)]
                if not call.is_resolved and len(call.targets) > 1:
                    several = Place(call.written, "ambiguous", "", 0, "")
                    yield Edge(several, definition.symbol, "call", False, *where, lines), None
                    continue
                for target in call.targets[:3]:
                    edge = Edge(
                        self._graph.place(target), definition.symbol, "call", call.is_resolved, *where, [*lines]
                    )
                    yield edge, None if target.is_class else target
                if not call.targets and self._arguments.include_builtins:
                    outside = Place(call.written, "external", "", 0, "")
                    yield Edge(outside, definition.symbol, "call", False, *where, lines), None


def _trace(call: Call, arguments: TraceArguments) -> TraceReply:
    from ...pipeline.graph import locate

    name, limit = asked_name(arguments.name), arguments.limit
    with reading(call) as graph:
        located = locate(graph.resolver, name, 2 * _MOST_DEFINITIONS)
        named = subjects(located) if located.line or not located.file else []
        if not named:
            lines = ["Nothing was traced, since that names no one symbol of this repository."]
            lines += describe(graph, name, located, _MOST_DEFINITIONS)[1]
            return TraceReply([], [], [], [], graph.index_is_complete, graph.finished(lines))

        targets, tracer = named[:_MOST_DEFINITIONS], _Tracer(graph, arguments)
        inward = tracer.follow(targets, tracer.inward) if arguments.direction != "callees" else []
        callees = tracer.follow(targets, tracer.outward) if arguments.direction != "callers" else []
        callers, uses = ([edge for edge in inward if (edge.use == "call") == wanted] for wanted in (True, False))

        places = [graph.place(each) for each in targets]
        lines = [f"Call graph trace for '{clip_line(name, 120)}':"]
        lines += [
            f"[{each.kind}] {each.name}  {graph.where(each)}  [fetch: {graph.relative(each.id)}]" for each in places
        ]
        if has_more := len(named) > len(targets) or located.unread_files > 0:
            lines.append("More symbols have this name. Give Class.name or path::name to trace one of them.")
        shows_near_end = len({each.name for each in places}) > 1
        if arguments.direction != "callees":
            lines += _section(graph, "Called by", callers, limit, shows_near_end)
            lines += _section(graph, "Other uses", uses, limit, shows_near_end) if uses else []
        if arguments.direction != "callers":
            lines += _section(graph, "Calls", callees, limit, shows_near_end)
        if unread := len(tracer.effort.unread_files):
            lines += ["", f"Not read: {counted(unread, 'less likely file')} with this word. Raise limit to read more."]
        is_cut = any(len(edges) > limit for edges in (callers, callees, uses))
        complete = graph.index_is_complete and not (unread or has_more or is_cut)
        return TraceReply(places, callers[:limit], callees[:limit], uses[:limit], complete, graph.finished(lines))


def _section(graph: Reading, title: str, edges: list[Edge], limit: int, shows_near_end: bool) -> list[str]:
    lines = ["", f"{title} ({len(edges)}):" if edges else f"{title}: none found"]
    for edge in edges[:limit]:
        other, numbers = edge.other, ", ".join(map(str, sorted(set(edge.lines))[:8]))
        times = f"  ×{len(edge.lines)}" if len(edge.lines) > 1 else ""
        certainty = {"external": "not in this repository", "ambiguous": f"{BY_NAME}: several definitions"}.get(
            other.kind, "resolved" if edge.resolved else BY_NAME
        )
        is_outward = title == "Calls"
        near = f"  {'from' if is_outward else '→'} {edge.of}" if shows_near_end or edge.depth > 1 else ""
        if is_outward:
            text = f"{other.name}{f'  in {graph.where(other)}' if other.file_path else ''}  at line {numbers}"
        else:
            use = "" if edge.use == "call" else f"{edge.use}: "
            text = f"{use}{other.name}" + (f"  in {graph.relative(edge.file_path)}:{numbers}" if edge.file_path else "")
        lines.append(f"{'  ' * edge.depth}{text}{times}{near}  {OBSERVED if edge.dynamic else f'({certainty})'}")
    return [*lines, f"  … and {len(edges) - limit} more; raise limit"] if len(edges) > limit else lines


TRACE = Operation(
    "trace",
    "POST",
    "List a symbol's callers, callees and other uses (subclassed, raised, read), with lines. "
    "Each edge is marked as resolved, or as matched by name only.",
    TraceArguments,
    _trace,
    lambda reply, _: reply.formatted,
    aliases={"symbol": "name", "symbol_name": "name"},
)
