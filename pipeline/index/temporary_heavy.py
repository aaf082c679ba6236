# TEMPORARY: old names, until their users have moved to `Catalog` and `Indexer`.
# ruff: noqa
# type: ignore
from . import indexer as publishing
from .indexer import Indexer
from .lexical import LexicalShard as WordShard


def publish_files(db, index, workspace, shard, files):
    with Indexer(workspace, index) as indexer:
        indexer.publish(shard, files)


def reconcile_all(db, workspace, as_backlog=False):
    from .catalog import Catalog

    indexer = Indexer.__new__(Indexer)
    indexer.workspace, indexer.catalog = workspace, Catalog(db)
    return indexer.mark_all_changes(as_backlog)
