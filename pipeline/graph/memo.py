"""Remembering the answers to questions that ask further questions, and that may go round in a circle."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

_DEEPEST = 32

T = TypeVar("T")


@dataclass(slots=True)
class _Question:
    key: Hashable
    # How many levels its answer has taken, its own included.
    levels: int = 1


class Memo:
    """Gives each question the answer that it would get if it were the first to be asked.

    A question has no answer where it asks itself, or lies too deep. A longer circle runs on until it is too deep.
    So an answer depends only on the question and on the levels left to it, and one that was cut short is used
    again only with as many levels left.
    """

    def __init__(self) -> None:
        self._whole: dict[Hashable, tuple[Any, int]] = {}
        self._cut_short: dict[tuple[Hashable, int], Any] = {}
        self._open = [_Question(None)]

    def answer(self, key: Hashable, compute: Callable[[], T]) -> T | None:
        asker, levels_left = self._open[-1], _DEEPEST + 1 - len(self._open)
        if key == asker.key:
            return None
        answer, levels = self._whole.get(key) or (None, levels_left + 1)
        if levels > levels_left:
            answer, levels = self._within(levels_left, key, compute)
        asker.levels = max(asker.levels, levels + 1)
        return answer

    def _within(self, levels_left: int, key: Hashable, compute: Callable[[], T]) -> tuple[T | None, int]:
        """The answer, and the levels that it took: more than were left, if it was cut short."""
        if levels_left == 0 or (key, levels_left) in self._cut_short:
            return self._cut_short.get((key, levels_left)), levels_left + 1
        self._open.append(question := _Question(key))
        try:
            answer = compute()
        finally:
            self._open.pop()
        if question.levels > levels_left:
            self._cut_short[key, levels_left] = answer
        else:
            self._whole[key] = answer, question.levels
        return answer, question.levels
