"""Whose command is running: this process's own, or that of a `vectr` which has left it to the daemon.

A command that the daemon may run takes its folder from here, and prints only through output.py.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Caller:
    """Another process, on whose behalf the daemon runs a command."""

    def __init__(self, folder: str, workspace: str, daemon_key: str) -> None:
        self.folder = folder
        # Its VECTR_WORKSPACE, which is empty if it is not set.
        self.workspace = workspace
        # The key of the workspace whose daemon it has asked.
        self.daemon_key = daemon_key
        # What it is to print: the name of a function of output.py, and the arguments.
        self.printed: list[tuple[str, tuple[object, ...]]] = []


class DeclinedError(Exception):
    """The command needs the caller's own process, which is to run it from the start."""


_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


@contextmanager
def on_behalf_of(caller: Caller) -> Iterator[None]:
    token = _caller.set(caller)
    try:
        yield
    finally:
        _caller.reset(token)


def current_caller() -> Caller | None:
    """None if the command is this process's own."""
    return _caller.get()


def require_own_process() -> None:
    """Raise DeclinedError if the command is another process's."""
    if current_caller():
        raise DeclinedError


def current_folder() -> str:
    """The command's working directory."""
    caller = current_caller()
    return caller.folder if caller else os.getcwd()


def local_path(typed: str) -> str:
    """A path by which this process reaches what the command's user means."""
    caller = current_caller()
    return os.path.join(caller.folder, typed) if caller and typed else typed
