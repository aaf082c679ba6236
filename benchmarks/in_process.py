"""The real pipeline in this process, for measures that need signals or thousands of searches."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from vectr.pipeline.embedding.model_folder import ModelFolder
from vectr.pipeline.embedding.preparing import prepare_model
from vectr.pipeline.index import backlog
from vectr.pipeline.index.folder import IndexFolder
from vectr.pipeline.index.publishing import publish_files
from vectr.pipeline.index.reconcile import reconcile_all
from vectr.pipeline.index.replica import Replica, View
from vectr.pipeline.index.vector_base import rebuild_base
from vectr.pipeline.index.vector_filling import VectorFiller
from vectr.pipeline.workspace.roots import Workspace
from vectr.pipeline.workspace.state import cache_root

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
