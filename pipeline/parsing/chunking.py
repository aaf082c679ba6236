"""Cuts a file into chunks that together hold every line: along its definitions or headings, or else into windows."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..languages import Language, is_title
from .facts import CONTAINER_KINDS, DATA_KINDS, Definition

WINDOW_CHARS = 3_000
WINDOW_LINES = 80
WINDOW_OVERLAP = 8
# A longer definition is cut into several chunks.
MAX_DEFINITION_CHARS = 6_000
# A shorter value, or signature, shares a chunk with its neighbours.
_MIN_VALUE_LINES = 5
# Definitions that are nested deeper get no chunks of their own.
_MAX_DEPTH = 40
_MAX_TITLE_CHARS = 120
# Stands for the whole file where a definition's number is expected.
_FILE = -1
_WORD = re.compile(r"\w")


@dataclass(slots=True)
class Chunk:
    """A run of lines that is indexed as one document. Lines count from 1 and include both ends."""

    first: int
    last: int
    # The definition that it shows, whose lines may lie within the chunk's or around them.
    symbol: str = ""
    symbol_first: int = 0
    symbol_last: int = 0
    # That definition's kind, such as `function`.
    kind: str = ""
    # The names that are defined in it.
    defines: list[str] = field(default_factory=list)


def chunk_lines(lines: list[str]) -> list[Chunk]:
    """Cut text whose structure is not known into overlapping windows."""
    return [Chunk(first, last) for first, last in _LineSizes(lines).windows(1, len(lines), WINDOW_OVERLAP)]


def chunk_definitions(lines: list[str], definitions: list[Definition]) -> list[Chunk]:
    """Cut a file along its definitions. As a side effect, a function's `first` moves up over its overloads."""
    chunker = _DefinitionChunker(lines, definitions)
    chunker.cut(1, len(lines), _FILE)
    if any(is_title(each.name) for each in definitions):  # A test's title defines none of its words.
        for chunk in chunker.chunks:
            chunk.defines = [] if is_title(chunk.symbol) else [name for name in chunk.defines if not is_title(name)]
    return chunker.chunks or chunk_lines(lines)


def chunk_sections(lines: list[str], cells: list[Definition], definitions: list[Definition]) -> list[Chunk]:
    """Cut code along its cells, and list in each chunk the names that it defines."""
    chunks = chunk_definitions(lines, cells)
    for each in definitions:
        if each.parent < 0 or each.kind not in DATA_KINDS:
            position = bisect_right(chunks, each.first, key=lambda chunk: chunk.first) - 1
            chunks[position].defines.append(each.name)
    return chunks


def sections(language: Language, lines: list[str]) -> list[Definition]:
    """The sections of prose, or the cells of a notebook, in the shape of definitions."""
    headings = list(language.headings(lines)) if language.headings and lines else []
    end_of_file = (len(lines) + 1, "")
    found = []
    for (first, title), (next_first, _) in pairwise([*headings, end_of_file]):
        last = next_first - 1
        while last > first and not lines[last - 1].strip():
            last -= 1
        name = title.strip()[:_MAX_TITLE_CHARS]
        found.append(Definition(kind="section", name=name, owner="", first=first, last=last))
    return found


