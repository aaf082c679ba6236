"""Saving a new note, and a person's edit of one.

Both have two steps. The first checks the note and reads the files that it names. Only the second takes the write lock.
"""

import contextlib
import time
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from ...pipeline.errors import VectrError
from .. import lessons, recall, secrets
from ..anchors import Anchor, Checkout, Inspection
from ..memory import Memory
from ..store import Filter, analyze
from . import lifecycle
from .model import Actor, Note, NoteError
from .repository import ACTIVE, REVOKED, NoteRepository, NoteTransaction, visible_to
from .trust import authorize

if TYPE_CHECKING:
    import numpy as np

# When a note is a duplicate, a warning names those of these fields that the stored one keeps as they were.
_COMPARED_FIELDS = ("kind", "priority", "title", "tags", "scope", "pinned", "triggers")
# A note is similar if it reaches either of these. The first is calibrated, so that a typical restatement is 1.
_LEAST_SIMILARITY = 0.8
_LEAST_SHARED_TERMS = 0.6
_SIMILAR_CANDIDATES = 5


class SimilarNote(NamedTuple):
    """A note that says nearly the same as a new one. It is never merged, since a contradiction is similar too."""

    note: Note
    # The cosine, or the share of terms in common.
    similarity: float


@dataclass
class SavedNote:
    """The outcome of saving a note."""

    # The new note, or the duplicate that was there already.
    note: Note
    is_new: bool
    warnings: list[str]
    # The notes that it superseded or contradicted.
    retired: list[Note] = field(default_factory=list)
    related: list[SimilarNote] = field(default_factory=list)
    revoked: list[SimilarNote] = field(default_factory=list)
    resolved_arcs: list[int] = field(default_factory=list)
    unresolved_arcs: list[int] = field(default_factory=list)


def prepare(checkout: Checkout, note: Note, actor: Actor, allow_sensitive: bool = False) -> None:
    """Check a new note, and fill in its branch, inferred anchors, time and first history entry."""
    note.branch = note.branch or checkout.repository.branch
    if note.scope == "branch" and not note.branch:
        note.scope = "workspace"
    note.validate()
    if not allow_sensitive:
        commands = [trigger.command for trigger in note.triggers]
        secrets.refuse_secrets(note.content, note.title, note.user_quote, *note.tags, *commands)
    if not note.is_commit:
        symbols = [trigger.symbol for trigger in note.triggers if trigger.symbol]
        present = {anchor.name for anchor in note.anchors}
        implied = checkout.implied_anchors(note.content, symbols, note.anchors)
        note.anchors = note.anchors + [anchor for anchor in implied if anchor.name not in present]
    note.created = time.time()
    note.record("created", actor)


def save(
    repository: NoteRepository,
    note: Note,
    actor: Actor,
    *,
    supersedes: int | None,
    contradicts: int | None,
    distilled_from: Sequence[int],
) -> SavedNote:
    """Save a prepared note, unless it is a duplicate, and retire the notes that it replaces in the same transaction."""
    if supersedes is not None and supersedes == contradicts:
        raise NoteError("A note is either out of date (supersedes) or wrong (contradicts). Choose one.")
    model, vector = _embed(repository.memory, note)
    warnings = repository.checkout.absence_warnings(note.anchors)

    with repository.writing() as transaction:
        outdated = None if supersedes is None else transaction.get(supersedes)
        wrong = None if contradicts is None else transaction.get(contradicts)
        if duplicate := _find_duplicate(transaction, note, ignored=(supersedes, contradicts)):
            outcome = SavedNote(duplicate, is_new=False, warnings=_duplicate_warnings(note, duplicate))
        else:
            outcome = SavedNote(note, is_new=True, warnings=warnings)
        saved = outcome.note
        saved.id = saved.id or transaction.items.next_number()
        if distilled_from:
            authorize(actor, "distill", saved)
            resolved, unresolved, errors = lessons.resolve_arcs(transaction.stored, list(distilled_from), saved.id)
            outcome.resolved_arcs = resolved
            outcome.unresolved_arcs = unresolved
            saved.errors = list(dict.fromkeys([*saved.errors, *errors]))
        if outdated:
            lifecycle.supersede(transaction, outdated, saved, actor)
            transaction.save(outdated)
        if wrong:
            # Asked first with the title, since a flag cannot name a note that was not saved.
            authorize(actor, "revoke", wrong, note.shown_title)
            lifecycle.refuse_second_successor(transaction, wrong, saved)
            lifecycle.revoke(wrong, f"contradicted by note #{saved.id}", actor, corrected_by=saved.id)
            transaction.save(wrong)
        outcome.retired = [each for each in (outdated, wrong) if each]
        if outcome.is_new:
            item = transaction.save(saved)
            if model and vector is not None:
                recall.put_vector(transaction.items, item, model.fingerprint, vector)
        elif distilled_from:
            transaction.save(saved)

    if outcome.is_new and not note.is_commit:
        # The note is safe by now, and must be acknowledged whatever becomes of this.
        with contextlib.suppress(VectrError), repository.reading() as transaction:
            memory = repository.memory
            visible = visible_to([note.session])
            ignored = {note.id, contradicts}
            outcome.related = _find_similar(memory, transaction, note, vector, ACTIVE & visible, ignored)[:3]
            outcome.revoked = _find_similar(memory, transaction, note, vector, REVOKED & visible, ignored)[:1]
    return outcome


