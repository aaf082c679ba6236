"""Search and fetch as text, and fitting their replies into a budget, which is measured on that text."""

from collections.abc import Callable

from msgspec.structs import replace

from ...pipeline.budget import Budget
from ...pipeline.text import CUT_MARK, clip_line, counted, numbered
from ...pipeline.wording import tool_or_command
from ...pipeline.workspace import Workspace
from ..schemas.search import Explanation, FetchReply, FetchResult, SearchReply, SearchResult, TraceFrame
from ..wire import REPLY_CHARS
from .occurrences import STALE_WARNING, next_page_text, occurrence_lines, totals_text

CHANGED_WARNING = "(the file has changed since this id was made; these are the lines that are there now)"
LOW_CONFIDENCE = "Nothing indexed fits this query well. These are only the nearest; try other words, or exact."
FRAMES_HEADING = "Frames of the trace in this workspace, innermost first:"

_ABRIDGED_CHARS = 400
# Under low confidence, the top hit and those with at least this score keep this many lines.
_EXCERPT_SCORE = 0.3
_EXCERPT_LINES = 20
_FRAMES_SHOWN = 10
# Of a class that comes as its members.
_HEAD_LINES = 25


def search(reply: SearchReply, workspace: Workspace) -> str:
    lines = [header_text(reply, workspace)]
    if reply.exact:
        lines += [text for text, _ in occurrence_lines(reply.results, _relative_to(workspace))]
        if reply.exact.lines and not reply.results:
            lines.append(f"None is listed, since offset={reply.exact.offset} is past the last.")
        if reply.exact.next_offset is not None:
            lines.append(next_page_text(reply.exact, reply.exact.next_offset))
    else:
        lines += [_hit_text(rank, result, workspace) for rank, result in enumerate(reply.results, 1)]
        if reply.omitted:
            lines.append(_omitted_text(reply.omitted))
    return "\n".join([*lines, *notes_section(reply.notes)])


def fetch(reply: FetchReply, workspace: Workspace) -> str:
    budget = Budget(REPLY_CHARS)
    blocks = []
    for whole in reply.results:
        if not whole.found:
            blocks.append(missing_text(whole))
            continue
        result = whole if whole.members else fit_excerpt(whole, budget.left, is_numbered=True)
        code = excerpt_text(result, budget.left)
        budget.spend(len(code))
        lines = [f"[{workspace.index_path(result.file_path)}:{result.lines if result.content else whole.lines}]"]
        if result.reason:
            lines.append(CHANGED_WARNING)
        lines.append(code)
        if result.next_id and not result.members:
            lines.append(f"(cut to keep this reply short; the rest is {workspace.index_path(result.next_id)})")
        blocks.append("\n".join(lines))
    if reply.note:
        blocks.append(reply.note)
    return "\n".join(["\n\n".join(blocks), *notes_section(reply.notes)])


def numbered_text(content: str, lines: str) -> str:
    """Code with each line's number. `lines` is its range, such as `6-8`."""
    if not content:
        return ""
    return "\n".join(numbered(*each) for each in enumerate(content.split("\n"), int(lines.partition("-")[0])))


def excerpt_text(result: FetchResult, max_chars: int = REPLY_CHARS) -> str:
    """Fetched code with line numbers. A long class comes as its first lines, and then a line for each member."""
    if not result.members:
        return numbered_text(result.content, result.lines)
    head_length = int(result.members[0].lines.partition("-")[0]) - int(result.lines.partition("-")[0])
    head = result.content.split("\n", head_length)[:head_length]
    lines = [numbered_text("\n".join(head[:_HEAD_LINES]).rstrip(), result.lines)]
    if any(line.strip() for line in head[_HEAD_LINES:]):
        lines.append(CUT_MARK)
    lines.append(
        f"(a long class, shown as its members; {_fetch()} one by name or by lines, or all as path:{result.lines})"
    )
    members = [f"{each.lines}: {each.signature}" for each in result.members]
    shown = Budget(max_chars - sum(map(len, lines))).take(members, separator=1)
    if len(shown) < len(members):
        shown.append(f"{CUT_MARK} and {counted(len(members) - len(shown), 'more member')}")
    return "\n".join([*lines, *shown])


