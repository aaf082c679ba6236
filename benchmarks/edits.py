"""Saved to found: how long after a file is saved a search shows what was added to it."""

import random
import secrets
import statistics
import time
from pathlib import Path

import numpy as np

from .baselines import RIPGREP, ripgrep_seconds
from .corpora import DJANGO
from .daemon import Daemon
from .results import Baseline, Row, duration, timed

EDITS = 30
_TIMEOUT_SECONDS = 60
_FUNCTIONS = {".py": "\n\ndef {}():\n    return 1\n", ".c": "\n\nint {}(void)\n{{\n\treturn 1;\n}}\n"}


def baseline() -> Baseline:
    """An edit should take no longer in a larger corpus, so its baseline is always Django's."""
    return Baseline(f"{RIPGREP} on Django", ripgrep_seconds(DJANGO.fetch()))


def row(when: str, seconds: list[float], ripgrep: Baseline) -> Row:
    p95 = ripgrep.row(f"saved to found {when}, p95", np.percentile(seconds, 95), at_most=4)
    median = ripgrep.compare(statistics.median(seconds))
    return p95.adding(f"median {median}; worst {duration(max(seconds))} of {len(seconds)}")


def time_edits(daemon: Daemon, files: list[Path], until: str | None = None, pause: float = 0.2) -> list[float]:
    """Time an edit of each file, stopping when the status field `until` is true. The files are then restored."""
    seconds = []
    originals = {}
    try:
        for file in files:
            time.sleep(pause * random.uniform(0.5, 1.5))
            if until and daemon.status()[until]:
                break
            originals[file] = file.read_bytes()
            seconds.append(time_edit(daemon, file))
    finally:
        for file, original in originals.items():
            file.write_bytes(original)
    return seconds


def time_edit(daemon: Daemon, file: Path) -> float:
    """Add a function to a file, and search for it every 20 ms."""
    name = "zq" + "".join(secrets.choice("bcdfghjkmnp") for _ in range(10))
    file.write_bytes(file.read_bytes() + _FUNCTIONS[file.suffix].format(name).encode())
    return timed(_wait_until_found, daemon, name, file)


def _wait_until_found(daemon: Daemon, name: str, file: Path) -> None:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while not any(name in hit["content"] for hit in daemon.search(name, n_results=3)):
        if time.monotonic() > deadline:
            raise TimeoutError(f"The edit of {file} was never found.")
        time.sleep(0.02)
