"""Loading and saving notes and snapshots, and the filters that select notes."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ...pipeline.errors import VectrError
from .. import secrets
from ..anchors import Checkout
from ..memory import Memory
from ..store import EVERYTHING, Filter, Item, Order, Transaction, has_label, label_is
from .model import KINDS, PRIORITIES, Note, NoteSnapshot
from .trust import HumanOnlyError

# The names of collections in the store.
NOTES = "notes"
SNAPSHOTS = "snapshots"
# The record of deliveries, which memory.delivery writes. Each entry has its note's id in the label "note".
TIMELINE = "timeline"
# Which files each checkout's copies of shared notes were made from. memory.sharing writes it.
CHECKOUTS = "checkouts"

ACTIVE = ~has_label("state")
REVOKED = label_is("state", "revoked")
DONE = label_is("state", "done")
# What recall may show. A revoked note stays visible, as a warning.
RECALLABLE = ~label_is("state", "superseded", "expired")
COMMIT = has_label("commit")
PINNED = has_label("pinned")
FLAGGED = has_label("flagged")
_TRIGGERABLE = has_label("cued")

# memory.sharing keeps two more sorts of item among the notes. One is a checkout's copy of a shared note's file, which
# has the note's id in the label `shared`. The other is the private note from which a file was made, set aside.
# Both have the label `checkout`, and only a transaction of the checkout that it names sees them.
SHARED = has_label("shared")
PRIVATE = ~has_label("checkout")

# Compactions take snapshots by themselves, and only so many of those are kept.
_KEPT_AUTOMATIC_SNAPSHOTS = 20

# One version of a stored note: the store's epoch, the item's id, and when it was last written.
_CacheKey = tuple[bytes, int, float]


class NoteNotFoundError(VectrError):
    status, code = 404, "note_not_found"

    def __init__(self, note_id: int, advice: str = "") -> None:
        super().__init__(f"Note #{note_id} not found. {advice}".rstrip())


def of_class(kind: str | None = None, priority: str | None = None) -> Filter:
    """A filter for notes of this kind and priority. None matches any."""
    kinds = [each for each in KINDS if kind in (None, each)]
    priorities = [each for each in PRIORITIES if priority in (None, each)]
    return label_is("class", *(f"{each_kind}/{each_priority}" for each_kind in kinds for each_priority in priorities))


def visible_to(sessions: Iterable[str]) -> Filter:
    """A filter that leaves out the notes whose scope is another session."""
    return ~has_label("session") | label_is("session", *(session for session in sessions if session))


class NoteTransaction:
    """The notes within one transaction on the store.

    A note has two numbers: its id, which users see and which is its item's key, and the id of that item in the store.
    """

    def __init__(self, stored: Transaction, checkout_key: str = "") -> None:
        """With no `checkout_key`, it has the private notes alone."""
        self.stored = stored
        self.items = stored.collection(NOTES, searchable=True)
        self.checkout_key = checkout_key
        if self.items.has("checkout"):
            self.hide_other_checkouts()

    def hide_other_checkouts(self) -> None:
        """Until some item has a checkout this is not needed, and every query is spared the test."""
        self.items.hide(has_label("checkout") & ~label_is("checkout", self.checkout_key))

    def get(self, note_id: int) -> Note:
        """The note with this id. Raises NoteNotFoundError."""
        note = self.get_if_present(note_id)
        if note is None:
            raise NoteNotFoundError(note_id)
        return note

    def get_if_present(self, note_id: int) -> Note | None:
        return self.get_many([note_id]).get(note_id)

    def get_many(self, note_ids: Iterable[int]) -> dict[int, Note]:
        """The notes with these ids, by id. Those that are gone are left out."""
        items = self.items.with_keys(self._keys(note_ids))
        visible = (item for item in items if item.labels.get("checkout") in (None, [self.checkout_key]))
        return {note.id: note for note in map(Note.of, visible)}

    def present(self, note_ids: Iterable[int]) -> set[int]:
        """Those of these ids that a note has. Nothing is decrypted."""
        return {int(key.partition("@")[0]) for key in self.items.keys_among(self._keys(note_ids))}

    def copy_key(self, note_id: int) -> str:
        """The key of this checkout's copy of a shared note."""
        return f"{note_id}@{self.checkout_key}"

    def _keys(self, note_ids: Iterable[int]) -> list[str]:
        return [key for note_id in note_ids for key in (str(note_id), self.copy_key(note_id))]

    def load(self, item_ids: Iterable[int]) -> list[Note]:
        """The notes in these items, in the order given."""
        return [Note.of(item) for item in self.items.load(item_ids)]

    def find(self, where: Filter = EVERYTHING, order: Order = "oldest", limit: int = -1) -> list[Note]:
        """The notes that pass a filter. A limit of -1 is none."""
        return self.load(self.items.ids(where, order, limit))

    def active(self) -> list[Note]:
        """All active notes, oldest first."""
        return self.find(ACTIVE)

    def with_text(self, content: str) -> list[Note]:
        """The notes with this content, ignoring differences of white space."""
        return [Note.of(item) for item in self.items.with_text(content)]

    @staticmethod
    def deliverable(sessions: Iterable[str]) -> Filter:
        """A filter for the notes that may be offered to these sessions unasked: active ones, other than commits."""
        return ACTIVE & ~COMMIT & visible_to(sessions)

    def save(self, note: Note) -> Item:
        """Add or replace a private note. A new one gets its id here."""
        # An imported note can claim anything.
        note.shared = None
        if note.provenance == "repository":
            note.provenance = "agent"
        note.id = note.id or self.items.next_number()
        return self.items.put(note.as_item())

    def erase(self, note_ids: list[int]) -> int:
        """Erase notes from the disk, with their entries in the timeline. Returns how many there were."""
        items = self.items.with_keys(self._keys(note_ids))
        found = {int(item.key.partition("@")[0]) for item in items}
        timeline = self.stored.collection(TIMELINE)
        timeline.erase(timeline.ids(label_is("note", *found)))
        self.items.erase(item.id for item in items)
        return len(found)

    def save_snapshot(self, snapshot: NoteSnapshot, is_automatic: bool = False) -> None:
        """Add a snapshot, and delete the automatic ones beyond the latest few."""
        item = Item(
            key=snapshot.id,
            text=snapshot.label,
            details={"notes": snapshot.notes, "chunks": snapshot.chunks, "session": snapshot.session},
            labels={"automatic": [1] if is_automatic else []},
            created=snapshot.created,
        )
        collection = self.stored.collection(SNAPSHOTS)
        collection.put(item)
        collection.delete(collection.ids(label_is("automatic", 1), "newest", offset=_KEPT_AUTOMATIC_SNAPSHOTS))

    def snapshots(self, limit: int = -1) -> list[NoteSnapshot]:
        """The latest snapshots, newest first."""
        items = self.stored.collection(SNAPSHOTS).find(order="newest", limit=limit)
        return [NoteSnapshot(item.key, item.text, item.created, **item.details) for item in items]


