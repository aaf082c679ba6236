"""Telling a folder from another that later has its path, and even its inode."""

import os
import struct
import sys
from pathlib import Path

_AT_FDCWD, _STATX_BTIME, _BTIME_OFFSET = -100, 0x800, 80


def folder_identity(folder: Path) -> str:
    """It stays the same when the folder is moved within its file system. Empty if the folder is missing."""
    try:
        return f"{folder.stat().st_ino}:{birth_time(folder) or ''}"
    except OSError:
        return ""


def birth_time(path: Path) -> float | None:
    """When it was made. None where the file system does not say."""
    if sys.platform != "linux":
        found = path.stat()
        return getattr(found, "st_birthtime", found.st_ctime if os.name == "nt" else None)
    import ctypes

    # Python's own stat leaves it out on Linux.
    statx, result = getattr(ctypes.CDLL(None), "statx", None), ctypes.create_string_buffer(256)
    if statx is None or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, result):
        return None
    (filled,) = struct.unpack_from("I", result)
    seconds, nanoseconds = struct.unpack_from("qI", result, _BTIME_OFFSET)
    return seconds + nanoseconds / 1e9 if filled & _STATX_BTIME else None
