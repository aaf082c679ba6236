"""`vectr hook`: it passes the editor's input to the daemon, and prints the reply.

It imports only modules that are built in or already loaded: `json` and `socket` alone would double its time.
"""

import _json
import _socket
import os
import sys
import time

# These are worth the slower way through the store when no daemon answers.
_WITHOUT_DAEMON = ("session-start", "subagent-start", "pre-compact")
_SECONDS = {"user-prompt-submit": 1.5}
_USUAL_SECONDS = 1.0
_NETWORK_SECONDS = 1.0


class _JsonOptions:
    strict = False
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def _as_object(data: bytes) -> dict:
    try:
        found = _json.make_scanner(_JsonOptions)(data.decode(errors="replace").lstrip("\ufeff \t\r\n"), 0)[0]  # pyright: ignore
    except Exception:
        return {}
    return found if isinstance(found, dict) else {}


def run_hook(name: str) -> None:
    """It ends the process, and always with 0: any other code would disturb the editor, and 2 would block it."""
    reply, given = None, {}
    try:
        data = b"" if name == "post-commit" or os.isatty(0) else sys.stdin.buffer.read()
        given = _as_object(data)
        typed = given.get("cwd") or (given.get("workspace_roots") or ["."])[0]
        reply = _reply(name, data, typed) if name.replace("-", "").isalpha() else b""
    except BaseException:
        pass
    try:
        # Cursor takes a reply that is not JSON as a refusal.
        if reply := reply or (b"{}" if "cursor_version" in given else b""):
            sys.stdout.buffer.write(reply + b"\n")
            sys.stdout.buffer.flush()
    finally:
        os._exit(0)


def workspaces_folder() -> str:
    """Where `StateFolder` keeps them. A test holds the two equal."""
    usual = {"darwin": "~/Library/Caches", "win32": os.environ.get("LOCALAPPDATA", "")}.get(sys.platform, "~/.cache")
    chosen = os.environ.get("VECTR_CACHE_DIR", "").strip() or os.environ.get("XDG_CACHE_HOME", "").strip() or usual
    return os.path.join(os.path.expanduser(chosen), "vectr-daemon", "workspaces")


def connections_folder() -> str:
    """Where `Remote` keeps them. A test holds the two equal."""
    by_system = {"darwin": "~/Library/Application Support", "win32": os.environ.get("LOCALAPPDATA", "")}
    usual = by_system.get(sys.platform, "~/.local/share")
    chosen = os.environ.get("VECTR_DB_DIR", "").strip() or os.environ.get("XDG_DATA_HOME", "").strip() or usual
    return os.path.join(os.path.expanduser(chosen), "vectr-daemon", "connections")


def _reply(name: str, data: bytes, typed_folder: str) -> bytes | None:
    folder = os.path.realpath(typed_folder)
    if name == "post-commit":
        from .commands.hook import note_commit

        return note_commit(folder)
    seconds, (remote, daemon) = _SECONDS.get(name, _USUAL_SECONDS), _servers_around(folder)
    if remote:
        # The editor may know the checkout through a link.
        inside = folder.removeprefix(remote["root"])
        root = typed_folder.removesuffix(inside) if os.path.isabs(typed_folder) else remote["root"]
        return _ask_remote(name, data, remote, root, seconds + _NETWORK_SECONDS)
    reply = _ask_daemon(name, data, daemon, seconds) if daemon else None
    if reply is None and name in _WITHOUT_DAEMON:
        from ..memory.store import waiting_at_most
        from .commands.hook import from_the_store

        with waiting_at_most(seconds):
            return from_the_store(name, data, folder).encode()
    return reply


def _read(path: str) -> dict:
    try:
        with open(path, "rb") as file:
            return _as_object(file.read())
    except OSError:
        return {}


def _names_in(folder: str) -> list[str]:
    return os.listdir(folder) if os.path.isdir(folder) else []


def _servers_around(folder: str) -> tuple[dict | None, dict | None]:
    """The team's instance and the living daemon, each with the nearest root."""
    remotes, daemons, workspaces = {}, {}, workspaces_folder()

    def encloses(root: str) -> bool:
        return (folder + os.sep).startswith(os.path.join(root, ""))

    keys, connections = _names_in(workspaces), connections_folder()
    # A connection is in the cache until a command has moved it.
    files = [os.path.join(workspaces, key, "remote.json") for key in keys]
    for file in [*files, *(os.path.join(connections, name) for name in _names_in(connections))]:
        if (remote := _read(file)) and encloses(remote["root"]):
            remotes[remote["root"]] = remote
    for key in keys:
        try:
            instance = _read(os.path.join(workspaces, key, "instance.json"))
            if os.name == "posix":
                os.kill(instance["pid"], 0)
            found = {"key": key, "host": instance["launch"].get("host"), "port": int(instance["port"])}
            daemons |= dict.fromkeys(filter(encloses, instance["launch"]["roots"]), found)
        except (OSError, KeyError, TypeError):
            continue
    return remotes.get(max(remotes, key=len, default="")), daemons.get(max(daemons, key=len, default=""))


def _ask_remote(name: str, data: bytes, remote: dict, root: str, seconds: float) -> bytes | None:
    """It may need TLS. It sends a length of time and no deadline, since the two clocks may differ."""
    from urllib.parse import quote
    from urllib.request import ProxyHandler, Request, build_opener

    headers = {
        "Content-Type": "application/json",
        "X-Api-Key": remote["key"] or os.environ.get("VECTR_API_KEY", ""),
        "X-Vectr-Client": remote["label"].encode().decode("latin-1"),
        "X-Vectr-Root": quote(root),
        "X-Vectr-Timeout": str(seconds - _NETWORK_SECONDS),
    }
    request = Request(f"{remote['url']}/hook/{name}", data, headers)
    return build_opener(ProxyHandler({})).open(request, timeout=seconds).read()


def _ask_daemon(name: str, data: bytes, daemon: dict, seconds: float) -> bytes | None:
    deadline, api_key = time.time() + seconds, " ".join(os.environ.get("VECTR_API_KEY", "").split())
    host = "127.0.0.1" if daemon["host"] in (None, "0.0.0.0", "::") else daemon["host"]
    head = (
        f"POST /hook/{name}?deadline={deadline} HTTP/1.0\r\nHost: 127.0.0.1\r\nX-Vectr-Workspace: {daemon['key']}\r\n"
        f"X-Api-Key: {api_key}\r\nContent-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n"
    )
    try:
        connection = _socket.socket(_socket.AF_INET6 if ":" in host else _socket.AF_INET)
        connection.settimeout(seconds)
        connection.connect((host, daemon["port"]))
        connection.sendall(os.fsencode(head) + data)
        reply = b""
        while (left := deadline + 0.1 - time.time()) > 0:
            connection.settimeout(left)
            if not (piece := connection.recv(65536)):
                headers, _, body = reply.partition(b"\r\n\r\n")
                return body if headers[9:12] == b"200" and b"Server: vectr" in headers else None
            reply += piece
    except OSError:
        pass
    return None
