"""An answer says when the index is partial or behind, and why. A failure says its cause."""

import contextlib
import errno
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support.damage import all_say, garble, notices
from support.notes import command
from support.processes import Daemon, eventually, our_processes, vectr
from support.repo import function
from vectr.api.handlers import status as index_operation
from vectr.pipeline import throttle
from vectr.pipeline.errors import VectrError
from vectr.pipeline.index import folder
from vectr.pipeline.index.catalog_pending import PendingWork
from vectr.pipeline.index.catalog_vectors import StoredVectors
from vectr.workers.file_events import FileEvents
from vectr.workers.instance import OUTDATED, Instance, Launch, installation_stamp, is_alive


@pytest.fixture(autouse=True)
def unthrottled(monkeypatch):
    monkeypatch.setattr(throttle, "_LONGEST_PAUSE_SECONDS", 0)


@pytest.fixture
def roles(shop, local):
    """An index at rest, with one idle process each in the place of its watcher and its worker."""
    local.sync()
    with contextlib.ExitStack() as stack:
        processes = {}
        for role in ("watcher", "worker"):
            process = stack.enter_context(psutil.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE))
            stack.callback(lambda process=process: process.poll() is None and process.kill())
            processes[role] = process
        local.index.heartbeat.write_text(str(processes["watcher"].pid))
        local.index.worker_note(processes["worker"].pid).touch()
        yield processes


def test_a_healthy_index_gets_no_notice(shop, model, local, roles):
    assert not any("The index" in notice for notice in notices(local.embed()))
    assert local.call("trace", name="latecomer")["complete"] and local.status()["warnings"] == []


@pytest.mark.parametrize(
    ("role", "harm", "cause"),
    [
        ("watcher", "suspend", ") is suspended"),
        ("watcher", "kill", "watcher is not running"),
        ("worker", "suspend", "workers are suspended"),
        ("worker", "kill", "No indexing worker"),
    ],
)
def test_a_stopped_role_is_named(shop, local, roles, monkeypatch, role, harm, cause):
    monkeypatch.setattr(index_operation, "_FAILING_SECONDS", 0)
    getattr(roles[role], harm)()
    shop.write("new.py", function("latecomer"))
    if role == "worker":
        local.scan()
    eventually(lambda: all_say(local, cause), 5)
    assert cause in local.tool("search", query="latecomer") and cause in local.status()["indexing_error"]
    assert local.call("search", query="latecomer", exact=True)["partial"]
    assert not any(local.call(operation, name="latecomer")["complete"] for operation in ("trace", "impact"))
    refusal = local.http.post("/v1/index", json={})
    assert refusal.status_code == 503 and cause in refusal.text


def test_no_worker_is_missed_while_the_pool_can_start_one(shop, local, roles):
    roles["worker"].kill()
    roles["worker"].wait()
    local.index.record_pool(os.getpid())
    shop.write("new.py", function("latecomer"))
    local.scan()
    assert local.status()["warnings"] == []
    local.index.record_pool(roles["worker"].pid)
    assert all_say(local, "No indexing worker")


def test_a_watcher_that_has_fallen_silent_is_named(local, roles):
    os.utime(local.index.heartbeat, (0, 0))
    assert all_say(local, "does not respond")


def test_a_pending_edit_is_named(shop, local, roles):
    shop.write("new.py", function("latecomer"))
    local.scan()
    assert all_say(local, "1 changed file (new.py)")


@pytest.mark.parametrize("is_open", [True, False])
def test_a_damaged_shard_is_named(shop, local, is_open):
    local.sync()
    if is_open:
        assert local.holding("teapots")
    garble(next(local.index.shard(0).glob("files/*.term")))
    assert all_say(local, "damaged")


def test_a_cached_search_gets_the_notice_too(shop, local, roles):
    local.service.results.is_on = True
    assert local.call("search", query="latecomer", exact=True)["notice"] is None
    os.utime(local.index.heartbeat, (0, 0))
    assert "does not respond" in local.call("search", query="latecomer", exact=True)["notice"]


def test_a_full_disk_is_named(shop, local, monkeypatch):
    local.sync()
    monkeypatch.setattr(folder, "_LEAST_FREE_BYTES", shutil.disk_usage(local.index.path).total - 1)
    monkeypatch.setattr(index_operation, "_FULL_DISK_SECONDS", 0)
    assert all_say(local, "is full")
    refusal = local.http.post("/v1/index", json={})
    assert (refusal.status_code, refusal.json["detail"]["error"]) == (503, "disk_full")


def sqlite_full():
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.executescript("PRAGMA max_page_count = 1; CREATE TABLE too_much (a)")