def _embed(memory: Memory, note: Note) -> "tuple[recall.CalibratedModel | None, np.ndarray | None]":
    """The model and the note's vector. Both are None if the model is not at hand: the vector then comes later."""
    with contextlib.suppress(VectrError):
        if model := memory.loader():
            return model, model.embed_documents([note.as_item().searchable_text])[0]
    return None, None


def _find_duplicate(transaction: NoteTransaction, note: Note, ignored: Container[int | None]) -> Note | None:
    """An active note with the same text, which applies wherever the new one would."""
    for other in transaction.with_text(note.content):
        if other.shared and note.claims_a_person:  # The user's own word must not depend on the repository's file.
            continue
        if other.state == "active" and other.id not in ignored and _restriction(other) in (None, _restriction(note)):
            return other
    return None


def _restriction(note: Note) -> tuple[str, str] | None:
    """The one session or branch in which the note applies. None if it applies in all."""
    if note.scope == "session":
        return "session", note.session
    if note.scope == "branch":
        return "branch", note.branch
    return None


def _duplicate_warnings(note: Note, duplicate: Note) -> list[str]:
    """A warning if the new note asked for something that its duplicate does not have."""
    defaults = Note(scope=duplicate.scope if note.scope == "repo" else "workspace")
    differing = [
        name
        for name in _COMPARED_FIELDS
        if getattr(note, name) not in (getattr(duplicate, name), getattr(defaults, name))
    ]
    present = {anchor.name for anchor in duplicate.declared_anchors}
    if any(anchor.name not in present for anchor in note.declared_anchors):
        differing.append("anchors")
    if not differing:
        return []
    return [f"It keeps its own {', '.join(differing)}. To change that, save it again with supersedes={duplicate.id}."]


def _find_similar(
    memory: Memory,
    transaction: NoteTransaction,
    note: Note,
    vector: "np.ndarray | None",
    where: Filter,
    ignored: Container[int | None],
) -> list[SimilarNote]:
    """The notes that are lexically or semantically close to this one, closest first."""
    found: dict[int, SimilarNote] = {}
    terms = _terms(note)
    hits = memory.recall.search(transaction.items, recall.RecallQuery(note.content), where, _SIMILAR_CANDIDATES)
    for other in transaction.load(hit.id for hit in hits):
        other_terms = _terms(other)
        shared = len(terms & other_terms) / max(1, len(terms | other_terms))
        if shared >= _LEAST_SHARED_TERMS:
            found[other.id] = SimilarNote(other, shared)

    model = memory.loader.loaded
    if model and vector is not None:
        nearest = memory.recall.similar_items(transaction.items, model, vector, where, _SIMILAR_CANDIDATES)
        for item_id, similarity, cosine in nearest:
            if similarity >= _LEAST_SIMILARITY:
                for other in transaction.load([item_id]):
                    found[other.id] = SimilarNote(other, min(1, cosine))

    similar = [each for each in found.values() if each.note.id not in ignored]
    return sorted(similar, key=lambda each: -each.similarity)


