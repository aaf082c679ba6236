"""MCP over stdio. It answers the protocol itself, and passes tool calls to the workspace's one instance."""

import contextlib
import logging
import os
import secrets
import sys
import threading
import time
from typing import Any
from urllib.parse import quote

import msgspec

from ...pipeline.errors import VectrError
from ..client import JoinedClient
from ..wire import MODE_HEADER, SESSION_HEADER
from .protocol import Tools, answer
from .tools import text_result

# A small repository is searchable within this time, so its first answer need not be partial.
_GRACE_SECONDS = 3

log = logging.getLogger(__name__)


def _is_indexing(client: JoinedClient) -> bool:
    status = client.status()
    return status.mode != "memory-only" and not status.searchable


def serve_stdio(client: JoinedClient, toolsets: list[str]) -> None:
    """Returns at the end of the input."""
    # Whatever a library prints must not reach the protocol's stream.
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    own_session = secrets.token_hex(16)
    client.set_header(MODE_HEADER, client.mode)

    def start_indexing() -> None:
        try:
            client.connect()
        except VectrError as error:
            log.error("%s", error)

    def call_tool(name: str, arguments: dict[str, Any], session: str) -> dict[str, Any]:
        try:
            client.connect()
            while time.monotonic() < client.connected_at + _GRACE_SECONDS and _is_indexing(client):
                time.sleep(0.05)
            client.set_header(SESSION_HEADER, quote(session or own_session))
            return client.request("/mcp/tools/call", {"name": name, "arguments": arguments})
        except VectrError as error:
            return text_result(str(error), is_error=True)

    starter = threading.Thread(target=start_indexing, daemon=True)
    starter.start()
    with contextlib.suppress(BrokenPipeError):
        for line in sys.stdin.buffer:
            if line.strip() and (body := answer(line, Tools(toolsets, call_tool)).body) is not None:
                output.write(msgspec.json.encode(body) + b"\n")
                output.flush()
    starter.join()
