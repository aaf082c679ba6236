"""Search, grep, fetch and status on a very large tree, such as Linux.

Every input is drawn by a seeded rule. The files in C or Python are shuffled, and each is used for one request. Its
*identifier* is any of its distinct ones that has an underscore and ten characters or more, and its *sentence* is the
first four to ten words of any of its comments. A search with `path` asks for one of these, in a scope that holds the
file.
"""

import random
import re
import statistics
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from .daemon import Daemon
from .results import Baseline, Row, duration, timed

_REQUESTS_PER_FORM = 40
_IDENTIFIER = re.compile(r"\b(?=\w{10})[A-Za-z]\w*_\w+", re.ASCII)
_SENTENCE = re.compile(r'(?:"""\s*|[#*] )([A-Z][a-z]+(?: [a-z]+){3,9})')
_LICENCE_LINES = 30
_PARTS_OF_A_REPORT = 6


class Sample(NamedTuple):
    """What one file gives."""

    path: PurePosixPath
    identifier: str
    sentence: str
    # One of those two: the identifier a third of the time.
    query: str
    # Some more of both, as a long query.
    report: str


# By the name of each form of request: its arguments, given a sample.
_Forms = dict[str, Callable[[Sample], dict[str, Any]]]

EXACT: _Forms = {
    "identifier": lambda each: {"query": each.identifier, "exact": True},
    "piece of one": lambda each: {"query": each.identifier[2:-2], "exact": True},
    "phrase": lambda each: {"query": each.sentence, "exact": True},
}
WITH_PATH: _Forms = {
    "its folder": lambda each: {"query": each.query, "path": str(each.path.parent)},
    "its top folder": lambda each: {"query": each.query, "path": each.path.parts[0]},
    "its suffix": lambda each: {"query": each.query, "path": f"*{each.path.suffix}"},
    "a glob of its name": lambda each: {"query": each.query, "path": f"{each.path.parts[0]}/**/{each.path.stem[:3]}*"},
}
OTHERS: _Forms = {
    "an identifier": lambda each: {"query": each.identifier},
    "a sentence": lambda each: {"query": each.sentence},
    "a long query": lambda each: {"query": each.report},
    "with `language`": lambda each: {"query": each.query, "language": "python" if each.path.suffix == ".py" else "c"},
}


def rows(daemon: Daemon, ripgrep: Baseline) -> Iterator[Row]:
    """The rows of a daemon that is searchable. Times are of whole requests, and no request is repeated."""
    drawn = samples(daemon.roots[0])

    def times(route: str, arguments: Callable[[Sample], dict[str, Any] | None]) -> list[float]:
        bodies = list(map(arguments, islice(drawn, _REQUESTS_PER_FORM)))
        return [timed(daemon.client.request, route, body) for body in bodies]

    daemon.search(next(drawn).sentence)  # The first request opens the shards.
    for measure, forms, at_most in (("exact search", EXACT, 0.2), ("search with `path`", WITH_PATH, 0.1)):
        by_form = {form: times("/v1/search", arguments) for form, arguments in forms.items()}
        seconds = [each for of_form in by_form.values() for each in of_form]
        row = ripgrep.row(f"{measure}, median of {len(seconds)}", statistics.median(seconds), at_most)
        medians = ", ".join(f"{form} {duration(statistics.median(each))}" for form, each in by_form.items())
        yield row.adding(_p95(seconds)).adding(medians)

    others = {f"search, {form}": times("/v1/search", arguments) for form, arguments in OTHERS.items()}
    others["fetch"] = times("/v1/fetch", lambda each: {"ids": [f"{each.path}:1-20"]})
    others["status"] = times("/v1/status", lambda _: None)
    for measure, seconds in others.items():
        yield Row(f"{measure}, median", "", ripgrep.compare(statistics.median(seconds))).adding(_p95(seconds))


def samples(tree: Path) -> Iterator[Sample]:
    """One for each file in a folder that has both an identifier and a sentence below its licence, in a random order."""
    rng = random.Random(0)
    files = sorted(file for file in tree.glob("*/**/*") if file.suffix in (".c", ".h", ".py"))
    rng.shuffle(files)
    for file in filter(Path.is_file, files):
        text = "\n".join(file.read_text(errors="replace").splitlines()[_LICENCE_LINES:])
        identifiers = sorted(set(_IDENTIFIER.findall(text)))
        sentences = sorted(set(_SENTENCE.findall(text)))
        if identifiers and sentences:
            identifier, sentence = rng.choice(identifiers), rng.choice(sentences)
            lines = [f"{rng.choice(sentences)} in {rng.choice(identifiers)}()." for _ in range(_PARTS_OF_A_REPORT)]
            yield Sample(
                path=PurePosixPath(file.relative_to(tree).as_posix()),
                identifier=identifier,
                sentence=sentence,
                query=rng.choice([identifier, sentence, sentence]),
                report="\n".join(lines),
            )


def _p95(seconds: list[float]) -> str:
    return f"p95 {duration(np.percentile(seconds, 95))}"
