"""Where Vectr keeps its own files."""

import hashlib
import os
from functools import cached_property
from pathlib import Path

from . import settings


def cache_root() -> Path:
    chosen = settings.cache_dir()
    if chosen is None:
        import platformdirs

        chosen = platformdirs.user_cache_path()
    return chosen / "vectr-daemon"


def data_root() -> Path:
    """Unlike the cache, this holds what cannot be made again."""
    chosen = settings.db_dir()
    if chosen is None:
        import platformdirs

        chosen = platformdirs.user_data_path()
    return chosen / "vectr-daemon"


def private_folder(folder: Path) -> Path:
    """Create a folder at or below the data root. Only its owner can enter it, and git passes over it."""
    root = data_root()
    if not (root / ".gitignore").exists():
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        (root / ".gitignore").write_text("*\n")
    for each in (*reversed(folder.parents), folder):
        if each.is_relative_to(root):
            each.mkdir(mode=0o700, exist_ok=True)
    return folder


MARKER = ".vectr-daemon"


def make_folder(folder: Path) -> Path:
    """Create a private folder in the cache, marked as ours to delete."""
    root = cache_root()
    if not (root / ".gitignore").exists():
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        # CI jobs keep caches inside the checkout, where we must not index our own.
        (root / ".gitignore").write_text("*\n")
    if not (folder / MARKER).exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / MARKER).touch()
    return folder


def remove_folder(folder: Path) -> None:
    """Delete a folder only if we made it: Vectr 1.12 keeps its users' notes in the cache."""
    import shutil

    if (folder / MARKER).exists():
        shutil.rmtree(folder)


def draft_path(target: Path) -> Path:
    """Where to write a file before it takes the target's place. No link can lie in wait under a random name."""
    return target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.tmp")


def write_atomically(path: Path, data: bytes, new_mode: int = 0o666) -> None:
    """Replace a file's content in one step, keeping its permissions. A workspace's files go through `Files`."""
    draft, mode = draft_path(path), 0o600 if path.exists() else new_mode
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def short_hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


class StateFolder:
    """One workspace's index, queue, locks and log."""

    def __init__(self, key: str) -> None:
        self.key = key

    @classmethod
    def of(cls, root: Path) -> "StateFolder":
        return cls(short_hash(str(root)))

    @classmethod
    def every(cls) -> list["StateFolder"]:
        return [cls(marker.parent.name) for marker in sorted(cache_root().glob(f"workspaces/*/{MARKER}"))]

    @cached_property
    def path(self) -> Path:
        return cache_root() / "workspaces" / self.key

    @property
    def log(self) -> Path:
        return self.path / "vectr.log"

    def create(self) -> "StateFolder":
        make_folder(self.path)
        return self
