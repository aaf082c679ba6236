"""The published text of each file."""

from sqlite3 import Connection

import zstandard

_compressor = zstandard.ZstdCompressor(1, write_checksum=True)


def compress(utf8: bytes) -> bytes:
    return _compressor.compress(utf8)


def decompress(blob: bytes) -> str:
    return zstandard.decompress(blob).decode()


def published_text(db: Connection, file: int) -> str:
    row = db.execute("SELECT text FROM contents WHERE file = ?", (file,)).fetchone()
    return decompress(row[0]) if row else ""
