"""JSON as it arrives, and the names and limits that the server and its clients share."""

from typing import Any

import msgspec

from ..pipeline.budget import CHARS_PER_TOKEN

# Characters in one MCP reply: 9,000 tokens, just under the size at which editors warn.
REPLY_CHARS = 9_000 * CHARS_PER_TOKEN
LARGEST_BODY_BYTES = 4 * 2**20
# Our own clients name the workspace that they mean, so that no other can answer for it.
WORKSPACE_HEADER = "X-Vectr-Workspace"
# `mcp-stdio` names its own mode, since it may have joined a daemon that serves more.
MODE_HEADER = "X-Vectr-Mode"
SESSION_HEADER = "X-Session-ID"
CLIENT_HEADER = "X-Vectr-Client"
# A command sends this, so that the reply's messages name commands and not tools.
COMMAND_LINE_HEADER = "X-Vectr-Command-Line"
# How many seconds the caller will wait for the reply.
TIMEOUT_HEADER = "X-Vectr-Timeout"
# A hook on another machine names its checkout, whose paths then stand for the server's.
ROOT_HEADER = "X-Vectr-Root"


class BadJsonError(Exception):
    pass


def parse_json(data: bytes) -> Any:
    """Decode JSON, which may begin with a byte order mark. Raises BadJsonError."""
    try:
        return msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"))
    except RecursionError:
        raise BadJsonError("JSON is nested too deeply") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadJsonError(str(error)) from None
