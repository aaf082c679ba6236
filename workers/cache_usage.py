"""What takes the cache's space, and giving some back. Memory lies elsewhere, and is never touched."""

import contextlib
import math
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from ..pipeline.embedding import VectorCache, cache_files, counts_by_day
from ..pipeline.state import MARKER, StateFolder, cache_root, remove_cache_folder
from .instance import Instance, Launch, owner_lock_file

_FOLDER_IS_GONE = "folder is gone"
_DAMAGED = "damaged"


class CacheUsage(NamedTuple):
    """One part of the cache: an index, a model, or a model's vectors."""

    kind: str
    name: str
    bytes: int
    remark: str = ""


def measure_cache() -> list[CacheUsage]:
    """Every part of the cache, the largest first."""
    parts = [*_indexes().values(), *_vector_caches()]
    for marker in cache_root().glob(f"models/*/{MARKER}"):
        parts.append(CacheUsage("model", marker.parent.name, _size(marker.parent)))
    return sorted(parts, key=lambda usage: -usage.bytes)


def prune_cache(most_vector_bytes: int, is_dry: bool) -> list[CacheUsage]:
    """Remove the indexes of folders that are gone, damaged vector caches, and the least used vectors beyond a size.

    Returns what is removed, or with `is_dry` what would be.
    """
    removed = []
    for state, usage in _indexes().items():
        if usage.remark == _FOLDER_IS_GONE:
            with contextlib.suppress(Timeout), FileLock(owner_lock_file(state), timeout=0) as held:
                removed.append(usage)
                if not is_dry:
                    remove_cache_folder(state.path, held)

    caches = _vector_caches()
    for usage in caches:
        if usage.remark == _DAMAGED:
            removed.append(usage)
            if not is_dry:
                with contextlib.closing(VectorCache(usage.name)) as cache:
                    cache.renew()

    in_use = {usage: days for usage, days in caches.items() if days}
    row_bytes = {usage: usage.bytes / max(1, sum(days.values())) for usage, days in in_use.items()}
    for usage, count in _least_used(in_use, row_bytes, most_vector_bytes).items():
        removed.append(CacheUsage("vectors", usage.name, round(count * row_bytes[usage]), f"the {count:,} least used"))
        if not is_dry:
            with contextlib.closing(VectorCache(usage.name)) as cache:
                cache.drop_least_used(count)
    return removed


def _least_used(
    caches: dict[CacheUsage, dict[int, int]], row_bytes: dict[CacheUsage, float], most_bytes: int
) -> Counter[CacheUsage]:
    """How many vectors each cache must drop, the longest unused first, for all to fit in `most_bytes`."""
    excess = sum(usage.bytes for usage in caches) - most_bytes
    oldest_first = sorted((day, count, usage) for usage, days in caches.items() for day, count in days.items())
    dropped: Counter[CacheUsage] = Counter()
    for _, count, usage in oldest_first:
        if excess <= 0:
            break
        taken = min(count, math.ceil(excess / row_bytes[usage]))
        dropped[usage] += taken
        excess -= taken * row_bytes[usage]
    return dropped


def _indexes() -> dict[StateFolder, CacheUsage]:
    found = {}
    for state in StateFolder.every():
        launch = Launch.last(state)
        if launch is None:
            continue
        remark = ""
        if Instance.find(state):
            remark = "running"
        elif not Path(launch.roots[0]).exists():
            remark = _FOLDER_IS_GONE
        found[state] = CacheUsage("index", launch.roots[0], _size(state.path), remark)
    return found


def _vector_caches() -> dict[CacheUsage, dict[int, int]]:
    """Each model's vector cache, with its number of vectors by the day of their last use."""
    found = {}
    for file in cache_files():
        days = counts_by_day(file)
        remark = _DAMAGED if days is None else f"{sum(days.values()):,}"
        found[CacheUsage("vectors", file.stem, _size(file.parent, f"{file.name}*"), remark)] = days or {}
    return found


def _size(folder: Path, pattern: str = "**/*") -> int:
    total = 0
    for file in folder.glob(pattern):
        with contextlib.suppress(OSError):
            total += file.lstat().st_size
    return total
