"""Which store belongs to a repository.

Its name is kept in a marker in git's common folder, so that worktrees share it and a move keeps it. Outside git
the marker is `.vectr/memory`, which can also arrive with someone's files, and so must be shown to be this folder's
own. The store keeps a list of the places where it was seen, by which a new clone finds it again.
"""

import contextlib
import os
import re
import stat
import uuid
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ...pipeline.errors import VectrError
from ...pipeline.workspace import (
    Files,
    GitError,
    data_root,
    git_lookup,
    git_output,
    is_tracked,
    open_unlinked,
    private_folder,
    short_hash,
    write_atomically,
)
from ..store import Lock, LockTimeoutError
from .identity import birth_time, folder_identity

_STORE_NAME = re.compile(r"[0-9a-f]{32}")
_PLAIN_MARKER = Path(".vectr", "memory")
_GIT_MARKER = "vectr-memory"
_LARGEST_POINTER_BYTES = 8_192
_LARGEST_CONFIG_BYTES = 2**20


class LocationError(VectrError):
    """It cannot be told just now which store is this folder's."""

    status, code = 503, "memory_unavailable"


class _Place(msgspec.Struct):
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
        return not self.marker.endswith(_GIT_MARKER)


def user_store() -> Path:
    """For what belongs to no repository."""
    return data_root() / "user"


def repository_stores() -> list[Path]:
    return sorted(path for path in data_root().glob("repositories/*") if _STORE_NAME.fullmatch(path.name))


