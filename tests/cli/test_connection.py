"""A checkout's connection to the team's instance is configuration, not cache."""

import json
import os
import shutil

import pytest
from support.notes import command
from vectr.api.remote import Remote
from vectr.cli.bare_client import servers_around
from vectr.pipeline.state import StateFolder, data_root


@pytest.fixture
def url():
    """This test's own port, where nothing listens."""
    return f"http://127.0.0.1:{os.environ['VECTR_PORT']}"


@pytest.mark.parametrize("variable", ["VECTR_DB_DIR", "XDG_DATA_HOME", None])
def test_it_outlives_the_cache_for_commands_and_hooks(repo, url, tmp_path, monkeypatch, variable):
    monkeypatch.delenv("VECTR_DB_DIR")
    if variable:
        monkeypatch.setenv(variable, str(tmp_path / "elsewhere"))
    Remote(url, str(repo.root)).save()
    shutil.rmtree(os.environ["VECTR_CACHE_DIR"], ignore_errors=True)
    assert f"does not answer at {url}" in command(repo.root, "remember", "For the team", code=1)
    assert servers_around(str(repo.root))[0]["url"] == url
    command(repo.root, "init", "--reset-config")
    assert "Stored note #1" in command(repo.root, "remember", "For me")


def test_one_in_the_cache_still_counts_and_is_moved_out(repo, url):
    folder = StateFolder.of(repo.root).create().path
    (folder / "remote.json").write_text(json.dumps({"url": url, "root": str(repo.root), "key": "k", "label": ""}))
    assert servers_around(str(repo.root))[0]["url"] == url
    assert url in command(repo.root, "recall", code=1)
    shutil.rmtree(folder)
    assert Remote.of(repo.root).key == "k"


def test_a_damaged_one_is_an_error_and_no_local_note(repo, url):
    Remote(url, str(repo.root)).save()
    next((data_root() / "connections").iterdir()).write_text("{")
    assert "vectr connect" in command(repo.root, "remember", "For the team", code=1)
