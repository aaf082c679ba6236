"""The store's durability, formats, backups, encryption and erasure, as a user meets them."""

import gzip
import os
import resource
import sqlite3
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import keyring
import pytest
from support.notes import LocalMemory, command, on_disk
from support.processes import VECTR, Daemon, eventually, our_processes
from vectr.memory.recall import count_pending_vectors, fill_vectors
from vectr.memory.store import migrations


def store_of(notes):
    return notes.service.memory().store


def test_acknowledged_notes_outlive_kills_among_many_writers(repo):
    direct = LocalMemory(repo.root)
    daemon = Daemon(repo.root, "--memory-only", "--no-ide-config")

    def write(number):
        text = f"Note number {number}"
        return (direct.remember(text) if number % 2 else daemon.call("remember", content=text)["note_id"]), text

    with ThreadPoolExecutor(8) as writers:
        acknowledged = dict(writers.map(write, range(80)))
    for process in our_processes():
        process.kill()
    assert len(acknowledged) == 80
    assert {number: note.content for number, note in LocalMemory(repo.root).stored().items()} == acknowledged


def test_a_write_that_finds_no_room_says_so_and_loses_nothing(notes, repo):
    notes.remember("Kept")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    done = subprocess.run(
        [VECTR, "remember", "-", "--allow-sensitive"],
        input="x" + "." * 500_000,
        cwd=repo.root,
        text=True,
        capture_output=True,
        preexec_fn=limit,
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: Nothing was saved")
    assert notes.remember("Next") == 2
    assert notes.recalled() == [2, 1]


def test_a_newer_database_is_refused_untouched(notes, repo):
    notes.remember("Kept")
    store = store_of(notes)
    store.close()
    with closing(sqlite3.connect(store.path)) as db:
        db.execute("PRAGMA user_version = 99")
    before = store.path.read_bytes()
    assert "newer Vectr" in command(repo.root, "remember", "More", code=1)
    assert store.path.read_bytes() == before


def test_a_migration_backs_up_first_and_one_that_fails_changes_nothing(notes, repo, monkeypatch):
    notes.remember("Kept")

    def failing(db):
        db.execute("DELETE FROM items")
        db.execute("not sql")

    migrations.MIGRATIONS.append(failing)
    try:
        assert "could not be opened" in command(repo.root, "recall", code=1)
        migrations.MIGRATIONS[-1] = lambda db: db.execute("CREATE TABLE later (x)")
        assert "Kept" in command(repo.root, "recall")
        backup = max((store_of(notes).folder / "backups").iterdir())
        with closing(sqlite3.connect(backup)) as db:
            assert db.execute("SELECT count(*), (SELECT * FROM pragma_user_version) FROM items").fetchone() == (1, 1)
    finally:
        migrations.MIGRATIONS.pop()


def test_the_first_format_opens(repo):
    """The sample is a store as the first release wrote it."""
    folder = LocalMemory(repo.root).service.repository.claim_store()
    (folder / "memory.sqlite").write_bytes(gzip.decompress(Path(__file__).with_name("format-1.sqlite.gz").read_bytes()))
    notes = LocalMemory(repo.root)
    assert notes.recalled("parseHTTPHeader") == [1]
    assert "revoked by human: A load test" in notes.shown(2)
    assert notes.remember("Next") == 4


def test_a_damaged_store_is_left_alone_until_it_is_restored(notes, repo, tmp_path):
    notes.remember("Kept")
    command(repo.root, "memory", "backup", tmp_path / "copy")
    store = store_of(notes)
    store.close()
    for part in store.folder.glob("memory.sqlite*"):
        part.unlink()
    store.path.write_text("garbage" * 999)
    assert "vectr memory restore" in command(repo.root, "recall", code=1)
    assert store.path.read_text().startswith("garbage")
    command(repo.root, "memory", "restore", tmp_path / "copy")
    assert "Kept" in command(repo.root, "recall")


def test_backup_and_restore_keep_everything_and_reuse_no_id(notes, shop, tmp_path):
    notes.sync().remember("Before", anchors=["shop/auth.py"], pin=True)
    notes.tool("map_save", summary="Teapots")
    before = notes.stored()
    command(shop.root, "memory", "backup", tmp_path / "copy")
    assert "exists" in command(shop.root, "memory", "backup", tmp_path / "copy", code=1)
    assert "is not a backup" in command(shop.root, "memory", "restore", "README.md", code=1)
    notes.remember("After")
    notes.tool("map_save", summary="Kettles", overwrite=True)
    former = command(shop.root, "memory", "restore", tmp_path / "copy").split()[-1]
    assert notes.stored() == before
    assert "Teapots" in notes.tool("map")
    assert notes.remember("Later") == 3
    command(shop.root, "memory", "restore", former)
    assert notes.recalled("after")[-1] == 2


@pytest.mark.parametrize("forgetting", [{"note_id": 40}, {"all": True}])
def test_forgetting_leaves_no_trace_on_disk(notes, repo, tmp_path, forgetting):
    for number in range(1, 80):
        notes.remember(
            "The zanzibar quokka ritual" if number == 40 else f"Filler {number} " * 30, title=f"Title{number}x"
        )
    notes.call("revoke", note_id=40, reason="xylophonic doubts")
    notes.call("snapshot", label="one")
    command(repo.root, "memory", "backup", tmp_path / "copy")
    command(repo.root, "memory", "restore", tmp_path / "copy")
    with notes.service.notes().reading() as transaction:
        (word,) = transaction.items.term_hashes("quokka")
    traces = [b"zanzibar", b"xylophonic", b"Title40x", word.encode()[3:]]
    assert all(each in on_disk() for each in traces)
    notes.call("forget", **forgetting)
    assert not any(each in on_disk() for each in traces)
    assert notes.remember("Next") == 80


def test_a_key_encrypts_what_is_there_and_then_is_needed(notes, repo, tmp_path, monkeypatch):
    notes.remember("The zanzibar ritual", title="quokka", user_quote="The zanzibar ritual")
    command(repo.root, "memory", "backup", tmp_path / "copy")
    command(repo.root, "memory", "restore", tmp_path / "copy")
    monkeypatch.setenv("VECTR_ENCRYPT_KEY", "right")
    monkeypatch.setenv("VECTR_AUDIT_LOG", os.environ["VECTR_DB_DIR"] + "/audit.log")
    encrypted = LocalMemory(repo.root)
    encrypted.call("revoke", note_id=encrypted.remember("Marmalade matters"), reason="xylophonic doubts")
    encrypted.call("snapshot", label="wombat")
    command(repo.root, "memory", "export")
    encrypted.sync()
    assert not any(word in on_disk().lower() for word in (b"zanzibar", b"quokka", b"marmalad", b"xylophon", b"wombat"))
    assert encrypted.recalled("zanzibar") == [1]
    assert "no key is set" in notes.tool("recall")
    assert "no key is set" in notes.status()["warnings"][0]
    monkeypatch.setenv("VECTR_ENCRYPT_KEY", "wrong")
    assert "Wrong key" in command(repo.root, "remember", "More", code=1)

    monkeypatch.delenv("VECTR_ENCRYPT_KEY")
    monkeypatch.setattr(keyring, "get_password", lambda *name: "right" if name == ("vectr", "encrypt-key") else None)
    assert "quokka" in command(repo.root, "recall")


def test_files_are_the_owners_alone_and_the_audit_log_has_a_line_for_each_event(notes, tmp_path, monkeypatch):
    monkeypatch.setenv("VECTR_AUDIT_LOG", str(log := tmp_path / "logs" / "audit.log"))
    notes.remember("Private words")
    notes.recalled("two\nlines")
    assert [line.split()[1] for line in log.read_text().splitlines()] == ["REMEMBER", "RECALL"]
    assert 'query="two\\nlines"' in log.read_text()
    assert "Private" not in log.read_text()
    ours = [log, *store_of(notes).folder.parents[1].rglob("[!.]*")]
    assert {path.name for path in ours if stat.S_IMODE(path.stat().st_mode) & 0o077} == set()


def test_another_model_embeds_again_and_vectors_can_be_turned_off(notes, repo, model, monkeypatch):
    note = notes.with_model().remember("Always store money as integer cents, never as floats.")
    loaded, store = notes.service.loader.loaded, store_of(notes)
    loaded.fingerprint = "another"
    assert (notes.recalled("integer cents"), notes.recalled("how should prices be represented")) == ([note], [])
    fill_vectors(store, loaded)
    assert notes.recalled("how should prices be represented") == [note]

    monkeypatch.setenv("VECTR_ENCRYPT_DISABLE_NOTE_VECTORS", "1")
    assert "integer cents" in command(repo.root, "recall", "cents")
    with store.reading() as stored:
        assert count_pending_vectors(stored.db, "another") == 1


def test_memory_only_indexes_nothing_and_its_workers_embed_what_was_imported(shop, model):
    shop.write("CLAUDE.md", "# Money\n\nAlways store money as integer cents, never as floats.\n")
    command(shop.root, "memory", "import")
    daemon = Daemon(shop.root, "--memory-only", "--no-ide-config")
    assert daemon.call("recall", query="cents")["note_ids"] == [1]
    eventually(lambda: daemon.call("recall", query="how should prices be represented")["note_ids"] == [1])
    assert "--memory-only" in command(shop.root, "search", "cents", code=1)
    command(shop.root, "restart")
    assert (daemon.status()["mode"], daemon.status()["indexed_files"]) == ("memory-only", 0)
    assert "exclude each other" in command(shop.root, "restart", "--full", "--search-only", code=1)


def test_search_only_keeps_no_memory(notes):
    notes.service.mode = "search-only"
    called = notes.http.post("/mcp/tools/call", json={"name": "vectr_remember", "arguments": {"content": "x"}}).json
    assert (called["isError"], "--search-only" in called["content"][0]["text"]) == (False, True)
    reply = notes.http.post("/v1/recall", json={})
    assert (reply.status_code, reply.json["detail"]["error"]) == (503, "search_only_mode")
    assert notes.hook("session-start") == ""
    assert not Path(os.environ["VECTR_DB_DIR"]).exists()
