"""Comparing the disk with the catalog, and marking what differs as owed."""

import zlib
from collections.abc import Collection
from sqlite3 import Connection
from typing import NamedTuple

from ..database import transaction
from ..workspace import Listed, Listing, Verdict, Workspace, listed_name, usefulness
from .backlog import Owed, shard_count_for, shard_numbers
from .graph_fields import module_name

# More changes at once than this, as in a branch switch, are backlog.
_MOST_EDITS = 25
_COLUMNS = "SELECT path, verdict, iif(owed, marked_signature, signature), revision FROM files"


class _Known(NamedTuple):
    verdict: str
    signature: str | None
    revision: int


def reconcile_all(db: Connection, workspace: Workspace, as_backlog: bool = False) -> Listing:
    known = {path: _Known(*rest) for path, *rest in db.execute(_COLUMNS)}
    listing = Listing(workspace)
    if not shard_numbers(db):
        with transaction(db):
            count = shard_count_for(len(listing.files))
            db.executemany("INSERT INTO shards (id) VALUES (?)", [(number,) for number in range(count)])
    _mark_differences(db, known, listing.files, (), as_backlog)
    return listing


def reconcile_paths(db: Connection, workspace: Workspace, touched: Collection[str]) -> None:
    """Reconcile just these files and folders."""
    known = {}
    for name in map(listed_name, touched):
        # "0" is the character after the slash.
        below = db.execute(f"{_COLUMNS} WHERE path = ? OR (path >= ? AND path < ?)", (name, name + "/", name + "0"))
        known |= {path: _Known(*rest) for path, *rest in below}
    _mark_differences(db, known, Listing(workspace, touched).files, touched, as_backlog=False)


def _mark_differences(
    db: Connection,
    known: dict[str, _Known],
    files: dict[str, Listed],
    touched: Collection[str],
    as_backlog: bool,
) -> None:
    marks = [(path, files[path], -1) for path in files.keys() - known.keys()]
    for path, row in known.items():
        listed = files.get(path) or Listed(Verdict.GONE)
        is_read = listed.verdict in (Verdict.READ, Verdict.VOUCHED)
        # Two writes within one tick of the clock leave one signature, so an event is reason enough to read.
        may_differ = path in touched or row.signature != listed.signature
        if listed.verdict != row.verdict or (is_read and may_differ):
            marks.append((path, listed, row.revision))
    if not marks:
        return

    level = Owed.BACKLOG if as_backlog or len(marks) > _MOST_EDITS else Owed.EDIT
    shards = len(shard_numbers(db))
    rows = [
        (zlib.crc32(path.encode()) % shards, path, module_name(path), *listed, level, bool(touched), revision)
        for path, listed, revision in marks
    ]
    # Ids set the order of work, and a batch's rows lie together when a shard's ids do.
    rows.sort(key=lambda row: (row[0], usefulness(row[1]), row[1]))
    with transaction(db):
        # A full scan is slow, so it leaves alone a row that an event has marked since it looked.
        db.executemany(
            """INSERT INTO files (shard, path, module, verdict, size, marked_signature, owed)
            VALUES (?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (path) DO UPDATE SET verdict = excluded.verdict, size = excluded.size,
            marked_signature = excluded.marked_signature,
            owed = max(excluded.owed, coalesce(owed, 0)), revision = revision + 1 WHERE ? OR revision = ?""",
            rows,
        )
