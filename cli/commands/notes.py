"""The commands on notes. Most follow from their operations; those that need more have handlers here."""

import contextlib
import json
import sys
from argparse import Namespace
from typing import Any

from ...api import registry
from ...api.client import UnreachableError
from ...api.operation import Operation
from ...api.renderers.lifecycle import recovery_text
from ...api.schemas.lifecycle import CLEAR
from ...memory import notes, store
from ...memory.audit import audit
from ...memory.location import repository_stores, workspace_of
from ...pipeline.errors import VectrError
from ...pipeline.text import counted, decode
from ..arguments import Commands, add_switch
from ..calls import local_call
from ..output import confirm, notify, print_json
from ..target import Target
from .operations import add_operations, call_and_print, given_arguments


def add_commands(commands: Commands) -> None:
    add_operations(commands, registry.operations_in("notes"), {"remember": remember, "recall": recall})
    parser = add_operations(commands, registry.operations_in("lifecycle"), {"forget": forget})["forget"]
    add_switch(parser, "--all", "erase the notes of every workspace on this machine")
    add_switch(parser, "--yes", "do not ask first, and keep no recovery copy")
    add_operations(commands, registry.operations_in("sharing"), {"share": move_notes, "unshare": move_notes})


def remember(operation: Operation, arguments: Namespace) -> int:
    given = given_arguments(operation, arguments)
    if given["content"] == "-":
        given["content"] = decode(sys.stdin.buffer.read())
    if not given["content"].strip():
        raise VectrError("A note needs some text.")
    given["triggers"] = _parse_triggers(given.get("triggers", []))
    if given.get("share"):
        _refuse_on_a_team_server(arguments)
    return call_and_print(operation, arguments, given)


def move_notes(operation: Operation, arguments: Namespace) -> int:
    """Share or unshare notes."""
    _refuse_on_a_team_server(arguments)
    return call_and_print(operation, arguments, given_arguments(operation, arguments))


def _refuse_on_a_team_server(arguments: Namespace) -> None:
    """The server would change the files of its own checkout, from which nobody commits."""
    if remote := Target.of(arguments).remote():
        raise VectrError(
            f"Nothing was changed: this checkout's memory is at {remote.url}, where the team has every note already. "
            "That server reads shared notes from its own checkout, so run this there, or edit .vectr/notes by hand."
        )


def _parse_triggers(typed: list[str]) -> list[Any]:
    """The triggers of all `--trigger` flags, each of which holds one or a list."""
    triggers = []
    for text in typed:
        try:
            value = json.loads(text)
        except ValueError as error:
            raise VectrError(f"""--trigger takes JSON, such as '{{"command": "pytest*"}}': {error}.""") from None
        triggers += value if isinstance(value, list) else [value]
    return triggers


def recall(operation: Operation, arguments: Namespace) -> int:
    return call_and_print(operation, arguments, given_arguments(operation, arguments) | {"surface": "cli"})


def forget(operation: Operation, arguments: Namespace) -> int:
    """Erase one note, or all of them. Unless the user has confirmed the latter, a recovery copy is kept."""
    given = given_arguments(operation, arguments)
    if "note_id" in given:
        if arguments.all:
            raise VectrError("Name a note or give --all, not both.")
        return call_and_print(operation, arguments, given)
    target = Target.of(arguments)
    reach = _reach_of_forget(target, arguments.all)
    is_confirmed = arguments.yes or confirm(f"This erases all notes and snapshots of {reach}. Go on?")
    if sys.stdin.isatty() and not is_confirmed:
        raise VectrError("Nothing was erased.")
    if arguments.all:
        return _forget_everywhere(arguments, keep_copy=not is_confirmed)
    if not is_confirmed:
        _refuse_if_too_old_for_a_copy(target)
    return call_and_print(CLEAR, arguments, {"keep_copy": not is_confirmed})


def _reach_of_forget(target: Target, is_everywhere: bool) -> str:
    """Whose notes would be erased, in words. Raises VectrError for `--all` in a checkout that uses a team's."""
    remote = target.remote()
    if remote and not is_everywhere:
        return f"the whole team at {remote.url}, in every worktree"
    root = local_call(target).service.repository.root
    return "every workspace on this machine" if is_everywhere else f"{root}, in every worktree"


def _refuse_if_too_old_for_a_copy(target: Target) -> None:
    """Raise if the daemon or the team's server predates recovery copies: it would ignore `keep_copy`, and erase."""
    with contextlib.suppress(UnreachableError):
        client = target.client()
        if client and "keep_copy" not in json.dumps(client.request("/v1/openapi.json")):
            raise VectrError(
                "Nothing was erased: the Vectr that is running is too old to keep a recovery copy. "
                "Restart it, or give --yes."
            )


def _forget_everywhere(arguments: Namespace, keep_copy: bool) -> int:
    folders = repository_stores()
    wipes = []
    for folder in folders:
        try:
            wipes.append(notes.wipe(store.Store(folder, encrypts=False), keep_copy=keep_copy))
        except VectrError as error:
            notify(f"Not erased: {folder}: {error}")
    deleted = sum(wipe.deleted for wipe in wipes)
    copies = [wipe.copy for wipe in wipes if wipe.copy]
    audit("forget", deleted=deleted, all="machine")
    local_call(Target.of(arguments)).service.refresh_mirror()
    lines = [f"Deleted {deleted} working-memory notes in {counted(len(wipes), 'workspace')}, with every worktree."]
    if local_call(Target.of(arguments)).service.repository.has_shared_notes:
        lines.append("Shared notes are kept, in each repository's files. Forget one by its id.")
    lines += [recovery_text(copy, workspace_of(copy.parent)) for copy in copies]
    message = "\n".join(lines)
    if arguments.json:
        print_json({"deleted": deleted, "message": message, "recovery_copies": [str(copy) for copy in copies]})
    else:
        print(message)
    return 0 if len(wipes) == len(folders) else 1
