"""Serving the dashboard's files. They hold nothing of the workspace, so they need no key."""

from pathlib import Path

import falcon

_FOLDER = Path(__file__).parents[1] / "ui"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    *(f"{directive} 'none'" for directive in ("base-uri", "form-action", "frame-ancestors")),
    # The browser then refuses to take any string for markup.
    "require-trusted-types-for 'script'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class DashboardFiles:
    def on_get(self, request: falcon.Request, response: falcon.Response, name: str = "") -> None:
        # The page's links are relative, so that it works below a reverse proxy's prefix. They suit only /ui.
        if name == "index.html" or request.env["PATH_INFO"].endswith("/ui/"):
            response.status, response.location = falcon.HTTP_FOUND, "../ui"
            return
        files = {each.name: each for each in _FOLDER.iterdir() if each.suffix in _TYPES}
        file = files.get(name or "index.html")
        if file is None:
            raise falcon.HTTPNotFound
        response.set_headers(_HEADERS)
        response.content_type = f"{_TYPES[file.suffix]}; charset=utf-8"
        response.data = file.read_bytes()
