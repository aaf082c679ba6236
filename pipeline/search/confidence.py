"""Whether anything really fits a query. Scores cannot say: each signal is scaled to the query's own best hit."""

import math
from collections.abc import Mapping

from ..index import View, files_with_all
from ..parsing import terms_of
from .candidates import Gathered
from .literal_scan import files_holding
from .published import Published
from .query import Query
from .ranking import Ranked
from .scope import Scope

LOW = 0.5

# Logistic models over `evidence`, from `python -m benchmarks.confidence`.
BY_WORDS = {"bias": -4.94, "coverage": 6.64, "absent": -0.32, "length": 2.03}
# Cosines of different models have nothing in common. A model that is not here is judged by words alone.
BY_MODEL = {
    "ibm-granite/granite-embedding-small-english-r2": {
        "bias": -50.15,
        "coverage": 3.08,
        "absent": -0.29,
        "length": 1.3,
        "cosine": 54.97,
    },
}

_JUDGED_HITS = 5
_FILES_PER_SHARD = 50
_SCAN_SECONDS = 0.2


def confidence(
    view: View, published: Published, query: Query, scope: Scope, gathered: Gathered, ranked: list[Ranked]
) -> float:
    """From 0 to 1."""
    found = evidence(published, gathered, ranked)
    by_words = likelihood(BY_WORDS, found)
    calibration = BY_MODEL.get(view.vectors.model_name) if view.vectors and "cosine" in found else None
    estimate = likelihood(calibration, found) if calibration else by_words
    if any(each.candidate.cosine is None for each in ranked[:_JUDGED_HITS]):
        estimate = max(estimate, by_words)  # The best cosine may belong to a chunk that has no vector yet.
    return 1 if estimate < LOW and is_really_there(view, query, scope, gathered) else estimate


def likelihood(calibration: Mapping[str, float], found: Mapping[str, float]) -> float:
    return 1 / (1 + math.exp(-sum(weight * found[name] for name, weight in calibration.items())))


def evidence(published: Published, gathered: Gathered, ranked: list[Ranked]) -> dict[str, float]:
    """Measures of fit that mean the same for every query. A term counts by its rarity."""
    rarities = gathered.rarities
    total = sum(rarities.values()) or 1
    coverage = 0.0
    for each in ranked[:_JUDGED_HITS]:
        file, chunk = each.candidate.file, each.candidate.chunk
        text = f"{file.path} {chunk.symbol} {published.text(file.id, chunk.first, chunk.last)}"
        coverage = max(coverage, sum(rarities[term] for term in rarities.keys() & terms_of(text).split()) / total)
    found = {
        "bias": 1,
        "coverage": coverage,
        "absent": sum(rarities[term] for term in gathered.absent) / total,
        # A long query is seldom covered whole, even by its right answer.
        "length": math.log(max(1, min(len(rarities), 10))),
    }
    if cosines := [each.cosine for each in gathered.candidates if each.cosine is not None]:
        found["cosine"] = max(cosines)
    return found


def is_really_there(view: View, query: Query, scope: Scope, gathered: Gathered) -> bool:
    """Whether a name in the query is defined, or its text occurs as typed."""
    if any("defines" in each.signals or "literal" in each.signals for each in gathered.candidates):
        return True
    if not query.terms:
        return False
    # Its first and last words may be parts of longer ones, but any between them are indexed as they are.
    terms = terms_of(" ".join(query.text.split()[1:-1])).split() or query.terms
    files = frozenset(files_with_all(view.file_shards, set(terms), _FILES_PER_SHARD, scope.files))
    return any(files_holding(view.db, query.text, Scope(scope.language, files), _SCAN_SECONDS))
