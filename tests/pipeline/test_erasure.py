"""Text that has left the index is gone from the cache once Vectr is stopped."""

import contextlib
import json
import random
from pathlib import Path

import pytest
import tantivy
import zstandard
from support.graph import located
from support.local import LocalIndex
from support.notes import command
from support.processes import Daemon, vectr
from support.repo import function
from vectr.pipeline.index import catalog, erasure
from vectr.pipeline.index.catalog_batches import Batches
from vectr.pipeline.state import cache_root, make_cache_folder
from vectr.workers.instance import Launch
from vectr.workers.launcher import erase_removed_text

# One lower-case word with no ending to stem.
SECRET = "zqxjvkwpfbgmh"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def holders(word=SECRET):
    """The names of the cache's files that hold the word, as it is or compressed."""
    found = set()
    # A term dictionary is an automaton, in which no term is spelled out. Its counts include deleted documents.
    for meta in cache_root().glob("workspaces/*/index-*/shard-*/*/meta.json"):
        if tantivy.Index.open(str(meta.parent)).searcher().doc_freq("text", word):
            found.add(".term")
        listed = {segment["segment_id"].replace("-", "") for segment in json.loads(meta.read_text())["segments"]}
        if {file.stem for file in meta.parent.glob("*.term")} - listed:
            found.add("a segment that could not be searched")
    for file in filter(lambda path: path.is_file(), cache_root().rglob("*")):
        data = file.read_bytes()
        texts = [data]
        for frame in data.split(ZSTD_MAGIC)[1:]:
            with contextlib.suppress(zstandard.ZstdError):
                texts.append(zstandard.ZstdDecompressor().decompressobj().decompress(ZSTD_MAGIC + frame))
        if any(word.encode() in text for text in texts):
            found.add(file.suffix or file.name)
    return found


def stop(local):
    Launch([str(local.root)]).save()
    return command(local.root, "stop")


@pytest.fixture
def leaked(shop, local):
    shop.write("keys.py", function(SECRET, f"return '{SECRET}'") + function("harmless"))
    local.db.execute("PRAGMA secure_delete = OFF")  # As most builds of SQLite have it.
    local.sync()
    assert {".term", ".sqlite-wal"} <= holders()
    return local


REMOVALS = {
    "ignored": lambda repo: repo.write(".vectrignore", "keys.py\n"),
    "deleted": lambda repo: (repo.root / "keys.py").unlink(),
    "renamed to a secret": lambda repo: (repo.root / "keys.py").rename(repo.root / ".env"),
    "became a key": lambda repo: repo.write("keys.py", f"-----BEGIN RSA PRIVATE KEY-----\n{SECRET * 9}\n"),
    "edited out": lambda repo: repo.write("keys.py", function("harmless")),
}


@pytest.mark.parametrize(
    ("removal", "is_published"), [*((name, True) for name in REMOVALS), ("ignored", False), ("edited out", False)]
)
def test_removed_text_is_erased_and_the_rest_is_kept(shop, leaked, removal, is_published):
    REMOVALS[removal](shop)
    if is_published:
        leaked.sync()
    assert stop(leaked) == "Vectr is not running.\n"
    assert holders() == set()

    leaked.restart()
    assert leaked.holding("teapots") == ["README.md"]
    assert located(leaked, "refund_invoice") == ("exact", ["shop/billing.py:6"])
    assert leaked.catalog.pending.has_files() == (not is_published)
    assert leaked.sync().holding("harmless") == (["keys.py"] if removal == "edited out" else [])


def test_a_batch_that_never_reached_the_catalog_is_erased(shop, local, monkeypatch):
    local.sync()
    file = shop.write("keys.py", function(SECRET))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Batches, "commit_batch", lambda *_: 1 / 0)
        local.sync()
    (local.index.shard(0) / "chunks" / "uncommitted.term").write_text(SECRET)
    file.unlink()
    stop(local)
    assert holders() == set()


