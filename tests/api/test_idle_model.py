"""An idle API gives back its model, and nobody is the worse for it."""

import contextlib
import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import psutil
import pytest
from support.notes import LocalMemory, ids_in
from support.processes import Daemon, eventually, our_processes
from vectr.api import idleness
from vectr.api.client import Client
from vectr.memory.delivery import Deliverer
from vectr.pipeline.embedding import EmbeddingModel
from vectr.pipeline.embedding.backends import on_demand
from vectr.pipeline.errors import VectrError
from vectr.pipeline.state import cache_root

NOTE = "Refunds must go through the ledger service, never straight to the payment gateway."
PROMPT = "How do I give a customer their money back through the payment gateway or the ledger?"


def model_processes(parent):
    found = []
    for child in parent.children():
        with contextlib.suppress(psutil.Error):
            if "vectr.pipeline.embedding" in child.cmdline():
                found.append(child)
    return found


@pytest.fixture
def ending_children(isolated):
    yield
    while on_demand._children:
        on_demand._children.popitem()[1].end()


def test_the_child_gives_the_same_vectors_to_many_threads_and_after_a_kill(model, ending_children):
    texts = [f"refund number {number} " * number for number in range(1, 12)]
    short, long = model.load_on_demand(8), model.load_on_demand(512)
    (child,) = model_processes(psutil.Process())
    with ThreadPoolExecutor(4) as threads:
        singly = np.concatenate(list(threads.map(lambda text: long.embed([text]), texts)))
    assert np.allclose(singly, model.load(512).embed(texts), atol=0.01)

    child.kill()
    assert np.allclose(short.embed(texts), model.load(8).embed(texts), atol=0.01)
    assert not short.has_failed


def test_a_model_that_was_damaged_meanwhile_fails_with_the_cause(built_models, ending_children):
    shutil.copytree(built_models, cache_root() / "models")
    model = EmbeddingModel()
    backend = model.load_on_demand()
    model.graph.write_bytes(b"damaged")
    model_processes(psutil.Process())[0].kill()
    with pytest.raises(VectrError, match="was damaged, and is to be built again"):
        backend.embed(["refund"])
    assert backend.has_failed and model.manifest() is None


def test_a_child_that_hangs_while_loading_is_replaced(model, ending_children, monkeypatch):
    backend = model.load_on_demand()
    model_processes(psutil.Process())[0].kill()
    eventually(lambda: not backend.is_loaded)
    with monkeypatch.context() as patch:
        patch.setattr(on_demand._Child, "_send", lambda *_: None)  # It waits for ever to hear its model's name.
        assert not backend.wake()
        (child,) = eventually(lambda: model_processes(psutil.Process()))
        patch.setattr(on_demand, "_STUCK_SECONDS", 0)
        eventually(lambda: not child.is_running())
    assert backend.wake(60)


def test_a_daemon_gives_back_its_model_and_stays_ready(shop, model, monkeypatch):
    monkeypatch.setenv("VECTR_MODEL_IDLE", "1")
    monkeypatch.setenv("VECTR_PROACTIVE_CACHE", "1")
    daemon = Daemon(shop.root).wait("fully_ready")
    (api,) = our_processes("api")
    note = daemon.call("remember", content=NOTE)["note_id"]
    eventually(lambda: daemon.call("recall", query="how is a buyer reimbursed")["note_ids"] == [note])

    def is_given_back():
        # Asking for the status and the list of notes, as the dashboard does, keeps nothing loaded.
        status = daemon.status()
        assert status["fully_ready"] and status["embedder_ready"]
        assert daemon.call("recall", limit=5)["note_ids"] == [note]
        return not model_processes(api)

    eventually(is_given_back)
    first = daemon.call("search", query="refund invoice")
    assert first["results"][0]["symbol"] == "refund_invoice"
    assert first["partial"] and "the model for meaning is still loading" in first["notice"]
    eventually(lambda: not daemon.call("search", query="refund invoice")["partial"])

    eventually(is_given_back)
    assert daemon.call("recall", query="how is a buyer reimbursed")["note_ids"] == [note]

    eventually(is_given_back)
    Client(daemon.port).exchange("/hook/session-start", b'{"session_id": "s"}', 60)
    (child,) = eventually(lambda: model_processes(api))
    api.kill()
    eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)


