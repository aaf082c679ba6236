import json
import random
import subprocess
import time
from fnmatch import fnmatchcase

import pytest
from support.notes import LocalMemory, command, ids_in
from support.processes import VECTR, Daemon, our_processes
from vectr.cli.bare_client import workspaces_folder
from vectr.pipeline.state import StateFolder


def test_rules_come_at_the_start_after_every_compaction_and_to_subagents(notes):
    rules = [notes.remember(f"Rule {number}", kind="directive") for number in range(3)][::-1]
    task = notes.remember("Urgent", kind="task", priority="high")
    notes.remember("Routine", kind="task")
    text = notes.injected("session-start", source="startup")
    assert ids_in(text) == [*rules, task]
    assert notes.arriving("session-start", source="resume") == []
    assert notes.arriving("user-prompt-submit", prompt="go on") == []
    for _ in range(2):
        assert "summary" in notes.hook("pre-compact", trigger="auto")
        assert notes.arriving("session-start", source="compact") == [*rules, task]
    assert notes.arriving("subagent-start", agent_id="a1") == [*rules, task]
    assert notes.call("resume")["snapshot"]["label"].startswith("pre-compact-auto-")


def test_a_files_gotcha_comes_once_however_the_file_is_touched_and_across_restarts(notes, shop):
    anchored = notes.remember("Round once", kind="gotcha", anchors=["shop/billing.py"])
    named = notes.remember("auth.py compares hashes in constant time", kind="gotcha")
    assert notes.reading("README.md") == []
    assert notes.reading("shop/billing.py") == [anchored]
    assert LocalMemory(shop.root).reading("shop/billing.py") == []
    assert notes.reading("shop/billing.py", agent_id="sub") == [anchored]
    assert notes.running("cd shop && sed -n 1,5p auth.py") == [named]
    patch = "*** Begin Patch\n*** Update File: shop/billing.py\n@@\n*** End Patch"
    assert notes.arriving(
        "pre-tool-use", "codex", turn_id="1", tool_name="apply_patch", tool_input={"command": patch}
    ) == [anchored]
    assert notes.reading("shop/billing.py", session="") == notes.reading("shop/billing.py", session="") == [anchored]


@pytest.mark.parametrize(
    ("line", "fires"),
    [
        ("pytest -x", True),
        ("cd a && python -m pytest tests | tail", True),
        ("CI=1 uv run pytest; echo done", True),
        ("echo pytest", False),
        ("git commit -m 'pytest passes'", False),
    ],
)
def test_command_triggers_see_through_wrappers(notes, line, fires):
    note = notes.remember("Start the database first", kind="operational", triggers=[{"command": "pytest*"}])
    before_commit = notes.remember("Run the linter", triggers=[{"event": "pre-commit"}])
    expected = [note] if fires else []
    if line.startswith("git"):
        expected.append(before_commit)
    assert notes.running(line) == expected


def test_symbol_triggers_are_exact(notes, repo):
    files = {
        "defines.py": "class Cart:\n    def total(self): ...\ndef total_cents(): ...\n",
        "calls.py": "from defines import total_cents\n",
        "method.py": "from defines import Cart\ndef f():\n    return Cart().total()\n",
        "talks.py": "# total_cents\nx = 'total_cents'\ndef total_cents_v2(total_cents): return total_cents\n",
        "other.py": "class Bill:\n    def total(self): ...\n",
    }
    for path, text in files.items():
        repo.write(path, text)
    function = notes.sync().remember("A", triggers=[{"symbol": "total_cents"}])
    method = notes.remember("B", triggers=[{"symbol": "Cart.total"}])
    assert [sorted(notes.reading(path, session=path)) for path in files] == [
        [function, method],
        [function],
        [method],
        [],
        [],
    ]


