"""The timeline: the latest deliveries as they were made, for a person to look over."""

import time

import msgspec

from ..notes import TIMELINE, existing_ids
from ..secrets import redacted
from ..store import EVERYTHING, Item, Scalar, Transaction, label_is
from .render import Delivery

_KEPT_ENTRIES = 2_000
_MAX_WHY_CHARS = 200


class TimelineEntry(msgspec.Struct):
    """The delivery of one note, one place in the code, or one observed fix. This is the stored form."""

    # The entries of one delivery share it.
    at: float
    session: str
    surface: str
    # 0 for a place or a fix.
    note_id: int
    why: str
    tokens: int
    # A place's `path:line` and symbol, or a fix's arc.
    place: str = ""
    # The note's title then, and what the agent was shown of it. Older entries have neither.
    title: str = ""
    text: str = ""
    after_compaction: bool = False
    shared: bool = False


def add_to_timeline(stored: Transaction, session: str, delivery: Delivery) -> None:
    """Add an entry for each delivered note. It is redacted, since a reason can quote the command that was run."""
    now = time.time()
    # A deferred delivery can be confirmed after its note was forgotten.
    present = existing_ids(stored, delivery.note_ids)
    entries = [
        TimelineEntry(
            at=now,
            session=session,
            surface=delivery.surface,
            note_id=each.note.id,
            why=redacted(each.why)[:_MAX_WHY_CHARS],
            tokens=each.tokens,
            title=redacted(each.note.shown_title),
            text=redacted(each.text),
            after_compaction=delivery.after_compaction,
            shared=each.note.shared is not None,
        )
        for each in delivery.notes
        if each.note.id in present
    ]
    extend_timeline(stored, entries)


def extend_timeline(stored: Transaction, entries: list[TimelineEntry]) -> None:
    """Add the entries, and drop the oldest ones if there are too many."""
    timeline = stored.collection(TIMELINE)
    for entry in entries:
        key = str(timeline.next_number())
        details = msgspec.to_builtins(entry)
        labels: dict[str, list[Scalar]] = {"note": [entry.note_id], "shared": [1] if entry.shared else []}
        timeline.put(Item(key, "", details=details, labels=labels, created=entry.at))
    if timeline.count() > _KEPT_ENTRIES:
        timeline.delete(timeline.ids(order="newest", offset=_KEPT_ENTRIES * 9 // 10))


def read_timeline(stored: Transaction, note_id: int | None) -> list[TimelineEntry]:
    """The entries, newest first. `note_id` keeps those of one note."""
    where = EVERYTHING if note_id is None else label_is("note", note_id)
    return [msgspec.convert(item.details, TimelineEntry) for item in stored.collection(TIMELINE).find(where, "newest")]
