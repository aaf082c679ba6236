"""Which store belongs to a repository.

Its name is kept in git's common folder, so that worktrees share it and a move keeps it. The store keeps a list
of the places where it was seen, by which a new clone finds it again.
"""

import contextlib
import os
import re
import uuid
from pathlib import Path

import msgspec

from ..pipeline.workspace.git import run_git
from ..pipeline.workspace.state import data_root, private_folder, short_hash, write_atomically

_STORE_NAME = re.compile(r"[0-9a-f]{32}")


class _Place(msgspec.Struct):
    marker: str
    # A clone of the same repository has the same first commit; a shallow one, only the same origin.
    first_commit: str = ""
    origin: str = ""


def user_store() -> Path:
    """For what belongs to no repository."""
    return data_root() / "user"


def repository_stores() -> list[Path]:
    return sorted(path for path in data_root().glob("repositories/*") if _STORE_NAME.fullmatch(path.name))


class Repository:
    def __init__(self, folder: Path) -> None:
        """`folder` is any real path in it. Outside git, the nearest folder that has a memory is the root."""
        self.root, self.git_folder = folder, None
        home = Path.home().resolve()
        for each in (folder, *folder.parents):
            if each != folder and home.is_relative_to(each):  # A repository of dotfiles is no project's root.
                break
            if (git_folder := _git_folder(each)) or os.path.isfile(each / ".vectr" / "memory"):
                self.root, self.git_folder = each, git_folder
                break
        self._plain_marker = self.root / ".vectr" / "memory"
        self._marker = _common_folder(self.git_folder) / "vectr-memory" if self.git_folder else self._plain_marker
        self._place_file = f"place-{short_hash(str(self._marker))}.json"

    @property
    def branch(self) -> str:
        """Empty outside git, and on a detached head."""
        head = _first_line(self.git_folder / "HEAD") if self.git_folder else ""
        if head.endswith("/.invalid"):  # The refs are in a table that only git reads.
            head = f"ref: {run_git(self.root, 'symbolic-ref', 'HEAD') or ''}".strip()
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else ""

    def named_store(self) -> Path | None:
        """The store that this repository is known to have. It is quick, and writes nothing."""
        name = _first_line(self._marker)
        if _STORE_NAME.fullmatch(name):
            return data_root() / "repositories" / name
        return None

    def find_store(self) -> Path | None:
        """Also takes over the store of an earlier clone, or of this folder before `git init`."""
        return self.claim_store() if self.named_store() or self._former_store() else None

    def claim_store(self) -> Path:
        from filelock import FileLock

        store = self.named_store()
        if store and (place := _read_place(store / self._place_file)) and (place.first_commit or not self.git_folder):
            return store
        with FileLock(private_folder(data_root()) / "naming.lock", mode=0o600):
            store = self.named_store() or self._former_store() or data_root() / "repositories" / uuid.uuid4().hex
            for other in data_root().glob(f"repositories/*/{self._place_file}"):
                if other.parent != store:  # Another repository was here, and keeps its store for when it is back.
                    other.replace(other.with_name(f"place-{uuid.uuid4().hex}.json"))
            write_atomically(private_folder(store) / self._place_file, msgspec.json.encode(self._place()), 0o600)
            with contextlib.suppress(OSError):  # A read-only checkout is found by its place alone.
                self._marker.parent.mkdir(exist_ok=True)
                write_atomically(self._marker, f"{store.name}\n".encode())
        return store

    def _place(self) -> _Place:
        if self.git_folder is None:
            return _Place(str(self._marker))
        first_commits = (run_git(self.root, "rev-list", "--first-parent", "--max-parents=0", "HEAD") or "").split()
        origin = (run_git(self.root, "config", "remote.origin.url") or "").strip()
        # A URL may hold a password.
        return _Place(str(self._marker), "".join(first_commits[:1]), origin and short_hash(origin))

    def _former_store(self) -> Path | None:
        if _STORE_NAME.fullmatch(name := _first_line(self._plain_marker)):
            return data_root() / "repositories" / name
        known = {store: list(filter(None, map(_read_place, store.glob("place-*")))) for store in repository_stores()}
        here = {store for store, places in known.items() if any(each.marker == str(self._marker) for each in places)}
        orphans = {store for store, places in known.items() if not any(_first_line(Path(p.marker)) for p in places)}
        if not here and not (orphans and self.git_folder):
            return None
        ours = self._place()
        for store in (*sorted(here), *sorted(orphans)):
            for place in known[store]:
                same_start = place.first_commit == ours.first_commit
                same_origin = bool(ours.origin) and place.origin == ours.origin
                if (same_start or same_origin) if place.marker == ours.marker else (same_start and same_origin):
                    return store
        return None


def _first_line(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes()).partition("\n")[0].strip()
    except OSError:
        return ""


def _git_folder(folder: Path) -> Path | None:
    """Read from the files, since hooks and searches cannot wait for git to start."""
    entry = folder / ".git"
    found = entry if os.path.isdir(entry) else folder / (_first_line(entry).removeprefix("gitdir: ") or ".git")
    return found.resolve() if os.path.exists(found / "HEAD") else None


def _common_folder(git_folder: Path) -> Path:
    return (git_folder / _first_line(git_folder / "commondir")).resolve()


def _read_place(path: Path) -> _Place | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Place)
    except (OSError, msgspec.DecodeError):
        return None
