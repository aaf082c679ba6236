"""How long locate, trace, impact and map take on a large tree of C, before its references are stored or after."""

import random
import re
import statistics
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .daemon import Daemon
from .results import Baseline, Row, duration, timed

_FILES = 1_000
_NAMES = 60
_FOLDERS = 18
_DEEPEST_FOLDER = 3
# Called in thousands of files, or defined in hundreds.
_HARD_NAMES = ("kmalloc", "mutex_lock", "probe", "init")
_FUNCTION = re.compile(r"^(?:\w[\w \t*]*[ *])?([a-z_]\w*)\([^;{}]*\)\n\{", re.MULTILINE)


def rows(daemon: Daemon, ripgrep: Baseline) -> Iterator[Row]:
    """Each call asks about other names and folders if references have been stored since the last."""
    tree = daemon.roots[0]
    pending = daemon.status()["references_pending"]
    stage = f"{pending:,} files without references" if pending else "references stored"
    rng = random.Random(bool(pending))
    files = sorted(tree.rglob("*.c"))
    files = rng.sample(files, min(_FILES, len(files)))

    def row(measure: str, seconds: list[float], at_most: float | None = None) -> Row:
        measure, median = f"{measure}, median ({stage})", statistics.median(seconds)
        found = ripgrep.row(measure, median, at_most) if at_most else Row(measure, "", ripgrep.compare(median))
        return found.adding(f"p95 {duration(np.percentile(seconds, 95))}; worst {duration(max(seconds))}")

    def times(operation: str, names: list[str]) -> list[float]:
        return [timed(daemon.client.request, f"/v1/{operation}", {"name": name}) for name in names]

    def map_seconds(folder: str) -> float:
        return timed(daemon.call_tool, "vectr_map", path=folder)

    of_root = [map_seconds("") for _ in range(3)]
    yield row("map", of_root, at_most=1).adding(f"first {duration(of_root[0])}")
    yield row("map of a folder", [map_seconds(each) for each in _folders(tree, files)], at_most=1)
    functions = _functions(files)
    yield row("locate", times("locate", rng.choices(functions, k=_NAMES)))
    yield row("locate, misspelled", times("locate", [_misspelled(e, rng) for e in rng.choices(functions, k=_NAMES)]))
    yield row("trace", times("trace", rng.choices(functions, k=_NAMES)))
    yield row("impact", times("impact", rng.choices(functions, k=_NAMES)), at_most=1)
    for operation in ("locate", "trace", "impact"):
        yield row(f"{operation} of {', '.join(_HARD_NAMES)}", times(operation, list(_HARD_NAMES)))


def _functions(files: list[Path]) -> list[str]:
    """The name of each function that these files define."""
    return [name for file in files for name in _FUNCTION.findall(file.read_text(errors="replace"))]


def _folders(tree: Path, files: list[Path]) -> list[str]:
    """Different folders above the first of these files, at each depth in turn."""
    above = (file.parent.relative_to(tree).parts[: 1 + number % _DEEPEST_FOLDER] for number, file in enumerate(files))
    return list(dict.fromkeys("/".join(parts) for parts in above if parts))[:_FOLDERS]


def _misspelled(name: str, rng: random.Random) -> str:
    """The name with one letter replaced."""
    at = rng.randrange(len(name))
    return name[:at] + ("x" if name[at] == "q" else "q") + name[at + 1 :]
