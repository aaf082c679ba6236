"""How much each signal counts, by the kind of query. Every signal runs from 0 to 1."""

from .kinds import Kind

VECTOR_SIGNALS = ("meaning", "file_meaning")

# By the kind of query and whether there are vectors, as `python -m benchmarks.tuning` prints them.
WEIGHTS: dict[tuple[Kind, bool], dict[str, float]] = {
    (Kind.NAME, False): {
        "defines": 2.5,
        "file_central": 0.18,
        "file_named": 0.5,
        "file_path": 0.2,
        "file_shallow": 0.8,
        "file_size": 1.0,
        "file_text": 0.82,
        "literal": 1.0,
        "names": 0.1,
        "words": 1.19,
    },
    (Kind.PROSE, False): {
        "defines": 0.3,
        "file_named": 0.45,
        "file_names": 0.2,
        "file_path": 0.22,
        "file_shallow": 0.8,
        "file_size": 0.59,
        "file_text": 0.65,
        "folder_named": 0.77,
        "literal": 1.0,
        "names": 0.4,
        "words": 0.76,
    },
    (Kind.NAME, True): {
        "defines": 2.5,
        "file_central": 0.4,
        "file_meaning": 0.86,
        "file_named": 0.5,
        "file_path": 0.2,
        "file_shallow": 0.77,
        "file_size": 1.0,
        "file_text": 0.62,
        "literal": 1.0,
        "meaning": 0.5,
        "names": 0.1,
        "words": 0.79,
    },
    (Kind.PROSE, True): {
        "defines": 0.3,
        "file_meaning": 0.83,
        "file_named": 0.19,
        "file_path": 0.1,
        "file_shallow": 0.8,
        "file_size": 0.05,
        "file_text": 0.44,
        "folder_named": 0.55,
        "literal": 1.0,
        "meaning": 0.8,
        "names": 0.1,
        "words": 0.5,
    },
}


def meaning_share(kind: Kind) -> float:
    weights = WEIGHTS[kind, True]
    return sum(weights.get(name, 0) for name in VECTOR_SIGNALS) / sum(weights.values())
