"""The product under test, with a cache of its own: a real daemon, or just its index in this process."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import psutil
from vectr.api.client import Client
from vectr.pipeline.embedding import EmbeddingModel
from vectr.pipeline.index import Indexer, IndexFolder, Replica, View
from vectr.pipeline.state import cache_root
from vectr.pipeline.workspace import Workspace
from vectr.workers import Instance, listen

from .corpora import scratch_folder

VECTR = [sys.executable, "-P", "-m", "vectr.cli"]
# Read once, since an open index sets another.
_USERS_CACHE = cache_root()


class Memory(NamedTuple):
    """The megabytes that some processes hold together."""

    # USS: the pages that only one process has.
    private: float
    # PSS: with a part of each shared page, of a library, a mapped index or a forked parent. Only Linux gives it.
    proportional: float
    # That, without the pages of files, which the system can drop at any time.
    anonymous: float

    def __str__(self) -> str:
        shared = f"{self.proportional:,.0f} MB with their part of shared pages"
        return f"{self.private:,.0f} MB private; {shared}, of which {self.anonymous:,.0f} MB are of no file"


def memory_of(processes: Iterable[psutil.Process]) -> Memory:
    private = proportional = anonymous = 0
    for process in processes:
        with contextlib.suppress(psutil.Error, OSError):
            info = process.memory_full_info()
            private += info.uss
            proportional += getattr(info, "pss", info.uss)
            anonymous += _proc_bytes(process, "smaps_rollup", "Pss_Anon") if psutil.LINUX else info.uss
    return Memory(private / 1e6, proportional / 1e6, anonymous / 1e6)


class Daemon:
    """A daemon that is driven as a user would drive it: through the command line and HTTP."""

    def __init__(self, roots: list[Path], environment: dict[str, str], command: list[str] = VECTR) -> None:
        self.roots = roots
        self.command = command
        self.environment = os.environ | environment

    @property
    def cache(self) -> Path:
        return Path(self.environment["VECTR_CACHE_DIR"], "vectr-daemon")

    def install_model(self) -> None:
        """Copy the user's model into its cache, unless it is there."""
        model = EmbeddingModel()
        model.prepare()
        if not (copy := self.cache / "models" / model.path.name).joinpath(model.manifest_file.name).exists():
            shutil.copytree(model.path, copy, dirs_exist_ok=True)

    def start(self, *flags: str) -> None:
        started = json.loads(self.vectr("start", "--json", *flags))
        if started["port"] is None:  # On a busy machine, `start` can return before the daemon listens.
            started = json.loads(self.vectr("start", "--json", *flags))
        self.client = Client(started["port"])
        self._supervisor = psutil.Process(started["pid"])

    def time_start(self, until: str, *flags: str, every: float) -> float:
        """Start it, and return the seconds from the command until this field of its status is true."""
        started = time.perf_counter()
        self.start(*flags)
        self.wait_for(until, every)
        return time.perf_counter() - started

    def stop(self) -> None:
        self.vectr("stop")

    def end(self) -> None:
        """As `stop`, but it spends no time on erasing the text that edits have removed."""
        with self.open_index() as (workspace, _):
            if instance := Instance.find(workspace.state):
                instance.stop()

    def vectr(self, *arguments: str) -> str:
        """Run a command on its workspace, and return what that prints."""
        command = [*self.command, *arguments, *(f"--path={root}" for root in self.roots)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, check=True).stdout

    def status(self) -> dict[str, Any]:
        return self.client.request("/v1/status")

    def wait_for(self, field: str, every: float = 0.05) -> dict[str, Any]:
        """Poll the status until this field is true, and return that status."""
        while not (status := self.status())[field]:
            time.sleep(every)
        return status

    def search(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        return self.client.request("/v1/search", {"query": query, **arguments})["results"]

    def remember(self, content: str, **arguments: Any) -> int:
        """Save a note, and return its id."""
        return self.client.request("/v1/remember", {"content": content, **arguments})["note_id"]

    def recall(self, query: str) -> dict[str, Any]:
        return self.client.request("/v1/recall", {"query": query})

    def call_tool(self, name: str, /, **arguments: Any) -> str:
        """Call an MCP tool, and return the text of its reply."""
        return self.client.request("/mcp/tools/call", {"name": name, "arguments": arguments})["content"][0]["text"]

    def share_vectors(self) -> None:
        """Add its vectors to the user's cache, for the benchmarks that only need them to exist."""
        with scratch_folder() as scratch:
            archive = str(scratch / "vectors.bin")
            self.vectr("cache", "export", archive)
            subprocess.run([*VECTR, "cache", "import", archive], capture_output=True, check=True)

    @contextlib.contextmanager
    def open_index(self) -> Iterator[tuple[Workspace, IndexFolder]]:
        """Its workspace and index, for use in this process until the end of the block."""
        with mock.patch.dict(os.environ, self.environment):
            workspace = Workspace(self.roots)
            yield workspace, IndexFolder(workspace.state)

    def processes(self) -> list[tuple[str, psutil.Process]]:
        """The supervisor and the processes below it, each with its role."""
        found = []
        for process in (self._supervisor, *self._supervisor.children(recursive=True)):
            with contextlib.suppress(psutil.Error, ValueError):
                command = process.cmdline()
                is_embedder = command[-1:] == ["vectr.pipeline.embedding"]
                found.append(("embedder" if is_embedder else command[command.index("run") + 1], process))
        return found

    def processes_of(self, role: str) -> list[psutil.Process]:
        return [process for its_role, process in self.processes() if its_role == role]

    def memory(self) -> Memory:
        """What all of its processes hold now."""
        return memory_of(process for _, process in self.processes())

    def cpu_seconds(self) -> float:
        """The processor time that its processes have used, with that of children that have ended."""
        times = [process.cpu_times() for _, process in self.processes()]
        return sum(each.user + each.system + each.children_user + each.children_system for each in times)

    @contextlib.contextmanager
    def peak_megabytes(self) -> Iterator[dict[str, float]]:
        """By role, the highest resident memory of any one process, from its start to the end of the block."""
        peaks: dict[str, float] = defaultdict(float)
        done = threading.Event()

        def sample() -> None:
            while not done.wait(0.5):
                with contextlib.suppress(psutil.Error, OSError):
                    for role, process in self.processes():
                        peaks[role] = max(peaks[role], _peak_bytes(process) / 1e6)

        sampler = threading.Thread(target=sample)
        sampler.start()
        try:
            yield peaks
        finally:
            done.set()
            sampler.join()


def _peak_bytes(process: psutil.Process) -> int:
    if not psutil.LINUX:
        return process.memory_info().rss
    return _proc_bytes(process, "status", "VmHWM")


def _proc_bytes(process: psutil.Process, file: str, field: str) -> int:
    with open(f"/proc/{process.pid}/{file}") as lines:
        return next((int(line.split()[1]) * 1024 for line in lines if line.startswith(field)), 0)


@contextlib.contextmanager
def fresh_daemon(
    root: Path, model: bool = True, cached_vectors: bool = False, command: list[str] = VECTR
) -> Iterator[Daemon]:
    """A daemon with an empty index, not yet started. With `cached_vectors` it uses the user's vector cache."""
    with scratch_folder() as scratch:
        stores = os.environ.get("VECTR_DB_DIR", str(scratch / "data"))
        _forget_missing_store(root, Path(stores))
        daemon = Daemon([root], {"VECTR_CACHE_DIR": str(scratch), "VECTR_DB_DIR": stores}, command)
        daemon.cache.mkdir()
        if model:
            daemon.install_model()
        else:
            daemon.environment |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(scratch)}
        if cached_vectors:
            _link_to_users_cache(daemon.cache / "vectors")
        disable_editor_setup(root)
        try:
            yield daemon
        finally:
            if command == VECTR:
                daemon.end()
            else:
                daemon.stop()


