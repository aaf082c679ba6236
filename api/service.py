"""`Service` is what one process serves: a workspace's index and memory. `Call` is one request to it.

The CLI imports this module, so memory and the graph are used through their lazy packages.
"""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cachetools import LRUCache

from ..memory import anchors, exchange, graph_additions, notes as notes_package, sharing
from ..memory.audit import audit
from ..memory.knowledge import KnowledgeSettings
from ..memory.location import Repository, StoreLookup, user_store
from ..memory.memory import Memory
from ..memory.recall import ModelLoader
from ..memory.store import STUCK_SECONDS, waiting_at_most
from ..pipeline import graph
from ..pipeline.errors import VectrError
from ..pipeline.snapshot import IndexSnapshot
from ..pipeline.workspace import Files, RefusedFileError, Workspace
from ..workers import Mode
from .errors import ModeError
from .operation import Needs
from .result_cache import ResultCache
from .session import Session, Sessions, UsageCounts

if TYPE_CHECKING:
    from ..memory.notes import Actor
    from ..memory.sharing import CheckoutNotes
    from ..pipeline.index import Replica

# The way in by which a request came.
Surface = Literal["rest", "mcp", "cli"]

_MAX_PATH_CHARS = 4_096
_MAX_CACHED_FOLDERS = 64
# Adds an event, with its facts as keywords, to the audit log.
Audit = Callable[..., None]


