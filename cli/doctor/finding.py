"""What a check says."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    # After a warning Vectr still works, though less well than it could.
    level: Literal["ok", "warning", "failure"]
    message: str
    # A shell command.
    fix: str = ""


def ok(message: str) -> Finding:
    return Finding("ok", message)


def warning(message: str, fix: str) -> Finding:
    return Finding("warning", message, fix)


def failure(message: str, fix: str) -> Finding:
    return Finding("failure", message, fix)


def some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
