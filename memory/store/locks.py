"""Locks between processes, and deadlines for waiting on them.

A suspended process may hold a lock for ever. So nobody waits longer than their caller will, and only some of a
server's threads wait for a lock that is stuck.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path

# A server needs more threads than this, so that some are always left for readers.
MOST_STUCK_WRITERS = 16
# A lock that nobody here has had for this long is stuck. An optional write waits no longer.
STUCK_SECONDS = 1.0
_DEFAULT_SECONDS = 50.0
_TRY_SECONDS = 0.025

_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)
_stuck_writers = threading.Semaphore(MOST_STUCK_WRITERS)


class LockTimeoutError(Exception):
    """A lock could not be had in time."""


@contextmanager
def waiting_at_most(seconds: float) -> Iterator[None]:
    """Bound all the waiting for locks in this block. An outer bound that ends sooner still holds."""
    token = _deadline.set(time.monotonic() + min(seconds_left(), seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


def seconds_left() -> float:
    """How long the current caller may still wait for a lock."""
    deadline = _deadline.get()
    return _DEFAULT_SECONDS if deadline is None else max(0.0, deadline - time.monotonic())


class Lock:
    """A reentrant lock between threads and between processes."""

    def __init__(self, path: Path) -> None:
        from filelock import FileLock

        self._between_threads = threading.RLock()
        self._between_processes = FileLock(path, mode=0o600, poll_interval=0.002)
        self._blocked_since: float | None = None

    @contextmanager
    def held(self, is_optional: bool = False) -> Iterator[None]:
        """Hold the lock. Raises LockTimeoutError at the deadline.

        If the lock is stuck, it does so sooner: when the work `is_optional`, or too many threads are waiting already.
        """
        self._acquire(is_optional)
        try:
            yield
        finally:
            try:
                self._between_processes.release()
            finally:
                self._between_threads.release()

    def _acquire(self, is_optional: bool) -> None:
        deadline = time.monotonic() + seconds_left()
        is_counted_as_stuck = False
        with ExitStack() as waiting:
            while not self._try():
                now = time.monotonic()
                since = self._blocked_since or now
                self._blocked_since = since
                if now > deadline:
                    raise LockTimeoutError
                if now - since > STUCK_SECONDS and not is_counted_as_stuck:
                    if is_optional or not _stuck_writers.acquire(blocking=False):
                        raise LockTimeoutError
                    is_counted_as_stuck = True
                    waiting.callback(_stuck_writers.release)
        self._blocked_since = None

    def _try(self) -> bool:
        """Take both locks, or neither, within a moment."""
        from filelock import Timeout

        if not self._between_threads.acquire(timeout=_TRY_SECONDS):
            return False
        try:
            self._between_processes.acquire(timeout=_TRY_SECONDS)
        except BaseException as error:
            self._between_threads.release()
            if isinstance(error, Timeout):
                return False
            raise
        return True
