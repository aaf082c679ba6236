"""What takes the cache's space, and giving some back. Memory lies elsewhere, and is never touched."""

import contextlib
import math
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from ..pipeline.embedding import VectorCache, cache_files, counts_by_day
from ..pipeline.workspace import MARKER, StateFolder, cache_root, remove_folder
from .instance import last_launch, running


class Usage(NamedTuple):
    kind: str
    name: str
    bytes: int
    remark: str = ""


def _size(folder: Path, pattern: str = "**/*") -> int:
    total = 0
    for file in folder.glob(pattern):
        with contextlib.suppress(OSError):
            total += file.lstat().st_size
    return total


def _indexes() -> list[tuple[StateFolder, Usage]]:
    found = []
    for state in StateFolder.every():
        if launch := last_launch(state):
            remark = "running" if running(state) else "" if Path(launch.roots[0]).exists() else "folder is gone"
            found.append((state, Usage("index", launch.roots[0], _size(state.path), remark)))
    return found


def _vectors() -> list[tuple[Usage, dict[int, int]]]:
    found = []
    for file in cache_files():
        days = counts_by_day(file)
        remark = "damaged" if days is None else f"{sum(days.values()):,}"
        found.append((Usage("vectors", file.stem, _size(file.parent, f"{file.name}*"), remark), days or {}))
    return found


def cache_usage() -> list[Usage]:
    models = [Usage("model", mark.parent.name, _size(mark.parent)) for mark in cache_root().glob(f"models/*/{MARKER}")]
    parts = [*(usage for _, usage in _indexes()), *(usage for usage, _ in _vectors()), *models]
    return sorted(parts, key=lambda usage: -usage.bytes)


def prune(most_vector_bytes: int, is_dry: bool) -> list[Usage]:
    """Returns what goes."""
    removed = []
    for state, usage in _indexes():
        if usage.remark == "folder is gone":
            with contextlib.suppress(Timeout), FileLock(state.path / "owner.lock", timeout=0):
                removed.append(usage)
                if not is_dry:
                    remove_folder(state.path)
    vectors, dropped = _vectors(), Counter[Usage]()
    for usage in [usage for usage, _ in vectors if usage.remark == "damaged"]:
        removed.append(usage)
        if not is_dry:
            with contextlib.closing(VectorCache(usage.name)) as cache:
                cache.renew()
    vectors = [(usage, days) for usage, days in vectors if days]
    row_bytes = {usage: usage.bytes / max(1, sum(days.values())) for usage, days in vectors}
    excess = sum(usage.bytes for usage, _ in vectors) - most_vector_bytes
    for _, count, usage in sorted((day, count, usage) for usage, days in vectors for day, count in days.items()):
        if excess > 0:
            dropped[usage] += (taken := min(count, math.ceil(excess / row_bytes[usage])))
            excess -= taken * row_bytes[usage]
    for usage, count in dropped.items():
        removed.append(Usage("vectors", usage.name, round(count * row_bytes[usage]), f"the {count:,} least used"))
        if not is_dry:
            with contextlib.closing(VectorCache(usage.name)) as cache:
                cache.drop_least_used(count)
    return removed
