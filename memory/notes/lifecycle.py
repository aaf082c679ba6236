"""Changes of a note's standing. Each is one step of its history."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..secrets import refuse_secrets
from .note import Actor, Note, NoteError
from .notebook import Notebook
from .pages import Pages

_NEXT_STEP = {"auto": "agent", "agent": "human", "user-stated": "human"}


class PromotionError(NoteError):
    code = "invalid_promotion"


@contextmanager
def changing(notebook: Notebook, note_id: int) -> Iterator[tuple[Note, Pages]]:
    with notebook.writing() as pages:
        note = pages.get(note_id)
        yield note, pages
        if note != pages.get(note_id):
            pages.save(note)


def pin(note: Note, pinned: bool, actor: Actor) -> None:
    if note.pinned != pinned:
        note.pinned = pinned
        note.record("pinned" if pinned else "unpinned", actor)


def promote(note: Note, to: str, actor: Actor) -> None:
    if (step := _NEXT_STEP.get(note.provenance)) != to:
        onward = f"its next step is {step}" if step else "that is the highest"
        raise PromotionError(f"Note #{note.id} cannot be promoted to {to}: it is {note.provenance}, and {onward}.")
    note.provenance = "human" if to == "human" else "agent"
    note.record(f"promoted to {to}", actor)


def revoke(note: Note, reason: str, actor: Actor, corrected_by: int | None = None) -> None:
    if not reason.strip():
        raise NoteError("Give the reason why the note is wrong: it is shown in the note's place.")
    _refuse_secret_reason(reason)
    if note.state != "revoked" or (last := note.last("revoked")) is None or last.reason != reason:
        note.state, note.superseded_by = "revoked", None
        note.record("revoked", actor, reason, corrected_by)


def reinstate(note: Note, reason: str, actor: Actor) -> bool:
    """Whether it was out of use."""
    if note.state == "active":
        return False
    _refuse_secret_reason(reason)
    note.state, note.superseded_by = "active", None
    note.record("reinstated", actor, reason)
    return True


def supersede(note: Note, successor: int | None, actor: Actor, reason: str = "", afterwards: bool = False) -> None:
    if successor == note.id:
        raise NoteError(f"Note #{note.id} cannot supersede itself.")
    if note.provenance == "human" and actor != "human":
        raise NoteError(f"Note #{note.id} is a person's, and only a person may supersede it (vectr supersede).")
    _refuse_secret_reason(reason)
    if (note.state, note.superseded_by) != ("superseded", successor):
        note.state, note.superseded_by = "superseded", successor
        note.record("superseded_post_hoc" if afterwards else "superseded", actor, reason, successor)


def _refuse_secret_reason(reason: str) -> None:
    refuse_secrets(reason, override=None)
