"""The recovery copy: what unconfirmed wipes took, kept for a week in one file that `restore` accepts."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ...pipeline import database
from ...pipeline.database import LISTED, listed
from . import erasure, files
from .migrations import migrate
from .transaction import Transaction

KEPT_DAYS = 7
_KEPT_SECONDS = KEPT_DAYS * 86_400
# Only the copy has this table. `seen_early` is when `at` was first found to lie in the future.
_WIPED = "CREATE TABLE wiped (item INTEGER PRIMARY KEY, at REAL NOT NULL, seen_early REAL)"
# A time in the future neither keeps an item for ever nor ends it early: the week then counts from when we saw that.
_IS_EXPIRED = f"(CASE WHEN at > :now THEN seen_early ELSE at END) < :now - {_KEPT_SECONDS}"
_IS_NEWLY_EARLY = "at > :now AND seen_early IS NULL"


def copy_path(folder: Path) -> Path:
    return folder.absolute() / "before-wipe.sqlite"


def keep(db: sqlite3.Connection, folder: Path, item_ids: list[int], passphrase: str | None) -> None:
    """Copy the store before these items are wiped. What earlier wipes took is carried over."""
    path = copy_path(folder)
    files.remove_drafts(folder)
    with files.drafting_copy(db, path) as draft, database.transaction(draft):
        draft.execute(_WIPED)
        draft.execute("INSERT INTO wiped (item, at) SELECT value, ? FROM json_each(?)", (time.time(), listed(item_ids)))
        if path.exists():
            with editing(folder, passphrase) as earlier:
                _carry_over(earlier, Transaction(draft, passphrase))


def _carry_over(earlier: Transaction, copy: Transaction) -> None:
    times = {item: rest for item, *rest in earlier.db.execute("SELECT item, at, seen_early FROM wiped")}
    for name in earlier.collection_names():
        source = earlier.collection(name)
        target = copy.collection(name, source.searchable)
        for item in source.load(each for each in source.ids(order="oldest") if each in times):
            if present := target.get(item.key):
                if present.created == item.created or not item.key.isdigit():
                    continue
                # Another store's backup was restored in between, and uses this number too.
                item.key = str(target.next_number())
            wiped_at = times[item.id]
            copy.db.execute("INSERT INTO wiped VALUES (?, ?, ?)", (target.put(item).id, *wiped_at))


@contextmanager
def editing(folder: Path, passphrase: str | None) -> Iterator[Transaction]:
    """A transaction on the copy. The caller holds the lock on the store's copies."""
    with closing(files.connect(copy_path(folder))) as db, database.transaction(db):
        migrate(db)
        yield Transaction(db, passphrase)


def needs_expiry(folder: Path) -> bool:
    """Whether `expire` has something to do. It takes no lock."""
    path = copy_path(folder)
    if not path.exists():
        return False
    if _is_untouched_for_a_week(path):
        return True
    with closing(files.connect(path)) as db:
        query = f"SELECT 1 FROM wiped WHERE {_IS_EXPIRED} OR {_IS_NEWLY_EARLY}"
        return db.execute(query, {"now": time.time()}).fetchone() is not None


def expire(folder: Path) -> None:
    """Erase what was wiped over a week ago, and the file with the last of it."""
    path, now = copy_path(folder), {"now": time.time()}
    if not path.exists() or _is_untouched_for_a_week(path):
        discard(folder)
        return
    before = path.stat()
    with closing(files.connect(path)) as db:
        expired = [item for (item,) in db.execute(f"SELECT item FROM wiped WHERE {_IS_EXPIRED}", now)]
        is_spent = len(expired) == db.execute("SELECT count(*) FROM wiped").fetchone()[0]
        if not is_spent:
            db.execute(f"UPDATE wiped SET seen_early = :now WHERE {_IS_NEWLY_EARLY}", now)
        if expired and not is_spent:
            db.execute(f"DELETE FROM items WHERE id IN {LISTED}", (listed(expired),))
            erasure.rewrite(db)
            db.execute(f"DELETE FROM wiped WHERE item IN {LISTED}", (listed(expired),))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))  # The clock may be wrong just now.
    if is_spent:
        discard(folder)


def discard(folder: Path) -> None:
    files.remove_drafts(folder)
    for part in folder.glob(f"{copy_path(folder).name}*"):
        part.unlink(missing_ok=True)


def _is_untouched_for_a_week(path: Path) -> bool:
    """This ends even a copy that is too damaged to say how old it is."""
    return path.stat().st_mtime < time.time() - _KEPT_SECONDS
