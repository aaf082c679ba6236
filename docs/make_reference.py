"""Prints docs/reference.md from the declarations in the code. Run `make docs`."""

import argparse
from collections.abc import Iterable, Iterator

from msgspec.structs import fields
from vectr.api.operations import OPERATIONS, TOOLS
from vectr.cli.arguments import build_parser
from vectr.pipeline.workspace import settings
from vectr.pipeline.workspace.skips import EXPLANATIONS


def table(headings: list[str], rows: Iterable[list[str]]) -> Iterator[str]:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    if lines:
        yield "\n".join(["| " + " | ".join(headings) + " |", "|---" * len(headings) + "|", *lines])


def commands() -> Iterator[str]:
    yield "## Commands"
    (subcommands,) = (each for each in build_parser()._actions if isinstance(each, argparse._SubParsersAction))
    for name, command in subcommands.choices.items():
        yield f"### vectr {name}\n\n{command.description}"
        shown = [each for each in command._actions if each.dest != "help" and each.help != argparse.SUPPRESS]
        yield from table(["Argument", "Meaning"], ([f"`{spelling(each)}`", each.help or ""] for each in shown))


def spelling(action: argparse.Action) -> str:
    value = str(action.metavar or "|".join(action.choices or [action.dest.upper()]))
    flags = ", ".join(action.option_strings)
    return flags if action.nargs == 0 else f"{flags} {value}".strip()


def operations() -> Iterator[str]:
    yield "## Routes and tools"
    for operation in OPERATIONS:
        tools = "".join(f", `{name}`" for name, tool in TOOLS.items() if tool is operation)
        yield f"### `{operation.method} /v1/{operation.name}`{tools}\n\n{operation.description}"
        schema = operation.input_schema()
        rows = []
        for name, facts in schema["properties"].items():
            default = "required" if name in schema.get("required", []) else str(facts.get("default", ""))
            if name in operation.tool_defaults:
                rest_default = next(each.default for each in fields(operation.arguments) if each.name == name)
                default += f" over MCP, {rest_default} over REST"
            rows.append([f"`{name}`", facts["type"], default, facts["description"]])
        yield from table(["Argument", "Type", "Default", "Meaning"], rows)


def sections() -> Iterator[str]:
    yield "# Reference\n\nGenerated from the code by `make docs`. [API](api.md) describes the replies."
    yield from commands()
    yield from operations()
    yield "## Environment variables"
    yield from table(["Variable", "Meaning"], ([f"`{each.variable}`", each.meaning] for each in settings.ALL))
    yield "## Skip reasons"
    yield from table(["Reason", "Meaning"], ([f"`{reason}`", meaning] for reason, meaning in EXPLANATIONS.items()))


print("\n\n".join(sections()))
