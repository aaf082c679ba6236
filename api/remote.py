"""A team's shared instance, as one checkout reaches it."""

import contextlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import msgspec

from ..pipeline import settings
from ..pipeline.errors import VectrError
from ..pipeline.state import StateFolder, data_root, make_data_folder, write_atomically
from . import registry
from .client import Client
from .wire import CLIENT_HEADER

if TYPE_CHECKING:
    from http.client import HTTPConnection


class Remote(msgspec.Struct):
    """A checkout's saved connection to a team's server.

    It holds the key, so it is never in the checkout; and it cannot be made again, so it is not in the cache.
    """

    # Without /mcp.
    url: str
    root: str
    key: str = ""
    label: str = ""
    server_root: str = ""

    @classmethod
    def of(cls, root: Path) -> "Remote | None":
        """The checkout's connection, if any. One that cannot be read is an error, or notes would be saved locally."""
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
        make_data_folder(file.parent)
        write_atomically(file, msgspec.json.encode(self), 0o600)
        cached.unlink(missing_ok=True)

    @staticmethod
    def disconnect(root: Path) -> None:
        """Delete the checkout's connection."""
        for file in _files(root):
            file.unlink(missing_ok=True)


def _files(root: Path) -> tuple[Path, Path]:
    """Where a checkout's connection is kept, and its former place in the cache, from which it is moved."""
    state = StateFolder.of(root)
    return data_root() / "connections" / f"{state.key}.json", state.path / "remote.json"


class RemoteClient(Client):
    """A client of a team's server. Paths travel relative to the repository, and come back as paths of this checkout.

    An operation's schema marks the arguments and fields that hold paths.
    """

    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._address = urlsplit(remote.url)
        super().__init__(self._address.port or (443 if self._address.scheme == "https" else 80))
        self.place = f"at {remote.url}"
        self._prefix = self._address.path
        self.set_header("X-Api-Key", remote.key or settings.api_key())
        self.set_header(CLIENT_HEADER, remote.label)

    def request(self, route: str, body: dict[str, Any] | None = None, timeout: float = 60) -> Any:
        operation = registry.find_route("GET" if body is None else "POST", route.partition("?")[0])
        if operation is None:
            return super().request(route, body, timeout)
        if body:
            body = body | {name: self._to_server(body[name]) for name in operation.path_arguments if name in body}
        return self._from_server(super().request(route, body, timeout), operation.path_fields)

    def _connection(self, timeout: float) -> "HTTPConnection":
        from http.client import HTTPConnection, HTTPSConnection

        kind = HTTPSConnection if self._address.scheme == "https" else HTTPConnection
        return kind(self._address.hostname or "", self.port, timeout=timeout)

    def _to_server(self, value: Any) -> Any:
        """An argument with each path inside this checkout made relative. A `!` that excludes a path is kept."""
        if isinstance(value, list):
            return [self._to_server(each) for each in value]
        if not isinstance(value, str):
            return value
        path = value.lstrip("!")
        if not (path + os.sep).startswith(self._remote.root + os.sep):
            return value
        relative = path.removeprefix(self._remote.root).lstrip(os.sep).replace(os.sep, "/")
        sign = "!" if value.startswith("!") else ""
        return sign + (relative or self._remote.server_root)

    def _from_server(self, value: Any, path_fields: frozenset[str], is_path: bool = False) -> Any:
        """A reply with the server's root replaced by this checkout's, in the fields that hold paths."""
        if isinstance(value, dict):
            return {name: self._from_server(each, path_fields, name in path_fields) for name, each in value.items()}
        if isinstance(value, list):
            return [self._from_server(each, path_fields, is_path) for each in value]
        if is_path and isinstance(value, str) and value.startswith(f"{self._remote.server_root}/"):
            return self._remote.root + value.removeprefix(self._remote.server_root)
        return value
