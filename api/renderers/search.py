"""Search and fetch as text, and fitting their replies into a budget, which is measured on that text."""

from collections.abc import Callable

from msgspec.structs import replace

from ...pipeline.budget import Budget
from ...pipeline.text import clip_line, counted
from ...pipeline.workspace import Workspace
from ..schemas.search import ExactTotals, Explanation, FetchReply, FetchResult, SearchReply, SearchResult
from ..wire import REPLY_CHARS

STALE_WARNING = "(the file has just changed on disk; fetch this id for its current text)"
CHANGED_WARNING = "(the file has changed since this id was made; these are the lines that are there now)"
LOW_CONFIDENCE = "Nothing indexed fits this query well. These are only the nearest; try other words, or exact."

_ABRIDGED_CHARS = 400
# Under low confidence, the top hit and those with at least this score keep this many lines.
_EXCERPT_SCORE = 0.3
_EXCERPT_LINES = 20


def search(reply: SearchReply, workspace: Workspace) -> str:
    lines = [_header(reply, workspace)]
    if reply.exact:
        lines += [_occurrence_text(result, workspace) for result in reply.results]
        if reply.exact.next_offset is not None:
            lines.append(_next_page_text(reply.exact, reply.exact.next_offset))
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
        result = fit_excerpt(whole, budget.left)
        budget.spend(len(result.content))
        lines = [f"[{workspace.index_path(result.file_path)}:{result.lines if result.content else whole.lines}]"]
        if result.reason:
            lines.append(CHANGED_WARNING)
        lines.append(result.content)
        if result.next_id:
            lines.append(f"(cut to keep this reply short; the rest is {workspace.index_path(result.next_id)})")
        blocks.append("\n".join(lines))
    if reply.note:
        blocks.append(reply.note)
    return "\n".join(["\n\n".join(blocks), *notes_section(reply.notes)])


def notes_section(index_lines: list[str]) -> list[str]:
    """The lines that end a reply whose code has notes anchored to it."""
    if not index_lines:
        return []
    return ["", "Notes on this code (vectr_recall note_id=N expands one):", *index_lines]


def explanation_text(explanation: Explanation) -> str:
    signals = " + ".join(f"{name} {share:.3f}" for name, share in explanation.signals.items())
    factors = "".join(f" × {name} {factor:.2f}" for name, factor in explanation.factors.items())
    return f"why: ({signals}){factors}"


def totals_text(totals: ExactTotals) -> str:
    return f"Exact, case-sensitive: {counted(totals.lines, 'line')} in {counted(totals.files, 'indexed file')}."


def missing_text(result: FetchResult) -> str:
    nearest = f" Nearest: {', '.join(result.nearest_ids)}" if result.nearest_ids else ""
    return f"[{clip_line(result.id, 300)}] not found: {result.detail}.{nearest}"


def fit_hits(reply: SearchReply, max_tokens: int, workspace: Workspace, abridge: Callable[[int, int], str]) -> None:
    """Shorten a reply's hits to fit. `abridge(index, chars)` gives a hit's signature and matching lines.

    The budget goes to the top hit's body, then to the others' ids, then their matching lines, then their bodies.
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
    budget.spend(len(_header(reply, workspace)))
    if not full or budget.fits(total_size(full)):
        reply.results = full
        return

    shown = [replace(hit, content="", abridged=True) for hit in full]
    if budget.fits(total_size(full[:1])):
        shown[0] = full[0]
    while len(shown) > 1 and not budget.fits(total_size(shown)):
        shown.pop()
    budget.spend(total_size(shown))

    bodiless = [index for index, hit in enumerate(shown) if hit is not full[index] and full[index].content]
    for done, index in enumerate(bodiless):
        # A better hit may take twice its even share.
        share = 2 * budget.left // (len(bodiless) - done)
        before = size(index, shown[index])
        shown[index].content = abridge(index, min(_ABRIDGED_CHARS, budget.left, share))
        budget.spend(size(index, shown[index]) - before)
    for index in bodiless:
        if budget.try_spend(size(index, full[index]) - size(index, shown[index])):
            shown[index] = full[index]
    reply.results = shown
    reply.omitted = len(full) - len(shown)


def fit_occurrences(reply: SearchReply, max_tokens: int, workspace: Workspace) -> None:
    """Keep the first lines of an exact search that fit, and always one, so that paging moves on."""
    totals = reply.exact
    assert totals is not None

    def size(result: SearchResult) -> int:
        return len(_occurrence_text(result, workspace)) + 1

    budget = Budget.of_tokens(max_tokens)
    budget.spend(len(_header(reply, workspace)))
    if not reply.results or (totals.next_offset is None and budget.fits(sum(map(size, reply.results)))):
        return
    budget.spend(len(_next_page_text(totals, totals.lines)) + 1)
    reply.results = budget.take(reply.results, cost=size, at_least=1)
    reached = totals.offset + len(reply.results)
    totals.next_offset = reached if reached < totals.lines else None


def fit_excerpt(result: FetchResult, max_chars: int) -> FetchResult:
    """A fetched range cut to the whole lines that fit, with the id of the rest."""
    if len(result.content) <= max_chars:
        return result
    kept = Budget(max_chars).take(result.content.split("\n"), separator=1)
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


def _header(reply: SearchReply, workspace: Workspace) -> str:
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
    return "\n".join(lines)


def _hit_text(rank: int, hit: SearchResult, workspace: Workspace) -> str:
    symbol = f"symbol: {hit.symbol}  [lines {hit.symbol_start_line}–{hit.symbol_end_line}]  " if hit.symbol else ""
    lines = [
        f"\n[{rank}] {workspace.index_path(hit.file)}:{hit.lines}  score {hit.score:.3f}",
        f"{symbol}language: {hit.language}",
    ]
    if hit.explanation:
        lines.append(explanation_text(hit.explanation))
    if hit.stale:
        lines.append(STALE_WARNING)
    if hit.content:
        lines.append(hit.content)
    if hit.abridged:
        lines.append("(abridged; vectr_fetch this id)")
    return "\n".join(lines)


def _occurrence_text(hit: SearchResult, workspace: Workspace) -> str:
    symbol = f"  [{hit.symbol}]" if hit.symbol else ""
    stale = f"  {STALE_WARNING}" if hit.stale else ""
    return f"{workspace.index_path(hit.file)}:{hit.lines.partition('-')[0]}{symbol}  {hit.content.strip()}{stale}"


def _omitted_text(count: int) -> str:
    return f"\n({counted(count, 'more hit')} left out; raise max_tokens)"


def _next_page_text(totals: ExactTotals, next_offset: int) -> str:
    return (
        f"Cut: these are lines {totals.offset + 1} to {next_offset} of {totals.lines}. "
        f"For the rest, ask again with offset={next_offset}, a larger max_tokens or a narrower path."
    )
