"""Named checkpoints: which notes were current, and which code had been retrieved."""

import secrets
import time
from typing import NamedTuple

from ..store import Item, label_is
from .pages import ACTIVE, Pages

_MOST_NOTES = 100
# Of those that compactions make.
_KEPT_AUTOMATIC = 20


class Snapshot(NamedTuple):
    id: str
    label: str
    created: float
    notes: list[int]
    chunks: list[str]
    session: str = ""


def put_snapshot(pages: Pages, snapshot: Snapshot, is_automatic: bool = False) -> None:
    details = {"notes": snapshot.notes, "chunks": snapshot.chunks, "session": snapshot.session}
    item = Item(snapshot.id, snapshot.label, "", details, {"automatic": [1] * is_automatic}, snapshot.created)
    collection = pages.stored.collection("snapshots")
    collection.put(item)
    collection.delete(collection.ids(label_is("automatic", 1), "newest", offset=_KEPT_AUTOMATIC))


def take_snapshot(pages: Pages, label: str, chunks: list[str], session: str, is_automatic: bool = False) -> Snapshot:
    notes = [note.id for note in pages.find(ACTIVE, "newest", _MOST_NOTES)]
    snapshot = Snapshot(secrets.token_hex(6), label, time.time(), notes, chunks, session)
    put_snapshot(pages, snapshot, is_automatic)
    return snapshot


def snapshots(pages: Pages, limit: int = -1) -> list[Snapshot]:
    """Newest first."""
    items = pages.stored.collection("snapshots").find(order="newest", limit=limit)
    return [Snapshot(item.key, item.text, item.created, **item.details) for item in items]


def remaining_notes(pages: Pages, snapshot: Snapshot) -> int:
    return sum(pages.items.get(str(note_id)) is not None for note_id in snapshot.notes)
