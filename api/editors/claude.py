"""Claude Code."""

from typing import Any

from .declaration import KEY_VARIABLE, Dialect, Editor, Guidance, Hook, HookConfig, McpConfig


class ClaudeDialect(Dialect):
    read_tools = ("Read",)
    edit_tools = ("Edit", "Write", "MultiEdit", "NotebookEdit")
    shell_tools = ("Bash", "PowerShell")

    def implies_success(self, result: Any) -> bool:
        # A failure has an event of its own, with no result object.
        return isinstance(result, dict)


EDITOR = Editor(
    name="claude",
    title="Claude Code",
    is_default=True,
    mcp=McpConfig(
        ".mcp.json",
        transport="http",
        key_reference=f"${{{KEY_VARIABLE}}}",
        passes_environment=True,
        call_id_field="claudecode/toolUseId",
    ),
    guidance=Guidance("CLAUDE.md", create_unasked=True, imports=("AGENTS.md",)),
    hooks=HookConfig(
        # Unlike settings.json, this one also applies in the checkout's subfolders and worktrees.
        ".claude/settings.local.json",
        events=(
            Hook("SessionStart", "session-start"),
            Hook("SubagentStart", "subagent-start"),
            Hook("UserPromptSubmit", "user-prompt-submit"),
            Hook("PreCompact", "pre-compact"),
            Hook("PreToolUse", "pre-tool-use", "Read|Edit|Write|MultiEdit|NotebookEdit|Bash|PowerShell"),
            Hook("PreToolUse", "pre-tool-use", "mcp__vectr__.*"),
            Hook("PostToolUse", "post-tool-use", "Bash|PowerShell|Edit|Write|MultiEdit"),
            Hook("PostToolUseFailure", "post-tool-use", "Bash|PowerShell"),
        ),
        dialect=ClaudeDialect(),
        is_personal=True,
        former_file=".claude/settings.json",
    ),
    reads_enclosing_checkout=True,
    secret_files=(".claude/settings.local.json", ".claude.json"),
)
