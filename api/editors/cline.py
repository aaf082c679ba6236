"""Cline, as an extension of VS Code or as a command."""

from pathlib import Path

from .declaration import Editor, McpConfig
from .vscode import SETTINGS_FOLDERS

_FILE_NAME = "cline_mcp_settings.json"


def _extension_config() -> Path | None:
    """The config of the VS Code extension, if that is installed."""
    for settings in SETTINGS_FOLDERS:
        folder = Path.home() / settings / "User/globalStorage/saoudrizwan.claude-dev"
        if folder.is_dir():
            return folder / "settings" / _FILE_NAME
    return None


EDITOR = Editor(
    name="cline",
    title="Cline",
    mcp=McpConfig(f"~/.cline/data/settings/{_FILE_NAME}", transport="streamableHttp", find_file=_extension_config),
)
