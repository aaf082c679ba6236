"""What a check says, and the fixes that several checks suggest."""

import shlex
from pathlib import Path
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


def edit(path: Path | str) -> str:
    return f"${{EDITOR:-vi}} {shlex.quote(str(path))}"


def set_aside(path: Path) -> str:
    # A fresh folder, since a repository could have a link waiting under any name that we chose.
    template = shlex.quote(f"{path}.unused-XXXXXX")
    return f'mv {shlex.quote(str(path))} "$(mktemp -d {template})"'


def ask_git(root: Path) -> str:
    return f"{shlex.join(['git', '-C', str(root), 'rev-parse'])}  # and mend what git says"
