"""Which model the catalog's vectors come from. Nothing else in the index depends on the model."""

from sqlite3 import Connection

from ..database import transaction
from ..workspace import usefulness
from .folder import IndexFolder


def stored_fingerprint(db: Connection) -> str | None:
    """The fingerprint of the model that made the catalog's vectors, if one has made any."""
    return db.execute("SELECT model_fingerprint FROM run").fetchone()[0]


def drop_other_models_vectors(db: Connection, index: IndexFolder) -> None:
    """Discard the vectors unless the index's present model could have made them.

    A model that is not built has no fingerprint yet, and is judged by how it was chosen.
    """
    stored_key, stored = db.execute("SELECT model_key, model_fingerprint FROM run").fetchone()
    if stored is None:
        return
    fingerprint = index.model.fingerprint()
    if fingerprint == stored or (fingerprint is None and stored_key == index.model.key):
        return
    bases = list(index.path.glob("shard-*/*.hnsw"))
    switch_model(db, index.model.key, fingerprint)
    for base in bases:
        base.unlink(missing_ok=True)


def switch_model(db: Connection, key: str, fingerprint: str | None) -> None:
    """Record the model that vectors come from now, and make any other model's vectors pending again."""
    if stored_fingerprint(db) == fingerprint:
        return
    with transaction(db):
        former = stored_fingerprint(db)
        db.execute("UPDATE run SET model_key = ?, model_fingerprint = ?", (key, fingerprint))
        if former in (None, fingerprint):
            return
        db.execute("DELETE FROM vectors")
        db.execute(
            """UPDATE shards SET base_upto = 0, base_size = 0, base_dead = 0, base_checksum = NULL, base_sum = NULL,
            vector_generation = vector_generation + 1"""
        )
        files = db.execute("SELECT id, path FROM files WHERE wanted_vectors > 0 AND vector_order IS NULL").fetchall()
        db.executemany(
            "UPDATE files SET vector_order = ? WHERE id = ?", [(usefulness(path), file) for file, path in files]
        )
