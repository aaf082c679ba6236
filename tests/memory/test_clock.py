"""What was stored while the clock was ahead must not outlast the clock's correction."""

import contextlib
import time
from unittest import mock

from vectr.memory.records import ACTIVE, Ordering, Records, save, search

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
    assert [[mend["command"] for mend in arc["mends"]] for arc in notes.call("arcs")["arcs"]] == [
        ["pip install pyyaml"]
    ]


def test_a_record_dated_in_the_future_ages_like_the_next_one(notes):
    records = Records(notes.service.notebook().memory, "dated")
    for days, text in ((300, "pool ahead"), (-200, "pool old"), (-10, "pool new")):
        with clock_moved(days * DAY):
            save(records, [(text, {})])
    found = search(records, records.memory.recall.query("pool"), ACTIVE, 1, Ordering(recency_weight=0.9))
    assert found[0].record.text == "pool new"
