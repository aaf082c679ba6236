"""What one file says, and nothing that depends on another: the graph's only stored form.

Offsets count bytes of the file's UTF-8 text. Lines count from 1 and include both ends.
"""

import msgspec

CLASS_KINDS = frozenset({"class", "struct", "interface", "enum", "extension"})
CONTAINER_KINDS = CLASS_KINDS | {"module"}
DATA_KINDS = frozenset({"value", "attribute"})

ANY_METHOD = "ANY"

# What a query may mark, besides definitions and imports.
MARKS = {
    "call": "the name that is called",
    "base": "a class or interface that the enclosing one extends",
    "returns": "the enclosing function's declared result",
    "returned": "an expression that it returns",
    "yielded": "an expression that it yields",
    "raised": "what is thrown",
    "caught": "the types that a handler catches",
    "decorator": "a decorator, annotation or attribute",
    "exported": "the name that is the file's default export",
    "import": "the names of an import, which are not uses of them",
    "package": "the file's namespace",
    "text": "a string or comment: names in it are not code",
    "label": "a name that refers to nothing, such as a keyword argument's",
    "scope": "a function with no name",
    "variable": "a name that is bound here, followed by its type or its value",
    "reassigned": "a name that is given another value",
    "local": "a name that is bound here, to something unknown",
    "declared": "with `variable`, a type that does not follow a colon",
}


class Definition(msgspec.Struct, array_like=True, gc=False):
    kind: str
    name: str
    owner: str
    # From its comments and decorators to its end.
    first: int
    last: int
    start: int = 0
    end: int = 0
    name_at: int = 0
    # The position of the enclosing definition in the file's list, or -1.
    parent: int = -1

    @property
    def symbol(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


class Import(msgspec.Struct, array_like=True, gc=False):
    """`name` is empty for the module itself and `*` for all of it. With no `module`, a name of this file."""

    module: str
    name: str
    alias: str
    at: int


class RouteFact(msgspec.Struct, array_like=True):
    """A route on a router; with no methods, the router's own prefix, or a mount of `child` on it."""

    router: str
    path: str
    at: int
    methods: list[str] = []
    # The end of the handler's name.
    handler_at: int = -1
    child: str = ""
    # Flask's prefix at registration replaces the blueprint's own.
    replaces_prefix: bool = False


class Facts(msgspec.Struct, array_like=True):
    definitions: list[Definition]
    imports: list[Import]
    routes: list[RouteFact]
    # For each mark, its starts and ends as 32-bit numbers; for `declared`, the variable's start comes first.
    marks: dict[str, bytes]

    @classmethod
    def empty(cls) -> "Facts":
        return cls(definitions=[], imports=[], routes=[], marks={})

    def marked(self, kind: str, source: bytes) -> set[bytes]:
        numbers = memoryview(self.marks.get(kind, b"")).cast("I")
        return set(map(source.__getitem__, map(slice, numbers[::2], numbers[1::2])))
