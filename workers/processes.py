"""An instance's child processes: how many workers, how one is started and replaced, and how it ends with its parent."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from ..pipeline import settings, system

_MOST_WORKERS = 8
_MEMORY_PER_WORKER = 2**30
# A child that dies sooner than this is replaced after a growing pause.
_HEALTHY_SECONDS = 5
_LONGEST_PAUSE_SECONDS = 5

log = logging.getLogger(__name__)


def pool_size() -> int:
    """The number of workers. By default at least two, so that one is there for edits while another builds a base."""
    fitting = min(system.usable_cores() - 1, psutil.virtual_memory().total // _MEMORY_PER_WORKER, _MOST_WORKERS)
    return settings.workers() or max(2, fitting)


def role_command(role: str, root: Path | str) -> list[str]:
    """The command line of one of a workspace's processes."""
    # -P keeps the working directory off the import path, so a user's own api/ or json.py shadows nothing.
    return [sys.executable, "-P", "-m", "vectr.cli", "run", role, "--supervised", f"--path={root}"]


def spawn(role: str, root: Path) -> subprocess.Popen[bytes]:
    """Start a role. Its standard input is a pipe that closes when this process ends, however it ends.

    On Linux the child ends with the calling thread, so that thread must last.
    """
    return system.start_python(role_command(role, root), stdin=subprocess.PIPE)


def exit_with_parent() -> None:
    """End this process when its parent ends, even if it is suspended or stuck in a call that holds the GIL."""
    if not system.request_parent_death_signal():
        guard = Path(__file__).with_name("orphan_guard.py")
        with system.take_standard_input() as pipe:
            system.start_python([sys.executable, "-P", str(guard), str(os.getpid())], stdin=pipe)
        return

    # The kernel sends no signal for a parent that had already ended.
    def wait_for_end_of_input() -> None:
        while os.read(0, 1):
            pass
        os._exit(0)

    threading.Thread(target=wait_for_end_of_input, name="parent-watch", daemon=True).start()


def _kill_children(pid: int) -> None:
    """Kill a process's children, and leave it suspended, so that it starts no more.

    A child that has only just started is not yet set to end with its parent.
    """
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        parent.suspend()
        for child in parent.children(recursive=True):
            with suppress(psutil.Error):
                child.kill()


class Child:
    """One role, kept running. `on_exit` gets the pid and exit code, and says if the death is accounted for."""

    def __init__(self, role: str, root: Path, on_exit: Callable[[int, int], bool] = lambda pid, code: False) -> None:
        self._role = role
        self._root = root
        self._on_exit = on_exit
        self._stopping = threading.Event()
        self._replacing = threading.Lock()
        self._process = spawn(role, root)
        threading.Thread(target=self._keep_running, name=role, daemon=True).start()

    def close(self) -> None:
        """Kill the process and its children. Every role can be killed at any point without loss."""
        with self._replacing:
            self._stopping.set()
            if self._process.returncode is None:
                _kill_children(self._process.pid)
            self._process.kill()
        self._process.wait()
        if self._process.stdin:
            self._process.stdin.close()

    def _keep_running(self) -> None:
        quick_deaths = 0
        while True:
            started = time.monotonic()
            pid = self._process.pid
            code = self._process.wait()
            if self._stopping.is_set():
                return
            try:
                if self._on_exit(pid, code) or code == 0:
                    quick_deaths = 0
                else:
                    log.warning("The %s (pid %d) ended with code %d; replacing it.", self._role, pid, code)
                    quick_deaths = quick_deaths + 1 if time.monotonic() - started < _HEALTHY_SECONDS else 0
                self._stopping.wait(min(0.1 * quick_deaths**2, _LONGEST_PAUSE_SECONDS))
            except Exception:
                log.exception("Could not clear up after the %s.", self._role)
            self._replace()

    def _replace(self) -> None:
        with self._replacing:
            if self._process.stdin:
                self._process.stdin.close()
            while not self._stopping.is_set():
                try:
                    self._process = spawn(self._role, self._root)
                    return
                except OSError as error:
                    log.error("Could not start the %s: %s", self._role, error)
                    time.sleep(1)
