"""One thing that a caller can ask for. REST, MCP and the reference pages are all derived from it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, get_origin

import msgspec

from ...pipeline.errors import VectrError

if TYPE_CHECKING:
    from ...pipeline.index.replica import Replica


class ArgumentError(VectrError):
    def __init__(self, argument: str, problem: str) -> None:
        super().__init__(f"{argument}: {problem}")
        self.argument = argument


class RefusedError(VectrError):
    """A sound request that cannot be served, with the status and code that REST gives it."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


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
    method: Literal["GET", "POST"]
    description: str
    arguments: type[msgspec.Struct]
    run: Callable[["Replica", Any], msgspec.Struct]
    # The reply as text for a model. An operation that has this is an MCP tool too.
    render: Callable[[Any, "Replica"], str] | None = None
    tool_defaults: Mapping[str, Any] = field(default_factory=dict)
    # Other names that an argument is accepted under.
    aliases: Mapping[str, str] = field(default_factory=dict)

    def parse(self, given: Mapping[str, Any]) -> tuple[msgspec.Struct, list[str]]:
        """The typed arguments, and the names that were ignored. It takes the near misses that models send."""
        fields = {each.name: each for each in msgspec.structs.fields(self.arguments)}
        given = {self.aliases.get(name, name): value for name, value in given.items() if value is not None}
        values, dependent = {}, {}
        for name, declared in fields.items():
            if isinstance(given.get(name), DependentDefault):
                dependent[name] = given[name]
            elif given.get(name) is not None:
                values[name] = _convert(name, given[name], declared.type)
            elif declared.required:
                raise ArgumentError(name, "this argument is required")
        values |= {name: default.given(self.arguments(**values)) for name, default in dependent.items()}
        return self.arguments(**values), [name[:80] for name in given if name not in fields][:20]

    def input_schema(self) -> dict[str, Any]:
        (schema,) = msgspec.json.schema_components([self.arguments])[1].values()
        for name, described in schema["properties"].items():
            if "anyOf" in described:  # Some editors take only plain types; null is understood anyway.
                described |= next(option for option in described.pop("anyOf") if option != {"type": "null"})
                del described["default"]
            if "enum" in described:
                described["type"] = "string"
            if name in self.tool_defaults:
                default = self.tool_defaults[name]
                described["default"] = default.usual if isinstance(default, DependentDefault) else default
        return {key: schema[key] for key in ("type", "properties", "required") if key in schema}


def _convert(name: str, value: Any, declared: Any) -> Any:
    try:
        if isinstance(value, str) and get_origin(getattr(declared, "__origin__", None)) is list:
            value = msgspec.json.decode(value) if re.match(r'\s*\[\s*["\]]', value) else [value]
        return msgspec.convert(value, declared, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ArgumentError(name, str(error).replace("`", "").replace("Expected", "expected")) from None
