"""Whether an acknowledged note outlives kill -9, and every other fault that can befall its store or its workspace.

`python -m benchmarks.kills --faults 1000 --seed 0` runs the faults alone, and exits with 1 if a target is missed.

A note is *lost* if the store of its project lacks it at the end. Its project is the one that was at the workspace's
path at some time during its write. One that a fault rolled back on purpose is excused only if its write began before
that fault ended, and it is in the file that `restore` named or in the files that were taken away. Damage excuses none.
"""

import argparse
import contextlib
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from vectr.memory.location import repository_stores

from .corpora import HOME
from .daemon import fresh_daemon
from .faults import FaultInjector, Project, kill_api, notes_in, store_of
from .notes import empty_project, notes_of
from .results import Row, print_table
from .writers import Writers

_KILLS = 200
_WRITERS = 8
_FAULTS = 1_000
# Runs a command with a small disk of its own mounted on the folder that is named first.
_ON_A_SMALL_DISK = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=192m tmpfs "$0" && exec "$@"']


def rows() -> Iterator[Row]:
    yield _kill_row()
    yield from fault_rows()


def _kill_row() -> Row:
    """Kill writers and the API at random. With kills alone, no write may even be refused."""
    rng = random.Random(0)
    kills = 0
    with empty_project() as root, fresh_daemon(root, model=False) as daemon:
        daemon.environment["VECTR_MEMORY_ONLY"] = "1"
        daemon.start()
        writers = Writers(root, daemon.client.port, daemon.environment, count=_WRITERS, pause=0)
        with contextlib.closing(writers):
            while kills < _KILLS:
                time.sleep(rng.uniform(0, 0.3))
                number = rng.randrange(_WRITERS)
                if not writers.has_written(number):  # Killing one that is still starting would prove nothing.
                    continue
                kills += 1
                if number == 1:
                    kill_api(daemon)
                else:
                    writers.kill_and_replace(number)
        acknowledged = writers.acknowledged()
        failures = len(writers.failures())
        with notes_of(root).reading() as transaction:
            kept = {note.id: note.content for note in transaction.find()}
            assert transaction.stored.db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    lost = sum(kept.get(note.note_id) != note.text for note in acknowledged)
    return Row(
        f"acknowledged notes lost over {_KILLS} kills, {_WRITERS} writers",
        "0",
        f"{lost} of {len(acknowledged):,}; {failures} failed writes",
        not lost and not failures,
    )


def fault_rows(count: int = _FAULTS, seed: int = 0) -> Iterator[Row]:
    """Run the faults in a process of their own, with the data folder on a small disk wherever one can be mounted."""
    HOME.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=HOME) as scratch:
        data = Path(scratch, "data")
        data.mkdir()
        wrapper = [*_ON_A_SMALL_DISK, data]
        if not shutil.which("unshare") or subprocess.run([*wrapper, "true"], capture_output=True).returncode:
            wrapper = []
        command = [sys.executable, "-m", "benchmarks.kills", f"--faults={count}", f"--seed={seed}"]
        printed = subprocess.check_output([*wrapper, *command, f"--inside={scratch}"], cwd=Path(__file__).parents[1])
    yield from (Row(*fields) for fields in json.loads(printed))


def _run_faults(scratch: Path, count: int, seed: int) -> Iterator[Row]:
    projects = [
        Project.create(scratch / "a", is_clone=True),
        Project.create(scratch / "b", is_clone=True),
        Project.create(scratch / "c", is_clone=False),
    ]
    root = projects[0].parked.rename(scratch / "workspace")
    with mock.patch.dict(os.environ, VECTR_DB_DIR=str(scratch / "data")):
        with fresh_daemon(root, model=False) as daemon:
            daemon.start()
            daemon.wait_for("searchable")
            injector = FaultInjector(daemon, projects, seed)
            injector.run(count)
            root.mkdir(exist_ok=True)  # A run that stopped early may have left none, and `vectr stop` needs it.
        injector.park_current_project()
        lost, misplaced = _count_lost_and_misplaced(injector, projects)
        if (stores := len(repository_stores())) != len(projects):
            injector.problems[f"{len(projects)} projects have {stores} stores"] += 1

    over = f"over {len(injector.history):,} faults"
    acknowledged = len(injector.acknowledged())
    yield Row(f"acknowledged notes lost {over}", "0", f"{lost} of {acknowledged:,}", not lost)
    yield Row(f"notes in another project {over}", "0", f"{misplaced} of {acknowledged:,}", not misplaced)
    seconds = injector.answer_seconds
    answers = f"{injector.unanswered} of {len(seconds):,}; the slowest took {max(seconds):.1f} s"
    yield Row(f"searches unanswered {over}", "0", answers, not injector.unanswered)
    problems = "; ".join(f"{what} ({times})" for what, times in injector.problems.items())
    yield Row("other problems", "none", problems or "none", not problems)
    kinds = ", ".join(f"{kind.replace('_', ' ')} {times}" for kind, times in injector.counts().most_common())
    yield Row("faults by kind", "", kinds)
    yield Row("writes refused", "", f"{sum(line.startswith('Refused') for line in injector.writers.failures()):,}")


def _count_lost_and_misplaced(injector: FaultInjector, projects: list[Project]) -> tuple[int, int]:
    """Look for each acknowledged note in every project's store. The daemon must have stopped."""
    stored = [(project, notes_in(store_of(project.parked) / "memory.sqlite")) for project in projects]
    lost = misplaced = 0
    for note in injector.acknowledged():
        holders = [project for project, texts in stored if note.text in texts or project.has_rolled_back(note)]
        if not holders:
            lost += 1
        elif not all(project.could_own(note) for project in holders):
            misplaced += 1
        else:
            continue
        print(f"Lost or misplaced: {note.text[:60]!r}, {injector.describe_moment(note.ended)}", file=sys.stderr)
    return lost, misplaced


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.kills", description=__doc__)
    parser.add_argument("--faults", type=int, default=_FAULTS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        print(json.dumps(list(_run_faults(arguments.inside.resolve(), arguments.faults, arguments.seed))))
        return 0
    results = print_table(fault_rows(arguments.faults, arguments.seed))
    return 1 if any(row.holds is False for row in results) else 0


if __name__ == "__main__":
    sys.exit(main())
