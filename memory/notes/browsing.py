"""Listing notes for a person: every session's, in any state, with no ranking."""

from dataclasses import dataclass
from typing import Literal

from ..anchors import Finding, Inspection
from ..store import EVERYTHING, Filter, has_label, label_is
from .note import Kind, Note, Provenance, State
from .notebook import Notebook
from .pages import ACTIVE, of_class

_BATCH = 500


@dataclass
class Wanted:
    text: str = ""
    kind: Kind | None = None
    state: State | Literal["all"] = "active"
    provenance: Provenance | None = None
    tag: str = ""
    pinned: bool = False
    stale: bool = False


def staleness(note: Note, inspection: Inspection) -> list[Finding]:
    return inspection.stale(note.anchors) if note.state == "active" else []


def browse(
    notebook: Notebook, inspection: Inspection, wanted: Wanted, limit: int, offset: int
) -> tuple[list[Note], int]:
    """A page, newest first, and how many notes pass."""
    words = wanted.text.casefold().split()

    def passes(note: Note) -> bool:
        text = " ".join([note.title, note.content, *note.tags, *(each.name for each in note.anchors)]).casefold()
        return (
            wanted.provenance in (None, note.provenance)
            and all(word in text for word in words)
            and (not wanted.stale or bool(staleness(note, inspection)))
        )

    with notebook.reading() as pages:
        ids = pages.items.ids(_filter(wanted), "newest")
        if words or wanted.provenance or wanted.stale:  # No label tells these, so each note is opened.
            batches = (pages.items.load(ids[start : start + _BATCH]) for start in range(0, len(ids), _BATCH))
            ids = [item.id for batch in batches for item in batch if passes(Note.of(item))]
        return pages.load(ids[offset : offset + limit]), len(ids)


def _filter(wanted: Wanted) -> Filter:
    where = {"all": EVERYTHING, "active": ACTIVE}.get(wanted.state) or label_is("state", wanted.state)
    if wanted.kind:
        where &= of_class(wanted.kind)
    if wanted.tag:
        where &= label_is("tag", wanted.tag.casefold())
    return where & has_label("pinned") if wanted.pinned else where
