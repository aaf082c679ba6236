"""Cline. Its command and its extension read the same file: the extension only imports its old one, once."""

from .declaration import Editor, McpConfig

EDITOR = Editor(
    name="cline",
    title="Cline",
    mcp=McpConfig("~/.cline/data/settings/cline_mcp_settings.json", transport="streamableHttp"),
)
