"""The faults that can befall a store of notes or its workspace, injected into a daemon that is in use.

`kills.py` runs them, and judges what became of the notes.
"""

import bisect
import contextlib
import json
import math
import os
import random
import shutil
import sqlite3
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from filelock import FileLock
from vectr.api.client import UnreachableError
from vectr.memory.location import Repository
from vectr.memory.store import Store, back_up, restore
from vectr.pipeline.errors import VectrError

from .daemon import Daemon, disable_editor_setup
from .workload import git
from .writers import SUSPEND, Acknowledged, Writers

_WRITERS = 4
_ANSWER_SECONDS = 10
_RECOVERY_SECONDS = 30
_CONCURRENT_HOOKS = 20


@dataclass
class Visit:
    """A span of monotonic time in which a project had the workspace's path."""

    came: float
    left: float = math.inf


@dataclass
class Project:
    """One of the projects that take turns at the workspace's path."""

    # Where it lies while another has that path, and what it is a clone of, if anything.
    parked: Path
    origin: Path | None
    visits: list[Visit] = field(default_factory=list)
    # The text of each note that a fault rolled back and kept elsewhere, with the time at which that fault ended.
    rolled_back: dict[str, float] = field(default_factory=dict)

    @classmethod
    def create(cls, folder: Path, is_clone: bool) -> "Project":
        source = folder.with_name(f"{folder.name}-origin") if is_clone else folder
        disable_editor_setup(source)
        (source / "shop.py").write_text(f"def refund_invoice():\n    return {folder.name!r}\n")
        if not is_clone:
            return cls(folder, origin=None)
        git(source, "init")
        git(source, "add", "-A")
        git(source, "commit", "-m", folder.name)
        git(source, "clone", ".", folder)
        return cls(folder, origin=source)

    def could_own(self, note: Acknowledged) -> bool:
        """Whether it had the workspace's path at some time during the note's write."""
        return any(note.began <= visit.left and visit.came <= note.ended for visit in self.visits)

    def has_rolled_back(self, note: Acknowledged) -> bool:
        return note.began < self.rolled_back.get(note.text, 0)


