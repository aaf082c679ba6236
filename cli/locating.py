"""Which workspace a command means, and the daemon that serves it."""

import os
from argparse import Namespace
from functools import cache
from pathlib import Path

from ..api.client import Client
from ..api.remote import Remote, RemoteClient
from ..pipeline.errors import VectrError
from ..pipeline.workspace import StateFolder, expand_roots, printable, refuse_if_too_wide, settings
from ..workers import OUTDATED, Instance, last_launch, running, running_instances
from .output import notify

# These end the daemon, or have their own words for an outdated one.
_UNCONCERNED_COMMANDS = ("stop", "restart", "doctor", "hook")


def named_roots(arguments: Namespace) -> list[Path]:
    """The folders that the command line or the environment names."""
    given = [*filter(None, [getattr(arguments, "workspace", None)]), *arguments.path]
    roots = []
    for path in given or filter(None, [settings.workspace()]):
        real = Path(os.path.realpath(os.path.expanduser(path)))
        roots += [real] if _is_missing_root(real) else expand_roots([path])
    return roots


def _is_missing_root(path: Path) -> bool:
    """Whether the path is gone, though a daemon serves it. That daemon can still be asked and stopped."""
    return not os.path.lexists(path) and any(str(path) in each.launch.roots for each in running_instances())


def working_folder() -> Path:
    """The current folder. If it has been deleted, the path at which the shell entered it."""
    try:
        return Path.cwd().resolve()
    except FileNotFoundError:
        if not os.path.isabs(entered := os.environ.get("PWD", "")):
            raise VectrError("The current folder has been deleted. Change to another, or name a workspace.") from None
        return Path(os.path.realpath(entered))


def warn_if_outdated(instance: Instance) -> None:
    if instance.is_outdated:
        _warn_once(instance.pid)


@cache
def _warn_once(pid: int) -> None:
    notify(f"Warning: {OUTDATED}")


def instance_around(folder: Path) -> Instance | None:
    """The daemon with the nearest root at or above the folder."""
    for parent in (folder, *folder.parents):
        if instance := running(StateFolder.of(parent)):
            return instance
    enclosing = [each for each in running_instances() if any(map(folder.is_relative_to, each.launch.roots))]
    return enclosing[0] if enclosing else None


def find_instance(arguments: Namespace) -> Instance | None:
    """By the path, or failing that by the port."""
    named = named_roots(arguments)
    instance = instance_around(named[0] if named else working_folder())
    if instance is None and arguments.port is not None:
        instance = next((each for each in running_instances() if each.port == arguments.port), None)
    if instance and getattr(arguments, "command", None) not in _UNCONCERNED_COMMANDS:
        warn_if_outdated(instance)
    return instance


def find_remote(arguments: Namespace) -> Remote | None:
    """The shared instance that `vectr connect` named for this checkout. It comes before any local daemon."""
    folder = (named_roots(arguments) or [working_folder()])[0]
    return next(filter(None, map(Remote.of, (folder, *folder.parents))), None)


def find_client(arguments: Namespace) -> Client | None:
    if remote := find_remote(arguments):
        return RemoteClient(remote)
    instance = find_instance(arguments)
    return instance and Client.of(instance)


def workspace_roots(arguments: Namespace, remembered: bool = True) -> list[str]:
    """The named folders, or the enclosing workspace. `remembered` adds the other roots that it last had."""
    roots = list(
        dict.fromkeys([*(named_roots(arguments) or [_enclosing_root()]), *expand_roots(settings.extra_roots())])
    )
    if any(printable(str(root)) != str(root) for root in roots):
        raise VectrError("The workspace's path is not valid Unicode. Rename the folder that has the odd bytes.")
    refuse_if_missing(roots)
    state = StateFolder.of(roots[0])
    if remembered and len(roots) == 1 and (last := last_launch(state)):
        roots += [Path(root) for root in last.roots[1:] if Path(root).is_dir()]
    if not (getattr(arguments, "force", False) or running(state)):
        refuse_if_too_wide(roots)
    return [str(root) for root in roots]


def refuse_if_missing(roots: list[Path]) -> None:
    """A command that sets a workspace up would make a missing root again, and a clone there would then fail."""
    for root in roots:
        if not root.is_dir():
            raise VectrError(f"{root} does not exist.")


def _enclosing_root() -> Path:
    return root_around(working_folder())


def root_around(here: Path) -> Path:
    if instance := instance_around(here):
        return Path(instance.launch.roots[0])
    home = Path.home().resolve()
    for folder in (here, *here.parents):
        if home.is_relative_to(folder):  # A repository of dotfiles is no project's root.
            break
        if (folder / ".git").exists() or last_launch(StateFolder.of(folder)):
            return folder
    return here


def not_running(arguments: Namespace) -> VectrError:
    named = named_roots(arguments)
    where = f"on port {arguments.port}" if arguments.port else f"for {named[0] if named else _enclosing_root()}"
    return VectrError(f"Vectr is not running {where}. Start it with `vectr start`.")
