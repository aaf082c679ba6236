"""Changes to a saved note: its pin, provenance, state and anchors.

Each function checks that the actor may make the change. Those that are given a note leave saving it to the caller.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from .. import secrets
from ..anchors import Anchor, AnchorStatus, Inspection
from .model import MOST_ANCHORS, Actor, Note, NoteError
from .repository import NoteRepository, NoteTransaction
from .trust import authorize, is_allowed

_NEXT_PROVENANCE = {"auto": "agent", "agent": "human", "user-stated": "human"}


class PromotionError(NoteError):
    code = "invalid_promotion"


class Reinstatement(NamedTuple):
    """What reinstating a note did."""

    # The later version that had taken its place, and that it now supersedes.
    displaced: Note | None = None
    was_active: bool = False
    dismissed_flag: bool = False


def pin(note: Note, pinned: bool, actor: Actor) -> None:
    """Pin or unpin the note."""
    authorize(actor, "pin" if pinned else "unpin", note)
    if note.pinned != pinned:
        note.pinned = pinned
        note.record("pinned" if pinned else "unpinned", actor)


def promote(note: Note, to: str, actor: Actor) -> None:
    """Raise the note's provenance by one step. A person's note has no next step, so this never changes one."""
    if note.shared:
        raise PromotionError(
            f"Note #{note.id} is shared, so it is the repository's word. To make it your own, unshare it first."
        )
    if to == "human" and not is_allowed(actor, "confirm", note):
        raise PromotionError("Only a person may promote a note to human (vectr promote).")
    step = _NEXT_PROVENANCE.get(note.provenance)
    if step != to:
        onward = f"its next step is {step}" if step else "that is the highest"
        raise PromotionError(f"Note #{note.id} cannot be promoted to {to}: it is {note.provenance}, and {onward}.")
    note.provenance = "human" if to == "human" else "agent"
    note.record(f"promoted to {to}", actor=note.provenance)


def revoke(note: Note, reason: str, actor: Actor, corrected_by: int | None = None) -> None:
    """Mark the note as wrong. Repeating that with the same reason changes nothing."""
    if not reason.strip():
        raise NoteError("Give the reason why the note is wrong: it is shown in the note's place.")
    secrets.refuse_secrets(reason, override=None)
    authorize(actor, "revoke", note, reason)
    earlier = note.last("revoked")
    if note.state == "revoked" and earlier and earlier.reason == reason:
        return
    note.state = "revoked"
    note.superseded_by = None
    note.record("revoked", actor, reason, other_note=corrected_by)


def set_done(note: Note, done: bool, actor: Actor) -> bool:
    """Mark a task as done, or reopen it. Returns whether that changed it."""
    if note.kind != "task" and note.state != "done":
        raise NoteError(f"Note #{note.id} is of kind {note.kind}, and only a task can be done. Supersede it instead.")
    if note.state not in ("active", "done"):
        raise NoteError(f"Task #{note.id} is {note.state}, so it is neither open nor done.")
    if (note.state == "done") == done:
        return False
    authorize(actor, "complete" if done else "reopen", note)
    note.state = "done" if done else "active"
    note.record("done" if done else "reopened", actor)
    return True


def reinstate(transaction: NoteTransaction, note: Note, reason: str, actor: Actor) -> Reinstatement:
    """Make a retired note active, or dismiss an active note's flag. A later version that is active is superseded."""
    secrets.refuse_secrets(reason, override=None)
    if note.state == "active":
        dismisses_flag = note.flag is not None and actor == "human"
        if dismisses_flag:
            note.record("kept", actor, reason)
        return Reinstatement(was_active=True, dismissed_flag=dismisses_flag)
    authorize(actor, "reinstate", note)
    displaced = _active_successor(transaction, note)
    note.state = "active"
    note.superseded_by = None
    note.record("reinstated", actor, reason)
    if displaced:
        authorize(actor, "supersede", displaced, f"by reinstating note #{note.id}")
        _mark_superseded(displaced, "superseded", note.id, actor, reason)
        transaction.save(displaced)
    return Reinstatement(displaced)


