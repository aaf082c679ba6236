"""VS Code, with Copilot."""

from .declaration import Editor, Guidance, McpConfig

# Within the home folder: on Linux, macOS and Windows.
SETTINGS_FOLDERS = (".config/Code", "Library/Application Support/Code", "AppData/Roaming/Code")
_KEY_INPUT = "vectr-api-key"

EDITOR = Editor(
    name="vscode",
    title="VS Code",
    signs=(".vscode", ".vscode-server", *SETTINGS_FOLDERS),
    mcp=McpConfig(
        ".vscode/mcp.json",
        servers_key="servers",
        transport="http",
        # It does not expand variables in headers, so it asks the user for the key.
        key_reference=f"${{input:{_KEY_INPUT}}}",
        key_input={"type": "promptString", "id": _KEY_INPUT, "description": "Vectr's API key", "password": True},
    ),
    guidance=Guidance(".github/copilot-instructions.md"),
)
