"""The vector cache, and the archives in which its vectors travel between machines.

Vectors are kept by the hash of their text, in one SQLite file for each model, which all of a user's workspaces share.
Everywhere they are stored *packed*: as little-endian float16.
"""

import hashlib
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import IO, TypeVar

import msgspec
import numpy as np
from filelock import FileLock

from .. import database, system
from ..database import LISTED, listed
from ..errors import VectrError
from ..state import cache_root, draft_path, make_cache_folder, remove_file, replace_file
from .model import EmbeddingModel
from .zipped import unzipped

_HASH_BYTES = 16
_CREATE_VECTORS = "CREATE TABLE vectors (text_hash BLOB PRIMARY KEY, vector BLOB NOT NULL)"
# The day of each vector's last use. It is a table of its own, so that recording a use rewrites no large row.
_CREATE_USES = "CREATE TABLE IF NOT EXISTS uses (vector INTEGER PRIMARY KEY, day INTEGER NOT NULL)"

_ARCHIVE_FORMAT = "vectr-vectors-1"
# How an archive of any version begins.
_ARCHIVE_START = b'{"format":"vectr-vectors-'
_DIGEST_BYTES = 32
_ROWS_PER_BLOCK = 4_096

T = TypeVar("T")
# A text's hash and its packed vector.
_HashedVector = tuple[bytes, bytes]


def text_hash(text: str) -> bytes:
    """The key of a text's vector."""
    return hashlib.sha256(text.encode()).digest()[:_HASH_BYTES]


def pack(vector: np.ndarray) -> bytes:
    """A vector as it is stored."""
    return vector.astype("<f2").tobytes()


def unpack(blobs: list[bytes]) -> np.ndarray:
    """Packed vectors as the rows of a float32 matrix. There must be at least one."""
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1).astype(np.float32)


def are_unit_vectors(blobs: list[bytes]) -> bool:
    """Whether these are packed vectors of one width and of unit length, which corrupt data hardly ever is."""
    if len({len(blob) for blob in blobs}) != 1 or len(blobs[0]) % 2:
        return False
    rows = unpack(blobs)
    with np.errstate(all="ignore"):
        squared_lengths = np.einsum("ij,ij->i", rows, rows)
        return bool((np.abs(squared_lengths - 1) < 0.01).all())


class VectorCache:
    """One model's cached vectors.

    A corrupt cache is replaced by an empty one. That loses little, since indexes keep copies of the vectors they use.
    """

    _db: sqlite3.Connection

    def __init__(self, model_fingerprint: str) -> None:
        self.path = cache_root() / "vectors" / f"{model_fingerprint}.sqlite"
        # Set whenever the cache starts empty again. The caller may clear it.
        self.was_renewed = False
        self._identity: list[tuple[int, int]] = []
        self._is_open = False
        self._with_repair(lambda: None)

    def get(self, hashes: Collection[bytes]) -> dict[bytes, bytes]:
        """The cached vectors among these, by hash. They count as used today."""
        return self._with_repair(lambda: self._get(hashes))

    def put(self, vectors: Mapping[bytes, bytes] | Callable[[], Iterable[_HashedVector]]) -> int:
        """Store all the vectors or none, and return how many were new.

        Too many to hold at once can be given as a function that streams them. It is called again after a repair.
        """
        rows = vectors.items if isinstance(vectors, Mapping) else vectors
        return self._with_repair(lambda: self._put(rows()))

    def drop_least_used(self, count: int) -> None:
        """Delete the vectors that have gone unused the longest, and shrink the file."""
        with database.transaction(self._db):
            query = "SELECT v.rowid FROM vectors v LEFT JOIN uses ON uses.vector = v.rowid ORDER BY day, 1 LIMIT ?"
            dropped = listed(rowid for (rowid,) in self._db.execute(query, (count,)))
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

    def renew(self) -> None:
        """Start empty. If another process has just done so, open its new file instead."""
        with self._file_lock():
            is_same_file = database.identity(self.path)[-1:] == self._identity[-1:]
            if is_same_file:
                if not system.CAN_MOVE_OPEN_FILES:
                    self.close()
                remove_file(self.path)
        self.was_renewed = True
        self._open()

    def close(self) -> None:
        self._is_open = False
        if hasattr(self, "_db"):
            self._db.close()

    def _get(self, hashes: Collection[bytes]) -> dict[bytes, bytes]:
        query = """SELECT text_hash, vectors.vector, vectors.rowid, day FROM vectors
            LEFT JOIN uses ON uses.vector = vectors.rowid WHERE text_hash = ?"""
        with database.snapshot(self._db):
            rows = [row for each in hashes for row in self._db.execute(query, (each,))]
        today = _today()
        newly_used = [rowid for _, _, rowid, day in rows if day != today]
        if newly_used:
            with database.transaction(self._db):
                self._db.execute("REPLACE INTO uses SELECT value, ? FROM json_each(?)", (today, listed(newly_used)))
        found = {key: vector for key, vector, _, _ in rows}
        if not found or are_unit_vectors(list(found.values())):
            return found
        # A corrupt row counts as absent, and `put` then replaces it.
        return {key: vector for key, vector in found.items() if _is_valid_vector(vector)}

    def _put(self, rows: Iterable[_HashedVector]) -> int:
        with database.transaction(self._db):
            last_rowid = self._db.execute("SELECT coalesce(max(rowid), 0) FROM vectors").fetchone()[0]
            self._db.executemany("INSERT INTO vectors VALUES (?1, ?2) ON CONFLICT DO UPDATE SET vector = ?2", rows)
            mark_new = "REPLACE INTO uses SELECT rowid, ? FROM vectors WHERE rowid > ?"
            return self._db.execute(mark_new, (_today(), last_rowid)).rowcount

    def _with_repair(self, action: Callable[[], T]) -> T:
        """Run an action on the file that is at the cache's path now. If that is corrupt, start empty and try again."""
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

    def _open(self) -> None:
        with self._file_lock():
            self.close()
            if not self.path.exists():  # A log that has outlived its database would be played into the new one.
                for file in database.files_of(self.path):
                    file.unlink(missing_ok=True)
            database.create(self.path, _CREATE_VECTORS)
            try:
                self._db = database.connect(self.path)
                self._db.execute(_CREATE_USES)
                self._is_open = True
            finally:
                self._identity = database.identity(self.path)

    def _file_lock(self) -> FileLock:
        """Held while a cache file is created, opened or deleted."""
        return FileLock(make_cache_folder(self.path.parent) / "opening.lock")


