"""What a command means: its workspace, the daemon or the team's instance that serves it, and the files it names."""

import os
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..api.client import Client
from ..api.remote import Remote, RemoteClient
from ..pipeline import settings
from ..pipeline.errors import VectrError
from ..pipeline.state import StateFolder
from ..pipeline.text import printable
from ..pipeline.workspace import Files, Git, enclosing_folders, expand_roots, refuse_if_too_wide
from ..workers import OUTDATED, Autostart, Instance, Launch, kept_port
from .caller import DeclinedError, current_caller, current_folder, local_path
from .output import notify


@dataclass(frozen=True)
class Target:
    """The workspace that a command means. With no path, it is VECTR_WORKSPACE, or the one around the current folder."""

    paths: Sequence[Path] = ()
    # The daemon's port, for when the paths lead to none.
    port: int | None = None
    # Whether the home folder or / may be the workspace.
    force: bool = False

    @classmethod
    def of(cls, arguments: Namespace) -> "Target":
        """The target that a command line names, with whichever of the shared flags the command has."""
        given = vars(arguments)
        first = [given["workspace"]] if given.get("workspace") else []
        return cls([*first, *given.get("roots", [])], given.get("port"), given.get("force", False))

    def named_roots(self) -> list[Path]:
        """The folders that the command line or the environment names."""
        paths = self.paths
        if not paths and (from_variable := _workspace_variable()):
            paths = [from_variable]
        roots = []
        for typed in paths:
            path = Path(local_path(os.path.expanduser(typed)))
            real = Path(os.path.realpath(path))
            roots += [real] if _is_missing_but_served(real) else expand_roots([path])
        return roots

    def root(self) -> Path:
        """The first folder that is named, or else the root of the enclosing workspace."""
        named = self.named_roots()
        return named[0] if named else root_around(working_folder())

    def roots(self, remembered: bool = True) -> list[str]:
        """All of the workspace's roots, checked. `remembered` adds the other roots that it last had."""
        named = self.named_roots() or [root_around(working_folder())]
        roots = list(dict.fromkeys([*named, *expand_roots(settings.extra_roots())]))
        if any(printable(str(root)) != str(root) for root in roots):
            raise VectrError("The workspace's path is not valid Unicode. Rename the folder that has the odd bytes.")
        refuse_if_missing(roots)
        state = StateFolder.of(roots[0])
        if remembered and len(roots) == 1 and (last := Launch.last(state)):
            roots += [Path(root) for root in last.roots[1:] if Path(root).is_dir()]
        if not (self.force or Instance.find(state)):
            refuse_if_too_wide(roots)
        return [str(root) for root in roots]

    def instance(self, warn: bool = True) -> Instance | None:
        """The running daemon, found by the path or failing that by the port. `warn` says so if it is outdated."""
        instance = instance_around(self._folder())
        if instance is None and self.port is not None:
            instance = next((each for each in Instance.all() if each.port == self.port), None)
        # A daemon that runs a command has made sure that it is not outdated.
        if instance and warn and not current_caller():
            warn_if_outdated(instance)
        return instance

    def remote(self) -> Remote | None:
        """The team's instance that `vectr connect` named for this checkout. It comes before any local daemon."""
        folder = self._folder()
        for root in (folder, *folder.parents):
            if remote := Remote.of(root):
                return remote
        return None

    def client(self) -> Client | None:
        """A client of the team's instance or of the running daemon."""
        remote = self.remote()
        instance = None if remote else self.instance()
        caller = current_caller()
        if caller and not (instance and instance.launch.workspace.state.key == caller.daemon_key):
            raise DeclinedError
        if remote:
            return RemoteClient(remote)
        return Client.of(instance) if instance else None

    def not_running(self) -> VectrError:
        """The error for a command that needs a daemon and finds none."""
        where = f"on port {self.port}" if self.port else f"for {self.root()}"
        return VectrError(f"Vectr is not running {where}. Start it with `vectr start`.")

    def _folder(self) -> Path:
        named = self.named_roots()
        return named[0] if named else working_folder()


def _workspace_variable() -> Path | None:
    """The command's VECTR_WORKSPACE."""
    caller = current_caller()
    if caller is None:
        return settings.workspace()
    return settings.parse_path(local_path(os.path.expanduser(caller.workspace))) if caller.workspace else None


def _is_missing_but_served(path: Path) -> bool:
    """Whether the path is gone, though a daemon serves it. That daemon can still be asked and stopped."""
    return not os.path.lexists(path) and any(str(path) in each.launch.roots for each in Instance.all())


def working_folder() -> Path:
    """The current folder. If it has been deleted, the path at which the shell entered it."""
    try:
        return Path(current_folder()).resolve()
    except FileNotFoundError:
        entered = os.environ.get("PWD", "")
        if not os.path.isabs(entered):
            raise VectrError("The current folder has been deleted. Change to another, or name a workspace.") from None
        return Path(os.path.realpath(entered))


def instance_around(folder: Path) -> Instance | None:
    """The daemon with the nearest root at or above the folder. That of a checkout serves no worktree inside it."""
    folders = enclosing_folders(folder)
    for parent in folders:
        if instance := Instance.find(StateFolder.of(parent)):
            return instance
    for instance in Instance.all():
        if any(Path(root) in folders for root in instance.launch.roots):
            return instance
    return None


def root_around(folder: Path) -> Path:
    """The root of the daemon or the project that holds the folder. Failing both, the folder itself."""
    if instance := instance_around(folder):
        return Path(instance.launch.roots[0])
    project = project_around(folder) or folder
    # A workspace that is a subfolder of its checkout is the same subfolder of each worktree.
    inherited = Autostart.inherited(folder)
    if inherited and inherited.launch.workspace.root.is_relative_to(project):
        return inherited.launch.workspace.root
    return project


def project_around(folder: Path) -> Path | None:
    """The nearest repository or former workspace that holds the folder."""
    home = Path.home().resolve()
    for parent in (folder, *folder.parents):
        if home.is_relative_to(parent):  # A repository of dotfiles is no project's root.
            break
        state = StateFolder.of(parent)
        if (parent / ".git").exists() or Launch.last(state) or kept_port(state):
            return parent
    return None


def refuse_if_missing(roots: list[Path]) -> None:
    """Raise for a root that does not exist. Setting it up would create it, and a clone there would then fail."""
    for root in roots:
        if not root.is_dir():
            raise VectrError(f"{root} does not exist.")


def warn_if_outdated(instance: Instance) -> None:
    """Warn, once for each daemon, if it runs other code than is installed."""
    if instance.is_outdated:
        _warn_once(instance.pid)


@cache
def _warn_once(pid: int) -> None:
    notify(f"Warning: {OUTDATED}")


def absolute_if_exists(typed: str) -> str:
    """Make `path` or `path:rest` absolute if it exists from the working directory. Other text stays as typed."""
    return os.path.join(current_folder(), typed) if os.path.exists(local_path(typed.partition(":")[0])) else typed


def named_file(typed: Path | str) -> Path:
    """The absolute path of a file that a command is to read or write, such as an archive or a backup.

    It may lie in a repository, which is untrusted. Raises RefusedFileError if a link there leads it out.
    """
    path = Path(os.path.abspath(os.path.expanduser(typed)))
    roots = set()
    for folder in {Path(os.path.realpath(parent)) for parent in path.parents}:
        if top := Git(folder).top_folder():
            roots.add(top)
        if Launch.last(StateFolder.of(folder)):
            roots.add(folder)
    Files(*roots).real_path(path)
    return path
