"""What the desktop bundle runs: `mcp-stdio`, set up from the host's settings form."""

import json
import os
import sys
from pathlib import Path

from ..memory.knowledge import KnowledgeSettings
from ..pipeline import settings
from .launch_options import DESKTOP_TOOLSETS
from .main import main

# A host may leave this in place of a setting that the user did not fill in.
_UNFILLED = "${user_config."


def serve() -> None:
    """Serve MCP over stdio. The arguments are the allowed folders, since a host passes a list in no other way."""
    for name in [name for name, value in os.environ.items() if value.startswith(_UNFILLED)]:
        del os.environ[name]
    folders = [each for each in sys.argv[1:] if each and not each.startswith(_UNFILLED)]
    if folders:
        os.environ[KnowledgeSettings.allowed_folders.variable] = json.dumps(folders)
    if not os.environ.get(settings.toolsets.variable, "").strip() and not settings.workspace():
        os.environ[settings.toolsets.variable] = DESKTOP_TOOLSETS
    os.chdir(Path.home())  # The bundle's own folder is no workspace, wherever it was unpacked.
    sys.argv[1:] = ["mcp-stdio"]
    main()
