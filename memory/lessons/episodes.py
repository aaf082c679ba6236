"""Keeping episodes, for a month at most."""

import time
from typing import TYPE_CHECKING

import msgspec

from ..clock import horizon
from ..store import EVERYTHING, Collection, Filter, Item, created, label_is
from .arcs import ARCS, save_arc
from .detection import WINDOW_CALLS, WINDOW_SECONDS, arc_ending_with
from .episode import EPISODES, Episode, Observed, episode_of

if TYPE_CHECKING:
    from ..store import Store

_KEPT_EPISODES = 5_000
_KEPT_SECONDS = 30 * 86_400
_PRUNE_EVERY = 50


def record_episode(store: "Store", observed: Observed) -> Episode:
    episode = episode_of(observed)
    with store.writing(durable=False) as stored:
        episodes = stored.collection(EPISODES)
        episode.id = episodes.next_number()
        if episode.tool == "bash" and episode.outcome == "success":
            recent = label_is("session", episode.session_id) & created(">=", episode.ts - WINDOW_SECONDS)
            recent &= created("<=", max(episode.ts, horizon()))
            if found := arc_ending_with(episode, find_episodes(episodes, recent, WINDOW_CALLS)):
                arc, failures = found
                episode.arc_id = save_arc(stored, arc)
                for failure in failures:
                    _put(episodes, msgspec.structs.replace(failure, arc_id=episode.arc_id))
        _put(episodes, episode)
        if episode.id % _PRUNE_EVERY == 1:
            expired = created("<", time.time() - _KEPT_SECONDS)
            episodes.delete(
                [*episodes.ids(expired), *episodes.ids(order="newest", offset=_KEPT_EPISODES - _PRUNE_EVERY)]
            )
            stored.collection(ARCS).delete(stored.collection(ARCS).ids(expired))
    return episode


def find_episodes(episodes: Collection, where: Filter = EVERYTHING, limit: int = 100) -> list[Episode]:
    """Newest first."""
    return [msgspec.convert(item.details, Episode) for item in episodes.find(where, "newest", limit)]


def _put(episodes: Collection, episode: Episode) -> None:
    labels = {"session": [episode.session_id], "arc": [episode.arc_id] if episode.arc_id else []}
    episodes.put(Item(str(episode.id), "", "", msgspec.to_builtins(episode), labels, episode.ts))  # pyright: ignore
