"""The folder that an agent is in when it calls a tool, as its hook passes that on to the editor's MCP server.

An editor starts its server once, but an agent or a subagent may enter a worktree later, and only the hook before each
call is told so. cli/hook_client.py leaves the folder in a file that is named for the call's id.
"""

import contextlib
import os
import re
import time
from pathlib import Path

from ..pipeline.state import cache_root, make_cache_folder

_CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,100}")
# A call can wait long for the user's approval.
_KEPT_SECONDS = 24 * 3_600


def expect_call_folders() -> None:
    """Let hooks leave their files, and remove those of calls that never came."""
    with contextlib.suppress(OSError):
        for file in make_cache_folder(cache_root() / "calls").glob("[!.]*"):
            if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                file.unlink()


def take_call_folder(call_id: str) -> Path | None:
    """The folder that the hook named for this call, if it named one."""
    if not _CALL_ID.fullmatch(call_id):
        return None
    file = cache_root() / "calls" / call_id
    try:
        folder = Path(os.fsdecode(file.read_bytes()))
        file.unlink()
    except OSError:
        return None
    return folder if folder.is_absolute() else None
