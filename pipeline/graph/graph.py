"""The questions that the code graph answers. Start reading here."""

from collections.abc import Iterable, Iterator, Sequence

from ..index import View
from . import overview
from .changes import ChangeSet, changes_since
from .impact import Impact, reach
from .locating import Located, find_file, locate
from .mentions import has_symbol
from .observed import ObservedGraph
from .resolver import Resolver
from .routes import HttpRoute, all_routes
from .source import Source, Symbol
from .store import Store
from .trace import CallSite, ReadBudget, Reference, calls_within, references


class Graph:
    def __init__(self, view: View, observed_calls=lambda side, name: []) -> None:  # noqa: ANN001
        self._store = Store(view)
        self._resolver = Resolver(self._store)
        self.observed = ObservedGraph(self._resolver, observed_calls)

    def source_at(self, path: str) -> Source | None:
        return self._store.at(path)

    def find_file(self, path: str) -> Source | None:
        found = find_file(self._resolver, path)
        return found[0] if found else None

    def locate(self, name: str, limit: int, caller: Source | None = None) -> Located:
        return locate(self._resolver, name, limit, caller)

    def has_symbol(self, path: str, name: str) -> bool:
        source = self._store.at(path)
        return source is not None and has_symbol(self._resolver, source, name)

    def references(self, targets: Sequence[Symbol], budget: ReadBudget) -> list[Reference]:
        return references(self._resolver, targets, budget)

    def calls_within(self, source: Source, start: int, end: int) -> Iterator[CallSite]:
        return calls_within(self._resolver, source, start, end)

    def changes_since(self, base: str | None) -> ChangeSet:
        return changes_since(self._store, base)

    def impact(self, changed: Iterable[Symbol], budget: ReadBudget) -> Impact:
        return reach(self._resolver, changed, budget, self.observed)

    def routes(self) -> list[HttpRoute]:
        return all_routes(self._resolver)

    def readme_summary(self) -> str:
        return overview.summary(self._store)

    def main_folders(self, count: int) -> list[overview.Folder]:
        return overview.main_folders(self._store, count)

    def entry_points(self) -> list[str]:
        return overview.entry_points(self._store)

    def most_depended_on(self, count: int) -> list[tuple[Symbol, int]]:
        return overview.most_depended_on(self._resolver, count)
