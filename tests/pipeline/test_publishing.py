"""The index agrees with the disk, whatever happens on the way."""

import contextlib
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.local import LocalIndex
from support.processes import eventually
from support.repo import Repo, function
from vectr.pipeline import database
from vectr.pipeline.embedding import cache_files
from vectr.pipeline.index import (
    DocumentFilter,
    FieldQuery,
    Indexer,
    catalog,
    catalog_batches,
    catalog_fresh,
    catalog_pending,
    catalog_vectors,
    dump_index,
    indexer,
    lexical,
    lexical_writer,
)
from vectr.pipeline.index.catalog_batches import Batches

WORDS = ["apple", "brick", "cloud", "drum", "eagle", "flint"]


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.full) for seed in (2, 3))])
def test_random_changes_agree_with_a_dictionary(repo, local, seed, monkeypatch):
    monkeypatch.setattr(catalog, "_SMALL_REPOSITORY_FILES", -1 if seed % 2 else 1000)
    monkeypatch.setattr(catalog_fresh, "_FOLDED_KEPT_SECONDS", 0)
    chooser = random.Random(seed)
    paths = [f"{folder}{name}" for folder in ("", "a/", "b/") for name in ("x.py", "y.md", "z.js")]
    disk = {}
    local.sync()
    for _ in range(25):
        touched = set()
        for _ in range(chooser.randint(1, 3)):
            path, other = chooser.sample(paths, 2)
            action = chooser.choice(["write", "write", "rename", "delete", "move folder"])
            if action == "write":
                disk[path] = "\n".join(map(function, chooser.sample(WORDS, 2)))
                repo.write(path, disk[path])
            elif action == "rename" and path in disk:
                (repo.root / path).replace(repo.write(other))
                disk[other] = disk.pop(path)
            elif action == "delete" and path in disk:
                (repo.root / path).unlink()
                del disk[path]
            elif action == "move folder" and (repo.root / "a").exists():
                shutil.rmtree(repo.root / "b", ignore_errors=True)
                (repo.root / "a").rename(repo.root / "b")
                disk = {key.replace("a/", "b/"): text for key, text in disk.items() if not key.startswith("b/")}
                path, other = "a", "b"
            touched |= {path, other}
        if chooser.random() < 0.3:
            local.restart()
            local.scan()
        else:
            local.indexer.scan_paths(touched)
        if chooser.random() < 0.6:
            local.indexer.publisher.publish_edits()
        if local.catalog.pending.has_files():
            local.publish()
        for word in WORDS:
            assert sorted(local.paths(word, n_results=50)) == sorted(path for path in disk if word in disk[path])
        assert local.status()["indexed_files"] == len(disk)


KILLED_WORKER = Path(__file__).with_name("killed_worker.py")


def kill_a_worker_after(commit, local):
    """Do the pending work in a process that is killed after its Nth commit. Returns whether it finished first."""
    code = subprocess.run([sys.executable, "-P", KILLED_WORKER, local.root, str(commit)]).returncode
    assert code in (0, -signal.SIGKILL)
    return code == 0


class Killed(BaseException):
    pass


def interrupt_after(commit, local):
    """The same in this process, which is much quicker: every commit after the Nth raises before it begins."""
    commits = itertools.count(1)
    real_transaction = database.transaction

    def before_commit():
        if next(commits) > commit:
            raise Killed

    def transaction(connection):
        before_commit()
        return real_transaction(connection)

    def commit_one_by_one(writer):
        writer._flush()
        for part in (writer._chunks, writer._files):
            before_commit()
            part.commit()

    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Killed):
        for module in (database, catalog, catalog_batches, catalog_fresh, catalog_pending, catalog_vectors):
            patch.setattr(module, "transaction", transaction)
        patch.setattr(lexical_writer.LexicalWriter, "commit", commit_one_by_one)
        local.indexer.publish_all()
        local.indexer.embed_all()
        return True
    return False


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize("undone", [False, True])
@pytest.mark.parametrize("run_until", [interrupt_after, pytest.param(kill_a_worker_after, marks=pytest.mark.full)])
def test_a_worker_killed_between_any_two_commits_loses_nothing(tmp_path, run_until, undone):
    old = {"edited.py": function("apple"), "deleted.py": function("brick")}
    new = {"edited.py": function("cloud"), "added.py": function("drum")}

    def lay_out(repo, files):
        for name in old | new:
            if name in files:
                repo.write(name, files[name])
            else:
                (repo.root / name).unlink(missing_ok=True)

    for commit in itertools.count(1):
        repo = Repo(tmp_path / f"run{commit}")
        lay_out(repo, old)
        local = LocalIndex(repo.root).sync().embed()
        lay_out(repo, new)
        local.scan()
        shutil.rmtree(cache_files()[0].parent)  # So that there are vectors to compute and to cache.
        if run_until(commit, local):
            break
        # Undoing the edit leaves a digest equal to the catalog's, and perhaps other terms in the shard.
        final = old if undone else new
        lay_out(repo, final)
        local.restart()
        local.sync()
        for word in WORDS:
            assert local.paths(word) == [name for name, text in final.items() if word in text], commit
        status = local.embed().status()
        assert (status["fully_ready"], status["vectors_done"], status["total_chunks"]) == (True, 2, 2)
    assert commit > 5


