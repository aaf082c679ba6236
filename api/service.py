"""What operations work on: the index and the memories that one process serves, and who is asking."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from ..memory.audit import audit
from ..memory.location import Repository, user_store
from ..memory.recall.loading import ModelLoader
from ..pipeline.workspace.roots import Workspace
from ..workers.instance import Mode
from .errors import ModeError

if TYPE_CHECKING:
    from ..memory.memory import Memory
    from ..pipeline.index.replica import Replica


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
        self.repository = Repository(workspace.root)
        self._memory: Memory | None = None
        self._was_searched_for = False
        self._opening = threading.Lock()

    def memory(self) -> "Memory":
        """The repository's, made on first use."""
        from ..memory.memory import Memory

        with self._opening:
            if self._memory is None or not self._memory.store.path.exists():
                self.repository = Repository(self.workspace.root)
                self._memory = Memory(self.repository.claim_store(), self.loader)
            return self._memory

    def has_memory(self) -> bool:
        """Asking leaves a repository that has none as it is."""
        if self.mode == "search-only":
            return False
        if self._memory or self.repository.named_store():
            return True
        if not self._was_searched_for and self.repository.find_store():
            self.memory()
        self._was_searched_for = True
        return self._memory is not None

    @cached_property
    def user_memory(self) -> "Memory":
        """For what belongs to no repository."""
        from ..memory.memory import Memory

        return Memory(user_store(), self.loader)


@dataclass(frozen=True)
class Call:
    service: Service
    surface: Literal["rest", "mcp", "cli"] = "rest"
    # The MCP session, and the label that the client gives itself.
    session: str = ""
    client: str = ""
    # Where the client wants less than the daemon serves.
    narrowed_to: str = ""

    @property
    def mode(self) -> str:
        return self.narrowed_to if self.service.mode == "full" and self.narrowed_to else self.service.mode

    @property
    def workspace(self) -> Workspace:
        return self.service.workspace

    @property
    def replica(self) -> "Replica":
        if self.service.replica is None or self.mode == "memory-only":
            raise ModeError("memory_only_mode", "Code is not indexed, since Vectr runs with --memory-only.")
        return self.service.replica

    @property
    def memory(self) -> "Memory":
        if self.mode == "search-only":
            raise ModeError("search_only_mode", "Memory is off, since Vectr runs with --search-only.")
        return self.service.memory()

    @property
    def has_memory(self) -> bool:
        return self.mode != "search-only" and self.service.has_memory()

    def audit(self, event: str, **facts: object) -> None:
        audit(event, workspace=self.workspace.root, client=self.client, **facts)
