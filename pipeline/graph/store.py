"""Finding and loading the files that a question concerns."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import msgspec
import zstandard
from cachetools import LRUCache
from tantivy import Occur, Query

from ..database import LISTED, listed
from ..index import SCHEMAS, View, fold, kin_tag
from ..parsing import LANGUAGES, Facts, Language, graph_language, terms_of
from ..workspace import usefulness
from .source import Source

SCHEMA = SCHEMAS["files"]
_MOST_FILES = 20_000
_MOST_DEFINING_FILES = 60
_KEPT_BYTES = 12 * 2**20
_EMPTY_BYTES = 1_000
_decode_facts = msgspec.msgpack.Decoder(Facts).decode


class FileRow(NamedTuple):
    id: int
    path: str
    language: str
    digest: bytes


_COLUMNS = f"SELECT {', '.join(FileRow._fields)} FROM files WHERE language IS NOT NULL"

# The sources that were used last, shared by all requests. A file's new version takes the place of its old one.
_recent: LRUCache[int, tuple[FileRow, Source]] = LRUCache(_KEPT_BYTES, lambda kept: len(kept[1].code) + _EMPTY_BYTES)
_keeping = threading.Lock()


def term(field: str, word: str) -> Query:
    return Query.term_query(SCHEMA, field, word, "basic")


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(*queries: Query) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def mentioning(name: str) -> Query:
    """Every file that holds the name, and some that hold only a like word."""
    terms = terms_of(name).split()
    return term("text", terms[0]) if terms else Query.all_query()


def in_family(language: Language | None) -> Query:
    tags = {kin_tag(each) for each in ([language] if language else LANGUAGES) if each.queries}
    return any_of(term("tags", tag) for tag in tags)


class Store:
    """One request's reading of the graph. Within it, a file is always the same Source."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._sources: dict[int, Source] = {}
        self._modules: dict[tuple[str, str], list[FileRow]] = {}
        self._defining: dict[tuple[str, Language | None, str], list[FileRow]] = {}

    def ids(self, query: Query) -> list[int]:
        found: list = []
        for shard in self.view.file_shards:
            # The limit sets the size of a buffer, so most searches start with a small one.
            hits = shard.searcher.search(query, 200, count=False).hits
            if len(hits) == 200:
                hits = shard.searcher.search(query, _MOST_FILES, count=False).hits
            found += shard.searcher.fast_field_values("id", [address for _, address in hits]) if hits else []
        return found

    def count(self, field: str, word: str) -> int:
        """Files with the word. Until Tantivy next merges, it counts earlier versions of edited files too."""
        return sum(shard.searcher.doc_freq(field, word) for shard in self.view.file_shards)

    def rows(self, ids: Iterable[int]) -> list[FileRow]:
        """Source before tests, and shallow before deep."""
        rows = map(FileRow._make, self.view.db.execute(f"{_COLUMNS} AND id IN {LISTED}", (listed(ids),)))
        return sorted(rows, key=lambda row: path_order(row.path))

    def find(self, query: Query) -> list[FileRow]:
        return self.rows(self.ids(query))

    def of_module(self, module: str, holding: str = "") -> list[FileRow]:
        """The files that imports call by this name, and whose paths hold that text."""
        if (module, holding) not in self._modules:
            query = f"{_COLUMNS} AND module = ? AND instr(path, ?)"
            self._modules[module, holding] = list(map(FileRow._make, self.view.db.execute(query, (module, holding))))
        return self._modules[module, holding]

    def at(self, path: str) -> Source | None:
        row = self.view.db.execute(f"{_COLUMNS} AND path = ?", (path,)).fetchone()
        return self.load(FileRow(*row)) if row else None

    def load(self, row: FileRow) -> Source:
        if row.id not in self._sources:
            with _keeping:
                kept_row, source = _recent.get(row.id, (None, None))
            if source is None or kept_row != row:
                text, facts = self.view.db.execute(
                    "SELECT text, facts FROM contents WHERE file = ?", (row.id,)
                ).fetchone()
                decoded = _decode_facts(zstandard.decompress(facts)) if facts else Facts([], [], [], {})
                source = Source(row.id, row.path, graph_language(row.language), zstandard.decompress(text), decoded)
                with _keeping, suppress(ValueError):  # It alone is more than may be kept.
                    _recent[row.id] = row, source
            self._sources[row.id] = source
        return self._sources[row.id]

    def defining(self, name: str, language: Language | None = None, beside: str = "") -> list[FileRow]:
        """Files that may define the name. `beside` is a word that they must hold too."""
        key = name, language, beside
        if key not in self._defining:
            required = [term("defines", fold(name)), *([in_family(language)] if language else [])]
            self._defining[key] = self.find(all_of(*required, *([mentioning(beside)] if beside else [])))
        return self._defining[key]

    def sources_defining(
        self, name: str, language: Language | None = None, beside: str = "", where: Callable[[str], bool] | None = None
    ) -> Iterator[Source]:
        """As `defining`, but `beside` only narrows a choice of files."""
        rows = self.defining(name, language)
        if beside and len(rows) > 1:
            rows = self.defining(name, language, beside)
        return map(self.load, [row for row in rows if where is None or where(row.path)][:_MOST_DEFINING_FILES])


@lru_cache(maxsize=100_000)
def path_order(path: str) -> tuple[int, int, str]:
    return usefulness(path), path.count("/"), path
