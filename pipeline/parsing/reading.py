"""Gives the matches of a language's `read_matches` the shape of a query's, so that facts are collected in one way."""

import re
from bisect import bisect_right
from typing import NamedTuple

from ..languages import Match, Span


class SpanNode:
    """A span, with as much of a syntax node's interface as collecting facts needs."""

    __slots__ = ("_line_starts", "byte_range", "end_byte", "start_byte", "stated_text")
    type = ""

    def __init__(self, span: Span, line_starts: list[int]) -> None:
        self.start_byte, self.end_byte, self.stated_text = span
        self.byte_range = span[:2]
        self._line_starts = line_starts

    @property
    def start_point(self) -> tuple[int, int]:
        return self._point(self.start_byte)

    @property
    def end_point(self) -> tuple[int, int]:
        return self._point(self.end_byte)

    def _point(self, offset: int) -> tuple[int, int]:
        row = bisect_right(self._line_starts, offset) - 1
        return row, offset - self._line_starts[row]


class Reading(NamedTuple):
    """Stands for a syntax tree's root."""

    matches: list[tuple[int, dict[str, list[SpanNode]]]]
    # A reader does its own recovering.
    has_error: bool = False


def reading_of(matches: list[Match], source: bytes, patterns: dict[str, int]) -> Reading:
    """Put matches in the file's order. Lone captures of one name count as one pattern, and the rest as another."""
    line_starts = [0, *(newline.end() for newline in re.finditer(rb"\n", source))]
    numbered = []
    for match in sorted(matches, key=lambda each: min(each.values()).start):
        pattern = patterns.setdefault(next(iter(match)), len(patterns) + 1) if len(match) == 1 else 0
        numbered.append((pattern, {name: [SpanNode(span, line_starts)] for name, span in match.items()}))
    return Reading(numbered)
