"""How far a change reaches: callers, subclasses, routes and tests."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from ..workspace import is_test
from .fixtures import is_fixture
from .observed import ObservedGraph
from .resolver import Resolver
from .routes import HttpRoute, all_routes
from .source import Symbol
from .trace import ReadBudget, Reference, Use, references

DEEPEST = 5


@dataclass(frozen=True)
class Reached:
    reference: Reference
    # The symbol that is used there, and the number of steps from a changed one.
    through: Symbol
    depth: int
    # Every edge on the way is resolved.
    is_certain: bool


@dataclass
class Impact:
    users: list[Reached] = field(default_factory=list)
    subclasses: list[Reached] = field(default_factory=list)
    tests: list[Reached] = field(default_factory=list)
    routes: dict[HttpRoute, bool] = field(default_factory=dict)


def reach(resolver: Resolver, changed: Iterable[Symbol], effort: ReadBudget, observed: ObservedGraph) -> Impact:
    """Breadth first. A match by name is reported, and followed only from a changed symbol."""
    found = Impact()
    certainty = dict.fromkeys(changed, True)
    frontier = list(certainty)
    seen_places: set[object] = set()
    outermost: dict[Symbol, Symbol] = {}
    _add_subclasses(resolver, found, certainty, effort)
    for depth in range(1, DEEPEST + 1):
        groups = defaultdict(list)
        for symbol in frontier:
            groups[symbol.definition.name, symbol.source.id < 0].append(symbol)
        frontier = []
        for left, ((_, is_gone), group) in enumerate(groups.items()):
            # An even share, so that one common name leaves something for the others.
            share = ReadBudget(2 * effort.bytes_left // (len(groups) - left + 3), effort.unread_files)
            effort.bytes_left -= share.bytes_left
            edges = observed.references(group) + references(resolver, group, share, is_gone)
            effort.bytes_left += share.bytes_left
            for edge in sorted(edges, key=lambda each: each.target is None):
                through, user = edge.target or group[0], _outermost_function(edge.user, outermost)
                if (edge.use is Use.IMPORTED and not is_gone) or (edge.target is None and depth > 1):
                    continue
                reached = Reached(edge, through, depth, edge.target is not None and certainty.get(through, True))
                place = user or (edge.source, edge.line)
                if place in seen_places or (depth > 1 and user in certainty):
                    continue
                seen_places.add(place)
                is_a_test = _is_test(edge, user)
                if is_a_test:
                    found.tests.append(reached)
                elif edge.use is Use.SUBCLASS:
                    found.subclasses.append(reached)
                else:
                    found.users.append(reached)
                is_test_case = is_a_test and user is not None and user.definition.name.lower().startswith("test")
                if user and user not in certainty and not is_test_case:
                    certainty[user] = reached.is_certain
                    frontier.append(user)
    _add_routes(resolver, found, certainty)
    return found


def _add_subclasses(resolver: Resolver, found: Impact, changed: Collection[Symbol], effort: ReadBudget) -> None:
    """The subclasses that inherit or override a changed member."""
    classes = {resolver.class_of(each): each for each in changed if each.is_member and each.source.id >= 0}
    for owner, member in classes.items():
        if owner is not None and owner not in changed:
            share = ReadBudget(effort.bytes_left // (4 * len(classes)), effort.unread_files)
            edges = [each for each in references(resolver, [owner], share) if each.use is Use.SUBCLASS]
            found.subclasses += [Reached(each, member, 1, each.target is not None) for each in edges]


def _outermost_function(symbol: Symbol | None, known: dict[Symbol, Symbol]) -> Symbol | None:
    """The function that stands for a nested one. `known` spares each of many nested ones the whole way out."""
    if symbol is None:
        return None
    passed = []
    while symbol not in known:
        passed.append(symbol)
        if symbol.parent and symbol.parent.definition.kind == "function" and b"@" not in symbol.preamble:
            symbol = symbol.parent
        else:
            known[symbol] = symbol
    known.update(dict.fromkeys(passed, known[symbol]))
    return known[symbol]


def _is_test(edge: Reference, user: Symbol | None) -> bool:
    if user and (b"#[test]" in user.preamble or user.source.code.startswith(b"test ", user.definition.start)):
        return True
    return is_test(edge.source.path) and not (user and is_fixture(user))


def _add_routes(resolver: Resolver, found: Impact, certainty: dict[Symbol, bool]) -> None:
    uses = sorted((each.reference.source.id, each.reference.at) for each in found.users)
    certain_uses = sorted((each.reference.source.id, each.reference.at) for each in found.users if each.is_certain)
    for route in all_routes(resolver):
        if route.handler and route.handler in certainty:
            found.routes[route] = certainty[route.handler]
        elif route.handler is None and _holds_any(route, uses):
            found.routes[route] = _holds_any(route, certain_uses)


def _holds_any(route: HttpRoute, places: list[tuple[int, int]]) -> bool:
    """Whether a handler written in place holds any of these sorted pairs of a file and an offset."""
    start, end = route.body
    return bisect_left(places, (route.source.id, start)) < bisect_left(places, (route.source.id, end))
