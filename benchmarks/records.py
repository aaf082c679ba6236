"""Search among many records, and compacting a long conversation."""

import random
import statistics
import time
import uuid
from collections.abc import Iterator

import numpy as np
from vectr.api.mcp import call_tool
from vectr.api.service import Call, Service
from vectr.memory.conversations import Conversation, Limits, collection_name, read_messages
from vectr.memory.recall import put_vector, unit
from vectr.memory.records import Records, labelled
from vectr.memory.store import Item
from vectr.pipeline.workspace import Workspace

from .notebooks import empty_project, labelled_notes, table, the_model
from .table import Row, percentile

_RECORDS = 100_000
_FILTERS = {
    "no filter": {},
    "a filter that half pass": {"project": "p0"},
    "a filter that 5% pass": {"filter": {"project": "p0", "rank": {"gte": 90}}},
    "a tag that 100 have": {"tag": "t7"},
}


def rows() -> Iterator[Row]:
    meaning, noise, chance = the_model(), np.random.default_rng(0), random.Random(0)
    texts, queries = [note.content for note in labelled_notes()], [row[3] for row in table("recall/everyday.tsv")]
    vectors = meaning.embed_documents(texts)

    def noisy(number: int) -> np.ndarray:
        return unit(vectors[number % len(texts)] + noise.normal(0, 0.01, vectors.shape[1]))

    with empty_project() as root:
        call = Call(Service(Workspace([root])), "mcp")
        memory = call.user_memory
        with Records(memory).writing() as items:
            for n in range(_RECORDS):
                metadata = {
                    "project": f"p{n % 2}",
                    "rank": chance.randrange(100),
                    "tags": [f"t{chance.randrange(1_000)}"],
                }
                record = labelled(Item(str(uuid.uuid4()), f"{texts[n % len(texts)]} (case{n})", details=metadata))
                put_vector(items, items.put(record), meaning.fingerprint, noisy(n))
        call_tool(call, "search_memory", {"query": "warm up"})
        for name, conditions in _FILTERS.items():
            searches, embeddings = [], []
            for query in queries[:150]:
                started = time.perf_counter()
                meaning.embed_query(query)
                embeddings.append((between := time.perf_counter()) - started)
                assert "score" in call_tool(call, "search_memory", {"query": query} | conditions)["content"][0]["text"]
                searches.append(time.perf_counter() - between)
            whole, alone = percentile(searches, 95), percentile(embeddings, 95)
            result = f"{whole / alone:.1f}× ({whole * 1000:.1f} against {alone * 1000:.1f} ms)"
            yield Row(
                f"search among {_RECORDS:,} records, {name}, p95",
                "≤ 5× embedding the query",
                result,
                whole <= 5 * alone,
            )

        def turn(number: int, text: str) -> dict:
            return {"role": ("user", "assistant")[number % 2], "content": text}

        histories, seconds = {}, {100: [], 10_000: []}
        for length in seconds:
            histories[length] = read_messages([turn(n, f"{texts[n % len(texts)]} ({n})") for n in range(length)])
            Conversation(memory, str(length), 0).compact_read(histories[length], Limits(top_k=0))
            with memory.store.writing() as stored:
                items = stored.collection(collection_name(str(length)))
                for n, item in enumerate(items.find(order="key")):
                    put_vector(items, item, meaning.fingerprint, noisy(n))
        for query in queries[:40]:
            for length, history in histories.items():
                history += read_messages([turn(0, query)])
                started = time.perf_counter()
                Conversation(memory, str(length)).compact_read(history, Limits(max_tokens=4_000))
                seconds[length].append(time.perf_counter() - started)
        short, long = map(statistics.median, seconds.values())
        result = f"{long / short:.1f}× ({long * 1000:.0f} against {short * 1000:.0f} ms)"
        yield Row("`compact` on one new turn, at 10,000 turns against 100", "≤ 2×", result, long <= 2 * short)