def existing_ids(stored: Transaction, note_ids: list[int]) -> set[int]:
    """Those of these ids that a private note has, or a shared note in any checkout."""
    items = stored.collection(NOTES)
    copies = items.labelled("shared", label_is("shared", *note_ids)) if note_ids else []
    return {int(key) for key in items.keys_among(map(str, note_ids))} | {int(value) for value, _, _ in copies}


class NoteRepository:
    """Transactions on a repository's notes. All worktrees share the store, and each has its own `checkout`."""

    def __init__(self, memory: Memory, checkout: Checkout) -> None:
        self.memory = memory
        self.checkout = checkout
        self._triggerable: dict[_CacheKey, tuple[int, Note]] = {}
        self._triggerable_version: object = None
        self._cache_lock = threading.Lock()

    @contextmanager
    def reading(self) -> Iterator[NoteTransaction]:
        """A consistent view of the notes."""
        with self.memory.store.reading() as stored:
            yield NoteTransaction(stored)

    @contextmanager
    def writing(self) -> Iterator[NoteTransaction]:
        """A durable transaction. If it fails because an agent may not retire a person's note, that note is flagged."""
        try:
            with self._write_transaction() as transaction:
                yield transaction
        except HumanOnlyError as refusal:
            if refusal.concern:
                self._flag(refusal.note_id, refusal.concern)
            raise

    @contextmanager
    def _write_transaction(self) -> Iterator[NoteTransaction]:
        with self.memory.store.writing() as stored:
            yield NoteTransaction(stored)

    @contextmanager
    def changing(self, note_id: int) -> Iterator[tuple[Note, NoteTransaction]]:
        """Load a note under the write lock, and save it afterwards if the block changed it."""
        with self.writing() as transaction:
            note = transaction.get(note_id)
            yield note, transaction
            if note != transaction.get(note_id):
                transaction.save(note)

    def triggerable(self, transaction: NoteTransaction) -> list[tuple[int, Note]]:
        """The notes that a trigger could deliver, each with its item's id. They are cached and shared: change none."""
        items = transaction.items
        with self._cache_lock:
            version = items.version, transaction.checkout_key
            if version != self._triggerable_version:
                written = items.update_times(_TRIGGERABLE)
                keys = {item_id: (items.epoch, item_id, updated) for item_id, updated in written}
                cache = {key: self._triggerable[key] for key in keys.values() if key in self._triggerable}
                for item in items.load(item_id for item_id, key in keys.items() if key not in cache):
                    cache[keys[item.id]] = (item.id, Note.of(item))
                self._triggerable = cache
                self._triggerable_version = version
            return list(self._triggerable.values())

    def _flag(self, note_id: int, concern: str) -> None:
        with self.changing(note_id) as (note, _):
            # Only the latest flag is kept, so that an agent that insists does not fill the history.
            open_flag = note.flag
            note.history = [entry for entry in note.history if entry is not open_flag]
            note.record("flagged", "agent", secrets.redacted(concern))
