"""Erasing from a store that is too large to be rewritten under the write lock."""

import random
import sqlite3
from contextlib import closing, suppress

import pytest
from support.notes import on_disk
from vectr.memory.location import user_store
from vectr.memory.store import Item, Store, StoreError, back_up, erasure, files, restore


@pytest.fixture
def large(monkeypatch):
    """Every store counts as large."""
    monkeypatch.setattr(erasure, "REWRITTEN_BYTES", 0)
    return Store(user_store())


def shuffled_about(store, count):
    """Items that grow and shrink, which makes SQLite move them between pages."""
    chance = random.Random(1)
    with store.writing() as stored:
        things = stored.collection("things", searchable=True)
        for number in [*range(count), *chance.choices(range(count), k=3 * count)]:
            text = f"secret{number}x " + "filler " * chance.randrange(100)
            things.put(Item(str(number), text, labels={"tag": [f"{chance.random()}label{number}x"]}, created=number))


def test_nothing_is_left_in_the_gaps_of_pages_the_term_index_or_the_backups(large, tmp_path, monkeypatch):
    shuffled_about(large, 400)
    with large.guarding_copies(), large.exclusive() as db:
        backup = files.back_up_automatically(db, large.folder, "test")
    monkeypatch.setattr(erasure, "rewrite", lambda db: pytest.fail("It rewrote the database."))
    gone = range(0, 400, 2)
    with large.writing() as stored:
        things = stored.collection("things")
        hashes = [things.cipher.hash_term(things.id, f"secret{number}x") for number in gone]
        things.erase(item.id for item in things.with_keys(map(str, gone)))
    disk = on_disk()
    assert [
        number for number in gone if f"secret{number}x".encode() in disk or f"label{number}x".encode() in disk
    ] == []
    assert [word for word in hashes if word[3:].encode() in disk] == []
    for path in (large.path, backup):
        with closing(sqlite3.connect(path)) as db:
            db.execute("INSERT INTO words (words) VALUES ('integrity-check')")
            assert db.execute("SELECT count(*), (SELECT * FROM pragma_integrity_check) FROM items").fetchone() == (
                200,
                "ok",
            )


def test_others_can_write_while_backups_are_cleared_and_untouched_ones_stay_so(large, monkeypatch):
    with large.guarding_copies(), large.exclusive() as db:
        older = files.back_up_automatically(db, large.folder, "test")
    shuffled_about(large, 1)
    other, erase_from_copy, before = Store(large.folder), erasure.erase_from_copy, older.stat().st_mtime_ns

    def after_a_write(*arguments):
        with other.writing(durable=False) as stored:
            stored.collection("things").put(Item("meanwhile", ""))
        erase_from_copy(*arguments)

    monkeypatch.setattr(erasure, "erase_from_copy", after_a_write)
    with large.writing() as stored:
        stored.collection("things").erase([1])
    with large.reading() as stored:
        assert [item.key for item in stored.collection("things").find()] == ["meanwhile"]
    assert older.stat().st_mtime_ns == before


def test_a_damaged_backup_is_named_and_stops_nothing_else(large, tmp_path):
    shuffled_about(large, 1)
    back_up(large, tmp_path / "copy")
    restore(large.folder, tmp_path / "copy").write_text("garbage" * 999)
    with pytest.raises(StoreError, match=r"before-restore\.sqlite, which is damaged"), large.writing() as stored:
        stored.collection("things").erase_all()
    assert b"secret0x" not in on_disk()


def test_a_term_index_that_a_thousand_erasures_have_worn_out_is_rebuilt():
    store = Store(user_store())
    with store.writing() as stored:
        rows = [(number, f"word{number}") for number in range(3_000)]
        stored.db.executemany("INSERT INTO words (rowid, hashes) VALUES (?, ?)", rows)
    # As the first release erased. Older SQLites give up at 2,000 levels.
    with store.exclusive(durable=False) as db, suppress(sqlite3.DatabaseError):
        for number in range(1_010):
            db.execute("DELETE FROM words WHERE rowid = ?", (number,))
            db.execute("INSERT INTO words (words) VALUES ('optimize')")
    store.close()
    with Store(store.folder).reading() as stored:
        assert stored.db.execute("SELECT rowid FROM words WHERE words MATCH 'word2999'").fetchall() == [(2_999,)]
