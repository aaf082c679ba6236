"""Vectr's own folders: the cache, which can be rebuilt, and the data folder, which holds memory."""

import hashlib
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from . import settings, system

if TYPE_CHECKING:
    from filelock import BaseFileLock

# What the cache's root holds. The first says where the cache is, while it is being moved.
_CACHE_PARTS = ("workspaces", "models", "vectors")
# A cache folder that holds this file was made by us, and may be deleted.
MARKER = ".vectr-daemon"


class StateFolder:
    """The cache folder that holds one workspace's index, queue, locks and log."""

    def __init__(self, key: str) -> None:
        self.key = key

    @classmethod
    def of(cls, root: Path) -> "StateFolder":
        """The folder of the workspace with this first root. It need not exist."""
        return cls(short_hash(str(root)))

    @classmethod
    def every(cls) -> list["StateFolder"]:
        """The folders of all the workspaces in the cache."""
        return [cls(marker.parent.name) for marker in sorted(cache_root().glob(f"workspaces/*/{MARKER}"))]

    @cached_property
    def path(self) -> Path:
        return cache_root() / "workspaces" / self.key

    @property
    def log(self) -> Path:
        return self.path / "vectr.log"

    def create(self) -> "StateFolder":
        make_cache_folder(self.path)
        return self


def cache_root() -> Path:
    """The folder for what can be rebuilt: indexes, models and cached vectors."""
    return (settings.cache_dir() or Path(system.cache_home())) / "vectr-daemon"


def move_former_cache() -> None:
    """Move the cache out of the memory's folder, where the first release kept it on Windows. The memory stays."""
    if not (homes := system.cache_move()) or os.environ.get(settings.cache_dir.variable, "").strip():
        return
    former, present = (Path(home, "vectr-daemon") for home in homes)
    with suppress(OSError):  # Windows refuses while a daemon runs there. A later command tries again.
        for part in _CACHE_PARTS:
            if (former / part).is_dir() and not (present / part).exists():
                _create_root(present)
                (former / part).rename(present / part)


def data_root() -> Path:
    """The folder for what cannot be rebuilt: the user's memory."""
    parent = settings.db_dir()
    if parent is None:
        import platformdirs

        parent = platformdirs.user_data_path()
    return parent / "vectr-daemon"


def make_cache_folder(folder: Path) -> Path:
    """Create a private folder in the cache, marked as ours to delete."""
    _create_root(cache_root())
    if not (folder / MARKER).exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / MARKER).touch()
    return folder


def remove_cache_folder(folder: Path, held: "BaseFileLock | None" = None) -> None:
    """Delete a cache folder, but only if we made it: Vectr 1.12 keeps its users' notes in the cache.

    `held` is a lock inside it that the caller holds. It goes last, since Windows deletes no file that is open.
    """
    if not (folder / MARKER).exists():
        return
    # With the marker still there, what is left after a failure can be deleted another time.
    kept = {MARKER, Path(held.lock_file).name} if held else {MARKER}
    for entry in list(folder.iterdir()):
        if entry.name not in kept:
            _remove(entry)
    if held and not system.CAN_MOVE_OPEN_FILES:
        held.release(force=True)
    _remove(folder)


def _remove(path: Path) -> None:
    import shutil

    if path.is_dir() and not path.is_symlink():
        system.retry_while_busy(lambda: shutil.rmtree(path))
    else:
        remove_file(path)


def replace_file(source: Path, target: Path) -> None:
    """Move a file over another, even one that another process is reading."""
    system.retry_while_busy(lambda: source.replace(target))


def remove_file(path: Path) -> None:
    """Delete a file if it exists, even one that another process is reading."""
    system.retry_while_busy(lambda: path.unlink(missing_ok=True))


def make_data_folder(folder: Path) -> Path:
    """Create a folder at or below the data root, which only its owner can enter."""
    root = data_root()
    _create_root(root)
    for each in (*reversed(folder.parents), folder):
        if each.is_relative_to(root):
            each.mkdir(mode=0o700, exist_ok=True)
    return folder


def _create_root(root: Path) -> None:
    # CI jobs keep caches inside the checkout, where our own files must be neither indexed nor committed.
    if not (root / ".gitignore").exists():
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        (root / ".gitignore").write_text("*\n")


def write_atomically(path: Path, data: bytes, new_mode: int = 0o666) -> None:
    """Replace a file's content in one step, keeping its permissions. For a workspace's files, use `Files.write`."""
    draft = draft_path(path)
    mode = 0o600 if path.exists() else new_mode
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        replace_file(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def draft_path(target: Path) -> Path:
    """A temporary path beside the target. Its name is random, so nobody can plant a link there in advance."""
    return target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.tmp")


def short_hash(text: str) -> str:
    """Twelve hex digits that stand for the text in a file name or a key."""
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]
