"""Cutting a file into chunks that together hold every line."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate

from .facts import CONTAINER_KINDS, DATA_KINDS, Definition

WINDOW_CHARS = 3_000
WINDOW_LINES = 80
WINDOW_OVERLAP = 8
LONGEST_DEFINITION_CHARS = 6_000
_SHORTEST_VALUE_LINES = 5
# Definitions that lie deeper get no chunks of their own.
_DEEPEST = 40
_WORD = re.compile(r"\w")


@dataclass(slots=True)
class Chunk:
    """Lines count from 1 and include both ends. The symbol's lines may lie within the chunk's, or around them."""

    first: int
    last: int
    symbol: str = ""
    symbol_first: int = 0
    symbol_last: int = 0
    defines: list[str] = field(default_factory=list)


def chunk_lines(lines: list[str]) -> list[Chunk]:
    """Overlapping windows, for text whose structure is not known."""
    return [Chunk(first, last) for first, last in _Lines(lines).windows(1, len(lines), WINDOW_OVERLAP)]


def chunk_definitions(lines: list[str], definitions: list[Definition]) -> list[Chunk]:
    cutter = _Cutter(lines, definitions)
    cutter.cut(1, len(lines), None)
    return cutter.chunks or chunk_lines(lines)


class _Lines:
    def __init__(self, lines: list[str]) -> None:
        self._chars_through = [0, *accumulate(map(len, lines))]

    def size(self, first: int, last: int) -> int:
        return self._chars_through[last] - self._chars_through[first - 1]

    def windows(self, first: int, last: int, overlap: int = 0) -> list[tuple[int, int]]:
        spans = []
        while first <= last:
            fitting = bisect_right(self._chars_through, self._chars_through[first - 1] + WINDOW_CHARS) - 1
            end = min(max(fitting, first), first + WINDOW_LINES - 1, last)
            spans.append((first, end))
            first = end + 1 - (min(overlap, (end - first + 1) // 4) if end < last else 0)
        return spans


class _Cutter:
    def __init__(self, lines: list[str], definitions: list[Definition]) -> None:
        self.chunks: list[Chunk] = []
        self._members: dict[int, list[Definition]] = defaultdict(list)
        self._too_deep: set[int] = set()
        # For each definition, its depth and the one that lists its members: itself, unless it lies too deep.
        places: dict[int, tuple[int, Definition | None]] = {-1: (0, None)}
        for number, each in enumerate(definitions):
            depth, holder = places[each.parent]
            places[number] = depth + 1, each if depth < _DEEPEST else holder
            if depth >= _DEEPEST:
                self._too_deep.add(id(each))
            if each.kind != "attribute":  # One may lie inside a method of its class.
                self._members[id(holder)].append(each)
        self._lines = lines
        self._sizes = _Lines(lines)

    def cut(self, first: int, last: int, owner: Definition | None) -> None:
        """Give each member that stands alone its own chunks, and the lines between them to `owner`."""
        loose = [(first, owner.name)] if owner and owner.kind not in ("extension", "section") else []
        for member in _joined_overloads(self._members[id(owner)]):
            if id(member) in self._too_deep:
                loose.append((max(first, member.first), member.name))
                continue
            if member.last < first or (member.first < first and self.chunks):
                # It shares a line with the definition before it.
                self.chunks[-1].defines.append(member.name)
                if member.last <= first:
                    continue
            if not _stands_alone(member):
                loose += [(member.last, each.name) for each in (member, *self._members[id(member)])]
                continue
            start = max(first, member.first)
            self._fill(first, start - 1, owner, loose)
            self._cut_definition(start, member)
            first, loose = member.last + 1, []
        self._fill(first, last, owner, loose)

    def _cut_definition(self, first: int, definition: Definition) -> None:
        is_long = self._sizes.size(first, definition.last) > LONGEST_DEFINITION_CHARS
        members = self._members[id(definition)]
        has_methods = definition.kind in CONTAINER_KINDS and any(map(_is_block, members))
        if is_long or has_methods:
            self.cut(first, definition.last, definition)
        else:
            names = [each.name for each in (definition, *members) if each.kind != "section"]
            self._add(first, definition.last, definition, names)

    def _fill(self, first: int, last: int, owner: Definition | None, loose: list[tuple[int, str]]) -> None:
        if first > last:
            if loose and self.chunks:
                self.chunks[-1].defines += [name for _, name in loose]
            return
        if not any(map(_WORD.search, self._lines[first - 1 : last])):
            # Blank lines and closing brackets join the chunk before them, or else the next one.
            if self.chunks:
                self.chunks[-1].last = last
            return
        taken = 0
        for start, end in self._sizes.windows(first, last):
            upto = bisect_right(loose, end, lo=taken, key=lambda entry: entry[0])
            self._add(start, end, owner, [name for _, name in loose[taken:upto]])
            taken = upto

    def _add(self, first: int, last: int, definition: Definition | None, names: list[str]) -> None:
        first = first if self.chunks else 1
        if definition is None or definition.kind == "module":
            self.chunks.append(Chunk(first, last, defines=names))
        else:
            self.chunks.append(Chunk(first, last, definition.symbol, definition.first, definition.last, names))


def _is_block(definition: Definition) -> bool:
    return definition.kind not in DATA_KINDS and definition.kind != "signature"


def _stands_alone(definition: Definition) -> bool:
    return _is_block(definition) or definition.last - definition.first + 1 >= _SHORTEST_VALUE_LINES


def _joined_overloads(members: list[Definition]) -> list[Definition]:
    """A run of signatures belongs to the function of the same name that follows it."""
    joined: list[Definition] = []
    for member in members:
        if joined and joined[-1].kind == "signature" and joined[-1].name == member.name:
            member.first = joined.pop().first
        joined.append(member)
    return joined
