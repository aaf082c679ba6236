"""What an editor may start by itself: the daemon as the user last started it, or an instance for a linked worktree."""

import os
import re
from pathlib import Path

import msgspec

from ..pipeline import settings
from ..pipeline.state import StateFolder, write_atomically
from ..pipeline.workspace import checkout_around, enclosing_folders, is_linked_worktree
from .instance import Launch, kept_port, read_record

_SECRET_NAME = re.compile(r"_(KEY|TOKEN|SECRET|PASSWORD)\Z")
# It has a password, or a query that may be signed.
_URL_WITH_SECRET = re.compile(r"\s*+\w++://(?:[^/@]*+@|[^?]*+\?)")


class Autostart(msgspec.Struct):
    """The user's last word on a workspace: `vectr start`, with its settings, or `vectr stop`.

    `Launch.last` cannot serve for this, since every temporary instance replaces it.
    """

    launch: Launch
    # An editor has another environment than the user's shell, and another model would cost the index its vectors.
    variables: dict[str, str] = {}
    # The variables that held a key. Their values are never written down.
    key_variables: list[str] = []
    is_stopped: bool = False

    @staticmethod
    def of(state: StateFolder) -> "Autostart | None":
        return read_record(_file(state), Autostart)

    @staticmethod
    def all() -> "list[Autostart]":
        return [record for state in StateFolder.every() if (record := Autostart.of(state))]

    @staticmethod
    def around(folder: Path) -> "Autostart | None":
        """The record of the workspace that holds the folder. A worktree with none takes after its repository's."""
        records = Autostart.all()
        for each in enclosing_folders(folder):
            state = StateFolder.of(each)
            own = Autostart.of(state) or next((one for one in records if str(each) in one.launch.roots), None)
            if own or kept_port(state):
                return own
        return Autostart.inherited(folder)

    @staticmethod
    def inherited(folder: Path) -> "Autostart | None":
        """For a folder in a linked worktree: its origin's record, with a temporary launch in this worktree."""
        if found := _in_other_checkout(folder):
            origin, root = found
            launch = Launch(
                [str(root)],
                port=0,
                temporary=True,
                is_disposable=True,
                mode=origin.launch.mode,
                toolsets=origin.launch.toolsets,
            )
            return msgspec.structs.replace(origin, launch=launch)
        return None

    @staticmethod
    def origin_of(folder: Path) -> "Autostart | None":
        """For a folder in a linked worktree, the record of the same workspace in another checkout."""
        found = _in_other_checkout(folder)
        return found[0] if found else None

    @staticmethod
    def record_start(launch: Launch) -> None:
        """Remember that the user has started the daemon so, in this process's environment."""
        variables = {name: value for name, value in settings.portable_environment().items() if _is_remembered(name)}
        keys = [name for name, value in os.environ.items() if re.fullmatch(r"VECTR_\w+_KEY", name) and value.strip()]
        for name in [name for name, value in variables.items() if _URL_WITH_SECRET.match(value)]:
            keys.append(name)
            del variables[name]
        if "openai" in variables.values() and os.environ.get("OPENAI_API_KEY"):  # An endpoint takes its key from there.
            keys.append("OPENAI_API_KEY")
        Autostart(launch, variables, sorted(keys)).save()

    @property
    def obstacle(self) -> str:
        """Why an editor may not start it now. Empty if it may."""
        if self.is_stopped:
            return "The user has stopped Vectr here. It stays off until they run `vectr start`."
        # Without its key it would be open to anyone who can reach it, or unable to read its memory.
        if missing := [name for name in self.key_variables if not os.environ.get(name, "").strip()]:
            return (
                f"Vectr was started with {' and '.join(missing)}, which this editor lacks, so it cannot start again "
                "by itself. The user can run `vectr start`, or set that where the editor starts."
            )
        return ""

    def environment(self) -> dict[str, str]:
        """This process's environment, with the remembered settings in place of its own."""
        kept = (name for name in os.environ if name in self.key_variables or not _is_remembered(name))
        return {name: os.environ[name] for name in kept} | self.variables

    def save(self) -> None:
        write_atomically(_file(self.launch.workspace.state.create()), msgspec.json.encode(self))


def _file(state: StateFolder) -> Path:
    return state.path / "autostart.json"


def _is_remembered(variable: str) -> bool:
    """Whether it is a setting of the daemon's and no secret. The cache's place is not: the record is found by it."""
    is_setting = variable.startswith(("VECTR_", "HF_", "XDG_DATA_HOME")) and variable != settings.cache_dir.variable
    return is_setting and not _SECRET_NAME.search(variable)


def _in_other_checkout(folder: Path) -> tuple[Autostart, Path] | None:
    """For a folder in a linked worktree: its workspace's record in another checkout, and its root in this one."""
    top = enclosing_folders(folder)[-1]
    ours = checkout_around(top) if is_linked_worktree(top) else None
    if ours is None:
        return None
    found = []
    for record in Autostart.all():
        for root in record.launch.workspace.roots:
            theirs = checkout_around(root)
            if theirs is None or theirs[0] == top or theirs[1] != ours[1]:
                continue
            # A workspace may be only a subfolder of its checkout. A stop in another worktree holds for that alone.
            same_root = top / root.relative_to(theirs[0])
            if folder.is_relative_to(same_root) and not (record.is_stopped and is_linked_worktree(theirs[0])):
                found.append((len(same_root.parts), not is_linked_worktree(theirs[0]), record, same_root))
    return max(found, key=lambda each: each[:2])[2:] if found else None
