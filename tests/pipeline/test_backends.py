"""The two back ends: an endpoint with its many habits, and local models against their references."""

import base64
import json

import httpx2
import numpy as np
import pytest
from support.endpoint import Endpoint
from support.local import LocalIndex
from support.notes import LocalMemory
from support.processes import Daemon, eventually, vectr
from support.tiny_model import built, write_tiny_model
from vectr.pipeline.embedding import EmbeddingModel, ModelChoice
from vectr.pipeline.embedding.backends import http
from vectr.pipeline.embedding.backends.http import EndpointClient
from vectr.pipeline.embedding.model import code_choice, memory_choice, parse_endpoint
from vectr.pipeline.errors import VectrError

TEXTS = ["refund an invoice", "check the password at login " * 8, "shrink an image"]


@pytest.fixture
def server(tmp_path, monkeypatch):
    """An endpoint that serves the tiny model."""
    # It speaks plain HTTP, and loading the certificates would be most of each test's time.
    monkeypatch.setattr(http, "web_client", lambda url: httpx2.Client(trust_env=False, verify=False))
    with Endpoint(built(write_tiny_model(tmp_path / "tiny")).load()) as running:
        yield running
        running.shutdown()


@pytest.fixture
def real_server(model):
    with Endpoint(model.load()) as running:
        yield running
        running.shutdown()


def client_of(server):
    return EndpointClient(ModelChoice("m", "http", parse_endpoint(server.url), "the-key"))


def test_a_hosted_model_for_one_is_never_the_others(monkeypatch):
    builtin = code_choice()
    monkeypatch.setenv("VECTR_EMBED_URL", "openai")
    assert (code_choice().name, memory_choice()) == ("text-embedding-3-small", builtin)
    monkeypatch.delenv("VECTR_EMBED_URL")
    monkeypatch.setenv("ZVEC_MCP_EMBEDDING", "http")
    assert (code_choice(), memory_choice().url) == (builtin, "http://127.0.0.1:1234/v1/embeddings")


def test_memorys_prompts_hold_for_the_model_that_it_shares(monkeypatch):
    monkeypatch.setenv("VECTR_MEMORY_EMBED_PROMPTS", "q:|d:")
    assert (code_choice().prompts, memory_choice().prompts) == (None, ("q: ", "d: "))


def test_rows_are_placed_by_index_after_retries_splits_and_cuts(server):
    server.failures = [(429, {}), (503, "busy")]
    server.longest = 30
    long_text = "a b c d " * 12
    expected = server.backend.embed(["c a t", long_text[:24], "d o g"])
    assert np.allclose(client_of(server).vectors(["c a t", long_text, "d o g"]), expected, atol=1e-6)


def test_a_failure_that_lasts_is_retried_a_few_times(server):
    server.is_down = True
    with pytest.raises(VectrError, match="HTTP 503"):
        client_of(server).vectors(TEXTS)
    assert len(server.received) == 4


def test_a_server_that_asks_for_a_long_pause_is_not_waited_for(server):
    server.is_down = True
    server.retry_after_ms = 60_000
    with pytest.raises(VectrError, match="HTTP 503"):
        client_of(server).vectors(TEXTS)
    assert len(server.received) == 1


@pytest.mark.parametrize(
    ("status", "reply", "cause"),
    [
        (429, {"error": {"type": "insufficient_quota", "message": "pay up"}}, "pay up"),
        (401, {"error": "bad key the-key"}, r"bad key \[key\]"),
        (200, {"data": [{"index": 0, "embedding": [1.0]}]}, "one finite vector"),
        (200, {"data": [{"index": n, "embedding": [None]} for n in range(3)]}, "one finite vector"),
    ],
)
def test_what_retrying_cannot_fix_is_named_at_once(server, status, reply, cause):
    server.failures = [(status, reply)]
    with pytest.raises(VectrError, match=cause):
        client_of(server).vectors(TEXTS)
    assert len(server.received) == 1


def without_index(row):
    return {"embedding": row["embedding"]}


def in_base64(row):
    return row | {"embedding": base64.b64encode(np.array(row["embedding"], "<f4").tobytes()).decode()}


@pytest.mark.parametrize(
    "habits",
    [
        pytest.param({"rewrite": lambda rows: [r if r["index"] else without_index(r) for r in rows]}, id="Gemini"),
        pytest.param({"formats": (None, "base64")}, id="Voyage"),
        pytest.param({"formats": ("float", "base64")}, id="a format is required"),
        pytest.param({"rewrite": lambda rows: [without_index(row) for row in reversed(rows)]}, id="no index"),
        pytest.param({"rewrite": lambda rows: [row | {"index": None} for row in reversed(rows)]}, id="null index"),
        pytest.param({"rewrite": lambda rows: rows[1:] + rows[:1]}, id="shuffled"),
        pytest.param({"rewrite": lambda rows: [in_base64(row) for row in rows]}, id="base64"),
    ],
)
def test_an_endpoints_harmless_habits_change_no_vector(server, habits):
    vars(server).update(habits)
    for texts in (["a b", "c", "d e f"], ["g"]):
        assert np.allclose(client_of(server).vectors(texts), server.backend.embed(texts), atol=1e-6)


