"""The store of whichever project is at a path now, for a process that outlives moves and clones."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..store import seconds_left
from .repository import LocationError, Repository

# A lookup that failed, as when git does, is not repeated for this long.
_RETRY_SECONDS = 2
# A project that has just lost its store may be half deleted or half cloned, and gets no new one for this long.
_SETTLING_SECONDS = 1.0
_PAUSE_SECONDS = 0.05
_SHORTEST_WAIT_SECONDS = 0.2


class StoreLookup:
    """While nothing changes, an answer costs a few calls of stat."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._repository = Repository(root)
        self._is_looked_up = False
        self._store: Path | None = None
        self._failure: LocationError | None = None
        self._retry_at = 0.0
        self._has_had_store = False
        self._changed_at = 0.0

    def repository(self) -> Repository:
        with self._turn():
            self._follow()
            return self._repository

    def find(self) -> Path | None:
        """The store's folder, if the project has one."""
        with self._turn():
            return self._find()

    def claim(self) -> tuple[Repository, Path]:
        """The project, and the folder of its store, which is named now if it has none."""
        patience_ends = time.monotonic() + 2 * _SETTLING_SECONDS
        while True:
            with self._turn():
                store, now = self._find(), time.monotonic()
                is_settling = self._has_had_store and now < min(self._changed_at + _SETTLING_SECONDS, patience_ends)
                if store is None and not is_settling:
                    self._store, self._has_had_store = self._repository.claim_store(), True
                    store = self._find()
                if store:
                    return self._repository, store
            time.sleep(_PAUSE_SECONDS)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Another thread may be waiting for git, which this one's caller has no time for."""
        if not self._lock.acquire(timeout=max(seconds_left(), _SHORTEST_WAIT_SECONDS)):
            raise LocationError(f"Nothing was read or saved: the memory of {self._root} is still being looked for.")
        try:
            yield
        finally:
            self._lock.release()

    def _follow(self) -> None:
        if not self._repository.is_current():
            self._repository, self._changed_at = Repository(self._root), time.monotonic()
            self._is_looked_up, self._failure = False, None

    def _find(self) -> Path | None:
        self._follow()
        if self._failure and time.monotonic() < self._retry_at:
            raise LocationError(str(self._failure))
        while not self._is_looked_up:
            try:
                self._store = self._repository.find_store()
            except LocationError as error:
                self._failure, self._retry_at = error, time.monotonic() + _RETRY_SECONDS
                raise
            self._is_looked_up, self._failure = True, None
            self._has_had_store |= self._store is not None
            self._follow()  # It may have written the marker, whose removal must count as a change.
        return self._store
