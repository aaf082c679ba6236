"""The opt-in cache of searches and recalls. A key holds the state that its result came from, so none goes stale."""

import math
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import TTLCache

from ..pipeline.budget import CHARS_PER_TOKEN
from ..pipeline.settings import Setting, parse_switch, whole_number

T = TypeVar("T")

_is_on = Setting("VECTR_PROACTIVE_CACHE", parse_switch, False, "`1` keeps the results of search and recall in RAM.")
_entries = Setting("VECTR_PROACTIVE_CACHE_MAX_ENTRIES", whole_number(1, 10**6), 2_048, "How many. Default: 2048.")
_seconds = Setting(
    "VECTR_PROACTIVE_CACHE_TTL", float, 0.0, "For how many seconds. Default: until their source changes."
)


class ResultCache:
    """Results by key, with counts of how much they have saved."""

    def __init__(self) -> None:
        self.is_on = _is_on()
        # Each result, with its size in tokens.
        self._results: TTLCache[Hashable, tuple[Any, int]] = TTLCache(_entries(), _seconds() or math.inf)
        self._lock = threading.Lock()
        self._hits = 0
        self._misses = 0
        self._tokens_saved = 0

    def get(
        self,
        key: Hashable,
        compute: Callable[[], T],
        *,
        chars: Callable[[T], int],
        is_valid: Callable[[T], bool] = lambda _: True,
    ) -> T:
        """The cached result if it is still valid, or else a new one. `chars` measures a result."""
        with self._lock:
            cached = self._results.get(key)
        if cached is not None and is_valid(cached[0]):
            result, tokens = cached
            with self._lock:
                self._hits += 1
                self._tokens_saved += tokens
            return result
        result = compute()
        with self._lock:
            self._misses += 1
            self._results[key] = result, chars(result) // CHARS_PER_TOKEN
        return result

    def figures(self) -> dict[str, float] | None:
        """What status reports. None while the cache is off."""
        if not self.is_on:
            return None
        return {
            "hits": self._hits,
            "misses": self._misses,
            "entries": len(self._results),
            "est_tokens_saved": self._tokens_saved,
            "hit_rate": round(self._hits / max(1, self._hits + self._misses), 3),
        }
