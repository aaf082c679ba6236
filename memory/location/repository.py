"""Finding or naming the store of the project at a path.

The project's marker names its store. If it has none, the stores' place records are searched for this folder, and then
for an earlier clone of the same repository. A checkout can be moved, deleted or cloned at any point of this, so the
order of the reads, locks and re-checks here matters.
"""

import contextlib
import os
import stat
import threading
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ...pipeline.errors import VectrError
from ...pipeline.state import data_root, make_data_folder, short_hash, write_atomically
from ...pipeline.workspace import Files, Git, GitError, belongs_to, common_folder, find_git_folder, first_line
from ..store import Lock, LockTimeoutError, seconds_left
from .places import (
    GIT_MARKER,
    PLAIN_MARKER,
    SHARED_NOTES,
    PlaceRecord,
    folder_identity,
    has_tracked_marker,
    is_in_use,
    own_plain_store,
    place_file_name,
    places_of,
    read_place,
    repository_stores,
    store_in_marker,
    store_named,
)

# A lookup that failed, as when git does, is not repeated for this long.
_RETRY_SECONDS = 2
# A project that has just lost its store may be half deleted or half cloned, and gets no new one for this long.
_SETTLING_SECONDS = 1.0
_PAUSE_SECONDS = 0.05
_SHORTEST_WAIT_SECONDS = 0.2


class LocationError(VectrError):
    """It cannot be told just now which store is this folder's."""

    status, code = 503, "memory_unavailable"


