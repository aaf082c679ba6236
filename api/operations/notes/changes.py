"""Changing a note that exists, and forgetting it."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import UNSET, Meta, UnsetType

from ....memory.notes import MOST_ANCHORS, Note
from ....pipeline.workspace import counted
from ...errors import ArgumentError, RefusedError
from ...service import Call
from ..operation import Operation
from .parts import ClaimedActor, NoteId, actor_of, at_most, field_as_text, one_line

if TYPE_CHECKING:
    from ....memory.notes import Pages

_LONGEST_REASON = 2_000
_MESSAGE = field_as_text("message")


class PinArguments(msgspec.Struct):
    note_id: NoteId
    pinned: bool = True
    actor: ClaimedActor = None


class PromoteArguments(msgspec.Struct):
    note_id: NoteId
    to: Annotated[str, Meta(description="agent; a person may also choose human.")] = "agent"


class RevokeArguments(msgspec.Struct):
    note_id: NoteId
    reason: str
    actor: ClaimedActor = None


class ReinstateArguments(msgspec.Struct):
    note_id: NoteId
    reason: str = ""
    actor: ClaimedActor = None


class SupersedeArguments(ReinstateArguments):
    superseded_by: NoteId | None = None


class AnchorArguments(msgspec.Struct):
    note_id: NoteId
    anchors: list[str]


class ForgetArguments(msgspec.Struct):
    note_id: NoteId | None = None
    all: bool = False


class ClearArguments(msgspec.Struct):
    keep_copy: Annotated[bool, Meta(description="Keep a recovery copy for a week.")] = False


class Changed(msgspec.Struct):
    note_id: int
    message: str


class Pinned(Changed):
    pinned: bool


class Promoted(Changed):
    provenance: str


class Anchored(Changed):
    attached: list[str]
    already_present: list[str]
    confirmed: list[str]


class Unanchored(Changed):
    removed: list[str]
    not_present: list[str]


class Forgotten(msgspec.Struct):
    deleted: int
    message: str
    note_id: int | UnsetType = UNSET
    found: bool | UnsetType = UNSET
    # Where what a wipe took can be restored from.
    recovery_copy: str | UnsetType = UNSET


@contextmanager
def _changing(call: Call, event: str, note_id: int) -> Iterator[tuple[Note, "Pages"]]:
    from ....memory.notes import changing

    with changing(call.notebook, note_id) as opened:
        yield opened
    call.audit(event, note_id=note_id)


def _pin(call: Call, arguments: PinArguments) -> Pinned:
    from ....memory.notes import pin

    with _changing(call, "pin", arguments.note_id) as (note, _):
        pin(note, arguments.pinned, actor_of(call, arguments.actor))
    return Pinned(note.id, f"{'Pinned' if note.pinned else 'Unpinned'} note #{note.id}.", note.pinned)


def _promote(call: Call, arguments: PromoteArguments) -> Promoted:
    from ....memory.notes import promote

    to = arguments.to.strip().lower()[:40]
    with _changing(call, "promote", arguments.note_id) as (note, _):
        promote(note, to, actor_of(call))
    return Promoted(note.id, f"Promoted note #{note.id} to {to}.", note.provenance)


def _revoke(call: Call, arguments: RevokeArguments) -> Changed:
    from ....memory.notes import revoke

    with _changing(call, "revoke", arguments.note_id) as (note, _):
        revoke(note, one_line("reason", arguments.reason, _LONGEST_REASON), actor_of(call, arguments.actor))
    return Changed(note.id, f"Revoked note #{note.id}.")


def _reinstate(call: Call, arguments: ReinstateArguments) -> Changed:
    from ....memory.notes import reinstate

    reason = one_line("reason", arguments.reason, _LONGEST_REASON)
    with _changing(call, "reinstate", arguments.note_id) as (note, pages):
        was_active, was_flagged = note.state == "active", note.flag is not None
        displaced = reinstate(pages, note, reason, actor_of(call, arguments.actor))
    message = f"Reinstated note #{note.id}."
    if displaced:
        message += f" It supersedes #{displaced.id}, which had taken its place."
    elif was_flagged and not note.flag:
        message += " It was active already, and its flag is dismissed."
    elif was_active:
        message += " It was active already."
    return Changed(note.id, message)


def _supersede(call: Call, arguments: SupersedeArguments) -> Changed:
    from ....memory.notes import supersede

    reason = one_line("reason", arguments.reason, _LONGEST_REASON)
    with _changing(call, "supersede", arguments.note_id) as (note, pages):
        successor = None if arguments.superseded_by is None else pages.get(arguments.superseded_by)
        supersede(pages, note, successor, actor_of(call, arguments.actor), reason, afterwards=True)
    return Changed(note.id, f"Retired note #{note.id} as superseded.")


def _named(arguments: AnchorArguments) -> list[str]:
    if not (named := [each for each in at_most("anchors", arguments.anchors, MOST_ANCHORS) if each.strip()]):
        raise ArgumentError("anchors", "expected at least one path")
    return named


def _anchor(call: Call, arguments: AnchorArguments) -> Anchored:
    from ....memory.notes import add_anchors

    note_id = arguments.note_id
    attached, present, confirmed, warnings = add_anchors(call.notebook, note_id, _named(arguments), actor_of(call))
    call.audit("anchor", note_id=note_id)
    lines = [f"Attached {len(attached)} anchor(s) to note #{note_id}."]
    lines += [f"Already anchored: {', '.join(present)}"] if present else []
    lines += [f"Recorded as checked: it still holds for {', '.join(confirmed)}."] if confirmed else []
    lines += [f"Warning: {warning}" for warning in warnings[:10]]
    return Anchored(note_id, "\n".join(lines), attached, present, confirmed)


def _unanchor(call: Call, arguments: AnchorArguments) -> Unanchored:
    from ....memory.notes import remove_anchors

    removed, absent = remove_anchors(call.notebook, arguments.note_id, _named(arguments), actor_of(call))
    call.audit("unanchor", note_id=arguments.note_id)
    message = f"Removed {len(removed)} anchor(s) from note #{arguments.note_id}."
    message += f"\nIt was not anchored to: {', '.join(absent)}" if absent else ""
    return Unanchored(arguments.note_id, message, removed, absent)


def _forget(call: Call, arguments: ForgetArguments) -> Forgotten:
    from ....memory.notes import forget

    if (note_id := arguments.note_id) is None:
        if not arguments.all:
            raise RefusedError(422, "invalid_forget", "Give note_id, or all=true to delete every note.")
        return _clear(call, ClearArguments())
    if found := forget(call.notebook, note_id, actor_of(call)):
        call.audit("forget", note_id=note_id)
        call.service.refresh_mirror()
    elif call.surface == "mcp":
        raise RefusedError(404, "note_not_found", f"Note #{note_id} not found.")
    return Forgotten(
        int(found), f"Deleted note #{note_id}." if found else f"Note #{note_id} not found.", note_id, found
    )


def _clear(call: Call, arguments: ClearArguments) -> Forgotten:
    from ....memory.notes import forget_all

    wiped, spared = forget_all(call.notebook, actor_of(call), arguments.keep_copy)
    call.audit("forget", deleted=wiped.deleted, all=True)
    call.service.refresh_mirror()
    lines = [f"Deleted {wiped.deleted} working-memory notes. This covers every worktree of the repository."]
    if spared:
        lines.append(f"Kept {counted(spared, 'note')} of a person's, which only a person may forget.")
    if wiped.copy:
        lines.append(recovery_text(wiped.copy, call.workspace.root))
    return Forgotten(wiped.deleted, "\n".join(lines), recovery_copy=str(wiped.copy) if wiped.copy else UNSET)


def recovery_text(copy: Path, root: Path | None) -> str:
    """Where a wipe's recovery copy is, and how to use it. `root` is its workspace, where that is known."""
    from ....memory.store import KEPT_DAYS

    restore = shlex.join(["vectr", "memory", "restore", str(copy), *(["--workspace", str(root)] if root else [])])
    return (
        f"Nobody confirmed this, so a recovery copy is kept for {KEPT_DAYS} days: {copy}\n"
        f"To restore it{'' if root else ', in its workspace'}: {restore}\n"
        f"To erase it now: {shlex.join(['rm', str(copy)])}"
    )


