"""Spans that lie inside each other, and finding the innermost at an offset."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Generic, TypeVar

# A start and an end offset. The end is not included.
Span = tuple[int, int]

T = TypeVar("T")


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
        return self._items[bisect_right(self._offsets, offset) - 1]
