"""The store's copies of a checkout's shared notes, and how they follow the files."""

import os
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from ...pipeline.state import short_hash
from ...pipeline.workspace import current_signature
from ..anchors import Checkout
from ..location import SHARED_NOTES
from ..notes import CHECKOUTS, NOTES, SHARED, TIMELINE, Note, NoteTransaction
from ..store import EVERYTHING, Item, Transaction, label_is, seconds_left
from .baselines import Baselines
from .folder import FolderListing, NotesFolder, Problem, repeated_identities
from .note_format import NoteFile, portable_reason

# The id that each identity has in this store. It outlives the note's file and a wipe, so that ids stay the same.
_IDENTITIES = "identities"
# A caller keeps this much of its time for its own work. Files that it has no time for are postponed.
RESERVED_SECONDS = 0.6
# Even in a hurry, so many files are read, and so many of them get the fingerprints that they lack.
_FEWEST_READ = 50
_FEWEST_FINGERPRINTED = 3

_T = TypeVar("_T")


class ReadResult(msgspec.Struct, array_like=True, frozen=True):
    """What became of one file when it was last read."""

    signature: str
    # Empty if it could not be read.
    identity: str = ""
    # Why it could not be read, or else a remark on it.
    cause: str = ""
    # For a file whose fingerprints await its commit: the state of git when that was found.
    git_state: str = ""


class _Reading(NamedTuple):
    record: ReadResult
    parsed: NoteFile | None = None
    # The names of the anchors whose fingerprints are in the file.
    recorded: frozenset[str] = frozenset()


