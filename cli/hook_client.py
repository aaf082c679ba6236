"""`vectr hook`: it passes the editor's payload to the daemon, and prints the reply.

An editor runs it at every tool call, so it imports only modules that are built in or already loaded.
"""

import os
import sys
import time

from ..pipeline import system
from .bare_client import parse_object, post, servers_around, workspaces_folder

# These are worth the slower way through the store when no daemon answers.
_WORTH_A_FALLBACK = ("session-start", "subagent-start", "pre-compact")
_PROMPT_SECONDS = 1.5
_USUAL_SECONDS = 1.0
_NETWORK_SECONDS = 1.0
# For a reply that the daemon sends just before the deadline.
_LATE_SECONDS = 0.1


def run_hook(name: str, flags: list[str]) -> None:
    """Serve the hook and end the process, always with 0: another code would disturb the editor, and 2 would block it.

    Flags that it does not know are ignored, since a later release may have written the command.
    """
    reply = None
    payload = {}
    try:
        data = b"" if name == "post-commit" or os.isatty(0) else sys.stdin.buffer.read()
        payload = parse_object(data)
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
        remote, daemon = servers_around(folder)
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
        """None if no Vectr answers in time."""
        route = f"/hook/{self.name}?deadline={time.time() + self.seconds}&editor={self.editor}"
        try:
            return post(daemon, route, self.data, self.seconds + _LATE_SECONDS)
        except TimeoutError:
            return None
