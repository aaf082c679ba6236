"""A batch's commit to the catalog."""

import time
from dataclasses import dataclass
from sqlite3 import Connection
from typing import NamedTuple

from ..database import LISTED, listed, transaction
from ..workspace import Reading, VectorOrder, usefulness
from .backlog import Owed
from .chunk_ids import id_range
from .former_spans import carry_forward
from .parsed_file import ParsedFile


class OwedFile(NamedTuple):
    id: int
    path: str
    verdict: str
    owed: int
    revision: int
    attempted: bool
    crashes: int
    digest: bytes | None


@dataclass(slots=True)
class Outcome:
    file: OwedFile
    reading: Reading | None  # None when the file is gone.
    digest: bytes | None
    rewrites_words: bool
    parsed: ParsedFile | None = None


def owed_files(db: Connection, files: list[int]) -> list[OwedFile]:
    query = f"SELECT {', '.join(OwedFile._fields)} FROM files WHERE id IN {LISTED} AND +owed IS NOT NULL"
    return [OwedFile(*row) for row in db.execute(query, (listed(files),))]


def record_outcomes(db: Connection, shard: int, outcomes: list[Outcome]) -> None:
    with transaction(db):
        for outcome in outcomes:
            if outcome.rewrites_words:
                _replace_chunks(db, outcome)
            _update_file(db, outcome)
        if any(outcome.rewrites_words for outcome in outcomes):
            db.execute("UPDATE shards SET generation = generation + 1 WHERE id = ?", (shard,))
        if any(outcome.rewrites_words and outcome.file.digest for outcome in outcomes):
            db.execute("UPDATE run SET has_removed_text = 1")
        parsed = sum(outcome.parsed is not None for outcome in outcomes)
        db.execute("UPDATE run SET files_parsed = files_parsed + ?, last_indexed = ?", (parsed, time.time()))


def _replace_chunks(db: Connection, outcome: Outcome) -> None:
    file, parsed = outcome.file, outcome.parsed
    former_spans = None
    if file.digest:
        ids = id_range(file.id)
        former_spans = parsed and carry_forward(db, file.id, parsed.chunks)
        kept = set(zip(parsed.chunk_ids, parsed.content_keys, strict=True)) if parsed and parsed.wants_vectors else ()
        old = db.execute("SELECT id, content_key FROM chunks WHERE id BETWEEN ? AND ?", ids).fetchall()
        db.executemany("DELETE FROM vectors WHERE chunk = ?", [row[:1] for row in old if row not in kept])
        db.execute("DELETE FROM chunks WHERE id BETWEEN ? AND ?", ids)
        db.execute("DELETE FROM contents WHERE file = ?", (file.id,))
    if parsed:
        db.execute(
            "INSERT INTO contents VALUES (?, ?, ?, ?)",
            (file.id, former_spans, parsed.compressed_facts, parsed.compressed_text),
        )
        db.executemany(
            "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                (chunk_id, chunk.first, chunk.last, chunk.symbol, chunk.symbol_first, chunk.symbol_last, key)
                for chunk, chunk_id, key in zip(parsed.chunks, parsed.chunk_ids, parsed.content_keys, strict=True)
            ],
        )


def _update_file(db: Connection, outcome: Outcome) -> None:
    file, reading, parsed = outcome.file, outcome.reading, outcome.parsed
    columns: dict[str, object] = {"signature": reading and reading.signature, "digest": outcome.digest}
    if parsed:
        wanted = len(parsed.chunks) if parsed.wants_vectors else 0
        order = VectorOrder.EDITED if file.owed == Owed.EDIT else usefulness(file.path)
        columns |= {"language": parsed.language, "skip": None, "fallback": parsed.fallback}
        columns["symbols"] = sum(len(chunk.defines) for chunk in parsed.chunks)
        columns |= {
            "chunks": len(parsed.chunks),
            "wanted_vectors": wanted,
            "vector_order": order if wanted else None,
        }
    elif outcome.digest is None:
        columns |= {"language": None, "skip": reading and reading.skip, "fallback": None}
        columns |= {"chunks": 0, "symbols": 0, "wanted_vectors": 0, "vector_order": None}
    # A file that was marked again while we worked stays owed.
    db.execute(
        f"""UPDATE files SET {", ".join(f"{name} = ?" for name in columns)}, attempted = 0, crashes = 0,
        owed = CASE WHEN revision = ? THEN NULL ELSE owed END WHERE id = ?""",
        (*columns.values(), file.revision, file.id),
    )
    if reading is None:
        db.execute("DELETE FROM files WHERE id = ? AND owed IS NULL", (file.id,))
