"""The commands on notes."""

import json
import sys
from argparse import Namespace
from typing import Any

from ...pipeline.errors import VectrError
from ...pipeline.workspace.text import counted, decode
from ..asking import ask, from_here, local_call
from ..locating import find_remote
from ..output import notify, print_json, print_styled

# Whoever types a command counts as a person, who may retire a person's note.
_BY_HAND = {"actor": "human"}


def _say(arguments: Namespace, name: str, given: dict[str, Any], field: str = "message") -> dict[str, Any]:
    reply = ask(arguments, name, given)
    if arguments.json:
        print_json(reply)
    for line in [] if arguments.json else reply[field].split("\n"):
        style = "yellow" if "[STALE]" in line or "[REVOKED]" in line else "bold" if line.startswith("# Working") else ""
        print_styled((line, style))
    return reply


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
    _say(arguments, "remember", given | _BY_HAND)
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
    _say(arguments, arguments.command, _note_id(arguments) | given | ({} if "to" in given else _BY_HAND))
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
    if sys.stdin.isatty() and not arguments.yes:
        notify(f"This erases all notes and snapshots of {reach}. Go on? [y/N]")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise VectrError("Nothing was erased.")
    if arguments.all:
        return _forget_everywhere(arguments)
    _say(arguments, "memory/clear", {})
    return 0


def _forget_everywhere(arguments: Namespace) -> int:
    from ...memory.audit import audit
    from ...memory.location import repository_stores
    from ...memory.notes.forgetting import forget_all
    from ...memory.store.store import Store

    counts, stores = [], repository_stores()
    for folder in stores:
        try:
            counts.append(forget_all(Store(folder, encrypts=False)))
        except VectrError as error:
            notify(f"Not erased: {folder}: {error}")
    audit("forget", deleted=sum(counts), all="machine")
    local_call(arguments).service.refresh_mirror()
    message = f"Deleted {sum(counts)} working-memory notes in {counted(len(counts), 'workspace')}, with every worktree."
    print_json({"deleted": sum(counts), "message": message}) if arguments.json else print(message)
    return 0 if len(counts) == len(stores) else 1
