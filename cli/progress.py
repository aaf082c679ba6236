"""Progress on stderr: live bars on a terminal, and a line now and then in a log."""

import sys
import time
from typing import Self

from .output import console, harmless, notify

_LOG_SECONDS = 10


class Progress:
    def __init__(self, *titles: str, stays: bool = False) -> None:
        """One bar for each title."""
        from rich import progress

        self._bars = progress.Progress(
            "{task.description:<7}",
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            progress.TextColumn("{task.fields[note]}", style="dim", markup=False),
            console=console(sys.stderr),
            refresh_per_second=4,
            transient=not stays,
            disable=not sys.stderr.isatty(),
        )
        self._ids = [self._bars.add_task(title, total=None, note="") for title in titles]
        self._next_log = time.monotonic() + _LOG_SECONDS / 5

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bars.disable:
            self._bars.stop()

    def show(self, done: int, total: int, note: str = "", bar: int = 0) -> None:
        """A log gets the first bar that is not full."""
        self._bars.update(self._ids[bar], completed=done, total=total or None, note=harmless(note))
        task = next((each for each in self._bars.tasks if each.completed < (each.total or 0)), None)
        if task and self._bars.disable and time.monotonic() > self._next_log:
            self._next_log = time.monotonic() + _LOG_SECONDS
            remark = f" ({task.fields['note']})" * bool(task.fields["note"])
            left = f", about {task.time_remaining:.0f} s left" if task.time_remaining else ""
            notify(f"{task.description}: {task.completed:.0f}/{task.total:.0f}{remark}{left}")
