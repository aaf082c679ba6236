"""Measure the figures of docs/benchmarks.md, and print them as a table. Run it on an idle machine."""

import argparse
import shutil
import sys
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path

from . import (
    call_graph,
    chaos,
    command,
    confidence,
    conversations,
    definitions,
    delivery,
    embedding,
    fully_ready,
    gpu,
    grep,
    idle,
    kills,
    linux,
    lookups,
    messages,
    offers,
    ranking,
    recall,
    records,
    references,
    reports,
    scale,
    sharing,
    soak,
    speed,
    tests_to_run,
    tuning,
)
from .corpora import ANSIBLE, DJANGO, LABELS, LabelledCorpora, labelled_corpora, labelled_reports
from .results import Row, print_table

# Each part takes the command's options. `scale` needs the vectors that `sharing` leaves.
PARTS: dict[str, Callable[[argparse.Namespace], Iterable[Row]]] = {
    "django": lambda options: speed.SpeedRun(DJANGO, until_fully_ready=not options.quick).rows(),
    "ansible": lambda _: speed.SpeedRun(ANSIBLE, until_fully_ready=False).rows(),
    "linux": lambda options: linux.rows(waits_for_references=not options.quick),
    "first-pass": lambda _: speed.worker_rows(),
    "idle": lambda _: idle.rows(),
    "command": lambda _: command.rows(),
    "recall": lambda _: recall.quality_rows(),
    "recall-cost": lambda _: recall.cost_rows(),
    "kills": lambda _: kills.rows(),
    "chaos": lambda _: chaos.rows(),
    "soak": lambda _: soak.rows(),
    "delivery": lambda _: delivery.rows(),
    "proxy": lambda _: delivery.proxy_rows(),
    "records": lambda _: records.rows(),
    "conversations": lambda _: conversations.ranking_rows(),
    "compact": lambda _: conversations.compact_rows(),
    "fully-ready": lambda _: fully_ready.rows(),
    "sharing": lambda _: sharing.rows(),
    "scale": lambda _: scale.rows(),
    "workers": lambda _: scale.worker_rows(),
    "calls": lambda _: call_graph.rows(),
    "definitions": lambda _: definitions.rows(),
    "references": lambda _: references.rows(),
    "tests-to-run": lambda _: tests_to_run.rows(),
    "embedding": lambda _: embedding.rows(),
    "gpu": lambda _: gpu.rows(),
    "ranking": lambda options: _with_labels(options, ranking.rows),
    "held-out": lambda options: _with_labels(options, tuning.held_out_rows),
    "confidence": lambda options: _with_labels(options, confidence.rows),
    "combined": lambda options: _with_labels(
        options, lambda corpora: tuning.one_workspace_rows(corpora, with_vectors=not options.quick)
    ),
    "reports": lambda options: _with_reports(options, lambda releases: reports.rows(releases, not options.quick)),
    "offers": lambda options: _with_reports(options, offers.rows),
    "lookups": lambda _: lookups.rows(),
    "messages": lambda _: messages.rows(),
    "grep": lambda options: grep.rows(list(chain(*_releases(options).values()))),
}


def _releases(options: argparse.Namespace) -> reports.Releases:
    return labelled_reports(options.labels) if (options.labels / "reports.jsonl").exists() else {}


def _with_reports(options: argparse.Namespace, rows: Callable[[reports.Releases], Iterable[Row]]) -> Iterable[Row]:
    if releases := _releases(options):
        return rows(releases)
    return [Row("reports", "", "skipped: no labelled reports; see --labels")]


def _with_labels(options: argparse.Namespace, rows: Callable[[LabelledCorpora], Iterable[Row]]) -> Iterable[Row]:
    if not options.labels.exists():
        return [Row("ranking", "", "skipped: no labelled queries; see --labels")]
    return rows(labelled_corpora(options.labels))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="run just this part; may be repeated")
    parser.add_argument("--quick", action="store_true", help="leave out the rows that need a large corpus's vectors")
    parser.add_argument("--labels", type=Path, default=LABELS, help="the folder with the labelled queries and reports")
    options = parser.parse_args()
    if shutil.which("rg") is None:
        sys.exit("The benchmarks compare with ripgrep. Install it first.")
    print_table(row for part in options.only or PARTS for row in PARTS[part](options))


if __name__ == "__main__":
    main()
