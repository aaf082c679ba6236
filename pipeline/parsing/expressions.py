"""A file's references: each name in its code, as an expression that the graph can resolve without a syntax tree.

Local names are already bound. What an expression needs from another file is left open, so it never goes stale.
Expressions are numbered, equal ones are stored once, and the tables are flat, so that one can be read without the rest.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from enum import IntEnum, auto
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import msgspec

# The number of the expression of which nothing is known. It also stands for a missing one.
UNKNOWN = 0


class Form(IntEnum):
    """What an expression is. Each comment names its operands: a word, a list or a number, or else an expression."""

    UNKNOWN = 0
    NULL = auto()
    # Names.
    NAME = auto()  # word, `Wanted`, the definition that it stands in: no scope of the file binds it
    MEMBER = auto()  # word, `Wanted`, receiver
    KEY = auto()  # word, the same word as a name or UNKNOWN, the object: in `{key: …}` or `f(key=…)`
    INHERITED = auto()  # word, the same word as a name, an object that may have it, such as an anonymous class
    VARIABLE = auto()  # word, slot
    DEFINED = auto()  # word, `Wanted`, list of definitions' numbers
    IMPORTED = auto()  # word, `Wanted`, list of imports' numbers
    SELF = auto()  # word, whether it is `super`, the definition that it stands in
    TYPE_PARAMETER = auto()  # position, definition, bound
    MODULE = auto()  # word: an import that is written as an expression
    # Operations.
    CALL = auto()  # callee, list of arguments or UNKNOWN
    NEW = auto()  # type, list of arguments or UNKNOWN
    INDEX = auto()  # operand, list of what is in the brackets: an element, or else a generic type
    PART = auto()  # operand, `Part`
    ITEM = auto()  # tuple, position
    EITHER = auto()  # list of alternatives
    SUM = auto()  # operand, operand
    # Types.
    INSTANCE = auto()  # type
    BUILTIN = auto()  # word, list of type arguments
    GENERIC = auto()  # type, list of type arguments
    FUNCTION = auto()  # list of PARAMETERs, result
    PARAMETER = auto()  # type, `Arity`, the word by which an argument names it
    # Values that come from where something stands.
    ARGUMENT = auto()  # call, position: what the callee expects there
    CALLBACK_PARAMETER = auto()  # the function type that is expected, position
    FIXTURE = auto()  # word, definition: an untyped parameter, which a test framework may fill
    # Lists.
    LIST = auto()  # first item, list of the rest
    EMPTY = auto()
    LABELLED = auto()  # word, value: an item of a list of arguments


class Wanted(IntEnum):
    """Which of the things with a name can be meant where it stands."""

    VALUE = 0
    CALLABLE = auto()
    TYPE = auto()


class Part(IntEnum):
    """What is taken from a container."""

    ELEMENT = 0
    ITERATED = auto()
    KEY = auto()
    AWAITED = auto()
    POINTED_AT = auto()


class Arity(IntEnum):
    """How many arguments a parameter takes."""

    REQUIRED = 0
    OPTIONAL = auto()
    REST = auto()


class Use(IntEnum):
    """How a name is used. Replies show its name in lower case."""

    READ = 0
    CALL = auto()
    SUBCLASS = auto()
    DECORATOR = auto()
    RAISED = auto()
    CAUGHT = auto()
    IMPORTED = auto()
    WRITTEN = auto()
    PASSED = auto()
    # In a prototype.
    DECLARED = auto()
    # These two bind a local name, and refer to nothing.
    BOUND = auto()
    PARAMETER = auto()


# The names of the built-in types that have syntax of their own.
SEQUENCE = "[]"
MAPPING = "map"
TUPLE = "()"
INTERSECTION = "&"

# A form and its three operands.
Expression = tuple[int, int, int, int]


class Place(NamedTuple):
    """One name in the code."""

    # For a name that is called, this is the whole call.
    expression: int
    use: int
    # The number of the innermost definition around it, or -1.
    user: int


class Declaration(NamedTuple):
    """What a definition says of its types. Each field is an expression, or UNKNOWN."""

    # A variable's or a function's result, as declared. For an alias, the type that it stands for.
    type: int = UNKNOWN
    # What is assigned to it, or returned.
    value: int = UNKNOWN
    yielded: int = UNKNOWN
    # Lists. A method of an anonymous class has that class's bases.
    parameters: int = UNKNOWN
    bases: int = UNKNOWN
    # The type that an extension method is for.
    extended: int = UNKNOWN
    # To read it is to call it.
    is_getter: int = False
    # Its body is a stub, and it is an override that runs.
    is_stub: int = False


class ExpressionReader:
    """Reads the flat tables of expressions and slots that a subclass holds."""

    __slots__ = ()
    # Sequences of numbers. A subclass may make them when they are first read.
    _expressions: Any
    _slots: Any

    def expression(self, number: int) -> Expression:
        table = self._expressions
        at = 4 * number
        return table[at], table[at + 1], table[at + 2], table[at + 3]

    def items(self, number: int) -> Iterator[int]:
        """The items of a list."""
        form, first, rest, _ = self.expression(number)
        while form == Form.LIST:
            yield first
            form, first, rest, _ = self.expression(rest)

    def slot(self, number: int) -> int:
        return self._slots[number]


class FileReferences(ExpressionReader, msgspec.Struct, array_like=True, dict=True):
    """The stored tables. All but `words` and `aliases` are rows of 32-bit numbers."""

    words: list[str] = []
    expressions: bytes = bytes(16)
    # What each variable holds.
    slots: bytes = b""
    # The offset of each name, in order, and its `Place`.
    offsets: bytes = b""
    places: bytes = b""
    # A `Declaration` for each of the file's definitions.
    declarations: bytes = b""
    # In `b = a`, the offset of `b` by that of `a`.
    aliases: dict[int, int] = {}

    @cached_property
    def _expressions(self) -> memoryview:
        return _numbers(self.expressions)

    @cached_property
    def _slots(self) -> memoryview:
        return _numbers(self.slots)

    @cached_property
    def _offsets(self) -> memoryview:
        return _numbers(self.offsets)

    @cached_property
    def _places(self) -> memoryview:
        return _numbers(self.places)

    def place_at(self, offset: int) -> Place | None:
        """The name that begins at this offset."""
        offsets = self._offsets
        row = bisect_left(offsets, offset)
        if row == len(offsets) or offsets[row] != offset:
            return None
        places = self._places
        return Place(places[3 * row], places[3 * row + 1], places[3 * row + 2])

    def places_within(self, start: int, end: int) -> Iterator[tuple[int, Place]]:
        """The names that begin between two offsets, each with its offset."""
        for row in range(bisect_left(self._offsets, start), bisect_left(self._offsets, end)):
            yield self._offsets[row], Place(*self._places[3 * row : 3 * row + 3])

    def declaration(self, definition: int) -> Declaration:
        width = len(Declaration._fields)
        return Declaration(*_numbers(self.declarations)[width * definition : width * (definition + 1)])

    def alias_given_to(self, offset: int) -> int | None:
        """In `b = a`, the offset of `b`, given that of `a`."""
        return self.aliases.get(offset)

    def is_alias(self, offset: int) -> bool:
        """Whether the name at this offset is the `b` of a `b = a`."""
        return offset in self._alias_offsets

    @cached_property
    def _alias_offsets(self) -> set[int]:
        return set(self.aliases.values())


class ExpressionTable:
    """Numbers the expressions, words and slots of one file as they are made, from the given numbers on."""

    def __init__(self, first_expression: int = UNKNOWN + 1, first_word: int = 0, first_slot: int = 0) -> None:
        self._numbers: dict[Expression, int] = {(Form.UNKNOWN, 0, 0, 0): UNKNOWN}
        self._words: dict[str, int] = {}
        self.slots: dict[int, int] = {}
        self._skipped_expressions = first_expression - len(self._numbers)
        self._first_word = first_word
        self._first_slot = first_slot

    def add(self, form: Form, first: int = 0, second: int = 0, third: int = 0) -> int:
        return self._numbers.setdefault((form, first, second, third), self._skipped_expressions + len(self._numbers))

    def word(self, text: str) -> int:
        return self._words.setdefault(text, self._first_word + len(self._words))

    def listed(self, items: list[int]) -> int:
        rest = self.add(Form.EMPTY)
        for item in reversed(items):
            rest = self.add(Form.LIST, item, rest)
        return rest

    def either(self, alternatives: list[int]) -> int:
        distinct = list(dict.fromkeys(alternatives))
        if UNKNOWN in distinct or not distinct:
            return UNKNOWN
        return distinct[0] if len(distinct) == 1 else self.add(Form.EITHER, self.listed(distinct))

    def builtin(self, name: str, arguments: list[int]) -> int:
        return self.add(Form.BUILTIN, self.word(name), self.listed(arguments))

    def new_slot(self) -> int:
        """A place for an expression that is not made yet."""
        slot = self._first_slot + len(self.slots)
        self.slots[slot] = UNKNOWN
        return slot

    def held_in(self, slot: int) -> int:
        """An expression for whatever a slot will hold."""
        return self.add(Form.VARIABLE, self.word(""), slot)

    def finish(
        self, places: dict[int, Place], declarations: list[Declaration], aliases: dict[int, int]
    ) -> FileReferences:
        offsets = sorted(places)
        return FileReferences(
            words=list(self._words),
            expressions=_packed(self._numbers),
            slots=_packed([self.slots.values()]),
            offsets=_packed([offsets]),
            places=_packed(map(places.__getitem__, offsets)),
            declarations=_packed(declarations),
            aliases=aliases,
        )


def _numbers(table: bytes) -> memoryview:
    return memoryview(table).cast("i")


def _packed(rows: Iterable[Iterable[int]]) -> bytes:
    return array("i", list(chain.from_iterable(rows))).tobytes()
