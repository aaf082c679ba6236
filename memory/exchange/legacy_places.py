"""Where Vectr 1.12 kept its notes, and whether they have been imported. Every start asks, so it imports little."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from ...pipeline import settings
from ...pipeline.state import short_hash

DATABASE_NAME = "working_context.sqlite"


def find_database(roots: Iterable[Path]) -> Path | None:
    """The database that Vectr 1.12 kept for any of these workspaces."""
    cache = settings.cache_dir() or Path.home() / ".cache" / "vectr"
    hashes = [hashlib.md5(os.fsencode(root), usedforsecurity=False).hexdigest()[:12] for root in roots]
    folders = [settings.db_dir(), *(parent / each for each in hashes for parent in (cache, cache / "db"))]
    return next((folder / DATABASE_NAME for folder in folders if folder and (folder / DATABASE_NAME).is_file()), None)


def was_imported(store: Path | None, database: Path) -> bool:
    """Whether the database has been imported into the store in this folder."""
    return store is not None and _import_marker(store, database).exists()


def mark_as_imported(store: Path, database: Path) -> None:
    _import_marker(store, database).touch(0o600)


def _import_marker(store: Path, database: Path) -> Path:
    return store / f"imported-{short_hash(str(database))}"
