"""The editors that Vectr configures, as a table."""

from pathlib import Path
from typing import NamedTuple

from ...pipeline.workspace import Files
from .user_file import UserFile

KEY_VARIABLE = "VECTR_API_KEY"
KEY_INPUT = "vectr-api-key"


class Editor(NamedTuple):
    name: str
    # Within the workspace, or from `~`.
    config: str
    servers_key: str = "mcpServers"
    transport: str = ""
    url_key: str = "url"
    # How its config refers to the variable that holds the API key.
    key_reference: str = f"${{env:{KEY_VARIABLE}}}"
    # In the workspace or the home folder, any of these shows that the editor is used. None: always.
    signs: tuple[str, ...] | None = ()
    guidance: str = ""

    def is_in_use(self, root: Path) -> bool:
        return self.signs is None or any((base / sign).exists() for sign in self.signs for base in (root, Path.home()))

    @property
    def is_per_user(self) -> bool:
        return self.config.startswith("~")

    def config_in(self, root: Path) -> Path:
        if self.name == "cline":
            inside_vs_code = (Path.home() / settings / _CLINE_EXTENSION for settings in _VS_CODE_SETTINGS)
            if folder := next(filter(Path.is_dir, inside_vs_code), None):
                return folder / "settings" / Path(self.config).name
        return root / Path(self.config).expanduser()

    def config_file(self, files: Files, root: Path) -> UserFile:
        """A per-user config is no part of the workspace, so its links are followed."""
        return UserFile(Files() if self.is_per_user else files, self.config_in(root))

    def entry(self, url: str) -> dict[str, str]:
        return ({"type": self.transport} if self.transport else {}) | {self.url_key: url}


_VS_CODE_SETTINGS = (".config/Code", "Library/Application Support/Code", "AppData/Roaming/Code")
_CLINE_EXTENSION = "User/globalStorage/saoudrizwan.claude-dev"
_PLAIN = f"${{{KEY_VARIABLE}}}"

EDITORS = (
    Editor("claude", ".mcp.json", transport="http", key_reference=_PLAIN, signs=None, guidance="CLAUDE.md"),
    Editor("cursor", ".cursor/mcp.json", signs=(".cursor", ".cursorrules"), guidance=".cursor/rules/vectr.mdc"),
    Editor(
        "vscode",
        ".vscode/mcp.json",
        "servers",
        "http",
        key_reference=f"${{input:{KEY_INPUT}}}",
        signs=(".vscode", ".vscode-server", *_VS_CODE_SETTINGS),
        guidance=".github/copilot-instructions.md",
    ),
    Editor("codex", ".codex/config.toml", "mcp_servers", signs=(".codex",), guidance="AGENTS.md"),
    Editor("gemini", ".gemini/settings.json", transport="http", key_reference=_PLAIN, guidance="GEMINI.md"),
    Editor("windsurf", "~/.codeium/windsurf/mcp_config.json", url_key="serverUrl"),
    Editor("cline", "~/.cline/data/settings/cline_mcp_settings.json", transport="streamableHttp"),
    Editor(
        "continue",
        ".continue/mcpServers/vectr.yaml",
        transport="streamable-http",
        key_reference=f"${{{{ secrets.{KEY_VARIABLE} }}}}",
    ),
)
