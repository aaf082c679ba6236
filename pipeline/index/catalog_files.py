"""The catalog's published files: their chunks and their text.

A chunk's id is its file's id, followed by a hash of its symbol and of which occurrence of that symbol it is. The id
survives an edit of the chunk's text, so a lexical index that is one commit ahead of the catalog still finds the chunk.
Its `content_key` says whether the text that its vector was made from is the same.
"""

import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from sqlite3 import Connection
from typing import NamedTuple

import msgspec
import zstandard

from ..database import LISTED, listed
from ..parsing import Chunk
from ..workspace import Verdict

# The verdicts of the files whose text is read.
READ_VERDICTS = (Verdict.READ, Verdict.FORCE_INCLUDED)

_SLOT_BITS = 24
_SLOTS = 1 << _SLOT_BITS
_FORMER_SPANS_KEPT = 1_000
_LEADING_CHUNKS = 4

_FILE_COLUMNS = "id, path, language, signature"
_RECORD_COLUMNS = f"{_FILE_COLUMNS}, skip, fallback, chunks"
_CHUNK_COLUMNS = "id, first, last, symbol, symbol_first, symbol_last, kind"

# The files that have no language. Indexes list them, which spares reading the row of every other file.
_NOT_INDEXED = """SELECT id FROM files WHERE skip IS NOT NULL
    UNION ALL SELECT id FROM files WHERE pending IS NOT NULL AND language IS NULL"""
_LAST_CHARACTER = "\U0010ffff"

_compressor = zstandard.ZstdCompressor(1, write_checksum=True)

# First line, last line, and a hash of the symbol. Its name may be text that the file no longer holds.
_Span = tuple[int, int, int]


def assign_chunk_ids(file: int, symbols: Iterable[str]) -> list[int]:
    """The ids of a file's chunks, given the symbol of each."""
    occurrences: Counter[str] = Counter()
    slots: dict[int, None] = {}
    for symbol in symbols:
        occurrences[symbol] += 1
        slot = (zlib.crc32(symbol.encode()) + occurrences[symbol]) % _SLOTS
        while slot in slots:
            slot = (slot * 5 + 1) % _SLOTS
        slots[slot] = None
    return [file << _SLOT_BITS | slot for slot in slots]


def file_of(chunk: int) -> int:
    """The id of a chunk's file."""
    return chunk >> _SLOT_BITS


def id_range(file: int) -> tuple[int, int]:
    """The lowest and highest id that a chunk of this file can have."""
    lowest = file << _SLOT_BITS
    return lowest, lowest + _SLOTS - 1


def stable_chunk_name(chunk: int, paths: Mapping[int, str]) -> tuple[str | None, int]:
    """A name for a chunk that is the same in every index of the same files."""
    return paths.get(file_of(chunk)), chunk % _SLOTS


def path_range(folder: str) -> tuple[str, str]:
    """The paths below a folder are from the first of these up to the second. "0" is the character after the slash."""
    return folder.rstrip("/") + "/", folder.rstrip("/") + "0"


def compress(data: bytes) -> bytes:
    return _compressor.compress(data)


def decompress(blob: bytes) -> str:
    return zstandard.decompress(blob).decode()


class IndexedFile(NamedTuple):
    """A file that can be searched."""

    id: int
    path: str
    language: str
    # Its size, times and inode when it was read.
    signature: str


class StoredText(NamedTuple):
    """A file's text as the catalog has it. Any thread may unpack it."""

    file: IndexedFile
    compressed: bytes

    def utf8(self) -> bytes:
        return zstandard.decompress(self.compressed)

    def size(self) -> int:
        """The length of `utf8`, without unpacking it."""
        return zstandard.frame_content_size(self.compressed)


class FileRecord(NamedTuple):
    """What is known of a file. It has a language if it is indexed, a `skip` if it is skipped, and else is pending."""

    id: int
    path: str
    language: str | None
    signature: str | None
    skip: str | None
    # Why it was cut into line windows, though its language has a parser.
    fallback: str | None
    chunks: int


