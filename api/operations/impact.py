"""Impact."""

from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta

from ...pipeline.errors import VectrError
from ...pipeline.workspace import clip_line, counted
from ..errors import ArgumentError, RefusedError
from ..service import Call
from .graph_parts import BY_NAME, OBSERVED, Place, Reading, asked_name, reading, subjects
from .locate import describe
from .operation import Operation

if TYPE_CHECKING:
    from ...pipeline.graph import Changes, Reached

_BYTES_PER_ENTRY = 1_500_000


class ImpactArguments(msgspec.Struct):
    name: Annotated[str | None, Meta(description="A symbol or a file. Without it: the uncommitted changes.")] = None
    base: Annotated[str | None, Meta(description="A branch or commit: all changes since leaving it.")] = None
    limit: Annotated[int, Meta(ge=1, le=100, description="How many entries in each list.")] = 20


class Changed(msgspec.Struct):
    symbol: Place
    # changed, added or deleted; or named, when it was asked for.
    change: str


class Affected(msgspec.Struct):
    place: Place
    # The symbol that it uses, `depth` steps from a change.
    through: str
    depth: int
    resolved: bool
    # It was seen at run time.
    dynamic: bool = False


class ImpactReply(msgspec.Struct):
    symbols: list[Changed]
    callers: list[Affected]
    subclasses: list[Affected]
    routes: list[Affected]
    tests: list[Affected]
    # Changed files with changes outside any symbol.
    other_files: list[str]
    complete: bool
    formatted: str


def _impact(call: Call, arguments: ImpactArguments) -> ImpactReply:
    from ...pipeline.graph import Changes, changes_since, locate

    name, base = (arguments.name or "").strip(), (arguments.base or "").strip()
    if name and base:
        raise ArgumentError("base", "give a name or a base, not both")
    if "\0" in base:
        raise ArgumentError("base", "expected a branch or a commit")
    with reading(call) as graph:
        if not name:
            try:
                changes = changes_since(graph.resolver.store, base or None)
            except VectrError as error:
                raise RefusedError(422, "no_diff", str(error)) from None
            return _reply(
                graph, f"the changes since {base[:80]}" if base else "the uncommitted changes", changes, arguments.limit
            )
        located = locate(graph.resolver, asked_name(name), arguments.limit)
        if named := subjects(located):
            changes = Changes(dict.fromkeys(named, "named"), unread_files=located.unread_files)
            return _reply(graph, f"'{clip_line(name, 120)}'", changes, arguments.limit)
        lines = [
            "No impact was worked out, since that names no symbol of this repository.",
            *describe(graph, name, located, 5)[1],
        ]
        return ImpactReply([], [], [], [], [], [], graph.index_is_complete, graph.finished(lines))


def _reply(graph: Reading, subject: str, changes: "Changes", limit: int) -> ImpactReply:
    from ...pipeline.graph import Effort, reach

    effort = Effort(_BYTES_PER_ENTRY * limit)
    found = reach(graph.resolver, changes.symbols, effort, graph.observed)

    def affected(reached: list["Reached"]) -> list[Affected]:
        return [
            Affected(
                graph.site(each.reference.source, each.reference.line, each.reference.user),
                each.through.definition.symbol,
                each.depth,
                each.is_certain,
                each.reference.is_observed,
            )
            for each in sorted(reached, key=lambda each: (not each.is_certain, each.depth))
        ]

    symbols = [Changed(graph.place(symbol), change) for symbol, change in changes.symbols.items()]
    routes = []
    for route, is_certain in found.routes.items():
        place = graph.site(route.source, route.source.line_of(route.at), None)
        handler = route.handler.definition.symbol if route.handler else "its handler"
        routes.append(Affected(msgspec.structs.replace(place, name=route.name, kind="route"), handler, 0, is_certain))
    lists = {"Callers": affected(found.users), "Subclasses": affected(found.subclasses), "Routes": routes}
    lists["Tests"] = affected(found.tests)

    unread = len(effort.unread_files) + changes.unread_files
    none = "No symbol is known to have changed." if unread or changes.unknown_files else "No symbol has changed."
    lines = [f"Impact of {subject}:", "", f"Symbols ({len(symbols)}):" if symbols else none]
    lines += _cut([f"  {each.change}: {each.symbol.name}  {graph.where(each.symbol)}" for each in symbols], limit)
    if changes.unknown_files:
        unknown = [f"  {path}: {cause}" for path, cause in changes.unknown_files.items()]
        lines += ["", "Changed, with symbols that are unknown:", *_cut(unknown, limit)]
    if changes.unindexed_files:
        lines += ["", "Changed, and not in the index:", *_cut([f"  {path}" for path in changes.unindexed_files], limit)]
    if changes.other_files:
        lines += ["", "Also changed, outside any symbol:", *_cut([f"  {path}" for path in changes.other_files], limit)]
    for title, entries in lists.items() if symbols else ():
        lines += ["", f"{title} ({len(entries)}):" if entries else f"{title}: none found"]
        lines += _cut([_entry(graph, each) for each in entries], limit)
    if unread:
        lines += ["", f"Not read: {counted(unread, 'file')} that may hold more. Raise limit, or ask about one symbol."]
    is_cut = any(len(each) > limit for each in (symbols, *lists.values()))
    complete = graph.index_is_complete and not (unread or changes.unknown_files or is_cut)
    other_files = [graph.view.workspace.absolute(path) for path in changes.other_files]
    shown = [each.symbol for each in symbols[:limit]] + [
        each.place for each_list in lists.values() for each in each_list[:limit]
    ]
    lines += graph.notes_on([*(place.id for place in shown), *(f"{file}:1-1" for file in other_files)])
    callers, subclasses, routes, tests = (each[:limit] for each in lists.values())
    return ImpactReply(
        symbols[:limit], callers, subclasses, routes, tests, other_files, complete, graph.finished(lines)
    )


def _entry(graph: Reading, each: Affected) -> str:
    steps = f", {each.depth} steps away" if each.depth > 1 else ""
    certainty = f"{OBSERVED}{steps}" if each.dynamic else f"({'resolved' if each.resolved else BY_NAME}{steps})"
    return f"  {each.place.name}  in {graph.where(each.place)}  → {each.through}  {certainty}"


def _cut(lines: list[str], limit: int) -> list[str]:
    return [*lines[:limit], f"  … and {len(lines) - limit} more; raise limit"] if len(lines) > limit else lines


IMPACT = Operation(
    "impact",
    "POST",
    "What a change touches: the symbols concerned, their callers and subclasses, the routes affected and the tests "
    "that reach them. For one symbol, the uncommitted changes, or the diff against a base.",
    ImpactArguments,
    _impact,
    lambda reply, _: reply.formatted,
)