def supersede(
    transaction: NoteTransaction,
    note: Note,
    successor: Note | None,
    actor: Actor,
    reason: str = "",
    afterwards: bool = False,
) -> None:
    """Retire the note as out of date.

    A new `successor` must have its id already. `afterwards` says that this is not part of saving the successor.
    """
    if successor and successor.id == note.id:
        raise NoteError(f"Note #{note.id} cannot supersede itself.")
    secrets.refuse_secrets(reason, override=None)
    authorize(actor, "supersede", note, reason or (successor.shown_title if successor else ""))
    if note.state == "superseded" and (successor is None or successor.id == note.superseded_by):
        return
    if successor:
        refuse_second_successor(transaction, note, successor)
        if successor.state != "active" and any(each.id == note.id for each in _later_versions(transaction, successor)):
            raise NoteError(f"Note #{successor.id} is itself superseded by #{note.id}.")
    event = "superseded_post_hoc" if afterwards else "superseded"
    _mark_superseded(note, event, successor.id if successor else None, actor, reason)


def refuse_second_successor(transaction: NoteTransaction, note: Note, successor: Note) -> None:
    """Raise NoteError if another active note has already taken this note's place."""
    current = _active_successor(transaction, note)
    if current and current.id != successor.id:
        raise NoteError(
            f"Note #{note.id} was already superseded, and #{current.id} is its current version. "
            f"Nothing was saved or changed. Read #{current.id}, and name that one instead."
        )


def _mark_superseded(note: Note, event: str, successor_id: int | None, actor: Actor, reason: str) -> None:
    note.state = "superseded"
    note.superseded_by = successor_id
    note.record(event, actor, reason, other_note=successor_id)


def _active_successor(transaction: NoteTransaction, note: Note) -> Note | None:
    """The version that is in use in place of a retired note."""
    return next((each for each in _later_versions(transaction, note) if each.state == "active"), None)


def _later_versions(transaction: NoteTransaction, note: Note) -> Iterator[Note]:
    """The chain of the note's successors. It ends at one that is gone, or at a loop."""
    seen = {note.id}
    while (successor_id := _successor_id(note)) and successor_id not in seen:
        successor = transaction.get_if_present(successor_id)
        if successor is None:
            return
        seen.add(successor_id)
        note = successor
        yield note


def _successor_id(note: Note) -> int | None:
    if note.state != "revoked":
        return note.superseded_by
    # A superseded note that was then revoked has its successor only in its history.
    for entry in reversed(note.history):
        if entry.event.startswith(("superseded", "reinstated")):
            return entry.other_note
    return None


# Anchors. Files are read and parsed before the write lock is taken, so these functions open their own transactions.


@dataclass
class AddedAnchors:
    """What anchoring a note did. All but `warnings` hold anchors' names."""

    attached: list[str] = field(default_factory=list)
    already_present: list[str] = field(default_factory=list)
    # Those that were stale, and for which the note is now said to hold.
    confirmed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class RemovedAnchors(NamedTuple):
    """The names of the anchors that were removed, and of those that the note did not have."""

    removed: list[str]
    not_present: list[str]


