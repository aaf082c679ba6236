import ast
import json
import os
import shlex
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest import mock

import pytest
from support.notes import command
from support.processes import Daemon, eventually, our_processes, vectr
from support.repo import Repo
from vectr.cli.arguments import build_parser
from vectr.cli.doctor import machine
from vectr.cli.doctor.examination import Examination
from vectr.memory.location import Repository, user_store
from vectr.pipeline.workspace import Workspace

NATIVE_LIBRARIES = machine._NATIVE


@pytest.fixture(autouse=True)
def few_native_libraries(monkeypatch):
    """Loading them all takes most of a second, in each run of doctor."""
    monkeypatch.setattr(machine, "_NATIVE", ("sqlite3",))


def problems(root, code=0):
    findings = json.loads(command(root, "doctor", "--json", code=code))["findings"]
    assert all(bool(each["fix"]) == (each["level"] != "ok") for each in findings)
    return {each["check"]: each for each in findings if each["level"] != "ok"}


def apply_fix(root, finding):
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
    shop.write(".claude/settings.local.json", "{")
    monkeypatch.setenv("VECTR_ENCRYPT_KEY", "opening this memory would encrypt it")

    before = files_below(tmp_path)
    found = problems(shop.root, code=1)
    assert files_below(tmp_path) == before
    assert found.keys() - {"space"} == {"model", "daemon", "index", "editors", "hooks"}
    assert [check for check, each in found.items() if each["level"] == "failure"] == ["editors", "hooks"]
    assert "shop/billing.py" in found["index"]["message"]

    shop.write(".claude/settings.local.json", "{}")
    apply_fix(shop.root, found["editors"])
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


def damaged_memory(repo):
    command(repo.root, "remember", "Refunds go through the ledger.")
    command(repo.root, "memory", "backup", repo.root.parent / "BACKUP")
    for part in Repository(repo.root).named_store().glob("memory.sqlite*"):
        part.unlink()
    (Repository(repo.root).named_store() / "memory.sqlite").write_bytes(b"garbled" * 2000)


def missing_memory(repo):
    damaged_memory(repo)
    (Repository(repo.root).named_store() / "memory.sqlite").unlink()


def damaged_user_memory(repo):
    vectr("records", "count")
    vectr("memory", "backup", "--user", repo.root.parent / "BACKUP", cwd=repo.root)
    for part in user_store().glob("memory.sqlite*"):
        part.unlink()
    (user_store() / "memory.sqlite").write_bytes(b"garbled" * 2000)


def linked(name):
    def link(repo):
        subprocess.run(["rm", "-rf", repo.root / name], check=True)
        (repo.root / name).parent.mkdir(exist_ok=True)
        (repo.root / name).symlink_to(repo.root.parent / "home")

    return link


def written(name, text):
    return lambda repo: repo.write(name, text)


def hook_that_cannot_run(repo):
    command(repo.root, "init", "--hooks")
    (repo.root / ".git/hooks/post-commit").chmod(0o644)


def damaged_index(repo):
    vectr("index", cwd=repo.root)
    eventually(lambda: not our_processes())
    next(Path(os.environ["VECTR_CACHE_DIR"]).rglob("catalog.sqlite")).write_bytes(b"garbled" * 2000)


def outdated_index(repo):
    vectr("index", cwd=repo.root)
    eventually(lambda: not our_processes())
    repo.write("new.py", "new = 1\n")


FAULTS = {
    "damaged memory": ("memory", damaged_memory),
    "missing memory": ("memory", missing_memory),
    "damaged user memory": ("memory", damaged_user_memory),
    "no daemon": ("daemon", lambda repo: None),
    "no index": ("index", lambda repo: None),
    "damaged index": ("index", damaged_index),
    "outdated index": ("index", outdated_index),
    "bad ignore rule": ("index", written(".vectrignore", "re:(\n")),
    "no entry": ("editors", written(".mcp.json", "{}")),
    "another port": ("editors", written(".mcp.json", '{"mcpServers": {"vectr": {"url": "http://localhost:1/mcp"}}}')),
    "malformed config": ("editors", written(".mcp.json", "{")),
    "linked config": ("editors", linked(".mcp.json")),
    "linked style": ("editors", linked(".vectr/style")),
    "no hooks": ("hooks", written(".claude/settings.local.json", "{}")),
    "linked hooks": ("hooks", linked(".claude")),
    "hook that cannot run": ("hooks", hook_that_cannot_run),
}


