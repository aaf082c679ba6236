"""Choosing notes to show: for a recall, for a person who browses them, and for resume and status."""

import heapq
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .. import recall
from ..anchors import CodeLocation, Inspection, LocationMatcher
from ..clock import corrected_creation_time, horizon
from ..store import EVERYTHING, Filter, Scalar, created, has_label, label_is, with_ids
from .model import KINDS, PRIORITIES, Kind, Note, Provenance, State
from .repository import (
    ACTIVE,
    COMMIT,
    DONE,
    FLAGGED,
    NOTES,
    PINNED,
    PRIVATE,
    RECALLABLE,
    SHARED,
    NoteRepository,
    NoteTransaction,
    of_class,
    visible_to,
)

SortOrder = Literal["relevance", "recency", "priority", "chronological"]

_DAY_SECONDS = 86_400
# Every commit leaves a note. Unless tags are asked for, these get at most this much of the room that real notes leave.
_MOST_COMMITS = 3
_MOST_PINS = 5
_BROWSE_BATCH = 500
_CONSIDERED_TASKS = 50
_MOST_FLAGS = 10
_MOST_PLACES = 40


@dataclass
class NoteQuery:
    """What a recall asks for. With no `query`, the notes that pass the filters are listed."""

    query: str = ""
    # Any of them.
    tags: list[str] = field(default_factory=list)
    priority: str | None = None
    kind: str | None = None
    sort_by: SortOrder = "relevance"
    max_age_days: float | None = None
    stale: bool = False
    # A least cosine.
    min_similarity: float | None = None
    limit: int = 10
    # The caller's sessions, whose own notes it may see.
    sessions: tuple[str, ...] = ()


class RecalledNotes(NamedTuple):
    """The answer to a NoteQuery."""

    # The pinned notes, then the others.
    notes: list[Note]
    # Whether any note, pinned or not, is there because it matches the query.
    is_answered: bool
    left_out: int = 0
    # Whether some or all notes had no vector to compare.
    is_lexical_only: bool = False