class PathSelection(NamedTuple):
    """The paths that have a start, hold a text, and match any of some patterns for SQLite's GLOB, if there are any."""

    start: str = ""
    holds: str = ""
    patterns: Sequence[str] = ()
    # Whether they are just the paths that were asked for, and no more.
    is_exact: bool = False

    def as_sql(self) -> tuple[str, list[str]]:
        """A condition for the indexed files among them, and its values. Only the index of paths is read for it."""
        conditions = ["path >= ? AND path < ?"]
        values = [self.start, self.start + _LAST_CHARACTER]
        if self.holds:
            conditions.append("+path GLOB ?")
            values.append(f"*{self.holds}*")
        if self.patterns:
            conditions.append(f"({' OR '.join('+path GLOB ?' for _ in self.patterns)})")
            values += self.patterns
        return " AND ".join([*conditions, f"id NOT IN ({_NOT_INDEXED})"]), values


class PublishedFiles:
    """The queries behind `Catalog.files`."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    # Files.

    def at(self, path: str) -> FileRecord | None:
        row = self._db.execute(f"SELECT {_RECORD_COLUMNS} FROM files WHERE path = ?", (path,)).fetchone()
        return FileRecord(*row) if row else None

    def under(self, path: str) -> list[FileRecord]:
        """The indexed files at or below a path. An empty path gives them all."""
        query = f"SELECT {_RECORD_COLUMNS} FROM files WHERE language IS NOT NULL"
        if path:
            rows = self._db.execute(f"{query} AND (path = ? OR (path >= ? AND path < ?))", (path, *path_range(path)))
        else:
            rows = self._db.execute(query)
        return [FileRecord(*row) for row in rows]

    def in_shard(self, shard: int) -> list[FileRecord]:
        """The indexed files of one shard."""
        query = f"SELECT {_RECORD_COLUMNS} FROM files WHERE shard = ? AND language IS NOT NULL"
        return [FileRecord(*row) for row in self._db.execute(query, (shard,))]

    def selected_ids(self, selection: PathSelection) -> list[int]:
        """The ids of the indexed files in a selection."""
        condition, values = selection.as_sql()
        (ids,) = self._db.execute(f"SELECT json_group_array(id) FROM files WHERE {condition}", values).fetchone()
        return msgspec.json.decode(ids)

    def selected_paths(self, selection: PathSelection) -> list[tuple[int, str]]:
        """The id and path of each indexed file in a selection."""
        condition, values = selection.as_sql()
        return self._db.execute(f"SELECT id, path FROM files WHERE {condition}", values).fetchall()

    def in_language(self, files: Iterable[int], language: str) -> list[int]:
        """Those of the files that are in a language."""
        query = f"SELECT json_group_array(id) FROM files WHERE id IN {LISTED} AND language = ?"
        return msgspec.json.decode(self._db.execute(query, (listed(files), language)).fetchone()[0])

    def paths(self) -> list[str]:
        """The paths of the indexed files."""
        return [path for (path,) in self._db.execute("SELECT path FROM files WHERE language IS NOT NULL")]

    def readable_paths(self) -> list[str]:
        """The paths that no rule keeps out, whether or not they have been read yet."""
        rows = self._db.execute("SELECT path FROM files WHERE verdict IN (?, ?)", READ_VERDICTS)
        return [path for (path,) in rows]

    def paths_by_id(self) -> dict[int, str]:
        """Every known file, including those that are skipped or pending."""
        return dict(self._db.execute("SELECT id, path FROM files"))

    def with_ids(self, ids: Iterable[int]) -> dict[int, IndexedFile]:
        """The indexed files among these."""
        query = f"SELECT {_FILE_COLUMNS} FROM files WHERE id IN {LISTED} AND language IS NOT NULL"
        return {row[0]: IndexedFile(*row) for row in self._db.execute(query, (listed(ids),))}

    def count(self) -> int:
        """The number of indexed files."""
        return self._db.execute("SELECT count(language) FROM files").fetchone()[0]

    def total_bytes(self) -> int:
        """The size of the indexed files together."""
        return int(self._db.execute("SELECT total(size) FROM files WHERE language IS NOT NULL").fetchone()[0])

    def skipped(self) -> list[tuple[str, str]]:
        """The path of each skipped file, with the reason."""
        return self._db.execute("SELECT path, skip FROM files WHERE skip IS NOT NULL ORDER BY skip, path").fetchall()

    def fallbacks(self) -> list[tuple[str, str]]:
        """The path of each file that was cut into line windows because it could not be parsed, with the reason."""
        return self._db.execute("SELECT path, fallback FROM files WHERE fallback IS NOT NULL").fetchall()

    # Evidence of files' roles.

    def has_any(self, paths: list[str]) -> bool:
        """Whether the workspace has any of these files."""
        return self._db.execute(f"SELECT 1 FROM files WHERE path IN {LISTED}", (listed(paths),)).fetchone() is not None

    def dot_files(self, name: str) -> list[tuple[int, str]]:
        """The id and path of each indexed file with this name, which begins with a dot."""
        query = "SELECT id, path FROM files WHERE module = '' AND language IS NOT NULL AND '/' || path GLOB '*/' || ?"
        return self._db.execute(query, (name,)).fetchall()

    def role_by_text(self, path: str) -> str | None:
        row = self._db.execute("SELECT role_by_text FROM files WHERE path = ?", (path,)).fetchone()
        return row[0] if row else None

    def paths_with_role(self, role_by_text: str) -> set[str]:
        return {path for (path,) in self._db.execute("SELECT path FROM files WHERE role_by_text = ?", (role_by_text,))}

    def sample_under(self, folder: str, limit: int) -> list[tuple[str, str, str | None]]:
        """The path, language and `role_by_text` of the first files below a folder, whose path ends with a slash."""
        query = """SELECT path, language, role_by_text FROM files
            WHERE path >= ? AND path < ? AND language IS NOT NULL ORDER BY path LIMIT ?"""
        return self._db.execute(query, (*path_range(folder), limit)).fetchall()

    # Chunks.

    def chunks(self, ids: Iterable[int]) -> dict[int, tuple[IndexedFile, Chunk]]:
        """Chunks by id, each with its file. A shard may name a chunk that is gone, which is left out."""
        rows = self._db.execute(f"SELECT {_CHUNK_COLUMNS} FROM chunks WHERE id IN {LISTED}", (listed(ids),)).fetchall()
        files = self.with_ids({file_of(row[0]) for row in rows})
        return {row[0]: (files[file_of(row[0])], Chunk(*row[1:])) for row in rows}

    def chunks_of(self, file: int) -> Iterator[tuple[int, Chunk]]:
        """A file's chunks from the top, each with its id. They are read only as far as they are used."""
        query = f"SELECT {_CHUNK_COLUMNS} FROM chunks WHERE id BETWEEN ? AND ? ORDER BY first"
        for row in self._db.execute(query, id_range(file)):
            yield row[0], Chunk(*row[1:])

    def chunks_of_passages(self, passages: list[int]) -> list[int]:
        """The ids of the first few chunks of each of these passages. Those are what its vector says most about."""
        query = f"""SELECT id FROM (
            SELECT chunks.id, row_number() OVER (PARTITION BY passage ORDER BY first) AS place
            FROM json_each(?) CROSS JOIN chunks
            ON chunks.id BETWEEN value << {_SLOT_BITS} AND value << {_SLOT_BITS} | {_SLOTS - 1} AND passage IN {LISTED}
        ) WHERE place <= {_LEADING_CHUNKS}"""
        files = set(map(file_of, passages))
        return [chunk for (chunk,) in self._db.execute(query, (listed(files), listed(passages)))]

    def first_chunk(self, file: int) -> int | None:
        query = "SELECT id FROM chunks WHERE id BETWEEN ? AND ? ORDER BY first LIMIT 1"
        row = self._db.execute(query, id_range(file)).fetchone()
        return row[0] if row else None

    def chunk_counts(self, files: Iterable[int]) -> dict[int, int]:
        return dict(self._db.execute(f"SELECT id, chunks FROM files WHERE id IN {LISTED}", (listed(files),)))

    # Text.

    def text(self, file: int) -> str:
        """A file's text as it was indexed. Empty if it is not indexed."""
        row = self._db.execute("SELECT text FROM contents WHERE file = ?", (file,)).fetchone()
        return decompress(row[0]) if row else ""

    def texts(self) -> Iterator[str]:
        """The text of every indexed file."""
        return (stored.utf8().decode() for stored in self.stored_texts())

    def stored_texts(self, language: str | None = None, files: Collection[int] | None = None) -> Iterator[StoredText]:
        """The indexed files in order of path, each with its text. The arguments narrow them."""
        query = f"SELECT {_FILE_COLUMNS}, text FROM files CROSS JOIN contents ON id = file"
        query += " WHERE (?1 IS NULL OR language = ?1)"
        if files is None:
            rows = self._db.execute(f"{query} ORDER BY path", (language,))
        else:
            # Going by the index of paths spares sorting the texts.
            paths = "SELECT path FROM files WHERE id IN (SELECT value FROM json_each(?2))"
            rows = self._db.execute(f"{query} AND path IN ({paths}) ORDER BY path", (language, listed(files)))
        for *file, compressed in rows:
            yield StoredText(IndexedFile(*file), compressed)

    # Former spans: the line ranges that a file's chunks had before its edits.

    def has_shifted(self, file: int, first: int, last: int) -> bool:
        """Whether this range was a chunk or a symbol only in an earlier version of the file."""
        return any(span[:2] == (first, last) for span in self._former_spans(file))

    def former_spans_after(self, file: int, new_chunks: list[Chunk]) -> bytes:
        """The value to store once the published chunks are replaced with these."""
        query = f"SELECT {_CHUNK_COLUMNS} FROM chunks WHERE id BETWEEN ? AND ?"
        published = _spans(Chunk(*row[1:]) for row in self._db.execute(query, id_range(file)))
        current = set(_spans(new_chunks))
        former = [span for span in dict.fromkeys(published + self._former_spans(file)) if span not in current]
        return msgspec.msgpack.encode(former[:_FORMER_SPANS_KEPT])

    def _former_spans(self, file: int) -> list[_Span]:
        row = self._db.execute("SELECT former_spans FROM contents WHERE file = ?", (file,)).fetchone()
        return msgspec.msgpack.decode(row[0], type=list[_Span]) if row and row[0] else []


