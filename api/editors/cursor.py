"""Cursor."""

import json

from .declaration import Dialect, Editor, Guidance, Hook, HookConfig, McpConfig


class CursorDialect(Dialect):
    telltale_fields = ("cursor_version", "conversation_id")
    runs_hooks_of = ("claude",)
    read_tools = ("Read",)
    edit_tools = ("Write",)
    shell_tools = ("Shell",)
    session_fields = ("conversation_id", "session_id")
    turn_fields = ("generation_id",)
    result_is_json_text = True
    context_hooks = ("session-start", "post-tool-use")
    # It takes a reply that is not JSON as a refusal.
    requires_json = True

    def reply(self, hook: str, event: str, text: str) -> str:
        return json.dumps({"additional_context": text} if text and hook in self.context_hooks else {})


EDITOR = Editor(
    name="cursor",
    title="Cursor",
    signs=(".cursor", ".cursorrules"),
    mcp=McpConfig(".cursor/mcp.json", folder_reference="${workspaceFolder}"),
    guidance=Guidance(
        ".cursor/rules/vectr.mdc",
        create_unasked=True,
        header=("---", "description: Vectr's search and memory", "alwaysApply: true", "---"),
        legacy_files=(".cursorrules",),
    ),
    hooks=HookConfig(
        ".cursor/hooks.json",
        # None runs before a tool, since a faulty reply there blocks the tool.
        events=(
            Hook("sessionStart", "session-start"),
            Hook("postToolUse", "post-tool-use"),
            Hook("postToolUseFailure", "post-tool-use", "Shell"),
            Hook("preCompact", "pre-compact"),
        ),
        dialect=CursorDialect(),
        is_flat=True,
        required={"version": 1},
    ),
)
