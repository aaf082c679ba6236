"""The catalog's pending work: a file is marked by a scan, taken in a batch, and cleared by the batch's commit."""

import heapq
import time
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from sqlite3 import Connection
from typing import NamedTuple

from ..database import LISTED, listed, transaction
from ..languages import VectorOrder, file_priority, may_be_source, module_name
from ..workspace import MAX_FILE_BYTES, FileContent, ListingEntry, Verdict, listed_name
from .catalog_files import READ_VERDICTS, PublishedFiles, id_range
from .catalog_fresh import FRESH_SHARD, FreshFiles
from .documents import ParsedFile

# Tantivy merges once a shard has eight segments, and each batch makes one. So a new shard is five batches or so.
_BATCH_FILES = 5_000
_BATCH_BYTES = 20_000_000
SHARD_BYTES = 5 * _BATCH_BYTES
# Less source than this is not worth a commit of its own.
_LEAST_SOURCE_BYTES = 300_000
# What any file costs, in bytes of text.
_BYTES_PER_FILE = 1_000
# A revision that no row has.
NO_REVISION = -1


class Urgency(IntEnum):
    """Why a file is pending. An edit overtakes the backlog."""

    BACKLOG = 1
    EDIT = 2


class KnownFile(NamedTuple):
    """A file as the last scan saw it."""

    verdict: str
    signature: str | None
    revision: int


class FileChange(NamedTuple):
    """A file that differs from the catalog, with the revision of the row that it was compared with."""

    path: str
    on_disk: ListingEntry
    revision: int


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


def find_changes(
    known: Mapping[str, KnownFile], on_disk: Mapping[str, ListingEntry], touched: Collection[str] = ()
) -> list[FileChange]:
    """The files that are new, gone or changed. `touched` are those that a file event has named."""
    changes = [FileChange(path, on_disk[path], NO_REVISION) for path in on_disk.keys() - known.keys()]
    for path, before in known.items():
        now = on_disk.get(path) or ListingEntry(Verdict.GONE)
        is_read = now.verdict in READ_VERDICTS
        # Two writes within one tick of the clock leave one signature, so an event is reason enough to read.
        may_differ = path in touched or before.signature != now.signature
        if now.verdict != before.verdict or (is_read and may_differ):
            changes.append(FileChange(path, now, before.revision))
    return changes


def bytes_to_read(file: ListingEntry) -> int:
    return file.size if file.size <= MAX_FILE_BYTES else 0


def _spread_evenly(changes: list[FileChange], shard_count: int) -> dict[int, list[FileChange]]:
    """Deal the files out to the shards by size, so that the workers finish together. A known file keeps its shard."""
    first = zlib.crc32(min(changes).path.encode())
    loads = [(0, turn) for turn in range(shard_count)]
    by_shard = defaultdict(list)
    for change in sorted(changes):
        load, turn = loads[0]
        heapq.heapreplace(loads, (load + bytes_to_read(change.on_disk) + _BYTES_PER_FILE, turn))
        by_shard[(first + turn) % shard_count].append(change)
    return by_shard


