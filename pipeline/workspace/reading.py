"""Reading one workspace file, safely."""

import hashlib
import os
import stat
from typing import NamedTuple

from .notebooks import cells_as_text
from .roles import is_data
from .skips import MAX_FILE_BYTES, MEMORY_EXPORT_MARK, Skip, holds_private_key, is_minified, is_only_guidance
from .text import decode

# A listed file may have become a link or a pipe since.
_CAUTIOUS = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK"))


class Reading(NamedTuple):
    signature: str
    skip: Skip | None = None
    text: str = ""

    @property
    def digest(self) -> bytes:
        return hashlib.sha256(self.text.encode()).digest()[:16]


def signature(status: os.stat_result) -> str:
    # The change time catches an edit that keeps size and modification time.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def signature_now(absolute: str) -> str | None:
    try:
        return signature(os.lstat(absolute))
    except OSError:
        return None


def read_file(absolute: str, index_path: str, vouched: bool) -> Reading | None:
    """None for a file that is gone. The signature is from before the read, so a racing write shows."""
    try:
        with open(absolute, "rb", buffering=0, opener=lambda path, flags: os.open(path, flags | _CAUTIOUS)) as file:
            status = os.fstat(file.fileno())
            seen = signature(status)
            if not stat.S_ISREG(status.st_mode):
                return Reading(seen, Skip.SPECIAL_FILE)
            if status.st_size > MAX_FILE_BYTES:
                return Reading(seen, Skip.TOO_LARGE)
            data = file.readall()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    except OSError:
        return Reading(signature_now(absolute) or "", Skip.SYMLINK if os.path.islink(absolute) else Skip.UNREADABLE)

    text = cells_as_text(decode(data)) if index_path.endswith(".ipynb") else decode(data)
    if "\0" in text:
        return Reading(seen, Skip.BINARY)
    if not vouched and text.startswith(MEMORY_EXPORT_MARK):
        return Reading(seen, Skip.MEMORY_EXPORT)
    if not vouched and is_only_guidance(text):
        return Reading(seen, Skip.EDITOR_CONFIG)
    if not vouched and is_minified(text):
        return Reading(seen, Skip.MINIFIED)
    # Code and docs that quote a key, as tests and examples do, stay searchable.
    if not vouched and holds_private_key(text) and (text.lstrip().startswith("-----") or is_data(index_path)):
        return Reading(seen, Skip.SECRET)
    return Reading(seen, None, text)