def cache_files() -> list[Path]:
    """The files of all models' caches. Each is named for its model's fingerprint."""
    return sorted(cache_root().glob("vectors/*.sqlite"))


def counts_by_day(file: Path) -> dict[int, int] | None:
    """How many of a cache's vectors were last used on each day. None if the cache is corrupt."""
    query = "SELECT coalesce(day, 0), count(*) FROM vectors LEFT JOIN uses ON uses.vector = vectors.rowid GROUP BY 1"
    try:
        with closing(database.connect(file)) as db:
            db.execute(_CREATE_USES)
            return dict(db.execute(query)) if database.is_intact(db) else None
    except Exception as error:
        if database.is_damage(error):
            return None
        raise


def _is_valid_vector(value: object) -> bool:
    return isinstance(value, bytes) and len(value) > 0 and are_unit_vectors([value])


def _today() -> int:
    return int(time.time() // 86_400)


class _ArchiveHeader(msgspec.Struct):
    """An archive is this as a line of JSON, then rows of text hash and packed vector, then the SHA-256 of all that."""

    format: str
    fingerprint: str
    vector_bytes: int


def write_archive(target: Path, fingerprint: str, rows: Iterable[_HashedVector]) -> int:
    """Write one model's vectors to an archive, atomically, and return how many there were. Duplicates are dropped."""
    draft = draft_path(target)
    digest = hashlib.sha256()
    written: set[bytes] = set()
    try:
        with draft.open("wb") as file:
            for key, vector in rows:
                if key in written:
                    continue
                data = key + vector
                if not written:
                    header = _ArchiveHeader(_ARCHIVE_FORMAT, fingerprint, vector_bytes=len(vector))
                    data = msgspec.json.encode(header) + b"\n" + data
                written.add(key)
                digest.update(data)
                file.write(data)
            file.write(digest.digest())
        if not written:
            raise VectrError("The index has no vectors yet. Run `vectr index` first.")
        replace_file(draft, target)
    finally:
        draft.unlink(missing_ok=True)
    return len(written)


def read_archive(file: IO[bytes], model: EmbeddingModel) -> tuple[int, int]:
    """Put an archive's vectors into the cache. Returns how many it holds, and how many were new.

    It may be inside a zip. One that is corrupt, or from another model, raises VectrError and changes nothing.
    """
    with unzipped(file, _ARCHIVE_START) as content:
        return _import_vectors(_ArchiveReader(content), model)


def _import_vectors(archive: "_ArchiveReader", model: EmbeddingModel) -> tuple[int, int]:
    if not archive.is_valid():
        raise VectrError("it is cut short, or was altered")
    model.prepare()
    theirs = archive.header.fingerprint
    ours = model.fingerprint()
    if theirs != ours:
        raise VectrError(f"it is from another model ({theirs[:40]}; {model.name} here is {ours})")
    with closing(VectorCache(theirs)) as cache:
        return archive.row_count, cache.put(archive.rows)


class _ArchiveReader:
    """Reads an archive a block at a time, since it may be larger than memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        size = file.seek(0, os.SEEK_END)
        self.header = self._read_header()
        self._rows_start = file.tell()
        self._row_bytes = _HASH_BYTES + self.header.vector_bytes
        self.row_count, self._surplus_bytes = divmod(size - self._rows_start - _DIGEST_BYTES, self._row_bytes)

    def is_valid(self) -> bool:
        """Whether it has whole rows, each with a unit vector, and the right checksum."""
        if self.row_count <= 0 or self._surplus_bytes:
            return False
        self._file.seek(0)
        digest = hashlib.sha256(self._file.read(self._rows_start))
        for block in self._blocks():
            digest.update(block)
            if not are_unit_vectors([vector for _, vector in self._split(block)]):
                return False
        return self._file.read() == digest.digest()

    def rows(self) -> Iterator[_HashedVector]:
        for block in self._blocks():
            yield from self._split(block)

    def _read_header(self) -> _ArchiveHeader:
        self._file.seek(0)
        try:
            header = msgspec.json.decode(self._file.readline(1_000), type=_ArchiveHeader)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise VectrError("it was not written by `vectr cache export`, or is damaged") from None
        if header.format != _ARCHIVE_FORMAT or not 0 < header.vector_bytes <= 2**17:
            raise VectrError("it was written by a newer Vectr, or is damaged")
        return header

    def _blocks(self) -> Iterator[bytes]:
        self._file.seek(self._rows_start)
        for done in range(0, self.row_count, _ROWS_PER_BLOCK):
            yield self._file.read(min(_ROWS_PER_BLOCK, self.row_count - done) * self._row_bytes)

    def _split(self, block: bytes) -> Iterator[_HashedVector]:
        for start in range(0, len(block), self._row_bytes):
            yield block[start : start + _HASH_BYTES], block[start + _HASH_BYTES : start + self._row_bytes]
