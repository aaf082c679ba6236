"""The calls that do not spell their callee's name: those of a constructor, and a bare `super`."""

from collections.abc import Iterator, Sequence
from itertools import islice

from ..parsing import Form, Use
from .implementations import find_overrides, subtypes
from .occurrences import NameUses, ReadBudget, Reference
from .overloads import fits_only
from .references import SearchOptions, find_references
from .resolver import Resolver, name_of
from .source import NOT_INDEXED, Source, Symbol
from .values import InstanceOf

# How many subclasses that inherit a constructor are searched for.
_MAX_HEIRS = 30


def find_uses(resolver: Resolver, targets: Sequence[Symbol], budget: ReadBudget, options: SearchOptions) -> NameUses:
    """The references to definitions that share one name, with the calls that reach them without it."""
    found = find_references(resolver, targets, budget, options)
    seen = {(each.source, each.at) for each in found.references}
    for each in (*_constructions(resolver, targets, budget, options), *_super_calls(resolver, targets, budget)):
        if (each.source, each.at) not in seen and (options.files is None or each.source.id in options.files):
            seen.add((each.source, each.at))
            found.references.append(each)
            if each.source.word_at(each.at) == targets[0].name:  # It was counted as its class's.
                found.as_edges += 1
                found.as_other_symbols -= 1
    return found


def _constructions(
    resolver: Resolver, targets: Sequence[Symbol], budget: ReadBudget, options: SearchOptions
) -> Iterator[Reference]:
    constructors = [each for each in targets if each.is_constructor]
    classes = dict.fromkeys(filter(None, (_class_now(resolver, each) for each in constructors)))
    for own in classes:
        for call in _enum_constants(own):
            yield from _as_constructor_call(resolver, call, resolver.constructors_of(own), constructors)
        if own in targets:
            continue
        heirs = list(islice(subtypes(resolver, [own], budget), _MAX_HEIRS))
        inheriting = [each for each in heirs if resolver.constructors_of(each) == resolver.constructors_of(own)]
        calls: list[tuple[Reference, Symbol]] = []
        for each in (own, *inheriting):
            uses = find_references(resolver, [each], budget, options._replace(edges_only=True, deleted=False))
            calls += [(use, each) for use in uses.references if use.is_call]
        for source in dict.fromkeys(each.source for each in (own, *heirs)):
            calls += _calls_of_own_class(resolver, source)
        for call, called in calls:
            if called == own or called in inheriting:
                yield from _as_constructor_call(resolver, call, resolver.constructors_of(called), constructors)


def _class_now(resolver: Resolver, constructor: Symbol) -> Symbol | None:
    """A constructor's class, as it is in the index. The constructor may have been deleted from it."""
    if constructor.source.id != NOT_INDEXED:
        return resolver.hierarchy.class_of(constructor)
    source = resolver.store.at(constructor.path)
    return next((each for each in source.named(constructor.definition.owner) if each.is_type), None) if source else None


def _calls_of_own_class(resolver: Resolver, source: Source) -> Iterator[tuple[Reference, Symbol]]:
    """Calls such as `this(…)`, `super(…)` and `cls(…)`, each with the class that it makes."""
    table = source.references
    for at, place in table.places_within(0, len(source.code)):
        if place.use != Use.CALL or table.expression(name_of(source, place.expression))[0] != Form.SELF:
            continue
        value = resolver.referent(source, place.expression)
        if not isinstance(value, InstanceOf) or (value.bases_only and source.language.self_is_variable):
            continue  # There, `super()` only gives an object.
        made = resolver.hierarchy.bases(value.symbol)[:1] if value.bases_only else [value]
        user = Symbol(source, place.user) if place.user >= 0 else None
        call = Reference(source, at, Use.CALL, value.symbol, user)
        yield from ((call, each.symbol) for each in made if isinstance(each, InstanceOf))


def _enum_constants(own: Symbol) -> Iterator[Reference]:
    """Each constant of an enum is a call of a constructor, as in `MARS(0.6)`."""
    for member in own.members if own.is_enum and own.language.has_overloads else ():
        if member.is_data and not (member.declaration.type or member.declaration.value):
            yield Reference(own.source, member.definition.name_at, Use.CALL, own, member)


def _as_constructor_call(
    resolver: Resolver, call: Reference, constructors: list[Symbol], targets: list[Symbol]
) -> Iterator[Reference]:
    call = call._replace(use=Use.CALL)
    place = call.source.references.place_at(call.at)
    is_deleted = targets[0].source.id == NOT_INDEXED
    if is_deleted and place and call.target and _is_broken(call, place.expression, call.target, constructors, targets):
        yield call._replace(target=None, is_broken=True)
    elif place is None or call.target is None or is_deleted:
        yield call._replace(target=None, is_likely=call.target is not None)
    elif constructors:
        chosen = resolver.constructor(call.source, place.expression, constructors)
        if target := next((each for each in chosen.symbols if each in targets), None):
            yield call._replace(target=None, is_likely=True) if chosen.is_ambiguous else call._replace(target=target)


def _is_broken(call: Reference, expression: int, made: Symbol, left: list[Symbol], deleted: list[Symbol]) -> bool:
    """Whether a call fitted a deleted constructor, and its class has no other for it."""
    if not made.language.has_overloads or made.definition.kind != "class":
        return False
    # An annotation may generate a constructor, and a class's head may declare one.
    if b"@" in made.preamble or b"(" in made.head.partition(b"{")[0]:
        return False
    if not fits_only(call.source, expression, deleted, left):
        return False
    # A class with no constructor can still be made without arguments.
    table = call.source.references
    return bool(left) or table.expression(table.expression(expression)[2])[0] != Form.EMPTY


def _super_calls(resolver: Resolver, targets: Sequence[Symbol], budget: ReadBudget) -> Iterator[Reference]:
    """Where `super` alone calls the method that the one around it overrides."""
    methods = [each for each in targets if each.language.super_calls_same_method and each.definition.kind == "function"]
    overrides = find_overrides(resolver, methods, budget)
    for target in methods:
        owner = resolver.hierarchy.class_of(target)
        if owner is None:
            continue
        if target.is_constructor:
            overriding = [each for heir in subtypes(resolver, [owner], budget) for each in heir.members]
        else:
            overriding = overrides.get(target, [])
        for method in (each for each in overriding if each.name == target.name):
            source, definition = method.source, method.definition
            for at in source.occurrences(source.language.super_words[0], definition.start, definition.end):
                if not source.is_text(at):
                    yield Reference(source, at, Use.CALL, None, method, is_likely=True)
