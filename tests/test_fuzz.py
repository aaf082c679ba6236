"""The parsers that are ours: any input is accepted or refused with a message, and none takes long.

Most are reached as a user reaches them, through a command or a request. Editors' configs are fuzzed in tests/editors.
"""

import json
import logging
import re
from functools import partial
from unittest import mock

import msgspec
import pytest
from support.fuzzing import flood, fuzz, mutated_texts, mutated_values, quick_and_long, survives
from support.notes import LocalMemory, command
from vectr.memory.notes import parse_triggers
from vectr.memory.shell import read_command
from vectr.pipeline.errors import VectrError
from vectr.pipeline.workspace import MEMORY_EXPORT_MARK

pytestmark = quick_and_long

TRIGGERS = [
    {"path": "shop/*.py", "event": "pre-edit", "cooldown": 5},
    {"command": "git *", "not_before": "2027-01-31", "expires_visibility": 4e9},
    {"symbol": "refund_invoice", "semantic": True},
]
TIMES = ["0001-01-01T00:00+23:59", "9999-12-31T23:59-23:59", "1.2.3", "٣d", "7d", "nan", "-0", "20270131"]
HAND_WRITTEN = (
    "---\nname: x\n---\n# Rules\n\nNEVER edit shop/billing.py\n\n```sh\n# no heading\n```\n\nTips\n====\n> - be brief\n"
)
MARKDOWN = ["\n### [#1] ", "\n### ", "\n## Gotchas\n", "\n- created: 0001-01-01", "\n- anchors: ", "\n- state: revoked"]
MARKDOWN += ["\n- triggers: [", "\n```", "<!--", "-->", "\n---\n", "\n<!-- vectr-start -->\n", "::", "~", "../"]
EXPORT_START = f"{MEMORY_EXPORT_MARK} -->\n### [#1] Title\n"
HOOKS = ["session-start", "subagent-start", "user-prompt-submit", "pre-tool-use", "post-tool-use"]


class RefusedError(Exception):
    """The product refused an input with a message, as it may."""


@pytest.fixture
def notes(shop):
    notes = LocalMemory(shop.root)
    notes.remember("Round once.\n## Why\n- tags: x", kind="gotcha", anchors=["shop/billing.py"], triggers=TRIGGERS[:1])
    notes.remember("Deploys go out on Fridays.", tags=["ops"], pin=True)
    return notes


@pytest.fixture
def post(notes, caplog):
    """Sends a request. It fails on an internal error, which the server logs whatever it replies."""

    def send(route, body):
        caplog.clear()
        reply = notes.http.post(route, body=body, headers={"Content-Type": "application/json"})
        assert not [record for record in caplog.records if record.levelno >= logging.ERROR], caplog.text
        assert reply.status_code < 500, reply.text
        return reply

    return send


@pytest.fixture
def run(notes):
    """Runs a command in this process. It fails on an unexpected error, which the CLI prints with its type."""

    def run_command(*arguments):
        printed = command(notes.root, *arguments, code=mock.ANY)
        assert not re.search(r"^(usage: |Error: \w*(Error|Exception): |Error: \[Errno)", printed, re.MULTILINE), printed
        if re.search(r"^Error: ", printed, re.MULTILINE):
            raise RefusedError(printed)

    return run_command


