"""What an expression can stand for. None stands for anything that is not known."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from .source import Source, Symbol


@dataclass(frozen=True)
class InstanceOf:
    """An object of one of the repository's types."""

    symbol: Symbol
    type_arguments: tuple["Value", ...] = ()
    # It is `this`, so in a result it stands for whatever the method was called on.
    is_self: bool = False
    # For `super`: the class's own members are passed over.
    bases_only: bool = False


@dataclass(frozen=True)
class Defined:
    """Definitions in the repository. There are several for overloads, and for alternatives under build conditions."""

    symbols: tuple[Symbol, ...]
    # The object that they are members of.
    receiver: InstanceOf | None = None
    # They are overloads and the arguments do not say which is meant, or stubs for overrides.
    is_ambiguous: bool = False

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        # It is a key at each use of its name, and may hold thousands of overloads.
        return hash(self.symbols)


@dataclass(frozen=True)
class Module:
    """A module or namespace as `importer` names it. It may not exist."""

    importer: Source
    name: str


@dataclass(frozen=True)
class Library:
    """A function, class or variable that is built in, or from a dependency."""

    name: str = ""
    is_standard: bool = True


@dataclass(frozen=True)
class LibraryObject:
    """An object of a type that is built in, or from a dependency."""

    type_name: str
    type_arguments: tuple["Value", ...] = ()


@dataclass(frozen=True)
class LibraryMember:
    receiver: LibraryObject
    name: str


@dataclass(frozen=True)
class Unlinked:
    """A name from an import that could not be followed. It may well be the repository's."""

    name: str
    # What it is written as a member of, where that must be its class if it is a method. Otherwise None.
    qualifier: str | None = None


@dataclass(frozen=True)
class TypeVariable:
    """A value whose type is a generic's parameter."""

    owner: Symbol | None
    position: int
    # The expression for its bound.
    source: Source = field(compare=False)
    bound: int = field(compare=False)


# What each type variable stands for. The key None is for `this`.
Bindings = Mapping[tuple[Symbol | None, int] | None, "Value"]


@dataclass(frozen=True)
class Function:
    """An anonymous function, or a function's type. Its parts are resolved only when they are needed."""

    source: Source
    expression: int
    # To be applied to those parts, in order.
    bindings: tuple[tuple[tuple[object, "Value"], ...], ...] = ()


@dataclass(frozen=True)
class Local:
    """A variable whose value is not known. Unlike None, it cannot be a function of the same name."""


@dataclass(frozen=True)
class Null:
    """No value."""


Value = (
    Defined
    | InstanceOf
    | Module
    | Library
    | LibraryObject
    | LibraryMember
    | Unlinked
    | TypeVariable
    | Function
    | Local
    | Null
    | None
)


def defined(symbols: list[Symbol]) -> Defined | None:
    """The value that these definitions give a name. A body stands for its signatures, and a type for its extensions."""
    whole = [each for each in symbols if each.definition.kind not in ("signature", "extension")]
    kept = whole or [each for each in symbols if each.definition.kind == "signature"]
    return Defined(tuple(kept)) if kept else None


def common_value(values: Iterable[Value]) -> Value:
    """The value that all of these are, but for the null ones. It stops at the first that differs."""
    common: Value = Null()
    for each in values:
        if each is None or isinstance(each, Local):
            return None
        if isinstance(common, Null):
            common = each
        elif each != common and not isinstance(each, Null) and (common := _merged(common, each)) is None:
            return None
    return common


def _merged(one: Value, other: Value) -> Value:
    """What two objects of one type have in common. An empty list says nothing against a typed one."""
    if isinstance(one, InstanceOf) and isinstance(other, InstanceOf) and one.symbol == other.symbol:
        return InstanceOf(one.symbol, one.type_arguments or other.type_arguments)
    if isinstance(one, LibraryObject) and isinstance(other, LibraryObject) and one.type_name == other.type_name:
        typed = [each for each in (one, other) if any(each.type_arguments)]
        return typed[0] if len(typed) == 1 else LibraryObject(one.type_name)
    return None


def substituted(value: Value, bindings: Bindings) -> Value:
    """The value, with its type variables replaced."""
    if isinstance(value, TypeVariable):
        return bindings.get((value.owner, value.position)) or value
    if isinstance(value, InstanceOf) and value.is_self:
        return bindings.get(None) or value
    if isinstance(value, InstanceOf | LibraryObject) and value.type_arguments:
        return replace(value, type_arguments=tuple(substituted(each, bindings) for each in value.type_arguments))
    if isinstance(value, Function) and bindings:
        return replace(value, bindings=(*value.bindings, tuple(bindings.items())))
    return value


# What a type extends: one of the repository's, a library's, a function's type, or one that is not known.
Ancestor = Symbol | LibraryObject | Function | None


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
    return list(_bases_first(symbol, bases, seen=set()))[::-1]


def _bases_first(ancestor: Ancestor, bases: dict[Ancestor, list[Ancestor]], seen: set[Ancestor]) -> Iterator[Ancestor]:
    if isinstance(ancestor, Symbol) and ancestor not in bases:
        ancestor = None
    if ancestor not in seen:
        seen.add(ancestor)
        for base in reversed(bases.get(ancestor, ())):
            yield from _bases_first(base, bases, seen)
        yield ancestor