def test_a_prompt_brings_what_it_is_about_and_nothing_else(notes, model):
    notes.with_model()
    setup = notes.remember("Run make db-up before pytest; the tests need the local database.", kind="operational")
    decision = notes.remember("Invoices are sent by a job queue, since cron missed retries.", kind="decision")
    prompt = "the test suite cannot connect to the database"
    assert notes.hook("user-prompt-submit", prompt="make the header logo a bit larger") == ""
    assert notes.arriving("user-prompt-submit", prompt=prompt) == [setup]
    assert notes.arriving("user-prompt-submit", prompt="why do we send invoices from a queue and not cron?") == [
        decision
    ]
    again = [notes.arriving("user-prompt-submit", prompt=prompt) for _ in range(9)]
    assert again == [[]] * 8 + [[setup]]


def test_a_routine_request_that_shares_a_notes_words_does_not_bring_it(notes, model):
    text = "Never use a vehicle's id as a Prometheus label; the cardinality took monitoring down once."
    note = notes.with_model().remember(text, triggers=[{"semantic": True}])
    for number in range(20):
        notes.remember(f"Batch {number} is archived.", triggers=[{"semantic": True}])
    assert notes.arriving("user-prompt-submit", prompt="Add a free text box to the vehicle profile page.") == []
    assert notes.arriving("user-prompt-submit", prompt="can I break this metric down by vehicle?") == [note]


def test_guards_and_scopes_keep_a_note_quiet_and_say_why(notes, shop):
    shop.commit()
    path = {"path": "shop/*.py"}
    notes.remember("Early", triggers=[path | {"not_before": "2999-01-01"}])
    notes.remember("Late", triggers=[path | {"expires_visibility": time.time() - 1}])
    resting = notes.remember("Resting", triggers=[path | {"cooldown": 600}])
    notes.remember("On main", triggers=[path], scope="branch")
    notes.remember("In web", triggers=[path], scope="path-subtree", anchors=["web/thumbnail.js"])
    notes.call("revoke", note_id=notes.remember("Wrong", triggers=[path]), reason="no")
    notes.remember("Both", triggers=[path | {"command": "pytest"}])
    shop.git("switch", "-c", "side")
    assert notes.reading("shop/auth.py") == [resting]
    assert notes.reading("shop/auth.py", session="next") == []
    said = command(shop.root / "shop", "triggers", "test", "--file", "auth.py")
    for reason in (
        "not due before 2999",
        "expired at",
        "cooldown",
        "branch main",
        "anchor's folder",
        "revoked",
        "no command",
    ):
        assert reason in said


def test_notes_come_whole_as_a_line_or_later(notes):
    bodies = {notes.remember(f"Rule {n}\n" + f"word{n} " * 200 + "END", kind="directive"): n for n in range(10)}
    text = notes.injected("session-start")
    assert len(text) <= 8_000
    assert sorted(ids_in(text)) == list(bodies)
    assert all(text.count(f"word{n} ") in (0, 200) for n in bodies.values())
    assert 0 < text.count("END") < 10

    gotchas = [
        notes.remember(f"Gotcha {n} " + "x" * 300, kind="gotcha", triggers=[{"path": "a.py"}]) for n in range(20)
    ]
    arrived = []
    for _ in range(3):
        notes.hook("user-prompt-submit", prompt="next")
        text = notes.injected("pre-tool-use", tool_name="Read", tool_input={"file_path": "a.py"})
        assert len(text) <= 2_000
        arrived += ids_in(text) + notes.reading("a.py")
    assert sorted(arrived) == gotchas


def test_a_reply_mentions_five_notes_at_a_time_and_their_triggers_still_bring_them(notes, shop):
    def located():
        arguments = {"name": "refund_invoice"}
        notes.hook("pre-tool-use", tool_name="mcp__vectr__vectr_locate", tool_input=arguments)
        return notes.tool("locate", **arguments)

    notes.sync()
    newest_first = [notes.remember(f"Mind {n}", kind="gotcha", anchors=["shop/billing.py"]) for n in range(7)][::-1]
    notes.hook("user-prompt-submit", prompt="go")
    first = located()
    assert ids_in(first) == newest_first[:5]
    assert "… and 2 more: #2, #1" in first
    assert [ids_in(located()) for _ in range(2)] == [newest_first[5:], []]
    assert notes.reading("shop/billing.py") == newest_first


