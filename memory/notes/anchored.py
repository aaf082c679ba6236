"""The notes that are anchored to given pieces of code."""

from collections.abc import Iterable

from ..anchors import Inspection, Place, PlaceMatcher
from .note import KINDS, PRIORITIES, Note

_MOST_PLACES = 40
_KIND_ORDER = list(KINDS)


def delivery_order(note: Note) -> tuple[int, int, int]:
    return _KIND_ORDER.index(note.kind), PRIORITIES.index(note.priority), -note.id


def anchored_to(notes: Iterable[Note], places: Iterable[Place], inspection: Inspection) -> list[Note]:
    """By the first place that each is about."""
    waiting = [(note, anchor) for note in sorted(notes, key=delivery_order) for anchor in note.declared_anchors]
    found: dict[int, Note] = {}
    for place in list(dict.fromkeys(places))[: _MOST_PLACES if waiting else 0]:
        matcher = PlaceMatcher(inspection, place)
        found |= {note.id: note for note, anchor in waiting if note.id not in found and matcher.matches(anchor)}
    return list(found.values())
