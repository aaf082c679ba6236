"""Operations as MCP tools: listing them, and calling one."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...pipeline.errors import VectrError
from .. import registry
from ..delivery import reminder_after
from ..errors import ArgumentError, ModeError
from ..failures import explain_failure
from ..operation import DependentDefault, McpTool, Operation
from ..service import Call

_DISTANT_LIMITS = {"maximum": 1_000_000, "maxLength": 1_000, "maxItems": 50}

log = logging.getLogger(__name__)


def list_tools(toolsets: Sequence[str] = ()) -> list[dict[str, Any]]:
    """The entries of `tools/list`: the usual tools, and those of these toolsets."""
    return [_describe(name, each) for name, each in registry.tools().items() if toolset_of(name) in ("", *toolsets)]


def toolset_of(name: str) -> str:
    """The toolset that a tool belongs to. Empty for a usual tool, or an unknown one."""
    operation = registry.tools().get(name)
    return operation.tool.toolset if operation and operation.tool else ""


def call_tool(call: Call, name: str, given: dict[str, Any]) -> dict[str, Any]:
    """Run a tool, and return the result of `tools/call`. Any failure is a result too."""
    operation = registry.tools().get(name)
    if operation is None or operation.tool is None:
        return text_result(unknown_tool(name), is_error=True)
    try:
        arguments, remarks = _parse(operation, operation.tool, given)
        call.service.usage.tool_calls[name] += 1
        if editor_session := call.service.sessions.pop_editor_session(name, given):
            call = replace(call, editor_session=editor_session)
        text = registry.render(operation, registry.run(operation, call, arguments), call)
        if call.mode != "search-only" and (reminder := reminder_after(call, operation.name)):
            remarks.append(reminder)
    except ModeError as error:
        return text_result(str(error))
    except VectrError as error:
        return text_result(str(error), is_error=True)
    except Exception as error:
        log.exception("%s failed.", name)
        return text_result(str(explain_failure(error) or f"{name} failed: {error}"), is_error=True)
    return text_result("\n\n".join([text, *remarks]))


def text_result(text: str, is_error: bool = False) -> dict[str, Any]:
    """A tool's result. It is text alone: given structured content too, Claude Code drops the text."""
    return {
        "content": [{"type": "text", "text": f"Error: {text}" if is_error else text}],
        "isError": is_error,
    }


def unknown_tool(name: str) -> str:
    """The message for a name that is no tool's."""
    usual = ", ".join(each for each in registry.tools() if not toolset_of(each))
    return f"Unknown tool: {name[:100]}. The tools are {usual}."


def _describe(name: str, operation: Operation) -> dict[str, Any]:
    schema = operation.input_schema()
    for argument in operation.not_in_tool:
        del schema["properties"][argument]
    for described in schema["properties"].values():
        _drop_distant_limits(described)
    hints = {
        "readOnlyHint": operation.effect == "reads",
        "destructiveHint": operation.effect == "destroys",
        "idempotentHint": operation.effect != "repeats",
        "openWorldHint": False,
    }
    entry = {"name": name, "description": operation.description, "inputSchema": schema, "annotations": hints}
    if operation.tool and operation.tool.is_always_loaded:
        entry["_meta"] = {"anthropic/alwaysLoad": True}
    return entry


def _drop_distant_limits(schema: dict[str, Any]) -> None:
    """Leave out the limits that no ordinary call comes near. They still hold, but would cost tokens in each request."""
    for keyword, distant in _DISTANT_LIMITS.items():
        if schema.get(keyword, 0) >= distant:
            del schema[keyword]
    if "items" in schema:
        _drop_distant_limits(schema["items"])


def _parse(operation: Operation, tool: McpTool, given: dict[str, Any]) -> tuple[Any, list[str]]:
    """The arguments with the tool's defaults, and remarks for the model on those that were not used."""
    try:
        arguments, ignored = operation.parse(given | dict.fromkeys(operation.not_in_tool))
    except ArgumentError as error:
        if error.argument not in tool.lenient:
            raise
        arguments, remarks = _parse(operation, tool, given | {error.argument: None})
        return arguments, [f"Used {getattr(arguments, error.argument)} for {error}.", *remarks]

    for name, default in tool.defaults.items():
        if given.get(name) is None:
            setattr(arguments, name, default.compute(arguments) if isinstance(default, DependentDefault) else default)
    ignored += [name for name in operation.not_in_tool if name in given]
    if ignored:
        return arguments, [f"Ignored, since {tool.name} has no such argument: {', '.join(ignored)}"]
    return arguments, []
