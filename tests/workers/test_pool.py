"""Workers run only while there is work, whether they are forks or new processes."""

import os
import subprocess
import sys

import pytest
from support.notes import LocalMemory
from support.processes import VECTR, Daemon, customized, eventually, our_processes
from support.repo import function
from vectr.pipeline import system
from vectr.pipeline.state import StateFolder
from vectr.workers import Instance, processes


@pytest.mark.parametrize("forks", [system.CAN_FORK, pytest.param(False, marks=pytest.mark.full)])
def test_an_idle_daemon_has_no_worker_and_an_edit_brings_one_back(shop, tmp_path, two_workers, forks):
    impatient = customized(
        tmp_path,
        f"""
        from vectr.pipeline import system
        system.CAN_FORK = {forks}
        from vectr.workers import processes
        processes.STANDBY_SECONDS = 0
        from vectr.workers import worker
        worker._IDLE_SECONDS = 2
        """,
    )
    daemon = Daemon(shop.root, env=impatient).wait()
    eventually(lambda: not our_processes("worker"))
    assert daemon.status()["warnings"] == []

    shop.write("new.py", function("latecomer"))
    worker = eventually(lambda: our_processes("worker"))[0]
    assert " ".join(worker.cmdline()).rstrip().endswith(f"run worker --supervised --path={shop.root}")
    daemon.sees("latecomer", "new.py")
    assert daemon.status()["warnings"] == []

    eventually(lambda: not our_processes("worker") and not daemon.status()["references_pending"])
    daemon.stop()
    assert Daemon(shop.root).wait().holding("latecomer") == ["new.py"]
    assert not our_processes("worker")


@pytest.mark.full
@pytest.mark.skipif(not system.CAN_FORK, reason="Only a fork is replaced at so little memory.")
def test_a_worker_keeps_the_model_from_one_note_to_the_next(repo, model, tmp_path):
    patient = customized(tmp_path, "from vectr.workers import worker; worker._IDLE_SECONDS = 600")
    notes = LocalMemory(repo.root)
    Daemon(repo.root, "--memory-only", env=patient)
    workers = []
    for content in ("The cart is priced in cents.", "Refunds are made by the night job."):
        notes.remember(content)
        eventually(lambda: not notes.service.notes().memory.pending_vectors("notes"))
        workers.append(our_processes("worker"))
    assert workers[0] == workers[1] != []


def test_no_child_holds_the_workspaces_lock(shop, daemon):
    held = {os.path.basename(file.path) for process in our_processes("api") for file in process.open_files()}
    assert "catalog.sqlite" in held and "owner.lock" not in held


@pytest.mark.full
def test_a_backlog_gets_the_whole_pool_at_a_low_priority(repo, two_workers):
    for number in range(3000):
        repo.write(f"pkg{number % 9}/m{number}.py", "".join(function(f"f{number}_{n}") for n in range(10)))
    Daemon(repo.root)
    eventually(lambda: [worker.nice() >= 10 for worker in our_processes("worker")] == [True, True])


@pytest.mark.full
def test_workers_that_cannot_start_are_reported(shop, tmp_path):
    broken = customized(tmp_path, "from vectr.workers import worker; del worker._JobRunner")
    daemon = Daemon(shop.root, env=broken)
    eventually(lambda: "No indexing worker" in (daemon.status()["indexing_error"] or ""))
    assert "_JobRunner" in StateFolder.of(shop.root).log.read_text()


@pytest.mark.full
def test_the_children_of_a_short_command_are_known_by_their_roles(shop):
    with subprocess.Popen([sys.executable, VECTR, "run", "all"], cwd=shop.root) as server:
        try:
            eventually(lambda: Instance.find(StateFolder.of(shop.root)))
            daemon = Daemon(shop.root).wait()
            roles = {each["role"] for each in daemon.call("workers")["processes"]}
            assert {"api", "watcher", "worker"} <= roles
        finally:
            server.terminate()
    eventually(lambda: not our_processes())


def test_a_large_machine_gets_a_large_pool(monkeypatch):
    monkeypatch.delenv("VECTR_WORKERS")
    monkeypatch.setattr(system, "usable_cores", lambda: 33)
    monkeypatch.setattr(processes, "_MEMORY_PER_WORKER", 1)
    assert processes.pool_size() == 32
