"""How long locate, trace and impact take on Django through a daemon, and a trace before references are stored."""

import statistics
import time
from collections.abc import Iterator

import numpy as np

from .baselines import RIPGREP, ripgrep_seconds
from .corpora import DJANGO
from .daemon import Daemon, fresh_daemon
from .results import Baseline, Row, duration, timed
from .workload import defined_names

_NAMES = 300
_EARLY_NAMES = 20
_TARGETS = {"locate": 0.25, "trace": 0.3, "impact": 1}


def rows() -> Iterator[Row]:
    tree = DJANGO.fetch()
    early_names = defined_names(tree, _EARLY_NAMES, seed="early")
    ripgrep = Baseline(RIPGREP, ripgrep_seconds(tree))
    with fresh_daemon(tree, model=False) as daemon:
        daemon.start()
        daemon.wait_for("searchable")
        searchable = time.perf_counter()
        early = _times(daemon, "trace", early_names)
        pending = daemon.status()["references_pending"]
        yield Row(
            f"trace before references are stored ({pending:,} files still lack them afterwards)",
            "",
            f"p50 {ripgrep.compare(statistics.median(early))}; worst {duration(max(early))}",
        )
        while daemon.status()["references_pending"]:
            time.sleep(0.2)
        yield Row("from `searchable` until they are stored", "", duration(time.perf_counter() - searchable))
        time.sleep(1)
        for operation, target in _TARGETS.items():
            ripgrep = Baseline(RIPGREP, ripgrep_seconds(tree))
            seconds = _times(daemon, operation, defined_names(tree, _NAMES, seed=operation))
            row = ripgrep.row(f"{operation}, p95", np.percentile(seconds, 95), at_most=target)
            yield row.adding(f"p50 {ripgrep.compare(statistics.median(seconds))}; worst {duration(max(seconds))}")


def _times(daemon: Daemon, operation: str, names: list[str]) -> list[float]:
    return [timed(daemon.client.request, f"/v1/{operation}", {"name": name}) for name in names]
