"""Vectors by the hash of their text, shared by all of a user's workspaces that use one model."""

import hashlib
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import numpy as np
from filelock import FileLock

from .. import database
from ..database import LISTED, listed
from ..workspace import cache_root, make_folder

_SCHEMA = "CREATE TABLE vectors (text_hash BLOB PRIMARY KEY, vector BLOB NOT NULL)"
# Apart from the vectors, so that noting a use rewrites no large row.
_USES = "CREATE TABLE IF NOT EXISTS uses (vector INTEGER PRIMARY KEY, day INTEGER NOT NULL)"
HASH_BYTES = 16

T = TypeVar("T")


def text_hash(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:HASH_BYTES]


def pack(vector: np.ndarray) -> bytes:
    return vector.astype("<f2").tobytes()


def unpack(blobs: list[bytes]) -> np.ndarray:
    """One float32 row for each of at least one packed vector."""
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1).astype(np.float32)


def are_unit_vectors(blobs: list[bytes]) -> bool:
    return len(set(map(len, blobs))) == 1 and not len(blobs[0]) % 2 and bool(is_unit(unpack(blobs)).all())


def is_unit(rows: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.abs(np.einsum("ij,ij->i", rows, rows) - 1) < 0.01


def cache_files() -> list[Path]:
    return sorted(cache_root().glob("vectors/*.sqlite"))


def counts_by_day(file: Path) -> dict[int, int] | None:
    """How many vectors were last used on each day. None if the cache is damaged."""
    query = "SELECT coalesce(day, 0), count(*) FROM vectors LEFT JOIN uses ON uses.vector = vectors.rowid GROUP BY 1"
    try:
        with closing(database.connect(file)) as db:
            db.execute(_USES)
            return dict(db.execute(query)) if database.is_intact(db) else None
    except Exception as error:
        if database.is_damage(error):
            return None
        raise


class VectorCache:
    """A damaged one is replaced by an empty one. Indexes keep their own copies of the vectors that they use."""

    _db: sqlite3.Connection

    def __init__(self, model_fingerprint: str) -> None:
        self.path = cache_root() / "vectors" / f"{model_fingerprint}.sqlite"
        self.was_renewed = False
        self._identity: list[int] = []
        self._is_open = False
        self._mending(lambda: None)

    def close(self) -> None:
        self._is_open = False
        if hasattr(self, "_db"):
            self._db.close()

    def renew(self) -> None:
        """Start empty, unless another process has just done so."""
        with self._turn():
            if database.identity(self.path)[-1:] == self._identity[-1:]:
                self.path.unlink(missing_ok=True)
        self.was_renewed = True
        self._open()

    def _turn(self) -> FileLock:
        return FileLock(make_folder(self.path.parent) / "opening.lock")

    def _open(self) -> None:
        with self._turn():
            self.close()
            if not self.path.exists():  # A log that has outlived its database would be played into the new one.
                for file in database.files_of(self.path):
                    file.unlink(missing_ok=True)
            database.create(self.path, _SCHEMA)
            try:
                self._db = database.connect(self.path)
                self._db.execute(_USES)
                self._is_open = True
            finally:
                self._identity = database.identity(self.path)

    def _mending(self, action: Callable[[], T]) -> T:
        try:
            if not self._is_open:
                self._open()
            elif database.identity(self.path) != self._identity:
                self.renew()
            return action()
        except Exception as error:
            if not database.is_damage(error):
                raise
        self.renew()
        return action()

    def get(self, hashes: Collection[bytes]) -> dict[bytes, bytes]:
        return self._mending(lambda: self._get(hashes))

    def _get(self, hashes: Collection[bytes]) -> dict[bytes, bytes]:
        query = """SELECT text_hash, vectors.vector, vectors.rowid, day FROM vectors
            LEFT JOIN uses ON uses.vector = vectors.rowid WHERE text_hash = ?"""
        with database.snapshot(self._db):
            rows, today = [row for each in hashes for row in self._db.execute(query, (each,))], _today()
        if unnoted := [row[2] for row in rows if row[3] != today]:
            with database.transaction(self._db):
                self._db.execute("REPLACE INTO uses SELECT value, ? FROM json_each(?)", (today, listed(unnoted)))
        # A garbled row is as good as absent, and `put` then replaces it.
        if rows and not are_unit_vectors([row[1] for row in rows]):
            rows = [row for row in rows if isinstance(row[1], bytes) and row[1] and are_unit_vectors([row[1]])]
        return {row[0]: row[1] for row in rows}

    def put(self, vectors: Mapping[bytes, bytes] | Callable[[], Iterable[tuple[bytes, bytes]]]) -> int:
        """All or none. Returns how many were new."""
        return self._mending(lambda: self._put(vectors.items() if isinstance(vectors, Mapping) else vectors()))

    def _put(self, rows: Iterable[tuple[bytes, bytes]]) -> int:
        with database.transaction(self._db):
            last = self._db.execute("SELECT coalesce(max(rowid), 0) FROM vectors").fetchone()[0]
            self._db.executemany("INSERT INTO vectors VALUES (?1, ?2) ON CONFLICT DO UPDATE SET vector = ?2", rows)
            return self._db.execute(
                "REPLACE INTO uses SELECT rowid, ? FROM vectors WHERE rowid > ?", (_today(), last)
            ).rowcount

    def drop_least_used(self, count: int) -> None:
        with database.transaction(self._db):
            query = "SELECT v.rowid FROM vectors v LEFT JOIN uses ON uses.vector = v.rowid ORDER BY day, 1 LIMIT ?"
            dropped = listed(row for (row,) in self._db.execute(query, (count,)))
            self._db.execute(f"DELETE FROM vectors WHERE rowid IN {LISTED}", (dropped,))
            self._db.execute(f"DELETE FROM uses WHERE vector IN {LISTED}", (dropped,))
            # VACUUM may number the rows anew, so the days are carried over by hash.
            self._db.execute(
                "CREATE TEMP TABLE days AS SELECT text_hash, day FROM vectors v JOIN uses ON uses.vector = v.rowid"
            )
        self._db.executescript(
            """VACUUM; BEGIN; DELETE FROM uses;
            INSERT INTO uses SELECT vectors.rowid, day FROM days JOIN vectors USING (text_hash);
            DROP TABLE days; COMMIT; PRAGMA wal_checkpoint(TRUNCATE)"""
        )


def _today() -> int:
    return int(time.time() // 86_400)
