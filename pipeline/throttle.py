"""Running a check as often as its cost allows."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

# The pause after a check, as a multiple of its CPU time. It keeps the check to 2% of a core.
_PAUSE_MULTIPLE = 50
_LONGEST_PAUSE_SECONDS = 0.25


class Throttled(Generic[T]):
    """A check whose last result is reused while calls come in quick succession."""

    def __init__(self, check: Callable[[], T]) -> None:
        self._check = check
        # One attribute, so that threads see a result and its time of expiry together.
        self._latest: tuple[T, float] | None = None

    def __call__(self) -> T:
        if self._latest is not None:
            result, expires = self._latest
            if time.monotonic() < expires:
                return result
        started = time.thread_time()
        result = self._check()
        pause = min((time.thread_time() - started) * _PAUSE_MULTIPLE, _LONGEST_PAUSE_SECONDS)
        self._latest = (result, time.monotonic() + pause)
        return result
