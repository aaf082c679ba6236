"""What the checks share: the workspace under examination, findings, and the fixes that several of them suggest."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from ...api.client import Client
from ...api.remote import RemoteClient
from ...api.schemas.status import Status
from ...pipeline import shown_commands
from ...pipeline.errors import VectrError
from ...pipeline.index import Catalog, IndexFolder
from ...pipeline.workspace import Listing, Workspace
from ...workers import Instance, Launch
from ..target import Target, working_folder

_TIMEOUT_SECONDS = 10


class Examination:
    """The workspace under examination, and what several checks need to know of it. Each fact is looked up once."""

    def __init__(self, target: Target) -> None:
        self.remote = target.remote()
        if self.remote:
            roots = [self.remote.root]
        elif enclosing := target.instance(warn=False):
            roots = enclosing.launch.roots
        else:
            roots = target.roots()
        self.workspace = Workspace(roots)
        self.instance = Instance.find(self.workspace.state)
        self.launch = self.instance.launch if self.instance else Launch.last(self.workspace.state) or Launch(roots)

    def command(self, name: str, *options: str) -> str:
        """A command of ours that means this workspace from the user's working directory."""
        where = [] if working_folder() == self.workspace.root else [str(self.workspace.root)]
        return shown_commands.command_line("vectr", name, *where, *options)

    @cached_property
    def answer(self) -> Status | VectrError | None:
        """The server's status, or why it gave none. None where no server should be there."""
        if self.remote:
            client = RemoteClient(self.remote)
        elif self.instance:
            client = Client.of(self.instance)
        else:
            return None
        try:
            return msgspec.convert(client.request("/v1/status", timeout=_TIMEOUT_SECONDS), Status)
        except VectrError as error:
            return error
        except msgspec.ValidationError:
            return VectrError("The daemon is another version of Vectr.")

    @property
    def status(self) -> Status | None:
        return self.answer if isinstance(self.answer, Status) else None

    @cached_property
    def listing(self) -> Listing:
        return Listing(self.workspace)

    @cached_property
    def catalog_path(self) -> Path | None:
        """The index's catalog, if there is one. A daemon of an earlier version keeps it in another folder."""
        ours = IndexFolder(self.workspace.state).catalog
        others = self.workspace.state.path.glob(f"index-*/{ours.name}") if self.instance else []
        return next((path for path in (ours, *others) if path.exists()), None)


@contextmanager
def inspect_database(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a database so that its files stay exactly as they are."""
    # On closing, a writer folds a log that is there into the file, and a reader leaves behind one that it made.
    mode = "ro" if Path(f"{path}-wal").exists() else "rw"
    with closing(sqlite3.connect(f"{path.as_uri()}?mode={mode}", uri=True, timeout=_TIMEOUT_SECONDS)) as db:
        db.execute("PRAGMA query_only = ON")
        yield db


@contextmanager
def inspect_catalog(path: Path) -> Iterator[Catalog]:
    with inspect_database(path) as db:
        yield Catalog(db)


def find_corruption(path: Path) -> str | None:
    """What SQLite finds wrong with a database. Any other error, such as a lock that is held, is raised."""
    try:
        with inspect_database(path) as db:
            verdict = db.execute("PRAGMA quick_check(1)").fetchone()[0]
    except sqlite3.DatabaseError as error:
        if not error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise
        return str(error)
    return None if verdict == "ok" else verdict.splitlines()[-1]


class Finding(NamedTuple):
    """One line of doctor's report."""

    # After a warning Vectr still works, though less well than it could.
    level: Literal["ok", "warning", "failure"]
    message: str
    # A shell command.
    fix: str = ""


def ok(message: str) -> Finding:
    return Finding("ok", message)


def warning(message: str, fix: str) -> Finding:
    return Finding("warning", message, fix)


def failure(message: str, fix: str) -> Finding:
    return Finding("failure", message, fix)


def first_few(names: list[str]) -> str:
    """Up to three names, and how many more there are."""
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more


def fix_by_editing(path: Path) -> str:
    return shown_commands.command_to_edit(path)


def fix_by_moving_aside(path: Path) -> str:
    return shown_commands.command_to_move_aside(path)


def fix_by_asking_git(root: Path) -> str:
    return f"{shown_commands.command_line('git', '-C', root, 'rev-parse')}  # and fix what git says"
