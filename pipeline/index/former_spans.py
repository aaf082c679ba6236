"""The line ranges that a file's chunks had before its edits, so that fetch can tell an id that has shifted."""

import zlib
from collections.abc import Iterable
from sqlite3 import Connection

import msgspec

from ..parsing import Chunk
from .chunk_ids import id_range

_REMEMBERED = 1_000

# The symbol is kept as a hash, since its name may be text that the file no longer holds.
_Span = tuple[int, int, int]


def _spans(chunks: Iterable[Chunk]) -> list[_Span]:
    return [
        span
        for chunk in chunks
        for span in (
            (chunk.first, chunk.last, zlib.crc32(chunk.symbol.encode())),
            (chunk.symbol_first, chunk.symbol_last, zlib.crc32(chunk.symbol.encode())),
        )
    ]


def _stored(db: Connection, file: int) -> list[_Span]:
    row = db.execute("SELECT former_spans FROM contents WHERE file = ?", (file,)).fetchone()
    return msgspec.msgpack.decode(row[0], type=list[_Span]) if row and row[0] else []


def _published(db: Connection, file: int) -> list[_Span]:
    query = "SELECT first, last, symbol, symbol_first, symbol_last FROM chunks WHERE id BETWEEN ? AND ?"
    return _spans(Chunk(*row) for row in db.execute(query, id_range(file)))


def carry_forward(db: Connection, file: int, new_chunks: list[Chunk]) -> bytes:
    """The value to store once the published chunks are replaced with these."""
    current = set(_spans(new_chunks))
    former = [span for span in dict.fromkeys(_published(db, file) + _stored(db, file)) if span not in current]
    return msgspec.msgpack.encode(former[:_REMEMBERED])


def has_shifted(db: Connection, file: int, first: int, last: int) -> bool:
    return any(span[:2] == (first, last) for span in _stored(db, file))
