"""How often search is wrong about low confidence. Run it as a module to fit the calibration again.

Each query is asked of its own corpus, where the reply should be confident, and of others, where it should not.
"""

import dataclasses
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from vectr.pipeline.index import View
from vectr.pipeline.search import (
    LOW,
    WEIGHTS,
    Published,
    Scope,
    evidence,
    gather,
    is_really_there,
    likelihood,
    rank,
    understand,
)

from .corpora import EVALUATION, labelled_corpora
from .in_process import indexed
from .ranking import NO_LABELS, STATES
from .table import Row

_WRONG_CORPORA = 3
# A good reply that is called weak loses its bodies, so that is the error to keep rare.
_FALSE_ALARMS = 0.04
_RIDGE = 0.05


class Case(NamedTuple):
    # Where the query comes from, and where it was asked.
    origin: str
    asked_of: str
    has_vectors: bool
    is_there: bool
    # None if there was no hit.
    evidence: dict[str, float] | None

    @property
    def is_right_corpus(self) -> bool:
        return self.origin == self.asked_of

    def is_low(self, calibration: dict[str, float]) -> bool:
        return self.evidence is None or (not self.is_there and likelihood(calibration, self.evidence) < LOW)


def collect(folder: Path) -> list[Case]:
    corpora = labelled_corpora(folder)
    names = [corpus.name for corpus in corpora]
    asked: dict[str, list[dict]] = {name: [] for name in names}
    for position, queries in enumerate(corpora.values()):
        others = names[:position] + names[position + 1 :]
        for number, query in enumerate(queries):
            wrong = {others[(number * _WRONG_CORPORA + step) % len(others)] for step in range(_WRONG_CORPORA)}
            for name in (names[position], *wrong):
                asked[name].append(query)
    cases = []
    for corpus in corpora:
        with indexed(corpus.fetch().resolve()) as view:
            for state in (dataclasses.replace(view, vectors=None), view):
                cases += [_case(state, corpus.name, query) for query in asked[corpus.name]]
    return cases


def _case(view: View, corpus: str, labelled: dict) -> Case:
    query, published = understand(labelled["query"]), Published(view.db)
    gathered = gather(view, published, query, Scope())
    ranked = rank(gathered.candidates, query, WEIGHTS[query.kind, gathered.has_vectors])
    found = evidence(published, gathered, ranked) if ranked else None
    is_there = is_really_there(view, query, Scope(), gathered)
    return Case(labelled["corpus"], corpus, view.vectors is not None, is_there, found)


def calibrate(cases: list[Case]) -> dict[str, float]:
    """Logistic regression by Newton's method, with the bias then moved to allow `_FALSE_ALARMS`."""
    judged = [(case.evidence, case.is_right_corpus) for case in cases if case.evidence and not case.is_there]
    names = [name for name in judged[0][0] if name != "bias"]
    values = np.array([[found[name] for name in names] for found, _ in judged])
    is_right = np.array([right for _, right in judged])
    spread = values.std(axis=0) + 1e-9
    features = np.column_stack([(values - values.mean(axis=0)) / spread, np.ones(len(values))])
    weights = np.zeros(features.shape[1])
    for _ in range(20):
        chance = 1 / (1 + np.exp(-features @ weights))
        curvature = (features.T * chance * (1 - chance)) @ features + _RIDGE * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, features.T @ (chance - is_right) + _RIDGE * weights)
    slopes = weights[:-1] / spread
    allowed = math.floor(_FALSE_ALARMS * sum(case.is_right_corpus for case in cases))
    threshold = np.sort(values[is_right] @ slopes)[allowed]
    return {"bias": -float(threshold)} | dict(zip(names, slopes.tolist(), strict=True))


def _rows_of(cases: list[Case]) -> Iterator[Row]:
    for has_vectors, state in STATES.items():
        ours = [case for case in cases if case.has_vectors == has_vectors]
        verdicts = []
        for corpus in {case.asked_of for case in ours}:
            calibration = calibrate([case for case in ours if corpus not in (case.origin, case.asked_of)])
            verdicts += [(case, case.is_low(calibration)) for case in ours if case.asked_of == corpus]
        alarms = [is_low for case, is_low in verdicts if case.is_right_corpus]
        misses = [not is_low for case, is_low in verdicts if not case.is_right_corpus]
        there = sum(case.is_there for case in ours if not case.is_right_corpus)
        yield Row(f"Low confidence on the right corpus, {state}, held out", "", _rate(alarms))
        result = f"{_rate(misses)}; in {there}, the name or text really is there"
        yield Row(f"No low confidence on a wrong corpus, {state}, held out", "", result)


def _rate(errors: list[bool]) -> str:
    return f"{sum(errors) / len(errors):.1%} ({sum(errors)} of {len(errors)})"


def rows(folder: Path = EVALUATION) -> Iterator[Row]:
    yield from _rows_of(collect(folder)) if folder.exists() else [Row("Low confidence", "", NO_LABELS)]


def main() -> None:
    cases = collect(EVALUATION)
    for row in _rows_of(cases):
        print(f"{row.measure}: {row.result}")
    for has_vectors, state in STATES.items():
        calibration = calibrate([case for case in cases if case.has_vectors == has_vectors])
        print(f"Calibration {state}:", {name: round(weight, 2) for name, weight in calibration.items()})


if __name__ == "__main__":
    main()