class Service:
    """The index and the memory of one workspace. Each store is opened on first use."""

    def __init__(
        self, workspace: Workspace, mode: Mode = "full", replica: "Replica | None" = None, toolsets: Sequence[str] = ()
    ) -> None:
        self.workspace = workspace
        self.mode: Mode = mode
        # Only the daemon has one.
        self.replica = replica
        self.toolsets = toolsets
        # The daemon loads the model in the background. Elsewhere, a call that needs it waits for it.
        self.loader = ModelLoader(waits=replica is None, gives_back=bool(replica and replica.loader.gives_back))
        self.sessions = Sessions()
        self.usage = UsageCounts()
        self.results = ResultCache()
        self.mirror_warning: str | None = None
        # When it last did more than say how it is.
        self.used_at = time.monotonic()
        self._lookup = StoreLookup(workspace.root)
        self._notes: CheckoutNotes | None = None
        # The repository around each working directory that a hook has named.
        self._repositories: LRUCache[str, Repository] = LRUCache(_MAX_CACHED_FOLDERS)
        self._worktrees: dict[Path, CheckoutNotes] = {}
        self._knowledge: tuple[Path, Memory] | None = None
        self._opening = threading.Lock()
        self._mirroring = threading.Lock()

    @property
    def repository(self) -> Repository:
        """The repository that is at the workspace's path now."""
        return self._lookup.repository()

    def notes(self, cwd: str = "") -> "CheckoutNotes":
        """The repository's notes, whose store is made on first use. `cwd` may lie in a worktree below the root."""
        repository, folder = self._lookup.claim()
        notes = self._notes
        if notes is None or notes.checkout.repository is not repository or notes.memory.store.folder != folder:
            notes = self._open_notes(repository, folder)
        if not _is_valid_folder(cwd) or cwd == str(repository.root):
            return notes
        return self._notes_in_worktree(notes, cwd)

    def memory(self) -> Memory:
        """The repository's memory, which holds its notes, lessons and additions to the graph."""
        return self.notes().memory

    def has_memory(self, cwd: str = "") -> bool:
        """Whether the repository has a store, or shared notes to make one for.

        Asking makes none. True if unknown, so that opening it says why.
        """
        try:
            folder = self._lookup.find()
            if folder is None:
                return self.repository.has_shared_notes or self._has_shared_notes_at(cwd)
        except VectrError:
            return True
        # A store's folder that is missing may be in the middle of being replaced, and only a write makes it anew.
        return folder.is_dir()

    @cached_property
    def user_memory(self) -> Memory:
        """The per-user memory, for what belongs to no repository."""
        return Memory(user_store(), self.loader)

    def knowledge_memory(self) -> Memory:
        """The memory that holds documents and facts: the per-user one, unless a setting names another folder."""
        folder = KnowledgeSettings.store_folder()
        if folder == user_store():
            return self.user_memory
        folder = self.workspace.files.real_path(folder)
        if self._knowledge is None or self._knowledge[0] != folder:
            _make_knowledge_folder(folder)
            self._knowledge = folder, Memory(folder, self.loader)
        return self._knowledge[1]

    def wake_models(self) -> None:
        """Keep the models of search and of memory loaded, or begin to load them again. It does not wait."""
        self.used_at = time.monotonic()
        if self.replica:
            self.replica.wake_model()
        self.loader.wake()

    def open_memories(self) -> list[Memory]:
        """Those that have been used so far."""
        memories = [self.user_memory] if "user_memory" in vars(self) else []
        if notes := self._notes:
            memories.append(notes.memory)
        if knowledge := self._knowledge:
            memories.append(knowledge[1])
        return memories

    def observed_calls(self, side: Literal["caller", "callee"], name: str) -> "list[graph.ObservedCall]":
        """The calls seen at run time whose caller, or callee, has this name."""
        with contextlib.suppress(VectrError):  # Trouble with memory must not fail the graph.
            if self.has_memory():
                with self.memory().store.reading() as stored:
                    return graph_additions.observed_calls(stored, side, name)
        return []

    def refresh_mirror(self) -> None:
        """Rewrite the Markdown copy of the notes, if the user has asked for one."""
        self.mirror_warning = None
        if exchange.has_mirror_setting(self.workspace.root) and self.has_memory():
            with self._mirroring:
                self.mirror_warning = exchange.refresh_mirror(self.notes())

    def _open_notes(self, repository: Repository, folder: Path) -> "CheckoutNotes":
        # Opening may wait for another process, so no lock of ours is held meanwhile.
        former = self._notes
        if former and former.memory.store.folder == folder:
            memory = former.memory
        else:
            if former:
                former.memory.store.close()
            memory = Memory(folder, self.loader)
            # A full disk or a busy writer must not keep anyone from reading.
            with contextlib.suppress(VectrError), waiting_at_most(STUCK_SECONDS):
                notes_package.purge_expired(memory.store)
        with self._opening:
            if self._notes and self._notes.memory.store.folder == folder:  # Another thread was quicker.
                memory = self._notes.memory
            self._notes = sharing.CheckoutNotes(memory, self._checkout(repository))
            self._worktrees = {}
            return self._notes

    def _checkout(self, repository: Repository) -> "anchors.Checkout":
        if self.replica is None or self.mode == "memory-only":
            return anchors.Checkout(repository, self.workspace)
        lookups = graph.Lookups(self.replica)
        return anchors.Checkout(repository, self.workspace, lookups.definitions, lookups.files_defining)

    def _has_shared_notes_at(self, cwd: str) -> bool:
        return _is_valid_folder(cwd) and self._repository_around(cwd).has_shared_notes

    def _repository_around(self, cwd: str) -> Repository:
        with self._opening:
            nested = self._repositories.get(cwd)
        if nested is None or not nested.is_current():
            nested = Repository(Path(os.path.realpath(cwd)))
            with self._opening:
                self._repositories[cwd] = nested
        return nested

    def _notes_in_worktree(self, notes: "CheckoutNotes", cwd: str) -> "CheckoutNotes":
        """The same notes as the worktree around `cwd` sees them, if that is another worktree of this repository."""
        nested = self._repository_around(cwd)
        if nested.root == notes.checkout.repository.root or nested.named_store() != notes.memory.store.folder:
            return notes
        known = self._worktrees.get(nested.root)
        if known is None or known.memory is not notes.memory or not known.checkout.repository.is_current():
            known = sharing.CheckoutNotes(notes.memory, anchors.Checkout(nested, Workspace([nested.root])))
            self._worktrees[nested.root] = known
        return known


def _is_valid_folder(cwd: str) -> bool:
    return len(cwd) <= _MAX_PATH_CHARS and "\0" not in cwd and Path(cwd).is_absolute()


