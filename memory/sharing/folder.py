"""A checkout's folder of shared notes: listing, reading, writing and removing its files. It follows no link."""

import os
import re
import stat
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...pipeline.text import decode, printable, without_accents
from ...pipeline.workspace import Files, stat_signature
from ..clock import is_future
from ..location import SHARED_NOTES
from ..notes import LARGEST_CONTENT_BYTES, NoteError
from .note_format import NoteFile, parse_note

_MOST_FILES = 5_000
_LARGEST_FILE_BYTES = 2 * LARGEST_CONTENT_BYTES
_MOST_BYTES = 32 * 2**20
_SLUG_CHARS = 48


class SharingError(NoteError):
    """A note cannot be shared, or its file cannot be changed."""

    code = "cannot_share"


class Problem(NamedTuple):
    """What is wrong with a file. As a string, it is a sentence for the user."""

    path: str
    cause: str
    # Whether it is only worth knowing: the note is in use all the same, or the file is not meant to be one.
    is_remark: bool = False

    def __str__(self) -> str:
        name = self.path if self.path.isprintable() else ascii(self.path)
        cause = " ".join(self.cause.split())
        return f"{name}: {cause}." if self.is_remark else f"{name} is not loaded: {cause}."


@dataclass
class FolderListing:
    """What is in the folder, by `stat` alone."""

    # Of each file that may hold a note, by its path from the repository's root.
    signatures: dict[str, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


class NotesFolder:
    """The folder of one checkout. Paths start at the repository's root."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._files = Files(root)

    def listing(self) -> FolderListing:
        """The Markdown files at any depth, but for hidden ones and READMEs."""
        listing = FolderListing()
        top = self.root / SHARED_NOTES
        if not os.path.lexists(top):
            return listing
        if link := next((each for each in (top.parent, top) if each.is_symlink()), None):
            listing.problems.append(Problem(SHARED_NOTES, f"{link} is a link"))
            return listing
        folders = [SHARED_NOTES]
        entries_left = 2 * _MOST_FILES
        bytes_left = _MOST_BYTES
        while folders:
            for path, status in self._entries(folders.pop(), listing):
                entries_left -= 1
                if entries_left < 0 or len(listing.signatures) == _MOST_FILES or bytes_left < 0:
                    limit = f"{_MOST_FILES:,} files or {_MOST_BYTES >> 20} MiB"
                    listing.problems.append(Problem(path, f"neither is the rest, since the folder has over {limit}"))
                    return listing
                if stat.S_ISDIR(status.st_mode):
                    folders.append(path)
                elif stat.S_ISREG(status.st_mode) and not path.lower().endswith(".md"):
                    listing.problems.append(
                        Problem(printable(path), "it is no .md file, so it is ignored", is_remark=True)
                    )
                elif cause := _why_unusable(path, status):
                    listing.problems.append(Problem(printable(path), cause))
                else:
                    listing.signatures[path] = stat_signature(status)
                    bytes_left -= status.st_size
        return listing

    def read(self, path: str) -> NoteFile:
        """What a file says. Raises ValueError, with the cause in words."""
        try:
            parsed = parse_note(path, decode(self.data(path)))
            modified = min(os.lstat(self.root / path).st_mtime, time.time())
        except OSError as error:
            raise ValueError(error.strerror) from None
        note = parsed.note
        if not note.created or is_future(note.created):
            note.created = max(0, modified)
        for entry in note.history:
            if not entry.at or is_future(entry.at):
                entry.at = max(0, modified)
        return parsed

    def data(self, path: str) -> bytes:
        """A file's bytes. Raises OSError."""
        with Files.open_unlinked(str(self.root / path), _LARGEST_FILE_BYTES) as file:
            return file.read(_LARGEST_FILE_BYTES)

    def write(self, path: str, data: bytes) -> None:
        """Raises OSError."""
        self._files.write_own(self.root / path, data)

    def remove(self, path: str) -> None:
        """Raises OSError."""
        self._files.remove(self.root / path)

    def check_writable(self, path: str) -> None:
        """Raise SharingError if a file could not be put at this path, or taken from it."""
        present = [
            each for each in (self.root / path).parents if os.path.lexists(each) and each.is_relative_to(self.root)
        ]
        for folder in present:
            if folder.is_symlink() or not folder.is_dir():
                what = "a link" if folder.is_symlink() else "not a folder"
                raise SharingError(f"Nothing was changed: {folder} is {what}.")
        if not present or not os.access(present[0], os.W_OK):
            raise SharingError(f"Nothing was changed: {self.root / os.path.dirname(path)} cannot be written to.")

    def _entries(self, folder: str, listing: FolderListing) -> list[tuple[str, os.stat_result]]:
        entries = []
        try:
            with os.scandir(self.root / folder) as found:
                names = sorted(entry.name for entry in found)
        except OSError as error:
            listing.problems.append(Problem(printable(folder), error.strerror or "it cannot be read"))
            return []
        for name in names[: 2 * _MOST_FILES + 1]:
            if name.startswith((".", "#")) or name.endswith("~") or name.lower() == "readme.md":
                continue
            try:
                entries.append((f"{folder}/{name}", os.lstat(f"{self.root}/{folder}/{name}")))
            except FileNotFoundError:
                continue
            except OSError as error:
                listing.problems.append(Problem(printable(f"{folder}/{name}"), error.strerror or "it cannot be read"))
        return entries


def new_path(title: str, identity: str) -> str:
    """The path for a new note's file. The identity in it keeps two authors from choosing the same."""
    slug = "-".join(re.findall(r"[a-z0-9]+", without_accents(title).lower()))
    if len(slug) > _SLUG_CHARS:
        slug = slug[: _SLUG_CHARS + 1].rpartition("-")[0]
    return f"{SHARED_NOTES}/{slug or 'note'}-{identity}.md"


def repeated_identities(identities: dict[str, str]) -> dict[str, str]:
    """Of files with these identities, those that repeat another's, each with the cause in words.

    The file that is named after its identity keeps it, as the likely original. Every clone decides alike.
    """
    owners: dict[str, str] = {}
    repeats = {}
    for path in sorted(identities, key=lambda path: (not path.casefold().endswith(f"{identities[path]}.md"), path)):
        owner = owners.setdefault(identities[path], path)
        if owner != path:
            repeats[path] = f"it has the same id as {owner}; give it another"
    return repeats


def _why_unusable(path: str, status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):
        return "it is a link"
    if not stat.S_ISREG(status.st_mode):
        return "it is not a regular file"
    if not path.isprintable():
        return "its name is not plain text"
    if status.st_size > _LARGEST_FILE_BYTES:
        return f"it is larger than {_LARGEST_FILE_BYTES >> 20} MiB"
    return ""
