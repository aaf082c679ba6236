"""One published file, with its facts arranged for look-up."""

import posixpath
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from ..parsing.facts import CLASS_KINDS, CONTAINER_KINDS, Definition, Facts
from ..parsing.languages import Language

WORD_BYTES = frozenset(b for b in range(256) if b > 127 or chr(b).isalnum() or chr(b) == "_")
_BLOCK_BYTES = 4096

Span = tuple[int, int]


class Source:
    def __init__(self, file: int, path: str, language: Language, code: bytes, facts: Facts) -> None:
        self.id = file
        self.path = path
        self.folder = posixpath.dirname(path)
        self.language = language
        self.code = code
        self.facts = facts
        self._marks: dict[str, dict[int, int]] = {}
        self._sorted_starts: dict[str, list[int]] = {}

    def text(self, start: int, end: int) -> str:
        return self.code[start:end].decode(errors="replace")

    def line_of(self, offset: int) -> int:
        block = offset // _BLOCK_BYTES
        return self._lines_before[block] + self.code.count(b"\n", block * _BLOCK_BYTES, offset) + 1

    @cached_property
    def _lines_before(self) -> list[int]:
        blocks = range(0, len(self.code) + 1, _BLOCK_BYTES)
        return [0, *accumulate(self.code.count(b"\n", start, start + _BLOCK_BYTES) for start in blocks)]

    def marks(self, kind: str) -> dict[int, int]:
        """Each mark's end, by its start."""
        if kind not in self._marks:
            numbers = memoryview(self.facts.marks.get(kind, b"")).cast("I")
            self._marks[kind] = dict(zip(numbers[::2], numbers[1::2], strict=True))
        return self._marks[kind]

    def _starts(self, kind: str) -> list[int]:
        if kind not in self._sorted_starts:
            self._sorted_starts[kind] = sorted(self.marks(kind))
        return self._sorted_starts[kind]

    def marks_within(self, kind: str, start: int, end: int) -> list[Span]:
        starts, ends = self._starts(kind), self.marks(kind)
        return [(each, ends[each]) for each in starts[bisect_right(starts, start - 1) : bisect_right(starts, end - 1)]]

    def mark_around(self, kind: str, offset: int) -> Span | None:
        starts = self._starts(kind)
        position = bisect_right(starts, offset) - 1
        if position >= 0 and offset < (end := self.marks(kind)[starts[position]]):
            return starts[position], end
        return None

    def is_text(self, offset: int) -> bool:
        """In a string or a comment. There are too many of these to sort, but they are stored in order."""
        starts, ends = self._texts
        position = bisect_right(starts, offset) - 1
        return position >= 0 and offset < ends[position]

    @cached_property
    def _texts(self) -> tuple[memoryview, memoryview]:
        numbers = memoryview(self.facts.marks.get("text", b"")).cast("I")
        return numbers[::2], numbers[1::2]

    @cached_property
    def declared_types(self) -> dict[int, Span]:
        """By the start of the variable's name."""
        numbers = memoryview(self.facts.marks.get("declared", b"")).cast("I")
        return dict(zip(numbers[::3], zip(numbers[1::3], numbers[2::3], strict=True), strict=True))

    def occurrences(self, name: str, start: int = 0, end: int | None = None) -> Iterator[int]:
        """Where the name stands as a whole word, in code or not."""
        code, word = self.code, name.encode()
        at = code.find(word, start, end) if word else -1
        while at >= 0:
            after = at + len(word)
            if (at == 0 or code[at - 1] not in WORD_BYTES) and (after == len(code) or code[after] not in WORD_BYTES):
                yield at
            at = code.find(word, after, end)

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number, definition in enumerate(self.facts.definitions):
            numbers[definition.name].append(number)
        return numbers

    @property
    def names(self) -> Iterable[str]:
        return self._by_name.keys()

    def is_in_import(self, offset: int) -> bool:
        return self.mark_around("import", offset) is not None

    def named(self, name: str) -> list["Symbol"]:
        return [Symbol(self, number) for number in self._by_name.get(name, ())]

    def symbols(self) -> list["Symbol"]:
        return [Symbol(self, number) for number in range(len(self.facts.definitions))]

    def symbol_around(self, offset: int) -> "Symbol | None":
        definitions = self.facts.definitions
        number = bisect_right(definitions, offset, key=lambda each: each.start) - 1
        while number >= 0 and definitions[number].kind == "attribute":
            number -= 1
        while number >= 0 and offset >= definitions[number].end:
            number = definitions[number].parent
        return Symbol(self, number) if number >= 0 else None

    def symbol_on_line(self, line: int) -> "Symbol | None":
        """The innermost definition there, its comments and decorators included."""
        holding = [
            (each.last - each.first, -number)
            for number, each in enumerate(self.facts.definitions)
            if each.first <= line <= each.last and each.kind != "attribute"
        ]
        return Symbol(self, -min(holding)[1]) if holding else None

    def scopes_around(self, offset: int) -> list[tuple[Span, "Symbol | None"]]:
        """Innermost first, without the file itself. A function with no name has no symbol."""
        found: list[tuple[Span, Symbol | None]] = [
            (span, None) for span in self.marks("scope").items() if span[0] <= offset < span[1]
        ]
        symbol = self.symbol_around(offset)
        while symbol is not None:
            definition = symbol.definition
            if definition.kind != "value":
                # `f = () => {}` is one scope, though the function with no name is marked too.
                is_function = definition.kind not in CONTAINER_KINDS
                found = [each for each in found if each[1] or each[0][1] != definition.end or not is_function]
                found.append(((definition.start, definition.end), symbol))
            symbol = symbol.parent
        return sorted(found, key=lambda each: each[0][1] - each[0][0])

    @cached_property
    def package(self) -> str:
        """Go's packages are folders. Elsewhere a file says which it is in."""
        if self.language.name == "go":
            return self.folder
        return ".".join(dotted(self.text(*span)) for span in sorted(self.marks("package").items()))


