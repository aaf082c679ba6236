"""`IndexSnapshot`: every question about code, answered from one consistent reading of the index.

The CLI imports this module, so `graph`, `search` and the rest are used through their lazy packages.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from . import graph, languages, parsing, search
from .answers import Affected, CallTrace, ChangeImpact, CodeMap, Locations, Page, Site, Snippet, Window
from .errors import VectrError
from .sites import TOP_LEVEL, Sites, name_counts, statement_at
from .text import clip_line, split_lines
from .tracer import Tracer

if TYPE_CHECKING:
    from .graph import ChangeSet, Graph, HttpRoute, Located, ObservedCall, Reached, Source, Symbol
    from .index import View
    from .search import Excerpt, GrepPage, GrepPattern, Occurrences, SearchResults, SearchScope

    # The calls seen at run time whose caller, or callee, has a given name.
    ObservedCalls = Callable[[Literal["caller", "callee"], str], list[ObservedCall]]

_SNIPPET_LINES = 12
_OUTLINE_ENTRIES_PER_LIMIT = 15
# How many symbols of one name are traced, and how many guesses are offered for an unknown name.
_MAX_DEFINITIONS = 5
# How many symbols of one name an impact starts from.
_MAX_IMPACT_DEFINITIONS = 20
# A longer class that is fetched by name comes as its members.
_LONGEST_WHOLE_CLASS_LINES = 120
_SIGNATURE_CHARS = 160
_LONGEST_NAME_CHARS = 1_000
_QUALIFIED_NAME = re.compile(r"`?(?:[^\s:]+::)?(?:[\w$@-]++(?:\.|::|#|->|\\))*+([\w$@-]+[?!]?)(?:\(\))?`?")


class UnknownLanguageError(VectrError):
    pass


class UnknownFolderError(VectrError):
    pass


class IndexSnapshot:
    """One request's view of the index. Workers may publish meanwhile, and its answers still agree with each other."""

    def __init__(self, view: View, observed_calls: ObservedCalls = lambda side, name: []) -> None:
        self.view = view
        self._observed_calls = observed_calls
        self._sites = Sites(view)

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

    def locate(self, name: str, window: Window, caller_file: str | None = None) -> Locations:
        """Where a symbol, a route, a path, a trace's frames or a message's template is.

        With `caller_file`, a name means what it does there.
        """
        limit = window.offset + window.limit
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
            located = self._graph.locate(name, limit, caller)
            locations = self._with_occurrences(self._locations(located, window), located, name, window)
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
        site = self._sites.of(source, symbol)
        if symbol is None:
            site = site._replace(kind="line", line=line, first=line, last=line)
        return site, _snippet(source, site, line)

    def trace(
        self, name: str, window: Window, scope: SearchScope, *, direction: str, depth: int, include_builtins: bool
    ) -> CallTrace | Locations:
        """A symbol's callers, callees and other uses. If the name is no symbol's, what `locate` says of it."""
        located = self._graph.locate(name, 2 * _MAX_DEFINITIONS)
        is_whole_file = located.file is not None and not located.line
        named = [] if is_whole_file else _subjects(located)
        routes = located.routes if located.strategy.is_exact else []
        if not named and not routes:
            return self._not_a_symbol(located, name, window)

        # Overloads, and alternatives under build conditions, are one symbol to the reader.
        kept = list(dict.fromkeys((each.source, each.definition.symbol) for each in named))[:_MAX_DEFINITIONS]
        targets = [each for each in named if (each.source, each.definition.symbol) in kept][:_MAX_IMPACT_DEFINITIONS]
        found = Tracer(self._graph, self._sites, scope, depth, include_builtins).trace(
            targets, routes, direction, window
        )
        found.has_more_definitions = len(named) > len(targets) or located.unread_files > 0
        return found

    def _not_a_symbol(self, located: Located, name: str, window: Window) -> Locations:
        return self._with_occurrences(self._locations(located, Window(0, _MAX_DEFINITIONS)), located, name, window)

    def _with_occurrences(self, locations: Locations, located: Located, asked: str, window: Window) -> Locations:
        """Add where else a name occurs. Of one that has no definition, every occurrence is a mention."""
        written = _QUALIFIED_NAME.fullmatch(asked)
        if located.file or located.routes or not (written or located.named_symbols):
            return locations
        name = written[1] if written else located.named_symbols[0].name
        budget = graph.ReadBudget(graph.WHOLE_SEARCH_STEPS)
        found = self._graph.survey(name, budget, is_defined=bool(located.named_symbols))
        return locations._replace(
            mentions=self._sites.mentions(found, window),
            counts=name_counts(name, found),
            uncounted_files=len(budget.unread_files),
        )

    def changes_since(self, base: str | None) -> ChangeSet:
        """What has changed since leaving a branch or commit, or with None what is uncommitted."""
        return self._graph.changes_since(base)

    def as_changes(self, name: str, window: Window) -> ChangeSet | Locations:
        """The symbols that a name means, as if they had changed. If it means none, what `locate` says of it."""
        located = self._graph.locate(name, _MAX_IMPACT_DEFINITIONS)
        if named := _subjects(located):
            return graph.ChangeSet(dict.fromkeys(named, "named"), unread_files=located.unread_files)
        return self._not_a_symbol(located, name, window)

    def impact(self, changes: ChangeSet, window: Window, scope: SearchScope) -> ChangeImpact:
        """The callers, subclasses, routes and tests that changes reach. Only those in the scope are listed."""
        budget = graph.ReadBudget(graph.WHOLE_SEARCH_STEPS)
        reached = self._graph.impact(changes.symbols, budget)
        admits = scope.admits or (lambda _: True)
        occurrences = reached.occurrences
        names = {each.name for each in changes.symbols}
        counts = name_counts(names.pop() if len(names) == 1 else "", occurrences)
        occurrences.mentions = [each for each in occurrences.mentions if admits(each.source.path)]

        def page(places: list[Reached]) -> Page[Affected]:
            listed = [each for each in places if admits(each.reference.source.path)]
            listed.sort(
                key=lambda each: (not each.is_error, each.depth, not each.is_certain, not each.reference.is_likely)
            )
            return window.of(listed).map(self._affected)

        def affected_route(route: HttpRoute) -> Affected:
            line = route.source.line_of(route.at)
            site = self._sites.of(route.source, line=line)._replace(name=route.name, kind="route")
            handler = route.handler.definition.symbol if route.handler else "its handler"
            return Affected(site, through=handler, depth=0, resolved=reached.routes[route])

        test_files = window.of(self._graph.likely_tests(changes, reached, admits))
        return ChangeImpact(
            changes=changes,
            symbols=window.of(list(changes.symbols)).map(lambda e: (self._sites.of(e.source, e), changes.symbols[e])),
            errors=page([each for each in (*reached.users, *reached.subclasses, *reached.tests) if each.is_error]),
            callers=page(reached.users),
            subclasses=page(reached.subclasses),
            routes=window.of([each for each in reached.routes if admits(each.source.path)]).map(affected_route),
            tests=page(reached.tests),
            test_files=test_files,
            test_command=self._graph.test_command([each.path for each in test_files.items]),
            mentions=self._sites.mentions(occurrences, window),
            counts=counts,
            unread_files=len(budget.unread_files) + changes.unread_files,
            further_unread_files=reached.further_unread_files,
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
        return self._sites.stale_paths()

    def _affected(self, reached: Reached) -> Affected:
        reference = reached.reference
        site = self._sites.of(reference.source, reference.user, reference.line)
        if reference.user and site.kind in parsing.CONTAINER_KINDS and reference.use is not parsing.Use.SUBCLASS:
            site = site._replace(name=f"{site.name} (body)", first=site.line, last=site.line)
        return Affected(
            site=site,
            through=reached.through.definition.symbol,
            depth=reached.depth,
            resolved=reached.is_certain,
            dynamic=reference.is_observed,
            is_error=reached.is_error,
            code="" if reference.is_observed else statement_at(reference.source, reference.at),
        )

    def _locations(self, located: Located, window: Window) -> Locations:
        limit = window.limit
        if located.file is not None and located.line is None:
            limit *= _OUTLINE_ENTRIES_PER_LIMIT
        sites = list(_located_sites(located))[window.offset :]
        found = []
        for source, site in sites[:limit]:
            self._sites.mark_shown(source)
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
        yield file, Site(TOP_LEVEL, "line", file.path, located.line, first=located.line, last=located.line)


def _snippet(source: Source, site: Site, asked_line: int | None) -> Snippet:
    # For `path:line`, the lines around that one say more than the top of a long function.
    first = max(site.line, (asked_line or 0) - _SNIPPET_LINES // 2)
    last = min(site.last, first + _SNIPPET_LINES - 1)
    lines = source.code.split(b"\n", last)[first - 1 : last]
    return Snippet(first, [clip_line(line.decode(errors="replace"), 300) for line in lines])