def _forget_missing_store(root: Path, stores: Path) -> None:
    """A corpus that still named an earlier daemon's store would have this one load memory's model as it starts."""
    marker = root / ".vectr" / "memory"
    if marker.exists() and not (stores / "vectr-daemon" / "repositories" / marker.read_text().strip()).exists():
        marker.unlink()


@contextlib.contextmanager
def indexed(root: Path, vectors: bool = True) -> Iterator[View]:
    """A new, complete index in this process. Its `vectors` come from the user's model and vector cache."""
    with scratch_folder() as scratch:
        if vectors:
            EmbeddingModel().prepare()
            for shared in ("models", "vectors"):
                _link_to_users_cache(scratch / "vectr-daemon" / shared)
        with mock.patch.dict(os.environ, VECTR_CACHE_DIR=str(scratch)):
            workspace = Workspace([root])
            index = IndexFolder(workspace.state.create())
            build_index(workspace, index)
            replica = Replica(workspace, index)
            replica.catch_up()
            with replica.view() as view:
                yield view


def build_index(workspace: Workspace, index: IndexFolder) -> None:
    """Index the whole workspace in this process, with vectors if the cache has a model."""
    index.begin_run()
    with Indexer(workspace, index) as indexer:
        indexer.run()


def _link_to_users_cache(link: Path) -> None:
    target = _USERS_CACHE / link.name
    target.mkdir(parents=True, exist_ok=True)
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(target)


def disable_editor_setup(root: Path) -> None:
    """Keep `vectr start` from writing editors' settings into this folder."""
    (root / ".vectr").mkdir(parents=True, exist_ok=True)
    (root / ".vectr" / "ide_config").write_text("disabled\n")


def free_port() -> int:
    with listen([]) as socket:
        return socket.getsockname()[1]


def megabytes_on_disk(folder: Path) -> float:
    total = 0
    for file in folder.rglob("*"):
        with contextlib.suppress(OSError):  # A running daemon may have just removed it.
            total += file.stat().st_size
    return total / 1e6
