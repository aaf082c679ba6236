"""Fetch by id or line range."""

from bisect import bisect_right
from itertools import accumulate
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta

from ...pipeline.workspace import clip_line
from ..delivering import anchored_lines, count_retrieved, notes_section
from ..errors import ArgumentError, RefusedError
from ..service import Call
from .operation import Operation
from .partial import REPLY_BUDGET, index_notice

if TYPE_CHECKING:
    from ...pipeline.index import View

CHANGED_WARNING = "(the file has changed since this id was made; these are the lines that are there now)"
_MOST_IDS = 20
_LONGEST_ID = 4_096
_LONGEST_LINE = 20_000
_MOST_CHARS_PER_ID = 200_000


class FetchArguments(msgspec.Struct):
    ids: Annotated[list[str], Meta(min_length=1, description=f"Up to {_MOST_IDS} ids, each path:first-last.")]


class FetchResult(msgspec.Struct):
    id: str
    found: bool
    file_path: str = ""
    lines: str = ""
    symbol: str | None = None
    language: str = ""
    content: str = ""
    reason: str | None = None
    # Why nothing was found, in words.
    detail: str | None = None
    nearest_ids: list[str] = []
    # The rest of a range that was too long for one reply.
    next_id: str | None = None


class FetchReply(msgspec.Struct):
    results: list[FetchResult]
    note: str | None
    # Index lines of the notes that are anchored to the results.
    notes: list[str] = []


def _fetch(call: Call, arguments: FetchArguments) -> FetchReply:
    if len(arguments.ids) > _MOST_IDS:
        raise RefusedError(422, "too_many_ids", f"ids: at most {_MOST_IDS} in one call, got {len(arguments.ids)}")
    if any(len(each) > _LONGEST_ID for each in arguments.ids):
        raise ArgumentError("ids", f"an id has at most {_LONGEST_ID} characters")
    with call.replica.view() as view:
        results = [_fetch_one(view, chunk_id) for chunk_id in arguments.ids]
        is_complete = all(result.found for result in results)
        notice = None if is_complete else index_notice(view)
    found = {f"{result.file_path}:{result.lines}": result.content for result in results if result.found}
    count_retrieved(call, found.items())
    return FetchReply(results, notice, anchored_lines(call, found))


def _fetch_one(view: "View", chunk_id: str) -> FetchResult:
    from ...pipeline.search import NotFetchedError, fetch

    try:
        excerpt = fetch(view, chunk_id)
    except NotFetchedError as error:
        return FetchResult(chunk_id, False, detail=str(error), nearest_ids=error.nearest_ids)
    result = FetchResult(
        chunk_id,
        True,
        file_path=view.workspace.absolute(excerpt.file.path),
        lines=f"{excerpt.first}-{excerpt.first + len(excerpt.lines) - 1}",
        symbol=excerpt.symbol or None,
        language=excerpt.file.language,
        content="\n".join(clip_line(line, _LONGEST_LINE) for line in excerpt.lines),
        reason="file_changed" if excerpt.file_changed else None,
    )
    return _within(result, _MOST_CHARS_PER_ID)


def _within(result: FetchResult, room: int) -> FetchResult:
    """The result cut to the whole lines that fit, with the id of the rest."""
    if len(result.content) <= room:
        return result
    lines = result.content.split("\n")
    fitting = bisect_right(list(accumulate(len(line) + 1 for line in lines)), room)
    first = int(result.lines.partition("-")[0])
    last = (result.next_id or result.lines).rpartition("-")[2]
    return msgspec.structs.replace(
        result,
        content="\n".join(lines[:fitting]),
        lines=f"{first}-{first + fitting - 1}",
        next_id=f"{result.file_path}:{first + fitting}-{last}",
    )


def missing_text(result: FetchResult) -> str:
    nearest = f" Nearest: {', '.join(result.nearest_ids)}" if result.nearest_ids else ""
    return f"[{clip_line(result.id, 300)}] not found: {result.detail}.{nearest}"


def _render(reply: FetchReply, call: Call) -> str:
    relative = call.workspace.index_path
    blocks = []
    room = REPLY_BUDGET
    for whole in reply.results:
        if not whole.found:
            blocks.append(missing_text(whole))
            continue
        result = _within(whole, room)
        room -= len(result.content)
        lines = [f"[{relative(result.file_path)}:{result.lines if result.content else whole.lines}]"]
        lines += [CHANGED_WARNING] if result.reason else []
        lines.append(result.content)
        if result.next_id:
            lines.append(f"(cut to keep this reply short; the rest is {relative(result.next_id)})")
        blocks.append("\n".join(lines))
    return "\n".join(["\n\n".join([*blocks, *filter(None, [reply.note])]), *notes_section(reply.notes)])


FETCH = Operation(
    "fetch",
    "POST",
    "Get code again by id, or any line range of an indexed file, without searching or reading the whole file.",
    FetchArguments,
    _fetch,
    _render,
)
