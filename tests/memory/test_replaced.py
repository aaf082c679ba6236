"""A store whose files are replaced, damaged or read-only under a process that has them open."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from support.notes import LocalMemory, command
from support.processes import VECTR
from vectr.memory.location import user_store
from vectr.memory.store import Item, Store, StoreError, back_up, restore


def put(store, key):
    with store.writing() as stored:
        stored.collection("things").put(Item(key, key * 50))


def keys(store):
    with store.reading() as stored:
        assert stored.db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return [item.key for item in stored.collection("things").find()]


def copy(*arguments):
    """In another process, since closing a file here would drop SQLite's locks on it."""
    subprocess.run(["cp", "-R", *arguments], check=True)


def swap_folder(store, backup, folder_copy):
    store.folder.rename(store.folder.with_name("former"))
    folder_copy.rename(store.folder)


def delete_folder_and_copy_back(store, backup, folder_copy):
    shutil.rmtree(store.folder)
    copy(folder_copy, store.folder)


def move_backup_over(store, backup, folder_copy):
    backup.replace(store.path)


def copy_backup_over(store, backup, folder_copy):
    copy(backup, store.path)


def copy_backup_over_and_delete_the_log(store, backup, folder_copy):
    copy(backup, store.path)
    for part in store.folder.glob("memory.sqlite-*"):
        part.unlink()


def copy_a_vacuumed_backup_over(store, backup, folder_copy):
    with closing(sqlite3.connect(folder_copy / "memory.sqlite")) as db:
        db.execute("VACUUM INTO ?", (str(vacuumed := backup.with_name("vacuumed")),))
    copy(vacuumed, store.path)


def restore_over_damage(store, backup, folder_copy):
    (garbage := backup.with_name("garbage")).write_text("garbage" * 9_999)
    copy(garbage, store.path)
    with pytest.raises(StoreError, match=r"Nothing was saved.*memory restore"):
        put(store, "refused")
    assert restore(store.folder, backup).read_bytes().startswith(b"garbage")


def restore_with_sqlite(store, backup, folder_copy):
    with closing(sqlite3.connect(backup)) as source, closing(sqlite3.connect(store.path)) as target:
        source.backup(target)
    assert keys(Store(store.folder)) == ["before"]


@pytest.mark.parametrize(
    "replace",
    [
        swap_folder,
        delete_folder_and_copy_back,
        move_backup_over,
        copy_backup_over,
        copy_backup_over_and_delete_the_log,
        copy_a_vacuumed_backup_over,
        restore_over_damage,
        restore_with_sqlite,
    ],
)
def test_a_write_goes_to_the_file_that_is_now_at_the_path(tmp_path, replace):
    store = Store(user_store())
    put(store, "before")
    back_up(store, tmp_path / "backup")
    copy(store.folder, tmp_path / "folder")
    put(store, "rolled back")
    replace(store, tmp_path / "backup", tmp_path / "folder")
    put(store, "after")
    assert keys(store) == keys(Store(store.folder)) == ["before", "after"]
    store.close()
    assert keys(Store(store.folder)) == ["before", "after"]


@pytest.mark.full
@pytest.mark.parametrize("replace", [move_backup_over, copy_backup_over])
def test_a_new_process_does_not_apply_the_former_files_log(notes, repo, tmp_path, replace):
    notes.remember("Before")
    command(repo.root, "memory", "backup", tmp_path / "backup")
    notes.remember("Rolled back")
    replace(notes.service.memory().store, tmp_path / "backup", None)
    subprocess.run([VECTR, "remember", "From the shell"], cwd=repo.root, check=True, capture_output=True)
    notes.remember("After")
    assert [note.content for note in notes.stored().values()] == ["Before", "From the shell", "After"]


