"""What was stored while the clock was ahead does not stay the latest."""

import time
from unittest import mock

from vectr.memory.store import files


def test_the_latest_task_and_episode_are_those_saved_last(notes):
    def work(name):
        notes.remember(f"Task {name}", kind="task")
        notes.call("episode", tool="bash", command=name)

    work("first")
    with mock.patch("time.time", return_value=time.time() + 86_400):
        work("ahead")
    assert "Task ahead" in notes.tool("resume")
    work("last")
    assert "Task last" in notes.tool("resume")
    assert [each["cmd_raw"] for each in notes.call("episodes")["episodes"]] == ["last", "ahead", "first"]


def test_a_new_backup_outlives_those_dated_in_the_future(notes):
    store = notes.service.notebook().memory.store
    with store.exclusive() as db:
        for day in range(1, 7):
            with mock.patch("time.time_ns", return_value=time.time_ns() + day * 86_400 * 10**9):
                files.back_up(db, store.folder, "ahead")
        newest = files.back_up(db, store.folder, "now")
    assert files.automatic_backups(store.folder)[-1] == newest
