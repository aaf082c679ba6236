"""The two promises: what a release offered keeps working, and what it stored opens whole."""

import json
import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest
from support import releases
from support.notes import LocalMemory, command

RELEASES = sorted((Path(__file__).parent / "releases").iterdir())
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


@pytest.fixture
def stored(release, tmp_path):
    with tarfile.open(release / "stored.tar.xz") as archive:
        archive.extractall(tmp_path / "stored", filter="data")
    return tmp_path / "stored"


@pytest.fixture(params=["plain", "encrypted"])
def recorded(request, stored, monkeypatch):
    if request.param == "encrypted":
        monkeypatch.setenv("VECTR_ENCRYPT_KEY", releases.KEY)
    return stored / request.param


def cut_to(shape, value):
    """The value without the fields that have been added since `shape` was recorded."""
    if isinstance(shape, dict) and isinstance(value, dict):
        return {key: cut_to(shape[key], value[key]) for key in shape if key in value}
    if isinstance(shape, list) and isinstance(value, list) and len(shape) == len(value):
        return list(map(cut_to, shape, value))
    return value


def assert_whole(root, recorded):
    expected, notes = json.loads((recorded / "answers.json").read_text()), LocalMemory(root).sync()
    assert cut_to(expected, releases.answers(notes)) == expected
    assert notes.remember("The next note") == len(expected["notes"]) + 1


def test_all_that_was_offered_still_is(release, model, tmp_path):
    then, now = set((release / "interface.txt").read_text().splitlines()), set(releases.interface(tmp_path))
    assert sorted(line for line in then - now if " requires " not in line) == []
    newly_required = [line for line in now - then if " requires " in line]
    assert [line for line in newly_required if line.partition(" requires ")[0] in then] == []


def test_stores_open_whole(recorded, tmp_path):
    root = releases.project(tmp_path).root
    shutil.copytree(recorded / "data", os.environ["VECTR_DB_DIR"])
    shutil.copy(recorded / "vectr-memory", root / ".git")
    assert_whole(root, recorded)


def test_backups_restore_whole(recorded, tmp_path):
    root = releases.project(tmp_path).root
    command(root, "memory", "restore", recorded / "repository.backup")
    command(root, "memory", "restore", "--user", recorded / "user.backup")
    assert_whole(root, recorded)


def test_an_export_imports_whole(stored, tmp_path):
    root, recorded = releases.project(tmp_path).root, stored / "plain"
    command(root, "memory", "import", "--trust", "--path", recorded / "MEMORY.md")
    imported = LocalMemory(root).http.get("/v1/notes", params={"state": "all"}).json["notes"]
    for note in imported:
        note["tags"] = note["tags"][: note["tags"].index("imported")]
    expected = json.loads((recorded / "answers.json").read_text())["notes"]
    assert cut_to(expected, imported) == expected


def test_an_export_goes_on_following_its_store(stored, tmp_path):
    repo, recorded = releases.project(tmp_path), stored / "plain"
    shutil.copytree(recorded / "data", os.environ["VECTR_DB_DIR"])
    shutil.copy(recorded / "vectr-memory", repo.root / ".git")
    shutil.copy(recorded / "MEMORY.md", repo.root)
    repo.write(".vectr/memory_export_path", "MEMORY.md\n")
    command(repo.root, "remember", "Wedge the clay twice.")
    assert "Wedge the clay twice." in (repo.root / "MEMORY.md").read_text()


def test_an_archive_of_vectors_imports_whole(stored, model, tmp_path):
    header, _, rest = (stored / "kiln.vectors").read_bytes().partition(b"\n")
    rows = (len(rest) - 32) / (16 + json.loads(header)["vector_bytes"])
    reply = json.loads(command(tmp_path, "cache", "import", stored / "kiln.vectors", "--json"))
    assert reply["vectors"] == reply["new"] == rows


def test_an_archive_spares_embedding_what_it_holds(stored, model, tmp_path):
    root = releases.project(tmp_path).root
    command(root, "cache", "import", stored / "kiln.vectors")
    index = LocalMemory(root).sync().embed()
    assert (index.status()["vectors_done"], index.status()["vectors_computed"]) == (3, 0)
    assert "cool_slowly" in [hit["symbol"] for hit in index.search("lose warmth gradually")]


def test_editor_configs_are_known_as_ours(stored, tmp_path):
    root, home, written = releases.project(tmp_path).root, Path.home(), stored / "editors"
    shutil.copytree(written / "workspace", root, dirs_exist_ok=True)
    shutil.copytree(written / "home", home, dirs_exist_ok=True)
    shutil.copy(written / "post-commit", root / ".git/hooks")
    command(root, "init", "--hooks", "--port", releases.PORT, *(f"--editor={name}" for name in releases.EDITORS))
    pairs = [(root / ".git/hooks/post-commit", written / "post-commit")]
    for place, folder in ((root, written / "workspace"), (home, written / "home")):
        pairs += [(place / file.relative_to(folder), file) for file in folder.rglob("*") if file.is_file()]
    # Claude Code's hooks have moved, and a command has replaced each URL in the workspace.
    moved = {root / ".claude/settings.json": root / ".claude/settings.local.json"}
    assert not any(former.exists() for former in moved)
    pairs = [(moved.get(now, now), then) for now, then in pairs]
    for now, then in pairs:
        for mark in ("vectr hook", "vectr-start", f":{releases.PORT}/mcp|mcp-stdio"):
            assert len(re.findall(mark, now.read_text())) == len(re.findall(mark, then.read_text())), (now, mark)
    command(root, "init", "--reset-config")
    assert [now for now, _ in pairs if now.exists()] == []
