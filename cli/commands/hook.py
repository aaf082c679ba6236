"""Hooks that need more than the daemon's reply, and trying triggers out."""

import os
from argparse import Namespace
from pathlib import Path

from ...api.service import Call, Service
from ...memory.location import Repository
from ...pipeline.workspace import StateFolder, Workspace, git_output, printable
from ...workers import Mode, last_launch
from ..asking import ask, from_here
from ..choosing import chosen_mode
from ..output import print_json, print_styled


def note_commit(folder: str) -> None:
    shown = git_output(folder, "show", "--format=%H%x00%s", "--name-only", "-z", "HEAD")
    where, repository = Namespace(path=[Path(folder)], port=None), Repository(Path(folder))
    if len(fields := printable(shown).split("\0")) > 1 and _mode(repository.root) != "search-only":
        files = [name.strip("\n") for name in fields[2:1_000] if name.strip()]
        ask(where, "commit-note", {"sha": fields[0], "subject": fields[1], "branch": repository.branch, "files": files})


def _mode(root: Path) -> Mode:
    launch = last_launch(StateFolder.of(root))
    return chosen_mode(Namespace()) or (launch.mode if launch else "full")


def from_the_store(name: str, data: bytes, folder: str) -> str:
    root = Repository(Path(folder)).root
    service = Service(Workspace([root]), _mode(root))
    service.loader.waits = False  # The model would take longer to load than a hook may take in all.
    call = Call(service, "cli")
    if not call.has_memory:
        return ""
    from ...api.hooks import run_hook

    return run_hook(call, name, data)


def test_triggers(arguments: Namespace) -> int:
    moment = {
        "events": arguments.event,
        "file_paths": list(map(from_here, arguments.file)),
        "command": arguments.run,
        "prompt": arguments.prompt,
        "cwd": "" if arguments.path else os.getcwd(),
        "session_id": arguments.session,
    }
    reply = ask(arguments, "trigger/test", moment)
    if arguments.json:
        print_json(reply)
        return 0
    for line in (reply["text"] or "Nothing would be delivered.").split("\n"):
        print_styled((line, "bold" if line.startswith("#") else ""))
    if reply["quiet"]:
        print_styled((f"\nQuiet ({len(reply['quiet'])}):", "bold"))
    for each in reply["quiet"]:
        print_styled((f"[{each['note_id']}] {each['title']}", ""), (f"  — {each['reason']}", "dim"))
    return 0
