"""Finding the file that a worker died of."""

import os
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager

import psutil

from ..pipeline.index import IndexFolder, backlog

# The parser's own time limit does not reach a loop in a grammar's scanner, or a query.
_HUNG_CPU_SECONDS = 15
_FAULTS = ("SIGSEGV", "SIGBUS", "SIGABRT", "SIGILL", "SIGFPE", "SIGTRAP", "SIGPROF")
_FAULT_CODES = {-getattr(signal, name) for name in _FAULTS if hasattr(signal, name)}
_WINDOWS_FAULTS = range(0xC0000000, 0xC0010000)
_NO_FILE = bytes(8)


class ParsingNote:
    """Names the file that this process is parsing, for its parent to read if it dies."""

    def __init__(self, index: IndexFolder) -> None:
        self._note = index.worker_note(os.getpid()).open("wb", buffering=0)

    @contextmanager
    def parsing(self, file: int) -> Iterator[None]:
        self._write(file.to_bytes(8), _HUNG_CPU_SECONDS)
        try:
            yield
        finally:
            self._write(_NO_FILE, 0)

    def _write(self, content: bytes, cpu_seconds: int) -> None:
        self._note.seek(0)
        self._note.write(content)
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_PROF, cpu_seconds)  # With no handler, it ends the process.


def blame_file(index: IndexFolder, pid: int, exit_code: int) -> bool:
    """Whether a file killed this worker. A kill from outside blames none."""
    note = index.worker_note(pid)
    file = int.from_bytes(note.read_bytes()) if note.exists() else 0
    note.unlink(missing_ok=True)
    if not file or (exit_code not in _FAULT_CODES and exit_code not in _WINDOWS_FAULTS):
        return False
    with closing(index.connect()) as db:
        backlog.blame_for_crash(db, file)
    return True


def clear_notes(index: IndexFolder) -> None:
    for pid in index.worker_pids():
        if not psutil.pid_exists(pid):
            index.worker_note(pid).unlink(missing_ok=True)
