"""Changing a note only if it is still as the caller last saw it: HTTP's If-Match, for every route on one note."""

import contextlib
import hashlib
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec

from .errors import ArgumentError, RefusedError
from .service import Call

if TYPE_CHECKING:
    from ..memory.notes import Note

# Of two callers that saw the same version, only the first may pass.
_conditional_change = threading.Lock()


def version_of(note: "Note") -> str:
    """A value that changes whenever the note does."""
    return hashlib.sha256(msgspec.json.encode(note)).hexdigest()[:16]


@contextlib.contextmanager
def if_note_matches(call: Call, arguments: object, version: str | None) -> Iterator[None]:
    """Run the block only if the note that the arguments name has this version. With no version, it always runs."""
    if not version:
        yield
        return
    note_id, *others = getattr(arguments, "note_ids", None) or [getattr(arguments, "note_id", None)]
    if note_id is None or others:
        raise ArgumentError("note_id", "If-Match needs a request that names one note")
    with _conditional_change:
        note = call.notes.get(note_id)
        if version_of(note) != version.strip('"'):
            change = "changed" if note.state == "active" else note.state
            if note.superseded_by:
                change += f" by #{note.superseded_by}"
            raise RefusedError(412, "note_changed", f"Note #{note_id} was {change} meanwhile, so nothing was done.")
        yield
