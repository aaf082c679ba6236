import os
import re
from pathlib import Path

import pytest
from support.notes import LocalMemory, command, on_disk
from support.processes import Daemon
from vectr import api
from vectr.pipeline.search import WEIGHTS
from vectr.workers.jobs import Job, JobKind, JobQueue, Priority

FILES = sorted(Path(api.__file__).with_name("ui").iterdir())


@pytest.fixture
def notes(shop, isolated):
    return LocalMemory(shop.root).sync()


def got(notes, route, **params):
    reply = notes.http.get(f"/v1/{route}", params=params)
    assert reply.status_code == 200, reply.text
    return reply.json


def listed(notes, **params):
    return [note["id"] for note in got(notes, "notes", **params)["notes"]]


def deliveries(notes, **params):
    return [(each["note_id"], each["surface"]) for each in got(notes, "timeline", **params)["deliveries"]]


def test_only_the_page_is_served_without_the_key(shop, monkeypatch):
    monkeypatch.setenv("VECTR_API_KEY", "sesame")
    http = LocalMemory(shop.root).http
    for path in ["/ui", *(f"/ui/{file.name}" for file in FILES if file.suffix != ".html")]:
        reply = http.get(path)
        assert reply.status_code == 200
        assert "default-src 'none'" in reply.headers["content-security-policy"]
    assert http.get("/ui/").headers["location"] == "../ui"
    assert {http.get(f"/ui/{name}").status_code for name in ("missing.js", "..", "server.py")} == {404}
    assert {http.get(f"/v1/{route}").status_code for route in ("notes", "timeline", "workers")} == {401}


def test_the_page_makes_no_markup_from_strings_and_loads_nothing_from_outside():
    for file in FILES:
        assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|https?://(?!www\.w3\.org/)", file.read_text())


def test_every_signal_and_job_has_plain_words():
    worded = set(re.findall(r"(\w+): \"", "".join(file.read_text() for file in FILES)))
    signals = {name for weights in WEIGHTS.values() for name in weights}
    assert (signals | set(JobKind)) - worded == set()


def test_looking_makes_no_store(notes):
    assert listed(notes) == deliveries(notes) == []
    assert not notes.service.has_memory()


def test_notes_are_filtered_and_paged(shop, notes):
    refund = notes.remember("Refunds are negative.", kind="gotcha", anchors=["shop/billing.py"], tags=["Money", "tax"])
    post = notes.remember("Teapots go by post.", provenance="auto")
    wrong = notes.remember("Teapots are square.")
    notes.call("revoke", note_id=wrong, reason="They are round.")
    notes.call("pin", note_id=post)
    assert listed(notes) == [post, refund]
    assert listed(notes, state="all", text="TEAPOTS") == [wrong, post]
    assert listed(notes, state="revoked") == listed(notes, note_id=wrong) == [wrong]
    assert listed(notes, kind="gotcha") == listed(notes, tag="money") == listed(notes, text="billing.py") == [refund]
    assert listed(notes, tag="money,tax") == [refund]
    assert listed(notes, tag="money,post") == []
    assert listed(notes, pinned="true") == listed(notes, provenance="auto") == [post]
    assert listed(notes, state="all", limit=1, offset=1) == [post]
    assert got(notes, "notes", text="teapots", state="all", limit=1)["total"] == 2

    assert listed(notes, stale="true") == []
    shop.write("shop/billing.py", "def refund_invoice(invoice):\n    return invoice.total\n")
    assert [note["stale"] for note in got(notes, "notes", stale="true")["notes"]] == [["shop/billing.py changed"]]


@pytest.mark.parametrize("query", ["limit=0", "offset=-1", f"note_id={10**30}", "note_id=x", "limit=1&limit=2"])
def test_bad_arguments_are_refused(notes, query):
    assert {notes.http.get(f"/v1/{route}?{query}").status_code for route in ("notes", "timeline")} == {422}