class CatchUp:
    """Brings one checkout's copies up to date with its folder, starting from a listing of it."""

    def __init__(self, checkout: Checkout, listing: FolderListing) -> None:
        self.key = checkout_key(checkout)
        self._checkout = checkout
        self._listing = listing
        self._baselines = Baselines(checkout)
        self._readings: dict[str, _Reading] = {}
        # The files that `read_ahead` had no time for. Their copies stay as they are.
        self.postponed: set[str] = set()
        git_folder = checkout.repository.git_folder
        commit_marks = [git_folder / "index", git_folder / "logs" / "HEAD"] if git_folder else []
        self._git_state = repr([current_signature(str(path)) for path in commit_marks])

    def records(self, stored: Transaction) -> dict[str, ReadResult] | None:
        """The record of each file that the copies were made from. None if the store knows nothing of this checkout."""
        item = stored.collection(CHECKOUTS).get(self.key)
        return item and msgspec.convert(item.details, dict[str, ReadResult])

    def is_due(self, stored: Transaction) -> bool:
        records = self.records(stored)
        if records is None:
            return bool(self._listing.signatures or stored.collection(NOTES).ids(label_is("checkout", self.key)))
        return records.keys() != self._listing.signatures.keys() or bool(self._changed(records))

    def read_ahead(self, records: dict[str, ReadResult] | None) -> None:
        """Read the files that have changed. That may run git and parse code, so do it before taking the write lock.

        An edited file is always read, since it may revoke its note. The others are read while there is time.
        """
        self._list_again()
        self.postponed = set()
        records = records or {}
        may_wait = []
        for path in self._changed(records):
            if path in records and records[path].signature != self._listing.signatures[path]:
                self._read(path)
            else:
                may_wait.append(path)
        # Directives come first, since a session is given them only at its start.
        may_wait.sort(key=self._may_be_directive, reverse=True)

        lacking = []
        for path in _while_there_is_time(may_wait, _FEWEST_READ):
            reading = self._parse(path)
            if reading.parsed and Baselines.are_lacking(reading.parsed):
                lacking.append((path, reading))
            else:
                self._readings[path] = reading
            if len(lacking) > _FEWEST_READ:  # The rest of the time is for their fingerprints.
                break
        for path, reading in _while_there_is_time(lacking, _FEWEST_FINGERPRINTED):
            self._readings[path] = self._completed(reading)
        self.postponed = set(may_wait) - self._readings.keys()

    def apply(self, stored: Transaction) -> None:
        """Make the copies match the files. Call it under the write lock."""
        self._list_again()  # Another writer may have changed a file while this one waited.
        if not self.is_due(stored):
            return
        transaction = NoteTransaction(stored, self.key)
        before = self.records(stored) or {}
        records = {path: before[path] for path in self._listing.signatures if path in before}
        records |= {path: self._read(path).record for path in self._changed(before) if path not in self.postponed}
        was_loaded = _loaded(before)
        loaded = _loaded(records)
        due = [self._read(path) for path in loaded if path not in was_loaded or records[path] != before[path]]
        # Oldest first, so that ids rise with age as those of private notes do.
        for reading in sorted(due, key=lambda each: each.parsed.note.created if each.parsed else 0):
            if reading.parsed:
                note_id_for(transaction, reading.record.identity)
        for reading in due:
            if reading.parsed:
                _update_copy(transaction, reading)

        identities = stored.collection(_IDENTITIES).with_keys(short_hash(records[path].identity) for path in loaded)
        kept = {item.details for item in identities}
        copies = transaction.items.labelled("shared")
        for item in transaction.items.load(item_id for note_id, item_id, _ in copies if note_id not in kept):
            shared = Note.of(item).shared
            if not (shared and shared.path in self.postponed):  # A note that was shared just now has no record yet.
                transaction.items.delete([item.id])
        details = msgspec.to_builtins(records)
        stored.collection(CHECKOUTS).put(Item(self.key, str(self._checkout.repository.root), details=details))
        _drop_checkouts_that_are_gone(stored)

    def problems(self, stored: Transaction) -> list[Problem]:
        """What is wrong with the folder's files, as far as they have been read."""
        records = self.records(stored) or {}
        problems = _problems(self._listing, records)
        if unread := len(self._listing.signatures.keys() - records.keys()):
            problems.insert(0, Problem(SHARED_NOTES, f"{unread:,} of its files are still being read", is_remark=True))
        return problems

    def read_all(self) -> tuple[list[Note], list[Problem]]:
        """The notes of all files, without ids, and what is wrong. It needs no store."""
        records = {path: self._read(path).record for path in self._listing.signatures}
        readings = (self._read(path).parsed for path in _loaded(records))
        return [parsed.note for parsed in readings if parsed], _problems(self._listing, records)

    def _list_again(self) -> None:
        self._listing = NotesFolder(self._checkout.repository.root).listing()
        signatures = self._listing.signatures
        for path, reading in list(self._readings.items()):
            if reading.record.signature != signatures.get(path):
                del self._readings[path]
                self._baselines = Baselines(self._checkout)

    def _changed(self, records: dict[str, ReadResult]) -> list[str]:
        def is_current(record: ReadResult | None, signature: str) -> bool:
            return record is not None and record.signature == signature and record.git_state in ("", self._git_state)

        return [path for path, now in self._listing.signatures.items() if not is_current(records.get(path), now)]

    def _may_be_directive(self, path: str) -> bool:
        try:
            return b"directive" in NotesFolder(self._checkout.repository.root).data(path).lower()
        except OSError:
            return False

    def _read(self, path: str) -> _Reading:
        if path not in self._readings:
            self._readings[path] = self._completed(self._parse(path))
        return self._readings[path]

    def _parse(self, path: str) -> _Reading:
        signature = self._listing.signatures[path]
        try:
            parsed = NotesFolder(self._checkout.repository.root).read(path)
        except ValueError as error:
            return _Reading(ReadResult(signature, cause=str(error)))
        assert parsed.note.shared
        recorded = frozenset(anchor.name for anchor in parsed.note.anchors if anchor.checked)
        return _Reading(ReadResult(signature, parsed.note.shared.identity, parsed.remark), parsed, recorded)

    def _completed(self, reading: _Reading) -> _Reading:
        """The reading, with the fingerprints that its file lacks."""
        if reading.parsed is None:
            return reading
        git_state = self._git_state if self._baselines.complete(reading.parsed) else ""
        return reading._replace(record=replace(reading.record, cause=reading.parsed.remark, git_state=git_state))


def _while_there_is_time(items: list[_T], at_least: int) -> Iterator[_T]:
    for number, item in enumerate(items):
        if number >= at_least and seconds_left() < RESERVED_SECONDS:
            return
        yield item


def checkout_key(checkout: Checkout) -> str:
    """What tells one worktree's copies from another's."""
    return short_hash(str(checkout.repository.root))


def _problems(listing: FolderListing, records: dict[str, ReadResult]) -> list[Problem]:
    """All that is wrong, with the files that are not loaded first."""
    repeats = _repeats(records)
    problems = [*listing.problems, *(Problem(path, cause) for path, cause in repeats.items())]
    for path, record in records.items():
        if record.cause and path not in repeats:
            problems.append(Problem(path, record.cause, is_remark=bool(record.identity)))
    return sorted(problems, key=lambda problem: (problem.is_remark, problem.path))


def _repeats(records: dict[str, ReadResult]) -> dict[str, str]:
    return repeated_identities({path: record.identity for path, record in records.items() if record.identity})


