"""Reading and writing the items of one collection, within a transaction."""

import time
import unicodedata
from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import Any, Literal

import msgspec

from ...pipeline.database import LISTED, listed
from ...pipeline.errors import VectrError
from ...pipeline.parsing import terms_of
from ..clock import corrected_creation_time, horizon
from .filters import EVERYTHING, Filter, Scalar, Sql
from .sealing import Seal

Order = Literal["oldest", "newest", "updated", "key"]
_ORDERS = {
    "oldest": "{created}, id",
    "newest": "{created} DESC, id DESC",
    "updated": "updated > {horizon}, updated DESC, id DESC",
    "key": "key",
}
_ROWS = "SELECT id, key, created, updated, labels, sealed FROM items JOIN bodies ON item = id"
# A source with more ids than this is no better than reading the items in order.
_LARGE_SOURCE = 20_000


class Item(msgspec.Struct):
    """`text`, `heading` and `details` are sealed. The key and the labels are readable, so that they can filter."""

    key: str
    text: str
    # Searched and embedded with the text, but no part of it: a title, say.
    heading: str = ""
    details: Any = None
    labels: dict[str, list[Scalar]] = {}
    created: float = msgspec.field(default_factory=time.time)
    updated: float = msgspec.field(default_factory=time.time)
    # Set once it is stored. It rises with each new item, and is never used again.
    id: int = 0

    @property
    def searched(self) -> str:
        return f"{self.heading}\n{self.text}" if self.heading else self.text


