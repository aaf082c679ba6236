"""MCP over HTTP: one message for each POST, with plain JSON replies."""

import secrets
from functools import partial
from typing import Any

import falcon

from ..errors import ArgumentError
from ..legacy import tool_and_arguments
from ..rest import call_of, read_object, send
from ..service import Service
from .protocol import CAPABILITIES, Tools, answer, server_info
from .tools import call_tool, list_tools


class McpRoute:
    """The Falcon resource for /mcp, /mcp/tools/list and /mcp/tools/call."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def _call_tool(self, request: falcon.Request, name: str, arguments: dict[str, Any], session: str) -> dict[str, Any]:
        return call_tool(call_of(self._service, request, "mcp", session), name, arguments)

    def on_post(self, request: falcon.Request, response: falcon.Response) -> None:
        tools = Tools(self._service.toolsets, partial(self._call_tool, request))
        reply = answer(request.bounded_stream.read(), tools, request.get_header)
        response.status = reply.http_status
        if reply.body is not None:
            send(response, reply.body, reply.http_status)
        if reply.opens_session:
            # No list of them is kept, so an editor's session outlives a restart.
            response.set_header("Mcp-Session-Id", secrets.token_hex(16))

    def on_get(self, request: falcon.Request, response: falcon.Response) -> None:
        if "text/event-stream" in request.accept:  # An open stream would pin a request thread.
            raise falcon.HTTPMethodNotAllowed(["POST"])
        send(response, server_info() | {"capabilities": CAPABILITIES})

    def on_post_list(self, _: falcon.Request, response: falcon.Response) -> None:
        send(response, {"tools": list_tools(self._service.toolsets)})

    def on_post_call(self, request: falcon.Request, response: falcon.Response) -> None:
        """`POST /mcp/tools/call` takes a tool's name and arguments without JSON-RPC around them."""
        name, arguments = tool_and_arguments(read_object(request))
        if not isinstance(name, str):
            raise ArgumentError("name", "expected the name of a tool")
        if not isinstance(arguments, dict):
            raise ArgumentError("arguments", "expected an object")
        send(response, self._call_tool(request, name, arguments, ""))
