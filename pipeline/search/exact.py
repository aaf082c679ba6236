"""Every line that holds some text as written."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..index import View
from ..parsing import Chunk
from ..workspace import signature_now
from .literal_scan import files_holding
from .published import File, Published
from .scope import Scope

_CONTEXT_CHARS = 150
# Occurrences of a text with several lines may overlap, and so be far longer together than the files.
_MOST_LISTED_CHARS = 4 * 2**20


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
    further_lines, chars_left = literal.count("\n"), _MOST_LISTED_CHARS
    for file, text in files_holding(view.db, literal, scope):
        on_disk = signature_now(view.workspace.absolute(file.path))
        if stale := on_disk != file.signature:
            view.report_stale(file.id)
        if on_disk is None:
            continue
        symbols = _Symbols(published.chunks_in_order(file.id))
        for line, start in _first_on_each_line(text, literal):
            if found.lines >= offset and len(found.listed) < limit and chars_left > 0:
                shown = _around(text, start, start + len(literal))
                chars_left -= len(shown)
                found.listed.append(Occurrence(file, line, line + further_lines, shown, symbols.around(line), stale))
            found.lines += 1
        found.files += 1
    return found


def _first_on_each_line(text: str, literal: str) -> Iterator[tuple[int, int]]:
    """Line numbers, each with the offset of the first occurrence that begins there."""
    line, previous, start = 1, 0, text.find(literal)
    is_first = True
    while start >= 0:
        line += text.count("\n", previous, start)
        yield line, start
        step, end = start - previous, start + len(literal)
        previous = start
        # Where two occurrences overlap the text repeats itself, so the next needs only its last part compared.
        if not is_first and step < len(literal) and text.startswith(literal[-step:], end):
            start += step
        else:
            start = text.find(literal, text.find("\n", start) + 1 or len(text))
        is_first = False


def _around(text: str, start: int, end: int) -> str:
    """The whole lines, but of a very long one only the part near the occurrence."""
    line_start, line_end = text.rfind("\n", 0, start) + 1, text.find("\n", end)
    line_end = len(text) if line_end < 0 else line_end
    left, right = max(line_start, start - _CONTEXT_CHARS), min(line_end, end + _CONTEXT_CHARS)
    return f"{'…' * (left > line_start)}{text[left:right]}{'…' * (right < line_end)}"


class _Symbols:
    """Finds the symbols around a file's lines, asked for in order, in one pass over its chunks."""

    def __init__(self, chunks: Iterator[Chunk]) -> None:
        self._chunks = chunks
        self._next: Chunk | None = None
        self._begun: list[Chunk] = []

    def around(self, line: int) -> Chunk | None:
        while (chunk := self._next or next(self._chunks, None)) and chunk.first <= line:
            self._next = None
            if chunk.symbol and chunk.symbol_last >= line:
                self._begun.append(chunk)
        self._next = chunk
        # Blank lines and closing brackets join the chunk before them, though its symbol has ended.
        while self._begun and self._begun[-1].symbol_last < line:
            self._begun.pop()
        return next((each for each in reversed(self._begun) if each.symbol_first <= line <= each.symbol_last), None)
