"""Finding the daemon and calling it, for commands that cannot wait for the rest of Vectr to load.

It imports only modules that are built in or already loaded: `json` and `socket` alone would double a hook's time.
That is also why it repeats a little of what the rest of Vectr knows.
"""

import _socket
import os
import time

from ..pipeline import system

# A daemon that is younger than this may be loading still.
_STARTING_SECONDS = 20
_LARGEST_POINTER_BYTES = 8_192


def post(daemon: dict, route: str, data: bytes, seconds: float) -> bytes | None:
    """The body of the daemon's reply. None if it refuses, or no Vectr is there. Raises TimeoutError."""
    deadline = time.monotonic() + seconds
    api_key = " ".join(os.environ.get("VECTR_API_KEY", "").split())
    host = "127.0.0.1" if daemon["host"] in (None, "0.0.0.0", "::") else daemon["host"]
    head = (
        f"POST {route} HTTP/1.0\r\n"
        f"Host: 127.0.0.1\r\nX-Vectr-Workspace: {daemon['key']}\r\nX-Api-Key: {api_key}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n"
    )
    try:
        connection = _socket.socket(_socket.AF_INET6 if ":" in host else _socket.AF_INET)
        try:
            connection.settimeout(seconds)
            connection.connect((host, daemon["port"]))
            connection.sendall(os.fsencode(head) + data)
            headers, _, body = _read_to_end(connection, deadline).partition(b"\r\n\r\n")
        finally:
            connection.close()
    except TimeoutError:
        raise
    except OSError:
        return None
    return body if headers[9:12] == b"200" and b"Server: vectr" in headers else None


def _read_to_end(connection: _socket.socket, deadline: float) -> bytes:
    pieces = []
    while (left := deadline - time.monotonic()) > 0:
        connection.settimeout(left)
        pieces.append(connection.recv(65536))
        if not pieces[-1]:
            return b"".join(pieces)
    raise TimeoutError


def servers_around(folder: str) -> tuple[dict | None, dict | None]:
    """The team's instance and the living daemon that serve the folder, each with the nearest root.

    A linked worktree that has no daemon is served by that of its repository's main checkout, which has the same notes.
    """
    workspaces = _entries(workspaces_folder())
    # A connection is in the cache until a command has moved it.
    connection_files = [os.path.join(each, "remote.json") for each in workspaces] + _entries(connections_folder())
    remotes = {remote["root"]: remote for remote in map(_read_object, connection_files) if remote}
    daemons = {}
    for workspace in workspaces:
        try:
            record = os.path.join(workspace, "instance.json")
            instance = _read_object(record)
            if system.is_surely_dead(instance["pid"]):
                continue
            launch = instance["launch"]
            daemon = {
                "key": os.path.basename(workspace),
                "host": launch.get("host"),
                "port": int(instance["port"] or 0),
                "is_starting": time.time() - os.path.getmtime(record) < _STARTING_SECONDS,
            }
            daemons |= dict.fromkeys(launch["roots"], daemon)
        except (OSError, KeyError, TypeError):
            continue
    top, main = _worktree_around(folder)
    in_main = main + folder.removeprefix(top)
    own = _nearest({root: daemon for root, daemon in daemons.items() if _encloses(top, root)}, folder) if top else None
    if not (own and own["port"]):
        own = _nearest(daemons, in_main) or own
    return _nearest(remotes, folder), own


def _worktree_around(folder: str) -> tuple[str, str]:
    """The top of the linked worktree that holds the folder, and its repository's main checkout. Else both are empty."""
    top = folder
    while True:
        git_folder = _pointed_at(os.path.join(top, ".git"))
        worktrees = os.path.dirname(git_folder)
        # The repository must name it in return: a `.git` file may name any.
        is_linked = os.path.basename(worktrees) == "worktrees"
        if is_linked and _pointed_at(os.path.join(git_folder, "gitdir")) == os.path.join(top, ".git"):
            return top, os.path.dirname(os.path.dirname(worktrees))
        if top == os.path.dirname(top):
            return "", ""
        top = os.path.dirname(top)


def _pointed_at(file: str) -> str:
    """The real path that one of git's pointer files holds. Empty if it is no regular file."""
    if not os.path.isfile(file):
        return ""
    try:
        with open(file, "rb") as opened:
            pointer = os.fsdecode(opened.readline(_LARGEST_POINTER_BYTES)).strip().removeprefix("gitdir: ")
        return os.path.realpath(os.path.join(os.path.dirname(file), pointer))
    except (OSError, ValueError):
        return ""


def _nearest(by_root: dict[str, dict], folder: str) -> dict | None:
    roots = [root for root in by_root if _encloses(root, folder)]
    return by_root[max(roots, key=len)] if roots else None


def _encloses(root: str, folder: str) -> bool:
    return (folder + os.sep).startswith(os.path.join(root, ""))


def workspaces_folder() -> str:
    """Where `StateFolder` keeps the workspaces' state. A test holds the two equal."""
    chosen = os.environ.get("VECTR_CACHE_DIR", "").strip() or system.cache_home()
    return os.path.join(os.path.expanduser(chosen), "vectr-daemon", "workspaces")


def connections_folder() -> str:
    """Where `Remote` keeps the connections to teams. A test holds the two equal."""
    chosen = os.environ.get("VECTR_DB_DIR", "").strip() or system.data_home()
    return os.path.join(os.path.expanduser(chosen), "vectr-daemon", "connections")


def _entries(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in os.listdir(folder)] if os.path.isdir(folder) else []


def _read_object(path: str) -> dict:
    try:
        with open(path, "rb") as file:
            return parse_object(file.read())
    except OSError:
        return {}


class _JsonOptions:
    """What the built-in scanner reads from a `json.JSONDecoder`."""

    strict = False
    array_hook = object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def parse_object(data: bytes) -> dict:
    """The JSON object in the data. Anything else gives an empty one."""
    text = data.decode(errors="replace").lstrip("\ufeff \t\r\n")
    if not text.startswith("{"):
        return {}
    try:
        import _json

        return _json.make_scanner(_JsonOptions)(text, 0)[0]  # pyright: ignore
    except Exception:  # The scanner is private, and changes between Pythons. Only `json` can say that the text is bad.
        import json

        try:
            return json.JSONDecoder(strict=False).raw_decode(text)[0]
        except (ValueError, RecursionError):
            return {}
