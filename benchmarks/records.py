"""The time of a search among many records, with and without filters."""

import random
import uuid
from collections.abc import Iterator

import numpy as np
from vectr.api.mcp import call_tool
from vectr.api.service import Call, Service
from vectr.memory.recall import put_vector
from vectr.memory.records import Records
from vectr.memory.store import Item
from vectr.pipeline.workspace import Workspace

from .notes import NOISE, embed_documents, embedding_model, empty_project, everyday_queries, labelled_notes
from .results import Baseline, Row, timed
from .workload import with_noise

_RECORDS = 100_000
_QUERIES = 150
_FILTERS = {
    "no filter": {},
    "a filter that half pass": {"project": "p0"},
    "a filter that 5% pass": {"filter": {"project": "p0", "rank": {"gte": 90}}},
    "a tag that 100 have": {"tag": "t7"},
}


def rows() -> Iterator[Row]:
    with empty_project() as root:
        call = Call(Service(Workspace([root])), "mcp")
        _fill(Records(call.user_memory))
        _search(call, "warm up", {})
        for name, conditions in _FILTERS.items():
            embeddings, searches = [], []
            for query in everyday_queries()[:_QUERIES]:
                embeddings.append(timed(embedding_model().embed_query, query))
                searches.append(timed(_search, call, query, conditions))
            baseline = Baseline("embedding the query", np.percentile(embeddings, 95))
            measure = f"search among {_RECORDS:,} records, {name}, p95"
            yield baseline.row(measure, np.percentile(searches, 95), at_most=5)


def _fill(records: Records) -> None:
    """Store variants of the labelled notes, with their vectors plus noise."""
    rng = random.Random(0)
    noise = np.random.default_rng(0)
    texts = tuple(note.content for note in labelled_notes())
    vectors = embed_documents(texts)
    new_items = []
    vector_by_key = {}
    for number in range(_RECORDS):
        key = str(uuid.uuid4())
        metadata = {"project": f"p{number % 2}", "rank": rng.randrange(100), "tags": [f"t{rng.randrange(1_000)}"]}
        new_items.append(Item(key, f"{texts[number % len(texts)]} (case{number})", details=metadata))
        vector_by_key[key] = vectors[number % len(texts)]
    records.put_all(new_items)
    with records.writing() as items:
        for item in items.find():
            put_vector(items, item, embedding_model().fingerprint, with_noise(vector_by_key[item.key], NOISE, noise))


def _search(call: Call, query: str, conditions: dict[str, object]) -> None:
    reply = call_tool(call, "search_memory", {"query": query} | conditions)
    assert "score" in reply["content"][0]["text"]
