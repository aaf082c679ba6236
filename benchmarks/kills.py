"""Whether an acknowledged note outlives kill -9, and every other fault that can befall its store or its workspace.

`python -m benchmarks.kills --faults 1000 --seed 0` runs the faults alone, and exits with 1 if a target is missed.

A note is *lost* if the store of its project lacks it at the end. Its project is the one that was at the workspace's
path at some time during its write. One that a fault rolled back on purpose is excused only if its write began before
that fault ended, and it is in the file that `restore` named or in the files that were taken away. Damage excuses none.
"""

import argparse
import bisect
import contextlib
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import psutil
from filelock import FileLock
from vectr.api.client import UnreachableError
from vectr.memory.location import Repository, repository_stores
from vectr.memory.store import Store, backups
from vectr.pipeline.errors import VectrError

from .corpora import HOME
from .daemon import Daemon, fresh_daemon
from .notebooks import empty_project, notebook_of
from .table import Row, print_header, print_row

_KILLS = 200
_WRITERS = 8
_FAULTS = 1_000
_ANSWER_SECONDS = 10
_RECOVERY_SECONDS = 30
_HOOKS = 20
_ON_A_SMALL_DISK = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=192m tmpfs "$0" && exec "$@"']


class Acknowledged(NamedTuple):
    note_id: int
    text: str
    began: float
    ended: float


class Writers:
    """Processes that save notes. The odd ones go through the daemon."""

    def __init__(self, daemon: Daemon, count: int, pause: float) -> None:
        self._daemon, self._pause = daemon, pause
        self._output, self._errors = (daemon.roots[0].with_name(name) for name in ("acknowledged", "errors"))
        self.processes = [self._start(number) for number in range(count)]

    def _start(self, number: int) -> subprocess.Popen[bytes]:
        port = self._daemon.client.port if number % 2 else 0
        script = Path(__file__).with_name("note_writer.py")
        command = [sys.executable, "-P", script, self._daemon.roots[0], str(port), str(self._pause)]
        with self._output.open("ab") as output, self._errors.open("ab") as errors:
            return subprocess.Popen(command, stdout=output, stderr=errors, env=self._daemon.environment)

    def has_written(self, number: int) -> bool:
        assert self.processes[number].poll() is None, self._errors.read_text()[-2_000:]
        return f"writer {self.processes[number].pid} ".encode() in self._output.read_bytes()[-20_000:]

    def kill_and_replace(self, number: int) -> None:
        self.processes[number].kill()
        self.processes[number].wait()
        self.processes[number] = self._start(number)

    def close(self) -> None:
        for process in self.processes:
            process.kill()
            process.wait()

    def acknowledged(self) -> list[Acknowledged]:
        lines = (line.split("\t") for line in self._output.read_text().splitlines())
        return [Acknowledged(int(number), text, float(began), float(ended)) for number, text, began, ended in lines]

    def failures(self) -> list[str]:
        return self._errors.read_text().splitlines()


def _kill_api(daemon: Daemon) -> None:
    for role, process in daemon.processes():
        if role == "api":
            process.kill()


def _kill_rows() -> Iterator[Row]:
    """With kills alone, no write may even be refused."""
    chance, kills = random.Random(0), 0
    with empty_project() as root, fresh_daemon(root, model=False) as daemon:
        daemon.environment["VECTR_MEMORY_ONLY"] = "1"
        daemon.start()
        with contextlib.closing(Writers(daemon, _WRITERS, pause=0)) as writers:
            while kills < _KILLS:
                time.sleep(chance.uniform(0, 0.3))
                number = chance.randrange(_WRITERS)
                if not writers.has_written(number):  # Killing one that is still starting would prove nothing.
                    continue
                kills += 1
                if number == 1:
                    _kill_api(daemon)
                else:
                    writers.kill_and_replace(number)
        promised, failures = writers.acknowledged(), len(writers.failures())
        with notebook_of(root).reading() as pages:
            kept = {note.id: note.content for note in pages.find()}
            assert pages.stored.db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    lost = sum(kept.get(note.note_id) != note.text for note in promised)
    result = f"{lost} of {len(promised):,}; {failures} failed writes"
    yield Row(
        f"acknowledged notes lost over {_KILLS} kills, {_WRITERS} writers", "0", result, not lost and not failures
    )


