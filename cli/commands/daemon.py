"""The commands that start and stop a workspace's daemon: start, restart and stop."""

import contextlib
import sys
from argparse import ArgumentParser, Namespace

from ... import workers
from ...api.client import Client, UnreachableError
from ...api.remote import Remote
from ...memory import exchange
from ...memory.location import Repository
from ...pipeline import settings, shown_commands
from ...pipeline.errors import VectrError
from ...pipeline.state import StateFolder
from ...pipeline.workspace import Workspace
from ...workers import Autostart, Instance, Launch
from .. import launch_options
from ..arguments import Commands, add_client_flags, add_switch
from ..output import notify, print_json, print_rows, print_styled
from ..setup import WorkspaceSetup, mcp_url
from ..target import Target, refuse_if_missing, warn_if_outdated
from .cache import import_archive
from .setup import add_setup_flags, configure_editors, local_server


def add_commands(commands: Commands) -> None:
    _add_start_flags(commands.add("start", start, "start the daemon and configure editors"))

    parser = commands.add("restart", start, "stop the daemon and start it again, with the same roots and mode")
    _add_start_flags(parser)
    add_switch(parser, "--full", "serve both search and memory again")

    parser = commands.add("stop", stop, "stop the daemon")
    add_client_flags(parser)
    add_switch(parser, "--all", "stop every workspace's daemon")


def _add_start_flags(parser: ArgumentParser) -> None:
    add_setup_flags(parser)
    launch_options.add_host(parser)
    add_switch(parser, "--strict-port", "fail if the port is taken, instead of using the next")
    add_switch(parser, "--foreground-fast", "index at normal CPU priority")
    parser.add_argument("--warm-from", metavar="FILE|URL", help="import this archive of vectors first")
    launch_options.add_queue(parser)
    launch_options.add_mode_and_toolsets(parser)


def start(arguments: Namespace) -> int:
    """The handler of start and restart."""
    is_restart = arguments.command_name == "restart"
    launch_options.load_settings()
    try:
        launch = _plan_launch(arguments, is_restart)
        WorkspaceSetup(_present_roots(launch)).exclude(arguments.exclude)
        if arguments.warm_from:
            _warm_from(arguments.warm_from)
        instance, is_new = workers.ensure_running(launch, replace=is_restart)
    except (VectrError, OSError) as error:
        if arguments.json:
            print_json({"status": "failed", "error": str(error)})
        raise
    warn_if_outdated(instance)
    record = Autostart.of(instance.launch.workspace.state)
    if is_new or record is None or record.is_stopped:
        Autostart.record_start(instance.launch)
    if not is_new:
        _report_differences(launch, instance.launch, arguments)

    workspace = instance.launch.workspace
    if remote := Remote.of(workspace.root):
        notify(f"Editors, hooks and commands go on using {remote.url}, until `vectr init --reset-config`.")
    elif instance.port:
        server = local_server(instance.port, instance.launch.address)
        configure_editors(_present_roots(instance.launch), server, arguments)
    if is_new and instance.launch.mode != "search-only":
        _mention_legacy_notes(workspace)

    state = "not_ready"
    with contextlib.suppress(UnreachableError):
        Client.of(instance).request("/v1/health", timeout=workers.STARTUP_SECONDS)
        state = "ready" if is_new else "already_running"
    if arguments.json:
        _print_facts(instance, state)
    else:
        _print_welcome(instance, state)
    return 0


def _plan_launch(arguments: Namespace, is_restart: bool) -> Launch:
    """The launch that flags and variables ask for. A restart takes the rest from the one before."""
    target = Target.of(arguments)
    previous = target.instance(warn=False) if is_restart and len(target.named_roots()) < 2 else None
    roots = previous.launch.roots if previous else target.roots(remembered=is_restart)
    is_fast = arguments.foreground_fast or settings.foreground_fast() or bool(previous and previous.launch.fast)
    launch = Launch(roots, arguments.port, fast=is_fast)
    refuse_if_missing([launch.workspace.root])

    last = Launch.last(launch.workspace.state) if is_restart else None
    inherited = last if last and not last.temporary else launch
    launch.mode = launch_options.chosen_mode(arguments) or inherited.mode
    launch.host = launch_options.chosen_host(arguments.host, inherited.host)
    launch.queue = launch_options.chosen_queue(arguments.queue, inherited.queue)
    launch.toolsets = launch_options.chosen_toolsets(arguments.toolsets)
    if not launch.toolsets and arguments.toolsets is None:
        launch.toolsets = inherited.toolsets
    if arguments.strict_port:
        launch.port = _strict_port(launch)
    return launch


def _strict_port(launch: Launch) -> int:
    """The one port that the launch may have. Raises VectrError if another program has it."""
    state = launch.workspace.state
    port = launch.port or settings.port() or workers.kept_port(state) or workers.DEFAULT_PORT
    current = Instance.find(state)
    if not (current and current.port == port) and not workers.is_free(port):
        raise VectrError(f"Port {port} is taken.")
    return port


def _present_roots(launch: Launch) -> Workspace:
    """The workspace without its missing roots, which writing a config there would make again."""
    first, *others = launch.workspace.roots
    return Workspace([first, *(root for root in others if root.is_dir())])