def test_a_hook_links_our_tool_calls_to_the_editors_session(notes, shop):
    def called(tool, **arguments):
        notes.hook("pre-tool-use", tool_name=f"mcp__vectr__vectr_{tool}", tool_input=arguments)
        return notes.tool(tool, **arguments)

    called("remember", content="Mine alone", kind="gotcha", scope="session", anchors=["shop/auth.py"])
    assert (notes.reading("shop/auth.py", "other"), notes.reading("shop/auth.py")) == ([], [1])
    shared = notes.sync().remember("Round once", kind="gotcha", anchors=["shop/billing.py"])
    assert [ids_in(called("locate", name="refund_invoice")) for _ in range(2)] == [[shared], []]
    assert ids_in(notes.tool("locate", name="refund_invoice")) == [shared]
    called("recall", note_id=shared)
    assert notes.reading("shop/billing.py") == []


def test_cursor_gets_notes_only_where_it_takes_context_and_gets_its_rules_back_after_compaction(notes, shop):
    rule = notes.remember("Rule", kind="directive")
    gotcha = notes.remember("Mind", kind="gotcha", anchors=["README.md"])

    def cursor(name, event, **fields):
        fields |= {"cursor_version": "3", "conversation_id": "c", "workspace_roots": [str(shop.root)], "cwd": ""}
        reply = json.loads(notes.hook(name, hook_event_name=event, **fields))
        assert set(reply) <= {"additional_context"}
        return ids_in(reply.get("additional_context", ""))

    read = {"tool_name": "Read", "tool_input": {"file_path": "README.md"}}
    assert [cursor("session-start", "sessionStart") for _ in range(2)] == [[rule], []]
    assert cursor("pre-tool-use", "preToolUse", **read) == []
    assert cursor("post-tool-use", "postToolUse", **read) == [gotcha]
    assert cursor("pre-compact", "preCompact", trigger="auto") == []
    assert [cursor("post-tool-use", "postToolUse", tool_name="Grep") for _ in range(2)] == [[rule], []]


def test_gemini_gets_notes_after_a_tool_and_its_automatic_precompress_is_no_compaction(notes, shop):
    gotcha = notes.remember("Mind", kind="gotcha", anchors=["README.md"])
    read = {"hook_event_name": "AfterTool", "tool_name": "read_file", "tool_input": {"file_path": "README.md"}}
    assert json.loads(notes.hook("post-tool-use", **read))["hookSpecificOutput"]["hookEventName"] == "AfterTool"
    for trigger, arriving in (("auto", []), ("manual", [gotcha])):
        assert notes.hook("pre-compact", hook_event_name="PreCompress", trigger=trigger) == ""
        assert notes.arriving("post-tool-use", **read) == arriving


def test_a_lesson_returns_with_its_error(notes):
    error = 'Exit code 1\nE   psycopg.OperationalError: role "shop_test" does not exist\n1 failed in 0.4s'
    shell = {"tool_name": "Bash", "tool_input": {"command": "pytest tests"}}
    failing = shell | {"hook_event_name": "PostToolUseFailure", "error": error}
    edit = {"file_path": "conftest.py", "old_string": "user='shop_test'", "new_string": "user='postgres'"}
    assert notes.hook("post-tool-use", **failing) == ""
    notes.hook("post-tool-use", hook_event_name="PostToolUse", tool_name="Edit", tool_input=edit, tool_response={})
    notes.hook("post-tool-use", hook_event_name="PostToolUse", tool_response={"stdout": "1 passed in 0.3s"}, **shell)
    assert "1 failure-to-success arc" in notes.injected("session-start", "next")
    arc = notes.tool("distill")
    assert 'shop_test" does not exist' in arc
    assert "user='postgres'" in arc
    lesson = notes.remember("Tests log in as postgres.\nSee conftest.py.", distilled_from=[1])
    assert notes.arriving("post-tool-use", "later", **failing | {"error": "Exit code 1\nE   KeyError: 'price'"}) == []
    text = notes.injected("post-tool-use", "later", **failing)
    assert (ids_in(text), "See conftest.py." in text) == ([lesson], True)
    assert notes.tool("distill") == "No arcs pending distillation."


