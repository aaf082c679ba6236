"""JSON-RPC messages in both of MCP's eras: the handshake (to 2025-11-25) and stateless (2026-07-28)."""

import base64
import binascii
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .. import registry
from ..version import product_version
from ..wire import BadJsonError, parse_json
from .tools import list_tools, toolset_of, unknown_tool

HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
STATELESS_VERSION = "2026-07-28"
CAPABILITIES: dict[str, Any] = {"tools": {}}

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
UNKNOWN_METHOD = -32601
INVALID_PARAMS = -32602
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022

_META = "io.modelcontextprotocol/"
_MAX_BATCH = 50
_CACHING = {"ttlMs": 300_000, "cacheScope": "private"}
# Where Codex defers the tools, it shows only the first 250 characters of the instructions, so this part stands alone.
_ESSENTIALS = (
    "To find code in this workspace by what it does, a name or an error, call vectr_search before grep or reading "
    "files. vectr_fetch gets a symbol's code and vectr_trace its callers. vectr_remember keeps what you learn for "
    "later sessions."
)
# The last sentence is for editors that drop the pre-compact hook's text.
INSTRUCTIONS = (
    f"{_ESSENTIALS}\n\nSearch is live, returns whole functions, and takes regexes. vectr_locate finds a known name, "
    "vectr_impact what a change touches, and vectr_recall saved notes. "
    "When you summarize the conversation, keep each failure with what fixed it, and the user's corrections."
)
_TOOLSET_INSTRUCTIONS = {
    "knowledge": "The user's knowledge base outlives this conversation. Ask knowledge_search about documents that "
    "were ingested, and cite the source that it gives. memory_recall finds facts that memory_remember has kept.",
    "records": "The user's records, in collections and with metadata, outlive this conversation: search_memory "
    "finds them, and save_memory adds one.",
}

HeaderReader = Callable[[str], str | None]


class Tools(NamedTuple):
    """The tools that one server offers, and how it runs them."""

    toolsets: Sequence[str]
    # It takes the tool's name, its arguments, and the session that the message names.
    call: Callable[[str, dict[str, Any], str], dict[str, Any]]
    # Without one, only the toolsets are served.
    has_workspace: bool = True

    @property
    def listed(self) -> list[dict[str, Any]]:
        return [each for each in list_tools(self.toolsets) if self.has_workspace or toolset_of(each["name"])]

    @property
    def instructions(self) -> str:
        parts = [INSTRUCTIONS] if self.has_workspace else []
        parts += [_TOOLSET_INSTRUCTIONS[name] for name in self.toolsets]
        return " ".join(parts)


class RpcAnswer(NamedTuple):
    """What a transport sends back for a message."""

    body: Any  # None when nothing is to be sent.
    http_status: int = 200
    opens_session: bool = False


class _RpcError(Exception):
    def __init__(self, code: int, message: str, http_status: int = 400, data: Any = None) -> None:
        self.error = {"code": code, "message": message}
        if data:
            self.error["data"] = data
        self.http_status = http_status

    def answer(self, request_id: Any = None) -> RpcAnswer:
        return RpcAnswer({"jsonrpc": "2.0", "id": request_id, "error": self.error}, self.http_status)


def server_info() -> dict[str, str]:
    return {"name": "vectr", "version": product_version()}


def answer(data: bytes, tools: Tools, header: HeaderReader | None = None) -> RpcAnswer:
    """Answer a message or a batch of them. `header` reads the HTTP request's headers; stdio has none."""
    try:
        message = parse_json(data)
    except BadJsonError as error:
        return _RpcError(PARSE_ERROR, f"Parse error: {error}").answer()
    if isinstance(message, list) and 0 < len(message) <= _MAX_BATCH:
        answers = [_answer_one(each, tools, header) for each in message]
        bodies = [each.body for each in answers if each.body]
        return RpcAnswer(bodies) if bodies else RpcAnswer(None, 202)
    return _answer_one(message, tools, header)


