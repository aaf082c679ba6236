"""A team's shared instance, as one checkout reaches it."""

import http.client
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from ..pipeline.workspace import settings
from ..pipeline.workspace.state import StateFolder, write_atomically
from .client import Client
from .wire import CLIENT_HEADER

_PATH_ARGUMENTS = ("anchors", "ids", "path", "name", "caller_file", "file_paths", "cwd")
_PATH_FIELDS = ("id", "file", "file_path", "next_id")


class Remote(msgspec.Struct):
    """It holds the key, so it is kept in the user's cache and never in the checkout."""

    # Without /mcp.
    url: str
    root: str
    key: str = ""
    label: str = ""
    server_root: str = ""

    @staticmethod
    def file(root: Path | str) -> Path:
        return StateFolder.of(Path(root)).path / "remote.json"

    @classmethod
    def of(cls, root: Path) -> "Remote | None":
        try:
            return msgspec.json.decode(cls.file(root).read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError):
            return None

    def save(self) -> None:
        StateFolder.of(Path(self.root)).create()
        write_atomically(self.file(self.root), msgspec.json.encode(self), 0o600)


class RemoteClient(Client):
    """Paths travel relative to the repository, and come back as paths of this checkout."""

    def __init__(self, remote: Remote) -> None:
        self._remote, self._address = remote, urlsplit(remote.url)
        super().__init__(self._address.port or (443 if self._address.scheme == "https" else 80))
        self.place, self._prefix = f"at {remote.url}", self._address.path
        self.set_header("X-Api-Key", remote.key or settings.api_key())
        self.set_header(CLIENT_HEADER, remote.label)

    def request(self, route: str, body: dict[str, Any] | None = None, timeout: float = 60) -> Any:
        body = body and {name: self._relative(v) if name in _PATH_ARGUMENTS else v for name, v in body.items()}
        return self._local(super().request(route, body, timeout))

    def _connection(self, timeout: float) -> http.client.HTTPConnection:
        kind = http.client.HTTPSConnection if self._address.scheme == "https" else http.client.HTTPConnection
        return kind(self._address.hostname or "", self.port, timeout=timeout)

    def _relative(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self._relative, value))
        if isinstance(value, str) and (value.lstrip("!") + os.sep).startswith(self._remote.root + os.sep):
            inside = value.lstrip("!").removeprefix(self._remote.root).lstrip(os.sep).replace(os.sep, "/")
            return "!" * value.startswith("!") + (inside or self._remote.server_root)
        return value

    def _local(self, value: Any, field: str = "") -> Any:
        if isinstance(value, dict):
            return {name: self._local(each, name) for name, each in value.items()}
        if isinstance(value, list):
            return list(map(self._local, value))
        is_path = field in _PATH_FIELDS and isinstance(value, str) and value.startswith(f"{self._remote.server_root}/")
        return self._remote.root + value.removeprefix(self._remote.server_root) if is_path else value
