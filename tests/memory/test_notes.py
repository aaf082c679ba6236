"""Saving, recalling and changing notes, through the tools and the commands."""

import random
import time

import pytest
from support.notes import LocalMemory, command, ids_in


def test_a_note_comes_back_as_a_line_and_whole(notes):
    said = notes.tool(
        "remember", content="Round once per invoice.\n\nNot per line.", kind="Gotcha", tags="a, b", agent="c2"
    )
    assert said.startswith("Stored note #1 (scope=repo).")
    assert "[#1] gotcha/medium (c2) · Round once per invoice.  (0s)" in notes.tool("recall")
    whole = notes.tool("recall", note_id="#1")
    assert "[1] [MEDIUM] [GOTCHA] [agent] [scope=repo]  [a, b]  @c2" in whole
    assert "Round once per invoice.\n\nNot per line." in whole
    assert "created by agent" in whole


def test_lexical_recall_finds_an_identifier_in_either_spelling_and_nothing_else(notes):
    wanted = notes.remember("parse_http_header drops repeated cookies")
    notes.remember("The header of the invoice has the logo")
    assert notes.recalled("parse_http_header") == notes.recalled("parseHTTPHeader") == [wanted]
    assert notes.tool("recall", query="what is the speed of a swallow").startswith("No working notes found.")


def test_semantic_recall_finds_a_paraphrase_and_admits_when_nothing_matches(notes, model):
    notes.with_model()
    money = notes.remember("Always store money as integer cents, never as floats.")
    notes.remember("Deploys are frozen on Fridays.")
    notes.remember("Session tokens last 900 seconds.")
    assert notes.recalled("how should prices be represented") == [money]
    assert notes.tool("recall", query="which shader draws the water") == "No working notes found."


def test_any_query_is_text(notes):
    for query in ("C++", "rm -rf", 'a:b "', "AND", "foo(", "*", "請求書", "x " * 50_000):
        note = notes.remember(f"Mind {query[:20]} here")
        assert notes.recalled(query) == ([] if query == "*" else [note]), query[:20]


def test_the_same_text_adds_nothing_and_says_what_it_ignored(notes):
    notes.remember("Use the  queue.")
    again = notes.call("remember", content="Use the queue.\n", kind="directive")
    assert (again["note_id"], again["created"]) == (1, False)
    assert "keeps its own kind" in again["message"]
    assert notes.remember("Use the queue.", kind="directive", supersedes=1) == 2
    assert notes.recalled() == [2]


def test_similar_notes_are_reported_and_not_merged(notes, model):
    notes.with_model()
    first = notes.remember("The price cache is thread-safe without a lock.")
    notes.remember("Deploys are frozen on Fridays.")
    second = notes.call(
        "remember", content="No mutex is needed around the price cache, since it is safe across threads."
    )
    assert [each["note_id"] for each in second["related"]] == [first]
    notes.call("revoke", note_id=first, reason="A load test lost updates.")
    third = notes.call("remember", content="The price cache is thread-safe without a lock.")
    assert third["created"]
    assert [(each["note_id"], each["reason"]) for each in third["revoked_related"]] == [
        (first, "A load test lost updates.")
    ]


SECRETS = {
    "AWS access key": "AKIA" + "IOSFODNN7EXAMPLE",
    "GitHub token": "ghp_" + "a1B2" * 9,
    "Slack token": "xoxb-" + "1234567890-abcdef",
    "private key": "-----BEGIN RSA PRIVATE KEY-----\n" + "MIIEow" * 8,
    "JSON web token": "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxMjM0In0.c2lnbmF0dXJlMTIz",
    "password in a URL": "postgres://app:" + "s3cr3tpw9@db/app",
    "password or key assignment": "password = " + "'correct-horse'",
}


def test_a_secret_is_refused_by_its_rule_and_never_echoed(notes):
    for number, (rule, secret) in enumerate(SECRETS.items(), 1):
        message = notes.refused("remember", content=f"Staging takes {secret} now")
        assert rule in message
        assert secret[-9:] not in message
        assert notes.remember(f"Staging takes {secret}", allow_sensitive=True) == number


