"""Everything that Vectr 1.12 offered, as working or as accepted with no effect."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from support.notes import LocalMemory
from vectr.cli.arguments import build_parser

DOCS = Path(__file__).parents[1] / "docs"
NOTE = {"note_id": 1}
FILTERS = {"tags": ["t"], "priority": "high", "kind": "gotcha"}
TOOLS = {
    "remember": FILTERS
    | {"content": "A", "title": "T", "agent": "a", "triggers": [{"path": "*"}], "provenance": "auto", "user_quote": ""}
    | {"scope": "repo", "anchors": ["README.md"], "distilled_from": [9], "pin": True, "content_file": None},
    "search": {"query": "refund", "n_results": 1, "language": "python"},
    "fetch": {"ids": ["README.md:1-1"]},
    "locate": {"symbol_name": "Session", "limit": 1, "caller_file": "shop/auth.py"},
    "trace": {"symbol": "Session", "direction": "callers", "limit": 1, "include_builtins": True},
    "map_save": {"summary": "A shop.", "overwrite": True},
    "ingest_traces": {"events": [{"caller": "a", "callee": "b", "caller_file": "a.py", "caller_line": 1}]},
    "recall": FILTERS
    | {"query": "A", "detail": "full", "sort_by": "recency", "max_age_days": 1, "boot": False, "limit": 1},
    "snapshot": {"label": "l", "session_id": "s"},
    "promote": NOTE | {"to": "agent"},
    "pin": NOTE | {"pinned": False},
    **dict.fromkeys(("anchor", "unanchor"), NOTE | {"anchors": ["shop/auth.py"]}),
    **dict.fromkeys(("revoke", "reinstate", "supersede"), NOTE | {"reason": "r"}),
    **{name: {} for name in ("map", "status", "resume", "snapshot_list", "distill", "evict_hint")},
    "forget": NOTE,
}
NO_POST_ROUTE = ("map", "status", "resume", "snapshot_list", "distill", "evict_hint")
OTHER_ROUTES = {
    "commit-note": {"sha": "abcd", "subject": "s", "branch": "b", "files": []},
    "recall": {"hook_event": "PreToolUse", "file_path": "a", "command": "ls", "events": [], "surface": "cli"},
    "trigger/reset": {"session_id": "s"},
    "episode": {"tool": "bash", "command": "ls", "description": "", "rc": 0, "harness_success": True},
    "arcs/dismiss": {"arc_ids": [1], "reason": "r"},
    "proactive": {"text": "t", "file_paths": [], "symbols": [], "edited_file_paths": [], "structural_only": True},
    "index": {"path": ".", "force": False},
    "memory/clear": {},
}
GET_ROUTES = "health status map resume boundary/precompact episodes arcs evict-hint call_counts".split()
PLACE = "--path . --port 1"
COMMANDS = f"""\
start . {PLACE} --host h --exclude e --memory-only --search-only --no-ide-config --foreground-fast --strict-port --json
restart . {PLACE} --host h --full --memory-only --search-only --no-ide-config --foreground-fast
stop . {PLACE} --all
status {PLACE} --all
init --path . --exclude e --hooks --no-ide-config --reset-config --style memory-first
index {PLACE} --force
search q --n 1 --language l --port 1
fetch a b --port 1
remember t {PLACE} --tags t --priority p --kind k --title t --agent a
recall q {PLACE} --id 1 --tags t --priority p --kind k --boot --min-similarity 1 --max-age-days 1 --sort-by s
recall --detail d --limit 1
anchor a {PLACE} --id 1
unanchor a {PLACE} --id 1
resume {PLACE}
forget {PLACE} --all
memory export --path p --workspace . --disable
memory edit --workspace .
memory import --workspace . --path p --dry-run
cache prune --dry-run
watch . --path .
mcp-stdio . --memory-only --search-only
key
connect --url http://h --api-key k --label l --path .
proxy --path . --host h --port 1 --upstream http://h --daemon-port 1 --no-inject
hook session-start""".splitlines()
WORKING = """
WORKSPACE PORT CACHE_DIR DB_DIR EMBED_MODEL API_KEY ENCRYPT_KEY NOTES_TTL_DAYS AUDIT_LOG MEMORY_ONLY SEARCH_ONLY
ENCRYPT_DISABLE_NOTE_VECTORS FOREGROUND_FAST HOOK_RECALL_LIMIT HOOK_MIN_SIMILARITY EVICT_THRESHOLD EXTRA_ROOTS
BIND_HOST PROACTIVE +MAX_ITEMS +MAX_CHARS +MATCH_STRUCTURAL +MATCH_SEMANTIC +CACHE +CACHE_MAX_ENTRIES +CACHE_TTL
+RESPONSE_CACHE +RESPONSE_CACHE_TTL +RESPONSE_CACHE_MAX_ENTRIES +PROXY_HOST +PROXY_PORT +PROXY_UPSTREAM
+PROXY_CONNECT_TIMEOUT +PROXY_READ_TIMEOUT +PROXY_INJECT +PROXY_INJECT_BUDGET_MS +PROXY_EXCLUDE_DIRECTIVE_NOTES"""
NO_EFFECT = """
RERANKER_MODEL MCP_ALL_TOOLS WORKSPACE_EXPLICIT CONFIGURE_IDE +MIN_SIMILARITY +COOLDOWN +COOLDOWN_TTL_SECONDS
+MATCH_CODE +MAX_WEAK_STRUCTURAL_ITEMS +STRUCTURAL_KINDS +STRUCTURAL_OVERFETCH_MULTIPLIER
+STRUCTURAL_OVERFETCH_CEILING +STRUCTURAL_SCORE_DECLARED_ANCHOR +STRUCTURAL_SCORE_DECLARED_TRIGGER
+STRUCTURAL_SCORE_GOTCHA_MENTION +STRUCTURAL_SCORE_MENTION +CACHE_SIMILARITY +PROXY_INJECT_PROVIDER_TIMEOUT_FRACTION
+PROXY_INJECT_PROVIDER_TIMEOUT_MAX_S"""


def test_every_tool(shop):
    notes = LocalMemory(shop.root).sync()
    assert len(TOOLS) == 23
    for name, arguments in TOOLS.items():
        assert not re.search(r"^(Error|Ignored)", said := notes.tool(name, **arguments), re.MULTILINE), said


def test_every_route(shop):
    notes = LocalMemory(shop.root).sync()
    posts = {
        name.removesuffix("_save"): body for name, body in TOOLS.items() if name not in NO_POST_ROUTE
    } | OTHER_ROUTES
    for route, body in posts.items():
        reply = notes.http.post(f"/v1/{route}", json=body | ({"wait": False} if route == "index" else {}))
        assert reply.status_code == 200 and "ignored_arguments" not in reply.json, (route, reply.text)
    assert [notes.http.get(f"/v1/{route}").status_code for route in GET_ROUTES] == [200] * len(GET_ROUTES)
    assert notes.http.delete("/v1/call_counts").json["reset"]


def test_every_command_and_flag():
    parser = build_parser()
    for line in COMMANDS:
        assert parser.parse_args(line.split()).command_name == line.split()[0], line


@pytest.mark.parametrize(
    ("names", "page"), [(WORKING, "reference.md"), (NO_EFFECT, "from-vectr-1.md")], ids=["", "idle"]
)
def test_every_variable(names, page):
    """The reference is generated from the settings that the code reads."""
    listed = re.findall(r"`(VECTR_[\w*]+)`", (DOCS / page).read_text())
    variables = [f"VECTR_{name.replace('+', 'PROACTIVE_')}" for name in names.split()]
    assert [each for each in variables if not any(fnmatchcase(each, pattern) for pattern in listed)] == []