class _LineSizes:
    """Measures runs of lines in constant time."""

    def __init__(self, lines: list[str]) -> None:
        self._chars_through = [0, *accumulate(map(len, lines))]

    def chars(self, first: int, last: int) -> int:
        return self._chars_through[last] - self._chars_through[first - 1]

    def windows(self, first: int, last: int, overlap: int = 0) -> list[tuple[int, int]]:
        """Cut a run of lines into windows, each given by its first and last line."""
        windows = []
        while first <= last:
            last_that_fits = bisect_right(self._chars_through, self._chars_through[first - 1] + WINDOW_CHARS) - 1
            end = min(max(last_that_fits, first), first + WINDOW_LINES - 1, last)
            windows.append((first, end))
            repeated = min(overlap, (end - first + 1) // 4) if end < last else 0
            first = end + 1 - repeated
        return windows


class _LooseName(NamedTuple):
    """A definition that gets no chunk of its own. The chunk that holds this line lists its name."""

    line: int
    name: str


class _DefinitionChunker:
    """Cuts one file. Definitions are referred to by their numbers in the file's list."""

    def __init__(self, lines: list[str], definitions: list[Definition]) -> None:
        self.chunks: list[Chunk] = []
        self._lines = lines
        self._sizes = _LineSizes(lines)
        self._definitions = definitions
        self._members: dict[int, list[int]] = defaultdict(list)
        self._depths = {_FILE: 0}
        # For each definition, the one that lists its members: itself, unless it is nested too deep.
        holders = {_FILE: _FILE}
        for number, definition in enumerate(definitions):
            holder = holders[definition.parent]
            self._depths[number] = self._depths[definition.parent] + 1
            holders[number] = number if self._depths[number] <= _MAX_DEPTH else holder
            if definition.kind != "attribute":  # One may lie inside a method of its class.
                self._members[holder].append(number)

    def cut(self, first: int, last: int, outer: int) -> None:
        """Give each member of `outer` that stands alone its own chunks, and the lines between them to `outer`."""
        owner = None if outer == _FILE else self._definitions[outer]
        loose: list[_LooseName] = []
        if owner and owner.kind not in ("extension", "section"):
            loose.append(_LooseName(first, owner.name))
        for number in self._join_overloads(self._members[outer]):
            member = self._definitions[number]
            if self._depths[number] > _MAX_DEPTH:
                loose.append(_LooseName(max(first, member.first), member.name))
                continue
            if member.last < first or (member.first < first and self.chunks):
                # It shares a line with the definition before it.
                self.chunks[-1].defines.append(member.name)
                if member.last <= first:
                    continue
            if not _stands_alone(member):
                loose += [_LooseName(member.last, each.name) for each in (member, *self._members_of(number))]
                continue
            start = max(first, member.first)
            self._cut_gap(first, start - 1, owner, loose)
            self._cut_definition(start, number)
            first = member.last + 1
            loose = []
        self._cut_gap(first, last, owner, loose)

    def _members_of(self, number: int) -> list[Definition]:
        return [self._definitions[each] for each in self._members[number]]

    def _join_overloads(self, members: list[int]) -> list[int]:
        """Merge each run of signatures into the function of the same name that follows it."""
        joined: list[int] = []
        previous = None
        for number in members:
            member = self._definitions[number]
            if previous and previous.kind == "signature" and previous.name == member.name:
                member.first = previous.first
                joined.pop()
            joined.append(number)
            previous = member
        return joined

    def _cut_definition(self, first: int, number: int) -> None:
        definition = self._definitions[number]
        members = self._members_of(number)
        is_long = self._sizes.chars(first, definition.last) > MAX_DEFINITION_CHARS
        has_methods = definition.kind in CONTAINER_KINDS and any(map(_has_body, members))
        if is_long or has_methods:
            self.cut(first, definition.last, number)
        else:
            names = [each.name for each in (definition, *members) if each.kind != "section"]
            self._add_chunk(first, definition.last, definition, names)

    def _cut_gap(self, first: int, last: int, owner: Definition | None, loose: list[_LooseName]) -> None:
        """Cut the lines between two definitions into windows."""
        if first > last:
            if self.chunks:
                self.chunks[-1].defines += [each.name for each in loose]
            return
        if not any(map(_WORD.search, self._lines[first - 1 : last])):
            # Blank lines and closing brackets join the chunk before them, or else the next one.
            if self.chunks:
                self.chunks[-1].last = last
            return
        taken = 0
        for start, end in self._sizes.windows(first, last):
            through = bisect_right(loose, end, lo=taken, key=lambda each: each.line)
            self._add_chunk(start, end, owner, [each.name for each in loose[taken:through]])
            taken = through

    def _add_chunk(self, first: int, last: int, definition: Definition | None, names: list[str]) -> None:
        chunk = Chunk(first if self.chunks else 1, last, defines=names)
        if definition is not None and definition.kind != "module":
            chunk.symbol = definition.symbol
            chunk.symbol_first = definition.first
            chunk.symbol_last = definition.last
            chunk.kind = definition.kind
        self.chunks.append(chunk)


def _has_body(definition: Definition) -> bool:
    return definition.kind not in DATA_KINDS and definition.kind != "signature"


def _stands_alone(definition: Definition) -> bool:
    """Whether it deserves chunks of its own."""
    return _has_body(definition) or definition.last - definition.first + 1 >= _MIN_VALUE_LINES
