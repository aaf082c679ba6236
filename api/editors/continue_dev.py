"""Continue."""

from .declaration import KEY_VARIABLE, Editor, McpConfig

EDITOR = Editor(
    name="continue",
    title="Continue",
    mcp=McpConfig(
        ".continue/mcpServers/vectr.yaml",
        transport="streamable-http",
        key_reference=f"${{{{ secrets.{KEY_VARIABLE} }}}}",
    ),
)
