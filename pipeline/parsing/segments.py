"""The parts of a file whose references are worked out one by one."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from ..languages import Language
from .facts import FileFacts


class Segment(NamedTuple):
    start: int
    end: int
    # The numbers of the definitions in it.
    definitions: range
    # The file's, but with only this segment's calls, so that no segment costs more in a longer file.
    facts: FileFacts


class Segments:
    """A file, cut before and after each function if its language's `functions_stand_alone`. Otherwise it has one."""

    def __init__(self, language: Language, facts: FileFacts, size: int) -> None:
        self._facts = facts
        self._cuts = [0, *(_function_bounds(facts) if language.functions_stand_alone else ()), size]
        self._calls: dict[int, array[int]] = defaultdict(lambda: array("I"))
        calls = facts.offsets("call")
        for call in zip(calls[::2], calls[1::2], strict=True) if len(self) > 1 else ():
            self._calls[self.number_at(call[0])].extend(call)

    def __len__(self) -> int:
        return len(self._cuts) - 1

    def __getitem__(self, number: int) -> Segment:
        start, end = self._cuts[number], self._cuts[number + 1]
        facts = self._facts
        if len(self) == 1:
            return Segment(start, end, range(len(facts.definitions)), facts)
        definitions = range(self.first_definition(number), self.first_definition(number + 1))
        marks = facts.marks | {"call": self._calls[number].tobytes()}
        return Segment(start, end, definitions, replace(facts, marks=marks))

    def number_at(self, offset: int) -> int:
        return bisect_right(self._cuts, offset, 1, len(self)) - 1

    def first_definition(self, number: int) -> int:
        return bisect_left(self._facts.definitions, self._cuts[number], key=attrgetter("start"))


def _function_bounds(facts: FileFacts) -> list[int]:
    """The start and end of each function that is inside no other definition."""
    bounds = []
    covered_to = 0
    for each in facts.definitions:
        if each.kind == "function" and each.start >= covered_to:
            bounds += (each.start, each.end)
        covered_to = max(covered_to, each.end)
    return bounds