def _terms(note: Note) -> set[str]:
    return set(analyze(note.content[:10_000]))


# A person's edits. New content makes a new note, so that what was once believed stays on record. A shared note is
# changed in place instead, since git keeps that record.


class EditConflictError(NoteError):
    status, code = 409, "edit_conflict"


class NoteEdit(NamedTuple):
    """An edit that has been checked, and is ready to be saved."""

    # The note as it was stored. None for a note that the person added.
    base: Note | None
    # The note as it is to be. If it is new, it has no id until it is saved.
    note: Note


def prepare_edit(checkout: Checkout, base: Note | None, edited: Note, allow_sensitive: bool) -> NoteEdit:
    """Check `edited`, which is `base` as a person changed it."""
    if base and edited.content == base.content:
        if edited != base:
            edited.validate()
            if not allow_sensitive:
                commands = [trigger.command for trigger in edited.triggers]
                secrets.refuse_secrets(edited.title, *edited.tags, *commands, override="--allow-sensitive")
            edited.record("edited", "human")
        return NoteEdit(base, edited)
    successor = replace(edited, id=0, provenance="human", history=[], anchors=_fresh_anchors(checkout, base, edited))
    prepare(checkout, successor, "human", allow_sensitive)
    if base and base.shared:
        shared = replace(base.shared, is_by_agent=False)
        rewritten = replace(edited, anchors=successor.anchors, shared=shared)
        rewritten.record("edited", "human")
        return NoteEdit(base, rewritten)
    return NoteEdit(base, successor)


def _fresh_anchors(checkout: Checkout, base: Note | None, edited: Note) -> list[Anchor]:
    """The anchors for new content, which is about the code as it is now.

    Stale anchors are fingerprinted again, and inherited ones to deleted code are dropped.
    """
    inspection = Inspection(checkout)
    anchors = []
    for anchor in edited.declared_anchors:
        status = inspection.status(anchor)
        is_inherited = base is not None and anchor in base.anchors
        is_dropped = is_inherited and status.change == "deleted" and edited.scope != "path-subtree"
        if not status.change:
            anchors.append(anchor)
        elif not is_dropped:
            anchors.append(checkout.fingerprint(Anchor(status.path, status.followed.symbol)))
    return anchors


def edit(repository: NoteRepository, note_id: int, changes: dict[str, object], allow_sensitive: bool) -> Note:
    """Change fields of one active note. Returns it as saved, or its successor if the content changed."""
    with repository.reading() as transaction:
        base = transaction.get(note_id)
    if base.state != "active":
        raise EditConflictError(f"Note #{note_id} is {base.state}, and only an active note can be edited.")
    prepared = prepare_edit(repository.checkout, base, replace(base, **changes), allow_sensitive)
    with repository.writing() as transaction:
        if transaction.get(note_id) != base:
            raise EditConflictError(f"Note #{note_id} was changed by someone else just now. Try again.")
        _save_edit(transaction, prepared)
    return prepared.note


def save_edits(
    repository: NoteRepository, version: object, edits: Iterable[NoteEdit], removed: Iterable[int], erased: list[int]
) -> None:
    """Save the edits, revoke the `removed` notes and erase the `erased`: all of it, or nothing."""
    with repository.writing() as transaction:
        if transaction.items.version != version:
            raise NoteError("The notes were changed by someone else while you were editing.")
        for each in edits:
            _save_edit(transaction, each)
        for note_id in removed:
            note = transaction.get(note_id)
            lifecycle.revoke(note, "removed in vectr memory edit", "human")
            transaction.save(note)
        transaction.erase(erased)


def _save_edit(transaction: NoteTransaction, prepared: NoteEdit) -> None:
    base, note = prepared
    if note != base:
        transaction.save(note)
    if base and base.id != note.id:
        outdated = transaction.get(base.id)
        lifecycle.supersede(transaction, outdated, note, "human")
        transaction.save(outdated)
