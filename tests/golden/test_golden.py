"""Rankings and the text of every tool's reply on a small fixed corpus.

`pytest tests/golden --update-golden` rewrites the expected files, so that a change is reviewed as a diff.
"""

import json
import os
import re
from pathlib import Path

import pytest
from support.notes import LocalMemory
from support.repo import Repo

HERE = Path(__file__).parent
ROOT_CHARS = 160

QUERIES = [
    "calculate_fine",
    "LoanDesk",
    "renewLoan",
    "check in",
    "how is the late fee computed",
    "retry sending mail with exponential backoff",
    "validate a barcode",
    "where are login credentials checked",
    "least recently used eviction",
    "too many renewals",
    "tests for fines",
    "how do I start the server",
    "max_renewals setting",
    "notify.py",
]

CODE_CALLS = [
    ("vectr_search", {"query": "how is the fine calculated"}),
    ("vectr_search", {"query": "renew", "language": "typescript", "n_results": 2, "explain": True}),
    ("vectr_search", {"query": "loan", "path": "lendr", "max_tokens": 290}),
    ("vectr_search", {"query": "LOAN_DAYS", "exact": True}),
    ("vectr_search", {"query": "kubernetes ingress certificate"}),
    ("vectr_search", {}),
    ("vectr_fetch", {"ids": ["lendr/fines.py:6-8", "lendr/missing.py:1-2"]}),
    ("vectr_locate", {"name": "send"}),
    ("vectr_locate", {"name": "calculate_fines"}),
    ("vectr_trace", {"name": "calculate_fine", "depth": 2}),
    ("vectr_trace", {"name": "Notifier"}),
    ("vectr_trace", {"name": "renew_loan"}),
    ("vectr_trace", {"name": "Valid"}),
    ("vectr_impact", {"name": "calculate_fine"}),
    ("vectr_impact", {}),
    ("vectr_map", {}),
    ("vectr_map_save", {"summary": "Lends books, and fines members for late returns."}),
    ("vectr_ingest_traces", {"events": [{"caller": "main", "callee": "verify_password"}]}),
    ("vectr_trace", {"name": "verify_password"}),
    ("vectr_evict_hint", {}),
    ("vectr_status", {}),
]

NOTE_CALLS = [
    ("vectr_remember", {"content": "Fines are whole cents.", "kind": "gotcha", "anchors": ["lendr/fines.py"]}),
    ("vectr_remember", {"content": "Run make db-up first.", "kind": "operational", "triggers": [{"command": "make*"}]}),
    ("vectr_remember", {"content": "Move renewals into the settings file.", "kind": "task", "tags": ["loans"]}),
    ("vectr_remember", {"content": "Mail is retried five times."}),
    ("vectr_remember", {"content": "Mail is retried three times."}),
    ("vectr_fetch", {"ids": ["lendr/fines.py:6-8"]}),
    ("vectr_recall", {"query": "mail retried"}),
    ("vectr_recall", {"note_id": 1}),
    ("vectr_recall", {"file_path": "lendr/fines.py", "sort_by": "recency"}),
    ("vectr_pin", {"note_id": 2}),
    ("vectr_anchor", {"note_id": 3, "anchors": ["lendr/loans.py::LoanDesk.renew"]}),
    ("vectr_unanchor", {"note_id": 3, "anchors": ["lendr/loans.py::LoanDesk.renew"]}),
    ("vectr_promote", {"note_id": 1}),
    ("vectr_supersede", {"note_id": 4, "superseded_by": 5}),
    ("vectr_revoke", {"note_id": 5, "reason": "Not checked"}),
    ("vectr_reinstate", {"note_id": 5}),
    ("vectr_snapshot", {"label": "before renewals"}),
    ("vectr_snapshot_list", {}),
    ("vectr_resume", {}),
    ("vectr_recall", {"boot": True}),
    ("vectr_done", {"note_id": 3}),
    ("vectr_distill", {}),
    ("vectr_forget", {"note_id": 5}),
    ("vectr_recall", {"detail": "full", "sort_by": "recency"}),
]

# In these, "<id N>" stands for the Nth id that a reply has shown.
KNOWLEDGE_CALLS = [
    ("knowledge_ingest", {"text": "The reading room closes at six on Saturdays.", "source": "hours"}),
    ("knowledge_ingest_file", {"path": "<root>/README.md"}),
    ("knowledge_search", {"query": "when does the reading room close", "topk": 1}),
    ("knowledge_stats", {}),
    ("knowledge_delete_source", {"source": "hours"}),
    ("memory_remember", {"text": "I prefer paperbacks.", "category": "taste"}),
    ("memory_recall", {"query": "paperbacks"}),
    ("memory_stats", {}),
    ("memory_forget", {"memory_id": "<id 1>"}),
    ("memory_remember", {"text": "I read on the train.", "category": "taste"}),
    ("memory_forget_category", {"category": "taste"}),
    ("zvec_status", {}),
]

