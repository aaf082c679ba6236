"""Giving back what an idle API has cached. The model and the vectors go by themselves, after the same time."""

import gc
import time

from ..pipeline import graph, settings, system
from .service import Service

_PAUSE_SECONDS = 1


def release_when_idle(service: Service) -> None:
    """Empty the caches once after each spell of use, for ever."""
    is_released = False
    while True:
        time.sleep(_PAUSE_SECONDS)
        is_idle = time.monotonic() - service.used_at > settings.model_idle_seconds()
        if not is_idle or (service.replica and service.replica.loader.holds_vectors):
            is_released = False
            # What a large request has freed would stay with the process, once for each thread.
            system.release_free_memory()
        elif not is_released:
            release(service)
            is_released = True


def release(service: Service) -> None:
    """Drop what is read again when it is next needed, and hand the memory back to the system."""
    for memory in service.open_memories():
        memory.drop_cached_vectors()
    if service.replica and service.mode != "memory-only":
        service.replica.close_unused()
        graph.drop_cached_sources()
    gc.collect()
    system.release_free_memory()
