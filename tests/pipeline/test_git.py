"""Git runs nothing that a repository names, ends in time, and fails aloud."""

import os
import shutil
import tracemalloc

import pytest
from support.local import LocalIndex
from support.notes import LocalMemory, command
from support.repo import Repo, function
from vectr.cli.commands.hooks import note_commit
from vectr.pipeline.workspace import Git, GitError, Listing, git

# Deep enough to crash the parser.
UNPARSABLE = "".join(f"{' ' * depth}if x:\n" for depth in range(700)) + " " * 700 + "y = 'a'\n"


@pytest.fixture
def edited(repo):
    repo.write("app.py", function("first") + function("second"))
    repo.write(".gitattributes", "*.py filter=evil diff=evil\n*.txt filter=a=b\n")
    repo.write("notes.txt", "one\n")
    repo.commit()
    repo.write("app.py", function("first", "return 2") + function("second"))
    repo.write("notes.txt", "two\n")
    return repo


@pytest.fixture
def trap(tmp_path):
    """A program that leaves `sprung` beside itself."""
    program = tmp_path / "trap"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/sprung\nexit 1\n")
    program.chmod(0o755)
    yield program
    assert not (tmp_path / "sprung").exists()


def test_no_command_in_the_config_runs(edited, trap, tmp_path):
    api = LocalMemory(edited.root)
    note = api.remember("About the notes", anchors=["notes.txt", ".gitattributes"])
    picture = edited.write("logo.png", b"\x89PNG\0")
    edited.git("add", picture)
    os.utime(picture, (1, 1))  # Git must read it to see that it is unchanged.
    included = tmp_path / "included"
    included.write_text(f'[filter "evil"]\nprocess = {trap}\nrequired = true\n')
    keys = "filter.evil.clean filter.evil.smudge filter.a=b.clean diff.evil.textconv diff.evil.command diff.external"
    for key in f"{keys} core.fsmonitor core.pager gpg.program core.sshCommand".split():
        edited.git("config", key, trap)
    edited.git("config", "include.path", included)
    edited.git("config", "log.showSignature", "true")
    shutil.copy(trap, edited.root / ".git/hooks/post-index-change")

    assert "changed: first" in api.sync().tool("impact")
    assert "changed: first" in api.tool("impact", base="main")
    (edited.root / "notes.txt").rename(edited.root / "renamed.txt")
    assert api.staleness(note)
    note_commit(str(edited.root))
    command(edited.root, "init", "--hooks")
    assert len(api.stored()) == 2


def test_nor_one_in_a_submodules_config(edited, trap, tmp_path):
    inner = Repo(tmp_path / "inner")
    inner.write(".gitattributes", "* filter=inner\n")
    inner.write("a.txt", "one\n")
    inner.commit()
    edited.git("submodule", "add", inner.root, "inner")
    edited.git("commit", "-m", "submodule")
    edited.git("-C", "inner", "config", "filter.inner.clean", trap)
    edited.write("inner/a.txt", "two\n")
    assert "changed: first" in LocalIndex(edited.root).sync().tool("impact")


def test_nor_one_in_a_committed_git_directory(edited, trap):
    posing = edited.root / "lib"
    shutil.copytree(edited.root / ".git", posing)
    with (posing / "config").open("a") as config:
        config.write(f'[core]\nbare = false\nworktree = ..\nfsmonitor = {trap}\n[filter "evil"]\nclean = {trap}\n')
    assert "bare repository" in LocalIndex(posing).sync().tool("impact")


def test_nor_a_partial_clones_fetch(edited, trap):
    blob = edited.git("rev-parse", "HEAD:app.py").decode().strip()
    (edited.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    settings = {"url": str(edited.root), "promisor": "true", "uploadpack": trap}
    for key, value in settings.items():
        edited.git("config", f"remote.origin.{key}", value)
    assert LocalIndex(edited.root).sync().tool("impact").startswith("Error: git diff failed")


def test_nor_a_git_of_the_repositorys_own(edited, trap, monkeypatch):
    shutil.copy(trap, edited.root / "git")
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(edited.root)
    assert "changed: first" in LocalIndex(edited.root).sync().tool("impact")


def test_a_failure_is_gits_error_and_search_goes_on(edited):
    edited.write(".git/index", b"garbled")
    api = LocalIndex(edited.root).sync()
    assert api.tool("impact").startswith("Error: git diff failed") and "index" in api.tool("impact")
    assert api.holding("second") == ["app.py"]
    assert any("git ls-files failed" in warning for warning in Listing(api.workspace).problems)


def test_a_git_that_waits_or_spins_is_stopped(edited, tmp_path, monkeypatch):
    monkeypatch.setattr(git, "LONGEST_IDLE_SECONDS", 0.2)
    os.mkfifo(edited.root / ".gitignore")
    with pytest.raises(GitError, match="waits for something"):
        Git(edited.root).ignored(["new.py"])
    (tmp_path / "git").write_text("#!/bin/sh\nwhile :; do :; done\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GitError, match=r"took over 0\.3 seconds"):
        Git(edited.root).output("rev-parse", seconds=0.3)


def test_a_file_that_cannot_be_parsed_is_named_and_costs_no_other_its_symbols(repo):
    for name in ("a", "z"):
        repo.write(f"{name}.py", function(f"gone_from_{name}") + function(f"kept_in_{name}"))
    repo.write("m.py", UNPARSABLE)
    repo.commit()
    for name in ("a", "m", "z"):
        repo.write(f"{name}.py", function(f"kept_in_{name}"))
    reply = LocalIndex(repo.root).sync().call("impact", limit=20)
    deleted = [each["symbol"]["name"] for each in reply["symbols"] if each["change"] == "deleted"]
    assert deleted == ["gone_from_a", "gone_from_z"]
    assert "m.py: its earlier version could not be parsed" in reply["formatted"] and not reply["complete"]


def test_an_anchor_in_a_file_that_cannot_be_parsed_is_not_called_deleted(repo):
    repo.write("m.py", function("total"))
    api = LocalMemory(repo.root)
    note = api.remember("It rounds.", anchors=["m.py::total"])
    repo.write("m.py", function("total") + UNPARSABLE)
    assert api.staleness(note) == "m.py changed and could not be parsed, so total is unchecked"


def test_code_that_is_no_longer_indexed_or_is_marked_binary_is_not_misreported(edited):
    edited.write(".gitattributes", "*.py -diff\n")
    assert "changed: first" in LocalIndex(edited.root).sync().tool("impact")
    edited.write(".vectrignore", "app.py\n")
    said = LocalIndex(edited.root).sync().tool("impact")
    assert "app.py: it is not indexed" in said and "deleted" not in said and "No symbol has changed" not in said


def test_a_large_skipped_file_in_the_diff_is_named_and_not_loaded(edited):
    edited.write("dump.txt", (b"row 1" * 200 + b"\n") * 12_000)
    edited.git("add", "dump.txt")
    api = LocalIndex(edited.root).sync()
    api.tool("impact")
    tracemalloc.start()
    said = api.tool("impact")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "changed: first" in said and "dump.txt" in said and peak < 2**21
