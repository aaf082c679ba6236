"""What the daemon does for memory off the requests' path."""

import logging
import time

from ..pipeline.errors import VectrError
from .service import Service

_PAUSE_SECONDS = 0.5
_PAUSE_AFTER_ERROR_SECONDS = 5

log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, service: Service) -> None:
        self._service = service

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
        # Once search has the model, memory's use of it costs nothing more.
        has_model = service.replica is not None and service.replica.vectors is not None
        if service.loader.is_wanted or service.mode == "memory-only" or service.has_memory() or has_model:
            service.loader.load()
