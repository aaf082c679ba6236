"""The second tier of the replica: the model for queries, and a copy of each vector shard."""

import heapq
import logging
from contextlib import closing
from sqlite3 import Connection

import numpy as np

from ..database import LISTED, listed
from ..embedding import unpack
from .chunk_ids import file_of, id_range
from .folder import IndexFolder
from .vector_base import DamagedBaseError, discard_base
from .vector_model import stored_fingerprint
from .vector_reader import VectorShard

_MOST_SEARCHED_EXACTLY = 4_000

log = logging.getLogger(__name__)


class VectorReplica:
    def __init__(self, index: IndexFolder) -> None:
        self.embedder = index.model.load()
        self.model_name = index.model.name
        self.shards: dict[int, VectorShard] = {}
        self._index = index
        self._db = index.connect(read_only=True)

    def behind(self, db: Connection) -> list[tuple[int, str | None]]:
        """The shards whose copy is older than the catalog, each with its base's checksum."""
        rows = db.execute("SELECT id, vector_generation, base_checksum FROM shards").fetchall()
        copied = {number: shard.generation for number, shard in self.shards.items()}
        return [(number, checksum) for number, generation, checksum in rows if copied.get(number, 0) < generation]

    def matches_catalog(self, db: Connection) -> bool:
        """Whether the catalog's vectors come from the model that embeds queries here."""
        return stored_fingerprint(db) == self.embedder.manifest.fingerprint

    def catch_up(self) -> None:
        if not self.matches_catalog(self._db):
            self.shards = {}
            return
        for number, checksum in self.behind(self._db):
            try:
                copy = self.shards.get(number, VectorShard()).refreshed(self._db, number, self._index)
                self.shards = self.shards | {number: copy}
            except DamagedBaseError as error:
                # If a worker has merely replaced this base, the catalog no longer names it and nothing changes.
                log.warning("Could not load %s.", error)
                with closing(self._index.connect()) as db:
                    discard_base(db, number, checksum or "")

    def is_usable(self, db: Connection) -> bool:
        return self.matches_catalog(db) and any(each.count for each in self.shards.values())

    def mean_cosine(self, query: np.ndarray) -> float:
        shards = [shard for shard in self.shards.values() if shard.count]
        return sum(float(np.dot(shard.total, query)) for shard in shards) / max(1, sum(s.count for s in shards))

    def nearest(self, query: np.ndarray, limit: int) -> list[int]:
        shards = self.shards.values()
        # Paths are spread by hash, so a shard seldom holds more than three times its share.
        each = min(limit, 3 * limit // max(1, len(shards)))
        return [chunk for _, chunk in heapq.nlargest(limit, (hit for s in shards for hit in s.nearest(query, each)))]

    def nearest_among(self, db: Connection, query: np.ndarray, limit: int, files: dict[int, int]) -> list[int]:
        """The nearest chunks of some files, given with how many vectors each has."""
        if sum(files.values()) > _MOST_SEARCHED_EXACTLY:
            near = [chunk for chunk in self.nearest(query, 10 * limit) if file_of(chunk) in files]
            # With fewer, other files have crowded these out, and only reading them all finds their best.
            if len(near) >= limit // 4:
                return near[:limit]
        select = "SELECT chunk, vector FROM vectors WHERE chunk BETWEEN ? AND ?"
        cosines = _cosines([row for file in files for row in db.execute(select, id_range(file))], query)
        return heapq.nlargest(limit, cosines, key=cosines.__getitem__)

    def cosines(self, db: Connection, query: np.ndarray, chunks: list[int]) -> dict[int, float]:
        """For those of the chunks that have a vector."""
        rows = db.execute(f"SELECT chunk, vector FROM vectors WHERE chunk IN {LISTED}", (listed(chunks),)).fetchall()
        return _cosines(rows, query)


def _cosines(rows: list[tuple[int, bytes]], query: np.ndarray) -> dict[int, float]:
    cosines = (unpack([row[1] for row in rows]) @ query).tolist() if rows else []
    return dict(zip((row[0] for row in rows), cosines, strict=True))
