"""The walk along the call graph that answers `trace`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from . import graph, parsing
from .answers import CallEdge, CallTrace, Page, RouteRequest, Site, Window
from .sites import Sites, line_at, name_counts, statement_at

if TYPE_CHECKING:
    from .graph import Graph, HttpRoute, NameUses, Source, Symbol
    from .search import SearchScope

# The work for each further depth. The first is searched whole, short of `WHOLE_SEARCH_STEPS`.
_STEPS_PER_DEPTH = 50_000
# Resolving all the calls in this much code is one step.
_BYTES_PER_STEP = 10
_MAX_CALLEES_PER_CALL = 3


@dataclass
class _Edge:
    """The calls or uses between a traced symbol and one other. Its `CallEdge` is made only if it is shown."""

    # A symbol; the top level of `source`; or a site outside the index.
    other: Symbol | Site | None
    of: str
    # The file of the calls or uses, and their offsets. One that was seen at run time has only its line.
    source: Source | None
    offsets: list[int]
    depth: int
    resolved: bool
    use: str = "call"
    observed_line: int | None = None
    is_outward: bool = False
    is_likely: bool = False

    @property
    def ends(self) -> tuple[object, ...]:
        # Each line outside a function stands for itself.
        line = (
            self.source.code.rfind(b"\n", 0, self.offsets[0])
            if self.source and self.offsets and not self.other
            else None
        )
        return self.other, line, self.of, self.source, self.use, self.resolved, self.observed_line


class Tracer:
    """Walks the call graph for one trace. A step yields each edge, with the symbol to go on from if there is one."""

    def __init__(self, code_graph: Graph, sites: Sites, scope: SearchScope, depth: int, include_builtins: bool) -> None:
        self._graph = code_graph
        self._sites = sites
        self._scope = scope
        self._depth = depth
        self._include_builtins = include_builtins
        self._budget = graph.ReadBudget(graph.WHOLE_SEARCH_STEPS)
        self._further = graph.ReadBudget(_STEPS_PER_DEPTH * (depth - 1), self._budget.unread_files)
        self._occurrences: NameUses = graph.NameUses()

    def trace(self, targets: list[Symbol], routes: list[HttpRoute], direction: str, window: Window) -> CallTrace:
        """The edges of some symbols, and the clients of their routes or of those given."""
        sites = self._sites
        is_inward = direction != "callees"
        inward = self._walk(targets, self._edges_into) if is_inward else []
        outward = self._walk(targets, self._edges_out_of) if direction != "callers" else []
        uses = [edge for edge in inward if edge.use != "call"]
        heirs = [edge.other for edge in uses if edge.use == "subclass" and isinstance(edge.other, graph.Symbol)]
        implementations = self._graph.implementations(targets, self._budget, heirs) if is_inward else []
        implementations = [each for each in implementations if self._admits(each.path)]
        listed = set(implementations)
        routes = routes or (self._graph.routes_to(targets) if is_inward else [])
        clients = self._graph.clients(routes if is_inward else [])
        requests = [each for each in clients.requests if self._admits(each.source.path)]
        self._occurrences.mentions = [each for each in self._occurrences.mentions if self._admits(each.source.path)]

        def page(edges: list[_Edge]) -> Page[CallEdge]:
            return window.of(edges).map(self._shown)

        return CallTrace(
            definitions=[sites.of(each.source, each) for each in targets],
            routes=[self._route_site(each) for each in routes[: window.limit]],
            overridden=[
                sites.of(base.source, base) for each in targets[:1] for base in self._graph.overridden_by(each)
            ],
            callers=page([edge for edge in inward if edge.use == "call"]),
            uses=page(uses),
            uses_besides_implementations=page([e for e in uses if not (e.use == "subclass" and e.other in listed)]),
            callees=page(outward),
            implementations=window.of(implementations).map(lambda each: sites.of(each.source, each)),
            clients=window.of(requests).map(
                lambda each: RouteRequest(
                    sites.of(each.source, each.source.symbol_around(each.at), each.source.line_of(each.at)),
                    route=each.route.name,
                    resolved=each.is_certain,
                    code=line_at(each.source, each.at),
                )
            ),
            mentions=sites.mentions(self._occurrences, window),
            counts=name_counts(targets[0].name, self._occurrences) if is_inward and targets else None,
            unread_files=len(self._budget.unread_files) + clients.unread_files,
            is_called_implicitly=any(each.is_called_implicitly for each in targets),
        )

    def _route_site(self, route: HttpRoute) -> Site:
        return self._sites.of(route.source, line=route.source.line_of(route.at))._replace(name=route.name, kind="route")

    def _admits(self, path: str) -> bool:
        return self._scope.admits is None or self._scope.admits(path)

    def _walk(
        self, start: list[Symbol], step: Callable[[list[Symbol], int], Iterator[tuple[_Edge, Symbol | None]]]
    ) -> list[_Edge]:
        """Go breadth first, and only along resolved calls. Edges between the same two ends are merged."""
        merged: dict[tuple[object, ...], _Edge] = {}
        seen = set(start)
        frontier = [start] if start else []
        for depth in range(1, self._depth + 1):
            next_frontier = []
            for symbols in frontier:
                if depth > 1 and self._further.left <= 0:
                    self._further.unread_files.add(symbols[0].source.id)
                    continue
                for edge, onward in step(symbols, depth):
                    if (kept := merged.setdefault(edge.ends, edge)) is not edge:
                        kept.offsets += edge.offsets
                    if onward and edge.resolved and onward not in seen:
                        seen.add(onward)
                        next_frontier.append([onward])
            frontier = next_frontier
        edges = (edge for edge in merged.values() if self._admits(_far_path(edge)))
        return sorted(edges, key=_order)

    def _edges_into(self, targets: list[Symbol], depth: int) -> Iterator[tuple[_Edge, Symbol | None]]:
        """Calls of the targets, and at the first depth their other uses too."""
        for seen in self._graph.observed.into(targets):
            caller = seen.caller or Site(seen.call.caller, "external", seen.call.caller_file, seen.line)
            of = (seen.callee or targets[0]).definition.symbol
            source = seen.caller.source if seen.caller else None
            yield _Edge(caller, of, source, [], depth, bool(seen.caller), observed_line=seen.line), seen.caller

        by_name: dict[str, list[Symbol]] = defaultdict(list)
        for target in targets:
            by_name[target.name].append(target)
        # A chain of calls may pass through files that are not asked about.
        options = graph.SearchOptions(self._scope.files if self._depth == 1 else None, edges_only=depth > 1)
        for namesakes in by_name.values():
            found = self._graph.references(namesakes, self._budget if depth == 1 else self._further, options)
            if depth == 1:
                self._occurrences.add(found)
            for reference in found.references:
                is_call = reference.is_call if self._depth > 1 else False
                if depth > 1 and not is_call:
                    continue
                definition = (reference.target or namesakes[0]).definition
                is_ambiguous = reference.target is None and len(namesakes) > 1
                edge = _Edge(
                    other=reference.user,
                    of=definition.name if is_ambiguous else definition.symbol,
                    source=reference.source,
                    offsets=[reference.at],
                    depth=depth,
                    resolved=reference.target is not None,
                    use=reference.use.name.lower() if depth == 1 else "call",
                    is_likely=reference.is_likely,
                )
                is_function = reference.user and reference.user.definition.kind not in parsing.CONTAINER_KINDS
                yield edge, reference.user if is_call and is_function else None

    def _edges_out_of(self, callers: list[Symbol], depth: int) -> Iterator[tuple[_Edge, Symbol | None]]:
        """The calls that the callers make."""
        for caller in callers:
            definition = caller.definition

            def edge(callee: Symbol | Site, at: int | None, resolved: bool = False, line: int | None = None) -> _Edge:
                offsets = [] if at is None else [at]
                of, source = definition.symbol, caller.source  # noqa: B023
                return _Edge(callee, of, source, offsets, depth, resolved, observed_line=line, is_outward=True)

            for seen in self._graph.observed.out_of(caller):
                callee = seen.callee or Site(seen.call.callee, "external")
                yield edge(callee, None, resolved=seen.callee is not None, line=seen.line), seen.callee

            self._further.spend((definition.end - definition.start) // _BYTES_PER_STEP if depth > 1 else 0)
            for call in self._graph.calls_within(caller.source, definition.start, definition.end):
                if not call.is_resolved and len(call.targets) > 1:
                    yield edge(Site(call.written, "ambiguous"), call.at), None
                elif call.targets:
                    for target in call.targets[:_MAX_CALLEES_PER_CALL]:
                        yield edge(target, call.at, resolved=call.is_resolved), None if target.is_class else target
                elif self._include_builtins:
                    yield edge(Site(call.written, "external"), call.at), None

    def _shown(self, edge: _Edge) -> CallEdge:
        source, other = edge.source, edge.other
        lines = [source.line_of(at) for at in edge.offsets] if source and edge.offsets else [edge.observed_line or 0]
        if isinstance(other, Site):
            site = other
        elif other and edge.is_outward:
            site = self._sites.of(other.source, other)
        else:
            assert source is not None, "Only a site outside the index has no file."
            site = self._sites.of(source, other, lines[0])
        # A line's first use shows it whole.
        firsts = dict(zip(lines[::-1], edge.offsets[::-1], strict=False))
        code = {line: statement_at(source, at) for line, at in firsts.items()} if source else {}
        return CallEdge(
            other=site,
            of=edge.of,
            path=source.path if source else site.path,
            lines=lines,
            code=[code.get(line, "") for line in lines],
            depth=edge.depth,
            resolved=edge.resolved,
            use=edge.use,
            dynamic=edge.observed_line is not None,
        )


def _far_path(edge: _Edge) -> str:
    return edge.other.path if edge.other else edge.source.path if edge.source else ""


def _order(edge: _Edge) -> tuple[int, bool, bool, bool]:
    is_sure = edge.resolved or edge.observed_line is not None
    return edge.depth, not is_sure, not (is_sure or edge.is_likely), edge.use == "imported"
