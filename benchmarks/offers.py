"""Search that arrives by itself: how often a prompt brings places in the code, and how often they are right.

Each package's reports are scored with ranking weights, a calibration and a threshold that are fitted to the others.
"""

import random
import statistics
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from typing import NamedTuple

import numpy as np
from vectr.memory.delivery import Offer
from vectr.pipeline.index import View
from vectr.pipeline.search import Suspicion, find_suspects

from .confidence import logistic_slopes
from .corpora import DJANGO, Corpus, LabelledReport
from .daemon import indexed
from .notes import read_tsv
from .reports import Case, Example, Releases, Weights, held_out_weights, open_cases
from .results import Row

_LEAST_OFFERED = 0.4
_LEAST_RIGHT = 0.85
_MOST_OFFERED_FOR_ORDINARY = 0.03
_MOST_TOKENS = 120
# The threshold is the lowest at which this share of the calibrated offers is right.
_FITTED_PRECISION = 0.9
# A large, a middling and a small project. No report is of these releases.
_ORDINARY_CORPORA = (
    DJANGO,
    Corpus("djangorestframework", "pypi", package="djangorestframework", version="3.16.1"),
    Corpus("httpx", "pypi", package="httpx", version="0.28.1"),
)

Calibration = Mapping[str, float]


class Form(Enum):
    """How a report is asked."""

    WHOLE = "whole"
    TITLE = "its first line alone"
    # No place is right for it.
    FOREIGN = "asked of another package"


class Asked(NamedTuple):
    """A report that was asked of a package's index, and what came of it."""

    form: Form
    package: str
    report: LabelledReport
    suspicion: Suspicion

    def offer(self, calibration: Calibration) -> Offer:
        return Offer.fitting(self.suspicion.confident(calibration))

    def is_right(self) -> bool:
        """Whether the fixed file is among the places that would be offered."""
        paths = [place.path for place in Offer.fitting(self.suspicion.suspects).places]
        return self.form is not Form.FOREIGN and self.report.file in paths


def ask(cases: list[Case], weights: Mapping[str, Weights]) -> Iterator[Asked]:
    """Ask each case's index for its report in both forms, and for one report of another package."""
    chooser = random.Random(0)
    for report, view in cases:
        foreign = chooser.choice([each.report for each in cases if each.report.package != report.package])
        for form, about, prompt in (
            (Form.WHOLE, report, report.text),
            (Form.TITLE, report, report.text.strip().partition("\n")[0]),
            (Form.FOREIGN, foreign, foreign.text),
        ):
            yield Asked(form, report.package, about, find_suspects(view, prompt, weights[report.package]))


def calibrate(asked: Iterable[Asked]) -> Calibration:
    """Fit a logistic regression on the evidence, then move its bias to where `_FITTED_PRECISION` holds."""
    examples = [(each.suspicion.evidence, each.is_right()) for each in asked if each.suspicion.evidence]
    names = [name for name in examples[0][0] if name != "bias"]
    values = np.array([[evidence[name] for name in names] for evidence, _ in examples], dtype=float)
    is_right = np.array([is_right for _, is_right in examples])
    slopes = logistic_slopes(values, is_right).round(2)
    scores = values @ slopes
    order = np.argsort(-scores)
    precisions = np.cumsum(is_right[order]) / np.arange(1, len(order) + 1)
    threshold = scores[order][np.flatnonzero(precisions >= _FITTED_PRECISION).max(initial=0)]
    return {"bias": -round(float(threshold), 2)} | dict(zip(names, slopes.tolist(), strict=True))


def rows(releases: Releases) -> Iterator[Row]:
    with open_cases(releases) as cases:
        weights = held_out_weights([Example(case) for case in cases], [])
        asked = list(ask(cases, {package: each[False] for package, each in weights.items()}))
    yield from report_rows(asked)
    for corpus in _ORDINARY_CORPORA:
        with indexed(corpus.fetch(), vectors=False) as view:
            yield ordinary_row(corpus.name, view)


def report_rows(asked: list[Asked]) -> Iterator[Row]:
    packages = sorted({each.package for each in asked})
    # Not even as foreign reports does a package's calibration see its own.
    held_out = {
        package: calibrate(each for each in asked if package not in (each.package, each.report.package))
        for package in packages
    }

    def offered(among: list[Asked]) -> list[Asked]:
        return [each for each in among if each.offer(held_out[each.package]).places]

    def describe(among: list[Asked]) -> str:
        made = offered(among)
        right = sum(each.is_right() for each in made)
        return f"{len(made) / len(among):.1%} ({len(made)}); {right / max(1, len(made)):.1%} ({right})"

    whole, titles, foreign = ([each for each in asked if each.form is form] for form in Form)
    made = offered(whole)
    holds = len(made) >= _LEAST_OFFERED * len(whole) and statistics.mean(map(Asked.is_right, made)) >= _LEAST_RIGHT
    measure = f"{len(whole)} reports, held out: places are offered; the fixed file is among them"
    yield Row(measure, f"≥ {_LEAST_OFFERED:.0%}; ≥ {_LEAST_RIGHT:.0%}", describe(whole), holds)
    for package in packages:
        of_package = [each for each in whole if each.package == package]
        yield Row(f"{package} ({len(of_package)})", "", describe(of_package))
    pointing = [each for each in whole if each.suspicion.suspects and not each.suspicion.evidence]
    yield Row(f"the {len(pointing)} whose trace or message is found in the code", "", describe(pointing))
    yield Row("their first lines alone", "", describe(titles))
    yield Row("asked of another package: places are offered", "", f"{len(offered(foreign)) / len(foreign):.1%}")
    sizes = [each.offer(held_out[each.package]).tokens for each in made]
    result = f"{statistics.mean(sizes):.0f}; {max(sizes)}"
    yield Row("tokens of an offer: mean; most", f"≤ {_MOST_TOKENS}", result, max(sizes) <= _MOST_TOKENS)
    yield Row("calibration fitted to all packages", "", str(calibrate(asked)))


def ordinary_row(name: str, view: View) -> Row:
    """With the shipped weights and calibration, neither of which is fitted to these prompts."""
    prompts = [prompt for _, _, prompt in read_tsv("prompts/prompts.tsv")]
    offered = sum(bool(find_suspects(view, prompt).confident()) for prompt in prompts)
    share = offered / len(prompts)
    measure = f"{len(prompts)} ordinary prompts, asked of {name}: places are offered"
    return Row(
        measure, f"≤ {_MOST_OFFERED_FOR_ORDINARY:.0%}", f"{share:.1%} ({offered})", share <= _MOST_OFFERED_FOR_ORDINARY
    )
