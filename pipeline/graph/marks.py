"""A file's text with the marks that its query made, and look-ups by offset."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import Generic, TypeVar

from ..parsing import FileFacts

# A start and an end offset. The end is not included.
Span = tuple[int, int]

WORD_BYTES = frozenset(b for b in range(256) if b > 127 or chr(b).isalnum() or chr(b) == "_")
_BLOCK_BYTES = 4096
_FIRST_WORD = re.compile(rb"[$@]*[\w\x80-\xff]*")

T = TypeVar("T")


class MarkedText:
    """A file's code and marks. The kinds of mark are listed in parsing/facts.py.

    Tables are built when first needed, so that no look-up costs more in a file with more marks.
    """

    def __init__(self, code: bytes, facts: FileFacts) -> None:
        self.code = code
        self.facts = facts
        self._marks: dict[str, dict[int, int]] = {}
        self._sorted_starts: dict[str, list[int]] = {}
        self._starts_by_word: dict[str, dict[bytes, list[int]]] = {}
        self._starts_by_name: dict[tuple[str, str], list[int]] = {}

    def text(self, start: int, end: int) -> str:
        return self.code[start:end].decode(errors="replace")

    def line_of(self, offset: int) -> int:
        """The number of the line that holds the offset, from 1."""
        block = offset // _BLOCK_BYTES
        return self._lines_before_block[block] + self.code.count(b"\n", block * _BLOCK_BYTES, offset) + 1

    @cached_property
    def _lines_before_block(self) -> list[int]:
        blocks = range(0, len(self.code) + 1, _BLOCK_BYTES)
        return [0, *accumulate(self.code.count(b"\n", start, start + _BLOCK_BYTES) for start in blocks)]

    def occurrences(self, name: str, start: int = 0, end: int | None = None) -> Iterator[int]:
        """The offsets at which the name stands as a whole word, in code or not."""
        code = self.code
        word = name.encode()
        at = code.find(word, start, end) if word else -1
        while at >= 0:
            after = at + len(word)
            if (at == 0 or code[at - 1] not in WORD_BYTES) and (after == len(code) or code[after] not in WORD_BYTES):
                yield at
            at = code.find(word, after, end)

    def marks(self, kind: str) -> dict[int, int]:
        """The end of each mark of a kind, by its start."""
        if kind not in self._marks:
            offsets = self.facts.offsets(kind)
            self._marks[kind] = dict(zip(offsets[::2], offsets[1::2], strict=True))
        return self._marks[kind]

    def _starts(self, kind: str) -> list[int]:
        if kind not in self._sorted_starts:
            self._sorted_starts[kind] = sorted(self.marks(kind))
        return self._sorted_starts[kind]

    def marks_within(self, kind: str, start: int, end: int) -> list[Span]:
        """The marks of a kind that start between two offsets, in order."""
        starts = self._starts(kind)
        ends = self.marks(kind)
        return [(each, ends[each]) for each in starts[bisect_left(starts, start) : bisect_left(starts, end)]]

    def mark_around(self, kind: str, offset: int) -> Span | None:
        """The mark of a kind that holds the offset."""
        starts = self._starts(kind)
        position = bisect_right(starts, offset) - 1
        if position < 0:
            return None
        start = starts[position]
        end = self.marks(kind)[start]
        return (start, end) if offset < end else None

    def marks_of(self, kind: str, name: str) -> list[int]:
        """The starts of the marks of a kind that begin with the name, in order."""
        if kind not in self._starts_by_word:
            by_word = defaultdict(list)
            for at in self._starts(kind):
                by_word[_first_word(self.code, at)].append(at)
            self._starts_by_word[kind] = by_word
        word = name.encode()
        starts = self._starts_by_word[kind].get(_first_word(word, 0))
        if not starts:
            return []
        if (kind, name) not in self._starts_by_name:
            self._starts_by_name[kind, name] = [at for at in starts if at in self.occurrences(name, at, at + len(word))]
        return self._starts_by_name[kind, name]

    def is_text(self, offset: int) -> bool:
        """Whether the offset is in a string or a comment."""
        starts, ends = self._texts
        position = bisect_right(starts, offset) - 1
        return position >= 0 and offset < ends[position]

    @cached_property
    def _texts(self) -> tuple[memoryview, memoryview]:
        # There are too many of these to sort, but they are stored in order.
        offsets = self.facts.offsets("text")
        return offsets[::2], offsets[1::2]

    def is_in_import(self, offset: int) -> bool:
        return self.mark_around("import", offset) is not None

    @cached_property
    def declared_types(self) -> dict[int, Span]:
        """The span of each variable's declared type, by the start of the variable's name."""
        offsets = self.facts.offsets("declared")
        types = zip(offsets[1::3], offsets[2::3], strict=True)
        return dict(zip(offsets[::3], types, strict=True))


def _first_word(code: bytes, at: int) -> bytes:
    word = _FIRST_WORD.match(code, at)
    return word[0] if word else b""


class Nesting(Generic[T]):
    """Finds the innermost of many nested items at an offset, in time that does not grow with their depth."""

    def __init__(self, items: Iterable[tuple[Span, T]]) -> None:
        """The items must come in order of their starts, an outer one before those inside it."""
        # From each offset to the next, one item is the innermost.
        self._offsets: list[int] = [0]
        self._items: list[T | None] = [None]
        self._open: list[tuple[int, T]] = []
        # The item directly around each item.
        self.outer: dict[T, T | None] = {}
        for (start, end), item in items:
            self._close_up_to(start)
            self.outer[item] = self._items[-1]
            self._open.append((end, item))
            self._offsets.append(start)
            self._items.append(item)
        self._close_up_to(float("inf"))

    def _close_up_to(self, offset: float) -> None:
        while self._open and self._open[-1][0] <= offset:
            end, _ = self._open.pop()
            self._offsets.append(max(end, self._offsets[-1]))
            self._items.append(self._open[-1][1] if self._open else None)

    def at(self, offset: int) -> T | None:
        """The innermost item that holds the offset."""
        return self._items[max(0, bisect_right(self._offsets, offset) - 1)]
