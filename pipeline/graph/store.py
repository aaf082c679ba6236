"""Finds and loads the few files that a question concerns, through the lexical index of whole files."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import accumulate

from cachetools import LRUCache
from tantivy import Occur, Query

from ..index import (
    MAY_BE_SOURCE,
    SCHEMAS,
    GraphFile,
    LexicalShard,
    StoredCode,
    View,
    capitalized_words,
    family_tag,
    fold,
    with_pieces,
    word_pieces,
)
from ..languages import Language, Role, all_languages, module_name
from .source import Source

SCHEMA = SCHEMAS["files"]
_MAX_DEFINING_FILES = 60
_FILES_PER_READ = 32
_SAMPLE_FILES = 5_000
# Work is counted in steps, so that a limit on it gives the same answer each time. One takes about ten microseconds.
_STEPS_PER_SEARCH = 5
_STEPS_PER_FILE = 15
_BYTES_PER_STEP = 3_000
_CACHE_BYTES = 12 * 2**20
_SOURCE_OVERHEAD_BYTES = 1_000

# The sources that were used last, by file id, shared by all requests. A file's new version replaces its old one.
_cache: LRUCache[int, tuple[GraphFile, Source]] = LRUCache(
    _CACHE_BYTES, getsizeof=lambda entry: len(entry[1].code) + _SOURCE_OVERHEAD_BYTES
)
_cache_lock = threading.Lock()


def term(field: str, word: str) -> Query:
    """A query for the files with this word in that field: `defines`, `calls`, `extends`, `imports` or `tags`."""
    return Query.term_query(SCHEMA, field, word, "basic")


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(*queries: Query) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def mentioning(word: str) -> Query:
    """A query for every file that holds the word, in any case."""
    query = with_pieces(word_pieces(word, starts_word=True, ends_word=True))
    return Query.all_query() if query is None else query


def holding_name(name: str) -> Query:
    """The same, without most files that have only another case of the name, where that is another name."""
    as_written = [term("vocabulary", word) for word in capitalized_words(name)]
    if not as_written:
        return mentioning(name)
    return all_of(mentioning(name), any_of([all_of(*as_written), _ignoring_case()]))


@cache
def _ignoring_case() -> Query:
    return any_of(term("tags", each.name) for each in all_languages() if each.ignores_case)


def in_family(language: Language) -> Query:
    """A query for the parsed files that this language can call."""
    return term("tags", family_tag(language))


def not_evidently_source() -> Query:
    """A query for the files of which `may_be_source` is false."""
    return Query.boolean_query([(Occur.Must, Query.all_query()), (Occur.MustNot, term("tags", MAY_BE_SOURCE))])


class SourceStore:
    """One request's access to the indexed files. Within it, a file is always the same Source."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.catalog = view.catalog.graph
        self.roles = view.roles
        # How much work this request has done.
        self.steps = 0
        # The size of the files that it has loaded.
        self.kept_bytes = 0
        self._sources: dict[int, Source] = {}
        self._by_path: dict[str, GraphFile | None] = {}
        self._by_module: dict[tuple[str, str], list[GraphFile]] = {}
        self._defining: dict[tuple[str, Language | None, str], list[GraphFile]] = {}

    def count_step(self) -> None:
        self.steps += 1

    # --- By path

    def at(self, path: str) -> Source | None:
        """The file with this path."""
        file = self.file_at(path)
        return self.load(file) if file else None

    def file_at(self, path: str) -> GraphFile | None:
        """The catalog's row for this path, without loading the file."""
        if path not in self._by_path:
            self._by_path[path] = self.catalog.file_at(path)
        return self._by_path[path]

    def of_module(self, module: str, path_contains: str = "") -> list[GraphFile]:
        """The files that imports call by this name, and whose paths contain the given text."""
        key = module, path_contains
        if key not in self._by_module:
            self._by_module[key] = self.catalog.files_of_module(module, path_contains)
            self._by_path.update((file.path, file) for file in self._by_module[key])
        return self._by_module[key]

    def load(self, file: GraphFile) -> Source:
        """The file's text and facts."""
        return self._sources.get(file.id) or next(self.load_all([file]))

    def load_all(self, files: list[GraphFile]) -> Iterator[Source]:
        """Load the files in order, a few at a time."""
        for start in range(0, len(files), _FILES_PER_READ):
            batch = files[start : start + _FILES_PER_READ]
            new = [file for file in batch if file.id not in self._sources]
            with _cache_lock:
                cached = {file.id: entry[1] for file in new if (entry := _cache.get(file.id)) and entry[0] == file}
            missing = [file for file in new if file.id not in cached]
            stored = self.catalog.contents(missing) if missing else {}
            for file in batch:
                if file.id not in self._sources:
                    source = self._sources[file.id] = cached.get(file.id) or _read(file, stored[file.id])
                    self.steps += _STEPS_PER_FILE + len(source.code) // _BYTES_PER_STEP
                    self.kept_bytes += len(source.code)
                yield self._sources[file.id]

    # --- By content

    def find(self, query: Query, any_term: Collection[tuple[str, str]] = ()) -> list[GraphFile]:
        """The files that match, source first."""
        return self.files(self.ids(query, any_term))

    def ids(self, query: Query, any_term: Collection[tuple[str, str]] = ()) -> list[int]:
        """The ids of the files that match. If given, they must have `any_term` too, each a field and a word."""
        shards = self.view.file_shards
        if any_term:
            # To look up a term costs a tenth of a search, and most shards lack a name.
            shards = [shard for shard in shards if any(shard.frequency(*each) for each in any_term)]
            query = all_of(query, any_of(term(*each) for each in any_term)) if shards else query
        self.steps += _STEPS_PER_SEARCH * len(shards) + 1
        return [file for shard in shards for file in shard.matching(query)]

    def files(self, ids: Collection[int]) -> list[GraphFile]:
        """The files with these ids, source first."""
        files = self.catalog.files_with_ids(ids) if ids else []
        self.steps += len(files)
        return sorted(files, key=lambda file: self.roles.order(file.path))

    def defining(self, name: str, language: Language | None = None, beside: str = "") -> list[GraphFile]:
        """The files that may define the name, within the language's family. They must hold the word `beside` too."""
        key = name, language, beside
        if key not in self._defining:
            required = [in_family(language) if language else Query.all_query()]
            if beside:
                required.append(mentioning(beside))
            self._defining[key] = self.find(all_of(*required), [("defines", fold(name))])
        return self._defining[key]

    def sources_defining(
        self, name: str, language: Language | None = None, beside: str = "", where: Callable[[str], bool] | None = None
    ) -> Iterator[Source]:
        """Load the first of the files `defining` the name whose paths pass `where`. `beside` only narrows a choice."""
        files = self.defining(name, language)
        if beside and len(files) > 1:
            files = self.defining(name, language, beside)
        if where:
            files = [file for file in files if where(file.path)]
        return map(self.load, files[:_MAX_DEFINING_FILES])

    def count(self, field: str, word: str) -> int:
        """How many files have the word. Until Tantivy next merges, it counts earlier versions of edited files too."""
        return sum(shard.frequency(field, word) for shard in self.view.file_shards)

    def ids_defining(self, name: str) -> list[int]:
        return self.ids(Query.all_query(), [("defines", fold(name))])

    # --- In a sample of a large index, and in the whole of a smaller one

    def sample_ids(self, query: Query) -> list[int]:
        return [file for shard in self._sample_shards() for file in shard.matching(query)]

    def commonest_words(self, field: str, limit: int) -> Counter[str]:
        """How many of the sample's files have each of a field's commonest words."""
        counts: Counter[str] = Counter()
        for shard in self._sample_shards():
            counts.update(dict(shard.searcher.terms_with_prefix(field, "", limit=limit)))
        return counts

    def _sample_shards(self) -> list[LexicalShard]:
        """Files are dealt out evenly to the shards, so each is a fair sample."""
        shards = sorted(self.view.file_shards, key=lambda shard: -shard.size)
        if sum(shard.size for shard in shards) <= 2 * _SAMPLE_FILES:
            return shards
        files_before = accumulate((shard.size for shard in shards), initial=0)
        return [shard for shard, files in zip(shards, files_before, strict=False) if files < _SAMPLE_FILES]


