"""What the user adds to the graph: the map's summary, and calls that were seen at run time."""

import contextlib
import time
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta

from ...memory.secrets import refuse_secrets
from ...pipeline.errors import VectrError
from ...pipeline.graph import ObservedCall
from ...pipeline.index import read_progress
from ..errors import ArgumentError, RefusedError
from ..service import Call
from .graph_parts import reading
from .operation import Operation

if TYPE_CHECKING:
    from ...memory.store import Item

_LONGEST_SUMMARY = 24_000
_SCAN_SECONDS = 5
_MOST_EVENTS = 10_000
_MOST_CHECKED = 200


class MapSaveArguments(msgspec.Struct):
    summary: str
    overwrite: bool = False


class MapSaveReply(msgspec.Struct):
    message: str
    saved: bool


def _paths(call: Call) -> list[str] | None:
    """None until the workspace has been scanned."""
    with call.replica.catalog() as db:
        listed = db.execute("SELECT path FROM files WHERE verdict IN ('read', 'vouched')")
        return [path for (path,) in listed] if read_progress(db).scanned else None


def _map_save(call: Call, arguments: MapSaveArguments) -> MapSaveReply:
    from ...memory.graph_additions import save_summary, saved_summary

    if not 0 < len(summary := arguments.summary.strip()) <= _LONGEST_SUMMARY:
        raise ArgumentError("summary", f"expected 1 to {_LONGEST_SUMMARY:,} characters")
    refuse_secrets(summary, override=None)
    deadline = time.monotonic() + _SCAN_SECONDS
    while (paths := _paths(call)) is None:
        if time.monotonic() > deadline:
            raise RefusedError(503, "still_initialising", "Not saved: the workspace is still being scanned. Try again.")
        time.sleep(0.05)
    with call.service.memory().store.writing() as stored:
        if not arguments.overwrite and (kept := saved_summary(stored)):
            return MapSaveReply(f"A passport exists, and was kept; overwrite=true replaces it.\n\n{kept.text}", False)
        save_summary(stored, summary, paths)
    return MapSaveReply(f"Passport saved ({len(summary)} chars).", True)


def saved_passport(call: Call) -> list[str]:
    """The saved summary's lines, led by a warning once the files have drifted from it."""
    from ...memory.graph_additions import drift, saved_summary
    from ...memory.notes import date

    summary: Item | None = None
    with contextlib.suppress(VectrError):
        if call.service.has_memory():
            with call.service.memory().store.reading() as stored:
                summary = saved_summary(stored)
    if summary is None:
        return []
    changes = drift(summary, paths) if (paths := _paths(call)) else []
    warning = f"Warning: this summary of {date(summary.updated)} may be stale: {'; '.join(changes)}. Save a new one."
    return ["", *([warning, ""] if changes else []), summary.text]


class TracesArguments(msgspec.Struct):
    events: Annotated[list[dict], Meta(description="Each has caller, callee, and perhaps caller_file, caller_line.")]


class TracesReply(msgspec.Struct):
    ingested: int
    skipped: int
    unresolved: list[str]
    message: str


def _ingest(call: Call, arguments: TracesArguments) -> TracesReply:
    from ...memory.graph_additions import save_calls

    if len(arguments.events) > _MOST_EVENTS:
        raise ArgumentError("events", f"expected at most {_MOST_EVENTS:,} in one call")
    calls = [each for event in arguments.events if (each := _observed(call, event))]
    names = list(dict.fromkeys(name for each in calls for name in (each.caller, each.callee)))
    with reading(call) as graph:
        unresolved = [name for name in names[:_MOST_CHECKED] if not graph.observed.meant(name)][:10]
    with call.service.memory().store.writing() as stored:
        save_calls(stored, dict.fromkeys(calls))
    lines = [f"Ingested {len(calls)} dynamic call edges."]
    if skipped := len(arguments.events) - len(calls):
        lines.append(f"Skipped {skipped} without a caller's or a callee's name, or with a field of the wrong type.")
    lines += [f"Not in the index (kept all the same): {', '.join(unresolved)}"] if unresolved else []
    return TracesReply(len(calls), skipped, unresolved, "\n".join(lines))


def _observed(call: Call, event: dict) -> ObservedCall | None:
    try:
        given = msgspec.convert(
            {key: value for key, value in event.items() if value is not None}, ObservedCall, strict=False
        )
    except msgspec.ValidationError:
        return None
    caller, callee, file = (" ".join(each.split())[:300] for each in (given.caller, given.callee, given.caller_file))
    file = call.workspace.index_path(file) or file
    return ObservedCall(caller, callee, file, min(max(0, given.caller_line), 10**9)) if caller and callee else None


MAP_SAVE = Operation(
    "map_save",
    "POST",
    "Save your summary of this codebase for vectr_map.",
    MapSaveArguments,
    _map_save,
    lambda reply, _: reply.message,
    path="map",
    effect="adds",
)
INGEST_TRACES = Operation(
    "ingest_traces",
    "POST",
    "Add calls seen at run time to the graph.",
    TracesArguments,
    _ingest,
    lambda reply, _: reply.message,
    effect="adds",
)
