"""index and watch. Both join the workspace's daemon, or keep a temporary one alive."""

import contextlib
import math
import time
from argparse import Namespace

import msgspec

from ...api.client import JoinedClient
from ...api.operations.status_reply import Status
from ...pipeline.errors import VectrError
from ...workers import keeping_alive, running
from ..choosing import chosen_queue
from ..locating import find_instance, named_roots, warn_if_outdated, workspace_roots
from ..output import notify, print_json
from ..progress import Progress

_POLL_SECONDS = 0.2
_FAILING_SECONDS = 15


def index(arguments: Namespace) -> int:
    started = time.monotonic()
    instance = find_instance(arguments)
    if instance and not set(map(str, named_roots(arguments)[1:])) <= set(instance.launch.roots):
        raise VectrError("Vectr is running here with other roots. Stop it first, or use `vectr restart`.")
    client = JoinedClient(
        instance.launch.roots if instance else workspace_roots(arguments), queue=chosen_queue(arguments)
    )
    with keeping_alive(client.state, erases=True):
        client.request("/v1/index", {"force": arguments.force, "wait": False})
        status = _follow_to_the_end(client, started + (arguments.time_limit or math.inf))
    elapsed_ms = round((time.monotonic() - started) * 1000)
    if arguments.json:
        print_json(msgspec.to_builtins(status) | {"processing_ms": elapsed_ms})
    else:
        print(f"Indexed {status.indexed_files} files, {status.total_chunks} chunks in {elapsed_ms}ms.")
    _summarize(status)
    return 0


def watch(arguments: Namespace) -> int:
    client = JoinedClient(workspace_roots(arguments))
    if instance := running(client.state):
        warn_if_outdated(instance)
    with contextlib.suppress(KeyboardInterrupt), keeping_alive(client.state, erases=True):
        client.request("/v1/index", {"wait": False})
        shown = _follow_to_the_end(client)
        _summarize(shown)
        print(f"Watching {shown.indexed_files} files in {shown.workspace_root}. Ctrl-C stops.", flush=True)
        while True:
            time.sleep(1)
            status = client.status()
            if status.searchable and (status.indexed_files, status.files_parsed) != (
                shown.indexed_files,
                shown.files_parsed,
            ):
                shown = status
                print(
                    f"{time.strftime('%X')}  {shown.indexed_files} files, {shown.total_chunks} chunks",
                    flush=True,
                )
    return 0


def _follow_to_the_end(client: JoinedClient, deadline: float = math.inf) -> Status:
    last_healthy = time.monotonic()
    files = 0
    with Progress("Words", "Vectors", stays=True) as progress:
        while True:
            status = client.status()
            published, waiting = status.indexed_files + sum(status.skipped.values()), status.watcher_pending_files
            # A file that is read again is both published and waiting, so the first total is kept.
            files = published if status.searchable else max(files or published + waiting, waiting)
            progress.show(max(0, files - waiting), files, "files")
            note = status.model_error or status.model_progress or "chunks"
            progress.show(status.vectors_done, status.vectors_total, note, bar=1)
            if status.fully_ready or (status.searchable and status.model_error and not status.watcher_pending_files):
                return status
            if time.monotonic() > deadline:
                return status
            if status.indexing_error is None:
                last_healthy = time.monotonic()
            elif time.monotonic() - last_healthy > _FAILING_SECONDS:
                raise VectrError(f"{status.indexing_error} (see {client.state.log})")
            time.sleep(_POLL_SECONDS)


def _summarize(status: Status) -> None:
    if status.searchable and not (status.indexed_files or status.missing_roots):
        notify("There is nothing to index in this workspace.")
    if status.skipped:
        notify("Skipped: " + ", ".join(f"{count} {reason}" for reason, count in status.skipped.items()) + ".")
    if not status.fully_ready and not (status.searchable and status.model_error):
        notify(f"Time ran out at {status.vectors_done:,} of {status.vectors_total:,} vectors. The next run goes on.")
    elif not status.fully_ready:
        notify(f"Words are searchable, but vectors are missing: {status.model_error}")
    for warning in status.warnings:
        notify(f"Warning: {warning}")
