"""run: the processes that an instance is made of."""

import logging
import os
import threading
import time
from argparse import Namespace

from ...pipeline.errors import VectrError
from ...pipeline.workspace import StateFolder, settings
from ...workers import (
    Instance,
    Launch,
    exit_with_parent,
    last_launch,
    owning,
    running,
    save_instance,
    save_launch,
    supervise,
    usable_cores,
    worker_pool,
)
from ..choosing import chosen_host, chosen_mode, chosen_queue, chosen_toolsets
from ..locating import workspace_roots
from ..output import log_as

_WAIT_FOR_API_SECONDS = 60
# Each process gets one core's worth of threads, and the allocator few arenas: both default to many.
_FRUGAL = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "MALLOC_ARENA_MAX": "2",
}


def run(arguments: Namespace) -> int:
    log_as(arguments.role)
    os.environ.update(_FRUGAL, HF_HUB_DISABLE_PROGRESS_BARS="1")
    if arguments.supervised:
        _run_supervised(arguments.role, StateFolder.of(arguments.path[0]))
        return 0

    # The Procfile's worker takes its queue from the API's launch, so only the flag makes a worker remote.
    if arguments.role == "worker" and arguments.queue:
        from ...workers import run_remote_worker

        run_remote_worker(chosen_queue(arguments), settings.workers() or usable_cores())
    launch = Launch(workspace_roots(arguments, remembered=False), arguments.port, fast=settings.foreground_fast())
    launch.mode, launch.toolsets = chosen_mode(arguments) or "full", chosen_toolsets(arguments)
    if arguments.role in ("api", "all"):
        launch.host, launch.queue = chosen_host(arguments), chosen_queue(arguments)
    if arguments.role == "all":
        save_launch(launch)
        supervise(launch)
    elif arguments.role == "api":
        with owning(launch) as instance:
            save_launch(launch)
            _run_role("api", instance)
    elif arguments.role == "worker":
        # Workers crash and are recycled, which a process manager would take as the signal to stop everything.
        with worker_pool(_await_instance(launch).launch):
            threading.Event().wait()
    elif arguments.role == "watcher":
        _run_role("watcher", _await_instance(launch))
    else:
        raise VectrError("The roles are api, watcher, worker and all.")
    return 0


def _run_supervised(role: str, state: StateFolder) -> None:
    if role == "supervisor" and (launch := last_launch(state)):
        supervise(launch)
    elif instance := running(state):
        exit_with_parent()
        _run_role(role, instance)
    else:
        raise VectrError(f"The {role} has no instance to join.")


def _await_instance(launch: Launch) -> Instance:
    deadline = time.monotonic() + _WAIT_FOR_API_SECONDS
    while (instance := running(launch.workspace.state)) is None:
        if time.monotonic() > deadline:
            raise VectrError(f"No `vectr run api` is running for {launch.roots[0]}.")
        time.sleep(0.1)
    return instance


def _run_role(role: str, instance: Instance) -> None:
    workspace = instance.launch.workspace
    if role == "api":
        _run_api(instance)
    elif role == "watcher":
        from ...workers import run_watcher

        run_watcher(instance.launch)
    elif role == "worker":
        from ...workers import run_worker

        run_worker(instance.launch)
    else:
        from ...workers import build_model

        build_model(workspace, role)


def _run_api(instance: Instance) -> None:
    from ...workers import listen, listen_and_keep

    # Listening comes before the slow imports, so that early callers wait instead of being refused.
    launch = instance.launch
    if launch.temporary:
        listener = listen(filter(None, [instance.port]))
    else:
        listener = listen_and_keep(launch.workspace.state, instance.port or launch.port, launch.host)
    if instance.port != (port := listener.getsockname()[1]):
        instance.port = port
        save_instance(instance)
    logging.getLogger("vectr").info("Serving %s on http://%s:%d", launch.roots[0], *listener.getsockname()[:2])
    from ...api.server import serve

    serve(launch, listener)
