"""Results as rows of a Markdown table."""

import platform
import statistics
from typing import NamedTuple

import psutil


class Row(NamedTuple):
    measure: str
    target: str
    result: str
    holds: bool | None = None


def percentile(values: list[float], rank: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def print_header() -> None:
    machine = f"{platform.system()} {platform.machine()}, {psutil.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}\n")
    print("| Measure | Target | Result | Holds |\n|---|---|---|---|", flush=True)


def print_row(row: Row) -> None:
    verdict = {None: "", True: "yes", False: "**no**"}[row.holds]
    print(f"| {row.measure} | {row.target} | {row.result} | {verdict} |", flush=True)
