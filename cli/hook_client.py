"""`vectr hook`: it passes the editor's payload to the daemon, and prints the reply.

An editor runs it at every tool call, so it imports only modules that are built in or already loaded: `json` and
`socket` alone would double its time. That is also why it repeats a little of what the rest of Vectr knows.
"""

import _socket
import os
import sys
import time

from ..pipeline import system

# These are worth the slower way through the store when no daemon answers.
_WORTH_A_FALLBACK = ("session-start", "subagent-start", "pre-compact")
_PROMPT_SECONDS = 1.5
_USUAL_SECONDS = 1.0
_NETWORK_SECONDS = 1.0
# A daemon that is younger than this may be loading still.
_STARTING_SECONDS = 20
_LARGEST_POINTER_BYTES = 8_192


def run_hook(name: str, flags: list[str]) -> None:
    """Serve the hook and end the process, always with 0: another code would disturb the editor, and 2 would block it.

    Flags that it does not know are ignored, since a later release may have written the command.
    """
    reply = None
    payload = {}
    try:
        data = b"" if name == "post-commit" or os.isatty(0) else sys.stdin.buffer.read()
        payload = _parse_object(data)
        cwd = system.native_path(payload.get("cwd") or (payload.get("workspace_roots") or ["."])[0])
        if name == "pre-tool-use":
            _leave_call_folder(payload, cwd)
        if name.replace("-", "").isalpha():
            reply = _Request(name, _named_editor(flags), data).answer(cwd)
    except BaseException:
        pass
    try:
        # Cursor needs JSON even where it runs a command without the flag: an older one, or one of Claude Code's.
        if not reply and ("--json" in flags or "cursor_version" in payload):
            reply = b"{}"
        if reply:
            sys.stdout.buffer.write(reply + b"\n")
            sys.stdout.buffer.flush()
    finally:
        os._exit(0)


def _leave_call_folder(payload: dict, cwd: str) -> None:
    """Tell the editor's MCP server where a call of one of our tools is made. workers/call_folders.py reads it."""
    call_id = str(payload.get("tool_use_id", ""))
    is_plain = call_id.isascii() and call_id.replace("_", "").replace("-", "").isalnum()
    if not (is_plain and str(payload.get("tool_name")).startswith("mcp__vectr__")):
        return
    try:
        with open(os.path.join(os.path.dirname(workspaces_folder()), "calls", call_id), "wb") as file:
            file.write(os.fsencode(os.path.realpath(cwd)))
    except OSError:  # The folder is there only once such a server has run.
        pass


def _named_editor(flags: list[str]) -> str:
    """The value of `--editor`, unless it would not be safe in a URL."""
    editor = flags[flags.index("--editor") + 1] if "--editor" in flags[:-1] else ""
    return editor if editor.isascii() and editor.replace("-", "").isalnum() else ""


class _Request:
    """One hook on its way to a server. The editor travels as a parameter, which an older daemon ignores."""

    def __init__(self, name: str, editor: str, data: bytes) -> None:
        self.name = name
        self.editor = editor
        self.data = data
        self.seconds = _PROMPT_SECONDS if name == "user-prompt-submit" else _USUAL_SECONDS

    def answer(self, cwd: str) -> bytes | None:
        """The reply of the team's instance, of the daemon, or failing that of this process."""
        folder = os.path.realpath(cwd)
        if self.name == "post-commit":
            return self._run_here(folder)
        remote, daemon = _servers_around(folder)
        if remote:
            # The editor may know the checkout through a link.
            inside = folder.removeprefix(remote["root"])
            return self._ask_remote(remote, cwd.removesuffix(inside) if os.path.isabs(cwd) else remote["root"])
        reply = self._ask_daemon(daemon) if daemon and daemon["port"] else None
        # The conversation that has started the daemon must not lose the notes for its first prompt.
        is_first_prompt = self.name == "user-prompt-submit" and daemon and daemon["is_starting"]
        if reply is None and (self.name in _WORTH_A_FALLBACK or is_first_prompt):
            return self._run_here(folder)
        return reply

    def _run_here(self, folder: str) -> bytes:
        from .commands.hooks import run_in_process  # It loads the rest of Vectr.

        return run_in_process(self.name, self.editor, self.data, folder, self.seconds).encode()

    def _ask_remote(self, remote: dict, root: str) -> bytes:
        """Ask through urllib, for TLS. It sends a length of time and no deadline, since the two clocks may differ."""
        from urllib.parse import quote
        from urllib.request import ProxyHandler, Request, build_opener

        headers = {
            "Content-Type": "application/json",
            "X-Api-Key": remote["key"] or os.environ.get("VECTR_API_KEY", ""),
            "X-Vectr-Client": remote["label"].encode().decode("latin-1"),
            "X-Vectr-Root": quote(root),
            "X-Vectr-Timeout": str(self.seconds),
        }
        request = Request(f"{remote['url']}/hook/{self.name}?editor={self.editor}", self.data, headers)
        return build_opener(ProxyHandler({})).open(request, timeout=self.seconds + _NETWORK_SECONDS).read()

    def _ask_daemon(self, daemon: dict) -> bytes | None:
        """Ask over a bare socket. None if no Vectr answers in time."""
        deadline = time.time() + self.seconds
        api_key = " ".join(os.environ.get("VECTR_API_KEY", "").split())
        host = "127.0.0.1" if daemon["host"] in (None, "0.0.0.0", "::") else daemon["host"]
        head = (
            f"POST /hook/{self.name}?deadline={deadline}&editor={self.editor} HTTP/1.0\r\n"
            f"Host: 127.0.0.1\r\nX-Vectr-Workspace: {daemon['key']}\r\nX-Api-Key: {api_key}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(self.data)}\r\n\r\n"
        )
        try:
            connection = _socket.socket(_socket.AF_INET6 if ":" in host else _socket.AF_INET)
            connection.settimeout(self.seconds)
            connection.connect((host, daemon["port"]))
            connection.sendall(os.fsencode(head) + self.data)
            reply = b""
            while (left := deadline + 0.1 - time.time()) > 0:
                connection.settimeout(left)
                piece = connection.recv(65536)
                if not piece:
                    headers, _, body = reply.partition(b"\r\n\r\n")
                    return body if headers[9:12] == b"200" and b"Server: vectr" in headers else None
                reply += piece
        except OSError:
            pass
        return None


def _servers_around(folder: str) -> tuple[dict | None, dict | None]:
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
            return _parse_object(file.read())
    except OSError:
        return {}


class _JsonOptions:
    """What the built-in scanner reads from a `json.JSONDecoder`."""

    strict = False
    array_hook = object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def _parse_object(data: bytes) -> dict:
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
