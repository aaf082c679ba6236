"""The published text of each file."""

from sqlite3 import Connection

import zstandard

from ..workspace.text import split_lines


def compress(utf8: bytes) -> bytes:
    return zstandard.compress(utf8, 1)


def decompress(blob: bytes) -> str:
    return zstandard.decompress(blob).decode()


def published_lines(db: Connection, file: int) -> list[str]:
    row = db.execute("SELECT text FROM contents WHERE file = ?", (file,)).fetchone()
    return split_lines(decompress(row[0])) if row else []
