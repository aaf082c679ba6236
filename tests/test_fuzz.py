"""The parsers that are ours. Only the errors that each documents may come out, and no input may take long."""

import json
import logging
from functools import partial

import msgspec
import pytest
from support.fuzzing import flood, mutated_texts, mutated_values, survives
from support.notes import Notes
from vectr.api.hooks import run_hook
from vectr.api.mcp import Tools, answer, call_tool
from vectr.api.service import Call
from vectr.memory.exchange import adopt, check_in, check_out, read_markdown, write_blocks
from vectr.memory.notes import parse_triggers
from vectr.memory.records import compile_filter
from vectr.memory.shell import read_command
from vectr.pipeline.errors import VectrError
from vectr.pipeline.workspace.skips import MEMORY_EXPORT_MARK

TRIGGERS = [
    {"path": "shop/*.py", "event": "pre-edit", "cooldown": 5},
    {"command": "git *", "not_before": "2027-01-31", "expires_visibility": 4e9},
    {"symbol": "refund_invoice", "semantic": True},
]
MOMENTS = ["0001-01-01T00:00+23:59", "9999-12-31T23:59-23:59", "1.2.3", "٣d", "7d", "nan", "-0", "20270131"]
HAND_WRITTEN = (
    "---\nname: x\n---\n# Rules\n\nNEVER edit shop/billing.py\n\n```sh\n# no heading\n```\n\nTips\n====\n> - be brief\n"
)
MARKDOWN = ["\n### [#1] ", "\n### ", "\n## Gotchas\n", "\n- created: 0001-01-01", "\n- anchors: ", "\n- state: revoked"]
MARKDOWN += ["\n- triggers: [", "\n```", "<!--", "-->", "\n---\n", "\n<!-- vectr-start -->\n", "::", "~", "../"]
EXPORTED = f"{MEMORY_EXPORT_MARK} -->\n### [#1] Title\n"


@pytest.fixture
def notes(shop):
    notes = Notes(shop.root)
    notes.remember("Round once.\n## Why\n- tags: x", kind="gotcha", anchors=["shop/billing.py"], triggers=TRIGGERS[:1])
    notes.remember("Deploys go out on Fridays.", tags=["ops"], pin=True)
    return notes


def test_importing_markdown(notes, tmp_path):
    notebook, stored = notes.service.notebook(), list(notes.stored().values())
    exports = [f"{MEMORY_EXPORT_MARK} -->\n{write_blocks(stored, records)}" for records in (True, False)]

    def read(text):
        (tmp_path / "in.md").write_bytes(text.encode())
        return read_markdown(tmp_path / "in.md", notebook.checkout, allow_sensitive=False)

    def bring_in(text):
        batch = read(text)
        with notebook.writing() as pages:
            adopt(pages, batch)
        write_blocks(list(notes.stored().values())[-3:], with_records=True)
        notes.call("recall", limit=3, sort_by="recency")

    def with_record(record):
        return f"{EXPORTED}\nBody\n\n<!-- vectr-note {json.dumps(record)} -->\n"

    floods = [flood("x", unit, "x") for unit in (" ", "<!--", "[", "\\", "a/", "a.", ". ", "we ", "password=", "-")]
    floods += [
        flood("", "<!-- "),
        flood("", ">"),
        flood("---\na: b\n", " ", "x\n---\nbody text"),
        flood("#", " ", "#x"),
    ]
    floods += [flood(EXPORTED, unit, "x") for unit in (" ", "\\", "<!-- vectr-note ")]
    floods += [flood(f"{EXPORTED}- state: revoked\n\n", 'Previously believed (recorded a, revoked b, reason: ): "')]
    survives(read, [*mutated_texts([HAND_WRITTEN, *exports], MARKDOWN, 300), *floods], VectrError)
    records = mutated_values(json.loads(msgspec.json.encode(stored)), ["created", "superseded_by", -1e18, "../x"], 60)
    records = [*records, {"created": 1e308}, {"id": 2**63}]
    survives(bring_in, [*mutated_texts(exports, MARKDOWN, 30), *map(with_record, records)], VectrError)


def test_editing_markdown(notes):
    notebook = notes.service.notebook()

    def edit(text):
        before.version = check_out(notebook).version
        check_in(notebook, before, text, allow_sensitive=False)

    before = check_out(notebook)
    survives(edit, mutated_texts([before.text], MARKDOWN, 60), VectrError)


def test_record_filters(notes):
    samples = [
        {"topic": ["a", 1], "score": {"gt": 1, "lte": "z"}},
        {"$or": [{"_status": "active"}, {"$not": {"_created_ts": {"gte": "7d"}}}]},
    ]
    pieces = ["$not", "$or", "gt", "_created_ts", "_updated_ts", *MOMENTS]
    large = [{"a": list(range(40_000))}, {"$or": [{"a": 1}] * 49}, {"_created_ts": {"gt": flood("1.", "1", "x")}}]
    large += [json.loads('{"$not":' * 300 + "{}" + "}" * 300)]
    filters = [each for each in mutated_values(samples, pieces, 1000) if isinstance(each, dict)]
    with notes.service.notebook().reading() as pages:
        survives(lambda each: pages.items.count(compile_filter(each)), filters + large, VectrError)


