"""The schema, as the steps that build it. Append a step; never change one that was released."""

from collections.abc import Callable
from sqlite3 import Connection

from . import analyzer

# The row of `counters` that holds the version of the analyzer that made the stored terms. No collection has this name.
ANALYZER_COUNTER = "analyzer version"

_FIRST_SCHEMA = (
    # One row. `epoch` changes when rows are rewritten wholesale, which voids every copy in RAM.
    "CREATE TABLE store (salt BLOB NOT NULL, key_check BLOB, epoch BLOB NOT NULL)",
    "INSERT INTO store VALUES (randomblob(16), NULL, randomblob(8))",
    # The last number that was given out, by collection. It outlives the collection's items.
    "CREATE TABLE counters (name TEXT PRIMARY KEY, last INTEGER NOT NULL)",
    """CREATE TABLE collections (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        searchable INTEGER NOT NULL,
        size INTEGER NOT NULL DEFAULT 0,
        length INTEGER NOT NULL DEFAULT 0,
        revision INTEGER NOT NULL DEFAULT 0
    )""",
    """CREATE TABLE items (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        collection INTEGER NOT NULL,
        key TEXT NOT NULL,
        created REAL NOT NULL,
        updated REAL NOT NULL,
        length INTEGER NOT NULL,
        digest BLOB NOT NULL,
        UNIQUE (collection, key)
    )""",
    "CREATE INDEX items_by_age ON items (collection, created)",
    "CREATE INDEX items_by_text ON items (digest)",
    # Separate from `items`, so that filters read few pages. A `sealed` column is encrypted if the store is.
    "CREATE TABLE bodies (item INTEGER PRIMARY KEY, labels TEXT NOT NULL, sealed BLOB NOT NULL)",
    """CREATE TABLE labels (
        collection INTEGER NOT NULL, name TEXT NOT NULL, value NOT NULL, item INTEGER NOT NULL,
        PRIMARY KEY (collection, name, value, item)
    ) WITHOUT ROWID""",
    "CREATE INDEX labels_by_item ON labels (item, name, value)",
    # The term index. It has keyed hashes of the terms, so that an encrypted store can be searched.
    "CREATE VIRTUAL TABLE words USING fts5 (hashes, tokenize = ascii, detail = none, columnsize = 0)",
    "CREATE VIRTUAL TABLE vocabulary USING fts5vocab (words, row)",
    # `sequence` is the change counter from which copies in RAM catch up.
    """CREATE TABLE vectors (
        sequence INTEGER PRIMARY KEY AUTOINCREMENT,
        collection INTEGER NOT NULL,
        item INTEGER NOT NULL,
        model TEXT NOT NULL,
        sealed BLOB NOT NULL,
        UNIQUE (item, model)
    )""",
    "CREATE INDEX vectors_by_model ON vectors (model, collection)",
    # What is deleted, and may still lie in free pages or in our backups. With no key, a whole collection.
    "CREATE TABLE erasures (collection TEXT NOT NULL, key TEXT, created REAL)",
    """CREATE TRIGGER item_added AFTER INSERT ON items BEGIN
        UPDATE collections SET size = size + 1, length = length + new.length, revision = revision + 1
        WHERE id = new.collection;
    END""",
    """CREATE TRIGGER item_changed AFTER UPDATE ON items BEGIN
        UPDATE collections SET length = length + new.length - old.length, revision = revision + 1
        WHERE id = new.collection;
    END""",
    """CREATE TRIGGER item_removed AFTER DELETE ON items BEGIN
        UPDATE collections SET size = size - 1, length = length - old.length, revision = revision + 1
        WHERE id = old.collection;
        DELETE FROM bodies WHERE item = old.id;
        DELETE FROM labels WHERE item = old.id;
        DELETE FROM words WHERE rowid = old.id;
        DELETE FROM vectors WHERE item = old.id;
    END""",
)


def _first_schema(db: Connection) -> None:
    for statement in _FIRST_SCHEMA:
        db.execute(statement)


MIGRATIONS: list[Callable[[Connection], None]] = [_first_schema]


def version_of(db: Connection) -> int:
    """The database's format: how many migrations it has had. 0 for an empty one."""
    return db.execute("PRAGMA user_version").fetchone()[0]


def migrate(db: Connection) -> None:
    """Apply the migrations that the database lacks. Call it inside a transaction."""
    version = version_of(db)
    for step in MIGRATIONS[version:]:
        step(db)
    if version == 0:
        record_analyzer_version(db)
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def stored_analyzer_version(db: Connection) -> int:
    """The version of the analyzer that made the stored terms. The first release used version 1, and recorded none."""
    row = db.execute("SELECT last FROM counters WHERE name = ?", (ANALYZER_COUNTER,)).fetchone()
    return row[0] if row else 1


def record_analyzer_version(db: Connection) -> None:
    """Record that the present analyzer made all stored terms."""
    db.execute("REPLACE INTO counters VALUES (?, ?)", (ANALYZER_COUNTER, analyzer.VERSION))
