"""Grep through a daemon against ripgrep, pattern by pattern, on Django; and the time of a name and a long query."""

import random
import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .baselines import RIPGREP, ripgrep_seconds
from .corpora import DJANGO, LabelledReport
from .daemon import Daemon, fresh_daemon
from .results import Baseline, Row, duration, timed
from .workload import defined_names

_PATTERNS_PER_FORM = 8
_REPEATS = 3
_NAMES = 300
_PAUSE_SECONDS = 0.02
_WITHOUT_LITERAL = [
    r"\d{4}-\d{2}-\d{2}",
    r"\b[A-Z]{12,}\b",
    r"[ \t]+$",
    r"\b\w{40,}\b",
    r"(\d{1,3}\.){3}\d{1,3}",
    r"[0-9a-f]{32}",
    r"^\s*[a-z]+\s*[-+*]=\s*\d+$",
    r"^.{300,}$",
    r"[A-Z][a-z]+[A-Z][a-z]+\d",
]


class Pattern(NamedTuple):
    """A search, as Vectr's arguments and as ripgrep's flags."""

    form: str
    text: str
    regex: bool = False
    whole_word: bool = False
    ignore_case: bool = False

    @property
    def ripgrep_flags(self) -> list[str]:
        flags = {"-F": not self.regex, "-w": self.whole_word, "-i": self.ignore_case}
        return [flag for flag, is_given in flags.items() if is_given]


def rows(reports: list[LabelledReport]) -> Iterator[Row]:
    tree = DJANGO.fetch()
    with fresh_daemon(tree, model=False) as daemon:
        daemon.start()
        daemon.wait_for("searchable", every=0.2)
        while daemon.status()["references_pending"]:
            time.sleep(1)
        yield defined_name_row(daemon, Baseline(RIPGREP, ripgrep_seconds(tree)))
        yield _grep_row(daemon, tree, "that hold a literal", _with_literals(tree), at_most=0.3)
        without = [Pattern("no literal", text, regex=True) for text in _WITHOUT_LITERAL]
        yield _grep_row(daemon, tree, "that hold none", without, at_most=2)
        if reports:
            seconds = [timed(daemon.search, report.text) for report in reports]
            row = Baseline(RIPGREP, ripgrep_seconds(tree)).row("a long query, p95", np.percentile(seconds, 95), 2)
            yield row.adding(f"median {duration(statistics.median(seconds))}")


def defined_name_row(daemon: Daemon, ripgrep: Baseline) -> Row:
    """Search an idle daemon for names that the source defines, each once."""
    seconds = []
    for name in defined_names(daemon.roots[0], _NAMES, seed="search"):
        time.sleep(_PAUSE_SECONDS)
        seconds.append(timed(daemon.search, name))
    row = ripgrep.row(f"a defined name, idle, median of {len(seconds)}", statistics.median(seconds), at_most=0.08)
    return row.adding(f"p95 {duration(np.percentile(seconds, 95))}")


def _with_literals(tree: Path) -> list[Pattern]:
    """Patterns of the forms that agents use, made from names and lines drawn at random."""
    rng = random.Random(1)
    names = defined_names(tree, 6 * _PATTERNS_PER_FORM, seed="grep")
    lines = [line.strip() for file in sorted(tree.glob("django/db/**/*.py")) for line in file.read_text().splitlines()]
    phrases = rng.sample([line[:30] for line in lines if len(line) > 30], _PATTERNS_PER_FORM)
    words = rng.sample([word for line in lines for word in re.findall(r"\b[a-z]{6,}\b", line)], _PATTERNS_PER_FORM)
    patterns = [Pattern("phrase", phrase) for phrase in phrases]
    patterns += [Pattern("common word, any case", word, ignore_case=True) for word in words]
    for start in range(0, len(names), 6):
        plain, word, defined, called, one, other = names[start : start + 6]
        patterns += [
            Pattern("name", plain),
            Pattern("whole word", word, whole_word=True),
            Pattern("definition", rf"(def|class) {defined}\b", regex=True),
            Pattern("call", rf"{called}\(.*\)", regex=True),
            Pattern("either of two", f"{one}|{other}", regex=True),
        ]
    return patterns


def _grep_row(daemon: Daemon, tree: Path, which: str, patterns: list[Pattern], at_most: float) -> Row:
    """Each pattern is timed with both in turn. Vectr's time is that of its first page, of up to 10,000 lines."""
    ours, theirs = [], []
    for pattern in patterns:
        options = {"regex": pattern.regex, "whole_word": pattern.whole_word, "ignore_case": pattern.ignore_case}
        command = ["rg", "-n", *pattern.ripgrep_flags, "-e", pattern.text, str(tree)]
        pairs = [
            (
                timed(daemon.search, pattern.text, exact=True, **options),
                timed(subprocess.run, command, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL),
            )
            for _ in range(_REPEATS)
        ]
        ours.append(statistics.median(each for each, _ in pairs))
        theirs.append(statistics.median(each for _, each in pairs))
    ratios = np.divide(ours, theirs)
    ratio = float(np.median(ratios))
    forms = np.array([pattern.form for pattern in patterns])
    by_form = ", ".join(f"{form} {np.median(ratios[forms == form]):.2f}×" for form in dict.fromkeys(forms))
    result = f"{duration(statistics.median(ours))}, {ratio:.2f}× {RIPGREP} ({duration(statistics.median(theirs))})"
    measure = f"grep, median of {len(patterns)} patterns {which}"
    return Row(measure, f"≤ {at_most:g}× {RIPGREP}", f"{result}; {by_form}; worst {max(ratios):.2f}×", ratio <= at_most)
