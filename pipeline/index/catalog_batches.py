"""Batches of pending files: which go into one commit, and how the catalog records it."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from sqlite3 import Connection
from typing import NamedTuple

from ..database import LISTED, listed, transaction
from ..languages import VectorOrder, file_priority
from ..workspace import FileContent
from .catalog_files import PublishedFiles, id_range
from .catalog_fresh import FRESH_SHARD, FreshFiles
from .catalog_pending import Urgency
from .documents import ParsedFile

# Tantivy merges once a shard has eight segments, and each batch makes one. So a new shard is five batches or so.
_BATCH_FILES = 5_000
_BATCH_BYTES = 20_000_000
SHARD_BYTES = 5 * _BATCH_BYTES
# Less source than this is not worth a commit of its own.
_LEAST_SOURCE_BYTES = 300_000


class PendingFile(NamedTuple):
    """A file of a batch, as the catalog had it when the batch began."""

    id: int
    path: str
    shard: int
    verdict: str
    pending: int
    revision: int
    version: int
    # Whether a commit to the lexical index may have happened that the catalog does not record.
    attempted: bool
    crashes: int
    # Of the published text.
    digest: bytes | None


_PENDING_COLUMNS = ", ".join(PendingFile._fields)


@dataclass(slots=True)
class FileOutcome:
    """What a batch did with one file."""

    file: PendingFile
    # None when the file is gone.
    reading: FileContent | None
    digest: bytes | None
    # Whether its documents in the lexical index were replaced or removed.
    is_rewritten: bool
    parsed: ParsedFile | None = None


class Batches:
    """The queries behind `Catalog.batches`."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._fresh = FreshFiles(db)

    def published_files(self, shard: int) -> list[PendingFile]:
        """The shard's pending files of which an earlier version is published."""
        query = f"SELECT {_PENDING_COLUMNS} FROM files WHERE pending IS NOT NULL AND digest IS NOT NULL AND shard = ?"
        return [PendingFile(*row) for row in self._db.execute(query, (shard,))]

    def shards_with_backlog(self) -> list[int]:
        """First those with source to publish, and then those with the most to do."""
        query = """SELECT shard FROM files WHERE pending = ?
            GROUP BY is_deferred, shard ORDER BY is_deferred, total(size) DESC"""
        return list(dict.fromkeys(shard for (shard,) in self._db.execute(query, (Urgency.BACKLOG,))))

    def next_edits(self) -> list[PendingFile]:
        """The edited files for one commit."""
        return self._batch("pending = ?", Urgency.EDIT)

    def next_batch(self, shard: int) -> list[PendingFile]:
        """The files of a shard's backlog for one commit."""
        return self._batch("pending = ? AND is_deferred IN (0, 1) AND shard = ?", Urgency.BACKLOG, shard)

    def _batch(self, condition: str, *values: int) -> list[PendingFile]:
        """Source goes before the rest. A file that has crashed a worker goes alone."""
        query = f"""SELECT size, is_deferred, {_PENDING_COLUMNS} FROM files WHERE {condition}
            ORDER BY is_deferred, id LIMIT ?"""
        batch = []
        batch_bytes = source_bytes = 0
        for size, is_deferred, *row in self._db.execute(query, (*values, _BATCH_FILES)).fetchall():
            if batch_bytes >= _BATCH_BYTES or (is_deferred and source_bytes >= _LEAST_SOURCE_BYTES):
                break
            batch.append(PendingFile(*row))
            batch_bytes += size
            source_bytes += 0 if is_deferred else size
        return [file for file in batch if file.crashes][:1] or batch

    def mark_attempted(self, files: list[int]) -> set[int]:
        """Record that these files are about to be committed to the lexical index. Returns those that still exist."""
        query = f"""UPDATE files SET attempted = 1, version = version + 1, pending = coalesce(pending, ?)
            WHERE id IN {LISTED}"""
        # Tantivy's commit survives a power cut, so the mark that it may have happened must too.
        self._db.execute("PRAGMA synchronous = FULL")
        try:
            with transaction(self._db):
                self._db.execute(query, (Urgency.BACKLOG, listed(files)))
                return set(self._versions(files))
        finally:
            self._db.execute("PRAGMA synchronous = NORMAL")

    def _versions(self, files: Iterable[int]) -> dict[int, int]:
        return dict(self._db.execute(f"SELECT id, version FROM files WHERE id IN {LISTED}", (listed(files),)))

    def commit_batch(self, shard: int, outcomes: list[FileOutcome]) -> None:
        """Publish a batch's chunks and text, in one transaction. `shard` is the one that it was written to."""
        parsed_count = sum(outcome.parsed is not None for outcome in outcomes)
        with transaction(self._db):
            versions = self._versions(outcome.file.id for outcome in outcomes)
            rewritten = []
            for outcome in outcomes:
                file = outcome.file
                # Its own attempt has moved the version of a rewritten file once.
                if versions.get(file.id) != file.version + outcome.is_rewritten:
                    self._redo(outcome)
                    continue
                if outcome.is_rewritten:
                    rewritten.append(file)
                    self._replace_chunks(file, outcome.parsed)
                self._update_file(outcome)
            if shard == FRESH_SHARD:
                for file in rewritten:
                    self._fresh.add(file.id, file.shard)
            else:
                self._fresh.mark_folded([file.id for file in rewritten])
            if any(outcome.is_rewritten for outcome in outcomes):
                self._db.execute("UPDATE shards SET generation = generation + 1 WHERE id = ?", (shard,))
            if any(file.digest for file in rewritten):
                self._db.execute("UPDATE run SET has_removed_text = 1")
            self._db.execute(
                "UPDATE run SET files_parsed = files_parsed + ?, last_indexed = ?", (parsed_count, time.time())
            )

    def _redo(self, outcome: FileOutcome) -> None:
        """Drop the outcome of a file that an edit and a batch had at once. What it wrote to a shard is written anew."""
        if outcome.is_rewritten:
            query = "UPDATE files SET attempted = 1, revision = revision + 1, pending = ? WHERE id = ?"
            self._db.execute(query, (Urgency.EDIT, outcome.file.id))

    def _replace_chunks(self, file: PendingFile, parsed: ParsedFile | None) -> None:
        former_spans = None
        if file.digest:
            if parsed:
                former_spans = PublishedFiles(self._db).former_spans_after(file.id, parsed.chunks)
            self._delete_chunks(file.id, parsed)
        if not parsed:
            return
        self._db.execute(
            "INSERT INTO contents VALUES (?, ?, ?, ?)",
            (file.id, former_spans, parsed.compressed_facts, parsed.compressed_text),
        )
        if parsed.wants_references:
            self._db.execute("INSERT INTO file_references (file) VALUES (?)", (file.id,))
        rows = [
            (
                chunk_id,
                chunk.first,
                chunk.last,
                chunk.symbol,
                chunk.symbol_first,
                chunk.symbol_last,
                chunk.kind,
                *passage,
            )
            for chunk, chunk_id, passage in zip(parsed.chunks, parsed.chunk_ids, parsed.passages, strict=True)
        ]
        self._db.executemany("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def _delete_chunks(self, file: int, replacement: ParsedFile | None) -> None:
        """Delete a file's chunks and text. A passage that the replacement has unchanged keeps its vector."""
        unchanged = set()
        if replacement and replacement.wants_vectors:
            unchanged = set(replacement.passages)
        old = self._db.execute("SELECT id, content_key FROM chunks WHERE id BETWEEN ? AND ?", id_range(file))
        changed = [(chunk,) for chunk, key in old if (chunk, key) not in unchanged]
        self._db.executemany("DELETE FROM vectors WHERE chunk = ?", changed)
        self._db.execute("DELETE FROM chunks WHERE id BETWEEN ? AND ?", id_range(file))
        self._db.execute("DELETE FROM contents WHERE file = ?", (file,))
        self._db.execute("DELETE FROM file_references WHERE file = ?", (file,))

    def _update_file(self, outcome: FileOutcome) -> None:
        file = outcome.file
        columns = _published_columns(outcome)
        assignments = ", ".join(f"{name} = ?" for name in columns)
        # A file that was marked again while we worked stays pending.
        self._db.execute(
            f"""UPDATE files SET {assignments}, attempted = 0, crashes = 0, version = version + 1,
            pending = CASE WHEN revision = ? THEN NULL ELSE pending END WHERE id = ?""",
            (*columns.values(), file.revision, file.id),
        )
        if outcome.reading is None:
            self._db.execute("DELETE FROM files WHERE id = ? AND pending IS NULL", (file.id,))


def _published_columns(outcome: FileOutcome) -> dict[str, object]:
    """The new values of a file's row. A file whose text is unchanged gets only a new signature."""
    reading, parsed = outcome.reading, outcome.parsed
    columns: dict[str, object] = {"signature": reading.signature if reading else None, "digest": outcome.digest}
    if parsed:
        wanted_vectors = len(set(parsed.passages)) if parsed.wants_vectors else 0
        order = VectorOrder.EDITED if outcome.file.pending == Urgency.EDIT else file_priority(outcome.file.path)
        columns.update(
            language=parsed.language,
            skip=None,
            fallback=parsed.fallback,
            role_by_text=parsed.role_by_text,
            chunks=len(parsed.chunks),
            symbols=sum(len(chunk.defines) for chunk in parsed.chunks),
            wanted_vectors=wanted_vectors,
            vector_order=order if wanted_vectors else None,
        )
    elif outcome.digest is None:
        columns.update(
            language=None,
            skip=reading.skip if reading else None,
            fallback=None,
            role_by_text=None,
            chunks=0,
            symbols=0,
            wanted_vectors=0,
            vector_order=None,
        )
    return columns
