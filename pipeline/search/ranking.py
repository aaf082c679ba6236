"""From signals to an order."""

from collections import Counter
from functools import lru_cache

from ..workspace.roles import is_example, is_test
from .candidates import Candidate
from .published import Published
from .query import Query
from .weights import LITERAL_WEIGHT, MEANING_WEIGHT, TOTAL_WEIGHT, WORD_WEIGHTS

_UNASKED_TESTS = 0.4
_NEXT_IN_FILE = 0.6
_CHECKED_FOR_LITERAL = 20


def rank(candidates: list[Candidate], query: Query, published: Published) -> list[Candidate]:
    """Best first, with scores from 0 to 1."""
    for candidate in candidates:
        candidate.score = sum([WORD_WEIGHTS.get(name, 0) * value for name, value in candidate.signals.items()])
    _reward_literal(candidates, query, published)
    best_by_words = max((candidate.score for candidate in candidates), default=0) or 1
    for candidate in candidates:
        # A zero for a chunk that has no vector yet would bury it under every chunk that has one.
        meaning = candidate.signals.get("meaning", candidate.score / best_by_words)
        candidate.score = (candidate.score + MEANING_WEIGHT * meaning) / TOTAL_WEIGHT
        candidate.score *= _path_factor(candidate.file.path, query.asks_for_tests, query.asks_for_examples)

    earlier_in_file: Counter[int] = Counter()
    for candidate in _in_order(candidates):
        candidate.score *= _NEXT_IN_FILE ** earlier_in_file[candidate.file.id]
        earlier_in_file[candidate.file.id] += 1
    return _in_order([candidate for candidate in candidates if candidate.score > 0])


def _reward_literal(candidates: list[Candidate], query: Query, published: Published) -> None:
    if query.literal is None:
        return
    by_words = sorted(candidates, key=lambda candidate: -candidate.signals.get("words", 0))
    for candidate in by_words[:_CHECKED_FOR_LITERAL] if query.terms else candidates:
        if published.holds(candidate.file.id, candidate.chunk, query.literal):
            candidate.signals["literal"] = 1
            candidate.score += LITERAL_WEIGHT


@lru_cache(maxsize=50_000)
def _path_factor(path: str, asks_for_tests: bool, asks_for_examples: bool) -> float:
    unasked = (is_test(path) and not asks_for_tests) or (is_example(path) and not asks_for_examples)
    return _UNASKED_TESTS if unasked else 1


def _in_order(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda each: (-each.score, each.file.path, each.chunk.first))
