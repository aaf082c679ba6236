"""Items, the collections that hold them, and the transaction in which they are read and written."""

import os
import time
import unicodedata
from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import Any, Literal

import msgspec

from ...pipeline.database import LISTED, listed
from ...pipeline.errors import VectrError
from ..clock import corrected_creation_time, horizon
from . import analyzer
from .encryption import Cipher, cipher_for
from .filters import EVERYTHING, Filter, Scalar, Sql
from .migrations import record_analyzer_version, stored_analyzer_version

Order = Literal["oldest", "newest", "updated", "key"]
_ORDERS = {
    "oldest": "{created}, id",
    "newest": "{created} DESC, id DESC",
    "updated": "updated > {horizon}, updated DESC, id DESC",
    "key": "key",
}
_ROWS = "SELECT id, key, created, updated, labels, sealed FROM items JOIN bodies ON item = id"
# A filter's index query that gives more ids than this is no better than reading the items in order.
_MOST_INDEXED_IDS = 20_000
# A row of `erasures` that says that the rows before it do not apply to the recovery copy.
COPY_KEPT = ("", "recovery copy kept", None)


class Item(msgspec.Struct):
    """One stored thing: a note, a fact, a chunk of a document, a session's ledger.

    `text`, `heading` and `details` are encrypted. The key and the labels are not, so that SQL can filter by them.
    """

    # Unique within its collection.
    key: str
    text: str
    # Searched and embedded with the text, but no part of it: a title, say.
    heading: str = ""
    # Anything that JSON can hold.
    details: Any = None
    labels: dict[str, list[Scalar]] = {}
    created: float = msgspec.field(default_factory=time.time)
    updated: float = msgspec.field(default_factory=time.time)
    # Set once it is stored. It rises with each new item, and is never used again.
    id: int = 0

    @property
    def searchable_text(self) -> str:
        """The text that its terms and its vector are made from."""
        return f"{self.heading}\n{self.text}" if self.heading else self.text


