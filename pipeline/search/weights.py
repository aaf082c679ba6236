"""How much each signal counts, by the kind of query. Every signal runs from 0 to 1."""

from .kinds import Kind

VECTOR_SIGNALS = ("meaning", "file_meaning")

_WORDS = {"words": 1, "names": 0.3, "file_text": 0.6, "file_names": 0.3, "file_path": 0.4, "defines": 1.5, "literal": 1}
WEIGHTS = {(kind, vectors): _WORDS | {"meaning": 2 * vectors} for kind in Kind for vectors in (False, True)}


def meaning_share(kind: Kind) -> float:
    weights = WEIGHTS[kind, True]
    return sum(weights.get(name, 0) for name in VECTOR_SIGNALS) / sum(weights.values())