def dotted(name: str) -> str:
    return re.sub(r"::|\\|#|->", ".", name).strip(".")


class Symbol(NamedTuple):
    source: Source
    number: int

    @property
    def definition(self) -> Definition:
        return self.source.facts.definitions[self.number]

    @property
    def parent(self) -> "Symbol | None":
        parent = self.definition.parent
        return Symbol(self.source, parent) if parent >= 0 else None

    @property
    def is_class(self) -> bool:
        return self.definition.kind in CLASS_KINDS

    @property
    def is_member(self) -> bool:
        parent = self.parent
        return parent.is_class or parent.definition.kind == "value" if parent else bool(self.definition.owner)

    @property
    def line(self) -> int:
        return self.source.line_of(self.definition.name_at)

    @property
    def kind(self) -> str:
        kind = self.definition.kind
        return "method" if kind in ("function", "signature") and self.is_member else kind

    @property
    def namespace(self) -> str:
        """The package and the containers that it is in, dotted."""
        parent, owner = self.parent, self.definition.owner
        outer = parent.full_name if parent else self.source.package
        is_stated = owner and not (parent and parent.definition.name == owner)
        return f"{outer}.{owner}".lstrip(".") if is_stated else outer

    @property
    def full_name(self) -> str:
        namespace = self.namespace
        return f"{namespace}.{self.definition.name}" if namespace else self.definition.name

    @property
    def preamble(self) -> bytes:
        """Its comments and decorators, and whatever else stands before its name."""
        code, definition = self.source.code, self.definition
        start = definition.name_at
        for _ in range(self.line - definition.first + 1):
            start = max(0, code.rfind(b"\n", 0, start))
        return code[start : definition.name_at]

    def own_marks(self, kind: str) -> list[Span]:
        """Those that belong to it, and not to a definition inside it."""
        source, definition = self.source, self.definition
        spans = source.marks_within(kind, definition.start, definition.end)
        return [span for span in spans if self._owns(source.symbol_around(span[0]))]

    def _owns(self, inner: "Symbol | None") -> bool:
        return inner == self or (inner is not None and inner.definition.kind == "value" and inner.parent == self)
