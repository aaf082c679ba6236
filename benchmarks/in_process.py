"""The real pipeline in this process, for measures that need signals or thousands of searches."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from vectr.pipeline.embedding import ModelFolder, prepare_model
from vectr.pipeline.index import (
    IndexFolder,
    Replica,
    VectorFiller,
    View,
    backlog,
    publish_files,
    rebuild_base,
    reconcile_all,
)
from vectr.pipeline.workspace import Workspace, cache_root

from .corpora import HOME


@contextlib.contextmanager
def indexed(root: Path) -> Iterator[View]:
    """A new, complete index, which shares the user's model and vector cache."""
    prepare_model(ModelFolder())
    HOME.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=HOME) as cache:
        ours = Path(cache, "vectr-daemon")
        ours.mkdir()
        for shared in ("models", "vectors"):
            (cache_root() / shared).mkdir(exist_ok=True)
            (ours / shared).symlink_to(cache_root() / shared)
        with mock.patch.dict(os.environ, VECTR_CACHE_DIR=cache):
            workspace = Workspace([root])
            index = IndexFolder(workspace.state.create())
            index.begin_run()
            _fill(workspace, index)
            replica = Replica(workspace, index)
            replica.catch_up()
            with replica.view() as view:
                yield view


def _fill(workspace: Workspace, index: IndexFolder) -> None:
    with contextlib.closing(index.connect()) as db:
        scan = backlog.requested_scan(db)
        reconcile_all(db, workspace, as_backlog=True)
        if scan:
            backlog.report_scan(db, scan)
        for shard in backlog.shard_numbers(db):
            for level in backlog.Owed:
                while files := backlog.next_files(db, level, shard):
                    publish_files(db, index, workspace, shard, files)
        manifest = index.model.manifest()
        assert manifest is not None
        filler = VectorFiller(index.model, manifest)
        while files := backlog.next_files_to_embed(db, [], 500)[0]:
            filler.fill(db, files)
        for shard in backlog.shards_needing_a_base(db):
            rebuild_base(db, index, shard)
