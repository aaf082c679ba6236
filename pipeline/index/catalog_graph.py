"""The code graph's queries of the catalog: which files are indexed, and what is stored for each."""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import NamedTuple

import msgspec
import zstandard

from ..database import LISTED, listed
from ..parsing import FileFacts

# Only an indexed file has a language.
_INDEXED = "FROM files WHERE language IS NOT NULL"
_SELECT_FILES = f"SELECT id, path, language, digest, fallback {_INDEXED}"

_decode_facts = msgspec.msgpack.Decoder(FileFacts).decode


class GraphFile(NamedTuple):
    """The catalog's row for an indexed file."""

    id: int
    path: str
    language: str
    digest: bytes
    # Why it was cut into line windows, if it is code that could not be parsed.
    fallback: str | None


class GraphCatalog:
    """Read-only access to the indexed files, within the connection's current snapshot."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def file_at(self, path: str) -> GraphFile | None:
        """The indexed file with this path."""
        row = self._db.execute(f"{_SELECT_FILES} AND path = ?", (path,)).fetchone()
        return GraphFile._make(row) if row else None

    def files_with_ids(self, ids: Iterable[int]) -> list[GraphFile]:
        """The indexed files among these ids, in no particular order."""
        rows = self._db.execute(f"{_SELECT_FILES} AND id IN {LISTED}", (listed(ids),))
        return list(map(GraphFile._make, rows))

    def files_of_module(self, module: str, path_contains: str = "") -> list[GraphFile]:
        """The files that imports call by this name, and whose paths contain the given text."""
        rows = self._db.execute(f"{_SELECT_FILES} AND module = ? AND instr(path, ?)", (module, path_contains))
        return list(map(GraphFile._make, rows))

    def sizes_under(self, folder: str) -> Iterator[tuple[str, str, int]]:
        """The path, language and number of chunks of each indexed file below a folder, or of all for an empty one."""
        query = f"SELECT path, language, chunks {_INDEXED} AND substr(path, 1, length(?1)) = ?1"
        return self._db.execute(query, (folder,))

    def contents(self, file: int) -> tuple[bytes, FileFacts]:
        """The file's UTF-8 text and its facts. The facts are empty if it was not parsed."""
        text, facts = self._db.execute("SELECT text, facts FROM contents WHERE file = ?", (file,)).fetchone()
        decoded = _decode_facts(zstandard.decompress(facts)) if facts else FileFacts.empty()
        return zstandard.decompress(text), decoded
