"""A person's edit of a note. A new body makes a new note, so that what was once believed stays on record."""

import msgspec

from ..secrets import refuse_secrets
from . import lifecycle
from .note import Note, NoteError, refuse_if_unsound
from .notebook import Notebook
from .remembering import prepare


class EditConflictError(NoteError):
    status, code = 409, "edit_conflict"


def revised(notebook: Notebook, base: Note | None, note: Note, allow_sensitive: bool = False) -> Note:
    """Check `note`, which is `base` as edited. What comes back has no id where it is to be a new note."""
    if base and note.content == base.content:
        if note != base:
            refuse_if_unsound(note)
            refuse_secrets(*() if allow_sensitive else (note.title, *note.tags), override="--allow-sensitive")
            note.record("edited", "human")
        return note
    kept = [anchor for anchor in note.anchors if anchor.origin != "mentioned" or anchor.path in note.content]
    note = msgspec.structs.replace(note, id=0, provenance="human", history=[], anchors=kept)
    prepare(notebook, note, "human", allow_sensitive)
    return note


def revise(notebook: Notebook, note_id: int, changes: dict[str, object], allow_sensitive: bool = False) -> Note:
    """The note as saved, or its successor."""
    with notebook.reading() as pages:
        base = pages.get(note_id)
    if base.state != "active":
        raise EditConflictError(f"Note #{note_id} is {base.state}, and only an active note can be edited.")
    note = revised(notebook, base, msgspec.structs.replace(base, **changes), allow_sensitive)
    with notebook.writing() as pages:
        if pages.get(note_id) != base:
            raise EditConflictError(f"Note #{note_id} was changed by someone else just now. Try again.")
        if note != base:
            pages.save(note)
        if note.id != note_id:
            lifecycle.supersede(base, note.id, "human")
            pages.save(base)
    return note
