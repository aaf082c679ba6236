"""The commands that follow indexing: index and watch. Both join the daemon, or keep a temporary one alive."""

import contextlib
import math
import time
from argparse import Namespace

import msgspec

from ... import workers
from ...api.client import JoinedClient
from ...api.schemas.status import Status
from ...pipeline.errors import VectrError
from ...pipeline.settings import parse_seconds
from ...workers import Instance
from .. import launch_options
from ..arguments import FORCE_HELP, Commands, add_client_flags, add_switch, add_workspace, argument_type
from ..output import ProgressBars, notify, print_json
from ..target import Target, warn_if_outdated

_POLL_SECONDS = 0.2
# An indexing error that lasts this long ends the command.
_FAILING_SECONDS = 15


def add_commands(commands: Commands) -> None:
    parser = commands.add("index", index, "index to completion and exit; needs no daemon")
    add_client_flags(parser)
    launch_options.add_queue(parser)
    parser.add_argument(
        "--time-limit", type=argument_type(parse_seconds), metavar="TIME", help="stop after, say, 600 or 10m"
    )
    add_switch(parser, "--force", f"parse every file again, and {FORCE_HELP}")

    parser = commands.add("watch", watch, "keep the index up to date in the foreground")
    add_workspace(parser)
    add_switch(parser, "--force", FORCE_HELP)


def index(arguments: Namespace) -> int:
    started = time.monotonic()
    launch_options.load_settings()
    target = Target.of(arguments)
    instance = target.instance()
    if instance and any(str(root) not in instance.launch.roots for root in target.named_roots()[1:]):
        raise VectrError("Vectr is running here with other roots. Stop it first, or use `vectr restart`.")
    roots = instance.launch.roots if instance else target.roots()
    client = JoinedClient(roots, queue=launch_options.chosen_queue(arguments.queue))
    with workers.keeping_alive(client.state, erases=True):
        client.request("/v1/index", {"force": arguments.force, "wait": False})
        status = _follow_indexing(client, deadline=started + (arguments.time_limit or math.inf))
    elapsed_ms = round((time.monotonic() - started) * 1000)
    if arguments.json:
        print_json(msgspec.to_builtins(status) | {"processing_ms": elapsed_ms})
    else:
        print(f"Indexed {status.indexed_files} files, {status.total_chunks} chunks in {elapsed_ms}ms.")
    _report_gaps(status)
    return 0


def watch(arguments: Namespace) -> int:
    launch_options.load_settings()
    client = JoinedClient(Target.of(arguments).roots())
    if instance := Instance.find(client.state):
        warn_if_outdated(instance)
    with contextlib.suppress(KeyboardInterrupt), workers.keeping_alive(client.state, erases=True):
        client.request("/v1/index", {"wait": False})
        shown = _follow_indexing(client)
        _report_gaps(shown)
        print(f"Watching {shown.indexed_files} files in {shown.workspace_root}. Ctrl-C stops.", flush=True)
        while True:
            time.sleep(1)
            status = client.status()
            has_changed = status.indexed_files != shown.indexed_files or status.files_parsed != shown.files_parsed
            if status.searchable and has_changed:
                shown = status
                print(f"{time.strftime('%X')}  {shown.indexed_files} files, {shown.total_chunks} chunks", flush=True)
    return 0


def _follow_indexing(client: JoinedClient, deadline: float = math.inf) -> Status:
    """Show progress until indexing has gone as far as it can or the deadline passes. Returns the last status."""
    last_healthy = time.monotonic()
    total_files = 0
    with ProgressBars("Words", "Vectors", stays=True) as bars:
        while True:
            status = client.status()
            published = status.indexed_files + sum(status.skipped.values())
            pending = status.watcher_pending_files
            # A file that is read again is both published and pending, so the first total is kept.
            total_files = published if status.searchable else max(total_files or published + pending, pending)
            bars.show(max(0, total_files - pending), total_files, "files")
            note = status.model_error or status.model_progress or "passages"
            bars.show(status.vectors_done, status.vectors_total, note, bar=1)

            is_done_without_vectors = status.searchable and status.model_error and not pending
            if status.fully_ready or is_done_without_vectors or time.monotonic() > deadline:
                return status
            if status.indexing_error is None:
                last_healthy = time.monotonic()
            elif time.monotonic() - last_healthy > _FAILING_SECONDS:
                raise VectrError(f"{status.indexing_error} (see {client.state.log})")
            time.sleep(_POLL_SECONDS)


def _report_gaps(status: Status) -> None:
    """Say what the index lacks, and why."""
    if status.searchable and not (status.indexed_files or status.missing_roots):
        notify("There is nothing to index in this workspace.")
    if status.skipped:
        notify("Skipped: " + ", ".join(f"{count} {reason}" for reason, count in status.skipped.items()) + ".")
    if not status.fully_ready and status.searchable and status.model_error:
        notify(f"Words are searchable, but vectors are missing: {status.model_error}")
    elif not status.fully_ready:
        notify(f"Time ran out at {status.vectors_done:,} of {status.vectors_total:,} vectors. The next run goes on.")
    for warning in status.warnings:
        notify(f"Warning: {warning}")