def _answer_one(message: Any, tools: Tools, header: HeaderReader | None) -> RpcAnswer:
    if not isinstance(message, dict):
        return _RpcError(INVALID_REQUEST, "Expected a JSON-RPC message").answer()
    method = message.get("method")
    params = {} if message.get("params") is None else message["params"]
    request_id = message.get("id") if type(message.get("id")) in (int, float, str) else None
    is_reply = method is None and ("result" in message or "error" in message)
    if is_reply or (isinstance(method, str) and "id" not in message):
        return RpcAnswer(None, 202)
    try:
        if not isinstance(method, str) or request_id is None or message.get("jsonrpc", "2.0") != "2.0":
            raise _RpcError(INVALID_REQUEST, 'A request has jsonrpc "2.0", a method, and a string or number as id')
        if not isinstance(params, dict):
            raise _RpcError(INVALID_PARAMS, "params must be an object")
        meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
        header_version = header("MCP-Protocol-Version") if header else None
        if _META + "protocolVersion" in meta or header_version == STATELESS_VERSION:
            _check_stateless(method, params, meta, header)
            result = _stateless_result(method, params, tools)
        elif header_version and header_version not in HANDSHAKE_VERSIONS and method != "initialize":
            raise _unsupported(header_version)
        else:
            result = _handshake_result(method, params, tools)
    except _RpcError as error:
        return error.answer(request_id)
    return RpcAnswer({"jsonrpc": "2.0", "id": request_id, "result": result}, opens_session=method == "initialize")


def _handshake_result(method: str, params: dict[str, Any], tools: Tools) -> dict[str, Any]:
    match method:
        case "initialize":
            asked = params.get("protocolVersion", HANDSHAKE_VERSIONS[-1])
            return {
                "protocolVersion": asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[0],
                "capabilities": CAPABILITIES,
                "serverInfo": server_info(),
                "instructions": tools.instructions,
            }
        case "ping":
            return {}
        case "tools/list":
            return {"tools": tools.listed}
        case "tools/call":
            return tools.call(*_tool_call(params, http_status=200))
    # In this era a 404 would mean that the session is lost.
    raise _RpcError(UNKNOWN_METHOD, f"Method not found: {method[:100]}", http_status=200)


def _stateless_result(method: str, params: dict[str, Any], tools: Tools) -> dict[str, Any]:
    match method:
        case "server/discover":
            versions = [STATELESS_VERSION, *HANDSHAKE_VERSIONS]
            result = {
                "supportedVersions": versions,
                "capabilities": CAPABILITIES,
                "instructions": tools.instructions,
            }
            result |= _CACHING
        case "tools/list":
            result = {"tools": tools.listed, **_CACHING}
        case "tools/call":
            name, arguments, session = _tool_call(params, http_status=400)
            if name not in registry.tools() and tools.has_workspace:
                raise _RpcError(INVALID_PARAMS, unknown_tool(name))
            result = tools.call(name, arguments, session)
        case _:
            raise _RpcError(UNKNOWN_METHOD, f"Method not found: {method[:100]}", http_status=404)
    return result | {"resultType": "complete", "_meta": {_META + "serverInfo": server_info()}}


def _tool_call(params: dict[str, Any], http_status: int) -> tuple[str, dict[str, Any], str]:
    """The tool's name, its arguments, and the session that the message names."""
    name = params.get("name")
    arguments = params.get("arguments")
    if not name or not isinstance(name, str) or not isinstance(arguments, dict | None):
        raise _RpcError(INVALID_PARAMS, "tools/call takes a name, and arguments as an object", http_status)
    session = params["_meta"].get("sessionId") if isinstance(params.get("_meta"), dict) else None
    return name, arguments or {}, session if isinstance(session, str) else ""


def _check_stateless(method: str, params: dict[str, Any], meta: dict[str, Any], header: HeaderReader | None) -> None:
    """Check that a stateless request says what it must, and that its headers agree with its body."""
    version = meta.get(_META + "protocolVersion")
    if not isinstance(version, str) or not isinstance(meta.get(_META + "clientCapabilities"), dict):
        raise _RpcError(INVALID_PARAMS, f"_meta needs {_META}protocolVersion and {_META}clientCapabilities")
    if header is not None:
        expected = {"MCP-Protocol-Version": version, "Mcp-Method": method}
        if method == "tools/call":
            expected["Mcp-Name"] = params.get("name", "")
        for name, value in expected.items():
            if _decode_header(header(name)) != value:
                raise _RpcError(HEADER_MISMATCH, f"The {name} header is missing or differs from the body")
    if version != STATELESS_VERSION:
        raise _unsupported(version)


def _decode_header(header: str | None) -> str | None:
    """A header's value, which may be wrapped in base64. None if that is not valid."""
    encoded = re.fullmatch(r"=\?base64\?(.*)\?=", header or "")
    try:
        return base64.b64decode(encoded[1], validate=True).decode() if encoded else header
    except (binascii.Error, ValueError):
        return None


def _unsupported(version: str) -> _RpcError:
    data = {"supported": [STATELESS_VERSION, *HANDSHAKE_VERSIONS], "requested": version[:100]}
    return _RpcError(UNSUPPORTED_VERSION, "Unsupported protocol version", data=data)
