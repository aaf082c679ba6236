"""The one running instance of a workspace: its lock, its record, and how to end it."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
import psutil

from ..pipeline.errors import VectrError
from ..pipeline.workspace import StateFolder, Workspace, write_atomically
from .installation import installation_stamp

HOST = "127.0.0.1"
OUTDATED = "The running daemon was started from an older or other installation of Vectr. Run `vectr restart`."
_STOP_SECONDS = 8

T = TypeVar("T")
Mode = Literal["full", "memory-only", "search-only"]


class Launch(msgspec.Struct):
    """How an instance is to run."""

    roots: list[str]
    # The first port to try; 0 for any.
    port: int | None = None
    # A temporary instance ends when its last client leaves.
    temporary: bool = False
    fast: bool = False
    mode: Mode = "full"
    toolsets: list[str] = []
    host: str = HOST
    # A Redis URL, for workers on other machines.
    queue: str = ""

    @property
    def address(self) -> str:
        """Where this machine reaches it."""
        return HOST if self.host in ("0.0.0.0", "::") else self.host

    @property
    def workspace(self) -> Workspace:
        return Workspace(self.roots)


class Instance(msgspec.Struct):
    launch: Launch
    pid: int
    command: list[str]
    # None until the API is listening.
    port: int | None = None
    # The stamp of the installation that started it. The first release recorded none.
    installation: str = ""

    @property
    def is_outdated(self) -> bool:
        return self.installation != installation_stamp()

    def process(self) -> psutil.Process | None:
        """None if the pid is dead, or now belongs to another program."""
        with contextlib.suppress(psutil.Error, ValueError):
            process = psutil.Process(self.pid)
            if process.cmdline() == self.command:
                return process
        return None


def _read(path: Path, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, msgspec.DecodeError, UnicodeError):
        return None


def last_launch(state: StateFolder) -> Launch | None:
    return _read(state.path / "launch.json", Launch)


def save_launch(launch: Launch) -> None:
    write_atomically(launch.workspace.state.create().path / "launch.json", msgspec.json.encode(launch))


def _record_file(state: StateFolder) -> Path:
    return state.path / "instance.json"


def running(state: StateFolder) -> Instance | None:
    instance = _read(_record_file(state), Instance)
    return instance if instance and instance.process() else None


def running_instances() -> list[Instance]:
    return [instance for state in StateFolder.every() if (instance := running(state))]


def own_instance() -> Instance | None:
    """The instance that this process owns, or whose owner started it."""
    return next((each for each in running_instances() if each.pid in (os.getpid(), os.getppid())), None)


def is_outdated(state: StateFolder) -> bool:
    """Whether the workspace's instance runs other code than is installed here now."""
    instance = running(state)
    return instance is not None and instance.is_outdated


def save_instance(instance: Instance) -> None:
    write_atomically(_record_file(instance.launch.workspace.state), msgspec.json.encode(instance))


@contextlib.contextmanager
def owning(launch: Launch) -> Iterator[Instance]:
    """Hold the workspace's lock. The record appears once the index is ready for the other roles."""
    from filelock import FileLock, Timeout

    from ..pipeline.index import IndexFolder

    state = launch.workspace.state.create()
    try:
        held = FileLock(state.path / "owner.lock").acquire(timeout=2)
    except Timeout:
        raise VectrError(f"Vectr is already running for {launch.roots[0]}.") from None
    with held:
        _record_file(state).unlink(missing_ok=True)
        IndexFolder(state).begin_run()
        instance = Instance(launch, os.getpid(), psutil.Process().cmdline(), installation=installation_stamp())
        save_instance(instance)
        yield instance


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def stop(instance: Instance) -> None:
    """Return once none of its processes is left."""
    owner = instance.process()
    if owner is None:
        return
    family = [owner]
    with contextlib.suppress(psutil.NoSuchProcess):
        family += owner.children(recursive=True)
        owner.terminate()
    deadline = time.monotonic() + _STOP_SECONDS
    while family := [process for process in family if is_alive(process)]:
        if time.monotonic() > deadline or not is_alive(owner):
            for process in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        time.sleep(0.01)
