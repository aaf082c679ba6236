"""A client's side of an instance's life: starting it once, keeping it alive, and erasing old text after it stops."""

import logging
import sqlite3
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec
from filelock import FileLock, Timeout
from zstandard import ZstdError

from ..pipeline import index, settings, system
from ..pipeline.errors import VectrError
from ..pipeline.state import StateFolder
from ..pipeline.workspace import enclosing_folders, is_linked_worktree
from .autostart import Autostart
from .cache_usage import prune_worktree_indexes
from .instance import Instance, Launch, has_clients, kept_port, lease, owner_lock_file, rotate_log
from .processes import role_command

STARTUP_SECONDS = 20

log = logging.getLogger(__name__)


def ensure_running(
    launch: Launch, replace: bool = False, environment: Callable[[], dict[str, str]] = settings.portable_environment
) -> tuple[Instance, bool]:
    """Start the workspace's instance unless it runs. Returns it, and whether this call started it.

    A permanent instance replaces a temporary one. `environment` gives that of a new instance, or raises to forbid one.
    """
    state = launch.workspace.state
    with _launch_lock(state):
        instance = Instance.find(state)
        if instance:
            is_temporary = instance.launch.temporary
            is_replaced = replace or (is_temporary and not launch.temporary)
            if not is_replaced:
                if not is_temporary or instance.launch.mode in ("full", launch.mode):
                    return _wait_until_listening(state, supervisor=None), False
                # Between them, its clients need both search and memory.
                launch = msgspec.structs.replace(instance.launch, mode="full")
        variables = environment()
        if instance:
            instance.stop()
        is_in_worktree = is_linked_worktree(enclosing_folders(launch.workspace.root)[-1])
        launch.is_disposable = launch.temporary and is_in_worktree and not kept_port(state)
        launch.save()
        return _wait_until_listening(state, _spawn_supervisor(launch, variables)), True


def start_unasked(record: Autostart) -> Instance:
    """For an editor: start the instance as the record says, unless it runs. Raises VectrError if it may not."""

    def environment() -> dict[str, str]:
        # It is read again, under the launch lock, since `vectr stop` may have come meanwhile.
        current = Autostart.around(record.launch.workspace.root) or record
        if current.obstacle:
            raise VectrError(current.obstacle)
        return current.environment()

    return ensure_running(record.launch, environment=environment)[0]


def keep_off(launch: Launch) -> None:
    """Remember that the user has stopped the workspace. A start that is under way finishes first, and none follows."""
    with _launch_lock(launch.workspace.state):
        Autostart(launch, is_stopped=True).save()
        if Launch.last(launch.workspace.state) is None:  # Pruning goes by it, and a stop must not outlive its worktree.
            launch.save()


def _launch_lock(state: StateFolder) -> FileLock:
    """Clients that start or stop an instance take turns, so that many at once make only one."""
    return FileLock(state.create().path / "launch.lock", poll_interval=0.01)


def _spawn_supervisor(launch: Launch, environment: dict[str, str]) -> subprocess.Popen[bytes]:
    state = launch.workspace.state
    rotate_log(state)
    with state.log.open("ab") as log_file:
        supervisor = system.start_python(
            role_command("supervisor", launch.roots[0]),
            stdin=subprocess.DEVNULL,
            stdout=log_file,
            stderr=log_file,
            cwd=state.path.anchor,
            env=environment,
            start_new_session=True,
            creationflags=system.detached_creation_flags(),
        )
    threading.Thread(target=supervisor.wait, daemon=True).start()  # So that it leaves no zombie with us.
    return supervisor


def _wait_until_listening(state: StateFolder, supervisor: subprocess.Popen[bytes] | None) -> Instance:
    """Wait for the API's port. An instance that is alive but slow is returned without one."""
    deadline = time.monotonic() + STARTUP_SECONDS
    while True:
        instance = Instance.find(state)
        if instance and (instance.port or time.monotonic() > deadline):
            return instance
        if instance is None and supervisor is None:
            raise VectrError("Vectr was stopped while it was starting.")
        if supervisor and (supervisor.poll() is not None or time.monotonic() > deadline):
            supervisor.kill()
            last_line = state.log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise VectrError(f"Vectr did not start. The end of {state.log}:\n{last_line}")
        time.sleep(0.02)


@contextmanager
def keeping_alive(state: StateFolder, erases: bool = False) -> Iterator[None]:
    """Be a client of the workspace. The last to leave a temporary instance ends it.

    With `erases`, removed text is then erased as at `stop`, if the index is small enough for that to be quick.
    """
    try:
        with lease(state):
            yield
    finally:
        stopped = _stop_if_unused(state)
        if stopped and erases and (problem := erase_removed_text(stopped.launch, only_if_quick=True)):
            log.warning("%s", problem)
        if stopped and stopped.launch.is_disposable:
            prune_worktree_indexes()


def _stop_if_unused(state: StateFolder) -> Instance | None:
    """Stop a temporary instance that has no client left, and return it."""
    if not state.path.exists():  # It has been pruned, and the lock would make it again.
        return None
    with _launch_lock(state):
        instance = Instance.find(state)
        if instance is None or not instance.launch.temporary or has_clients(state):
            return None
        instance.stop()
        return instance


def erase_removed_text(launch: Launch, only_if_quick: bool = False) -> str | None:
    """Erase from a stopped workspace's cache the text that is no longer indexed. Returns why some is left, if it is."""
    workspace = launch.workspace
    state = workspace.state
    if not state.path.exists():
        return None
    folder = index.IndexFolder(state)
    some_is_left = f"The cache of {workspace.root} still holds some text that is no longer indexed"
    try:
        # A start waits for the launch lock, and so does not find the workspace's lock taken.
        with _launch_lock(state), FileLock(owner_lock_file(state), timeout=0):
            is_done = index.erase_old_text(workspace, folder, only_if_quick)
    except Timeout:  # It has been started again meanwhile.
        return None
    except (OSError, sqlite3.Error, ValueError, ZstdError) as error:  # Tantivy's errors are ValueErrors.
        return f"{some_is_left} ({error}). Run `vectr stop` again, or delete {state.path}."
    return None if is_done else f"{some_is_left}. Run `vectr stop` again to erase more."