def test_an_index_of_the_first_release_is_erased(local):
    (make_cache_folder(local.index.path.with_name("index-1-0123456789ab")) / "catalog.sqlite-wal").write_text(SECRET)
    stop(local)
    assert holders() == set()


def test_what_is_left_when_time_runs_out_is_named_and_erased_next(shop, leaked, monkeypatch):
    REMOVALS["deleted"](shop)
    with monkeypatch.context() as patch:
        patch.setattr(erasure, "_REWRITING_SECONDS", -1)
        assert "Run `vectr stop` again" in stop(leaked)
    assert holders() == {".term"}
    stop(leaked)
    assert holders() == set()


def test_a_temporary_instance_leaves_a_large_index_for_stop(shop, leaked, monkeypatch):
    REMOVALS["deleted"](shop)
    launch = Launch([str(shop.root)])
    with monkeypatch.context() as patch:
        patch.setattr(erasure, "_SMALL_INDEX_BYTES", 10)
        erase_removed_text(launch, only_if_quick=True)
    assert ".term" in holders()
    erase_removed_text(launch, only_if_quick=True)
    assert holders() == set()


def test_an_untouched_index_is_not_rewritten(shop, local):
    segments = set(local.sync().index.shard(0).glob("*/*.term"))
    stop(local)
    assert set(local.index.shard(0).glob("*/*.term")) == segments


@pytest.mark.parametrize("edited", range(3))
@pytest.mark.parametrize("is_folded", [True, False])
def test_only_the_segment_that_lost_text_is_rewritten(repo, local, edited, is_folded):
    batches = []
    for batch, size in enumerate((3, 6, 2)):
        for number in range(size):
            repo.write(f"m{batch}_{number}.py", function(SECRET if (batch, number) == (edited, 0) else f"kept{batch}"))
        batches.append(set(local.sync().index.shard(0).glob("*/*.term")).difference(*batches))
    repo.write(f"m{edited}_0.py", function("harmless"))
    local.scan()
    local.indexer.publisher.publish_edits()
    if is_folded:
        local.publish()

    stop(local)
    assert holders() == set()
    assert [all(map(Path.exists, files)) for files in batches] == [batch != edited for batch in range(3)]
    local.restart()
    assert len(local.holding(f"kept{edited}")) == (2, 5, 1)[edited]
    assert local.holding("harmless") == [f"m{edited}_0.py"]


def test_a_damaged_catalog_is_reported(shop, local):
    local.sync().db.execute("DROP TABLE run")
    assert "still holds some text" in stop(local)


@pytest.mark.full
@pytest.mark.parametrize("seed", range(2))
def test_no_former_version_outlasts_many_edits_and_merges(repo, monkeypatch, seed):
    monkeypatch.setattr(catalog, "_SMALL_REPOSITORY_FILES", 1 if seed % 2 else 1_000)
    chance, words, every_word = random.Random(seed), {}, set()
    local = LocalIndex(repo.root)
    local.db.execute("PRAGMA secure_delete = OFF")
    for _ in range(30):
        for path in (f"m{number}.py" for number in chance.sample(range(20), 3)):
            words[path] = "".join(chance.choices("bcdfghjkmpqvwxz", k=14))
            every_word.add(words[path])
            repo.write(path, function(words[path]))
        local.sync()
    stop(local)
    assert [word for word in every_word - set(words.values()) if holders(word)] == []
    local.restart()
    assert all(local.holding(word) == [path] for path, word in words.items())
    assert not local.catalog.pending.has_files()


@pytest.mark.full
@pytest.mark.parametrize("with_daemon", [True, False])
def test_a_real_run_erases_when_it_ends(shop, with_daemon):
    shop.write("keys.py", function(SECRET))
    if with_daemon:
        daemon = Daemon(shop.root).wait()
    else:
        vectr("index", shop.root)
    assert holders()
    shop.write(".gitignore", "keys.py\n")
    if with_daemon:
        daemon.stop()
    else:
        vectr("index", shop.root)
    assert holders() == set()
