"""Finds the code that requests a route: the strings, in any code or template, whose path the route serves."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from tantivy import Query

from ..budget import Budget
from ..index import GraphFile
from ..languages import ANY_METHOD, Role
from .resolver import Resolver
from .route_names import RouteNames
from .route_paths import HOLE
from .routes import HttpRoute, RoutePath, paths_beside
from .source import Source
from .store import SourceStore, all_of, mentioning
from .url_literals import UrlLiteral, url_around

_MAX_ROUTES = 50
_MAX_FILES = 400
_MAX_BYTES = 8 * 2**20
_MAX_STRINGS = 3_000
_MAX_STRINGS_IN_A_FILE = 500
# How near before a word a slash must be, for the word to be part of a path.
_NEAR_BYTES = 40
_NOT_CLIENTS = (Role.DOCS, Role.VENDORED)
_ORIGIN = re.compile(r"(?:[a-z]{2,5}:|\0:?)?//([^/]*)")
_OWN_HOST = re.compile(
    r"(?:[\w\0-]*|127\.0\.0\.1|0\.0\.0\.0|(?:[\w-]+\.)?(?:example\.\w+|test|local|localhost))(?::.*)?"
)
# A path with such a parameter declares a route, as a front end's router or a mock server does.
_DECLARED_PARAMETER = re.compile(r"/[:<*]")


class ClientRequest(NamedTuple):
    """A place that requests a route."""

    source: Source
    at: int
    route: HttpRoute
    # None if the code does not show it.
    method: str | None
    # False if it fits only under a base URL that is not known, or names a host that may be another's.
    is_certain: bool


@dataclass
class Clients:
    """The requests for some routes: the certain ones first, and then source before tests."""

    requests: list[ClientRequest] = field(default_factory=list)
    # Files that hold the paths' words, and were not read to their ends.
    unread_files: int = 0


def find_clients(
    resolver: Resolver, routes: Sequence[HttpRoute], among: Query | None = None, most_bytes: int = _MAX_BYTES
) -> Clients:
    """The places that request these routes. A path with no word of its own, such as `/`, cannot be searched for."""
    by_word = defaultdict(list)
    for route in routes[:_MAX_ROUTES]:
        if word := _last_word(route):
            by_word[word].append(route)
    search = _ClientSearch(resolver, routes[:_MAX_ROUTES], among or Query.all_query(), most_bytes)
    for word, with_word in by_word.items():
        search.find(word, with_word)
    order = resolver.store.roles.order
    requests = sorted(
        search.requests.values(), key=lambda each: (not each.is_certain, order(each.source.path), each.at)
    )
    return Clients(requests, len(search.unread_files))


def _last_word(route: HttpRoute) -> str:
    """The last word of its path, which every request has, whatever a base URL gives."""
    return next((word for literal in reversed(route.pattern.literals) for word in re.findall(r"\w+", literal)[-1:]), "")


def _files_to_read(store: SourceStore, word: str, routes: list[HttpRoute], among: Query) -> list[GraphFile]:
    """The files that hold the word. Those that hold all of a path's words come first."""
    paths = {" ".join(route.pattern.literals) for route in routes}
    likeliest = {file for path in paths for file in store.ids(all_of(*map(mentioning, path.split())))}
    files = [
        file for file in store.find(all_of(among, mentioning(word))) if store.roles.of(file.path) not in _NOT_CLIENTS
    ]
    return sorted(files, key=lambda file: file.id not in likeliest)


