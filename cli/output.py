"""Printing. Data goes to stdout, and notices and progress to stderr; only a terminal gets colour.

A command that the daemon runs has only this to load, so rich and the like are imported only where they are used.
"""

from __future__ import annotations

import io
import json
import os
import re
import sys
import time
from functools import wraps

from ..pipeline import system
from .caller import current_caller, current_folder

TYPE_CHECKING = False  # `typing` is slow to load.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Self, TextIO, TypeVarTuple

    from rich.console import Console

    Arguments = TypeVarTuple("Arguments")

# A file's text or name must not be able to steer the terminal. CR is harmless only before LF.
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
_FIRST_LOG_SECONDS = 2
_LOG_SECONDS = 10

_PRINTERS: dict[str, Callable[..., None]] = {}


def _for_any_caller(printer: Callable[[*Arguments], None]) -> Callable[[*Arguments], None]:
    """Let the daemon use a function that prints. There the call is only recorded, for the caller to `replay`."""
    _PRINTERS[printer.__name__] = printer

    @wraps(printer)
    def print_or_record(*arguments: *Arguments) -> None:
        if caller := current_caller():
            caller.printed.append((printer.__name__, arguments))
        else:
            printer(*arguments)

    return print_or_record


def replay(printed: list[tuple[str, list[Any]]]) -> None:
    """Print what the daemon has recorded."""
    for name, arguments in printed:
        _PRINTERS[name](*arguments)


@_for_any_caller
def notify(text: str) -> None:
    """Print a notice for the user, apart from the command's data."""
    print(text, file=sys.stderr)


def confirm(question: str) -> bool:
    """Ask a yes-or-no question on the terminal. With no terminal, the answer is no."""
    if not sys.stdin.isatty():
        return False
    notify(f"{question} [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


@_for_any_caller
def print_text(text: str) -> None:
    print(text)


@_for_any_caller
def print_json(value: Any) -> None:
    print(json.dumps(value))


def print_data(text: str) -> None:
    """Print text that a program may be reading: into a pipe or a file it goes exactly as it is."""
    print(text, file=sys.stdout if sys.stdout.isatty() else _unfiltered(sys.stdout))


@_for_any_caller
def print_styled(*parts: tuple[str, str]) -> None:
    """Print one line, from pairs of text and rich style."""
    if not sys.stdout.isatty():
        print("".join(text for text, _ in parts))
        return
    from rich.text import Text

    line = Text.assemble(*((_sanitize(text), style) for text, style in parts))
    _console(sys.stdout).print(line, soft_wrap=True)


def print_rows(rows: list[tuple[str, str]]) -> None:
    """Print labels and their values, aligned."""
    for label, value in rows:
        print_styled((f"{label:<15} : ", "yellow" if label == "Warning" else "dim"), (value, ""))


@_for_any_caller
def print_code(code: str, file: str, lines: str, numbered: str) -> None:
    """Print source code: highlighted on a terminal, and else as `numbered`. `lines` is its range, such as `6-8`."""
    if not sys.stdout.isatty():
        print_data(numbered)
        return
    from rich.syntax import Syntax

    highlighted = Syntax(
        _sanitize(code),
        Syntax.guess_lexer(file),
        theme="ansi_dark",
        line_numbers=True,
        start_line=int(lines.partition("-")[0]),
        word_wrap=True,
    )
    _console(sys.stdout).print(highlighted)


def shown_path(path: str | os.PathLike[str]) -> str:
    """The path relative to the working directory if it lies below it, so that it can be opened as printed."""
    try:
        return os.fspath(path).removeprefix(os.path.join(os.path.realpath(current_folder()), ""))
    except FileNotFoundError:  # The shell's folder has been deleted, and perhaps cloned again.
        return os.fspath(path)


def start_logging(role: str) -> None:
    """Log to stderr, with the process's role on each line."""
    import logging

    logging.basicConfig(level=logging.WARNING, format=f"%(asctime)s {role}[%(process)d] %(message)s", force=True)
    logging.getLogger("vectr").setLevel(logging.INFO)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)


class ProgressBars:
    """Progress on stderr: live bars on a terminal, and a line now and then in a log."""

    def __init__(self, *titles: str, stays: bool = False) -> None:
        """One bar for each title. With `stays`, they are left on the screen at the end."""
        from rich import progress

        self._bars = progress.Progress(
            "{task.description:<7}",
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            progress.TextColumn("{task.fields[note]}", style="dim", markup=False),
            console=_console(sys.stderr),
            refresh_per_second=4,
            transient=not stays,
            disable=not sys.stderr.isatty(),
        )
        self._ids = [self._bars.add_task(title, total=None, note="") for title in titles]
        self._next_log = time.monotonic() + _FIRST_LOG_SECONDS

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bars.disable:
            self._bars.stop()

    def show(self, done: int, total: int, note: str = "", bar: int = 0) -> None:
        """Move one bar."""
        self._bars.update(self._ids[bar], completed=done, total=total or None, note=_sanitize(note))
        if self._bars.disable and time.monotonic() > self._next_log:
            self._log()

    def _log(self) -> None:
        """Write a line about the first bar that is not full."""
        task = next((each for each in self._bars.tasks if each.completed < (each.total or 0)), None)
        if task is None:
            return
        self._next_log = time.monotonic() + _LOG_SECONDS
        note = f" ({task.fields['note']})" if task.fields["note"] else ""
        left = f", about {task.time_remaining:.0f} s left" if task.time_remaining else ""
        notify(f"{task.description}: {task.completed:.0f}/{task.total:.0f}{note}{left}")


def guard_terminal() -> None:
    """Replace control characters in whatever is printed or logged from now on, so that none steers the terminal."""
    if isinstance(sys.stdout, _SanitizingStream):
        return
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", **system.OUTPUT_OPTIONS)
    sys.stdout = _SanitizingStream(sys.stdout)
    sys.stderr = _SanitizingStream(sys.stderr)


class _SanitizingStream:
    """A text stream that replaces control characters."""

    def __init__(self, unfiltered: TextIO) -> None:
        self.unfiltered = unfiltered

    def write(self, text: str) -> int:
        return self.unfiltered.write(_sanitize(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unfiltered, name)


def _sanitize(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def _unfiltered(stream: TextIO) -> TextIO:
    return getattr(stream, "unfiltered", stream)


def _console(stream: TextIO) -> Console:
    """A console for colours and progress bars. It bypasses the guard, so its text must be sanitized first."""
    from rich.console import Console

    return Console(file=_unfiltered(stream))
