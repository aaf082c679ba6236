"""The command by which an editor's config runs this machine's Vectr, wherever it is installed.

A config may be committed, so it can hold no path, and must do no harm where Vectr is absent. It is also run by sh, cmd,
PowerShell or no shell at all, which agree on no way to name the home folder or to test for a file. Git is on every
machine that has the checkout, and can do both: the command defines the alias `vectr` to do nothing, and then includes
a file from the home folder that defines it again. Git passes over that file if it is missing.
"""

import os
import shlex
import shutil
import sys
from pathlib import Path

from ...pipeline import system
from ...pipeline.workspace import Files, Git, GitError

_FILE = "~/.vectr/gitconfig"
# -P keeps the working directory off the import path, where a repository could have a `vectr` of its own.
_ARGUMENTS = ("-P", "-m", "vectr.cli")
_ENTRY_POINT = Path(__file__).parents[1] / "__main__.py"


def hook_command(*arguments: str) -> str:
    """The line that runs `vectr hook` in any shell, and prints nothing where Vectr is absent."""
    return system.command_for_any_shell([*_command(otherwise="true"), "hook", *arguments])


def server_command() -> tuple[str, ...]:
    """The program and arguments of the MCP server. Where `vectr start` has never run, it tries the PATH."""
    return (*_command(otherwise="vectr"), "mcp-stdio")


def _command(otherwise: str) -> list[str]:
    if not shutil.which("git"):  # Then nothing is committed either.
        return [sys.executable, *_ARGUMENTS]
    return ["git", "-c", f"alias.vectr=!{otherwise}", "-c", f"include.path={_FILE}", "vectr"]


class Launcher:
    """The file in the home folder that leads those commands to an installation. All workspaces share it."""

    def __init__(self) -> None:
        try:  # On Windows, git's home folder is not always Python's.
            found = Git(Path.home().anchor).output("config", "--type=path", f"--default={_FILE}", "vectr.unset")
        except GitError:
            found = os.path.expanduser(_FILE)
        self.path = Path(found.rstrip("\n"))

    def install(self) -> None:
        """Lead it to this installation. Raises OSError."""
        if not self.is_current():
            Files().write(self.path, _content())

    def is_current(self) -> bool:
        """Whether it leads to this installation."""
        return Files().read_if_present(self.path) == _content()


def _content() -> bytes:
    python, entry_point = (shlex.quote(path.as_posix()) for path in (Path(sys.executable), _ENTRY_POINT))
    # The editor's PYTHONPATH may name the repository. Only an entry through which Vectr itself is found stays.
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    needed = os.pathsep.join(entry for entry in entries if _ENTRY_POINT.parents[2] == Path(entry))
    steps = [
        f"test -x {python} && test -f {entry_point} || exit 0",
        # Git runs an alias at the top of the checkout, and with variables of its own.
        'cd "./$GIT_PREFIX"',
        "unset GIT_CONFIG_PARAMETERS GIT_DIR GIT_PREFIX GIT_WORK_TREE",
        f"PYTHONPATH={shlex.quote(needed)} exec {python} {' '.join(_ARGUMENTS)}",
    ]
    alias = "; ".join(steps).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return os.fsencode(
        f'# Editors run Vectr through this alias. `vectr start` writes it.\n[alias]\n\tvectr = "!{alias}"\n'
    )
