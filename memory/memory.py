"""A store with its recall engine and its model."""

import contextlib
import logging
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..pipeline.errors import VectrError
from . import recall
from .recall import ModelLoader, count_pending_vectors, fill_vectors, memory_fingerprint, vectors_are_allowed
from .store import Store, StoreError

if TYPE_CHECKING:
    from .recall import Recall, RecallQuery

# How long a command with no daemon behind it spends on pending vectors before it searches.
_CATCH_UP_SECONDS = 3
# Of a long query, so much of its start and of its end is searched for.
_END_CHARS = 1_000

log = logging.getLogger(__name__)


class Memory:
    """What notes, records, knowledge and conversations are each built on."""

    def __init__(self, folder: Path, loader: ModelLoader) -> None:
        self.store = Store(folder)
        self.loader = loader
        # Each collection's model and version when it last had no pending vectors, since counting reads every item.
        self._complete_at: dict[str, object] = {}
        if not vectors_are_allowed():
            with contextlib.suppress(StoreError):  # A store that cannot be written to can still be read.
                self._erase_vectors()

    @cached_property
    def recall(self) -> "Recall":
        """The search engine. It is made on first use, since it needs numpy."""
        return recall.Recall(self.loader)

    def drop_cached_vectors(self) -> None:
        """Let go of the engine, and so of its copies of the vectors. The next search reads them again."""
        vars(self).pop("recall", None)

    def query(self, text: str, collection: str) -> "RecallQuery":
        """Prepare a search of a collection. Call it before a transaction is opened."""
        if len(text) > 2 * _END_CHARS:  # What is asked stands before or after what was pasted.
            text = f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"
        query = self.recall.query(text)
        if query.model and self.loader.waits:
            self.catch_up(collection, _CATCH_UP_SECONDS)
        return query

    def pending_vectors(self, collection: str) -> int:
        """How many of the collection's items have no vector yet."""
        return self._count_pending(collection, memory_fingerprint() or "") if vectors_are_allowed() else 0

    def catch_up(self, collection: str, seconds: float) -> None:
        """Spend about this long on the collection's pending vectors. A failure is only logged: the text is safe."""
        deadline = time.monotonic() + seconds
        try:
            model = self.loader()
            if model and self._count_pending(collection, model.fingerprint):
                fill_vectors(self.store, model, should_stop=lambda: time.monotonic() > deadline, only=collection)
        except VectrError as error:
            log.info("Vectors could not be added: %s", error)

    def _count_pending(self, collection: str, fingerprint: str) -> int:
        with self.store.reading() as stored:
            items = stored.collection(collection)
            state = fingerprint, items.version
            if self._complete_at.get(collection) == state:
                return 0
            pending = count_pending_vectors(stored.db, fingerprint, items.id)
            if not pending:
                self._complete_at[collection] = state
            return pending

    def _erase_vectors(self) -> None:
        with self.store.reading() as stored:
            if stored.db.execute("SELECT 1 FROM vectors").fetchone() is None:
                return
        with self.store.writing() as stored:
            stored.db.execute("DELETE FROM vectors")
            stored.ask_for_scrub()