def test_what_is_only_in_the_log_outlives_a_touch_a_copy_of_the_same_file_and_the_logs_deletion(tmp_path):
    store = Store(user_store())
    put(store, "a")
    os.utime(store.path)
    put(store, "b")
    copy(store.path, tmp_path / "same")
    (tmp_path / "same").replace(store.path)
    put(store, "c")
    for part in store.folder.glob("memory.sqlite-*"):
        part.unlink()
    put(store, "d")
    store.close()
    assert keys(Store(store.folder)) == ["a", "b", "c", "d"]


def test_a_write_during_which_the_folder_is_replaced_is_not_acknowledged(tmp_path):
    store = Store(user_store())
    copy(store.folder, tmp_path / "folder")
    with pytest.raises(StoreError, match="replaced"), store.writing() as stored:
        stored.collection("things").put(Item("lost", ""))
        swap_folder(store, None, tmp_path / "folder")
    put(store, "after")
    assert keys(store) == ["after"]


def test_what_is_kept_in_ram_follows_a_replaced_folder(notes, tmp_path):
    store = notes.service.memory().store
    copy(store.folder, tmp_path / "folder")
    notes.remember("Never use tabs", kind="directive")
    assert "tabs" in notes.injected("session-start", "one")
    swap_folder(store, None, tmp_path / "folder")
    LocalMemory(notes.root).remember("Never use floats", kind="directive")  # The same id, at the same revision.
    assert "floats" in notes.injected("session-start", "two")


READ_ONLY = """
mount --bind -o ro "$VECTR_DB_DIR" "$VECTR_DB_DIR" || exit 77
"$0" recall zanzibar && "$0" memory backup "$1" && "$0" memory backup --user "$1.user" || exit 1
"$0" remember More; "$0" forget 1; "$0" memory restore "$1"; exit 0
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It mounts a folder.")
@pytest.mark.full
@pytest.mark.parametrize("left", ["no log", "a log", "a log with no index"])
def test_a_read_only_data_folder_can_be_read_and_backed_up(notes, repo, tmp_path, left):
    notes.remember("The zanzibar ritual")
    store = notes.service.memory().store
    if left == "no log":
        store.close()
    elif left == "a log with no index":
        store.path.with_name("memory.sqlite-shm").unlink()
    script = ["unshare", "-rm", "sh", "-c", READ_ONLY, VECTR, tmp_path / "backup"]
    if not shutil.which("unshare") or subprocess.run([*script[:2], "true"]).returncode:
        pytest.skip("This machine allows no mount namespace.")
    done = subprocess.run(script, cwd=repo.root, capture_output=True, text=True)
    if done.returncode == 77:
        pytest.skip("This machine allows no mount.")
    assert (done.returncode, "zanzibar ritual" in done.stdout) == (0, True), done.stderr
    refusals = [line.split(": ")[1:3] for line in done.stderr.splitlines() if line.startswith("Error")]
    assert [(outcome, "read-only" in why) for outcome, why in refusals] == [
        ("Nothing was saved", True),
        ("Nothing was saved", True),
        ("Nothing was restored", True),
    ]
    with closing(sqlite3.connect(tmp_path / "backup")) as db:
        assert b"zanzibar" in db.execute("SELECT sealed FROM bodies").fetchone()[0]


def test_a_store_that_may_not_be_written_to_is_read_and_says_so(notes, repo, tmp_path, monkeypatch):
    notes.remember("The zanzibar ritual")
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # Root may write anywhere.
        daemon = LocalMemory(repo.root)
        assert daemon.recalled("zanzibar") == [1]
        command(repo.root, "memory", "backup", tmp_path / "backup")
        assert "Nothing was saved: the data folder is read-only" in command(repo.root, "remember", "More", code=1)
    assert daemon.remember("More") == 2


def test_connections_that_were_left_open_do_not_block_a_backup_copied_over_their_file(tmp_path):
    idle = Store(user_store())
    put(idle, "before")
    back_up(idle, tmp_path / "backup")
    copy_backup_over_and_delete_the_log(idle, tmp_path / "backup", None)
    put(newcomer := Store(idle.folder), "after")
    put(idle, "later")
    assert keys(newcomer) == ["before", "after", "later"]
