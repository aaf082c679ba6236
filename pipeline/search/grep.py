"""Every line that holds some text exactly as written, found by reading the indexed files."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..index import DiskState, IndexedFile, View
from ..parsing import Chunk
from .scope import SearchScope

_CONTEXT_CHARS = 150
# Occurrences of a text with several lines may overlap, and so be far longer together than the files.
_MOST_LISTED_CHARS = 4 * 2**20


class Occurrence(NamedTuple):
    """The lines on which the text occurs once."""

    file: IndexedFile
    first: int
    last: int
    text: str
    # The chunk of the symbol around it, if there is one.
    chunk: Chunk | None
    # The file on disk is no longer the one that was indexed.
    stale: bool


@dataclass
class Occurrences:
    """One page of occurrences, and how many lines and files have one in all."""

    listed: list[Occurrence]
    lines: int = 0
    files: int = 0


def grep(view: View, literal: str, scope: SearchScope, offset: int, limit: int) -> Occurrences:
    """Count the occurrences, and list up to `limit` of them after the first `offset`, by path and line."""
    literal = literal.replace("\r\n", "\n").strip("\n")
    further_lines = literal.count("\n")
    found = Occurrences([])
    listed_chars = 0
    for file, text in files_containing(view, literal, scope):
        on_disk = view.check_on_disk(file)
        if on_disk is DiskState.GONE:
            continue
        symbols = _EnclosingSymbols(chunk for _, chunk in view.catalog.files.chunks_of(file.id))
        for line, start in _first_on_each_line(text, literal):
            if found.lines >= offset and len(found.listed) < limit and listed_chars < _MOST_LISTED_CHARS:
                occurrence = Occurrence(
                    file=file,
                    first=line,
                    last=line + further_lines,
                    text=_with_context(text, start, start + len(literal)),
                    chunk=symbols.around(line),
                    stale=on_disk is DiskState.CHANGED,
                )
                found.listed.append(occurrence)
                listed_chars += len(occurrence.text)
            found.lines += 1
        found.files += 1
    return found


def files_containing(
    view: View, literal: str, scope: SearchScope, seconds: float | None = None
) -> Iterator[tuple[IndexedFile, str]]:
    """The files that hold the text, each with its own, in order of path. With `seconds`, those found in that time."""
    deadline = None if seconds is None else time.monotonic() + seconds
    for file, text in view.catalog.files.with_texts(scope.language, scope.files):
        if literal in text:
            yield file, text
        if deadline is not None and time.monotonic() > deadline:
            return


def _first_on_each_line(text: str, literal: str) -> Iterator[tuple[int, int]]:
    """Line numbers, each with the offset of the first occurrence that begins on that line."""
    line = 1
    previous = 0
    start = text.find(literal)
    is_first = True
    while start >= 0:
        line += text.count("\n", previous, start)
        yield line, start
        step = start - previous
        previous = start
        # Where two occurrences overlap the text repeats itself, so the next needs only its last part compared.
        if not is_first and step < len(literal) and text.startswith(literal[-step:], start + len(literal)):
            start += step
        else:
            line_end = text.find("\n", start)
            start = text.find(literal, len(text) if line_end < 0 else line_end + 1)
        is_first = False


def _with_context(text: str, start: int, end: int) -> str:
    """The whole lines of an occurrence. Of a very long line, only the part near it."""
    line_start = text.rfind("\n", 0, start) + 1
    line_end = text.find("\n", end)
    if line_end < 0:
        line_end = len(text)
    left = max(line_start, start - _CONTEXT_CHARS)
    right = min(line_end, end + _CONTEXT_CHARS)
    before = "…" if left > line_start else ""
    after = "…" if right < line_end else ""
    return before + text[left:right] + after


class _EnclosingSymbols:
    """Finds the symbols around a file's lines in one pass over its chunks. Lines must be asked for in order."""

    def __init__(self, chunks: Iterator[Chunk]) -> None:
        self._chunks = chunks
        self._next: Chunk | None = None
        self._begun: list[Chunk] = []

    def around(self, line: int) -> Chunk | None:
        """The chunk of the innermost symbol that holds the line."""
        chunk = self._next or next(self._chunks, None)
        while chunk and chunk.first <= line:
            if chunk.symbol and chunk.symbol_last >= line:
                self._begun.append(chunk)
            chunk = next(self._chunks, None)
        self._next = chunk
        # Blank lines and closing brackets join the chunk before them, though its symbol has ended.
        while self._begun and self._begun[-1].symbol_last < line:
            self._begun.pop()
        for begun in reversed(self._begun):
            if begun.symbol_first <= line <= begun.symbol_last:
                return begun
        return None
