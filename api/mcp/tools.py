"""Operations as MCP tools."""

import logging
from typing import TYPE_CHECKING, Any

from ...pipeline.errors import VectrError
from ..operations import TOOLS

if TYPE_CHECKING:
    from ...pipeline.index.replica import Replica

_READ_ONLY = {"readOnlyHint": True, "destructiveHint": False, "idempotentHint": True, "openWorldHint": False}

log = logging.getLogger(__name__)


def list_tools() -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "description": tool.description,
            "inputSchema": tool.input_schema(),
            "annotations": _READ_ONLY,
        }
        for name, tool in TOOLS.items()
    ]


def text_result(text: str, is_error: bool = False) -> dict[str, Any]:
    # Text alone: given structured content too, Claude Code drops the text.
    return {
        "content": [{"type": "text", "text": f"Error: {text}" if is_error else text}],
        "isError": is_error,
    }


def unknown_tool(name: str) -> str:
    return f"Unknown tool: {name[:100]}. The tools are {', '.join(TOOLS)}."


def call_tool(replica: "Replica", name: str, given: dict[str, Any]) -> dict[str, Any]:
    tool = TOOLS.get(name)
    if tool is None or tool.render is None:
        return text_result(unknown_tool(name), is_error=True)
    try:
        defaults = {key: value for key, value in tool.tool_defaults.items() if given.get(key) is None}
        arguments, ignored = tool.parse(given | defaults)
        text = tool.render(tool.run(replica, arguments), replica)
    except VectrError as error:
        return text_result(str(error), is_error=True)
    except Exception as error:
        log.exception("%s failed.", name)
        return text_result(f"{name} failed: {error}", is_error=True)
    if ignored:
        text += f"\n\nIgnored, since {name} has no such argument: {', '.join(ignored)}"
    return text_result(text)
