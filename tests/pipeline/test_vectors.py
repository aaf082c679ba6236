"""Vectors: what they find, when they are computed, and the base that holds them."""

import shutil
import sys

import numpy as np
import pytest
from support.local import LocalIndex
from support.repo import Repo, function
from vectr.cli.doctor.examination import Examination
from vectr.cli.doctor.stores import check_vector_search
from vectr.cli.target import Target
from vectr.pipeline.embedding import VectorCache, pack, text_hash
from vectr.pipeline.index import VectorFiller, has_hnswlib
from vectr.pipeline.index.passages import passage_head
from vectr.workers.health import Inspector

pytestmark = pytest.mark.usefixtures("model")

PARAPHRASE = "reimburse purchaser"


def test_semantic_search_finds_what_lexical_search_cannot(shop, local):
    assert local.sync().search(PARAPHRASE) == []
    reply = local.embed().call("search", query=PARAPHRASE)
    assert (reply["results"][0]["symbol"], reply["partial"]) == ("refund_invoice", False)
    assert local.search("downscale photo", language="js")[0]["symbol"] == "shrinkImage"
    assert local.paths("downscale photo", language="md") in ([], ["README.md"])


def test_path_restricts_what_semantic_search_finds(shop, local):
    assert local.sync().embed().paths("downscale photo")[0] == "web/thumbnail.js"
    assert "web/thumbnail.js" not in local.paths("downscale photo", path="!web")
    assert local.paths(PARAPHRASE, path="billing.py") == ["shop/billing.py"]


def test_confidence_is_low_only_when_nothing_fits(shop, local):
    shop.write(
        "shop/errors.py",
        function(
            "fail",
            "raise Error('zq17: xk not vv')",
        )
        + "qqz = 1\n",
    )
    local.sync().embed()
    assert local.call("search", query="orbital decay of a satellite")["low_confidence"]
    for query in ("give a customer their money back", "zq17: xk not vv", "q17: xk not v", "qqz", "checkpw"):
        assert not local.call("search", query=query)["low_confidence"], query


def test_another_model_is_not_judged_by_granites_cosines(shop, local):
    local.sync().embed()
    query = "repay a buyer the amount of an invoice"
    assert not local.call("search", query=query)["low_confidence"]
    local.replica.loader.vectors.model_name = "someone/another-model"
    assert local.call("search", query=query)["low_confidence"]


def test_a_vector_does_not_depend_on_its_batch(model):
    embedder = model.load()
    texts = ["def a(): pass", "class Session:\n    " + "token = refresh(token)\n" * 6, "?"]
    together, alone = embedder.embed(texts), np.concatenate([embedder.embed([text]) for text in texts])
    assert (together * alone).sum(axis=1) == pytest.approx(1, abs=2e-3)


def test_no_text_is_embedded_twice(shop, local, tmp_path):
    first = local.sync().embed().status()
    assert first["vectors_computed"] == first["vectors_done"] == first["vectors_total"] == first["total_chunks"]

    clone = LocalIndex(shutil.copytree(shop.root, tmp_path / "clone")).sync().embed().status()
    assert (clone["vectors_computed"], clone["vectors_done"]) == (0, first["vectors_done"])

    file = shop.root / "shop/billing.py"
    file.write_text(file.read_text() + function("charge_card"))
    assert local.sync().embed().status()["vectors_computed"] == first["vectors_computed"] + 1


def test_vectors_come_most_useful_first_and_data_gets_none(repo, local):
    for name in (
        "tests/test_a.py",
        "docs/guide.md",
        "data.json",
        "locale/fr.po",
        "api_pb2.py",
        "src/b.py",
        "tests/z.py",
    ):
        repo.write(name, "word\n")
    local.sync()
    repo.write("tests/z.py", "edited\n")
    local.sync()
    order = []
    while files := local.catalog.vectors.next_batch(1, taken=order)[0]:
        order += files
    paths = dict(local.db.execute("SELECT id, path FROM files"))
    assert [paths[file] for file in order] == ["tests/z.py", "src/b.py", "docs/guide.md", "tests/test_a.py"]


def test_a_chunk_without_a_vector_is_not_buried(shop, local):
    local.sync().embed()
    shop.write("shop/returns.py", function("refund_postage"))
    assert local.sync().search("refund postage")[0]["symbol"] == "refund_postage"


def test_a_chunk_edited_while_it_is_embedded_keeps_no_old_vector(repo, local, model):
    repo.write("a.py", function("job", "return apples"))
    local.sync()

    def edit():
        repo.write("a.py", function("job", "return bricks"))
        local.sync()

    VectorFiller(model, model.manifest()).fill(local.catalog, [1], should_yield=edit)
    assert local.status()["vectors_done"] == 0
    assert local.embed().status()["fully_ready"]


@pytest.fixture
def large(shop, local, model):
    """Enough passages for a base. The filler's vectors are seeded noise, to keep the test quick."""
    noise = np.random.default_rng(0).normal(size=(1100, 384))
    known = {}
    for number, vector in enumerate(noise):
        text = function(f"filler{number}")
        with open(shop.root / f"filler{number // 5}.py", "a") as file:
            file.write(text)
        head = passage_head(f"filler{number // 5}.py", [f"filler{number}"], text.splitlines())
        known[text_hash(head)] = pack(vector / np.linalg.norm(vector))
    VectorCache(model.manifest().fingerprint).put(known)
    return local.sync().embed()


