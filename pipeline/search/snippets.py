"""From ranked chunks to hits, which are whole symbols and never overlap; and a hit in few characters."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..index import DiskState, IndexedFile, TextCache, View
from ..parsing import terms_of
from ..text import CUT_MARK, clip_line, numbered
from .query import SearchQuery
from .ranking import Ranked
from .signals import Candidate

# A longer symbol is answered with the part that matched.
_LONGEST_WHOLE_CHARS = 16_000

_MOST_MATCHING_LINES = 12
_LINES_UNDER_HEADING = 3
_ABRIDGED_LINE_CHARS = 140
_SIGNATURE_DEPTH = 60
_NOT_A_SIGNATURE = ("#", "//", "/*", "*", "@", "--")
_WORD = re.compile(r"[^\W_]")

# The first and last line.
_Span = tuple[int, int]


@dataclass(frozen=True)
class SearchHit:
    """Some lines of a file, with the symbol that they are or lie in."""

    file: IndexedFile
    first: int
    last: int
    symbol: str
    symbol_first: int
    symbol_last: int
    content: str
    ranked: Ranked
    # The line that a frame or a message of the query points at.
    line: int | None
    # The file on disk is no longer the one that was indexed.
    stale: bool


def make_hits(view: View, texts: TextCache, query: SearchQuery, ranked: list[Ranked]) -> Iterator[SearchHit]:
    """The hits, best first. A file that has been deleted gives none."""
    shown: dict[int, list[_Span]] = defaultdict(list)
    for each in ranked:
        file, chunk = each.candidate.file, each.candidate.chunk
        on_disk = view.check_on_disk(file)
        if on_disk is DiskState.GONE:
            continue
        span = _span_to_show(each.candidate, shown[file.id], query, texts)
        if span is None:
            continue
        shown[file.id].append(span)
        first, last = span
        yield SearchHit(
            file=file,
            first=first,
            last=last,
            symbol=chunk.symbol,
            symbol_first=chunk.symbol_first if chunk.symbol else first,
            symbol_last=chunk.symbol_last if chunk.symbol else last,
            content="\n".join(map(clip_line, texts.lines(file.id, first, last))),
            ranked=each,
            line=each.candidate.line,
            stale=on_disk is DiskState.CHANGED,
        )


def _span_to_show(candidate: Candidate, shown: list[_Span], query: SearchQuery, texts: TextCache) -> _Span | None:
    """The whole symbol, if it is not too long and none of it is shown yet. Else what is not shown of the chunk."""
    file, chunk = candidate.file.id, candidate.chunk
    first, last = chunk.first, chunk.last
    if chunk.symbol:
        overlaps = any(start <= chunk.symbol_last and end >= chunk.symbol_first for start, end in shown)
        if not overlaps and len(texts.text(file, chunk.symbol_first, chunk.symbol_last)) <= _LONGEST_WHOLE_CHARS:
            return chunk.symbol_first, chunk.symbol_last
        first = max(first, chunk.symbol_first)
        last = min(last, chunk.symbol_last)
    untrimmed = (first, last)
    for start, end in sorted(shown):
        if start <= first <= end:
            first = end + 1
        elif first < start <= last:
            last = start - 1
    if first > last:
        return None
    if (first, last) != untrimmed:
        remaining_terms = set(terms_of(texts.text(file, first, last)).split())
        if remaining_terms.isdisjoint(query.terms):
            return None
    return first, last


def abridge(hit: SearchHit, texts: TextCache, query: SearchQuery, idf: Mapping[str, float], chars: int) -> str:
    """A hit's most telling lines, numbered and in order, as far as `chars` allows. A line of `…` marks each cut.

    Those of code are its signature and the lines that match best. Those of prose are its heading and what follows.
    """
    lines = dict(enumerate(hit.content.split("\n"), hit.first))
    signature_number, signature_line = signature(texts, hit.file.id, hit.symbol, (hit.symbol_first, hit.symbol_last))
    lines[signature_number] = signature_line
    strengths = {number: _match_strength(line, query, idf) for number, line in lines.items()}
    matching = sorted((number for number in lines if strengths[number]), key=lambda number: -strengths[number])
    if hit.ranked.candidate.chunk.kind == "section":
        following = [number for number, line in lines.items() if number > signature_number and _WORD.search(line)]
        wanted = [*following[:_LINES_UNDER_HEADING], *matching[:2], *following]
    else:
        wanted = matching[:_MOST_MATCHING_LINES]
    pointed_at = [hit.line] if hit.line in lines else []

    def text_of(numbers: list[int]) -> str:
        shown = []
        next_number = min(hit.first, signature_number)
        for number in [*sorted(numbers), hit.last + 1]:
            if any(lines.get(skipped, CUT_MARK).strip() for skipped in range(next_number, number)):
                shown.append(CUT_MARK)
            if number <= hit.last:
                line = lines[number].rstrip()
                is_long = len(line) > _ABRIDGED_LINE_CHARS
                shown.append(numbered(number, line[:_ABRIDGED_LINE_CHARS] + CUT_MARK if is_long else line))
            next_number = number + 1
        return "\n".join(shown)

    kept: list[int] = []
    for number in dict.fromkeys([*pointed_at, signature_number, *wanted]):
        if len(text_of([*kept, number])) >= chars:
            break
        kept.append(number)
    return text_of(kept) if kept else ""


def _match_strength(line: str, query: SearchQuery, idf: Mapping[str, float]) -> float:
    strength = sum(idf.get(term, 0) for term in set(terms_of(line).split()))
    return 2 * strength + 1 if query.text in line else strength


def signature(texts: TextCache, file: int, symbol: str, span: _Span) -> tuple[int, str]:
    """The line that names the symbol, which follows its comments and decorators. Failing that, the first with text."""
    first, last = span
    lines = texts.lines(file, first, min(last, first + _SIGNATURE_DEPTH))
    with_text = [(number, line) for number, line in enumerate(lines, first) if line.strip()]
    if symbol:
        name = re.compile(rf"(?<!\w){re.escape(symbol.rpartition('.')[2])}(?!\w)")
        for number, line in with_text:
            if name.search(line) and not line.lstrip().startswith(_NOT_A_SIGNATURE):
                return number, line
    return with_text[0] if with_text else (first, "")