class FaultInjector:
    """Injects faults at random, under four writers and a searcher. The first project has the workspace's path."""

    def __init__(self, daemon: Daemon, projects: list[Project], seed: int) -> None:
        self._daemon = daemon
        self._root = daemon.roots[0]
        self._data = Path(os.environ["VECTR_DB_DIR"])
        self._projects = projects
        self._current = projects[0]
        self._current.visits.append(Visit(came=0))
        self._rng = random.Random(seed)
        self._own_notes: list[Acknowledged] = []
        self._searching = threading.Lock()
        self._is_over = threading.Event()
        # When each fault began, and its name.
        self.history: list[tuple[float, str]] = []
        self.problems: Counter[str] = Counter()
        self.answer_seconds: list[float] = []
        self.unanswered = 0

    def run(self, count: int) -> None:
        """Inject each kind of fault once, then others at random. After each, a note must be saved again."""
        weights = {
            self.restore: 14,
            self.restore_over_damage: 12,
            self.folder_replaced: 15,
            self.file_replaced: 12,
            self.workspace_moved: 10,
            self.workspace_cloned_again: 10,
            self.another_project: 15,
            self.writer_suspended: 3,
            self.disk_full: 6 if os.path.ismount(self._data) else 0,
            self.writer_killed: 2,
            self.api_killed: 1,
        }
        faults = [fault for fault, weight in weights.items() if weight]
        faults += self._rng.choices(list(weights), list(weights.values()), k=max(0, count - len(faults)))
        self._remember()
        self.writers = Writers(self._root, self._daemon.client.port, self._daemon.environment, _WRITERS, pause=0.15)
        searcher = threading.Thread(target=self._search_throughout)
        searcher.start()
        try:
            for fault in faults[:count]:
                time.sleep(self._rng.uniform(0, 0.05))
                self.history.append((time.monotonic(), fault.__name__))
                fault()
                _wait_until(self._remember)
        except (TimeoutError, VectrError, OSError, sqlite3.Error, subprocess.CalledProcessError) as error:
            self.problems[f"stopped at fault {len(self.history)}: {str(error)[:300]}"] += 1
        finally:
            self._is_over.set()
            self.writers.close()
            searcher.join()

    def acknowledged(self) -> list[Acknowledged]:
        return self._own_notes + self.writers.acknowledged()

    def counts(self) -> Counter[str]:
        return Counter(name for _, name in self.history)

    def describe_moment(self, moment: float) -> str:
        """Name the fault that was under way then, with the one before and the one after."""
        number = bisect.bisect(self.history, (moment, ""))
        around = ", ".join(name for _, name in self.history[max(0, number - 2) : number + 1])
        return f"during fault {number}, the middle of: {around}"

    def park_current_project(self) -> None:
        if self._root.exists() and not self._current.parked.exists():
            self._root.rename(self._current.parked)

    # Faults of the store

    def restore(self) -> None:
        """A backup is restored."""
        backup = self._back_up("backup", may_take_lock=True)
        self._remember()
        former = restore(self._store(), backup)
        self._record_rollback(former, time.monotonic())

    def restore_over_damage(self) -> None:
        """The database is overwritten with noise, and a backup of just before is restored."""
        with self._write_lock():
            backup = self._back_up("backup")
            with (self._store() / "memory.sqlite").open("r+b") as file:
                file.write(self._rng.randbytes(16_384))
        if self._rng.random() < 0.2:  # Vectr gives whoever replaces a file a moment, which this outlasts.
            self._try_to_remember()
        restore(self._store(), backup)
        for damaged in self._store().glob("damaged-*"):
            damaged.unlink()

    def folder_replaced(self) -> None:
        """The store's folder is swapped for an earlier copy, behind Vectr's back."""
        store = self._store()
        copy = self._data / "copy"
        former = self._data / "former"
        with self._write_lock():
            shutil.copytree(store, copy, ignore=shutil.ignore_patterns("backups"))
        self._remember()
        store.rename(former)
        while store.exists() or copy.exists():  # A write that finds no store makes one.
            with contextlib.suppress(OSError):
                copy.rename(store)
                break
            self.problems["a store was made in the moment between two renames"] += 1
            shutil.rmtree(store, ignore_errors=True)
        ended = time.monotonic()
        self._try_to_remember()
        self._record_rollback(former / "memory.sqlite", ended)
        shutil.rmtree(former)

    def file_replaced(self) -> None:
        """A backup is copied or moved over the database, and sometimes its log is deleted."""
        backup = self._back_up("backup", may_take_lock=True)
        database = self._store() / "memory.sqlite"
        self._remember()
        with self._write_lock():
            former = self._back_up("former")
            replace = self._rng.choice([shutil.copyfile, os.replace])
            replace(backup, database)
            if self._rng.random() < 0.3:
                for part in database.parent.glob("memory.sqlite-*"):
                    part.unlink(missing_ok=True)
            self._record_rollback(former, time.monotonic())

    def disk_full(self) -> None:
        """The store's disk is full, or nearly, for a moment."""
        ballast = self._data / "ballast"
        with ballast.open("wb") as file, contextlib.suppress(OSError):
            room = self._rng.choice([0, 20_000, 200_000])
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(self._data).free - room)
        for _ in range(3):
            is_full = shutil.disk_usage(self._data).free < 100_000
            self._try_to_remember(padding=" ." * 10_000 if is_full else "")
        self._search()
        time.sleep(0.2)
        ballast.unlink()

    # Faults of the workspace

    def workspace_moved(self) -> None:
        """The workspace is away from its path for a moment."""
        self._root.rename(self._current.parked)
        self._try_to_remember()
        self._run_hook()
        time.sleep(self._rng.uniform(0, 0.2))
        self._expect_no_root()
        self._current.parked.rename(self._root)

    def workspace_cloned_again(self) -> None:
        """The workspace is deleted, and cloned to the same path."""
        if self._current.origin is None:
            self.another_project()
            _wait_until(self._remember)
        self._root.rename(self._current.parked)
        shutil.rmtree(self._current.parked)
        self._expect_no_root()
        git(self._root.parent, "clone", str(self._current.origin), self._root)

    def another_project(self) -> None:
        """Another project takes the workspace's path."""
        leaving = self._current
        coming = self._rng.choice([project for project in self._projects if project is not leaving])
        self._root.rename(leaving.parked)
        coming.visits.append(Visit(came=time.monotonic()))
        coming.parked.rename(self._root)
        leaving.visits[-1].left = time.monotonic()
        self._current = coming

    # Faults of processes

    def writer_suspended(self) -> None:
        """A writer stops while it holds the write lock. Hooks pile up, and reads must still be answered."""
        _wait_until(lambda: self.writers.has_written(0))
        writer = psutil.Process(self.writers.processes[0].pid)
        writer.send_signal(SUSPEND)
        _wait_until(lambda: writer.status() == psutil.STATUS_STOPPED)
        with ThreadPoolExecutor(_CONCURRENT_HOOKS) as editors:
            for _ in range(_CONCURRENT_HOOKS):
                editors.submit(self._run_hook)
            time.sleep(0.2)
            self._ask("/v1/health", None)
            self._ask("/v1/recall", {"query": "writer", "limit": 1})
            self._search()
        writer.resume()

    def writer_killed(self) -> None:
        """One of the writers that go straight to the store is killed."""
        number = self._rng.choice([0, 2])
        _wait_until(lambda: self.writers.has_written(number))
        self.writers.kill_and_replace(number)

    def api_killed(self) -> None:
        with self._searching:  # Nothing can answer until the supervisor has replaced it.
            kill_api(self._daemon)
            _wait_until(lambda: self._daemon.search("refund invoice") is not None)

    # What the faults share

    def _store(self) -> Path:
        return store_of(self._root)

    def _write_lock(self) -> FileLock:
        """The store's write lock. A copy of files that are being written to would be no copy."""
        return FileLock(self._store() / "write.lock", timeout=_RECOVERY_SECONDS, poll_interval=0.002)

    def _back_up(self, name: str, may_take_lock: bool = False) -> Path:
        """Make a backup as a user of SQLite would, or else with Vectr, which may take the write lock."""
        target = self._data / f"{name}.sqlite"
        target.unlink(missing_ok=True)
        if may_take_lock and self._rng.random() < 0.5:
            with contextlib.closing(Store(self._store())) as store:
                back_up(store, target)
        else:
            with _open_read_only(self._store() / "memory.sqlite") as db:
                db.execute("VACUUM INTO ?", (str(target),))
        return target

    def _record_rollback(self, former: Path, ended: float) -> None:
        """Excuse the notes of a database that a fault has set aside."""
        texts = notes_in(former)
        if not texts:
            self.problems[f"what fault {len(self.history)} set aside could not be read"] += 1
        self._current.rolled_back |= dict.fromkeys(texts, ended)

    def _expect_no_root(self) -> None:
        if self._root.exists():
            self.problems["a missing root was made again"] += 1
            shutil.rmtree(self._root)

    def _remember(self, padding: str = "") -> Acknowledged:
        began = time.monotonic()
        text = f"Note after fault {len(self.history)} at {time.time_ns()}{padding}"
        note = Acknowledged(self._daemon.remember(text), text, began, ended=time.monotonic())
        self._own_notes.append(note)
        return note

    def _try_to_remember(self, padding: str = "") -> None:
        with contextlib.suppress(VectrError):
            self._remember(padding)

    def _run_hook(self) -> None:
        """Send a prompt as `vectr hook` does. Each one writes to its session's ledger."""
        payload = json.dumps({"session_id": "faults", "cwd": str(self._root), "prompt": "Refund it"}).encode()
        with contextlib.suppress(UnreachableError):
            self._daemon.client.exchange(f"/hook/user-prompt-submit?deadline={time.time() + 1.5}", payload, 1.6)

    def _ask(self, route: str, body: dict[str, object] | None) -> None:
        """Make a request that must be answered, and count it if it is not."""
        began = time.monotonic()
        try:
            if self._daemon.client.request(route, body, _ANSWER_SECONDS).get("isError"):
                self.unanswered += 1
        except VectrError:
            self.unanswered += 1
        self.answer_seconds.append(time.monotonic() - began)

    def _search(self) -> None:
        self._ask("/mcp/tools/call", {"name": "vectr_search", "arguments": {"query": "refund invoice"}})

    def _search_throughout(self) -> None:
        while not self._is_over.wait(0.1):
            with self._searching:
                self._search()


