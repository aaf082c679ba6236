"""Which workspace a command means, and the daemon that serves it."""

from argparse import Namespace
from pathlib import Path

from ..api.client import Client
from ..api.remote import Remote, RemoteClient
from ..pipeline.errors import VectrError
from ..pipeline.workspace import settings
from ..pipeline.workspace.roots import expand_roots, refuse_if_too_wide
from ..pipeline.workspace.state import StateFolder
from ..pipeline.workspace.text import printable
from ..workers.instance import Instance, last_launch, running


def named_roots(arguments: Namespace) -> list[Path]:
    """The folders that the command line or the environment names."""
    given = [*filter(None, [getattr(arguments, "workspace", None)]), *arguments.path]
    return expand_roots(given or filter(None, [settings.workspace()]))


def running_instances() -> list[Instance]:
    return [instance for state in StateFolder.every() if (instance := running(state))]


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
    by_path = instance_around(named[0] if named else Path.cwd().resolve())
    if by_path or arguments.port is None:
        return by_path
    return next((each for each in running_instances() if each.port == arguments.port), None)


def find_remote(arguments: Namespace) -> Remote | None:
    """The shared instance that `vectr connect` named for this checkout. It comes before any local daemon."""
    folder = (named_roots(arguments) or [Path.cwd().resolve()])[0]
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
    state = StateFolder.of(roots[0])
    if remembered and len(roots) == 1 and (last := last_launch(state)):
        roots += [Path(root) for root in last.roots[1:] if Path(root).is_dir()]
    if not (getattr(arguments, "force", False) or running(state)):
        refuse_if_too_wide(roots)
    return [str(root) for root in roots]


def _enclosing_root() -> Path:
    return root_around(Path.cwd().resolve())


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