TALK_ABOUT_SECRETS = [
    "password = os.environ['DB_PASSWORD']",
    "Set API_KEY=$STRIPE_KEY before the tests",
    "token: refreshed hourly by the gateway",
    "secret = settings.SECRET_KEY",
    "Connect with postgres://user:password@host/db",
    "max_tokens = 100000000",
    "Send Authorization: Bearer <your-access-token-here>",
    "task-scheduler-configuration-v2-final is the flag",
]


def test_talk_about_secrets_is_saved(notes):
    for number, text in enumerate(TALK_ABOUT_SECRETS, 1):
        assert notes.remember(text) == number


def test_provenance_and_its_guards(notes):
    assert "auto" in notes.refused("remember", content="Rule", kind="directive", provenance="auto")
    note = notes.remember("Tax loads lazily", provenance="auto")
    assert "next step is agent" in notes.refused("promote", note_id=note, to="human")
    assert notes.tool("promote", note_id=note).startswith("Promoted note #1")
    assert notes.tool("promote", note_id=note, to="human").startswith("Error: Only a person")
    assert notes.call("promote", note_id=note, to="human")["provenance"] == "human"
    assert "only a person" in notes.tool("supersede", note_id=note, actor="human")
    assert "only a person" in notes.refused("remember", content="Tax loads eagerly", supersedes=note, actor="agent")
    assert list(notes.stored()) == [note]
    assert notes.call("supersede", note_id=note, actor="human")["message"] == "Retired note #1 as superseded."


def test_the_users_own_words_are_known_as_such(notes):
    notes.hook("user-prompt-submit", prompt="please, never run the migrations   against production again")
    notes.remember("Always use tabs in makefiles", user_quote="use tabs in makefiles")
    notes.remember("Rule: never run the migrations against production", session_id="s")
    notes.remember("Always use spaces elsewhere", user_quote="the user never said this")
    assert [note.provenance for note in notes.stored().values()] == ["user-stated", "user-stated", "agent"]


def test_a_contradicted_note_stays_as_a_warning(notes):
    wrong = notes.remember("The cache is safe\nSo skip the lock.")
    notes.remember("The cache needs a lock", contradicts=wrong)
    text = notes.tool("recall", query="cache", detail="full")
    assert "Previously believed" in text
    assert "contradicted by note #2" in text
    assert "skip the lock" not in text
    notes.call("reinstate", note_id=wrong)
    assert "skip the lock" in notes.shown(wrong)


def test_filters_sorting_and_pins(notes):
    low = notes.remember("First decision", kind="decision", priority="low", tags=["ADR"])
    high = notes.remember("Second decision", kind="decision", priority="high")
    pinned = notes.remember("Pinned", pin=True)
    assert notes.recalled(kind="decision") == [high, low]
    assert notes.recalled(kind="decision", sort_by="chronological") == [low, high]
    assert notes.recalled(tags=["adr", "other"]) == [pinned, low]
    assert notes.recalled("second") == [pinned, high]
    assert notes.tool("recall", query="zebra").startswith("No working notes found.")
    assert "1 more note" in notes.tool("recall", limit=2)


def test_a_session_note_is_its_writers_alone(notes):
    note = notes.remember("Scratch", scope="session", session_id="mine")
    assert (notes.recalled(session_id="mine"), notes.recalled(session_id="other"), notes.recalled()) == ([note], [], [])
    assert "needs a session" in notes.refused("remember", content="Scratch", scope="session")


def test_replies_stay_within_a_budget_and_the_rest_can_be_had(notes):
    long = notes.remember("Log\n" + "".join(f"line {number}\n" for number in range(9_000)))
    notes.remember("Log, short")
    listed = notes.tool("recall", detail="full")
    assert len(listed) < 1_000
    assert "Log, short" in listed
    assert "did not fit" in listed
    pages, offset = [], 0
    while offset is not None:
        pages.append(notes.tool("recall", note_id=long, offset=offset))
        rest = pages[-1].partition("offset=")[2]
        offset = int(rest.partition(")")[0]) if rest else None
    assert max(map(len, pages)) < 36_000
    assert "line 8999" in pages[-1]


