"""The command `run`: one of the processes that make up an instance, started by Vectr or by a process manager."""

import argparse
import logging
import os
import sys
import threading
import time
from argparse import Namespace
from functools import partial
from pathlib import Path

from ... import workers
from ...api import server
from ...pipeline import settings, system
from ...pipeline.errors import VectrError
from ...pipeline.state import StateFolder
from ...workers import Instance, Launch
from .. import launch_options, setup
from ..arguments import FORCE_HELP, Commands, add_switch, add_workspace, port_type
from ..delegated import DelegatedCommands
from ..output import start_logging
from ..target import Target

_WAIT_FOR_API_SECONDS = 60
# The first scan comes before the imports that editors' configs need.
_WORKTREES_DELAY_SECONDS = 1
# Each process gets one core's worth of threads, and the allocator few arenas: both default to many.
_ALLOCATOR_ARENAS = 2
_PROCESS_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
}


def add_commands(commands: Commands) -> None:
    parser = commands.add("run", run, "run one role in the foreground, as the Procfile does")
    parser.add_argument(
        "role",
        choices=["api", "watcher", "worker", "all", "supervisor", "model", "memory-model"],
        metavar="api|watcher|worker|all",
        help="the role",
    )
    add_workspace(parser, positional=False)
    parser.add_argument("--port", type=port_type, help="the first port to try")
    launch_options.add_host(parser)
    launch_options.add_queue(parser)
    add_switch(parser, "--force", FORCE_HELP)
    add_switch(parser, "--supervised", argparse.SUPPRESS)


def run(arguments: Namespace) -> int:
    start_logging(arguments.role)
    os.environ.update(_PROCESS_ENVIRONMENT)
    system.limit_allocator_arenas(_ALLOCATOR_ARENAS)
    if arguments.supervised:
        _run_supervised(arguments.role, StateFolder.of(arguments.roots[0]))
    elif arguments.role == "worker" and arguments.queue:
        # The Procfile's worker takes its queue from the API's launch, so only the flag makes a worker remote.
        queue = launch_options.chosen_queue(arguments.queue)
        workers.run_remote_worker(queue, settings.workers() or system.usable_cores())
    else:
        _run_unsupervised(arguments.role, _plan_launch(arguments))
    return 0


def _plan_launch(arguments: Namespace) -> Launch:
    launch = Launch(Target.of(arguments).roots(remembered=False), arguments.port, fast=settings.foreground_fast())
    launch.mode = launch_options.chosen_mode() or "full"
    launch.toolsets = launch_options.chosen_toolsets()
    if arguments.role in ("api", "all"):
        launch.host = launch_options.chosen_host(arguments.host)
        launch.queue = launch_options.chosen_queue(arguments.queue)
    return launch


def _run_unsupervised(role: str, launch: Launch) -> None:
    """Run a role that a person or a process manager has started. The `api` role then owns the instance."""
    run_fork = partial(_run_role, state=launch.workspace.state)
    if role == "all":
        launch.save()
        _hide_unused_redis(launch)
        workers.supervise(launch, run_fork)
    elif role == "api":
        _hide_unused_redis(launch)
        with workers.owning(launch) as instance:
            launch.save()
            _run_api(instance)
    elif role in ("worker", "watcher"):
        launch = _wait_for_instance(launch).launch
        _hide_unused_redis(launch)
        if role == "watcher":
            workers.run_watcher(launch)
        else:  # Workers come and go, which a process manager would take as the signal to stop everything.
            workers.run_pool(launch, run_fork)
    else:
        raise VectrError("The roles are api, watcher, worker and all.")


def _wait_for_instance(launch: Launch) -> Instance:
    deadline = time.monotonic() + _WAIT_FOR_API_SECONDS
    while (instance := Instance.find(launch.workspace.state)) is None:
        if time.monotonic() > deadline:
            raise VectrError(f"No `vectr run api` is running for {launch.roots[0]}.")
        time.sleep(0.1)
    return instance


def _run_supervised(role: str, state: StateFolder) -> None:
    """Run a role that Vectr itself has started, as the workspace's state describes it."""
    if role == "supervisor" and (launch := Launch.last(state)):
        _hide_unused_redis(launch)
        workers.supervise(launch, partial(_run_role, state=state))
    else:
        workers.exit_with_parent()
        _run_role(role, state)


def _run_role(role: str, state: StateFolder) -> None:
    """Run one of an instance's children, in a new process or in a fork."""
    start_logging(role)
    instance = Instance.find(state)
    if instance is None:
        raise VectrError(f"The {role} has no instance to join.")
    launch = instance.launch
    _hide_unused_redis(launch)
    if role == "api":
        _run_api(instance)
    elif role == "watcher":
        if "supervisor" in instance.command:
            _keep_worktrees_configured(launch)
        workers.run_watcher(launch)
    elif role == "worker":
        workers.run_worker(launch)
    else:
        workers.build_model(launch.workspace, role)


def _hide_unused_redis(launch: Launch) -> None:
    """Hide the Redis client unless the launch has a use for it. Huey would import it, and that is slow."""
    if not launch.queue:
        sys.modules.setdefault("redis", None)  # pyright: ignore[reportArgumentType]


def _keep_worktrees_configured(launch: Launch) -> None:
    """While a daemon runs, a new worktree gets the editors' configs that are not committed."""

    def follow(root: Path) -> None:
        time.sleep(_WORKTREES_DELAY_SECONDS)
        if not setup.WorkspaceSetup(launch.workspace).has_opted_out():
            setup.WorktreeCopies(root).follow_for_ever()

    if not launch.temporary:
        for root in launch.workspace.roots:
            threading.Thread(target=follow, args=[root], name="worktrees", daemon=True).start()


def _run_api(instance: Instance) -> None:
    # Listening comes before the server's slow imports, so that early callers wait instead of being refused.
    launch = instance.launch
    if launch.temporary:
        listener = workers.listen([instance.port] if instance.port else [])
    else:
        listener = workers.listen_and_keep(launch.workspace.state, instance.port or launch.port, launch.host)
    host, port = listener.getsockname()[:2]
    if instance.port != port:
        instance.port = port
        instance.save()
    logging.getLogger("vectr").info("Serving %s on http://%s:%d", launch.roots[0], host, port)
    server.serve(launch, listener, DelegatedCommands(launch.workspace.state).answer)