@dataclass
class Project:
    # Where it lies while another has the workspace's path, and what it is a clone of, if anything.
    parked: Path
    origin: Path | None
    # Each span of time in which it had the workspace's path.
    visits: list[list[float]] = field(default_factory=list)
    # Each note that a fault rolled back and kept elsewhere, with the time at which that fault ended.
    rolled_back: dict[str, float] = field(default_factory=dict)

    def could_own(self, note: Acknowledged) -> bool:
        return any(note.began <= left and came <= note.ended for came, left in self.visits)


def _git(folder: Path, *arguments: str | Path) -> None:
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def _make_project(scratch: Path, name: str, is_clone: bool) -> Project:
    source = scratch / (f"{name}-origin" if is_clone else name)
    (source / ".vectr").mkdir(parents=True)
    (source / ".vectr" / "ide_config").write_text("disabled\n")
    (source / "shop.py").write_text(f"def refund_invoice():\n    return {name!r}\n")
    if is_clone:
        for step in (["init"], ["add", "-A"], ["commit", "-m", name], ["clone", ".", scratch / name]):
            _git(source, *step)
    return Project(scratch / name, source if is_clone else None)


def _read_only(database: Path) -> contextlib.closing[sqlite3.Connection]:
    return contextlib.closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True))


def _notes_in(database: Path) -> set[str]:
    """It reads the file with none of Vectr's code. A damaged one has none."""
    query = """SELECT json_extract(CAST(sealed AS TEXT), '$[0]') FROM bodies JOIN items ON item = items.id
        WHERE collection = (SELECT id FROM collections WHERE name = 'notes')"""
    with contextlib.suppress(sqlite3.Error), _read_only(database) as db:
        if db.execute("PRAGMA quick_check").fetchall() == [("ok",)]:
            return {text for (text,) in db.execute(query)}
    return set()


def _wait_until(condition: Callable[[], object]) -> None:
    deadline, last_error = time.monotonic() + _RECOVERY_SECONDS, ""
    while True:
        try:
            if condition():
                return
        except VectrError as error:
            last_error = str(error)
        if time.monotonic() > deadline:
            raise TimeoutError(f"Vectr did not recover. {last_error}")
        time.sleep(0.01)


