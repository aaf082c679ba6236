"""Codex. It trusts a hook by its hash, so only `init --hooks` rewrites a command, and none holds a port or a path."""

from .declaration import Dialect, Editor, Guidance, Hook, HookConfig, McpConfig


class CodexDialect(Dialect):
    telltale_fields = ("turn_id",)
    # It has no tool for reading: reads are shell commands.
    edit_tools = ("apply_patch",)
    shell_tools = ("Bash", "shell")


EDITOR = Editor(
    name="codex",
    title="Codex",
    signs=(".codex",),
    mcp=McpConfig(
        ".codex/config.toml",
        servers_key="mcp_servers",
        headers_key="http_headers",
        key_variable_key="bearer_token_env_var",
        passed_variables_key="env_vars",
        call_id_field="callId",
        # Or the model is shown no tool. Codex defers all of a server's tools or none.
        defaults={"omit_tools_from": ["deferred"]},
        # By itself it waits a second, and then begins without the tools. A cold start takes longer.
        startup_wait=("mcp_optional_startup_grace_ms", 5_000),
    ),
    guidance=Guidance("AGENTS.md"),
    hooks=HookConfig(
        ".codex/hooks.json",
        events=(
            Hook("SessionStart", "session-start"),
            Hook("SubagentStart", "subagent-start"),
            Hook("UserPromptSubmit", "user-prompt-submit"),
            Hook("PreCompact", "pre-compact"),
            Hook("PreToolUse", "pre-tool-use", "^(Bash|apply_patch)$"),
            Hook("PreToolUse", "pre-tool-use", "mcp__vectr__.*"),
            Hook("PostToolUse", "post-tool-use", "^(Bash|apply_patch)$"),
        ),
        dialect=CodexDialect(),
        after_change="Codex skips a changed hook until you trust it again, with /hooks",
    ),
    looks_above_start="in git",
    secret_files=(".codex/auth.json",),
)
