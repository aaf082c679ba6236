"""Whether impact's first test files are those that really run a function."""

import argparse
import random
from collections.abc import Iterator

from vectr.pipeline.graph import WHOLE_SEARCH_STEPS, ChangeSet, Graph, ReadBudget

from .corpora import DJANGO, Corpus
from .daemon import indexed
from .recorded_tests import JestSuite, PythonSuite, Suite
from .results import Row, print_table

_SUITES = [
    PythonSuite(
        Corpus("djangorestframework", "pypi", "djangorestframework", "3.16.1"),
        source="rest_framework",
        needs="django==5.2.7 pytest<9 pytest-django pytz pyyaml uritemplate inflection markdown pygments",
    ),
    PythonSuite(Corpus("networkx", "pypi", "networkx", "3.4.2"), source="networkx", needs="pytest<9"),
    JestSuite(Corpus("commander", "debian-source", "node-commander", "9.4.1-1"), source="lib", needs="jest@29"),
    PythonSuite(
        DJANGO,
        source="django",
        needs="jinja2 pyyaml docutils pillow",
        command="tests/runtests.py --settings contexts_for_django --parallel 1",
    ),
    PythonSuite(
        Corpus("pyramid", "pypi", "pyramid", "2.0.2"),
        source="src",
        needs="pytest<9 webtest zope.component setuptools<80",
    ),
]
# The weights of the signals were not fitted to these.
_UNSEEN = ("Django", "pyramid")
_MOST_RUNNING = 3
_FIRST = 5
_SAMPLE_SIZE = 300


def rows() -> Iterator[Row]:
    return map(_row, _SUITES)


def _row(suite: Suite, prints_misses: bool = False) -> Row:
    are_found: list[bool] = []
    functions = 0
    for name, running, guessed in _guesses(suite):
        functions += 1
        are_found += [path in guessed for path in running]
        if prints_misses and (missed := running.difference(guessed)):
            print(f"{name}\n    missed  {' '.join(sorted(missed))}\n    guessed {' '.join(guessed)}")
    share = sum(are_found) / len(are_found)
    measure = f"tests to run in {suite.corpus.name}" + (" (unseen)" if suite.corpus.name in _UNSEEN else "")
    result = f"{share:.2f} of the {len(are_found):,} files that run {functions:,} functions"
    return Row(measure, f"≥ 0.85 among the first {_FIRST}", result, share >= 0.85)


def _guesses(suite: Suite) -> Iterator[tuple[str, set[str], list[str]]]:
    """For a sample of the functions that few test files run: its name, those files, and impact's first guesses."""
    recording = suite.recording()
    with indexed(suite.corpus.fetch(), vectors=False) as view:
        graph = Graph(view)
        cases = []
        for (path, line), running in sorted(recording.items()):
            if 0 < len(running) <= _MOST_RUNNING and view.roles.is_source(path) and (source := graph.source_at(path)):
                # An anonymous function has no symbol, so it cannot be asked about.
                named = [each for each in source.symbols() if each.definition.kind == "function" and each.line == line]
                cases += [(symbol, running) for symbol in named[:1]]
        for symbol, running in random.Random(0).sample(cases, min(_SAMPLE_SIZE, len(cases))):
            graph = Graph(view)
            impact = graph.impact([symbol], ReadBudget(WHOLE_SEARCH_STEPS))
            likely = graph.likely_tests(ChangeSet({symbol: "named"}), impact, admits=lambda _: True)
            guessed = [each.path for each in likely[:_FIRST]]
            yield f"{symbol.path}::{symbol.definition.symbol}", running, guessed


def main() -> None:
    suites = {each.corpus.name: each for each in _SUITES}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tests_to_run", description=__doc__)
    parser.add_argument("projects", nargs="+", choices=suites)
    parser.add_argument("--misses", action="store_true", help="list the test files that were missed")
    options = parser.parse_args()
    print_table([_row(suites[name], options.misses) for name in options.projects])


if __name__ == "__main__":
    main()
