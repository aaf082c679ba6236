"""What the scanners share: a file's code with its comments and strings blanked, and its brackets paired."""

import re
from collections.abc import Iterator

from ..matches import Match, Span
from ..rewriting import spaces

_BRACKET = re.compile(rb"[(){}\[\]]")
_OPENING = {b")": b"(", b"}": b"{", b"]": b"["}
_ITEM_TOKEN = re.compile(rb"[({\[,;]")


def blank(text: bytearray, start: int, end: int) -> None:
    """Replace a run of the text by spaces, and keep its lines."""
    text[start:end] = spaces(text[start:end])


def span_of(found: re.Match[bytes], group: str | int = 0) -> Span:
    return Span(*found.span(group))


class Code:
    """A text in which every bracket and word is code. A string keeps its first byte, to show where it stood."""

    def __init__(self, source: bytes, comments_and_strings: list[Match]) -> None:
        text = bytearray(source)
        for match in comments_and_strings:
            for kind, span in match.items():
                blank(text, span.start, span.end)
                if kind == "text" and span.end > span.start:
                    text[span.start] = ord("'")
        self.text = bytes(text)
        self._ends: dict[int, int] = {}
        unclosed: dict[bytes, list[int]] = {opening: [] for opening in _OPENING.values()}
        for bracket in _BRACKET.finditer(self.text):
            if bracket[0] in unclosed:
                unclosed[bracket[0]].append(bracket.start())
            elif starts := unclosed[_OPENING[bracket[0]]]:
                self._ends[starts.pop()] = bracket.end()

    def after(self, opening: int) -> int:
        """The offset after the bracket that closes this one. If none does, the offset after this one."""
        return self._ends.get(opening, opening + 1)

    def outside_brackets(self, pattern: re.Pattern[bytes], start: int, end: int) -> Iterator[re.Match[bytes]]:
        """The pattern's matches that are in no inner brackets. It must also match every opening bracket."""
        while found := pattern.search(self.text, start, end):
            if found[0] in b"({[":
                start = self.after(found.start())
            else:
                start = found.end()
                yield found

    def items(self, opening: int) -> Iterator[Span]:
        """What the commas part inside a pair of brackets, up to any semicolon."""
        start = opening + 1
        end = self.after(opening) - 1
        for separator in self.outside_brackets(_ITEM_TOKEN, start, end):
            yield Span(start, separator.start())
            if separator[0] == b";":
                return
            start = separator.end()
        if start < end:
            yield Span(start, end)

    def trimmed(self, start: int, end: int) -> Span:
        """The span, without the space and comments at its end."""
        return Span(start, start + len(self.text[start:end].rstrip()))
