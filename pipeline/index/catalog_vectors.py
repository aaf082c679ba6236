"""The catalog's vectors: which are pending, which model made them, and which of them each shard's base holds."""

import functools
import importlib.util
import json
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby, islice
from operator import itemgetter
from sqlite3 import Connection
from typing import NamedTuple

from ..database import LISTED, listed, transaction
from ..languages import file_priority
from .catalog_files import PublishedFiles, TextCache, file_of, id_range

_ROWS_AT_ONCE = 1_000
_DISCARD_BASE = """UPDATE shards SET base_upto = 0, base_size = 0, base_dead = 0, base_checksum = NULL, base_sum = NULL,
    vector_generation = vector_generation + 1"""


class EmbeddablePassage(NamedTuple):
    """One or more chunks that share a vector, with what its embedded text is made from."""

    id: int
    content_key: int
    shard: int
    path: str
    symbols: list[str]
    lines: list[str]


class BaseRecord(NamedTuple):
    """The record of a shard's base."""

    # It holds the vectors with sequence numbers up to this. Later ones are the shard's tail.
    upto: int
    size: int
    # None if the shard has no base.
    checksum: str | None
    # The sum of its vectors, as float32.
    total: bytes | None


NO_BASE = BaseRecord(upto=0, size=0, checksum=None, total=None)


class VectorPage(NamedTuple):
    """Some of a shard's vectors, in the order of their coming, with the sequence number and chunk id of each."""

    numbers: list[int]
    chunks: list[int]
    vectors: list[bytes]


@functools.cache
def has_hnswlib() -> bool:
    """Whether hnswlib is installed. It needs a compiler, so on Windows it is an extra."""
    return importlib.util.find_spec("hnswlib") is not None


