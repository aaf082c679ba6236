"""Prints docs/reference.md from the declarations in the code. Run `make docs`."""

import argparse
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect
from vectr.api import registry
from vectr.api.operation import Operation
from vectr.cli.arguments import build_parser
from vectr.pipeline import settings
from vectr.pipeline.workspace import Skip

ROOT = Path(__file__).parents[1]
# A row that this many tables would repeat is given once, and only named in each.
SHARED_FROM = 4
INTRODUCTION = """\
# Reference

Generated from the code by `make docs`. [API](api.md) says how to call the routes and tools, and what errors look like.

- [Commands](#commands)
- [Routes and tools](#routes-and-tools): {areas}
- [Environment variables](#environment-variables)
- [Skip reasons](#skip-reasons)"""
REPLY_LEGEND = (
    "A reply's field is a string unless another type follows it, and `?` means that it may be null or absent. "
    "Most replies also have `processing_ms`, and `ignored_arguments` if there were any. A tool answers with text."
)
SCALARS = {
    inspect.StrType: "string",
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
}

Row = tuple[str, ...]


def page() -> Iterator[str]:
    areas = ", ".join(f"[{area}](#{anchor(area_title(area))})" for area in routed_areas())
    yield INTRODUCTION.format(areas=areas)
    yield from commands_section()
    yield from operations_section()
    yield "## Environment variables"
    yield from table(["Variable", "Meaning"], sorted((f"`{each.variable}`", each.meaning) for each in all_settings()))
    yield "## Skip reasons"
    yield from table(["Reason", "Meaning"], [(f"`{skip}`", skip.explanation) for skip in Skip])


def commands_section() -> Iterator[str]:
    commands = list(leaf_commands(build_parser()))
    flags = [flag_rows(command) for command in commands]
    shared = shared_rows(flags)
    yield "## Commands"
    yield from table(["Command", "What it does"], [(link(each.prog), each.description or "") for each in commands])
    yield "Many commands take these. Each names the ones that it does, after *Also*."
    yield from table(["Argument", "Meaning"], shared)
    for command, rows in zip(commands, flags, strict=True):
        yield f"### {command.prog}"
        yield from entry(command.description or "", ["Argument", "Meaning"], rows, shared)


def leaf_commands(parser: argparse.ArgumentParser) -> Iterator[argparse.ArgumentParser]:
    groups = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    if not groups:
        yield parser
    for group in groups:
        for command in group.choices.values():
            yield from leaf_commands(command)


def flag_rows(command: argparse.ArgumentParser) -> list[Row]:
    rows = []
    for action in command._actions:
        if action.dest == "help" or action.help == argparse.SUPPRESS:
            continue
        spelling = ", ".join(action.option_strings)
        if action.nargs != 0:
            spelling += f" {action.metavar or '|'.join(action.choices or [action.dest.upper()])}"
        rows.append((f"`{spelling.strip()}`", action.help or ""))
    return rows


def operations_section() -> Iterator[str]:
    yield "## Routes and tools"
    yield REPLY_LEGEND
    headings = ["Argument", "Type", "Default", "Meaning"]
    for area in routed_areas():
        operations = offered(area)
        arguments = [argument_rows(operation) for operation in operations]
        shared = shared_rows(arguments)
        yield f"### {area_title(area)}"
        if toolset := next((each.tool.toolset for each in operations if each.tool), ""):
            yield f"These tools are listed only with `--toolsets {toolset}`."
        yield from overview_table(operations)
        if shared:
            yield "Many of them take these arguments. Each names the ones that it does, after *Also*."
            yield from table(headings, shared)
        for operation, rows in zip(operations, arguments, strict=True):
            yield f"#### {operation_title(operation)}"
            yield from entry(operation.description, headings, rows, shared)
            if operation.route:
                yield reply_fields(operation)


def offered(area: str) -> list[Operation]:
    return [operation for operation in registry.operations_in(area) if operation.route or operation.tool]


def routed_areas() -> list[str]:
    return [area for area in registry.areas() if offered(area)]


def area_title(area: str) -> str:
    return area.replace("_", " ").capitalize()


def operation_title(operation: Operation) -> str:
    names = [operation.route, operation.tool.name if operation.tool else ""]
    return ", ".join(name for name in names if name)


def overview_table(operations: list[Operation]) -> Iterator[str]:
    rows = []
    for operation in operations:
        title = operation_title(operation)
        route = link(operation.route, title) if operation.route else ""
        tool = link(operation.tool.name, title) if operation.tool else ""
        command = link(f"vectr {operation.command.name}") if operation.command else ""
        rows.append((route, tool, command))
    headings = ["Route", "Tool", "Command"]
    used = [column for column in range(len(headings)) if any(row[column] for row in rows)]
    yield from table([headings[column] for column in used], [tuple(row[column] for column in used) for row in rows])


