"""The fitted numbers of search: how much each signal counts, and the calibration of confidence.

Commands import this to show the weights, so it imports nothing of the index.
"""

from collections.abc import Mapping
from enum import StrEnum


class QueryKind(StrEnum):
    """The kinds of query, each of which has weights of its own."""

    # One identifier, perhaps qualified: `Session`, `http.Client`, `parse_header()`.
    NAME = "name"
    PROSE = "prose"
    # A bug report, a trace, or any other long text.
    REPORT = "report"


WeightTable = Mapping[tuple[QueryKind, bool], Mapping[str, float]]

SEMANTIC_SIGNALS = ("meaning", "file_meaning")

# Fitted by `python -m benchmarks --only reports`.
_REPORT_WEIGHTS = {
    "branches": 1.64,
    "callee": 1.06,
    "defines": 0.66,
    "file_central": 0.12,
    "file_defines": 0.92,
    "file_frame": 0.91,
    "file_imported": 1.3,
    "file_message": 1.3,
    "file_module": 0.8,
    "file_path": 0.82,
    "file_shallow": 0.93,
    "file_support": 1.0,
    "file_text": 0.92,
    "file_title": 1.04,
    "folder_matches": 1.41,
    "folder_named": 0.48,
    "frame": 1.09,
    "function": 1.5,
    "handles": 1.14,
    "helper": 1.35,
    "innermost": 1.27,
    "internal": 1.05,
    "member": 1.35,
    "mentions": 1.47,
    "name_covered": 1.07,
    "prose_names": 1.28,
    "quoted": 1.33,
    "title": 0.86,
    "title_names": 0.94,
    "words": 1.8,
}

# By the kind of query and whether there are vectors. Those of short queries are from `python -m benchmarks.tuning`.
WEIGHTS: dict[tuple[QueryKind, bool], dict[str, float]] = {
    (QueryKind.REPORT, False): _REPORT_WEIGHTS,
    (QueryKind.REPORT, True): _REPORT_WEIGHTS | {"file_meaning": 0.53, "meaning": 1.27},
    (QueryKind.NAME, False): {
        "defines": 2.5,
        "file_central": 0.2,
        "file_named": 0.5,
        "file_path": 0.2,
        "file_shallow": 0.8,
        "file_size": 1.0,
        "file_text": 0.95,
        "literal": 1.0,
        "names": 0.1,
        "words": 1.25,
    },
    (QueryKind.PROSE, False): {
        "defines": 0.3,
        "file_named": 0.43,
        "file_names": 0.2,
        "file_path": 0.04,
        "file_shallow": 0.8,
        "file_size": 0.59,
        "file_text": 0.68,
        "file_topic": 0.3,
        "folder_named": 0.85,
        "literal": 1.0,
        "names": 0.4,
        "words": 0.77,
    },
    (QueryKind.NAME, True): {
        "defines": 2.5,
        "file_central": 0.39,
        "file_meaning": 1.62,
        "file_named": 0.5,
        "file_path": 0.2,
        "file_shallow": 0.8,
        "file_size": 1.0,
        "file_text": 0.2,
        "literal": 1.0,
        "meaning": 0.5,
        "names": 0.1,
        "words": 1.62,
    },
    (QueryKind.PROSE, True): {
        "defines": 0.3,
        "file_meaning": 0.72,
        "file_named": 0.18,
        "file_shallow": 0.8,
        "file_size": 0.1,
        "file_text": 0.46,
        "file_topic": 0.2,
        "folder_named": 0.6,
        "literal": 1.0,
        "meaning": 0.8,
        "names": 0.1,
        "words": 0.5,
    },
}

# Logistic models over `Confidence.evidence`, from `python -m benchmarks.confidence`.
LEXICAL_CALIBRATION = {"bias": -4.72, "coverage": 6.43, "absent": -0.4, "length": 1.95}
# Cosines of different models have nothing in common. A model that is not here gets the lexical calibration.
MODEL_CALIBRATIONS = {
    "ibm-granite/granite-embedding-small-english-r2": {
        "bias": -47.78,
        "coverage": 3.56,
        "absent": -0.1,
        "length": 1.32,
        "cosine": 52.6,
    },
}

# A logistic model over `Suspicion.evidence`, from `python -m benchmarks --only offers`.
SUSPECT_CALIBRATION = {"bias": -8.64, "log_odds": 0.2, "share": 3.94, "coverage": 6.21}


def semantic_share(kind: QueryKind) -> float:
    """The part of a score that comes from vectors, once there are some."""
    weights = WEIGHTS[kind, True]
    return sum(weights.get(name, 0) for name in SEMANTIC_SIGNALS) / sum(weights.values())
