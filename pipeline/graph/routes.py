"""Assembles whole HTTP routes: each file's own, under the prefixes of the routers that mount them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..budget import Budget
from ..index import HAS_ROUTES
from ..languages import ANY_METHOD, RouteFact
from ..patterns import Pattern, PatternTimeoutError
from .expressions import chain_of_names, name_start
from .marks import Span
from .resolver import Resolver
from .source import Source, Symbol
from .store import term
from .values import Defined, Module, Value

_PARAMETER = re.compile(r"<[^>]{0,200}>|\$?\{[^}]{0,200}\}|:\w+\??|\*+")
_PLACEHOLDER = re.compile(r"\$\{([\w.]+)\}")
_STRING_VALUE = re.compile(rb"""[^=\n]*=\s*(['"`])([^'"`\n]*)\1\s*(?:;|$|#|//)""", re.MULTILINE)
# How far after the line of its path an inline handler may begin.
_MAX_BYTES_TO_HANDLER = 200
_MAX_PREFIXES = 20
_MAX_MOUNT_DEPTH = 8
# Routers that all mount each other have more ways between them than could be followed.
_MAX_MOUNTS_FOLLOWED = 200


@dataclass(frozen=True)
class HttpRoute:
    """One method on one whole path, and where it is declared."""

    method: str
    path: str
    source: Source
    at: int
    # None for an inline handler, which has no name.
    handler: Symbol | None

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def body(self) -> Span:
        """The span of an inline handler: the function that follows the path. Empty if there is none."""
        line_end = self.source.code.find(b"\n", self.at)
        functions = self.source.marks_within("scope", self.at, line_end + _MAX_BYTES_TO_HANDLER)
        return functions[0] if functions else (self.at, self.at)

    def accepts(self, method: str | None) -> bool:
        """Whether it answers this method. None stands for any."""
        return method is None or self.method in (method, ANY_METHOD)

    def has_path(self, path: str) -> bool:
        """Whether this is its path, whatever the parameters are called, in any framework's spelling."""
        return _PARAMETER.sub("*", self.path).rstrip("/") == _PARAMETER.sub("*", path).rstrip("/")

    def serves(self, url_path: str) -> bool:
        """Whether a request for this URL, with values for the parameters, would match."""
        pieces = _PARAMETER.split(self.path.rstrip("/"))
        url_path = url_path.rstrip("/")
        if len(pieces) > len(url_path) + 1 or not all(piece in url_path for piece in pieces):
            return False
        try:
            return Pattern(rf"\A{'[^/]+'.join(map(re.escape, pieces))}\Z").search(url_path)
        except PatternTimeoutError:  # It is too large to compile.
            return False


def all_routes(resolver: Resolver) -> list[HttpRoute]:
    """Every route in the index."""
    return list(_RouteTable(resolver).routes())


class _Router(NamedTuple):
    """A router is identified by its file and its name there."""

    file: int
    name: str


class _Mount(NamedTuple):
    parent: _Router
    prefix: str
    replaces_prefix: bool


class _RouteTable:
    """All files' route facts, with the routers that they name resolved."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._declared: list[tuple[Source, RouteFact]] = []
        self._own_prefixes: dict[_Router, list[str]] = defaultdict(list)
        self._mounts: dict[_Router, list[_Mount]] = defaultdict(list)
        for file in resolver.store.find(term("tags", HAS_ROUTES)):
            source = resolver.store.load(file)
            for fact in source.facts.routes:
                self._add(source, fact)

    def _add(self, source: Source, fact: RouteFact) -> None:
        if fact.methods:
            self._declared.append((source, fact))
            return
        router = self._router(source, fact.router, fact.at)
        prefix = self._path(source, fact)
        if fact.child:
            child = self._router(source, fact.child, fact.at)
            self._mounts[child].append(_Mount(router, prefix, fact.replaces_prefix))
        else:
            self._own_prefixes[router].append(prefix)

    def routes(self) -> Iterator[HttpRoute]:
        prefixes: dict[_Router, list[str]] = {}
        for source, fact in self._declared:
            router = self._router(source, fact.router, fact.at)
            if router not in prefixes:
                prefixes[router] = self._prefixes(router, (), Budget(_MAX_MOUNTS_FOLLOWED))
            own_path = self._path(source, fact)
            handler = self._handler(source, fact)
            for prefix in prefixes[router]:
                path = _join(prefix, own_path) or "/"
                for method in fact.methods:
                    yield HttpRoute(method=method, path=path, source=source, at=fact.at, handler=handler)

    def _prefixes(self, router: _Router, descendants: tuple[_Router, ...], mounts_left: Budget) -> list[str]:
        """The whole prefixes of a router. `descendants` are those on the way to it, which it must not be under."""
        own = self._own_prefixes.get(router) or [""]
        mounted = []
        for mount in self._mounts.get(router, ()):
            if not mounts_left.try_spend(1):
                break
            if mount.parent == router or mount.parent in descendants or len(descendants) >= _MAX_MOUNT_DEPTH:
                continue
            inner = [""] if mount.replaces_prefix else own[:_MAX_PREFIXES]
            for outer in self._prefixes(mount.parent, (*descendants, router), mounts_left):
                mounted += [_join(_join(outer, mount.prefix), each) for each in inner]
        return list(dict.fromkeys(mounted or own))[:_MAX_PREFIXES]

    def _router(self, source: Source, expression: str, at: int) -> _Router:
        linker = self._resolver.linker
        value = self._value_of(source, expression, at)
        if isinstance(value, Module) and (file := linker.file_of(value)):
            value = linker.default_export(file)
        if isinstance(value, Defined):
            return _Router(value.symbols[0].source.id, value.symbols[0].name)
        # A local variable is known by the function that it is in.
        around = source.symbol_around(at)
        return _Router(source.id, f"{around.number if around else ''} {expression}")

    def _value_of(self, source: Source, expression: str, at: int) -> Value:
        rules = source.language.routes
        imported = rules.inline_import(expression) if rules and rules.inline_import else None
        if imported is None:
            return self._resolver.chain(source, chain_of_names(expression), at)
        module_name, member = imported
        module = Module(source, module_name)
        return self._resolver.member(module, member) if member else module

    def _path(self, source: Source, fact: RouteFact) -> str:
        """The fact's path, with each `${NAME}` replaced by that constant's text, where it is known."""

        def constant(placeholder: re.Match[str]) -> str:
            value = self._resolver.chain(source, chain_of_names(placeholder[1]), fact.at)
            if isinstance(value, Defined) and len(value.symbols) == 1 and value.symbols[0].is_data:
                symbol = value.symbols[0]
                if literal := _STRING_VALUE.match(symbol.source.code, symbol.definition.name_at):
                    return literal[2].decode(errors="replace")
            return placeholder[0]

        return _PLACEHOLDER.sub(constant, fact.path)

    def _handler(self, source: Source, fact: RouteFact) -> Symbol | None:
        """The function that the route decorates, or that it is given by name."""
        end = fact.handler_at
        if end < 0:
            return None
        start = name_start(source, end)
        if decorated := source.named_at(source.text(start, end), start):
            return decorated[0]
        value = self._resolver.name_at(source, start, end) if start < end else None
        return value.symbols[0] if isinstance(value, Defined) else None


def _join(prefix: str, path: str) -> str:
    return f"{prefix.rstrip('/')}/{path.lstrip('/')}" if path else prefix
