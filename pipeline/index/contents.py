"""The published text of each file."""

from sqlite3 import Connection

import zstandard


def compress(utf8: bytes) -> bytes:
    return zstandard.compress(utf8, 1)


def decompress(blob: bytes) -> str:
    return zstandard.decompress(blob).decode()


def published_text(db: Connection, file: int) -> str:
    row = db.execute("SELECT text FROM contents WHERE file = ?", (file,)).fetchone()
    return decompress(row[0]) if row else ""
