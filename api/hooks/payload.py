"""The JSON that an editor gives a hook, read in that editor's dialect."""

import contextlib
import json
import re
import shlex
from dataclasses import dataclass
from typing import Any, Literal

from ...memory.shell import patched_paths
from ...pipeline.system import native_path
from ..editors import DIALECTS, find_dialect

ToolKind = Literal["read", "edit", "shell", "ours", "other"]

_OUR_TOOL = re.compile(r"mcp_.*?(vectr_(?!_)(?!vectr_)\w+)$")
_EXIT_CODE = re.compile(r"^(?:Exit [Cc]ode:?|(?:Process|Command) exited with code) (-?\d{1,9})\s*$", re.MULTILINE)
_OLD_TEXT_FIELDS = ("old_string", "oldString")
_NEW_TEXT_FIELDS = ("new_string", "newString", "content", "code", "new_source", "newCode", "command", "input")
# The event that a reply names if the payload names none.
_USUAL_EVENTS = {
    "session-start": "SessionStart",
    "subagent-start": "SubagentStart",
    "user-prompt-submit": "UserPromptSubmit",
    "pre-tool-use": "PreToolUse",
    "post-tool-use": "PostToolUse",
}


@dataclass
class ToolOutcome:
    """How a tool call ended."""

    stdout: str
    stderr: str
    exit_code: int | None
    is_error: bool
    interrupted: bool
    # The editor itself confirms that the call succeeded.
    succeeded: bool