def _fetch() -> str:
    return tool_or_command("vectr_fetch", "vectr fetch")


def frame_lines(frames: list[TraceFrame], shown_path: Callable[[str], str]) -> list[str]:
    """A line for each of the first frames."""
    lines = []
    for frame in frames[:_FRAMES_SHOWN]:
        remark = frame_remark(frame.match, frame.trace_line, frame.trace_function)
        lines.append(f"  {shown_path(frame.file)}:{frame.line}  {frame.symbol or '(top level)'}  {remark}".rstrip())
    if len(frames) > _FRAMES_SHOWN:
        lines.append(f"  {CUT_MARK} and {counted(len(frames) - _FRAMES_SHOWN, 'outer frame')}")
    return lines


def frame_remark(match: str, trace_line: int | None, trace_function: str | None) -> str:
    """What the reader must know where a frame and the indexed code disagree."""
    if match == "moved":
        how = "by its function's name" if trace_function else "by its quoted code"
        return f"(the version differs: the trace says line {trace_line}; found {how})"
    if match == "file_only":
        return f"(the version differs: what the trace has on line {trace_line} is not in this file)"
    if match == "line_only" and trace_function:
        return f"(by line number only: this file defines no {clip_line(trace_function, 80)}, so the version may differ)"
    return ""


def _relative_to(workspace: Workspace) -> Callable[[str], str]:
    return lambda file: workspace.index_path(file) or file


def notes_section(index_lines: list[str]) -> list[str]:
    """The lines that end a reply whose code has notes anchored to it."""
    if not index_lines:
        return []
    recall = tool_or_command("vectr_recall note_id=N", "vectr recall --id N")
    return ["", f"Notes on this code ({recall} expands one):", *index_lines]


def explanation_text(explanation: Explanation) -> str:
    signals = " + ".join(f"{name} {share:.3f}" for name, share in explanation.signals.items())
    factors = "".join(f" × {name} {factor:.2f}" for name, factor in explanation.factors.items())
    return f"why: ({signals}){factors}"


def missing_text(result: FetchResult) -> str:
    nearest = f" Nearest: {', '.join(result.nearest_ids)}" if result.nearest_ids else ""
    return f"[{clip_line(result.id, 300)}] not found: {result.detail}.{nearest}"


