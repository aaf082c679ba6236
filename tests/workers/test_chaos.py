import pytest
from vectr.pipeline.index import IndexFolder
from vectr.pipeline.workspace import Workspace

from benchmarks.chaos import Chaos, built_from_scratch, contents_of
from benchmarks.daemon import Daemon


@pytest.mark.full
def test_after_random_changes_and_kills_the_index_is_as_if_built_from_scratch(repo, model):
    chaos = Chaos(daemon := Daemon([repo.root], {}), seed=0)
    assert chaos.round(kills=10) == []
    assert chaos.repairs() == []
    assert set(chaos.kills) == {"worker", "watcher", "api", "supervisor"}

    daemon.stop()
    repo.write("unseen.py", "def caller():\n    callee()\n")
    workspace = Workspace([repo.root])
    differences = contents_of(IndexFolder(workspace.state)).differences(built_from_scratch(workspace))
    assert ("missing", "files", "calls", "callee", "unseen.py") in differences
