"""A file's references, worked out only as far as a question needs them."""

import threading
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter

from msgspec.structs import replace

from ..languages import Language
from .expressions import Declaration, Expression, ExpressionTable, FileReferences, Place, items_of
from .facts import FileFacts
from .references import extract_references_within


class PartialReferences:
    """Stands for the `FileReferences` that no worker has stored yet, in a language whose `functions_stand_alone`.

    The file is cut before and after each function, and a section is parsed when it is first asked about. Each
    continues the numbering of those that were parsed before it. The tables only grow, so any thread may read them.
    """

    def __init__(self, language: Language, source: bytes, facts: FileFacts) -> None:
        self._language = language
        self._source = source
        self._facts = facts
        self._cuts = _cuts(facts, len(source))
        # The marks of each section's calls, so that no section costs more in a longer file.
        self._calls: dict[int, array[int]] = defaultdict(lambda: array("I"))
        calls = facts.offsets("call")
        for call in zip(calls[::2], calls[1::2], strict=True):
            self._calls[self._section_at(call[0])].extend(call)
        self._sections: dict[int, FileReferences] = {}
        self._lock = threading.Lock()
        self.words: list[str] = []
        self._expressions = array("i", FileReferences().expressions)
        self._slots = array("i")
        self.parsed_bytes = 0

    def expression(self, number: int) -> Expression:
        table = self._expressions
        at = 4 * number
        return table[at], table[at + 1], table[at + 2], table[at + 3]

    def items(self, number: int) -> Iterator[int]:
        return items_of(self.expression, number)

    def slot(self, number: int) -> int:
        return self._slots[number]

    def place_at(self, offset: int) -> Place | None:
        return self._section(self._section_at(offset)).place_at(offset)

    def places_within(self, start: int, end: int) -> Iterator[tuple[int, Place]]:
        for number in range(self._section_at(start), self._section_at(end - 1) + 1):
            yield from self._section(number).places_within(start, end)

    def declaration(self, definition: int) -> Declaration:
        number = self._section_at(self._facts.definitions[definition].start)
        return self._section(number).declaration(definition - self._first_definition(number))

    def alias_given_to(self, offset: int) -> int | None:
        return self._section(self._section_at(offset)).alias_given_to(offset)

    def is_alias(self, offset: int) -> bool:
        return self._section(self._section_at(offset)).is_alias(offset)

    def _section_at(self, offset: int) -> int:
        return bisect_right(self._cuts, offset, 1, len(self._cuts) - 1) - 1

    def _first_definition(self, section: int) -> int:
        return bisect_left(self._facts.definitions, self._cuts[section], key=attrgetter("start"))

    def _section(self, number: int) -> FileReferences:
        with self._lock:
            if number not in self._sections:
                self._sections[number] = self._parse(number)
            return self._sections[number]

    def _parse(self, number: int) -> FileReferences:
        start, end = self._cuts[number : number + 2]
        definitions = range(self._first_definition(number), self._first_definition(number + 1))
        table = ExpressionTable(len(self._expressions) // 4, len(self.words), len(self._slots))
        facts = replace(self._facts, marks=self._facts.marks | {"call": self._calls[number].tobytes()})
        section = extract_references_within(self._language, self._source, facts, (start, end), definitions, table)
        self.parsed_bytes += end - start
        self.words += section.words
        self._expressions.frombytes(section.expressions[len(FileReferences().expressions) :])
        self._slots.frombytes(section.slots)
        section.words, section.expressions, section.slots = [], b"", b""
        return section


def _cuts(facts: FileFacts, size: int) -> list[int]:
    """Where each section starts, and where the last one ends."""
    cuts = [0]
    covered_to = 0
    for each in facts.definitions:
        if each.kind == "function" and each.start >= covered_to:
            cuts += (each.start, each.end)
        covered_to = max(covered_to, each.end)
    return [*cuts, size]
