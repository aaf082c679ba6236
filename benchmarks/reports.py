"""Real bug reports: fit the weights of long queries, and score search on each package with those of the others."""

import contextlib
import dataclasses
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, special
from vectr.pipeline.index import View
from vectr.pipeline.search import SEMANTIC_SIGNALS, WEIGHTS, Candidate, QueryKind, Searcher, role_factors

from .corpora import Corpus, LabelledReport
from .daemon import indexed
from .results import Row

_HITS = 30
_LONGEST_HIT_LINES = 300
_TARGETS = (0.65, 0.86, 0.65)
# Embedding every release takes hours. Of each package, the one with the most reports is, if it has this many.
_REPORTS_WORTH_EMBEDDING = 3

# The fit starts with every signal counting the same, and is pulled back to that.
_PRIOR = 1.0
_PULL_TO_PRIOR = 0.03
# This signal is worked out from the weighted others.
_NOT_FITTED = {"file_support": 1.0}

Releases = Mapping[Corpus, list[LabelledReport]]
Weights = dict[str, float]


class Case(NamedTuple):
    """A report, and the index of its release."""

    report: LabelledReport
    view: View

    def without_vectors(self) -> "Case":
        return self._replace(view=dataclasses.replace(self.view, vectors=None))


class Outcome(NamedTuple):
    """The last is None for a report whose fix is in no function."""

    file_first: bool
    file_in_five: bool
    functions_in_ten: bool | None


@contextlib.contextmanager
def open_cases(releases: Releases, embedded: Sequence[Corpus] = ()) -> Iterator[list[Case]]:
    with contextlib.ExitStack() as stack:
        views = {each: stack.enter_context(indexed(each.fetch(), vectors=each in embedded)) for each in releases}
        yield [Case(report, views[release]) for release, reports in releases.items() for report in reports]


def embedded_sample(releases: Releases) -> list[Corpus]:
    by_count = sorted(releases, key=lambda release: len(releases[release]))
    of_each_package = {release.package: release for release in by_count}.values()
    return [release for release in of_each_package if len(releases[release]) >= _REPORTS_WORTH_EMBEDDING]


# Fitting


class Example:
    """The candidates that search gathers for a report, one a row. No weight affects which those are."""

    def __init__(self, case: Case) -> None:
        results = Searcher(case.view).search(case.report.text, 1)
        candidates = results.candidates if results.query.kind is QueryKind.REPORT else []
        self.package = case.report.package
        self.signals = [each.signals for each in candidates]
        self.factors = np.array([math.prod(role_factors(each, results.query).values()) for each in candidates])
        self.in_file = np.array([each.file.path == case.report.file for each in candidates], dtype=bool)
        self.in_function = np.array([_is_changed(each, case.report) for each in candidates], dtype=bool)

    def matrix(self, signals: list[str]) -> np.ndarray:
        values = np.array([[each.get(signal, 0) for signal in signals] for each in self.signals], dtype=float)
        return values * self.factors[:, np.newaxis]


def _is_changed(candidate: Candidate, report: LabelledReport) -> bool:
    chunk = candidate.chunk
    first, last = (chunk.symbol_first, chunk.symbol_last) if chunk.kind == "function" else (chunk.first, chunk.last)
    return candidate.file.path == report.file and any(first <= end and last >= start for start, end in report.functions)


def fit(examples: list[Example], fixed: Weights, free: Sequence[str] = ()) -> Weights:
    """Make the changed file, and the changed functions, as likely as can be under a softmax over the candidates.

    `free` names the signals to fit. By default it is all but the `fixed` ones.
    """
    examples = [each for each in examples if each.in_file.any()]
    free = sorted(free or {name for each in examples for signals in each.signals for name in signals} - fixed.keys())
    offsets = [each.matrix(list(fixed)) @ np.array(list(fixed.values())) for each in examples]
    matrices = [each.matrix(free) for each in examples]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total = _PULL_TO_PRIOR / 2 * np.sum((weights - _PRIOR) ** 2)
        gradient = _PULL_TO_PRIOR * (weights - _PRIOR)
        for example, values, offset in zip(examples, matrices, offsets, strict=True):
            scores = values @ weights + offset
            of_all, mean = _log_sum_and_mean(scores, values)
            for is_wanted in (example.in_file, example.in_function):
                if is_wanted.any():
                    of_wanted, wanted_mean = _log_sum_and_mean(scores[is_wanted], values[is_wanted])
                    total += (of_all - of_wanted) / len(examples)
                    gradient += (mean - wanted_mean) / len(examples)
        return total, gradient

    weights = optimize.minimize(loss, np.full(len(free), _PRIOR), jac=True, bounds=[(0, None)] * len(free)).x
    fitted = {name: round(float(weight), 2) for name, weight in zip(free, weights, strict=True)}
    return {name: weight for name, weight in sorted((fixed | fitted).items()) if weight}


