"""What a language needs to declare how its web frameworks define HTTP routes.

A routes query captures `@verb` (the method or annotation that is called), and may capture `@router` (what it is
called on), `@arguments` and `@handler` (the name of the function that it decorates).
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from tree_sitter import Node

ANY_METHOD = "ANY"
HTTP_VERBS = frozenset({"get", "post", "put", "patch", "delete", "head", "options"})

# Types of syntax node, across the grammars.
STRING_NODES = ("string", "string_literal", "template_string")
_ARRAY_NODES = ("array", "element_value_array_initializer")
_CONCATENATION_NODES = ("binary_operator", "binary_expression")
_NAMED_ARGUMENT_NODES = ("keyword_argument", "element_value_pair")

_MAX_EXPRESSION_CHARS = 80
_FORMAT_FIELD = re.compile(r"(?<!\{)\{([\w.]+)\}(?!\})")


class RouteFact(msgspec.Struct, array_like=True):
    """A route on a router. With no `methods`, it is the router's own prefix, or a mount of `child` on it."""

    router: str
    path: str
    at: int
    methods: list[str] = []
    # Where the handler's name ends, or -1 if it has none.
    handler_at: int = -1
    child: str = ""
    # The mount's prefix replaces the child's own, as in Flask.
    replaces_prefix: bool = False


class RouteMatch:
    """One match of a routes query: a call or an annotation, with its arguments."""

    def __init__(self, captures: "dict[str, list[Node]]", source: bytes) -> None:
        self.source = source
        self.captures = captures
        self.verb = self.text(captures["verb"][0])
        self.at = captures["verb"][0].start_byte
        self.handler_at = captures["handler"][0].end_byte if "handler" in captures else -1
        self.positional: list[Node] = []
        self._named: dict[str, Node] = {}
        arguments = captures["arguments"][0].named_children if "arguments" in captures else []
        for argument in arguments:
            if argument.type in _NAMED_ARGUMENT_NODES:
                self._named[self.text(argument.named_children[0])] = argument.named_children[-1]
            elif "comment" not in argument.type:
                self.positional.append(argument)

    @property
    def router(self) -> str:
        return self.text(self.captures["router"][0]) if "router" in self.captures else ""

    def text(self, node: "Node") -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def argument(self, *names: str, position: int | None = None) -> "Node | None":
        """The argument with one of these names, or else the one at that position."""
        for name in names:
            if name in self._named:
                return self._named[name]
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return None

    def paths(self, node: "Node | None") -> list[str]:
        """The URL paths that an argument gives. A non-literal becomes `${expression}`, for the graph to resolve."""
        if node is None:
            return [""]
        if node.type in _ARRAY_NODES:
            return [path for each in node.named_children for path in self.paths(each)]
        if node.type in _CONCATENATION_NODES:
            return ["".join(self.path(each) for each in node.named_children)]
        written = self.text(node)
        if node.type not in STRING_NODES:
            return ["${" + written[:_MAX_EXPRESSION_CHARS] + "}"]
        body = written.lstrip("rfRF").strip("\"'`")
        is_format_string = written[0] in "fF"
        return [_FORMAT_FIELD.sub(r"${\1}", body) if is_format_string else body]

    def path(self, node: "Node | None") -> str:
        """The first of `paths`."""
        return self.paths(node)[0]

    def methods(self, name: str) -> list[str]:
        """The HTTP methods that the argument with this name lists."""
        node = self.argument(name)
        words = re.findall(r"\w+", self.text(node)) if node else []
        return [word.upper() for word in words if word.lower() in HTTP_VERBS]


@dataclass(frozen=True, kw_only=True)
class RouteRules:
    """How to find the routes in one language's files."""

    # The query's file, relative to pipeline/languages.
    query: str
    # From one file's matches to its routes.
    read: Callable[[list[RouteMatch]], Iterator[RouteFact]]
    # The query is a second walk of the tree, so it runs only on a file with one of these calls, or such a decorator.
    calls: frozenset[bytes] = frozenset()
    decorator: re.Pattern[bytes] | None = None
    # From a router's expression that imports it in place, to the module and the member (which may be empty).
    inline_import: Callable[[str], tuple[str, str] | None] | None = None

    def may_be_in(self, source: bytes, called: set[bytes]) -> bool:
        """Whether a file that calls these names is worth running the query on."""
        if not called.isdisjoint(self.calls):
            return True
        return self.decorator is not None and self.decorator.search(source) is not None