def add_anchors(repository: NoteRepository, note_id: int, typed: list[str], actor: Actor) -> AddedAnchors:
    """Add the anchors that the note lacks. Naming a stale one confirms that the note still holds for it."""
    checkout = repository.checkout
    statuses = _inspect_anchors(repository, note_id)
    outcome = AddedAnchors()
    added: dict[str, Anchor] = {}
    # What takes the place of an anchor that the note has. None drops it.
    replacements: dict[Anchor, Anchor | None] = {}

    def refresh(status: AnchorStatus) -> Anchor:
        fresh = checkout.fingerprint(status.followed)
        replacements[status.anchor] = fresh
        if status.change and fresh.subject:
            outcome.confirmed.append(fresh.name)
        return fresh

    for asked in dict.fromkeys(checkout.parse_anchor(each, _known_anchors(statuses)) for each in typed):
        named = [each for each in statuses if each.anchor.origin == "declared" and _is_named(each, asked)]
        # A whole file is a new anchor if the note has only symbols in it, and none of them is stale.
        is_present = any(each.change or asked.symbol or not each.anchor.symbol for each in named)
        if not is_present:
            anchor = checkout.fingerprint(asked)
            added[anchor.name] = anchor
            outcome.warnings += checkout.absence_warnings([anchor])
            continue
        for status in named:
            outcome.already_present.append(status.name)
            if status.change == "deleted":
                outcome.warnings.append(f"{status}, so the note stays stale. Unanchor it.")
            elif status.change == "unknown":
                outcome.warnings.append(f"{status}.")
            elif status.change or status.path != status.anchor.path:
                outcome.warnings += checkout.absence_warnings([refresh(status)])

    # Whoever anchors a note has just read it, so its inferred anchors are confirmed too, or dropped.
    added_paths = {anchor.path for anchor in added.values()}
    for status in statuses:
        if status.anchor.origin != "declared" and status.change:
            fresh = refresh(status)
            if fresh.subject is None:
                replacements[status.anchor] = None
        if status.anchor.origin == "mentioned" and status.path in added_paths:
            replacements[status.anchor] = None

    with repository.changing(note_id) as (note, _):
        authorize(actor, "anchor", note)
        present = {anchor.name for anchor in note.declared_anchors}
        outcome.attached = [name for name in added if name not in present]
        replaced = [replacements.get(anchor, anchor) for anchor in note.anchors]
        note.anchors = [anchor for anchor in replaced if anchor] + [added[name] for name in outcome.attached]
        if len(note.anchors) > MOST_ANCHORS:
            raise NoteError(f"A note has at most {MOST_ANCHORS} anchors. Anchor it to a folder instead.")
        if outcome.confirmed:
            note.record("checked", actor)

    for status in statuses:
        if status.change not in ("", "deleted") and status.anchor not in replacements:
            outcome.warnings.append(f"Still stale: {status}.")
    return outcome


def remove_anchors(repository: NoteRepository, note_id: int, typed: list[str], actor: Actor) -> RemovedAnchors:
    """Remove the named anchors. A path removes the anchor on that file, or else those on the symbols in it."""
    statuses = _inspect_anchors(repository, note_id)
    removed: dict[Anchor, str] = {}
    not_present = []
    for asked in dict.fromkeys(repository.checkout.parse_anchor(each, _known_anchors(statuses)) for each in typed):
        named = [each for each in statuses if _is_named(each, asked)]
        named_exactly = [each for each in named if asked.symbol in (each.anchor.symbol, each.followed.symbol)]
        for status in named_exactly or named:
            removed[status.anchor] = status.name
        if not named:
            not_present.append(asked.name)
    with repository.changing(note_id) as (note, _):
        authorize(actor, "unanchor", note)
        note.anchors = [anchor for anchor in note.anchors if anchor not in removed]
        if removed and note.scope == "path-subtree":
            note.validate()
    return RemovedAnchors(list(removed.values()), not_present)


def _inspect_anchors(repository: NoteRepository, note_id: int) -> list[AnchorStatus]:
    with repository.reading() as transaction:
        anchors = transaction.get(note_id).anchors
    inspection = Inspection(repository.checkout)
    return [inspection.status(anchor) for anchor in anchors]


def _known_anchors(statuses: list[AnchorStatus]) -> list[Anchor]:
    """What a bare symbol means first: the note's own anchors, as they are now and, if renamed, as they were."""
    declared = [each for each in statuses if each.anchor.origin == "declared"]
    renamed = [each for each in declared if each.followed.short_symbol != each.anchor.short_symbol]
    return [each.followed for each in declared] + [each.anchor for each in renamed]


def _is_named(status: AnchorStatus, asked: Anchor) -> bool:
    """Whether `asked` names this anchor, as it is now or as it was. A path also names the symbols in it."""
    names = ("", status.anchor.symbol, status.anchor.short_symbol, status.followed.symbol, status.followed.short_symbol)
    return asked.path in (status.path, status.anchor.path) and asked.symbol in names
