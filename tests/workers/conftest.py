"""One daemon for all the tests of a module that need no start of their own."""

import os
import shutil

import pytest
from support.processes import Daemon
from support.repo import Repo
from vectr.pipeline.state import StateFolder
from vectr.workers import Instance


@pytest.fixture(scope="module")
def shared_folder(tmp_path_factory):
    """Holds the shared daemon's workspace, cache and home. `daemon` is set once it runs."""

    class Shared:
        path = tmp_path_factory.mktemp("shared").resolve()
        daemon = None
        instance = None

    yield Shared
    if Shared.instance:
        Shared.instance.stop()


@pytest.fixture
def daemon(shared_folder, shop, two_workers):
    """A running daemon whose workspace has been reset to the files of `shop`, which now writes there."""
    root = Repo(shared_folder.path / "project").root
    for entry in root.iterdir():
        if entry.is_dir():
            shutil.rmtree(entry)
        else:
            entry.unlink()
    shutil.copytree(shop.root, root, dirs_exist_ok=True)
    shop.root = root

    # Undone before `isolated` ends the processes that use the test's own cache.
    with pytest.MonkeyPatch.context() as patch:
        for name in ("HOME", "VECTR_CACHE_DIR", "VECTR_DB_DIR"):
            (shared_folder.path / name).mkdir(exist_ok=True)
            patch.setenv(name, str(shared_folder.path / name))
        patch.setenv("VECTR_PORT", str(int(os.environ["VECTR_PORT"]) + 150))
        if shared_folder.daemon is None:
            shared_folder.daemon = Daemon(root, "--no-ide-config", "--foreground-fast")
            shared_folder.instance = Instance.find(StateFolder.of(root))
        shared_folder.daemon.call("index", path=".")
        yield shared_folder.daemon