@pytest.mark.parametrize(
    "rewrite",
    [
        pytest.param(lambda rows: [without_index(row) for row in rows[1:]], id="too few"),
        pytest.param(lambda rows: [*rows, rows[0]], id="one twice"),
        pytest.param(lambda rows: [row | {"index": 0} for row in rows], id="all the first"),
        pytest.param(lambda rows: [row | {"index": row["index"] + 1} for row in rows], id="from one"),
        pytest.param(lambda rows: [without_index(rows[0]), *rows[1:]], id="the last unnumbered"),
        pytest.param(lambda rows: [rows[0] | {"embedding": [1.0]}, *rows[1:]], id="ragged"),
        pytest.param(lambda rows: [row | {"embedding": [row["embedding"]]} for row in rows], id="for each token"),
        pytest.param(lambda rows: [row | {"embedding": "not base64"} for row in rows], id="text"),
        pytest.param(lambda rows: [row | {"embedding": []} for row in rows], id="empty"),
        pytest.param(lambda rows: None, id="no rows"),
    ],
)
def test_a_reply_that_cannot_be_matched_to_its_inputs_is_refused(server, rewrite):
    server.rewrite = rewrite
    with pytest.raises(VectrError, match="one finite vector for each text"):
        client_of(server).vectors(["a", "b", "c"])


def test_memory_works_while_its_endpoint_is_down_and_never_sends_it_code(shop, server, tmp_path, monkeypatch):
    monkeypatch.setenv("VECTR_EMBED_MODEL", str(tmp_path / "tiny"))
    monkeypatch.setenv("VECTR_MEMORY_EMBED_URL", server.url)
    server.is_down = True
    notes = LocalMemory(shop.root).sync().embed()
    note = notes.remember("Customers get their money back within a week.")
    assert notes.recalled("money") == [note]
    with pytest.raises(VectrError, match="503"):
        EmbeddingModel.for_memory().prepare()

    server.is_down = False
    LocalMemory(shop.root).with_model().remember("Passwords are hashed.")
    assert has_received(server, "Passwords are hashed.")
    assert not has_received(server, "refund_invoice")


def has_received(server, text):
    return any(text in each for request in server.received for each in request)


@pytest.mark.full
def test_a_daemon_embeds_its_pending_notes_once_the_endpoint_is_back(shop, real_server):
    real_server.is_down = True
    daemon = Daemon(shop.root, env={"VECTR_MEMORY_EMBED_URL": real_server.url}).wait("fully_ready")
    daemon.call("remember", content="Customers get their money back within a week.")
    assert daemon.call("recall", query="money")["note_ids"] == [1]
    assert "503" in eventually(lambda: daemon.status()["memory_model_error"])
    real_server.is_down = False
    eventually(lambda: daemon.call("recall", query="refund policy")["note_ids"])
    assert not has_received(real_server, "refund_invoice")


def test_code_is_embedded_by_an_endpoint_and_searched_lexically_when_it_is_down(shop, server, monkeypatch):
    monkeypatch.setenv("VECTR_EMBED_URL", f"{server.url}/v1")
    EmbeddingModel().prepare()
    local = LocalIndex(shop.root).sync().embed()
    assert has_received(server, "refund_invoice")
    assert local.status()["vectors_computed"] == local.status()["total_chunks"]
    local.search("reimburse purchaser")
    assert has_received(server, "reimburse purchaser")
    server.is_down = True
    assert local.holding("teapots") == ["README.md"]


@pytest.mark.full
def test_a_daemon_searches_code_semantically_through_an_endpoint(shop, real_server):
    daemon = Daemon(shop.root, env={"VECTR_EMBED_URL": f"{real_server.url}/v1"}).wait("fully_ready")
    assert daemon.search("reimburse purchaser")[0]["symbol"] == "refund_invoice"
    real_server.is_down = True
    assert daemon.holding("teapots") == ["README.md"]


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "pooling", "prompt", "least"),
    [
        ("sentence-transformers/all-MiniLM-L6-v2", "mean", "", 0.98),
        ("Xenova/all-MiniLM-L6-v2", "mean", "", 0.9999),
        ("ibm-granite/granite-embedding-english-r2", "cls", "", 0.995),
        ("intfloat/e5-small-v2", "mean", "query: ", 0.98),
    ],
)
def test_other_models_give_their_reference_vectors(name, pooling, prompt, least):
    import torch
    from transformers import AutoModel, AutoTokenizer

    original = name.replace("Xenova", "sentence-transformers")
    tokens = AutoTokenizer.from_pretrained(original)(
        [prompt + each for each in TEXTS], padding=True, return_tensors="pt"
    )
    with torch.no_grad():
        hidden = AutoModel.from_pretrained(original).float()(**tokens)[0]
    pooled = hidden[:, 0] if pooling == "cls" else (hidden * tokens["attention_mask"][..., None]).sum(1)
    folder = EmbeddingModel(ModelChoice(name))
    folder.prepare()
    reference = torch.nn.functional.normalize(pooled).numpy()
    cosine = (folder.load(512).embed(TEXTS, are_queries=True) * reference).sum(1).min()
    print(f"{name}: lowest cosine {cosine:.5f}")
    assert cosine >= least
    if "granite" in name:  # What is missing must be quantization's alone.
        exact = folder.load(512, graph=folder.prepare_unquantized()).embed(TEXTS)
        assert (exact * reference).sum(1).min() >= 0.9999


@pytest.mark.full
def test_after_a_change_of_model_records_are_embedded_again(model, hub):
    vectr("records", "save-many", "Customers get their money back within a week.", "The logo is blue.")
    other = {"VECTR_MEMORY_EMBED_MODEL": "Xenova/all-MiniLM-L6-v2"}
    assert "money" in vectr("records", "search", "money", env=other).stdout
    vectr("records", "save", "Deploys happen on Tuesdays.", env=other)
    assert "money" in json.loads(vectr("records", "search", "refund", "--json", env=other).stdout)[0]["text"]
