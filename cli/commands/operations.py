"""The commands that operations declare. Flags follow from the arguments' schema, and output from the reply.

Other modules add an operation's command first where it needs a handler of its own.
"""

import argparse
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import msgspec

from ...api import registry
from ...api.operation import Flag, Operation, Positional
from ...pipeline.errors import VectrError
from ..arguments import Commands, add_client_flags, add_daemon_port, add_json, argument_type
from ..calls import call_operation, local_call, user_call
from ..output import print_json, print_styled
from ..target import Target, absolute_if_exists

# It runs an operation's command, and returns the exit code.
OperationHandler = Callable[[Operation, Namespace], int]

# The operation's arguments are parsed under this prefix, so that none can clash with the CLI's own.
_PREFIX = "given_"
_NUMBER_TYPES = {"integer": int, "number": float}
_DOUBT_MARKS = ("[STALE]", "[REVOKED]", "[FLAGGED]")


def add_commands(commands: Commands) -> None:
    add_operations(commands, registry.operations())


def add_operations(
    commands: Commands, operations: Iterable[Operation], handlers: Mapping[str, OperationHandler] = {}
) -> dict[str, ArgumentParser]:
    """Add the commands of these operations, unless they are there already, and return their parsers.

    `handlers` replaces the usual handler. Both it and the result are keyed by the command's name.
    """
    parsers = {}
    for operation in operations:
        if operation.command and not commands.has(operation.command.name.split()):
            name = operation.command.name
            parsers[name] = add_operation(commands, operation, handlers.get(name, run_operation))
    return parsers


def add_operation(
    commands: Commands, operation: Operation, handler: OperationHandler, as_text: bool = False
) -> ArgumentParser:
    """Add one operation's command. With `as_text`, argparse checks no value, and leaves that to the operation."""
    command = operation.command
    assert command
    *groups, name = command.name.split()
    for group in groups:
        commands = commands.group(group, f"the commands on {group}")
    parser = commands.add(name, partial(handler, operation), command.help or _as_phrase(operation.description))

    schema = operation.input_schema()
    fields = {field.name: field for field in msgspec.structs.fields(operation.arguments)}
    # Positionals are taken in the order in which the command names them.
    positionals = [key for key, form in command.arguments.items() if isinstance(form, Positional)]
    for key in dict.fromkeys([*positionals, *fields]):
        if key in command.hidden:
            continue
        form = command.arguments.get(key, Flag())
        if isinstance(form, Positional):
            _add_positional(parser, fields[key], schema["properties"][key], form)
        else:
            _add_flag(parser, fields[key], schema["properties"][key], form, as_text)

    if operation.needs == "user_memory":
        add_json(parser)
    elif "--path" in parser._option_string_actions:  # The operation's own, so the workspace is the enclosing one.
        add_daemon_port(parser)
        add_json(parser)
    else:
        add_client_flags(parser, positional=False)
    return parser


def _add_positional(
    parser: ArgumentParser, field: msgspec.structs.FieldInfo, schema: dict[str, Any], form: Positional
) -> None:
    is_required = (field.required or form.required) and not form.or_flag
    nargs = None if is_required else "?"
    if form.words or schema["type"] == "array":
        nargs = "+" if is_required else "*"
    meaning = form.help or _describe(field.name, schema)
    metavar = form.metavar or field.name
    parser.add_argument(_PREFIX + field.name, nargs=nargs, metavar=metavar, help=_escape(meaning))
    if form.or_flag:
        parser.add_argument(form.or_flag, dest=f"flag_{field.name}", metavar=metavar, help=_escape(meaning))


