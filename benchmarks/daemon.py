"""A real daemon with a cache of its own, driven through the command line and HTTP."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil
from vectr.api.client import Client
from vectr.pipeline import database
from vectr.pipeline.embedding import ModelFolder, VectorCache, prepare_model
from vectr.pipeline.workspace import StateFolder, cache_root

from .corpora import HOME


class Daemon:
    def __init__(self, roots: list[Path], environment: dict[str, str]) -> None:
        self.roots = roots
        self.environment = os.environ | environment

    def start(self, *flags: str) -> None:
        facts = json.loads(self.vectr("start", "--json", *flags))
        self.client = Client(facts["port"])
        self._supervisor = psutil.Process(facts["pid"])

    def stop(self) -> None:
        self.vectr("stop")

    def status(self) -> dict[str, Any]:
        return self.client.request("/v1/status")

    def search(self, query: str, **more: Any) -> list[dict[str, Any]]:
        return self.client.request("/v1/search", {"query": query, **more})["results"]

    def wait_for(self, field: str, every: float = 0.05) -> dict[str, Any]:
        while not (status := self.status())[field]:
            time.sleep(every)
        return status

    def processes(self) -> list[tuple[str, psutil.Process]]:
        """Each with its role."""
        found = []
        for process in (self._supervisor, *self._supervisor.children()):
            with contextlib.suppress(psutil.Error, ValueError):
                command = process.cmdline()
                found.append((command[command.index("run") + 1], process))
        return found

    def catalog(self) -> contextlib.closing[sqlite3.Connection]:
        state = Path(
            self.environment["VECTR_CACHE_DIR"], "vectr-daemon", "workspaces", StateFolder.of(self.roots[0]).key
        )
        return contextlib.closing(database.connect(next(state.glob("index-*/catalog.sqlite"))))

    def share_vectors(self) -> None:
        """Add what it has computed to the user's vector cache, for the benchmarks that only need them to exist."""
        for file in Path(self.environment["VECTR_CACHE_DIR"]).glob("*/vectors/*.sqlite"):
            with contextlib.closing(sqlite3.connect(file)) as computed:
                VectorCache(file.stem).put(dict(computed.execute("SELECT text_hash, vector FROM vectors")))

    def vectr(self, *arguments: str) -> str:
        command = [sys.executable, "-P", "-m", "vectr.cli", *arguments, *(f"--path={root}" for root in self.roots)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, check=True).stdout


@contextlib.contextmanager
def fresh_daemon(*roots: Path, model: bool = True, known_vectors: bool = False) -> Iterator[Daemon]:
    """Not started yet, with an empty index. `known_vectors` shares the user's vector cache."""
    HOME.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=HOME) as cache:
        ours = Path(cache, "vectr-daemon")
        environment = {"VECTR_CACHE_DIR": cache}
        if model:
            folder = ModelFolder()
            prepare_model(folder)
            shutil.copytree(folder.path, ours / "models" / folder.path.name)
        else:
            environment |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": cache}
        if known_vectors:
            (cache_root() / "vectors").mkdir(exist_ok=True)
            (ours / "vectors").symlink_to(cache_root() / "vectors")
        (roots[0] / ".vectr").mkdir(exist_ok=True)
        (roots[0] / ".vectr" / "ide_config").write_text("disabled\n")
        daemon = Daemon(list(roots), environment)
        try:
            yield daemon
        finally:
            daemon.stop()
