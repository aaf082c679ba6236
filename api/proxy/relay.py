"""Passing every request on, and its reply back byte for byte. Nothing of either is logged."""

import hashlib
import secrets
import socket
import sys
import threading
from collections.abc import Iterator
from typing import NamedTuple

import falcon
import httpx2
from cachetools import TTLCache
from waitress.channel import ClientDisconnected

from ...pipeline.web import web_client
from ..guard import is_from_this_machine
from ..rest import send
from ..server import HttpServer
from .injector import Injector
from .settings import ProxySettings

Headers = list[tuple[str, str]]

_HOP_BY_HOP = frozenset(
    "connection keep-alive transfer-encoding te trailer trailers upgrade proxy-authenticate proxy-authorization".split()
)
# A reply depends on the headers that begin so, and must never reach the holder of another key.
_CACHE_KEY_HEADERS = ("x-api-key", "authorization", "accept", "anthropic-")
_MAX_CACHED_BYTES = 2**20
_MAX_BODY_BYTES = 64 * 2**20
# Each open stream holds one.
_THREADS = 64


def serve_proxy(listener: socket.socket, relay: "Relay") -> None:
    """Answer on the socket until the process is interrupted."""
    sys.setswitchinterval(0.0005)  # As in the daemon: a busy thread must not hold a reply back.
    app = falcon.App()
    app.add_sink(relay.answer)
    # The limits on buffers keep waitress from spilling a conversation into a temporary file.
    limits = dict.fromkeys(("max_request_body_size", "inbuf_overflow", "outbuf_overflow"), _MAX_BODY_BYTES)
    HttpServer(app, listener, threads=_THREADS, ident="", **limits).run()


class Relay:
    """Forwards requests to the model API, with the injector's notes, and streams the replies back."""

    def __init__(self, upstream: str, injector: Injector) -> None:
        self._upstream = upstream.rstrip("/")
        self._injector = injector
        self._metrics = injector.metrics
        self._timeout = httpx2.Timeout(ProxySettings.read_seconds(), connect=ProxySettings.connect_seconds())
        self._client = web_client(upstream)
        self._cache = _ResponseCache() if ProxySettings.cache() else None
        self._instance_id = secrets.token_hex(8)

    def answer(self, req: falcon.Request, resp: falcon.Response, **kwargs: str | None) -> None:
        """Handle any request, as a Falcon sink."""
        if not is_from_this_machine(req):
            _send_error(resp, 403, "permission_error", "Vectr's proxy answers only programs on this machine.")
        elif req.path == "/__vectr_proxy/health":
            health = {"status": "ok", "proxy": "vectr", "instance_id": self._instance_id}
            send(resp, health | {"metrics": dict(self._metrics)})
        else:
            self._metrics["requests"] += 1
            self._relay(req, resp)

    def _relay(self, request: falcon.Request, response: falcon.Response) -> None:
        body = request.bounded_stream.read()
        # The target as it was sent, escapes included, unless it is an absolute URL.
        target = request.env["REQUEST_URI"] if request.env["REQUEST_URI"].startswith("/") else request.relative_uri
        headers = _end_to_end(list(request.headers_lower.items()), "host", "content-length", "expect")
        route = request.path.rstrip("/") if request.method == "POST" else ""
        creates_message = route.endswith("/v1/messages")
        counts_tokens = route.endswith("/v1/messages/count_tokens")

        cache_key = None
        if self._cache and creates_message:
            cache_key = self._cache.key(target, headers, body)
            if cached := self._cache.get(cache_key):
                self._metrics["cache_hits"] += 1
                _set_headers(response, cached.headers)
                response.data = cached.body
                return
            self._metrics["cache_misses"] += 1
        if creates_message or counts_tokens:
            body = self._injector.inject(body, _editor_session(request), only_counts_tokens=counts_tokens)

        try:
            reply = self._send_upstream(request.method, target, headers, body)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            self._metrics["upstream_errors"] += 1
            message = f"Vectr's proxy could not reach the model API ({type(error).__name__})."
            _send_error(response, 502, "api_error", message)
            return

        raw_headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in reply.headers.raw]
        reply_headers = _end_to_end(raw_headers)
        response.status = f"{reply.status_code} {reply.reason_phrase or 'Status'}"
        _set_headers(response, reply_headers)
        if request.method == "HEAD" or reply.status_code in (204, 304):
            reply.close()
        else:
            response.stream = self._stream(reply, reply_headers, cache_key if reply.status_code == 200 else None)

    def _send_upstream(self, method: str, target: str, headers: Headers, body: bytes) -> httpx2.Response:
        # Not built by the client, which would add headers and cookies of its own.
        request = httpx2.Request(
            method,
            self._upstream + target,
            headers=[(name.encode(), value.encode("latin-1")) for name, value in headers],
            content=body,
            extensions={"timeout": self._timeout.as_dict()},
        )
        return self._client.send(request, stream=True)

    def _stream(self, reply: httpx2.Response, headers: Headers, cache_key: bytes | None) -> Iterator[bytes]:
        """The reply's bytes as they arrive. With a key, it is cached once it has ended."""
        pieces = []
        try:
            for piece in reply.iter_raw():
                if cache_key:
                    pieces.append(piece)
                yield piece
        except httpx2.HTTPError:
            self._metrics["upstream_errors"] += 1
            raise ClientDisconnected from None  # Waitress then drops the connection, so the client sees the break.
        finally:
            reply.close()
        if cache_key and self._cache:
            self._cache.put(cache_key, _CachedReply(headers, b"".join(pieces)))


