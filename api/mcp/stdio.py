"""MCP over stdio. It answers the protocol itself, and passes tool calls to the workspace's one instance."""

import contextlib
import logging
import os
import sys
import threading
import time
from typing import Any

import msgspec

from ...pipeline.errors import VectrError
from ..client import JoinedClient
from .protocol import answer
from .tools import text_result

# A small repository is searchable within this time, so its first answer need not be partial.
_GRACE_SECONDS = 3

log = logging.getLogger(__name__)


def serve_stdio(client: JoinedClient) -> None:
    """Returns at the end of the input."""
    # Whatever a library prints must not reach the protocol's stream.
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def start_indexing() -> None:
        try:
            client.connect()
        except VectrError as error:
            log.error("%s", error)

    def call_tool(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            client.connect()
            while time.monotonic() < client.connected_at + _GRACE_SECONDS and not client.status().searchable:
                time.sleep(0.05)
            return client.request("/mcp/tools/call", {"name": name, "arguments": arguments})
        except VectrError as error:
            return text_result(str(error), is_error=True)

    starter = threading.Thread(target=start_indexing, daemon=True)
    starter.start()
    with contextlib.suppress(BrokenPipeError):
        for line in sys.stdin.buffer:
            if line.strip() and (body := answer(line, call_tool).body) is not None:
                output.write(msgspec.json.encode(body) + b"\n")
                output.flush()
    starter.join()
