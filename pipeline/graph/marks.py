"""A file's text with the marks that its query made, and look-ups by offset."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import accumulate

from ..parsing import FileFacts, Span

_WORD_BYTES = frozenset(b for b in range(128) if chr(b).isalnum() or chr(b) == "_")
_BLOCK_BYTES = 4096
_WORD = re.compile(rb"[$@]*[\w$\x80-\xff]*[?!]?")


class MarkedText:
    """A file's code and marks. The kinds of mark are listed in parsing/facts.py.

    Tables are built when first needed, so that no look-up costs more in a file with more marks.
    """

    def __init__(self, code: bytes, read_facts: Callable[[], FileFacts]) -> None:
        self.code = code
        self._read_facts = read_facts
        self._marks: dict[str, dict[int, int]] = {}
        self._sorted_starts: dict[str, list[int]] = {}
        self._lines_before_block = [0]

    @cached_property
    def facts(self) -> FileFacts:
        return self._read_facts()

    def word_at(self, offset: int) -> str:
        """The name that begins at an offset."""
        word = _WORD.match(self.code, offset)
        return word[0].decode(errors="replace") if word else ""

    def text(self, start: int, end: int) -> str:
        return self.code[start:end].decode(errors="replace")

    def line_of(self, offset: int) -> int:
        """The number of the line that holds the offset, from 1."""
        block = offset // _BLOCK_BYTES
        before = self._lines_before_block
        # They are counted only as far as is needed, and into a new list, since other threads may be reading this one.
        if block >= len(before):
            starts = range((len(before) - 1) * _BLOCK_BYTES, block * _BLOCK_BYTES, _BLOCK_BYTES)
            counts = (self.code.count(b"\n", start, start + _BLOCK_BYTES) for start in starts)
            before = self._lines_before_block = [*before[:-1], *accumulate(counts, initial=before[-1])]
        return before[block] + self.code.count(b"\n", block * _BLOCK_BYTES, offset) + 1

    def holds_text(self, text: str) -> bool:
        return text.encode() in self.code

    def occurrences(self, name: str, start: int = 0, end: int | None = None) -> Iterator[int]:
        """The offsets at which the name stands as a whole word, in code or not."""
        code = self.code
        word = name.encode()
        at = code.find(word, start, end) if word else -1
        while at >= 0:
            after = at + len(word)
            before = code[at - 1] if at else 0
            following = code[after] if after < len(code) else 0
            is_apart = before not in _WORD_BYTES and following not in _WORD_BYTES
            if is_apart and ((before < 128 and following < 128) or not self._is_beside_a_letter(at, after)):
                yield at
            at = code.find(word, after, end)

    def _is_beside_a_letter(self, start: int, end: int) -> bool:
        """Whether a character of a word, in any script, stands just before or after a span."""
        before = self.code[max(0, start - 4) : start].decode(errors="ignore")[-1:]
        after = self.code[end : end + 4].decode(errors="ignore")[:1]
        return any(unicodedata.category(each).startswith(("L", "M", "Nd", "Nl", "Pc")) for each in before + after)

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