class Repository:
    """The project around a folder, as it was when this object was made: a git checkout, or a plain folder."""

    def __init__(self, folder: Path, is_standalone: bool = False) -> None:
        """`folder` is any real path in it. Outside git, the nearest folder that has a memory is the root.

        A folder that `is_standalone` is the root, whatever lies around it.
        """
        self._folder = folder
        # The state of each file that matters, from before it was read. The key is the arguments of `_file_state`.
        self._watched: dict[tuple[str, bool], object] = {}
        self._watch(folder)
        self.root, self.git_folder = (folder, None) if is_standalone else self._find_root()
        self._common = common_folder(self.git_folder) if self.git_folder else None
        self._marker = self._common / GIT_MARKER if self._common else self.root / PLAIN_MARKER
        self._place_file = place_file_name(self._marker)
        self._watch(self._marker)
        if self.git_folder and self._common:  # A clone or a first commit that was under way shows in these.
            self._watch(self._common / "config")
            for name in ("index", "logs"):
                self._watch(self.git_folder / name, only_presence=True)

    def is_current(self) -> bool:
        """Whether the same project is still at the path, with the same marker. It costs a few calls of stat."""
        return all(_file_state(*watched) == state for watched, state in self._watched.items())

    @property
    def branch(self) -> str:
        """The branch that is checked out now. Empty outside git, and on a detached head."""
        head = first_line(self.git_folder / "HEAD") if self.git_folder else ""
        if head.endswith("/.invalid"):  # The refs are in a table that only git reads.
            with contextlib.suppress(GitError):
                head = f"ref: {Git(self.root).output('symbolic-ref', 'HEAD')}".strip()
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else ""

    @property
    def has_shared_notes(self) -> bool:
        """Whether the checkout has a folder of shared notes, or something in its place."""
        return os.path.lexists(self.root / SHARED_NOTES)

    def named_store(self) -> Path | None:
        """The store that the marker names. It is quick, and writes nothing."""
        with contextlib.suppress(GitError):
            return self._named_store()
        return None

    def find_store(self) -> Path | None:
        """The project's store, if it has one. It takes over that of an earlier clone, or from before `git init`."""
        with self._explaining():
            is_known = self._named_store() or self._former_store()
        return self.claim_store(may_be_new=False) if is_known else None

    def claim_store(self, may_be_new: bool = True) -> Path:
        """The project's store, which is named now if there is none. Raises LocationError rather than guess."""
        with self._explaining():
            store = self._named_store()
            if store and self._is_recorded_in(store):
                return store
            try:
                with Lock(make_data_folder(data_root()) / "naming.lock").held(is_optional=store is not None):
                    store = self._named_store() or self._former_store()
                    if store is None and not (may_be_new and self.is_current()):
                        raise self._replaced_error()
                    store = store or store_named(uuid.uuid4().hex)
                    self._record(store)
            except (OSError, LockTimeoutError):
                # With a full or read-only data folder, a store that exists can still be read.
                store = self._named_store() or self._former_store()
                if store is None:
                    raise
            return store

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        """Turn what can go wrong in the block into a LocationError."""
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

    def _replaced_error(self) -> LocationError:
        return LocationError(f"Nothing was saved: {self.root} was replaced just now. Try again.")

    def _watch(self, path: Path, only_presence: bool = False) -> object:
        """Make `is_current` depend on a path. Returns its state from when it was first watched."""
        return self._watched.setdefault((str(path), only_presence), _file_state(str(path), only_presence))

    def _find_root(self) -> tuple[Path, Path | None]:
        """The project's root, and its git folder if it has one."""
        home = Path.home().resolve()
        for each in (self._folder, *self._folder.parents):
            if each != self._folder and home.is_relative_to(each):  # A repository of dotfiles is no project's root.
                break
            has_git_entry = self._watch(each / ".git")
            has_marker = self._watch(each / PLAIN_MARKER)
            if has_git_entry:
                self._watch(each / ".git" / "HEAD", only_presence=True)  # A clone makes `.git` first.
                if git_folder := find_git_folder(each):
                    return each, git_folder if belongs_to(git_folder, each) else None
            if has_marker and _marks_a_root(each):
                return each, None
        return self._folder, None

    def _identity(self) -> str:
        return folder_identity(self._common or self.root)

    def _named_store(self) -> Path | None:
        return store_in_marker(self._marker) if self.git_folder else own_plain_store(self.root)

    def _is_recorded_in(self, store: Path) -> bool:
        """Whether the store has a complete record of this very folder."""
        place = read_place(store / self._place_file)
        if place is None or place.folder != self._identity():
            return False
        return bool(place.first_commit) or self.git_folder is None

    def _record(self, store: Path) -> None:
        """Write the store's name into the marker, and this place into the store. The caller holds the naming lock."""
        was_named = store_in_marker(self._marker) == store
        earlier = read_place(store / self._place_file)
        place = PlaceRecord(str(self._marker), folder=self._identity())
        with contextlib.suppress(GitError):  # It is asked again at the next claim.
            place.first_commit, place.origin = self._history()
        if earlier:
            place.first_commit = place.first_commit or earlier.first_commit
            place.origin = place.origin or earlier.origin
        # The folder may also have been away just while its marker was read.
        if self._named_store() not in (None, store) or not self._is_same_folder():
            raise self._replaced_error()
        places = places_of(store)
        is_inherited = was_named and place.is_plain and (not places or any(each.inherited_at for each in places))
        for other in data_root().glob(f"repositories/*/{self._place_file}"):
            if other.parent != store:  # Another repository was here, and keeps its store for when it is back.
                other.replace(other.with_name(f"{other.stem}-former.json"))
        if is_inherited:
            self._write_marker(store)
            place.inherited_at = self._marker.lstat().st_mtime_ns
        write_atomically(make_data_folder(store) / self._place_file, msgspec.json.encode(place), 0o600)
        if not was_named:
            self._write_marker(store)

    def _is_same_folder(self) -> bool:
        """Whether the folder and its `.git` are still those that this object was made for."""
        return all(
            _file_state(str(each), only_presence=False) == self._watch(each)
            for each in (self._folder, self.root / ".git")
        )

    def _write_marker(self, store: Path) -> None:
        with contextlib.suppress(OSError):  # A read-only checkout is found by its place alone.
            Files(self._common or self.root).write_own(self._marker, f"{store.name}\n".encode())

    def _history(self) -> tuple[str, str]:
        """The first commit, and a hash of the origin, whose URL may hold a password. Each is empty if there is none."""
        if self.git_folder is None:
            return "", ""
        git = Git(self.root)
        roots = git.output("rev-list", "--first-parent", "--max-parents=0", "--ignore-missing", "HEAD", "--")
        origin = (git.lookup("config", "remote.origin.url") or "").strip()
        first_commit = next(iter(roots.split()), "")
        return first_commit, short_hash(origin) if origin else ""

    def _former_store(self) -> Path | None:
        """The store that this project had before it lost its marker.

        In order: its own from before `git init`; one that was used in this very folder; that of an earlier clone at
        this path; and that of a clone elsewhere, with the same history and origin, which is gone.
        """
        if self.git_folder and (store := own_plain_store(self.root)):
            return store
        known = {store: places_of(store) for store in repository_stores()}
        here = [(store, place) for store in known for place in known[store] if place.marker == str(self._marker)]
        for store, place in here:
            if place.is_for(self._common or self.root):
                return store
        if self.git_folder is None:
            return None

        clones_here = [(store, place) for store, place in here if place.first_commit or place.origin]
        orphans = [
            (store, place)
            for store, places in known.items()
            if not is_in_use(store, places)
            for place in places
            if place.origin
        ]
        if not clones_here and not orphans:
            return None
        first_commit, origin = self._history()
        for store, place in clones_here:
            if (first_commit and place.first_commit == first_commit) or (origin and place.origin == origin):
                return store
        for store, place in orphans:
            if place.first_commit == first_commit and place.origin == origin:
                return store
        return None


