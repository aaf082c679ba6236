"""The questions that the code graph answers."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from ..index import Replica, View
from ..parsing import Definition
from . import overview
from .calls import CallSite, calls_within, has_symbol
from .changes import ChangeSet, changes_since
from .clients import Clients, find_clients
from .impact import Impact, find_impact
from .implementations import find_implementations, overridden_by
from .implicit_calls import find_uses
from .likely_tests import LikelyTest, command_for, find_likely_tests
from .locator import Located, find_file, locate
from .observed import ObservedCallLookup, ObservedGraph
from .occurrences import NameUses, ReadBudget, survey
from .references import SearchOptions
from .resolver import Resolver
from .routes import HttpRoute, routes_reaching
from .source import NOT_INDEXED, Source, Symbol
from .store import SourceStore


class Graph:
    """The code graph as of one view of the index. It caches what it resolves, so make one for each request."""

    def __init__(self, view: View, observed_calls: ObservedCallLookup | None = None) -> None:
        self._store = SourceStore(view)
        self._resolver = Resolver(self._store)
        # The calls that were seen at run time.
        self.observed = ObservedGraph(self._resolver, observed_calls)

    def source_at(self, path: str) -> Source | None:
        """The indexed file with exactly this path in the index."""
        return self._store.at(path)

    def find_file(self, path: str) -> Source | None:
        """The indexed file that a path most likely means. It may be absolute, partial, or from another machine."""
        match = find_file(self._store, path)
        return match.source if match else None

    def locate(self, name: str, limit: int, caller: Source | None = None) -> Located:
        """Find a symbol, a route, a file or a line. With a `caller`, a name is first resolved as that file would."""
        return locate(self._resolver, name, limit, caller)

    def has_symbol(self, path: str, name: str) -> bool:
        """Whether the file defines or uses the symbol."""
        source = self._store.at(path)
        return source is not None and has_symbol(self._resolver, source, name)

    def references(
        self, targets: Sequence[Symbol], budget: ReadBudget, options: SearchOptions | None = None
    ) -> NameUses:
        """The uses of definitions that share one name, and what every other occurrence of that name is."""
        return find_uses(self._resolver, targets, budget, options or SearchOptions())

    def survey(self, name: str, budget: ReadBudget, is_defined: bool) -> NameUses:
        """A name's mentions, and how often it is in code. Unless it `is_defined`, those are mentions too."""
        return survey(self._store, name, budget, is_defined)

    def implementations(self, targets: Sequence[Symbol], budget: ReadBudget, users: Sequence[Symbol]) -> list[Symbol]:
        """What extends, implements or overrides these symbols. Their `users` may do so under another name."""
        return find_implementations(self._resolver, targets, budget, users)

    def overridden_by(self, member: Symbol) -> list[Symbol]:
        """The members of ancestors that this one overrides, the nearest first."""
        return overridden_by(self._resolver, member)

    def calls_within(self, source: Source, start: int, end: int) -> Iterator[CallSite]:
        """The calls between two offsets of a file, with what each may reach."""
        return calls_within(self._resolver, source, start, end)

    def routes_to(self, symbols: Collection[Symbol]) -> list[HttpRoute]:
        """The routes that these symbols handle."""
        return routes_reaching(self._resolver, symbols)

    def clients(self, routes: Sequence[HttpRoute]) -> Clients:
        """The places, in any code or template, that request these routes."""
        return find_clients(self._resolver, routes)

    def changes_since(self, base: str | None) -> ChangeSet:
        """The symbols that the uncommitted changes touch, or with a base, all changes since leaving it."""
        return changes_since(self._store, base)

    def impact(self, changed: Iterable[Symbol], budget: ReadBudget) -> Impact:
        """The callers, subclasses, routes and tests that a change to these symbols reaches."""
        changed = list(changed)
        deleted = {each.name for each in changed if each.source.id == NOT_INDEXED}
        return find_impact(
            Resolver(self._store, deleted) if deleted else self._resolver, changed, budget, self.observed
        )

    def likely_tests(self, changes: ChangeSet, impact: Impact, admits: Callable[[str], bool]) -> list[LikelyTest]:
        """A best guess at the test files that run these changes, best first, among the paths that are admitted."""
        return find_likely_tests(self._resolver, changes, impact, admits)

    def test_command(self, paths: Iterable[str]) -> str:
        """A shell command that runs those of these test files whose runner is known."""
        return command_for(self._store, paths)

    # The map of one folder: an index path that ends with a slash, or an empty one for the whole workspace.

    def routes(self, folder: str) -> list[HttpRoute]:
        """The HTTP routes of its source, each with its whole path."""
        return overview.main_routes(self._resolver, folder)

    def readme_summary(self, folder: str) -> str:
        """The first paragraph of prose in its README, or nothing."""
        return overview.readme_summary(self._store, folder)

    def main_folders(self, folder: str, count: int) -> overview.FolderMap:
        """Its languages, and up to `count` of the folders that hold the most source."""
        return overview.main_folders(self._store, folder, count)

    def entry_points(self, folder: str) -> list[str]:
        """A line of text for each declared command, `main` function, and file that usually starts a program."""
        return overview.entry_points(self._store, folder)

    def most_depended_on(self, folder: str, count: int) -> list[tuple[Symbol, int]]:
        """Its most used symbols, each with about how many files use it."""
        return overview.most_depended_on(self._resolver, folder, count)


class Lookups:
    """The two questions that memory asks of the graph. Each takes a fresh view of the index."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    def definitions(self, absolute: str, text: str) -> list[Definition] | None:
        """A file's definitions. None if the index does not hold exactly this text for it."""
        with self._replica.view() as view:
            source = Graph(view).source_at(view.workspace.index_path(absolute) or "")
        return source.facts.definitions if source and source.code == text.encode() else None

    def files_defining(self, symbol: str) -> list[str]:
        """The absolute path of each definition of the symbol. It may stop at two."""
        with self._replica.view() as view:
            located = Graph(view).locate(symbol, limit=2)
        return [self._replica.workspace.absolute(each.path) for each in located.named_symbols]
