"""`vectr hook`: it passes the editor's input to the daemon, and prints the reply.

It imports only modules that are built in or already loaded: `json` and `socket` alone would double its time.
"""

import _json
import _socket
import os
import sys
import time

# These are worth the slower way through the store when no daemon answers.
_WITHOUT_DAEMON = ("session-start", "subagent-start", "pre-compact", "post-commit")
_SECONDS = {"user-prompt-submit": 1.5, "post-commit": 10}
_USUAL_SECONDS = 1.0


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
        has_input = name != "post-commit" and not os.isatty(0)
        data = sys.stdin.buffer.read() if has_input else b""
        given = _as_object(data)
        folder = os.path.realpath(given.get("cwd") or (given.get("workspace_roots") or ["."])[0])
        if name == "post-commit":
            data = f'{{"cwd": {_json.encode_basestring_ascii(folder)}}}'.encode()
        reply = _ask_daemon(name, data, folder) if name.replace("-", "").isalpha() else b""
        if reply is None and name in _WITHOUT_DAEMON:
            from .commands.hook import from_the_store

            reply = from_the_store(name, data, folder).encode()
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


def _daemon_around(folder: str) -> tuple[str, int] | None:
    """The key and port of the living daemon with the nearest root."""
    found, workspaces = [], workspaces_folder()
    for key in os.listdir(workspaces):
        try:
            with open(os.path.join(workspaces, key, "instance.json"), "rb") as file:
                instance = _as_object(file.read())
            if os.name == "posix":
                os.kill(instance["pid"], 0)
            roots = [
                root for root in instance["launch"]["roots"] if (folder + os.sep).startswith(os.path.join(root, ""))
            ]
            found += [(len(root), key, int(instance["port"])) for root in roots]
        except (OSError, KeyError, TypeError):
            continue
    return max(found)[1:] if found else None


def _ask_daemon(name: str, data: bytes, folder: str) -> bytes | None:
    deadline = time.time() + _SECONDS.get(name, _USUAL_SECONDS)
    try:
        if (daemon := _daemon_around(folder)) is None:
            return None
        head = (
            f"POST /hook/{name}?deadline={deadline} HTTP/1.0\r\nHost: 127.0.0.1\r\nX-Vectr-Workspace: {daemon[0]}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n"
        )
        connection = _socket.socket()
        connection.settimeout(deadline - time.time())
        connection.connect(("127.0.0.1", daemon[1]))
        connection.sendall(head.encode() + data)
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
