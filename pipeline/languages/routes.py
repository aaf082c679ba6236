"""What a language needs to declare how its web frameworks define HTTP routes.

Most routes queries capture `@verb` (the method or annotation that is called), and may capture `@router` (what it is
called on), `@arguments` and `@handler` (the name of the function that it decorates).
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from .modules import ProjectFiles

if TYPE_CHECKING:
    from tree_sitter import Node

ANY_METHOD = "ANY"
HTTP_VERBS = frozenset({"get", "post", "put", "patch", "delete", "head", "options"})
# Optional parts and lists multiply the paths of one declaration.
MAX_PATHS = 16
# How deep groups of routes are followed within one file.
MAX_NESTING = 24

# Types of syntax node, across the grammars.
STRING_NODES = frozenset(
    """string string_literal template_string interpreted_string_literal raw_string_literal verbatim_string_literal
    interpolated_string_expression encapsed_string simple_symbol bare_symbol bare_string""".split()
)
NAME_NODES = frozenset(
    """identifier attribute member_expression selector_expression scoped_identifier member_access_expression name
    qualified_name field_expression""".split()
)
CALL_NODES = frozenset({"call", "call_expression", "invocation_expression"})
_FUNCTION_NODES = frozenset(
    "lambda arrow_function function_expression func_literal closure_expression lambda_expression".split()
)
_LIST_NODES = frozenset(
    """array element_value_array_initializer collection_literal list tuple symbol_array string_array
    array_creation_expression""".split()
)
_CONCATENATION_NODES = ("binary_operator", "binary_expression", "additive_expression", "concatenated_string")
_NAMED_ARGUMENT_NODES = ("keyword_argument", "element_value_pair", "pair")
# These hold a value, after its name if it has one.
_ARGUMENT_NODES = ("argument", "attribute_argument", "value_argument", "array_element_initializer")

_MAX_EXPRESSION_CHARS = 200
_MAX_PATH_CHARS = 500
_MAX_WRAPPERS = 4
_FORMAT_FIELD = re.compile(r"(?<!\{)\{([\w.]+)\}(?!\})")
_INTERPOLATION = re.compile(r"#\{([\w.:@]{1,80})\}|\{\$(\w{1,80})\}|\$([A-Za-z_]\w{0,80})")
_BEYOND_A_NAME = re.compile(r"[^\w.:].*", re.DOTALL)
_STRING_PREFIX = re.compile(r"[rfRFbu@$#]{0,4}(?=[\"'`])")


class Lookup(IntEnum):
    """How to find what a `RouteName` stands for."""

    # It names nothing: the text tells it from the file's other routers. The file's own router has no text.
    NONE = 0
    # It is written in the code, and ends at `end`.
    WRITTEN = 1
    # The text is a dotted name, which means what it would at the declaration.
    IN_SCOPE = 2
    # The text names a module.
    MODULE = 3
    # The text is the end of a qualified name, which the framework finds with no import.
    GLOBAL = 4
    # It is the application that the file is part of, whose prefix another file may set.
    APPLICATION = 5


class RouteName(msgspec.Struct, array_like=True, frozen=True):
    """A router or a handler, as one file names it."""

    lookup: Lookup = Lookup.NONE
    text: str = ""
    end: int = -1
    # A member of that class or module. For a function that takes or makes routers, it says which of them.
    member: str = ""

    def with_member(self, member: str) -> "RouteName":
        return msgspec.structs.replace(self, member=member)

    @property
    def last_word(self) -> str:
        """The name without its receivers."""
        return re.split(r"\W", self.text)[-1]


def unnamed_router(node: "Node") -> RouteName:
    """The router that this piece of code makes."""
    return RouteName(Lookup.NONE, f"{node.start_byte}-{node.end_byte}")


class RouteFact(msgspec.Struct, array_like=True):
    """A route on a router. With no `methods`, it is the router's own prefix, or a mount of `child` on it."""

    router: RouteName
    path: str
    at: int
    methods: list[str] = []
    # What may be the handler, the likeliest first: in `guard(show)` it may be either.
    handlers: list[RouteName] = []
    # The offsets of the handler where it is an argument, and of the path.
    body: tuple[int, int] = (0, 0)
    path_span: tuple[int, int] = (0, 0)
    child: RouteName | None = None
    # The mount's prefix replaces the child's own, as in Flask.
    replaces_prefix: bool = False
    # The child is a class, and the routes of its bases are mounted with it.
    mounts_bases: bool = False
    # The route exists only if the handler's class has that member, or a base that the rules say provides it.
    needs_member: bool = False
    # The route exists only where its router is mounted.
    needs_mount: bool = False
    # The path that it has instead where its router has no prefix.
    unprefixed_path: str | None = None
    # The handler is a class, whose methods are named for the HTTP methods that they answer.
    dispatches_by_method: bool = False
    # Text to replace in the whole path, since an inherited prefix may hold it.
    tokens: dict[str, str] = {}
    # For an application's prefix: the paths that it is not put before.
    exceptions: list[str] = []
    # The position of its framework in the language's `routes`.
    framework: int = 0


