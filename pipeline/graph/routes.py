"""Assembles whole HTTP routes: each file's own, under the prefixes of the routers that mount them.

A repository may have thousands. So each question reads only the declarations that can concern it, and a handler is
resolved only for a route that is wanted.
"""

import difflib
import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from cachetools import LRUCache

from ..budget import Budget
from ..index import HAS_MOUNTS, HAS_ROUTES, fold, handler_tag
from ..languages import (
    ANY_METHOD,
    HTTP_VERBS,
    Lookup,
    Role,
    RouteFact,
    RouteName,
    RouteRules,
    folders_above,
    join_paths,
)
from ..parsing import Span
from .resolver import Resolver
from .route_names import RouteNames, Router, RouterId, router_of, shared_folders
from .route_paths import PathPattern, pattern_of, segments_of
from .source import Source, Symbol
from .store import StorePaths, all_of, in_family, term

_MAX_PREFIXES = 20
_MAX_MOUNT_DEPTH = 12
# Routers that all mount each other have more ways between them than could be followed.
_MAX_MOUNTS_FOLLOWED = 200
_MAX_SIMILAR_PATHS = 5

# A file's id, and an offset in it.
Place = tuple[int, int]

# One router's prefixes take every mount of the project to work out, so those are kept while the index stays the same.
_known_mounts: LRUCache[tuple[object, ...], "_Mounts"] = LRUCache(8)
_mounts_lock = threading.Lock()


@dataclass(frozen=True)
class HttpRoute:
    """One method on one whole path, and where it is declared."""

    method: str
    path: str
    source: Source
    at: int
    # None for an inline handler, which has no name, and for one that is not the repository's.
    handler: Symbol | None
    # The span of the argument that is the handler. Empty if there is none.
    body: Span
    rules: RouteRules = field(compare=False, repr=False)

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def pattern(self) -> PathPattern:
        return _pattern(self.path, self.rules)

    def accepts(self, method: str | None) -> bool:
        """Whether it answers this method. None stands for any."""
        return method is None or self.method in (method, ANY_METHOD)

    def has_path(self, path: str) -> bool:
        """Whether this is its path, whatever the parameters are called, in any framework's spelling."""
        return self.pattern.shape == _pattern(path, self.rules).shape

    def serves(self, url_path: str, skipped: int = 0) -> bool:
        """Whether a request for this URL would match, if a base URL gave the first `skipped` segments."""
        return _serves(self.pattern.tail(skipped) if skipped else self.pattern, url_path, self.rules)


class RoutePath(NamedTuple):
    """A route's declaration with one of its whole paths, before its handlers are looked up."""

    source: Source
    fact: RouteFact
    path: str

    @property
    def pattern(self) -> PathPattern:
        return _pattern(self.path, _rules(self.source, self.fact))

    def serves(self, url_path: str) -> bool:
        return _serves(self.pattern, url_path, _rules(self.source, self.fact))

    def fits(self, asked: str) -> bool:
        """Whether it serves this URL, or has this path in another spelling."""
        return self.pattern.shape == _pattern(asked, _rules(self.source, self.fact)).shape or self.serves(asked)


def _pattern(path: str, rules: RouteRules) -> PathPattern:
    return pattern_of(path.lower() if rules.ignores_case else path)


def _serves(pattern: PathPattern, url_path: str, rules: RouteRules) -> bool:
    url_path = url_path.lower() if rules.ignores_case else url_path
    if not all(literal in url_path for literal in pattern.literals):
        return False
    if pattern.matches(segments_of(url_path)):
        return True
    stem, dot, suffix = url_path.rpartition(".")
    return rules.has_format_suffixes and bool(dot) and suffix.isalnum() and pattern.matches(segments_of(stem))


# --- The questions


def all_routes(resolver: Resolver, where: Callable[[str], bool] | None = None) -> list[HttpRoute]:
    """Every route that is declared in a file whose path passes `where`, source's first."""
    table = _RouteTable(resolver)
    return [route for each in table.declarations(where) for route in table.routes(each)]