def test_a_restart_or_a_touch_parses_nothing(shop, local):
    assert local.sync().status()["files_parsed"] == 4
    local.restart()
    (shop.root / "README.md").touch()
    assert local.sync().status()["files_parsed"] == 0


def test_source_is_published_before_tests_and_docs(shop, local, monkeypatch):
    monkeypatch.setattr(catalog_batches, "_LEAST_SOURCE_BYTES", 1)
    shop.write("tests/test_a.py", function("ocelot"))
    local.scan()
    assert not local.status()["source_searchable"]
    assert local.indexer.publisher.publish_backlog()
    assert "shop/billing.py" in local.indexed() and not {"README.md", "tests/test_a.py"} & local.indexed()
    assert (local.status()["source_searchable"], local.status()["searchable"]) == (True, False)
    assert "partial" in local.tool("search", query="nothinglikethis")


@pytest.mark.parametrize(
    ("files", "megabytes", "workers", "shards"),
    [(900, 9, 16, 1), (7_000, 35, 1, 2), (7_000, 35, 16, 16), (1_500, 9, 16, 6), (80_000, 1_150, 2, 12)],
)
def test_shards_follow_the_workers_and_the_size(local, files, megabytes, workers, shards):
    local.catalog.create_shards(files, megabytes * 10**6, workers)
    assert local.catalog.shards() == list(range(shards))


def test_a_file_that_was_saved_just_before_the_first_scan_goes_ahead(repo, local, monkeypatch):
    monkeypatch.setattr(indexer, "_LONG_BACKLOG_FILES", 2)
    for name in WORDS:
        os.utime(repo.write(f"{name}.py", function(name)), (1e9, 1e9))
    repo.write("tests/test_last.py", function("ocelot"))
    local.scan()
    local.indexer.publisher.publish_edits()
    assert local.indexed() == {"tests/test_last.py"}
    local.publish()
    assert len(local.indexed()) == len(WORDS) + 1


def test_an_edit_needs_no_shard_but_the_fresh_one(shop, local):
    local.sync()
    shop.write("README.md", "# Shop\n\nSells kettles.\n")
    (shop.root / "shop/billing.py").unlink()
    local.scan()
    with local.index.shard_lock(0):  # As a merge holds it.
        local.indexer.publisher.publish_edits()
        assert (local.paths("kettles"), local.paths("teapots")) == (["README.md"], [])
        assert "shop/billing.py" not in local.paths("refund invoice")
    before_the_fold = dump_index(local.index)
    local.publish()
    assert local.catalog.fresh.by_shard() == {} and dump_index(local.index) == before_the_fold


