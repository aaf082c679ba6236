"""Printing. Data goes to stdout and notices to stderr; only a terminal gets colour."""

import io
import json
import logging
import os
import re
import sys
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from rich.console import Console

# A file's text or name must not be able to steer the terminal. CR is harmless only before LF.
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def harmless(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


class _HarmlessStream:
    """A text stream that replaces control characters."""

    def __init__(self, unfiltered: TextIO) -> None:
        self.unfiltered = unfiltered

    def write(self, text: str) -> int:
        return self.unfiltered.write(harmless(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unfiltered, name)


def guard_terminal() -> None:
    """From now on, whatever is printed or logged cannot steer the terminal."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    sys.stdout, sys.stderr = _HarmlessStream(sys.stdout), _HarmlessStream(sys.stderr)


def _unfiltered(stream: TextIO) -> TextIO:
    return getattr(stream, "unfiltered", stream)


def console(stream: TextIO) -> "Console":
    """For colours and progress bars. Text that is given to it must be harmless."""
    from rich.console import Console

    return Console(file=_unfiltered(stream))


def print_data(text: str) -> None:
    """Text that a program may be reading: into a pipe or a file it goes exactly as it is."""
    print(text, file=sys.stdout if sys.stdout.isatty() else _unfiltered(sys.stdout))


def log_as(role: str) -> None:
    logging.basicConfig(level=logging.WARNING, format=f"%(asctime)s {role}[%(process)d] %(message)s")
    logging.getLogger("vectr").setLevel(logging.INFO)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)


def print_json(value: Any) -> None:
    print(json.dumps(value))


def notify(text: str) -> None:
    print(text, file=sys.stderr)


def agrees(question: str) -> bool:
    """Ask on the terminal. With none, the answer is no."""
    if not sys.stdin.isatty():
        return False
    notify(f"{question} [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def print_styled(*parts: tuple[str, str]) -> None:
    """One line, from pairs of text and rich style."""
    if not sys.stdout.isatty():
        print("".join(text for text, _ in parts))
        return
    from rich.text import Text

    console(sys.stdout).print(Text.assemble(*((harmless(text), style) for text, style in parts)), soft_wrap=True)


def print_rows(rows: list[tuple[str, str]]) -> None:
    for label, value in rows:
        print_styled((f"{label:<15} : ", "yellow" if label == "Warning" else "dim"), (value, ""))


def print_code(code: str, file: str, lines: str) -> None:
    if not sys.stdout.isatty():
        print_data(code)
        return
    from rich.syntax import Syntax

    first = int(lines.partition("-")[0])
    lexer = Syntax.guess_lexer(file)
    console(sys.stdout).print(
        Syntax(harmless(code), lexer, theme="ansi_dark", line_numbers=True, start_line=first, word_wrap=True)
    )


def shown_path(path: str) -> str:
    """Relative to the working directory where it lies below it, so that it can be opened or fetched as printed."""
    try:
        return path.removeprefix(os.path.join(os.path.realpath(os.getcwd()), ""))
    except FileNotFoundError:  # The shell's folder has been deleted, and perhaps cloned again.
        return path
