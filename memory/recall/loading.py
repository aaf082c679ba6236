"""Having the model at hand: at once for a command, or in the background for a server."""

import logging
import threading
import time
from typing import TYPE_CHECKING

from ...pipeline.embedding import ModelFolder
from ...pipeline.errors import VectrError
from ...pipeline.workspace import settings

if TYPE_CHECKING:
    from .meaning import Meaning

_TOKENS = 512
_RETRY_SECONDS = 10

log = logging.getLogger(__name__)


def vectors_are_allowed() -> bool:
    return not settings.disable_note_vectors()


def memory_fingerprint() -> str | None:
    """None until memory's model is ready."""
    return ModelFolder.for_memory().fingerprint()


class ModelLoader:
    """Call it for the model, or None while there is none. Words answer alone then."""

    def __init__(self, waits: bool, downloads: bool = False) -> None:
        self._downloads = downloads
        self._next_try, self.failure = 0.0, ""
        self.waits = waits
        self.loaded: Meaning | None = None
        self.is_wanted = False
        self._loading = threading.Lock()

    def __call__(self) -> "Meaning | None":
        self.is_wanted = True
        return self.load() if self.waits else self.loaded

    def load(self) -> "Meaning | None":
        with self._loading:
            try:
                if self.loaded is None and vectors_are_allowed() and time.monotonic() >= self._next_try:
                    self.loaded, self.failure = self._loaded(), ""
            except VectrError as error:
                self._next_try, self.failure = time.monotonic() + _RETRY_SECONDS, str(error)
                log.warning("Memory goes by words alone for now: %s", error)
        return self.loaded

    def _loaded(self) -> "Meaning | None":
        model = ModelFolder.for_memory()
        if model.choice.url or self._downloads:
            from ...pipeline.embedding import prepare_model

            prepare_model(model)
        if model.manifest() is None:
            return None
        from .meaning import Meaning

        return Meaning(model.load(_TOKENS))