class Faults:
    """One daemon, whose workspace's path three projects take in turn, under four writers and a searcher."""

    def __init__(self, daemon: Daemon, projects: list[Project], seed: int, can_fill_disk: bool) -> None:
        self._daemon, self._projects, self._chance = daemon, projects, random.Random(seed)
        self._root, self._current = daemon.roots[0], projects[0]
        self._current.visits.append([0, float("inf")])
        self._data = Path(os.environ["VECTR_DB_DIR"])
        self._own_notes: list[Acknowledged] = []
        self._history: list[tuple[float, str]] = []
        self._searching = threading.Lock()
        self._is_over = threading.Event()
        self.counts: Counter[str] = Counter()
        self.problems: Counter[str] = Counter()
        self.answer_seconds: list[float] = []
        self.unanswered = 0
        self._weights = {
            self.restore: 14,
            self.restore_over_damage: 12,
            self.folder_replaced: 15,
            self.file_replaced: 12,
            self.workspace_moved: 10,
            self.workspace_cloned_again: 10,
            self.another_project: 15,
            self.writer_suspended: 3,
            self.disk_full: 6 if can_fill_disk else 0,
            self.writer_killed: 2,
            self.api_killed: 1,
        }

    def run(self, count: int) -> None:
        kinds = [kind for kind, weight in self._weights.items() if weight]
        drawn = self._chance.choices(list(self._weights), list(self._weights.values()), k=max(0, count - len(kinds)))
        self._remember()
        self.writers = Writers(self._daemon, 4, pause=0.15)
        (searcher := threading.Thread(target=self._search_throughout)).start()
        try:
            for fault in [*kinds, *drawn][:count]:
                time.sleep(self._chance.uniform(0, 0.05))
                self.counts[fault.__name__] += 1
                self._history.append((time.monotonic(), fault.__name__))
                fault()
                _wait_until(self._remember)
        except (TimeoutError, VectrError, OSError, sqlite3.Error, subprocess.CalledProcessError) as error:
            self.problems[f"stopped at fault {self.counts.total()}: {str(error)[:300]}"] += 1
        finally:
            self._is_over.set()
            self.writers.close()
            searcher.join()

    def restore(self) -> None:
        backup = self._backup("backup", may_take_lock=True)
        self._remember()
        former = backups.restore(self._store(), backup)
        self._roll_back(former, time.monotonic())

    def restore_over_damage(self) -> None:
        with self._write_lock():
            backup = self._backup("backup")
            with (self._store() / "memory.sqlite").open("r+b") as file:
                file.write(self._chance.randbytes(16_384))
        if self._chance.random() < 0.2:  # Vectr gives whoever replaces a file a moment, which this outlasts.
            self._try_to_remember()
        backups.restore(self._store(), backup)
        for damaged in self._store().glob("damaged-*"):
            damaged.unlink()

    def folder_replaced(self) -> None:
        store, copy, former = self._store(), self._data / "copy", self._data / "former"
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
        self._roll_back(former / "memory.sqlite", ended)
        shutil.rmtree(former)

    def file_replaced(self) -> None:
        backup, database = self._backup("backup", may_take_lock=True), self._store() / "memory.sqlite"
        self._remember()
        with self._write_lock():
            former = self._backup("former")
            self._chance.choice([shutil.copyfile, os.replace])(backup, database)
            if self._chance.random() < 0.3:
                for part in database.parent.glob("memory.sqlite-*"):
                    part.unlink(missing_ok=True)
            self._roll_back(former, time.monotonic())

    def workspace_moved(self) -> None:
        self._root.rename(self._current.parked)
        self._try_to_remember()
        self._hook()
        time.sleep(self._chance.uniform(0, 0.2))
        self._expect_no_root()
        self._current.parked.rename(self._root)

    def workspace_cloned_again(self) -> None:
        if self._current.origin is None:
            self.another_project()
            _wait_until(self._remember)
        self._root.rename(self._current.parked)
        shutil.rmtree(self._current.parked)
        self._expect_no_root()
        _git(self._root.parent, "clone", str(self._current.origin), self._root)

    def another_project(self) -> None:
        leaving, coming = self._current, self._chance.choice([p for p in self._projects if p is not self._current])
        self._root.rename(leaving.parked)
        coming.visits.append([time.monotonic(), float("inf")])
        coming.parked.rename(self._root)
        leaving.visits[-1][1], self._current = time.monotonic(), coming

    def writer_suspended(self) -> None:
        _wait_until(lambda: self.writers.has_written(0))
        writer = psutil.Process(self.writers.processes[0].pid)
        writer.send_signal(signal.SIGUSR1)
        _wait_until(lambda: writer.status() == psutil.STATUS_STOPPED)
        with ThreadPoolExecutor(_HOOKS) as editors:
            for _ in range(_HOOKS):
                editors.submit(self._hook)
            time.sleep(0.2)
            self._ask("/v1/health", None)
            self._ask("/v1/recall", {"query": "writer", "limit": 1})
            self._search()
        writer.resume()

    def disk_full(self) -> None:
        ballast = self._data / "ballast"
        with ballast.open("wb") as file, contextlib.suppress(OSError):
            room = self._chance.choice([0, 20_000, 200_000])
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(self._data).free - room)
        for _ in range(3):
            self._try_to_remember(padding=200_000 if shutil.disk_usage(self._data).free < 100_000 else 0)
        self._search()
        time.sleep(0.2)
        ballast.unlink()

    def writer_killed(self) -> None:
        number = self._chance.choice([0, 2])
        _wait_until(lambda: self.writers.has_written(number))
        self.writers.kill_and_replace(number)

    def api_killed(self) -> None:
        with self._searching:  # Nothing can answer until the supervisor has replaced it.
            _kill_api(self._daemon)
            _wait_until(lambda: self._daemon.search("refund invoice") is not None)

    def judge(self) -> tuple[int, int, int]:
        """How many notes were acknowledged, lost, and put in another project. The daemon must have stopped."""
        if self._root.exists() and not self._current.parked.exists():
            self._root.rename(self._current.parked)
        kept = [_notes_in(Repository(each.parked).claim_store() / "memory.sqlite") for each in self._projects]
        promised, lost, misplaced = self._own_notes + self.writers.acknowledged(), 0, 0
        for note in promised:
            is_safe = is_misplaced = False
            for project, texts in zip(self._projects, kept, strict=True):
                if note.text in texts or note.began < project.rolled_back.get(note.text, 0):
                    is_safe |= project.could_own(note)
                    is_misplaced |= not project.could_own(note)
            if is_misplaced or not is_safe:
                at = bisect.bisect(self._history, (note.ended, ""))
                around = ", ".join(name for _, name in self._history[max(0, at - 2) : at + 1])
                print(f"Astray: {note.text[:60]!r}, during fault {at}, the middle of: {around}", file=sys.stderr)
            lost += not (is_safe or is_misplaced)
            misplaced += is_misplaced
        return len(promised), lost, misplaced

    def _store(self) -> Path:
        return Repository(self._root).claim_store()

    def _write_lock(self) -> contextlib.AbstractContextManager[object]:
        """A copy of files that are being written to would be no copy."""
        return FileLock(self._store() / "write.lock", timeout=_RECOVERY_SECONDS, poll_interval=0.002)

    def _backup(self, name: str, may_take_lock: bool = False) -> Path:
        """Made by Vectr, which may take the write lock to open the store, or else as a user of SQLite would."""
        (target := self._data / f"{name}.sqlite").unlink(missing_ok=True)
        if may_take_lock and self._chance.random() < 0.5:
            with contextlib.closing(Store(self._store())) as store:
                backups.back_up(store, target)
        else:
            with _read_only(self._store() / "memory.sqlite") as db:
                db.execute("VACUUM INTO ?", (str(target),))
        return target

    def _roll_back(self, former: Path, ended: float) -> None:
        if not (texts := _notes_in(former)):
            self.problems[f"what fault {self.counts.total()} set aside could not be read"] += 1
        self._current.rolled_back |= dict.fromkeys(texts, ended)

    def _expect_no_root(self) -> None:
        if self._root.exists():
            self.problems["a missing root was made again"] += 1
            shutil.rmtree(self._root)

    def _remember(self, padding: int = 0) -> bool:
        began, text = (
            time.monotonic(),
            f"Note after fault {self.counts.total()} at {time.time_ns()}{' .' * (padding // 20)}",
        )
        note_id = self._daemon.client.request("/v1/remember", {"content": text})["note_id"]
        self._own_notes.append(Acknowledged(note_id, text, began, time.monotonic()))
        return True

    def _try_to_remember(self, padding: int = 0) -> None:
        with contextlib.suppress(VectrError):
            self._remember(padding)

    def _hook(self) -> None:
        """As `vectr hook` calls it. Each prompt writes to its session's ledger."""
        given = json.dumps({"session_id": "faults", "cwd": str(self._root), "prompt": "Refund it"}).encode()
        with contextlib.suppress(UnreachableError):
            self._daemon.client.exchange(f"/hook/user-prompt-submit?deadline={time.time() + 1.5}", given, 1.6)

    def _ask(self, route: str, body: dict[str, object] | None) -> None:
        began = time.monotonic()
        try:
            self.unanswered += bool(self._daemon.client.request(route, body, _ANSWER_SECONDS).get("isError"))
        except VectrError:
            self.unanswered += 1
        self.answer_seconds.append(time.monotonic() - began)

    def _search(self) -> None:
        self._ask("/mcp/tools/call", {"name": "vectr_search", "arguments": {"query": "refund invoice"}})

    def _search_throughout(self) -> None:
        while not self._is_over.wait(0.1):
            with self._searching:
                self._search()


