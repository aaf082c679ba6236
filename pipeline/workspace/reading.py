"""A workspace file as the index sees it: its text, or the reason why it is skipped."""

import hashlib
import os
from typing import NamedTuple

from .files import RefusedFileError, open_unlinked
from .notebooks import cells_as_text
from .roles import is_data
from .skips import MEMORY_EXPORT_MARK, Skip, holds_private_key, is_minified, is_only_guidance
from .text import decode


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
        with open_unlinked(absolute) as file:
            status = os.fstat(file.fileno())
            seen, data = signature(status), file.read(status.st_size)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    except OSError as error:
        skip = error.skip if isinstance(error, RefusedFileError) else Skip.UNREADABLE
        return Reading(signature_now(absolute) or "", skip)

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
