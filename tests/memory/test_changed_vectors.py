"""An item whose text changed has no vector until it gets its new one."""

import pytest
from vectr.memory.store.collection import Item

QUESTION = "Which animal sleeps on the sofa?"


@pytest.fixture
def memory(model, notes):
    memory = notes.with_model().service.notebook().memory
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
    return [item.key for item in items.load(hit.id for hit in hits if hit.near)]


def found_by_meaning(memory):
    with memory.store.reading() as stored:
        return with_vectors(memory, stored)


def test_a_changed_item_is_not_found_by_what_it_used_to_say(memory):
    assert found_by_meaning(memory) == ["pet", "tax"]
    put(memory, "pet", "Deploys need a signed tag.")
    assert found_by_meaning(memory) == ["tax"]
    put(memory, "tax", "Invoices are due within thirty days.", heading="A dog dozing on the settee")
    assert found_by_meaning(memory) == []
    memory.catch_up("things", 60)
    assert found_by_meaning(memory) == ["tax", "pet"]


def test_an_older_transaction_does_not_cost_a_newer_item_its_vector(memory):
    with memory.store.reading() as older:
        put(memory, "bird", "A parrot rests on the armchair.")
        memory.catch_up("things", 60)
        assert "bird" in found_by_meaning(memory)
        assert with_vectors(memory, older) == ["pet", "tax"]
    assert "bird" in found_by_meaning(memory)