def _fault_rows(scratch: Path, count: int, seed: int) -> Iterator[Row]:
    projects = [_make_project(scratch, name, is_clone) for name, is_clone in [("a", True), ("b", True), ("c", False)]]
    root, data = projects[0].parked.rename(scratch / "workspace"), scratch / "data"
    with mock.patch.dict(os.environ, VECTR_DB_DIR=str(data)):
        with fresh_daemon(root, model=False) as daemon:
            daemon.start()
            daemon.wait_for("searchable")
            faults = Faults(daemon, projects, seed, can_fill_disk=os.path.ismount(data))
            faults.run(count)
            root.mkdir(exist_ok=True)
        promised, lost, misplaced = faults.judge()
        if (stores := len(repository_stores())) != len(projects):
            faults.problems[f"{len(projects)} projects have {stores} stores"] += 1
    over, slowest = f"over {faults.counts.total():,} faults", max(faults.answer_seconds)
    yield Row(f"acknowledged notes lost {over}", "0", f"{lost} of {promised:,}", not lost)
    yield Row(f"notes in another project {over}", "0", f"{misplaced} of {promised:,}", not misplaced)
    answers = f"{faults.unanswered} of {len(faults.answer_seconds):,}; the slowest took {slowest:.1f} s"
    yield Row(f"searches unanswered {over}", "0", answers, not faults.unanswered)
    problems = "; ".join(f"{what} ({times})" for what, times in faults.problems.items())
    yield Row("other problems", "none", problems or "none", not problems)
    kinds = ", ".join(f"{kind.replace('_', ' ')} {times}" for kind, times in faults.counts.most_common())
    yield Row("faults by kind", "", kinds)
    yield Row("writes refused", "", f"{sum(line.startswith('Refused') for line in faults.writers.failures()):,}")


