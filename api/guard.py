"""Keeping out web pages, other workspaces' clients, and callers who lack the key."""

import hmac
import os
import re

import falcon

from ..pipeline import settings
from ..pipeline.state import StateFolder
from .errors import RefusedError
from .wire import WORKSPACE_HEADER

_LOCAL = r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?"
_LOCAL_HOST = re.compile(_LOCAL, re.IGNORECASE)
_LOCAL_ORIGIN = re.compile(rf"https?://{_LOCAL}", re.IGNORECASE)
# These hold nothing of the workspace.
_OPEN_PATHS = re.compile(r"/v1/health|/ui(/[\w.-]+)?")


def is_from_this_machine(request: falcon.Request) -> bool:
    """Whether the request names this machine as its host, and as its origin if it has one."""
    origin = request.get_header("Origin")
    return _has_local_host(request) and (origin is None or bool(_LOCAL_ORIGIN.fullmatch(origin)))


def _has_local_host(request: falcon.Request) -> bool:
    """Whether the Host header is local. A page whose name was pointed at 127.0.0.1 sends that name instead."""
    return bool(_LOCAL_HOST.fullmatch(request.get_header("Host") or "localhost"))


class Guard:
    """Falcon middleware that refuses a request before it reaches any route."""

    def __init__(self, state: StateFolder) -> None:
        self._workspace_key = state.key
        self._api_key = os.fsencode(settings.api_key() or "")

    def process_request(self, req: falcon.Request, resp: falcon.Response) -> None:
        # With a key, the server may have any name: a foreign page cannot know the key.
        if not (self._api_key or _has_local_host(req)):
            raise RefusedError(403, "forbidden_host", "Vectr answers only to localhost and 127.0.0.1.")
        if (origin := req.get_header("Origin")) is not None:
            if not _LOCAL_ORIGIN.fullmatch(origin) and origin.partition("://")[2] != req.get_header("Host"):
                raise RefusedError(403, "forbidden_origin", "Vectr answers only pages that come from localhost.")
            _allow_origin(req, resp, origin)
        if req.get_header(WORKSPACE_HEADER) not in (None, self._workspace_key):
            raise RefusedError(421, "other_workspace", "This port serves another workspace.")
        if self._api_key and not (resp.complete or _OPEN_PATHS.fullmatch(req.path) or self._has_key(req)):
            raise RefusedError(401, "unauthorized", "This Vectr needs its API key. Set VECTR_API_KEY to it.")
        # A page can send other types without a CORS preflight.
        media_type = (req.content_type or "").partition(";")[0].strip().lower()
        if req.method == "POST" and media_type not in ("", "application/json"):
            raise RefusedError(415, "unsupported_media_type", "Send JSON, with Content-Type: application/json.")

    def _has_key(self, request: falcon.Request) -> bool:
        scheme, _, token = (request.auth or "").partition(" ")
        offered = (request.get_header("X-Api-Key") or "", token if scheme.lower() == "bearer" else "")
        return any(hmac.compare_digest(each.strip().encode("latin-1", "replace"), self._api_key) for each in offered)


def _allow_origin(request: falcon.Request, response: falcon.Response, origin: str) -> None:
    """Add the CORS headers, and answer a preflight."""
    response.set_headers(
        {
            "Access-Control-Allow-Origin": origin,
            "Access-Control-Expose-Headers": "Mcp-Session-Id",
            "Vary": "Origin",
        }
    )
    if request.method == "OPTIONS":
        response.set_header("Access-Control-Allow-Methods", "GET, POST, DELETE")
        response.set_header("Access-Control-Allow-Headers", request.get_header("Access-Control-Request-Headers") or "")
        response.complete = True
