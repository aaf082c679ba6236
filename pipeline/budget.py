"""Cutting text to a size. Every reply, snippet and delivery that has a limit counts against a `Budget`."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")

# No tokenizer is at hand for the editor's model, so tokens are estimated from characters.
CHARS_PER_TOKEN = 4


class Budget:
    """An amount that is spent piece by piece. It counts characters, unless the caller measures in something else."""

    def __init__(self, size: int) -> None:
        self.left = size

    @classmethod
    def of_tokens(cls, tokens: int) -> "Budget":
        """A budget of the characters that make about this many tokens."""
        return cls(tokens * CHARS_PER_TOKEN)

    def fits(self, cost: int) -> bool:
        return cost <= self.left

    def spend(self, cost: int) -> None:
        """Spend the cost whether or not it fits, so that `left` may become negative."""
        self.left -= cost

    def try_spend(self, cost: int) -> bool:
        """Spend the cost if it fits, and say whether it did."""
        if cost > self.left:
            return False
        self.left -= cost
        return True

    def take(
        self, items: Iterable[T], *, cost: Callable[[Any], int] = len, separator: int = 0, at_least: int = 0
    ) -> list[T]:
        """Spend on the leading items, and return them. It stops at the first that does not fit.

        Each item costs `separator` more, for what joins it to the next. The first `at_least` are taken in any case.
        """
        taken: list[T] = []
        for item in items:
            price = cost(item) + separator
            if price > self.left and len(taken) >= at_least:
                break
            self.left -= price
            taken.append(item)
        return taken