def normalized(text: str) -> str:
    """The text in the form in which duplicates are compared: NFC, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


class Collection:
    """A named set of items. It is created with its first item, and has the id 0 until then.

    Only the items of a `searchable` collection get terms and vectors. In the SQL here, `+collection` keeps SQLite from
    choosing that column's index when another is far more selective.
    """

    def __init__(self, db: Connection, cipher: Cipher, epoch: bytes, name: str, searchable: bool) -> None:
        self.db = db
        self.cipher = cipher
        self.epoch = epoch
        self.name = name
        row = db.execute("SELECT id, searchable FROM collections WHERE name = ?", (name,)).fetchone()
        self.id, self.searchable = row or (0, searchable)
        self._hidden: Filter | None = None

    def hide(self, hidden: Filter) -> None:
        """Leave these items out of every search, list and count. Only `get`, `with_keys` and `load` find them."""
        self._hidden = hidden

    def total(self, column: Literal["size", "length", "revision"]) -> int:
        """A running total: the number of items, of their terms, or of the changes to them."""
        row = self.db.execute(f"SELECT {column} FROM collections WHERE id = ?", (self.id,)).fetchone()
        return row[0] if row else 0

    @property
    def version(self) -> tuple[bytes, int, int]:
        """A value that changes whenever an item does."""
        return self.epoch, self.id, self.total("revision")

    # Reading items

    def get(self, key: str) -> Item | None:
        items = self._items("collection = ? AND key = ?", self.id, key)
        return items[0] if items else None

    def with_keys(self, keys: Iterable[str]) -> list[Item]:
        """The items that have any of these keys."""
        return self._items(f"collection = ? AND key IN {LISTED}", self.id, listed(keys))

    def with_text(self, text: str) -> list[Item]:
        """The items with this text, ignoring differences of white space."""
        shown = self._visible(EVERYTHING).test
        condition = f"digest = ? AND +collection = ? AND {shown.text} ORDER BY id"
        return self._items(condition, self.cipher.digest(normalized(text)), self.id, *shown.parameters)

    def load(self, ids: Iterable[int]) -> list[Item]:
        """The items with these ids, in the order given. Those that are gone are left out."""
        ids = list(ids)
        found = {item.id: item for item in self._items(f"id IN {LISTED}", listed(ids))}
        return [found[each] for each in ids if each in found]

    def find(self, where: Filter = EVERYTHING, order: Order = "oldest", limit: int = -1, offset: int = 0) -> list[Item]:
        """The items that pass a filter. A limit of -1 is none."""
        return self.load(self.ids(where, order, limit, offset))

    # Queries that decrypt nothing

    def ids(
        self, where: Filter = EVERYTHING, order: Order | None = None, limit: int = -1, offset: int = 0
    ) -> list[int]:
        """The ids of the items that pass a filter."""
        ordered = f"ORDER BY {self._ordering(order)}" if order else ""
        return [each for (each,) in self._select("id", where, f"{ordered} LIMIT {limit:d} OFFSET {offset:d}")]

    def count(self, where: Filter = EVERYTHING) -> int:
        """How many items pass a filter."""
        if where is not EVERYTHING:
            return self._select("count(*)", where)[0][0]
        hidden = self._select_among_all("count(*)", self._hidden)[0][0] if self._hidden else 0
        return self.total("size") - hidden

    def keys_among(self, keys: Iterable[str]) -> set[str]:
        """Those of these keys that some item has."""
        shown = self._visible(EVERYTHING).test
        query = f"SELECT key FROM items WHERE collection = ? AND key IN {LISTED} AND {shown.text}"
        return {key for (key,) in self.db.execute(query, (self.id, listed(keys), *shown.parameters))}

    def has(self, label: str) -> bool:
        """Whether any item has this label."""
        query = "SELECT 1 FROM labels WHERE collection = ? AND name = ? LIMIT 1"
        return bool(self.db.execute(query, (self.id, label)).fetchall())

    def update_times(self, where: Filter) -> list[tuple[int, float]]:
        """The id of each item that passes a filter, and when it was last written."""
        return self._select("id, updated", where)

    def passing(self, ids: Iterable[int], where: Filter) -> set[int]:
        """Those of these ids whose items pass a filter."""
        where = self._visible(where)
        query = f"SELECT id FROM items WHERE id IN {LISTED} AND +collection = {self.id} AND {where.test.text}"
        return {each for (each,) in self.db.execute(query, (listed(ids), *where.test.parameters))}

    def indexed_ids(self, where: Filter) -> Iterator[str]:
        """The ids from each of a filter's index queries, joined by commas, which is ten times as quick as rows."""
        for source in where.index_queries:
            query = f"WITH source (id) AS ({source.within(self.id)}) SELECT group_concat(id) FROM source"
            yield self.db.execute(query, source.parameters).fetchone()[0] or ""

    def labelled(self, name: str, where: Filter = EVERYTHING) -> list[tuple[Scalar, int, float]]:
        """A row for each value of a label on each item: the value, the item's id, and its creation time."""
        where = self._visible(where)
        query = f"""SELECT value, id, created FROM labels AS shown JOIN items ON id = shown.item
            WHERE shown.collection = ? AND shown.name = ? AND {where.test.text}"""
        return self.db.execute(query, (self.id, name, *where.test.parameters)).fetchall()

    # Writing

    def next_number(self) -> int:
        """A number for a new item's key. None is given out twice, even after the collection was erased."""
        query = "INSERT INTO counters VALUES (?, 1) ON CONFLICT DO UPDATE SET last = last + 1 RETURNING last"
        return self.db.execute(query, (self.name,)).fetchall()[0][0]

    def reserve_numbers(self, upto: int) -> int:
        """Keep `next_number` from giving out these numbers. Returns the last one that it gave."""
        row = self.db.execute("SELECT last FROM counters WHERE name = ?", (self.name,)).fetchone()
        last_given = row[0] if row else 0
        self.db.execute("INSERT OR REPLACE INTO counters VALUES (?, ?)", (self.name, max(last_given, upto)))
        return last_given

    def create(self) -> None:
        """Create the collection, unless it exists."""
        if not self.id:
            query = "INSERT INTO collections (name, searchable) VALUES (?, ?) RETURNING id"
            self.id = self.db.execute(query, (self.name, self.searchable)).fetchall()[0][0]

    def put(self, item: Item) -> Item:
        """Add an item, or replace the one with its key. Its vectors are deleted if its searchable text changed."""
        try:
            body = msgspec.json.encode([item.text, item.heading, item.details])
            labels = msgspec.json.encode(item.labels).decode()
        except UnicodeError:
            raise VectrError("The text is not valid Unicode, so it was not saved.") from None
        self.create()
        former = self.get(item.key) if self.searchable else None
        hashes = self.term_hashes(item.searchable_text) if self.searchable else []
        item.id = self.db.execute(
            """INSERT INTO items VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO
            UPDATE SET created = ?3, updated = ?4, length = ?5, digest = ?6 RETURNING id""",
            (self.id, item.key, item.created, item.updated, len(hashes), self.cipher.digest(normalized(item.text))),
        ).fetchall()[0][0]
        self.db.execute("REPLACE INTO bodies VALUES (?, ?, ?)", (item.id, labels, self.cipher.encrypt(body)))
        self.db.execute("DELETE FROM labels WHERE item = ?", (item.id,))
        rows = [(self.id, name, value, item.id) for name, values in item.labels.items() for value in values]
        self.db.executemany("INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?)", rows)
        if self.searchable and (former is None or former.searchable_text != item.searchable_text):
            self.db.execute("REPLACE INTO words (rowid, hashes) VALUES (?, ?)", (item.id, " ".join(hashes)))
            self.db.execute("DELETE FROM vectors WHERE item = ?", (item.id,))
        return item

    def term_hashes(self, text: str) -> list[str]:
        """The text's terms, as the term index has them."""
        return [self.cipher.hash_term(self.id, term) for term in analyzer.analyze(text)]

    def rewrite_terms(self, item: Item) -> None:
        """Make a stored item's terms again, after the analyzer or the key has changed."""
        hashes = self.term_hashes(item.searchable_text)
        self.db.execute("UPDATE words SET hashes = ? WHERE rowid = ?", (" ".join(hashes), item.id))
        self.db.execute("UPDATE items SET length = ?1 WHERE id = ?2 AND length != ?1", (len(hashes), item.id))

    def delete(self, ids: Iterable[int]) -> int:
        """Delete items, and return how many there were. Unlike `erase`, it may leave traces in the files."""
        query = f"DELETE FROM items WHERE id IN {LISTED} AND +collection = ?"
        return self.db.execute(query, (listed(ids), self.id)).rowcount

    def erase(self, ids: Iterable[int]) -> int:
        """Delete items, and after the commit clear every trace of them from the disk."""
        ids = list(ids)
        query = f"INSERT INTO erasures SELECT ?, key, created FROM items WHERE id IN {LISTED}"
        self.db.execute(query, (self.name, listed(ids)))
        return self.delete(ids)

    def erase_all(self) -> int:
        """Erase every item, and the collection itself."""
        self.db.execute("INSERT INTO erasures (collection) VALUES (?)", (self.name,))
        count = self.delete(self.ids())
        self.db.execute("DELETE FROM collections WHERE id = ?", (self.id,))
        self.id = 0
        return count

    def _ordering(self, order: Order) -> str:
        """The SQL for an order. An item that is dated in the future does not stay the latest."""
        created = "created"
        corrected = corrected_creation_time(self.db, self.id)
        if corrected is not None:
            created = f"CASE WHEN created > {horizon()} THEN {corrected} ELSE created END"
        return _ORDERS[order].format(created=created, horizon=horizon())

    def _items(self, condition: str, *parameters: Any) -> list[Item]:
        items = []
        for item_id, key, created, updated, labels, body in self.db.execute(f"{_ROWS} WHERE {condition}", parameters):
            text, heading, details = msgspec.json.decode(self.cipher.decrypt(body))
            labels = msgspec.json.decode(labels)
            items.append(Item(key, text, heading, details, labels, created=created, updated=updated, id=item_id))
        return items

    def _visible(self, where: Filter) -> Filter:
        return where & ~self._hidden if self._hidden else where

    def _select(self, columns: str, where: Filter, ending: str = "") -> list[Any]:
        return self._select_among_all(columns, self._visible(where), ending)

    def _select_among_all(self, columns: str, where: Filter, ending: str = "") -> list[Any]:
        """These columns of the items that pass a filter, starting from its most selective index."""
        among = Sql("collection = {collection}")
        if source := self._most_selective(where.index_queries):
            among = Sql(f"id IN ({source.text})", source.parameters)
        query = f"SELECT {columns} FROM items WHERE {among.within(self.id)} AND {where.test.text} {ending}"
        return self.db.execute(query, (*among.parameters, *where.test.parameters)).fetchall()

    def _most_selective(self, index_queries: tuple[Sql, ...]) -> Sql | None:
        """The query that gives the fewest ids. None if all give too many to be of use."""
        best = None
        fewest = _MOST_INDEXED_IDS
        for source in index_queries:
            query = f"SELECT count(*) FROM ({source.within(self.id)} LIMIT {fewest})"
            (count,) = self.db.execute(query, source.parameters).fetchone()
            if count < fewest:
                best = source
                fewest = count
        return best


