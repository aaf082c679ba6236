"""Whether the index comes out right through random changes, with kill -9 of any process at any moment."""

import contextlib
import itertools
import os
import random
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import psutil
from vectr.api.client import UnreachableError
from vectr.pipeline.embedding import unpack
from vectr.pipeline.index import IndexFolder, dump_index
from vectr.pipeline.state import StateFolder, remove_cache_folder
from vectr.pipeline.workspace import Workspace

from .daemon import Daemon, build_index, fresh_daemon
from .notes import empty_project
from .results import Row
from .workload import GeneratedRepository

_KILLS = 500
# A later edit would hide a difference, so the index is compared along the way.
_KILLS_PER_ROUND = 25
_TIMEOUT_SECONDS = 60
_VICTIMS = ["worker"] * 6 + ["watcher"] * 2 + ["api", "supervisor"]
# Each layout of the index, with the number of extra files that brings it about.
_LAYOUTS = {"one shard": 0, "several shards": 1_100}
_SAME_VECTOR_COSINE = 0.998

Difference = tuple[Any, ...]


def rows(kills: int = _KILLS) -> Iterator[Row]:
    for seed, (layout, data_files) in enumerate(_LAYOUTS.items()):
        with empty_project() as root, fresh_daemon(root) as daemon, mock.patch.dict(os.environ, daemon.environment):
            chaos = Chaos(daemon, seed, data_files)
            differences = []
            for _ in range(kills // len(_LAYOUTS) // _KILLS_PER_ROUND):
                differences += chaos.round(_KILLS_PER_ROUND)
            repairs = chaos.repairs()
        problems = differences + repairs
        measure = f"differences from a fresh index after {chaos.kills.total()} kills, {layout}"
        row = Row(measure, "0", f"{len(differences)}; {len(repairs)} repairs", not problems)
        yield row.adding(f"first: {str(problems[0])[:200]}") if problems else row


class Chaos:
    """Changes a generated repository and kills its daemon's processes.

    It starts the daemon, which must use this process's cache.
    """

    def __init__(self, daemon: Daemon, seed: int, data_files: int = 0) -> None:
        self.kills: Counter[str] = Counter()
        self._daemon = daemon
        self._rng = random.Random(seed)
        self._workspace = Workspace(daemon.roots)
        self._index = IndexFolder(self._workspace.state)
        self._repository = GeneratedRepository(daemon.roots[0], random.Random(seed), data_files)
        daemon.start()

    def round(self, kills: int) -> list[Difference]:
        """Kill this many processes among changes. Returns how the index then differs from one built from scratch."""
        roles = list(itertools.islice(itertools.cycle(_VICTIMS), kills))
        for role in self._rng.sample(roles, kills):
            self._make_changes()
            self._kill(role)
        self._repository.change()
        return self._settled_differences()

    def repairs(self) -> list[str]:
        """The log's reports of damage. There should be none: a repair would hide what a kill had broken."""
        return [line for line in self._workspace.state.log.read_text().splitlines() if "damaged" in line]

    def _make_changes(self) -> None:
        # Without a pause now and then, every kill would meet a process that is still starting.
        time.sleep(self._rng.choice([0, 0, 0.2, 0.9]))
        for _ in range(self._rng.randint(1, 6)):
            self._repository.change()
            time.sleep(self._rng.uniform(0, 0.06))

    def _kill(self, role: str) -> None:
        """Kill a process of this role, and a busy one if there is any."""
        while not (victims := self._daemon.processes_of(role)):
            if role == "worker":  # There is none without work.
                self._repository.change()
            time.sleep(0.05)
        self._rng.shuffle(victims)
        with contextlib.suppress(psutil.NoSuchProcess):
            max(victims, key=_is_busy).kill()
        self.kills[role] += 1
        if role == "supervisor":
            self._repository.change()
            self._daemon.start()

    def _settled_differences(self) -> list[Difference]:
        """Wait for the index to come right. No scan is asked for: the daemon has to find its own way."""
        expected = built_from_scratch(self._workspace)
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        differences: list[Difference] = [("never ready",)]
        while differences and time.monotonic() < deadline:
            time.sleep(0.2)
            with contextlib.suppress(UnreachableError):
                if self._daemon.status()["fully_ready"]:
                    differences = contents_of(self._index).differences(expected)
        return differences


def _is_busy(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
    return False


class IndexContents(NamedTuple):
    """What an index holds, without the ids that depend on its history."""

    rows: Counter[tuple[Any, ...]]
    vectors: dict[bytes, bytes]

    def differences(self, expected: "IndexContents") -> list[Difference]:
        found = [("extra", *row) for row in self.rows - expected.rows]
        found += [("missing", *row) for row in expected.rows - self.rows]
        for key in self.vectors.keys() & expected.vectors.keys():
            ours, theirs = unpack([self.vectors[key], expected.vectors[key]])
            if np.dot(ours, theirs) < _SAME_VECTOR_COSINE:
                found.append(("another vector", key))
        return found


def contents_of(index: IndexFolder) -> IndexContents:
    return IndexContents(*dump_index(index))


def built_from_scratch(workspace: Workspace) -> IndexContents:
    state = StateFolder("from-scratch").create()
    try:
        index = IndexFolder(state)
        build_index(workspace, index)
        return contents_of(index)
    finally:
        remove_cache_folder(state.path)
