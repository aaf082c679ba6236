"""The second tier's job: give chunks their vectors, from the cache where it has them."""

from collections.abc import Callable, Iterator
from functools import cached_property
from sqlite3 import Connection
from typing import NamedTuple

from ..database import LISTED, listed, snapshot, transaction
from ..embedding import Backend, Manifest, ModelFolder, VectorCache, pack, text_hash
from .chunk_ids import file_of, id_range
from .contents import published_text
from .notices import note_repair
from .vector_model import stored_fingerprint, switch_model

# More than the model's 64 tokens can take, so the cut that counts is the tokenizer's.
_HEAD_CHARS = 480
_MOST_CHUNKS = 2_048
# Of those that the cache lacks. The rest wait for the next job, so that a kill loses little.
_MOST_COMPUTED = 192


class _Wanted(NamedTuple):
    chunk: int
    content_key: int
    shard: int
    head: str
    key: bytes


class Batch(NamedTuple):
    files: list[int]
    wanted: list[_Wanted]
    cached: dict[bytes, bytes]
    # The texts to embed, by their hashes.
    missing: dict[bytes, str]


def chunk_head(path: str, symbol: str, lines: list[str]) -> str:
    """What is embedded for a chunk. Words cover the rest of it."""
    body = " ".join("\n".join(lines)[: 8 * _HEAD_CHARS].split())
    return f"{path} {symbol}".rstrip() + "\n" + body[:_HEAD_CHARS]


class VectorFiller:
    def __init__(self, model: ModelFolder, manifest: Manifest) -> None:
        self._model = model
        self.fingerprint = manifest.fingerprint
        self._cache = VectorCache(manifest.fingerprint)

    @cached_property
    def _embedder(self) -> Backend:
        return self._model.load(in_bulk=True)

    def fill(self, db: Connection, files: list[int], should_yield: Callable[[], bool] = lambda: False) -> None:
        """Holds no lock while the model runs. Whatever it does not finish stays owed."""
        batch, computed = self.gather(db, files), {}
        keys = list(batch.missing)
        try:
            for positions, rows in self._embedder.batches(list(batch.missing.values())) if keys else ():
                computed |= {keys[position]: pack(row) for position, row in zip(positions, rows, strict=True)}
                if should_yield():
                    break
        finally:
            self.publish(db, batch, computed)

    def gather(self, db: Connection, files: list[int]) -> Batch:
        switch_model(db, self._model.key, self.fingerprint)
        with snapshot(db):
            wanted = _chunks(db, files, "NOT EXISTS (SELECT 1 FROM vectors WHERE chunk = chunks.id)", _MOST_CHUNKS)
        cached = self._cache.get({each.key for each in wanted})
        missing = [(each.key, each.head) for each in wanted if each.key not in cached]
        return Batch(files, wanted, cached, dict(missing[:_MOST_COMPUTED]))

    def publish(self, db: Connection, batch: Batch, computed: dict[bytes, bytes]) -> None:
        if computed:
            self._cache.put(computed)
        if self._cache.was_renewed:
            self._cache.was_renewed = False
            note_repair(db, "vector cache")
        vectors = batch.cached | computed
        ready = [each for each in batch.wanted if each.key in vectors]
        with transaction(db):
            if stored_fingerprint(db) != self.fingerprint:
                return
            # A chunk that was edited meanwhile has another content key, and gets nothing.
            db.executemany(
                """INSERT OR IGNORE INTO vectors (shard, chunk, vector) SELECT ?, id, ? FROM chunks
                WHERE id = ? AND content_key = ? AND (SELECT wanted_vectors FROM files WHERE id = ?) > 0""",
                [(each.shard, vectors[each.key], each.chunk, each.content_key, file_of(each.chunk)) for each in ready],
            )
            db.executemany(
                """UPDATE files SET vector_order = NULL
                WHERE id = ? AND wanted_vectors = (SELECT count(*) FROM vectors WHERE chunk BETWEEN ? AND ?)""",
                [(file, *id_range(file)) for file in batch.files],
            )
            db.execute("UPDATE run SET vectors_computed = vectors_computed + ?", (len(computed),))


def published_vectors(db: Connection) -> Iterator[tuple[bytes, bytes]]:
    """Each with the hash of its text."""
    for (file,) in db.execute("SELECT id FROM files WHERE wanted_vectors > 0 ORDER BY path").fetchall():
        vectors = dict(db.execute("SELECT chunk, vector FROM vectors WHERE chunk BETWEEN ? AND ?", id_range(file)))
        yield from (
            (each.key, vectors[each.chunk]) for each in _chunks(db, [file], "1", 2**24) if each.chunk in vectors
        )


def _chunks(db: Connection, files: list[int], condition: str, most: int) -> list[_Wanted]:
    wanted: list[_Wanted] = []
    query = f"SELECT id, path, shard FROM files WHERE id IN {LISTED} AND wanted_vectors > 0"
    for file, path, shard in db.execute(query, (listed(files),)).fetchall():
        lines = published_text(db, file).split("\n") if len(wanted) < most else []
        for chunk, key, symbol, first, last in db.execute(
            f"SELECT id, content_key, symbol, first, last FROM chunks WHERE id BETWEEN ? AND ? AND {condition} LIMIT ?",
            (*id_range(file), most - len(wanted)),
        ):
            head = chunk_head(path, symbol, lines[first - 1 : last])
            wanted.append(_Wanted(chunk, key, shard, head, text_hash(head)))
    return wanted