def _log_sum_and_mean(scores: np.ndarray, values: np.ndarray) -> tuple[float, np.ndarray]:
    """The log-sum-exp of some scores, and its gradient."""
    log_sum = np.logaddexp.reduce(scores)
    return log_sum, special.softmax(scores) @ values


def fit_both(lexical: list[Example], semantic: list[Example]) -> dict[bool, Weights]:
    """By whether there are vectors. Few reports have them, so those fit only the signals that need them."""
    weights = fit(lexical, fixed=_NOT_FITTED)
    return {False: weights, True: fit(semantic, fixed=weights, free=SEMANTIC_SIGNALS) if semantic else weights}


def held_out_weights(lexical: list[Example], semantic: list[Example]) -> dict[str, dict[bool, Weights]]:
    """For each package, the weights that are fitted to all the others."""
    return {
        package: fit_both(*([each for each in examples if each.package != package] for examples in (lexical, semantic)))
        for package in {each.package for each in lexical}
    }


# Scoring


def outcome(case: Case, weights: Mapping[bool, Weights]) -> Outcome:
    table = WEIGHTS | {(QueryKind.REPORT, has_vectors): each for has_vectors, each in weights.items()}
    report = case.report
    hits = Searcher(case.view).search(report.text, _HITS, weights=table).hits
    files = list(dict.fromkeys(hit.file.path for hit in hits))
    first_ten = [hit for hit in hits[:10] if hit.file.path == report.file and hit.last - hit.first < _LONGEST_HIT_LINES]
    found = [any(hit.first <= last and hit.last >= first for hit in first_ten) for first, last in report.functions]
    return Outcome(report.file in files[:1], report.file in files[:5], all(found) if found else None)


def shares(outcomes: list[Outcome]) -> list[float]:
    return [statistics.mean(each for each in column if each is not None) for column in zip(*outcomes, strict=True)]


def describe(outcomes: list[Outcome]) -> str:
    return "; ".join(f"{share:.3f}" for share in shares(outcomes))


def rows(releases: Releases, with_vectors: bool) -> Iterator[Row]:
    with open_cases(releases, embedded_sample(releases) if with_vectors else ()) as cases:
        yield from _rows(cases)


def _rows(cases: list[Case]) -> Iterator[Row]:
    embedded = [case for case in cases if case.view.vectors]
    lexical = [Example(case.without_vectors()) for case in cases]
    semantic = [Example(case) for case in embedded]
    weights = held_out_weights(lexical, semantic)

    def held_out(cases: list[Case]) -> list[Outcome]:
        return [outcome(case, weights[case.report.package]) for case in cases]

    outcomes = held_out([case.without_vectors() for case in cases])
    holds = all(share >= target for share, target in zip(shares(outcomes), _TARGETS, strict=True))
    measure = f"{len(cases)} reports, held out, before vectors: file first; file in 5; functions in 10"
    yield Row(measure, "≥ " + "; ".join(map(str, _TARGETS)), describe(outcomes), holds)
    for package in sorted(weights):
        of_package = [each for case, each in zip(cases, outcomes, strict=True) if case.report.package == package]
        yield Row(f"{package} ({len(of_package)})", "", describe(of_package))
    shipped = [outcome(case.without_vectors(), {}) for case in cases]
    yield Row("the shipped weights, which are fitted to these reports", "", describe(shipped))
    if embedded:
        before, after = held_out([case.without_vectors() for case in embedded]), held_out(embedded)
        holds = all(with_them >= without for with_them, without in zip(shares(after), shares(before), strict=True))
        measure = f"{len(embedded)} reports of a sample of releases, held out, with vectors"
        yield Row(measure, f"≥ {describe(before)}, as without", describe(after), holds)
    for has_vectors, fitted in fit_both(lexical, semantic).items():
        yield Row(f"weights fitted to all packages, {'with' if has_vectors else 'before'} vectors", "", str(fitted))