def test_a_new_body_supersedes_as_a_human_note(notes):
    first = notes.remember("Refunds are negative.", anchors=["shop/billing.py"], tags=["money"])
    assert notes.call("notes/edit", note_id=first, priority="high", tags=[""])["note_id"] == first
    second = notes.call("notes/edit", note_id=first, content="Refunds are positive.")["note_id"]
    old, new = notes.stored()[first], notes.stored()[second]
    assert (old.state, old.superseded_by, old.provenance) == ("superseded", second, "agent")
    assert (new.provenance, new.priority, new.tags, new.anchors) == ("human", "high", [], old.anchors)

    assert "superseded" in notes.refused("notes/edit", note_id=first, content="Again.")
    assert "some text" in notes.refused("notes/edit", note_id=second, content=" ")
    assert notes.refused("notes/edit", note_id=second, content="Use ghp_" + "a1B2c3" * 6)
    assert listed(notes) == [second]


def shown_note(notes, note_id):
    return got(notes, "notes", note_id=note_id)["notes"][0]


def test_a_person_adds_a_note_that_arrives_as_previewed(notes):
    fields = {"content": "Refunds are negative.", "kind": "gotcha", "anchors": ["shop/billing.py"]}
    preview = notes.call("notes/preview", **fields)
    assert preview["arrival"]["occasions"][0] == "when shop/billing.py is read or edited"
    assert fields["content"] in preview["text"]
    assert listed(notes) == deliveries(notes) == []

    note = notes.call("notes/add", **fields)["note_id"]
    assert shown_note(notes, note)["provenance"] == "human"
    assert shown_note(notes, note)["arrival"] == preview["arrival"]
    reading = {"tool_name": "Read", "tool_input": {"file_path": "shop/billing.py"}}
    assert notes.injected("pre-tool-use", **reading) == preview["text"].replace("[0]", f"[{note}]")
    assert "already" in notes.refused("notes/add", **fields)
    assert "some text" in notes.refused("notes/add", title="Empty")
    assert "does not exist" in notes.call("notes/preview", note_id=note, anchors=["gone.py"])["warnings"][0]


def test_previews_are_what_a_new_session_gets(notes):
    rule = notes.call("notes/add", content="Write tests.", kind="directive")["note_id"]
    assert notes.call("notes/preview", note_id=rule)["text"] == notes.injected("session-start", "first")
    task = notes.remember("Port the till.", kind="task")
    assert "among the open tasks" in shown_note(notes, task)["arrival"]["occasions"][0]
    preview = notes.call("trigger/test", events=["session-start"])
    assert ([each["note_id"] for each in preview["delivered"]], preview["quiet"]) == ([rule, task], [])
    assert preview["text"] == notes.injected("session-start", "second")
    notes.call("notes/edit", note_id=task, title="Renamed")
    assert [each["title"] for each in got(notes, "timeline", note_id=task)["deliveries"]] == ["Port the till."]


@pytest.mark.parametrize("route", ["remember", "notes/add", "notes/edit"])
def test_every_way_in_has_the_same_limits(notes, route):
    given = {"note_id": notes.remember("Teapots are round.")} if route == "notes/edit" else {"content": "Lids fit."}
    secret = "ghp_" + "a1B2c3" * 6
    assert "at most 500" in notes.refused(route, **given, tags=["x" * 501])
    assert "at most 100" in notes.refused(route, **given, tags=[f"t{number}" for number in range(101)])
    assert "NUL" in notes.refused(route, **given | {"content": "a\0b"})
    assert "Trigger 1" in notes.refused(route, **given, triggers=[{"cooldown": 5}])
    assert "secret" in notes.refused(route, **given, triggers=[{"command": f"deploy {secret}"}])
    assert notes.call(route, **given, tags=["x" * 500])["note_id"]


