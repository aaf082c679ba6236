"""`IndexSnapshot`: every question about code, answered from one consistent reading of the index.

The CLI imports this module, so `graph`, `search` and the rest are used through their lazy packages.
"""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from . import graph, languages, parsing, search
from .answers import Affected, CallTrace, ChangeImpact, CodeMap, Locations, Site, Snippet
from .errors import VectrError
from .text import clip_line, split_lines
from .tracer import Tracer

if TYPE_CHECKING:
    from .graph import ChangeSet, Graph, Located, ObservedCall, Reached, Source, Symbol
    from .index import View
    from .search import Excerpt, GrepPage, GrepPattern, Occurrences, SearchResults, SearchScope

    # The calls seen at run time whose caller, or callee, has a given name.
    ObservedCalls = Callable[[Literal["caller", "callee"], str], list[ObservedCall]]

_TOP_LEVEL = "(top level)"
_SNIPPET_LINES = 12
_OUTLINE_ENTRIES_PER_LIMIT = 15
# How many symbols of one name are traced, and how many guesses are offered for an unknown name.
_MAX_DEFINITIONS = 5
# How much source may be read for each entry of an impact that is asked for.
_BYTES_PER_ENTRY = 1_500_000
# A longer class that is fetched by name comes as its members.
_LONGEST_WHOLE_CLASS_LINES = 120
_SIGNATURE_CHARS = 160
_LONGEST_NAME_CHARS = 1_000


class UnknownLanguageError(VectrError):
    pass