def _loaded(records: dict[str, ReadResult]) -> dict[str, ReadResult]:
    """The records of the files whose notes are in use."""
    repeats = _repeats(records)
    return {path: record for path, record in records.items() if record.identity and path not in repeats}


def _update_copy(transaction: NoteTransaction, reading: _Reading) -> None:
    """Store a file's note, keeping from the former copy what no file holds."""
    assert reading.parsed
    note = replace(reading.parsed.note, id=note_id_for(transaction, reading.record.identity))
    # It resolves to shared notes alone, so a file cannot point at a private one.
    successor = reading.parsed.successor
    successor_id = note_id_for(transaction, successor) if successor and note.state != "active" else None
    note.superseded_by = successor_id if note.state == "superseded" else None
    note.history = [*note.history[:-1], replace(note.history[-1], other_note=successor_id)]

    # Forgetting it would erase the user's own note too, so no edit of the file opens that to agents.
    original = original_of(transaction, note.id)
    if note.shared and original and original.is_protected:
        note.shared = replace(note.shared, is_by_agent=False)

    former = transaction.get_if_present(note.id)
    if former and int(former.created) == note.created:  # A file has whole seconds, too coarse to order notes.
        note.created = former.created
    if former and former.content == note.content:
        if _is_same_state(former, note):
            # The history has what this user did, an agent's flag, and a successor that is private.
            note.history = former.history
            note.superseded_by = note.superseded_by or former.superseded_by
        if reading.record.git_state:  # It stays tied to the code as it was when the file was first seen.
            seen = {anchor.name: anchor for anchor in former.anchors if anchor.name not in reading.recorded}
            note.anchors = [seen.get(anchor.name, anchor) for anchor in note.anchors]
    if note != former:
        put_copy(transaction, note)


def _is_same_state(former: Note, note: Note) -> bool:
    """Whether both are active, or were retired by the same act."""
    if former.state != note.state:
        return False
    earlier, now = former.last(note.state), note.last(note.state)
    if earlier is None or now is None:
        return earlier is now
    return portable_reason(earlier) == now.reason and now.other_note in (None, earlier.other_note)


def original_of(transaction: NoteTransaction, note_id: int) -> Note | None:
    """The private note that was set aside when it was shared."""
    item = transaction.items.get(str(note_id))
    return Note.of(item) if item and "checkout" in item.labels else None


def put_copy(transaction: NoteTransaction, note: Note) -> Item:
    """Store a shared note where only this checkout sees it."""
    item = note.as_item()
    item.key = transaction.copy_key(note.id)
    item.labels |= {"checkout": [transaction.checkout_key], "shared": [note.id]}
    return transaction.items.put(item)


def note_id_for(transaction: NoteTransaction, identity: str, proposed: int = 0) -> int:
    """The id of the shared note with this identity. One that is new to the store gets `proposed`, or the next."""
    identities = transaction.stored.collection(_IDENTITIES)
    # Keys are not encrypted, and an identity may be a file's name.
    item = identities.get(short_hash(identity))
    if item is None:
        note_id = proposed or transaction.items.next_number()
        item = identities.put(Item(short_hash(identity), "", details=note_id, labels={"note": [note_id]}))
    return item.details


def release_id(transaction: NoteTransaction, note_id: int) -> None:
    """Leave a note's id to a private note. Wherever its file still is, the shared one gets another."""
    stored = transaction.stored
    identities = stored.collection(_IDENTITIES)
    released = identities.find(label_is("note", note_id))
    identities.delete(item.id for item in released)
    keys = {item.key for item in released}
    notes = stored.collection(NOTES)
    notes.delete(notes.ids(label_is("shared", note_id)))
    checkouts = stored.collection(CHECKOUTS)
    for item in checkouts.find():
        records = msgspec.convert(item.details, dict[str, ReadResult])
        others = {path: record for path, record in records.items() if short_hash(record.identity) not in keys}
        item.details = msgspec.to_builtins(others)
        checkouts.put(item)


def drop_copies(stored: Transaction) -> bool:
    """Delete all that was taken from any checkout's files, as from a backup. Returns whether there was anything."""
    deleted = 0
    for name, where in ((NOTES, SHARED), (TIMELINE, SHARED), (CHECKOUTS, EVERYTHING)):
        collection = stored.collection(name)
        deleted += collection.delete(collection.ids(where))
    return deleted > 0


def _drop_checkouts_that_are_gone(stored: Transaction) -> None:
    notes = stored.collection(NOTES)
    checkouts = stored.collection(CHECKOUTS)
    for item in checkouts.find():
        if not os.path.isdir(item.text):
            notes.delete(notes.ids(label_is("checkout", item.key)))
            checkouts.delete([item.id])
