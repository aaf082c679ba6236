"""A search's reply as text for a model. The budget measures these same pieces."""

from ...pipeline.workspace import Workspace, counted
from .search_reply import ExactTotals, Explanation, SearchReply, SearchResult

STALE_WARNING = "(the file has just changed on disk; fetch this id for its current text)"
LOW_CONFIDENCE = "Nothing indexed fits this query well. These are only the nearest; try other words, or exact."
ABRIDGED = "(abridged; vectr_fetch this id)"


def render(reply: SearchReply, workspace: Workspace) -> str:
    if reply.exact:
        results = [occurrence_text(result, workspace) for result in reply.results]
    else:
        results = [hit_text(rank, result, workspace) for rank, result in enumerate(reply.results, 1)]
    lines = [opening(reply, workspace), *results]
    if rest := how_to_get_the_rest(reply):
        lines.append(rest)
    return "\n".join(lines)


def opening(reply: SearchReply, workspace: Workspace) -> str:
    lines = [f"No results found for: {reply.query}"]
    if count := reply.exact.lines if reply.exact else len(reply.results):
        cost = f"{reply.query_time_ms}ms, {reply.chunks_searched} chunks searched"
        lines = [f"Found {count} results for '{reply.query}' ({cost})"]
        lines.append(f"workspace: {', '.join(map(str, workspace.roots))}")
    if reply.notice:
        lines.append(reply.notice)
    if reply.low_confidence and reply.results:
        lines += ["─── Low confidence ───", LOW_CONFIDENCE]
    if reply.exact:
        lines.append(totals_text(reply.exact))
    return "\n".join(lines)


def hit_text(rank: int, hit: SearchResult, workspace: Workspace) -> str:
    symbol = f"symbol: {hit.symbol}  [lines {hit.symbol_start_line}–{hit.symbol_end_line}]  " if hit.symbol else ""
    lines = [
        f"\n[{rank}] {workspace.index_path(hit.file)}:{hit.lines}  score {hit.score:.3f}",
        f"{symbol}language: {hit.language}",
        hit.explanation and explanation_text(hit.explanation),
        hit.stale and STALE_WARNING,
        hit.content,
        hit.abridged and ABRIDGED,
    ]
    return "\n".join(line for line in lines if line)


def occurrence_text(hit: SearchResult, workspace: Workspace) -> str:
    symbol = f"  [{hit.symbol}]" if hit.symbol else ""
    stale = f"  {STALE_WARNING}" if hit.stale else ""
    return f"{workspace.index_path(hit.file)}:{hit.lines.partition('-')[0]}{symbol}  {hit.content.strip()}{stale}"


def explanation_text(explanation: Explanation) -> str:
    signals = " + ".join(f"{name} {share:.3f}" for name, share in explanation.signals.items())
    return f"why: ({signals})" + "".join(f" × {name} {factor:.2f}" for name, factor in explanation.factors.items())


def totals_text(totals: ExactTotals) -> str:
    return f"Exact, case-sensitive: {counted(totals.lines, 'line')} in {counted(totals.files, 'indexed file')}."


def how_to_get_the_rest(reply: SearchReply) -> str | None:
    if (totals := reply.exact) and totals.next_offset is not None:
        return (
            f"Cut: these are lines {totals.offset + 1} to {totals.next_offset} of {totals.lines}. "
            f"For the rest, ask again with offset={totals.next_offset}, a larger max_tokens or a narrower path."
        )
    return f"\n({counted(reply.omitted, 'more hit')} left out; raise max_tokens)" if reply.omitted else None
