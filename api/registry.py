"""Finds the declared operations, and joins each to its handler and its renderer.

This is the one place that loads modules by name. An area's handlers and renderers are imported when one of its
operations first runs, so that the CLI and the stdio server can read every declaration and still start quickly.
"""

import inspect
import pkgutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import schemas
from .operation import Operation

if TYPE_CHECKING:
    from .service import Call

# What a handler or a renderer gets by naming it as a parameter.
_PROVIDERS: dict[str, Callable[["Call"], Any]] = {
    "snapshot": lambda call: call.snapshot(),
    "replica": lambda call: call.replica,
    "notes": lambda call: call.notes,
    "memory": lambda call: call.memory,
    "user_memory": lambda call: call.user_memory,
    "knowledge_memory": lambda call: call.knowledge_memory,
    "session": lambda call: call.session,
    "usage": lambda call: call.service.usage,
    "workspace": lambda call: call.workspace,
    "surface": lambda call: call.surface,
    "audit": lambda call: call.audit,
    "call": lambda call: call,
}

# Models favour the tools that they see first. Any other area follows these, in alphabetical order.
_LEADING_AREAS = ("search", "graph", "status", "notes", "lifecycle", "delivery", "lessons", "knowledge", "records")


def areas() -> list[str]:
    """The names of the modules in `schemas/`, in the order in which their operations are listed."""
    found = sorted(module.name for module in pkgutil.iter_modules(schemas.__path__))
    return list(dict.fromkeys([*_LEADING_AREAS, *found]))


@cache
def operations_in(area: str) -> tuple[Operation, ...]:
    """The operations that one module of `schemas/` declares."""
    module = import_module(f".schemas.{area}", __package__)
    return tuple(value for value in vars(module).values() if isinstance(value, Operation))


def operations() -> Iterator[Operation]:
    """Every operation. An area's schemas are loaded only when the iteration reaches it."""
    for area in areas():
        yield from operations_in(area)


@cache
def tools() -> dict[str, Operation]:
    """The operations that are MCP tools, by the tool's name."""
    return {operation.tool.name: operation for operation in operations() if operation.tool}


def find_route(method: str, path: str) -> Operation | None:
    """The operation that a REST route serves."""
    return next((each for each in operations() if each.route == f"{method} {path}"), None)


def run(operation: Operation, call: "Call", arguments: Any, **extras: Any) -> Any:
    """Run an operation's handler, and return its reply. `extras` are for the handler's optional parameters."""
    call.require(operation.needs)
    if operation.needs != "daemon":  # Asking how a daemon is does not keep it from being idle.
        call.service.used_at = time.monotonic()
        if call.surface == "mcp":  # An agent is at work, and may search next.
            call.service.wake_models()
    given = {"arguments": arguments, "actor": call.actor(getattr(arguments, "actor", None))}
    return _invoke("handlers", operation, call, given, extras)


def render(operation: Operation, reply: Any, call: "Call") -> str:
    """A reply as text, for a model or a terminal."""
    if operation.text_field:
        return getattr(reply, operation.text_field)
    return _invoke("renderers", operation, call, {"reply": reply}, {})


def _invoke(package: str, operation: Operation, call: "Call", given: dict[str, Any], extras: dict[str, Any]) -> Any:
    """Call the operation's function in a package, with what each of its required parameters names."""
    function, parameters = _function(package, operation.name)
    with ExitStack() as opened:
        values = {}
        for name in parameters:
            value = given[name] if name in given else _PROVIDERS[name](call)
            values[name] = opened.enter_context(value) if name == "snapshot" else value
        return function(**values, **extras)


@cache
def _function(package: str, name: str) -> tuple[Callable[..., Any], list[str]]:
    """An operation's handler or renderer, and the names of its required parameters."""
    area = next(area for area in areas() if any(each.name == name for each in operations_in(area)))
    function = getattr(import_module(f".{package}.{area}", __package__), name)
    parameters = inspect.signature(function).parameters.values()
    return function, [each.name for each in parameters if each.default is each.empty]
