"""How often search is wrong about low confidence. Run it as a module to fit the calibration again.

Each query is asked of its own corpus, where the reply should be confident, and of others, where it should not.
"""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, special
from vectr.pipeline.search import LOW_CONFIDENCE, likelihood

from .corpora import LABELS, LabelledCorpora, LabelledQuery, labelled_corpora
from .daemon import indexed
from .ranking import STATES, TOP_K
from .results import Row, print_table
from .tuning import searchers

_WRONG_CORPORA = 3
# A good reply that is called weak loses its bodies, so that is the error to keep rare.
_FALSE_ALARM_RATE = 0.04
_RIDGE = 0.05

Calibration = dict[str, float]


class Case(NamedTuple):
    """One query of the corpus `origin`, asked of one corpus."""

    origin: str
    asked_of: str
    has_vectors: bool
    # A name in the query is defined, or its text occurs. Search is then confident whatever the evidence.
    has_exact_match: bool
    # None if there was no hit.
    evidence: dict[str, float] | None

    @property
    def is_right_corpus(self) -> bool:
        return self.origin == self.asked_of

    def is_low_confidence(self, calibration: Calibration) -> bool:
        if self.evidence is None:
            return True
        return not self.has_exact_match and likelihood(calibration, self.evidence) < LOW_CONFIDENCE


def rows(corpora: LabelledCorpora) -> Iterator[Row]:
    yield from _error_rows(collect_cases(corpora))


def collect_cases(corpora: LabelledCorpora) -> list[Case]:
    cases = []
    asked = _assign_queries(corpora)
    for corpus in corpora:
        with indexed(corpus.fetch()) as view:
            for has_vectors, searcher in searchers(view).items():
                for query in asked[corpus.name]:
                    results = searcher.search(query.text, TOP_K)
                    evidence = results.evidence() if results.hits else None
                    cases.append(Case(query.corpus, corpus.name, has_vectors, results.has_exact_match(), evidence))
    return cases


def _assign_queries(corpora: LabelledCorpora) -> dict[str, list[LabelledQuery]]:
    """The queries to ask of each corpus: its own, and the others' in rotation."""
    asked = {corpus.name: list(queries) for corpus, queries in corpora.items()}
    for corpus, queries in corpora.items():
        others = [name for name in asked if name != corpus.name]
        for number, query in enumerate(queries):
            for name in {others[(number * _WRONG_CORPORA + step) % len(others)] for step in range(_WRONG_CORPORA)}:
                asked[name].append(query)
    return asked


def calibrate(cases: list[Case]) -> Calibration:
    """Fit a logistic regression on the evidence, then move its bias to allow `_FALSE_ALARM_RATE`."""
    undecided = [case for case in cases if case.evidence and not case.has_exact_match]
    names = [name for name in undecided[0].evidence if name != "bias"]
    values = np.array([[case.evidence[name] for name in names] for case in undecided])
    is_right = np.array([case.is_right_corpus for case in undecided])
    slopes = logistic_slopes(values, is_right)
    false_alarms = math.floor(_FALSE_ALARM_RATE * sum(case.is_right_corpus for case in cases))
    threshold = np.sort(values[is_right] @ slopes)[false_alarms]
    return {"bias": -float(threshold)} | dict(zip(names, slopes.tolist(), strict=True))


def logistic_slopes(values: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """The slope of each column, by ridge logistic regression on the standardised columns."""
    deviations = values.std(axis=0) + 1e-9
    features = np.column_stack([(values - values.mean(axis=0)) / deviations, np.ones(len(values))])
    signs = np.where(outcomes, 1, -1)

    def loss(weights: np.ndarray) -> float:
        return _RIDGE / 2 * weights @ weights - special.log_expit(signs * (features @ weights)).sum()

    weights = optimize.minimize(loss, np.zeros(features.shape[1])).x
    return weights[:-1] / deviations


def _error_rows(cases: list[Case]) -> Iterator[Row]:
    """Both error rates. Each corpus is judged by a calibration that saw neither it nor its queries."""
    for has_vectors, state in STATES.items():
        in_state = [case for case in cases if case.has_vectors == has_vectors]
        calibrations = {
            corpus: calibrate([case for case in in_state if corpus not in (case.origin, case.asked_of)])
            for corpus in {case.asked_of for case in in_state}
        }
        right = [case for case in in_state if case.is_right_corpus]
        wrong = [case for case in in_state if not case.is_right_corpus]
        false_alarms = [case.is_low_confidence(calibrations[case.asked_of]) for case in right]
        misses = [not case.is_low_confidence(calibrations[case.asked_of]) for case in wrong]
        exact_matches = sum(case.has_exact_match for case in wrong)
        yield Row(f"low confidence on the right corpus, {state}, held out", "", _rate(false_alarms))
        result = f"{_rate(misses)}; in {exact_matches}, the name or text really is there"
        yield Row(f"no low confidence on a wrong corpus, {state}, held out", "", result)


def _rate(errors: list[bool]) -> str:
    return f"{sum(errors) / len(errors):.1%} ({sum(errors)} of {len(errors)})"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.confidence", description=__doc__)
    parser.add_argument("--labels", type=Path, default=LABELS, help="the folder with corpora.json and queries.jsonl")
    cases = collect_cases(labelled_corpora(parser.parse_args().labels))
    print_table(_error_rows(cases))
    print()
    for has_vectors, state in STATES.items():
        calibration = calibrate([case for case in cases if case.has_vectors == has_vectors])
        print(f"Calibration {state}:", {name: round(weight, 2) for name, weight in calibration.items()})


if __name__ == "__main__":
    main()
