"""Every line that matches a text or a pattern. The vocabularies say which files may have one, and those are read."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

from ..errors import VectrError
from ..index import DiskState, IndexedFile, StoredText, View
from ..parsing import Chunk
from ..text import clip_line
from .grep_pattern import GrepPattern
from .scope import SearchScope

_CHARS_BESIDE_MATCH = 150
_CONTEXT_LINE_CHARS = 300
# Occurrences of a text with several lines may overlap, and so be far longer together than the files.
_MOST_LISTED_CHARS = 4 * 2**20
_LONGEST_SECONDS = 40
_BYTES_PER_TASK = 2 * 2**20

# Tantivy, zstd and RE2 let go of the interpreter's lock.
_THREADS = min(8, os.cpu_count() or 1)
_pool = ThreadPoolExecutor(_THREADS, thread_name_prefix="grep")


class GrepTimeoutError(VectrError):
    """A search of the files has run too long."""


class Occurrence(NamedTuple):
    """The lines on which the pattern matches once."""

    file: IndexedFile
    first: int
    last: int
    text: str
    # The lines of context.
    before: list[str]
    after: list[str]
    # The chunk of the symbol around it, if there is one.
    chunk: Chunk | None
    # The file on disk is no longer the one that was indexed.
    stale: bool


@dataclass
class Occurrences:
    """One page of occurrences, and how many lines and files have one in all."""

    listed: list[Occurrence] = field(default_factory=list)
    lines: int = 0
    files: int = 0


class GrepPage(NamedTuple):
    """Which occurrences to list, and with how many lines before and after each."""

    offset: int
    limit: int
    context: int = 0


def grep(view: View, pattern: GrepPattern, scope: SearchScope, page: GrepPage) -> Occurrences:
    """Count the occurrences, and list a page of them, by path and line. Raises BadPatternError, GrepTimeoutError."""
    found = Occurrences()
    listed_chars = 0
    for file, text, matches in _matching_files(view, pattern, scope, _LONGEST_SECONDS):
        on_disk = view.check_on_disk(file)
        if on_disk is DiskState.GONE:
            continue
        found.files += 1
        if found.lines < page.offset:
            found.lines += sum(1 for _ in islice(matches, page.offset - found.lines))
        lister = _Lister(view, file, text, is_stale=on_disk is DiskState.CHANGED)
        while len(found.listed) < page.limit and listed_chars < _MOST_LISTED_CHARS and (span := next(matches, None)):
            occurrence = lister.occurrence(*span, pattern.further_lines, page.context)
            found.listed.append(occurrence)
            found.lines += 1
            listed_chars += len(occurrence.text) + sum(map(len, occurrence.before + occurrence.after))
        found.lines += sum(1 for _ in matches)
    return found


def files_containing(view: View, literal: str, scope: SearchScope, seconds: float) -> Iterator[IndexedFile]:
    """The files that hold the text, in order of path, as far as they are found in the time."""
    try:
        for file, _, _ in _matching_files(view, GrepPattern(literal), scope, seconds):
            yield file
    except GrepTimeoutError:
        return


class _MatchingFile(NamedTuple):
    file: IndexedFile
    text: bytes
    matches: Iterator[tuple[int, int]]


def _matching_files(view: View, pattern: GrepPattern, scope: SearchScope, seconds: float) -> Iterator[_MatchingFile]:
    """The files that have a match, in order of path."""
    deadline = time.monotonic() + seconds
    pattern.check()
    files = scope.files
    if (query := pattern.file_query()) is not None:
        possible = set(chain.from_iterable(_pool.map(lambda shard: shard.matching(query), view.file_shards)))
        files = possible if files is None else possible & files

    def search(batch: list[StoredText]) -> list[_MatchingFile]:
        found = []
        for stored in batch:
            if time.monotonic() > deadline:
                raise GrepTimeoutError(f"The search took over {seconds:g} seconds. Narrow it with a path.")
            text = stored.utf8()
            matches = pattern.matches(text)
            if first := next(matches, None):
                found.append(_MatchingFile(stored.file, text, chain([first], matches)))
        return found

    all_batches = _in_batches(view.catalog.files.stored_texts(scope.language, files))
    # A few batches at a time, so that a large repository is never in memory whole.
    while batches := list(islice(all_batches, 2 * _THREADS)):
        yield from chain.from_iterable(_pool.map(search, batches))


def _in_batches(texts: Iterator[StoredText]) -> Iterator[list[StoredText]]:
    batch, size = [], 0
    for stored in texts:
        batch.append(stored)
        size += stored.size()
        if size >= _BYTES_PER_TASK:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class _Lister:
    """Makes the occurrences of one file. They must be asked for in order."""

    def __init__(self, view: View, file: IndexedFile, text: bytes, is_stale: bool) -> None:
        self._file = file
        self._text = text
        self._is_stale = is_stale
        self._symbols = _EnclosingSymbols(chunk for _, chunk in view.catalog.files.chunks_of(file.id))
        self._line = 1
        self._counted_to = 0
        self._lines: list[bytes] = []

    def occurrence(self, start: int, end: int, further_lines: int, context: int) -> Occurrence:
        self._line += self._text.count(b"\n", self._counted_to, start)
        self._counted_to = start
        first, last = self._line, self._line + further_lines
        return Occurrence(
            file=self._file,
            first=first,
            last=last,
            text=self._matching_lines(start, end),
            before=self._context(max(1, first - context), first - 1) if context else [],
            after=self._context(last + 1, last + context) if context else [],
            chunk=self._symbols.around(first),
            stale=self._is_stale,
        )

    def _matching_lines(self, start: int, end: int) -> str:
        """The whole lines of a match. Of a very long line, only the part near it."""
        text = self._text
        line_start = text.rfind(b"\n", 0, start) + 1
        line_end = text.find(b"\n", end)
        if line_end < 0:
            line_end = len(text)
        if line_end - line_start <= _CHARS_BESIDE_MATCH:
            return text[line_start:line_end].decode()
        before = text[line_start:start].decode(errors="ignore")
        after = text[end:line_end].decode(errors="ignore")
        if len(before) > _CHARS_BESIDE_MATCH:
            before = "…" + before[-_CHARS_BESIDE_MATCH:]
        if len(after) > _CHARS_BESIDE_MATCH:
            after = after[:_CHARS_BESIDE_MATCH] + "…"
        matched = text[start:end].decode(errors="ignore")
        return before + (matched if "\n" in matched else clip_line(matched)) + after

    def _context(self, first: int, last: int) -> list[str]:
        self._lines = self._lines or self._text.removesuffix(b"\n").split(b"\n")
        return [clip_line(line.decode(), _CONTEXT_LINE_CHARS) for line in self._lines[first - 1 : last]]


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
