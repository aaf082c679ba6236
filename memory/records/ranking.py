"""Ranking records for a query: by relevance, and on request by recency and variety too."""

import math
import time
from typing import TYPE_CHECKING, NamedTuple

from ..clock import corrected_creation_time, is_future
from ..store import Collection, Filter, Item

if TYPE_CHECKING:
    from ..recall import Recall, RecallQuery, Vectors

_HALF_LIFE_SECONDS = 90 * 86_400
# The fewest candidates to reorder, where more than relevance counts.
_MIN_POOL = 50


class RankingOptions(NamedTuple):
    """What counts besides relevance."""

    min_score: float = 0
    # The share of the score that newness gets.
    recency_weight: float = 0
    # For maximal marginal relevance: the weight of relevance against variety.
    mmr: float | None = None
    # Keep only the best chunk of each text that was saved in chunks.
    collapse_groups: bool = False


class ScoredItem(NamedTuple):
    """A record's item, with its score for a query."""

    item: Item
    # From 0, for an unrelated record, to 1.
    score: float


def rank_records(
    recall: "Recall", items: Collection, query: "RecallQuery", where: Filter, limit: int, options: RankingOptions
) -> list[ScoredItem]:
    """The best records for a query, best first."""
    is_reordered = options.recency_weight or options.mmr is not None or options.collapse_groups
    hits = recall.search(items, query, where, max(_MIN_POOL, 5 * limit) if is_reordered else limit + 5)
    corrected_time = corrected_creation_time(items.db, items.id)

    ranked = []
    for item, hit in zip(items.load(hit.id for hit in hits), hits, strict=True):
        # The score bends towards 1 and is not cut there, so that the best hits keep their order.
        relevance = math.tanh(max(0, hit.score))
        if relevance >= options.min_score:
            weight = options.recency_weight
            ranked.append(ScoredItem(item, (1 - weight) * relevance + weight * _recency(item, corrected_time)))
    ranked.sort(key=lambda each: (-round(each.score, 6), each.item.key))

    if options.collapse_groups:
        ranked = _best_of_each_group(ranked)
    if options.mmr is not None and query.model:
        return _diversify(ranked, recall.vectors(items, query.model), options.mmr, limit)
    return ranked[:limit]


def _recency(item: Item, corrected_time: float | None) -> float:
    """1 for a new record, and half as much with each half-life. `corrected_time` stands in for a future date."""
    created = corrected_time if corrected_time and is_future(item.created) else item.created
    return 0.5 ** (max(0, time.time() - created) / _HALF_LIFE_SECONDS)


def _best_of_each_group(ranked: list[ScoredItem]) -> list[ScoredItem]:
    best: dict[str, ScoredItem] = {}
    for each in ranked:
        best.setdefault(str(each.item.details.get("_group_id") or each.item.key), each)
    return list(best.values())


def _diversify(ranked: list[ScoredItem], vectors: "Vectors", relevance_weight: float, limit: int) -> list[ScoredItem]:
    """Choose by maximal marginal relevance. A record with no vector counts as unlike any other."""
    import numpy as np  # Commands start without it.

    positions = [vectors.position(each.item.id) for each in ranked]
    rows = np.array([np.zeros_like(vectors.centre) if at is None else vectors.rows[at] for at in positions])
    scores = np.array([each.score for each in ranked])
    similarity_to_chosen = np.zeros(len(ranked))
    chosen: list[int] = []
    while len(chosen) < min(limit, len(ranked)):
        marginal = relevance_weight * scores - (1 - relevance_weight) * similarity_to_chosen
        marginal[chosen] = -np.inf
        chosen.append(int(marginal.argmax()))
        similarity_to_chosen = np.maximum(similarity_to_chosen, rows @ rows[chosen[-1]])
    return [ranked[at] for at in chosen]