def argument_rows(operation: Operation) -> list[Row]:
    schema = operation.input_schema()
    rest_defaults = {field.name: field.default for field in msgspec.structs.fields(operation.arguments)}
    rows = []
    for name, described in schema["properties"].items():
        if name in operation.not_in_tool and not operation.route:
            continue
        default = "required" if name in schema.get("required", []) else str(described.get("default", ""))
        if operation.tool and name in operation.tool.defaults:
            default += f" over MCP, {rest_defaults[name] or 'none'} over REST"
        meaning = [described.get("description", "")]
        if "enum" in described:
            meaning.append(f"One of {', '.join(described['enum'])}.")
        if operation.tool and name in operation.not_in_tool:
            meaning.append("REST only.")
        rows.append((f"`{name}`", type_and_limits(described), default, " ".join(meaning).strip()))
    return rows


def type_and_limits(described: dict[str, Any]) -> str:
    kind = described.get("type", "any")
    if "minimum" in described and "maximum" in described:
        return f"{kind}, {described['minimum']:,} to {described['maximum']:,}"
    if "minimum" in described:
        return f"{kind}, from {described['minimum']:,}"
    if "maxLength" in described:
        return f"{kind}, up to {described['maxLength']:,} characters"
    if "maxItems" in described:
        return f"{kind} of up to {described['maxItems']:,}"
    return kind


def reply_fields(operation: Operation) -> str:
    """A list with a line for the reply, and one for each kind of object within it."""
    reply = inspect.type_info(operation.reply)
    if not isinstance(reply, inspect.StructType):
        return "- **Reply:** an object whose keys are data"
    structs = [reply]
    lines = []
    for struct in structs:  # It grows as the fields name more.
        fields = []
        for field in struct.fields:
            kind = type_name(field.type, structs)
            has_default = field.default is not msgspec.NODEFAULT or field.default_factory is not msgspec.NODEFAULT
            if not field.required and not has_default:  # It is UNSET unless it is given.
                kind += "?"
            fields.append(f"`{field.encode_name}`" if kind == "string" else f"`{field.encode_name}` {kind}")
        title = "**Reply:**" if struct is reply else f"*{struct.cls.__name__}:*"
        lines.append(f"- {title} {', '.join(fields)}")
    return "\n".join(lines)


def type_name(kind: inspect.Type, structs: list[inspect.StructType]) -> str:
    """A type in a few words. Each Struct that it names is added to `structs`."""
    match kind:
        case inspect.Metadata():
            return type_name(kind.type, structs)
        case inspect.StructType():
            if all(known.cls is not kind.cls for known in structs):
                structs.append(kind)
            return f"*{kind.cls.__name__}*"
        case inspect.ListType():
            return f"list of {type_name(kind.item_type, structs)}"
        case inspect.DictType():
            return "object"
        case inspect.LiteralType():
            return "string"
        case inspect.UnionType():
            options = [type_name(each, structs) for each in kind.types if not isinstance(each, inspect.NoneType)]
            return " or ".join(options) + ("?" if kind.includes_none else "")
    return SCALARS.get(type(kind), "any")


def all_settings() -> list[settings.Setting[Any]]:
    """Every setting. Each joins the list when the module that declares it is imported."""
    for folder in ("pipeline", "memory", "workers", "api", "cli"):
        for file in (ROOT / folder).rglob("*.py"):
            if "Setting(" in file.read_text():
                import_module(".".join(["vectr", *file.relative_to(ROOT).with_suffix("").parts]))
    return settings.ALL


def shared_rows(tables: list[list[Row]]) -> list[Row]:
    """The rows that many tables repeat. Of those with one name, only the commonest is shared."""
    counts = Counter(row for rows in tables for row in rows)
    commonest: dict[str, Row] = {}
    for row, count in counts.most_common():
        if count >= SHARED_FROM:
            commonest.setdefault(row[0], row)
    return list(commonest.values())


def entry(description: str, headings: list[str], rows: list[Row], shared: list[Row]) -> Iterator[str]:
    """A description that names the shared arguments, and a table of the others."""
    names = [row[0].split()[0].strip("`") for row in rows if row in shared]
    yield f"{description} *Also* `{'` `'.join(names)}`." if names else description
    yield from table(headings, [row for row in rows if row not in shared])


def table(headings: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    """A Markdown table, or nothing if there are no rows."""
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    if lines:
        yield "\n".join(["| " + " | ".join(headings) + " |", "|---" * len(headings) + "|", *lines])


def link(text: str, heading: str = "") -> str:
    return f"[`{text}`](#{anchor(heading or text)})"


def anchor(heading: str) -> str:
    """The id that GitHub gives a heading."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


if __name__ == "__main__":
    print("\n\n".join(page()))