def test_the_base_answers_and_is_rebuilt_only_once_a_quarter_of_it_has_changed(large, shop):
    shard = large.replica.loader.vectors.shards[0]
    assert (shard.tail, shard.base.size) == (None, large.status()["vectors_total"])
    assert large.search(PARAPHRASE)[0]["symbol"] == "refund_invoice"

    (base,) = large.index.shard(0).glob("*.hnsw")
    (shop.root / "shop/billing.py").rename(shop.root / "shop/money.py")
    assert large.sync().embed().paths(PARAPHRASE)[0] == "shop/money.py"
    assert "shop/billing.py" not in large.paths(PARAPHRASE)
    assert base.exists()

    for number in range(80):
        (shop.root / f"filler{number}.py").unlink()
    assert large.sync().embed().paths(PARAPHRASE)[0] == "shop/money.py"
    assert not base.exists()
    assert large.replica.loader.vectors.shards[0].base.size == large.status()["vectors_total"]


@pytest.fixture
def hide_hnswlib(monkeypatch):
    """A function after which it is as if hnswlib were not installed."""

    def hide():
        monkeypatch.setitem(sys.modules, "hnswlib", None)
        has_hnswlib.cache_clear()

    yield hide
    has_hnswlib.cache_clear()


def test_without_hnswlib_vectors_are_searched_exactly_and_doctor_says_what_it_costs(hide_hnswlib, request):
    hide_hnswlib()
    large = request.getfixturevalue("large")
    status = large.status()
    assert status["fully_ready"] and not list(large.index.path.glob("*/*.hnsw"))
    assert large.search(PARAPHRASE)[0]["symbol"] == "refund_invoice"
    (finding,) = check_vector_search(Examination(Target([large.root])))
    assert finding.level == "ok" and "searched exactly" in finding.message and " ms " in finding.message
    assert f"{status['vectors_total']:,}" in finding.message


def test_an_index_with_a_base_still_answers_once_hnswlib_is_gone(large, hide_hnswlib):
    assert list(check_vector_search(Examination(Target([large.root])))) == []
    hide_hnswlib()
    large.restart()
    assert large.sync().embed().search(PARAPHRASE)[0]["symbol"] == "refund_invoice"
    assert large.replica.loader.vectors.shards[0].count == large.status()["vectors_total"]


def test_a_garbled_base_is_never_loaded(large):
    (base,) = large.index.shard(0).glob("*.hnsw")
    with open(base, "r+b") as file:
        file.seek(200)
        file.write(b"\xff" * 5000)
    large.restart()
    large.sync().replica.catch_up()
    assert not large.status()["fully_ready"]
    assert large.embed().status()["fully_ready"]
    assert large.search(PARAPHRASE)[0]["symbol"] == "refund_invoice"


def test_vectors_of_other_weights_are_replaced(shop, local, tmp_path):
    local.sync().embed()
    local.db.execute("UPDATE run SET model_fingerprint = 'another'")
    assert local.search(PARAPHRASE) == []
    Repo(shop.root).write("new.py", function("anything"))
    assert local.sync().embed().search(PARAPHRASE)[0]["symbol"] == "refund_invoice"


def start_with(monkeypatch, root, **variables):
    """A new run's first steps, in a shell with these variables."""
    with monkeypatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        started = LocalIndex(root)
    Inspector(started.index).inspect()
    return started


def test_only_vectors_depend_on_the_model(large, shop, monkeypatch):
    total = large.status()["vectors_total"]
    other = start_with(monkeypatch, shop.root, VECTR_EMBED_MODEL="someone/not-built-yet")
    assert other.holding("teapots") == ["README.md"] and other.call("locate", name="refund_invoice")["exact"]
    status = other.sync().status()
    assert (status["files_parsed"], status["vectors_done"], status["vectors_total"]) == (0, 0, total)
    assert not list(other.index.path.glob("*/*.hnsw"))

    back = start_with(monkeypatch, shop.root).sync().embed()
    status = back.status()
    assert (status["files_parsed"], status["vectors_computed"], status["fully_ready"]) == (0, 0, True)
    assert back.search(PARAPHRASE)[0]["symbol"] == "refund_invoice"


def test_other_weights_are_noticed_though_no_vector_is_pending(shop, local):
    local.sync().embed().db.execute("UPDATE run SET model_fingerprint = 'another'")
    assert local.call("search", query=PARAPHRASE)["partial"]
    Inspector(local.index).inspect()
    assert local.status()["vectors_done"] == 0
    assert local.embed().search(PARAPHRASE)[0]["symbol"] == "refund_invoice"


def test_a_batch_of_the_former_model_is_not_published(shop, local, model):
    VectorFiller(model, model.manifest()).fill(
        local.sync().catalog, [1], lambda: local.catalog.vectors.switch_model("key", "another")
    )
    assert local.status()["vectors_done"] == 0
