"""Finding the file that a worker died of: the worker's note of what it is parsing, and its parent's reading of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ..pipeline import system
from ..pipeline.index import IndexFolder
from ..pipeline.state import remove_file

# The parser's own time limit does not reach a loop in a grammar's scanner, or a query.
_HUNG_CPU_SECONDS = 15
_NO_FILE = 0


class ParsingNote:
    """Names the file that this worker is parsing, for its parent to read if it dies."""

    def __init__(self, index: IndexFolder) -> None:
        self._note = index.worker_note(os.getpid()).open("wb", buffering=0)

    @contextmanager
    def parsing(self, file: int) -> Iterator[None]:
        """Name the file during this block, and end the process if the block hangs."""
        self._write(file, cpu_seconds=_HUNG_CPU_SECONDS)
        try:
            yield
        finally:
            self._write(_NO_FILE, cpu_seconds=0)

    def _write(self, file: int, cpu_seconds: int) -> None:
        self._note.seek(0)
        self._note.write(file.to_bytes(8))
        system.limit_cpu_time(cpu_seconds)


def blame_file(index: IndexFolder, pid: int, exit_code: int) -> bool:
    """Count a worker's death against the file that it was parsing. False if there was none, or it was killed."""
    note = index.worker_note(pid)
    file = int.from_bytes(note.read_bytes()) if note.exists() else _NO_FILE
    remove_file(note)
    if file == _NO_FILE or not system.is_fault(exit_code):
        return False
    with index.open_catalog() as catalog:
        catalog.pending.record_crash(file)
    return True
