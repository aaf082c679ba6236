"""Memoization for questions that ask further questions, and that may form a cycle."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

_MAX_LEVELS = 64

T = TypeVar("T")


@dataclass(slots=True)
class _Question:
    key: Hashable
    # How many levels of questions its answer has taken, its own included.
    levels: int = 1


class Memo:
    """Gives each question the answer that it would get if it were the first to be asked.

    A question has no answer where it asks itself, or lies too deep. A longer cycle runs on until it is too deep.
    So an answer depends only on the question and on the levels left to it, and one that was truncated is used
    again only with as many levels left.
    """

    def __init__(self, on_compute: Callable[[], None]) -> None:
        self._on_compute = on_compute
        # Each complete answer, with the levels that it took.
        self._complete: dict[Hashable, tuple[Any, int]] = {}
        # By the question and the levels that were left to it.
        self._truncated: dict[tuple[Hashable, int], Any] = {}
        self._stack = [_Question(None)]

    def answer(self, key: Hashable, compute: Callable[[], T]) -> T | None:
        """The answer to the question that `key` identifies, computed if need be."""
        asker = self._stack[-1]
        if key == asker.key:
            return None
        levels_left = _MAX_LEVELS + 1 - len(self._stack)
        known = self._complete.get(key)
        if known is not None and known[1] <= levels_left:
            answer, levels = known
        else:
            answer, levels = self._compute(key, compute, levels_left)
        asker.levels = max(asker.levels, levels + 1)
        return answer

    def _compute(self, key: Hashable, compute: Callable[[], T], levels_left: int) -> tuple[T | None, int]:
        """The answer, and the levels that it took: more than were left, if it was truncated."""
        if levels_left == 0 or (key, levels_left) in self._truncated:
            return self._truncated.get((key, levels_left)), levels_left + 1
        self._on_compute()
        question = _Question(key)
        self._stack.append(question)
        try:
            answer = compute()
        finally:
            self._stack.pop()
        if question.levels > levels_left:
            self._truncated[key, levels_left] = answer
        else:
            self._complete[key] = answer, question.levels
        return answer, question.levels
