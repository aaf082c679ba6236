"""What one file says, and nothing that depends on another: its definitions, imports and marks.

Offsets count bytes of the file's UTF-8 text. Lines count from 1 and include both ends.
"""

from typing import Self

import msgspec

from ..languages import RouteFact

# A syntax tree takes twenty times its source, and more.
MAX_PARSED_BYTES = 3 * 2**20

# A query captures a definition's node with its kind, and the name inside it with `@name`. Besides the kinds below
# there are `function`, `signature` (a function with no body), `macro` and `type`.
CLASS_KINDS = frozenset({"class", "struct", "interface", "enum", "extension"})
CONTAINER_KINDS = CLASS_KINDS | {"module"}
DATA_KINDS = frozenset({"value", "attribute"})

# What a query may capture, besides definitions and imports. Only the offsets of these marks are stored.
MARKS = {
    "call": "the name that is called",
    "base": "a class or interface that the enclosing one extends",
    "decorator": "a decorator, annotation or attribute",
    "exported": "the name that is the file's default export. An empty one stands at a component's definition",
    "import": "the names of an import, which are not uses of them",
    "misparsed": "a node that shows that the grammar went astray, though it reports no error. It is not stored",
    "package": "the file's namespace",
    "text": "a string or comment: names in it are not code",
    "label": "in a language with no reference query, a name that refers to nothing",
    "scope": "a function with no name",
}


class Definition(msgspec.Struct, array_like=True, gc=False):
    """A function, class or value that a file defines, or a section of prose."""

    kind: str
    name: str
    # The class or object that it belongs to, if any.
    owner: str
    # Its lines, from its comments and decorators to its end.
    first: int
    last: int
    # The offsets of its own syntax node, and of its name.
    start: int = 0
    end: int = 0
    name_at: int = 0
    # The position of the enclosing definition in the file's list, or -1.
    parent: int = -1

    @property
    def symbol(self) -> str:
        """Its name as users see it: `Cart.total`."""
        return f"{self.owner}.{self.name}" if self.owner else self.name


class Import(msgspec.Struct, array_like=True, gc=False):
    """One imported name."""

    # Empty where a name of this file is exported under another.
    module: str
    # Empty for the module itself, and `*` for everything in it.
    name: str
    # The name that it binds in this file.
    alias: str
    at: int


class FileFacts(msgspec.Struct, array_like=True):
    """All that is stored of one file's syntax tree."""

    definitions: list[Definition]
    imports: list[Import]
    routes: list[RouteFact]
    # For each mark, its starts and ends as 32-bit numbers.
    marks: dict[str, bytes]

    @classmethod
    def empty(cls) -> Self:
        """The facts of a file that was not parsed."""
        return cls(definitions=[], imports=[], routes=[], marks={})

    def offsets(self, kind: str) -> memoryview:
        """The numbers that are stored for one kind of mark."""
        return memoryview(self.marks.get(kind, b"")).cast("I")

    def marked(self, kind: str, source: bytes) -> set[bytes]:
        """The distinct texts that have this mark."""
        offsets = self.offsets(kind)
        # `map` keeps this loop, which runs over every call in a repository, out of the interpreter.
        return set(map(source.__getitem__, map(slice, offsets[::2], offsets[1::2])))
