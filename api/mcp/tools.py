"""Operations as MCP tools."""

import logging
from collections.abc import Sequence
from typing import Any

from ...pipeline.errors import VectrError
from ..errors import ModeError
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
        "idempotentHint": tool.name != "snapshot",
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
        arguments, ignored = tool.parse(given | defaults | dict.fromkeys(tool.rest_only))
        ignored += [each for each in tool.rest_only if each in given]
        text = tool.render(tool.run(call, arguments), call)
    except ModeError as error:
        return text_result(str(error))
    except VectrError as error:
        return text_result(str(error), is_error=True)
    except Exception as error:
        log.exception("%s failed.", name)
        return text_result(f"{name} failed: {error}", is_error=True)
    if ignored:
        text += f"\n\nIgnored, since {name} has no such argument: {', '.join(ignored)}"
    return text_result(text)
