"""What was stored while the clock was ahead must not outlast the clock's correction."""

import contextlib
import time
from unittest import mock

import pytest
from vectr.memory.records import Records, compile_filter
from vectr.memory.store import files

DAY = 86_400


@contextlib.contextmanager
def clock_moved(seconds):
    real = time.time
    with mock.patch("time.time", lambda: real() + seconds):
        yield


def ran(notes, command, rc=0):
    notes.call("episode", tool="bash", command=command, session_id="s", rc=rc)


def test_a_cooldown_that_began_in_the_future_holds_nothing_back(notes):
    note = notes.remember("Start the database first", triggers=[{"command": "pytest", "cooldown": 600}])
    notes.remember("Not yet", triggers=[{"command": "pytest", "not_before": time.time() + 2 * DAY}])
    with clock_moved(DAY):
        assert notes.running("pytest", session="ahead") == [note]
    assert notes.running("pytest", session="corrected") == [note]
    assert notes.running("pytest", session="just after") == []


def test_a_failure_dated_in_the_future_joins_no_arc(notes):
    with clock_moved(DAY):
        ran(notes, "make test", 2)
        ran(notes, "pip install pyyaml")
    ran(notes, "make test")
    assert notes.call("arcs")["arcs"] == []


def test_a_success_dated_in_the_future_ends_no_arc_early(notes):
    with clock_moved(DAY):
        ran(notes, "make test")
    ran(notes, "make test", 2)
    ran(notes, "pip install pyyaml")
    ran(notes, "make test")
    (arc,) = notes.call("arcs")["arcs"]
    assert [repair["command"] for repair in arc["mends"]] == ["pip install pyyaml"]


def test_a_record_dated_in_the_future_ages_like_the_next_one(notes):
    records = Records(notes.service.notes().memory, "dated")
    for days, text in ((300, "pool ahead"), (-200, "pool old"), (-10, "pool new")):
        with clock_moved(days * DAY):
            records.save([(text, {})])
    found = records.search("pool", compile_filter({}, active_only=True), 1, recency_weight=0.9).hits
    assert found[0].record.text == "pool new"


@pytest.mark.parametrize(("query", "sort_by"), [("", "relevance"), ("", "priority"), ("pool", "recency")])
def test_a_note_dated_in_the_future_keeps_its_place(notes, query, sort_by):
    notes.remember("The pool is small")
    with clock_moved(300 * DAY):
        notes.remember("The pool is shared")
    notes.remember("The pool is lazy")
    assert notes.recalled(query, sort_by=sort_by) == [3, 2, 1]


def test_the_latest_task_and_episode_are_those_saved_last(notes):
    def work(name):
        notes.remember(f"Task {name}", kind="task")
        notes.call("episode", tool="bash", command=name)

    work("first")
    with clock_moved(DAY):
        work("ahead")
    assert "Task ahead" in notes.tool("resume")
    work("last")
    assert "Task last" in notes.tool("resume")
    assert [each["cmd_raw"] for each in notes.call("episodes")["episodes"]] == ["last", "ahead", "first"]


def test_a_new_backup_outlives_those_dated_in_the_future(notes):
    store = notes.service.notes().memory.store
    with store.exclusive() as db:
        for day in range(1, 7):
            with mock.patch("time.time_ns", return_value=time.time_ns() + day * DAY * 10**9):
                files.back_up_automatically(db, store.folder, "ahead")
        newest = files.back_up_automatically(db, store.folder, "now")
    assert files.automatic_backups(store.folder)[-1] == newest
