"""vector-memory's commands. Their flags are the operations' arguments."""

import argparse
from argparse import ArgumentParser
from typing import Any

from ...api.operations.operation import Operation
from ...api.operations.records import reading, upkeep, writing
from .common import Commands, flag

COMMANDS = {
    "save": writing.SAVE,
    "save-many": writing.SAVE_MANY,
    "save-chunked": writing.SAVE_CHUNKED,
    "search": reading.SEARCH,
    "get": reading.GET,
    "list": reading.LIST,
    "count": reading.COUNT,
    "values": reading.VALUES,
    "update": writing.UPDATE,
    "patch": writing.PATCH,
    "archive": writing.ARCHIVE,
    "unarchive": writing.UNARCHIVE,
    "delete": writing.DELETE_MANY,
    "list-collections": reading.COLLECTIONS,
} | {each.name: each for each in upkeep.COMMANDS}
_POSITIONAL = ("text", "texts", "query", "ids", "point_id", "field", "file", "name")
_OTHER_FLAGS = {"output_format": "--format", "with_system": "--system", "tags": "--tag", "tag": "--tags"}


def _add_argument(parser: ArgumentParser, name: str, schema: dict[str, Any], is_required: bool) -> None:
    is_list = schema["type"] == "array"
    meaning = schema.get("description") or (" or ".join(schema["enum"]) if "enum" in schema else f"the {name}")
    if is_required and name in _POSITIONAL:
        parser.add_argument(name, nargs="+" if is_list else None, help=meaning)
        return
    flags = [f"--{name.replace('_', '-')}", *([_OTHER_FLAGS[name]] if name in _OTHER_FLAGS else [])]
    action: Any = "append" if is_list else "store"
    if schema["type"] == "boolean":
        action = argparse.BooleanOptionalAction if name == "dry_run" else "store_true"
    # One that is left out must not undo the same flag before the command.
    parser.add_argument(*flags, action=action, required=is_required, default=argparse.SUPPRESS, help=meaning)


def _add_model_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--ollama-url", default=argparse.SUPPRESS, metavar="URL", help="as VECTR_MEMORY_EMBED_URL")
    parser.add_argument("--embed-model", default=argparse.SUPPRESS, metavar="NAME", help="as VECTR_MEMORY_EMBED_MODEL")
    parser.add_argument("--qdrant-url", default=argparse.SUPPRESS, help=argparse.SUPPRESS)


def _add_flags(parser: ArgumentParser, operation: Operation) -> None:
    schema = operation.input_schema()
    for name, described in schema["properties"].items():
        _add_argument(parser, name, described, name in schema.get("required", []))
    _add_model_flags(parser)
    flag(parser, "--json", "print JSON")


def add_commands(command: Commands) -> None:
    group = command.group("records", "keep and search records with metadata; needs no daemon and no repository")
    group.parser.add_argument("--collection", default="", help="the collection")
    _add_model_flags(group.parser)
    for name, operation in COMMANDS.items():
        parser = group(name, "records:run", f"{operation.description[0].lower()}{operation.description[1:-1]}")
        _add_flags(parser, operation)
