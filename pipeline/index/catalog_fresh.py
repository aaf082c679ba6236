"""The catalog's record of the fresh shard, to which edits are written so that they wait for no other shard's writer.

A file's documents there hide those in its own shard, until they are folded: written to its own shard too.
"""

import time
from sqlite3 import Connection
from typing import NamedTuple

from ..database import LISTED, listed, transaction

FRESH_SHARD = -1

# Files are folded once there has been no edit for this long, or when there are this many.
_QUIET_SECONDS = 2
_MOST_FILES = 100
# A request that began before a fold may still open the fresh shard, and must find the file there.
_FOLDED_KEPT_SECONDS = 10


class FreshFile(NamedTuple):
    """A file whose own shard is out of date."""

    id: int
    # It also tells one edit from the next.
    edited_at: float
    # None if it is no longer indexed.
    path: str | None
    is_by_lines: bool


class FreshFiles:
    """The queries behind `Catalog.fresh`."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def by_shard(self) -> dict[int, list[int]]:
        """The files that are not folded yet, by their own shards."""
        files: dict[int, list[int]] = {}
        for file, shard in self._db.execute("SELECT file, shard FROM fresh_files WHERE folded_at IS NULL"):
            files.setdefault(shard, []).append(file)
        return files

    def shards_to_fold(self) -> list[int]:
        """The shards whose fresh files should be folded now."""
        query = "SELECT count(*), max(edited_at) FROM fresh_files WHERE folded_at IS NULL"
        count, last_edit = self._db.execute(query).fetchone()
        is_due = count >= _MOST_FILES or (count and not 0 <= time.time() - last_edit < _QUIET_SECONDS)
        return list(self.by_shard()) if is_due else []

    def of_shard(self, shard: int) -> list[FreshFile]:
        query = """SELECT file, edited_at, iif(language IS NULL, NULL, path), fallback IS NOT NULL
            FROM fresh_files LEFT JOIN files ON id = file WHERE fresh_files.shard = ? AND folded_at IS NULL"""
        return [FreshFile(*row) for row in self._db.execute(query, (shard,))]

    def record_fold(self, shard: int, files: list[FreshFile]) -> None:
        """Have readers take these files from their own shard, except any that was edited again meanwhile."""
        rows = [(time.time(), file.id, file.edited_at) for file in files]
        with transaction(self._db):
            self._db.executemany("UPDATE fresh_files SET folded_at = ? WHERE file = ? AND edited_at = ?", rows)
            self._db.execute("UPDATE shards SET generation = generation + 1 WHERE id = ?", (shard,))

    def take_folded(self) -> list[int]:
        """Forget the files that were folded a while ago, and return them, for the fresh shard's writer to remove."""
        condition = "FROM fresh_files WHERE folded_at < ?"
        long_ago = (time.time() - _FOLDED_KEPT_SECONDS,)
        if files := [file for (file,) in self._db.execute(f"SELECT file {condition}", long_ago)]:
            with transaction(self._db):
                self._db.execute(f"DELETE {condition}", long_ago)
        return files

    # In the transaction that publishes a file.

    def add(self, file: int, shard: int) -> None:
        # The clock may not have moved since the last edit.
        self._db.execute(
            """INSERT INTO fresh_files VALUES (?, ?, ?, NULL)
            ON CONFLICT DO UPDATE SET edited_at = excluded.edited_at + (edited_at = excluded.edited_at) * 0.001,
                folded_at = NULL""",
            (file, shard, time.time()),
        )

    def mark_folded(self, files: list[int]) -> None:
        query = f"UPDATE fresh_files SET folded_at = ? WHERE folded_at IS NULL AND file IN {LISTED}"
        self._db.execute(query, (time.time(), listed(files)))
