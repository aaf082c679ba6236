"""Starting a workspace's supervisor, once, however many ask at the same time."""

import logging
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout
from msgspec.structs import replace as replace_fields
from zstandard import ZstdError

from ..pipeline.errors import VectrError
from ..pipeline.workspace import StateFolder, settings
from .children import role_command
from .instance import Instance, Launch, running, save_launch, stop
from .leases import has_clients, lease
from .logs import rotate_log

STARTUP_SECONDS = 20

log = logging.getLogger(__name__)


def _turn(state: StateFolder) -> FileLock:
    return FileLock(state.create().path / "launch.lock", poll_interval=0.01)


def ensure_running(launch: Launch, replace: bool = False) -> tuple[Instance, bool]:
    """The workspace's instance, and whether this call started it. A permanent one replaces a temporary one."""
    state = launch.workspace.state
    with _turn(state):
        instance = running(state)
        if instance and (replace or (instance.launch.temporary and not launch.temporary)):
            stop(instance)
        elif instance and instance.launch.temporary and instance.launch.mode not in ("full", launch.mode):
            launch = replace_fields(instance.launch, mode="full")  # Its clients need both halves between them.
            stop(instance)
        elif instance:
            return _listening(state, None), False
        save_launch(launch)
        return _listening(state, _spawn_supervisor(launch)), True


@contextmanager
def keeping_alive(state: StateFolder, erases: bool = False) -> Iterator[None]:
    """Be a client of the workspace. The last to leave a temporary instance ends it.

    With `erases`, removed text is then erased as at `stop`, if the index is small enough for that to be quick.
    """
    try:
        with lease(state):
            yield
    finally:
        with _turn(state):
            instance = running(state)
            is_last = instance is not None and instance.launch.temporary and not has_clients(state)
            if instance and is_last:
                stop(instance)
        if instance and is_last and erases and (problem := erase_removed_text(instance.launch, only_if_quick=True)):
            log.warning("%s", problem)


def erase_removed_text(launch: Launch, only_if_quick: bool = False) -> str | None:
    """Erase from a stopped workspace's cache the text that is no longer indexed. Returns why some is left, if it is."""
    from ..pipeline.index import IndexFolder, erasure

    workspace = launch.workspace
    state, index = workspace.state, IndexFolder(workspace.state)
    left = f"The cache of {workspace.root} still holds some text that is no longer indexed"
    if not state.path.exists():
        return None
    try:
        # A start waits for its turn, and so does not find the workspace's lock taken.
        with _turn(state), FileLock(state.path / "owner.lock", timeout=0):
            if only_if_quick and not (index.catalog.exists() and erasure.is_quick_to_erase(index)):
                return None
            is_done = erasure.erase_removed_text(index, workspace)
    except Timeout:  # It has been started again meanwhile.
        return None
    except (OSError, sqlite3.Error, ValueError, ZstdError) as error:  # Tantivy's errors are ValueErrors.
        return f"{left} ({error}). Run `vectr stop` again, or delete {state.path}."
    return None if is_done else f"{left}. Run `vectr stop` again to erase more."


def _spawn_supervisor(launch: Launch) -> subprocess.Popen[bytes]:
    state = launch.workspace.state
    rotate_log(state)
    detached = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP if sys.platform == "win32" else 0
    with state.log.open("ab") as log_file:
        supervisor = subprocess.Popen(
            role_command("supervisor", launch.roots[0]),
            stdin=subprocess.DEVNULL,
            stdout=log_file,
            stderr=log_file,
            cwd=state.path.anchor,
            env=settings.portable_environment(),
            start_new_session=True,
            creationflags=detached,
        )
    threading.Thread(target=supervisor.wait, daemon=True).start()  # So that it leaves no zombie with us.
    return supervisor


def _listening(state: StateFolder, supervisor: subprocess.Popen[bytes] | None) -> Instance:
    """Wait for the API's port. An instance that is alive but slow is returned without one."""
    deadline = time.monotonic() + STARTUP_SECONDS
    while True:
        instance = running(state)
        if instance and (instance.port or time.monotonic() > deadline):
            return instance
        if instance is None and supervisor is None:
            raise VectrError("Vectr was stopped while it was starting.")
        if supervisor and (supervisor.poll() is not None or time.monotonic() > deadline):
            supervisor.kill()
            last_words = state.log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise VectrError(f"Vectr did not start. The end of {state.log}:\n{last_words}")
        time.sleep(0.02)
