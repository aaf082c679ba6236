"""Hooks with no daemon, and trying triggers out."""

import os
from argparse import Namespace
from pathlib import Path

from ...api.service import Call, Service
from ...memory.location import Repository
from ...pipeline.workspace.roots import Workspace
from ...pipeline.workspace.state import StateFolder
from ...workers.instance import last_launch
from ..asking import ask, from_here
from ..choosing import chosen_mode
from ..output import print_json, print_styled


def from_the_store(name: str, data: bytes, folder: str) -> str:
    root = Repository(Path(folder)).root
    launch = last_launch(StateFolder.of(root))
    service = Service(Workspace([root]), chosen_mode(Namespace()) or (launch.mode if launch else "full"))
    service.loader.waits = False  # The model would take longer to load than a hook may take in all.
    call = Call(service, "cli")
    if not call.has_memory and name != "post-commit":
        return ""
    from ...api.hooks.handling import run_hook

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
