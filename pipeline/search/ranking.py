"""From signals to an order."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from ..workspace import is_example, is_test
from .candidates import Candidate
from .query import Query
from .weights import VECTOR_SIGNALS

_UNASKED_TESTS = 0.4
_NEXT_IN_FILE = 0.6


@dataclass(slots=True)
class Ranked:
    """The score is the sum of the shares times every factor, so it cannot disagree with its explanation."""

    candidate: Candidate
    shares: dict[str, float]
    factors: dict[str, float]

    @property
    def score(self) -> float:
        return sum(self.shares.values()) * math.prod(self.factors.values())


def rank(candidates: list[Candidate], query: Query, weights: Mapping[str, float]) -> list[Ranked]:
    """Best first, with scores from 0 to 1."""
    total = sum(weights.values())
    scaled = {name: weight / total for name, weight in weights.items() if weight}
    ranked = [
        Ranked(each, {name: scaled[name] * value for name, value in each.signals.items() if name in scaled}, {})
        for each in candidates
    ]
    _stand_in_for_vectors(ranked, sum(scaled.get(name, 0) for name in VECTOR_SIGNALS))
    for each in ranked:
        if (factor := path_factor(each.candidate.file.path, query.asks_for_tests, query.asks_for_examples)) != 1:
            each.factors["test_or_example"] = factor

    ranked = _in_order(ranked)
    earlier_in_file: Counter[int] = Counter()
    for each in ranked:
        file = each.candidate.file.id
        if earlier := earlier_in_file[file]:
            each.factors["repeat_in_file"] = _NEXT_IN_FILE**earlier
        earlier_in_file[file] += 1
    return _in_order(ranked)


def _stand_in_for_vectors(ranked: list[Ranked], weight: float) -> None:
    """A zero for a chunk that has no vector yet would bury it under every chunk that has one."""
    waiting = [each for each in ranked if each.candidate.cosine is None]
    if not weight or not waiting:
        return
    best = max(sum(share for name, share in each.shares.items() if name not in VECTOR_SIGNALS) for each in ranked)
    for each in waiting:
        each.shares["no_vector"] = weight * sum(each.shares.values()) / (best or 1)


@lru_cache(maxsize=50_000)
def path_factor(path: str, asks_for_tests: bool, asks_for_examples: bool) -> float:
    unasked = (is_test(path) and not asks_for_tests) or (is_example(path) and not asks_for_examples)
    return _UNASKED_TESTS if unasked else 1


def _in_order(ranked: list[Ranked]) -> list[Ranked]:
    scored = [(score, each) for each in ranked if (score := each.score) > 0]
    scored.sort(key=lambda pair: (-pair[0], pair[1].candidate.file.path, pair[1].candidate.chunk.first))
    return [each for _, each in scored]
