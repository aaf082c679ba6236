"""Toolsets in the stdio server's own process, where the client's environment applies to them."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ...pipeline.errors import VectrError
from ...workers import VectorKeeper
from ..service import Call, Service
from .tools import call_tool

_INSTRUCTIONS = {
    "knowledge": "The user's knowledge base outlives this conversation. Ask knowledge_search about documents that "
    "were ingested, and cite the source that it gives. memory_recall finds facts that memory_remember has kept.",
    "records": "The user's records, in collections and with metadata, outlive this conversation: search_memory "
    "finds them, and save_memory adds one.",
}
_BUSY_SECONDS = 1
_PAUSE_AFTER_ERROR_SECONDS = 30

log = logging.getLogger(__name__)


def toolset_instructions(toolsets: Sequence[str]) -> list[str]:
    return [_INSTRUCTIONS[name] for name in toolsets]


class LocalTools:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._was_called = threading.Event()
        self._is_ending = False

    def call(self, name: str, arguments: dict[str, Any], session: str) -> dict[str, Any]:
        try:
            return call_tool(Call(self._service, "mcp", session[:200]), name, arguments)
        finally:
            self._was_called.set()

    @contextmanager
    def keeping_vectors(self) -> Iterator[None]:
        """Meanwhile, workers run whenever vectors or the model are owed."""
        keeping = threading.Thread(target=self._keep, name="vector-keeper", daemon=True)
        keeping.start()
        try:
            yield
        finally:
            self._is_ending = True
            self._was_called.set()
            keeping.join()

    def _keep(self) -> None:
        keeper = VectorKeeper()
        # A workspace's instance is just starting, and the client's first messages come before anything else.
        pause: float | None = _BUSY_SECONDS
        while self._service.mode != "search-only":
            self._was_called.wait(pause)
            self._was_called.clear()
            if self._is_ending:
                break
            try:
                keeper.step()
                pause = _BUSY_SECONDS if keeper.is_busy else None
            except (VectrError, OSError) as error:
                log.warning("Vectors are delayed: %s", error)
                pause = _PAUSE_AFTER_ERROR_SECONDS
        keeper.release()
