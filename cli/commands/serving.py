"""The commands that serve in the foreground: mcp-stdio, proxy, and run for the processes that make up an instance."""

import argparse
import contextlib
import logging
import os
import sys
import threading
import time
from argparse import Namespace
from functools import partial
from pathlib import Path

from ... import workers
from ...api import mcp, proxy, server
from ...api.client import Client, JoinedClient
from ...api.editors import FOLDER_VARIABLE
from ...api.remote import RemoteClient
from ...api.service import Service
from ...api.wire import MODE_HEADER
from ...pipeline import settings, system
from ...pipeline.errors import VectrError
from ...pipeline.state import StateFolder
from ...pipeline.web import display_url, is_loopback
from ...pipeline.workspace import Workspace
from ...workers import Autostart, Instance, Launch
from .. import launch_options, setup
from ..arguments import FORCE_HELP, Commands, add_switch, add_workspace, port_type, url_type
from ..calls import local_call
from ..output import notify, start_logging
from ..target import Target, instance_around, project_around, root_around, working_folder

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
    parser = commands.add("mcp-stdio", mcp_stdio, "serve MCP on standard input and output")
    add_workspace(parser)
    add_switch(parser, "--force", FORCE_HELP)
    launch_options.add_mode_and_toolsets(parser)

    parser = commands.add("proxy", run_proxy, "relay Anthropic's API, adding the notes that apply")
    add_workspace(parser, positional=False)
    parser.add_argument("--host", help="a loopback address")
    parser.add_argument("--port", type=port_type, help="the proxy's port (default 8785)")
    parser.add_argument("--upstream", type=url_type, metavar="URL", help="the model API")
    parser.add_argument(
        "--daemon-port", type=port_type, metavar="PORT", help="the daemon's port, if the path leads to none"
    )
    add_switch(parser, "--no-inject", "add no new notes")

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


def mcp_stdio(arguments: Namespace) -> int:
    """Relay MCP to the workspace's server. Toolsets are served by this process, and need no workspace."""
    start_logging("mcp-stdio")
    launch_options.load_settings()
    if FOLDER_VARIABLE in os.environ:
        return _serve_editor(_editors_folder())
    mode = launch_options.chosen_mode(arguments) or "full"
    toolsets = launch_options.chosen_toolsets(arguments.toolsets)
    target = Target.of(arguments)
    remote = target.remote()
    if toolsets and not remote and not _has_workspace(target):
        mcp.serve_stdio(None, Service(Workspace([workers.empty_workspace()]), mode, toolsets=toolsets))
        return 0
    roots = target.roots()
    client = RemoteClient(remote) if remote else JoinedClient(roots, mode)
    client.set_header(MODE_HEADER, mode)
    mcp.serve_stdio(client, Service(Workspace(roots), mode, toolsets=toolsets) if toolsets else None)
    return 0


def _editors_folder() -> Path:
    """The folder that the editor has open, or was started in. It may not have filled in the variable's reference."""
    named = os.environ.pop(FOLDER_VARIABLE)
    return Path(os.path.realpath(named)) if os.path.isdir(named) else working_folder()


def _serve_editor(folder: Path) -> int:
    """Serve the entry that `start` writes. It names no workspace and no mode, so they are as the user last chose."""
    if remote := Target([folder]).remote():
        mcp.serve_stdio(RemoteClient(remote), None)
        return 0
    started = Autostart.around(folder) or instance_around(folder)
    launch = started.launch if started else Launch(Target([root_around(folder)]).roots())
    client = mcp.EditorClient(launch.roots)
    mcp.serve_stdio(client, None, mcp.Worktrees(client, folder), relayed=launch.toolsets)
    return 0


def _has_workspace(target: Target) -> bool:
    """Whether a project is meant. A desktop host starts its servers in `/`, the home folder or a folder of its own."""
    if target.named_roots() or settings.extra_roots() or target.force:
        return True
    try:
        here = Path.cwd().resolve()
    except FileNotFoundError:
        return False
    if Path.home().resolve().is_relative_to(here):
        return False
    return bool(project_around(here) or instance_around(here))


def run_proxy(arguments: Namespace) -> int:
    start_logging("proxy")
    host = arguments.host or proxy.ProxySettings.host()
    port = arguments.port or proxy.ProxySettings.port()
    if not is_loopback(host):
        raise VectrError(f"The proxy reads your conversations, so it listens only on loopback, and not on {host}.")
    target = Target(arguments.roots, arguments.daemon_port)
    instance = target.instance()
    if target.remote() or (instance and not is_loopback(instance.launch.host)):
        raise VectrError("The proxy is for one person on one machine, and this workspace is in team mode.")

    def find_daemon() -> Client | None:
        found = target.instance()
        return Client.of(found) if found and is_loopback(found.launch.host) else None

    upstream = arguments.upstream or proxy.ProxySettings.upstream()
    service = local_call(target if instance else Target(arguments.roots)).service
    service.memory()  # A wrong key is reported now.
    adds_notes = proxy.ProxySettings.inject() and not arguments.no_inject
    relay = proxy.Relay(upstream, proxy.Injector(lambda: service.memory().store, find_daemon, adds_notes))
    try:
        listener = workers.listen_at(host, port)
    except OSError as error:
        raise VectrError(f"The proxy cannot listen on port {port}: {error.strerror}.") from None
    notify(f"Relaying to {display_url(upstream)}. Ctrl-C stops it. In the agent's shell, run:")
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    print(system.command_to_set("ANTHROPIC_BASE_URL", address), flush=True)
    if instance is None:
        notify("Vectr is not running, so no new note is added until `vectr start`.")
    with contextlib.suppress(KeyboardInterrupt):
        proxy.serve_proxy(listener, relay)
    return 0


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
        workers.supervise(_skipping_redis(launch), run_fork)
    elif role == "api":
        with workers.owning(launch) as instance:
            launch.save()
            _run_api(instance)
    elif role == "worker":
        # Workers come and go, which a process manager would take as the signal to stop everything.
        workers.run_pool(_skipping_redis(_wait_for_instance(launch).launch), run_fork)
    elif role == "watcher":
        workers.run_watcher(_skipping_redis(_wait_for_instance(launch).launch))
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
        workers.supervise(_skipping_redis(launch), partial(_run_role, state=state))
    else:
        workers.exit_with_parent()
        _run_role(role, state)


def _run_role(role: str, state: StateFolder) -> None:
    """Run one of an instance's children, in a new process or in a fork."""
    start_logging(role)
    instance = Instance.find(state)
    if instance is None:
        raise VectrError(f"The {role} has no instance to join.")
    launch = _skipping_redis(instance.launch)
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


def _skipping_redis(launch: Launch) -> Launch:
    """Hide the Redis client unless the launch has a use for it. Huey would import it, and that is slow."""
    if not launch.queue:
        sys.modules.setdefault("redis", None)  # pyright: ignore[reportArgumentType]
    return launch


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
    server.serve(launch, listener)
