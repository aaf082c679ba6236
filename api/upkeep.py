"""What the daemon does for memory in the background: purging, mirroring, and loading the model."""

import contextlib
import logging
import time

from ..memory.notes import expire_recovery_copies, purge_expired
from ..pipeline.embedding import EmbeddingModel
from ..pipeline.errors import VectrError
from .service import Service

_PAUSE_SECONDS = 0.5
_PURGE_SECONDS = 3_600
# Soon enough for a daemon that never lives an hour, and after the work of starting.
_FIRST_EXPIRY_SECONDS = 10
_PAUSE_AFTER_ERROR_SECONDS = 5

log = logging.getLogger(__name__)


class Upkeep:
    """A loop that runs in a thread of its own, so that no request waits for this work."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._mirrored_version: object = None
        self._next_mirror_retry = 0.0
        self._shares_model_with_search = EmbeddingModel.for_memory().key == EmbeddingModel().key
        self._next_purge = time.monotonic() + _PURGE_SECONDS
        self._next_expiry = time.monotonic() + _FIRST_EXPIRY_SECONDS

    def run_forever(self) -> None:
        while True:
            try:
                self.step()
            except Exception as error:
                if not isinstance(error, VectrError):  # Status reports those.
                    log.exception("Memory's upkeep failed; trying again.")
                time.sleep(_PAUSE_AFTER_ERROR_SECONDS)
            time.sleep(_PAUSE_SECONDS)

    def step(self) -> None:
        """Do whatever is due."""
        service = self._service
        if time.monotonic() > self._next_expiry:
            self._next_expiry = time.monotonic() + _PURGE_SECONDS
            expire_recovery_copies()
        if service.has_memory():
            with contextlib.suppress(VectrError):  # Status reports those, and the model is needed all the same.
                self._maintain_notes()
        # Once search has the model, memory's use of it costs nothing more.
        search_has_model = service.replica is not None and service.replica.loader.is_ready
        is_free = search_has_model and self._shares_model_with_search
        if service.loader.is_wanted or service.mode == "memory-only" or service.has_memory() or is_free:
            service.loader.load()

    def _maintain_notes(self) -> None:
        notes = self._service.notes()
        if not notes.memory.store.path.exists():  # Someone may be about to put a copy there.
            return
        if time.monotonic() > self._next_purge:
            self._next_purge = time.monotonic() + _PURGE_SECONDS
            purge_expired(notes.memory.store)
        should_retry = self._service.mirror_warning and time.monotonic() > self._next_mirror_retry
        with notes.reading() as transaction:
            version = transaction.items.version
            if version == self._mirrored_version and not should_retry:
                return
            notes.triggerable(transaction)  # This fills the cache that the next hook would otherwise wait for.
        self._mirrored_version = version
        self._next_mirror_retry = time.monotonic() + _PAUSE_AFTER_ERROR_SECONDS
        self._service.refresh_mirror()
