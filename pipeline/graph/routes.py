"""Whole routes: each file's own, under the prefixes of the routers that mount them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from ..index import HAS_ROUTES
from ..parsing import ANY_METHOD, DATA_KINDS, RouteFact
from ..patterns import Pattern, PatternTimeoutError
from .expressions import Step, name_ending_at
from .nesting import Span
from .resolver import Resolver
from .source import Source, Symbol
from .store import term
from .values import Defined, Module

_PARAMETER = re.compile(r"<[^>]{0,200}>|\$?\{[^}]{0,200}\}|:\w+\??|\*+")
_REQUIRED = re.compile(r"""require\(\s*['"]([^'"]+)['"]\s*\)(?:\.(\w+))?""")
_STRING_VALUE = re.compile(rb"""[^=\n]*=\s*(['"`])([^'"`\n]*)\1\s*(?:;|$|#|//)""", re.MULTILINE)
_MOST_PREFIXES = 20
# Routers that all mount each other have more ways between them than could be followed.
_MOST_MOUNTS_FOLLOWED = 200

# A router is known by its file and its name there.
_Router = tuple[int, str]


@dataclass(frozen=True)
class HttpRoute:
    method: str
    path: str
    source: Source
    at: int
    # None for a handler with no name.
    handler: Symbol | None

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def body(self) -> Span:
        """Of a handler that is written in place: the function that follows the path."""
        line_end = self.source.code.find(b"\n", self.at)
        return next(iter(self.source.marks_within("scope", self.at, line_end + 200)), (self.at, self.at))

    def answers(self, method: str | None) -> bool:
        return method is None or self.method in (method, ANY_METHOD)

    def has_path(self, path: str) -> bool:
        """Whatever its parameters are called, in any framework's spelling."""
        return _PARAMETER.sub("*", self.path).rstrip("/") == _PARAMETER.sub("*", path).rstrip("/")

    def serves(self, url_path: str) -> bool:
        pieces, url_path = _PARAMETER.split(self.path.rstrip("/")), url_path.rstrip("/")
        if len(pieces) > len(url_path) + 1 or not all(piece in url_path for piece in pieces):
            return False
        try:
            return Pattern(rf"\A{'[^/]+'.join(map(re.escape, pieces))}\Z").search(url_path)
        except PatternTimeoutError:  # It is too large to compile.
            return False


def all_routes(resolver: Resolver) -> list[HttpRoute]:
    return list(_Table(resolver).routes())


class _Table:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        store = resolver.store
        self._facts = [
            (source, fact)
            for source in map(store.load, store.find(term("tags", HAS_ROUTES)))
            for fact in source.facts.routes
        ]
        self._own_prefixes: dict[_Router, list[str]] = defaultdict(list)
        self._mounts: dict[_Router, list[tuple[_Router, str, bool]]] = defaultdict(list)
        for source, fact in self._facts:
            if fact.child:
                mount = self._router(source, fact.router, fact.at), self._path(source, fact), fact.replaces_prefix
                self._mounts[self._router(source, fact.child, fact.at)].append(mount)
            elif not fact.methods:
                self._own_prefixes[self._router(source, fact.router, fact.at)].append(self._path(source, fact))

    def routes(self) -> Iterator[HttpRoute]:
        prefixes = cache(lambda router: self._prefixes(router, (), iter(range(_MOST_MOUNTS_FOLLOWED))))
        for source, fact in self._facts:
            for prefix in prefixes(self._router(source, fact.router, fact.at)) if fact.methods else ():
                path = _joined(prefix, self._path(source, fact)) or "/"
                yield from (
                    HttpRoute(method, path, source, fact.at, self._handler(source, fact)) for method in fact.methods
                )

    def _prefixes(self, router: _Router, below: tuple[_Router, ...], budget: Iterator[int]) -> list[str]:
        own = self._own_prefixes.get(router) or [""]
        mounted = [
            _joined(_joined(outer, prefix), inner)
            for (parent, prefix, replaces), _ in zip(self._mounts.get(router, ()), budget, strict=False)
            if parent != router and parent not in below and len(below) < 8
            for outer in self._prefixes(parent, (*below, router), budget)
            for inner in ([""] if replaces else own[:_MOST_PREFIXES])
        ]
        return list(dict.fromkeys(mounted or own))[:_MOST_PREFIXES]

    def _router(self, source: Source, expression: str, at: int) -> _Router:
        resolver, linker = self._resolver, self._resolver.linker
        if required := _REQUIRED.fullmatch(expression):
            module = Module(source, required[1])
            value = resolver.member(module, required[2]) if required[2] else module
        else:
            value = resolver.chain(source, [Step(name or "?") for name in expression.split(".")], at)
        if isinstance(value, Module) and (file := linker.modules.find(value.importer, value.name)):
            value = linker.default_export(file)
        if isinstance(value, Defined):
            return value.symbols[0].source.id, value.symbols[0].definition.name
        around = source.symbol_around(at)
        return source.id, f"{around.number if around else ''} {expression}"

    def _path(self, source: Source, fact: RouteFact) -> str:
        def constant(placeholder: re.Match[str]) -> str:
            value = self._resolver.chain(source, [Step(name or "?") for name in placeholder[1].split(".")], fact.at)
            symbol = value.symbols[0] if isinstance(value, Defined) and len(value.symbols) == 1 else None
            if symbol is None or symbol.definition.kind not in DATA_KINDS:
                return placeholder[0]
            literal = _STRING_VALUE.match(symbol.source.code, symbol.definition.name_at)
            return literal[2].decode(errors="replace") if literal else placeholder[0]

        return re.sub(r"\$\{([\w.]+)\}", constant, fact.path)

    def _handler(self, source: Source, fact: RouteFact) -> Symbol | None:
        if fact.handler_at < 0:
            return None
        start = name_ending_at(source, fact.handler_at)
        decorated = source.named_at(source.text(start, fact.handler_at), start)
        value = (
            None if decorated or start == fact.handler_at else self._resolver.name_at(source, start, fact.handler_at)
        )
        return next(iter(value.symbols if isinstance(value, Defined) else decorated), None)


def _joined(prefix: str, path: str) -> str:
    return f"{prefix.rstrip('/')}/{path.lstrip('/')}" if path else prefix
