"""A local stand-in for Anthropic's Messages API. It enforces the rules that a proxy could break."""

import hashlib
import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


def _blocks(message: dict) -> list[dict]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _prefixes(body: dict) -> list[tuple[str, dict]]:
    """Each block, with the hash of everything up to and including it."""
    digest = hashlib.sha256(json.dumps([body.get("tools"), body.get("system")]).encode())
    found = []
    for message in body["messages"]:
        for block in _blocks(message):
            digest.update(json.dumps([message["role"], block | {"cache_control": None}], sort_keys=True).encode())
            found.append((digest.hexdigest(), block))
    return found


def _broken_rule(body: dict) -> str | None:
    """The real API's reason to refuse this request, if it has one."""
    prefixes = _prefixes(body)
    for (before, _), (_, block) in itertools.pairwise(prefixes):
        if block["type"] == "thinking" and block["signature"] != before:
            return "a thinking block is bound to a different conversation"
    for message in body["messages"]:
        is_result = [block["type"] == "tool_result" for block in _blocks(message)]
        if is_result != sorted(is_result, reverse=True):
            return "tool_result blocks must come first"
    if sum("cache_control" in block for _, block in prefixes) > 4:
        return "at most 4 cache marks"
    return None


class ModelApi(ThreadingHTTPServer):
    """The server, on a free port of this machine. It serves from the moment that it is made."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        # Each request's target, headers and body.
        self.received: list[tuple[str, Any, bytes]] = []
        # The hashes of the prefixes that requests have marked for caching.
        self.cached: set[str] = set()
        # A stream waits for this after its first event.
        self.may_go_on = threading.Event()
        self.may_go_on.set()
        # The body of the latest stream, so far.
        self.sent = b""
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ModelApi

    def do_GET(self) -> None:
        self.server.received.append((self.path, self.headers, b""))
        self._send(529, {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})

    def do_POST(self) -> None:
        data = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append((self.path, self.headers, data))
        try:
            body = json.loads(data)
            rule = _broken_rule(body)
        except (ValueError, KeyError, TypeError, AttributeError):
            rule = "malformed"
        if rule:
            self._send(400, {"type": "error", "error": {"type": "invalid_request_error", "message": rule}})
        elif "count_tokens" in self.path:
            self._send(200, {"input_tokens": len(_prefixes(body))})
        elif body.get("stream"):
            self._stream(self._reply(body))
        else:
            self._send(200, self._reply(body))

    def _reply(self, body: dict) -> dict:
        """A fixed answer, with a signed thinking block. Its usage counts blocks as tokens."""
        prefixes = _prefixes(body)
        read = max((count for count, (each, _) in enumerate(prefixes, 1) if each in self.server.cached), default=0)
        self.server.cached |= {each for each, block in prefixes if "cache_control" in block}
        content = [
            {"type": "thinking", "thinking": "Hm.", "signature": prefixes[-1][0]},
            {"type": "text", "text": "Ok é"},
        ]
        usage = {"input_tokens": len(prefixes) - read, "cache_read_input_tokens": read, "output_tokens": 1}
        return {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": content, "usage": usage}

    def _send(self, status: int, reply: dict) -> None:
        data = json.dumps(reply).encode()
        self._begin(status, {"Content-Type": "application/json", "Content-Length": str(len(data))})
        self.wfile.write(data)

    def _stream(self, reply: dict) -> None:
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        events = [{"type": "message_start", "message": reply | {"content": []}}, {"type": "ping"}]
        for index, block in enumerate(reply["content"]):
            events.append({"type": "content_block_start", "index": index, "content_block": block})
            events.append({"type": "content_block_stop", "index": index})
        self.server.sent = b""
        for event in [*events, {"type": "message_stop"}]:
            piece = f"event: {event['type']}\ndata: {json.dumps(event, ensure_ascii=False)}  \n\n".encode()
            self.server.sent += piece
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
            if not self.server.may_go_on.wait(20) or self.headers["X-Break"]:
                self.close_connection = True
                return
        self.wfile.write(b"0\r\n\r\n")

    def _begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in (headers | {"request-id": "req_1", "retry-after": "7", "Connection": "keep-alive"}).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass
