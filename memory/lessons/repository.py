"""Storing and finding episodes and arcs. Both are kept for a month at most."""

import time
from typing import Literal, NamedTuple

import msgspec

from ..clock import horizon
from ..store import EVERYTHING, Item, Scalar, Store, Transaction, created, has_label, label_is
from .arcs import Arc, arc_ending_with
from .episodes import Episode, Observed, episode_of

_EPISODES = "episodes"
_ARCS = "arcs"
_PENDING = has_label("pending")

# How far back a success looks for its failures.
_WINDOW_EPISODES = 20
_WINDOW_SECONDS = 600
_KEPT_EPISODES = 5_000
_KEPT_SECONDS = 30 * 86_400
_PRUNE_EVERY = 50


class LessonCounts(NamedTuple):
    episodes: int
    pending_arcs: int


class ResolvedArcs(NamedTuple):
    """The outcome of `resolve_arcs`."""

    resolved: list[int]
    # Those that were not pending.
    unresolved: list[int]
    # Of the errors that the resolved arcs repaired.
    signatures: list[str]


def record_episode(store: Store, observed: Observed) -> Episode:
    """Store a command or an edit, and the arc that it ends, if any."""
    episode = episode_of(observed)
    with store.writing(durable=False) as stored:
        episode.id = stored.collection(_EPISODES).next_number()
        if episode.tool == "bash" and episode.passed:
            _record_arc(stored, episode)
        _save_episode(stored, episode)
        if episode.id % _PRUNE_EVERY == 1:
            _prune(stored)
    return episode


def list_episodes(
    stored: Transaction,
    *,
    session_id: str | None = None,
    arc_id: int | None = None,
    since: float | None = None,
    until: float | None = None,
    limit: int = 100,
) -> list[Episode]:
    """The episodes that meet every condition given, newest first."""
    where = EVERYTHING
    if session_id is not None:
        where &= label_is("session", session_id)
    if arc_id is not None:
        where &= label_is("arc", arc_id)
    if since is not None:
        where &= created(">=", since)
    if until is not None:
        where &= created("<=", until)
    return [
        msgspec.convert(item.details, Episode) for item in stored.collection(_EPISODES).find(where, "newest", limit)
    ]


def find_arcs(stored: Transaction, status: Literal["pending", "resolved", "all"], limit: int) -> list[Arc]:
    """The arcs with a status, oldest first."""
    where = {"pending": _PENDING, "resolved": ~_PENDING, "all": EVERYTHING}[status]
    return [msgspec.convert(item.details, Arc) for item in stored.collection(_ARCS).find(where, "oldest", limit)]


def latest_arcs(stored: Transaction, limit: int) -> list[Arc]:
    """The latest arcs that have not expired, whatever their status, newest first."""
    is_kept = created(">=", time.time() - _KEPT_SECONDS)
    return [msgspec.convert(item.details, Arc) for item in stored.collection(_ARCS).find(is_kept, "newest", limit)]


def resolve_arcs(
    stored: Transaction, ids: list[int], note_id: int | None = None, reason: str | None = None
) -> ResolvedArcs:
    """Mark pending arcs as distilled into a note, or as dismissed for a reason."""
    result = ResolvedArcs([], [], [])
    for arc_id in dict.fromkeys(ids):
        item = stored.collection(_ARCS).get(str(arc_id))
        arc = msgspec.convert(item.details, Arc) if item else None
        if arc is None or arc.distilled_at:
            result.unresolved.append(arc_id)
            continue
        arc.distilled_at = time.time()
        arc.distilled_note_id = note_id
        arc.dismissed_reason = reason
        _save_arc(stored, arc)
        result.resolved.append(arc_id)
        result.signatures.extend(signature for failure in arc.failures for signature in failure.signatures)
    return result


def lesson_counts(stored: Transaction) -> LessonCounts:
    """How many episodes there are, and how many arcs are pending."""
    return LessonCounts(stored.collection(_EPISODES).count(), stored.collection(_ARCS).count(_PENDING))


def _record_arc(stored: Transaction, success: Episode) -> None:
    """If the success ends an arc, store that, and link its episodes to it."""
    recent = list_episodes(
        stored,
        session_id=success.session_id,
        since=success.ts - _WINDOW_SECONDS,
        until=max(success.ts, horizon()),
        limit=_WINDOW_EPISODES,
    )
    found = arc_ending_with(success, recent)
    if found is None:
        return
    arc, failures = found
    arc.id = stored.collection(_ARCS).next_number()
    _save_arc(stored, arc)
    success.arc_id = arc.id
    for failure in failures:
        failure.arc_id = arc.id
        _save_episode(stored, failure)


def _save_episode(stored: Transaction, episode: Episode) -> None:
    labels: dict[str, list[Scalar]] = {
        "session": [episode.session_id],
        "arc": [episode.arc_id] if episode.arc_id else [],
    }
    item = Item(str(episode.id), "", details=msgspec.to_builtins(episode), labels=labels, created=episode.ts)
    stored.collection(_EPISODES).put(item)


def _save_arc(stored: Transaction, arc: Arc) -> None:
    labels: dict[str, list[Scalar]] = {"pending": [] if arc.distilled_at else [1]}
    stored.collection(_ARCS).put(Item(str(arc.id), "", details=msgspec.to_builtins(arc), labels=labels, created=arc.ts))


def _prune(stored: Transaction) -> None:
    """Delete what has expired, and enough old episodes to stay under the limit until the next pruning."""
    expired = created("<", time.time() - _KEPT_SECONDS)
    episodes = stored.collection(_EPISODES)
    surplus = episodes.ids(order="newest", offset=_KEPT_EPISODES - _PRUNE_EVERY)
    episodes.delete([*episodes.ids(expired), *surplus])
    arcs = stored.collection(_ARCS)
    arcs.delete(arcs.ids(expired))
