"""Keeping web pages and other workspaces' clients out."""

import re

import falcon

from ..pipeline.workspace.state import StateFolder
from .errors import RefusedError
from .wire import WORKSPACE_HEADER

_LOCAL = r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?"
_LOCAL_HOST = re.compile(_LOCAL, re.IGNORECASE)
_LOCAL_ORIGIN = re.compile(rf"https?://{_LOCAL}", re.IGNORECASE)


class Guard:
    def __init__(self, state: StateFolder) -> None:
        self._workspace_key = state.key

    def process_request(self, req: falcon.Request, resp: falcon.Response) -> None:
        # A page on a name that its owner has pointed at 127.0.0.1 sends that name as the host.
        if not _LOCAL_HOST.fullmatch(req.get_header("Host") or "localhost"):
            raise RefusedError(403, "forbidden_host", "Vectr answers only to localhost and 127.0.0.1.")
        if (origin := req.get_header("Origin")) is not None:
            if not _LOCAL_ORIGIN.fullmatch(origin):
                raise RefusedError(403, "forbidden_origin", "Vectr answers only pages that come from localhost.")
            _allow_origin(req, resp, origin)
        if req.get_header(WORKSPACE_HEADER) not in (None, self._workspace_key):
            raise RefusedError(421, "other_workspace", "This port serves another workspace.")
        # A page can send other types without asking the browser's leave.
        media_type = (req.content_type or "").partition(";")[0].strip().lower()
        if req.method == "POST" and media_type not in ("", "application/json"):
            raise RefusedError(415, "unsupported_media_type", "Send JSON, with Content-Type: application/json.")


def _allow_origin(request: falcon.Request, response: falcon.Response, origin: str) -> None:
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
