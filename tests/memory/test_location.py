"""Which store a folder gets, when projects come and go at one path and when markers arrive with a project's files."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support.notes import LocalMemory
from support.repo import Repo
from vectr.memory.location import LocationError, Repository, repository_stores, workspace_of


@pytest.fixture(autouse=True)
def no_settling(monkeypatch):
    monkeypatch.setattr("vectr.memory.location.repository._SETTLING_SECONDS", 0)


def project(root, kind="git"):
    made = Repo(root)
    made.write("name.txt", os.urandom(8).hex())
    if kind == "git":
        made.commit()
    elif kind == "git with no commit":
        made.git("init")
    return made


def store_of(root):
    return Repository(root).claim_store()


def as_the_first_release_wrote(store):
    for file in store.glob("place-*"):
        place, times = json.loads(file.read_text()), file.stat()
        file.write_text(json.dumps({name: place[name] for name in ("marker", "first_commit", "origin")}))
        os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))


@pytest.mark.parametrize("kind", ["git", "git with no commit", "plain"])
def test_a_running_daemon_follows_the_project_at_its_path(tmp_path, kind):
    root = project(tmp_path / "work", kind).root
    notes = LocalMemory(root)
    notes.remember("Never use tabs", kind="directive")
    root.rename(tmp_path / "first")

    refusal = notes.http.post("/v1/remember", json={"content": "Nowhere"})
    assert (refusal.status_code, "is missing" in refusal.text, root.exists()) == (503, True, False)

    project(root, kind)
    assert notes.injected("session-start") == ""
    notes.remember("Of the second")
    shutil.rmtree(root)
    project(root, kind)  # It may well have the second one's inode.
    assert notes.recalled() == []

    shutil.rmtree(root)
    (tmp_path / "first").rename(root)
    assert [note.content for note in notes.stored().values()] == ["Never use tabs"]


def test_a_new_clone_gets_its_memory_back_unless_git_fails(tmp_path, monkeypatch):
    origin, root = project(tmp_path / "origin"), tmp_path / "work"
    origin.git("clone", ".", root)
    notes = LocalMemory(root)
    notes.remember("Kept")
    shutil.rmtree(root)
    origin.git("clone", ".", root)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        with pytest.raises(LocationError, match="git"):
            store_of(root)
    assert notes.recalled() == [1]


def test_a_checkout_that_changes_during_a_lookup_gets_no_new_store(tmp_path):
    root = project(tmp_path / "work", "git with no commit").root
    half_cloned = Repository(root)
    Repo(root).git("remote", "add", "origin", tmp_path / "origin")
    with pytest.raises(LocationError, match="Try again"):
        half_cloned.claim_store()
    assert repository_stores() == []


def test_a_folder_that_was_seen_just_as_a_clone_began_is_looked_at_again(repo):
    (repo.root / ".git").mkdir()
    half_cloned = Repository(repo.root)
    repo.git("init")
    assert not half_cloned.is_current()


@pytest.mark.parametrize("inside", ["", "packages/web"])
@pytest.mark.parametrize("is_old", [False, True])
def test_a_committed_marker_names_no_store(tmp_path, inside, is_old):
    template = project(tmp_path / "template" / inside, "plain")
    store = store_of(template.root)
    if is_old:
        as_the_first_release_wrote(store)
    Repo(tmp_path / "template").commit()
    for name in "ab":
        Repo(tmp_path / "template").git("clone", ".", tmp_path / name)
    assert len({store, store_of(tmp_path / "a" / inside), store_of(tmp_path / "b" / inside)}) == 3
    assert store_of(tmp_path / "a" / inside) == store_of(tmp_path / "a")
    assert Repo(tmp_path / "a").git("status", "--porcelain") == b""
    assert store_of(template.root) == store


@pytest.mark.parametrize("then_git_init", [False, True])
@pytest.mark.parametrize("is_a_strangers", [False, True])
def test_a_marker_from_an_archive_is_not_shared(tmp_path, then_git_init, is_a_strangers):
    template = project(tmp_path / "template", "plain")
    if is_a_strangers:
        template.write(".vectr/memory", "ab" * 16 + "\n")
    stores = [] if is_a_strangers else [store_of(template.root)]
    for name in "ab":
        unpacked = Repo(shutil.copytree(template.root, tmp_path / name))
        if then_git_init:
            unpacked.git("init")
        stores.append(store_of(unpacked.root))
        assert store_of(unpacked.root.rename(tmp_path / f"moved-{name}")) == stores[-1]
        shutil.rmtree(tmp_path / f"moved-{name}")
    assert len(set(stores)) == len(stores)


@pytest.mark.parametrize("is_old", [False, True])
def test_a_plain_folder_keeps_its_store_when_moved_even_across_file_systems(tmp_path, is_old):
    store = store_of(project(tmp_path / "a", "plain").root)
    if is_old:
        as_the_first_release_wrote(store)
    assert store_of((tmp_path / "a").rename(tmp_path / "b")) == store
    shutil.copytree(tmp_path / "b", tmp_path / "c", copy_function=shutil.copy)
    shutil.rmtree(tmp_path / "b")
    assert store_of(tmp_path / "c") == store
    shutil.rmtree(tmp_path / "c" / ".vectr")
    assert store_of(tmp_path / "c") == store


@pytest.mark.parametrize("pointer", ["gitdir", "link", "commondir", "marker link"])
def test_a_pointer_to_another_projects_git_folder_gets_neither_its_store_nor_a_write(tmp_path, pointer):
    other = project(tmp_path / "other").root
    is_in_git = pointer in ("commondir", "marker link")
    for name in ("before", "after"):
        crafted = project(tmp_path / name, "git" if is_in_git else "plain")
        if pointer == "gitdir":
            crafted.write(".git", f"gitdir: {other}/.git\n")
        elif pointer == "link":
            (crafted.root / ".git").symlink_to(other / ".git")
        elif pointer == "commondir":
            crafted.write(".git/commondir", f"{other}/.git\n")
        else:
            (crafted.root / ".git/vectr-memory").symlink_to(other / ".git/vectr-memory")
        store = store_of(crafted.root)
        assert (other / ".git/vectr-memory").exists() == (name == "after")
        assert store == store_of(crafted.root) != store_of(other)


@pytest.mark.parametrize("kind", ["git", "plain"])
def test_a_store_knows_its_workspace_while_that_is_there(tmp_path, kind):
    store = store_of(project(tmp_path / "a", kind).root)
    assert workspace_of(store) == tmp_path / "a"
    (tmp_path / "a").rename(tmp_path / "b")
    assert workspace_of(store) is None
    store_of(tmp_path / "b")
    assert workspace_of(store) == tmp_path / "b"


def test_submodules_and_separate_git_folders_keep_their_marker_there(tmp_path):
    outer = project(tmp_path / "outer")
    outer.git("submodule", "add", project(tmp_path / "library").root, "library")
    Repo(tmp_path / "apart").git("init", "--separate-git-dir", tmp_path / "apart.git")
    for root, git_folder in [("outer/library", "outer/.git/modules/library"), ("apart", "apart.git")]:
        assert store_of(tmp_path / root).name == (tmp_path / git_folder / "vectr-memory").read_text().strip()


@pytest.mark.parametrize("name", [".git", ".git/commondir", ".git/vectr-memory", ".git/HEAD", ".vectr/memory"])
@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("/dev/zero")], ids=["pipe", "endless"])
def test_a_pipe_or_an_endless_file_stalls_no_lookup(repo, name, make):
    path = Path(repo.root, name)
    if name.startswith(".git/"):
        repo.write(".git/HEAD", "ref: refs/heads/main\n")
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    make(path)
    found = Repository(repo.root)
    assert (found.root, found.named_store(), found.branch in ("", "main")) == (repo.root, None, True)