RECORD_CALLS = [
    ("save_memory", {"text": "The atlas is kept upstairs.", "project": "shelves", "tags": ["maps"]}),
    ("save_superseding", {"text": "The atlas has moved to the cellar.", "supersedes": ["<id 1>"]}),
    ("save_memories", {"texts": ["Poetry is by the window.", "Newspapers arrive at seven."]}),
    ("save_chunked", {"text": "Members may borrow five books. " * 8, "chunk_size": 150, "overlap": 0}),
    ("update_memory", {"point_id": "<id 2>", "text": "The atlas is in the cellar."}),
    ("patch_metadata", {"point_id": "<id 2>", "set": {"floor": -1}}),
    ("search_memory", {"query": "where is the atlas", "limit": 1}),
    ("get", {"ids": ["<id 2>"]}),
    ("archive", {"ids": ["<id 2>"]}),
    ("unarchive", {"ids": ["<id 2>"]}),
    ("list_memories", {"project": "shelves", "include_inactive": True}),
    ("count", {}),
    ("values", {"field": "floor"}),
    ("delete_memory", {"point_id": "<id 2>"}),
    ("list_collections", {}),
]

CALLS = {"code": CODE_CALLS, "notes": NOTE_CALLS, "knowledge": KNOWLEDGE_CALLS, "records": RECORD_CALLS}

# What differs from run to run, or between processors.
VARYING = [
    (r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|\+00:00| UTC)?)?", "<time>"),
    (r"\b\d{10}(?:\.\d+)?\b", "<time>"),
    (r"\b\d+ ?m?s\b", "<duration>"),
]
RANDOM_ID = re.compile(r"\b(?:mem_|[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?)?[0-9a-f]{12}\b")


@pytest.fixture
def api(tmp_path, monkeypatch):
    # A search's heading has the root and a duration, and counts against its budget: so neither may vary in length.
    repo = Repo(Path(f"{tmp_path}/".ljust(ROOT_CHARS, "x")) / "project")
    monkeypatch.setattr("vectr.api.handlers.search._milliseconds_since", lambda started: 1)
    _, *parts = re.split(r"^-- (.+) --\n", (HERE / "corpus.txt").read_text(), flags=re.MULTILINE)
    for path, text in zip(parts[::2], parts[1::2], strict=True):
        repo.write(path, text.encode())
    repo.commit()
    edited = repo.root / "lendr/auth.py"
    edited.write_text(edited.read_text().replace("2**14", "2**15"))
    return LocalMemory(repo.root).sync()


@pytest.fixture
def golden(request):
    def compare(name, lines):
        text, expected = "\n".join(lines).rstrip() + "\n", HERE / "expected" / f"{name}.txt"
        if request.config.getoption("--update-golden"):
            expected.write_text(text)
        assert text == expected.read_text(), "If this change is meant, run `pytest tests/golden --update-golden`"

    return compare


def rankings(api):
    for query in QUERIES:
        yield f"## {query}"
        for hit in api.search(query, n_results=5):
            yield f"{os.path.relpath(hit['file'], api.root)}:{hit['lines']} {hit['symbol'] or ''}".rstrip()
        yield ""


def transcript(api, calls, scratch):
    ids = []

    def numbered(match):
        if match[0] not in ids:
            ids.append(match[0])
        return f"<id {ids.index(match[0]) + 1}>"

    for name, arguments in calls:
        shown = json.dumps(arguments)
        given = re.sub(r"<id (\d+)>", lambda match: ids[int(match[1]) - 1], shown.replace("<root>", str(api.root)))
        result = api.http.post("/mcp/tools/call", json={"name": name, "arguments": json.loads(given)}).json
        text = result["content"][0]["text"].replace(str(api.root), "<root>").replace(str(scratch), "<scratch>")
        for pattern, placeholder in VARYING:
            text = re.sub(pattern, placeholder, text)
        yield f"## {name} {shown}\n{RANDOM_ID.sub(numbered, text)}\n"


def test_rankings_before_any_vector(api, golden):
    golden("rankings-lexical", rankings(api))


def test_rankings_with_vectors(model, api, golden):
    golden("rankings-hybrid", rankings(api.embed()))


@pytest.mark.parametrize("group", CALLS)
def test_replies(group, api, golden, tmp_path):
    api.service.toolsets = ["knowledge", "records"]
    golden(f"replies-{group}", transcript(api, CALLS[group], tmp_path))


def test_every_tool_has_a_golden_reply(api):
    api.service.toolsets = ["knowledge", "records"]
    listed = api.http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).json["result"]["tools"]
    assert {tool["name"] for tool in listed} == {name for calls in CALLS.values() for name, _ in calls}
