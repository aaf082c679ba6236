"""Loading memory's model, and embedding the items that were saved without a vector."""

import logging
import threading
import time
from collections.abc import Callable
from sqlite3 import Connection
from typing import TYPE_CHECKING

from ...pipeline import embedding, settings
from ...pipeline.errors import VectrError
from .. import recall  # Through the package, so that numpy is loaded only with a model.
from ..store import Collection, Item, Store

if TYPE_CHECKING:
    import numpy as np

_MODEL_TOKENS = 512
_RETRY_SECONDS = 10
_BATCH_ITEMS = 32
_BATCH_CHARS = 6_000
# The model reads about this much of a text.
_EMBEDDED_CHARS = 2_000

log = logging.getLogger(__name__)


def vectors_are_allowed() -> bool:
    """Whether the user's settings let memory keep vectors."""
    return not settings.disable_note_vectors()


def memory_fingerprint() -> str | None:
    """The fingerprint of memory's model. None until the model is ready."""
    return embedding.EmbeddingModel.for_memory().fingerprint()


class ModelLoader:
    """Provides memory's model. Call it to get the model, or None while there is none: recall is then lexical only."""

    def __init__(self, waits: bool, downloads: bool = False, gives_back: bool = False) -> None:
        """A command's loader `waits` for the model. A server's does not, and has `load` called in the background.

        A server's also `gives_back` the model's memory while idle. It stays `loaded`, and embedding then waits for it.
        """
        self.waits = waits
        self.loaded: recall.CalibratedModel | None = None
        # Whether anyone has asked for the model yet.
        self.is_wanted = False
        # Why the last try failed.
        self.failure = ""
        self._downloads = downloads
        self._gives_back = gives_back
        self._next_try = 0.0
        self._lock = threading.Lock()

    def __call__(self) -> "recall.CalibratedModel | None":
        self.is_wanted = True
        return self.load() if self.waits else self.loaded

    def wake(self, seconds: float = 0) -> bool:
        """Keep the model in memory, or begin to bring it back. Says if it is there, after waiting at most so long."""
        model = self.loaded
        return model is not None and model.backend.wake(seconds)

    def load(self) -> "recall.CalibratedModel | None":
        """Load the model, unless it is loaded, is not allowed, or failed a moment ago."""
        with self._lock:
            if self.loaded and self.loaded.backend.has_failed:
                self.loaded = None
            try:
                if self.loaded is None and vectors_are_allowed() and time.monotonic() >= self._next_try:
                    self.loaded = self._load_if_ready()
                    self.failure = ""
            except VectrError as error:
                self._next_try = time.monotonic() + _RETRY_SECONDS
                self.failure = str(error)
                log.warning("Memory goes by words alone for now: %s", error)
        return self.loaded

    def _load_if_ready(self) -> "recall.CalibratedModel | None":
        model = embedding.EmbeddingModel.for_memory()
        if model.choice.url or self._downloads:
            model.prepare()
        if model.manifest() is None:
            return None
        load = model.load_on_demand if self._gives_back else model.load
        return recall.CalibratedModel(load(_MODEL_TOKENS))


def count_pending_vectors(db: Connection, fingerprint: str, collection: int | None = None) -> int:
    """How many items lack a vector from this model, in one collection or in all. Asking needs no key."""
    query = """SELECT total(size - (SELECT count(*) FROM vectors WHERE model = ?1 AND collection = collections.id))
        FROM collections WHERE searchable AND (?2 IS NULL OR id = ?2)"""
    return int(db.execute(query, (fingerprint, collection)).fetchone()[0])


def put_vector(collection: Collection, item: Item, fingerprint: str, vector: "np.ndarray") -> None:
    """Store an item's vector from the model with this fingerprint."""
    row = collection.id, item.id, fingerprint, collection.cipher.encrypt(embedding.pack(vector))
    collection.db.execute("REPLACE INTO vectors VALUES (NULL, ?, ?, ?, ?)", row)


def fill_vectors(
    store: Store,
    model: "recall.CalibratedModel",
    should_stop: Callable[[], bool] = lambda: False,
    only: str | None = None,
) -> None:
    """Embed the items that lack a vector, newest first, in all collections or `only` in one.

    No lock is held while the model runs. `should_stop` is asked after each batch.
    """
    with store.reading() as stored:
        names = [only] if only else stored.collection_names()
    for name in names:
        with store.reading() as stored:
            pending = _pending_ids(stored.collection(name), model.fingerprint)
        while pending:
            with store.reading() as stored:
                batch = _cut_to_a_batch(stored.collection(name).load(reversed(pending[-_BATCH_ITEMS:])))
            # The ids of items that were deleted meanwhile are dropped with the batch's.
            if batch:
                del pending[pending.index(batch[-1].id, -_BATCH_ITEMS) :]
                _embed(store, name, model, batch)
            else:
                del pending[-_BATCH_ITEMS:]
            if should_stop():
                return


def _pending_ids(collection: Collection, fingerprint: str) -> list[int]:
    """The ids of the items that lack a vector, in rising order."""
    count = count_pending_vectors(collection.db, fingerprint, collection.id)
    # The limit ends the scan at once when, as usual, only the newest are pending.
    query = """SELECT id FROM items WHERE collection = ?
        AND NOT EXISTS (SELECT 1 FROM vectors WHERE item = items.id AND model = ?)
        ORDER BY created DESC LIMIT ?"""
    return sorted(item_id for (item_id,) in collection.db.execute(query, (collection.id, fingerprint, count)))


def _cut_to_a_batch(items: list[Item]) -> list[Item]:
    while len(items) > 1 and sum(min(len(item.searchable_text), _EMBEDDED_CHARS) for item in items) > _BATCH_CHARS:
        items.pop()
    return items


def _embed(store: Store, name: str, model: "recall.CalibratedModel", items: list[Item]) -> None:
    """Embed items, and store the vectors of those whose text has not changed meanwhile."""
    vectors = model.embed_documents([item.searchable_text for item in items])
    with store.writing(durable=False) as stored:
        collection = stored.collection(name)
        texts_now = {item.id: item.searchable_text for item in collection.load(item.id for item in items)}
        for item, vector in zip(items, vectors, strict=True):
            if texts_now.get(item.id) == item.searchable_text:
                put_vector(collection, item, model.fingerprint, vector)