class _ClientSearch:
    def __init__(self, resolver: Resolver, routes: Sequence[HttpRoute], among: Query, most_bytes: int) -> None:
        self._resolver = resolver
        self._among = among
        self._routes = routes
        self._names = RouteNames(resolver)
        self._files = Budget(_MAX_FILES)
        self._bytes = Budget(most_bytes)
        self._strings = Budget(_MAX_STRINGS)
        self.requests: dict[tuple[int, int], ClientRequest] = {}
        self.unread_files: set[int] = set()

    def find(self, word: str, routes: list[HttpRoute]) -> None:
        """Add the requests for routes whose paths end with one word."""
        store = self._resolver.store
        for file in _files_to_read(store, word, routes, self._among):
            if self._bytes.left <= 0 or self._strings.left <= 0 or not self._files.try_spend(1):
                self.unread_files.add(file.id)
                continue
            source = store.load(file)
            self._bytes.spend(len(source.code))
            offsets = list(islice(_offsets_in_paths(source, word), _MAX_STRINGS_IN_A_FILE))
            self._strings.spend(len(offsets))
            if len(offsets) == _MAX_STRINGS_IN_A_FILE:
                self.unread_files.add(file.id)
            declared = {fact.path_span for fact in source.facts.routes} if offsets else ()
            for offset in offsets:
                literal = (
                    None if any(start <= offset < end for start, end in declared) else url_around(source.code, offset)
                )
                if literal and not source.is_in_import(offset):
                    self._add(source, literal, routes)

    def _add(self, source: Source, literal: UrlLiteral, routes: list[HttpRoute]) -> None:
        base = self._names.constant(source, literal.base, literal.at) if literal.base else None
        urls = [literal.url] if base is None else [base + literal.url[1:], literal.url]
        targets = [target for url in urls if (target := _target(url, literal.is_requested))]
        for route in routes:
            fits = [each for target in targets if (each := self._fit(route, target, literal.method)) is not None]
            if fits and route.accepts(literal.method):
                known = self.requests.get((source.id, literal.at))
                if known is None or (fits[0] and not known.is_certain):
                    self.requests[source.id, literal.at] = ClientRequest(
                        source, literal.at, route, literal.method, fits[0]
                    )

    def _fit(self, route: HttpRoute, target: "_Target", method: str | None) -> bool | None:
        """Whether the route is certain to serve the target. None if it does not."""
        for path in target.paths:
            if route.serves(path):
                rivals = self._rivals(path, method)
                return None if any(each.pattern.outranks(route.pattern) for each in rivals) else target.is_own_host
        if target.may_have_base:
            # What is left of the path must still have a word.
            last_literal = max(at for at, literals in enumerate(route.pattern.shape) if any(literals))
            tails = range(1, last_literal + 1)
            for path in target.paths:
                if any(route.serves(path, skipped) for skipped in tails) and not self._rivals(path, method):
                    return False
        return None

    def _rivals(self, path: str, method: str | None) -> list[RoutePath]:
        """The routes that are declared beside those asked about, and that serve a path as it stands."""
        return [
            each
            for each in self._neighbours
            if not each.pattern.is_catch_all
            and each.serves(path)
            and (not method or {method, ANY_METHOD} & {*each.fact.methods})
        ]

    @cached_property
    def _neighbours(self) -> list[RoutePath]:
        return paths_beside(self._resolver, self._routes)


def _offsets_in_paths(source: Source, word: str) -> Iterator[int]:
    """The offsets at which the word stands as it would in a URL's path."""
    code = source.code.lower()
    wanted = word.lower().encode()
    at = code.find(wanted, 1)
    while at > 0:
        end = at + len(wanted)
        is_whole = not code[at - 1 : at].isalnum() and not code[end : end + 1].isalnum()
        if is_whole and (b"/" in code[max(0, at - _NEAR_BYTES) : end + 1]):
            yield at
        at = code.find(wanted, end)


class _Target(NamedTuple):
    """What a URL says of the route that it is for."""

    # Its path. There are two if its computed end may be a query.
    paths: list[str]
    is_own_host: bool
    # Whether something that is not known may add to the start of its path.
    may_have_base: bool


def _target(url: str, is_requested: bool) -> _Target | None:
    origin = _ORIGIN.match(url)
    path = url[origin.end() :] if origin else url.lstrip(HOLE)
    has_computed_base = origin[1].endswith(HOLE) if origin else url.startswith(HOLE)
    path = re.split(r"[?#]", path)[0]
    # A client may have a base URL of its own, but a bare word is more often a key.
    is_path = path.startswith("/") or ("/" in path and (is_requested or has_computed_base))
    if not is_path or _DECLARED_PARAMETER.search(path):
        return None
    stem = path.rstrip(HOLE)
    return _Target(
        paths=[path] if stem == path or stem.endswith("/") else [path, stem],
        is_own_host=origin is None or _OWN_HOST.fullmatch(origin[1]) is not None,
        may_have_base=has_computed_base or (is_requested and origin is None),
    )