def test_answers_are_the_same_once_the_caches_are_given_back(shop, model):
    memory = LocalMemory(shop.root).sync().embed().with_model()
    memory.remember(NOTE)

    def answers():
        located = memory.call("locate", name="refund_invoice")["formatted"]
        return memory.search("reimburse purchaser"), located, memory.recalled("how is a buyer reimbursed")

    before = answers()
    threads = psutil.Process().num_threads()
    with memory.replica.view() as view:
        idleness.release(memory.service)
        assert view.catalog.progress().files == 4  # A request that is under way loses nothing.
    eventually(lambda: psutil.Process().num_threads() < threads)  # Each open shard had its own.
    assert answers() == before and all(before)


@pytest.fixture
def loading(repo, model, monkeypatch):
    """An API with one note, and the event that ends the wait for its model."""
    memory = LocalMemory(repo.root).with_model()
    memory.remember(NOTE, triggers=[{"event": "prompt-submit", "semantic": True}])
    loaded = threading.Event()
    monkeypatch.setattr(memory.service.loader.loaded.backend, "wake", lambda seconds=0: loaded.is_set())
    return memory, loaded


def test_a_note_that_a_prompt_missed_comes_once_with_the_sessions_next_hook(loading):
    memory, loaded = loading
    assert memory.arriving("user-prompt-submit", prompt=PROMPT) == []
    assert memory.running("ls") == []
    loaded.set()
    assert memory.running("ls", session="another") == []
    assert memory.running("ls") == [1]
    assert memory.arriving("user-prompt-submit", prompt=PROMPT) == []


def test_a_missed_note_comes_with_a_later_prompt_on_something_else(loading):
    memory, loaded = loading
    assert memory.arriving("user-prompt-submit", prompt=PROMPT) == []
    assert memory.arriving("user-prompt-submit", prompt="Make the logo blue") == []
    loaded.set()
    late = memory.http.post(
        f"/hook/user-prompt-submit?deadline={time.time() - 1}", body=json.dumps({"session_id": "s"})
    )
    assert late.status_code == 200
    assert memory.arriving("user-prompt-submit", prompt="And the footer too") == [1]


def test_a_cleared_session_is_owed_nothing(loading):
    memory, loaded = loading
    memory.arriving("user-prompt-submit", prompt=PROMPT)
    loaded.set()
    assert memory.arriving("session-start", source="clear") == []
    assert memory.running("ls") == []


def test_the_proxy_gets_a_missed_note_with_its_next_request(loading):
    memory, loaded = loading
    assert memory.call("proactive", session_id="s", channel="proxy", text=PROMPT)["item_count"] == 0
    loaded.set()
    assert memory.call("proactive", session_id="s", channel="proxy", text="Make it blue")["anchor_ids"] == ["note:1"]


def test_a_missed_note_stays_due_until_the_proxy_confirms_it(loading):
    memory, loaded = loading

    def request(text, **more):
        return memory.call("proactive", session_id="s", channel="proxy", text=text, defer_charge=True, **more)

    assert request(PROMPT)["item_count"] == 0
    loaded.set()
    assert request("Make it blue")["anchor_ids"] == ["note:1"]
    retried = request("Make it blue")
    assert retried["anchor_ids"] == ["note:1"]
    assert request("Make it red", confirm_token=retried["delivery_token"])["item_count"] == 0
    assert memory.service.sessions.get("s").take_missed_prompts() == []


def test_a_missed_note_stays_due_through_a_hook_that_fails(loading):
    memory, loaded = loading
    assert memory.arriving("user-prompt-submit", prompt=PROMPT) == []
    loaded.set()
    with mock.patch.object(Deliverer, "deliver", side_effect=VectrError("The store is busy.")):
        given = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "ls"}}
        assert memory.http.post("/hook/pre-tool-use", body=json.dumps(given)).status_code == 503
    assert memory.running("ls") == [1]


def test_a_note_stays_due_if_the_model_fails_on_its_prompt(loading):
    memory, loaded = loading
    loaded.set()
    with mock.patch.object(memory.service.loader.loaded.backend, "embed", side_effect=VectrError("It has ended.")):
        assert memory.arriving("user-prompt-submit", prompt=PROMPT) == []
    assert memory.running("ls") == [1]


def test_a_recall_by_words_alone_is_not_answered_from_the_cache(loading):
    memory, loaded = loading
    memory.service.results.is_on = True
    assert memory.recalled("how is a buyer reimbursed") == []
    loaded.set()
    assert ids_in(memory.call("recall", query="how is a buyer reimbursed")["notes"]) == [1]
