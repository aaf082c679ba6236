"""What a name can stand for. None stands for anything that is not known."""

from dataclasses import dataclass
from functools import cached_property

from .source import Source, Symbol


@dataclass(frozen=True)
class Defined:
    """Definitions of the repository. There are several for overloads and for twins under build conditions."""

    symbols: tuple[Symbol, ...]

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        # It is a key at each use of its name, and may hold thousands of overloads.
        return hash(self.symbols)


@dataclass(frozen=True)
class Instance:
    of: Symbol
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


Value = Defined | Instance | Module | Library | Local | None


def defined(symbols: list[Symbol]) -> Defined | None:
    """A body stands for its signatures, and a type for its extensions."""
    whole = [each for each in symbols if each.definition.kind not in ("signature", "extension")]
    kept = whole or [each for each in symbols if each.definition.kind == "signature"]
    return Defined(tuple(kept)) if kept else None
