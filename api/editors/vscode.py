"""VS Code, with Copilot."""

from collections.abc import Mapping
from typing import Any

from .declaration import Dialect, Editor, Guidance, McpConfig

# Within the home folder: on Linux, macOS and Windows.
_SETTINGS_FOLDERS = (".config/Code", "Library/Application Support/Code", "AppData/Roaming/Code")
_KEY_INPUT = "vectr-api-key"
_EVENTS_NOT_GEMINIS = ("SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact")


class VsCodeDialect(Dialect):
    """It runs Claude Code's hooks for every tool, whatever their matchers."""

    telltale_fields = ("hookEventName", "sessionId")
    runs_hooks_of = ("claude",)
    read_tools = ("read_file",)
    edit_tools = (
        "apply_patch",
        "create_file",
        "editFiles",
        "edit_notebook_file",
        "insert_edit_into_file",
        "multi_replace_string_in_file",
        "replace_string_in_file",
    )
    shell_tools = ("run_in_terminal",)
    event_fields = ("hook_event_name", "hookEventName")
    session_fields = ("session_id", "sessionId")

    def recognizes(self, payload: Mapping[str, Any]) -> bool:
        # Gemini CLI sends a timestamp too, but has other names for these events.
        is_claudes_event = payload.get("hook_event_name") in _EVENTS_NOT_GEMINIS
        is_stamped = "timestamp" in payload and "permission_mode" not in payload
        return super().recognizes(payload) or (is_stamped and is_claudes_event)

    def reply(self, hook: str, event: str, text: str) -> str:
        # It reads any reply as JSON, and has no field for what a summary should keep.
        return "" if hook == "pre-compact" else super().reply(hook, event, text)


EDITOR = Editor(
    name="vscode",
    title="VS Code",
    signs=(".vscode", ".vscode-server", *_SETTINGS_FOLDERS),
    mcp=McpConfig(
        ".vscode/mcp.json",
        servers_key="servers",
        transport="http",
        # It does not expand variables in headers, so it asks the user for the key.
        key_reference=f"${{input:{_KEY_INPUT}}}",
        folder_reference="${workspaceFolder}",
        key_input={"type": "promptString", "id": _KEY_INPUT, "description": "Vectr's API key", "password": True},
    ),
    guidance=Guidance(".github/copilot-instructions.md"),
    borrowed_hooks_dialect=VsCodeDialect(),
)
