"""A copy of one vector shard in memory: its hnswlib base, and its tail, which is searched exactly."""

import contextlib
from dataclasses import dataclass, field
from sqlite3 import Connection

import hnswlib
import numpy as np

from ..database import LISTED, listed, snapshot
from ..embedding import unpack
from .folder import IndexFolder
from .vector_base import load_base


def _no_ids() -> np.ndarray:
    return np.empty(0, np.int64)


@dataclass(frozen=True)
class VectorShard:
    generation: int = 0
    base: "hnswlib.Index | None" = None
    base_checksum: str | None = None
    tail_seqs: np.ndarray = field(default_factory=_no_ids)
    tail_chunks: np.ndarray = field(default_factory=_no_ids)
    tail: np.ndarray | None = None
    # The sum of all its vectors and their number, for a query's mean cosine.
    total: np.ndarray | int = 0
    count: int = 0

    def refreshed(self, db: Connection, shard: int, index: IndexFolder) -> "VectorShard":
        """A copy of what is published now, which reuses what has not changed."""
        with snapshot(db):
            generation, upto, checksum, base_sum = db.execute(
                "SELECT vector_generation, base_upto, base_checksum, base_sum FROM shards WHERE id = ?",
                (shard,),
            ).fetchone()
            live = [seq for (seq,) in db.execute("SELECT seq FROM vectors WHERE shard = ? AND seq > ?", (shard, upto))]
            added = listed(np.setdiff1d(live, self.tail_seqs).tolist())
            rows = db.execute(f"SELECT seq, chunk, vector FROM vectors WHERE seq IN {LISTED}", (added,)).fetchall()

        kept = np.isin(self.tail_seqs, live)
        seqs = np.concatenate([self.tail_seqs[kept], np.array([row[0] for row in rows], np.int64)])
        chunks = np.concatenate([self.tail_chunks[kept], np.array([row[1] for row in rows], np.int64)])
        parts = [] if self.tail is None else [self.tail[kept]]
        parts += [unpack([row[2] for row in rows])] if rows else []
        tail = np.concatenate(parts) if len(seqs) else None
        base, total, count = None, 0 if tail is None else tail.sum(axis=0), len(seqs)
        if checksum is not None:
            base_total = np.frombuffer(base_sum, np.float32)
            base = self.base if checksum == self.base_checksum else None
            base = base or load_base(index.base(shard, checksum), len(base_total))
            total, count = total + base_total, count + base.get_current_count()
        return VectorShard(generation, base, checksum, seqs, chunks, tail, total, count)

    def nearest(self, query: np.ndarray, limit: int) -> list[tuple[float, int]]:
        """Cosines and chunk ids. The base may name chunks that are gone."""
        found = []
        if self.tail is not None:
            cosines = self.tail @ query
            best = np.argpartition(-cosines, min(limit, len(cosines) - 1))[:limit]
            found += zip(cosines[best].tolist(), self.tail_chunks[best].tolist(), strict=True)
        while self.base is not None and (limit := min(limit, self.base.get_current_count())):
            # A graph of many equal vectors can reach fewer than it holds.
            with contextlib.suppress(RuntimeError):
                chunks, distances = self.base.knn_query(query, limit)
                return [*found, *zip((1 - distances[0]).tolist(), chunks[0].tolist(), strict=True)]
            limit //= 2
        return found
