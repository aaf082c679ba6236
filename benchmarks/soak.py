"""Whether memory, open files and disk level off under half an hour of light use."""

import contextlib
import itertools
import json
import random
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from .daemon import Daemon, fresh_daemon
from .generated import PATHS, WORDS, GeneratedRepository
from .notebooks import empty_project
from .table import Row

_SECONDS = 1_800
_STEP_SECONDS = 0.5
_KEPT_NOTES = 20
# What the last third may have over the middle third: a share, and an amount by the unit.
_SHARE = 0.01
_SLACK = {"MB": 1.0, "open": 3.0}


def _use(daemon: Daemon, chance: random.Random, step: int, notes: list[int]) -> None:
    request, (word, other) = daemon.client.request, chance.sample(WORDS, 2)
    daemon.search(chance.choice([word, f"what turns {word} into {other}"]))
    request(chance.choice(["/v1/locate", "/v1/trace"]), {"name": word})
    if step % 5 == 0:
        content = f"Finding {step}: {word} must be called before {other}."
        notes.append(request("/v1/remember", {"content": content, "kind": "gotcha"})["note_id"])
        request("/v1/recall", {"query": f"order of {word}"})
        if len(notes) > _KEPT_NOTES:
            request("/v1/forget", {"note_id": notes.pop(0)})
    root = daemon.roots[0]
    name, fields = chance.choice(
        [
            ("session-start", {}),
            ("user-prompt-submit", {"prompt": f"Why is {word} called before {other}?"}),
            ("pre-tool-use", {"tool_name": "Read", "tool_input": {"file_path": str(root / chance.choice(PATHS))}}),
        ]
    )
    event = {"session_id": f"session-{step // 100}", "cwd": str(root), **fields}
    status, reply = daemon.client.exchange(f"/hook/{name}", json.dumps(event).encode(), 30)
    assert status == 200, reply


def _megabytes(folder: Path) -> float:
    total = 0
    for file in folder.rglob("*"):
        with contextlib.suppress(OSError):
            total += file.stat().st_size
    return total / 1e6


def _sample(daemon: Daemon) -> dict[tuple[str, str], float]:
    cache = Path(daemon.environment["VECTR_CACHE_DIR"], "vectr-daemon")
    sample = {
        ("disk, index and log", "MB"): _megabytes(cache / "workspaces"),
        ("disk, vector cache", "MB"): _megabytes(cache / "vectors"),
        ("disk, memory", "MB"): _megabytes(Path(daemon.environment["VECTR_DB_DIR"])),
    }
    for role, process in daemon.processes():
        with contextlib.suppress(psutil.Error):
            for key, value in (
                ((f"memory, {role}", "MB"), process.memory_info().rss / 1e6),
                ((f"files, {role}", "open"), process.num_fds()),
                ((f"threads, {role}", "open"), process.num_threads()),
            ):
                sample[key] = max(sample.get(key, 0), value)
    return sample


def rows(seconds: float = _SECONDS) -> Iterator[Row]:
    chance, notes = random.Random(0), []
    thirds: list[list[dict[tuple[str, str], float]]] = [[], [], []]
    with empty_project() as root, fresh_daemon(root) as daemon:
        repository = GeneratedRepository(root, chance)
        daemon.start()
        daemon.wait_for("fully_ready")
        started, steps = time.monotonic(), itertools.count()
        while (elapsed := time.monotonic() - started) < seconds:
            repository.write()
            _use(daemon, chance, next(steps), notes)
            thirds[int(3 * elapsed / seconds)].append(_sample(daemon))
            time.sleep(_STEP_SECONDS)
        warnings = daemon.status()["warnings"]
    yield Row(f"soak of {seconds / 60:.0f} minutes: warnings", "none", "; ".join(warnings) or "none", not warnings)
    for name, unit in sorted({key for sample in thirds[-1] for key in sample}):
        # Peaks, since a worker is replaced now and then, and holds the model only part of the time.
        first, middle, last = (max(sample.get((name, unit), 0) for sample in third) for third in thirds)
        result = f"{first:.1f}, {middle:.1f}, {last:.1f} {unit}"
        yield Row(
            f"soak, peak of each third: {name}", "levels off", result, last <= middle * (1 + _SHARE) + _SLACK[unit]
        )
