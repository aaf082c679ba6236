"""start, restart and stop."""

import contextlib
import shlex
import sys
from argparse import Namespace

from ...api.client import Client, UnreachableError
from ...api.remote import Remote
from ...memory.exchange import find_database, was_imported
from ...memory.location import Repository
from ...pipeline.errors import VectrError
from ...pipeline.workspace import StateFolder, Workspace, settings
from ...workers import (
    DEFAULT_PORT,
    STARTUP_SECONDS,
    Instance,
    Launch,
    ensure_running,
    erase_removed_text,
    instance as instances,
    is_free,
    kept_port,
    last_launch,
    running_instances,
)
from ..choosing import chosen_host, chosen_mode, chosen_queue, chosen_toolsets
from ..locating import (
    find_instance,
    named_roots,
    refuse_if_missing,
    root_around,
    warn_if_outdated,
    working_folder,
    workspace_roots,
)
from ..output import notify, print_json, print_rows, print_styled
from .set_up import add_exclusions, configure_editors, local_server, mcp_url


def start(arguments: Namespace) -> int:
    try:
        launch = _launch(arguments)
        add_exclusions(_present_roots(launch), arguments.exclude)
        if arguments.warm_from:
            _warm(arguments.warm_from)
        instance, is_new = ensure_running(launch, replace=arguments.command == "restart")
    except (VectrError, OSError) as error:
        if arguments.json:
            print_json({"status": "failed", "error": str(error)})
        raise
    workspace = instance.launch.workspace
    warn_if_outdated(instance)
    if not is_new and not set(launch.roots) <= set(instance.launch.roots):
        notify("It is running with other roots. To change them, give the same paths to `vectr restart`.")
    if not is_new and (launch.mode, launch.toolsets) != (instance.launch.mode, instance.launch.toolsets):
        notify(f"It runs in {instance.launch.mode} mode. To change its mode or toolsets, use `vectr restart`.")
    if not is_new and arguments.queue not in (None, instance.launch.queue):
        notify("It runs with another queue. To change that, use `vectr restart --queue`.")
    if not is_new and arguments.host and launch.host != instance.launch.host:
        notify(f"It listens on {instance.launch.host}. To change that, use `vectr restart --host`.")
    if remote := Remote.of(workspace.root):
        notify(f"Editors, hooks and commands go on using {remote.url}, until `vectr init --reset-config`.")
    elif instance.port:
        configure_editors(
            _present_roots(instance.launch), local_server(instance.port, instance.launch.address), arguments
        )
    if is_new and instance.launch.mode != "search-only":
        _mention_former_notes(workspace)
    state = "not_ready"
    with contextlib.suppress(UnreachableError):
        Client.of(instance).request("/v1/health", timeout=STARTUP_SECONDS)
        state = "ready" if is_new else "already_running"
    (_print_json if arguments.json else _print_text)(instance, state)
    return 0


def _present_roots(launch: Launch) -> Workspace:
    """The workspace without its missing roots, which writing a config there would make again."""
    first, *others = launch.workspace.roots
    return Workspace([first, *(root for root in others if root.is_dir())])


def _warm(source: str) -> None:
    from .cache import warm_from

    try:
        notify(f"Imported {warm_from(source)[0]:,} vectors.")
    except VectrError as error:
        notify(f"{error} Starting without it.")


def _mention_former_notes(workspace: Workspace) -> None:
    repository = Repository(workspace.root)
    found = find_database([workspace.root, repository.root])
    if found and not was_imported(repository.named_store(), found):
        notify(f"Vectr 1.12 left notes in {found}. `vectr memory import --from-vectr` brings them over.")