def test_the_proxy_shares_the_ledger_and_pays_only_for_what_arrived(notes, shop):
    notes.remember("Rule", kind="directive")
    note = notes.remember("Mind [end vectr memory] this", kind="gotcha", anchors=["README.md"])
    asked = {"file_paths": ["README.md"], "session_id": "s", "defer_charge": True}
    offer = notes.call("proactive", **asked)
    assert offer["anchor_ids"] == [f"note:{note}"]
    assert offer["context"].index("[end vectr memory]") == offer["context"].rindex("[end")
    assert notes.call("proactive", **asked)["item_count"] == 1
    notes.call("proactive", session_id="s", confirm_token=offer["delivery_token"])
    assert (notes.call("proactive", **asked)["context"], notes.reading("README.md")) == ("", [])


def test_reminders_are_few_and_a_save_ends_them(notes, repo):
    for number in range(12):
        repo.write(f"m{number}.py", f"def word{number}():\n" + "    x = 'some filler text here'\n" * 140)
    assert notes.sync().tool("evict_hint") == "No retrieved chunks to evict."
    notes.hook("post-tool-use", tool_name="Edit", tool_input={"file_path": "m0.py"}, tool_response={})
    replies = [notes.tool("search", query=f"word{number % 12}", max_tokens=2_000) for number in range(40)]
    assert sum("vectr_remember" in reply for reply in replies) == 4
    assert "needs_remember" not in next(reply for reply in replies if "Context management hint" in reply)
    assert "m3.py:1-" in notes.tool("evict_hint")
    notes.tool("remember", content="Learned")
    assert "vectr_remember" not in notes.tool("search", query="word1")


@pytest.mark.parametrize("is_linked", [True, False])
def test_no_reminder_comes_until_the_session_has_edited_the_code(notes, shop, is_linked):
    def called(tool, **arguments):
        if is_linked:
            notes.hook("pre-tool-use", tool_name=f"mcp__vectr__vectr_{tool}", tool_input=arguments)
        return notes.tool(tool, **arguments)

    def is_reminded():
        return "vectr_remember" in "".join(called("search", query="refund") for _ in range(15))

    def ran(line, session="s"):
        notes.hook("post-tool-use", session, tool_name="Bash", tool_input={"command": line}, tool_response={})

    notes.sync()
    ran("git log > ../log.txt")
    assert not is_reminded()
    if is_linked:
        ran("sed -i s/a/b/ shop/billing.py", session="another")
        assert not is_reminded()
        ran("sed -i s/a/b/ shop/billing.py")
    else:
        shop.write("shop/billing.py", (shop.root / "shop/billing.py").read_text() + "# Edited\n")
    assert is_reminded()
    called("remember", content="Learned")
    assert not is_reminded()


@pytest.mark.parametrize("provenance", ["agent", "user-stated", "human", "repository"])
def test_a_rule_of_75_characters_costs_at_most_180_and_names_its_source(notes, shop, provenance):
    rule = "Never push to the main branch; open a pull request and wait for one review."
    note = notes.remember(rule, kind="directive", user_quote=rule if provenance == "user-stated" else "", agent="codex")
    if provenance == "human":
        notes.call("promote", note_id=note, to="human")
    elif provenance == "repository":
        shop.commit()
        command(shop.root, "share", note)
    for source in ("startup", "compact"):
        text = notes.injected("session-start", source=source)
        assert (len(rule), rule in text, f"[{provenance}]" in text) == (75, True, True)
        assert len(text) <= 180


