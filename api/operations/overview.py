"""Map."""

from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta

from ...pipeline.index import language_tallies
from ...pipeline.workspace import counted
from ..service import Call
from .additions import saved_passport
from .graph_parts import reading
from .operation import Operation
from .partial import CHARS_PER_TOKEN

if TYPE_CHECKING:
    pass

_TOKENS_PER_ENTRY = 45


class MapArguments(msgspec.Struct):
    max_tokens: Annotated[int, Meta(ge=100, le=8000, description="How long the map may be.")] = 1000


class MapReply(msgspec.Struct):
    map: str


def _map(call: Call, arguments: MapArguments) -> MapReply:
    from ...pipeline.graph import all_routes, overview
    from ...pipeline.workspace import VectorOrder, usefulness

    count = max(3, arguments.max_tokens // _TOKENS_PER_ENTRY)
    with reading(call) as graph:
        store = graph.resolver.store
        languages = ", ".join(f"{name} ({files:,})" for name, files, _ in language_tallies(graph.view.db)[:6])
        head = [f"# Codebase Passport — {call.workspace.root.name}", f"Files: {languages or 'none'}"]
        head += saved_passport(call)
        routes = [each for each in all_routes(graph.resolver) if usefulness(each.source.path) is VectorOrder.SOURCE]
        sections = {
            "About": list(filter(None, [overview.summary(store)])),
            "Main folders": [
                f"{each.path}/  {counted(each.files, 'file')}, {each.language}"
                for each in overview.main_folders(store, count)
            ],
            "Entry points": overview.entry_points(store)[: count // 2 + 1],
            f"Routes ({len(routes)})": [
                f"{each.name}  {each.source.path}:{each.source.line_of(each.at)}" for each in routes[: count // 2]
            ],
            "Most depended on (about how many files use each)": [
                f"{symbol.definition.symbol}  {symbol.source.path}:{symbol.line}  {files}"
                for symbol, files in overview.most_depended_on(graph.resolver, count)
            ],
        }
        room = arguments.max_tokens * CHARS_PER_TOKEN - len(graph.finished(head))
        return MapReply(graph.finished(head + _fitted(sections, room)))


def _fitted(sections: dict[str, list[str]], room: int) -> list[str]:
    """The longest section gives up its last line until all fit."""
    note = []
    while True:
        lines = [line for title, entries in sections.items() if entries for line in ("", f"## {title}", *entries)]
        if not lines or sum(len(line) + 1 for line in lines + note) <= room:
            return lines + note
        max(sections.values(), key=lambda entries: sum(map(len, entries))).pop()
        note = ["(raise max_tokens for more)"]


MAP = Operation(
    "map",
    "GET",
    "An overview of an unfamiliar codebase: its main folders, entry points, routes and most depended-on symbols.",
    MapArguments,
    _map,
    lambda reply, _: reply.map,
)
