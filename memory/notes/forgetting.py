"""Erasing notes from the disk. Snapshots hold only ids, so they keep nothing of one."""

import time

from ...pipeline.workspace import settings
from ..audit import audit
from ..delivery.replays import purge_replays
from ..delivery.timeline import TIMELINE, erase_deliveries
from ..store.filters import created, has_label
from ..store.store import Store
from .pages import NOTES, Pages, of_class

# What a wipe takes with the notes. The map's summary and the run-time calls describe the code, and stay.
_WIPED_TOO = ("snapshots", "episodes", "arcs", "sessions", TIMELINE)


def erase_notes(pages: Pages, note_ids: list[int]) -> int:
    """With their entries in the timeline."""
    items = pages.items.with_keys(map(str, note_ids))
    erase_deliveries(pages.stored, (int(item.key) for item in items))
    return pages.items.erase(item.id for item in items)


def forget(store: Store, note_id: int) -> bool:
    with store.writing() as stored:
        return erase_notes(Pages(stored), [note_id]) > 0


def forget_all(store: Store) -> int:
    with store.writing() as stored:
        for name in _WIPED_TOO:
            stored.collection(name).erase_all()
        return stored.collection(NOTES).erase_all()


def purge_expired(store: Store) -> None:
    purge_replays(store)
    if (days := settings.notes_ttl_days()) is None:
        return
    expired = created("<", time.time() - days * 86_400) & ~of_class("directive") & ~has_label("pinned")
    with store.reading() as stored:
        if not Pages(stored).items.ids(expired, limit=1):
            return
    with store.writing() as stored:
        pages = Pages(stored)
        count = erase_notes(pages, [note.id for note in pages.find(expired)])
    audit("purge", deleted=count, days=days)
