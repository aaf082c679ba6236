import os
import re
from pathlib import Path

import pytest
from support.notes import LocalMemory, command, on_disk
from support.processes import Daemon
from vectr import api
from vectr.memory.notes import TIMELINE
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


def test_looking_makes_no_store(notes):
    assert listed(notes) == deliveries(notes) == []
    assert not notes.service.has_memory()


def test_notes_are_filtered_and_paged(shop, notes):
    refund = notes.remember("Refunds are negative.", kind="gotcha", anchors=["shop/billing.py"], tags=["Money"])
    post = notes.remember("Teapots go by post.", provenance="auto")
    wrong = notes.remember("Teapots are square.")
    notes.call("revoke", note_id=wrong, reason="They are round.")
    notes.call("pin", note_id=post)
    assert listed(notes) == [post, refund]
    assert listed(notes, state="all", text="TEAPOTS") == [wrong, post]
    assert listed(notes, state="revoked") == listed(notes, note_id=wrong) == [wrong]
    assert listed(notes, kind="gotcha") == listed(notes, tag="money") == listed(notes, text="billing.py") == [refund]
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
    with notes.service.memory().store.reading() as stored:
        assert "negative" not in str(stored.collection(TIMELINE).find())


def test_a_secret_in_a_command_stays_out_of_the_timeline(notes):
    secret = "ghp_" + "a1B2c3" * 6
    note = notes.remember("Deploy from main.", triggers=[{"event": "pre-run", "command": "deploy*"}])
    assert notes.running(f"deploy {secret}") == [note]
    assert secret not in str(got(notes, "timeline"))


def test_the_timeline_is_bounded(notes, monkeypatch):
    monkeypatch.setattr("vectr.memory.delivery.ledger._KEPT_ENTRIES", 10)
    notes.remember("Write tests.", kind="directive")
    for number in range(25):
        notes.hook("session-start", f"s{number}")
    reply = got(notes, "timeline")
    assert 9 <= reply["total"] <= 10
    assert reply["deliveries"][0]["session"] == "s24"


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
    processes = daemon.call("workers")["processes"]
    assert {"supervisor", "api", "watcher", "worker"} <= {each["role"] for each in processes}
    assert os.getpid() not in {each["pid"] for each in processes}
