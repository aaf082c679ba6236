"""From signals to an order, and how confident we are that the best of it answers the query."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from ..index import TextCache, View
from ..languages import Role
from ..parsing import terms_of
from .grep import files_containing
from .leads import Leads
from .query import SearchQuery
from .retrieval import Retrieved
from .scope import SearchScope
from .signals import Candidate
from .weights import LEXICAL_CALIBRATION, MODEL_CALIBRATIONS, SEMANTIC_SIGNALS

LOW_CONFIDENCE = 0.5

# Factors: for a file that is not what the query asks for, and for each better chunk of the same file.
_UNASKED_FACTOR = 0.4
_COPIED_FACTOR = 0.6
_REPEAT_FACTOR = 0.5
# A fix often changes several functions of one file.
_REPORT_REPEAT_FACTOR = 0.98
# `file_support` is 1 where a file has as good as this many chunks like its best.
_FULL_SUPPORT = 12
# The places that a bare trace or message points at score above this, each a step less than the one before it.
_BELOW_LEADS = 0.5
_NEXT_LEAD = 0.9
# A template that explains less of a message yields to source that holds the message as typed.
_CONVINCING_SHARE = 0.5
# A long text of which one template explains this much is a message, and no report.
_SHARE_OF_A_LONG_MESSAGE = 0.3

_JUDGED_HITS = 5
_SCAN_SECONDS = 0.2


@dataclass(slots=True)
class Ranked:
    """A scored candidate. The score is the sum of the shares times every factor, so they explain it exactly."""

    candidate: Candidate
    # Each signal's value times its weight.
    shares: dict[str, float]
    factors: dict[str, float]
    # It comes first because the query points straight at it.
    is_lead: bool = False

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
        ranked.append(Ranked(candidate, shares, role_factors(candidate, query)))
    _stand_in_for_vectors(ranked, sum(normalized.get(name, 0) for name in SEMANTIC_SIGNALS))
    if "file_support" in normalized:
        _add_file_support(ranked, normalized["file_support"], total)

    repeat_factor = _REPORT_REPEAT_FACTOR if query.report else _REPEAT_FACTOR
    earlier_in_file: dict[int, int] = defaultdict(int)
    # Each sorts by its score, then by path and line. No two have the same id, so the last field is never compared.
    scored = sorted(
        (-each.score, each.candidate.file.path, each.candidate.chunk.first, each.candidate.id, each) for each in ranked
    )
    for position, (negated_score, path, line, chunk_id, each) in enumerate(scored):
        file = each.candidate.file.id
        if earlier := earlier_in_file[file]:
            factor = each.factors["repeat_in_file"] = repeat_factor**earlier
            scored[position] = negated_score * factor, path, line, chunk_id, each
        earlier_in_file[file] += 1
    return [each for negated_score, _, _, _, each in sorted(scored) if negated_score < 0]


def _stand_in_for_vectors(ranked: list[Ranked], semantic_weight: float) -> None:
    """Give a chunk that has no vector yet a share in proportion to its others. A zero would bury it."""
    waiting = [each for each in ranked if each.candidate.cosine is None]
    if not semantic_weight or not waiting:
        return
    best = max(sum([share for name, share in each.shares.items() if name not in SEMANTIC_SIGNALS]) for each in ranked)
    for each in waiting:
        each.shares["no_vector"] = semantic_weight * sum(each.shares.values()) / (best or 1)


def _add_file_support(ranked: list[Ranked], weight: float, total_weight: float) -> None:
    """Lift the files in which several chunks score nearly as well as the best.

    A report's weights are fitted as log odds, so the odds of a file are the sum of its chunks'.
    """
    by_file: dict[int, list[Ranked]] = defaultdict(list)
    for each in ranked:
        by_file[each.candidate.file.id].append(each)
    for of_file in by_file.values():
        log_odds = [each.score * total_weight for each in of_file]
        best = max(log_odds)
        times_the_best = sum(math.exp(each - best) for each in log_odds)
        for each in of_file:
            each.shares["file_support"] = weight * min(1, math.log(times_the_best, _FULL_SUPPORT))


def role_factors(candidate: Candidate, query: SearchQuery) -> dict[str, float]:
    """The penalty, if any, for what the candidate's file is for."""
    role = candidate.role
    if query.report:
        return {} if role is Role.SOURCE else {"not_source": _UNASKED_FACTOR}
    if (role is Role.TEST and not query.asks_for_tests) or (role is Role.EXAMPLE and not query.asks_for_examples):
        return {"test_or_example": _UNASKED_FACTOR}
    # Whoever asks for a name wants its definition, wherever that is.
    if role in (Role.GENERATED, Role.VENDORED) and "defines" not in candidate.signals:
        return {"generated_or_vendored": _COPIED_FACTOR}
    return {}


def leads_first(ranked: list[Ranked], candidates: list[Candidate], query: SearchQuery, leads: Leads) -> list[Ranked]:
    """For a bare trace or message: the chunks of its frames, then of its templates, and then the rest.

    In a report they are only signals, since the fault is often not where the error shows.
    """
    signals = {chunk_id: "frame" for _, chunk_id in leads.placed_frames() if query.is_bare}
    is_in_source_as_typed = any(each.role is Role.SOURCE and "literal" in each.signals for each in candidates)
    for template in leads.templates:
        is_the_query = query.is_bare or template.match.fixed_chars >= _SHARE_OF_A_LONG_MESSAGE * len(query.text)
        if is_the_query and (template.match.share >= _CONVINCING_SHARE or not is_in_source_as_typed):
            signals.setdefault(template.chunk_id, "message")
    if query.report:  # A long text that is here as typed was copied from here.
        for each in ranked:
            if "literal" in each.candidate.signals:
                signals.setdefault(each.candidate.id, "literal")
    by_id = {each.id: each for each in candidates}
    first = []
    for place, chunk_id in enumerate(chunk_id for chunk_id in signals if chunk_id in by_id):
        share = _BELOW_LEADS + (1 - _BELOW_LEADS) * _NEXT_LEAD**place
        first.append(Ranked(by_id[chunk_id], shares={signals[chunk_id]: share}, factors={}, is_lead=True))
    if not first:
        return ranked
    rest = [each for each in ranked if each.candidate.id not in signals]
    for each in rest:
        each.factors["below_leads"] = _BELOW_LEADS
    return first + rest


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
        if self.ranked[0].is_lead or self._has_exact_candidate():
            return 1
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
        if self._has_exact_candidate():
            return True
        return any(files_containing(self.view, self.query.text, self.scope, _SCAN_SECONDS))

    def _has_exact_candidate(self) -> bool:
        return any("defines" in each.signals or "literal" in each.signals for each in self.candidates)


def likelihood(calibration: Mapping[str, float], evidence: Mapping[str, float]) -> float:
    """A logistic model's probability."""
    return 1 / (1 + math.exp(-sum(weight * evidence[name] for name, weight in calibration.items())))
