"""The commands on notes."""

import contextlib
import json
import sys
from argparse import Namespace
from typing import Any

from ...api.client import UnreachableError
from ...pipeline.errors import VectrError
from ...pipeline.workspace import counted, decode
from ..asking import ask, from_here, local_call
from ..locating import find_client, find_remote
from ..output import agrees, notify, print_json, print_styled


def _say(arguments: Namespace, name: str, given: dict[str, Any], field: str = "message") -> dict[str, Any]:
    reply = ask(arguments, name, given)
    if arguments.json:
        print_json(reply)
    for line in [] if arguments.json else reply[field].split("\n"):
        print_styled((line, _style_of(line)))
    return reply


def _style_of(line: str) -> str:
    if any(mark in line for mark in ("[STALE]", "[REVOKED]", "[FLAGGED]")):
        return "yellow"
    return "bold" if line.startswith("# Working") else ""


def _flags(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names}


def _note_id(arguments: Namespace) -> dict[str, Any]:
    if (note_id := arguments.id or getattr(arguments, "number", None)) is None:
        raise VectrError(f"Name the note, as in `vectr {arguments.command} --id 12`.")
    return {"note_id": note_id}


def remember(arguments: Namespace) -> int:
    text = decode(sys.stdin.buffer.read()) if arguments.text == ["-"] else " ".join(arguments.text)
    if not text.strip():
        raise VectrError("A note needs some text.")
    try:
        triggers = [json.loads(each) for each in arguments.trigger]
    except ValueError as error:
        raise VectrError(f"""--trigger takes JSON, such as '{{"command": "pytest*"}}': {error}.""") from None
    given = _flags(arguments, "tags", "priority", "kind", "title", "agent", "scope", "pin", "supersedes", "contradicts")
    given |= {
        "content": text,
        "anchors": list(map(from_here, arguments.anchor)),
        "triggers": [one for each in triggers for one in (each if isinstance(each, list) else [each])],
        "allow_sensitive": arguments.allow_sensitive,
    }
    _say(arguments, "remember", given)
    return 0


def recall(arguments: Namespace) -> int:
    given = _flags(arguments, "tags", "priority", "kind", "boot", "min_similarity", "max_age_days", "sort_by", "detail")
    given |= {"query": " ".join(arguments.query), "note_id": arguments.id, "limit": arguments.limit, "surface": "cli"}
    _say(arguments, "recall", given, "notes")
    return 0


def resume(arguments: Namespace) -> int:
    _say(arguments, "resume", {}, "formatted")
    return 0


def snapshot(arguments: Namespace) -> int:
    _say(arguments, "snapshot", {"label": " ".join(arguments.label)})
    return 0


def snapshot_list(arguments: Namespace) -> int:
    _say(arguments, "snapshot_list", {}, "formatted")
    return 0


def anchor(arguments: Namespace) -> int:
    _say(arguments, arguments.command, _note_id(arguments) | {"anchors": list(map(from_here, arguments.anchors))})
    return 0


def change(arguments: Namespace) -> int:
    """pin, promote, revoke, reinstate and supersede."""
    given = {
        name: value for name, value in vars(arguments).items() if name in ("pinned", "to", "reason", "superseded_by")
    }
    _say(arguments, arguments.command, _note_id(arguments) | given)
    return 0


def forget(arguments: Namespace) -> int:
    is_one = arguments.id is not None or arguments.number is not None
    if is_one and arguments.all:
        raise VectrError("Name a note or give --all, not both.")
    if is_one:
        return 0 if _say(arguments, "forget", _note_id(arguments))["found"] else 1
    remote = None if arguments.all else find_remote(arguments)
    reach = f"the whole team at {remote.url}" if remote else f"{local_call(arguments).service.repository.root}"
    reach = "every workspace on this machine" if arguments.all else f"{reach}, in every worktree"
    is_confirmed = arguments.yes or agrees(f"This erases all notes and snapshots of {reach}. Go on?")
    if sys.stdin.isatty() and not is_confirmed:
        raise VectrError("Nothing was erased.")
    if arguments.all:
        return _forget_everywhere(arguments, keep_copy=not is_confirmed)
    if not is_confirmed:
        _refuse_if_too_old_for_a_copy(arguments)
    _say(arguments, "memory/clear", {"keep_copy": not is_confirmed})
    return 0


def _refuse_if_too_old_for_a_copy(arguments: Namespace) -> None:
    """A daemon or a team's server from before recovery copies would ignore the wish for one, and erase."""
    with contextlib.suppress(UnreachableError):
        if (client := find_client(arguments)) and "keep_copy" not in json.dumps(client.request("/v1/openapi.json")):
            raise VectrError(
                "Nothing was erased: the Vectr that is running is too old to keep a recovery copy. "
                "Restart it, or give --yes."
            )


def _forget_everywhere(arguments: Namespace, keep_copy: bool) -> int:
    from ...api.operations.notes.changes import recovery_text
    from ...memory.audit import audit
    from ...memory.location import repository_stores
    from ...memory.notes import wipe
    from ...memory.store import Store

    wipes, stores = [], repository_stores()
    for folder in stores:
        try:
            wipes.append(wipe(Store(folder, encrypts=False), keep_copy=keep_copy))
        except VectrError as error:
            notify(f"Not erased: {folder}: {error}")
    deleted, copies = sum(each.deleted for each in wipes), [each.copy for each in wipes if each.copy]
    audit("forget", deleted=deleted, all="machine")
    local_call(arguments).service.refresh_mirror()
    lines = [f"Deleted {deleted} working-memory notes in {counted(len(wipes), 'workspace')}, with every worktree."]
    message = "\n".join([*lines, *(recovery_text(copy, None) for copy in copies)])
    if arguments.json:
        print_json({"deleted": deleted, "message": message, "recovery_copies": list(map(str, copies))})
    else:
        print(message)
    return 0 if len(wipes) == len(stores) else 1
