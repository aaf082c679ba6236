"""One count's progress on stderr: a live bar on a terminal, and a line now and then in a log."""

import sys
import time

from .output import notify

_LOG_SECONDS = 5


class StepProgress:
    def __init__(self, title: str) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

        note = TextColumn("{task.fields[note]}", style="dim", markup=False)
        columns = (title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), note)
        self._bar = Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
        self._task = self._bar.add_task(title, total=None, note="")
        self._title = title
        self._next_log = time.monotonic() + _LOG_SECONDS / 5

    def __enter__(self) -> "StepProgress":
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def show(self, done: int, total: int, note: str = "") -> None:
        self._bar.update(self._task, completed=done, total=total, note=note)
        if self._bar.disable and time.monotonic() > self._next_log:
            self._next_log = time.monotonic() + _LOG_SECONDS
            notify(f"{self._title}: {done}/{total} {note}".rstrip())
