"""Edges that were seen at run time. They are stored as names, and resolved when asked for, like any other."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from ..parsing import Use
from .locator import find_file, locate
from .observed_call import ObservedCall
from .occurrences import Reference
from .resolver import Resolver
from .source import Symbol

# Gives the stored calls whose caller, or whose callee, has this last name.
ObservedCallLookup = Callable[[Literal["caller", "callee"], str], list[ObservedCall]]

_MAX_SYMBOLS_PER_NAME = 5


class ObservedEdge(NamedTuple):
    """An observed call, with its ends resolved. An end is None if the index does not hold its name."""

    call: ObservedCall
    caller: Symbol | None
    callee: Symbol | None

    @property
    def line(self) -> int:
        """The line of the call: as reported while that still lies in the caller, and otherwise the caller's own."""
        if self.caller is None:
            return self.call.caller_line
        is_inside = self.caller.definition.first <= self.call.caller_line <= self.caller.definition.last
        return self.call.caller_line if is_inside else self.caller.line


class ObservedGraph:
    """Looks up observed calls by the symbols at their ends."""

    def __init__(self, resolver: Resolver, lookup: ObservedCallLookup | None) -> None:
        self._resolver = resolver
        self._lookup: ObservedCallLookup = lookup or (lambda side, name: [])

    def into(self, targets: Sequence[Symbol]) -> Iterator[ObservedEdge]:
        """The observed calls of any of these symbols."""
        for name in {each.name for each in targets}:
            for call in self._lookup("callee", name):
                callee = next((each for each in self.symbols_named(call.callee) if each in targets), None)
                if callee:
                    for caller in self._callers(call) or [None]:
                        yield ObservedEdge(call, caller, callee)

    def out_of(self, caller: Symbol) -> Iterator[ObservedEdge]:
        """The calls that the symbol was seen to make."""
        for call in self._lookup("caller", caller.name):
            if caller in self._callers(call):
                for callee in self.symbols_named(call.callee) or [None]:
                    yield ObservedEdge(call, caller, callee)

    def references(self, targets: Sequence[Symbol]) -> list[Reference]:
        """The calls `into` these symbols from known callers, each placed at its caller's name."""
        return [
            Reference(
                edge.caller.source, edge.caller.definition.name_at, Use.CALL, edge.callee, edge.caller, is_observed=True
            )
            for edge in self.into(targets)
            if edge.caller
        ]

    def symbols_named(self, name: str) -> list[Symbol]:
        """The symbols that a reported name means."""
        return locate(self._resolver, name, _MAX_SYMBOLS_PER_NAME).named_symbols[:_MAX_SYMBOLS_PER_NAME]

    def _callers(self, call: ObservedCall) -> list[Symbol]:
        """The symbols that a call's caller means, in the reported file if it is there."""
        match = find_file(self._resolver.store, call.caller_file) if call.caller_file else None
        in_file = self.symbols_named(f"{match.source.path}::{call.caller}") if match else []
        return in_file or self.symbols_named(call.caller)
