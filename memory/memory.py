"""A store with its recall engine and its model."""

import contextlib
import logging
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..pipeline.errors import VectrError
from .recall import ModelLoader, fill_vectors, memory_fingerprint, vectors_are_allowed, vectors_owed
from .store import Store, StoreError

if TYPE_CHECKING:
    from .recall import Query, Recall

# How long a command with no daemon behind it spends on vectors that are owed.
_CATCH_UP_SECONDS = 3
_END_CHARS = 1_000

log = logging.getLogger(__name__)


class Memory:
    def __init__(self, folder: Path, loader: ModelLoader) -> None:
        self.store = Store(folder)
        self.loader = loader
        # Each collection's model and version when it last owed nothing, since counting reads a row for every item.
        self._complete_at: dict[str, object] = {}
        if not vectors_are_allowed():
            with contextlib.suppress(StoreError):  # A store that cannot be written to can still be read.
                self._erase_vectors()

    @cached_property
    def recall(self) -> "Recall":
        from .recall import Recall

        return Recall(self.loader)

    def query(self, text: str, collection: str) -> "Query":
        if len(text) > 2 * _END_CHARS:  # What is asked stands before or after what was pasted.
            text = f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"
        query = self.recall.query(text)
        if query.meaning and self.loader.waits:
            self.catch_up(collection, _CATCH_UP_SECONDS)
        return query

    def vectors_owed(self, collection: str) -> int:
        return self._owed(collection, memory_fingerprint() or "") if vectors_are_allowed() else 0

    def _owed(self, collection: str, fingerprint: str) -> int:
        with self.store.reading() as stored:
            items = stored.collection(collection)
            if self._complete_at.get(collection) == (state := (fingerprint, items.version)):
                return 0
            if not (owed := vectors_owed(stored.db, fingerprint, items.id)):
                self._complete_at[collection] = state
            return owed

    def catch_up(self, collection: str, seconds: float) -> None:
        """Add the vectors that are owed, newest first. The text is safe whatever becomes of this."""
        deadline = time.monotonic() + seconds
        try:
            if (meaning := self.loader()) and self._owed(collection, meaning.fingerprint):
                fill_vectors(self.store, meaning, lambda: time.monotonic() > deadline, collection)
        except VectrError as error:
            log.info("Vectors could not be added: %s", error)

    def _erase_vectors(self) -> None:
        with self.store.reading() as stored:
            if stored.db.execute("SELECT 1 FROM vectors").fetchone() is None:
                return
        with self.store.writing() as stored:
            stored.db.execute("DELETE FROM vectors")
            stored.ask_for_scrub()
