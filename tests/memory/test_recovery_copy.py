"""What an unconfirmed wipe keeps, and for how long."""

import stat
import time
from unittest import mock

import pytest
from support.notes import LocalMemory, command, on_disk
from vectr.memory.notes import expire_recovery_copies, wipe
from vectr.memory.notes.erasure import Wiped
from vectr.memory.store import StoreError

DAY = 86_400


@pytest.fixture
def store(notes):
    return notes.service.memory().store


@pytest.fixture
def set_clock(monkeypatch):
    real = time.time
    return lambda days: monkeypatch.setattr(time, "time", lambda: real() + days * DAY)


def contents(notes):
    return {number: note.content for number, note in notes.stored().items()}


def test_later_wipes_add_to_the_one_copy(notes, store, repo):
    assert wipe(store, keep_copy=True) == Wiped(0, None)
    notes.remember("The zanzibar ritual", pin=True)
    first = notes.stored()[1]
    deleted, copy, _ = wipe(store, keep_copy=True)
    assert (deleted, contents(notes), copy.is_absolute(), stat.S_IMODE(copy.stat().st_mode)) == (1, {}, True, 0o600)
    assert wipe(store, keep_copy=True) == Wiped(0, copy)
    notes.remember("The quokka dance")
    assert wipe(store, keep_copy=True) == Wiped(1, copy)
    command(repo.root, "memory", "restore", copy)
    assert contents(notes) == {1: "The zanzibar ritual", 2: "The quokka dance"}
    assert (notes.stored()[1], notes.recalled("quokka")[-1]) == (first, 2)
    assert wipe(store, keep_copy=True) == Wiped(2, copy)
    assert wipe(store) == Wiped(0, None)
    assert b"zanzibar" not in on_disk()


def test_spared_notes_stay_and_forgetting_reaches_the_copy(notes, store, repo):
    for text in ("The zanzibar ritual", "The quokka dance"):
        notes.remember(text)
    notes.call("promote", note_id=notes.remember("The wombat rule"), to="human")
    deleted, copy, _ = wipe(store, "agent", keep_copy=True)
    assert (deleted, list(contents(notes))) == (2, [3])
    assert [notes.service.notes().forget(each, "human") for each in (1, 3, 9)] == [True, True, False]
    assert b"zanzibar" not in on_disk() and b"wombat" not in on_disk()
    command(repo.root, "memory", "restore", copy)
    assert contents(notes) == {2: "The quokka dance"}


def test_each_wipe_is_kept_for_a_week(notes, store, set_clock):
    set_clock(-4)
    notes.remember("The zanzibar ritual")
    wipe(store, keep_copy=True)
    set_clock(0)
    notes.remember("The quokka dance")
    wipe(store, keep_copy=True)
    for days, kept in [(2.9, [True, True]), (-400, [True, True]), (3.1, [False, True]), (7.1, [False, False])]:
        set_clock(days)
        LocalMemory(notes.root).recalled()
        assert [word in on_disk() for word in (b"zanzibar", b"quokka")] == kept


def test_a_clock_that_was_ahead_does_not_keep_the_copy_for_ever(notes, store, set_clock):
    notes.remember("The zanzibar ritual")
    set_clock(400)
    _, copy, _ = wipe(store, keep_copy=True)
    for days, is_kept in [(-8, True), (-1.5, True), (0, False)]:
        set_clock(days)
        expire_recovery_copies()
        assert copy.exists() == is_kept


def test_the_copy_is_encrypted_with_the_store(notes, store, repo, monkeypatch):
    notes.remember("The zanzibar ritual")
    wipe(store, keep_copy=True)
    monkeypatch.setenv("VECTR_ENCRYPT_KEY", "right")
    encrypted = LocalMemory(repo.root)
    encrypted.remember("The quokka dance")
    assert b"zanzibar" not in on_disk()
    _, copy, _ = wipe(encrypted.service.memory().store, keep_copy=True)
    assert b"quokka" not in on_disk()
    command(repo.root, "memory", "restore", copy)
    assert (encrypted.recalled("zanzibar"), encrypted.recalled("quokka")) == ([1], [2])


def test_nothing_is_wiped_if_the_copy_cannot_be_made(notes, store):
    notes.remember("Kept")
    (store.folder / "before-wipe.sqlite").mkdir()
    with pytest.raises(StoreError, match="Nothing was erased"):
        wipe(store, keep_copy=True)
    assert contents(notes) == {1: "Kept"}


def test_a_damaged_copy_keeps_no_note_from_being_forgotten(notes, store):
    notes.remember("The zanzibar ritual")
    (store.folder / "before-wipe.sqlite").write_text("garbage" * 999)
    with pytest.raises(StoreError, match=r"It is deleted, but not from .*before-wipe"):
        notes.service.notes().forget(1, "human")
    assert b"zanzibar" not in on_disk()


def test_a_daemon_that_knows_no_recovery_copy_is_not_asked_to_wipe(repo):
    older_daemon = mock.Mock(**{"request.return_value": {"paths": {"/v1/memory/clear": {}}}})
    with mock.patch("vectr.cli.target.Target.client", return_value=older_daemon):
        assert "too old to keep a recovery copy" in command(repo.root, "forget", code=1)
    assert [call.args[0] for call in older_daemon.request.call_args_list] == ["/v1/openapi.json"]
