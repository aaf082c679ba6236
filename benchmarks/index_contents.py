"""What an index holds, without the ids that depend on its history, to compare it with one built from scratch."""

from collections import Counter
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
import zstandard
from tantivy import Query
from vectr.pipeline.database import snapshot
from vectr.pipeline.embedding import unpack
from vectr.pipeline.index import (
    SCHEMAS,
    IndexFolder,
    VectorFiller,
    WordShard,
    backlog,
    file_of,
    id_range,
    publish_files,
    published_vectors,
    reconcile_all,
)
from vectr.pipeline.workspace import StateFolder, Workspace, remove_folder

_FIELDS = {"chunks": ["text", "names", "defines"], "files": ["tags", "names", "path", "defines", "calls", "imports"]}


class Contents(NamedTuple):
    rows: Counter[tuple[Any, ...]]
    vectors: dict[bytes, bytes]

    def differences(self, other: "Contents") -> list[tuple[Any, ...]]:
        found = [("extra", *row) for row in self.rows - other.rows]
        found += [("missing", *row) for row in other.rows - self.rows]
        for key in self.vectors.keys() & other.vectors.keys():
            if np.dot(*unpack([self.vectors[key], other.vectors[key]])) < 0.998:
                found.append(("another vector", key))
        return found


def contents_of(index: IndexFolder) -> Contents:
    """Edges are resolved on demand from each file's facts and the graph's fields, so those stand for them."""
    with closing(index.connect(read_only=True)) as db, snapshot(db):
        paths = dict(db.execute("SELECT id, path FROM files"))

        def named(chunk: int) -> tuple[str | None, int]:
            return paths.get(file_of(chunk)), chunk - id_range(file_of(chunk))[0]

        columns = "path, digest, language, skip, fallback, chunks, symbols, wanted_vectors, owed, vector_order"
        rows: list[tuple[Any, ...]] = [("file", *row) for row in db.execute(f"SELECT {columns} FROM files")]
        rows += [("tally", *row) for row in db.execute("SELECT * FROM tallies WHERE files != 0")]
        rows += [("chunk", *named(chunk), *rest) for chunk, *rest in db.execute("SELECT * FROM chunks")]
        rows += [("vector", *named(chunk)) for (chunk,) in db.execute("SELECT chunk FROM vectors")]
        for file, *blobs in db.execute("SELECT file, text, facts FROM contents"):
            rows.append(("text and facts", paths.get(file), *(blob and zstandard.decompress(blob) for blob in blobs)))
        for (shard,) in db.execute("SELECT id FROM shards WHERE generation > 0").fetchall():
            for part, name in (("chunks", named), ("files", paths.get)):
                postings = _postings(WordShard(index.shard(shard), part), part)
                rows += [(part, field, term, name(document)) for field, term, document in postings]
        vectors = dict(published_vectors(db))
    return Contents(Counter([*rows, *(("vector key", key) for key in vectors)]), vectors)


def _postings(shard: WordShard, part: str) -> list[tuple[str, str, Any]]:
    found, searcher = [], shard.searcher
    for field in _FIELDS[part]:
        for term, _ in searcher.terms_with_prefix(field, ""):
            hits = searcher.search(Query.term_query(SCHEMAS[part], field, term, "basic"), shard.size).hits
            documents = searcher.fast_field_values("id", [address for _, address in hits]) if hits else []
            found += [(field, term, document) for document in documents]
    return found


def built_from_scratch(workspace: Workspace) -> Contents:
    state = StateFolder("from-scratch").create()
    index = IndexFolder(state)
    index.begin_run()
    with closing(index.connect()) as db:
        reconcile_all(db, workspace, as_backlog=True)
        for shard in backlog.shard_numbers(db):
            while files := backlog.next_files(db, backlog.Owed.BACKLOG, shard):
                publish_files(db, index, workspace, shard, files)
        if manifest := index.model.manifest():
            filler = VectorFiller(index.model, manifest)
            while files := backlog.next_files_to_embed(db, [], 500)[0]:
                filler.fill(db, files)
    try:
        return contents_of(index)
    finally:
        remove_folder(state.path)