class _CachedReply(NamedTuple):
    headers: Headers
    body: bytes


class _ResponseCache:
    """The opt-in cache of replies to byte-identical requests. It is only in RAM."""

    def __init__(self) -> None:
        self._replies: TTLCache[bytes, _CachedReply] = TTLCache(
            ProxySettings.cache_entries(), ProxySettings.cache_seconds()
        )
        self._lock = threading.Lock()

    @staticmethod
    def key(target: str, headers: Headers, body: bytes) -> bytes:
        relevant = sorted((name, value) for name, value in headers if name.lower().startswith(_CACHE_KEY_HEADERS))
        return hashlib.sha256(repr((target, relevant)).encode() + body).digest()

    def get(self, key: bytes) -> _CachedReply | None:
        with self._lock:
            return self._replies.get(key)

    def put(self, key: bytes, reply: _CachedReply) -> None:
        """Keep a reply that is complete and not too large. A stream can fail after its status of 200."""
        is_stream = any(value.startswith("text/event-stream") for _, value in reply.headers)
        is_complete = not is_stream or (b"event: message_stop" in reply.body and b"event: error" not in reply.body)
        if is_complete and len(reply.body) <= _MAX_CACHED_BYTES:
            with self._lock:
                self._replies[key] = reply


def _editor_session(request: falcon.Request) -> str:
    """The session that Claude Code names, as its hooks do: `session/agent` for a subagent. Empty for other clients."""
    ids = [request.get_header("x-claude-code-session-id"), request.get_header("x-claude-code-agent-id")]
    return "/".join(each for each in ids if each)[:200]


def _end_to_end(headers: Headers, *dropped: str) -> Headers:
    """The headers that a proxy passes on, without the `dropped` ones."""
    return [(name, value) for name, value in headers if name.lower() not in _HOP_BY_HOP and name.lower() not in dropped]


def _set_headers(response: falcon.Response, headers: Headers) -> None:
    for name, value in headers:
        response.append_header(name, value)


def _send_error(response: falcon.Response, status: int, kind: str, message: str) -> None:
    """Reply with an error in the model API's own shape."""
    send(response, {"type": "error", "error": {"type": kind, "message": message}}, status)
