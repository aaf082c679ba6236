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

# By the kind of query and whether there are vectors, fitted by `python -m benchmarks.tuning`.
WEIGHTS: dict[tuple[QueryKind, bool], dict[str, float]] = {
    (QueryKind.REPORT, False): {
        "words": 1.92,
        "mentions": 1.48,
        "branches": 1.46,
        "innermost": 1.17,
        "frame": 1.05,
        "callee": 1.03,
        "function": 0.99,
        "file_message": 0.98,
        "prose_names": 0.97,
        "member": 0.97,
        "internal": 0.9,
        "file_defines": 0.88,
        "quoted": 0.87,
        "file_title": 0.76,
        "handles": 0.73,
        "names": 0.73,
        "file_path": 0.7,
        "title": 0.67,
        "defines": 0.61,
        "file_frame": 0.58,
        "file_text": 0.58,
        "title_names": 0.57,
        "folder_named": 0.49,
        "file_module": 0.43,
        "literal": 2,
    },
    (QueryKind.REPORT, True): {
        "words": 1.92,
        "mentions": 1.48,
        "branches": 1.46,
        "innermost": 1.17,
        "frame": 1.05,
        "callee": 1.03,
        "function": 0.99,
        "file_message": 0.98,
        "prose_names": 0.97,
        "member": 0.97,
        "internal": 0.9,
        "file_defines": 0.88,
        "quoted": 0.87,
        "file_title": 0.76,
        "handles": 0.73,
        "names": 0.73,
        "file_path": 0.7,
        "title": 0.67,
        "defines": 0.61,
        "file_frame": 0.58,
        "file_text": 0.58,
        "title_names": 0.57,
        "folder_named": 0.49,
        "file_module": 0.43,
        "literal": 2,
        "meaning": 1,
    },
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
LEXICAL_CALIBRATION = {"bias": -4.94, "coverage": 6.64, "absent": -0.32, "length": 2.03}
# Cosines of different models have nothing in common. A model that is not here gets the lexical calibration.
MODEL_CALIBRATIONS = {
    "ibm-granite/granite-embedding-small-english-r2": {
        "bias": -50.15,
        "coverage": 3.08,
        "absent": -0.29,
        "length": 1.3,
        "cosine": 54.97,
    },
}


def semantic_share(kind: QueryKind) -> float:
    """The part of a score that comes from vectors, once there are some."""
    weights = WEIGHTS[kind, True]
    return sum(weights.get(name, 0) for name in SEMANTIC_SIGNALS) / sum(weights.values())
