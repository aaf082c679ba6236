"""`Notes`: every operation on a repository's notes."""

import secrets
import time
from collections.abc import Iterable, Sequence

from ..anchors import Inspection
from . import erasure, lifecycle, read, trust, write
from .model import Actor, Note, NoteSnapshot
from .repository import ACTIVE, SNAPSHOTS, NoteRepository

_MOST_NOTES_IN_A_SNAPSHOT = 100


class Notes(NoteRepository):
    """A repository's notes, as one checkout sees them. A change is on the disk when its method returns.

    `actor` is who asks: trust.py says what an agent may not do. A method that is given the id of no note raises
    NoteNotFoundError.
    """

    # Saving

    def remember(
        self,
        note: Note,
        actor: Actor,
        *,
        supersedes: int | None = None,
        contradicts: int | None = None,
        distilled_from: Sequence[int] = (),
        prompts: Sequence[str] = (),
        allow_sensitive: bool = False,
    ) -> write.SavedNote:
        """Check and save a new note. If an active note has the same text, that one is returned instead.

        `distilled_from` are the ids of arcs that it resolves. `prompts` are what the user typed in this session: an
        agent's note that repeats them is saved as user-stated.
        """
        if note.provenance == "agent" and trust.is_user_stated(note, prompts):
            note.provenance = "user-stated"
        write.prepare(self.checkout, note, actor, allow_sensitive)
        return write.save(
            self, note, actor, supersedes=supersedes, contradicts=contradicts, distilled_from=distilled_from
        )

    def edit(self, note_id: int, changes: dict[str, object], allow_sensitive: bool = False) -> Note:
        """Change a note's fields, as a person. Returns it as saved, or its successor if the content changed."""
        return write.edit(self, note_id, changes, allow_sensitive)

    def prepare_edit(self, base: Note | None, edited: Note, allow_sensitive: bool = False) -> write.NoteEdit:
        """Check one of a person's edits, for `save_edits`. `base` is None for a note that they added."""
        return write.prepare_edit(self.checkout, base, edited, allow_sensitive)

    def save_edits(
        self, version: object, edits: Iterable[write.NoteEdit], removed: Iterable[int], erased: list[int]
    ) -> None:
        """Save a person's edits of many notes at once. It fails if the notes are no longer at `version`."""
        write.save_edits(self, version, edits, removed, erased)

    # Reading

    def get(self, note_id: int) -> Note:
        """One note, whatever its state."""
        with self.reading() as transaction:
            return transaction.get(note_id)

    def recall(self, query: read.NoteQuery) -> read.RecalledNotes:
        """Search the notes, or list them if the query has no text."""
        return read.recall_notes(self, query)

    def browse(
        self, wanted: read.BrowseFilter, inspection: Inspection, limit: int, offset: int
    ) -> tuple[list[Note], int]:
        """A page of notes for a person, newest first, and how many pass the filter."""
        with self.reading() as transaction:
            return read.browse(transaction, wanted, inspection, limit, offset)

    def open_task(self, sessions: Sequence[str]) -> Note | None:
        """The latest active task that applies on the current branch, or else the latest of all."""
        with self.reading() as transaction:
            return read.open_task(transaction, self.checkout.repository.branch, sessions)

    def open_tasks(self, sessions: Sequence[str]) -> list[Note]:
        """The active tasks that apply on the current branch: by priority, and then newest first."""
        with self.reading() as transaction:
            return read.open_tasks(transaction, self.checkout.repository.branch, sessions)

    def open_gotchas(self, sessions: Sequence[str], limit: int) -> list[Note]:
        """The first active gotchas: by priority, and then newest first."""
        with self.reading() as transaction:
            return read.open_gotchas(transaction, sessions, limit)

    def counts(self, stale_task_days: float) -> read.NoteCounts:
        """How many notes there are, and which need someone's attention."""
        with self.reading() as transaction:
            return read.count_notes(transaction, stale_task_days)

    # Changing

    def pin(self, note_id: int, pinned: bool, actor: Actor) -> Note:
        """Pin or unpin a note. A pinned note leads every recall."""
        with self.changing(note_id) as (note, _):
            lifecycle.pin(note, pinned, actor)
        return note

    def promote(self, note_id: int, to: str, actor: Actor) -> Note:
        """Raise a note's provenance by one step, to "agent" or "human"."""
        with self.changing(note_id) as (note, _):
            lifecycle.promote(note, to, actor)
        return note

    def revoke(self, note_id: int, reason: str, actor: Actor) -> Note:
        """Mark a note as wrong. It stays visible as a warning."""
        with self.changing(note_id) as (note, _):
            lifecycle.revoke(note, reason, actor)
        return note

    def supersede(self, note_id: int, successor_id: int | None, reason: str, actor: Actor) -> Note:
        """Retire a note that is out of date."""
        with self.changing(note_id) as (note, transaction):
            successor = None if successor_id is None else transaction.get(successor_id)
            lifecycle.supersede(transaction, note, successor, actor, reason, afterwards=True)
        return note

    def set_done(self, note_id: int, done: bool, actor: Actor) -> tuple[Note, bool]:
        """Mark a task as done, or reopen it. Returns the task, and whether that changed it."""
        with self.changing(note_id) as (note, _):
            has_changed = lifecycle.set_done(note, done, actor)
        return note, has_changed

    def reinstate(self, note_id: int, reason: str, actor: Actor) -> lifecycle.Reinstatement:
        """Undo `revoke` or `supersede`. On an active note, a person thereby dismisses an agent's flag."""
        with self.changing(note_id) as (note, transaction):
            return lifecycle.reinstate(transaction, note, reason, actor)

    def anchor(self, note_id: int, anchors: list[str], actor: Actor) -> lifecycle.AddedAnchors:
        """Tie a note to each `path` or `path::Symbol`. Naming a stale anchor says that the note still holds."""
        return lifecycle.add_anchors(self, note_id, anchors, actor)

    def unanchor(self, note_id: int, anchors: list[str], actor: Actor) -> lifecycle.RemovedAnchors:
        """Remove anchors from a note."""
        return lifecycle.remove_anchors(self, note_id, anchors, actor)

    # Erasing

    def forget(self, note_id: int, actor: Actor) -> bool:
        """Erase a note from the disk. Returns whether there was one."""
        return erasure.forget(self, note_id, actor)

    def forget_all(self, actor: Actor, keep_copy: bool) -> erasure.Wiped:
        """Erase every note that the actor may. An agent's wipe keeps a recovery copy, whatever `keep_copy` says."""
        return erasure.forget_all(self, actor, keep_copy)

    # Snapshots

    def take_snapshot(self, label: str, chunks: list[str], session: str, is_automatic: bool = False) -> NoteSnapshot:
        """Save a checkpoint of the latest active notes, and of the ids of the code that was retrieved."""
        with self.writing() as transaction:
            notes = transaction.find(ACTIVE, "newest", _MOST_NOTES_IN_A_SNAPSHOT)
            snapshot = NoteSnapshot(
                id=secrets.token_hex(6),
                label=label,
                created=time.time(),
                notes=[note.id for note in notes],
                chunks=chunks,
                session=session,
            )
            transaction.save_snapshot(snapshot, is_automatic)
        return snapshot

    def snapshots(self, limit: int) -> tuple[list[NoteSnapshot], int]:
        """The latest snapshots, without the notes that have been erased since, and how many snapshots there are."""
        with self.reading() as transaction:
            latest = []
            for snapshot in transaction.snapshots(limit):
                present = transaction.present(snapshot.notes)
                remaining = [note_id for note_id in snapshot.notes if note_id in present]
                latest.append(snapshot._replace(notes=remaining))
            return latest, transaction.stored.collection(SNAPSHOTS).count()