class HookPayload:
    """One hook's input. Any field may be missing, or of another type than is documented."""

    def __init__(self, hook: str, data: bytes, editor: str = "") -> None:
        """`editor` is the one that the hook's command names, if it names any."""
        self.hook = hook
        self._fields = _as_object(data.decode("utf-8-sig", "replace"))
        self.dialect = find_dialect(editor, self._fields)
        self.event = self.text(*self.dialect.event_fields)
        self.tool_input = _as_object(self._value(self.dialect.tool_input_fields))
        tool_name = self.text(*self.dialect.tool_name_fields)
        ours = _OUR_TOOL.match(tool_name[:200])
        # The name of the Vectr tool that is called, if one is.
        self.our_tool = ours[1] if ours else ""
        self.tool: ToolKind = "ours" if ours else self._kind_of(tool_name)

    def text(self, *keys: str) -> str:
        """The first of these fields that holds any text."""
        return _text(self._fields, *keys)

    @property
    def editor(self) -> str:
        """The name of the editor that ran the hook."""
        return next(name for name, dialect in DIALECTS.items() if dialect is self.dialect)

    @property
    def session(self) -> str:
        """The editor's session id. A subagent's is `session/agent`, since it has a context and a ledger of its own."""
        session = self.text(*self.dialect.session_fields)
        if not session:
            return ""
        return f"{session}/{self.text('agent_id')}".removesuffix("/")

    @property
    def prompt(self) -> str:
        """What the user typed, without any text of a hook that the editor has put before it."""
        prompt = self.text(*self.dialect.prompt_fields)
        tag = self.dialect.context_tag
        if tag and prompt.startswith(f"<{tag}>"):
            return prompt.split(f"</{tag}>", 1)[-1].lstrip()
        return prompt

    @property
    def turn(self) -> str:
        """The id of the current turn, from an editor that gives one."""
        return self.text(*self.dialect.turn_fields)

    @property
    def cwd(self) -> str:
        """The agent's working directory, or else the workspace's first root."""
        folder = self.text("cwd")
        roots = self._fields.get("workspace_roots")
        if not folder and isinstance(roots, list) and roots and isinstance(roots[0], str):
            folder = roots[0]
        return native_path(_valid_unicode(folder).replace("\0", ""))

    @property
    def command(self) -> str:
        """The shell command or the patch that the tool is given."""
        command = self.tool_input.get("command")
        if isinstance(command, list):  # A program and its arguments.
            return _valid_unicode(shlex.join(map(str, command)))
        return _text(self.tool_input, "command", "input")

    @property
    def files(self) -> list[str]:
        """The files that the tool reads or edits."""
        if self.tool not in ("read", "edit"):
            return []
        paths = [_text(each, *self.dialect.path_fields) for each in (self.tool_input, *self._edits)]
        paths += [_valid_unicode(path) for path in self._list("paths", "include", "files") if isinstance(path, str)]
        paths += patched_paths(self.command)
        return [native_path(path) for path in dict.fromkeys(paths) if path]

    @property
    def change(self) -> tuple[str, str]:
        """The text that an edit replaced, and what it put there."""
        edit = next(iter(self._edits), self.tool_input)
        return _text(edit, *_OLD_TEXT_FIELDS), _text(edit, *_NEW_TEXT_FIELDS)

    @property
    def outcome(self) -> ToolOutcome:
        """How the tool call ended."""
        result = self._value(self.dialect.tool_result_fields)
        members = _as_object(result) if isinstance(result, dict) or self.dialect.result_is_json_text else {}
        stdout = _text(members, "stdout", "output", "llmContent")
        if not members and isinstance(result, str):
            stdout = _valid_unicode(result)
        failure = self.text(*self.dialect.error_fields)

        # Unless the editor adds the exit code to it, a result object's output is the command's, and may say anything.
        may_state_code = self.dialect.output_has_exit_code or isinstance(result, str)
        exit_code = _exit_code(members, failure[:200] or (stdout if may_state_code else ""))
        is_error = self.event.endswith("Failure") or bool(failure or members.get("is_error") or members.get("error"))
        interrupted = bool(self._fields.get("is_interrupt") or members.get("interrupted"))
        has_failed = is_error or bool(exit_code) or interrupted
        return ToolOutcome(
            stdout=stdout,
            stderr=_text(members, "stderr") or failure,
            exit_code=exit_code,
            is_error=is_error,
            interrupted=interrupted,
            succeeded=not has_failed and (self.tool == "edit" or self.dialect.implies_success(result)),
        )

    @property
    def takes_context(self) -> bool:
        """Whether this hook's reply can add to the model's context."""
        return self.hook in self.dialect.context_hooks

    def reply(self, text: str) -> str:
        """What the hook prints to pass the text on."""
        return self.dialect.reply(self.hook, self.event or _USUAL_EVENTS.get(self.hook, ""), text)

    @property
    def _edits(self) -> list[dict[str, Any]]:
        """The parts of a call that makes several edits."""
        return [_as_object(each) for each in self._list("edits", "replacements")]

    def _list(self, *keys: str) -> list[Any]:
        """The first of these members of the tool's input that is a list with items."""
        return next((value for key in keys if isinstance(value := self.tool_input.get(key), list) and value), [])

    def _value(self, keys: tuple[str, ...]) -> Any:
        return next((self._fields[key] for key in keys if key in self._fields), None)

    def _kind_of(self, tool_name: str) -> ToolKind:
        # Other editors' names count too, since the editor may be only a guess.
        for dialect in (self.dialect, *DIALECTS.values()):
            if tool_name in dialect.read_tools:
                return "read"
            if tool_name in dialect.edit_tools:
                return "edit"
            if tool_name in dialect.shell_tools:
                return "shell"
        return "other"


def _exit_code(result: dict[str, Any], report: str) -> int | None:
    """The exit code that the result states in a member, or else on a line of the report."""
    stated = [result.get(key) for key in ("exit_code", "returncode", "exitCode")]
    if in_report := _EXIT_CODE.findall(report):
        stated.append(int(in_report[-1]))
    return next((code for code in stated if type(code) is int and abs(code) < 2**31), None)


def _as_object(value: Any) -> dict[str, Any]:
    """The value as a JSON object, parsed if it is text. Anything else gives an empty one."""
    if isinstance(value, str):
        # The standard parser, since JavaScript cuts strings in the middle of a character and msgspec refuses those.
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, dict) else {}


def _text(fields: dict[str, Any], *keys: str) -> str:
    for key in keys:
        if isinstance(value := fields.get(key), str) and value:
            return _valid_unicode(value)
    return ""


def _valid_unicode(text: str) -> str:
    return text.encode(errors="replace").decode()
