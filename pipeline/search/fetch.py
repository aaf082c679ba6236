"""The lines that an id names. Only indexed files are served."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import VectrError
from ..index import DiskState, IndexedFile, View
from ..parsing import Chunk
from ..text import split_lines
from ..workspace import Listing, Skip, Verdict, Workspace, read_file

_ID = re.compile(r"(.+?)(?::L?(\d{1,9})(?:\s*[-–]\s*L?(\d{1,9}))?)?", re.DOTALL)
_SUGGESTED_IDS = 5


class NotFetchedError(VectrError):
    """An id names no lines that can be served. `nearest_ids` are some that would work."""

    def __init__(self, message: str, nearest_ids: list[str] | None = None) -> None:
        super().__init__(message)
        self.nearest_ids = nearest_ids or []


class NoSuchFileError(NotFetchedError):
    """An id names no file at all, so it may name a symbol."""


class Member(NamedTuple):
    """A definition within a class."""

    symbol: str
    first: int
    last: int
    # The line that holds its name, and that line's text.
    line: int
    signature: str


@dataclass(frozen=True)
class Excerpt:
    """Some lines of a file, as they are on disk now."""

    file: IndexedFile
    first: int
    lines: list[str]
    # The innermost symbol that holds them all, if the index knows one.
    symbol: str
    # The id was made for an earlier version of the file, or the index is behind the disk.
    file_changed: bool
    # Of a long class that was asked for by name.
    members: Sequence[Member] = ()


def fetch(view: View, chunk_id: str) -> Excerpt:
    """Read `path:a-b`, `path:line` or a bare path. The path may be relative or absolute."""
    parts = _ID.fullmatch(chunk_id.strip())
    if parts is None:
        raise NotFetchedError("an id looks like path:10-42")
    path, first_number, last_number = parts.groups()
    file = _indexed_file(view, path)
    files = view.catalog.files
    lines = indexed_lines = split_lines(files.text(file.id))
    if view.check_on_disk(file) is not DiskState.SAME:
        lines = _lines_on_disk(view.workspace, file)

    first = int(first_number or 1)
    last = int(last_number or first_number or max(1, len(lines)))
    chunks = [chunk for _, chunk in files.chunks_of(file.id)]
    if not 1 <= first <= last:
        raise NotFetchedError("lines count from 1, and a range runs from its first line to its last")
    if first > len(lines):
        nearest = [f"{file.path}:{chunk.first}-{chunk.last}" for chunk in reversed(chunks[-_SUGGESTED_IDS:])]
        raise NotFetchedError(f"the file has {len(lines)} lines", nearest)

    is_index_behind = lines != indexed_lines
    return Excerpt(
        file=file,
        first=first,
        lines=lines[first - 1 : last],
        symbol="" if is_index_behind else _innermost_symbol(chunks, first, last),
        file_changed=is_index_behind or files.has_shifted(file.id, first, last),
    )


def _indexed_file(view: View, path: str) -> IndexedFile:
    if "\0" in path:
        raise NotFetchedError("no such file is indexed")
    absolute = path if os.path.isabs(path) else view.workspace.absolute(path.removeprefix("./"))
    # A link may lead into the workspace. One that leads out of it ends outside every root.
    index_path = view.workspace.index_path(os.path.realpath(absolute))
    if index_path is None:
        raise NotFetchedError("refused: the path is outside the workspace")
    record = view.catalog.files.at(index_path)
    if record and record.language:
        return IndexedFile(record.id, index_path, record.language, record.signature or "")
    if record and record.skip:
        raise NotFetchedError(f"refused: the file is skipped ({Skip(record.skip).explanation})")
    raise NoSuchFileError("no such file is indexed (it is missing or ignored)")


def _lines_on_disk(workspace: Workspace, file: IndexedFile) -> list[str]:
    """Read a file that has changed, under the same rules as indexing would."""
    listed = Listing(workspace, [file.path]).files.get(file.path)
    if listed and listed.verdict in (Verdict.READ, Verdict.FORCE_INCLUDED):
        reading = read_file(workspace.absolute(file.path), file.path, listed.verdict == Verdict.FORCE_INCLUDED)
        if reading and reading.skip is None:
            return split_lines(reading.text)
    raise NotFetchedError("the file has been deleted, or is no longer one that is indexed")


def _innermost_symbol(chunks: list[Chunk], first: int, last: int) -> str:
    around = [chunk for chunk in chunks if chunk.symbol_first <= first and last <= chunk.symbol_last]
    if not around:
        return ""
    return min(around, key=lambda chunk: chunk.symbol_last - chunk.symbol_first).symbol