def test_importing_markdown(notes, run, tmp_path, scale):
    def import_text(text, *flags):
        (tmp_path / "in.md").write_bytes(text.encode())
        run("memory", "import", "--path", tmp_path / "in.md", *flags)

    def import_and_use(text):
        import_text(text)
        run("memory", "export", "--path", tmp_path / "again.md")
        notes.call("recall", limit=3, sort_by="recency")

    def with_record(record):
        return f"{EXPORT_START}\nBody\n\n<!-- vectr-note {json.dumps(record)} -->\n"

    run("memory", "export", "--path", tmp_path / "out.md")
    run("memory", "export", "--disable")
    exported = (tmp_path / "out.md").read_text()
    record_comment = re.compile(r"<!-- vectr-note (.*) -->\n")
    records = [json.loads(each) for each in record_comment.findall(exported)]
    exports = [exported, record_comment.sub("", exported)]

    floods = [flood("x", unit, "x") for unit in (" ", "<!--", "[", "\\", "a/", "a.", ". ", "we ", "password=", "-")]
    floods += [flood("", "<!-- "), flood("", ">"), flood("#", " ", "#x")]
    floods += [flood("---\na: b\n", " ", "x\n---\nbody text")]
    floods += [flood(EXPORT_START, unit, "x") for unit in (" ", "\\", "<!-- vectr-note ")]
    floods += [flood(f"{EXPORT_START}- state: revoked\n\n", 'Previously believed (recorded a, revoked b, reason: ): "')]

    def dry_run(text):
        import_text(text, "--dry-run")

    survives(dry_run, floods if scale > 1 else floods[::3], RefusedError)
    fuzz(dry_run, mutated_texts([HAND_WRITTEN, *exports], MARKDOWN), 10 * scale, RefusedError)
    survives(import_and_use, [with_record({"created": 1e308}), with_record({"id": 2**63})], RefusedError)
    odd_records = mutated_values(records, ["created", "superseded_by", -1e18, "../x"]).map(with_record)
    fuzz(import_and_use, odd_records | mutated_texts(exports, MARKDOWN), 4 * scale, RefusedError)


def test_editing_markdown(run, tmp_path, monkeypatch, scale):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("EDITOR", f"sh -c 'cp \"$0\" {tmp_path}/before.md'")
    run("memory", "edit")
    monkeypatch.setenv("EDITOR", f"cp {tmp_path}/after.md")

    def edit(text):
        (tmp_path / "after.md").write_bytes(text.encode())
        run("memory", "edit")

    fuzz(edit, mutated_texts([(tmp_path / "before.md").read_text()], MARKDOWN), 5 * scale, RefusedError)


def test_record_filters(post, scale):
    def count(conditions):
        reply = post("/mcp/tools/call", json.dumps({"name": "count", "arguments": {"filter": conditions}}))
        if reply.status_code != 200 or reply.json["isError"]:
            raise RefusedError(reply.text)

    samples = [
        {"topic": ["a", 1], "score": {"gt": 1, "lte": "z"}},
        {"$or": [{"_status": "active"}, {"$not": {"_created_ts": {"gte": "7d"}}}]},
    ]
    large = [{"a": list(range(40_000))}, {"$or": [{"a": 1}] * 49}, {"_created_ts": {"gt": flood("1.", "1", "x")}}]
    large += [json.loads('{"$not":' * 300 + "{}" + "}" * 300)]
    # A filter is run only where there are records.
    post("/mcp/tools/call", json.dumps({"name": "save", "arguments": {"text": "One record."}}))
    survives(count, large, RefusedError)
    pieces = ["$not", "$or", "gt", "_created_ts", "_updated_ts", *TIMES]
    fuzz(count, mutated_values(samples, pieces), 50 * scale, RefusedError)


def test_triggers(scale):
    def parse_twice(given):
        parsed = parse_triggers([given])
        assert parse_triggers(json.loads(msgspec.json.encode(parsed))) == parsed

    survives(parse_twice, [{flood("", "p"): 1}], VectrError)
    pieces = ["path", "event", "cooldown", "not_before", "semantic", "PRE_RUN", "./", "././a", "./ a", *TIMES]
    fuzz(parse_twice, mutated_values(TRIGGERS, pieces), 80 * scale, VectrError)