def _add_flag(
    parser: ArgumentParser, field: msgspec.structs.FieldInfo, schema: dict[str, Any], form: Flag, as_text: bool
) -> None:
    meaning = form.help or _describe(field.name, schema)
    options: dict[str, Any] = {}
    if form.negatable:
        options["action"] = argparse.BooleanOptionalAction
    elif schema["type"] == "boolean":
        options["action"] = "store_false" if field.default is True else "store_true"
    else:
        options["action"] = "append" if schema["type"] == "array" else "store"
        if form.parse:
            options["type"] = argument_type(form.parse)
        elif not as_text:
            options["type"] = _NUMBER_TYPES.get(schema["type"])
            options["choices"] = schema.get("enum")
        if not options.get("choices"):
            options["metavar"] = form.metavar or field.name.upper()
        if isinstance(field.default, str | int | float) and field.default and "default" not in meaning:
            meaning += f" (default {field.default})"
    names = form.names.split() or [f"--{field.name.replace('_', '-')}"]
    parser.add_argument(
        *names, dest=_PREFIX + field.name, required=field.required, default=None, help=_escape(meaning), **options
    )


def _describe(name: str, schema: dict[str, Any]) -> str:
    """An argument's help, where its command gives none."""
    if "description" in schema:
        return _as_phrase(schema["description"])
    return " or ".join(schema["enum"]) if "enum" in schema else f"the {name}"


def _as_phrase(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:].removesuffix(".")


def _escape(meaning: str) -> str:
    """Help text for argparse, which formats it with `%`."""
    return meaning.replace("%", "%%")


def run_operation(operation: Operation, arguments: Namespace) -> int:
    """The usual handler: call the operation with what was typed, and print its reply."""
    return call_and_print(operation, arguments, given_arguments(operation, arguments))


def given_arguments(
    operation: Operation, arguments: Namespace, resolve: Callable[[str], str] = absolute_if_exists
) -> dict[str, Any]:
    """The operation's arguments that were typed. `resolve` is applied to each that may be a path."""
    assert operation.command
    given = {}
    for field in msgspec.structs.fields(operation.arguments):
        value = getattr(arguments, _PREFIX + field.name, None)
        form = operation.command.arguments.get(field.name)
        if isinstance(form, Positional) and form.words:
            value = " ".join(value or [])
        elif isinstance(form, Positional) and form.or_flag:
            by_flag = getattr(arguments, f"flag_{field.name}")
            value = by_flag if value is None else by_flag or value
            if value is None and field.required:
                raise VectrError(f"Name {form.help}, as in `vectr {operation.command.name} {form.or_flag} 12`.")
        if value is None:
            continue
        if field.name in operation.path_arguments:
            value = [resolve(each) for each in value] if isinstance(value, list) else resolve(value)
        given[field.name] = value
    return given


def call_and_print(operation: Operation, arguments: Namespace, given: dict[str, Any]) -> int:
    """Call the operation, print its reply as text or as JSON, and return the exit code."""
    target = Target.of(arguments)
    reply = call_operation(target, operation, given)
    if arguments.json or not (operation.text_field or operation.tool):
        print_json(reply)
    else:
        for line in _text_of(operation, reply, target).split("\n"):
            print_styled((line, _style_of(line, operation)))
    return exit_code(operation, given, reply)


def exit_code(operation: Operation, given: dict[str, Any], reply: dict[str, Any]) -> int:
    has_failed = operation.command.has_failed if operation.command else None
    return 1 if has_failed and has_failed(given, reply) else 0


def _text_of(operation: Operation, reply: dict[str, Any], target: Target) -> str:
    """The reply's own text, or else the text that the operation's tool would give."""
    if operation.text_field:
        return reply[operation.text_field]
    is_local = operation.needs != "user_memory" and not target.remote()
    call = local_call(target) if is_local else user_call()
    return registry.render(operation, msgspec.convert(reply, operation.reply), call)


def _style_of(line: str, operation: Operation) -> str:
    """Headings are bold, and whatever is in doubt is yellow."""
    if operation.needs == "index":
        if line.startswith(("#", "[")) or (line.endswith(":") and line[:1].isupper()):
            return "bold"
        return "yellow" if "by name only" in line else ""
    if any(mark in line for mark in _DOUBT_MARKS):
        return "yellow"
    return "bold" if line.startswith("# Working") else ""
