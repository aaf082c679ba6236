import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from support.notes import command
from support.processes import VECTR, Daemon, eventually, our_processes, vectr
from support.repo import Repo, function
from vectr.pipeline.state import StateFolder
from vectr.workers import Instance, Launch, is_free, listen_and_keep
from vectr.workers.processes import role_command

# An entry with a header of the user's keeps its URL, which must follow the port.
ENTRY_WITH_URL = '{"mcpServers": {"vectr": {"url": "http://localhost:1/mcp", "headers": {"X-Vectr-Client": "me"}}}}'


def configured_url(repo):
    return json.loads((repo.root / ".mcp.json").read_text())["mcpServers"]["vectr"]["url"]


def test_many_starts_at_once_make_one_daemon_and_stop_leaves_nothing(shop, two_workers):
    def start_from_a_subfolder(_):
        return json.loads(vectr("start", "--json", cwd=shop.root / "shop").stdout)

    shop.commit()
    with ThreadPoolExecutor(5) as pool:
        facts = list(pool.map(start_from_a_subfolder, range(5)))
    assert {each["workspace"] for each in facts} == {str(shop.root)}
    assert len({(each["pid"], each["port"]) for each in facts}) == 1
    assert sorted(each["status"] for each in facts) == ["already_running"] * 4 + ["ready"]
    assert [len(our_processes(role)) for role in ("supervisor", "api", "watcher")] == [1, 1, 1]
    assert {each.laddr.ip for each in our_processes("api")[0].net_connections()} == {"127.0.0.1"}
    command(shop.root, "stop")
    assert not our_processes()
    assert "not running" in command(shop.root, "stop")


@pytest.mark.full
@pytest.mark.parametrize("role", ["worker", "watcher", "api"])
def test_a_killed_role_is_replaced_and_no_file_is_left_unindexed(repo, role):
    for number in range(1500):
        repo.write(f"pkg{number % 9}/m{number}.py", "".join(function(f"f{number}_{n}") for n in range(10)))
    daemon = Daemon(repo.root).wait("watcher_pending_files")
    for process in our_processes(role):
        process.kill()
    repo.write("late.py", function("latecomer"))
    daemon.sees("latecomer", "late.py")
    status = daemon.wait().status()
    assert (status["indexed_files"], status["symbol_count"], status["warnings"]) == (1501, 15_001, [])


def test_a_killed_supervisor_takes_its_children_and_the_next_start_catches_up(shop):
    shop.write(".mcp.json", ENTRY_WITH_URL)
    first = Daemon(shop.root).wait()
    assert configured_url(shop) == first.url
    os.kill(first.facts["pid"], signal.SIGKILL)
    eventually(lambda: not our_processes() and is_free(first.port))
    shop.write("README.md", "Sells kettles.\n")
    with socket.create_server(("127.0.0.1", first.port)):
        moved = Daemon(shop.root).wait()
    assert moved.port != first.port and configured_url(shop) == moved.url
    assert moved.holding("kettles") == ["README.md"]
    command(shop.root, "stop", "--port", first.port, code=1)
    command(shop.root, "stop", "--all")
    assert not our_processes()


@pytest.mark.full
def test_a_start_after_a_kill_has_the_same_port(shop):
    daemon = Daemon(shop.root).wait()
    os.kill(daemon.facts["pid"], signal.SIGKILL)
    eventually(lambda: not our_processes())
    assert Daemon(shop.root).wait().port == daemon.port


@pytest.mark.parametrize("restarts", [False, pytest.param(True, marks=pytest.mark.full)])
def test_a_recorded_pid_that_belongs_to_another_program_is_never_signalled(shop, restarts):
    launch = Launch([str(shop.root)])
    launch.save()
    with subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        Instance(launch, bystander.pid, role_command("supervisor", shop.root)).save()
        assert Instance.find(launch.workspace.state) is None
        command(shop.root, "stop")
        command(shop.root, "stop", "--all")
        if restarts:
            vectr("restart", shop.root)
        assert bystander.poll() is None
        bystander.communicate(b"\n")


def test_a_workspace_gets_a_port_that_no_other_keeps(shop, tmp_path):
    ours, theirs = (StateFolder.of(root).create() for root in (shop.root, tmp_path / "other"))

    def port_of(state):
        with listen_and_keep(state, None) as listener:
            return listener.getsockname()[1]

    with socket.create_server(("127.0.0.1", int(os.environ["VECTR_PORT"]))) as squatter:
        taken = squatter.getsockname()[1]
        refusal = json.loads(vectr("start", shop.root, "--strict-port", "--json", code=1).stdout)
        assert refusal == {"status": "failed", "error": f"Port {taken} is taken."}
        first, second = port_of(ours), port_of(theirs)
    assert len({taken, first, second}) == 3
    assert port_of(ours) == first
    with socket.create_server(("127.0.0.1", first)):
        assert port_of(ours) not in (first, second)


