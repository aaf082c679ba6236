"""The walk along the call graph that answers `trace`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from . import graph
from .answers import CallEdge, Site

if TYPE_CHECKING:
    from .graph import Graph, Symbol

# How much source may be read for each edge that is asked for.
_BYTES_PER_EDGE = 45_000


class Tracer:
    """Walks the call graph for one trace. A step yields each edge, with the symbol to go on from if there is one."""

    def __init__(
        self, code_graph: Graph, site: Callable[..., Site], *, depth: int, limit: int, include_builtins: bool
    ) -> None:
        self._graph = code_graph
        self._site = site
        self._depth = depth
        self._limit = limit
        self._include_builtins = include_builtins
        self.budget = graph.ReadBudget(_BYTES_PER_EDGE * limit * depth)

    def walk(
        self, start: list[Symbol], step: Callable[[list[Symbol], int], Iterator[tuple[CallEdge, Symbol | None]]]
    ) -> list[CallEdge]:
        """Go breadth first, and only along resolved calls. Edges between the same two ends are merged."""
        merged: dict[tuple[object, ...], CallEdge] = {}
        seen = set(start)
        frontier = [start]
        for depth in range(1, self._depth + 1):
            next_frontier = []
            for symbols in frontier[: self._limit]:
                for edge, onward in step(symbols, depth):
                    other = edge.other
                    ends = (other.path, other.first, other.last, other.name, edge.of, edge.path)
                    kept = merged.setdefault((ends, edge.use, edge.resolved, edge.dynamic), edge)
                    if kept is not edge:
                        kept.lines += edge.lines
                    if onward and edge.resolved and onward not in seen:
                        seen.add(onward)
                        next_frontier.append([onward])
            frontier = next_frontier
        return sorted(
            merged.values(), key=lambda edge: (edge.depth, not (edge.resolved or edge.dynamic), edge.use == "imported")
        )

    def edges_into(self, targets: list[Symbol], depth: int) -> Iterator[tuple[CallEdge, Symbol | None]]:
        """Calls of the targets, and at the first depth their other uses too."""
        for seen in self._graph.observed.into(targets):
            if seen.caller:
                site = self._site(seen.caller.source, seen.caller, seen.line)
            else:
                site = Site(seen.call.caller, "external", seen.call.caller_file, seen.line)
            of = (seen.callee or targets[0]).definition.symbol
            is_resolved = seen.caller is not None
            yield CallEdge(site, of, site.path, [seen.line], depth, resolved=is_resolved, dynamic=True), seen.caller

        by_name: dict[str, list[Symbol]] = defaultdict(list)
        for target in targets:
            by_name[target.definition.name].append(target)
        for namesakes in by_name.values():
            for reference in self._graph.references(namesakes, self.budget):
                is_call = reference.use is graph.Use.CALL or reference.at in reference.source.marks("call")
                if depth > 1 and not is_call:
                    continue
                site = self._site(reference.source, reference.user, reference.line)
                definition = (reference.target or namesakes[0]).definition
                is_ambiguous = reference.target is None and len(namesakes) > 1
                edge = CallEdge(
                    other=site,
                    of=definition.name if is_ambiguous else definition.symbol,
                    path=site.path,
                    lines=[site.line],
                    depth=depth,
                    resolved=reference.target is not None,
                    use=reference.use.value if depth == 1 else "call",
                )
                yield edge, reference.user if is_call else None

    def edges_out_of(self, callers: list[Symbol], depth: int) -> Iterator[tuple[CallEdge, Symbol | None]]:
        """The calls that the callers make."""

        def edge(caller: Symbol, callee: Site, line: int, resolved: bool = False, dynamic: bool = False) -> CallEdge:
            of = caller.definition.symbol
            return CallEdge(callee, of, caller.source.path, [line], depth, resolved=resolved, dynamic=dynamic)

        for caller in callers:
            for seen in self._graph.observed.out_of(caller):
                if seen.callee:
                    callee = self._site(seen.callee.source, seen.callee)
                else:
                    callee = Site(seen.call.callee, "external")
                yield edge(caller, callee, seen.line, resolved=seen.callee is not None, dynamic=True), seen.callee

            for call in self._graph.calls_within(caller.source, caller.definition.start, caller.definition.end):
                line = caller.source.line_of(call.at)
                if not call.is_resolved and len(call.targets) > 1:
                    yield edge(caller, Site(call.written, "ambiguous"), line), None
                elif call.targets:
                    for target in call.targets[:3]:
                        found = edge(caller, self._site(target.source, target), line, resolved=call.is_resolved)
                        yield found, None if target.is_class else target
                elif self._include_builtins:
                    yield edge(caller, Site(call.written, "external"), line), None
