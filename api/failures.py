"""Finding the cause of an unexpected error, where it lies with the machine and not with the request."""

import errno
import sqlite3

from ..pipeline.errors import VectrError
from ..pipeline.index import is_disk_full
from ..pipeline.state import cache_root, data_root
from ..workers import OUTDATED, Instance
from .errors import RefusedError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_CANNOT_WRITE = (errno.EROFS, errno.EFBIG, errno.EIO)
_SQLITE_CANNOT_WRITE = (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)


def explain_failure(error: Exception) -> RefusedError | None:
    """The 503 for a full disk, failing storage or a replaced installation. None for any other cause.

    It must load no module, since they may be gone.
    """
    os_code = error.errno if isinstance(error, OSError) else None
    sqlite_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    has_no_room = os_code in _NO_ROOM or sqlite_code == sqlite3.SQLITE_FULL
    cannot_write = os_code in _CANNOT_WRITE or sqlite_code in _SQLITE_CANNOT_WRITE
    if has_no_room or cannot_write:
        full_folders = [folder for folder in (cache_root(), data_root()) if is_disk_full(folder)]
        if has_no_room or full_folders:
            disk = f"The disk that holds {full_folders[0]}" if full_folders else "The disk"
            return RefusedError(503, "disk_full", f"{disk} is full ({error}). Make room, and ask again.")
    if isinstance(error, VectrError):
        return None
    if (instance := Instance.current()) and instance.is_outdated:
        return RefusedError(503, "restart_needed", f"{OUTDATED} This request failed with: {error}")
    if isinstance(error, ImportError):
        problem = f"Part of Vectr's installation is missing or has changed ({error})."
        remedy = "Once it is installed, run `vectr restart`, and restart any `vectr mcp-stdio`."
        return RefusedError(503, "restart_needed", f"{problem} {remedy}")
    if cannot_write:
        return RefusedError(503, "storage_failed", f"Vectr cannot use its files ({error}). Check the disk.")
    return None