def test_a_note_says_when_it_arrives_and_a_person_changes_that(shop, notes):
    shop.commit()
    task = notes.remember("Port the till.", kind="task", triggers=[{"command": "make*", "expires_visibility": 5}])
    notes.call("notes/edit", note_id=task, kind="directive")
    assert shown_note(notes, task)["arrival"] == {
        "occasions": ["before a command matching make* (expired at 1970-01-01 00:00 UTC)"],
        "limit": "only on branch main",
        "obstacle": "expired",
    }
    shop.git("switch", "-c", "other")
    notes.call("notes/edit", note_id=task, triggers=[])
    assert shown_note(notes, task)["arrival"]["obstacle"] == "other branch"
    assert notes.arriving("session-start", "first") == []

    notes.call("notes/edit", note_id=task, scope="workspace")
    arrival = {"occasions": ["at the start of a session", "after a compaction"], "limit": "", "obstacle": ""}
    assert shown_note(notes, task)["arrival"] == arrival
    assert notes.arriving("session-start", "second") == [task]
    notes.call("notes/edit", note_id=task, scope="branch")
    assert shown_note(notes, task)["arrival"]["limit"] == "only on branch other"


def test_a_person_confirms_a_stale_note_or_removes_its_anchor(shop, notes):
    note = notes.remember("See web/thumbnail.js.", anchors=["shop/billing.py", "shop/auth.py"])
    shop.write("shop/billing.py", "TAX_RATE = 0.3\n")
    shop.write("web/thumbnail.js", "export const WIDTH = 3;\n")
    notes.call("notes/edit", note_id=note, anchors=["shop/billing.py", "shop/auth.py", "README.md"])
    assert len(shown_note(notes, note)["stale"]) == 2

    (shop.root / "shop/auth.py").unlink()
    assert "stays stale, since shop/auth.py was deleted" in notes.call("notes/confirm", note_id=note)["message"]
    assert [each["actor"] for each in shown_note(notes, note)["history"] if each["event"] == "checked"] == ["human"]
    notes.call("notes/edit", note_id=note, anchors=["shop/billing.py"])
    assert (shown_note(notes, note)["anchors"], shown_note(notes, note)["stale"]) == (["shop/billing.py"], [])


def test_confirming_follows_a_renamed_symbol_in_a_workspace_that_is_a_subfolder(shop, isolated):
    shop.commit()
    notes = LocalMemory(shop.root / "shop").sync()
    note = notes.remember("Refunds are negative.", anchors=["billing.py::refund_invoice", "auth.py"])
    shop.write("shop/billing.py", (shop.root / "shop/billing.py").read_text().replace("refund_invoice", "refund"))
    (shop.root / "shop/auth.py").unlink()
    notes.sync().call("notes/confirm", note_id=note)
    assert shown_note(notes, note)["anchors"] == ["shop/billing.py::refund", "shop/auth.py"]
    assert shown_note(notes, note)["stale"] == ["shop/auth.py was deleted"]


@pytest.mark.parametrize(
    ("route", "more"),
    [("notes/edit", {"title": "Mine"}), ("revoke", {"reason": "No."}), ("promote", {"to": "human"}), ("forget", {})],
)
def test_a_change_to_a_note_that_has_changed_meanwhile_is_refused(notes, route, more):
    def change(note_id, version):
        return notes.http.post(f"/v1/{route}", json={"note_id": note_id, **more}, headers={"If-Match": version})

    first = notes.remember("Refunds are negative.")
    seen = shown_note(notes, first)["version"]
    notes.call("notes/edit", note_id=first, title="Theirs")
    assert change(first, seen).status_code == 412
    second = notes.remember("Refunds are positive.", supersedes=first)
    before = notes.stored()
    assert f"superseded by #{second}" in change(first, seen).json["detail"]["detail"]
    assert notes.stored() == before
    assert change(second, shown_note(notes, second)["version"]).status_code == 200
    assert notes.stored() != before


