"""A stored vector is used only while it matches the item's text and the model."""

import json

import pytest
from support.notes import LocalMemory
from support.tiny_model import built, write_tiny_model
from vectr.memory.records import Records
from vectr.memory.store import Item

QUESTION = "Which animal sleeps on the sofa?"


@pytest.fixture
def memory(model, notes):
    memory = notes.with_model().service.notes().memory
    put(memory, "pet", "Our cat naps on the couch all day.")
    put(memory, "tax", "Invoices are due within thirty days.")
    memory.catch_up("things", 60)
    return memory


def put(memory, key, text, heading=""):
    with memory.store.writing() as stored:
        stored.collection("things", searchable=True).put(Item(key, text, heading))


def with_vectors(memory, stored):
    items = stored.collection("things")
    hits = memory.recall.search(items, memory.recall.query(QUESTION))
    return [item.key for item in items.load(hit.id for hit in hits if hit.semantic)]


def found_semantically(memory):
    with memory.store.reading() as stored:
        return with_vectors(memory, stored)


def test_a_changed_item_is_not_found_by_what_it_used_to_say(memory):
    assert found_semantically(memory) == ["pet", "tax"]
    put(memory, "pet", "Deploys need a signed tag.")
    assert found_semantically(memory) == ["tax"]
    put(memory, "tax", "Invoices are due within thirty days.", heading="A dog dozing on the settee")
    assert found_semantically(memory) == []
    memory.catch_up("things", 60)
    assert found_semantically(memory) == ["tax", "pet"]


def test_an_older_transaction_does_not_cost_a_newer_item_its_vector(memory):
    with memory.store.reading() as older:
        put(memory, "bird", "A parrot rests on the armchair.")
        memory.catch_up("things", 60)
        assert "bird" in found_semantically(memory)
        assert with_vectors(memory, older) == ["pet", "tax"]
    assert "bird" in found_semantically(memory)


def test_exported_vectors_of_a_model_that_once_ran_wrong_are_made_again(repo, tmp_path, monkeypatch):
    model = built(write_tiny_model(tmp_path / "tiny", {"hidden_activation": "silu"}))
    monkeypatch.setenv("VECTR_EMBED_MODEL", model.name)
    records = Records(LocalMemory(repo.root).with_model().service.user_memory)
    line = {"id": 1, "text": "a b c", "metadata": {"_embed_model": model.name}, "vector": [1] * 32}
    assert records.import_lines(json.dumps(line), reembed=False, overwrite=False) == (1, 0)
    assert records.pending_vectors() == 1