class UnknownFolderError(VectrError):
    pass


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

    def grep(self, pattern: GrepPattern, scope: SearchScope, page: GrepPage) -> Occurrences:
        """A page of the lines that match. Raises BadPatternError and GrepTimeoutError."""
        return self._searcher.grep(pattern, scope, page)

    def skipped_in(self, scope: SearchScope) -> dict[str, int]:
        """How many files of a scope are skipped, and so never searched, by the reason."""
        return self._searcher.skipped_in(scope)

    def fetch(self, chunk_id: str) -> list[Excerpt]:
        """The lines that `path:a-b` names, or each overload of `path::Symbol` or a name. Raises NotFetchedError."""
        try:
            return [self._searcher.fetch(chunk_id)]
        except search.NoSuchFileError:
            if "/" in chunk_id and "::" not in chunk_id:
                raise
            return [self._fetch_symbol(symbol) for symbol in self._symbols_to_fetch(chunk_id.strip())]

    def _symbols_to_fetch(self, name: str) -> list[Symbol]:
        located = self._graph.locate(name, limit=2 * _MAX_DEFINITIONS)
        symbols = located.named_symbols
        # A function's attributes and prototypes share its name, and are not what is meant.
        symbols = [each for each in symbols if not each.is_data and each.definition.kind != "signature"] or symbols
        # `total` is the function of that name, if there is one, and no class's method.
        symbols = [each for each in symbols if each.definition.symbol == name.rpartition("::")[2]] or symbols
        if len({(each.path, each.definition.symbol) for each in symbols}) == 1 and not located.unread_files:
            return symbols[:_MAX_DEFINITIONS]
        ids = list(dict.fromkeys(f"{each.path}::{each.definition.symbol}" for each in symbols or located.symbols))
        if symbols:
            raise search.NotFetchedError("several symbols have this name, so give one's path", ids[:_MAX_DEFINITIONS])
        raise search.NotFetchedError("no such file or symbol is indexed", ids[:_MAX_DEFINITIONS])

    def _fetch_symbol(self, symbol: Symbol) -> Excerpt:
        definition = symbol.definition
        excerpt = self._searcher.fetch(f"{symbol.path}:{definition.first}-{definition.last}")
        if self.view.is_stale(symbol.path):
            return excerpt
        members = []
        if definition.kind in parsing.CONTAINER_KINDS and len(excerpt.lines) > _LONGEST_WHOLE_CLASS_LINES:
            for each in symbol.source.symbols():
                member = each.definition
                if member.parent == symbol.number and member.kind != "attribute":
                    signature = clip_line(excerpt.lines[each.line - definition.first].rstrip(), _SIGNATURE_CHARS)
                    members.append(search.Member(member.symbol, member.first, member.last, each.line, signature))
        return replace(excerpt, symbol=definition.symbol, file_changed=False, members=members)

    def locate(self, name: str, limit: int, caller_file: str | None = None) -> Locations:
        """Where a symbol, a route, a path, a trace's frames or a message's template is.

        With `caller_file`, a name means what it does there.
        """
        is_one_line = "\n" not in name and len(name) <= _LONGEST_NAME_CHARS
        written = search.parse_query(name).frames
        # A bare `path:line` is no trace, and the graph has more to say of it.
        is_trace = any(frame.names for frame in written) or (len(name.split()) > 1 and bool(written))
        if is_trace and (frames := [frame for frame, _ in self._searcher.leads(name).frames]):
            strategy = "line" if is_one_line and len(written) == 1 else "trace"
            locations = self._pointed_at([(frame.file.path, frame.line) for frame in frames], limit, strategy)
            return locations._replace(frames=frames[:limit])

        locations = Locations("none", is_exact=False, found=[], path=None, line=None, sites_left_out=0, unread_files=0)
        if is_one_line and not any(frame.names and frame.path for frame in written):
            caller = self._graph.find_file(caller_file) if caller_file else None
            locations = self._locations(self._graph.locate(name, limit, caller), limit)
            locations = locations._replace(is_caller_unknown=bool(caller_file) and caller is None)
        if not locations.is_exact and (templates := self._searcher.leads(name).templates):
            places = dict.fromkeys((each.file.path, each.line) for each in templates)
            return self._pointed_at(list(places), limit, "message")
        return locations._replace(strategy="trace") if is_trace and not locations.found else locations

    def _pointed_at(self, places: list[tuple[str, int]], limit: int, strategy: str) -> Locations:
        """The sites around some lines, each given as a path and a number."""
        found = [self._line_of(path, line) for path, line in places[:limit]]
        return Locations(
            strategy=strategy,
            is_exact=True,
            found=found,
            path=None,
            line=None,
            sites_left_out=len(places) - len(found),
            unread_files=0,
            pointed_lines=[line for _, line in places[:limit]],
        )

    def _line_of(self, path: str, line: int) -> tuple[Site, Snippet]:
        """The site of a line, with the lines around it."""
        source = self._graph.source_at(path)
        assert source is not None, "It was found in this same view."
        symbol = source.symbol_on_line(line)
        site = self._site(source, symbol)
        if symbol is None:
            site = site._replace(kind="line", line=line, first=line, last=line)
        return site, _snippet(source, site, line)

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
        tracer = Tracer(self._graph, self._site, depth=depth, limit=limit, include_builtins=include_builtins)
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

    def map(self, entries: int, path: str = "") -> CodeMap:
        """An overview of the codebase or of one folder, with about this many entries in each list at most."""
        folder = self._folder_named(path)
        routes = self._graph.routes(folder)
        tree = self._graph.main_folders(folder, entries * 3 // 2)
        overview = CodeMap(
            folder=folder,
            languages=tree.languages,
            about=self._graph.readme_summary(folder),
            folders=[(each.path, each.files, each.language) for each in tree.folders],
            entry_points=self._graph.entry_points(folder)[: entries // 2 + 1],
            route_count=len(routes),
        )
        for route in routes[: entries // 2]:
            overview.routes.append(Site(route.name, "route", route.source.path, route.source.line_of(route.at)))
        for symbol, files in self._graph.most_depended_on(folder, entries):
            site = Site(symbol.definition.symbol, symbol.kind, symbol.source.path, symbol.line)
            overview.most_used.append((site, files))
        return overview

    def _folder_named(self, typed: str) -> str:
        """The index path of a folder, with a final slash. Raises UnknownFolderError."""
        workspace = self.view.workspace
        path = typed.strip().replace("\\", "/")
        if os.path.isabs(path) and "\0" not in path:
            inside = workspace.index_path(os.path.realpath(path))
            path = path if inside is None else inside
        path = posixpath.normpath(path).strip("/")
        if path in ("", "."):
            return ""
        # With several roots, the root's name may be left out.
        for prefix in ("", *workspace.prefixes.values()):
            if self.view.catalog.files.sample_under(f"{prefix}{path}/", limit=1):
                return f"{prefix}{path}/"
        raise UnknownFolderError(f"{typed[:200]!r} is not a folder that holds indexed files")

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
    if file and located.line is None and file.language.headings:
        for each in parsing.sections(file.language, split_lines(file.code.decode())):
            yield file, Site(each.name, each.kind, file.path, each.first, each.first, each.last)
    if file and located.line and not located.symbols and located.line <= file.line_of(len(file.code) - 1):
        yield file, Site(_TOP_LEVEL, "line", file.path, located.line, first=located.line, last=located.line)


def _snippet(source: Source, site: Site, asked_line: int | None) -> Snippet:
    # For `path:line`, the lines around that one say more than the top of a long function.
    first = max(site.line, (asked_line or 0) - _SNIPPET_LINES // 2)
    last = min(site.last, first + _SNIPPET_LINES - 1)
    lines = source.code.split(b"\n", last)[first - 1 : last]
    return Snippet(first, [clip_line(line.decode(errors="replace"), 300) for line in lines])
