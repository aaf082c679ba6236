"""A script that zeroes the unused middle of each page of a database, where SQLite leaves copies of rows that moved.

`secure_delete` does not reach these copies, and VACUUM does only by rewriting everything. No byte that SQLite
reads is changed (see "B-tree Pages" in its file format). It is a process of its own, because closing a file
drops every lock that a process has on it, SQLite's too.
"""

import os
import sqlite3
import struct
import sys
from contextlib import closing
from typing import BinaryIO

# The size of a B-tree page's header, by the type in its first byte.
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
# Other pages begin with a page's number, whose first byte is none of those types while there are fewer than this.
_MOST_PAGES = 2**25
# SQLite locks, and never uses, the page at this offset.
_LOCK_OFFSET = 2**30


def zero_gaps(file: BinaryIO, page_size: int, page_count: int) -> None:
    """In each B-tree page, zero the bytes between the cell pointers and the cells."""
    zeros = bytes(page_size)
    for offset in range(page_size, page_size * page_count, page_size):  # The first page holds only the schema.
        if offset == _LOCK_OFFSET:
            continue
        file.seek(offset)
        page = file.read(page_size)
        header = _HEADER_BYTES.get(page[0])
        if header is None:
            continue
        cells, content_start = struct.unpack_from(">HH", page, 3)
        gap_start = header + 2 * cells
        if not gap_start < content_start <= page_size or page.startswith(zeros[gap_start:content_start], gap_start):
            continue
        if min(struct.unpack_from(f">{cells}H", page, header), default=page_size) < content_start:
            sys.exit("a page is damaged")
        file.seek(offset + gap_start)
        file.write(zeros[gap_start:content_start])
    os.fsync(file.fileno())


def main(path: str) -> None:
    """Zero the gaps under SQLite's write lock. It exits with a reason if that would not be safe."""
    with open(path, "r+b", buffering=0) as file, closing(sqlite3.connect(path, isolation_level=None)) as db:
        # With SQLite's write lock ours and the log empty, nothing else can change the file.
        db.execute("BEGIN IMMEDIATE")
        page_size, page_count, auto_vacuum, version = (
            db.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_size", "page_count", "auto_vacuum", "user_version")
        )
        if os.path.exists(f"{path}-wal") and os.path.getsize(f"{path}-wal"):
            sys.exit("the log is not empty")
        if auto_vacuum or page_count >= _MOST_PAGES or page_size > 2**15:
            sys.exit("the file is laid out in another way")
        zero_gaps(file, page_size, page_count)
        # A commit makes other connections drop their cached pages, which they could otherwise write back.
        db.execute(f"PRAGMA user_version = {version}")
        db.execute("COMMIT")


if __name__ == "__main__":
    main(sys.argv[1])
