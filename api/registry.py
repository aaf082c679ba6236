"""Finds the declared operations, and joins each to its handler and its renderer.

This is the one place that loads modules by name. An area's handlers and renderers are imported when one of its
operations first runs, so that the CLI and the stdio server can read every declaration and still start quickly.
"""

import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any

import msgspec

from . import schemas
from .operation import Operation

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


def _old(operation: Operation) -> Any:  # TEMPORARY
    old = import_module(".operations", __package__)
    records = import_module(".operations.records.upkeep", __package__).COMMANDS
    for each in (*old.OPERATIONS, *records, old.records.writing.DELETE_MANY):
        if each.description[:40] == operation.description[:40]:
            return each
    return None


def run(operation: Operation, call: Any, arguments: Any, **extras: Any) -> Any:  # TEMPORARY
    old = _old(operation)
    return old.run(call, old.parse(msgspec.structs.asdict(arguments))[0], **extras)


def render(operation: Operation, reply: Any, call: Any) -> str:  # TEMPORARY
    return getattr(reply, operation.text_field) if operation.text_field else _old(operation).render(reply, call)