def find_routes(resolver: Resolver, method: str | None, path: str) -> tuple[list[HttpRoute], bool]:
    """The routes that answer a request, source's first, and True. Or else similar ones, and False."""
    table = _RouteTable(resolver)
    roles = resolver.store.roles
    # A path with no text of its own fits nearly any request, so it must be wholly known, and no test's.
    declared = [
        each
        for each in table.declarations()
        if each.pattern.literals
        or each.path == "/"
        or ("${" not in each.path and roles.of(each.source.path) is not Role.TEST)
    ]
    fitting = [route for each in declared if each.fits(path) for route in table.routes(each)]
    if found := _best([route for route in fitting if route.accepts(method)], method, path):
        return sorted(found, key=lambda route: roles.order(route.source.path)[0]), True
    similar = [each for each in declared if each.fits(path) or path.rstrip("/") in each.path]
    if not similar:
        close_paths = difflib.get_close_matches(path, {each.path for each in declared}, _MAX_SIMILAR_PATHS)
        similar = [each for close in close_paths for each in declared if each.path == close]
    return [route for each in similar for route in table.routes(each)], False


def _best(routes: list[HttpRoute], method: str | None, path: str) -> list[HttpRoute]:
    """Of the routes that fit a request, those that would get it, the most specific first."""
    routes = (
        [route for route in routes if route.has_path(path)]
        or [route for route in routes if not route.pattern.is_catch_all]
        or routes
    )
    # A class answers only the methods that none of its own is named for.
    by_name = {(route.source, route.at) for route in routes if route.method == method}
    routes = [route for route in routes if route.method == method or (route.source, route.at) not in by_name]
    return sorted(routes, key=lambda route: -sum(map(len, route.pattern.literals)))


def paths_beside(resolver: Resolver, routes: Iterable[HttpRoute]) -> list[RoutePath]:
    """All the paths that are declared in the files of these routes."""
    table = _RouteTable(resolver)
    sources = dict.fromkeys(route.source for route in routes)
    return [each for source in sources for fact in source.facts.routes for each in table.with_paths(source, fact)]


def routes_reaching(resolver: Resolver, symbols: Collection[Symbol], places: Iterable[Place] = ()) -> list[HttpRoute]:
    """The routes whose handler is one of the symbols, or is an argument that holds one of the places.

    A class that is a handler as a whole counts for those of its members that handle no route themselves, since the
    framework calls them. Pass the places that use the symbols, too: by them a handler is found that its route's file
    has renamed.
    """
    places = sorted(places)
    # A route may name only the class of its handler.
    owners = {each.parent for each in symbols if each.parent and each.parent.is_class}
    names = {fold(each.name) for each in (*symbols, *owners)}
    store = resolver.store
    with_routes = term("tags", HAS_ROUTES)
    files = set(store.ids(with_routes, [("tags", handler_tag(name)) for name in names]) if names else ())
    if places:
        files |= {file for file, _ in places}.intersection(store.ids(with_routes))
    table = _RouteTable(resolver)
    found = []
    for file in store.files(files):
        source = resolver.store.load(file)
        for fact in source.facts.routes:
            is_used = _holds_any(source, fact.body, places)
            is_named = any(fold(name) in names for each in fact.handlers for name in (each.last_word, each.member))
            if not (is_used or is_named):
                continue
            handlers = [handler for _, handler in table.handlers(source, fact)]
            wanted = {each for each in handlers if (each in symbols or each in owners if each else is_used)}
            for each in table.with_paths(source, fact) if wanted else ():
                found += [route for route in table.routes(each) if route.handler in wanted]
    handlers = {route.handler for route in found}
    classes = {each.parent for each in symbols if each not in handlers}
    return [route for route in found if not route.handler or route.handler in symbols or route.handler in classes]


def _holds_any(source: Source, span: Span, places: list[Place]) -> bool:
    return bisect_left(places, (source.id, span[0])) < bisect_left(places, (source.id, span[1]))


# --- Assembling


class _Mount(NamedTuple):
    """A fact that mounts a router, or gives it a prefix, and the file that it is in."""

    path: str
    fact: RouteFact


