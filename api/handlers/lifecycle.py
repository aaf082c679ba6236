"""Changing a note that exists, and forgetting it."""

from msgspec import UNSET

from ...memory.notes import MOST_ANCHORS, Actor, Notes, inline
from ...memory.sharing import CheckoutNotes
from ..errors import ArgumentError, RefusedError, at_most, one_line
from ..renderers.lifecycle import clear_text
from ..renderers.sharing import file_notice
from ..schemas.lifecycle import (
    AnchorArguments,
    AnchorReply,
    ChangeReply,
    ClearArguments,
    DoneArguments,
    DoneReply,
    ForgetArguments,
    ForgetReply,
    PinArguments,
    PinReply,
    PromoteArguments,
    PromoteReply,
    ReinstateArguments,
    RevokeArguments,
    SupersedeArguments,
    UnanchorReply,
)
from ..service import Audit, Call

_MAX_REASON_CHARS = 2_000


def forget(arguments: ForgetArguments, call: Call) -> ForgetReply:
    note_id = arguments.note_id
    if note_id is None:
        if not arguments.all:
            raise RefusedError(422, "invalid_forget", "Give note_id, or all=true to delete every note.")
        return clear(ClearArguments(), call.notes, call)

    with call.notes.reading() as transaction:
        note = transaction.get_if_present(note_id)
    if call.notes.forget(note_id, call.actor()):
        call.audit("forget", note_id=note_id)
        call.service.refresh_mirror()
        message = f"Deleted note #{note_id}."
        if note and note.shared:
            message += f"\nIt was shared: commit the removal of {inline(note.shared.path)} to pass that on."
        return ForgetReply(deleted=1, message=message, note_id=note_id, found=True)
    if call.surface == "mcp":
        raise RefusedError(404, "note_not_found", f"Note #{note_id} not found.")
    return ForgetReply(deleted=0, message=f"Note #{note_id} not found.", note_id=note_id, found=False)


def clear(arguments: ClearArguments, notes: CheckoutNotes, call: Call) -> ForgetReply:
    wiped = notes.forget_all(call.actor(), arguments.keep_copy)
    call.audit("forget", deleted=wiped.deleted, all=True)
    call.service.refresh_mirror()
    return ForgetReply(
        deleted=wiped.deleted,
        message=clear_text(wiped.deleted, wiped.spared, notes.shared_count(), wiped.copy, call.workspace.root),
        recovery_copy=str(wiped.copy) if wiped.copy else UNSET,
    )


def pin(arguments: PinArguments, notes: Notes, actor: Actor, audit: Audit) -> PinReply:
    note = notes.pin(arguments.note_id, arguments.pinned, actor)
    audit("pin", note_id=note.id)
    message = f"{'Pinned' if note.pinned else 'Unpinned'} note #{note.id}.{file_notice(note)}"
    return PinReply(note.id, message, pinned=note.pinned)


def anchor(arguments: AnchorArguments, notes: Notes, actor: Actor, audit: Audit) -> AnchorReply:
    added = notes.anchor(arguments.note_id, _named_anchors(arguments), actor)
    audit("anchor", note_id=arguments.note_id)
    lines = [f"Attached {len(added.attached)} anchor(s) to note #{arguments.note_id}."]
    if added.already_present:
        lines.append(f"Already anchored: {', '.join(added.already_present)}")
    if added.confirmed:
        lines.append(f"Recorded as checked: it still holds for {', '.join(added.confirmed)}.")
    lines += [f"Warning: {warning}" for warning in added.warnings[:10]]
    return AnchorReply(
        note_id=arguments.note_id,
        message="\n".join(lines) + _file_notice(notes, arguments.note_id, bool(added.attached or added.confirmed)),
        attached=added.attached,
        already_present=added.already_present,
        confirmed=added.confirmed,
    )


def unanchor(arguments: AnchorArguments, notes: Notes, actor: Actor, audit: Audit) -> UnanchorReply:
    removed, not_present = notes.unanchor(arguments.note_id, _named_anchors(arguments), actor)
    audit("unanchor", note_id=arguments.note_id)
    message = f"Removed {len(removed)} anchor(s) from note #{arguments.note_id}."
    if not_present:
        message += f"\nIt was not anchored to: {', '.join(not_present)}"
    message += _file_notice(notes, arguments.note_id, bool(removed))
    return UnanchorReply(arguments.note_id, message, removed=removed, not_present=not_present)


def _file_notice(notes: Notes, note_id: int, has_changed: bool) -> str:
    with notes.reading() as transaction:
        return file_notice(transaction.get_if_present(note_id)) if has_changed else ""


def _named_anchors(arguments: AnchorArguments) -> list[str]:
    named = [each for each in at_most("anchors", arguments.anchors, MOST_ANCHORS) if each.strip()]
    if not named:
        raise ArgumentError("anchors", "expected at least one path")
    return named


def promote(arguments: PromoteArguments, notes: Notes, actor: Actor, audit: Audit) -> PromoteReply:
    to = arguments.to.strip().lower()[:40]
    note = notes.promote(arguments.note_id, to, actor)
    audit("promote", note_id=note.id)
    return PromoteReply(note.id, f"Promoted note #{note.id} to {to}.", provenance=note.provenance)


def revoke(arguments: RevokeArguments, notes: Notes, actor: Actor, audit: Audit) -> ChangeReply:
    reason = one_line("reason", arguments.reason, _MAX_REASON_CHARS)
    note = notes.revoke(arguments.note_id, reason, actor)
    audit("revoke", note_id=note.id)
    return ChangeReply(note.id, f"Revoked note #{note.id}.{file_notice(note)}")


def reinstate(arguments: ReinstateArguments, notes: Notes, actor: Actor, audit: Audit) -> ChangeReply:
    reason = one_line("reason", arguments.reason, _MAX_REASON_CHARS)
    outcome = notes.reinstate(arguments.note_id, reason, actor)
    audit("reinstate", note_id=arguments.note_id)
    message = f"Reinstated note #{arguments.note_id}."
    if outcome.displaced:
        message += f" It supersedes #{outcome.displaced.id}, which had taken its place."
    elif outcome.dismissed_flag:
        message += " It was active already, and its flag is dismissed."
    elif outcome.was_active:
        message += " It was active already."
    message += _file_notice(notes, arguments.note_id, not outcome.was_active) + file_notice(outcome.displaced)
    return ChangeReply(arguments.note_id, message)


def done(arguments: DoneArguments, notes: Notes, actor: Actor, audit: Audit) -> DoneReply:
    task, has_changed = notes.set_done(arguments.note_id, arguments.done, actor)
    if not has_changed:
        message = f"Task #{task.id} was {'done' if arguments.done else 'open'} already."
        return DoneReply(task.id, message, done=arguments.done)
    audit("done" if arguments.done else "reopen", note_id=task.id)
    message = f"Marked task #{task.id} as done." if arguments.done else f"Reopened task #{task.id}."
    return DoneReply(task.id, message + file_notice(task), done=arguments.done)


def supersede(arguments: SupersedeArguments, notes: Notes, actor: Actor, audit: Audit) -> ChangeReply:
    reason = one_line("reason", arguments.reason, _MAX_REASON_CHARS)
    note = notes.supersede(arguments.note_id, arguments.superseded_by, reason, actor)
    audit("supersede", note_id=note.id)
    with notes.reading() as transaction:
        successor = transaction.get_if_present(note.superseded_by or 0)
    return ChangeReply(note.id, f"Retired note #{note.id} as superseded.{file_notice(note, successor)}")
