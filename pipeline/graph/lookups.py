"""Two small questions that memory asks of the index."""

from ..index import Replica
from ..parsing import Definition
from .locating import locate
from .resolver import Resolver
from .store import Store


class Lookups:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    def definitions(self, absolute: str, text: str) -> list[Definition] | None:
        """None unless the index holds this very text."""
        with self._replica.view() as view:
            source = Store(view).at(view.workspace.index_path(absolute) or "")
        return source.facts.definitions if source and source.code == text.encode() else None

    def files_defining(self, symbol: str) -> list[str]:
        with self._replica.view() as view:
            located = locate(Resolver(Store(view)), symbol, 2)
        symbols = located.symbols if located.strategy.is_exact and not located.file else []
        return [self._replica.workspace.absolute(each.source.path) for each in symbols]