def _spans(chunks: Iterable[Chunk]) -> list[_Span]:
    spans = []
    for chunk in chunks:
        symbol_hash = zlib.crc32(chunk.symbol.encode())
        spans.append((chunk.first, chunk.last, symbol_hash))
        spans.append((chunk.symbol_first, chunk.symbol_last, symbol_hash))
    return spans


class TextCache:
    """The indexed text as one request reads it. Each file is decompressed once. Lines count from 1."""

    def __init__(self, files: PublishedFiles) -> None:
        self._files = files
        self._texts: dict[int, str] = {}
        self._pieces: dict[int, list[str]] = {}

    def whole(self, file: int) -> str:
        if file not in self._texts:
            self._texts[file] = self._files.text(file)
        return self._texts[file]

    def lines(self, file: int, first: int, last: int) -> list[str]:
        if file not in self._pieces:
            self._pieces[file] = [self.whole(file)]
        pieces = self._pieces[file]
        # The text is split only as far as is needed, so the last piece may hold all the rest.
        if len(pieces) <= last:
            pieces[-1:] = pieces[-1].split("\n", last + 1 - len(pieces))
        return pieces[first - 1 : last]

    def text(self, file: int, first: int, last: int) -> str:
        return "\n".join(self.lines(file, first, last))

    def chunk_contains(self, file: int, chunk: Chunk, literal: str) -> bool:
        return literal in self.whole(file) and literal in self.text(file, chunk.first, chunk.last)