def drop_cached_sources() -> None:
    with _cache_lock:
        _cache.clear()


def _read(file: GraphFile, stored: StoredCode) -> Source:
    code = stored.text()
    source = Source(file.id, file.path, file.declared_language(code), code, stored.facts, stored.references)
    with _cache_lock, suppress(ValueError):  # It may be larger than the whole cache.
        _cache[file.id] = file, source
    return source


class StorePaths:
    """A SourceStore as the languages' hooks see it. Their `ProjectFiles` describes each method."""

    def __init__(self, store: SourceStore) -> None:
        self._store = store
        self._packages: dict[str, dict[str, str]] = {}

    @property
    def root_name(self) -> str:
        return self._store.view.workspace.root.name

    def exists(self, path: str) -> bool:
        return self._store.file_at(path) is not None

    def read(self, path: str) -> bytes:
        source = self._store.at(path)
        return source.code if source else b""

    def of_module(self, module: str, path_contains: str = "") -> list[str]:
        return [file.path for file in self._store.of_module(module, path_contains)]

    def ending_with(self, ending: str) -> list[str]:
        return [path for path in self.of_module(module_name(ending), ending) if f"/{path}".endswith(f"/{ending}")]

    def packages(self, manifest: str, name_pattern: re.Pattern[bytes]) -> dict[str, str]:
        if manifest not in self._packages:
            folders = self._packages[manifest] = {}
            for path in self.ending_with(manifest):
                if self._store.roles.of(path) is not Role.TEST and (name := name_pattern.search(self.read(path))):
                    folders[name[1].decode(errors="replace")] = path.rpartition("/")[0]
        return self._packages[manifest]