def _warm_from(source: str) -> None:
    try:
        count, _ = import_archive(source)
    except VectrError as error:
        notify(f"{error} Starting without it.")
    else:
        notify(f"Imported {count:,} vectors.")


def _report_differences(wanted: Launch, actual: Launch, arguments: Namespace) -> None:
    """Say where a daemon that was already running differs from what was asked for."""
    if not set(wanted.roots) <= set(actual.roots):
        notify("It is running with other roots. To change them, give the same paths to `vectr restart`.")
    if (wanted.mode, wanted.toolsets) != (actual.mode, actual.toolsets):
        notify(f"It runs in {actual.mode} mode. To change its mode or toolsets, use `vectr restart`.")
    if arguments.queue not in (None, actual.queue):
        notify("It runs with another queue. To change that, use `vectr restart --queue`.")
    if arguments.host and wanted.host != actual.host:
        notify(f"It listens on {actual.host}. To change that, use `vectr restart --host`.")


def _mention_legacy_notes(workspace: Workspace) -> None:
    repository = Repository(workspace.root)
    found = exchange.find_database([workspace.root, repository.root])
    if found and not exchange.was_imported(repository.named_store(), found):
        notify(f"Vectr 1.12 left notes in {found}. `vectr memory import --from-vectr` brings them over.")


def _print_facts(instance: Instance, state: str) -> None:
    launch = instance.launch
    facts = {
        "status": state,
        "port": instance.port,
        "pid": instance.pid,
        "workspace": launch.roots[0],
        "extra_roots": launch.roots[1:],
        "mode": launch.mode,
        "mcp_url": mcp_url(instance.port, launch.address) if instance.port else None,
        "host": launch.host,
    }
    if state != "already_running":
        facts["logs"] = str(launch.workspace.state.log)
    print_json(facts)


def _print_welcome(instance: Instance, state: str) -> None:
    launch = instance.launch
    has_index = launch.mode != "memory-only"
    headlines = {
        "ready": f"Vectr is running, {'and indexing in the background' if has_index else 'with memory only'}.",
        "already_running": "Vectr is already running.",
        "not_ready": "Vectr has started but does not answer yet. Its log may say why.",
    }
    print_styled((headlines[state], "bold yellow" if state == "not_ready" else "bold green"))
    where = "" if Target().instance() == instance else f" --path {shown_commands.quoted(launch.workspace.root)}"
    rows = [
        ("Workspace", ", ".join(launch.roots)),
        ("MCP", mcp_url(instance.port, launch.address) if instance.port else "not listening yet"),
        ("Log", str(launch.workspace.state.log)),
    ]
    if has_index:
        rows.append(("Search it", f'vectr search "where are errors handled"{where}'))
        rows.append(("Progress", f"vectr status{where}  (or live: vectr watch{where})"))
    rows.append(("Stop it", f"vectr stop{where}"))
    print_rows(rows)


def stop(arguments: Namespace) -> int:
    target = Target.of(arguments)
    # First, or an editor would start it again at once.
    meant = _launches_to_keep_off(target, arguments.all)
    for launch in meant:
        with contextlib.suppress(OSError):  # On a full disk it must still stop.
            workers.keep_off(launch)
    chosen = Instance.all() if arguments.all else _instances_to_stop(target)
    roots = {launch.roots[0] for launch in meant}
    chosen += [each for each in Instance.all() if each not in chosen and _origin_root(each) in roots]
    for instance in chosen:
        instance.stop()
    stopped = [instance.launch.roots[0] for instance in chosen]
    if arguments.json:
        print_json({"stopped": stopped})
    else:
        print("\n".join(f"Stopped Vectr for {root}." for root in stopped) or "Vectr is not running.")
    sys.stdout.flush()  # Erasing can take seconds.

    launches = [instance.launch for instance in chosen]
    # The last run may have been killed before it erased anything.
    if not (launches or arguments.all) and (last := Launch.last(StateFolder.of(target.root()))):
        launches = [last]
    for launch in launches:
        if problem := workers.erase_removed_text(launch):
            notify(problem)
    return 0


def _launches_to_keep_off(target: Target, is_all: bool) -> list[Launch]:
    """The workspaces that `stop` means, running or not. A worktree's own instance follows its repository's."""
    if is_all:
        running = [each.launch for each in Instance.all() if not _origin_root(each)]
        return running + [record.launch for record in Autostart.all()]
    if running := _instances_to_stop(target):
        return [each.launch for each in running]
    root = target.root()
    if record := Autostart.around(root):
        return [record.launch]
    state = StateFolder.of(root)
    return [Launch.last(state) or Launch([str(root)])] if state.path.exists() else []


def _origin_root(instance: Instance) -> str | None:
    """For a worktree's temporary instance, the root of the workspace that it takes after."""
    origin = Autostart.origin_of(instance.launch.workspace.root) if instance.launch.is_disposable else None
    return origin.launch.roots[0] if origin else None


def _instances_to_stop(target: Target) -> list[Instance]:
    """The daemon that is meant, if it runs. A port alone never means the daemon of the current folder."""
    if target.port and not target.paths:
        on_port = [each for each in Instance.all() if each.port == target.port]
        if not on_port:
            raise VectrError(f"No Vectr daemon has port {target.port}.")
        return on_port
    instance = target.instance(warn=False)
    return [instance] if instance else []
