"""A file's text, or the reason for refusing it: for the index, and for a caller who wants it read into memory."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from ..text import cells_as_text, decode
from .files import Files, RefusedFileError, current_signature, stat_signature
from .ignore import VECTRIGNORE, IgnoreRules
from .skips import MAX_FILE_BYTES, Skip, holds_private_key, is_binary, skip_by_content


class FileContent(NamedTuple):
    """A file as the index sees it: its text, or the reason why it is skipped."""

    signature: str
    skip: Skip | None = None
    text: str = ""

    @property
    def digest(self) -> bytes:
        """A hash of the text."""
        return hashlib.sha256(self.text.encode()).digest()[:16]


def read_file(absolute: str, index_path: str, force_included: bool) -> FileContent | None:
    """Read a listed file for the index. None if it is gone.

    The signature is taken before the read, so a write that races with it shows up as a change.
    """
    try:
        with Files.open_unlinked(absolute) as file:
            status = os.fstat(file.fileno())
            data = file.read(status.st_size)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    except OSError as error:
        skip = error.skip if isinstance(error, RefusedFileError) else Skip.UNREADABLE
        return FileContent(current_signature(absolute) or "", skip)

    text = decode(data)
    if index_path.endswith(".ipynb"):
        text = cells_as_text(text)
    if is_binary(text):
        return FileContent(stat_signature(status), Skip.BINARY)
    if not force_included and (skip := skip_by_content(index_path, text)):
        return FileContent(stat_signature(status), skip)
    return FileContent(stat_signature(status), text=text)


def read_unless_withheld(files: Files, path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """Read a file that a caller names. Refuses what `check_not_withheld` does, and any file with a private key."""
    check_not_withheld(files, path)
    text = decode(files.read(path, limit))
    if holds_private_key(text):
        raise RefusedFileError(path, Skip.SECRET, f"it may hold secrets ({Skip.SECRET.explanation})")
    return text


def check_not_withheld(files: Files, path: Path) -> None:
    """Raise RefusedFileError for a secret, an editor's config, one of git's files, or what .vectrignore excludes."""
    files.check_not_secret(path)
    real = files.real_path(path)
    folder = files.root_of(real)
    if folder is None:
        return
    rules = IgnoreRules(VECTRIGNORE)
    relative = ""
    for name in real.relative_to(folder).parts:
        rules = rules.inside(str(folder), relative, problems=[])
        folder /= name
        relative += name if folder == real else f"{name}/"
        if rules.ignores(relative):
            raise RefusedFileError(path, Skip.SECRET, f"it is excluded by {VECTRIGNORE}")
