"""A client for one command."""

import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from ..api.client import Client, JoinedClient
from ..workers import last_launch
from .locating import find_client, not_running, workspace_roots
from .output import notify

_MODEL_SECONDS = 10


@contextmanager
def connected(arguments: Namespace, needs_model: bool = False) -> Iterator[Client]:
    """The running daemon. With none, an index that exists is brought up to date for this one call."""
    if found := find_client(arguments):
        yield found
        return
    client = JoinedClient(workspace_roots(arguments))
    if arguments.port or last_launch(client.state) is None:
        raise not_running(arguments)
    from ..workers import keeping_alive

    notify("Vectr is not running, so this takes a moment. `vectr start` keeps it ready.")
    with keeping_alive(client.state):
        client.request("/v1/index", {}, timeout=3600)
        deadline = time.monotonic() + _MODEL_SECONDS
        while needs_model and time.monotonic() < deadline:
            status = client.status()
            if status.embedder_ready or status.model_error or not status.vectors_done:
                break
            time.sleep(0.05)
        yield client
