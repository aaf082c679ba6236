"""Vectors by the hash of their text, shared by all of a user's workspaces that use one model."""

import hashlib
from collections.abc import Iterable, Mapping

import numpy as np

from .. import database
from ..workspace.state import cache_root, make_folder

_SCHEMA = "CREATE TABLE vectors (text_hash BLOB PRIMARY KEY, vector BLOB NOT NULL)"


def text_hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]


def pack(vector: np.ndarray) -> bytes:
    return vector.astype("<f2").tobytes()


def unpack(blobs: list[bytes]) -> np.ndarray:
    """One float32 row for each of at least one packed vector."""
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1).astype(np.float32)


class VectorCache:
    def __init__(self, model_fingerprint: str) -> None:
        path = make_folder(cache_root() / "vectors") / f"{model_fingerprint}.sqlite"
        database.create(path, _SCHEMA)
        self._db = database.connect(path)

    def get(self, hashes: Iterable[bytes]) -> dict[bytes, bytes]:
        query = "SELECT text_hash, vector FROM vectors WHERE text_hash = ?"
        return dict(row for each in hashes for row in self._db.execute(query, (each,)))

    def put(self, vectors: Mapping[bytes, bytes]) -> None:
        with database.transaction(self._db):
            self._db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())
