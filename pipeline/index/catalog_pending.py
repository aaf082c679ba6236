"""The catalog's pending work: a file is marked by a scan or an event, and stays so until a batch commits it."""

import heapq
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from enum import IntEnum
from sqlite3 import Connection
from typing import NamedTuple

from ..database import LISTED, listed, transaction
from ..languages import may_be_source, module_name
from ..workspace import MAX_FILE_BYTES, ListingEntry, Verdict, listed_name
from .catalog_files import READ_VERDICTS
from .catalog_fresh import FRESH_SHARD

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
