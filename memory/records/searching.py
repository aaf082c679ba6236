"""Finding records, and groups of them that say the same."""

import math
import time
from typing import NamedTuple

import numpy as np

from ...pipeline.workspace import counted
from ..clock import corrected_creation_time, is_future
from ..recall import Query, Vectors
from ..store import Filter, Item
from .errors import ConfigError
from .records import Records
from .saving import NEAR_DUPLICATE

_HALF_LIFE_SECONDS = 90 * 86_400
_POOL = 50
_ROWS_AT_ONCE = 500


class Found(NamedTuple):
    record: Item
    # From 0, for an unrelated record, to 1.
    score: float


class Ordering(NamedTuple):
    min_score: float = 0
    recency_weight: float = 0
    # The weight of relevance against variety.
    mmr: float | None = None
    collapse_groups: bool = False


def search(records: Records, query: Query, where: Filter, limit: int, ordering: Ordering) -> list[Found]:
    recall = records.memory.recall
    is_reordered = ordering.recency_weight or ordering.mmr is not None or ordering.collapse_groups
    with records.reading() as items:
        hits = recall.search(items, query, where, max(_POOL, 5 * limit) if is_reordered else limit + 5)
        loaded = items.load(hit.id for hit in hits)
        vectors = recall.vectors(items, query.meaning) if query.meaning and ordering.mmr is not None else None
        corrected = corrected_creation_time(items.db, items.id)
    # It bends towards 1, so that the best hits keep their order.
    found = [Found(record, float(np.tanh(max(0, hit.score)))) for record, hit in zip(loaded, hits, strict=True)]
    found = [each for each in found if each.score >= ordering.min_score]
    found = [_with_recency(each, ordering.recency_weight, corrected) for each in found]
    found.sort(key=lambda each: (-round(each.score, 6), each.record.key))
    if ordering.collapse_groups:
        groups: dict[str, Found] = {}
        for each in found:
            groups.setdefault(str(each.record.details.get("_group_id") or each.record.key), each)
        found = list(groups.values())
    return _varied(found, vectors, ordering.mmr or 0, limit) if vectors else found[:limit]


def _with_recency(found: Found, weight: float, corrected: float | None) -> Found:
    created = corrected if corrected and is_future(found.record.created) else found.record.created
    recency = 0.5 ** (max(0, time.time() - created) / _HALF_LIFE_SECONDS)
    return Found(found.record, (1 - weight) * found.score + weight * recency)


def _varied(found: list[Found], vectors: Vectors, relevance_weight: float, limit: int) -> list[Found]:
    """Maximal marginal relevance."""
    places = [vectors.position(each.record.id) for each in found]
    rows = np.array([np.zeros_like(vectors.centre) if at is None else vectors.rows[at] for at in places])
    scores, nearest, chosen = np.array([each.score for each in found]), np.zeros(len(found)), list[int]()
    while len(chosen) < min(limit, len(found)):
        worth = relevance_weight * scores - (1 - relevance_weight) * nearest
        worth[chosen] = -np.inf
        chosen.append(int(worth.argmax()))
        nearest = np.maximum(nearest, rows @ rows[chosen[-1]])
    return [found[at] for at in chosen]


def similar_groups(records: Records, where: Filter, least_cosine: float | None) -> list[list[Item]]:
    """Each is led by its newest record, to which all the others are near."""
    if (meaning := records.memory.loader()) is None:
        raise ConfigError("comparing records needs the embedding model, which is not ready")
    records.memory.catch_up(records.stored_name, math.inf)
    if owed := records.vectors_owed():
        raise ConfigError(f"{counted(owed, 'record')} could not be given a vector; `vectr records doctor` says why")
    with records.reading() as items:
        vectors = records.memory.recall.vectors(items, meaning)
        ids = [each for each in items.ids(where, "newest") if vectors.position(each) is not None]
        places = [vectors.positions[each] for each in ids]
        rows, least = vectors.rows[places], NEAR_DUPLICATE * meaning.restating
        if least_cosine is not None:
            rows, least = rows * vectors.lengths[places, None] + vectors.centre, least_cosine
        is_free, groups = np.ones(len(ids), bool), []
        for start in range(0, len(ids), _ROWS_AT_ONCE):
            for leader, is_near in enumerate(rows[start : start + _ROWS_AT_ONCE] @ rows.T >= least, start):
                if is_free[leader] and len(members := np.flatnonzero(is_near & is_free)) > 1:
                    is_free[members] = False
                    groups.append(items.load(ids[at] for at in members))
    return groups
