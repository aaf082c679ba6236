"""The second tier's job: give chunks their vectors, from the cache where it has them."""

from collections.abc import Callable
from functools import cached_property
from sqlite3 import Connection
from typing import NamedTuple

from ..database import snapshot, transaction
from ..embedding.cache import VectorCache, pack, text_hash
from ..embedding.model_folder import Backend, Manifest, ModelFolder
from .chunk_ids import file_of, id_range
from .contents import published_text

# More than the model's 64 tokens can take, so the cut that counts is the tokenizer's.
_HEAD_CHARS = 480
_MOST_CHUNKS = 512


class _Wanted(NamedTuple):
    chunk: int
    content_key: int
    shard: int
    head: str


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
        self._drop_other_models_vectors(db)
        wanted = _wanted_vectors(db, files)
        heads = {text_hash(each.head): each.head for each in wanted}
        vectors = self._cache.get(heads)
        missing = [key for key in heads if key not in vectors]
        computed = {}
        if missing:
            for positions, rows in self._embedder.batches([heads[key] for key in missing]):
                computed |= {missing[position]: pack(row) for position, row in zip(positions, rows, strict=True)}
                if should_yield():
                    break
            self._cache.put(computed)
            vectors |= computed
        ready = [(each, vectors[key]) for each in wanted if (key := text_hash(each.head)) in vectors]
        _publish(db, files, ready, len(computed))

    def _drop_other_models_vectors(self, db: Connection) -> None:
        """A model that was built again under its old name may have other weights."""
        if db.execute("SELECT model_fingerprint FROM run").fetchone()[0] == self.fingerprint:
            return
        with transaction(db):
            update = "UPDATE run SET model_fingerprint = ?1 WHERE model_fingerprint IS NOT ?1"
            if db.execute(update, (self.fingerprint,)).rowcount and db.execute("DELETE FROM vectors").rowcount:
                db.execute("UPDATE files SET vector_order = coalesce(vector_order, 1) WHERE wanted_vectors > 0")


def _wanted_vectors(db: Connection, files: list[int]) -> list[_Wanted]:
    wanted: list[_Wanted] = []
    with snapshot(db):
        for file in files:
            row = db.execute("SELECT path, shard FROM files WHERE id = ? AND wanted_vectors > 0", (file,)).fetchone()
            if row is None:
                continue
            path, shard = row
            lines = published_text(db, file).split("\n")
            for chunk, key, symbol, first, last in db.execute(
                """SELECT id, content_key, symbol, first, last FROM chunks WHERE id BETWEEN ? AND ?
                AND NOT EXISTS (SELECT 1 FROM vectors WHERE chunk = chunks.id) LIMIT ?""",
                (*id_range(file), _MOST_CHUNKS - len(wanted)),
            ):
                wanted.append(_Wanted(chunk, key, shard, chunk_head(path, symbol, lines[first - 1 : last])))
    return wanted


def _publish(db: Connection, files: list[int], ready: list[tuple[_Wanted, bytes]], computed: int) -> None:
    with transaction(db):
        # A chunk that was edited meanwhile has another content key, and gets nothing.
        db.executemany(
            """INSERT OR IGNORE INTO vectors (shard, chunk, vector) SELECT ?, id, ? FROM chunks
            WHERE id = ? AND content_key = ? AND (SELECT wanted_vectors FROM files WHERE id = ?) > 0""",
            [(each.shard, vector, each.chunk, each.content_key, file_of(each.chunk)) for each, vector in ready],
        )
        db.executemany(
            """UPDATE files SET vector_order = NULL
            WHERE id = ? AND wanted_vectors = (SELECT count(*) FROM vectors WHERE chunk BETWEEN ? AND ?)""",
            [(file, *id_range(file)) for file in files],
        )
        db.execute("UPDATE run SET vectors_computed = vectors_computed + ?", (computed,))