def test_resume_shows_the_latest_open_task_whatever_its_priority(notes, shop):
    assert notes.tool("resume").startswith("Nothing to resume yet")
    notes.remember("Old and urgent", kind="task", priority="high")
    task = notes.remember("Add the endpoint", kind="task", priority="low")
    notes.call("supersede", note_id=notes.remember("Done", kind="task"))
    notes.remember("Round once", kind="gotcha", anchors=["shop/billing.py"])
    snapshot = notes.call("snapshot", label="before refunds")["snapshot_id"]
    resumed = notes.call("resume")
    assert (resumed["last_task"]["note_id"], resumed["gotchas"][0]["anchors"]) == (task, ["shop/billing.py"])
    assert (resumed["snapshot"]["snapshot_id"], resumed["snapshot"]["note_count"]) == (snapshot, 3)
    assert f"Saved snapshots (1):\n  {snapshot}" in notes.tool("snapshot_list")


BAD_INPUT = [
    ("remember", {}, "exactly one of content and content_file"),
    ("remember", {"content": "  "}, "needs some text"),
    ("remember", {"content_file": "../outside.txt"}, "no file inside the workspace"),
    ("remember", {"content": "x", "anchors": ["../outside.txt"]}, "inside this repository"),
    ("remember", {"content": "x", "supersedes": 9}, "Note #9 not found"),
    ("remember", {"content": "x", "triggers": [{"pth": "a"}]}, "did you mean path"),
    ("remember", {"content": "x", "triggers": [{"event": "pre-edt"}]}, "did you mean pre-edit"),
    ("remember", {"content": "x", "triggers": [{"cooldown": 5}]}, "needs a path"),
    ("remember", {"content": "x", "triggers": [{"path": 5}]}, "expected str"),
    ("remember", {"content": "x", "triggers": [{"path": "a", "not_before": "soon"}]}, "a date such as"),
    ("recall", {"note_id": True}, "note_id"),
    ("recall", {"note_id": 10**30}, "fits in 64 bits"),
    ("recall", {"kind": "gotchas"}, "expected one of"),
    ("revoke", {"note_id": 1}, "reason"),
    ("forget", {}, "Give note_id"),
    ("forget", {"note_id": 4}, "Note #4 not found"),
]


def test_bad_input_names_its_cause_and_saves_nothing(notes, tmp_path):
    (tmp_path / "outside.txt").write_text("private")
    for tool, arguments, cause in BAD_INPUT:
        reply = notes.tool(tool, **arguments)
        assert reply.startswith("Error: "), (tool, arguments)
        assert cause in reply
        assert not notes.stored()


def test_an_unknown_kind_is_the_default_for_a_model_and_an_error_over_rest(notes):
    assert "Used finding for kind" in notes.tool("remember", content="x", kind="insight")
    assert "kind" in notes.refused("remember", content="y", kind="insight")


def test_content_can_come_from_a_file_in_any_encoding(notes, repo):
    repo.write("note.md", "Größe\r\nzählt".encode("utf-16"))
    notes.call("remember", content_file="note.md")
    assert notes.stored()[1].content == "Größe\nzählt"


def test_commit_notes_take_only_the_room_that_is_left(notes):
    real = notes.remember("Refunds round half up")
    for number in range(12):
        notes.call("commit-note", sha=f"abc{number:04}", subject=f"Refunds, part {number}", files=["a.py"])
    for query in ("", "refunds"):
        assert notes.recalled(query)[0] == real
        assert len(notes.recalled(query)) == 4
    assert len(notes.recalled(tags=["auto-provenance"])) == 10


def test_old_notes_are_purged_except_rules_and_pins(notes, repo, monkeypatch):
    kept = [notes.remember("Rule", kind="directive"), notes.remember("Pinned", pin=True)]
    notes.remember("Fleeting")
    monkeypatch.setenv("VECTR_NOTES_TTL_DAYS", "0.000001")
    time.sleep(0.1)
    assert list(LocalMemory(repo.root).stored()) == kept


