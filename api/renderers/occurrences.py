"""The lines of an exact search as text, grouped by file and by the symbol around them."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Literal

from ...pipeline.budget import Budget
from ...pipeline.text import counted, numbered
from ...pipeline.workspace import Workspace
from ..schemas.search import ExactTotals, SearchReply, SearchResult

STALE_WARNING = "(the file has just changed on disk; fetch this id for its current text)"

LinePart = Literal["file", "symbol", "match", "context"]


def occurrence_lines(results: list[SearchResult], shown_path: Callable[[str], str]) -> Iterator[tuple[str, LinePart]]:
    """Each line of the text, with what it is. As in grep, `:` follows a matching line's number, and `-` any other's."""
    for file, grouped in groupby(results, key=lambda result: result.file):
        in_file = list(grouped)
        yield f"\n{shown_path(file)}" + (f"  {STALE_WARNING}" if in_file[0].stale else ""), "file"
        has_context = any(result.before or result.after for result in in_file)
        heading = None
        shown_to = 0
        for result, following in zip(in_file, [*in_file[1:], None], strict=True):
            first = _first_line(result)
            if _heading(result) != heading and (heading or result.symbol):
                yield _heading(result), "symbol"
                heading = _heading(result)
            elif has_context and shown_to and first - len(result.before) > shown_to + 1:
                yield "--", "context"
            matching = result.content.split("\n")
            for number, line in enumerate([*result.before, *matching, *result.after], first - len(result.before)):
                is_match = first <= number < first + len(matching)
                if following and not is_match and number >= _first_line(following):
                    break
                if number > shown_to:
                    yield numbered(number, line, ":" if is_match else "-"), "match" if is_match else "context"
                    shown_to = number


def _first_line(result: SearchResult) -> int:
    return int(result.lines.partition("-")[0])


def _heading(result: SearchResult) -> str:
    if result.symbol is None:
        return "[top level]"
    return f"[{result.symbol}] {result.symbol_start_line}-{result.symbol_end_line}"


def totals_text(totals: ExactTotals) -> str:
    """How it matched and how much, and what it did not look at."""
    how = ["Regex" if totals.regex else "Exact", "ignoring case" if totals.ignore_case else "case-sensitive"]
    if totals.whole_word:
        how.append("whole words")
    text = f"{', '.join(how)}: {counted(totals.lines, 'line')} in {counted(totals.files, 'indexed file')}."
    if totals.skipped:
        reasons = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in totals.skipped.items())
        text += f" Not searched: {counted(sum(totals.skipped.values()), 'skipped file')} ({reasons})."
    return text


def next_page_text(totals: ExactTotals, next_offset: int) -> str:
    return (
        f"\nCut: these are lines {totals.offset + 1} to {next_offset} of {totals.lines}. "
        f"For the rest, ask again with offset={next_offset}, a larger max_tokens or a narrower path."
    )


def fit_occurrences(reply: SearchReply, max_tokens: int, header: str, workspace: Workspace) -> None:
    """Keep the first lines of an exact search that fit, and always one, so that paging moves on."""
    totals = reply.exact
    assert totals is not None

    def size(results: list[SearchResult]) -> int:
        return sum(
            len(text) + 1 for text, _ in occurrence_lines(results, lambda file: workspace.index_path(file) or "")
        )

    def added_size(position: int) -> int:
        """A result's text depends only on the one before it."""
        previous = reply.results[max(0, position - 1) : position]
        return size([*previous, reply.results[position]]) - size(previous)

    budget = Budget.of_tokens(max_tokens)
    budget.spend(len(header))
    if not reply.results or (totals.next_offset is None and budget.fits(size(reply.results))):
        return
    budget.spend(len(next_page_text(totals, totals.lines)) + 1)
    kept = budget.take(range(len(reply.results)), cost=added_size, at_least=1)
    reply.results = reply.results[: len(kept)]
    reached = totals.offset + len(reply.results)
    totals.next_offset = reached if reached < totals.lines else None