class Repository:
    def __init__(self, folder: Path) -> None:
        """`folder` is any real path in it. Outside git, the nearest folder that has a memory is the root."""
        self._folder = folder
        # What each file that matters looked like before it was read.
        self._seen: dict[tuple[str, bool], object] = {}
        self._watch(folder)
        self.root, self.git_folder = self._find_root()
        self._common = _common_folder(self.git_folder) if self.git_folder else None
        self._marker = self._common / _GIT_MARKER if self._common else self.root / _PLAIN_MARKER
        self._place_file = _place_file(self._marker)
        self._watch(self._marker)
        if self.git_folder and self._common:  # A clone or a first commit that was under way shows in these.
            self._watch(self._common / "config")
            for name in ("index", "logs"):
                self._watch(self.git_folder / name, only_presence=True)

    def is_current(self) -> bool:
        """Whether the same project is still at the path, with the same marker. It costs a few calls of stat."""
        return all(_appearance(*watched) == seen for watched, seen in self._seen.items())

    @property
    def branch(self) -> str:
        """Empty outside git, and on a detached head."""
        head = _first_line(self.git_folder / "HEAD") if self.git_folder else ""
        if head.endswith("/.invalid"):  # The refs are in a table that only git reads.
            with contextlib.suppress(GitError):
                head = f"ref: {git_output(self.root, 'symbolic-ref', 'HEAD')}".strip()
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else ""

    def named_store(self) -> Path | None:
        """The store that this repository is known to have. It is quick, and writes nothing."""
        with contextlib.suppress(GitError):
            return self._named_store()
        return None

    def find_store(self) -> Path | None:
        """Also takes over the store of an earlier clone, or of this folder before `git init`."""
        with self._explaining():
            is_known = self._named_store() or self._former_store()
        return self.claim_store(may_be_new=False) if is_known else None

    def claim_store(self, may_be_new: bool = True) -> Path:
        """This repository's store, which is named now if there is none. Raises LocationError rather than guess."""
        with self._explaining():
            store = self._named_store()
            place = store and _read_place(store / self._place_file)
            if store and place and place.folder == self._identity() and (place.first_commit or not self.git_folder):
                return store
            try:
                with Lock(private_folder(data_root()) / "naming.lock").held(is_optional=store is not None):
                    store = self._named_store() or self._former_store()
                    if store is None and not (may_be_new and self.is_current()):
                        raise self._replaced()
                    store = store or _store_named(uuid.uuid4().hex)
                    self._record(store)
            except (OSError, LockTimeoutError):
                # With a full or read-only data folder, a store that exists can still be read.
                store = self._named_store() or self._former_store()
                if store is None:
                    raise
            return store

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        if not os.path.isdir(self._folder):
            raise LocationError(f"Memory is out of reach while {self._folder} is missing. Nothing was saved.")
        try:
            yield
        except GitError as error:
            raise LocationError(
                f"Only git can tell which memory belongs to {self.root}, so nothing was read or saved: {error}"
            ) from None
        except OSError as error:
            raise LocationError(
                f"Nothing was saved: this folder has no memory, and none can be made ({error})."
            ) from None
        except LockTimeoutError:
            raise LocationError("Nothing was saved: another process has been naming a memory for too long.") from None

    def _replaced(self) -> LocationError:
        return LocationError(f"Nothing was saved: {self.root} was replaced just now. Try again.")

    def _watch(self, path: Path, only_presence: bool = False) -> object:
        return self._seen.setdefault((str(path), only_presence), _appearance(str(path), only_presence))

    def _find_root(self) -> tuple[Path, Path | None]:
        home = Path.home().resolve()
        for each in (self._folder, *self._folder.parents):
            if each != self._folder and home.is_relative_to(each):  # A repository of dotfiles is no project's root.
                break
            has_entry, has_marker = self._watch(each / ".git"), self._watch(each / _PLAIN_MARKER)
            if has_entry:
                self._watch(each / ".git" / "HEAD", only_presence=True)  # A clone makes `.git` first.
            if has_entry and (git_folder := _git_folder(each)):
                return each, git_folder if _serves(git_folder, each) else None
            if has_marker and _marks_a_root(each):
                return each, None
        return self._folder, None

    def _identity(self) -> str:
        return folder_identity(self._common or self.root)

    def _named_store(self) -> Path | None:
        return _store_in(self._marker) if self.git_folder else _own_plain_store(self.root)

    def _record(self, store: Path) -> None:
        """Write the store's name into the marker, and this place into the store."""
        was_named, earlier = _store_in(self._marker) == store, _read_place(store / self._place_file)
        place = _Place(str(self._marker), folder=self._identity())
        with contextlib.suppress(GitError):  # It is asked again at the next claim.
            place.first_commit, place.origin = self._history()
        if earlier:
            place.first_commit, place.origin = (
                place.first_commit or earlier.first_commit,
                place.origin or earlier.origin,
            )
        # The folder may also have been away just while its marker was read.
        if self._named_store() not in (None, store) or not self._is_same_folder():
            raise self._replaced()
        places = _places_of(store)
        is_inherited = was_named and place.is_plain and (not places or any(each.inherited_at for each in places))
        for other in data_root().glob(f"repositories/*/{self._place_file}"):
            if other.parent != store:  # Another repository was here, and keeps its store for when it is back.
                other.replace(other.with_name(f"{other.stem}-former.json"))
        if is_inherited:
            self._write_marker(store)
            place.inherited_at = self._marker.lstat().st_mtime_ns
        write_atomically(private_folder(store) / self._place_file, msgspec.json.encode(place), 0o600)
        if not was_named:
            self._write_marker(store)

    def _is_same_folder(self) -> bool:
        return all(_appearance(str(each), False) == self._watch(each) for each in (self._folder, self.root / ".git"))

    def _write_marker(self, store: Path) -> None:
        with contextlib.suppress(OSError):  # A read-only checkout is found by its place alone.
            Files(self._common or self.root).write_own(self._marker, f"{store.name}\n".encode())

    def _history(self) -> tuple[str, str]:
        """The first commit, and a hash of the origin, whose URL may hold a password. Each is empty if there is none."""
        if self.git_folder is None:
            return "", ""
        roots = git_output(self.root, "rev-list", "--first-parent", "--max-parents=0", "--ignore-missing", "HEAD", "--")
        origin = (git_lookup(self.root, "config", "remote.origin.url") or "").strip()
        return "".join(roots.split()[:1]), origin and short_hash(origin)

    def _former_store(self) -> Path | None:
        if self.git_folder and (store := _own_plain_store(self.root)):
            return store
        known = {store: _places_of(store) for store in repository_stores()}
        here = [(store, place) for store in known for place in known[store] if place.marker == str(self._marker)]
        for store, place in here:
            if _is_at(place, self._common or self.root):
                return store
        if self.git_folder is None:
            return None
        here = [(store, place) for store, place in here if place.first_commit or place.origin]
        orphans = [
            (store, place)
            for store, places in known.items()
            if not _is_in_use(store, places)
            for place in places
            if place.origin
        ]
        if not here and not orphans:
            return None
        first_commit, origin = self._history()
        for store, place in here:
            if (first_commit and place.first_commit == first_commit) or (origin and place.origin == origin):
                return store
        return next(
            (store for store, place in orphans if (place.first_commit, place.origin) == (first_commit, origin)), None
        )


def _marks_a_root(folder: Path) -> bool:
    """Whether a `.vectr/memory` makes this folder a project of its own. One that came with a clone does not."""
    if not os.path.isfile(folder / _PLAIN_MARKER):
        return False
    try:
        return _own_plain_store(folder) is not None or not _is_tracked(folder)
    except GitError:  # Claiming a store will ask again, and say so.
        return True