def recall_notes(repository: NoteRepository, asked: NoteQuery) -> RecalledNotes:
    """Search or list the notes, and put the latest pinned ones first."""
    query = repository.memory.query(asked.query, NOTES) if asked.query else None
    left_out = 0
    is_lexical_only = False
    with repository.reading() as transaction:
        where = _recall_filter(asked)
        if asked.stale:
            inspection = Inspection(repository.checkout)
            candidates = repository.triggerable(transaction)
            where &= with_ids([item_id for item_id, note in candidates if inspection.stale(note.anchors)])
        if query:
            found = _search(repository.memory.recall, transaction, query, where, asked)
            is_lexical_only = query.model is None or (not found and _lacks_vectors(transaction, query.model))
        else:
            found, left_out = _list(transaction, where, asked)
        pins = []
        if not (asked.kind or asked.stale):
            most_pins = min(_MOST_PINS, max(1, asked.limit // 5))
            pinned = PINNED & ACTIVE & visible_to(asked.sessions)
            # A repository's pins take only the places that the user's own leave.
            pins = transaction.find(pinned & PRIVATE, "newest", most_pins)
            pins += transaction.find(pinned & SHARED, "newest", most_pins - len(pins))
    others = [note for note in found if note not in pins]
    room = max(1, asked.limit - len(pins))
    return RecalledNotes(
        notes=pins + others[:room],
        is_answered=bool(found),
        left_out=left_out + len(others[room:]),
        is_lexical_only=is_lexical_only,
    )


def _recall_filter(asked: NoteQuery) -> Filter:
    where = RECALLABLE & visible_to(asked.sessions)
    if asked.kind or asked.priority:
        where &= of_class(asked.kind, asked.priority)
    if asked.tags:
        where &= label_is("tag", *(tag.casefold() for tag in asked.tags))
    if asked.max_age_days is not None:
        where &= created(">=", time.time() - asked.max_age_days * _DAY_SECONDS)
    return where


def _search(
    engine: "recall.Recall", transaction: NoteTransaction, query: "recall.RecallQuery", where: Filter, asked: NoteQuery
) -> list[Note]:
    """The notes that are relevant to the query, in the order asked for."""
    items = transaction.items
    least_cosine = asked.min_similarity or 0

    def best(where: Filter, limit: int) -> list[Note]:
        hits = engine.relevant(engine.search(items, query, where, limit), items.count())
        return transaction.load(hit.id for hit in hits if hit.semantic is None or hit.semantic.cosine >= least_cosine)

    found = best(where & ~COMMIT, asked.limit)
    room = asked.limit - len(found)
    if room and items.has("commit"):
        found += best(where & COMMIT, room if asked.tags else min(room, _MOST_COMMITS))
    if asked.sort_by == "relevance":
        return found

    corrected = _time_correction(transaction)
    found.sort(key=lambda note: (corrected(note.created), note.id), reverse=asked.sort_by != "chronological")
    if asked.sort_by == "priority":
        found.sort(key=lambda note: PRIORITIES.index(note.priority))
    return found


def _lacks_vectors(transaction: NoteTransaction, model: "recall.CalibratedModel") -> bool:
    return recall.count_pending_vectors(transaction.items.db, model.fingerprint, transaction.items.id) > 0


def _list(transaction: NoteTransaction, where: Filter, asked: NoteQuery) -> tuple[list[Note], int]:
    """The first notes that pass the filters, and how many more there are."""
    if asked.tags:
        found, total = _first_in_order(transaction, where, asked.sort_by, asked.limit)
    else:
        # Done tasks get only the room that other notes leave, unless the order is one of time.
        is_by_time = asked.sort_by in ("recency", "chronological")
        found, total = [], 0
        for part in [EVERYTHING] if is_by_time else [~DONE, DONE]:
            notes, count = _first_in_order(transaction, where & part & ~COMMIT, asked.sort_by, asked.limit - len(found))
            found += notes
            total += count
        if room := min(asked.limit - len(found), _MOST_COMMITS):
            commits, _ = _first_in_order(transaction, where & COMMIT, asked.sort_by, room)
            found += commits
    return found, max(0, total - asked.limit)


def _first_in_order(
    transaction: NoteTransaction, where: Filter, sort_by: SortOrder, limit: int
) -> tuple[list[Note], int]:
    """The first notes in this order, and how many pass the filter. Only those that are returned are loaded."""
    if sort_by in ("recency", "chronological"):
        order = "newest" if sort_by == "recency" else "oldest"
        return transaction.find(where, order, limit), transaction.items.count(where)

    now = time.time()
    corrected = _time_correction(transaction)
    classes: dict[Scalar, tuple[int, float]] = {
        f"{kind}/{priority}": (rank, rules.half_life_days)
        for kind, rules in KINDS.items()
        for rank, priority in enumerate(PRIORITIES)
    }

    def sort_key(row: tuple[Scalar, int, float]) -> tuple[float, float, int]:
        note_class, item_id, stored_time = row
        rank, half_life_days = classes[note_class]
        creation_time = corrected(stored_time)
        # By relevance, one half-life of age costs as much as one step of priority.
        decay = (now - creation_time) / _DAY_SECONDS / half_life_days if sort_by == "relevance" else 0
        return rank + decay, -creation_time, -item_id

    rows = transaction.items.labelled("class", where)
    first = heapq.nsmallest(limit, rows, key=sort_key)
    return transaction.load(item_id for _, item_id, _ in first), len(rows)


def _time_correction(transaction: NoteTransaction) -> Callable[[float], float]:
    """A function that gives a note's creation time unchanged, unless it lies in the future."""
    corrected = corrected_creation_time(transaction.items.db, transaction.items.id)
    latest = horizon()
    return lambda stored_time: corrected if corrected and stored_time > latest else stored_time


@dataclass
class BrowseFilter:
    """Which notes a person wants to see. Unlike a recall, it covers every session and state, and does not rank."""

    # Words that must all be in the note, its tags or its anchors.
    text: str = ""
    kind: Kind | None = None
    state: State | Literal["all"] = "active"
    provenance: Provenance | None = None
    tag: str = ""
    pinned: bool = False
    stale: bool = False


def browse(
    transaction: NoteTransaction, wanted: BrowseFilter, inspection: Inspection, limit: int, offset: int
) -> tuple[list[Note], int]:
    """A page of notes, newest first, and how many pass the filter."""
    words = wanted.text.casefold().split()

    def passes(note: Note) -> bool:
        if wanted.provenance not in (None, note.provenance):
            return False
        text = " ".join([note.title, note.content, *note.tags, *(anchor.name for anchor in note.anchors)]).casefold()
        if not all(word in text for word in words):
            return False
        return not wanted.stale or (note.state == "active" and bool(inspection.stale(note.anchors)))

    item_ids = transaction.items.ids(_browse_filter(wanted), "newest")
    if words or wanted.provenance or wanted.stale:  # No label tells these, so each note is loaded.
        passing = []
        for start in range(0, len(item_ids), _BROWSE_BATCH):
            items = transaction.items.load(item_ids[start : start + _BROWSE_BATCH])
            passing += [item.id for item in items if passes(Note.of(item))]
        item_ids = passing
    return transaction.load(item_ids[offset : offset + limit]), len(item_ids)


def _browse_filter(wanted: BrowseFilter) -> Filter:
    if wanted.state == "all":
        where = EVERYTHING
    elif wanted.state == "active":
        where = ACTIVE
    else:
        where = label_is("state", wanted.state)
    if wanted.kind:
        where &= of_class(wanted.kind)
    for tag in filter(None, wanted.tag.split(",")):
        where &= label_is("tag", tag.strip().casefold())
    if wanted.pinned:
        where &= PINNED
    return where


def anchored_to(notes: Iterable[Note], places: Iterable[CodeLocation], inspection: Inspection) -> list[Note]:
    """Those of the notes that are anchored to any of these places in the code, ordered by the first such place."""
    ordered = sorted(notes, key=lambda note: note.delivery_order)
    anchors = [(note, anchor) for note in ordered for anchor in note.declared_anchors]
    if not anchors:
        return []
    found: dict[int, Note] = {}
    for place in list(dict.fromkeys(places))[:_MOST_PLACES]:
        matcher = LocationMatcher(inspection, place)
        for note, anchor in anchors:
            if note.id not in found and matcher.matches(anchor):
                found[note.id] = note
    return list(found.values())


def open_task(transaction: NoteTransaction, branch: str, sessions: Sequence[str]) -> Note | None:
    """The latest active task that applies on this branch, or else the latest of all."""
    tasks = transaction.find(of_class("task") & ACTIVE & visible_to(sessions), "newest", _CONSIDERED_TASKS)
    for task in tasks:
        if task.scope != "branch" or task.branch == branch:
            return task
    return tasks[0] if tasks else None


def open_tasks(transaction: NoteTransaction, branch: str, sessions: Sequence[str]) -> list[Note]:
    """The active tasks that apply on this branch: by priority, and then newest first."""
    tasks = transaction.find(of_class("task") & ACTIVE & visible_to(sessions))
    here = [task for task in tasks if task.scope != "branch" or task.branch == branch]
    return sorted(here, key=lambda task: task.delivery_order)


def open_gotchas(transaction: NoteTransaction, sessions: Sequence[str], limit: int) -> list[Note]:
    """The first active gotchas: by priority, and then newest first."""
    visible = ACTIVE & visible_to(sessions)
    gotchas = []
    for priority in PRIORITIES:
        gotchas += transaction.find(of_class("gotcha", priority) & visible, "newest", limit)
    return gotchas[:limit]


class NoteCounts(NamedTuple):
    """What status reports of the notes."""

    # Without superseded and expired ones.
    notes: int
    stale_tasks: int
    # Note ids.
    oldest_stale_task: int | None
    flagged: list[int]


def count_notes(transaction: NoteTransaction, stale_task_days: float) -> NoteCounts:
    """Count the notes. An active task is stale once it is `stale_task_days` old."""
    items = transaction.items
    is_old = created("<", time.time() - stale_task_days * _DAY_SECONDS)
    stale_tasks = items.ids(of_class("task") & ACTIVE & is_old, "oldest")
    oldest = transaction.load(stale_tasks[:1])
    return NoteCounts(
        # Subtracting is quicker, since only the retired notes have a label to look up.
        notes=items.count() - items.count(has_label("state") & ~RECALLABLE),
        stale_tasks=len(stale_tasks),
        oldest_stale_task=oldest[0].id if oldest else None,
        flagged=[note.id for note in transaction.find(FLAGGED, limit=_MOST_FLAGS)],
    )
