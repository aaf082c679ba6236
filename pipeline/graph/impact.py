"""Impact: how far a change reaches, through callers, subclasses, routes and tests."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..languages import Role
from ..parsing import CONTAINER_KINDS, Use
from .implementations import find_implementations, find_overrides, subtypes
from .implicit_calls import find_uses
from .observed import ObservedGraph
from .occurrences import NameUses, ReadBudget, Reference
from .references import SearchOptions
from .resolver import Resolver
from .routes import HttpRoute, routes_reaching
from .source import NOT_INDEXED, Symbol

MAX_DEPTH = 5
# A change to a core function reaches all of a project. So the steps beyond its direct uses get what those have left of
# this much work, and at least the second amount. Where the direct uses take it all, they fill many pages by themselves.
_STEPS = 3_000
_LEAST_FURTHER_STEPS = 600
# In a small index, this much beyond the direct uses usually reaches the end.
_MAX_FILES_IF_SMALL = 1_500
_FURTHER_STEPS_IF_SMALL = 20_000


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
    # It uses a name that the change deleted.
    is_error: bool = False


@dataclass
class Impact:
    """Everything that a change reaches."""

    users: list[Reached] = field(default_factory=list)
    subclasses: list[Reached] = field(default_factory=list)
    tests: list[Reached] = field(default_factory=list)
    # Each with whether it is reached for certain.
    routes: dict[HttpRoute, bool] = field(default_factory=dict)
    # Those of the changed symbols' own names.
    occurrences: NameUses = field(default_factory=NameUses)
    # How many files were left unread beyond the first step. Those of the first are in the budget.
    further_unread_files: int = 0


def find_impact(resolver: Resolver, changed: Iterable[Symbol], budget: ReadBudget, observed: ObservedGraph) -> Impact:
    """Follow references breadth first. A mere match by name is reported, and followed, only from a changed symbol."""
    return _ImpactSearch(resolver, changed, observed).run(budget)


class _ImpactSearch:
    def __init__(self, resolver: Resolver, changed: Iterable[Symbol], observed: ObservedGraph) -> None:
        self._resolver = resolver
        self._observed = observed
        self._impact = Impact()
        # Each symbol that is changed or reached, with whether that is certain.
        self._affected = dict.fromkeys(changed, True)
        # What has been reported: a symbol, or a line outside any function.
        self._reported: set[object] = set()
        self._outermost: dict[Symbol, Symbol] = {}

    def run(self, budget: ReadBudget) -> Impact:
        changed = list(self._affected)
        store = self._resolver.store
        steps_before = store.steps
        frontier = self._expand(changed, 1, budget)
        if sum(shard.size for shard in store.view.file_shards) <= _MAX_FILES_IF_SMALL:
            further = ReadBudget(_FURTHER_STEPS_IF_SMALL)
        else:
            further = ReadBudget(max(_LEAST_FURTHER_STEPS, _STEPS - (store.steps - steps_before)))
        for_heirs = ReadBudget(further.left // 3, further.unread_files)
        frontier += self._add_subclasses([e for e in changed if e.source.id != NOT_INDEXED], budget, for_heirs)
        for depth in range(2, MAX_DEPTH + 1):
            frontier = self._expand(frontier, depth, further)
        self._impact.further_unread_files = len(further.unread_files)
        self._add_routes()
        return self._impact

    def _add_subclasses(self, changed: list[Symbol], budget: ReadBudget, for_heirs: ReadBudget) -> list[Symbol]:
        """Add what implements, overrides or inherits a changed symbol. Returns the types to go on from."""
        hierarchy = self._resolver.hierarchy
        onward = []
        owners = set()
        overrides = find_overrides(self._resolver, changed, budget)
        for symbol in changed:
            found = overrides[symbol] if symbol in overrides else find_implementations(self._resolver, [symbol], budget)
            owner = hierarchy.class_of(symbol) if symbol.is_member and not symbol.is_type else None
            if owner and owner not in self._affected and owner not in owners:
                owners.add(owner)
                overriding = set(map(hierarchy.class_of, found))
                heirs = subtypes(self._resolver, [owner], for_heirs, only_direct=True)
                found += [each for each in heirs if hierarchy.class_of(each) not in overriding]
            for each in found:
                if each not in self._reported:
                    self._reported.add(each)
                    reference = Reference(each.source, each.definition.name_at, Use.SUBCLASS, symbol, user=each)
                    self._impact.subclasses.append(Reached(reference, through=symbol, depth=1, is_certain=True))
                    if symbol.is_type and each not in self._affected:
                        self._affected[each] = True
                        onward.append(each)
        return onward

    def _expand(self, frontier: list[Symbol], depth: int, budget: ReadBudget) -> list[Symbol]:
        """Report the users of these symbols, and return those to go on from."""
        groups = defaultdict(list)
        # Deleted names come first, then those that are certain and outside the tests.
        for symbol in sorted(frontier, key=self._urgency):
            groups[symbol.name, symbol.source.id == NOT_INDEXED].append(symbol)
        next_frontier = []
        for done, ((_, is_deleted), group) in enumerate(groups.items()):
            if depth > 1 and budget.left <= 0:
                budget.unread_files.update(each.source.id for each in group)
                continue
            options = SearchOptions(edges_only=depth > 1, deleted=is_deleted)
            found = self._references(group, options, budget, groups_left=len(groups) - done)
            for reference in sorted(found, key=lambda each: (not each.is_broken, each.target is None)):
                if reference.use is Use.IMPORTED and not is_deleted:
                    continue
                if reference.target is None and depth > 1 and not reference.is_likely:
                    continue
                if user := self._report(reference, reference.target or group[0], depth):
                    next_frontier.append(user)
        return next_frontier

    def _urgency(self, symbol: Symbol) -> tuple[bool, bool, bool]:
        is_test = self._resolver.store.roles.of(symbol.path) is Role.TEST
        return symbol.source.id != NOT_INDEXED, is_test, not self._affected[symbol]

    def _references(
        self, group: list[Symbol], options: SearchOptions, budget: ReadBudget, groups_left: int
    ) -> list[Reference]:
        # A limited share, so that one common name leaves something for the others.
        size = budget.left // min(groups_left, 4) if options.edges_only else 2 * budget.left // (groups_left + 1)
        share = ReadBudget(size, budget.unread_files)
        steps = self._resolver.store.steps
        found = find_uses(self._resolver, group, share, options)
        budget.spend(max(size - share.left, self._resolver.store.steps - steps))
        if not options.edges_only:
            self._impact.occurrences.add(found)
        return self._observed.references(group) + found.references

    def _report(self, reference: Reference, through: Symbol, depth: int) -> Symbol | None:
        """Add the place to the impact, once. Returns its symbol if the search should go on from there."""
        user = reference.user
        if user is not None:
            user = self._outermost_function(user)
        # A line in a class's body does not make the whole class a caller.
        if user and user.definition.kind in CONTAINER_KINDS and reference.use is not Use.SUBCLASS:
            user = None
        # The members of a type that is only reached name it as a matter of course.
        if depth > 1 and user and through.is_type and self._resolver.hierarchy.class_of(user) == through:
            return None
        place = (reference.source.path, reference.line) if user is None or reference.is_broken else user
        if place in self._reported or (depth > 1 and user in self._affected):
            return None
        self._reported.update((place, user or place))

        is_certain = (reference.target is not None or reference.is_broken) and self._affected.get(through, True)
        reached = Reached(reference, through, depth, is_certain, is_error=reference.is_broken)
        is_in_test = self._is_in_test(reference, user)
        if is_in_test:
            self._impact.tests.append(reached)
        elif reference.use is Use.SUBCLASS:
            self._impact.subclasses.append(reached)
        else:
            self._impact.users.append(reached)

        # Nothing calls a test case, but a test's helper has callers.
        if user is None or user in self._affected:
            return None
        if is_in_test and (user.name.lower().startswith("test") or user.language.is_test_case(user)):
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
            else:  # Its class may only have a hook that is affected.
                self._impact.routes[route] = self._affected.get(route.handler, False)


def _sorted_places(reached: Iterable[Reached]) -> list[tuple[int, int]]:
    """The file's id and the offset of each."""
    return sorted((each.reference.source.id, each.reference.at) for each in reached)


def _holds_any(route: HttpRoute, places: list[tuple[int, int]]) -> bool:
    """Whether the route's inline handler holds any of these sorted places."""
    start, end = route.body
    return bisect_left(places, (route.source.id, start)) < bisect_left(places, (route.source.id, end))
