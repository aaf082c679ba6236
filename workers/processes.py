"""An instance's child processes: how one is started and replaced, and how it ends with its parent.

Where the system allows, a child is a fork. It then has at once what its parent has imported, and shares that memory.
So a parent runs no thread, and keeps no database open.
"""

import gc
import logging
import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import psutil

from ..pipeline import settings, system
from ..pipeline.errors import VectrError

# Without forks a worker is slow to start, so one stands by for this long after the last job.
STANDBY_SECONDS = 0 if system.CAN_FORK else 120
_MEMORY_PER_WORKER = 2**30
# A child that dies sooner than this is replaced after a growing pause.
_HEALTHY_SECONDS = 5
_LONGEST_PAUSE_SECONDS = 5

# Runs the named role in this process.
RunRole = Callable[[str], None]

log = logging.getLogger(__name__)


def pool_size() -> int:
    """The most workers at once. By default at least two, since an edit should not wait for one long file."""
    fitting = min(system.usable_cores() - 1, psutil.virtual_memory().total // _MEMORY_PER_WORKER)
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


class _Fork:
    """A forked child, with as much of Popen's interface as its parent uses."""

    stdin = None

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.returncode: int | None = None

    def poll(self) -> int | None:
        return self._reap(os.WNOHANG)

    def wait(self) -> int | None:
        return self._reap(0)

    def kill(self) -> None:
        if self.returncode is None:
            os.kill(self.pid, signal.SIGKILL)

    def _reap(self, options: int) -> int | None:
        if self.returncode is None:
            pid, status = os.waitpid(self.pid, options)
            if pid:
                self.returncode = os.waitstatus_to_exitcode(status)
        return self.returncode


Process = subprocess.Popen[bytes] | _Fork


def _fork(role: str, command_line: bytes, run_role: RunRole) -> _Fork:
    parent = os.getpid()
    sys.stdout.flush()
    sys.stderr.flush()
    gc.freeze()  # The child's collector would write to every object, and so copy the pages that it shares.
    # A handler that raised in the new child would unwind the parent's code there.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
    try:
        if pid := os.fork():
            return _Fork(pid)
        _run_forked(role, command_line, run_role, parent)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _run_forked(role: str, command_line: bytes, run_role: RunRole, parent: int) -> NoReturn:
    code = 1
    try:
        system.rewrite_command_line(command_line)
        system.request_parent_death_signal()
        system.close_inherited_files()  # Above all the workspace's lock.
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        if os.getppid() == parent:  # The kernel sends no signal for a parent that had already ended.
            run_role(role)
        code = 0
    except (SystemExit, KeyboardInterrupt):
        code = 0
    except VectrError as error:
        log.error("Error: %s", error)
    except BaseException:
        log.exception("The %s failed.", role)
    finally:
        os._exit(code)


def _forked_command_line(role: str, root: Path) -> bytes | None:
    """The role's command line, in the fullest form that fits where this process's own is. None if none does."""
    whole = role_command(role, root)
    for words in (whole, ["python", "-m", "vectr.cli", "run", role]):
        command_line = b"".join(os.fsencode(word) + b"\0" for word in words)
        if len(command_line) <= system.command_line_room():
            return command_line
    return None


class Children:
    """The processes of one role. Their parent calls `keep` whenever it wakes.

    `on_exit` gets the pid and exit code of each that ends, and says if a failure is accounted for.
    """

    def __init__(
        self, role: str, root: Path, run_role: RunRole, on_exit: Callable[[int, int], bool] = lambda pid, code: False
    ) -> None:
        self._role = role
        self._root = root
        self._run_role = run_role
        self._on_exit = on_exit
        self._started_at: dict[Process, float] = {}
        self._quick_deaths = 0
        self._paused_until = 0.0

    @property
    def pids(self) -> list[int]:
        return [process.pid for process in self._started_at]

    def keep(self, count: int = 1) -> float:
        """Start processes until this many run. Returns the seconds until one can be tried again, or else infinity."""
        for process in list(self._started_at):
            if (code := process.poll()) is not None:
                self._clear_up(process, code)
        while len(self._started_at) < count:
            if (pause := self._paused_until - time.monotonic()) > 0:
                return pause
            try:
                self._started_at[self._start()] = time.monotonic()
            except OSError as error:
                log.error("Could not start the %s: %s", self._role, error)
                self._paused_until = time.monotonic() + 1
        return math.inf

    def close(self) -> None:
        """Kill the processes and their children. Every role can be killed at any point without loss."""
        for process in self._started_at:
            if process.returncode is None:
                _kill_children(process.pid)
            process.kill()
        for process in self._started_at:
            process.wait()
            if process.stdin:
                process.stdin.close()
        self._started_at.clear()

    def _start(self) -> Process:
        can_fork = system.CAN_FORK and threading.active_count() == 1
        if can_fork and (command_line := _forked_command_line(self._role, self._root)):
            return _fork(self._role, command_line, self._run_role)
        return spawn(self._role, self._root)

    def _clear_up(self, process: Process, code: int) -> None:
        lifetime = time.monotonic() - self._started_at.pop(process)
        if process.stdin:
            process.stdin.close()
        try:
            is_accounted_for = self._on_exit(process.pid, code) or code == 0
        except Exception:
            log.exception("Could not clear up after the %s.", self._role)
            is_accounted_for = False
        if is_accounted_for:
            self._quick_deaths = 0
            return
        log.warning("The %s (pid %d) ended with code %d; replacing it.", self._role, process.pid, code)
        if lifetime >= _HEALTHY_SECONDS:
            self._quick_deaths = 0
        elif time.monotonic() >= self._paused_until:  # Several that die together count once.
            self._quick_deaths += 1
        self._paused_until = time.monotonic() + min(0.1 * self._quick_deaths**2, _LONGEST_PAUSE_SECONDS)
