"""A file's references, worked out only as far as a question needs them."""

import threading
from array import array
from collections.abc import Iterator

from ..languages import Language
from .expressions import Declaration, ExpressionReader, ExpressionTable, FileReferences, Place
from .facts import FileFacts
from .references import references_within
from .segments import Segments

# Every table begins with the row of the unknown expression.
_FIRST_ROW = FileReferences().expressions


class PartialReferences(ExpressionReader):
    """Stands for the `FileReferences` that no worker has stored yet, in a language whose `functions_stand_alone`.

    A segment is parsed when it is first asked about, and continues the numbering of those that were parsed before it.
    The tables only grow, so any thread may read them.
    """

    def __init__(self, language: Language, source: bytes, facts: FileFacts) -> None:
        self._language = language
        self._source = source
        self._facts = facts
        self._segments = Segments(language, facts, len(source))
        self._parsed: dict[int, FileReferences] = {}
        self._lock = threading.Lock()
        self.words: list[str] = []
        self._expressions = array("i", _FIRST_ROW)
        self._slots = array("i")
        self.parsed_bytes = 0

    def place_at(self, offset: int) -> Place | None:
        return self._around(offset).place_at(offset)

    def places_within(self, start: int, end: int) -> Iterator[tuple[int, Place]]:
        for number in range(self._segments.number_at(start), self._segments.number_at(end - 1) + 1):
            yield from self._of_segment(number).places_within(start, end)

    def declaration(self, definition: int) -> Declaration:
        number = self._segments.number_at(self._facts.definitions[definition].start)
        return self._of_segment(number).declaration(definition - self._segments.first_definition(number))

    def alias_given_to(self, offset: int) -> int | None:
        return self._around(offset).alias_given_to(offset)

    def is_alias(self, offset: int) -> bool:
        return self._around(offset).is_alias(offset)

    def _around(self, offset: int) -> FileReferences:
        return self._of_segment(self._segments.number_at(offset))

    def _of_segment(self, number: int) -> FileReferences:
        with self._lock:
            if number not in self._parsed:
                self._parsed[number] = self._parse(number)
            return self._parsed[number]

    def _parse(self, number: int) -> FileReferences:
        segment = self._segments[number]
        table = ExpressionTable(len(self._expressions) // 4, len(self.words), len(self._slots))
        found = references_within(self._language, self._source, [segment], table)
        self.parsed_bytes += segment.end - segment.start
        self.words += found.words
        self._expressions.frombytes(found.expressions[len(_FIRST_ROW) :])
        self._slots.frombytes(found.slots)
        found.words, found.expressions, found.slots = [], b"", b""
        return found
