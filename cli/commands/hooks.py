"""The commands on delivery: `hook`, where hook_client.py cannot leave it to a server, and `triggers test`."""

import contextlib
import os
import threading
from argparse import Namespace
from pathlib import Path

from ... import workers
from ...api import hooks, registry
from ...api.operation import Operation
from ...api.schemas.notes import COMMIT_NOTE
from ...api.service import Call, Service
from ...memory.location import Repository
from ...memory.store import waiting_at_most
from ...pipeline.errors import VectrError
from ...pipeline.state import StateFolder
from ...pipeline.text import printable
from ...pipeline.workspace import Git, Workspace
from ...workers import Autostart, Launch, Mode
from ..arguments import Commands, add_switch
from ..calls import call_operation
from ..launch_options import chosen_mode
from ..output import print_json, print_styled
from ..target import Target
from .operations import add_operations, given_arguments

_MOST_COMMITTED_FILES = 998
# Once it listens, the hooks that follow are served by it. It goes on starting if that takes longer.
_STARTING_SECONDS = 2


def add_commands(commands: Commands) -> None:
    # This only documents the command: main.py hands it to hook_client.py unparsed.
    hook = commands.add("hook", None, "serve one of an editor's events; start and init install it")
    names = "session-start, subagent-start, user-prompt-submit, pre-tool-use, post-tool-use, pre-compact or post-commit"
    hook.add_argument("name", help=names)
    hook.add_argument("--editor", metavar="NAME", help="the editor that runs it (default: guessed from the input)")
    add_switch(hook, "--json", "print {} when there is nothing to say")

    commands.group("triggers", "look into the delivery of notes")
    add_operations(commands, registry.operations_in("delivery"), {"triggers test": test_triggers})


def run_in_process(name: str, editor: str, data: bytes, folder: str, seconds: float) -> str:
    """Serve a hook that no server has answered, waiting at most `seconds` for the store. Returns what to print."""
    if name == "post-commit":
        note_commit(folder)
        return ""
    if name == "session-start":
        _start_daemon(Path(folder))
    with waiting_at_most(seconds):
        root = Repository(Path(folder)).root
        service = Service(Workspace([root]), _mode(root))
        service.loader.waits = False  # The model would take longer to load than a hook may take in all.
        call = Call(service, "cli")
        return hooks.run_hook(call, name, data, editor) if call.has_memory else ""


def _start_daemon(folder: Path) -> None:
    """Start the daemon again if the user has left it running, as after a reboot. In a worktree, the repository's."""
    record = Autostart.around(folder)
    if record and record.launch.temporary:
        record = Autostart.origin_of(folder)
    if record is None or record.obstacle or not record.launch.workspace.root.is_dir():
        return

    def start() -> None:
        with contextlib.suppress(VectrError, OSError):  # Its log has the cause, and so has the next tool's reply.
            workers.start_unasked(record)

    starter = threading.Thread(target=start, daemon=True)
    starter.start()
    starter.join(_STARTING_SECONDS)


def note_commit(folder: str) -> None:
    """Save a note of the commit that was just made in this folder's repository."""
    shown = Git(folder).output("show", "--format=%H%x00%s", "--name-only", "-z", "HEAD")
    fields = printable(shown).split("\0")
    repository = Repository(Path(folder))
    if len(fields) < 2 or _mode(repository.root) == "search-only":
        return
    sha, subject, *names = fields
    files = [name.strip("\n") for name in names[:_MOST_COMMITTED_FILES] if name.strip()]
    commit = {"sha": sha, "subject": subject, "branch": repository.branch, "files": files}
    call_operation(Target([Path(folder)]), COMMIT_NOTE, commit)


def _mode(root: Path) -> Mode:
    launch = Launch.last(StateFolder.of(root))
    return chosen_mode() or (launch.mode if launch else "full")


def test_triggers(operation: Operation, arguments: Namespace) -> int:
    target = Target.of(arguments)
    given = given_arguments(operation, arguments) | {"cwd": "" if target.paths else os.getcwd()}
    reply = call_operation(target, operation, given)
    if arguments.json:
        print_json(reply)
        return 0
    for line in (reply["text"] or "Nothing would be delivered.").split("\n"):
        print_styled((line, "bold" if line.startswith("#") else ""))
    if reply["quiet"]:
        print_styled((f"\nQuiet ({len(reply['quiet'])}):", "bold"))
    for note in reply["quiet"]:
        print_styled((f"[{note['note_id']}] {note['title']}", ""), (f"  — {note['reason']}", "dim"))
    return 0