@pytest.mark.parametrize(
    "fault", [pytest.param(name, marks=[] if name == "damaged memory" else [pytest.mark.full]) for name in FAULTS]
)
def test_each_fix_runs_from_another_folder_and_repairs_its_fault(fault, tmp_path, monkeypatch):
    repo, (check, cause) = Repo(tmp_path / "it's a project"), FAULTS[fault]
    repo.write("app.py", "x = 1\n")
    repo.commit()
    command(repo.root, "init")
    cause(repo)
    monkeypatch.setenv("EDITOR", "truncate -s 0")

    def findings():
        printed = command(tmp_path, "doctor", repo.root, "--json", code=mock.ANY)
        return [each for each in json.loads(printed)["findings"] if each["check"] == check and each["fix"]]

    apply_fix(tmp_path, first := findings()[0])
    eventually(lambda: first["message"] not in [each["message"] for each in findings()])


def test_every_command_of_ours_in_a_fix_parses(tmp_path):
    """Some fixes need root, or a server. This reaches those too, from the source."""
    exam = mock.Mock(workspace=Workspace([tmp_path]))
    lines = []
    for file in Path(machine.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "exam.command":
                words = [each.value if isinstance(each, ast.Constant) else None for each in node.args]
                filler = {"--url": "http://team", "--editor": "claude"}
                words = [word or filler[words[at - 1]] for at, word in enumerate(words)]
                lines.append(Examination.command(exam, *words))
    assert len(lines) > 10
    parser = build_parser()
    for line in lines:
        assert parser.parse_args(shlex.split(line)[1:]).workspace == tmp_path, line


def test_the_native_libraries_are_loaded(repo, monkeypatch):
    monkeypatch.setattr(machine, "_NATIVE", (*NATIVE_LIBRARIES, "one_that_is_missing"))
    assert "No module named 'one_that_is_missing'" in problems(repo.root, code=1)["install"]["message"]


def test_a_bad_variable_is_named(repo, monkeypatch):
    monkeypatch.setenv("VECTR_WORKERS", "many")
    assert "fix: unset VECTR_WORKERS" in command(repo.root, "doctor", code=1)


def test_the_variables_of_every_part_are_checked_by_a_fresh_process(repo):
    """Each is declared beside its use, in a module that the command might never load."""
    names = ["VM_DEDUPE_THRESHOLD", "ZVEC_MCP_CHUNK_SIZE", "VECTR_EVICT_THRESHOLD", "VECTR_PROACTIVE_CACHE_TTL"]
    printed = vectr("doctor", cwd=repo.root, env=dict.fromkeys(names, "many"), code=1).stdout
    assert [name for name in names if f"fix: unset {name}\n" not in printed] == []
    assert (
        "VM_DEDUPE_THRESHOLD=many" in vectr("start", cwd=repo.root, env={"VM_DEDUPE_THRESHOLD": "many"}, code=1).stderr
    )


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
def test_a_running_daemon_and_the_commands_that_repair_it(shop, model):
    daemon = Daemon(shop.root).wait("fully_ready")
    assert problems(shop.root).keys() <= {"space"}

    (watcher,) = our_processes("watcher")
    watcher.suspend()
    shop.write("unseen.py", "unseen = 1\n")
    found = problems(shop.root, code=1)
    assert found["daemon"]["level"] == "failure" and "watcher" in found["daemon"]["message"]
    assert "has not noticed changes to unseen.py" in found["index"]["message"]
    watcher.resume()

    daemon.stop()
    next(Path(os.environ["VECTR_CACHE_DIR"]).rglob("catalog.sqlite")).write_bytes(b"garbled" * 2000)
    apply_fix(shop.root, problems(shop.root, code=1)["index"])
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


def test_it_names_shared_notes_that_do_not_load_or_travel(shop):
    shop.commit()
    shop.write(".vectr/notes/bad.md", "---\nkind: rule\n---\nText.")
    assert ".vectr/notes/bad.md is not loaded: kind is 'rule'" in problems(shop.root)["shared"]["message"]

    shop.write(".vectr/notes/bad.md", "---\nkind: directive\n---\nText.")
    shop.write(".gitignore", ".vectr/\n")
    finding = problems(shop.root)["shared"]
    assert "Git ignores .vectr/notes/bad.md" in finding["message"]
    apply_fix(shop.root, finding)
    assert "shared" not in problems(shop.root)
