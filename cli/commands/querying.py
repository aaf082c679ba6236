"""search and fetch."""

import os
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from ...api.client import Client, JoinedClient
from ...api.operations.fetch import CHANGED_WARNING, FetchReply, missing_text
from ...api.operations.search import STALE_WARNING, SearchReply
from ...workers.instance import last_launch
from ..locating import find_instance, not_running, workspace_roots
from ..output import notify, print_code, print_json, print_styled, shown_path

_MODEL_SECONDS = 10


@contextmanager
def _client(arguments: Namespace, needs_model: bool) -> Iterator[Client]:
    """The running daemon. With none, an index that exists is brought up to date for this one call."""
    if instance := find_instance(arguments):
        yield Client(instance.port, instance.launch.workspace.state.key)
        return
    client = JoinedClient(workspace_roots(arguments))
    if arguments.port or last_launch(client.state) is None:
        raise not_running(arguments)
    from ...workers.launcher import keeping_alive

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


def search(arguments: Namespace) -> int:
    asked = {"query": " ".join(arguments.query), "n_results": arguments.n, "language": arguments.language}
    with _client(arguments, needs_model=True) as client:
        answer = client.request("/v1/search", asked)
    reply = msgspec.convert(answer, SearchReply)
    if arguments.json:
        print_json(answer)
        return 0
    for rank, hit in enumerate(reply.results, 1):
        print_styled(
            (f"[{rank}] ", "bold"),
            (shown_path(hit.file), "bold cyan"),
            (f"  lines {hit.lines}  score {hit.score:.3f}", "dim"),
            (f"  {hit.symbol}" if hit.symbol else "", "bold magenta"),
            (f"  {STALE_WARNING}" if hit.stale else "", "yellow"),
        )
        print_code(hit.content, hit.file, hit.lines)
        print()
    if not reply.results:
        notify(f"No results found for: {reply.query}")
    if reply.low_confidence:
        notify("Low confidence: no word of the query occurs in these; they are the nearest in meaning.")
    if reply.notice:
        notify(reply.notice)
    return 0


def fetch(arguments: Namespace) -> int:
    with _client(arguments, needs_model=False) as client:
        answer = client.request("/v1/fetch", {"ids": [_from_here(each) for each in arguments.ids]})
    reply = msgspec.convert(answer, FetchReply)
    if arguments.json:
        print_json(answer)
    for result in [] if arguments.json else reply.results:
        if not result.found:
            notify(missing_text(result))
            continue
        print_styled((f"[{shown_path(result.file_path)}:{result.lines}]", "bold cyan"))
        print_code(result.content, result.file_path, result.lines)
        if result.reason:
            notify(CHANGED_WARNING)
        if result.next_id:
            notify(f"The range was cut. The rest is {shown_path(result.next_id)}")
    if reply.note:
        notify(reply.note)
    return 0 if all(result.found for result in reply.results) else 1


def _from_here(chunk_id: str) -> str:
    """A path that exists from the working directory means that file; any other is relative to the workspace."""
    is_here = os.path.isfile(chunk_id.rpartition(":")[0]) or os.path.isfile(chunk_id)
    return os.path.join(os.getcwd(), chunk_id) if is_here else chunk_id