def test_shell_commands(shop, scale):
    def read(line):
        parsed = read_command(line)
        return parsed.verbs, parsed.main, parsed.touched_files(str(shop.root))

    floods = [flood("cat ", unit) for unit in ("${", '"\\', "'", "\\\n", " <a", "[", "<<a ", "a/", "$", "sudo ")]
    floods += [flood("*** Add File: a", " ", "b"), flood("cat *", "["), flood("cat ", "<<a ", "\n")]
    floods += [flood("sh -", "c", "1 x"), flood("cat <<a\n", "\t"), flood("cat ", '\\"', '"'), flood("cat ", "*a*b ")]
    survives(read, floods if scale > 1 else floods[::3])
    samples = [
        "cd shop && FOO=1 timeout -s 9 5 uv run python -m pytest -k 'a b' 2>&1 | tee \"out $x.log\"",
        "bash -lc 'sed -i s/a/b/ shop/*.py; git -C . commit -m \"$(date)\"' # done",
        "cat <<-EOF > new.py\n*** Update File: a.py\n\tEOF\ncp ~/a `b` ${c}",
    ]
    pieces = ["<<", "$(", "${", "&&", "|", "`", "*", "~x", "[z-a]*", " sh -c ", " env ", " git ", " -m ", " cd ", ">"]
    fuzz(read, mutated_texts(samples, pieces), 60 * scale)


def test_json_rpc(post, scale):
    def serve(text):
        reply = post("/mcp", text.encode())
        if not reply.content:  # A notification gets no answer.
            return
        for message in reply.json if isinstance(reply.json, list) else [reply.json]:
            assert "id" in message
            assert ("result" in message) != ("error" in message)

    floods = [flood("", "["), flood("", '{"a":'), flood('{"method":"ping","id":', "9", "}"), flood("[", "0,", "0]")]
    survives(serve, floods)
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
    call = {"name": "vectr_recall", "arguments": {"query": "round", "tags": ["ops"], "limit": 2}}
    samples = [
        {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}},
        {"jsonrpc": "2.0", "id": "a", "method": "tools/call", "params": call | {"_meta": meta}},
        [{"jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": call}, {"method": "notifications/x"}],
    ]
    pieces = ["id", "method", "params", "result", "_meta", "sessionId", "ping", "server/discover"]
    fuzz(serve, mutated_values(samples, pieces).map(json.dumps), 30 * scale)
    fuzz(serve, mutated_texts([json.dumps(each) for each in samples], ["\\ud800", "NaN"]), 15 * scale)


def test_hook_input(notes, post, scale):
    def send(hooks, given):
        for name in hooks:
            assert post(f"/hook/{name}", json.dumps(given)).status_code == 200

    common = {"session_id": "s", "cwd": str(notes.root), "hook_event_name": "PostToolUse"}
    shell = common | {"tool_name": "Bash", "tool_input": {"command": "cat shop/billing.py"}}
    errors = [flood("Error: ", unit, "x") for unit in (" ", "a", "a.", "a/", "1", "\n", "\x1b[", "password ")]
    floods = [shell | {"tool_response": f"Exit code 1\n{text}", "prompt": text} for text in errors]
    floods += [shell | {"tool_input": {"command": flood("cat ", unit)}} for unit in ("a", "a/", "a ")]
    floods += [shell | {"cwd": flood("/", "a/")}]
    survives(partial(send, HOOKS[2:]), floods if scale > 1 else floods[::3])

    recall = {"tool_name": "mcp__vectr__vectr_recall", "tool_input": {"query": "x"}}
    samples = [
        shell | {"tool_response": {"stdout": "Error: no", "exit_code": 1}},
        common | {"tool_name": "Edit", "tool_input": {"file_path": "shop/billing.py", "edits": [{"old_string": "a"}]}},
        common | recall | {"prompt": "round", "source": "compact"},
        {"conversation_id": "c", "workspace_roots": [str(notes.root)], "tool_name": "Shell", "tool_output": "{}"},
    ]
    pieces = ["paths", "command", "cwd", "agent_id", "error", "turn_id", "BeforeTool", "Read", "\ud800", "~x/"]
    pieces += [["a", 1], f"{notes.root}/{'n' * 300}", float("nan")]
    fuzz(partial(send, HOOKS), mutated_values(samples, pieces), 12 * scale)
