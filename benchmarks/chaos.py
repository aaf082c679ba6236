"""Whether the index comes out right through random changes, with kill -9 of any process at any moment."""

import contextlib
import os
import random
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any
from unittest import mock

import psutil
from vectr.api.client import UnreachableError
from vectr.pipeline.index import IndexFolder
from vectr.pipeline.workspace import Workspace

from .daemon import Daemon, fresh_daemon
from .generated import GeneratedRepository
from .index_contents import built_from_scratch, contents_of
from .notebooks import empty_project
from .table import Row

_KILLS = 500
# A later edit would hide a difference, so the index is compared along the way.
_KILLS_PER_ROUND = 25
_QUIET_SECONDS = 60
_ROLES = {"worker": 6, "watcher": 2, "api": 1, "supervisor": 1}


class Chaos:
    """The daemon is not started yet, and uses this process's cache."""

    def __init__(self, daemon: Daemon, seed: int, data_files: int = 0) -> None:
        self.kills: Counter[str] = Counter()
        self._daemon, self._chance = daemon, random.Random(seed)
        self._workspace = Workspace(daemon.roots)
        self._index = IndexFolder(self._workspace.state)
        self._repository = GeneratedRepository(daemon.roots[0], random.Random(seed), data_files)
        daemon.start()

    def round(self, kills: int) -> list[tuple[Any, ...]]:
        """Returns how the index differs afterwards from one built from scratch."""
        roles = [role for role, share in _ROLES.items() for _ in range(share)] * kills
        for role in self._chance.sample(roles[:kills], kills):
            self._stir()
            self._kill(role)
        self._repository.change()
        return self._differences()

    def repairs(self) -> list[str]:
        """A kill is no damage, and a repair would hide what it had broken."""
        return [line for line in self._workspace.state.log.read_text().splitlines() if "damaged" in line]

    def _stir(self) -> None:
        # Without a pause now and then, every kill would meet a process that is still starting.
        time.sleep(self._chance.choice([0, 0, 0.2, 0.9]))
        for _ in range(self._chance.randint(1, 6)):
            self._repository.change()
            time.sleep(self._chance.uniform(0, 0.06))

    def _kill(self, role: str) -> None:
        while not (victims := [process for name, process in self._daemon.processes() if name == role]):
            time.sleep(0.05)
        self._chance.shuffle(victims)
        victim = max(victims, key=_is_busy)
        with contextlib.suppress(psutil.NoSuchProcess):
            victim.kill()
        self.kills[role] += 1
        if role == "supervisor":
            self._repository.change()
            self._daemon.start()

    def _differences(self) -> list[tuple[Any, ...]]:
        """No scan is asked for: the daemon has to find its own way."""
        expected, deadline = built_from_scratch(self._workspace), time.monotonic() + _QUIET_SECONDS
        differences: list[tuple[Any, ...]] = [("never ready",)]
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


def rows(kills: int = _KILLS) -> Iterator[Row]:
    for seed, (shards, data_files) in enumerate([("one shard", 0), ("eight shards", 1_100)]):
        with (
            empty_project() as root,
            fresh_daemon(root) as daemon,
            mock.patch.dict(os.environ, daemon.environment),
        ):
            chaos, started = Chaos(daemon, seed, data_files), time.monotonic()
            differences = [
                each for _ in range(kills // 2 // _KILLS_PER_ROUND) for each in chaos.round(_KILLS_PER_ROUND)
            ]
            repairs, seconds = chaos.repairs(), time.monotonic() - started
        result = f"{len(differences)}; {len(repairs)} repairs; {seconds:.0f} s"
        first = "".join(f"; first: {str(found[0])[:200]}" for found in (differences, repairs) if found)
        measure = f"differences from a fresh index after {chaos.kills.total()} kills, {shards}"
        yield Row(measure, "0", result + first, not differences and not repairs)
