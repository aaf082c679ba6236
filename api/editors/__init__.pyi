from .declaration import (
    FOLDER_VARIABLE as FOLDER_VARIABLE,
    KEY_VARIABLE as KEY_VARIABLE,
    Dialect as Dialect,
    Editor as Editor,
    Guidance as Guidance,
    Hook as Hook,
    HookConfig as HookConfig,
    McpConfig as McpConfig,
)
from .registry import DIALECTS as DIALECTS, EDITORS as EDITORS, find_dialect as find_dialect
from .styles import STYLES as STYLES, guidance_style as guidance_style, style_file as style_file
