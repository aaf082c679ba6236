"""A workspace's one running daemon, as other processes find it: its record, its port, its clients and its log.

All of these are small files in the workspace's state folder.
"""

import contextlib
import os
import shutil
import socket
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
import psutil

from ..pipeline import settings, system
from ..pipeline.state import StateFolder, cache_root, short_hash, write_atomically
from ..pipeline.throttle import Throttled
from ..pipeline.workspace import Workspace

HOST = "127.0.0.1"
DEFAULT_PORT = 8765
LARGEST_LOG_BYTES = 5 * 2**20
OUTDATED = "The running daemon was started from an older or other installation of Vectr. Run `vectr restart`."

_STOP_SECONDS = 8
_PORTS_TRIED = 100
_PACKAGE = Path(__file__).parents[1]
_SUBPACKAGES = ("api", "cli", "memory", "pipeline", "workers")

T = TypeVar("T")
Mode = Literal["full", "memory-only", "search-only"]


class Launch(msgspec.Struct):
    """How an instance is to run."""

    roots: list[str]
    # The first port to try; 0 for any.
    port: int | None = None
    # A temporary instance ends when its last client leaves.
    temporary: bool = False
    # Whether the workers keep their normal priority.
    fast: bool = False
    mode: Mode = "full"
    toolsets: list[str] = []
    host: str = HOST
    # A Redis URL, for workers on other machines.
    queue: str = ""
    # Whether it is a temporary instance of a linked worktree, whose index is pruned without being asked.
    is_disposable: bool = False

    @staticmethod
    def last(state: StateFolder) -> "Launch | None":
        """How the workspace was last started, whether or not it still runs."""
        return read_record(launch_file(state), Launch)

    def save(self) -> None:
        write_atomically(launch_file(self.workspace.state.create()), msgspec.json.encode(self))

    @property
    def address(self) -> str:
        """Where this machine reaches it."""
        return HOST if self.host in ("0.0.0.0", "::") else self.host

    @property
    def workspace(self) -> Workspace:
        return Workspace(self.roots)


class Instance(msgspec.Struct):
    """The record of a running daemon. `pid` and `command` are of its owner, which holds the workspace's lock."""

    launch: Launch
    pid: int
    command: list[str]
    # None until the API is listening.
    port: int | None = None
    # The stamp of the installation that started it. The first release recorded none.
    installation: str = ""

    @staticmethod
    def find(state: StateFolder) -> "Instance | None":
        """The workspace's instance, if one is running."""
        instance = read_record(instance_file(state), Instance)
        return instance if instance and instance.process() else None

    @staticmethod
    def all() -> "list[Instance]":
        """Every instance that is running for this user."""
        return [instance for state in StateFolder.every() if (instance := Instance.find(state))]

    @staticmethod
    def current() -> "Instance | None":
        """The instance that this process owns, or whose owner started it."""
        return next((each for each in Instance.all() if each.pid in (os.getpid(), os.getppid())), None)

    def save(self) -> None:
        write_atomically(instance_file(self.launch.workspace.state), msgspec.json.encode(self))

    @property
    def is_outdated(self) -> bool:
        """Whether it runs other code than is installed here now."""
        return self.installation != installation_stamp()

    def process(self) -> psutil.Process | None:
        """The owner's process. None if the pid is dead, or now belongs to another program."""
        with contextlib.suppress(psutil.Error, ValueError):
            process = psutil.Process(self.pid)
            if process.cmdline() == self.command:
                return process
        return None

    def stop(self) -> None:
        """End the instance, and return once none of its processes is left."""
        owner = self.process()
        if owner is None:
            return
        processes = [owner]
        with contextlib.suppress(psutil.NoSuchProcess):
            processes += owner.children(recursive=True)
            owner.terminate()
        deadline = time.monotonic() + _STOP_SECONDS
        while processes := [process for process in processes if is_alive(process)]:
            if time.monotonic() > deadline or not is_alive(owner):
                for process in processes:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.kill()
            time.sleep(0.01)


def launch_file(state: StateFolder) -> Path:
    return state.path / "launch.json"


def instance_file(state: StateFolder) -> Path:
    return state.path / "instance.json"


def owner_lock_file(state: StateFolder) -> Path:
    """The workspace's lock. Whoever holds it may replace or delete the index."""
    return state.path / "owner.lock"


