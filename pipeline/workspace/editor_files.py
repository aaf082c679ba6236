"""The editors' files that are never indexed, in lower case. Generated from api/editors by `make docs`."""

EDITOR_CONFIGS = (
    "/.claude/settings.json",
    "/.codex/config.toml",
    "/.codex/hooks.json",
    "/.continue/mcpservers/vectr.yaml",
    "/.cursor/hooks.json",
    "/.cursor/mcp.json",
    "/.cursor/rules/vectr.mdc",
    "/.gemini/settings.json",
    "/.mcp.json",
    "/.vscode/mcp.json",
)
EDITOR_SECRETS = (
    "/.claude.json",
    "/.claude/settings.local.json",
    "/.codex/auth.json",
    "/.gemini/oauth_creds.json",
)