def test_the_commands_need_no_daemon(shop):
    inside = shop.root / "shop"
    shop.commit()
    assert "Stored note #1" in command(inside, "remember", "Round once", "--kind", "gotcha", "--anchor", "billing.py")
    assert "[1] gotcha/medium · Round once" in command(shop.root, "recall", "round")
    assert "anchors: shop/billing.py" in command(inside, "resume")
    for words, said in (
        (["pin", 1], "Pinned note #1."),
        (["pin", "--id", 1, "--unpin"], "Unpinned note #1."),
        (["promote", 1, "--to", "human"], "Promoted note #1"),
        (["revoke", "#1", "--reason", "wrong"], "Revoked note #1."),
        (["reinstate", 1], "Reinstated note #1."),
        (["anchor", "--id", 1, "auth.py"], "Attached 1 anchor(s)"),
        (["unanchor", "--id", 1, "auth.py"], "Removed 1 anchor(s)"),
        (["snapshot", "a", "label"], "Snapshot saved"),
        (["snapshot-list"], "a label"),
        (["supersede", 1], "Retired note #1"),
        (["forget"], "Deleted 1 working-memory notes. This covers every worktree"),
    ):
        assert said in command(inside, *words)
    assert "Note #1 not found" in command(inside, "recall", "--id", 1, code=1)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.full) for seed in (1, 2))])
def test_random_operations_and_restarts_agree_with_a_simple_model(notes, repo, tmp_path, seed):
    chance, words = random.Random(seed), [f"topic{letter}" for letter in "abcdefgh"]
    model, successors, last_id, backup = {}, {}, 0, None

    def current_version(note):
        while (note := successors.get(note)) in model:
            if model[note][1] == "active":
                return note
        return None

    for step in range(120):
        target = chance.choice([*model, last_id + 1])
        action = chance.choice(
            ["remember"] * 6 + ["replace", "revoke", "reinstate", "supersede", "forget", "restart", "backup"]
        )
        if action in ("remember", "replace") and (action == "remember" or target in model):
            text, replaced = " ".join(chance.sample(words, 2)), target if action == "replace" else None
            duplicate = next(
                (i for i, each in sorted(model.items()) if each == (text, "active") and i != replaced), None
            )
            if current_version(replaced) not in (None, duplicate):
                assert "already superseded" in notes.refused("remember", content=text, supersedes=replaced)
                continue
            if duplicate is None:
                last_id += 1
            assert notes.remember(text, supersedes=replaced) == (duplicate or last_id)
            model[duplicate or last_id] = text, "active"
            if replaced:
                model[replaced] = model[replaced][0], "superseded"
                successors[replaced] = duplicate or last_id
        elif action == "forget":
            assert notes.call("forget", note_id=target)["found"] == bool(model.pop(target, None))
        elif action == "restart":
            notes = LocalMemory(repo.root)
        elif action == "backup" and backup is None:
            backup = tmp_path / f"{step}.bak", dict(model), dict(successors)
            command(repo.root, "memory", "backup", backup[0])
        elif action == "backup":
            command(repo.root, "memory", "restore", backup[0])
            model, successors, backup = *backup[1:], None
        elif target in model:
            notes.call(action, note_id=target, reason="because")
            if action == "reinstate" and (displaced := current_version(target)):
                model[displaced], successors[displaced] = (model[displaced][0], "superseded"), target
            if action == "reinstate" or (action, model[target][1]) == ("supersede", "revoked"):
                successors.pop(target, None)
            model[target] = model[target][0], {"revoke": "revoked", "reinstate": "active"}.get(action, "superseded")
        word = chance.choice(words)
        expected = [i for i, (text, state) in sorted(model.items()) if word in text and state != "superseded"]
        assert sorted(ids_in(notes.tool("recall", query=word, limit=100))) == expected
    assert {i: (note.content, note.state) for i, note in notes.stored().items()} == model


def test_a_pasted_trace_is_recalled_by_its_last_line(notes, model):
    note = notes.with_model().remember(
        "OperationalError: role shop_test does not exist means that make db-up was not run."
    )
    notes.remember("Invoices are rounded once.")
    trace = "".join(f'  File "app/m{n}.py", line {n}, in call{n}\n' for n in range(2_000))
    assert notes.recalled(f"{trace}psycopg.OperationalError: role shop_test does not exist") == [note]