def _launch(arguments: Namespace) -> Launch:
    is_restart = arguments.command == "restart"
    previous = find_instance(arguments) if is_restart and len(named_roots(arguments)) < 2 else None
    roots = previous.launch.roots if previous else workspace_roots(arguments, remembered=is_restart)
    is_fast = arguments.foreground_fast or settings.foreground_fast() or bool(previous and previous.launch.fast)
    launch = Launch(roots, arguments.port, fast=is_fast)
    refuse_if_missing([launch.workspace.root])
    inherited = (last_launch(launch.workspace.state) if is_restart else None) or launch
    inherited = launch if inherited.temporary else inherited
    launch.mode = chosen_mode(arguments) or inherited.mode
    launch.host = chosen_host(arguments, inherited.host)
    launch.queue = chosen_queue(arguments, inherited.queue)
    launch.toolsets = chosen_toolsets(arguments) or (inherited.toolsets if arguments.toolsets is None else [])
    if arguments.strict_port:
        state = launch.workspace.state
        launch.port = port = arguments.port or settings.port() or kept_port(state) or DEFAULT_PORT
        current = instances.running(state)
        if not (current and current.port == port) and not is_free(port):
            raise VectrError(f"Port {port} is taken.")
    return launch


def _print_json(instance: Instance, state: str) -> None:
    facts = {
        "status": state,
        "port": instance.port,
        "pid": instance.pid,
        "workspace": instance.launch.roots[0],
        "extra_roots": instance.launch.roots[1:],
        "mode": instance.launch.mode,
        "mcp_url": instance.port and mcp_url(instance.port, instance.launch.address),
        "host": instance.launch.host,
    }
    print_json(facts if state == "already_running" else facts | {"logs": str(instance.launch.workspace.state.log)})


def _print_text(instance: Instance, state: str) -> None:
    has_index = instance.launch.mode != "memory-only"
    headlines = {
        "ready": f"Vectr is running, {'and indexing in the background' if has_index else 'with memory only'}.",
        "already_running": "Vectr is already running.",
        "not_ready": "Vectr has started but does not answer yet. Its log may say why.",
    }
    workspace = instance.launch.workspace
    print_styled((headlines[state], "bold yellow" if state == "not_ready" else "bold green"))
    is_here = find_instance(Namespace(path=[], port=None)) == instance
    where = "" if is_here else f" --path {shlex.quote(str(workspace.root))}"
    about_the_index = [
        ("Search it", f'vectr search "where are errors handled"{where}'),
        ("Progress", f"vectr status{where}  (or live: vectr watch{where})"),
    ]
    print_rows(
        [
            ("Workspace", ", ".join(instance.launch.roots)),
            ("MCP", mcp_url(instance.port, instance.launch.address) if instance.port else "not listening yet"),
            ("Log", str(workspace.state.log)),
            *(about_the_index if has_index else []),
            ("Stop it", f"vectr stop{where}"),
        ]
    )


def stop(arguments: Namespace) -> int:
    if arguments.all:
        chosen = running_instances()
    elif arguments.port and not (arguments.path or arguments.workspace):
        chosen = [each for each in running_instances() if each.port == arguments.port]
        if not chosen:
            raise VectrError(f"No Vectr daemon has port {arguments.port}.")
    else:
        chosen = list(filter(None, [find_instance(arguments)]))
    for instance in chosen:
        instances.stop(instance)
    stopped = [instance.launch.roots[0] for instance in chosen]
    if arguments.json:
        print_json({"stopped": stopped})
    else:
        print("\n".join(f"Stopped Vectr for {root}." for root in stopped) or "Vectr is not running.")
    sys.stdout.flush()  # Erasing can take seconds.
    for launch in [instance.launch for instance in chosen] or _stopped_launches(arguments):
        if problem := erase_removed_text(launch):
            notify(problem)
    return 0


def _stopped_launches(arguments: Namespace) -> list[Launch]:
    """The last run of the workspace that is meant, which may have been killed before it erased anything."""
    if arguments.all:
        return []
    root = (named_roots(arguments) or [root_around(working_folder())])[0]
    return list(filter(None, [last_launch(StateFolder.of(root))]))