def no_space():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def module_gone():
    import vectr.pipeline.module_that_was_removed  # noqa: F401


@pytest.mark.parametrize(
    ("failure", "cause"), [(sqlite_full, "is full"), (no_space, "is full"), (module_gone, "vectr restart")]
)
def test_a_failure_of_the_machine_is_a_503_with_its_cause(shop, local, monkeypatch, failure, cause):
    monkeypatch.setattr(PendingWork, "request_scan", lambda _: failure())
    monkeypatch.setattr(StoredVectors, "shards_needing_a_base", lambda _: failure())
    for reply in (local.http.post("/v1/index", json={}), local.http.get("/v1/status")):
        assert reply.status_code == 503 and cause in reply.json["detail"]["detail"]
    assert cause in local.tool("status")


def test_an_instance_of_another_installation_says_to_restart(shop, local, monkeypatch):
    instance = Instance(Launch([str(shop.root)]), os.getpid(), psutil.Process().cmdline())
    instance.installation = installation_stamp()
    instance.save()
    with monkeypatch.context() as patch:
        patch.setattr(PendingWork, "request_scan", lambda: "its arguments have changed")
        assert local.http.post("/v1/index", json={}).status_code == 500
        assert OUTDATED not in command(shop.root, "search", "teapots", code=1)

        instance.installation = ""  # As the first release wrote it.
        instance.save()
        refusal = local.http.post("/v1/index", json={})
    assert refusal.status_code == 503 and OUTDATED in refusal.text
    assert OUTDATED in local.status()["warnings"]
    assert command(shop.root, "search", "teapots", code=1).count(OUTDATED) == 1


@pytest.mark.full
def test_a_package_that_is_replaced_under_a_daemon(shop, tmp_path):
    package = tmp_path / "site" / "vectr"
    for name in ("api", "cli", "memory", "pipeline", "workers"):
        shutil.copytree(Path(__file__).parents[2] / name, package / name)
    (package / "__init__.py").touch()
    environment = {"PYTHONPATH": str(package.parent)}
    daemon = Daemon(shop.root, env=environment).wait()
    assert "restart" not in vectr("status", "--path", shop.root, env=environment).stderr
    (package / "pipeline/graph/overview.py").write_text("")
    with pytest.raises(VectrError, match="vectr restart"):
        daemon.call("map")
    assert OUTDATED in vectr("status", "--path", shop.root, env=environment).stderr
    assert OUTDATED in vectr("start", shop.root, env=environment).stderr
    vectr("restart", shop.root, env=environment)
    assert daemon.wait().status()["warnings"] == []


@pytest.mark.full
@pytest.mark.parametrize("role", ["watcher", "worker"])
def test_a_daemon_with_a_suspended_role_says_so_until_it_is_resumed(shop, role):
    daemon = Daemon(shop.root).wait()
    eventually(lambda: daemon.holding("teapots") and not daemon.status()["references_pending"])
    for process in our_processes(role):
        process.suspend()
    shop.write("new.py", function("latecomer"))
    eventually(lambda: all_say(daemon, "suspended"), 5)
    assert "suspended" in vectr("locate", "latecomer", cwd=shop.root, code=1).stdout
    for process in our_processes(role):
        process.resume()
    daemon.sees("latecomer", "new.py")
    eventually(lambda: "The index" not in daemon.call("locate", name="nothing")["formatted"], 5)


def test_a_failing_git_does_not_stop_the_watching(shop, local):
    shop.commit()
    shop.write(".git/config", "[not closed\n")
    events = FileEvents(local.workspace)
    try:
        assert events.watch([]) and "bad config" in events.git_failure
        shop.write("new.py", "marmot")
        assert events.paths_waiting.wait(20)
    finally:
        events.failure = "the test is over"
        events.watch([])


STUCK_CHILD = """
import re, sys
from vectr.workers import processes
if sys.argv[1] == "guard":
    processes.system.request_parent_death_signal = lambda: False
processes.exit_with_parent()
print(flush=True)
re.match("(a+)+b", "a" * 100)
"""
PARENT = "import subprocess, sys; subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE).wait()"


@pytest.mark.parametrize("way", ["the platform's own", "guard"])
def test_a_child_that_holds_the_gil_ends_with_its_parent(way):
    child_command = [sys.executable, "-P", "-c", STUCK_CHILD, way]
    with psutil.Popen([sys.executable, "-c", PARENT, *child_command], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        family = parent.children(recursive=True)
        try:
            spent = family[0].cpu_times().user
            eventually(lambda: family[0].cpu_times().user > spent + 0.03)
            parent.kill()
            eventually(lambda: not any(map(is_alive, family)), 10)
        finally:
            for process in filter(is_alive, family):
                process.kill()
