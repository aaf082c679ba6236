"""Prints the table of docs/benchmarks.md. Run it on an idle machine."""

import argparse
import shutil
import sys
from pathlib import Path

from . import (
    call_graph,
    chaos,
    combined,
    confidence,
    conversations,
    delivery,
    embedding,
    kills,
    proxy,
    ranking,
    recall,
    records,
    scale,
    sharing,
    soak,
    tuning,
)
from .corpora import ANSIBLE, DJANGO, EVALUATION
from .speed import SpeedRun
from .table import print_header, print_row


def main() -> None:
    parts = {
        "django": lambda: SpeedRun(DJANGO, not arguments.quick).rows(),
        "ansible": lambda: SpeedRun(ANSIBLE, not arguments.quick).rows(),
        "recall": recall.rows,
        "kills": kills.rows,
        "chaos": chaos.rows,
        "soak": soak.rows,
        "delivery": delivery.rows,
        "proxy": proxy.rows,
        "records": records.rows,
        "conversations": conversations.rows,
        "sharing": sharing.rows,
        "scale": scale.rows,
        "workers": scale.worker_rows,
        "calls": call_graph.rows,
        "embedding": embedding.rows,
        "ranking": lambda: ranking.rows(arguments.labels),
        "held-out": lambda: tuning.rows(arguments.labels),
        "confidence": lambda: confidence.rows(arguments.labels),
        "combined": lambda: combined.rows(arguments.labels, with_vectors=not arguments.quick),
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", action="append", choices=parts, help="run just this part; may be repeated")
    parser.add_argument("--quick", action="store_true", help="leave out the rows that need all of Django's vectors")
    parser.add_argument(
        "--labels", type=Path, default=EVALUATION, help="the folder with corpora.json and queries.jsonl"
    )
    arguments = parser.parse_args()
    if shutil.which("rg") is None:
        sys.exit("The benchmarks compare with ripgrep. Install it first.")
    print_header()
    for part in arguments.only or parts:
        for row in parts[part]():
            print_row(row)


main()
