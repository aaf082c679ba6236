"""What the catalog says is owed: scans to make, files to publish, vectors to compute."""

from collections.abc import Collection, Iterable
from enum import IntEnum
from sqlite3 import Connection

from ..database import LISTED, listed, transaction

MANY_SHARDS = 8
_SMALL_REPOSITORY_FILES = 1_000
# Tantivy merges once a shard has eight segments, and each batch makes one.
_BATCH_FILES = 1_500
_BATCH_BYTES = 7_000_000


class Owed(IntEnum):
    BACKLOG = 1
    EDIT = 2


def begin_run(db: Connection) -> None:
    with transaction(db):
        db.execute("UPDATE run SET scans_wanted = scans_done + 1, files_parsed = 0, vectors_computed = 0")
        db.execute("UPDATE files SET owed = ? WHERE owed = ?", (Owed.BACKLOG, Owed.EDIT))
        db.execute("DELETE FROM notices")


def shard_count_for(files: int) -> int:
    return 1 if files <= _SMALL_REPOSITORY_FILES else MANY_SHARDS


def has_outgrown_its_shard(db: Connection) -> bool:
    shards, files = db.execute("SELECT (SELECT count(*) FROM shards), total(files) FROM tallies").fetchone()
    return shards == 1 and files > 5 * _SMALL_REPOSITORY_FILES


def request_scan(db: Connection) -> None:
    with transaction(db):
        db.execute("UPDATE run SET scans_wanted = scans_wanted + 1")


def request_parsing_again(db: Connection, path: str | None) -> None:
    """Of one file, or of all. An attempted file is published whatever its digest."""
    with transaction(db):
        db.execute(
            """UPDATE files SET owed = ?1, revision = revision + 1, attempted = 1,
            marked_signature = coalesce(signature, marked_signature) WHERE ?2 IS NULL OR path = ?2""",
            (Owed.BACKLOG, path),
        )


def requested_scan(db: Connection) -> int | None:
    """The number to report once a scan that begins now is done, if one is wanted."""
    wanted, done = db.execute("SELECT scans_wanted, scans_done FROM run").fetchone()
    return wanted if wanted > done else None


def report_scan(db: Connection, number: int) -> None:
    with transaction(db):
        db.execute("UPDATE run SET scans_done = ?", (number,))


def mark_edited(db: Connection, files: Iterable[int]) -> None:
    with transaction(db):
        db.execute(
            f"UPDATE files SET owed = ?, revision = revision + 1 WHERE id IN {LISTED} AND owed IS NOT ?",
            (Owed.EDIT, listed(files), Owed.EDIT),
        )


def blame_for_crash(db: Connection, file: int) -> None:
    with transaction(db):
        db.execute("UPDATE files SET crashes = crashes + 1 WHERE id = ? AND owed IS NOT NULL", (file,))


def owes(db: Connection, level: Owed, shard: int) -> bool:
    return db.execute("SELECT 1 FROM files WHERE owed = ? AND shard = ?", (level, shard)).fetchone() is not None


def owes_files(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM files WHERE owed IS NOT NULL").fetchone() is not None


def owes_vectors(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM files WHERE vector_order IS NOT NULL").fetchone() is not None


def shard_numbers(db: Connection) -> list[int]:
    return [number for (number,) in db.execute("SELECT id FROM shards")]


def next_files(db: Connection, level: Owed, shard: int) -> list[int]:
    """A batch for one commit. A file that has crashed a worker goes alone."""
    rows = db.execute(
        "SELECT id, size, crashes FROM files WHERE owed = ? AND shard = ? ORDER BY id LIMIT ?",
        (level, shard, _BATCH_FILES),
    ).fetchall()
    if suspects := [file for file, _, crashes in rows if crashes]:
        return suspects[:1]
    batch, room = [], _BATCH_BYTES
    for file, size, _ in rows:
        if room <= 0:
            break
        batch.append(file)
        room -= size
    return batch


def next_files_to_embed(
    db: Connection, taken: Collection[int], chunks: int, from_the_end: bool = False
) -> tuple[list[int], int | None]:
    """The most useful files without vectors, about `chunks` chunks' worth, and their `VectorOrder`."""
    batch, first_order, way = [], None, "DESC" if from_the_end else "ASC"
    for file, wanted, order in db.execute(
        f"""SELECT id, wanted_vectors, vector_order FROM files
        WHERE vector_order IS NOT NULL AND id NOT IN {LISTED} ORDER BY vector_order {way}, id {way} LIMIT ?""",
        (listed(taken), chunks),
    ).fetchall():
        if chunks <= 0 or first_order not in (None, order):
            break
        batch.append(file)
        first_order, chunks = order, chunks - wanted
    return batch, first_order


def shards_needing_a_base(db: Connection) -> list[int]:
    """Rebuilding only once tail and dead rows pass a quarter of the base keeps the total work linear."""
    query = """SELECT id FROM shards WHERE CASE WHEN base_size = 0 THEN vectors > 1000
        ELSE (vectors - base_size + 2 * base_dead) * 4 > base_size END"""
    return [number for (number,) in db.execute(query)]
