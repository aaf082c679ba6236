"""Each workspace keeps a port of its own, so that an editor's config never reaches another workspace."""

import contextlib
import socket
from collections.abc import Iterable

from filelock import FileLock

from ..pipeline.workspace import StateFolder, cache_root, settings, write_atomically
from .instance import HOST

DEFAULT_PORT = 8765
_PORTS_TRIED = 100


def kept_port(state: StateFolder) -> int | None:
    try:
        return settings.parse_port((state.path / "port").read_text())
    except (OSError, ValueError):
        return None


def keep_port(state: StateFolder, port: int) -> None:
    if kept_port(state) != port:  # An API that is replaced on a full disk must still come up.
        write_atomically(state.path / "port", str(port).encode())


def listen_at(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")


def listen(ports: Iterable[int], host: str = HOST) -> socket.socket:
    """On the first of these ports that is free, or else on any."""
    for port in ports:
        with contextlib.suppress(OSError):
            return listen_at(host, port)
    return listen_at(host, 0)


def listen_and_keep(state: StateFolder, asked: int | None, host: str = HOST) -> socket.socket:
    """Listen on the port that was asked for, else the workspace's own, else one that no workspace keeps."""
    with FileLock(cache_root() / "ports.lock"):
        others = {kept_port(other): other for other in StateFolder.every() if other.key != state.key}
        own = kept_port(state)
        first = asked or settings.port() or DEFAULT_PORT
        upward = [port for port in range(first, min(first + _PORTS_TRIED, 65536)) if port not in others]
        keeps_own = own is not None and ((first == DEFAULT_PORT and not asked) or first <= own < first + _PORTS_TRIED)
        listener = listen([*([asked] if asked else []), *([own] if own and keeps_own else []), *upward], host)
        port: int = listener.getsockname()[1]
        if port in others:
            (others[port].path / "port").unlink()
        keep_port(state, port)
        return listener


def is_free(port: int) -> bool:
    with listen([port]) as listener:
        return listener.getsockname()[1] == port
