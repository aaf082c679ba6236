"""Prints docs/reference.md from the declarations in the code. Run `make docs`."""

import argparse
from collections.abc import Iterable, Iterator

from msgspec.structs import fields
from vectr.api.operations import OPERATIONS
from vectr.api.proxy import settings as _  # noqa: F401  Its variables join the list.
from vectr.cli.arguments import build_parser
from vectr.pipeline.workspace import EXPLANATIONS, settings


def table(headings: list[str], rows: Iterable[list[str]]) -> Iterator[str]:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    if lines:
        yield "\n".join(["| " + " | ".join(headings) + " |", "|---" * len(headings) + "|", *lines])


def commands(parser: argparse.ArgumentParser) -> Iterator[str]:
    groups = [each for each in parser._actions if isinstance(each, argparse._SubParsersAction)]
    if not groups:
        yield f"### {parser.prog}\n\n{parser.description}"
        shown = [each for each in parser._actions if each.dest != "help" and each.help != argparse.SUPPRESS]
        yield from table(["Argument", "Meaning"], ([f"`{spelling(each)}`", each.help or ""] for each in shown))
    for group in groups:
        for command in group.choices.values():
            yield from commands(command)


def spelling(action: argparse.Action) -> str:
    value = str(action.metavar or "|".join(action.choices or [action.dest.upper()]))
    flags = ", ".join(action.option_strings)
    return flags if action.nargs == 0 else f"{flags} {value}".strip()


def operations() -> Iterator[str]:
    yield "## Routes and tools"
    for operation in OPERATIONS:
        names = [operation.method and f"{operation.method} {operation.route}", operation.render and operation.tool_name]
        toolset = f" Toolset: `{operation.toolset}`." if operation.toolset else ""
        yield f"### {', '.join(f'`{name}`' for name in names if name)}\n\n{operation.description}{toolset}"
        schema = operation.input_schema()
        rows = []
        for name, facts in schema["properties"].items():
            default = "required" if name in schema.get("required", []) else str(facts.get("default", ""))
            if name in operation.tool_defaults:
                rest_default = next(each.default for each in fields(operation.arguments) if each.name == name)
                default += f" over MCP, {rest_default} over REST"
            meaning = [facts.get("description"), "enum" in facts and f"One of {', '.join(facts['enum'])}."]
            meaning.append(name in operation.rest_only and "REST only.")
            rows.append([f"`{name}`", facts.get("type", "any"), default, " ".join(filter(None, meaning))])
        yield from table(["Argument", "Type", "Default", "Meaning"], rows)


def sections() -> Iterator[str]:
    yield "# Reference\n\nGenerated from the code by `make docs`. [API](api.md) describes the replies."
    yield "## Commands"
    yield from commands(build_parser())
    yield from operations()
    yield "## Environment variables"
    yield from table(["Variable", "Meaning"], ([f"`{each.variable}`", each.meaning] for each in settings.ALL))
    yield "## Skip reasons"
    yield from table(["Reason", "Meaning"], ([f"`{reason}`", meaning] for reason, meaning in EXPLANATIONS.items()))


print("\n\n".join(sections()))
