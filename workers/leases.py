"""The clients that keep a temporary instance alive."""

import contextlib
import os
from collections.abc import Iterator

import psutil

from ..pipeline.workspace import StateFolder
from .instance import is_alive


@contextlib.contextmanager
def lease(state: StateFolder) -> Iterator[None]:
    mark = state.create().path / f"client-{os.getpid()}"
    mark.touch()
    try:
        yield
    finally:
        mark.unlink(missing_ok=True)


def has_clients(state: StateFolder) -> bool:
    for mark in state.path.glob("client-*"):
        with contextlib.suppress(psutil.Error):
            if is_alive(psutil.Process(int(mark.name.partition("-")[2]))):
                return True
        mark.unlink(missing_ok=True)
    return False
