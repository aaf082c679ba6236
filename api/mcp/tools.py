"""Operations as MCP tools."""

import logging
from collections.abc import Sequence
from typing import Any

import msgspec

from ...pipeline.errors import VectrError
from ..errors import ArgumentError, ModeError
from ..failures import explain_failure
from ..operations import TOOLS
from ..operations.operation import Operation
from ..service import Call

log = logging.getLogger(__name__)


def list_tools(toolsets: Sequence[str] = ()) -> list[dict[str, Any]]:
    return [_described(tool) for tool in TOOLS.values() if tool.toolset in ("", *toolsets)]


def _described(tool: Operation) -> dict[str, Any]:
    schema = tool.input_schema()
    schema["properties"] = {name: each for name, each in schema["properties"].items() if name not in tool.rest_only}
    hints = {
        "readOnlyHint": tool.effect == "reads",
        "destructiveHint": tool.effect == "destroys",
        "idempotentHint": tool.effect != "repeats",
        "openWorldHint": False,
    }
    return {"name": tool.tool_name, "description": tool.description, "inputSchema": schema, "annotations": hints}


def text_result(text: str, is_error: bool = False) -> dict[str, Any]:
    # Text alone: given structured content too, Claude Code drops the text.
    return {
        "content": [{"type": "text", "text": f"Error: {text}" if is_error else text}],
        "isError": is_error,
    }


def unknown_tool(name: str) -> str:
    usual = ", ".join(name for name, tool in TOOLS.items() if not tool.toolset)
    return f"Unknown tool: {name[:100]}. The tools are {usual}."


def call_tool(call: Call, name: str, given: dict[str, Any]) -> dict[str, Any]:
    tool = TOOLS.get(name)
    if tool is None or tool.render is None:
        return text_result(unknown_tool(name), is_error=True)
    try:
        defaults = {key: value for key, value in tool.tool_defaults.items() if given.get(key) is None}
        arguments, remarks = _parsed(tool, given | defaults)
        call = call.service.attention.linked(call, name, given)
        text = tool.render(tool.run(call, arguments), call)
        if call.mode != "search-only" and (reminder := call.service.attention.of(call).reminder_after(tool.name)):
            remarks.append(reminder)
    except ModeError as error:
        return text_result(str(error))
    except VectrError as error:
        return text_result(str(error), is_error=True)
    except Exception as error:
        log.exception("%s failed.", name)
        return text_result(str(explain_failure(error) or f"{name} failed: {error}"), is_error=True)
    return text_result("\n\n".join([text, *remarks]))


def _parsed(tool: Operation, given: dict[str, Any]) -> tuple[msgspec.Struct, list[str]]:
    """The arguments, and what the model should know about those that were passed over."""
    try:
        arguments, ignored = tool.parse(given | dict.fromkeys(tool.rest_only))
    except ArgumentError as error:
        if error.argument not in tool.lenient:
            raise
        arguments, remarks = _parsed(tool, given | {error.argument: None})
        return arguments, [f"Used {getattr(arguments, error.argument)} for {error}.", *remarks]
    ignored += [each for each in tool.rest_only if each in given]
    return arguments, [f"Ignored, since {tool.tool_name} has no such argument: {', '.join(ignored)}"] * bool(ignored)