class Transaction:
    """The collections of a database in which a transaction is open. Get one from `Store.reading` or `Store.writing`."""

    def __init__(self, db: Connection, passphrase: str | None, lineage: bytes = b"") -> None:
        """`lineage` tells this file from a copy of it that was at the same path before."""
        self.db = db
        # Read each time, since another process may have encrypted or restored the store.
        salt, key_check, epoch = db.execute("SELECT salt, key_check, epoch FROM store").fetchone()
        # Whatever is cached of the store is valid only while this stays the same.
        self.epoch: bytes = epoch + lineage
        self.cipher = cipher_for(salt, key_check, passphrase)

    def collection(self, name: str, searchable: bool = False) -> Collection:
        """The collection with this name. `searchable` counts only if it does not exist yet."""
        return Collection(self.db, self.cipher, self.epoch, name, searchable)

    def collection_names(self, prefix: str = "") -> list[str]:
        names = self.db.execute("SELECT name FROM collections ORDER BY name")
        return [name for (name,) in names if name.startswith(prefix)]

    @property
    def is_encrypted(self) -> bool:
        return self.cipher.key_check is not None

    @property
    def has_outdated_terms(self) -> bool:
        """Whether an earlier version of the analyzer made the stored terms."""
        return stored_analyzer_version(self.db) < analyzer.VERSION

    def update_terms(self) -> None:
        """Make all terms again if they are outdated. Texts and vectors stay as they are."""
        if not self.has_outdated_terms:
            return
        for name in self.collection_names():
            collection = self.collection(name)
            if collection.searchable:
                for item in collection.find():
                    collection.rewrite_terms(item)
        record_analyzer_version(self.db)

    def encrypt(self, passphrase: str) -> None:
        """Encrypt all that a plain store holds. Its readable pages remain until it is scrubbed."""
        db = self.db
        salt = os.urandom(16)
        cipher = Cipher(salt, passphrase)
        for name in self.collection_names():
            plain = self.collection(name)
            encrypted = Collection(db, cipher, self.epoch, name, plain.searchable)
            for item in plain.find():
                db.execute("UPDATE items SET digest = ? WHERE id = ?", (cipher.digest(normalized(item.text)), item.id))
                if plain.searchable:
                    encrypted.rewrite_terms(item)
        record_analyzer_version(db)
        db.create_function("encrypted", 1, cipher.encrypt)
        for table in ("bodies", "vectors"):
            db.execute(f"UPDATE {table} SET sealed = encrypted(sealed)")
        db.execute("UPDATE store SET salt = ?, key_check = ?, epoch = randomblob(8)", (salt, cipher.key_check))
        self.cipher = cipher
        self.ask_for_scrub()

    def ask_for_scrub(self) -> None:
        """After the commit, clear the disk of whatever was deleted or replaced."""
        self.db.execute("INSERT INTO erasures (collection) VALUES ('')")

    def spare_recovery_copy(self) -> None:
        """Leave in the recovery copy what has been erased so far."""
        self.db.execute("INSERT INTO erasures VALUES (?, ?, ?)", COPY_KEPT)
