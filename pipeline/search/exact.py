"""Every line that holds some text as written."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from ..index.replica import View
from ..parsing.chunking import Chunk
from ..workspace.reading import signature_now
from .literal_scan import files_holding
from .published import File, Published
from .scope import Scope

_CONTEXT_CHARS = 150


class Occurrence(NamedTuple):
    file: File
    first: int
    last: int
    text: str
    # Of the symbol around it, if there is one.
    chunk: Chunk | None
    stale: bool


@dataclass
class Occurrences:
    listed: list[Occurrence]
    lines: int = 0
    files: int = 0


def find_exactly(view: View, literal: str, scope: Scope, offset: int, limit: int) -> Occurrences:
    """Counts them all, and lists up to `limit` of them after the first `offset`, by path and line."""
    literal = literal.replace("\r\n", "\n").strip("\n")
    published = Published(view.db)
    found = Occurrences([])
    for file, text in files_holding(view.db, literal, scope):
        on_disk = signature_now(view.workspace.absolute(file.path))
        if stale := on_disk != file.signature:
            view.report_stale(file.id)
        if on_disk is None:
            continue
        starts = list(_first_on_each_line(text, literal))
        skipped = max(0, offset - found.lines)
        if wanted := list(islice(starts, skipped, skipped + limit - len(found.listed))):
            chunks = list(published.chunks_of(file.id).values())
            for line, start in wanted:
                shown = _around(text, start, start + len(literal))
                found.listed.append(
                    Occurrence(file, line, line + literal.count("\n"), shown, _enclosing(chunks, line), stale)
                )
        found.lines += len(starts)
        found.files += 1
    return found


def _first_on_each_line(text: str, literal: str) -> Iterator[tuple[int, int]]:
    """Line numbers, each with the offset of the first occurrence that begins there."""
    line, counted, resume = 1, 0, 0
    while (start := text.find(literal, resume)) >= 0:
        line += text.count("\n", counted, start)
        yield line, start
        counted, resume = start, text.find("\n", start) + 1 or len(text)


def _around(text: str, start: int, end: int) -> str:
    """The whole lines, but of a very long one only the part near the occurrence."""
    line_start, line_end = text.rfind("\n", 0, start) + 1, text.find("\n", end)
    line_end = len(text) if line_end < 0 else line_end
    left, right = max(line_start, start - _CONTEXT_CHARS), min(line_end, end + _CONTEXT_CHARS)
    return f"{'…' * (left > line_start)}{text[left:right]}{'…' * (right < line_end)}"


def _enclosing(chunks: list[Chunk], line: int) -> Chunk | None:
    # Blank lines and closing brackets join the chunk before them, though its symbol has ended.
    for chunk in reversed(chunks[: bisect_right(chunks, line, key=lambda each: each.first)]):
        if chunk.symbol and chunk.symbol_first <= line <= chunk.symbol_last:
            return chunk
    return None
