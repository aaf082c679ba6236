"""One consistent reading or writing of a store."""

import os
from sqlite3 import Connection

from .collection import Collection, normalized
from .sealing import Seal, seal_for

# In `erasures`, it says that the rows before it do not apply to the recovery copy.
COPY_KEPT = ("", "recovery copy kept", None)


class Transaction:
    def __init__(self, db: Connection, passphrase: str | None, lineage: bytes = b"") -> None:
        """`lineage` tells this file from a copy of it that was at the same path before."""
        self.db = db
        # Read each time, since another process may have encrypted or restored the store.
        salt, key_check, epoch = db.execute("SELECT salt, key_check, epoch FROM store").fetchone()
        self.epoch: bytes = epoch + lineage
        self.seal = seal_for(salt, key_check, passphrase)

    def collection(self, name: str, searchable: bool = False) -> Collection:
        return Collection(self.db, self.seal, self.epoch, name, searchable)

    def collection_names(self, prefix: str = "") -> list[str]:
        names = self.db.execute("SELECT name FROM collections ORDER BY name")
        return [name for (name,) in names if name.startswith(prefix)]

    def encrypt(self, passphrase: str) -> None:
        """Seal all that a plain store holds. Its readable pages remain until it is scrubbed."""
        db, salt = self.db, os.urandom(16)
        seal = Seal(salt, passphrase)
        for name in self.collection_names():
            plain = self.collection(name)
            sealed = Collection(db, seal, self.epoch, name, plain.searchable)
            for item in plain.find():
                db.execute("UPDATE items SET digest = ? WHERE id = ?", (seal.digest(normalized(item.text)), item.id))
                hashes = " ".join(sealed.word_hashes(item.searched))
                db.execute("UPDATE words SET hashes = ? WHERE rowid = ?", (hashes, item.id))
        db.create_function("sealed", 1, seal.close)
        for table in ("bodies", "vectors"):
            db.execute(f"UPDATE {table} SET sealed = sealed(sealed)")
        db.execute("UPDATE store SET salt = ?, key_check = ?, epoch = randomblob(8)", (salt, seal.key_check))
        self.seal = seal
        self.ask_for_scrub()

    def ask_for_scrub(self) -> None:
        """After the commit, clear the disk of whatever was deleted or replaced."""
        self.db.execute("INSERT INTO erasures (collection) VALUES ('')")

    def spare_recovery_copy(self) -> None:
        """What has been erased so far stays in the recovery copy."""
        self.db.execute("INSERT INTO erasures VALUES (?, ?, ?)", COPY_KEPT)
