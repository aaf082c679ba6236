"""The catalog's files and chunks, as one request reads them."""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import NamedTuple

from ..database import LISTED, listed
from ..index import file_of, id_range, published_text
from ..parsing import Chunk

_FILE_COLUMNS = "id, path, language, signature"
_CHUNK_COLUMNS = "id, first, last, symbol, symbol_first, symbol_last"


class File(NamedTuple):
    id: int
    path: str
    language: str
    signature: str


class Published:
    def __init__(self, db: Connection) -> None:
        self._db = db
        self._texts: dict[int, str] = {}
        self._pieces: dict[int, list[str]] = {}

    def chunks(self, ids: Iterable[int]) -> dict[int, tuple[File, Chunk]]:
        """Those that still exist: a shard may name a chunk that is gone."""
        rows = self._db.execute(f"SELECT {_CHUNK_COLUMNS} FROM chunks WHERE id IN {LISTED}", (listed(ids),)).fetchall()
        holders = listed({file_of(row[0]) for row in rows})
        query = f"SELECT {_FILE_COLUMNS} FROM files WHERE id IN {LISTED}"
        files = {row[0]: File(*row) for row in self._db.execute(query, (holders,))}
        return {row[0]: (files[file_of(row[0])], Chunk(*row[1:])) for row in rows}

    def chunks_of(self, file: int) -> dict[int, Chunk]:
        query = f"SELECT {_CHUNK_COLUMNS} FROM chunks WHERE id BETWEEN ? AND ? ORDER BY first"
        return {row[0]: Chunk(*row[1:]) for row in self._db.execute(query, id_range(file))}

    def chunks_in_order(self, file: int) -> Iterator[Chunk]:
        """As `chunks_of`, but read only as far as they are used."""
        query = f"SELECT {_CHUNK_COLUMNS} FROM chunks WHERE id BETWEEN ? AND ? ORDER BY first"
        for row in self._db.execute(query, id_range(file)):
            yield Chunk(*row[1:])

    def chunk_counts(self, files: Iterable[int]) -> dict[int, int]:
        return dict(self._db.execute(f"SELECT id, chunks FROM files WHERE id IN {LISTED}", (listed(files),)))

    def first_chunk(self, file: int) -> list[int]:
        query = "SELECT id FROM chunks WHERE id BETWEEN ? AND ? ORDER BY first LIMIT 1"
        return [chunk for (chunk,) in self._db.execute(query, id_range(file))]

    def whole_text(self, file: int) -> str:
        if file not in self._texts:
            self._texts[file] = published_text(self._db, file)
        return self._texts[file]

    def lines(self, file: int, first: int, last: int) -> list[str]:
        # One more piece than is needed, since the last holds all the rest.
        if len(pieces := self._pieces.get(file, [])) <= last:
            pieces = self._pieces[file] = self.whole_text(file).split("\n", last)
        return pieces[first - 1 : last]

    def text(self, file: int, first: int, last: int) -> str:
        return "\n".join(self.lines(file, first, last))

    def holds(self, file: int, chunk: Chunk, literal: str) -> bool:
        return literal in self.whole_text(file) and literal in self.text(file, chunk.first, chunk.last)
