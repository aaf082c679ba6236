"""The latest deliveries, for a person to look over. An entry names its note, and holds none of its text."""

import time
from collections.abc import Iterable

import msgspec

from ..notes import NOTES
from ..secrets import redacted
from ..store import EVERYTHING, Item, Transaction, label_is
from .ledger import Charge

TIMELINE = "timeline"
KEPT_ENTRIES = 2_000
_LONGEST_WHY = 200


class Entry(msgspec.Struct):
    # The notes of one delivery share it.
    at: float
    session: str
    surface: str
    note_id: int
    why: str
    tokens: int


def record_deliveries(stored: Transaction, session: str, surface: str, charges: list[Charge]) -> None:
    timeline, now = stored.collection(TIMELINE), time.time()
    # A deferred charge can come after its note was forgotten.
    present = stored.collection(NOTES).keys_among(str(each.note) for each in charges)
    for each in charges:
        if str(each.note) in present:
            # A reason can quote the command that was run.
            entry = Entry(now, session, surface, each.note, redacted(each.cues[0].why)[:_LONGEST_WHY], each.tokens)
            key, details = str(timeline.next_number()), msgspec.to_builtins(entry)
            timeline.put(Item(key, "", details=details, labels={"note": [each.note]}, created=now))
    if timeline.count() > KEPT_ENTRIES:
        timeline.delete(timeline.ids(order="newest", offset=KEPT_ENTRIES * 9 // 10))


def latest_deliveries(stored: Transaction, note_id: int | None, limit: int, offset: int) -> tuple[list[Entry], int]:
    """A page, newest first, and how many there are."""
    timeline, where = stored.collection(TIMELINE), EVERYTHING if note_id is None else label_is("note", note_id)
    items = timeline.find(where, "newest", limit, offset)
    return [msgspec.convert(item.details, Entry) for item in items], timeline.count(where)


def erase_deliveries(stored: Transaction, note_ids: Iterable[int]) -> None:
    timeline = stored.collection(TIMELINE)
    timeline.erase(timeline.ids(label_is("note", *note_ids)))
