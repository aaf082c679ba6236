"""A team's shared instance, as one checkout reaches it."""

import contextlib
import http.client
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from ..pipeline.errors import VectrError
from ..pipeline.workspace import StateFolder, data_root, private_folder, settings, write_atomically
from .client import Client
from .wire import CLIENT_HEADER

_PATH_ARGUMENTS = ("anchors", "ids", "path", "name", "caller_file", "file_paths", "cwd")
_PATH_FIELDS = ("id", "file", "file_path", "next_id")


class Remote(msgspec.Struct):
    """It holds the key, so it is never in the checkout; and it cannot be made again, so it is not in the cache."""

    # Without /mcp.
    url: str
    root: str
    key: str = ""
    label: str = ""
    server_root: str = ""

    @classmethod
    def of(cls, root: Path) -> "Remote | None":
        """The checkout's connection. One that cannot be read is an error, lest notes go to a local store."""
        file, cached = _files(root)
        for path in (file, cached):
            try:
                remote = msgspec.json.decode(path.read_bytes(), type=cls)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except (OSError, msgspec.DecodeError) as error:
                raise VectrError(
                    f"The connection to the team's Vectr cannot be read ({path}: {error}). "
                    "Run `vectr connect` again, or delete that file."
                ) from None
            if path == cached:
                with contextlib.suppress(OSError):
                    remote.save()
            return remote
        return None

    def save(self) -> None:
        file, cached = _files(Path(self.root))
        private_folder(file.parent)
        write_atomically(file, msgspec.json.encode(self), 0o600)
        cached.unlink(missing_ok=True)

    @staticmethod
    def disconnect(root: Path) -> None:
        for file in _files(root):
            file.unlink(missing_ok=True)


def _files(root: Path) -> tuple[Path, Path]:
    """Where a checkout's connection is kept, and its former place in the cache, from which it is moved."""
    state = StateFolder.of(root)
    return data_root() / "connections" / f"{state.key}.json", state.path / "remote.json"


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
