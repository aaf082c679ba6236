"""Finds the routers, handlers and constants that route declarations name."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..index import fold
from ..languages import Lookup, RouteFact, RouteName, string_value
from .resolver import Resolver
from .source import Source, Symbol, dotted
from .values import Defined, Module, Value

_PLACEHOLDER = re.compile(r"\$\{([\w.:]+)\}")
_ASSIGNMENT = re.compile(rb"\w*+(?:[ \t]*:[^=\n]{0,80}|[ \t]+\w+)?[ \t]*+:?=(?!=)\s*")
# One operand of a constant's value, and what joins it to the next.
_OPERAND = re.compile(
    rb"""(?:([fr$@]?(?:"[^"\n]*"|'[^'\n]*'|`[^`\n]*`))|([\w.:]+))"""
    rb"(?:[ \t]*+(?:(\+|\.\s)\s*|[;,}#\r\n]|$|//|\.freeze|as\s))"
)
_BASE_NAME = re.compile(r"[\w.:\\]*")
_MAX_ANCESTORS = 16
_MAX_CONSTANT_DEPTH = 6
_MAX_CONSTANT_BYTES = 300
# How far before its use a local variable may be given its text.
_MAX_BYTES_TO_LOCAL = 4_000


RouterId = tuple[str, str, str]


class Router(NamedTuple):
    """A router is identified by its file and its name there."""

    source: Source
    name: str
    # For a function: which of the routers that it takes or makes.
    part: str = ""

    @property
    def id(self) -> RouterId:
        """What identifies it in another request too."""
        return self.source.path, self.name, self.part


class RouteNames:
    """One request's look-ups for route declarations. Nothing else that assembles routes uses the resolver."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._values: dict[tuple[Source, RouteName, int], Value] = {}
        self._constants: dict[tuple[Source, int], str | None] = {}

    def router(self, source: Source, name: RouteName, at: int) -> Router:
        """The router that a declaration at this offset names."""
        if name.lookup is Lookup.NONE:
            return Router(source, name.text, name.member)
        value = self._value(source, name, at)
        part = name.member
        if name.lookup is Lookup.MODULE and part:
            value, part = self._resolver.member(value, part), ""
        if isinstance(value, Module) and (file := self._resolver.linker.file_of(value)):
            value = self._resolver.linker.default_export(file)
            if value is None:
                return Router(file, "")
        if isinstance(value, Defined):
            return router_of(value.symbols[0], part)
        if part and len(functions := self._defined_as(source, name.last_word)) == 1:
            return router_of(functions[0], part)  # The receiver is not known, but only one function has the name.
        # A local variable is known by the function that it is in.
        around = source.symbol_around(at)
        return Router(source, f"{around.number if around else ''} {name.text}", part)

    def symbol(self, source: Source, name: RouteName, at: int) -> Symbol | None:
        """The definition that a name stands for, leaving its `member` aside."""
        value = self._value(source, name, at)
        if isinstance(value, Module) and (file := self._resolver.linker.file_of(value)):
            value = self._resolver.linker.default_export(file)
        return value.symbols[0] if isinstance(value, Defined) else None

    def member(self, owner: Symbol, name: str) -> Symbol | None:
        """The method that a class defines or inherits."""
        value = self._resolver.member(Defined((owner,)), name)
        return value.symbols[0] if isinstance(value, Defined) and not value.symbols[0].is_data else None

    def ancestors(self, symbol: Symbol) -> Iterator[tuple[str, Symbol | None]]:
        """The names of a class's bases, and of theirs, nearest first. A library's has no symbol."""
        classes = [symbol]
        for each in classes:
            for start, end in each.own_marks("base")[:_MAX_ANCESTORS]:
                written = _BASE_NAME.findall(each.source.text(start, end))[0]
                name = RouteName(Lookup.WRITTEN, written, start + len(written.encode()))
                base = self.symbol(each.source, name, start)
                yield name.last_word, base
                if base and base not in classes and len(classes) < _MAX_ANCESTORS:
                    classes.append(base)

    def path(self, source: Source, fact: RouteFact) -> str:
        """The fact's path, with each `${NAME}` replaced by that constant's text, where it is known."""
        return self._filled(source, fact.path, fact.at, depth=0)

    def _filled(self, source: Source, text: str, at: int, depth: int) -> str:
        def filled(placeholder: re.Match[str]) -> str:
            value = self.constant(source, placeholder[1], at, depth)
            return placeholder[0] if value is None else value

        return _PLACEHOLDER.sub(filled, text) if depth < _MAX_CONSTANT_DEPTH else text

    def constant(self, source: Source, name: str, at: int, depth: int = 0) -> str | None:
        """The text that a dotted name stands for at an offset, if it is given strings and other constants."""
        value = self._value(source, RouteName(Lookup.IN_SCOPE, dotted(name)), at)
        if isinstance(value, Defined):
            places = [(each.source, each.definition.name_at) for each in value.symbols if each.is_data]
        elif scope := source.scope_around(at):
            earlier = source.occurrences(name, max(scope[0], at - _MAX_BYTES_TO_LOCAL), at)
            places = [(source, each) for each in earlier if _ASSIGNMENT.match(source.code, each, at)]
        else:
            return None
        if len(places) != 1:
            return None
        if places[0] not in self._constants:
            self._constants[places[0]] = None  # Until it is known, in case it is given itself.
            file, name_at = places[0]
            text = _assigned_text(file.code[name_at : name_at + _MAX_CONSTANT_BYTES])
            filled = None if text is None else self._filled(file, text, name_at, depth + 1)
            self._constants[places[0]] = None if filled is None or "${" in filled else filled[:_MAX_CONSTANT_BYTES]
        return self._constants[places[0]]

    def _value(self, source: Source, name: RouteName, at: int) -> Value:
        # Names that differ only in their places share an answer, unless the place can matter.
        scope = source.scope_around(at) if name.lookup is Lookup.IN_SCOPE else None
        key = source, name.with_member(""), scope[0] if scope else -1
        if key not in self._values:
            self._values[key] = self._find_value(source, name, at)
        return self._values[key]

    def _find_value(self, source: Source, name: RouteName, at: int) -> Value:
        if name.lookup is Lookup.MODULE:
            return Module(source, name.text)
        if name.lookup is Lookup.IN_SCOPE:
            return self._resolver.dotted_name(source, name.text, at)
        if name.lookup is Lookup.GLOBAL:
            return Defined(tuple(found[:1])) if (found := self._defined_as(source, name.text)) else None
        if name.lookup is not Lookup.WRITTEN or not name.last_word:
            return None
        start = name.end - len(name.last_word.encode())
        if here := source.named_at(name.last_word, start):
            return Defined(tuple(here))
        return self._resolver.name_at(source, start)

    def _defined_as(self, source: Source, qualified: str) -> list[Symbol]:
        """The definitions whose names end so, in any case: the nearest to the file first, then the least nested."""
        wanted = [fold(part) for part in dotted(qualified).split(".")]
        found = [
            symbol
            for file in self._resolver.store.sources_defining(wanted[-1], source.language)
            for name in file.names
            if fold(name) == wanted[-1]
            for symbol in file.named(name)
            if [fold(part) for part in symbol.full_name.split(".")][-len(wanted) :] == wanted
        ]
        return sorted(found, key=lambda each: (-shared_folders(source.path, each.path), each.full_name.count(".")))


def _assigned_text(code: bytes) -> str | None:
    """The text that the name at the start of the code is given, with `${NAME}` for each name in it."""
    step = _ASSIGNMENT.match(code)
    pieces = []
    while step and (step := _OPERAND.match(code, step.end())):
        written = (step[1] or step[2]).decode(errors="replace")
        pieces.append(string_value(written) if step[1] else "${" + written + "}")
        if not step[3]:
            return "".join(pieces)
    return None


def router_of(symbol: Symbol, part: str = "") -> Router:
    return Router(symbol.source, symbol.definition.symbol, part)


def shared_folders(path: str, other: str) -> int:
    """How many folders two paths share at their starts."""
    return len(posixpath.commonprefix([path.split("/")[:-1], other.split("/")[:-1]]))