class RouteMatch:
    """One match of a routes query. Usually it is a call or an annotation, with its arguments."""

    def __init__(self, captures: "dict[str, list[Node]]", source: bytes) -> None:
        self.source = source
        self.captures = captures
        verb = self.node("verb")
        self.verb = self.text(verb)
        self.at = verb.start_byte if verb else 0
        self.positional: list[Node] = []
        self._named: dict[str, Node] = {}
        self.add_arguments(self.node("arguments"))

    def add_arguments(self, arguments: "Node | None") -> None:
        """Take in the children of a list of arguments, or of a literal that holds options."""
        for argument in arguments.named_children if arguments else ():
            parts = argument.named_children
            is_wrapped = argument.type in _ARGUMENT_NODES
            if len(parts) > 1 and (is_wrapped or argument.type in _NAMED_ARGUMENT_NODES):
                self._named[string_value(self.text(parts[0]))] = parts[-1]
            elif is_wrapped and parts:
                self.positional.append(parts[0])
            elif "comment" not in argument.type:
                self.positional.append(argument)

    def call(self, verb: "Node | None", arguments: "Node | None") -> "RouteMatch":
        """Another call in the same file, which the query did not match by itself."""
        nodes = {"verb": verb, "arguments": arguments}
        return RouteMatch({name: [node] for name, node in nodes.items() if node}, self.source)

    def node(self, capture: str) -> "Node | None":
        return self.captures[capture][0] if capture in self.captures else None

    def text(self, node: "Node | None", limit: int = _MAX_PATH_CHARS) -> str:
        """The start of a node's text."""
        if node is None:
            return ""
        return self.source[node.start_byte : min(node.end_byte, node.start_byte + limit)].decode(errors="replace")

    def argument(self, *names: str, position: int | None = None) -> "Node | None":
        """The argument with one of these names, or else the one at that position."""
        for name in names:
            if name in self._named:
                return self._named[name]
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return None

    @property
    def named_arguments(self) -> "Mapping[str, Node]":
        return self._named

    # --- Paths and methods

    def paths(self, node: "Node | None") -> list[str]:
        """The URL paths that an argument gives. A non-literal becomes `${expression}`, for the graph to resolve."""
        if node is None or node.type not in _LIST_NODES:
            return [self.path(node)]
        return [self.path(each) for each in self.call(None, node).positional[:MAX_PATHS]]

    def path(self, node: "Node | None") -> str:
        """The path that an argument gives, or the first of several."""
        pieces: list[str] = []
        pending = [node] if node else []
        while pending and len(pieces) < MAX_PATHS:
            node = pending.pop()
            if node.type in _CONCATENATION_NODES and self.text(node.child_by_field_name("operator")) == "%":
                pieces.append(string_value(self.text(node.named_children[0])).replace("%s", "${…}"))
            elif node.type in _CONCATENATION_NODES:
                pending += reversed(node.named_children)
            elif node.type in _LIST_NODES:
                pending += self.call(None, node).positional[:1]
            elif node.type in STRING_NODES:
                pieces.append(string_value(self.text(node)))
            else:
                pieces.append("${" + _BEYOND_A_NAME.sub("…", self.text(node, _MAX_EXPRESSION_CHARS).lstrip("$")) + "}")
        return "".join(pieces)

    def strings(self, node: "Node | None") -> list[str]:
        """The values of a literal, or of a list of them."""
        return [each for each in self.paths(node) if each and "${" not in each]

    def methods(self, node: "Node | None") -> list[str]:
        """The HTTP methods that an argument lists."""
        words = (word.lower().removeprefix("method") for word in re.findall(r"\w+", self.text(node)))
        return [word.upper() for word in words if word in HTTP_VERBS]

    # --- Routers and handlers

    def written(self, node: "Node") -> RouteName:
        """The name that a node is, or ends with."""
        start = max(node.start_byte, node.end_byte - _MAX_EXPRESSION_CHARS)
        return RouteName(Lookup.WRITTEN, self.source[start : node.end_byte].decode(errors="replace"), node.end_byte)

    def in_scope(self, node: "Node | None") -> RouteName:
        return RouteName(Lookup.IN_SCOPE, self.text(node, _MAX_EXPRESSION_CHARS))

    def handler_names(self, node: "Node | None", depth: int = 0) -> list[RouteName]:
        """What may be the handler that an argument gives. A call either wraps the handler or makes it."""
        if node is None or depth > _MAX_WRAPPERS:
            return []
        if node.type in NAME_NODES:
            return [self.written(node)]
        if node.type not in CALL_NODES:
            return []
        arguments = self.call(None, node.child_by_field_name("arguments")).positional[-_MAX_WRAPPERS:]
        if any(each.type in _FUNCTION_NODES for each in arguments):
            return []
        inner = [*reversed(arguments), node.child_by_field_name("function")]
        return [name for each in inner for name in self.handler_names(each, depth + 1)][:_MAX_WRAPPERS]

    @property
    def decorated(self) -> list[RouteName]:
        """The function that the query captured as `@handler`, if any."""
        return [self.written(each) for each in self.captures.get("handler", ())]


