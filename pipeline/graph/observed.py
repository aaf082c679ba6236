"""Edges that were seen at run time. They are kept as names, and resolved when asked for like any other."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from .locating import find_file, locate
from .observed_call import ObservedCall
from .resolver import Resolver
from .source import Symbol
from .trace import Reference, Use

_MOST_MEANT = 5


class ObservedEdge(NamedTuple):
    call: ObservedCall
    # None for a name that the index does not hold.
    caller: Symbol | None
    callee: Symbol | None

    @property
    def line(self) -> int:
        """The reported line while it still lies in the caller."""
        if self.caller is None:
            return self.call.caller_line
        is_inside = self.caller.definition.first <= self.call.caller_line <= self.caller.definition.last
        return self.call.caller_line if is_inside else self.caller.line


class ObservedGraph:
    def __init__(
        self, resolver: Resolver, calls: Callable[[Literal["caller", "callee"], str], list[ObservedCall]]
    ) -> None:
        self._resolver = resolver
        self._calls = calls

    def into(self, targets: Sequence[Symbol]) -> Iterator[ObservedEdge]:
        for name in {each.definition.name for each in targets}:
            for call in self._calls("callee", name):
                if target := next((each for each in self.meant(call.callee) if each in targets), None):
                    yield from (ObservedEdge(call, caller, target) for caller in self.callers(call) or [None])

    def out_of(self, caller: Symbol) -> Iterator[ObservedEdge]:
        for call in self._calls("caller", caller.definition.name):
            if caller in self.callers(call):
                yield from (ObservedEdge(call, caller, callee) for callee in self.meant(call.callee) or [None])

    def references(self, targets: Sequence[Symbol]) -> list[Reference]:
        return [
            Reference(edge.caller.source, edge.caller.definition.name_at, Use.CALL, edge.callee, is_observed=True)
            for edge in self.into(targets)
            if edge.caller
        ]

    def callers(self, call: ObservedCall) -> list[Symbol]:
        file = find_file(self._resolver, call.caller_file) if call.caller_file else None
        in_file = file and self.meant(f"{file[0].path}::{call.caller}")
        return in_file or self.meant(call.caller)

    def meant(self, name: str) -> list[Symbol]:
        located = locate(self._resolver, name, _MOST_MEANT)
        return located.symbols[:_MOST_MEANT] if located.strategy.is_exact and not located.file else []
