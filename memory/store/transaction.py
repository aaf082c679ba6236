"""One consistent reading or writing of a store, and the changes that affect all of its collections."""

import os
from sqlite3 import Connection

from . import analyzer
from .collection import Collection, normalized
from .encryption import Cipher, seal_for
from .migrations import record_analyzer_version, stored_analyzer_version

# A row of `erasures` that says that the rows before it do not apply to the recovery copy.
COPY_KEPT = ("", "recovery copy kept", None)


class Transaction:
    """The collections of a database in which a transaction is open. Get one from `Store.reading` or `Store.writing`."""

    def __init__(self, db: Connection, passphrase: str | None, lineage: bytes = b"") -> None:
        """`lineage` tells this file from a copy of it that was at the same path before."""
        self.db = db
        # Read each time, since another process may have encrypted or restored the store.
        salt, key_check, epoch = db.execute("SELECT salt, key_check, epoch FROM store").fetchone()
        # Whatever is cached of the store is valid only while this stays the same.
        self.epoch: bytes = epoch + lineage
        self.seal = seal_for(salt, key_check, passphrase)

    def collection(self, name: str, searchable: bool = False) -> Collection:
        """The collection with this name. `searchable` counts only if it does not exist yet."""
        return Collection(self.db, self.seal, self.epoch, name, searchable)

    def collection_names(self, prefix: str = "") -> list[str]:
        names = self.db.execute("SELECT name FROM collections ORDER BY name")
        return [name for (name,) in names if name.startswith(prefix)]

    @property
    def is_encrypted(self) -> bool:
        return self.seal.key_check is not None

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
        self.seal = cipher
        self.ask_for_scrub()

    def ask_for_scrub(self) -> None:
        """After the commit, clear the disk of whatever was deleted or replaced."""
        self.db.execute("INSERT INTO erasures (collection) VALUES ('')")

    def spare_recovery_copy(self) -> None:
        """Leave in the recovery copy what has been erased so far."""
        self.db.execute("INSERT INTO erasures VALUES (?, ?, ?)", COPY_KEPT)
