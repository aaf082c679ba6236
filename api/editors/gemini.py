"""Gemini CLI."""

from typing import Any

from .declaration import KEY_VARIABLE, Dialect, Editor, Guidance, Hook, HookConfig, McpConfig


class GeminiDialect(Dialect):
    telltale_events = ("BeforeAgent", "BeforeTool", "AfterTool", "PreCompress")
    read_tools = ("read_file", "read_many_files")
    edit_tools = ("write_file", "replace")
    shell_tools = ("run_shell_command",)
    output_has_exit_code = True
    # It announces a compression before it has checked whether there is anything to compress.
    auto_compaction_is_certain = False
    resume_keeps_context = False
    context_tag = "hook_context"
    context_hooks = ("session-start", "subagent-start", "user-prompt-submit", "post-tool-use")

    def implies_success(self, result: Any) -> bool:
        # It states every exit code but 0.
        return True

    def reply(self, hook: str, event: str, text: str) -> str:
        return "" if hook == "pre-compact" else super().reply(hook, event, text)


EDITOR = Editor(
    name="gemini",
    title="Gemini CLI",
    mcp=McpConfig(".gemini/settings.json", transport="http", key_reference=f"${{{KEY_VARIABLE}}}"),
    guidance=Guidance("GEMINI.md"),
    hooks=HookConfig(
        ".gemini/settings.json",
        events=(
            Hook("SessionStart", "session-start"),
            Hook("BeforeAgent", "user-prompt-submit"),
            Hook("BeforeTool", "pre-tool-use", "mcp_vectr_.*"),
            Hook("AfterTool", "post-tool-use", "^(read_file|read_many_files|write_file|replace|run_shell_command)$"),
            Hook("PreCompress", "pre-compact"),
        ),
        dialect=GeminiDialect(),
        timeout=10_000,  # Milliseconds.
    ),
    looks_above_start="never",
    secret_files=(".gemini/oauth_creds.json",),
)