def read_record(path: Path, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(system.retry_while_busy(path.read_bytes), type=kind)
    except (OSError, msgspec.DecodeError, UnicodeError):
        return None


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


# Telling one installation of Vectr from another, even where both have the same version number.


def is_outdated(state: StateFolder, is_polled: bool = False) -> bool:
    """Whether the workspace has an instance that runs other code than is installed here now.

    Looking at every module takes milliseconds, so with `is_polled` the answer may be a moment old.
    """
    instance = Instance.find(state)
    return instance is not None and instance.installation != (_recent_stamp() if is_polled else installation_stamp())


def installation_stamp() -> str:
    """A hash that changes when a module of the package is rewritten, added or removed."""
    modules = []
    for subpackage in _SUBPACKAGES:
        for folder, subfolders, names in os.walk(_PACKAGE / subpackage):
            subfolders[:] = [name for name in subfolders if name != "__pycache__"]
            for path in (os.path.join(folder, name) for name in names if name.endswith(".py")):
                with contextlib.suppress(OSError):
                    stat = os.stat(path)
                    modules.append(f"{path} {stat.st_size} {stat.st_mtime_ns}")
    return short_hash("\n".join(sorted(modules)))


_recent_stamp = Throttled(installation_stamp)


# Ports. Each workspace keeps one of its own, so that an editor's config never reaches another workspace.


def kept_port(state: StateFolder) -> int | None:
    """The workspace's own port, if it has had one."""
    try:
        return settings.parse_port(system.retry_while_busy((state.path / "port").read_text))
    except (OSError, ValueError):
        return None


def keep_port(state: StateFolder, port: int) -> None:
    if kept_port(state) != port:  # An API that is replaced on a full disk must still come up.
        write_atomically(state.path / "port", str(port).encode())


def listen_and_keep(state: StateFolder, asked: int | None, host: str = HOST) -> socket.socket:
    """Listen on the port that was asked for, else the workspace's own, else one that no workspace keeps."""
    from filelock import FileLock  # Slow to import, and most commands take no lock.

    with FileLock(cache_root() / "ports.lock"):
        others = {kept_port(other): other for other in StateFolder.every() if other.key != state.key}
        own = kept_port(state)
        first = asked or settings.port() or DEFAULT_PORT
        wanted_range = range(first, min(first + _PORTS_TRIED, 65536))
        has_preference = bool(asked) or first != DEFAULT_PORT
        ports = [asked] if asked else []
        if own and (own in wanted_range or not has_preference):
            ports.append(own)
        ports += [port for port in wanted_range if port not in others]

        listener = listen(ports, host)
        port: int = listener.getsockname()[1]
        if port in others:
            (others[port].path / "port").unlink()
        keep_port(state, port)
        return listener


def listen(ports: Iterable[int], host: str = HOST) -> socket.socket:
    """Listen on the first of these ports that is free, or else on any."""
    for port in ports:
        with contextlib.suppress(OSError):
            return listen_at(host, port)
    return listen_at(host, 0)


def listen_at(host: str, port: int) -> socket.socket:
    """Listen on exactly this port."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")


def is_free(port: int) -> bool:
    with listen([port]) as listener:
        return listener.getsockname()[1] == port


# Leases: the clients that keep a temporary instance alive.


@contextlib.contextmanager
def lease(state: StateFolder) -> Iterator[None]:
    """Count this process as a client of the workspace."""
    mark = take_lease(state)
    try:
        yield
    finally:
        mark.unlink(missing_ok=True)


def take_lease(state: StateFolder) -> Path:
    """Take or renew this process's lease, and return the file that stands for it."""
    mark = state.create().path / f"client-{os.getpid()}"
    if not mark.exists():
        mark.write_bytes(_command_of(psutil.Process()))
    return mark


def _command_of(process: psutil.Process) -> bytes:
    return os.fsencode("\0".join(process.cmdline()))


def has_clients(state: StateFolder) -> bool:
    """Whether a living process holds a lease. The leases of dead ones are removed on the way."""
    for mark in state.path.glob("client-*"):
        pid = int(mark.name.partition("-")[2])
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            # After a reboot, another program may have the pid. The first release's marks are empty.
            if is_alive(process) and mark.read_bytes() in (b"", _command_of(process)):
                return True
        mark.unlink(missing_ok=True)
    return False


# The log.


def rotate_log(state: StateFolder) -> None:
    """Keep the log short. Every process appends to the one open file, so it is copied and emptied, not renamed."""
    with contextlib.suppress(OSError):
        if state.log.stat().st_size > LARGEST_LOG_BYTES:
            try:
                shutil.copyfile(state.log, state.log.with_suffix(".log.1"))
            finally:
                os.truncate(state.log, 0)
