"""What operations work on: the index and the memories that one process serves, and who is asking."""

import contextlib
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cachetools import LRUCache

from ..memory.audit import audit
from ..memory.exchange import has_mirror_setting
from ..memory.location import Repository, user_store
from ..memory.lookup import StoreLookup
from ..memory.recall import ModelLoader
from ..memory.store import STUCK_SECONDS, waiting_at_most
from ..pipeline.errors import VectrError
from ..pipeline.workspace import Workspace
from ..workers import Mode
from .attention import Attention
from .errors import ModeError
from .result_cache import ResultCache

if TYPE_CHECKING:
    from ..memory.anchors import Checkout
    from ..memory.memory import Memory
    from ..memory.notes import Notebook
    from ..pipeline.index import Replica

_LONGEST_PATH = 4_096
_KEPT_FOLDERS = 64


class Service:
    def __init__(
        self, workspace: Workspace, mode: Mode = "full", replica: "Replica | None" = None, toolsets: Sequence[str] = ()
    ) -> None:
        """Only the daemon has a replica. Without one, a call that needs the model loads it."""
        self.workspace = workspace
        self.mode: Mode = mode
        self.replica = replica
        self.toolsets = toolsets
        self.loader = ModelLoader(waits=replica is None)
        self.attention = Attention()
        self.results = ResultCache()
        self.mirror_warning: str | None = None
        self._lookup = StoreLookup(workspace.root)
        self._notebook: Notebook | None = None
        # The repository around each working directory that a hook has named.
        self._nested: LRUCache[str, Repository] = LRUCache(_KEPT_FOLDERS)
        self._worktrees: dict[Path, Notebook] = {}
        self._opening = threading.Lock()
        self._mirroring = threading.Lock()

    @property
    def repository(self) -> Repository:
        """The project that is at the workspace's path now."""
        return self._lookup.repository()

    def notebook(self, cwd: str = "") -> "Notebook":
        """The repository's notes, whose store is made on first use. `cwd` may lie in a worktree below the root."""
        repository, folder = self._lookup.claim()
        notebook = self._notebook
        if notebook is None or notebook.checkout.repository is not repository or notebook.memory.store.folder != folder:
            notebook = self._open(repository, folder)
        if len(cwd) > _LONGEST_PATH or "\0" in cwd or cwd == str(repository.root) or not Path(cwd).is_absolute():
            return notebook
        return self._in_worktree(notebook, cwd)

    def memory(self) -> "Memory":
        return self.notebook().memory

    def has_memory(self) -> bool:
        """Asking leaves a repository that has none as it is. True if it cannot be told, so that opening says why."""
        try:
            folder = self._lookup.find()
        except VectrError:
            return True
        # A store's folder that is missing may be in the middle of being replaced, and only a write makes it anew.
        return folder is not None and folder.is_dir()

    @cached_property
    def user_memory(self) -> "Memory":
        """For what belongs to no repository."""
        from ..memory.memory import Memory

        return Memory(user_store(), self.loader)

    def refresh_mirror(self) -> None:
        self.mirror_warning = None
        if has_mirror_setting(self.workspace.root) and self.has_memory():
            from ..memory.exchange import refresh_mirror

            with self._mirroring:
                self.mirror_warning = refresh_mirror(self.notebook())

    def _open(self, repository: Repository, folder: Path) -> "Notebook":
        from ..memory.memory import Memory
        from ..memory.notes import Notebook, purge_expired

        # Opening may wait for another process, so no lock of ours is held meanwhile.
        former = self._notebook
        if former and former.memory.store.folder == folder:
            memory = former.memory
        else:
            if former:
                former.memory.store.close()
            memory = Memory(folder, self.loader)
            # A full disk or a busy writer must not keep anyone from reading.
            with contextlib.suppress(VectrError), waiting_at_most(STUCK_SECONDS):
                purge_expired(memory.store)
        with self._opening:
            if self._notebook and self._notebook.memory.store.folder == folder:
                memory = self._notebook.memory
            self._notebook, self._worktrees = Notebook(memory, self._checkout(repository)), {}
            return self._notebook

    def _checkout(self, repository: Repository) -> "Checkout":
        from ..memory.anchors import Checkout

        if self.replica is None or self.mode == "memory-only":
            return Checkout(repository, self.workspace)
        from ..pipeline.graph import Lookups

        index = Lookups(self.replica)
        return Checkout(repository, self.workspace, index.definitions, index.files_defining)

    def _in_worktree(self, notebook: "Notebook", cwd: str) -> "Notebook":
        """The same notes as the worktree around `cwd` sees them, if it is another."""
        with self._opening:
            nested = self._nested.get(cwd)
        if nested is None or not nested.is_current():
            nested = Repository(Path(os.path.realpath(cwd)))
            with self._opening:
                self._nested[cwd] = nested
        if nested.root == notebook.checkout.repository.root or nested.named_store() != notebook.memory.store.folder:
            return notebook
        from ..memory.anchors import Checkout
        from ..memory.notes import Notebook

        known = self._worktrees.get(nested.root)
        if known is None or known.memory is not notebook.memory or not known.checkout.repository.is_current():
            known = self._worktrees[nested.root] = Notebook(notebook.memory, Checkout(nested, Workspace([nested.root])))
        return known


@dataclass(frozen=True)
class Call:
    service: Service
    surface: Literal["rest", "mcp", "cli"] = "rest"
    # The MCP session, and the label that the client gives itself.
    session: str = ""
    client: str = ""
    # Where the client wants less than the daemon serves.
    narrowed_to: str = ""
    # The session whose ledger counts, where it is known. A subagent's is `session/agent`.
    editor_session: str = ""
    cwd: str = ""

    @property
    def mode(self) -> str:
        return self.narrowed_to if self.service.mode == "full" and self.narrowed_to else self.service.mode

    @property
    def workspace(self) -> Workspace:
        return self.service.workspace

    @property
    def sessions(self) -> tuple[str, ...]:
        """The ids under which a note of scope `session` is this caller's. A new note gets the first."""
        known = self.editor_session.partition("/")[0], self.editor_session, self.session
        return tuple(dict.fromkeys(filter(None, known))) or ("",)

    def in_session(self, editor_session: str) -> "Call":
        return replace(self, editor_session=editor_session[:200]) if editor_session else self

    @property
    def has_index(self) -> bool:
        return self.service.replica is not None and self.mode != "memory-only"

    @property
    def replica(self) -> "Replica":
        if self.service.replica is None or not self.has_index:
            raise ModeError("memory_only_mode", "Code is not indexed, since Vectr runs with --memory-only.")
        return self.service.replica

    @property
    def has_memory(self) -> bool:
        return self.mode != "search-only" and self.service.has_memory()

    @cached_property
    def notebook(self) -> "Notebook":
        self._refuse_if_search_only()
        return self.service.notebook(self.cwd)

    @property
    def user_memory(self) -> "Memory":
        self._refuse_if_search_only()
        return self.service.user_memory

    def _refuse_if_search_only(self) -> None:
        if self.mode == "search-only":
            raise ModeError("search_only_mode", "Memory is off, since Vectr runs with --search-only.")

    @property
    def memory(self) -> "Memory":
        return self.notebook.memory

    def audit(self, event: str, **facts: object) -> None:
        audit(event, workspace=self.workspace.root, client=self.client, **facts)
