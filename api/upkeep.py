"""What the daemon does for memory off the requests' path."""

import contextlib
import logging
import time

from ..pipeline.embedding import ModelFolder
from ..pipeline.errors import VectrError
from .service import Service

_PAUSE_SECONDS = 0.5
_PURGE_SECONDS = 3_600
# Soon enough for a daemon that never lives an hour, and after the work of starting.
_FIRST_EXPIRY_SECONDS = 10
_PAUSE_AFTER_ERROR_SECONDS = 5

log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._mirrored: object = None
        self._next_mirror_retry = 0.0
        self._shares_the_model = ModelFolder.for_memory().key == ModelFolder().key
        self._next_purge = time.monotonic() + _PURGE_SECONDS
        self._next_expiry = time.monotonic() + _FIRST_EXPIRY_SECONDS

    def run_for_ever(self) -> None:
        while True:
            try:
                self.step()
            except Exception as error:
                if not isinstance(error, VectrError):  # Status reports those.
                    log.exception("Memory's upkeep failed; trying again.")
                time.sleep(_PAUSE_AFTER_ERROR_SECONDS)
            time.sleep(_PAUSE_SECONDS)

    def step(self) -> None:
        service = self._service
        if time.monotonic() > self._next_expiry:
            self._expire_recovery_copies()
        if service.has_memory():
            with contextlib.suppress(VectrError):  # Status reports those, and the model is needed all the same.
                self._tend_notes()
        # Once search has the model, memory's use of it costs nothing more.
        has_model = service.replica is not None and service.replica.vectors is not None and self._shares_the_model
        if service.loader.is_wanted or service.mode == "memory-only" or service.has_memory() or has_model:
            service.loader.load()

    def _expire_recovery_copies(self) -> None:
        from ..memory.notes import expire_recovery_copies

        self._next_expiry = time.monotonic() + _PURGE_SECONDS
        expire_recovery_copies()

    def _tend_notes(self) -> None:
        from ..memory.notes import purge_expired

        notebook = self._service.notebook()
        if not notebook.memory.store.path.exists():  # Someone may be about to put a copy there.
            return
        if time.monotonic() > self._next_purge:
            self._next_purge = time.monotonic() + _PURGE_SECONDS
            purge_expired(notebook.memory.store)
        with notebook.reading() as pages:
            should_retry = self._service.mirror_warning and time.monotonic() > self._next_mirror_retry
            if (version := pages.items.version) == self._mirrored and not should_retry:
                return
            notebook.cued(pages)
        self._mirrored, self._next_mirror_retry = version, time.monotonic() + _PAUSE_AFTER_ERROR_SECONDS
        self._service.refresh_mirror()