def _change(name: str, description: str, arguments: type[msgspec.Struct], run: object, **more: object) -> Operation:
    rest_only = ("actor",) if "actor" in arguments.__struct_fields__ else ()
    return Operation(name, "POST", description, arguments, run, _MESSAGE, effect="adds", rest_only=rest_only, **more)  # pyright: ignore


PIN = _change("pin", "Make a note lead every recall.", PinArguments, _pin)
PROMOTE = _change("promote", "Mark an auto note as reviewed.", PromoteArguments, _promote)
REVOKE = _change("revoke", "Mark a note as wrong. It stays visible as a warning.", RevokeArguments, _revoke)
REINSTATE = _change("reinstate", "Undo revoke or supersede.", ReinstateArguments, _reinstate)
SUPERSEDE = _change(
    "supersede",
    "Retire a note that is out of date.",
    SupersedeArguments,
    _supersede,
    aliases={"successor_note_id": "superseded_by"},
)
ANCHOR = _change(
    "anchor",
    "Tie a note to path or path::Symbol. On a stale note, it says that the note still holds.",
    AnchorArguments,
    _anchor,
)
UNANCHOR = _change("unanchor", "Remove a note's anchors.", AnchorArguments, _unanchor)
FORGET = Operation(
    "forget",
    "POST",
    "Erase a note, or all notes of every worktree.",
    ForgetArguments,
    _forget,
    _MESSAGE,
    effect="destroys",
)
CLEAR = Operation(
    "memory/clear", "POST", "Erase all notes of every worktree.", ClearArguments, _clear, effect="destroys"
)
