"""File events, reduced to hints: some paths to look at, or a reason to look at everything."""

import logging
import os
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from watchdog import events
from watchdog.observers.api import ObservedWatch

from ..pipeline import system
from ..pipeline.state import cache_root
from ..pipeline.workspace import GITIGNORE, VECTRIGNORE, Git, GitError, Workspace

# With more changed paths than this, a full scan is asked for.
_MOST_PATHS = 200
# Each watch costs a thread. A root with more folders than this is watched whole, ignored ones too.
_MOST_TOP_FOLDERS = 64
# A change to one of these can change which other files count.
_RULE_FILES = {GITIGNORE, VECTRIGNORE, ".git", "pyvenv.cfg"}
_GIT_RULE_FILES = {"index", "exclude"}
# Open and close events are left out, since our own reads would cause them.
_CHANGES = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.DirAttribEvent,
    events.EventsLostEvent,
]

log = logging.getLogger(__name__)


class _WatchedFolder(NamedTuple):
    path: str
    is_recursive: bool
    # A folder that was replaced under the same name needs a new watch.
    inode: int


class FileEvents(events.FileSystemEventHandler):
    """Watches a workspace. It sets `paths_waiting` when there are paths to take, or else `scan_needed`."""

    def __init__(self, workspace: Workspace) -> None:
        self.paths_waiting = threading.Event()
        self.scan_needed = threading.Event()
        # Why events cannot be relied on, once they cannot.
        self.failure: str | None = None
        # Why git could not say where its files are, at the last attempt.
        self.git_failure: str | None = None
        self._workspace = workspace
        self._root_inodes = [_inode(root) for root in workspace.roots]
        self._own_files = os.path.join(os.path.realpath(cache_root()), "")
        self._git_folders: set[str] = set()
        self._top_folders: set[str] = set()
        self._paths: set[str] = set()
        self._lock = threading.Lock()
        self._watches: dict[_WatchedFolder, ObservedWatch] = {}
        self._observer = system.file_observer()
        self._observer.start()
        # At the watch limit, a folder that appears later goes unwatched with only a line in the log.
        logging.getLogger("watchdog.observers.inotify").addFilter(self._notice_unwatched)

    def take_paths(self) -> set[str]:
        """The index paths that events have named since the last call."""
        with self._lock:
            self.paths_waiting.clear()
            paths = self._paths
            self._paths = set()
        return paths

    def check_roots(self) -> None:
        """Ask for a scan if a root has gone, come back or been replaced. No event says so once its watch has ended."""
        former_inodes = self._root_inodes
        self._root_inodes = [_inode(root) for root in self._workspace.roots]
        # A new folder often gets the inode of the one that was just deleted. Only the ended watch shows that.
        has_ended_watch = any(not emitter.is_alive() for emitter in list(self._observer.emitters))
        if former_inodes != self._root_inodes or has_ended_watch:
            self.scan_needed.set()

    def watch(self, top_folders: Iterable[str]) -> bool:
        """Watch each root's own files, and these folders in depth. True if something was unwatched until now."""
        if self.failure:
            self._observer.unschedule_all()  # Other programs need watches too.
            return False
        former_top_folders = self._top_folders
        self._top_folders = set(top_folders)
        wanted = self._wanted()
        dead = {emitter.watch for emitter in self._observer.emitters if not emitter.is_alive()}
        for folder, watch in list(self._watches.items()):
            if folder not in wanted or watch in dead:
                self._observer.unschedule(self._watches.pop(folder))
        added = wanted - self._watches.keys()
        for folder in sorted(added, key=lambda folder: folder.is_recursive):
            try:
                self._watches[folder] = self._observer.schedule(
                    self, folder.path, recursive=folder.is_recursive, event_filter=_CHANGES
                )
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                added.remove(folder)
            except OSError as error:
                self.failure = error.strerror or str(error)
                break
        return bool(added or self._top_folders - former_top_folders)

    def _wanted(self) -> set[_WatchedFolder]:
        roots = self._workspace.roots
        self.git_failure = None
        self._git_folders = {str(folder) for root in roots for folder in self._git_folders_of(root)}
        flat = list(self._git_folders)
        if not system.WATCHES_EACH_FOLDER:
            flat = [folder for folder in flat if self._workspace.index_path(folder) is None]
        recursive = []
        for root in map(str, roots):
            inside = [folder for folder in self._top_folders if os.path.dirname(folder) == root]
            if len(inside) > _MOST_TOP_FOLDERS or not system.WATCHES_EACH_FOLDER:
                recursive.append(root)
            else:
                flat.append(root)
                recursive += inside
        wanted = set()
        for folders, is_recursive in ((flat, False), (recursive, True)):
            for folder in folders:
                if (inode := _inode(folder)) is not None:
                    wanted.add(_WatchedFolder(folder, is_recursive, inode))
        return wanted

    def _git_folders_of(self, root: Path) -> list[Path]:
        try:
            return Git(root).metadata_folders() if os.path.isdir(root) else []
        except GitError as error:
            self.git_failure = f"In {root} changes to what git tracks may be noticed late, since {error}"
            return [root / ".git", root / ".git" / "info"]

    def dispatch(self, event: events.FileSystemEvent) -> None:
        """Called by watchdog, on its own thread."""
        try:
            if isinstance(event, events.EventsLostEvent):
                self.scan_needed.set()
            elif not event.is_synthetic:  # The moved or created folder above it has its own event.
                for path in (event.src_path, event.dest_path):
                    if path:
                        self._record_change(self._as_roots_are_spelled(os.fsdecode(path)), event.is_directory)
        except Exception:  # It would end the observer's thread.
            log.exception("Could not handle %s.", event)
            self.scan_needed.set()

    def _as_roots_are_spelled(self, absolute: str) -> str:
        """macOS reports a path as the disk spells it, though the user may have typed its root in another case."""
        if self._workspace.index_path(absolute) is None:
            parts = Path(absolute).parts
            for root in self._workspace.roots:
                depth = len(root.parts)
                if system.comparable_path(str(Path(*parts[:depth]))) == system.comparable_path(str(root)):
                    return str(root.joinpath(*parts[depth:]))
        return absolute

    def _is_wanted(self, absolute: str) -> bool:
        """False below an ignored top folder, such as node_modules, which a watch of the whole root reports too."""
        for root in self._workspace.roots:
            inside = os.path.join(root, "")
            if (absolute + os.sep).startswith(inside):
                top, is_below, _ = absolute[len(inside) :].partition(os.sep)
                if not is_below or inside + top in self._top_folders:
                    return True
        return False

    def _record_change(self, absolute: str, is_folder: bool) -> None:
        parent, name = os.path.split(absolute)
        is_wanted = self._is_wanted(absolute)
        if (name in _RULE_FILES and is_wanted) or (name in _GIT_RULE_FILES and parent in self._git_folders):
            self.scan_needed.set()
            return
        path = self._workspace.index_path(absolute)
        if path is None or not is_wanted or "/.git/" in f"/{path}" or absolute.startswith(self._own_files):
            return
        if is_folder and any(str(root) in (parent, absolute) for root in self._workspace.roots):
            self.scan_needed.set()  # The folders to watch have changed.
        with self._lock:
            if len(self._paths) >= _MOST_PATHS and path not in self._paths:
                self.scan_needed.set()
            elif path and not path.endswith("/"):  # Not a root itself.
                self._paths.add(path)
                self.paths_waiting.set()

    def _notice_unwatched(self, record: logging.LogRecord) -> bool:
        """A filter of watchdog's log, which finds the watch limit in it and lets that be logged only once."""
        if not str(record.msg).startswith("Unable to"):
            return True
        is_first = self.failure is None
        self.failure = "inotify watch limit reached"
        self.scan_needed.set()
        return is_first


def _inode(folder: Path | str) -> int | None:
    try:
        return os.stat(folder).st_ino
    except OSError:
        return None
