"""What the system module promises, held against the system that runs the test."""

import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock
from support.notes import LocalMemory
from support.processes import vectr_in_process
from vectr.cli import bare_client
from vectr.memory.location import Repository
from vectr.pipeline import database, system
from vectr.pipeline.embedding import VectorCache
from vectr.pipeline.state import StateFolder, cache_root, data_root, remove_cache_folder, write_atomically


def run_python(script):
    with system.start_python([sys.executable, "-P", "-c", script], stdout=subprocess.PIPE) as child:
        return child, child.stdout.read().decode()


def test_a_child_has_the_pid_that_its_parent_knows_and_the_same_packages():
    child, printed = run_python("import os, sys, vectr.cli; print(os.getpid(), sys.prefix, end='')")
    assert printed == f"{child.pid} {sys.prefix}"


def test_a_crash_is_a_fault_and_a_kill_is_none():
    crashed, _ = run_python("import faulthandler; faulthandler._sigsegv()")
    assert system.is_fault(crashed.returncode)
    with system.start_python([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as killed:
        assert not system.is_surely_dead(killed.pid)
        killed.kill()
    assert system.is_surely_dead(killed.pid)
    assert not system.is_fault(killed.returncode)


@pytest.mark.full
def test_a_hang_that_holds_the_gil_ends_as_a_fault():
    script = "import re; from vectr.pipeline import system; system.limit_cpu_time(1); re.match('(a+)+b', 'a' * 100)"
    assert system.is_fault(run_python(script)[0].returncode)


@pytest.mark.full
def test_a_lifted_limit_ends_nothing():
    script = """
import time
from vectr.pipeline import database, system
system.limit_cpu_time(1)
system.limit_cpu_time(0)
while time.process_time() < 2.5:
    pass
"""
    assert run_python(script)[0].returncode == 0


def test_a_log_that_was_emptied_stays_short(tmp_path):
    script = """
import os, sys
from vectr.pipeline import database, system
os.write(2, b"long " * 1000)
os.truncate(sys.argv[1], 0)
system.follow_emptied_log()
os.write(2, b"short")
"""
    log = tmp_path / "vectr.log"
    with log.open("ab") as file:
        system.start_python([sys.executable, "-P", "-c", script, str(log)], stderr=file).wait()
    assert log.read_bytes() == b"short"


def test_an_edit_is_published_though_someone_is_reading_the_shards_files(repo, local):
    repo.write("animal.py", "ocelot = 1\n")
    local.sync()
    repo.write("animal.py", "marmot = 22\n")
    local.scan()
    readers = [file.open("rb") for file in local.workspace.state.path.rglob(".managed.json")]
    assert readers
    threading.Timer(1.5, lambda: [reader.close() for reader in readers]).start()
    local.publish()
    assert (local.holding("marmot"), local.holding("ocelot")) == (["animal.py"], [])


def test_a_file_is_replaced_though_someone_is_reading_it(tmp_path):
    record = tmp_path / "instance.json"
    record.write_bytes(b"old")
    threading.Timer(0.2, record.open("rb").close).start()
    write_atomically(record, b"new")
    assert record.read_bytes() == b"new"


def test_a_first_note_is_saved_though_someone_is_looking_into_the_new_store(repo):
    notes = LocalMemory(repo.root)
    new_store = Repository(repo.root).claim_store() / "memory.sqlite"
    new_store.touch()
    threading.Timer(1.5, new_store.open("rb").close).start()
    assert "in cents" in notes.shown(notes.remember("Prices are in cents."))


def test_a_database_keeps_its_identity_while_it_is_used(tmp_path):
    path = tmp_path / "used.sqlite"
    database.create(path, "CREATE TABLE numbers (number)")
    with closing(database.connect(path)) as db, closing(database.connect(path)) as other:
        db.execute("SELECT * FROM numbers").fetchall()
        before = database.identity(path)
        other.executemany("INSERT INTO numbers VALUES (?)", [(number,) for number in range(20)])
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        assert len(before) == 3 and database.identity(path) == before


def test_a_damaged_vector_cache_starts_afresh():
    with closing(VectorCache("model")) as cache:
        path = cache.path
    path.write_bytes(b"garbled" * 2000)
    with closing(VectorCache("model")) as cache:
        assert cache.was_renewed and cache.get([b"hash"]) == {}


def test_a_folder_is_removed_with_the_lock_that_guards_it():
    state = StateFolder("key").create()
    (state.path / "index").mkdir()
    (state.path / "index" / "catalog").touch()
    with FileLock(state.path / "owner.lock") as held:
        remove_cache_folder(state.path, held)
    assert not state.path.exists()


@pytest.fixture
def default_folders(tmp_path, monkeypatch):
    monkeypatch.delenv("VECTR_CACHE_DIR")
    monkeypatch.delenv("VECTR_DB_DIR")
    # The second is for platformdirs, which asks Windows itself.
    for name in ("LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    assert data_root().is_relative_to(tmp_path)
    yield
    monkeypatch.setenv("VECTR_CACHE_DIR", str(tmp_path / "cache"))


def test_the_cache_and_the_memory_lie_apart_and_hooks_find_both(default_folders):
    assert not cache_root().is_relative_to(data_root()) and not data_root().is_relative_to(cache_root())
    assert Path(bare_client.workspaces_folder()) == StateFolder("key").path.parent
    assert Path(bare_client.connections_folder()).parent == data_root()


@pytest.mark.skipif(not system.cache_move(), reason="Only on Windows has the cache moved.")
def test_a_cache_in_the_memorys_folder_is_moved_out_and_the_memory_stays(default_folders, repo, monkeypatch):
    with monkeypatch.context() as as_before:
        as_before.setenv("VECTR_CACHE_DIR", str(data_root().parent))
        vectr_in_process("remember", "Teapots ship on Mondays.", cwd=repo.root)
        (StateFolder.of(repo.root).create().path / "port").write_text("8800")
        (cache_root() / "models" / "downloaded").mkdir(parents=True)
    stores = sorted(data_root().glob("repositories/*/memory.sqlite"))
    assert cache_root() == data_root()  # Where a daemon that still runs is found.

    vectr_in_process("cache", "prune", "--max-size", "0")

    assert cache_root() != data_root() and not (data_root() / "workspaces").exists()
    assert (StateFolder.of(repo.root).path / "port").read_text() == "8800"
    assert (cache_root() / "models" / "downloaded").exists()
    assert stores and sorted(data_root().glob("repositories/*/memory.sqlite")) == stores
    assert "Mondays" in vectr_in_process("recall", "teapots", cwd=repo.root).stdout
