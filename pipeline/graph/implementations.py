"""The subtypes of a type, and the overrides of a method."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from ..index import fold
from .meanings import overrides, stated_ancestors
from .occurrences import ReadBudget, read_within
from .resolver import Resolver
from .source import Source, Symbol
from .store import in_family
from .values import InstanceOf


def find_implementations(
    resolver: Resolver, targets: Sequence[Symbol], budget: ReadBudget, users: Iterable[Symbol] = ()
) -> list[Symbol]:
    """What extends, implements or overrides these symbols, however indirectly. The nearest come first.

    Among their `users` may be subtypes that know them by another name, as after a default import.
    """
    # A type that embeds another is no subtype of it.
    types = [each for each in targets if (each.is_type or each.is_mixin) and not each.language.embeds_bases]
    found = list(subtypes(resolver, types, budget))
    known = {*found, *types}
    classes = (each for each in dict.fromkeys(users) if each.is_class and each not in known)
    heirs = [each for each in classes if any(base in resolver.hierarchy.lineage(each)[1:] for base in types)]
    found += [*heirs, *subtypes(resolver, heirs, budget)]
    for target in (each for each in targets if each.is_type):
        found += _implicit_implementations(resolver, target, budget)
    found += chain.from_iterable(find_overrides(resolver, targets, budget).values())
    return list(dict.fromkeys(found))


def find_overrides(resolver: Resolver, targets: Sequence[Symbol], budget: ReadBudget) -> dict[Symbol, list[Symbol]]:
    """What overrides each of the targets that is a method or a field. Namesakes are searched for together."""
    found = {each: [] for each in targets if each.is_member and not (each.is_type or each.is_constructor)}
    groups = defaultdict(list)
    for target in found:
        groups[target.name, target.language.family].append(target)
    for (name, _), group in groups.items():
        by_class = defaultdict(list)
        for target in group:
            by_class[resolver.hierarchy.class_of(target)].append(target)
        # No type need state these as its base.
        implicit = [each for each in by_class if each and each.is_implicit_interface]
        for source in _read(resolver, group[0], "defines", [fold(name)], budget):
            # An attribute is defined wherever it is assigned.
            namesakes = {(each.definition.symbol, each.is_data or each): each for each in source.named(name)}
            for member in namesakes.values():
                for base in dict.fromkeys([*stated_ancestors(resolver, member), *implicit]):
                    for target in (each for each in by_class.get(base, ()) if overrides(resolver, member, each)):
                        found[target].append(member)
    return found


def overridden_by(resolver: Resolver, member: Symbol) -> list[Symbol]:
    """The members of its class's ancestors that a member overrides, the nearest first."""
    hierarchy = resolver.hierarchy
    own = hierarchy.class_of(member) if member.is_member and not (member.is_type or member.is_constructor) else None
    ancestors = [each for each in hierarchy.lineage(own)[1:] if isinstance(each, Symbol)] if own else []
    inherited = filter(None, (hierarchy.own_member(each, member.name) for each in ancestors))
    return [each for found in inherited for each in found.symbols[:1] if overrides(resolver, member, each)]


def subtypes(
    resolver: Resolver, types: list[Symbol], budget: ReadBudget, only_direct: bool = False
) -> Iterator[Symbol]:
    """The types, or the extensions of types, that state one of these as a base, and then those that state them."""
    hierarchy = resolver.hierarchy
    seen = set(types)
    frontier = types
    while frontier:
        bases = set(frontier)
        names = {each.name for each in frontier}
        sources = _read(resolver, frontier[0], "extends", names, budget)
        frontier = []
        for source in sources:
            for part in source.types_extending(names):
                own = hierarchy.class_of(part) or part
                stated = (each for each in hierarchy.bases(part) if isinstance(each, InstanceOf))
                if own not in seen and any(each.symbol in bases for each in stated):
                    seen.add(own)
                    frontier += [] if only_direct else [own]
                    yield part


def _implicit_implementations(resolver: Resolver, interface: Symbol, budget: ReadBudget) -> Iterator[Symbol]:
    """The types that have all the methods of an interface, where that is enough. They may have them by embedding."""
    hierarchy = resolver.hierarchy
    required = hierarchy.required_methods(interface) if interface.is_implicit_interface else []
    if not required:
        return
    name = min((each.name for each in required), key=lambda name: resolver.store.count("defines", fold(name)))
    sources = _read(resolver, interface, "defines", [fold(name)], budget)
    candidates = [own for source in sources for each in source.named(name) if (own := hierarchy.class_of(each))]
    seen: set[Symbol] = set()
    while candidates := [each for each in dict.fromkeys(candidates) if each not in seen]:
        seen.update(candidates)
        yield from (each for each in candidates if hierarchy.implements(each, interface))
        names = {each.name for each in candidates}
        sources = _read(resolver, interface, "extends", names, budget)
        candidates = [each for source in sources for each in source.types_extending(names)]


def _read(resolver: Resolver, near: Symbol, field: str, words: Iterable[str], budget: ReadBudget) -> Iterator[Source]:
    """The files of a symbol's family that have any of these words in a field."""
    files = resolver.store.find(in_family(near.language), [(field, word) for word in words])
    return read_within(resolver.store, files, budget)
