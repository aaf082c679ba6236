"""The code graph's queries of the catalog: which files are indexed, and what is stored for each."""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection, Cursor
from typing import NamedTuple

import msgspec
import zstandard

from ..database import LISTED, listed, transaction
from ..languages import Language, language_named, language_with_suffix
from ..parsing import FileFacts, FileReferences, Import
from .catalog_files import compress, path_range

# Only an indexed file has a language.
_INDEXED = "FROM files WHERE language IS NOT NULL"
_SELECT_FILES = f"SELECT id, path, language, digest, fallback {_INDEXED}"

_decode_facts = msgspec.msgpack.Decoder(FileFacts).decode
_decode_references = msgspec.msgpack.Decoder(FileReferences).decode


class _FactsUpToImports(msgspec.Struct, array_like=True):
    """The first fields of `FileFacts`."""

    definitions: msgspec.Raw
    imports: list[Import]


class _Named(msgspec.Struct, array_like=True, gc=False):
    """The first fields of a `Definition`."""

    kind: str
    name: str


class _FactsOfNames(msgspec.Struct, array_like=True):
    definitions: list[_Named]


_decode_names = msgspec.msgpack.Decoder(_FactsOfNames).decode
_decode_imports = msgspec.msgpack.Decoder(_FactsUpToImports).decode


class GraphFile(NamedTuple):
    """The catalog's row for an indexed file."""

    id: int
    path: str
    language: str
    digest: bytes
    # Why it was cut into line windows, if it is code that could not be parsed.
    fallback: str | None

    def declared_language(self, code: bytes = b"") -> Language:
        """The declaration of its language. Given its text, that of its dialect."""
        language = language_named(self.language)
        assert language is not None, "The index's key covers the languages."
        if code and language.dialect:
            return language.dialect(code)
        by_suffix = language_with_suffix(self.path)
        return by_suffix if by_suffix and by_suffix.name == language.name else language


class StoredCode(NamedTuple):
    """A file's text, facts and references, as the catalog has them."""

    compressed_text: bytes
    compressed_facts: bytes | None
    compressed_references: bytes | None

    def text(self) -> bytes:
        return zstandard.decompress(self.compressed_text)

    def facts(self) -> FileFacts:
        """Empty if it was not parsed."""
        return (
            _decode_facts(zstandard.decompress(self.compressed_facts)) if self.compressed_facts else FileFacts.empty()
        )

    def references(self) -> FileReferences | None:
        """None if they are not stored."""
        blob = self.compressed_references
        return _decode_references(zstandard.decompress(blob)) if blob else None


class GraphCatalog:
    """The queries behind `Catalog.graph`."""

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

    def sizes_under(self, folder: str) -> Iterator[tuple[int, str, str, int]]:
        """The id, path, language and number of chunks of each indexed file below a folder."""
        return self._under(folder, "id, path, language, chunks")

    def symbol_counts_under(self, folder: str) -> dict[int, int]:
        """How many symbols each file below a folder defines, by its id, unless it is none."""
        return {file: count for file, count in self._under(folder, "id, symbols") if count}

    def _under(self, folder: str, columns: str) -> Cursor:
        """The folder ends with a slash, or is empty for all files."""
        if not folder:
            return self._db.execute(f"SELECT {columns} {_INDEXED}")
        return self._db.execute(f"SELECT {columns} {_INDEXED} AND path >= ? AND path < ?", path_range(folder))

    def contents(self, files: list[GraphFile]) -> dict[int, StoredCode]:
        """What is stored for each of these files, by its id."""
        query = f"""SELECT file, text, facts, data FROM contents LEFT JOIN file_references USING (file)
            WHERE file IN {LISTED}"""
        return {file: StoredCode(*rest) for file, *rest in self._db.execute(query, (listed(f.id for f in files),))}

    # These two take a fraction of the time that `contents` would.

    def imports(self, files: Iterable[int]) -> dict[int, list[Import]]:
        """What each of these files imports, if it was parsed."""
        return {file: _decode_imports(facts).imports for file, facts in self._encoded_facts(files)}

    def defined_names(self, files: Iterable[int]) -> set[str]:
        """The names that these files define, apart from fields."""
        definitions = (_decode_names(facts).definitions for _, facts in self._encoded_facts(files))
        return {each.name for of_file in definitions for each in of_file if each.kind != "attribute"}

    def _encoded_facts(self, files: Iterable[int]) -> Iterator[tuple[int, bytes]]:
        query = f"SELECT file, facts FROM contents WHERE file IN {LISTED} AND facts IS NOT NULL"
        return ((file, zstandard.decompress(facts)) for file, facts in self._db.execute(query, (listed(files),)))

    # References are worked out after a file is published.

    def count_without_references(self) -> int:
        return self._db.execute("SELECT count(*) FROM file_references WHERE data IS NULL").fetchone()[0]

    def without_references(self, limit: int, taken: Iterable[int] = ()) -> list[int]:
        """The ids of some files whose references are not stored yet, other than those that are `taken`."""
        query = f"SELECT file FROM file_references WHERE data IS NULL AND file NOT IN {LISTED} LIMIT ?"
        return [file for (file,) in self._db.execute(query, (listed(taken), limit))]

    def store_references(self, references: dict[GraphFile, FileReferences]) -> None:
        """Store each file's references, unless it has been published again with another text."""
        rows = [(compress(msgspec.msgpack.encode(each)), file.id, file.digest) for file, each in references.items()]
        query = "UPDATE file_references SET data = ?1 WHERE file = ?2 AND (SELECT digest FROM files WHERE id = ?2) = ?3"
        with transaction(self._db):
            self._db.executemany(query, rows)
