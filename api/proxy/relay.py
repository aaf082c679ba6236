"""Passing every request on, and its reply back byte for byte. Nothing of either is logged."""

import secrets
import socket
import sys
from collections.abc import Iterator

import falcon
import httpx2
from waitress.channel import ClientDisconnected

from ...pipeline.web import web_client
from ..guard import is_from_this_machine
from ..rest import send
from ..server.connections import Server
from . import settings
from .injecting import Injector
from .response_cache import Headers, Reply, ResponseCache, cache_key

_HOP_BY_HOP = frozenset(
    "connection keep-alive transfer-encoding te trailer trailers upgrade proxy-authenticate proxy-authorization".split()
)
_LARGEST_BODY_BYTES = 64 * 2**20
# Each open stream holds one.
_THREADS = 64


class Relay:
    def __init__(self, upstream: str, injector: Injector) -> None:
        self._upstream = upstream.rstrip("/")
        self._injector = injector
        self._metrics = injector.metrics
        self._timeout = httpx2.Timeout(settings.read_seconds(), connect=settings.connect_seconds())
        self._client = web_client(upstream)
        self._cache = ResponseCache() if settings.cache() else None
        self._instance_id = secrets.token_hex(8)

    def answer(self, req: falcon.Request, resp: falcon.Response, **kwargs: str | None) -> None:
        if not is_from_this_machine(req):
            _refuse(resp, 403, "permission_error", "Vectr's proxy answers only programs on this machine.")
        elif req.path == "/__vectr_proxy/health":
            facts = {"status": "ok", "proxy": "vectr", "instance_id": self._instance_id}
            send(resp, facts | {"metrics": dict(self._metrics)})
        else:
            self._metrics["requests"] += 1
            self._relay(req, resp)

    def _relay(self, request: falcon.Request, response: falcon.Response) -> None:
        body, key = request.bounded_stream.read(), None
        target = request.env["REQUEST_URI"] if request.env["REQUEST_URI"].startswith("/") else request.relative_uri
        headers = _end_to_end(list(request.headers_lower.items()), "host", "content-length", "expect")
        route = request.path.rstrip("/") if request.method == "POST" else ""
        if self._cache and route.endswith("/v1/messages"):
            if cached := self._cache.get(key := cache_key(target, headers, body)):
                self._metrics["cache_hits"] += 1
                _set_headers(response, cached.headers)
                response.data = cached.body
                return
            self._metrics["cache_misses"] += 1
        if route.endswith(("/v1/messages", "/v1/messages/count_tokens")):
            ids = (request.get_header(f"x-claude-code-{name}-id") for name in ("session", "agent"))
            body = self._injector.amended(body, "/".join(filter(None, ids))[:200], route.endswith("count_tokens"))
        try:
            # Built apart from the client, which would add headers and cookies of its own.
            outgoing = httpx2.Request(
                request.method,
                self._upstream + target,
                headers=[(name.encode(), value.encode("latin-1")) for name, value in headers],
                content=body,
                extensions={"timeout": self._timeout.as_dict()},
            )
            reply = self._client.send(outgoing, stream=True)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            self._metrics["upstream_errors"] += 1
            _refuse(
                response, 502, "api_error", f"Vectr's proxy could not reach the model API ({type(error).__name__})."
            )
            return
        headers = _end_to_end([(name.decode("latin-1"), value.decode("latin-1")) for name, value in reply.headers.raw])
        response.status = f"{reply.status_code} {reply.reason_phrase or 'Status'}"
        _set_headers(response, headers)
        if request.method == "HEAD" or reply.status_code in (204, 304):
            reply.close()
        else:
            response.stream = self._pieces(reply, headers, key if reply.status_code == 200 else None)

    def _pieces(self, reply: httpx2.Response, headers: Headers, key: bytes | None) -> Iterator[bytes]:
        kept = []
        try:
            for piece in reply.iter_raw():
                kept += [piece] if key else []
                yield piece
        except httpx2.HTTPError:
            self._metrics["upstream_errors"] += 1
            raise ClientDisconnected from None  # Waitress then drops the connection, so the client sees the break.
        finally:
            reply.close()
        if key and self._cache:
            self._cache.put(key, Reply(headers, b"".join(kept)))


def _end_to_end(headers: Headers, *others: str) -> Headers:
    return [(name, value) for name, value in headers if name.lower() not in _HOP_BY_HOP and name.lower() not in others]


def _set_headers(response: falcon.Response, headers: Headers) -> None:
    for name, value in headers:
        response.append_header(name, value)


def _refuse(response: falcon.Response, status: int, kind: str, message: str) -> None:
    send(response, {"type": "error", "error": {"type": kind, "message": message}}, status)


def serve_proxy(listener: socket.socket, relay: Relay) -> None:
    sys.setswitchinterval(0.0005)  # As in the daemon: a busy thread must not hold a reply back.
    app = falcon.App()
    app.add_sink(relay.answer)
    # The limits on buffers keep waitress from spilling a conversation into a temporary file.
    limits = dict.fromkeys(("max_request_body_size", "inbuf_overflow", "outbuf_overflow"), _LARGEST_BODY_BYTES)
    Server(app, listener, threads=_THREADS, ident="", **limits).run()
