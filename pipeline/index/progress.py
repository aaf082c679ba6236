"""How far the index has come."""

from dataclasses import dataclass
from sqlite3 import Connection

from .backlog import Owed, requested_scan


@dataclass(frozen=True)
class Progress:
    files: int
    chunks: int
    symbols: int
    vectors_done: int
    vectors_total: int
    scanned: bool
    has_backlog: bool

    @property
    def searchable(self) -> bool:
        """Every file is published, but for edits of the last moment."""
        return self.scanned and not self.has_backlog


def read_progress(db: Connection) -> Progress:
    totals = "SELECT total(files), total(chunks), total(symbols), total(wanted_vectors) FROM tallies WHERE skip = ''"
    files, chunks, symbols, vectors_total = map(int, db.execute(totals).fetchone())
    vectors_done = int(db.execute("SELECT total(vectors) FROM shards").fetchone()[0])
    has_backlog = db.execute("SELECT 1 FROM files WHERE owed = ?", (Owed.BACKLOG,)).fetchone() is not None
    return Progress(files, chunks, symbols, vectors_done, vectors_total, requested_scan(db) is None, has_backlog)


def pending_files(db: Connection) -> int:
    return db.execute("SELECT count(*) FROM files WHERE owed IS NOT NULL").fetchone()[0]


def pending_paths(db: Connection, limit: int) -> list[str]:
    return [path for (path,) in db.execute("SELECT path FROM files WHERE owed IS NOT NULL LIMIT ?", (limit,))]


def language_tallies(db: Connection) -> list[tuple[str, int, int]]:
    """Each language with its files and chunks, the commonest first."""
    query = "SELECT language, files, chunks FROM tallies WHERE skip = '' AND files > 0 ORDER BY files DESC, language"
    return db.execute(query).fetchall()


def skip_tallies(db: Connection) -> dict[str, int]:
    return dict(db.execute("SELECT skip, files FROM tallies WHERE skip != '' AND files > 0 ORDER BY files DESC"))


def skipped_files(db: Connection) -> list[tuple[str, str]]:
    return db.execute("SELECT path, skip FROM files WHERE skip IS NOT NULL ORDER BY skip, path").fetchall()


def files_cut_by_lines(db: Connection) -> list[tuple[str, str]]:
    return db.execute("SELECT path, fallback FROM files WHERE fallback IS NOT NULL").fetchall()


def run_counters(db: Connection) -> tuple[int, int, float | None]:
    """Files parsed and vectors computed since this start, and when a file was last published."""
    return db.execute("SELECT files_parsed, vectors_computed, last_indexed FROM run").fetchone()
