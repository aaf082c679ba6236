"""Impact: how far a change reaches, through callers, subclasses, routes and tests."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..languages import Role
from .observed import ObservedGraph
from .resolver import Resolver
from .routes import HttpRoute, routes_reaching
from .source import NOT_INDEXED, Symbol
from .trace import ReadBudget, Reference, Use, references

MAX_DEPTH = 5


@dataclass(frozen=True)
class Reached:
    """A place that a change reaches."""

    reference: Reference
    # The symbol that is used there.
    through: Symbol
    # The number of steps from a changed symbol.
    depth: int
    # Every edge on the way is resolved.
    is_certain: bool


@dataclass
class Impact:
    """Everything that a change reaches."""

    users: list[Reached] = field(default_factory=list)
    subclasses: list[Reached] = field(default_factory=list)
    tests: list[Reached] = field(default_factory=list)
    # Each with whether it is reached for certain.
    routes: dict[HttpRoute, bool] = field(default_factory=dict)


def find_impact(resolver: Resolver, changed: Iterable[Symbol], budget: ReadBudget, observed: ObservedGraph) -> Impact:
    """Follow references breadth first. A match by name only is reported, and followed, only from a changed symbol."""
    return _ImpactSearch(resolver, changed, budget, observed).run()


class _ImpactSearch:
    def __init__(
        self, resolver: Resolver, changed: Iterable[Symbol], budget: ReadBudget, observed: ObservedGraph
    ) -> None:
        self._resolver = resolver
        self._budget = budget
        self._observed = observed
        self._impact = Impact()
        # Each symbol that is changed or reached, with whether that is certain.
        self._affected = dict.fromkeys(changed, True)
        # What has been reported: a symbol, or a top-level line of a file.
        self._reported: set[object] = set()
        self._outermost: dict[Symbol, Symbol] = {}

    def run(self) -> Impact:
        self._add_subclasses()
        frontier = list(self._affected)
        for depth in range(1, MAX_DEPTH + 1):
            frontier = self._expand(frontier, depth)
        self._add_routes()
        return self._impact

    def _add_subclasses(self) -> None:
        """Add the subclasses that inherit or override a changed member."""
        members = [each for each in self._affected if each.is_member and each.source.id != NOT_INDEXED]
        member_by_class = {self._resolver.class_of(each): each for each in members}
        for owner, member in member_by_class.items():
            if owner is None or owner in self._affected:
                continue
            # These searches share a quarter as much again, on top of the budget.
            share = ReadBudget(self._budget.left // (4 * len(member_by_class)), self._budget.unread_files)
            for reference in references(self._resolver, [owner], share):
                if reference.use is Use.SUBCLASS:
                    reached = Reached(reference, through=member, depth=1, is_certain=reference.target is not None)
                    self._impact.subclasses.append(reached)

    def _expand(self, frontier: list[Symbol], depth: int) -> list[Symbol]:
        """Report the users of these symbols, and return those to go on from."""
        groups = defaultdict(list)
        for symbol in frontier:
            groups[symbol.name, symbol.source.id == NOT_INDEXED].append(symbol)
        next_frontier = []
        for done, ((_, is_deleted), group) in enumerate(groups.items()):
            found = self._references(group, is_deleted, groups_left=len(groups) - done)
            for reference in sorted(found, key=lambda each: each.target is None):
                if reference.use is Use.IMPORTED and not is_deleted:
                    continue
                if reference.target is None and depth > 1:
                    continue
                if user := self._report(reference, reference.target or group[0], depth):
                    next_frontier.append(user)
        return next_frontier

    def _references(self, group: list[Symbol], is_deleted: bool, groups_left: int) -> list[Reference]:
        # A limited share, so that one common name leaves something for the others.
        size = 2 * self._budget.left // (groups_left + 3)
        share = ReadBudget(size, self._budget.unread_files)
        found = self._observed.references(group) + references(self._resolver, group, share, is_deleted)
        self._budget.spend(size - share.left)
        return found

    def _report(self, reference: Reference, through: Symbol, depth: int) -> Symbol | None:
        """Add the place to the impact, once. Returns its symbol if the search should go on from there."""
        user = reference.user
        if user is not None:
            user = self._outermost_function(user)
        place = user or (reference.source, reference.line)
        if place in self._reported or (depth > 1 and user in self._affected):
            return None
        self._reported.add(place)

        is_certain = reference.target is not None and self._affected.get(through, True)
        reached = Reached(reference, through=through, depth=depth, is_certain=is_certain)
        is_in_test = self._is_in_test(reference, user)
        if is_in_test:
            self._impact.tests.append(reached)
        elif reference.use is Use.SUBCLASS:
            self._impact.subclasses.append(reached)
        else:
            self._impact.users.append(reached)

        # Nothing calls a test case, but a test's helper has callers.
        if user is None or user in self._affected or (is_in_test and user.name.lower().startswith("test")):
            return None
        self._affected[user] = is_certain
        return user

    def _is_in_test(self, reference: Reference, user: Symbol | None) -> bool:
        if user and user.language.is_test_case(user):
            return True
        return self._resolver.store.roles.of(reference.source.path) is Role.TEST and not (user and user.is_fixture)

    def _outermost_function(self, symbol: Symbol) -> Symbol:
        """The function that stands for a nested one. A decorated one stands for itself, as others may reach it."""
        # Caching spares each of many nested functions the whole way out.
        passed = []
        while symbol not in self._outermost:
            passed.append(symbol)
            if symbol.parent and symbol.parent.definition.kind == "function" and b"@" not in symbol.preamble:
                symbol = symbol.parent
            else:
                self._outermost[symbol] = symbol
        outermost = self._outermost[symbol]
        self._outermost.update(dict.fromkeys(passed, outermost))
        return outermost

    def _add_routes(self) -> None:
        """Add the routes whose handlers are affected. An inline handler is, if it holds a reached place."""
        users = self._impact.users
        places = _sorted_places(users)
        certain_places = _sorted_places(each for each in users if each.is_certain)
        for route in routes_reaching(self._resolver, self._affected, places):
            if route.handler is None:
                if _holds_any(route, places):
                    self._impact.routes[route] = _holds_any(route, certain_places)
            elif route.handler in self._affected:
                self._impact.routes[route] = self._affected[route.handler]


def _sorted_places(reached: Iterable[Reached]) -> list[tuple[int, int]]:
    """The file's id and the offset of each."""
    return sorted((each.reference.source.id, each.reference.at) for each in reached)


def _holds_any(route: HttpRoute, places: list[tuple[int, int]]) -> bool:
    """Whether the route's inline handler holds any of these sorted places."""
    start, end = route.body
    return bisect_left(places, (route.source.id, start)) < bisect_left(places, (route.source.id, end))