@pytest.mark.full
def test_each_workspace_keeps_a_port_of_its_own(shop, tmp_path):
    other = Repo(tmp_path / "other")
    with socket.create_server(("127.0.0.1", int(os.environ["VECTR_PORT"]))) as squatter:
        taken = squatter.getsockname()[1]
        refusal = json.loads(vectr("start", shop.root, "--strict-port", "--json", code=1).stdout)
        assert refusal == {"status": "failed", "error": f"Port {taken} is taken."}
        shop.write(".mcp.json", ENTRY_WITH_URL)
        first = Daemon(shop.root)
        assert first.port != taken and configured_url(shop) == first.url
        first.stop()
        second = Daemon(other.root)
        assert second.port not in (taken, first.port)
    assert Daemon(shop.root).port == first.port
    assert json.loads(vectr("restart", shop.root, "--json").stdout)["port"] == first.port
    assert len(json.loads(vectr("status", "--all", "--json").stdout)) == 2

    first.stop()
    with socket.create_server(("127.0.0.1", first.port)):
        moved = Daemon(shop.root)
    assert moved.port not in (first.port, second.port) and configured_url(shop) == moved.url
    vectr("stop", "--port", first.port, code=1)
    vectr("stop", "--all")
    assert not our_processes()


@pytest.mark.full
@pytest.mark.parametrize("in_git", [True, False])
def test_a_subfolder_or_a_link_leads_to_the_same_workspace(shop, tmp_path, in_git):
    if in_git:
        shop.commit()
    (tmp_path / "link").symlink_to(shop.root)
    started = json.loads(vectr("start", "--json", cwd=shop.root / "shop" if in_git else shop.root).stdout)
    assert started["workspace"] == str(shop.root)
    for place in (shop.root / "web", tmp_path / "link", tmp_path / "link" / "shop"):
        assert json.loads(vectr("start", "--json", cwd=place).stdout)["pid"] == started["pid"]
        assert json.loads(vectr("status", "--json", "--path", place).stdout)["pid"] == started["pid"]


def test_a_users_own_modules_shadow_nothing_and_a_proxy_is_bypassed(shop):
    for name in ("json.py", "api/__init__.py", "vectr/__init__.py"):
        shop.write(name, "raise SystemExit('shadowed')\n")
    with socket.create_server(("127.0.0.1", 0)) as silent_proxy:
        proxy = dict.fromkeys(("HTTP_PROXY", "http_proxy"), f"http://127.0.0.1:{silent_proxy.getsockname()[1]}")
        vectr("start", cwd=shop.root, env=proxy)
        eventually(lambda: "teapots" in vectr("search", "teapots", cwd=shop.root, env=proxy).stdout)


def test_the_procfile_runs_the_same_roles_under_honcho(shop):
    honcho = Path(VECTR).with_name("honcho")
    environment = os.environ | {"VECTR_WORKSPACE": str(shop.root), "PATH": f"{honcho.parent}:{os.environ['PATH']}"}
    with subprocess.Popen([honcho, "start"], cwd=Path(__file__).parents[2], env=environment) as manager:
        try:
            eventually(lambda: our_processes("worker") and (StateFolder.of(shop.root).path / "port").exists())
            daemon = Daemon(shop.root).wait()
            assert daemon.facts["status"] == "already_running" and not our_processes("supervisor")
            shop.write("new.py", function("under_honcho"))
            daemon.sees("under_honcho", "new.py")
        finally:
            manager.terminate()
    eventually(lambda: not our_processes())


@pytest.mark.full
def test_idle_workers_give_the_model_back(shop, model):
    def holding():
        try:
            return any(
                "onnxruntime" in each.path for worker in our_processes("worker") for each in worker.memory_maps()
            )
        except psutil.Error:
            return True

    daemon = Daemon(shop.root).wait("vectors_computed")
    assert holding()
    eventually(lambda: not holding())
    shop.write("new.py", function("after_recycling"))
    daemon.sees("after_recycling", "new.py")
    status = daemon.wait("fully_ready").status()
    assert status["vectors_computed"] == status["vectors_total"]
