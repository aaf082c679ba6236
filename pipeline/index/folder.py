"""One index on disk. It is a cache: keyed by format and model, and made anew when it cannot be used."""

import logging
import sqlite3
from contextlib import closing
from pathlib import Path

from .. import database
from ..embedding.model_folder import ModelFolder
from ..workspace.state import StateFolder, make_folder, remove_folder
from . import backlog

# Raise it when the schema, the chunks or the terms change.
FORMAT = 1

log = logging.getLogger(__name__)


class IndexFolder:
    def __init__(self, state: StateFolder, model: ModelFolder | None = None) -> None:
        self.model = model or ModelFolder()
        self.path = state.path / f"index-{FORMAT}-{self.model.key}"
        self.catalog = self.path / "catalog.sqlite"
        self.queue = self.path / "queue.sqlite"

    def shard(self, number: int) -> Path:
        return self.path / f"shard-{number}"

    def connect(self, read_only: bool = False) -> sqlite3.Connection:
        return database.connect(self.catalog, read_only)

    def begin_run(self) -> None:
        """Make the index ready. Only the holder of the workspace's lock calls this, before any role uses it."""
        for other in self.path.parent.glob("index-*"):
            if other != self.path:
                remove_folder(other)
        if self.catalog.exists() and not self._is_usable():
            remove_folder(self.path)
        for leftover in make_folder(self.path).glob(f"{self.queue.name}*"):
            leftover.unlink(missing_ok=True)
        database.create(self.catalog, Path(__file__).with_name("schema.sql").read_text("utf-8"))
        with closing(self.connect()) as db:
            backlog.begin_run(db)

    def _is_usable(self) -> bool:
        try:
            with closing(self.connect()) as db:
                published = [shard for (shard,) in db.execute("SELECT id FROM shards WHERE generation > 0")]
                if backlog.has_outgrown_its_shard(db):
                    return False
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (
                sqlite3.SQLITE_CORRUPT,
                sqlite3.SQLITE_NOTADB,
                sqlite3.SQLITE_ERROR,
            ):
                raise
            log.warning("The catalog is damaged (%s); indexing again.", error)
            return False
        return all(
            (self.shard(each) / part / "meta.json").exists() for each in published for part in ("chunks", "files")
        )
