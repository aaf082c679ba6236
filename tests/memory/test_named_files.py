"""Files that the records' and the knowledge base's commands are pointed at."""

import os

import pytest
from support.notes import command

LINE = '{"id": 1, "text": "The pool has 10 connections."}\n'


@pytest.mark.parametrize(("kind", "cause"), [("pipe", "regular file"), ("huge", "larger"), ("link", "outside")])
def test_records_are_imported_only_from_a_regular_file_of_bounded_size(repo, isolated, tmp_path, kind, cause):
    repo.git("init")
    path = repo.root / "records.jsonl"
    if kind == "pipe":
        os.mkfifo(path)
    elif kind == "huge":
        path.touch()
        os.truncate(path, 2**31)
    else:
        (tmp_path / "elsewhere").write_text(LINE)
        path.symlink_to(tmp_path / "elsewhere")
    assert cause in command(repo.root, "records", "import", path.name, code=1)


def test_records_are_imported_from_the_shells_own_pipe(repo, isolated, monkeypatch):
    monkeypatch.setenv("VECTR_ENCRYPT_DISABLE_NOTE_VECTORS", "1")
    reading, writing = os.pipe()
    with os.fdopen(writing, "w") as pipe:
        pipe.write(LINE)
    with os.fdopen(reading):
        assert "imported 1 record" in command(repo.root, "records", "import", f"/dev/fd/{reading}")


def test_a_data_folder_in_the_workspace_is_not_written_through_a_link(notes, repo, tmp_path, monkeypatch):
    (victim := tmp_path / "victim").write_text("mine")
    (folder := repo.root / "data" / "vectr-daemon").mkdir(parents=True)
    (folder / ".gitignore").symlink_to(victim)
    monkeypatch.setenv("ZVEC_MCP_DATA_DIR", str(folder.parent))
    assert "is a link" in command(repo.root, "knowledge", "search", "pool", code=1)
    assert victim.read_text() == "mine"