def fault_rows(count: int = _FAULTS, seed: int = 0) -> Iterator[Row]:
    """The run is a process of its own, with the data folder on a small disk wherever one can be mounted."""
    HOME.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=HOME) as scratch:
        (data := Path(scratch, "data")).mkdir()
        wrapper = [*_ON_A_SMALL_DISK, data]
        if not shutil.which("unshare") or subprocess.run([*wrapper, "true"], capture_output=True).returncode:
            wrapper = []
        command = [*wrapper, sys.executable, "-m", "benchmarks.kills", f"--faults={count}", f"--seed={seed}"]
        printed = subprocess.check_output([*command, f"--inside={scratch}"], cwd=Path(__file__).parents[1])
    yield from (Row(*fields) for fields in json.loads(printed))


def rows() -> Iterator[Row]:
    yield from _kill_rows()
    yield from fault_rows()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.kills", description=__doc__)
    parser.add_argument("--faults", type=int, default=_FAULTS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        print(json.dumps(list(_fault_rows(arguments.inside.resolve(), arguments.faults, arguments.seed))))
        return 0
    print_header()
    results = list(fault_rows(arguments.faults, arguments.seed))
    for row in results:
        print_row(row)
    return int(any(row.holds is False for row in results))


if __name__ == "__main__":
    sys.exit(main())