@pytest.mark.parametrize("step", ["add", "commit", "close"])
@pytest.mark.parametrize("change", ["edit", "delete", "undo"])
def test_an_edit_overtakes_a_batch_that_holds_the_same_file(repo, local, monkeypatch, step, change):
    repo.write("a.py", function("apple"))
    local.sync()
    repo.write("a.py", function("brick"))
    local.indexer.mark_all_changes(as_backlog=True)
    expected = {"edit": "cloud", "delete": None, "undo": "apple"}[change]
    real_step = getattr(lexical_writer.LexicalWriter, step)

    def edit_and_go_on(*arguments):
        monkeypatch.setattr(lexical_writer.LexicalWriter, step, real_step)
        repo.write("a.py", function(expected)) if expected else (repo.root / "a.py").unlink()
        with Indexer(local.workspace, local.index) as other_worker:
            other_worker.scan_paths(["a.py"])
            other_worker.publisher.publish_edits()
        real_step(*arguments)

    def words_found():
        return [word for word in WORDS if local.paths(word)]

    monkeypatch.setattr(lexical_writer.LexicalWriter, step, edit_and_go_on)
    local.indexer.publisher.publish_backlog()
    local.indexer.publisher.publish_edits()
    assert words_found() == [expected][: bool(expected)]
    local.publish()
    assert words_found() == [expected][: bool(expected)]
    with local.replica.view() as view:
        assert [shard.searcher.num_docs for shard in view.file_shards] == [bool(expected)]


def test_a_lone_worker_publishes_an_edit_while_it_waits_for_a_merge(shop, local, monkeypatch):
    real_close = lexical_writer.LexicalWriter.close

    def merge_until_the_edit_is_found(writer):
        monkeypatch.setattr(lexical_writer.LexicalWriter, "close", real_close)
        shop.write("urgent.py", function("ocelot"))
        with Indexer(local.workspace, local.index) as watcher:
            watcher.scan_paths(["urgent.py"])
        eventually(lambda: local.paths("ocelot") == ["urgent.py"])
        real_close(writer)

    monkeypatch.setattr(lexical_writer.LexicalWriter, "close", merge_until_the_edit_is_found)
    local.scan()
    assert local.indexer.publisher.publish_backlog()
    assert "urgent.py" in local.indexed()


def test_edited_code_does_not_blink_out_between_the_two_commits(repo, local, monkeypatch):
    repo.write("a.py", function("steady", "return 1"))
    local.sync()
    repo.write("a.py", function("steady", "return 2"))
    monkeypatch.setattr(Batches, "commit_batch", lambda *_: None)
    local.scan()
    local.indexer.publisher.publish_edits()
    assert [(hit["symbol"], hit["stale"]) for hit in local.search("steady")] == [("steady", True)]


def test_shards_score_as_one_index_would(repo, monkeypatch, tmp_path):
    chooser = random.Random(0)
    for number in range(120):
        repo.write(f"{number}.txt", " ".join(chooser.choices(WORDS, [1, 2, 30, 30, 30, 30], k=8)))

    def scores():
        with LocalIndex(repo.root).sync().replica.view() as view:
            found = FieldQuery(view.file_shards, "files", "text", {"appl": 1, "brick": 1}).top(1000, DocumentFilter())
            return len(view.file_shards), sorted(found.values())

    one, expected = scores()
    monkeypatch.setenv("VECTR_CACHE_DIR", str(tmp_path / "sharded"))
    monkeypatch.setattr(catalog, "_SMALL_REPOSITORY_FILES", 10)
    monkeypatch.setattr(catalog, "SHARD_BYTES", 1_000)
    many, actual = scores()
    assert one == 1 < 4 < many
    assert actual == pytest.approx(expected, rel=1e-4)


def test_a_damaged_catalog_is_made_anew_at_the_next_start(shop, local):
    local.sync().db.close()
    local.index.catalog.write_bytes(b"rubbish" * 1000)
    local.restart()
    assert local.sync().holding("teapots") == ["README.md"]


def test_only_our_own_folders_are_deleted(local):
    foreign = Repo(local.index.path.with_name("index-of-someone-else")).write("notes.sqlite")
    local.restart()
    assert foreign.exists()


def test_a_commit_that_failed_at_its_last_step_can_be_made_again(shop, local):
    folder = local.sync().index.shard(0)
    file = local.catalog.graph.file_at("shop/billing.py").id

    def remove_file():
        with contextlib.closing(lexical_writer.LexicalWriter(folder)) as writer:
            writer.remove(file)
            writer.commit()

    # A commit writes its list of deleted documents, and then replaces meta.json. Windows may refuse that.
    before = {meta: meta.read_bytes() for meta in folder.glob("*/meta.json")}
    remove_file()
    for meta, content in before.items():
        meta.write_bytes(content)
    assert local.paths("refund invoice") == ["shop/billing.py"]
    remove_file()
    assert lexical.LexicalShard(folder, "files").searcher.num_docs == len(local.indexed()) - 1
