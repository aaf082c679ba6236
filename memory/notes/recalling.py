"""Choosing the notes that answer a recall."""

import heapq
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..clock import corrected_creation_time, horizon
from ..recall import vectors_owed
from ..store import Filter, created, has_label, label_is
from .note import KINDS, PRIORITIES, Note
from .notebook import Notebook
from .pages import ACTIVE, COMMIT, IN_VIEW, NOTES, Pages, of_class, seen_by

if TYPE_CHECKING:
    from ..recall import Query

Sorting = Literal["relevance", "recency", "priority", "chronological"]
_MOST_COMMITS = 3
_MOST_PINS = 5


@dataclass
class Asked:
    query: str = ""
    tags: list[str] = field(default_factory=list)
    priority: str | None = None
    kind: str | None = None
    sort_by: Sorting = "relevance"
    max_age_days: float | None = None
    min_similarity: float | None = None
    limit: int = 10
    sessions: tuple[str, ...] = ()


class Recalled(NamedTuple):
    # The pins, then the others.
    notes: list[Note]
    # Whether any note, pinned or not, is there because it was asked for.
    is_answered: bool
    left_out: int = 0
    # Meaning could not be used for some or all notes.
    is_by_words: bool = False


def recall(notebook: Notebook, asked: Asked) -> Recalled:
    query = notebook.memory.query(asked.query, NOTES) if asked.query else None
    with notebook.reading() as pages:
        where, left_out, is_by_words = _filter(asked), 0, False
        if query:
            found = _fitting(notebook, pages, query, where & ~COMMIT, asked, asked.limit)
            # Every commit leaves a note. They get only the room that real notes leave.
            if (room := asked.limit - len(found)) and pages.items.has("commit"):
                found += _fitting(
                    notebook, pages, query, where & COMMIT, asked, room if asked.tags else min(room, _MOST_COMMITS)
                )
            found = _sorted(pages, found, asked.sort_by)
            is_by_words = query.meaning is None or (
                not found and vectors_owed(pages.items.db, query.meaning.fingerprint, pages.items.id) > 0
            )
        else:
            found, total = _listed(pages, where if asked.tags else where & ~COMMIT, asked, asked.limit)
            if not asked.tags and (room := min(asked.limit - len(found), _MOST_COMMITS)):
                found += _listed(pages, where & COMMIT, asked, room)[0]
            left_out = max(0, total - asked.limit)
        pinned = has_label("pinned") & ACTIVE & seen_by(asked.sessions)
        pins = [] if asked.kind else pages.find(pinned, "newest", min(_MOST_PINS, max(1, asked.limit // 5)))
    others = [note for note in found if note not in pins]
    room = max(1, asked.limit - len(pins))
    return Recalled(pins + others[:room], bool(found), left_out + len(others[room:]), is_by_words)


def _filter(asked: Asked) -> Filter:
    where = IN_VIEW & seen_by(asked.sessions)
    if asked.kind or asked.priority:
        where &= of_class(asked.kind, asked.priority)
    if asked.tags:
        where &= label_is("tag", *(tag.casefold() for tag in asked.tags))
    if asked.max_age_days is not None:
        where &= created(">=", time.time() - asked.max_age_days * 86_400)
    return where


def _fitting(notebook: Notebook, pages: Pages, query: "Query", where: Filter, asked: Asked, limit: int) -> list[Note]:
    from ..recall import fitting

    hits = fitting(notebook.memory.recall.search(pages.items, query, where, limit), pages.items.tally("size"))
    floor = asked.min_similarity or 0
    return pages.load(hit.id for hit in hits if hit.near is None or hit.near.cosine >= floor)


def _believed_time(pages: Pages) -> Callable[[float], float]:
    """Maps a note's creation time to itself, unless it lies in the future."""
    corrected, latest = corrected_creation_time(pages.items.db, pages.items.id), horizon()
    return lambda created: corrected if corrected and created > latest else created


def _sorted(pages: Pages, notes: list[Note], sort_by: Sorting) -> list[Note]:
    if sort_by == "relevance":
        return notes
    believed = _believed_time(pages)
    by_age = sorted(notes, key=lambda note: (believed(note.created), note.id), reverse=sort_by != "chronological")
    return sorted(by_age, key=lambda note: PRIORITIES.index(note.priority)) if sort_by == "priority" else by_age


def _listed(pages: Pages, where: Filter, asked: Asked, limit: int) -> tuple[list[Note], int]:
    """The first notes in the order asked for, and how many there are."""
    if asked.sort_by in ("recency", "chronological"):
        return pages.find(where, "newest" if asked.sort_by == "recency" else "oldest", limit), pages.items.count(where)
    now, classes = time.time(), {f"{k}/{p}": (KINDS[k], PRIORITIES.index(p)) for k in KINDS for p in PRIORITIES}

    believed = _believed_time(pages)

    def standing(row: tuple[object, int, float]) -> tuple[float, float, int]:
        """A step of priority is worth one half-life."""
        rules, rank = classes[str(row[0])]
        half_lives = (now - believed(row[2])) / 86_400 / rules.half_life_days
        return rank + (half_lives if asked.sort_by == "relevance" else 0), -believed(row[2]), -row[1]

    rows = pages.items.labelled("class", where)
    return pages.load(row[1] for row in heapq.nsmallest(limit, rows, key=standing)), len(rows)
