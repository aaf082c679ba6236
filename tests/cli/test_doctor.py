import json
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from support.notes import command
from support.processes import VECTR, Daemon, our_processes, vectr
from vectr.cli.doctor import machine
from vectr.memory.location import Repository


@pytest.fixture(autouse=True)
def on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(VECTR).parent}{os.pathsep}{os.environ['PATH']}")


def problems(root, code=0):
    findings = json.loads(command(root, "doctor", "--json", code=code))["findings"]
    assert all(bool(each["fix"]) == (each["level"] != "ok") for each in findings)
    return {each["check"]: each for each in findings if each["level"] != "ok"}


def mend(root, finding):
    subprocess.run(finding["fix"], shell=True, cwd=root, check=True, capture_output=True)


def files_below(folder):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*")}


def test_it_finds_each_fault_and_changes_nothing(shop, local, tmp_path, monkeypatch):
    shop.commit()
    command(shop.root, "init")
    # In a process of its own, so that no connection of ours closes, and removes its journal, meanwhile.
    vectr("remember", "Refunds go through the ledger.", cwd=shop.root)
    local.sync().db.close()
    shop.write("shop/billing.py", "edited = True\n")
    shop.write(".mcp.json", '{"mcpServers": {"vectr": {"url": "http://127.0.0.1:1/mcp"}}}')
    shop.write(".claude/settings.json", "{")
    monkeypatch.setenv("VECTR_ENCRYPT_KEY", "opening this memory would encrypt it")

    before = files_below(tmp_path)
    found = problems(shop.root, code=1)
    assert files_below(tmp_path) == before
    assert found.keys() - {"space"} == {"model", "daemon", "index", "editors", "hooks"}
    assert [check for check, each in found.items() if each["level"] == "failure"] == ["editors", "hooks"]
    assert "shop/billing.py" in found["index"]["message"]

    shop.write(".claude/settings.json", "{}")
    mend(shop.root, found["editors"])
    assert not {"editors", "hooks"} & problems(shop.root).keys()


def test_damaged_or_locked_stores_are_failures(shop, local, monkeypatch):
    local.sync()
    monkeypatch.setenv("VECTR_ENCRYPT_KEY", "right")
    command(shop.root, "remember", "Refunds go through the ledger.")
    monkeypatch.setenv("VECTR_ENCRYPT_KEY", "wrong")
    (local.index.shard(0) / "chunks/meta.json").unlink()
    found = problems(shop.root, code=1)
    assert "Wrong key" in found["memory"]["message"]
    assert "meta.json is missing" in found["index"]["message"]

    store = Repository(shop.root).named_store()
    for part in store.glob("memory.sqlite*"):
        part.unlink()
    (store / "memory.sqlite").write_bytes(b"garbled" * 2000)
    assert problems(shop.root, code=1)["memory"]["fix"].startswith("vectr memory restore")


def test_a_bad_variable_is_named(repo, monkeypatch):
    monkeypatch.setenv("VECTR_WORKERS", "many")
    assert "fix: unset VECTR_WORKERS" in command(repo.root, "doctor", code=1)


def test_the_machines_limits(shop, tmp_path, monkeypatch):
    (tmp_path / "limit").write_text("4\n")
    monkeypatch.setattr(machine, "WATCH_LIMIT", tmp_path / "limit")
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    found = problems(shop.root, code=1)
    assert "max_user_watches" in found["watches"]["fix"]
    assert found["space"]["level"] == "failure"


class Embeddings(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200 if self.headers["Authorization"] == "Bearer right" else 401)
        self.end_headers()
        self.wfile.write(b'{"data": [{"index": 0, "embedding": [1, 2, 3]}]}')

    def log_message(self, *_):
        pass


def test_an_endpoint_is_asked_for_one_vector(repo, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Embeddings) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("VECTR_MEMORY_EMBED_URL", f"http://127.0.0.1:{server.server_port}")
        assert "HTTP 401" in problems(repo.root, code=1)["model"]["message"]
        monkeypatch.setenv("VECTR_MEMORY_EMBED_API_KEY", "right")
        assert "embeds memory with default (3 dimensions)" in command(repo.root, "doctor")
        server.shutdown()


@pytest.mark.full
def test_a_running_daemon_and_the_commands_that_mend_it(shop, model):
    daemon = Daemon(shop.root).wait("fully_ready")
    assert problems(shop.root).keys() <= {"space"}

    (watcher,) = our_processes("watcher")
    watcher.suspend()
    shop.write("unseen.py", "unseen = 1\n")
    assert "has not noticed changes to unseen.py" in problems(shop.root)["index"]["message"]
    watcher.resume()

    daemon.stop()
    next(Path(os.environ["VECTR_CACHE_DIR"]).rglob("catalog.sqlite")).write_bytes(b"garbled" * 2000)
    mend(shop.root, problems(shop.root, code=1)["index"])
    daemon.wait("fully_ready")
    assert problems(shop.root).keys() <= {"space"}


@pytest.mark.full
def test_a_checkout_in_team_mode(shop, tmp_path):
    checkout = shutil.copytree(shop.root, tmp_path / "checkout")
    (checkout / "mine.py").write_text("mine = 1\n")
    daemon = Daemon(shop.root).wait()
    vectr("connect", "--url", daemon.url, cwd=checkout)
    assert not {"daemon", "index", "editors", "hooks"} & problems(checkout).keys()
    assert "serves it" in command(checkout, "why", "shop/billing.py")
    assert "does not have it" in command(checkout, "why", "mine.py", code=1)
    daemon.stop()
    assert "does not answer" in problems(checkout, code=1)["team"]["message"]
