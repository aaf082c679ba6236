"""A vector shard's base: an immutable hnswlib graph, labelled with chunk ids."""

from pathlib import Path
from sqlite3 import Connection

import hnswlib
import numpy as np
from filelock import FileLock

from ..checksums import measured, short_sha256
from ..database import transaction
from ..embedding import unpack
from .backlog import shards_needing_a_base
from .folder import IndexFolder
from .notices import note_repair
from .vector_model import stored_fingerprint

_ROWS_AT_ONCE = 2_000
_BREADTH, _VECTORS_PER_BREADTH = (96, 768), 48


class DamagedBaseError(Exception):
    pass


def rebuild_base(db: Connection, index: IndexFolder, shard: int) -> None:
    """Fold the tail into a new base, if it is due. Edits to the shard go on meanwhile."""
    folder = index.shard(shard)
    with FileLock(folder / "base.lock"):
        if shard not in shards_needing_a_base(db):
            return
        fingerprint = stored_fingerprint(db)
        graph, upto, total = _build(db, shard)
        checksum = None
        if graph is not None:
            draft = folder / "draft.hnsw"
            graph.save_index(str(draft))
            if not draft.exists() or draft.stat().st_size != graph.index_file_size():  # hnswlib reports no error.
                draft.unlink(missing_ok=True)
                raise OSError(f"could not write {draft}")
            with draft.open("rb") as file:
                checksum = short_sha256(file)
            draft.replace(index.base(shard, checksum))
        with transaction(db):
            if stored_fingerprint(db) != fingerprint:
                return
            db.execute(
                """UPDATE shards SET base_upto = :upto, base_size = :size, base_checksum = :checksum, base_sum = :sum,
                base_dead = :size - (SELECT count(*) FROM vectors WHERE shard = :shard AND seq <= :upto),
                vector_generation = vector_generation + 1 WHERE id = :shard""",
                {
                    "upto": upto,
                    "size": graph.get_current_count() if graph is not None else 0,
                    "checksum": checksum,
                    "sum": total.tobytes(),
                    "shard": shard,
                },
            )
        for old in folder.glob("*.hnsw"):
            if old.stem != checksum:
                old.unlink()


def _build(db: Connection, shard: int) -> tuple["hnswlib.Index | None", int, np.ndarray]:
    count, upto = db.execute("SELECT count(*), max(seq) FROM vectors WHERE shard = ?", (shard,)).fetchone()
    graph, total, seen = None, np.zeros(1, np.float32), 0
    while rows := db.execute(
        "SELECT seq, chunk, vector FROM vectors WHERE shard = ? AND seq > ? AND seq <= ? ORDER BY seq LIMIT ?",
        (shard, seen, upto, _ROWS_AT_ONCE),
    ).fetchall():
        vectors = unpack([row[2] for row in rows])
        if graph is None:
            graph = hnswlib.Index("ip", vectors.shape[1])
            graph.init_index(count, M=16, ef_construction=100)
        graph.add_items(vectors, [row[1] for row in rows], num_threads=1)
        total, seen = total + vectors.sum(axis=0), rows[-1][0]
    return graph, upto or 0, total


def load_base(path: Path, dimensions: int) -> "hnswlib.Index":
    try:
        # hnswlib accepts a garbled file, and may then crash on a query.
        if measured(path, short_sha256) != path.stem:
            raise DamagedBaseError(path)
        graph = hnswlib.Index("ip", dimensions)
        graph.load_index(str(path))
    except (FileNotFoundError, RuntimeError) as error:
        raise DamagedBaseError(path) from error
    # A larger graph needs a wider search to find as much.
    graph.set_ef(min(max(_BREADTH[0], graph.get_current_count() // _VECTORS_PER_BREADTH), _BREADTH[1]))
    graph.set_num_threads(1)
    return graph


def discard_base(db: Connection, shard: int, checksum: str) -> None:
    """Its vectors count as tail again, until a worker has built another."""
    with transaction(db):
        was_in_use = db.execute(
            """UPDATE shards SET base_upto = 0, base_size = 0, base_dead = 0, base_checksum = NULL, base_sum = NULL,
            vector_generation = vector_generation + 1 WHERE id = ? AND base_checksum = ?""",
            (shard, checksum),
        ).rowcount
    if was_in_use:
        note_repair(db, f"vector base of shard {shard}")
