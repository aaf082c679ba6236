"""Having the model at hand: at once for a command, or in the background for a server."""

import logging
import threading
from typing import TYPE_CHECKING

from ...pipeline.embedding.text_model import load_memory_model
from ...pipeline.errors import VectrError
from ...pipeline.workspace import settings

if TYPE_CHECKING:
    from .meaning import Meaning

log = logging.getLogger(__name__)


def vectors_are_allowed() -> bool:
    return not settings.disable_note_vectors()


class ModelLoader:
    """Call it for the model, or None while there is none. Words answer alone then."""

    def __init__(self, waits: bool) -> None:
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
                if self.loaded is None and vectors_are_allowed() and (model := load_memory_model()):
                    from .meaning import Meaning

                    self.loaded = Meaning(model)
            except VectrError as error:
                log.warning("Memory goes by words alone for now: %s", error)
        return self.loaded
