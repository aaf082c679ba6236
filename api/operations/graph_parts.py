"""What the graph's operations share: their reading of the index, and how they name things."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Literal

import msgspec

from ...pipeline.errors import VectrError
from ...pipeline.graph import ObservedCall
from ...pipeline.workspace import signature_now
from ..delivering import anchored_lines, notes_section
from ..errors import ArgumentError
from ..service import Call
from .partial import NOTHING_TO_INDEX, REPLY_BUDGET, index_notice

if TYPE_CHECKING:
    from ...pipeline.graph import Located, Resolver, Source, Symbol

BY_NAME = "by name only"
OBSERVED = "(dynamic) seen at run time"
_LONGEST_NAME = 1_000
_TOP_LEVEL = "(top level)"


class Place(msgspec.Struct):
    name: str
    kind: str
    file_path: str
    line: int
    # For fetch.
    id: str


class Reading:
    """One request's graph, and the files that its answer shows."""

    def __init__(self, resolver: "Resolver", call: Call) -> None:
        from ...pipeline.graph import ObservedGraph

        self.resolver = resolver
        self.call = call
        self.observed = ObservedGraph(resolver, self._observed_calls)
        self.view = resolver.store.view
        self._shown: set[Source] = set()
        self._notice = index_notice(self.view)
        self.index_is_complete = self._notice in (None, NOTHING_TO_INDEX)

    def _observed_calls(self, side: Literal["caller", "callee"], name: str) -> list[ObservedCall]:
        with suppress(VectrError):  # Trouble with memory must not fail the graph.
            if self.call.service.has_memory():
                from ...memory.graph_additions import observed_calls

                with self.call.service.memory().store.reading() as stored:
                    return observed_calls(stored, side, name)
        return []

    def notes_on(self, chunk_ids: Iterable[str]) -> list[str]:
        return notes_section(anchored_lines(self.call, chunk_ids))

    def absolute(self, source: "Source") -> str:
        self._shown.add(source)
        return self.view.workspace.absolute(source.path)

    def relative(self, absolute: str) -> str:
        return self.view.workspace.index_path(absolute) or absolute

    def where(self, place: Place) -> str:
        return f"{self.relative(place.file_path)}:{place.line}"

    def place(self, symbol: "Symbol") -> Place:
        definition, file = symbol.definition, self.absolute(symbol.source)
        return Place(definition.symbol, symbol.kind, file, symbol.line, f"{file}:{definition.first}-{definition.last}")

    def site(self, source: "Source", line: int, user: "Symbol | None") -> Place:
        """A line, named after the definition that it is in."""
        if user is not None:
            return msgspec.structs.replace(self.place(user), line=line)
        file = self.absolute(source)
        return Place(_TOP_LEVEL, "file", file, line, f"{file}:{line}-{line}")

    def finished(self, lines: list[str]) -> str:
        """The text within the reply's budget, with what the reader must know about the index."""
        text = "\n".join(lines)
        if len(text) > REPLY_BUDGET:
            text = text[:REPLY_BUDGET].rpartition("\n")[0] + "\n(cut to keep this reply short; ask for less at once)"
        notices = [self._notice]
        if stale := sorted(source.path for source in self._shown if self._has_changed(source)):
            notices.append(f"Changed on disk a moment ago, so lines may have moved: {', '.join(stale[:5])}")
        return "\n\n".join([text, *filter(None, notices)])

    def _has_changed(self, source: "Source") -> bool:
        row = self.view.db.execute("SELECT signature FROM files WHERE id = ?", (source.id,)).fetchone()
        if row is None or row[0] == signature_now(self.view.workspace.absolute(source.path)):
            return False
        self.view.report_stale(source.id)
        return True


@contextmanager
def reading(call: Call) -> Iterator[Reading]:
    from ...pipeline.graph import Resolver, Store

    with call.replica.view() as view:
        yield Reading(Resolver(Store(view)), call)


def asked_name(name: str) -> str:
    name = name.strip()
    if not name:
        raise ArgumentError("name", "must not be empty")
    if len(name) > _LONGEST_NAME:
        raise ArgumentError(
            "name", f"expected a name, a path or one line of a trace, within {_LONGEST_NAME} characters"
        )
    return name


def subjects(located: "Located") -> list["Symbol"]:
    """The symbols that an answer may be about. A near miss is never one."""
    handlers = [route.handler for route in located.routes if route.handler]
    return list(dict.fromkeys([*located.symbols, *handlers])) if located.strategy.is_exact else []