def test_a_shared_note_is_listed_with_the_files_that_are_malformed(shop, notes):
    note = notes.remember("Refunds are negative.")
    outdated = {"If-Match": shown_note(notes, note)["version"]}
    notes.call("notes/edit", note_id=note, title="Private")
    assert notes.http.post("/v1/share", json={"note_ids": [note]}, headers=outdated).status_code == 412
    notes.call("share", note_ids=[note])
    shop.write(".vectr/notes/broken.md", "---\nkind: [\n---\nHello.\n")
    reply = got(notes, "notes", provenance="repository")
    assert [each["id"] for each in reply["notes"]] == [note]
    assert [each.partition(":")[0] for each in reply["problems"]] == [".vectr/notes/broken.md is not loaded"]
    assert reply["notes"][0]["shared_file"] in notes.call("notes/edit", note_id=note, priority="high")["message"]


def test_a_symbol_is_traced_by_its_id(shop, local):
    twins = "def pay():\n    cash()\n\n\ndef pay():\n    card()\n\n\ndef cash(): ...\ndef card(): ...\n"
    shop.write("app/(till)/pay.py", twins)
    shop.write("web/tiny.js", "function a() { return b(); } function b() { return a; }\n")
    local.sync()

    def callees(place):
        trace = local.call("trace", name=f"{place['id']}::{place['name']}")
        assert trace["definitions"] == [place]
        return [edge["other"]["name"] for edge in trace["callees"]]

    places = local.call("trace", name="pay")["definitions"] + local.call("trace", name="a")["definitions"]
    assert [callees(place) for place in places] == [["cash"], ["card"], ["b"]]
    assert len(local.call("trace", name="app/(till)/pay.py:90-91::pay")["definitions"]) == 2


def test_a_graph_says_when_the_index_is_behind(shop, local):
    local.sync()
    assert local.call("trace", name="refund_invoice")["notice"] is None
    shop.write("shop/new.py", "refund_invoice(1)\n")
    local.scan()
    for route in ("trace", "impact"):
        for name in ("refund_invoice", "nothing_like_it"):
            assert "shop/new.py" in local.call(route, name=name)["notice"]


@pytest.mark.parametrize(
    ("query", "options", "marked"),
    [
        ("tea", {"exact": True}, ["tea", "tea"]),
        ("tea", {"whole_word": True, "ignore_case": True}, ["Tea", "tea"]),
        (r"\pL+pot|z*", {"regex": True}, ["teapot"]),
    ],
)
def test_a_listed_line_says_where_it_matches(repo, local, query, options, marked):
    repo.write("menu.txt", "Tea é😀 teapot, tea\n" * 3)
    reply = local.sync().call("search", query=query, explain=True, max_lines=2, **options)
    line = reply["results"][0]
    assert [line["content"][start:end] for start, end in line["spans"]] == marked
    assert (len(reply["results"]), reply["exact"]["next_offset"]) == (2, 2)


def test_each_surface_is_in_the_timeline(notes):
    gotcha = notes.remember("Refunds are negative.", kind="gotcha", anchors=["shop/billing.py"])
    notes.search("refund invoice")
    assert deliveries(notes) == []

    notes.reading("shop/billing.py", "editor")
    (entry,) = got(notes, "timeline")["deliveries"]
    assert (entry["session"], entry["why"]) == ("editor", "it is anchored to path shop/billing.py")
    assert entry["tokens"] > 0
    notes.tool("search", query="refund invoice")
    asked = {"session_id": "relayed", "channel": "proxy"}
    token = notes.call("proactive", **asked, file_paths=["shop/billing.py"], defer_charge=True)["delivery_token"]
    assert len(deliveries(notes)) == 2
    notes.call("proactive", **asked, confirm_token=token)
    assert deliveries(notes) == [(gotcha, "proxy"), (gotcha, "beside-code"), (gotcha, "pre-tool-use")]


def test_a_secret_in_a_command_stays_out_of_the_timeline(notes):
    secret = "ghp_" + "a1B2c3" * 6
    note = notes.remember("Deploy from main.", triggers=[{"event": "pre-run", "command": "deploy*"}])
    assert notes.running(f"deploy {secret}") == [note]
    assert secret not in str(got(notes, "timeline"))


