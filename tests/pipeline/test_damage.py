"""A damaged part of the cache is noticed and made again, and the rest is kept."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from support.damage import HARMS, cut_short, garble, matrix, remove, repairs
from support.notes import command
from support.repo import function
from vectr.memory.recall import ModelLoader
from vectr.pipeline import database
from vectr.pipeline.embedding import DamagedModelError, EmbeddingModel, VectorCache, cache_files, counts_by_day
from vectr.pipeline.index import VectorFiller, catalog, is_catalog_valid
from vectr.pipeline.index.catalog_vectors import StoredVectors
from vectr.pipeline.state import cache_root
from vectr.workers.health import Inspector, damaged_database, diagnose

SEGMENT_FILES = [f"chunks/*.{ending}" for ending in ("idx", "pos", "term", "store", "fast", "fieldnorm", "del")]


@pytest.fixture
def sharded(repo, local, monkeypatch):
    monkeypatch.setattr(catalog, "_SMALL_REPOSITORY_FILES", 1)
    for number in range(40):
        repo.write(f"m{number}.py", function("apple", f"return {number}"))
    local.sync()
    (path,) = local.db.execute("SELECT path FROM files WHERE shard = 0").fetchone()
    repo.write(path, function("apple"))
    return local.sync()


@matrix(
    [*SEGMENT_FILES, "files/*.term", "chunks/meta.json", "files/.managed.json"],
    quick=[("chunks/*.term", garble, "stopped"), ("chunks/meta.json", remove, "running")],
)
def test_only_the_damaged_lexical_shard_is_rebuilt(sharded, name, harm, when):
    (in_shard,) = sharded.db.execute("SELECT count(*) FROM files WHERE shard = 0").fetchone()
    assert len(sharded.holding("apple")) == 40
    Inspector(sharded.index).inspect()
    harm(next(sharded.index.shard(0).glob(name)))
    if when == "stopped":
        sharded.restart()
        assert len(sharded.holding("apple")) == 40 - in_shard
    parsed = sharded.status()["files_parsed"]
    Inspector(sharded.index).inspect()
    assert "lexical shard 0" in repairs(sharded)
    assert len(sharded.holding("apple")) == 40 - in_shard
    assert len(sharded.sync().holding("apple")) == 40
    assert sharded.status()["files_parsed"] - parsed == in_shard


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_fresh_shard_costs_only_its_edits(shop, local, harm):
    local.sync()
    shop.write("README.md", "# Shop\n\nSells kettles.\n")
    local.scan()
    local.indexer.publisher.publish_edits()
    harm(next(local.index.path.glob("shard-fresh/chunks/*.term")))
    parsed = local.status()["files_parsed"]
    Inspector(local.index).inspect()
    assert "lexical shard of edits" in repairs(local)
    assert local.sync().paths("kettles") == ["README.md"] and local.status()["files_parsed"] == parsed + 1


def test_a_worker_never_writes_to_a_damaged_shard(shop, local):
    garble(next(local.sync().index.shard(0).glob("files/*.idx")))
    shop.write("new.py", function("latecomer"))
    assert local.sync().holding("latecomer") == ["new.py"]
    assert local.sync().holding("teapots") == ["README.md"] and "lexical shard 0" in repairs(local)


def test_a_letter_changed_in_tantivys_schema_is_found(shop, local):
    meta = local.sync().index.shard(0) / "chunks/meta.json"
    meta.write_text(meta.read_text().replace('"names"', '"nomes"'))
    Inspector(local.index).inspect(thoroughly=True)
    assert local.sync().holding("teapots") == ["README.md"]


def test_a_lexical_index_that_is_ahead_of_the_catalog_is_rebuilt(shop, local):
    with closing(sqlite3.connect(":memory:")) as older:
        local.sync().db.backup(older)
        original = (shop.root / "README.md").read_text()
        shop.write("README.md", "# Shop\n\nSells kettles.\n")
        older.backup(local.sync().db)
    shop.write("README.md", original)
    Inspector(local.index).inspect()
    assert local.sync().holding("teapots") == ["README.md"]


@pytest.mark.parametrize(("table", "column"), [("contents", "text"), ("contents", "facts"), ("vectors", "vector")])
def test_a_garbled_value_in_a_whole_catalog_is_found(shop, model, local, table, column):
    assert is_catalog_valid(local.sync().embed().index)
    row, value = local.db.execute(f"SELECT rowid, {column} FROM {table} WHERE {column} NOT NULL").fetchone()
    local.db.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (value[:-8] + b"CC" + value[-6:], row))
    assert not is_catalog_valid(local.index)


@pytest.mark.parametrize("harm", HARMS)
def test_a_start_does_not_use_the_former_queue(local, harm):
    Inspector(local.index)
    harm(local.index.queue)
    local.restart()
    Inspector(local.index).inspect(thoroughly=True)
    assert damaged_database(local.index) is None


def test_contention_is_not_taken_for_damage(shop, local, monkeypatch):
    monkeypatch.setattr(database, "_LOCK_TIMEOUT_SECONDS", 0)
    inspector, cache = Inspector(local.sync().index), VectorCache("busy")
    with closing(database.connect(cache.path)) as other, database.transaction(other), database.transaction(local.db):
        with pytest.raises(sqlite3.OperationalError, match="locked") as caught:
            cache.put({b"key": b"vector"})
        diagnose(local.index, caught.value)
        inspector.inspect(thoroughly=True)
        assert damaged_database(local.index) is None
    assert not (cache.was_renewed or local.index.is_marked_corrupt("catalog") or repairs(local))


@matrix(["*.hnsw", "*.codes"], quick=[])
def test_a_damaged_vector_base_is_rebuilt(shop, model, local, monkeypatch, name, harm, when):
    def without_a_base(vectors):
        return [shard for shard in vectors.generations() if vectors.base(shard).size == 0]

    monkeypatch.setattr(StoredVectors, "shards_needing_a_base", without_a_base)
    (base,) = local.sync().embed().index.shard(0).glob(name)
    whole = base.read_bytes()
    harm(base)
    if when == "stopped":
        local.restart()
        local.sync().replica.catch_up()
    else:
        Inspector(local.index).inspect()
    assert "vector base" in repairs(local)
    assert local.embed().status()["fully_ready"] and base.read_bytes() == whole


@matrix(["vectors"], quick=[("vectors", garble, "stopped"), ("vectors", remove, "running")])
def test_a_damaged_vector_cache_starts_afresh(shop, model, local, name, harm, when):
    local.sync()
    filler = VectorFiller(model, model.manifest())
    filler.fill(local.catalog, [1, 2])
    (file,) = cache_files()
    with closing(database.connect(file)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    if when == "stopped":
        filler._cache.close()
    harm(file)
    if when == "stopped":
        filler = VectorFiller(model, model.manifest())
    filler.fill(local.catalog, [3, 4])
    assert local.embed().status()["fully_ready"]
    assert counts_by_day(file)
    assert "vector cache" in repairs(local) or (harm, when) == (remove, "stopped")


@pytest.mark.parametrize("harm", [garble, pytest.param(cut_short, marks=pytest.mark.full)])
def test_cache_commands_show_and_clear_a_damaged_vector_cache(tmp_path, harm):
    with closing(VectorCache("some-model")) as cache:
        cache.put({bytes([number]): bytes(768) for number in range(200)})
    harm(cache.path)
    for action in ("status", "prune"):
        assert [part["remark"] for part in json.loads(command(tmp_path, "cache", action, "--json"))] == ["damaged"]
    assert counts_by_day(cache.path) == {}


@pytest.fixture
def own_model(built_models):
    """A copy, to damage."""
    shutil.copytree(built_models, cache_root() / "models", ignore=shutil.ignore_patterns("scales"))
    return EmbeddingModel()


@pytest.mark.full
@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json", "manifest.json"])
def test_a_damaged_model_is_not_used(own_model, name, harm):
    assert own_model.check()
    harm(own_model.path / name)
    assert ModelLoader(waits=True)() is None and own_model.manifest() is None


def test_a_model_from_before_checksums_works_until_it_fails_to_load(own_model):
    manifest = json.loads(own_model.manifest_file.read_text())
    del manifest["checksums"]
    own_model.manifest_file.write_text(json.dumps(manifest))
    assert own_model.check()
    cut_short(own_model.graph)
    with pytest.raises(DamagedModelError):
        own_model.load()
    assert own_model.manifest() is None


def change_a_digit(path):
    path.write_text(path.read_text().replace('"answering":0.', '"answering":9.'))


@pytest.mark.full
def test_damaged_scales_are_made_again(own_model):
    ModelLoader(waits=True)()
    (scales,) = cache_root().glob("models/scales/*.json")
    whole = scales.read_bytes()
    for harm in (*HARMS, change_a_digit):
        harm(scales)
        assert not scales.exists() or scales.read_bytes() != whole
        assert ModelLoader(waits=True)() and scales.read_bytes() == whole