def _own_plain_store(root: Path) -> Path | None:
    """The store that `.vectr/memory` names, unless that file came with a clone, a copy or an archive."""
    marker = root / _PLAIN_MARKER
    if (store := _store_in(marker)) is None:
        return None
    places, identity = _places_of(store), folder_identity(root)
    if any(place.folder == identity for place in places):
        return store
    here = next((place for place in places if place.marker == str(marker)), None)
    if _is_tracked(root):
        # The folder in which the marker was made keeps its notes. Its place is the store's first.
        is_original = here and _is_at(here, root) and here.recorded == min(place.recorded for place in places)
        return store if is_original else None
    if inherited := [place.inherited_at for place in places if place.inherited_at]:
        if marker.lstat().st_mtime_ns not in inherited:
            return None
    elif here:
        return store
    # It may have been moved here from another file system. Then it is no longer where it was.
    elsewhere = [place for place in places if place is not here]
    return None if _is_in_use(store, elsewhere) or not all(place.is_plain for place in places) else store


def _is_tracked(root: Path) -> bool:
    """Whether git tracks this folder's `.vectr/memory`."""
    if not any(os.path.lexists(each / ".git") and _git_folder(each) for each in (root, *root.parents)):
        return False
    return is_tracked(root, _PLAIN_MARKER.as_posix())


def _is_at(place: _Place, folder: Path) -> bool:
    """Whether a place with this folder's path was recorded for this very folder."""
    if place.folder and place.folder != folder_identity(folder):
        return False
    if (born := birth_time(folder)) is None:  # Inodes are used again, so only a folder that takes no marker counts.
        return not os.access(folder, os.W_OK)
    return bool(place.folder) or born <= place.recorded


def _is_in_use(store: Path, places: list[_Place]) -> bool:
    return any(_store_in(Path(place.marker)) == store for place in places)


def _store_named(name: str) -> Path:
    return data_root() / "repositories" / name


def _store_in(marker: Path) -> Path | None:
    name = _first_line(marker)
    return _store_named(name) if _STORE_NAME.fullmatch(name) else None


def _place_file(marker: Path) -> str:
    return f"place-{short_hash(str(marker))}.json"


def _places_of(store: Path) -> list[_Place]:
    return list(filter(None, map(_read_place, store.glob("place-*"))))


def _read_place(path: Path) -> _Place | None:
    try:
        place = msgspec.json.decode(path.read_bytes(), type=_Place)
        place.recorded = path.stat().st_mtime
    except (OSError, msgspec.DecodeError):
        return None
    return place


def _appearance(path: str, only_presence: bool) -> object:
    """It changes when a file is written or a folder is replaced. None if there is neither."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    if only_presence:
        return True
    return found.st_dev, found.st_ino, None if stat.S_ISDIR(found.st_mode) else (found.st_ctime_ns, found.st_mtime_ns)


def _read_text(path: Path, limit: int) -> str:
    """Empty for what is missing, and for a link, a pipe or a file that is too large."""
    try:
        with open_unlinked(str(path), limit) as file:
            return os.fsdecode(file.read(limit))
    except (OSError, ValueError):
        return ""


def _first_line(path: Path) -> str:
    return _read_text(path, _LARGEST_POINTER_BYTES).partition("\n")[0].strip()


def _pointed_to(base: Path, pointer: str) -> Path:
    return Path(os.path.realpath(base / pointer.replace("\0", "")))


def _git_folder(folder: Path) -> Path | None:
    """Read from the files, since hooks and searches cannot wait for git to start."""
    entry = folder / ".git"
    pointer = "" if os.path.isdir(entry) else _first_line(entry).removeprefix("gitdir: ")
    found = _pointed_to(folder, pointer or ".git")
    return found if os.path.lexists(found / "HEAD") else None


def _common_folder(git_folder: Path) -> Path:
    """A `commondir` counts only in a worktree's git folder, which lies inside the folder that it names."""
    common = _pointed_to(git_folder, _first_line(git_folder / "commondir"))
    return common if git_folder.parent == common / "worktrees" else git_folder


def _serves(git_folder: Path, root: Path) -> bool:
    """Whether it is this checkout's own git folder. A `.git` file or link may name any other."""
    if git_folder.is_relative_to(root):
        return True
    common = _common_folder(git_folder)
    if not (os.path.isdir(common / "objects") and os.path.isdir(common / "refs")):
        return False
    if common != git_folder:  # A worktree's folder names it in return, or the place from which it was moved.
        named = _pointed_to(git_folder, _first_line(git_folder / "gitdir"))
        return named == root / ".git" or not os.path.lexists(named)
    settings = {}
    for line in _read_text(git_folder / "config", _LARGEST_CONFIG_BYTES).splitlines():
        name, _, value = line.partition("=")
        settings[name.strip().lower()] = value.strip().strip('"')
    if worktree := settings.get("worktree"):  # A submodule's does the same.
        return _pointed_to(git_folder, worktree) == root
    # One that `--separate-git-dir` made names nobody.
    return git_folder.name != ".git" and settings.get("bare") != "true"
