"""`IndexSnapshot`: every question about code, answered from one consistent reading of the index.

The CLI imports this module, so `graph`, `languages` and `search` are used through their lazy packages.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from . import graph, languages, search
from .errors import VectrError
from .text import clip_line

if TYPE_CHECKING:
    from .graph import ChangeSet, Graph, Located, ObservedCall, Reached, Source, Symbol
    from .index import View
    from .search import Excerpt, Occurrences, SearchResults, SearchScope

    # The calls seen at run time whose caller, or callee, has a given name.
    ObservedCalls = Callable[[Literal["caller", "callee"], str], list[ObservedCall]]

_TOP_LEVEL = "(top level)"
_SNIPPET_LINES = 12
_OUTLINE_ENTRIES_PER_LIMIT = 15
# How many symbols of one name are traced, and how many guesses are offered for an unknown name.
_MAX_DEFINITIONS = 5
# How much source may be read for each edge of a trace, and for each entry of an impact, that is asked for.
_BYTES_PER_EDGE = 45_000
_BYTES_PER_ENTRY = 1_500_000


class UnknownLanguageError(VectrError):
    pass


class Site(NamedTuple):
    """A line of code, with the name, kind and lines of the definition that is there or holds it."""

    name: str
    kind: str
    # An index path. One of kind "external" or "ambiguous" is not in the index, and has no span.
    path: str = ""
    line: int = 0
    first: int = 0
    last: int = 0


class Locations(NamedTuple):
    """The answer to `locate`."""

    # How the name was matched.
    strategy: str
    # False if these are only guesses.
    is_exact: bool
    # Each site, with its first lines.
    found: list[tuple[Site, str]]
    # For a path: the file, and the line that was asked for.
    path: str | None
    line: int | None
    sites_left_out: int
    unread_files: int
    is_caller_unknown: bool = False


@dataclass
class CallEdge:
    """The calls or uses between a traced symbol and one other site."""

    other: Site
    # The traced symbol.
    of: str
    # The index path and the lines of the calls or uses.
    path: str
    lines: list[int]
    depth: int
    resolved: bool
    use: str = "call"
    # It was seen at run time.
    dynamic: bool = False


@dataclass
class CallTrace:
    """The answer to `trace`. Its lists are whole, and may be longer than the limit."""

    definitions: list[Site]
    has_more_definitions: bool
    callers: list[CallEdge]
    uses: list[CallEdge]
    callees: list[CallEdge]
    unread_files: int


class Affected(NamedTuple):
    """A site that a change reaches."""

    site: Site
    # The symbol that it uses, `depth` steps from a change.
    through: str
    depth: int
    resolved: bool
    dynamic: bool = False


@dataclass
class ChangeImpact:
    """The answer to `impact`. Its lists are whole, and may be longer than the limit."""

    changes: ChangeSet
    # Each changed symbol, and how it changed.
    symbols: list[tuple[Site, str]]
    callers: list[Affected]
    subclasses: list[Affected]
    routes: list[Affected]
    tests: list[Affected]
    unread_files: int


@dataclass
class CodeMap:
    """The answer to `map`."""

    # Each language with its number of files, the commonest first.
    languages: list[tuple[str, int]]
    about: str
    # Each folder's path, number of files and main language.
    folders: list[tuple[str, int, str]]
    entry_points: list[str]
    route_count: int
    routes: list[Site] = field(default_factory=list)
    # Each symbol, with about how many files use it.
    most_used: list[tuple[Site, int]] = field(default_factory=list)


class IndexSnapshot:
    """One request's view of the index. Workers may publish meanwhile, and its answers still agree with each other."""

    def __init__(self, view: View, observed_calls: ObservedCalls = lambda side, name: []) -> None:
        self.view = view
        self._observed_calls = observed_calls
        self._shown_paths: set[str] = set()

    @cached_property
    def _searcher(self) -> search.Searcher:
        return search.Searcher(self.view)

    @cached_property
    def _graph(self) -> Graph:
        return graph.Graph(self.view, self._observed_calls)

    def scope(self, language: str, globs: list[str]) -> SearchScope:
        """The files in a language, if one is named, that match the globs. It may raise BadGlobError too."""
        if not language.strip():
            return self._searcher.scope(None, globs)
        known = languages.language_named(language)
        if known is None:
            indexed = ", ".join(name for name, _, _ in self.view.catalog.language_counts()) or "none yet"
            raise UnknownLanguageError(f"{language[:40]!r} is not known. Indexed: {indexed}")
        return self._searcher.scope(known.name, globs)

    def search(self, query: str, limit: int, scope: SearchScope) -> SearchResults:
        """The chunks that fit a query best."""
        return self._searcher.search(query, limit, scope)

    def grep(self, literal: str, scope: SearchScope, offset: int, limit: int) -> Occurrences:
        """A page of the lines that hold a text as it is written."""
        return self._searcher.grep(literal, scope, offset, limit)

    def fetch(self, chunk_id: str) -> Excerpt:
        """The lines that `path:first-last` names. Raises NotFetchedError."""
        return self._searcher.fetch(chunk_id)

    def locate(self, name: str, limit: int, caller_file: str | None = None) -> Locations:
        """Where a symbol, a route, a path or `path:line` is. With `caller_file`, a name means what it does there."""
        caller = self._graph.find_file(caller_file) if caller_file else None
        locations = self._locations(self._graph.locate(name, limit, caller), limit)
        return locations._replace(is_caller_unknown=bool(caller_file) and caller is None)

    def trace(
        self, name: str, *, direction: str, depth: int, limit: int, include_builtins: bool
    ) -> CallTrace | Locations:
        """A symbol's callers, callees and other uses. If the name is no symbol's, what `locate` says of it."""
        located = self._graph.locate(name, 2 * _MAX_DEFINITIONS)
        is_whole_file = located.file is not None and not located.line
        named = [] if is_whole_file else _subjects(located)
        if not named:
            return self._locations(located, _MAX_DEFINITIONS)

        targets = named[:_MAX_DEFINITIONS]
        tracer = _Tracer(self._graph, self._site, depth=depth, limit=limit, include_builtins=include_builtins)
        inward = [] if direction == "callees" else tracer.walk(targets, tracer.edges_into)
        outward = [] if direction == "callers" else tracer.walk(targets, tracer.edges_out_of)
        return CallTrace(
            definitions=[self._site(symbol.source, symbol) for symbol in targets],
            has_more_definitions=len(named) > len(targets) or located.unread_files > 0,
            callers=[edge for edge in inward if edge.use == "call"],
            uses=[edge for edge in inward if edge.use != "call"],
            callees=outward,
            unread_files=len(tracer.budget.unread_files),
        )

    def changes_since(self, base: str | None) -> ChangeSet:
        """What has changed since leaving a branch or commit, or with None what is uncommitted."""
        return self._graph.changes_since(base)

    def as_changes(self, name: str, limit: int) -> ChangeSet | Locations:
        """The symbols that a name means, as if they had changed. If it means none, what `locate` says of it."""
        located = self._graph.locate(name, limit)
        if named := _subjects(located):
            return graph.ChangeSet(dict.fromkeys(named, "named"), unread_files=located.unread_files)
        return self._locations(located, _MAX_DEFINITIONS)

    def impact(self, changes: ChangeSet, limit: int) -> ChangeImpact:
        """The callers, subclasses, routes and tests that changes reach."""
        budget = graph.ReadBudget(_BYTES_PER_ENTRY * limit)
        reached = self._graph.impact(changes.symbols, budget)
        routes = []
        for route, is_certain in reached.routes.items():
            site = self._site(route.source, line=route.source.line_of(route.at))._replace(name=route.name, kind="route")
            handler = route.handler.definition.symbol if route.handler else "its handler"
            routes.append(Affected(site, through=handler, depth=0, resolved=is_certain))
        return ChangeImpact(
            changes=changes,
            symbols=[(self._site(symbol.source, symbol), change) for symbol, change in changes.symbols.items()],
            callers=self._affected(reached.users),
            subclasses=self._affected(reached.subclasses),
            routes=routes,
            tests=self._affected(reached.tests),
            unread_files=len(budget.unread_files) + changes.unread_files,
        )

    def map(self, entries: int) -> CodeMap:
        """An overview of the codebase, with at most about this many entries in each list."""
        source_order = languages.VectorOrder.SOURCE
        routes = [each for each in self._graph.routes() if languages.file_priority(each.source.path) is source_order]
        overview = CodeMap(
            languages=[(name, files) for name, files, _ in self.view.catalog.language_counts()],
            about=self._graph.readme_summary(),
            folders=[(each.path, each.files, each.language) for each in self._graph.main_folders(entries)],
            entry_points=self._graph.entry_points()[: entries // 2 + 1],
            route_count=len(routes),
        )
        for route in routes[: entries // 2]:
            overview.routes.append(Site(route.name, "route", route.source.path, route.source.line_of(route.at)))
        for symbol, files in self._graph.most_depended_on(entries):
            site = Site(symbol.definition.symbol, symbol.kind, symbol.source.path, symbol.line)
            overview.most_used.append((site, files))
        return overview

    def has_symbol(self, path: str, name: str) -> bool:
        """Whether the file at an index path defines or uses a symbol."""
        return self._graph.has_symbol(path, name)

    def knows_traced_name(self, name: str) -> bool:
        """Whether a name from a run-time trace means any indexed symbol."""
        return bool(self._graph.observed.symbols_named(name))

    def stale_paths(self) -> list[str]:
        """The files in the graph's answers so far that have changed on disk. Each is queued for indexing."""
        return [path for path in sorted(self._shown_paths) if self.view.is_stale(path)]

    def _site(self, source: Source, symbol: Symbol | None = None, line: int | None = None) -> Site:
        """The site of a symbol, of a line within it, or of a line outside any symbol."""
        self._mark_shown(source)
        if symbol is None:
            line = line or 0
            return Site(_TOP_LEVEL, "file", source.path, line, first=line, last=line)
        definition = symbol.definition
        line = symbol.line if line is None else line
        return Site(definition.symbol, symbol.kind, source.path, line, definition.first, definition.last)

    def _mark_shown(self, source: Source) -> None:
        if source.id >= 0:  # Any other is a former version of a file, from git.
            self._shown_paths.add(source.path)

    def _affected(self, reached: list[Reached]) -> list[Affected]:
        """The certain ones first, and then the nearest."""
        return [
            Affected(
                site=self._site(each.reference.source, each.reference.user, each.reference.line),
                through=each.through.definition.symbol,
                depth=each.depth,
                resolved=each.is_certain,
                dynamic=each.reference.is_observed,
            )
            for each in sorted(reached, key=lambda each: (not each.is_certain, each.depth))
        ]

    def _locations(self, located: Located, limit: int) -> Locations:
        if located.file is not None and located.line is None:
            limit *= _OUTLINE_ENTRIES_PER_LIMIT
        sites = list(_located_sites(located))
        found = []
        for source, site in sites[:limit]:
            self._mark_shown(source)
            found.append((site, _snippet(source, site, located.line)))
        return Locations(
            strategy=located.strategy.value,
            is_exact=located.strategy.is_exact,
            found=found,
            path=located.file.path if located.file else None,
            line=located.line,
            sites_left_out=len(sites) - len(found),
            unread_files=located.unread_files,
        )


def _subjects(located: Located) -> list[Symbol]:
    """The symbols that a trace or an impact is about, with the handlers of routes. A guess is never one."""
    if not located.strategy.is_exact:
        return []
    handlers = [route.handler for route in located.routes if route.handler]
    return list(dict.fromkeys([*located.symbols, *handlers]))


def _located_sites(located: Located) -> Iterator[tuple[Source, Site]]:
    """Every symbol, route, import and line that was located, each with its file."""

    def defined(symbol: Symbol, name: str, kind: str) -> tuple[Source, Site]:
        definition = symbol.definition
        return symbol.source, Site(name, kind, symbol.source.path, symbol.line, definition.first, definition.last)

    for symbol in located.symbols:
        yield defined(symbol, symbol.definition.symbol, symbol.kind)
    for route in located.routes:
        if route.handler:
            yield defined(route.handler, f"{route.name} → {route.handler.definition.symbol}", "route")
        else:
            line = route.source.line_of(route.at)
            last = route.source.line_of(route.body[1])
            yield route.source, Site(route.name, "route", route.source.path, line, first=line, last=last)
    for source, imported in located.imports:
        line = source.line_of(imported.at)
        name = f"{imported.name or imported.alias} imported from {imported.module}"
        yield source, Site(name, "import", source.path, line, first=line, last=line)
    file = located.file
    if file and located.line and not located.symbols and located.line <= file.line_of(len(file.code) - 1):
        yield file, Site(_TOP_LEVEL, "line", file.path, located.line, first=located.line, last=located.line)


def _snippet(source: Source, site: Site, asked_line: int | None) -> str:
    # For `path:line`, the lines around that one say more than the top of a long function.
    first = max(site.line, (asked_line or 0) - _SNIPPET_LINES // 2)
    last = min(site.last, first + _SNIPPET_LINES - 1)
    lines = source.code.split(b"\n", last)[first - 1 : last]
    return "\n".join(clip_line(line.decode(errors="replace"), 300) for line in lines)


class _Tracer:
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
