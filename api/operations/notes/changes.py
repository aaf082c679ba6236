"""Changing a note that exists, and forgetting it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from ....memory.notes.note import MOST_ANCHORS, Note
from ...errors import ArgumentError, RefusedError
from ...service import Call
from ..operation import NoArguments, Operation
from .parts import NoteId, at_most, field_as_text, one_line

if TYPE_CHECKING:
    from ....memory.notes.pages import Pages

Actor = Annotated[Literal["agent", "human"], Meta(description="Who does it.")]
_LONGEST_REASON = 2_000
_MESSAGE = field_as_text("message")


class PinArguments(msgspec.Struct):
    note_id: NoteId
    pinned: bool = True
    actor: Actor = "agent"


class PromoteArguments(msgspec.Struct):
    note_id: NoteId
    to: Annotated[str, Meta(description="agent; a person may also choose human.")] = "agent"


class RevokeArguments(msgspec.Struct):
    note_id: NoteId
    reason: str
    actor: Actor = "agent"


class ReinstateArguments(msgspec.Struct):
    note_id: NoteId
    reason: str = ""
    actor: Actor = "agent"


class SupersedeArguments(ReinstateArguments):
    superseded_by: NoteId | None = None


class AnchorArguments(msgspec.Struct):
    note_id: NoteId
    anchors: list[str]


class ForgetArguments(msgspec.Struct):
    note_id: NoteId | None = None
    all: bool = False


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


@contextmanager
def _changing(call: Call, event: str, note_id: int) -> Iterator[tuple[Note, "Pages"]]:
    from ....memory.notes.lifecycle import changing

    with changing(call.notebook, note_id) as opened:
        yield opened
    call.audit(event, note_id=note_id)


def _pin(call: Call, arguments: PinArguments) -> Pinned:
    from ....memory.notes.lifecycle import pin

    with _changing(call, "pin", arguments.note_id) as (note, _):
        pin(note, arguments.pinned, arguments.actor)
    return Pinned(note.id, f"{'Pinned' if note.pinned else 'Unpinned'} note #{note.id}.", note.pinned)


def _promote(call: Call, arguments: PromoteArguments) -> Promoted:
    from ....memory.notes.lifecycle import promote

    to = arguments.to.strip().lower()[:40]
    if to == "human" and call.surface == "mcp":
        raise RefusedError(422, "invalid_promotion", "Only a person may promote a note to human (vectr promote).")
    with _changing(call, "promote", arguments.note_id) as (note, _):
        promote(note, to, "human" if to == "human" else "agent")
    return Promoted(note.id, f"Promoted note #{note.id} to {to}.", note.provenance)


def _revoke(call: Call, arguments: RevokeArguments) -> Changed:
    from ....memory.notes.lifecycle import revoke

    with _changing(call, "revoke", arguments.note_id) as (note, _):
        revoke(note, one_line("reason", arguments.reason, _LONGEST_REASON), arguments.actor)
    return Changed(note.id, f"Revoked note #{note.id}.")


def _reinstate(call: Call, arguments: ReinstateArguments) -> Changed:
    from ....memory.notes.lifecycle import reinstate

    with _changing(call, "reinstate", arguments.note_id) as (note, _):
        was_retired = reinstate(note, one_line("reason", arguments.reason, _LONGEST_REASON), arguments.actor)
    return Changed(note.id, f"Reinstated note #{note.id}." + ("" if was_retired else " It was active already."))


def _supersede(call: Call, arguments: SupersedeArguments) -> Changed:
    from ....memory.notes.lifecycle import supersede

    reason = one_line("reason", arguments.reason, _LONGEST_REASON)
    with _changing(call, "supersede", arguments.note_id) as (note, pages):
        successor = None if arguments.superseded_by is None else pages.get(arguments.superseded_by)
        if successor and successor.superseded_by == note.id:
            raise ArgumentError("superseded_by", f"note #{successor.id} is itself superseded by #{note.id}")
        supersede(note, successor and successor.id, arguments.actor, reason, afterwards=True)
    return Changed(note.id, f"Retired note #{note.id} as superseded.")


def _named(arguments: AnchorArguments) -> list[str]:
    if not (named := [each for each in at_most("anchors", arguments.anchors, MOST_ANCHORS) if each.strip()]):
        raise ArgumentError("anchors", "expected at least one path")
    return named


def _anchor(call: Call, arguments: AnchorArguments) -> Anchored:
    from ....memory.notes.anchoring import add_anchors

    note_id = arguments.note_id
    attached, present, confirmed, warnings = add_anchors(call.notebook, note_id, _named(arguments), "agent")
    call.audit("anchor", note_id=note_id)
    lines = [f"Attached {len(attached)} anchor(s) to note #{note_id}."]
    lines += [f"Already anchored: {', '.join(present)}"] if present else []
    lines += [f"Recorded as checked: it still holds for {', '.join(confirmed)}."] if confirmed else []
    lines += [f"Warning: {warning}" for warning in warnings[:10]]
    return Anchored(note_id, "\n".join(lines), attached, present, confirmed)


def _unanchor(call: Call, arguments: AnchorArguments) -> Unanchored:
    from ....memory.notes.anchoring import remove_anchors

    removed, absent = remove_anchors(call.notebook, arguments.note_id, _named(arguments))
    call.audit("unanchor", note_id=arguments.note_id)
    message = f"Removed {len(removed)} anchor(s) from note #{arguments.note_id}."
    message += f"\nIt was not anchored to: {', '.join(absent)}" if absent else ""
    return Unanchored(arguments.note_id, message, removed, absent)


def _forget(call: Call, arguments: ForgetArguments) -> Forgotten:
    from ....memory.notes.forgetting import forget

    if (note_id := arguments.note_id) is None:
        if not arguments.all:
            raise RefusedError(422, "invalid_forget", "Give note_id, or all=true to delete every note.")
        return _clear(call, NoArguments())
    if found := forget(call.memory.store, note_id):
        call.audit("forget", note_id=note_id)
        call.service.refresh_mirror()
    elif call.surface == "mcp":
        raise RefusedError(404, "note_not_found", f"Note #{note_id} not found.")
    return Forgotten(
        int(found), f"Deleted note #{note_id}." if found else f"Note #{note_id} not found.", note_id, found
    )


def _clear(call: Call, _: NoArguments) -> Forgotten:
    from ....memory.notes.forgetting import forget_all

    count = forget_all(call.memory.store)
    call.audit("forget", deleted=count, all=True)
    call.service.refresh_mirror()
    return Forgotten(count, f"Deleted {count} working-memory notes. This covers every worktree of the repository.")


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
CLEAR = Operation("memory/clear", "POST", "Erase all notes of every worktree.", NoArguments, _clear, effect="destroys")
