"""The declaration of an operation. Its REST route, MCP tool, command and reference entry all follow from it.

Declarations live in `schemas/`. docs/how-to/add-a-tool.md has an example.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, inspect

from .errors import ArgumentError

# Marks for a field, as in `file: Annotated[str, PATH]`.
# It may hold a path in the workspace, which is rewritten on its way to and from a team's server.
PATH = Meta(extra={"path": True})
# The MCP tool neither shows nor takes this argument.
NOT_IN_TOOL = Meta(extra={"not_in_tool": True})
# A reply's field that holds the whole reply as text. The tool and the command show it as it is.
Text = Annotated[str, Meta(extra={"text": True})]

# What an operation works on. That decides which modes refuse it, and where a command runs it:
#   index        the code index. It runs in the daemon, and --memory-only refuses it.
#   notes        the repository's memory. It runs in the daemon or without one, and --search-only refuses it.
#   user_memory  the per-user store. It needs no daemon and no repository, and --search-only refuses it.
#   daemon       only the running process. Every mode serves it.
Needs = Literal["index", "notes", "user_memory", "daemon"]
# One that `repeats` adds something more each time that it is called.
Effect = Literal["reads", "adds", "repeats", "destroys"]

_JSON_LIST = re.compile(r'\s*\[\s*(["{\]]|\d+\s*[,\]])')
# SQLite holds no larger integer.
_LARGEST_INTEGER = 2**63 - 1


class NoArguments(msgspec.Struct):
    pass


@dataclass(frozen=True)
class DependentDefault:
    """A tool's default that is computed from its other arguments. The schema shows the usual value."""

    usual: Any
    compute: Callable[[Any], Any]


@dataclass(frozen=True)
class McpTool:
    """Offers an operation to models."""

    name: str
    # A tool in a toolset is listed only where that toolset is turned on.
    toolset: str = ""
    # Defaults that differ from those of REST.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    # Given an invalid value for one of these, the tool uses the default and says so.
    lenient: tuple[str, ...] = ()
    # Asks an editor that defers tools to show this one from the start. Together, these must fit in 1,500 tokens.
    is_always_loaded: bool = False


@dataclass(frozen=True)
class Flag:
    """An argument as a command's flag. Whatever is left empty follows from the argument's schema."""

    # Such as "-n --n". The default is the argument's name with dashes.
    names: str = ""
    help: str = ""
    metavar: str = ""
    # For a boolean: `--no-NAME` is accepted too. Without this, the flag sets the opposite of the default.
    negatable: bool = False
    # How the typed text is read. Without it, argparse itself checks a number or a choice; `str` leaves that to us.
    parse: Callable[[str], Any] | None = None


@dataclass(frozen=True)
class Positional:
    """An argument that a command takes by position."""

    help: str = ""
    metavar: str = ""
    # Several words are accepted, and joined with spaces.
    words: bool = False
    # A flag that may give the value instead.
    or_flag: str = ""
    # The command needs it, though the operation does not.
    required: bool = False


@dataclass(frozen=True)
class CliCommand:
    """Offers an operation on the command line. Each argument becomes a flag, unless it is named here."""

    # Such as "trace", or "records save" for one in a group.
    name: str
    # The default is the operation's description.
    help: str = ""
    arguments: Mapping[str, Flag | Positional] = field(default_factory=dict)
    hidden: tuple[str, ...] = ()
    # Whether the command exits with 1, given its arguments and the reply, both as plain dicts.
    has_failed: Callable[[dict[str, Any], dict[str, Any]], bool] | None = None


