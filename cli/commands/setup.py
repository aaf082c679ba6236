"""The commands that set editors up: init, key and connect. `start` shares init's flags and its work."""

import secrets
from argparse import ArgumentParser, Namespace

from ... import workers
from ...api.editors import EDITORS, KEY_VARIABLE, STYLES
from ...api.remote import Remote, RemoteClient
from ...pipeline import settings
from ...pipeline.errors import VectrError
from ...pipeline.workspace import Workspace
from ...workers import Instance, Launch
from ..arguments import FORCE_HELP, Commands, add_json, add_switch, add_workspace, port_type, url_type
from ..output import notify, print_json, shown_path
from ..setup import McpServer, WorkspaceSetup, mcp_url, server_command
from ..target import Target

_LONGEST_LABEL = 100


def add_commands(commands: Commands) -> None:
    parser = commands.add("init", init, "configure editors without starting the daemon")
    add_setup_flags(parser)
    others = ", ".join(editor.title for editor in EDITORS.values() if editor.hooks and not editor.is_default)
    add_switch(parser, "--hooks", f"add the hooks of {others} and git too")
    add_switch(parser, "--reset-config", "remove Vectr's entries, guidance and hooks")
    parser.add_argument("--style", choices=STYLES, help="how strongly the guidance steers the agent; it is remembered")

    commands.add("key", key, "print a new API key")

    parser = commands.add("connect", connect, "use a team's shared instance for this checkout")
    _add_editor_flags(parser)
    parser.add_argument("--url", type=url_type, required=True, help="where it is, such as http://host:8765")
    parser.add_argument("--api-key", metavar="KEY", help="its key (default: VECTR_API_KEY)")
    parser.add_argument("--label", metavar="NAME", help="your name on notes and audit lines")


def add_setup_flags(parser: ArgumentParser) -> None:
    """Add the flags that init, start and restart share."""
    _add_editor_flags(parser)
    parser.add_argument("--port", type=port_type, help="the first port to try")
    parser.add_argument("--exclude", action="append", default=[], metavar="PATTERN", help="add it to .vectrignore")


def _add_editor_flags(parser: ArgumentParser) -> None:
    add_workspace(parser)
    parser.add_argument(
        "--editor",
        action="append",
        default=[],
        type=str.lower,
        choices=list(EDITORS),
        help="configure this editor even if it is not found",
    )
    add_switch(parser, "--no-ide-config", "write no editor config, now or later")
    add_switch(parser, "--force", FORCE_HELP)
    add_json(parser)
    # Only init has these as flags.
    parser.set_defaults(hooks=False, style=None)


def init(arguments: Namespace) -> int:
    workspace = Workspace(Target.of(arguments).roots())
    if arguments.reset_config:
        return _reset(workspace, arguments)
    WorkspaceSetup(workspace).exclude(arguments.exclude)
    if remote := Remote.of(workspace.root):
        configure_editors(workspace, team_server(remote), arguments)
        print(f"Editors reach Vectr at {remote.url}/mcp.")
        return 0
    instance = Instance.find(workspace.state)
    if instance and instance.port and not instance.launch.temporary:
        port = instance.port
    else:
        port = _reserve_port(workspace, arguments.port)
    written = configure_editors(workspace, local_server(port), arguments)
    if arguments.json:
        print_json({"workspace": str(workspace.root), "port": port, "mcp_url": mcp_url(port), "written": written})
    elif instance and instance.port == port:
        print(f"Vectr is running, at {mcp_url(port)}.")
    else:
        print(f"Run `vectr start` to keep the index ready. Vectr will then be at {mcp_url(port)}.")
    return 0


def _reserve_port(workspace: Workspace, first_to_try: int | None) -> int:
    """The port that the daemon will listen on. Unless another is asked for, the workspace keeps the one it has."""
    if not first_to_try and (kept := workers.kept_port(workspace.state)):
        return kept
    with workers.listen_and_keep(workspace.state.create(), first_to_try) as listener:
        return listener.getsockname()[1]


def _reset(workspace: Workspace, arguments: Namespace) -> int:
    our_urls = set()
    if remote := Remote.of(workspace.root):
        our_urls.add(team_server(remote).url)
    if port := workers.kept_port(workspace.state):
        launch = Launch.last(workspace.state)
        our_urls.add(mcp_url(port, launch.address if launch else workers.HOST))
    Remote.disconnect(workspace.root)
    removed = WorkspaceSetup(workspace).reset(our_urls)
    if arguments.json:
        print_json({"workspace": str(workspace.root), "removed": removed})
    elif removed:
        print(f"Removed Vectr from {', '.join(map(shown_path, removed))}.")
    else:
        print("There was nothing to remove.")
    return 0


def key(_: Namespace) -> int:
    made = secrets.token_urlsafe(32)
    while made.startswith("-"):  # It would be taken for a flag.
        made = secrets.token_urlsafe(32)
    print(made)
    return 0


def connect(arguments: Namespace) -> int:
    workspace = Workspace(Target.of(arguments).roots())
    label = " ".join((arguments.label or "").split())
    if not label.isprintable() or len(label) > _LONGEST_LABEL:
        raise VectrError(f"--label takes a name of at most {_LONGEST_LABEL} characters.")
    remote = Remote(
        url=arguments.url.rstrip("/").removesuffix("/mcp"),
        root=str(workspace.root),
        key=(arguments.api_key or settings.api_key() or "").strip(),
        label=label,
    )
    remote.server_root = RemoteClient(remote).status().workspace_root
    remote.save()
    server = team_server(remote, is_chosen=True)
    written = configure_editors(workspace, server, arguments)
    if remote.key and remote.key != settings.api_key():
        notify(
            f"Editors' configs hold no key, so that they can be committed. Set {KEY_VARIABLE} where the editor starts."
        )
    if arguments.json:
        print_json({"workspace": remote.root, "mcp_url": server.url, "written": written})
    else:
        print(f"Editors, hooks and commands now use {remote.url} here. `vectr init --reset-config` ends that.")
    return 0


def local_server(port: int, host: str = workers.HOST) -> McpServer:
    return McpServer(mcp_url(port, host), needs_key=bool(settings.api_key()), command=server_command())


def team_server(remote: Remote, is_chosen: bool = False) -> McpServer:
    return McpServer(f"{remote.url}/mcp", needs_key=bool(remote.key), label=remote.label, is_chosen=is_chosen)


def configure_editors(workspace: Workspace, server: McpServer, arguments: Namespace) -> list[str]:
    """Set editors up as the flags ask, and return the files that changed."""
    setup = WorkspaceSetup(workspace)
    if arguments.no_ide_config:
        setup.opt_out()
        return []
    if arguments.style:
        setup.remember_style(arguments.style)
    for file, cause in setup.unusable_settings().items():
        notify(f"Passed over {file}: {cause}.")
    is_the_purpose = arguments.command_name in ("init", "connect")
    if is_the_purpose and not (arguments.editor or arguments.hooks) and setup.has_opted_out():
        notify(
            f"No editor was configured, because of {setup.opt_out_file}. Delete that file, or name one with --editor."
        )
    return setup.configure(server, named=arguments.editor, all_hooks=arguments.hooks, style=arguments.style)
