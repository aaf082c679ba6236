"""A hook's input in any editor's dialect, and our answer in the same."""

import contextlib
import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from ...memory.shell import patched_paths

Editor = Literal["claude", "codex", "cursor", "gemini"]
ToolKind = Literal["read", "edit", "shell", "ours", ""]

_GEMINI_EVENTS = ("BeforeAgent", "BeforeTool", "AfterTool", "PreCompress")
_TOOLS: dict[ToolKind, tuple[str, ...]] = {
    "read": ("Read", "read_file", "read_many_files"),
    "edit": ("Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch", "write_file", "replace"),
    "shell": ("Bash", "Shell", "shell", "run_shell_command"),
}
_OUR_TOOL = re.compile(r"mcp_.*?(vectr_(?!_)(?!vectr_)\w+)$")
_PATH_KEYS = ("file_path", "path", "notebook_path", "absolute_path", "target_file")
_EXIT_CODE = re.compile(r"^(?:Exit [Cc]ode:?|Process exited with code) (-?\d{1,9})\s*$", re.MULTILINE)
_USUAL_EVENTS = {
    "session-start": "SessionStart",
    "subagent-start": "SubagentStart",
    "user-prompt-submit": "UserPromptSubmit",
    "pre-tool-use": "PreToolUse",
    "post-tool-use": "PostToolUse",
}


@dataclass
class ToolResult:
    stdout: str
    stderr: str
    exit_code: int | None
    is_error: bool
    interrupted: bool
    # The editor itself vouches that the call succeeded.
    succeeded: bool


class HookInput:
    """Any field may be missing, or of another type than is documented."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        self._fields = _as_object(data.decode("utf-8-sig", "replace"))
        self.event = self.text("hook_event_name")
        self.editor: Editor = "claude"
        if "cursor_version" in self._fields or "conversation_id" in self._fields:
            self.editor = "cursor"
        elif self.event in _GEMINI_EVENTS:
            self.editor = "gemini"
        elif "turn_id" in self._fields:
            self.editor = "codex"
        self.tool_input = _as_object(self._fields.get("tool_input"))
        tool = self.text("tool_name")
        self.our_tool = ours[1] if (ours := _OUR_TOOL.match(tool[:200])) else ""
        kinds: list[ToolKind] = [kind for kind, names in _TOOLS.items() if tool in names]
        self.tool: ToolKind = "ours" if ours else kinds[0] if kinds else ""

    def text(self, key: str) -> str:
        return _text(self._fields, key)

    @property
    def session(self) -> str:
        """A subagent has a context of its own, and so a ledger of its own."""
        session = self.text("conversation_id") or self.text("session_id")
        return f"{session}/{self.text('agent_id')}".removesuffix("/") if session else ""

    @property
    def cwd(self) -> str:
        roots = self._fields.get("workspace_roots")
        first_root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
        return (self.text("cwd") or first_root).replace("\0", "")

    @property
    def command(self) -> str:
        command = self.tool_input.get("command")
        if isinstance(command, list):  # Codex may give the program's arguments.
            import shlex

            return _valid(shlex.join(map(str, command)))
        return _text(self.tool_input, "command")

    @property
    def files(self) -> list[str]:
        if self.tool not in ("read", "edit"):
            return []
        many = self.tool_input.get("paths") or self.tool_input.get("include")
        named = [_text(self.tool_input, *_PATH_KEYS), *(many if isinstance(many, list) else [])]
        return [_valid(each) for each in named if each and isinstance(each, str)] + patched_paths(self.command)

    @property
    def change(self) -> tuple[str, str]:
        """The text that an edit replaced, and what it put there."""
        edits = self.tool_input.get("edits")
        edit = _as_object(edits[0]) if isinstance(edits, list) and edits else self.tool_input
        return _text(edit, "old_string"), _text(edit, "new_string", "content", "new_source", "command")

    @property
    def result(self) -> ToolResult:
        given = self._fields.get("tool_response", self._fields.get("tool_output"))
        response = _as_object(given) if self.editor == "cursor" or isinstance(given, dict) else {}
        stdout = _text(response, "stdout", "output", "llmContent") or ("" if response else _text({"": given}, ""))
        failure = self.text("error") or self.text("error_message")
        stated = [response.get(key) for key in ("exit_code", "returncode", "exitCode")]
        # Claude Code's own output field holds what the command printed, which may say anything.
        is_reported_in_text = self.editor == "gemini" or isinstance(given, str)
        stated += map(int, _EXIT_CODE.findall(failure[:200] or (stdout if is_reported_in_text else ""))[-1:])
        exit_code = next((each for each in stated if type(each) is int and abs(each) < 2**31), None)
        is_error = self.event.endswith("Failure") or bool(failure or response.get("is_error") or response.get("error"))
        interrupted = bool(self._fields.get("is_interrupt") or response.get("interrupted"))
        vouches = self.editor == "gemini" or (self.editor == "claude" and isinstance(given, dict))
        succeeded = (vouches or self.tool == "edit") and not (is_error or exit_code or interrupted)
        return ToolResult(stdout, _text(response, "stderr") or failure, exit_code, is_error, interrupted, succeeded)

    @property
    def takes_context(self) -> bool:
        if self.editor == "cursor":
            return self.name in ("session-start", "post-tool-use")
        return self.name in _USUAL_EVENTS and self.event != "BeforeTool"

    @property
    def hears_before_tools(self) -> bool:
        return self.editor in ("claude", "codex")

    def answer(self, text: str) -> str:
        """It never holds a decision: "allow" could bypass the user's approval."""
        if self.editor == "cursor":
            return json.dumps({"additional_context": text} if text and self.takes_context else {})
        if self.name == "pre-compact":
            return "" if self.editor == "gemini" else text
        event = self.event or _USUAL_EVENTS.get(self.name)
        return text and json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})


def _as_object(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        # The standard parser, since JavaScript cuts strings in the middle of a character and ours refuses those.
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, dict) else {}


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()


def _text(fields: dict[str, Any], *keys: str) -> str:
    return next((_valid(fields[key]) for key in keys if fields.get(key) and isinstance(fields[key], str)), "")