class StoredVectors:
    """The queries behind `Catalog.vectors`. A vector is a blob, as `embedding.pack` makes it."""

    def __init__(self, db: Connection, files: PublishedFiles) -> None:
        self._db = db
        self._files = files

    # The model. Nothing else in the index depends on it.

    def fingerprint(self) -> str | None:
        """The fingerprint of the model that made the vectors. None until one has made any."""
        return self._db.execute("SELECT model_fingerprint FROM run").fetchone()[0]

    def model_key(self) -> str | None:
        """How that model was chosen."""
        return self._db.execute("SELECT model_key FROM run").fetchone()[0]

    def switch_model(self, key: str, fingerprint: str | None) -> None:
        """Record the model that vectors come from now, and make any other model's vectors pending again."""
        if self.fingerprint() == fingerprint:
            return
        with transaction(self._db):
            former = self.fingerprint()
            self._db.execute("UPDATE run SET model_key = ?, model_fingerprint = ?", (key, fingerprint))
            if former in (None, fingerprint):
                return
            self._db.execute("DELETE FROM vectors")
            self._db.execute(_DISCARD_BASE)
            done = self._db.execute("SELECT id, path FROM files WHERE wanted_vectors > 0 AND vector_order IS NULL")
            orders = [(file_priority(path), file) for file, path in done]
            self._db.executemany("UPDATE files SET vector_order = ? WHERE id = ?", orders)

    # Pending vectors.

    def has_pending(self) -> bool:
        return self._db.execute("SELECT 1 FROM files WHERE vector_order IS NOT NULL").fetchone() is not None

    def next_batch(
        self, chunks: int, taken: Collection[int] = (), from_the_end: bool = False
    ) -> tuple[list[int], int | None]:
        """The most useful files that lack vectors, about `chunks` chunks' worth, and the `VectorOrder` they share."""
        direction = "DESC" if from_the_end else "ASC"
        rows = self._db.execute(
            f"""SELECT id, wanted_vectors, vector_order FROM files WHERE vector_order IS NOT NULL AND id NOT IN {LISTED}
            ORDER BY vector_order {direction}, id {direction} LIMIT ?""",
            (listed(taken), chunks),
        ).fetchall()
        first_order = rows[0][2] if rows else None
        batch = []
        for file, wanted, order in rows:
            if chunks <= 0 or order != first_order:
                break
            batch.append(file)
            chunks -= wanted
        return batch, first_order

    def pending_passages(self, files: list[int], limit: int) -> list[EmbeddablePassage]:
        """The passages of these files that have no vector yet."""
        lacking = self._passages(files, "NOT EXISTS (SELECT 1 FROM vectors WHERE chunk = passage)")
        return list(islice(lacking, limit))

    def _passages(self, files: list[int], condition: str) -> Iterator[EmbeddablePassage]:
        files_query = f"SELECT id, path, shard FROM files WHERE id IN {LISTED} AND wanted_vectors > 0"
        chunks_query = f"""SELECT passage, content_key, symbol, first, last FROM chunks
            WHERE id BETWEEN ? AND ? AND {condition} ORDER BY first, last"""
        for file, path, shard in self._db.execute(files_query, (listed(files),)).fetchall():
            lines = self._files.text(file).split("\n")
            rows = self._db.execute(chunks_query, id_range(file)).fetchall()
            for (passage, content_key), members in groupby(rows, key=itemgetter(0, 1)):
                _, _, symbols, firsts, lasts = zip(*members, strict=True)
                yield EmbeddablePassage(
                    passage, content_key, shard, path, list(symbols), lines[firsts[0] - 1 : lasts[-1]]
                )

    def add(
        self, vectors: Iterable[tuple[EmbeddablePassage, bytes]], files: list[int], fingerprint: str, computed: int
    ) -> None:
        """Store vectors, and clear those of `files` that now have all of theirs. `computed` is how many were new.

        Nothing is stored if the model has changed meanwhile, nor for a passage that has been edited.
        """
        rows = [(each.shard, vector, each.id, each.content_key, file_of(each.id)) for each, vector in vectors]
        with transaction(self._db):
            if self.fingerprint() != fingerprint:
                return
            self._db.executemany(
                """INSERT OR IGNORE INTO vectors (shard, chunk, vector) SELECT ?, id, ? FROM chunks
                WHERE id = ? AND passage = id AND content_key = ?
                    AND (SELECT wanted_vectors FROM files WHERE id = ?) > 0""",
                rows,
            )
            self._db.executemany(
                """UPDATE files SET vector_order = NULL
                WHERE id = ? AND wanted_vectors = (SELECT count(*) FROM vectors WHERE chunk BETWEEN ? AND ?)""",
                [(file, *id_range(file)) for file in files],
            )
            self._db.execute("UPDATE run SET vectors_computed = vectors_computed + ?", (computed,))

    # Reading vectors. Each comes after the id of its passage, which is that of the passage's first chunk.

    def all(self) -> list[tuple[int, bytes]]:
        return self._db.execute("SELECT chunk, vector FROM vectors").fetchall()

    def of_chunks(self, chunks: Iterable[int]) -> list[tuple[int, bytes]]:
        """The vector of each chunk's passage, after the chunk's own id."""
        query = f"SELECT id, vector FROM chunks CROSS JOIN vectors ON chunk = passage WHERE id IN {LISTED}"
        return self._db.execute(query, (listed(chunks),)).fetchall()

    def of_files(self, files: Iterable[int]) -> list[tuple[int, bytes]]:
        query = "SELECT chunk, vector FROM vectors WHERE chunk BETWEEN ? AND ?"
        return [row for file in files for row in self._db.execute(query, id_range(file))]

    def with_passages(self) -> Iterator[tuple[EmbeddablePassage, bytes]]:
        """Every vector after its passage, in order of path."""
        for (file,) in self._db.execute("SELECT id FROM files WHERE wanted_vectors > 0 ORDER BY path").fetchall():
            vectors = dict(self.of_files([file]))
            for passage in self._passages([file], "TRUE"):
                if passage.id in vectors:
                    yield passage, vectors[passage.id]

    def chunk_texts(self) -> list[str]:
        """The whole text of each chunk that has or shares a vector, in order of id."""
        query = "SELECT id, first, last FROM chunks JOIN vectors ON chunk = passage ORDER BY id"
        rows = self._db.execute(query).fetchall()
        texts = TextCache(self._files)
        return [texts.text(file_of(chunk), first, last) for chunk, first, last in rows]

    def files_in(self, language: str | None) -> list[int]:
        """The files of a language that get vectors."""
        return self._numbers("SELECT json_group_array(id) FROM files WHERE wanted_vectors AND language = ?", language)

    def _numbers(self, query: str, *values: object) -> list[int]:
        """Read a query's one JSON array. With a row for each number, Python's lock would change hands for each."""
        return json.loads(self._db.execute(query, values).fetchone()[0])

    # Shards. A vector's sequence number says when it was added.

    def generations(self) -> dict[int, int]:
        """Each shard's vector generation, which grows with every change to its vectors or its base."""
        return dict(self._db.execute("SELECT id, vector_generation FROM shards WHERE id >= 0"))

    def shard_size(self, shard: int) -> tuple[int, int]:
        """How many vectors a shard has, and by how many that exceeds its base."""
        return self._db.execute("SELECT vectors, vectors - base_size FROM shards WHERE id = ?", (shard,)).fetchone()

    def sequence_numbers(self, shard: int, after: int) -> list[int]:
        return self._numbers("SELECT json_group_array(seq) FROM vectors WHERE shard = ? AND seq > ?", shard, after)

    def last_sequence_number(self, shard: int) -> int:
        return self._db.execute("SELECT coalesce(max(seq), 0) FROM vectors WHERE shard = ?", (shard,)).fetchone()[0]

    def pages(self, shard: int, after: int, upto: int) -> Iterator[VectorPage]:
        """A shard's vectors between two sequence numbers, a page at a time. No read lasts between pages."""
        query = "SELECT seq, chunk, vector FROM vectors WHERE shard = ? AND seq > ? AND seq <= ? ORDER BY seq LIMIT ?"
        while rows := self._db.execute(query, (shard, after, upto, _ROWS_AT_ONCE)).fetchall():
            yield VectorPage(*map(list, zip(*rows, strict=True)))
            after = rows[-1][0]

    # Bases.

    def base(self, shard: int) -> BaseRecord:
        query = "SELECT base_upto, base_size, base_checksum, base_sum FROM shards WHERE id = ?"
        return BaseRecord(*self._db.execute(query, (shard,)).fetchone())

    def shards_needing_a_base(self) -> list[int]:
        """The shards with over 1,000 vectors and no base, or whose tail and dead rows pass a quarter of the base.

        Waiting that long keeps the total work linear. Without hnswlib no shard gets a base.
        """
        if not has_hnswlib():
            return []
        query = """SELECT id FROM shards WHERE CASE WHEN base_size = 0 THEN vectors > 1000
            ELSE (vectors - base_size + 2 * base_dead) * 4 > base_size END"""
        return [shard for (shard,) in self._db.execute(query)]

    def set_base(self, shard: int, base: BaseRecord, fingerprint: str | None) -> bool:
        """Record a shard's new base. False if the model has changed while it was built."""
        with transaction(self._db):
            if self.fingerprint() != fingerprint:
                return False
            self._db.execute(
                """UPDATE shards SET base_upto = :upto, base_size = :size, base_checksum = :checksum, base_sum = :total,
                base_dead = :size - (SELECT count(*) FROM vectors WHERE shard = :shard AND seq <= :upto),
                vector_generation = vector_generation + 1 WHERE id = :shard""",
                {"shard": shard, **base._asdict()},
            )
        return True

    def discard_base(self, shard: int, checksum: str) -> bool:
        """Make a base's vectors count as tail again. False if it was no longer the shard's base."""
        with transaction(self._db):
            cursor = self._db.execute(f"{_DISCARD_BASE} WHERE id = ? AND base_checksum = ?", (shard, checksum))
        return cursor.rowcount > 0