def test_the_timeline_is_bounded(notes, monkeypatch):
    monkeypatch.setattr("vectr.memory.delivery.timeline._KEPT_ENTRIES", 10)
    notes.remember("Write tests.", kind="directive")
    for number in range(25):
        notes.hook("session-start", f"s{number}")
    reply = got(notes, "timeline")
    assert 9 <= reply["total"] <= 10
    assert reply["deliveries"][0]["session"] == "s24"
    notes.call("forget", note_id=1)
    assert b"Write tests." not in on_disk()


def test_the_timeline_keeps_what_was_delivered_and_why(notes):
    rule = notes.remember("Write tests.", kind="directive", title="Testing")
    notes.remember("Port the till.", kind="task", priority="high")
    shown = notes.injected("session-start", source="startup")
    notes.call("notes/edit", note_id=rule, title="Renamed")
    (entry,) = got(notes, "timeline", note_id=rule)["deliveries"]
    assert (entry["title"], entry["after_compaction"]) == ("Testing", False)
    assert "Write tests." in entry["text"]
    assert entry["text"] in shown

    notes.hook("session-start", source="compact")
    notes.hook("pre-compact", trigger="manual")
    notes.hook("user-prompt-submit", prompt="Go on.")
    for offset in (0, 1):
        entries = got(notes, "timeline", whole="true", limit=1, offset=offset)["deliveries"]
        assert {(each["why"], each["after_compaction"]) for each in entries} == {("event post-compaction", True)}


def test_the_timeline_is_paged_in_whole_deliveries_and_filtered_by_session(notes):
    for rule in ("Write tests.", "Sign commits.", "Keep a changelog."):
        notes.remember(rule, kind="directive")
    for session in ("one", "one-more", "two"):
        notes.hook("session-start", session)
    notes.hook("subagent-start", "one", agent_id="helper")
    page = got(notes, "timeline", whole="true", limit=2, offset=1)
    assert [each["session"] for each in page["deliveries"]] == ["two"] * 3 + ["one-more"] * 3
    assert (page["total"], page["sessions"]) == (4, ["one", "two", "one-more"])
    only = got(notes, "timeline", session="one")
    assert [each["session"] for each in only["deliveries"]] == ["one/helper"] * 3 + ["one"] * 3


def test_forgetting_erases_deliveries(notes):
    kept = notes.remember("Write tests.", kind="directive")
    gone = notes.remember("Refunds are negative.", kind="gotcha", anchors=["shop/billing.py"])
    notes.hook("session-start")
    notes.reading("shop/billing.py")
    asked = {"session_id": "relayed", "channel": "proxy"}
    token = notes.call("proactive", **asked, file_paths=["shop/billing.py"], defer_charge=True)["delivery_token"]
    assert b"it is anchored to path" in on_disk()

    notes.call("forget", note_id=gone)
    notes.call("proactive", **asked, confirm_token=token)
    assert {note for note, _ in deliveries(notes)} == {kept}
    assert b"it is anchored to path" not in on_disk()
    notes.call("forget", all=True)
    assert deliveries(notes) == []


def test_waiting_jobs_are_counted(notes):
    JobQueue(notes.index).enqueue(Job(JobKind.EMBED, Priority.VECTORS, None, [1, 2]))
    assert got(notes, "workers")["waiting_jobs"] == {"embed": 1}


def test_the_command_opens_a_daemons_page(shop, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", lambda url: opened.append(url) or True)
    monkeypatch.setenv("VECTR_API_KEY", "open/sesame")
    assert "not running" in command(shop.root, "ui", code=1)
    daemon = Daemon(shop.root).wait()
    url = f"http://127.0.0.1:{daemon.port}/ui"
    for flags in ([], ["--no-browser"], ["--pass-key"]):
        assert command(shop.root, "ui", *flags) == f"{url}\n"
    assert opened == [url, f"{url}#key=open%2Fsesame"]
    daemon.call("index", path=".", force=True)
    processes = daemon.call("workers")["processes"]
    assert {"supervisor", "api", "watcher", "worker"} <= {each["role"] for each in processes}
    assert os.getpid() not in {each["pid"] for each in processes}
