"""The opt-in cache of searches and recalls. A key holds the state that its answer came from, so none goes stale."""

import math
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import TTLCache

from ..pipeline.workspace import CHARS_PER_TOKEN, Setting, parse_switch, whole_number

T = TypeVar("T")

_is_on = Setting("VECTR_PROACTIVE_CACHE", parse_switch, False, "`1` keeps the results of search and recall in RAM.")
_entries = Setting("VECTR_PROACTIVE_CACHE_MAX_ENTRIES", whole_number(1, 10**6), 2_048, "How many. Default: 2048.")
_seconds = Setting(
    "VECTR_PROACTIVE_CACHE_TTL", float, 0.0, "For how many seconds. Default: until their source changes."
)


class ResultCache:
    def __init__(self) -> None:
        self.is_on = _is_on()
        self._results: TTLCache[Hashable, tuple[Any, int]] = TTLCache(_entries(), _seconds() or math.inf)
        self._lock = threading.Lock()
        self._hits = self._misses = self._tokens = 0

    def cached(
        self, key: Hashable, compute: Callable[[], T], chars: Callable[[T], int], holds: Callable[[T], bool]
    ) -> T:
        """`chars` sizes a result, and `holds` says whether one may be used again."""
        with self._lock:
            result, tokens = self._results.get(key, (None, -1))
        is_hit = tokens >= 0 and holds(result)  # pyright: ignore
        if not is_hit:
            tokens = chars(result := compute()) // CHARS_PER_TOKEN
        with self._lock:
            self._hits, self._misses, self._tokens = (
                self._hits + is_hit,
                self._misses + (not is_hit),
                self._tokens + tokens * is_hit,
            )
            if not is_hit:
                self._results[key] = result, tokens
        return result  # pyright: ignore

    def figures(self) -> dict[str, float] | None:
        counts = {
            "hits": self._hits,
            "misses": self._misses,
            "entries": len(self._results),
            "est_tokens_saved": self._tokens,
        }
        return counts | {"hit_rate": round(self._hits / max(1, self._hits + self._misses), 3)} if self.is_on else None
