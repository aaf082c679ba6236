"""Waiting for a lock that another process may hold for ever: no longer than the caller, and not on every thread."""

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
_USUAL_SECONDS = 50.0
_TRY_SECONDS = 0.025

_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)
_stuck_writers = threading.Semaphore(MOST_STUCK_WRITERS)


class LockTimeoutError(Exception):
    pass


@contextmanager
def waiting_at_most(seconds: float) -> Iterator[None]:
    """Bound all the waiting for locks in this block. An outer bound that ends sooner still holds."""
    token = _deadline.set(time.monotonic() + min(seconds_left(), seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


def seconds_left() -> float:
    deadline = _deadline.get()
    return _USUAL_SECONDS if deadline is None else max(0.0, deadline - time.monotonic())


class Lock:
    """A reentrant lock between threads and between processes."""

    def __init__(self, path: Path) -> None:
        from filelock import FileLock

        self._between_threads = threading.RLock()
        self._between_processes = FileLock(path, mode=0o600, poll_interval=0.002)
        self._blocked_since: float | None = None

    @contextmanager
    def held(self, is_optional: bool = False) -> Iterator[None]:
        """Raises LockTimeoutError at the deadline, and sooner if the lock is stuck and waiting would do harm."""
        self._acquire(is_optional)
        try:
            yield
        finally:
            try:
                self._between_processes.release()
            finally:
                self._between_threads.release()

    def _acquire(self, is_optional: bool) -> None:
        deadline, has_place = time.monotonic() + seconds_left(), False
        with ExitStack() as waiting:
            while not self._try():
                now = time.monotonic()
                since = self._blocked_since = self._blocked_since or now
                if now > deadline:
                    raise LockTimeoutError
                if now - since > STUCK_SECONDS and not has_place:
                    if is_optional or not _stuck_writers.acquire(blocking=False):
                        raise LockTimeoutError
                    has_place = True
                    waiting.callback(_stuck_writers.release)
        self._blocked_since = None

    def _try(self) -> bool:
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
