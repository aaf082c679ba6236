"""What a name can stand for. None stands for anything that is not known."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from .source import Source, Symbol


@dataclass(frozen=True)
class Defined:
    """Definitions in the repository. There are several for overloads, and for alternatives under build conditions."""

    symbols: tuple[Symbol, ...]

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        # It is a key at each use of its name, and may hold thousands of overloads.
        return hash(self.symbols)


@dataclass(frozen=True)
class InstanceOf:
    """An object of one of the repository's classes."""

    symbol: Symbol
    # For `super`: the class's own members are passed over.
    bases_only: bool = False


@dataclass(frozen=True)
class Module:
    """A module or namespace as `importer` names it. One that is not the repository's is a library's."""

    importer: Source
    name: str


@dataclass(frozen=True)
class Library:
    """Something built in, or from a dependency."""


@dataclass(frozen=True)
class Local:
    """A variable whose value is not known. Unlike None, it cannot be a function of the same name."""


Value = Defined | InstanceOf | Module | Library | Local | None


def defined(symbols: list[Symbol]) -> Defined | None:
    """The value that these definitions give a name. A body stands for its signatures, and a type for its extensions."""
    whole = [each for each in symbols if each.definition.kind not in ("signature", "extension")]
    kept = whole or [each for each in symbols if each.definition.kind == "signature"]
    return Defined(tuple(kept)) if kept else None


def common_value(values: Iterable[Value]) -> Value:
    """The value that all of these are, if it is known. It stops at the first that differs."""
    values = iter(values)
    first = next(values, None)
    if first is None or isinstance(first, Local):
        return None
    return first if all(each == first for each in values) else None


# A base class: the repository's, a library's, or one that is not known.
Ancestor = Symbol | Library | None


def linearize(symbol: Symbol, bases_of: Callable[[Symbol], list[Ancestor]], limit: int) -> list[Ancestor]:
    """A class and its ancestors in method resolution order. Those beyond the nearest `limit` count as unknown."""
    bases: dict[Ancestor, list[Ancestor]] = {}
    queue = deque([symbol])
    while queue and len(bases) < limit:
        each = queue.popleft()
        if each not in bases:
            bases[each] = bases_of(each)
            queue.extend(base for base in bases[each] if isinstance(base, Symbol))

    # Backwards, since of a base that is reached twice the last place counts, as in a diamond.
    backwards: list[Ancestor] = []
    seen: set[Ancestor] = set()

    def visit(ancestor: Ancestor) -> None:
        if isinstance(ancestor, Symbol) and ancestor not in bases:
            ancestor = None
        if ancestor not in seen:
            seen.add(ancestor)
            for base in reversed(bases.get(ancestor, ())):
                visit(base)
            backwards.append(ancestor)

    visit(symbol)
    return backwards[::-1]
