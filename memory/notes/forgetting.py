"""Erasing notes from the disk. Snapshots hold only ids, so they keep nothing of one."""

import logging
import time
from pathlib import Path
from typing import NamedTuple

from ...pipeline.workspace import settings
from ..audit import audit
from ..delivery import TIMELINE, erase_deliveries, purge_replays
from ..location import repository_stores
from ..store import EVERYTHING, Filter, Store, StoreError, created, has_label, recovery
from .pages import NOTES, Pages, of_class

# What a wipe takes with the notes. The map's summary and the run-time calls describe the code, and stay.
_WIPED_TOO = ("snapshots", "episodes", "arcs", "sessions", TIMELINE)

log = logging.getLogger(__name__)


class Wiped(NamedTuple):
    deleted: int
    # The recovery copy, if there now is one.
    copy: Path | None


def erase_notes(pages: Pages, note_ids: list[int]) -> int:
    """With their entries in the timeline."""
    items = pages.items.with_keys(map(str, note_ids))
    erase_deliveries(pages.stored, (int(item.key) for item in items))
    return pages.items.erase(item.id for item in items)


def forget(store: Store, note_id: int) -> bool:
    """Erase a note from the store, and from the recovery copy, which may be the only place that still has it."""
    was_in_copy = _forget_in_recovery_copy(store, note_id)
    with store.writing() as stored:
        if was_in_copy:
            stored.ask_for_scrub()
        return erase_notes(Pages(stored), [note_id]) > 0 or was_in_copy


def _forget_in_recovery_copy(store: Store, note_id: int) -> bool:
    if not recovery.copy_path(store.folder).exists():
        return False
    try:
        with (
            store.explaining("Nothing was erased"),
            store.guarding_copies(),
            recovery.editing(store.folder, store.passphrase) as copy,
        ):
            return erase_notes(Pages(copy), [note_id]) > 0
    except StoreError as error:
        if error.is_damage:  # It must not protect the note in the store. Erasing that one names the damaged file.
            return False
        raise


def wipe(store: Store, *, keep_copy: bool = False, spare: Filter | None = None) -> Wiped:
    """Erase every note but those to `spare`, with the snapshots, episodes, arcs and ledgers.

    With `keep_copy`, they first go to the recovery copy, and nothing is erased if that fails. Without it, the
    recovery copy is erased too.
    """
    copy = recovery.copy_path(store.folder)
    with store.explaining("Nothing was erased"), store.guarding_copies():
        if keep_copy:
            store.finish_erasing()  # What was forgotten earlier must not be carried over.
        with store.exclusive() as db:
            with store.reading() as stored:
                notes = stored.collection(NOTES).ids(EVERYTHING if spare is None else ~spare)
                others = [item for name in _WIPED_TOO for item in stored.collection(name).ids()]
            if not keep_copy:
                recovery.discard(store.folder)
            elif notes or others:
                with store.explaining(f"Nothing was erased, since the recovery copy {copy} could not be made"):
                    recovery.keep(db, store.folder, notes + others, store.passphrase)
            with store.writing() as stored:
                for name in _WIPED_TOO:
                    stored.collection(name).erase_all()
                items = stored.collection(NOTES)
                deleted = items.erase_all() if spare is None else items.erase(notes)
                stored.spare_recovery_copy()
    return Wiped(deleted, copy if copy.exists() else None)


def discard_recovery_copy(store: Store) -> bool:
    """Erase the recovery copy alone. Returns whether there was one."""
    with store.explaining("The recovery copy was not erased"), store.guarding_copies():
        existed = recovery.copy_path(store.folder).exists()
        recovery.discard(store.folder)
    return existed


def _expire_recovery_copy(store: Store) -> None:
    try:
        with store.explaining("The recovery copy could not be expired"):
            if recovery.needs_expiry(store.folder):
                with store.guarding_copies():
                    recovery.expire(store.folder)
    except StoreError as error:
        log.warning("%s", error)


def expire_recovery_copies() -> None:
    """Those of every repository, since one that was wiped may never be opened again."""
    for folder in repository_stores():
        if recovery.copy_path(folder).exists():
            _expire_recovery_copy(Store(folder, opens=False))


def purge_expired(store: Store) -> None:
    store.tidy()
    _expire_recovery_copy(store)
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
