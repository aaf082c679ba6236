"""Finding text that has no words, such as `=>`, by reading the published files."""

import time
from sqlite3 import Connection

from ..index.contents import decompress
from .published import Published

_ENOUGH = 50
_SECONDS = 0.5


def chunks_holding(db: Connection, published: Published, literal: str, language: str | None) -> list[int]:
    deadline = time.monotonic() + _SECONDS
    found: list[int] = []
    query = "SELECT file, text FROM contents JOIN files ON id = file WHERE ?1 IS NULL OR language = ?1"
    for file, blob in db.execute(query, (language,)):
        if literal in decompress(blob):
            chunks = published.chunks_of(file).items()
            found += [key for key, chunk in chunks if published.holds(file, chunk, literal)][:5]
        if len(found) >= _ENOUGH or time.monotonic() > deadline:
            break
    return found
