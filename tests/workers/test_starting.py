"""A run's first seconds: the watches are set before the first scan, and an edit does not wait for it."""

import pytest
from support.processes import Daemon, customized, eventually
from support.repo import function
from vectr.pipeline.workspace import Listing, Workspace, find_top_folders


@pytest.mark.parametrize("in_git", [True, False])
def test_the_folders_to_watch_are_known_without_a_listing(shop, in_git):
    shop.write(".gitignore", "build/\nnode_modules/\n")
    shop.write(".vectrignore", "private/\n")
    for folder in ("build", "node_modules", "private"):
        shop.write(f"{folder}/a.py", "")
    (shop.root / "empty").mkdir()
    if in_git:
        shop.commit()
    workspace = Workspace([shop.root])
    expected = {str(shop.root / name) for name in ("empty", "shop", "web")}
    assert set(find_top_folders(workspace)) == set(Listing(workspace).top_folders) == expected


@pytest.mark.full
def test_an_edit_does_not_wait_for_the_first_scan(shop, tmp_path):
    Daemon(shop.root).wait().stop()
    endless_scan = customized(
        tmp_path,
        f"""
        import pathlib, time
        from vectr.pipeline.index import Indexer
        Indexer.scan = lambda *_, **__: (pathlib.Path({str(tmp_path / "scanning")!r}).touch(), time.sleep(3600))
        """,
    )
    daemon = Daemon(shop.root, env=endless_scan)
    eventually((tmp_path / "scanning").exists)
    shop.write("shop/new.py", function("latecomer"))
    daemon.sees("latecomer", "shop/new.py")
    assert not daemon.status()["searchable"]