def _make_knowledge_folder(folder: Path) -> None:
    """Create the folder, inside one that git ignores."""
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        Files().write_own(folder.parent / ".gitignore", b"*\n")
        folder.mkdir(mode=0o700, exist_ok=True)
    except RefusedFileError:
        raise
    except OSError:
        pass  # A read-only folder can still be read, and a write says why it fails.


@dataclass(frozen=True)
class Call:
    """One request: who asks, and what the service lets them reach in its mode."""

    service: Service
    surface: Surface = "rest"
    # The MCP session, or the one that a REST client names.
    session_id: str = ""
    # The label that the client gives itself.
    client: str = ""
    # The client's own mode, where it wants less than the daemon serves.
    narrowed_to: str = ""
    # The session whose ledger counts, where it is known. A subagent's is `session/agent`.
    editor_session: str = ""
    cwd: str = ""

    @property
    def mode(self) -> str:
        if self.service.mode == "full" and self.narrowed_to:
            return self.narrowed_to
        return self.service.mode

    def require(self, needs: Needs) -> None:
        """Raise ModeError if the mode has turned off what is needed."""
        if needs == "index" and not self.has_index:
            raise ModeError("memory_only_mode", "Code is not indexed, since Vectr runs with --memory-only.")
        if needs in ("notes", "user_memory") and self.mode == "search-only":
            raise ModeError("search_only_mode", "Memory is off, since Vectr runs with --search-only.")

    def audit(self, event: str, **facts: object) -> None:
        """Add an entry to the audit log, if there is one."""
        audit(event, workspace=self.workspace.root, client=self.client, **facts)

    @property
    def session(self) -> Session:
        """The caller's own state."""
        return self.service.sessions.get(self.session_id or self.editor_session)

    @property
    def session_ids(self) -> tuple[str, ...]:
        """The ids under which a note of scope `session` is this caller's. A new note gets the first."""
        parent = self.editor_session.partition("/")[0]
        known = [each for each in (parent, self.editor_session, self.session_id) if each]
        return tuple(dict.fromkeys(known)) or ("",)

    def in_session(self, editor_session: str) -> "Call":
        """The same call in an editor's session, unless the id is empty."""
        return replace(self, editor_session=editor_session[:200]) if editor_session else self

    def actor(self, claimed: "Actor | None" = None) -> "Actor":
        """Who changes a note. MCP is the agent, whatever it claims; the command line and REST are the person."""
        if self.surface == "mcp":
            return "agent"
        return claimed or "human"

    def record_retrieval(self, chunks: list[tuple[str, int]]) -> None:
        """Count chunks, each an id and its tokens, as retrieved."""
        # They count for the editor's session too, which is all that a hook knows.
        for session_id in {self.session_id or self.editor_session, self.editor_session or self.session_id}:
            self.service.sessions.get(session_id).retrievals.retrieved(chunks)

    @property
    def workspace(self) -> Workspace:
        return self.service.workspace

    @property
    def has_index(self) -> bool:
        return self.service.replica is not None and self.mode != "memory-only"

    @property
    def replica(self) -> "Replica":
        self.require("index")
        assert self.service.replica is not None
        return self.service.replica

    @contextlib.contextmanager
    def snapshot(self) -> Iterator[IndexSnapshot]:
        """Open the index for questions."""
        with self.replica.view() as view:
            yield IndexSnapshot(view, self.service.observed_calls)

    @property
    def has_memory(self) -> bool:
        """Whether memory is on and the repository has a store."""
        return self.mode != "search-only" and self.service.has_memory(self.cwd)

    @cached_property
    def notes(self) -> "CheckoutNotes":
        self.require("notes")
        return self.service.notes(self.cwd)

    @property
    def memory(self) -> Memory:
        return self.notes.memory

    @property
    def user_memory(self) -> Memory:
        self.require("user_memory")
        return self.service.user_memory

    @property
    def knowledge_memory(self) -> Memory:
        self.require("user_memory")
        return self.service.knowledge_memory()
