"""Arcs: each waits until a note is distilled from it, or it is dismissed."""

import time
from typing import Literal

import msgspec

from ..store import EVERYTHING, Item, Transaction, has_label
from .episode import EPISODES

ARCS = "arcs"
_PENDING = has_label("pending")


class Failure(msgspec.Struct):
    episode_id: int
    verb: str
    outcome: str
    markers_matched: list[str]
    cmd_raw: str
    errors: list[str]
    signatures: list[str]


class Success(msgspec.Struct):
    episode_id: int
    verb: str
    cmd_raw: str


class Mend(msgspec.Struct, omit_defaults=True):
    """An edit or a command between the last failure and the success."""

    file: str = ""
    old_text: str = ""
    new_text: str = ""
    command: str = ""


class Arc(msgspec.Struct, kw_only=True):
    """This is the stored form: add fields, and change none."""

    id: int = 0
    ts: float
    cwd: str
    confidence: str = "normal"
    mutation_diff: dict[str, list]
    failures: list[Failure]
    success: Success
    mends: list[Mend]
    distilled_at: float | None = None
    distilled_note_id: int | None = None
    dismissed_reason: str | None = None


def save_arc(stored: Transaction, arc: Arc) -> int:
    arcs = stored.collection(ARCS)
    arc.id = arc.id or arcs.next_number()
    arcs.put(Item(str(arc.id), "", "", msgspec.to_builtins(arc), {"pending": [1] * (not arc.distilled_at)}, arc.ts))
    return arc.id


def find_arcs(stored: Transaction, status: Literal["pending", "resolved", "all"], limit: int) -> list[Arc]:
    """Oldest first."""
    where = {"pending": _PENDING, "resolved": ~_PENDING, "all": EVERYTHING}[status]
    return [msgspec.convert(item.details, Arc) for item in stored.collection(ARCS).find(where, "oldest", limit)]


def resolve_arcs(
    stored: Transaction, ids: list[int], note_id: int | None = None, reason: str | None = None
) -> tuple[list[int], list[int], list[str]]:
    """Those that were pending, the others, and the signatures of the errors that the first ones mended."""
    resolved, signatures = [], []
    for arc_id in dict.fromkeys(ids):
        item = stored.collection(ARCS).get(str(arc_id))
        if item and not (arc := msgspec.convert(item.details, Arc)).distilled_at:
            arc.distilled_at, arc.distilled_note_id, arc.dismissed_reason = time.time(), note_id, reason
            resolved.append(save_arc(stored, arc))
            signatures += [each for failure in arc.failures for each in failure.signatures]
    return resolved, [each for each in dict.fromkeys(ids) if each not in resolved], signatures


def lesson_counts(stored: Transaction) -> tuple[int, int]:
    """Episodes, and pending arcs."""
    return stored.collection(EPISODES).count(), stored.collection(ARCS).count(_PENDING)
