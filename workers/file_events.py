"""File events, reduced to hints: some paths to look at, or a reason to look at everything."""

import logging
import os
import threading
from collections.abc import Iterable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from ..pipeline.workspace import GITIGNORE, VECTRIGNORE, GitError, Workspace, cache_root, git_folders

_MOST_PATHS = 200
# Each watch costs a thread. A root with more folders than this is watched whole, ignored ones too.
_MOST_TOP_FOLDERS = 64
_RULE_FILES = {GITIGNORE, VECTRIGNORE, ".git", "pyvenv.cfg"}
_GIT_RULE_FILES = {"index", "exclude"}
# Open and close events are left out, since our own reads would cause them.
_CHANGES = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileAttribEvent),
    *(events.FileDeletedEvent, events.FileMovedEvent),
    *(events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent, events.DirAttribEvent),
    events.EventsLostEvent,
]

log = logging.getLogger(__name__)


class FileEvents(events.FileSystemEventHandler):
    def __init__(self, workspace: Workspace) -> None:
        self.paths_waiting = threading.Event()
        self.scan_needed = threading.Event()
        # Why events cannot be relied on, once they cannot.
        self.failure: str | None = None
        # Why git could not say where its files are, at the last attempt.
        self.git_failure: str | None = None
        self._workspace = workspace
        self._root_identities = _identities(workspace.roots)
        self._own_files = os.path.join(os.path.realpath(cache_root()), "")
        self._git_folders: set[str] = set()
        self._paths: set[str] = set()
        self._lock = threading.Lock()
        self._watches: dict[tuple[str, bool, int], ObservedWatch] = {}
        self._observer = Observer(timeout=3600)
        self._observer.start()
        # At the watch limit, a folder that appears later goes unwatched with only a line in the log.
        logging.getLogger("watchdog.observers.inotify").addFilter(self._notice_unwatched)

    def take_paths(self) -> set[str]:
        with self._lock:
            self.paths_waiting.clear()
            paths, self._paths = self._paths, set()
        return paths

    def check_roots(self) -> None:
        """Ask for a scan if a root has gone, come back or been replaced. No event says so once its watch has ended."""
        former, self._root_identities = self._root_identities, _identities(self._workspace.roots)
        # A new folder often gets the inode of the one that was just deleted. Only the ended watch shows that.
        has_ended_watch = any(not emitter.is_alive() for emitter in list(self._observer.emitters))
        if former != self._root_identities or has_ended_watch:
            self.scan_needed.set()

    def watch(self, top_folders: Iterable[str]) -> bool:
        """Watch each root flat and these folders in depth. True if something was unwatched until now."""
        if self.failure:
            self._observer.unschedule_all()  # Other programs need watches too.
            return False
        wanted = self._wanted(list(top_folders))
        dead = {emitter.watch for emitter in self._observer.emitters if not emitter.is_alive()}
        for key, watch in list(self._watches.items()):
            if key not in wanted or watch in dead:
                self._observer.unschedule(self._watches.pop(key))
        added = wanted - self._watches.keys()
        for key in sorted(added, key=lambda key: key[1]):
            try:
                self._watches[key] = self._observer.schedule(self, key[0], recursive=key[1], event_filter=_CHANGES)
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                added.remove(key)
            except OSError as error:
                self.failure = error.strerror or str(error)
                break
        return bool(added)

    def _wanted(self, top_folders: list[str]) -> set[tuple[str, bool, int]]:
        roots = self._workspace.roots
        self.git_failure = None
        self._git_folders = {str(folder) for root in roots for folder in self._git_folders_of(root)}
        folders = [(folder, False) for folder in self._git_folders]
        for root in map(str, roots):
            inside = [folder for folder in top_folders if os.path.dirname(folder) == root]
            is_wide = len(inside) > _MOST_TOP_FOLDERS
            folders += [(root, True)] if is_wide else [(root, False), *((folder, True) for folder in inside)]
        # A folder that was replaced under the same name needs a new watch.
        return {(folder, deep, inode) for folder, deep in folders if (inode := _inode(folder)) is not None}

    def _git_folders_of(self, root: Path) -> list[Path]:
        try:
            return git_folders(root) if os.path.isdir(root) else []
        except GitError as error:
            self.git_failure = f"In {root} changes to what git tracks may be noticed late, since {error}"
            return [root / ".git", root / ".git" / "info"]

    def dispatch(self, event: events.FileSystemEvent) -> None:
        try:
            if isinstance(event, events.EventsLostEvent):
                self.scan_needed.set()
            elif not event.is_synthetic:  # The moved or created folder above it has its own event.
                for path in filter(None, (event.src_path, event.dest_path)):
                    self._note(os.fsdecode(path), event.is_directory)
        except Exception:  # It would end the observer's thread.
            log.exception("Could not handle %s.", event)
            self.scan_needed.set()

    def _note(self, absolute: str, is_folder: bool) -> None:
        parent, name = os.path.split(absolute)
        if name in _RULE_FILES or (name in _GIT_RULE_FILES and parent in self._git_folders):
            self.scan_needed.set()
            return
        path = self._workspace.index_path(absolute)
        if path is None or "/.git/" in f"/{path}" or absolute.startswith(self._own_files):
            return
        if is_folder and any(str(root) in (parent, absolute) for root in self._workspace.roots):
            self.scan_needed.set()  # The folders to watch have changed.
        with self._lock:
            if len(self._paths) >= _MOST_PATHS and path not in self._paths:
                self.scan_needed.set()
            elif path.rpartition("/")[2]:
                self._paths.add(path)
                self.paths_waiting.set()

    def _notice_unwatched(self, record: logging.LogRecord) -> bool:
        if not str(record.msg).startswith("Unable to"):
            return True
        is_first = self.failure is None
        self.failure = "inotify watch limit reached"
        self.scan_needed.set()
        return is_first


def _identities(folders: list[Path]) -> list[int | None]:
    return [_inode(str(folder)) for folder in folders]


def _inode(folder: str) -> int | None:
    try:
        return os.stat(folder).st_ino
    except OSError:
        return None
