import json
import math
import random
import uuid
from types import SimpleNamespace

import numpy as np
import pytest
from support.endpoint import Endpoint
from support.notes import command, on_disk
from vectr.cli.arguments import build_parser
from vectr.memory.recall import FilteredTop
from vectr.memory.records import Records, compile_filter
from vectr.memory.store import Item
from vectr.pipeline.embedding import EmbeddingModel


@pytest.fixture
def run(repo, model, monkeypatch):
    """Runs `vectr records …` in this process. Returns its JSON, or what it printed if it is to fail."""
    # Each command would build the parser of all the others anew.
    parser = build_parser(["records", "count"])
    monkeypatch.setattr("vectr.cli.dispatch.build_parser", lambda words: parser)
    count_pending = Records.pending_vectors

    def embed_and_count(records):
        records.memory.catch_up(records.stored_name, math.inf)
        return count_pending(records)

    def run(*arguments, code=0):
        if code:
            return command(repo.root, "records", *arguments, code=code)
        with monkeypatch.context() as patch:
            if arguments[0] in ("import", "reembed"):  # These would start workers, which test_knowledge.py covers.
                patch.setattr(Records, "pending_vectors", embed_and_count)
            printed = command(repo.root, "records", *arguments, "--json")
        return json.loads(next(line for line in printed.splitlines() if line[0] in "[{"))

    return run


def texts(found):
    return [each["text"] for each in found]


def test_the_life_of_a_record(run):
    old = run("save", "The pool has 10 connections.", "--project", "p", "--tags", "db")[0]["id"]
    assert run("save", " The pool has 10  connections.", "--type", "fact")[0] == {
        "id": old,
        "outcome": "refreshed",
        "similar": [],
    }
    assert run("get", old)[0]["metadata"] == {"project": "p", "tags": ["db"], "type": "fact"}
    assert run("save", "The pool has 50 connections.", "--on-similar", "error", code=1).startswith("ConflictError: ")
    assert run("save", "The pool has 50 connections.", "--on-similar", "skip")[0]["similar"] == [old]
    new = run("save", "The pool has 50 connections.", "--supersedes", old)[0]["id"]
    assert [each["id"] for each in run("search", "database pool size")] == [new]
    run("unarchive", old)
    assert "_superseded_by" not in run("get", old, "--system")[0]["metadata"]
    assert run("consolidate") == [[new, old]]
    assert run("patch", old, "--set", '{"n": 1}', "--unset", "tags")["metadata"] == {
        "project": "p",
        "type": "fact",
        "n": 1,
    }
    assert run("update", old, "--text", "Logos are mauve.", "--metadata", '{"a": true}')["metadata"] == {"a": True}
    assert texts(run("search", "brand colour", "--limit", "1")) == ["Logos are mauve."]
    assert run("values", "a") == [{"value": True, "count": 1}]
    assert run("delete-by-filter", "--filter", '{"a": true}') == {"matching": 1}
    assert run("delete-by-filter", "--filter", '{"a": true}', "--no-dry-run", "--yes") == {"deleted": 1}
    assert b"mauve" not in on_disk() and run("doctor")["integrity"] == "ok"


