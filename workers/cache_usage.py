"""What takes the cache's space, and giving some back. Memory lies elsewhere, and is never touched."""

import contextlib
import math
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from ..pipeline import embedding
from ..pipeline.state import MARKER, StateFolder, cache_root, remove_cache_folder
from .instance import Instance, Launch, launch_file, owner_lock_file

_FOLDER_IS_GONE = "folder is gone"
_UNUSED_DAYS = 14
_UNUSED_WORKTREE = f"a worktree, unused for {_UNUSED_DAYS} days"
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
    """Remove abandoned indexes, damaged vector caches, and the least used vectors beyond a size.

    Returns what is removed, or with `is_dry` what would be.
    """
    removed = []
    for state, usage in _indexes().items():
        if usage.remark in (_FOLDER_IS_GONE, _UNUSED_WORKTREE) and _remove_index(state, is_dry):
            removed.append(usage)

    caches = _vector_caches()
    for usage in caches:
        if usage.remark == _DAMAGED:
            removed.append(usage)
            if not is_dry:
                with contextlib.closing(embedding.VectorCache(usage.name)) as cache:
                    cache.renew()

    in_use = {usage: days for usage, days in caches.items() if days}
    row_bytes = {usage: usage.bytes / max(1, sum(days.values())) for usage, days in in_use.items()}
    for usage, count in _least_used(in_use, row_bytes, most_vector_bytes).items():
        removed.append(CacheUsage("vectors", usage.name, round(count * row_bytes[usage]), f"the {count:,} least used"))
        if not is_dry:
            with contextlib.closing(embedding.VectorCache(usage.name)) as cache:
                cache.drop_least_used(count)
    return removed


def prune_worktree_indexes() -> None:
    """Remove the indexes that temporary instances made of worktrees which are now gone, or long unused."""
    for state in StateFolder.every():
        launch = Launch.last(state)
        with contextlib.suppress(OSError):  # Another process may be pruning it too.
            if launch and launch.is_disposable and _why_abandoned(state, launch):
                _remove_index(state, is_dry=False)


def _remove_index(state: StateFolder, is_dry: bool) -> bool:
    """Remove a workspace's folder. False if an instance holds it."""
    with contextlib.suppress(Timeout), FileLock(owner_lock_file(state), timeout=0) as held:
        if not is_dry:
            remove_cache_folder(state.path, held)
        return True
    return False


def _why_abandoned(state: StateFolder, launch: Launch) -> str:
    """Why the index may be removed. Empty if it may not."""
    if not Path(launch.roots[0]).exists():
        return _FOLDER_IS_GONE
    with contextlib.suppress(OSError):
        if launch.is_disposable and launch_file(state).stat().st_mtime < time.time() - _UNUSED_DAYS * 86_400:
            return _UNUSED_WORKTREE
    return ""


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
        remark = "running" if Instance.find(state) else _why_abandoned(state, launch)
        found[state] = CacheUsage("index", launch.roots[0], _size(state.path), remark)
    return found


def _vector_caches() -> dict[CacheUsage, dict[int, int]]:
    """Each model's vector cache, with its number of vectors by the day of their last use."""
    found = {}
    for file in embedding.cache_files():
        days = embedding.counts_by_day(file)
        remark = _DAMAGED if days is None else f"{sum(days.values()):,}"
        found[CacheUsage("vectors", file.stem, _size(file.parent, f"{file.name}*"), remark)] = days or {}
    return found


def _size(folder: Path, pattern: str = "**/*") -> int:
    total = 0
    for file in folder.glob(pattern):
        with contextlib.suppress(OSError):
            total += file.lstat().st_size
    return total
