"""How the server that an editor has started reaches its workspace, and any worktree that the agent enters later."""

import contextlib
import logging
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from ... import workers
from ...pipeline.errors import VectrError
from ...pipeline.workspace import checkout_around
from ...workers import Autostart, Instance
from ..client import JoinedClient

# A worktree that the agent only visits has its instance for this long after the last call.
VISIT_SECONDS = 300

log = logging.getLogger(__name__)


class EditorClient(JoinedClient):
    """A client that starts the workspace's instance as the user last did, and none after `vectr stop`."""

    def _instance(self) -> Instance:
        workers.take_lease(self.state)  # The folder is new if the worktree was removed and made again.
        running = Instance.find(self.state)
        if running and running.port:
            return running
        root = self._launch.workspace.root
        if not root.is_dir():
            raise VectrError(f"{root} does not exist any more.")
        record = Autostart.around(root)
        if record and record.launch.workspace.root == root:
            return workers.start_unasked(record)
        return super()._instance()


class Worktrees:
    """The other checkouts of the editor's repository that calls have come from, each kept alive while it is used."""

    def __init__(self, own: EditorClient, folder: Path) -> None:
        """`own` serves `folder`, in which the editor has started."""
        self._own = own
        self._checkout = checkout_around(folder)
        self._lock = threading.Lock()
        self._visits: dict[Path, _Visit] = {}

    @contextlib.contextmanager
    def client_for(self, folder: Path | None) -> Iterator[EditorClient]:
        """The client for a call that is made from this folder."""
        roots = self._roots_in_other_checkout(folder) if folder else None
        if roots is None:
            yield self._own
            return
        with self._lock:
            root = Path(roots[0])
            if root not in self._visits:
                self._visits[root] = _Visit(EditorClient(roots))
            visit = self._visits[root]
            try:
                yield visit.client
            finally:
                visit.last_call = time.monotonic()

    @contextlib.contextmanager
    def ending_visits(self) -> Iterator[None]:
        """While it is open, visits end once they are idle. At its end, all do."""
        is_ending = threading.Event()

        def end_idle_visits() -> None:
            while not is_ending.wait(VISIT_SECONDS / 10):
                self._end_visits(idle_seconds=VISIT_SECONDS)

        threading.Thread(target=end_idle_visits, name="worktree-visits", daemon=True).start()
        try:
            yield
        finally:
            is_ending.set()
            self._end_visits(idle_seconds=0)

    def _roots_in_other_checkout(self, folder: Path) -> list[str] | None:
        """The workspace there. None for any other folder: an agent's `cd` must not have just anything indexed."""
        checkout = checkout_around(folder)
        if not (checkout and self._checkout) or checkout == self._checkout or checkout[1] != self._checkout[1]:
            return None
        top, own_top = checkout[0], self._checkout[0]
        own_root = Path(self._own.roots[0])
        same_root = top / own_root.relative_to(own_top) if own_root.is_relative_to(own_top) else top
        record = Autostart.around(same_root)
        return record.launch.roots if record else [str(same_root)]

    def _end_visits(self, idle_seconds: float) -> None:
        with self._lock:
            for root, visit in list(self._visits.items()):
                if time.monotonic() - visit.last_call >= idle_seconds:
                    self._visits.pop(root).end()


class _Visit:
    """A lease on one worktree's instance."""

    def __init__(self, client: EditorClient) -> None:
        self.client = client
        self.last_call = time.monotonic()
        self._lease = contextlib.ExitStack()
        self._lease.enter_context(workers.keeping_alive(client.state, erases=True))

    def end(self) -> None:
        try:
            self._lease.close()
        except OSError as error:
            log.warning("The instance for %s could not be ended: %s", self.client.roots[0], error)