class StoreLookup:
    """The store of whichever project is at a path now, for a process that outlives moves and clones.

    While nothing changes, an answer costs a few calls of stat.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._repository = Repository(root)
        self._is_looked_up = False
        self._store: Path | None = None
        self._failure: LocationError | None = None
        self._retry_at = 0.0
        self._has_had_store = False
        self._changed_at = 0.0

    def repository(self) -> Repository:
        """The project that is at the path now."""
        with self._locked():
            self._follow()
            return self._repository

    def find(self) -> Path | None:
        """The store's folder, if the project has one."""
        with self._locked():
            return self._find()

    def claim(self) -> tuple[Repository, Path]:
        """The project, and the folder of its store, which is named now if it has none."""
        deadline = time.monotonic() + 2 * _SETTLING_SECONDS
        while True:
            with self._locked():
                store = self._find()
                settled_at = min(self._changed_at + _SETTLING_SECONDS, deadline)
                is_settling = self._has_had_store and time.monotonic() < settled_at
                if store is None and not is_settling:
                    self._store = self._repository.claim_store()
                    self._has_had_store = True
                    store = self._find()
                if store:
                    return self._repository, store
            time.sleep(_PAUSE_SECONDS)

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        # The thread that holds the lock may be waiting for git, which this one's caller has no time for.
        if not self._lock.acquire(timeout=max(seconds_left(), _SHORTEST_WAIT_SECONDS)):
            raise LocationError(f"Nothing was read or saved: the memory of {self._root} is still being looked for.")
        try:
            yield
        finally:
            self._lock.release()

    def _follow(self) -> None:
        """Start afresh if the project at the path has changed."""
        if not self._repository.is_current():
            self._repository = Repository(self._root)
            self._changed_at = time.monotonic()
            self._is_looked_up = False
            self._failure = None

    def _find(self) -> Path | None:
        self._follow()
        if self._failure and time.monotonic() < self._retry_at:
            raise LocationError(str(self._failure))
        while not self._is_looked_up:
            try:
                self._store = self._repository.find_store()
            except LocationError as error:
                self._failure = error
                self._retry_at = time.monotonic() + _RETRY_SECONDS
                raise
            self._is_looked_up = True
            self._failure = None
            if self._store is not None:
                self._has_had_store = True
            self._follow()  # It may have written the marker, whose removal must count as a change.
        return self._store


def workspace_of(store: Path) -> Path | None:
    """The root of a project that has this store now. None if there is none, or its git folder lies elsewhere."""
    for place in sorted(places_of(store), key=lambda place: place.recorded, reverse=True):
        root = Path(place.marker).parent.parent  # Above `.git` or `.vectr`.
        repository = Repository(root)
        if repository.root == root and repository.named_store() == store:
            return root
    return None


def _marks_a_root(folder: Path) -> bool:
    """Whether a `.vectr/memory` makes this folder a project of its own. One that came with a clone does not."""
    if not os.path.isfile(folder / PLAIN_MARKER):
        return False
    try:
        return own_plain_store(folder) is not None or not has_tracked_marker(folder)
    except GitError:  # Claiming a store will ask again, and say so.
        return True


def _file_state(path: str, only_presence: bool) -> object:
    """A value that changes when a file is written or a folder is replaced. None if nothing is at the path."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if only_presence:
        return True
    times = None if stat.S_ISDIR(status.st_mode) else (status.st_ctime_ns, status.st_mtime_ns)
    return status.st_dev, status.st_ino, times
