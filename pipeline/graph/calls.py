"""The edges out of a symbol: the calls that its code makes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from ..parsing import Form, Place, Use
from .meanings import could_mean
from .resolver import NAME_FORMS, Resolver, name_of
from .source import Source, Symbol, dotted
from .values import Defined, InstanceOf, Module, Unlinked, Value

# How many definitions are offered for a call that could not be resolved.
_MAX_GUESSES = 3
# How many occurrences `has_symbol` resolves.
_MAX_OCCURRENCES = 20
_MAX_WRITTEN_STEPS = 8


@dataclass(frozen=True)
class CallSite:
    """One call, and what it may reach."""

    source: Source
    at: int
    # The callee as the code has it: `a.b().c`.
    written: str
    # Empty for a call into a library, or of a local variable.
    targets: tuple[Symbol, ...]
    # False if the targets are guesses.
    is_resolved: bool


def calls_within(resolver: Resolver, source: Source, start: int, end: int) -> Iterator[CallSite]:
    """The calls between two offsets of a file, with what each may reach."""
    # A name may have thousands of calls and as many definitions, so each meaning is reached once.
    runs_own_code = cache(_runs_own_code)
    guesses = cache(_guesses)
    for at, place in _called_places(source, start, end):
        if place is None:
            name = source.text(at, source.marks("call")[at])
            yield CallSite(source, at, name, guesses(resolver, source, name, None), is_resolved=False)
            continue
        named = name_of(source, place.expression)
        form, word, is_super, _ = source.references.expression(named)
        if form not in NAME_FORMS or form == Form.KEY:
            continue
        written = _written(source, named)
        value: Value = resolver.unaliased(resolver.referent(source, place.expression))
        if isinstance(value, InstanceOf) and form == Form.SELF and not is_super:  # As in `cls()`.
            value = Defined((value.symbol,))
        if isinstance(value, Defined):
            yield CallSite(source, at, written, targets=value.symbols, is_resolved=runs_own_code(value))
        elif value is None or isinstance(value, Unlinked):
            name = value.name if value else source.references.words[word]
            targets = guesses(resolver, source, name, None if value else form == Form.MEMBER)
            yield CallSite(source, at, written, targets=targets, is_resolved=False)
        elif not isinstance(value, Module):
            yield CallSite(source, at, written, targets=(), is_resolved=False)


def _called_places(source: Source, start: int, end: int) -> list[tuple[int, Place | None]]:
    """The offset of each name that is called. It has no place where the language has no expressions."""
    table = source.references
    called: dict[int, Place | None] = {at: table.place_at(at) for at, _ in source.marks_within("call", start, end)}
    for at, place in table.places_within(start, end):
        if place.use == Use.CALL or table.expression(place.expression)[0] in (Form.CALL, Form.NEW):
            called[at] = place
    return sorted(called.items())


def _written(source: Source, expression: int) -> str:
    table = source.references
    steps = []
    for _ in range(_MAX_WRITTEN_STEPS):
        form, first, _, receiver = table.expression(expression)
        if form == Form.CALL or form == Form.NEW:
            expression = name_of(source, expression)
            form, first, _, receiver = table.expression(expression)
            steps.append(f"{table.words[first]}()" if form in NAME_FORMS else "?")
        else:
            steps.append(table.words[first] or "?" if form in NAME_FORMS else "?")
        if form != Form.MEMBER:
            break
        expression = receiver
    return ".".join(reversed(steps))


def _runs_own_code(value: Defined) -> bool:
    """Whether a call surely runs these definitions. Calling a variable runs whatever it holds."""
    return not value.is_ambiguous and all(not each.is_data or each.language.is_macro(each) for each in value.symbols)


def _guesses(resolver: Resolver, source: Source, name: str, has_receiver: bool | None) -> tuple[Symbol, ...]:
    """The first few of the definitions that an unresolved call might mean, those in the same file first."""
    store = resolver.store
    files = sorted(store.defining(name, source.language), key=lambda file: file.id != source.id)
    forms = (True, False) if has_receiver is None else (has_receiver,)
    found = []
    for file in files[: 2 * _MAX_GUESSES]:
        functions = (each for each in store.load(file).named_in_any_case(name) if not each.is_data)
        found += [each for each in functions if any(could_mean(each, source, form) for form in forms)]
        if len(found) >= _MAX_GUESSES:
            break
    return tuple(found)


def has_symbol(resolver: Resolver, source: Source, asked: str) -> bool:
    """Whether the file defines or uses exactly this symbol: not a similar name, a comment, a string or a local."""
    qualified = dotted(asked.removesuffix("()"))
    name = qualified.rpartition(".")[2]
    is_bare = name == qualified

    def is_asked_for(symbol: Symbol) -> bool:
        module = symbol.path.rpartition(".")[0].replace("/", ".")
        return f".{module}.{symbol.full_name}".endswith(f".{qualified}")

    if not name or name.encode() not in source.code:
        return False
    if any(map(is_asked_for, source.named(name))):
        return True
    offsets = [at for at in source.occurrences(name) if not source.is_text(at)]
    for at in offsets[:_MAX_OCCURRENCES]:
        if is_bare and (source.is_in_import(at) or at in source.marks("call")):
            return True
        value = resolver.name_at(source, at)
        if isinstance(value, Defined) and any(map(is_asked_for, value.symbols)):
            return True
    return False