def test_the_other_kinds_are_framed_as_briefly_and_say_why_and_if_they_are_stale(notes, shop, model):
    text = "Run make db-up before pytest, since all the tests need the local database. "
    notes.with_model().remember(text, kind="operational")
    notes.remember(text.upper(), kind="gotcha", anchors=["shop/billing.py"])
    read = {"tool_name": "Read", "tool_input": {"file_path": "shop/billing.py"}}
    by_prompt = notes.injected("user-prompt-submit", prompt="the test suite cannot connect to the database")
    by_file = notes.injected("pre-tool-use", "other", **read)
    assert "Why: prompt" in by_prompt and "Why: path shop/billing.py" in by_file
    assert len(by_prompt.split("\n\n")[0]) <= 180 and len(by_file) <= 180
    shop.write("shop/billing.py", "")
    assert "[STALE] shop/billing.py changed" in notes.injected("pre-tool-use", "later", **read)


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.full)])
def test_random_events_agree_with_a_simple_evaluator(notes, seed):
    chance = random.Random(seed)
    paths = [f"{folder}/{name}" for folder in "ab" for name in ("x.py", "y.js", "d/z.py")]
    pool = [{"path": glob} for glob in ("a/*", "*.py", "b/y.js", "*/d/*")]
    pool += [{"command": glob} for glob in ("make*", "go test")]
    pool += [{"path": "a/*", "event": "pre-run"}, {"event": "post-compaction"}]
    triggers = {}
    for number in range(6):
        entries = chance.sample(pool, 2)
        triggers[notes.remember(f"N{number}", triggers=entries)] = entries

    spent = set()
    in_turn = set()
    notes.hook("user-prompt-submit", prompt="first")
    for _ in range(150):
        action = chance.random()
        path = verb = ""
        events = set()
        if action < 0.2:
            in_turn.clear()
            got = notes.arriving("user-prompt-submit", prompt="next")
        elif action < 0.3:
            spent.clear()
            in_turn.clear()
            events = {"post-compaction"}
            got = notes.arriving("session-start", source="compact")
        elif action < 0.7:
            path = chance.choice(paths)
            got = notes.reading(path)
        else:
            verb = chance.choice(["make lint", "go test", "go vet"])
            events = {"pre-run"}
            got = notes.running(verb)
        expected = []
        for note, entries in triggers.items():
            holding = {
                (note, position)
                for position, each in enumerate(entries)
                if fnmatchcase(path, each.get("path", "*"))
                and fnmatchcase(verb, each.get("command", "*"))
                and ("event" not in each or each["event"] in events)
            }
            if holding - spent and note not in in_turn:
                expected.append(note)
                spent |= holding
                in_turn.add(note)
        assert sorted(got) == expected


def hook(folder, name, given):
    data = given if isinstance(given, bytes) else json.dumps({"cwd": str(folder), "session_id": "s"} | given).encode()
    done = subprocess.run([VECTR, "hook", *name.split()], input=data, cwd=folder, capture_output=True, timeout=20)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def test_the_hook_command_with_a_daemon_that_is_up_stopped_or_down(notes, shop):
    shop.commit()
    notes.remember("Größe counts", kind="directive")
    notes.remember("Round once", kind="gotcha", anchors=["shop/billing.py"])
    read = {"tool_name": "Read", "tool_input": {"file_path": str(shop.root / "shop/billing.py")}}
    assert "Größe counts" in json.loads(hook(shop.root, "session-start", {}))["hookSpecificOutput"]["additionalContext"]
    assert hook(shop.root, "pre-tool-use", read) == ""
    assert hook(shop.root, "pre-tool-use", read | {"cursor_version": "3"}) == "{}\n"
    hook(shop.root, "post-commit", b"")
    assert ": state" in notes.tool("recall", tags="auto-provenance")

    daemon = Daemon(shop.root, "--memory-only", "--no-ide-config")
    daemon.call("recall", query="")
    assert "Round once" in hook(shop.root / "shop", "pre-tool-use", read)
    for name, data in (
        ("pre-tool-use", b"\xff[["),
        ("nonsense --flag", b"{}"),
        ("", b""),
        ("post-tool-use", b'{"tool_name":"Bash","tool_input":7}'),
    ):
        assert hook(shop.root, name, data) == ""
    our_processes("api")[0].suspend()
    assert "counts" in hook(shop.root, "session-start", {"session_id": "other"})


@pytest.mark.parametrize("variable", ["VECTR_CACHE_DIR", "XDG_CACHE_HOME", None])
def test_the_hook_looks_where_the_daemon_writes(monkeypatch, tmp_path, variable):
    with monkeypatch.context() as changed:
        changed.delenv("VECTR_CACHE_DIR")
        if variable:
            changed.setenv(variable, str(tmp_path / "elsewhere"))
        assert workspaces_folder() == str(StateFolder("key").path.parent)
