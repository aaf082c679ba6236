"""Erasing notes from the disk: one, all, or those that have expired.

Snapshots hold only ids, so they keep nothing of an erased note.
"""

import logging
import time
from pathlib import Path
from typing import NamedTuple

from ...pipeline import settings
from ..audit import audit
from ..location import repository_stores
from ..replays import purge_replays
from ..store import Collection, RecoveryCopy, Store, StoreError, created, with_ids
from .model import Actor, Note
from .repository import (
    CHECKOUTS,
    NOTES,
    PINNED,
    PRIVATE,
    SHARED,
    SNAPSHOTS,
    TIMELINE,
    NoteRepository,
    NoteTransaction,
    of_class,
)
from .trust import authorize, is_allowed

# What a wipe erases with the notes. The map's summary and the run-time calls describe the code, and stay.
_WIPED_WITH_NOTES = (SNAPSHOTS, "episodes", "arcs", "sessions", TIMELINE)

log = logging.getLogger(__name__)


class Wiped(NamedTuple):
    """The outcome of erasing all notes."""

    deleted: int
    # The recovery copy, if there now is one.
    copy: Path | None
    # How many of a person's notes an agent's wipe left.
    spared: int = 0


def forget(repository: NoteRepository, note_id: int, actor: Actor) -> bool:
    """Erase a note. Returns whether there was one."""
    if actor == "human":
        return _forget_everywhere(repository, note_id)
    # An agent does not reach into the recovery copy for a note that is only there: it may be a person's.
    with repository.writing() as transaction:
        note = transaction.get_if_present(note_id)
        if note is None:
            return False
        authorize(actor, "forget", note)
        return transaction.erase([note_id]) > 0


def _forget_everywhere(repository: NoteRepository, note_id: int) -> bool:
    """Erase a note from the store, and from the recovery copy, which may be the only place that still has it."""
    was_in_copy = _forget_in_recovery_copy(repository.memory.store, note_id)
    with repository.writing() as transaction:
        if was_in_copy:
            transaction.stored.ask_for_scrub()
        return transaction.erase([note_id]) > 0 or was_in_copy


def _forget_in_recovery_copy(store: Store, note_id: int) -> bool:
    if not store.recovery_copy.exists():
        return False
    try:
        with (
            store.explaining("Nothing was erased"),
            store.guarding_copies(),
            store.recovery_copy.editing() as copy,
        ):
            return NoteTransaction(copy).erase([note_id]) > 0
    except StoreError as error:
        # A damaged copy must not protect the note in the store. Erasing that one will name the damaged file.
        if error.is_damage:
            return False
        raise


def forget_all(repository: NoteRepository, actor: Actor, keep_copy: bool) -> Wiped:
    """Erase every note that the actor may. An agent's wipe always keeps a recovery copy."""
    return wipe(repository.memory.store, actor, keep_copy=keep_copy or actor != "human")


def wipe(store: Store, actor: Actor = "human", *, keep_copy: bool = False) -> Wiped:
    """Erase every note that the actor may, with the snapshots, episodes, arcs and ledgers.

    With `keep_copy`, they first go to the recovery copy, and nothing is erased if that fails. Without it, the
    recovery copy is erased too. Shared notes stay, since their files do.
    """
    copy = store.recovery_copy
    with store.explaining("Nothing was erased"), store.guarding_copies():
        if keep_copy:
            store.finish_erasing()  # What was forgotten earlier must not be carried over.
        with store.exclusive() as db:
            with store.reading() as stored:
                # Chosen under the lock, so that a note which has just become a person's is spared.
                spared = _spared_ids(stored.collection(NOTES), actor)
                notes = stored.collection(NOTES).ids(~SHARED & ~with_ids(spared))
                deleted = len(stored.collection(NOTES).passing(notes, PRIVATE))
                others = [item for name in _WIPED_WITH_NOTES for item in stored.collection(name).ids()]
            if not keep_copy:
                copy.discard()
            elif notes or others:
                with store.explaining(f"Nothing was erased, since the recovery copy {copy.path} could not be made"):
                    copy.keep(db, notes + others)
            with store.writing() as stored:
                for name in (*_WIPED_WITH_NOTES, CHECKOUTS):
                    stored.collection(name).erase_all()
                items = stored.collection(NOTES)
                if spared:
                    items.erase(notes)
                else:
                    items.erase_all()
                stored.spare_recovery_copy()
    return Wiped(deleted, copy.path if copy.exists() else None, spared=len(spared))


def _spared_ids(notes: Collection, actor: Actor) -> list[int]:
    """The item ids of the notes that the actor may not forget. A person's wipe reads no note, so none can stop it."""
    if actor == "human":
        return []
    return [item.id for item in notes.find(~SHARED) if not is_allowed(actor, "forget", Note.of(item))]


def purge_expired(store: Store) -> None:
    """Finish interrupted erasures, and erase what has expired: wiped notes, replays, and notes past their TTL."""
    store.tidy()
    _expire_recovery_copy(store)
    purge_replays(store)
    days = settings.notes_ttl_days()
    if days is None:
        return
    expired = created("<", time.time() - days * 86_400) & ~of_class("directive") & ~PINNED & ~SHARED
    with store.reading() as stored:
        if not stored.collection(NOTES).ids(expired, limit=1):
            return
    with store.writing() as stored:
        count = NoteTransaction(stored).erase([int(item.key) for item in stored.collection(NOTES).find(expired)])
    audit("purge", deleted=count, days=days)


def expire_recovery_copies() -> None:
    """Expire the recovery copies of all repositories, since one that was wiped may never be opened again."""
    for folder in repository_stores():
        if RecoveryCopy(folder, passphrase=None).exists():
            _expire_recovery_copy(Store(folder, opens=False))


def _expire_recovery_copy(store: Store) -> None:
    try:
        with store.explaining("The recovery copy could not be expired"):
            if store.recovery_copy.needs_expiry():
                with store.guarding_copies():
                    store.recovery_copy.expire()
    except StoreError as error:
        log.warning("%s", error)
