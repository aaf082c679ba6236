"""Where stores are kept, and the markers and place records that tie each to its folder.

A *marker* is a file in the project that holds its store's name. A *place record* is a file in the store that says
where a marker was seen, and what was there. Checking one against the other tells a folder that was moved from a copy
of it, and a marker that was made here from one that came with someone's files.
"""

import os
import re
from pathlib import Path

import msgspec

from ...pipeline import system
from ...pipeline.state import data_root, short_hash
from ...pipeline.workspace import Git, find_git_folder, first_line

# In git's common folder, so that worktrees share it and a move keeps it.
GIT_MARKER = "vectr-memory"
# From the root of a folder that is outside git.
PLAIN_MARKER = Path(".vectr", "memory")
# The folder of the notes that are shared through git, from the project's root.
SHARED_NOTES = ".vectr/notes"

_STORE_NAME = re.compile(r"[0-9a-f]{32}")


def user_store() -> Path:
    """The folder of the store for what belongs to no repository."""
    return data_root() / "user"


def repository_stores() -> list[Path]:
    """The folders of all repositories' stores."""
    return sorted(path for path in data_root().glob("repositories/*") if _STORE_NAME.fullmatch(path.name))


def store_named(name: str) -> Path:
    return data_root() / "repositories" / name


def store_in_marker(marker: Path) -> Path | None:
    """The store that a marker names. None if it is missing or holds no name."""
    name = first_line(marker)
    return store_named(name) if _STORE_NAME.fullmatch(name) else None


class PlaceRecord(msgspec.Struct):
    """One place at which a store has been used. This is the stored form: add fields, and change none."""

    # The marker's path.
    marker: str
    # A clone of the same repository has the same first commit; a shallow one, only the same origin.
    first_commit: str = ""
    origin: str = ""
    # The identity of the root, or of git's common folder. The first release did not record it.
    folder: str = ""
    # The marker's time, if the store's name came with the folder's files: others may then have that name too.
    inherited_at: int = 0
    # When the place was recorded. It is read from the file's time.
    recorded: float = 0

    @property
    def is_plain(self) -> bool:
        """Whether the place is outside git."""
        return not self.marker.endswith(GIT_MARKER)

    def is_for(self, folder: Path) -> bool:
        """Whether it was recorded for this very folder, and not for an earlier one with the same path."""
        if self.folder and self.folder != folder_identity(folder):
            return False
        born = system.birth_time(folder)
        if born is None:  # Inodes are used again, so only a folder that can take no marker counts.
            return not os.access(folder, os.W_OK)
        return bool(self.folder) or born <= self.recorded


def place_file_name(marker: Path) -> str:
    """The name, within a store's folder, of the record for this marker."""
    return f"place-{short_hash(str(marker))}.json"


def read_place(path: Path) -> PlaceRecord | None:
    """The record in this file. None if it is missing or damaged."""
    try:
        place = msgspec.json.decode(path.read_bytes(), type=PlaceRecord)
        place.recorded = path.stat().st_mtime
    except (OSError, msgspec.DecodeError):
        return None
    return place


def places_of(store: Path) -> list[PlaceRecord]:
    """All the places at which the store has been used."""
    places = (read_place(path) for path in store.glob("place-*"))
    return [place for place in places if place]


def is_in_use(store: Path, places: list[PlaceRecord]) -> bool:
    """Whether the marker at any of these places still names the store."""
    return any(store_in_marker(Path(place.marker)) == store for place in places)


def own_plain_store(root: Path) -> Path | None:
    """The store that `.vectr/memory` names, unless that file came with a clone, a copy or an archive."""
    marker = root / PLAIN_MARKER
    store = store_in_marker(marker)
    if store is None:
        return None
    places = places_of(store)
    identity = folder_identity(root)
    if any(place.folder == identity for place in places):
        return store
    here = next((place for place in places if place.marker == str(marker)), None)
    if has_tracked_marker(root):
        # The folder in which the marker was made keeps its notes. Its place is the store's first.
        is_original = here and here.is_for(root) and here.recorded == min(place.recorded for place in places)
        return store if is_original else None
    if inherited := [place.inherited_at for place in places if place.inherited_at]:
        if marker.lstat().st_mtime_ns not in inherited:
            return None
    elif here:
        return store
    # It may have been moved here from another file system. Then it is no longer where it was.
    elsewhere = [place for place in places if place is not here]
    if is_in_use(store, elsewhere) or not all(place.is_plain for place in places):
        return None
    return store


def has_tracked_marker(root: Path) -> bool:
    """Whether git tracks this folder's `.vectr/memory`."""
    if not any(os.path.lexists(each / ".git") and find_git_folder(each) for each in (root, *root.parents)):
        return False
    return Git(root).is_tracked(PLAIN_MARKER.as_posix())


def folder_identity(folder: Path) -> str:
    """A value that tells a folder from another that later has its path, and even its inode.

    It stays the same when the folder is moved within its file system. Empty if the folder is missing.
    """
    try:
        return f"{folder.stat().st_ino}:{system.birth_time(folder) or ''}"
    except OSError:
        return ""
