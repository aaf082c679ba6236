"""Taking times, and printing results as rows of a Markdown table."""

import platform
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import psutil


class Row(NamedTuple):
    """One measure. `holds` is None where there is no target."""

    measure: str
    target: str
    result: str
    holds: bool | None = None

    def adding(self, detail: str) -> "Row":
        """The same row, with more said in its result."""
        return self._replace(result=f"{self.result}; {detail}")


class Baseline(NamedTuple):
    """A time to compare with, taken on the same machine at about the same moment."""

    name: str
    seconds: float

    def compare(self, seconds: float) -> str:
        """Describe a time: itself first, then its ratio to the baseline."""
        return f"{duration(seconds)}, {seconds / self.seconds:.2f}× {self.name} ({duration(self.seconds)})"

    def row(self, measure: str, seconds: float, at_most: float) -> Row:
        """The row for a time whose target is `at_most` times the baseline."""
        holds = bool(seconds <= at_most * self.seconds)
        return Row(measure, f"≤ {at_most:g}× {self.name}", self.compare(seconds), holds)


def timed(function: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    """Call a function, and return the seconds that it took."""
    started = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - started


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:,.1f} s"


def print_table(rows: Iterable[Row]) -> list[Row]:
    """Print each row as soon as it is measured, since a run can take hours. Returns the rows."""
    machine = f"{platform.system()} {platform.machine()}, {psutil.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}\n")
    print("| Measure | Target | Result | Holds |\n|---|---|---|---|", flush=True)
    printed = []
    for row in rows:
        verdict = {None: "", True: "yes", False: "**no**"}[row.holds]
        print(f"| {row.measure} | {row.target} | {row.result} | {verdict} |", flush=True)
        printed.append(row)
    return printed