def fit_hits(reply: SearchReply, max_tokens: int, workspace: Workspace, abridge: Callable[[int, int], str]) -> None:
    """Shorten a reply's hits to fit. `abridge(index, chars)` gives a hit's signature and matching lines.

    The budget goes to the top hit's body, then to the others' ids, then their matching lines, then their bodies.
    It goes by rank: no hit comes whole after one that was cut, unless it is no longer than an abridgement.
    """

    def size(index: int, hit: SearchResult) -> int:
        return len(_hit_text(index + 1, hit, workspace)) + 1

    def total_size(hits: list[SearchResult]) -> int:
        omitted = len(full) - len(hits)
        footer = len(_omitted_text(omitted)) + 1 if omitted else 0
        return sum(size(index, hit) for index, hit in enumerate(hits)) + footer

    full = reply.results
    if reply.low_confidence:
        full = [_excerpt(hit, is_top=index == 0) for index, hit in enumerate(full)]
    budget = Budget.of_tokens(max_tokens)
    budget.spend(len(header_text(reply, workspace)))
    if not full or budget.fits(total_size(full)):
        reply.results = full
        return

    shown = [replace(hit, content="", abridged=True) for hit in full]
    if budget.fits(total_size(full[:1])):
        shown[0] = full[0]
    while len(shown) > 1 and not budget.fits(total_size(shown)):
        shown.pop()
    budget.spend(total_size(shown))

    def abridge_within(index: int, chars: int) -> None:
        before = size(index, shown[index])
        allowed = min(chars, len(shown[index].content) + budget.left)
        if size(index, full[index]) <= before - len(shown[index].content) + allowed:
            shown[index] = full[index]
        else:
            shown[index] = replace(shown[index], content=abridge(index, allowed), numbered=True)
        budget.spend(size(index, shown[index]) - before)

    bodiless = [index for index, hit in enumerate(shown) if hit is not full[index] and full[index].content]
    for done, index in enumerate(bodiless):
        # A better hit may take twice its even share.
        abridge_within(index, min(_ABRIDGED_CHARS, 2 * budget.left // (len(bodiless) - done)))
    for index in bodiless:
        if not budget.try_spend(size(index, full[index]) - size(index, shown[index])):
            abridge_within(index, len(shown[index].content) + budget.left)
            break
        shown[index] = full[index]
    reply.results = shown
    reply.omitted = len(full) - len(shown)


def fit_excerpt(result: FetchResult, max_chars: int, is_numbered: bool = False) -> FetchResult:
    """A fetched range cut to the whole lines that fit, with the id of the rest."""
    lines = result.content.split("\n")
    number_chars = len(f"{result.lines.partition('-')[2]}: ") if is_numbered else 0
    kept = Budget(max_chars + 1).take(lines, separator=1 + number_chars)
    if len(kept) == len(lines):
        return result
    first = int(result.lines.partition("-")[0])
    last = (result.next_id or result.lines).rpartition("-")[2]
    return replace(
        result,
        content="\n".join(kept),
        lines=f"{first}-{first + len(kept) - 1}",
        next_id=f"{result.file_path}:{first + len(kept)}-{last}",
    )


def _excerpt(hit: SearchResult, is_top: bool) -> SearchResult:
    """A doubtful hit with its first lines or none, since it is not worth its whole body."""
    lines = hit.content.split("\n")
    kept = lines[:_EXCERPT_LINES] if is_top or hit.score >= _EXCERPT_SCORE else []
    return replace(hit, content="\n".join(kept), abridged=kept != lines)


def header_text(reply: SearchReply, workspace: Workspace) -> str:
    count = reply.exact.lines if reply.exact else len(reply.results)
    if count:
        cost = f"{reply.query_time_ms}ms, {reply.chunks_searched} chunks searched"
        lines = [
            f"Found {count} results for '{reply.query}' ({cost})",
            f"workspace: {', '.join(map(str, workspace.roots))}",
        ]
    else:
        lines = [f"No results found for: {reply.query}"]
    if reply.notice:
        lines.append(reply.notice)
    if reply.low_confidence and reply.results:
        lines += ["─── Low confidence ───", LOW_CONFIDENCE]
    if reply.exact:
        lines.append(totals_text(reply.exact))
    if reply.frames:
        lines += [FRAMES_HEADING, *frame_lines(reply.frames, _relative_to(workspace))]
    return "\n".join(lines)


def _hit_text(rank: int, hit: SearchResult, workspace: Workspace) -> str:
    symbol = f"symbol: {hit.symbol}  [lines {hit.symbol_start_line}–{hit.symbol_end_line}]  " if hit.symbol else ""
    lines = [
        f"\n[{rank}] {workspace.index_path(hit.file)}:{hit.lines}  score {hit.score:.3f}",
        f"{symbol}language: {hit.language}",
    ]
    if hit.line:
        lines.append(f"at line {hit.line}")
    if hit.explanation:
        lines.append(explanation_text(hit.explanation))
    if hit.stale:
        lines.append(STALE_WARNING)
    if hit.content:
        lines.append(hit.content if hit.numbered else numbered_text(hit.content.rstrip("\n"), hit.lines))
    if hit.abridged:
        lines.append(f"(abridged; {_fetch()} this id)")
    return "\n".join(lines)


def _omitted_text(count: int) -> str:
    return f"\n({counted(count, 'more hit')} left out; raise max_tokens)"
