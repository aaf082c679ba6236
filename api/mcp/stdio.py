"""MCP over stdio. It answers the protocol and runs toolsets itself; other tools go to the workspace's one instance."""

import contextlib
import logging
import os
import secrets
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import msgspec

from ...pipeline.errors import VectrError
from ...workers import OUTDATED, is_outdated, keeping_alive
from ..client import Client, JoinedClient
from ..operations import TOOLS
from ..service import Service
from ..wire import SESSION_HEADER
from .protocol import Tools, answer
from .tools import text_result
from .toolsets import LocalTools

# A small repository is searchable within this time, so its first answer need not be partial.
_GRACE_SECONDS = 3

log = logging.getLogger(__name__)


def serve_stdio(client: Client | None, service: Service | None) -> None:
    """`client` reaches the workspace and `service` has the toolsets, if any. Returns at the end of the input."""
    # Whatever a library prints must not reach the protocol's stream.
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    own_session = secrets.token_hex(16)
    toolsets, local = (service.toolsets, LocalTools(service)) if service else ((), None)

    def call_tool(name: str, arguments: dict[str, Any], session: str) -> dict[str, Any]:
        if local and name in TOOLS and TOOLS[name].toolset in toolsets:
            return local.call(name, arguments, session or own_session)
        if client:
            return _pass_on(client, name, arguments, session or own_session)
        served = ", ".join(each["name"] for each in tools.listed)
        return text_result(f"Unknown tool: {name[:100]}. With no workspace, the tools are {served}.", is_error=True)

    tools = Tools(toolsets, call_tool, has_workspace=client is not None)
    with contextlib.ExitStack() as background, contextlib.suppress(BrokenPipeError):
        if isinstance(client, JoinedClient):
            background.enter_context(_indexing(client))
        if local:
            background.enter_context(local.keeping_vectors())
        for line in sys.stdin.buffer:
            if line.strip() and (body := answer(line, tools).body) is not None:
                output.write(msgspec.json.encode(body) + b"\n")
                output.flush()


@contextlib.contextmanager
def _indexing(client: JoinedClient) -> Iterator[None]:
    def start() -> None:
        try:
            client.connect()
        except VectrError as error:
            log.error("%s", error)

    with keeping_alive(client.state, erases=True):
        starter = threading.Thread(target=start, daemon=True)
        starter.start()
        yield
        starter.join()


def _pass_on(client: Client, name: str, arguments: dict[str, Any], session: str) -> dict[str, Any]:
    try:
        if isinstance(client, JoinedClient):
            client.connect()
            while time.monotonic() < client.connected_at + _GRACE_SECONDS and _is_indexing(client):
                time.sleep(0.05)
        client.set_header(SESSION_HEADER, quote(session))
        result = client.request("/mcp/tools/call", {"name": name, "arguments": arguments})
    except VectrError as error:
        result = text_result(str(error), is_error=True)
    # A daemon of the first release cannot tell that it is outdated.
    is_unexplained_error = result.get("isError") and OUTDATED not in str(result.get("content"))
    if is_unexplained_error and isinstance(client, JoinedClient) and is_outdated(client.state):
        result["content"][0]["text"] += f"\n\n{OUTDATED}"
    return result


def _is_indexing(client: JoinedClient) -> bool:
    status = client.status()
    return status.mode != "memory-only" and not status.searchable
