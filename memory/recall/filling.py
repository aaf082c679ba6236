"""Giving items their vectors, which may be long after they were saved."""

from collections.abc import Callable
from sqlite3 import Connection
from typing import TYPE_CHECKING

from ..store import Collection, Item, Store

if TYPE_CHECKING:
    import numpy as np

    from .meaning import Meaning

_BATCH = 32
_BATCH_CHARS = 6_000


def vectors_owed(db: Connection, fingerprint: str, collection: int | None = None) -> int:
    """It needs no key."""
    query = """SELECT total(size - (SELECT count(*) FROM vectors WHERE model = ?1 AND collection = collections.id))
        FROM collections WHERE searchable AND (?2 IS NULL OR id = ?2)"""
    return int(db.execute(query, (fingerprint, collection)).fetchone()[0])


def put_vector(collection: Collection, item: Item, fingerprint: str, vector: "np.ndarray") -> None:
    from ...pipeline.embedding import pack

    row = collection.id, item.id, fingerprint, collection.seal.close(pack(vector))
    collection.db.execute("REPLACE INTO vectors VALUES (NULL, ?, ?, ?, ?)", row)


def fill_vectors(
    store: Store, meaning: "Meaning", should_stop: Callable[[], bool] = lambda: False, only: str | None = None
) -> None:
    """Newest first, in all collections or `only` one. No lock is held while the model runs."""
    fingerprint = meaning.fingerprint
    with store.reading() as stored:
        names = [only] if only else stored.collection_names()
    for name in names:
        with store.reading() as stored:
            collection = stored.collection(name).id
            # The limit ends the scan at once when, as usual, only the newest are owed.
            query = """SELECT id FROM items WHERE collection = ?
                AND NOT EXISTS (SELECT 1 FROM vectors WHERE item = items.id AND model = ?)
                ORDER BY created DESC LIMIT ?"""
            rows = stored.db.execute(query, (collection, fingerprint, vectors_owed(stored.db, fingerprint, collection)))
            owed = sorted(each for (each,) in rows)
        while owed:
            with store.reading() as stored:
                items = _within_a_batch(stored.collection(name).load(reversed(owed[-_BATCH:])))
            del owed[owed.index(items[-1].id, -_BATCH) if items else -_BATCH :]
            if items:
                _embed(store, name, meaning, items)
            if should_stop():
                return


def _within_a_batch(items: list[Item]) -> list[Item]:
    while len(items) > 1 and sum(min(len(item.searched), 2_000) for item in items) > _BATCH_CHARS:
        items.pop()
    return items


def _embed(store: Store, name: str, meaning: "Meaning", items: list[Item]) -> None:
    vectors = meaning.embed_documents([item.searched for item in items])
    with store.writing(durable=False) as stored:
        collection = stored.collection(name)
        texts_now = {item.id: item.searched for item in collection.load(item.id for item in items)}
        for item, vector in zip(items, vectors, strict=True):
            if texts_now.get(item.id) == item.searched:
                put_vector(collection, item, meaning.fingerprint, vector)
