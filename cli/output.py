"""Printing. Data goes to stdout and notices to stderr; only a terminal gets colour."""

import json
import logging
import os
import re
import sys
from typing import Any

# A file's text must not be able to steer the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _harmless(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def log_as(role: str) -> None:
    logging.basicConfig(level=logging.WARNING, format=f"%(asctime)s {role}[%(process)d] %(message)s")
    logging.getLogger("vectr").setLevel(logging.INFO)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)


def print_json(value: Any) -> None:
    print(json.dumps(value))


def notify(text: str) -> None:
    print(_harmless(text), file=sys.stderr)


def print_styled(*parts: tuple[str, str]) -> None:
    """One line, from pairs of text and rich style."""
    if not sys.stdout.isatty():
        print("".join(text for text, _ in parts))
        return
    from rich import get_console
    from rich.text import Text

    get_console().print(Text.assemble(*((_harmless(text), style) for text, style in parts)), soft_wrap=True)


def print_rows(rows: list[tuple[str, str]]) -> None:
    for label, value in rows:
        print_styled((f"{label:<15} : ", "yellow" if label == "Warning" else "dim"), (value, ""))


def print_code(code: str, file: str, lines: str) -> None:
    if not sys.stdout.isatty():
        print(code)
        return
    from rich import get_console
    from rich.syntax import Syntax

    first = int(lines.partition("-")[0])
    lexer = Syntax.guess_lexer(file)
    get_console().print(
        Syntax(_harmless(code), lexer, theme="ansi_dark", line_numbers=True, start_line=first, word_wrap=True)
    )


def shown_path(path: str) -> str:
    """Relative to the working directory where it lies below it, so that it can be opened or fetched as printed."""
    return path.removeprefix(os.path.join(os.path.realpath(os.getcwd()), ""))
