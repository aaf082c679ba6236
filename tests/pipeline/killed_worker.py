"""Does a workspace's pending jobs, and kills itself right after its Nth commit to Tantivy or to SQLite."""

import contextlib
import itertools
import os
import signal
import sys

from vectr.pipeline import database

root, last_commit = sys.argv[1], int(sys.argv[2])
commits = itertools.count(1)
real_transaction = database.transaction


def committed():
    if next(commits) == last_commit:
        os.kill(os.getpid(), signal.SIGKILL)


@contextlib.contextmanager
def counted_transaction(connection):
    with real_transaction(connection):
        yield connection
    committed()


def commit_one_by_one(writer):
    writer._flush()
    for index in (writer._chunks, writer._files):
        index.commit()
        committed()


def main():
    database.transaction = counted_transaction  # Before the modules that import it by name.
    from vectr.pipeline.embedding import VectorCache
    from vectr.pipeline.index import Indexer, IndexFolder, VectorFiller, lexical_writer
    from vectr.pipeline.workspace import Workspace

    lexical_writer.LexicalWriter.commit = commit_one_by_one
    workspace = Workspace([root])
    index = IndexFolder(workspace.state)
    indexer = Indexer(workspace, index)
    indexer.publish_all()
    # A name of its own gives it an empty vector cache, so that it commits there too.
    filler = VectorFiller(index.model, index.model.manifest())
    filler._cache = VectorCache(f"run{last_commit}")
    filler.fill(indexer.catalog, indexer.catalog.vectors.next_batch(100)[0])


main()
