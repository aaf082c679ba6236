"""Where Vectr 1.12 kept a workspace's notes, and whether they have been brought over."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from ...pipeline.workspace import settings, short_hash

FILE_NAME = "working_context.sqlite"


def find_database(roots: Iterable[Path]) -> Path | None:
    cache = settings.cache_dir() or Path.home() / ".cache" / "vectr"
    hashes = [hashlib.md5(os.fsencode(root), usedforsecurity=False).hexdigest()[:12] for root in roots]
    folders = [settings.db_dir(), *(parent / each for each in hashes for parent in (cache, cache / "db"))]
    return next((folder / FILE_NAME for folder in folders if folder and (folder / FILE_NAME).is_file()), None)


def _mark(store: Path, database: Path) -> Path:
    return store / f"imported-{short_hash(str(database))}"


def was_imported(store: Path | None, database: Path) -> bool:
    return store is not None and _mark(store, database).exists()


def mark_as_imported(store: Path, database: Path) -> None:
    _mark(store, database).touch(0o600)
