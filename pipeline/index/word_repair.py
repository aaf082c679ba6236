"""Telling whether a word shard can be trusted, and starting it afresh if not. The rest of the index stays."""

import contextlib
import shutil
from pathlib import Path
from sqlite3 import Connection

from ..database import snapshot, transaction
from .backlog import Owed
from .folder import IndexFolder
from .notices import note_repair
from .word_files import PARTS, DamagedWordsError, checked_documents


def _generation(db: Connection, shard: int) -> int:
    return db.execute("SELECT generation FROM shards WHERE id = ?", (shard,)).fetchone()[0]


def stamp(db: Connection, folder: Path, shard: int) -> None:
    """A catalog that loses its log is whole, but older. Only this copy of the generation shows that."""
    with contextlib.suppress(OSError), open(folder / "generation", "r+b" if _stamped(folder) else "wb") as file:
        file.write(b"%019d" % _generation(db, shard))


def _stamped(folder: Path) -> int:
    try:
        return int((folder / "generation").read_bytes())
    except (FileNotFoundError, ValueError):
        return 0


def is_sound(db: Connection, index: IndexFolder, shard: int, thoroughly: bool = False) -> bool:
    """Without the shard's lock, a no may be wrong."""
    folder = index.shard(shard)
    stamped, generation = _stamped(folder), _generation(db, shard)
    parts = [folder / part for part in PARTS if generation or (folder / part / "meta.json").exists()]
    try:
        documents = [checked_documents(part) for part in parts]
    except DamagedWordsError:
        return False
    if stamped > generation:
        return False
    return not (thoroughly and generation) or _agrees_with_catalog(db, folder, shard, documents)


def _agrees_with_catalog(db: Connection, folder: Path, shard: int, documents: list[int]) -> bool:
    from .word_schema import opens

    with snapshot(db):
        query = "SELECT total(attempted), total(chunks), count(language) FROM files WHERE shard = ?"
        attempted, *expected = db.execute(query, (shard,)).fetchone()
    return bool(attempted or expected == documents) and all(opens(folder, part) for part in PARTS)


def mend(db: Connection, index: IndexFolder, shard: int, thoroughly: bool = False) -> None:
    """A sound shard's writer is not held up."""
    if not is_sound(db, index, shard, thoroughly):
        with index.shard_lock(shard):
            if not is_sound(db, index, shard, thoroughly):
                start_afresh(db, index, shard)


def start_afresh(db: Connection, index: IndexFolder, shard: int) -> None:
    """The caller holds the shard's lock. Killed at any point, it leaves a shard that is owed or still unsound."""
    from .word_writer import WordWriter

    folder = index.shard(shard)
    with transaction(db):
        db.execute(
            """UPDATE files SET owed = ?, revision = revision + 1, attempted = 1,
            marked_signature = iif(owed, marked_signature, coalesce(signature, marked_signature)) WHERE shard = ?""",
            (Owed.BACKLOG, shard),
        )
    note_repair(db, f"word shard {shard}")
    for part in PARTS:
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(folder / part)
    WordWriter(folder).close()
    (folder / "generation").unlink(missing_ok=True)
    with transaction(db):
        db.execute("UPDATE shards SET generation = generation + 1 WHERE id = ?", (shard,))
