"""The editors that Vectr configures, as a table."""

from pathlib import Path
from typing import NamedTuple


class Editor(NamedTuple):
    name: str
    # Within the workspace.
    config: str
    servers_key: str
    needs_type: bool
    # In the workspace or the home folder, any of these shows that the editor is used. None: always.
    signs: tuple[str, ...] | None

    def is_in_use(self, root: Path) -> bool:
        return self.signs is None or any((base / sign).exists() for sign in self.signs for base in (root, Path.home()))

    def entry(self, url: str) -> dict[str, str]:
        return {"type": "http", "url": url} if self.needs_type else {"url": url}


_VS_CODE = (
    ".vscode",
    ".vscode-server",
    ".config/Code",
    "Library/Application Support/Code",
    "AppData/Roaming/Code",
)

EDITORS = (
    Editor("claude", ".mcp.json", "mcpServers", needs_type=True, signs=None),
    Editor("cursor", ".cursor/mcp.json", "mcpServers", needs_type=False, signs=(".cursor", ".cursorrules")),
    Editor("vscode", ".vscode/mcp.json", "servers", needs_type=True, signs=_VS_CODE),
    Editor("codex", ".codex/config.toml", "mcp_servers", needs_type=False, signs=(".codex",)),
)