@dataclass(frozen=True)
class Operation:
    """One thing that a caller can ask for.

    Its handler is the function called `name` in the module of `handlers/` that is named like the declaring module.
    Its renderer is found likewise in `renderers/`, unless the reply has a `Text` field.
    """

    name: str
    description: str
    arguments: type[msgspec.Struct]
    # A Struct, or `dict[str, …]` where the keys are data.
    reply: Any
    needs: Needs
    effect: Effect = "reads"
    # Such as "POST /v1/search". A part in braces is an argument.
    route: str = ""
    tool: McpTool | None = None
    command: CliCommand | None = None
    # Other names under which arguments are accepted, each with the real name.
    aliases: Mapping[str, str] = field(default_factory=dict)

    @property
    def method(self) -> str:
        return self.route.partition(" ")[0]

    @property
    def path(self) -> str:
        return self.route.partition(" ")[2]

    @cached_property
    def path_arguments(self) -> tuple[str, ...]:
        """The arguments that are marked `PATH`."""
        return _marked_fields(self.arguments, "path")

    @cached_property
    def path_fields(self) -> frozenset[str]:
        """The names of the reply's fields, at any depth, that are marked `PATH`."""
        structs = _structs_within(inspect.type_info(self.reply))
        return frozenset(name for struct in structs for name in _marked_fields(struct, "path"))

    @cached_property
    def not_in_tool(self) -> tuple[str, ...]:
        """The arguments that are marked `NOT_IN_TOOL`."""
        return _marked_fields(self.arguments, "not_in_tool")

    @cached_property
    def text_field(self) -> str | None:
        """The name of the reply's `Text` field, if it has one."""
        if not hasattr(self.reply, "__struct_fields__"):
            return None
        return next(iter(_marked_fields(self.reply, "text")), None)

    def input_schema(self) -> dict[str, Any]:
        """The arguments as a JSON schema with plain types and the tool's defaults."""
        (schema,) = msgspec.json.schema_components([self.arguments])[1].values()
        tool_defaults = self.tool.defaults if self.tool else {}
        for name, described in schema["properties"].items():
            if "anyOf" in described:  # Some editors take only plain types; null is understood anyway.
                described |= next(option for option in described.pop("anyOf") if option != {"type": "null"})
            if "enum" in described:
                described["type"] = "string"
            if name in tool_defaults:
                default = tool_defaults[name]
                described["default"] = default.usual if isinstance(default, DependentDefault) else default
            if described.get("default", True) in (None, "", [], False):
                del described["default"]
        return {key: schema[key] for key in ("type", "properties", "required") if key in schema}

    def parse(self, given: Mapping[str, Any]) -> tuple[Any, list[str]]:
        """Return the typed arguments, and the names that were ignored. It accepts the near misses that models send."""
        given = {self.aliases.get(name, name): value for name, value in given.items() if not self._omits(name, value)}
        values = {}
        for name, (declared, plain) in self._fields.items():
            is_blank_choice = given.get(name) == "" and isinstance(plain, inspect.LiteralType)
            if name in given and not is_blank_choice:
                values[name] = _convert(name, given[name], declared.type, plain)
            elif declared.required:
                raise ArgumentError(name, "this argument is required")
        ignored = [name[:80] for name in given if name not in self._fields]
        return self.arguments(**values), ignored[:20]

    def _omits(self, name: str, value: Any) -> bool:
        """Whether passing this value is the same as leaving the argument out."""
        if value == "" and getattr(self.arguments, "blank_means_omitted", False):
            known = self._fields.get(self.aliases.get(name, name))
            return known is None or not known[0].required
        return value is None

    @cached_property
    def _fields(self) -> dict[str, tuple[msgspec.structs.FieldInfo, inspect.Type]]:
        return {each.name: (each, _plain_type(each.type)) for each in msgspec.structs.fields(self.arguments)}


def _marked_fields(struct: type[msgspec.Struct], mark: str) -> tuple[str, ...]:
    def has_mark(annotation: Any) -> bool:
        return any(mark in (meta.extra or {}) for meta in getattr(annotation, "__metadata__", ()))

    return tuple(each.name for each in msgspec.structs.fields(struct) if has_mark(each.type))


def _structs_within(kind: inspect.Type) -> Iterator[type[msgspec.Struct]]:
    match kind:
        case inspect.StructType():
            yield kind.cls
            for each in kind.fields:
                yield from _structs_within(each.type)
        case inspect.Metadata(type=inner) | inspect.ListType(item_type=inner):
            yield from _structs_within(inner)
        case inspect.UnionType():
            for option in kind.types:
                yield from _structs_within(option)


def _plain_type(declared: Any) -> inspect.Type:
    """The type without its annotations, and without `| None`."""
    found = inspect.type_info(declared)
    while isinstance(found, inspect.Metadata | inspect.UnionType):
        found = found.type if isinstance(found, inspect.Metadata) else found.types[0]
    return found


def _convert(name: str, value: Any, declared: Any, plain: inspect.Type) -> Any:
    """Convert one argument to its declared type, or raise an ArgumentError that says what was expected."""
    try:
        converted = msgspec.convert(_coerce(value, plain), declared, strict=False)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        problem = str(error).replace("`", "").replace("Expected", "expected")[:300]
        if isinstance(plain, inspect.LiteralType):
            problem = f"expected one of {', '.join(map(str, plain.values))}"
        raise ArgumentError(name, problem) from None
    items = converted if isinstance(converted, list) else [converted]
    if any(isinstance(item, int) and abs(item) > _LARGEST_INTEGER for item in items):
        raise ArgumentError(name, "expected a number that fits in 64 bits")
    return converted


def _coerce(value: Any, plain: inspect.Type) -> Any:
    """Correct a near miss: JSON inside a string, one item for a list, `#12` for 12, or a choice in another case."""
    match plain, value:
        case inspect.ListType(), str() if _JSON_LIST.match(value):
            return _coerce(msgspec.json.decode(value), plain)
        case inspect.ListType(item_type=item), list():
            return [_coerce(each, getattr(item, "type", item)) for each in value]
        case (inspect.ListType(), str() | dict()) | (inspect.ListType(item_type=inspect.IntType()), int()):
            return _coerce([value], plain)
        case inspect.DictType(), str():
            return msgspec.json.decode(value)
        case inspect.IntType(), str():
            return value.strip().removeprefix("#")
        case inspect.LiteralType(), str():
            return next((each for each in plain.values if str(each).lower() == value.strip().lower()), value)
    return value
