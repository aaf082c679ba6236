"""The catalog: the SQLite database that says what is indexed and what is pending.

`Catalog` is the only way to it. The tables are in `schema.sql`.
"""

import logging
import math
import struct
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple, Self

import zstandard

from .. import database, system
from ..database import transaction
from ..text import printable
from .catalog_batches import SHARD_BYTES, Batches
from .catalog_files import PublishedFiles, stable_chunk_name
from .catalog_fresh import FRESH_SHARD, FreshFiles
from .catalog_graph import GraphCatalog
from .catalog_pending import PendingWork
from .catalog_vectors import StoredVectors

_SMALL_REPOSITORY_FILES = 1_000
_LEAST_FILES_PER_SHARD = 250
_REPAIRS_SHOWN = 3
_ROWS_CHECKED_AT_ONCE = 100

log = logging.getLogger(__name__)


class Topic(StrEnum):
    """What a notice is about. Each topic has at most one notice, which status shows."""

    MODEL_PROGRESS = "model_progress"
    MODEL_ERROR = "model_error"
    MEMORY_MODEL_ERROR = "memory_model_error"
    QUEUE_ERROR = "queue_error"
    REMOTE_WORKERS = "remote_workers"
    REPAIRED = "repaired"
    POLLING = "polling"
    IGNORE_RULES = "ignore_rules"
    JOB_ERROR = "job_error"


@dataclass(frozen=True)
class IndexProgress:
    """How far indexing has come."""

    files: int
    chunks: int
    symbols: int
    vectors_done: int
    vectors_total: int
    scanned: bool
    has_backlog: bool

    @property
    def searchable(self) -> bool:
        """Whether every file is published, but for edits of the last moment."""
        return self.scanned and not self.has_backlog


class RunCounters(NamedTuple):
    """The work done since this start, and when a file was last published."""

    files_parsed: int
    vectors_computed: int
    last_indexed: float | None