def normalized(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


class Collection:
    """It comes to exist with its first item. Only the items of a `searchable` one get words and vectors."""

    def __init__(self, db: Connection, seal: Seal, epoch: bytes, name: str, searchable: bool) -> None:
        self.db = db
        self.seal = seal
        self.epoch = epoch
        self.name = name
        row = db.execute("SELECT id, searchable FROM collections WHERE name = ?", (name,)).fetchone()
        self.id, self.searchable = row or (0, searchable)

    def tally(self, column: Literal["size", "length", "revision"]) -> int:
        return (self.db.execute(f"SELECT {column} FROM collections WHERE id = ?", (self.id,)).fetchone() or [0])[0]

    @property
    def version(self) -> tuple[bytes, int, int]:
        """It changes whenever an item does."""
        return self.epoch, self.id, self.tally("revision")

    def get(self, key: str) -> Item | None:
        return next(iter(self._items("collection = ? AND key = ?", self.id, key)), None)

    def with_keys(self, keys: Iterable[str]) -> list[Item]:
        return self._items(f"collection = ? AND key IN {LISTED}", self.id, listed(keys))

    def keys_among(self, keys: Iterable[str]) -> set[str]:
        """Those that an item has. It opens no item."""
        query = f"SELECT key FROM items WHERE collection = ? AND key IN {LISTED}"
        return {key for (key,) in self.db.execute(query, (self.id, listed(keys)))}

    def load(self, ids: Iterable[int]) -> list[Item]:
        """In the order given, without those that are gone."""
        ids = list(ids)
        found = {item.id: item for item in self._items(f"id IN {LISTED}", listed(ids))}
        return [found[each] for each in ids if each in found]

    def with_text(self, text: str) -> list[Item]:
        """Those that say the same, white space aside."""
        return self._items("digest = ? AND +collection = ? ORDER BY id", self.seal.digest(normalized(text)), self.id)

    def find(self, where: Filter = EVERYTHING, order: Order = "oldest", limit: int = -1, offset: int = 0) -> list[Item]:
        return self.load(self.ids(where, order, limit, offset))

    def ids(
        self, where: Filter = EVERYTHING, order: Order | None = None, limit: int = -1, offset: int = 0
    ) -> list[int]:
        ordered = f"ORDER BY {self._ordering(order)}" if order else ""
        return [each for (each,) in self._select("id", where, f"{ordered} LIMIT {limit:d} OFFSET {offset:d}")]

    def count(self, where: Filter = EVERYTHING) -> int:
        return self.tally("size") if where is EVERYTHING else self._select("count(*)", where)[0][0]

    def has(self, label: str) -> bool:
        query = "SELECT 1 FROM labels WHERE collection = ? AND name = ? LIMIT 1"
        return bool(self.db.execute(query, (self.id, label)).fetchall())

    def stamps(self, where: Filter) -> list[tuple[int, float]]:
        """Each item's id, and when it was last written."""
        return self._select("id, updated", where)

    def passing(self, ids: Iterable[int], where: Filter) -> set[int]:
        query = f"SELECT id FROM items WHERE id IN {LISTED} AND +collection = {self.id} AND {where.test.text}"
        return {each for (each,) in self.db.execute(query, (listed(ids), *where.test.parameters))}

    def listings(self, where: Filter) -> Iterator[str]:
        """The ids of each of the filter's sources, joined by commas, which is ten times as quick as rows."""
        for source in where.sources:
            query = f"WITH source (id) AS ({source.within(self.id)}) SELECT group_concat(id) FROM source"
            yield self.db.execute(query, source.parameters).fetchone()[0] or ""

    def labelled(self, name: str, where: Filter = EVERYTHING) -> list[tuple[Scalar, int, float]]:
        """Each value of the label, with the id and the creation time of an item that has it."""
        query = f"""SELECT value, id, created FROM labels AS shown JOIN items ON id = shown.item
            WHERE shown.collection = ? AND shown.name = ? AND {where.test.text}"""
        return self.db.execute(query, (self.id, name, *where.test.parameters)).fetchall()

    def next_number(self) -> int:
        query = "INSERT INTO counters VALUES (?, 1) ON CONFLICT DO UPDATE SET last = last + 1 RETURNING last"
        return self.db.execute(query, (self.name,)).fetchall()[0][0]

    def reserve_numbers(self, upto: int) -> int:
        """Never give these out. Returns the last that was given before."""
        before = (self.db.execute("SELECT last FROM counters WHERE name = ?", (self.name,)).fetchone() or [0])[0]
        self.db.execute("INSERT OR REPLACE INTO counters VALUES (?, ?)", (self.name, max(before, upto)))
        return before

    def create(self) -> None:
        if not self.id:
            query = "INSERT INTO collections (name, searchable) VALUES (?, ?) RETURNING id"
            self.id = self.db.execute(query, (self.name, self.searchable)).fetchall()[0][0]

    def put(self, item: Item) -> Item:
        """Add it, or replace the item with its key. Vectors stay only while the searched text does."""
        try:
            body, labels = (
                msgspec.json.encode([item.text, item.heading, item.details]),
                msgspec.json.encode(item.labels),
            )
        except UnicodeError:
            raise VectrError("The text is not valid Unicode, so it was not saved.") from None
        self.create()
        former = self.get(item.key) if self.searchable else None
        hashes = self.word_hashes(item.searched) if self.searchable else []
        item.id = self.db.execute(
            """INSERT INTO items VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO
            UPDATE SET created = ?3, updated = ?4, length = ?5, digest = ?6 RETURNING id""",
            (self.id, item.key, item.created, item.updated, len(hashes), self.seal.digest(normalized(item.text))),
        ).fetchall()[0][0]
        self.db.execute("REPLACE INTO bodies VALUES (?, ?, ?)", (item.id, labels.decode(), self.seal.close(body)))
        self.db.execute("DELETE FROM labels WHERE item = ?", (item.id,))
        rows = [(self.id, name, value, item.id) for name, values in item.labels.items() for value in values]
        self.db.executemany("INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?)", rows)
        if self.searchable and (former is None or former.searched != item.searched):
            self.db.execute("REPLACE INTO words (rowid, hashes) VALUES (?, ?)", (item.id, " ".join(hashes)))
            self.db.execute("DELETE FROM vectors WHERE item = ?", (item.id,))
        return item

    def word_hashes(self, text: str) -> list[str]:
        # Stored words come from `terms_of`, so a change to it needs a migration that hashes them again.
        return [self.seal.word(self.id, term) for term in terms_of(text).split()]

    def delete(self, ids: Iterable[int]) -> int:
        return self.db.execute(
            f"DELETE FROM items WHERE id IN {LISTED} AND +collection = ?", (listed(ids), self.id)
        ).rowcount

    def erase(self, ids: Iterable[int]) -> int:
        """Delete, and after the commit clear every trace from the disk."""
        ids = list(ids)
        query = f"INSERT INTO erasures SELECT ?, key, created FROM items WHERE id IN {LISTED}"
        self.db.execute(query, (self.name, listed(ids)))
        return self.delete(ids)

    def erase_all(self) -> int:
        self.db.execute("INSERT INTO erasures (collection) VALUES (?)", (self.name,))
        count = self.delete(self.ids())
        self.db.execute("DELETE FROM collections WHERE id = ?", (self.id,))
        self.id = 0
        return count

    def _ordering(self, order: Order) -> str:
        """An item that is dated in the future does not stay the latest."""
        created = "created"
        if (corrected := corrected_creation_time(self.db, self.id)) is not None:
            created = f"CASE WHEN created > {horizon()} THEN {corrected} ELSE created END"
        return _ORDERS[order].format(created=created, horizon=horizon())

    def _items(self, condition: str, *parameters: Any) -> list[Item]:
        items = []
        for row, key, created, updated, labels, sealed in self.db.execute(f"{_ROWS} WHERE {condition}", parameters):
            text, heading, details = msgspec.json.decode(self.seal.open(sealed))
            items.append(Item(key, text, heading, details, msgspec.json.decode(labels), created, updated, row))
        return items

    def _select(self, columns: str, where: Filter, ending: str = "") -> list[Any]:
        among = Sql("collection = {collection}")
        if source := self._smallest(where.sources):
            among = Sql(f"id IN ({source.text})", source.parameters)
        query = f"SELECT {columns} FROM items WHERE {among.within(self.id)} AND {where.test.text} {ending}"
        return self.db.execute(query, (*among.parameters, *where.test.parameters)).fetchall()

    def _smallest(self, sources: tuple[Sql, ...]) -> Sql | None:
        smallest, fewest = None, _LARGE_SOURCE
        for source in sources:
            query = f"SELECT count(*) FROM ({source.within(self.id)} LIMIT {fewest})"
            if (count := self.db.execute(query, source.parameters).fetchone()[0]) < fewest:
                smallest, fewest = source, count
        return smallest
