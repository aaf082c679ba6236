"""Windsurf."""

from .declaration import Editor, McpConfig

EDITOR = Editor(
    name="windsurf",
    title="Windsurf",
    mcp=McpConfig("~/.codeium/windsurf/mcp_config.json", url_key="serverUrl"),
)
