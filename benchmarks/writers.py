"""Processes that save notes until they are killed, and log each one that was acknowledged or refused.

This file is also the script that each of them runs.
"""

import contextlib
import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

from vectr.api import registry
from vectr.api.client import Client, UnreachableError
from vectr.api.schemas.notes import REMEMBER
from vectr.api.service import Call, Service
from vectr.pipeline.errors import VectrError
from vectr.pipeline.workspace import Workspace

# On this signal, a writer suspends itself inside a write.
SUSPEND = signal.SIGUSR1
_NO_DAEMON = 0


class Acknowledged(NamedTuple):
    """A note that Vectr said it had saved, with the monotonic times of its write."""

    note_id: int
    text: str
    began: float
    ended: float


class Writers:
    """A group of writers. The odd ones go through the daemon at `port`, and the even ones straight to the store."""

    def __init__(self, root: Path, port: int, environment: dict[str, str], count: int, pause: float) -> None:
        self._root = root
        self._port = port
        self._environment = environment
        self._pause = pause
        self._output = root.with_name("acknowledged")
        self._errors = root.with_name("errors")
        self.processes = [self._start(number) for number in range(count)]

    def _start(self, number: int) -> subprocess.Popen[bytes]:
        port = self._port if number % 2 else _NO_DAEMON
        command = [sys.executable, "-P", __file__, self._root, str(port), str(self._pause)]
        with self._output.open("ab") as output, self._errors.open("ab") as errors:
            return subprocess.Popen(command, stdout=output, stderr=errors, env=self._environment)

    def has_written(self, number: int) -> bool:
        """Whether this writer, which must be alive, has lately had a note acknowledged."""
        assert self.processes[number].poll() is None, self._errors.read_text()[-2_000:]
        return f"writer {self.processes[number].pid} ".encode() in self._output.read_bytes()[-20_000:]

    def kill_and_replace(self, number: int) -> None:
        self.processes[number].kill()
        self.processes[number].wait()
        self.processes[number] = self._start(number)

    def close(self) -> None:
        for process in self.processes:
            process.kill()
            process.wait()

    def acknowledged(self) -> list[Acknowledged]:
        lines = (line.split("\t") for line in self._output.read_text().splitlines())
        return [Acknowledged(int(number), text, float(began), float(ended)) for number, text, began, ended in lines]

    def failures(self) -> list[str]:
        return self._errors.read_text().splitlines()


def _write_forever(root: str, port: int, pause: float) -> None:
    service = Service(Workspace([root]))
    should_suspend = threading.Event()
    signal.signal(SUSPEND, lambda *_: should_suspend.set())
    for number in itertools.count():
        if should_suspend.is_set():
            with contextlib.suppress(VectrError), service.notes().writing():
                should_suspend.clear()
                os.kill(os.getpid(), signal.SIGSTOP)
        began = time.monotonic()
        text = f"Note {number} of writer {os.getpid()} at {time.time_ns()}"
        # Each line is one system call, so that a kill cannot leave half of it.
        try:
            note_id = _remember(service, port, text)
        except UnreachableError:
            time.sleep(0.2)
        except VectrError as error:
            os.write(sys.stderr.fileno(), f"Refused: {error}\n".encode())
        else:
            os.write(sys.stdout.fileno(), f"{note_id}\t{text}\t{began}\t{time.monotonic()}\n".encode())
        time.sleep(pause)


def _remember(service: Service, port: int, text: str) -> int:
    arguments = {"content": text}
    if port == _NO_DAEMON:
        return registry.run(REMEMBER, Call(service, "cli"), REMEMBER.parse(arguments)[0]).note_id
    return Client(port).request("/v1/remember", arguments)["note_id"]


if __name__ == "__main__":
    _write_forever(root=sys.argv[1], port=int(sys.argv[2]), pause=float(sys.argv[3]))