def kill_api(daemon: Daemon) -> None:
    for process in daemon.processes_of("api"):
        process.kill()


def store_of(root: Path) -> Path:
    """The folder that holds a project's notes."""
    return Repository(root).claim_store()


def notes_in(database: Path) -> set[str]:
    """The notes' texts, read with none of Vectr's code. A damaged database has none."""
    query = """SELECT json_extract(CAST(sealed AS TEXT), '$[0]') FROM bodies JOIN items ON item = items.id
        WHERE collection = (SELECT id FROM collections WHERE name = 'notes')"""
    with contextlib.suppress(sqlite3.Error), _open_read_only(database) as db:
        if db.execute("PRAGMA quick_check").fetchall() == [("ok",)]:
            return {text for (text,) in db.execute(query)}
    return set()


def _open_read_only(database: Path) -> contextlib.closing[sqlite3.Connection]:
    return contextlib.closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True))


def _wait_until(condition: Callable[[], object]) -> None:
    """Wait for Vectr to recover. Its errors meanwhile are expected."""
    deadline = time.monotonic() + _RECOVERY_SECONDS
    last_error = ""
    while True:
        try:
            if condition():
                return
        except VectrError as error:
            last_error = str(error)
        if time.monotonic() > deadline:
            raise TimeoutError(f"Vectr did not recover. {last_error}")
        time.sleep(0.01)