def span_of(node: "Node | None") -> tuple[int, int]:
    return node.byte_range if node else (0, 0)


def join_paths(prefix: str, path: str) -> str:
    """One path under another, with one slash between them."""
    return f"{prefix.rstrip('/')}/{path.lstrip('/')}" if path else prefix


def string_value(written: str) -> str:
    """A literal's text, with each language's way to put a value in it written as `${value}`."""
    prefix = _STRING_PREFIX.match(written)
    if prefix is None:
        return written.lstrip(":")  # A symbol.
    quoted = written[prefix.end() :]
    body = quoted.rstrip("#").strip(quoted[0])
    if set(prefix[0]) & set("fF$"):
        return _FORMAT_FIELD.sub(r"${\1}", body).replace("{{", "{").replace("}}", "}")
    if quoted[0] == '"' and not prefix[0]:
        return _INTERPOLATION.sub(lambda found: "${" + (found[1] or found[2] or found[3]) + "}", body)
    return body


class RouteFile(NamedTuple):
    """What is known of a file before a routes query runs."""

    path: str
    source: bytes
    # The names that it calls.
    called: set[bytes]

    def calls(self, names: frozenset[bytes]) -> bool:
        return not self.called.isdisjoint(names)

    def holds(self, *words: bytes) -> bool:
        return any(word in self.source for word in words)


@dataclass(frozen=True, kw_only=True)
class RouteRules:
    """How to find one framework's routes in a language's files."""

    # The query's file, relative to pipeline/languages.
    query: str
    # The query is a second walk of the tree, so it runs only on a file that passes this.
    may_be_in: Callable[[RouteFile], bool]
    # From one file's matches to its routes.
    read: Callable[[list[RouteMatch]], Iterator[RouteFact]]
    # (files, a file's path) -> the prefixes that its place gives its own router. None if its place says nothing.
    prefixes_by_place: Callable[[ProjectFiles, str], list[str] | None] | None = None
    # The handlers that a class inherits from the framework's classes, by their names.
    provided_members: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    # A class with no prefix has its base's.
    inherits_prefixes: bool = False
    ignores_case: bool = False
    # A request may add a format to any path, as in `/users.json`.
    has_format_suffixes: bool = False