class Catalog:
    """One connection to the catalog, for one thread at a time. A `with` block closes it.

    `pending`, `batches`, `fresh`, `files`, `vectors` and `graph` hold most queries. These concern the whole index.
    """

    def __init__(self, db: Connection) -> None:
        self.db = db
        self.pending = PendingWork(db)
        self.batches = Batches(db)
        self.fresh = FreshFiles(db)
        self.files = PublishedFiles(db)
        self.vectors = StoredVectors(db, self.files)
        self.graph = GraphCatalog(db)

    @staticmethod
    def create(path: Path) -> None:
        """Make an empty catalog, unless there is one."""
        database.create(path, Path(__file__).with_name("schema.sql").read_text("utf-8"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    def release_memory(self) -> None:
        """Give back what this connection has cached, and whatever else the process has freed."""
        self.db.execute("PRAGMA shrink_memory")
        system.release_free_memory()

    def snapshot(self) -> AbstractContextManager[object]:
        """A block in which every read sees the same commit."""
        return database.snapshot(self.db)

    # The run: one start of the daemon.

    def begin_run(self, key: str) -> None:
        """Reset the counters and notices, ask for a scan, and record the `index_key` that this run writes with."""
        with transaction(self.db):
            self.db.execute(
                "UPDATE run SET index_key = ?, scans_wanted = scans_done + 1, files_parsed = 0, vectors_computed = 0",
                (key,),
            )
            self.db.execute("DELETE FROM notices")
        self.pending.demote_edits()

    def index_key(self) -> str | None:
        return self.db.execute("SELECT index_key FROM run").fetchone()[0]

    def run_counters(self) -> RunCounters:
        return RunCounters(*self.db.execute("SELECT files_parsed, vectors_computed, last_indexed FROM run").fetchone())

    # Totals. Triggers keep them, so that reading them counts no rows.

    def progress(self) -> IndexProgress:
        files, chunks, symbols, vectors_total = self.db.execute(
            "SELECT total(files), total(chunks), total(symbols), total(wanted_vectors) FROM tallies WHERE skip = ''"
        ).fetchone()
        (vectors_done,) = self.db.execute("SELECT total(vectors) FROM shards").fetchone()
        return IndexProgress(
            files=int(files),
            chunks=int(chunks),
            symbols=int(symbols),
            vectors_done=int(vectors_done),
            vectors_total=int(vectors_total),
            scanned=self.pending.requested_scan() is None,
            has_backlog=self.pending.has_backlog(),
        )

    def language_counts(self) -> list[tuple[str, int, int]]:
        """Each language with its number of files and of chunks, the commonest first."""
        return self.db.execute(
            "SELECT language, files, chunks FROM tallies WHERE skip = '' AND files > 0 ORDER BY files DESC, language"
        ).fetchall()

    def skip_counts(self) -> dict[str, int]:
        """The number of skipped files by reason, the commonest first."""
        query = "SELECT skip, files FROM tallies WHERE skip != '' AND files > 0 ORDER BY files DESC"
        return dict(self.db.execute(query))

    # Shards.

    def create_shards(self, file_count: int, total_bytes: int, workers: int) -> None:
        """Choose the number of shards, at the first scan. Each allows one more writer, and costs every search."""
        count = 1
        if file_count > _SMALL_REPOSITORY_FILES:
            count = max(2, min(workers, file_count // _LEAST_FILES_PER_SHARD), math.ceil(total_bytes / SHARD_BYTES))
        with transaction(self.db):
            self.db.executemany(
                "INSERT INTO shards (id) VALUES (?)", [(each,) for each in (FRESH_SHARD, *range(count))]
            )

    def has_outgrown_its_shard(self) -> bool:
        (files,) = self.db.execute("SELECT total(files) FROM tallies").fetchone()
        return len(self.shards()) == 1 and files > 5 * _SMALL_REPOSITORY_FILES

    def shards(self) -> list[int]:
        """The shards among which the files are divided."""
        return [shard for shard in self.lexical_shards() if shard != FRESH_SHARD]

    def lexical_shards(self) -> list[int]:
        """Those, after the fresh shard."""
        return [shard for (shard,) in self.db.execute("SELECT id FROM shards")]

    def published_shards(self) -> list[int]:
        """The shards that have a lexical index."""
        return list(self.generations())

    def generations(self) -> dict[int, int]:
        """The generation of each published shard. It grows with every commit to the shard's lexical index."""
        return dict(self.db.execute("SELECT id, generation FROM shards WHERE generation > 0"))

    def generation(self, shard: int) -> int:
        return self.db.execute("SELECT generation FROM shards WHERE id = ?", (shard,)).fetchone()[0]

    def advance_generation(self, shard: int) -> None:
        """Make readers open the shard's lexical index again."""
        with transaction(self.db):
            self.db.execute("UPDATE shards SET generation = generation + 1 WHERE id = ?", (shard,))

    def expected_documents(self, shard: int) -> list[int] | None:
        """How many chunks and files the shard's lexical index must hold. None while it may differ from the catalog."""
        query = """SELECT total(attempted) + (SELECT count(*) FROM fresh_files WHERE shard = ?1 AND folded_at IS NULL),
            total(chunks), count(language) FROM files WHERE shard = ?1"""
        unsettled, chunks, files = self.db.execute(query, (shard,)).fetchone()
        return None if unsettled or shard == FRESH_SHARD else [int(chunks), files]

    # Notices: what the indexing processes want status to say.

    def notices(self) -> dict[str, str]:
        return dict(self.db.execute("SELECT topic, text FROM notices"))

    def post_notice(self, topic: Topic, text: str) -> None:
        """Replace the topic's notice. An empty text takes it down."""
        text = printable(text)
        if self.notices().get(topic, "") == text:
            return
        with transaction(self.db):
            self.db.execute("DELETE FROM notices WHERE topic = ?", (topic,))
            if text:
                self.db.execute("INSERT INTO notices VALUES (?, ?)", (topic, text))

    def report_repair(self, part: str) -> None:
        """Say in the log and in status that this part of the cache was damaged."""
        text = f"The {part} was damaged, and Vectr has set about rebuilding it"
        log.warning("%s.", text)
        lines = [line for line in self.notices().get(Topic.REPAIRED, "").splitlines() if not line.startswith(text)]
        lines.append(f"{text} ({time.strftime('%Y-%m-%d %H:%M')}).")
        self.post_notice(Topic.REPAIRED, "\n".join(lines[-_REPAIRS_SHOWN:]))

    # The database as a whole.

    def has_schema(self) -> bool:
        """False for an empty file, which SQLite takes for a valid database."""
        return self.db.execute("SELECT 1 FROM sqlite_master WHERE name = 'shards'").fetchone() is not None

    def is_valid(self) -> bool:
        """Read everything, to find damage. SQLite checks its own structure, but none of the values."""
        if not database.is_intact(self.db):
            return False
        try:
            for table, column in (("contents", "text"), ("contents", "facts"), ("file_references", "data")):
                for blob in self._blobs(table, column):
                    zstandard.decompress(blob)
            return all(_is_unit_vector(blob) for blob in self._blobs("vectors", "vector"))
        except (zstandard.ZstdError, struct.error, TypeError):
            return False

    def _blobs(self, table: str, column: str) -> Iterator[bytes]:
        query = f"SELECT rowid, {column} FROM {table} WHERE rowid > ? AND {column} IS NOT NULL ORDER BY rowid LIMIT ?"
        last_row = 0
        while rows := self.db.execute(query, (last_row, _ROWS_CHECKED_AT_ONCE)).fetchall():
            yield from (blob for _, blob in rows)
            last_row = rows[-1][0]
            time.sleep(0.001)  # Edits need the interpreter more.

    def compact(self) -> None:
        """Erase deleted rows from the log and from the gaps in pages."""
        if self.db.execute("SELECT has_removed_text FROM run").fetchone()[0]:
            self.db.execute("PRAGMA temp_store = FILE")  # The copy may be larger than memory.
            self.db.execute("VACUUM")
            with transaction(self.db):
                self.db.execute("UPDATE run SET has_removed_text = 0")
        self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def dump(self) -> list[tuple[Any, ...]]:
        """Every row, with paths in place of the ids that depend on the index's history."""
        paths = self.files.paths_by_id()
        columns = """path, digest, language, skip, fallback, role_by_text, chunks, symbols, wanted_vectors, pending,
            vector_order"""
        rows: list[tuple[Any, ...]] = [("file", *row) for row in self.db.execute(f"SELECT {columns} FROM files")]
        rows += [("tally", *row) for row in self.db.execute("SELECT * FROM tallies WHERE files != 0")]
        for chunk, *rest, passage, content_key in self.db.execute("SELECT * FROM chunks"):
            passage_name = stable_chunk_name(passage, paths)
            rows.append(("chunk", *stable_chunk_name(chunk, paths), *rest, *passage_name, content_key))
        for (chunk,) in self.db.execute("SELECT chunk FROM vectors"):
            rows.append(("vector", *stable_chunk_name(chunk, paths)))
        for file, text, facts in self.db.execute("SELECT file, text, facts FROM contents"):
            plain_facts = zstandard.decompress(facts) if facts else None
            rows.append(("text and facts", paths.get(file), zstandard.decompress(text), plain_facts))
        return rows


def _is_unit_vector(blob: bytes) -> bool:
    # Without numpy, which the watcher would then hold for good.
    values = struct.unpack(f"<{len(blob) // 2}e", blob)
    return abs(math.hypot(*values) - 1) < 0.01
