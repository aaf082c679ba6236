"""From signals to an order, and how confident we are that the best of it answers the query."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from ..index import TextCache, View, files_with_all
from ..languages import is_example, is_test
from ..parsing import terms_of
from .grep import files_containing
from .query import SearchQuery
from .retrieval import Retrieved
from .scope import SearchScope
from .signals import Candidate
from .weights import LEXICAL_CALIBRATION, MODEL_CALIBRATIONS, SEMANTIC_SIGNALS

LOW_CONFIDENCE = 0.5

# Factors: for a test or an example that the query does not ask for, and for each better chunk of the same file.
_UNASKED_TEST_FACTOR = 0.4
_REPEAT_FACTOR = 0.6

_JUDGED_HITS = 5
_SCANNED_FILES_PER_SHARD = 50
_SCAN_SECONDS = 0.2


@dataclass(slots=True)
class Ranked:
    """A scored candidate. The score is the sum of the shares times every factor, so they explain it exactly."""

    candidate: Candidate
    # Each signal's value times its weight.
    shares: dict[str, float]
    factors: dict[str, float]

    @property
    def score(self) -> float:
        return sum(self.shares.values()) * math.prod(self.factors.values())


def rank(candidates: list[Candidate], query: SearchQuery, weights: Mapping[str, float]) -> list[Ranked]:
    """Order the candidates, best first, with scores from 0 to 1. Those that score 0 are left out."""
    total = sum(weights.values())
    normalized = {name: weight / total for name, weight in weights.items() if weight}
    ranked = []
    for candidate in candidates:
        shares = {name: normalized[name] * value for name, value in candidate.signals.items() if name in normalized}
        ranked.append(Ranked(candidate, shares, factors={}))
    _stand_in_for_vectors(ranked, sum(normalized.get(name, 0) for name in SEMANTIC_SIGNALS))
    for each in ranked:
        factor = path_factor(each.candidate.file.path, query.asks_for_tests, query.asks_for_examples)
        if factor != 1:
            each.factors["test_or_example"] = factor

    ranked = _in_order(ranked)
    earlier_in_file: Counter[int] = Counter()
    for each in ranked:
        file = each.candidate.file.id
        if earlier := earlier_in_file[file]:
            each.factors["repeat_in_file"] = _REPEAT_FACTOR**earlier
        earlier_in_file[file] += 1
    return _in_order(ranked)


def _stand_in_for_vectors(ranked: list[Ranked], semantic_weight: float) -> None:
    """Give a chunk that has no vector yet a share in proportion to its others. A zero would bury it."""
    waiting = [each for each in ranked if each.candidate.cosine is None]
    if not semantic_weight or not waiting:
        return
    best = max(sum(share for name, share in each.shares.items() if name not in SEMANTIC_SIGNALS) for each in ranked)
    for each in waiting:
        each.shares["no_vector"] = semantic_weight * sum(each.shares.values()) / (best or 1)


@lru_cache(maxsize=50_000)
def path_factor(path: str, asks_for_tests: bool, asks_for_examples: bool) -> float:
    """The penalty for a test or an example that the query does not ask for. 1 for any other file."""
    is_unasked = (is_test(path) and not asks_for_tests) or (is_example(path) and not asks_for_examples)
    return _UNASKED_TEST_FACTOR if is_unasked else 1


def _in_order(ranked: list[Ranked]) -> list[Ranked]:
    """By score, then by path and line."""
    scored = [(each.score, each) for each in ranked]
    scored.sort(key=lambda pair: (-pair[0], pair[1].candidate.file.path, pair[1].candidate.chunk.first))
    return [each for score, each in scored if score > 0]


@dataclass(frozen=True)
class Confidence:
    """Whether anything really answers a query. Scores cannot say: each signal is scaled to the query's own best hit."""

    view: View
    texts: TextCache
    query: SearchQuery
    scope: SearchScope
    retrieved: Retrieved
    ranked: list[Ranked]
    candidates: list[Candidate]

    def estimate(self) -> float:
        """The probability that it does."""
        evidence = self.evidence()
        estimate = lexical = likelihood(LEXICAL_CALIBRATION, evidence)
        vectors = self.view.vectors
        if vectors and "cosine" in evidence and vectors.model_name in MODEL_CALIBRATIONS:
            estimate = likelihood(MODEL_CALIBRATIONS[vectors.model_name], evidence)
        if any(each.candidate.cosine is None for each in self.ranked[:_JUDGED_HITS]):
            estimate = max(estimate, lexical)  # The best cosine may belong to a chunk that has no vector yet.
        if estimate < LOW_CONFIDENCE and self.has_exact_match():
            return 1
        return estimate

    def evidence(self) -> dict[str, float]:
        """Measures that mean the same for every query. A term counts by its IDF."""
        idf = self.retrieved.idf
        total = sum(idf.values()) or 1
        coverage = 0.0
        for each in self.ranked[:_JUDGED_HITS]:
            file, chunk = each.candidate.file, each.candidate.chunk
            text = f"{file.path} {chunk.symbol} {self.texts.text(file.id, chunk.first, chunk.last)}"
            covered = idf.keys() & terms_of(text).split()
            coverage = max(coverage, sum(idf[term] for term in covered) / total)
        evidence = {
            "bias": 1,
            "coverage": coverage,
            "absent": sum(idf[term] for term in self.retrieved.absent_terms) / total,
            # A long query is seldom covered whole, even by its right answer.
            "length": math.log(max(1, min(len(idf), 10))),
        }
        if self.retrieved.cosines:
            evidence["cosine"] = max(self.retrieved.cosines.values())
        return evidence

    def has_exact_match(self) -> bool:
        """Whether a name in the query is defined, or its text occurs as typed."""
        if any("defines" in each.signals or "literal" in each.signals for each in self.candidates):
            return True
        if not self.query.terms:
            return False
        # Its first and last words may be parts of longer ones, but any between them are indexed as they are.
        inner_words = " ".join(self.query.text.split()[1:-1])
        terms = terms_of(inner_words).split() or self.query.terms
        files = files_with_all(self.view.file_shards, set(terms), _SCANNED_FILES_PER_SHARD, self.scope.files)
        scope = SearchScope(self.scope.language, frozenset(files))
        return any(files_containing(self.view, self.query.text, scope, _SCAN_SECONDS))


def likelihood(calibration: Mapping[str, float], evidence: Mapping[str, float]) -> float:
    """A logistic model's probability."""
    return 1 / (1 + math.exp(-sum(weight * evidence[name] for name, weight in calibration.items())))
