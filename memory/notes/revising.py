"""A person's edit of a note. A new body makes a new note, so that what was once believed stays on record."""

import msgspec

from ..anchors import Anchor, Inspection, fingerprinted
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
    # The new text is about the code as it is now: stale anchors are taken afresh, and those to deleted code go.
    inspection = Inspection(notebook.checkout)
    anchors = []
    for finding in map(inspection.finding, note.declared_anchors):
        was_inherited = base is not None and finding.anchor in base.anchors
        if not finding.change:
            anchors.append(finding.anchor)
        elif not (was_inherited and finding.change == "deleted" and note.scope != "path-subtree"):
            anchors.append(fingerprinted(notebook.checkout, Anchor(finding.path, finding.anchor.symbol)))
    note = msgspec.structs.replace(note, id=0, provenance="human", history=[], anchors=anchors)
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
            lifecycle.supersede(pages, base, note, "human")
            pages.save(base)
    return note
