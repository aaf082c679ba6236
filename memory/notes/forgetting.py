"""Erasing notes from the disk. Snapshots hold only ids, so they keep nothing of one."""

import time

from ...pipeline.workspace import settings
from ..audit import audit
from ..delivery.replays import purge_replays
from ..store.filters import created, has_label
from ..store.store import Store
from .pages import NOTES, Pages, of_class

# What a wipe takes with the notes. The map's summary and the run-time calls describe the code, and stay.
_WIPED_TOO = ("snapshots", "episodes", "arcs", "sessions")


def forget(store: Store, note_id: int) -> bool:
    with store.writing() as stored:
        items = Pages(stored).items
        item = items.get(str(note_id))
        return item is not None and items.erase([item.id]) > 0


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
        items = Pages(stored).items
        count = items.erase(items.ids(expired))
    audit("purge", deleted=count, days=days)