class PendingWork:
    """The queries behind `Catalog.pending`. Pending vectors are in `Catalog.vectors`."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._fresh = FreshFiles(db)

    # Full scans.

    def request_scan(self) -> None:
        with transaction(self._db):
            self._db.execute("UPDATE run SET scans_wanted = scans_wanted + 1")

    def requested_scan(self) -> int | None:
        """The number to pass to `finish_scan` after a scan that begins now. None if no scan is wanted."""
        wanted, done = self._db.execute("SELECT scans_wanted, scans_done FROM run").fetchone()
        return wanted if wanted > done else None

    def finish_scan(self, number: int) -> None:
        with transaction(self._db):
            self._db.execute("UPDATE run SET scans_done = ?", (number,))

    # Marking files.

    def known_files(self, under: Iterable[str] | None = None) -> dict[str, KnownFile]:
        """What a scan compares the disk with: every file by its path, or those at or below the given paths."""
        query = "SELECT path, verdict, iif(pending, marked_signature, signature), revision FROM files"
        if under is None:
            return {path: KnownFile(*rest) for path, *rest in self._db.execute(query)}
        known = {}
        for name in map(listed_name, under):
            # "0" is the character after the slash.
            bounds = (name, name + "/", name + "0")
            for path, *rest in self._db.execute(f"{query} WHERE path = ? OR (path >= ? AND path < ?)", bounds):
                known[path] = KnownFile(*rest)
        return known

    def unnoticed_changes(self, on_disk: Mapping[str, ListingEntry]) -> set[str]:
        """The paths that differ from the catalog, and have not been marked for it."""
        return {change.path for change in find_changes(self.known_files(), on_disk)}

    def mark_changes(self, changes: list[FileChange], urgency: Urgency, shard_count: int, from_events: bool) -> None:
        """Make these files pending, a shard at a time, so that a worker can begin on the first."""
        for shard, its_changes in _spread_evenly(changes, shard_count).items():
            self._mark_in_shard(shard, its_changes, urgency, from_events)

    def _mark_in_shard(self, shard: int, changes: list[FileChange], urgency: Urgency, from_events: bool) -> None:
        """A full scan is slow, so it leaves a row that an event has marked meanwhile."""
        rows = [
            (not may_be_source(path), path, module_name(path), file.verdict, bytes_to_read(file), file.signature, seen)
            for path, file, seen in changes
        ]
        # Ids set the order of work, and a batch's rows lie together when their ids do.
        rows.sort()
        with transaction(self._db):
            self._db.executemany(
                f"""INSERT INTO files (shard, is_deferred, path, module, verdict, size, marked_signature, pending)
                VALUES ({shard:d}, ?, ?, ?, ?, ?, ?, {urgency:d})
                ON CONFLICT (path) DO UPDATE SET verdict = excluded.verdict, size = excluded.size,
                marked_signature = excluded.marked_signature, pending = max(excluded.pending, coalesce(pending, 0)),
                revision = revision + 1 WHERE {from_events:d} OR revision = ?""",
                rows,
            )

    def mark_edited(self, files: Iterable[int]) -> None:
        """Make pending the files that a request has found to be stale."""
        with transaction(self._db):
            self._db.execute(
                f"UPDATE files SET pending = ?, revision = revision + 1 WHERE id IN {LISTED} AND pending IS NOT ?",
                (Urgency.EDIT, listed(files), Urgency.EDIT),
            )

    def demote_edits(self) -> None:
        """Make backlog of the edits that a former run has left."""
        with transaction(self._db):
            self._db.execute("UPDATE files SET pending = ? WHERE pending = ?", (Urgency.BACKLOG, Urgency.EDIT))

    def request_reparse(self, path: str | None) -> None:
        """Have one file, or all, parsed again. An attempted file is published whatever its digest."""
        with transaction(self._db):
            self._db.execute(
                """UPDATE files SET pending = ?1, revision = revision + 1, attempted = 1,
                marked_signature = coalesce(signature, marked_signature) WHERE ?2 IS NULL OR path = ?2""",
                (Urgency.BACKLOG, path),
            )

    def mark_shard(self, shard: int) -> None:
        """Have every file of a shard parsed again."""
        with transaction(self._db):
            self._db.execute(
                """UPDATE files SET pending = ?1, revision = revision + 1, attempted = 1,
                marked_signature = iif(pending, marked_signature, coalesce(signature, marked_signature))
                WHERE shard = ?2 OR (?2 = ?3 AND id IN (SELECT file FROM fresh_files WHERE folded_at IS NULL))""",
                (Urgency.BACKLOG, shard, FRESH_SHARD),
            )

    def record_crash(self, file: int) -> None:
        """Count a worker's death against the file that it was parsing."""
        with transaction(self._db):
            self._db.execute("UPDATE files SET crashes = crashes + 1 WHERE id = ? AND pending IS NOT NULL", (file,))

    # What is pending.

    def count(self) -> int:
        return self._db.execute("SELECT count(*) FROM files WHERE pending IS NOT NULL").fetchone()[0]

    def paths(self, limit: int) -> list[str]:
        query = "SELECT path FROM files WHERE pending IS NOT NULL LIMIT ?"
        return [path for (path,) in self._db.execute(query, (limit,))]

    def has_files(self) -> bool:
        return self._any_file("pending IS NOT NULL")

    def has_backlog(self) -> bool:
        return self._any_file("pending = ?", Urgency.BACKLOG)

    def has_source_backlog(self) -> bool:
        return self._any_file("pending = ? AND is_deferred = 0", Urgency.BACKLOG)

    def has_edits(self) -> bool:
        return self._any_file("pending = ?", Urgency.EDIT)

    def has_unfinished_batch(self, shard: int) -> bool:
        """Whether the lexical index may hold text that a killed worker never recorded in the catalog."""
        return self._any_file("pending IS NOT NULL AND shard = ? AND attempted", shard)

    def _any_file(self, condition: str, *values: int) -> bool:
        return self._db.execute(f"SELECT 1 FROM files WHERE {condition}", values).fetchone() is not None

    def published_files(self, shard: int) -> list[PendingFile]:
        """The shard's pending files of which an earlier version is published."""
        query = f"SELECT {_PENDING_COLUMNS} FROM files WHERE pending IS NOT NULL AND digest IS NOT NULL AND shard = ?"
        return [PendingFile(*row) for row in self._db.execute(query, (shard,))]

    # Batches.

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