class _Mounts:
    """The mounts and prefixes that some files declare, by the router that they apply to. It holds no `Source`."""

    def __init__(self, sources: Iterable[Source], names: RouteNames) -> None:
        self.mounts: dict[RouterId, list[_Mount]] = defaultdict(list)
        self.own_prefixes: dict[RouterId, list[_Mount]] = defaultdict(list)
        self.applications: list[_Mount] = []
        for source in sources:
            for fact in source.facts.routes:
                if fact.methods:
                    continue
                if fact.child:
                    for router in _mounted_routers(names, source, fact, fact.child):
                        self.mounts[router.id].append(_Mount(source.path, fact))
                elif fact.router.lookup is Lookup.APPLICATION:
                    self.applications.append(_Mount(source.path, fact))
                else:
                    self.own_prefixes[names.router(source, fact.router, fact.at).id].append(_Mount(source.path, fact))


def _mounted_routers(names: RouteNames, source: Source, fact: RouteFact, child: RouteName) -> Iterator[Router]:
    yield names.router(source, child, fact.at)
    if fact.mounts_bases and (own_class := names.symbol(source, child, fact.at)):
        yield from (router_of(base) for _, base in names.ancestors(own_class) if base)


class _RouteTable:
    """Works out paths and handlers as they are asked for."""

    def __init__(self, resolver: Resolver) -> None:
        self._store = resolver.store
        self._files = StorePaths(resolver.store)
        self._names = RouteNames(resolver)
        self._known_prefixes: dict[tuple[object, ...], list[str]] = {}
        view = resolver.store.view
        self._index_version = view.workspace.state.path, tuple(view.catalog.generations().items())

    def declarations(self, where: Callable[[str], bool] | None = None) -> Iterator[RoutePath]:
        for file in self._store.find(term("tags", HAS_ROUTES)):
            if where is None or where(file.path):
                source = self._store.load(file)
                for fact in source.facts.routes:
                    yield from self.with_paths(source, fact)

    def routes(self, declaration: RoutePath) -> Iterator[HttpRoute]:
        source, fact, path = declaration
        body = fact.body if fact.body[1] else (fact.at, fact.at)
        for method, handler in self.handlers(source, fact):
            yield HttpRoute(method, path, source, fact.at, handler, body, _rules(source, fact))

    # --- Handlers

    def handlers(self, source: Source, fact: RouteFact) -> list[tuple[str, Symbol | None]]:
        """Each method that the fact declares, with its handler."""
        candidates = [(self._names.symbol(source, name, fact.at), name.member) for name in fact.handlers]
        # A value may be a handler that a call made, but among several names it is more likely that call's setting.
        found = [(symbol, member) for symbol, member in candidates if symbol]
        found.sort(key=lambda candidate: candidate[0].is_data)
        if not found:
            return [(method, None) for method in fact.methods]
        symbol, member = found[0]
        if fact.dispatches_by_method:
            own = [each for verb in sorted(HTTP_VERBS) for each in symbol.source.named_inside(verb, symbol)]
            return [*((each.name.upper(), each) for each in own), (ANY_METHOD, symbol)]
        handler = self._names.member(symbol, member) if member else symbol
        if handler is None and fact.needs_member:
            provided = _rules(source, fact).provided_members
            if not any(member in provided.get(name, ()) for name, _ in self._names.ancestors(symbol)):
                return []
        return [(method, handler or symbol) for method in fact.methods]

    # --- Paths

    def with_paths(self, source: Source, fact: RouteFact) -> list[RoutePath]:
        """A route's fact under each prefix of its router. Nothing for a mount."""
        if not fact.methods:
            return []
        own_path = self._names.path(source, fact)
        if fact.router.lookup is Lookup.APPLICATION:
            paths = self._in_application(source, own_path, fact.tokens)
        else:
            prefixes = self._prefixes_of_fact(source, fact)
            paths = [join_paths(each, own_path) if each else fact.unprefixed_path or own_path for each in prefixes]
        whole = (_with_tokens(f"/{path.lstrip('/')}", fact.tokens) for path in paths)
        return [RoutePath(source, fact, path) for path in dict.fromkeys(whole)]

    def _prefixes_of_fact(self, source: Source, fact: RouteFact) -> list[str]:
        rules = _rules(source, fact)
        router = self._names.router(source, fact.router, fact.at)
        key = router, source, fact.framework, fact.needs_mount
        if key in self._known_prefixes:
            return self._known_prefixes[key]
        mounts = self._mounts_for(source)
        routers = [router]
        if rules.inherits_prefixes and (own_class := self._names.symbol(source, fact.router, fact.at)):
            routers += [router_of(base) for _, base in self._names.ancestors(own_class) if base]
        router = next((each for each in routers if each.id in mounts.own_prefixes), router)
        is_unused = fact.needs_mount and router.id not in mounts.mounts and router.id not in mounts.own_prefixes
        prefixes = [] if is_unused else self._prefixes(router, rules, mounts, (), Budget(_MAX_MOUNTS_FOLLOWED))
        self._known_prefixes[key] = prefixes
        return prefixes

    def _mounts_for(self, source: Source) -> _Mounts:
        """The mounts that count for a file's routes. Where a test mounts them is not where they are served."""
        is_test = self._store.roles.of(source.path) is Role.TEST
        key = self._index_version, source.language.family, is_test
        with _mounts_lock:
            mounts = _known_mounts.get(key)
        if mounts is None:
            files = self._store.find(all_of(term("tags", HAS_MOUNTS), in_family(source.language)))
            wanted = (file for file in files if is_test or self._store.roles.of(file.path) is not Role.TEST)
            mounts = _Mounts(map(self._store.load, wanted), self._names)
            with _mounts_lock:
                _known_mounts[key] = mounts
        return mounts

    def _loaded(self, mounts: Iterable[_Mount]) -> Iterator[tuple[Source, RouteFact]]:
        return ((source, each.fact) for each in mounts if (source := self._store.at(each.path)))

    def _prefixes(
        self, router: Router, rules: RouteRules, mounts: _Mounts, descendants: tuple[Router, ...], budget: Budget
    ) -> list[str]:
        """The whole prefixes of a router. `descendants` are those on the way to it, which it must not be under."""
        stated = self._loaded(mounts.own_prefixes.get(router.id, ())[:_MAX_PREFIXES])
        own = [self._names.path(*each) for each in stated] or [""]
        mounted = []
        for source, fact in self._loaded(mounts.mounts.get(router.id, ())):
            if not budget.try_spend(1):
                break
            parent = self._names.router(source, fact.router, fact.at)
            if parent == router or parent in descendants or len(descendants) >= _MAX_MOUNT_DEPTH:
                continue
            inner = [""] if fact.replaces_prefix else own
            prefix = self._names.path(source, fact)
            for outer in self._prefixes(parent, rules, mounts, (*descendants, router), budget):
                mounted += [join_paths(join_paths(outer, prefix), each) for each in inner]
        by_place = rules.prefixes_by_place if not router.name else None
        placed = by_place(self._files, router.source.path) if by_place else None
        return list(dict.fromkeys((mounted or own) if placed is None else mounted + placed))[:_MAX_PREFIXES]

    def _in_application(self, source: Source, path: str, tokens: dict[str, str]) -> list[str]:
        """A path under the prefixes of the application that starts nearest to the file, within its package."""
        manifest = source.language.manifest
        folders = folders_above(source.path)
        package = next((each for each in folders if self._files.exists(f"{each}/{manifest}".lstrip("/"))), None)
        by_nearness = defaultdict(list)
        for each in self._mounts_for(source).applications:
            own_folders = folders_above(each.path)
            if own_folders[0] in folders or package in own_folders:
                by_nearness[shared_folders(source.path, each.path)].append(each)
        nearest = by_nearness[max(by_nearness, default=0)]
        prefixes = [
            _with_tokens(self._names.path(file, fact), fact.tokens | tokens)
            for file, fact in self._loaded(nearest[:_MAX_PREFIXES])
            if fact.path and not any(pattern_of(each).matches(segments_of(path)) for each in fact.exceptions)
        ]
        return [join_paths(prefix, path) for prefix in prefixes or [""]]


def _with_tokens(path: str, tokens: dict[str, str]) -> str:
    for token, text in tokens.items():
        path = path.replace(token, text)
    return path


def _rules(source: Source, fact: RouteFact) -> RouteRules:
    return source.language.routes[fact.framework]
