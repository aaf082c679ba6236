"""The commands that serve in the foreground: mcp-stdio and proxy."""

import contextlib
import os
from argparse import Namespace
from pathlib import Path

from ... import workers
from ...api import mcp, proxy
from ...api.client import Client, JoinedClient
from ...api.editors import FOLDER_VARIABLE
from ...api.remote import RemoteClient
from ...api.service import Service
from ...api.wire import MODE_HEADER
from ...pipeline import settings, shown_commands
from ...pipeline.errors import VectrError
from ...pipeline.web import display_url, is_loopback
from ...pipeline.workspace import Workspace
from ...workers import Autostart, Launch
from .. import launch_options
from ..arguments import FORCE_HELP, Commands, add_switch, add_workspace, port_type, url_type
from ..calls import local_call
from ..output import notify, start_logging
from ..target import Target, instance_around, project_around, root_around, working_folder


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
    print(shown_commands.command_to_set("ANTHROPIC_BASE_URL", address), flush=True)
    if instance is None:
        notify("Vectr is not running, so no new note is added until `vectr start`.")
    with contextlib.suppress(KeyboardInterrupt):
        proxy.serve_proxy(listener, relay)
    return 0
