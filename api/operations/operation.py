"""One thing that a caller can ask for. REST, MCP and the reference pages are all derived from it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import msgspec
from msgspec import inspect

from ..errors import ArgumentError
from ..service import Call

_JSON_LIST = re.compile(r'\s*\[\s*(["{\]]|\d+\s*[,\]])')
# SQLite holds no larger one.
_LARGEST_WHOLE = 2**63 - 1


class NoArguments(msgspec.Struct):
    pass


@dataclass(frozen=True)
class DependentDefault:
    """A tool's default that follows from its other arguments. The schema shows the usual one."""

    usual: Any
    given: Callable[[Any], Any]


@dataclass(frozen=True)
class Operation:
    name: str
    # None for one that has no route.
    method: Literal["GET", "POST", "DELETE"] | None
    description: str
    arguments: type[msgspec.Struct]
    run: Callable[[Call, Any], msgspec.Struct | dict[str, Any]]
    # The reply as text for a model. An operation that has this is an MCP tool too.
    render: Callable[[Any, Call], str] | None = None
    tool_defaults: Mapping[str, Any] = field(default_factory=dict)
    # Other names that an argument is accepted under.
    aliases: Mapping[str, str] = field(default_factory=dict)
    # Below /v1/, where it is not the name. A part in braces is an argument.
    path: str = ""
    # One that `repeats` adds something more each time that it is called.
    effect: Literal["reads", "adds", "repeats", "destroys"] = "reads"
    # The tool neither shows nor takes these arguments.
    rest_only: tuple[str, ...] = ()
    # For these, the tool takes the default in place of an unknown value, and says so.
    lenient: tuple[str, ...] = ()
    # A tool of a toolset is listed only on request, and its name has no prefix.
    toolset: str = ""

    @property
    def route(self) -> str:
        return f"/v1/{self.path or self.name}"

    @property
    def tool_name(self) -> str:
        return self.name if self.toolset else f"vectr_{self.name}"

    @cached_property
    def _fields(self) -> dict[str, tuple[msgspec.structs.FieldInfo, inspect.Type]]:
        return {each.name: (each, _plain_type(each.type)) for each in msgspec.structs.fields(self.arguments)}

    def parse(self, given: Mapping[str, Any]) -> tuple[msgspec.Struct, list[str]]:
        """The typed arguments, and the names that were ignored. It takes the near misses that models send."""
        given = {self.aliases.get(name, name): value for name, value in given.items() if value is not None}
        values, dependent = {}, {}
        for name, (declared, plain) in self._fields.items():
            if isinstance(given.get(name), DependentDefault):
                dependent[name] = given[name]
            elif given.get(name) is not None and not (given[name] == "" and isinstance(plain, inspect.LiteralType)):
                values[name] = _convert(name, given[name], declared.type, plain)
            elif declared.required:
                raise ArgumentError(name, "this argument is required")
        values |= {name: default.given(self.arguments(**values)) for name, default in dependent.items()}
        return self.arguments(**values), [name[:80] for name in given if name not in self._fields][:20]

    def input_schema(self) -> dict[str, Any]:
        (schema,) = msgspec.json.schema_components([self.arguments])[1].values()
        for name, described in schema["properties"].items():
            if "anyOf" in described:  # Some editors take only plain types; null is understood anyway.
                described |= next(option for option in described.pop("anyOf") if option != {"type": "null"})
            if "enum" in described:
                described["type"] = "string"
            if name in self.tool_defaults:
                default = self.tool_defaults[name]
                described["default"] = default.usual if isinstance(default, DependentDefault) else default
            if described.get("default", True) in (None, "", [], False):
                del described["default"]
        return {key: schema[key] for key in ("type", "properties", "required") if key in schema}


def _plain_type(declared: Any) -> inspect.Type:
    found = inspect.type_info(declared)
    while isinstance(found, inspect.Metadata | inspect.UnionType):
        found = found.type if isinstance(found, inspect.Metadata) else found.types[0]
    return found


def _convert(name: str, value: Any, declared: Any, plain: inspect.Type) -> Any:
    try:
        converted = msgspec.convert(_understood(value, plain), declared, strict=False)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        problem = str(error).replace("`", "").replace("Expected", "expected")[:300]
        if isinstance(plain, inspect.LiteralType):
            problem = f"expected one of {', '.join(map(str, plain.values))}"
        raise ArgumentError(name, problem) from None
    each_value = converted if isinstance(converted, list) else [converted]
    if any(isinstance(each, int) and abs(each) > _LARGEST_WHOLE for each in each_value):
        raise ArgumentError(name, "expected a number that fits in 64 bits")
    return converted


def _understood(value: Any, plain: inspect.Type) -> Any:
    match plain, value:
        case inspect.ListType(), str() if _JSON_LIST.match(value):
            return _understood(msgspec.json.decode(value), plain)
        case inspect.ListType(item_type=item), list():
            return [_understood(each, getattr(item, "type", item)) for each in value]
        case (inspect.ListType(), str() | dict()) | (inspect.ListType(item_type=inspect.IntType()), int()):
            return _understood([value], plain)
        case inspect.DictType(), str():
            return msgspec.json.decode(value)
        case inspect.IntType(), str():
            return value.strip().removeprefix("#")
        case inspect.LiteralType(), str():
            return next((each for each in plain.values if str(each).lower() == value.strip().lower()), value)
    return value