def test_triggers():
    def parse(typed):
        parsed = parse_triggers([typed])
        assert parse_triggers(json.loads(msgspec.json.encode(parsed))) == parsed

    pieces = ["path", "event", "cooldown", "not_before", "semantic", "PRE_RUN", "./", "././a", "./ a", *MOMENTS]
    survives(parse, [*mutated_values(TRIGGERS, pieces, 2000), {flood("", "p"): 1}], VectrError)


def test_shell_commands(shop):
    def read(line):
        parsed = read_command(line)
        return parsed.verbs, parsed.main, parsed.touched(str(shop.root))

    samples = [
        "cd shop && FOO=1 timeout -s 9 5 uv run python -m pytest -k 'a b' 2>&1 | tee \"out $x.log\"",
        "bash -lc 'sed -i s/a/b/ shop/*.py; git -C . commit -m \"$(date)\"' # done",
        "cat <<-EOF > new.py\n*** Update File: a.py\n\tEOF\ncp ~/a `b` ${c}",
    ]
    pieces = ["<<", "$(", "${", "&&", "|", "`", "*", "~x", "[z-a]*", " sh -c ", " env ", " git ", " -m ", " cd ", ">"]
    floods = [flood("cat ", unit) for unit in ("${", '"\\', "'", "\\\n", " <a", "[", "<<a ", "a/", "$", "sudo ")]
    floods += [
        flood("*** Add File: a", " ", "b"),
        flood("cat *", "["),
        flood("cat ", "<<a ", "\n"),
        flood("sh -", "c", "1 x"),
    ]
    floods += [flood("cat <<a\n", "\t"), flood("cat ", '\\"', '"'), flood("cat ", "*a*b ")]
    survives(read, [*mutated_texts(samples, pieces, 1500), *floods])


def test_json_rpc(notes, caplog):
    tools = Tools((), lambda name, arguments, _: call_tool(Call(notes.service, "mcp"), name, arguments))
    meta = {
        f"io.modelcontextprotocol/{k}": v for k, v in (("protocolVersion", "2026-07-28"), ("clientCapabilities", {}))
    }
    call = {"name": "vectr_recall", "arguments": {"query": "round", "tags": ["ops"], "limit": 2}}
    samples = [
        {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}},
        {"jsonrpc": "2.0", "id": "a", "method": "tools/call", "params": call | {"_meta": meta}},
        [{"jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": call}, {"method": "notifications/x"}],
    ]

    def serve(text):
        body = json.loads(msgspec.json.encode(answer(text.encode(), tools).body))
        for reply in body if isinstance(body, list) else filter(None, [body]):
            assert "id" in reply and ("result" in reply) != ("error" in reply)

    pieces = ["id", "method", "params", "result", "_meta", "sessionId", "ping", "server/discover"]
    floods = [flood("", "["), flood("", '{"a":'), flood('{"method":"ping","id":', "9", "}"), flood("[", "0,", "0]")]
    texts = mutated_texts([json.dumps(each) for each in samples], ["\\ud800", "NaN"], 200)
    survives(serve, [*map(json.dumps, mutated_values(samples, pieces, 500)), *texts, *floods])
    assert not [each.exc_info for each in caplog.records if each.levelno >= logging.ERROR]


def test_hook_input(notes):

    common = {"session_id": "s", "cwd": str(notes.root), "hook_event_name": "PostToolUse"}
    shell = common | {"tool_name": "Bash", "tool_input": {"command": "cat shop/billing.py"}}
    samples = [
        shell | {"tool_response": {"stdout": "Error: no", "exit_code": 1}},
        common | {"tool_name": "Edit", "tool_input": {"file_path": "shop/billing.py", "edits": [{"old_string": "a"}]}},
        common
        | {
            "tool_name": "mcp__vectr__vectr_recall",
            "tool_input": {"query": "x"},
            "prompt": "round",
            "source": "compact",
        },
        {"conversation_id": "c", "workspace_roots": [str(notes.root)], "tool_name": "Shell", "tool_output": "{}"},
    ]
    pieces = [
        "paths",
        "command",
        "cwd",
        "agent_id",
        "error",
        "turn_id",
        "BeforeTool",
        "Read",
        "\ud800",
        "~x/",
        ["a", 1],
    ]
    pieces += [f"{notes.root}/{'n' * 300}", float("nan")]

    def hook(names, given):
        for name in names:
            run_hook(Call(notes.service), name, json.dumps(given).encode())

    every = ["session-start", "subagent-start", "user-prompt-submit", "pre-tool-use", "post-tool-use"]
    survives(partial(hook, every), mutated_values(samples, pieces, 120))
    floods = [flood("Error: ", unit, "x") for unit in (" ", "a", "a.", "a/", "1", "\n", "\x1b[", "password ")]
    outputs = [shell | {"tool_response": f"Exit code 1\n{text}", "prompt": text} for text in floods]
    commands = [shell | {"tool_input": {"command": flood("cat ", unit)}} for unit in ("a", "a/", "a ")]
    survives(partial(hook, every[2:]), [*outputs, *commands, shell | {"cwd": flood("/", "a/")}])
