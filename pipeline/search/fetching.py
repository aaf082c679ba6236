"""The lines that an id names. Only indexed files are served."""

import os
import re
from dataclasses import dataclass
from sqlite3 import Connection

from ..errors import VectrError
from ..index import View, has_shifted
from ..workspace import EXPLANATIONS, Listing, Skip, Verdict, Workspace, read_file, signature_now, split_lines
from .published import File, Published

_ID = re.compile(r"(.+?)(?::L?(\d{1,9})(?:\s*[-–]\s*L?(\d{1,9}))?)?", re.DOTALL)


class NotFetchedError(VectrError):
    def __init__(self, message: str, nearest_ids: list[str] | None = None) -> None:
        super().__init__(message)
        self.nearest_ids = nearest_ids or []


@dataclass(frozen=True)
class Excerpt:
    file: File
    first: int
    lines: list[str]
    symbol: str
    # The id was made for an earlier version of the file, or the index is behind the disk.
    file_changed: bool


def fetch(view: View, chunk_id: str) -> Excerpt:
    """Takes `path:a-b`, `path:line` or a bare path, relative or absolute."""
    db, workspace = view.db, view.workspace
    parts = _ID.fullmatch(chunk_id.strip())
    if parts is None:
        raise NotFetchedError("an id looks like path:10-42")
    file = _indexed_file(db, workspace, parts[1])
    published = Published(db)
    if stale := signature_now(workspace.absolute(file.path)) != file.signature:
        view.report_stale(file.id)
    indexed_lines = split_lines(published.whole_text(file.id))
    lines = _lines_on_disk(workspace, file) if stale else indexed_lines
    first, last = (int(parts[2]), int(parts[3] or parts[2])) if parts[2] else (1, max(1, len(lines)))
    chunks = list(published.chunks_of(file.id).values())
    if not 1 <= first <= last:
        raise NotFetchedError("lines count from 1, and a range runs from its first line to its last")
    if first > len(lines):
        nearest = [f"{file.path}:{chunk.first}-{chunk.last}" for chunk in reversed(chunks[-5:])]
        raise NotFetchedError(f"the file has {len(lines)} lines", nearest)

    differs = lines != indexed_lines
    around = [chunk for chunk in chunks if chunk.symbol_first <= first and last <= chunk.symbol_last and not differs]
    symbol = min(around, key=lambda chunk: chunk.symbol_last - chunk.symbol_first).symbol if around else ""
    changed = differs or has_shifted(db, file.id, first, last)
    return Excerpt(file, first, lines[first - 1 : last], symbol, changed)


def _indexed_file(db: Connection, workspace: Workspace, path: str) -> File:
    if "\0" in path:
        raise NotFetchedError("no such file is indexed")
    absolute = path if os.path.isabs(path) else workspace.absolute(path.removeprefix("./"))
    # A link may lead into the workspace. One that leads out of it ends outside every root.
    index_path = workspace.index_path(os.path.realpath(absolute))
    if index_path is None:
        raise NotFetchedError("refused: the path is outside the workspace")
    row = db.execute("SELECT id, language, signature, skip FROM files WHERE path = ?", (index_path,)).fetchone()
    if row and row[1]:
        return File(row[0], index_path, row[1], row[2])
    if row and row[3]:
        raise NotFetchedError(f"refused: the file is skipped ({EXPLANATIONS[Skip(row[3])]})")
    raise NotFetchedError("no such file is indexed (it is missing or ignored)")


def _lines_on_disk(workspace: Workspace, file: File) -> list[str]:
    listed = Listing(workspace, [file.path]).files.get(file.path)
    if listed and listed.verdict in (Verdict.READ, Verdict.VOUCHED):
        reading = read_file(workspace.absolute(file.path), file.path, listed.verdict == Verdict.VOUCHED)
        if reading and reading.skip is None:
            return split_lines(reading.text)
    raise NotFetchedError("the file has been deleted, or is no longer one that is indexed")