def test_variety_recency_groups_and_pages(run):
    alike = [f"The database went down on {day}." for day in ("Monday", "Tuesday", "Friday")]
    run("save-many", *alike, "A full disk caused the storage outage.", "Lunch is at noon.")
    assert set(texts(run("search", "database went down"))) == set(alike)
    assert len(set(texts(run("search", "database went down", "--mmr", "0.3"))) & set(alike)) == 1
    assert "Lunch is at noon." not in texts(run("search", "database went down", "--limit", "9", "--min-score", "0.2"))
    first = run("list", "--limit", "3")
    assert len({*texts(first["records"]), *texts(run("list", "--cursor", first["next_cursor"])["records"])}) == 5
    assert len(run("save-chunked", " ".join(alike), "--chunk-size", "40", "--overlap", "0", "--collection", "c")) == 3
    assert run("list-collections") == {"agent_scenarios": 5, "c": 3}
    assert len(run("search", "database", "--collapse-groups", "--collection", "c")) == 1
    assert (run("count", "--since", "1h"), run("count", "--before", "2001-01-01")) == ({"count": 5}, {"count": 0})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["save", "x", "--metadata", "{oops"], "ArgumentError: metadata is not valid JSON (position 1)"),
        (["save", "x", "--metadata", '{"_status": 1}'], "ArgumentError: metadata key '_status'"),
        (["save", "x", "--metadata", '{"a": NaN}'], "ArgumentError: metadata value of 'a'"),
        (["save", "x", "--supersedes", str(uuid.UUID(int=1))], "NotFoundError: no record"),
        (["save", "key ghp_" + "a1B2" * 9], "SensitiveContentError: "),
        (["save-many", "x", " "], "ArgumentError: text must not be empty"),
        (["search", "x", "--filter", '{"a": {"like": 1}}'], "ArgumentError: filter: unknown operator 'like'"),
        (["search", "x", "--limit", "many"], "ArgumentError: limit"),
        (["count", "--since", "7"], "ArgumentError: '7' is neither an age"),
        (["count", "--before", "2030"], "ArgumentError: '2030' is neither an age"),
        (["get", "7up"], "ArgumentError: '7up' is not a record's id"),
        (["delete-by-filter", "--filter", "{}", "--no-dry-run", "--yes"], "ArgumentError: filter must not be empty"),
        (["delete-collection", "agent_scenarios"], "ArgumentError: deleting a collection needs --confirm"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(notes, arguments, message):
    said = command(notes.root, "records", *arguments, code=1)
    assert said.startswith(message) and said.count("\n") == 1 and "a1B2" not in said
    assert Records.collection_sizes(notes.service.user_memory) == {}


def test_an_export_comes_back_however_it_was_saved(run, repo):
    run("save", "Größe zählt", "--metadata", "{oops", "--lenient", "--tags", "a,b")
    exported = command(repo.root, "records", "export", "--with-vectors")
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        file = repo.write("a.jsonl", f"\r\n{exported.strip()} \r\n\r\n".encode(encoding))
        assert [run("import", file, "--collection", encoding)["imported"] for _ in range(2)] == [1, 0]
        assert run("list", "--collection", encoding) == run("list")
    assert run("reembed", "--to", "third") == {"copied": 1, "skipped": 0}


def test_vector_memorys_own_export(run, repo):
    line = {"id": str(uuid.uuid4()), "text": "old", "metadata": {"_embed_model": "qwen3"}, "vector": [0.1] * 384}
    file = repo.write("a.jsonl", json.dumps(line))
    assert all(part in run("import", file, code=1) for part in ("qwen3", "granite", "--reembed"))
    assert "line 3" in run("import", repo.write("b.jsonl", f"{json.dumps(line)}\n\n{{"), "--reembed", code=1)
    assert run("import", repo.write("c.jsonl", "(no memories to export)\n"))["imported"] == 0
    assert run("import", file, "--reembed")["imported"] == 1
    assert [run("migrate", *flags)["count"] for flags in (["--dry-run"], [], [])] == [1, 1, 0]


@pytest.mark.parametrize("rounds", [20, pytest.param(80, marks=pytest.mark.full)])
def test_random_filters_agree_with_python_and_apply_before_the_cut(notes, rounds):
    chance = random.Random(0)
    values = [0, 1, 2.5, True, "1", "x"]
    records = Records(notes.service.user_memory)
    stored = [{key: chance.sample(values, 2) for key in "ab" if chance.random() < 0.8} for _ in range(1_000)]
    stored[7]["tags"] = ["rare"]
    records.put_all(
        [Item(str(n), "word" if n == 7 else "word word word", details=each) for n, each in enumerate(stored)]
    )

    def random_filter(depth):
        """A filter, and a function that says the same of a record's metadata."""
        key = chance.choice("ab")
        value = chance.choice(values)
        roll = chance.randrange(5 if depth else 2)
        if roll == 0:
            return {key: value}, lambda each: repr(value) in map(repr, each.get(key, []))
        if roll == 1:
            return {key: {"gt": 0, "lte": 2}}, lambda each: "1" in map(repr, each.get(key, []))
        one, first = random_filter(depth - 1)
        other, second = random_filter(depth - 1)
        if roll == 2:
            return {"$or": [one, other]}, lambda each: first(each) or second(each)
        return {"$not": one, "$or": [other]}, lambda each: not first(each) and second(each)

    for _ in range(rounds):
        conditions, holds = random_filter(chance.randrange(4))
        where = compile_filter(conditions)
        best_first = chance.sample(range(len(stored)), len(stored))
        assert records.count(where) == sum(map(holds, stored)), conditions
        if chance.random() < 0.5:  # All that pass score worst.
            best_first.sort(key=list(map(holds, stored)).__getitem__)
        with records.reading() as items:
            ids = np.array(items.ids(order="oldest"))
            chosen = FilteredTop(items, where, 5).best(ids[best_first], -np.arange(len(ids)))
        assert chosen == [ids[n] for n in best_first if holds(stored[n])][:5], conditions
    found = notes.http.post(
        "/mcp/tools/call", json={"name": "search_memory", "arguments": {"query": "word", "tag": "rare"}}
    )
    assert found.json["content"][0]["text"].startswith("7 score")


def tool(notes, name, **arguments):
    return notes.http.post("/mcp/tools/call", json={"name": name, "arguments": arguments}).json["content"][0]["text"]


def test_an_empty_argument_is_one_left_out(notes):
    key = tool(notes, "save_memory", text="A pool.", tags="", supersedes="").split()[1]
    assert tool(notes, "search_memory", query="pool", tag="", limit="", mmr="").startswith(key)
    assert tool(notes, "list_memories", cursor="", tag=[""]) == f"{key} A pool."
    assert tool(notes, "values", field="_status") == "active\t1"
    assert tool(notes, "count", filter={"_created_ts": {"gte": 0}}) == "1"
    assert "ids must not be empty" in tool(notes, "archive", point_ids="")


def test_near_duplicates_within_one_batch(run):
    alike = ["Deploys run on Tuesday at 9.", "Lunch is at noon.", "Deploys run on Tuesdays at 9."]
    assert "text 3 is similar" in run("save-many", *alike, "--on-similar", "error", code=1)
    first, other, last = run("save-many", *alike, "--on-similar", "skip")
    assert (other["similar"], last) == ([], {"id": first["id"], "outcome": "skipped", "similar": [first["id"]]})


def test_records_whose_vectors_are_pending_are_compared_too(model, notes, run):
    records = Records(notes.service.user_memory)
    records.put_all([Item(str(n), f"The pool has {n}0 connections.", details={}, created=n) for n in (1, 2)])
    assert run("consolidate") == [["2", "1"]]
    records.put_all([Item("3", "Deploys run on Tuesday at 9.", details={})])
    assert "exists: 3" in tool(notes, "save_memory", text="Deploys run on Tuesdays at 9.", on_similar="error")


def test_replies_say_what_an_endpoint_that_is_down_cost_them(notes, monkeypatch):
    def embed(texts):
        """Vectors that mean nothing, which are much quicker to calibrate than the real model's."""
        return np.array([np.random.default_rng(list(text.encode())[:40]).normal(size=16) for text in texts])

    with Endpoint(SimpleNamespace(embed=embed)) as server:
        monkeypatch.setenv("VECTR_MEMORY_EMBED_URL", server.url)
        tool(notes.with_model(), "save_memory", text="A pool.")
        server.is_down = True
        for name in ("search_memory", "knowledge_search", "memory_recall"):
            assert "Only words were compared" in tool(notes, name, query="pool")
        assert "on_similar could not be applied" in tool(notes, "save_memory", text="A pool!", on_similar="error")
        server.shutdown()


def test_our_own_export_is_read_where_the_model_is_not_built_yet(notes):
    metadata = {"_embed_model": EmbeddingModel.for_memory().name, "_status": None}
    line = {"id": 1, "text": "old", "metadata": metadata, "vector": [1]}
    records = Records(notes.service.user_memory)
    assert records.import_lines(json.dumps(line), reembed=False, overwrite=False) == (1, 0)
    assert (records.pending_vectors(), tool(notes, "count")) == (1, "1")
