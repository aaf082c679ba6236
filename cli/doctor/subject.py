"""The workspace under examination, and what several checks need to know of it."""

import shlex
import sqlite3
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

import msgspec

from ...api.client import Client
from ...api.operations.status_reply import Status
from ...api.remote import RemoteClient
from ...pipeline.errors import VectrError
from ...pipeline.index import IndexFolder
from ...pipeline.workspace import Listing, Workspace
from ...workers import Launch, last_launch, running
from ..locating import find_instance, find_remote, working_folder, workspace_roots

_ANSWER_SECONDS = 10


class Subject:
    def __init__(self, arguments: Namespace) -> None:
        self.remote = find_remote(arguments)
        around = None if self.remote else find_instance(arguments)
        roots = [self.remote.root] if self.remote else around.launch.roots if around else workspace_roots(arguments)
        self.workspace = Workspace(roots)
        self.instance = running(self.workspace.state)
        self.launch = self.instance.launch if self.instance else last_launch(self.workspace.state) or Launch(roots)

    def command(self, name: str, *options: str) -> str:
        """A command of ours that means this workspace from the user's working directory."""
        is_here = working_folder() == self.workspace.root
        return shlex.join(["vectr", name, *([] if is_here else [str(self.workspace.root)]), *options])

    @cached_property
    def answer(self) -> Status | VectrError | None:
        """The daemon's status, or why it gave none. None where no daemon should be there."""
        client = RemoteClient(self.remote) if self.remote else self.instance and Client.of(self.instance)
        try:
            return client and msgspec.convert(client.request("/v1/status", timeout=_ANSWER_SECONDS), Status)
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
    def catalog(self) -> Path | None:
        """The index's catalog, if there is one. A daemon of an earlier version keeps it in another folder."""
        ours = IndexFolder(self.workspace.state).catalog
        others = self.workspace.state.path.glob(f"index-*/{ours.name}") if self.instance else []
        return next((each for each in (ours, *others) if each.exists()), None)


@contextmanager
def looking_into(database: Path) -> Iterator[sqlite3.Connection]:
    # On closing, a writer folds a log that is there into the file, and a reader leaves behind one that it made.
    mode = "ro" if Path(f"{database}-wal").exists() else "rw"
    with closing(sqlite3.connect(f"{database.as_uri()}?mode={mode}", uri=True, timeout=_ANSWER_SECONDS)) as db:
        db.execute("PRAGMA query_only = ON")
        yield db


def damage_in(database: Path) -> str | None:
    """Any other error, such as a lock that is held, is raised: it is no damage."""
    try:
        with looking_into(database) as db:
            verdict = db.execute("PRAGMA quick_check(1)").fetchone()[0]
    except sqlite3.DatabaseError as error:
        if not error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise
        return str(error)
    return None if verdict == "ok" else verdict.splitlines()[-1]
