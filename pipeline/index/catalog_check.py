"""Reading the whole catalog to see whether it is damaged. SQLite checks its structure, but no value."""

import math
import struct
import time
from collections.abc import Iterator
from contextlib import closing
from sqlite3 import Connection

import zstandard

from .. import database
from .folder import IndexFolder

_ROWS_AT_ONCE = 100


def catalog_is_sound(index: IndexFolder) -> bool:
    try:
        # A connection of its own, since one that has pages in its cache does not see the disk.
        with closing(index.connect(read_only=True)) as db:
            if not database.is_intact(db):
                return False
            for column in ("text", "facts"):
                for blob in _values(db, "contents", column):
                    zstandard.decompress(blob)
            return all(map(_is_unit, _values(db, "vectors", "vector")))
    except (zstandard.ZstdError, struct.error, TypeError):
        return False
    except Exception as error:
        if database.is_damage(error) or not index.catalog.exists():
            return False
        raise


def _values(db: Connection, table: str, column: str) -> Iterator[bytes]:
    query = f"SELECT rowid, {column} FROM {table} WHERE rowid > ? AND {column} IS NOT NULL ORDER BY rowid LIMIT ?"
    seen = 0
    while rows := db.execute(query, (seen, _ROWS_AT_ONCE)).fetchall():
        yield from (value for _, value in rows)
        seen = rows[-1][0]
        time.sleep(0.001)  # Edits need the interpreter more.


def _is_unit(vector: bytes) -> bool:
    # Without numpy, which the watcher would then hold for good.
    return abs(math.hypot(*struct.unpack(f"<{len(vector) // 2}e", vector)) - 1) < 0.01
