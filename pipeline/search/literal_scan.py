"""Finding text exactly as it is written, by reading the published files."""

import time
from collections.abc import Iterator
from sqlite3 import Connection

from ..database import LISTED, listed
from ..index import decompress
from .published import File, Published
from .scope import Scope

_ENOUGH = 50
_SECONDS = 0.5


def files_holding(
    db: Connection, literal: str, scope: Scope, seconds: float | None = None
) -> Iterator[tuple[File, str]]:
    """Each with its text, in order of path. With `seconds`, only those that are found in that time."""
    deadline = None if seconds is None else time.monotonic() + seconds
    select = "SELECT id, path, language, signature, text FROM files CROSS JOIN contents ON id = file"
    select += " WHERE (? IS NULL OR language = ?)"
    values = [scope.language, scope.language]
    if scope.files is not None:
        select += f" AND +id IN {LISTED}"
        values.append(listed(scope.files))
    for *file, blob in db.execute(f"{select} ORDER BY path", values):
        if literal in (text := decompress(blob)):
            yield File(*file), text
        if deadline is not None and time.monotonic() > deadline:
            return


def chunks_holding(db: Connection, published: Published, literal: str, scope: Scope) -> list[int]:
    """Some of them, for a query that has no words, such as `=>`."""
    found: list[int] = []
    for file, _ in files_holding(db, literal, scope, _SECONDS):
        chunks = published.chunks_of(file.id).items()
        found += [key for key, chunk in chunks if published.holds(file.id, chunk, literal)][:5]
        if len(found) >= _ENOUGH:
            break
    return found
