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
from .collection import Transaction
from .migrations import migrate

KEPT_DAYS = 7
_KEPT_SECONDS = KEPT_DAYS * 86_400
# Only the copy has this table. `seen_early` is when `at` was first found to lie in the future.
_WIPED = "CREATE TABLE wiped (item INTEGER PRIMARY KEY, at REAL NOT NULL, seen_early REAL)"
# A time in the future neither keeps an item for ever nor ends it early: the week then counts from when we saw that.
_IS_EXPIRED = f"(CASE WHEN at > :now THEN seen_early ELSE at END) < :now - {_KEPT_SECONDS}"
_IS_NEWLY_EARLY = "at > :now AND seen_early IS NULL"


class RecoveryCopy:
    """A store's recovery copy, which may not exist. Whoever changes it holds the lock on the store's copies."""

    def __init__(self, folder: Path, passphrase: str | None) -> None:
        self._folder = folder
        self._passphrase = passphrase
        self.path = folder.absolute() / "before-wipe.sqlite"

    def exists(self) -> bool:
        return self.path.exists()

    def keep(self, db: sqlite3.Connection, item_ids: list[int]) -> None:
        """Copy the store before these items are wiped. What earlier wipes took is carried over."""
        files.remove_drafts(self._folder)
        with files.drafting_copy(db, self.path) as draft, database.transaction(draft):
            draft.execute(_WIPED)
            query = "INSERT INTO wiped (item, at) SELECT value, ? FROM json_each(?)"
            draft.execute(query, (time.time(), listed(item_ids)))
            if self.exists():
                with self.editing() as earlier:
                    _carry_over(earlier, Transaction(draft, self._passphrase))

    @contextmanager
    def editing(self) -> Iterator[Transaction]:
        """A transaction on the copy."""
        with closing(files.connect(self.path)) as db, database.transaction(db):
            migrate(db)
            yield Transaction(db, self._passphrase)

    def needs_expiry(self) -> bool:
        """Whether `expire` has something to do. Asking needs no lock."""
        if not self.exists():
            return False
        if self._is_untouched_for_a_week():
            return True
        with closing(files.connect(self.path)) as db:
            query = f"SELECT 1 FROM wiped WHERE {_IS_EXPIRED} OR {_IS_NEWLY_EARLY}"
            return db.execute(query, {"now": time.time()}).fetchone() is not None

    def expire(self) -> None:
        """Erase what was wiped over a week ago, and the file with the last of it."""
        now = {"now": time.time()}
        if not self.exists() or self._is_untouched_for_a_week():
            self.discard()
            return
        before = self.path.stat()
        with closing(files.connect(self.path)) as db:
            expired = [item for (item,) in db.execute(f"SELECT item FROM wiped WHERE {_IS_EXPIRED}", now)]
            is_all_expired = len(expired) == db.execute("SELECT count(*) FROM wiped").fetchone()[0]
            if not is_all_expired:
                db.execute(f"UPDATE wiped SET seen_early = :now WHERE {_IS_NEWLY_EARLY}", now)
                if expired:
                    db.execute(f"DELETE FROM items WHERE id IN {LISTED}", (listed(expired),))
                    erasure.rewrite(db)
                    db.execute(f"DELETE FROM wiped WHERE item IN {LISTED}", (listed(expired),))
        os.utime(self.path, ns=(before.st_atime_ns, before.st_mtime_ns))  # The clock may be wrong just now.
        if is_all_expired:
            self.discard()

    def discard(self) -> None:
        """Delete the copy, with its journal and any draft of it."""
        files.remove_drafts(self._folder)
        for part in self._folder.glob(f"{self.path.name}*"):
            part.unlink(missing_ok=True)

    def _is_untouched_for_a_week(self) -> bool:
        # The file's time ends even a copy that is too damaged to say how old it is.
        return self.path.stat().st_mtime < time.time() - _KEPT_SECONDS


def _carry_over(earlier: Transaction, copy: Transaction) -> None:
    """Add to a new copy the wiped items of the earlier one, with the times at which they were wiped."""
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
            wiped_at, seen_early = times[item.id]
            target.put(item)  # It gives the item its id in the new copy.
            copy.db.execute("INSERT INTO wiped VALUES (?, ?, ?)", (item.id, wiped_at, seen_early))
