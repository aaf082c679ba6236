"""Both tiers' progress on stderr: live bars on a terminal, and a line now and then in a log."""

import sys
import time
from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from ..api.operations.status import Status
from .output import notify

_LOG_SECONDS = 10


class TierProgress:
    def __init__(self) -> None:
        self._bars = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(elapsed_when_finished=True),
            TextColumn("{task.fields[note]}", style="dim", markup=False),
            console=Console(stderr=True),
            refresh_per_second=4,
            disable=not sys.stderr.isatty(),
        )
        self._files = self._bars.add_task("Words  ", total=None, note="")
        self._vectors = self._bars.add_task("Vectors", total=None, note="")
        self._next_log = time.monotonic() + _LOG_SECONDS / 5

    def __enter__(self) -> "TierProgress":
        self._bars.start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if not self._bars.disable:
            self._bars.stop()

    def show(self, status: Status) -> None:
        files = status.indexed_files + sum(status.skipped.values())
        waiting = status.watcher_pending_files
        # A file that is read again is both published and waiting, so the first total is kept.
        total = files if status.searchable else max(self._bars.tasks[self._files].total or files + waiting, waiting)
        self._bars.update(self._files, completed=max(0, total - waiting), total=total or None, note="files")
        note = status.model_error or status.model_progress or "chunks"
        self._bars.update(self._vectors, completed=status.vectors_done, total=status.vectors_total or None, note=note)
        if self._bars.disable and not status.fully_ready and time.monotonic() > self._next_log:
            self._next_log = time.monotonic() + _LOG_SECONDS
            self._log(self._vectors if status.searchable else self._files)

    def _log(self, task_id: int) -> None:
        task = self._bars.tasks[task_id]
        left = f", about {task.time_remaining:.0f} s left" if task.time_remaining else ""
        notify(f"{task.description.strip()}: {task.completed:.0f}/{task.total or 0:.0f} ({task.fields['note']}){left}")
