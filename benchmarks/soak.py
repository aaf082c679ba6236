"""Whether memory, open files and disk level off under half an hour of light use."""

import contextlib
import json
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from .daemon import Daemon, fresh_daemon, megabytes_on_disk
from .notes import empty_project
from .results import Row
from .workload import PATHS, WORDS, GeneratedRepository

_SECONDS = 1_800
_STEP_SECONDS = 0.5
_KEPT_NOTES = 20
# What the last third may have over the middle third: a share, and an amount by the unit.
_ALLOWED_SHARE = 0.01
_ALLOWED_AMOUNT = {"MB": 1.0, "open": 3.0}


class Resource(NamedTuple):
    name: str
    unit: str


def rows(seconds: float = _SECONDS) -> Iterator[Row]:
    rng = random.Random(0)
    # The peak of each third of the run, since a worker is replaced now and then, and holds the model only at times.
    peaks: dict[Resource, list[float]] = defaultdict(lambda: [0, 0, 0])
    with empty_project() as root, fresh_daemon(root) as daemon:
        repository = GeneratedRepository(root, rng)
        user = SimulatedUser(daemon, rng)
        daemon.start()
        daemon.wait_for("fully_ready")
        started = time.monotonic()
        while (elapsed := time.monotonic() - started) < seconds:
            repository.write()
            user.step()
            third = int(3 * elapsed / seconds)
            for resource, amount in _sample(daemon):
                peaks[resource][third] = max(peaks[resource][third], amount)
            time.sleep(_STEP_SECONDS)
        warnings = daemon.status()["warnings"]

    yield Row(f"soak of {seconds / 60:.0f} minutes: warnings", "none", "; ".join(warnings) or "none", not warnings)
    for resource, (first, middle, last) in sorted(peaks.items()):
        yield Row(
            f"soak, peak of each third: {resource.name}",
            "levels off",
            f"{first:.1f}, {middle:.1f}, {last:.1f} {resource.unit}",
            last <= middle * (1 + _ALLOWED_SHARE) + _ALLOWED_AMOUNT[resource.unit],
        )


class SimulatedUser:
    """At each step it searches, asks the graph and runs a hook. At every fifth it also uses notes."""

    def __init__(self, daemon: Daemon, rng: random.Random) -> None:
        self._daemon = daemon
        self._rng = rng
        self._steps = 0
        self._notes: list[int] = []

    def step(self) -> None:
        word, other = self._rng.sample(WORDS, 2)
        self._daemon.search(self._rng.choice([word, f"what turns {word} into {other}"]))
        self._daemon.client.request(self._rng.choice(["/v1/locate", "/v1/trace"]), {"name": word})
        if self._steps % 5 == 0:
            self._use_notes(word, other)
        self._run_hook(word, other)
        self._steps += 1

    def _use_notes(self, word: str, other: str) -> None:
        content = f"Finding {self._steps}: {word} must be called before {other}."
        self._notes.append(self._daemon.remember(content, kind="gotcha"))
        self._daemon.recall(f"order of {word}")
        if len(self._notes) > _KEPT_NOTES:
            self._daemon.client.request("/v1/forget", {"note_id": self._notes.pop(0)})

    def _run_hook(self, word: str, other: str) -> None:
        root = self._daemon.roots[0]
        payloads = {
            "session-start": {},
            "user-prompt-submit": {"prompt": f"Why is {word} called before {other}?"},
            "pre-tool-use": {"tool_name": "Read", "tool_input": {"file_path": str(root / self._rng.choice(PATHS))}},
        }
        hook = self._rng.choice(list(payloads))
        event = {"session_id": f"session-{self._steps // 100}", "cwd": str(root)} | payloads[hook]
        status, reply = self._daemon.client.exchange(f"/hook/{hook}", json.dumps(event).encode(), 30)
        assert status == 200, reply


def _sample(daemon: Daemon) -> Iterator[tuple[Resource, float]]:
    yield Resource("disk, index and log", "MB"), megabytes_on_disk(daemon.cache / "workspaces")
    yield Resource("disk, vector cache", "MB"), megabytes_on_disk(daemon.cache / "vectors")
    yield Resource("disk, memory", "MB"), megabytes_on_disk(Path(daemon.environment["VECTR_DB_DIR"]))
    for role, process in daemon.processes():
        with contextlib.suppress(psutil.Error):
            yield Resource(f"memory, {role}", "MB"), process.memory_info().rss / 1e6
            yield Resource(f"files, {role}", "open"), process.num_fds()
            yield Resource(f"threads, {role}", "open"), process.num_threads()
