"""Changes of a note's standing. Each is one step of its history."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...pipeline.database import LISTED, listed
from ..secrets import redacted, refuse_secrets
from ..store import Filter, Sql
from . import forgetting
from .note import Actor, Note, NoteError
from .notebook import Notebook
from .pages import Pages
from .trust import PersonsNoteError, authorize, may

_NEXT_STEP = {"auto": "agent", "agent": "human", "user-stated": "human"}


class PromotionError(NoteError):
    code = "invalid_promotion"


@contextmanager
def writing(notebook: Notebook) -> Iterator[Pages]:
    """A transaction. If it ends because an agent may not retire a person's note, that note is flagged."""
    try:
        with notebook.writing() as pages:
            yield pages
    except PersonsNoteError as refusal:
        if refusal.concern:
            with changing(notebook, refusal.note_id) as (note, _):
                _flag(note, refusal.concern)
        raise


@contextmanager
def changing(notebook: Notebook, note_id: int) -> Iterator[tuple[Note, Pages]]:
    with writing(notebook) as pages:
        note = pages.get(note_id)
        yield note, pages
        if note != pages.get(note_id):
            pages.save(note)


def _flag(note: Note, concern: str) -> None:
    """Only the latest flag is kept, so that an agent that insists does not fill the history."""
    open_flag = note.flag
    note.history = [each for each in note.history if each is not open_flag]
    note.record("flagged", "agent", redacted(concern))


def pin(note: Note, pinned: bool, actor: Actor) -> None:
    authorize(actor, "pin" if pinned else "unpin", note)
    if note.pinned != pinned:
        note.pinned = pinned
        note.record("pinned" if pinned else "unpinned", actor)


def promote(note: Note, to: str, actor: Actor) -> None:
    if to == "human" and actor != "human":
        raise PromotionError("Only a person may promote a note to human (vectr promote).")
    if (step := _NEXT_STEP.get(note.provenance)) != to:
        onward = f"its next step is {step}" if step else "that is the highest"
        raise PromotionError(f"Note #{note.id} cannot be promoted to {to}: it is {note.provenance}, and {onward}.")
    note.provenance = "human" if to == "human" else "agent"
    note.record(f"promoted to {to}", "human" if to == "human" else "agent")


def revoke(note: Note, reason: str, actor: Actor, corrected_by: int | None = None) -> None:
    if not reason.strip():
        raise NoteError("Give the reason why the note is wrong: it is shown in the note's place.")
    _refuse_secret_reason(reason)
    authorize(actor, "revoke", note, reason)
    if note.state != "revoked" or (last := note.last("revoked")) is None or last.reason != reason:
        note.state, note.superseded_by = "revoked", None
        note.record("revoked", actor, reason, corrected_by)


def reinstate(pages: Pages, note: Note, reason: str, actor: Actor) -> Note | None:
    """Make the note active, or dismiss its flag. One version is active, so it returns the one that it displaced."""
    _refuse_secret_reason(reason)
    if note.state == "active":
        if note.flag and actor == "human":
            note.record("kept", actor, reason)
        return None
    authorize(actor, "reinstate", note)
    displaced = active_successor(pages, note)
    note.state, note.superseded_by = "active", None
    note.record("reinstated", actor, reason)
    if displaced:
        authorize(actor, "supersede", displaced, f"by reinstating note #{note.id}")
        _mark_superseded(displaced, "superseded", note.id, actor, reason)
        pages.save(displaced)
    return displaced


def supersede(
    pages: Pages, note: Note, successor: Note | None, actor: Actor, reason: str = "", afterwards: bool = False
) -> None:
    """Retire the note as out of date. A successor that is new has its id already."""
    if successor and successor.id == note.id:
        raise NoteError(f"Note #{note.id} cannot supersede itself.")
    _refuse_secret_reason(reason)
    authorize(actor, "supersede", note, reason or (successor.shown_title if successor else ""))
    if note.state == "superseded" and (successor is None or successor.id == note.superseded_by):
        return
    if successor:
        refuse_second_successor(pages, note, successor)
        if successor.state != "active" and any(each.id == note.id for each in _later_versions(pages, successor)):
            raise NoteError(f"Note #{successor.id} is itself superseded by #{note.id}.")
    event = "superseded_post_hoc" if afterwards else "superseded"
    _mark_superseded(note, event, successor.id if successor else None, actor, reason)


def refuse_second_successor(pages: Pages, note: Note, successor: Note) -> None:
    if (current := active_successor(pages, note)) and current.id != successor.id:
        raise NoteError(
            f"Note #{note.id} was already superseded, and #{current.id} is its current version. "
            f"Nothing was saved or changed. Read #{current.id}, and name that one instead."
        )


def active_successor(pages: Pages, note: Note) -> Note | None:
    """The version that is in use in place of a retired note."""
    return next((each for each in _later_versions(pages, note) if each.state == "active"), None)


def _later_versions(pages: Pages, note: Note) -> Iterator[Note]:
    seen = {note.id}
    while (successor := _successor_id(note)) and successor not in seen and (item := pages.items.get(str(successor))):
        seen.add(successor)
        note = Note.of(item)
        yield note


def _successor_id(note: Note) -> int | None:
    """A superseded note that is then revoked has its successor only in its history."""
    if note.state != "revoked":
        return note.superseded_by
    steps = (each for each in reversed(note.history) if each.event.startswith(("superseded", "reinstated")))
    return next((each.other_note for each in steps), None)


def _mark_superseded(note: Note, event: str, successor: int | None, actor: Actor, reason: str) -> None:
    note.state, note.superseded_by = "superseded", successor
    note.record(event, actor, reason, successor)


def forget(notebook: Notebook, note_id: int, actor: Actor) -> bool:
    """Erase a note. Returns whether there was one."""
    if actor == "human":
        return forgetting.forget(notebook.memory.store, note_id)
    # An agent does not reach into the recovery copy for a note that is only there: it may be a person's.
    with writing(notebook) as pages:
        if (item := pages.items.get(str(note_id))) is None:
            return False
        authorize(actor, "forget", Note.of(item))
        return forgetting.erase_notes(pages, [note_id]) > 0


def forget_all(notebook: Notebook, actor: Actor, keep_copy: bool) -> tuple[forgetting.Wiped, int]:
    """Erase every note that the actor may. Also returns how many were left. An agent's wipe keeps a copy."""
    if actor == "human":
        return forgetting.wipe(notebook.memory.store, keep_copy=keep_copy), 0
    with notebook.reading() as pages:
        spared = [item.id for item in pages.items.find() if not may(actor, "forget", Note.of(item))]
    spare = Filter(Sql(f"items.id IN {LISTED}", (listed(spared),))) if spared else None
    return forgetting.wipe(notebook.memory.store, keep_copy=True, spare=spare), len(spared)


def _refuse_secret_reason(reason: str) -> None:
    refuse_secrets(reason, override=None)
