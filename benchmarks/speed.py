"""The speed of indexing, search and edits on one large corpus, against its own baselines."""

import statistics
import time
from collections.abc import Iterator

import numpy as np
from vectr.pipeline.errors import VectrError

from . import edits
from .baselines import PARSING, RIPGREP, parse_seconds, ripgrep_seconds
from .corpora import DJANGO, Corpus
from .daemon import Daemon, fresh_daemon
from .results import Baseline, Row, duration, timed
from .workload import mixed_queries, python_files

_RUNS_ON_DJANGO = 5
_RUNS_FOR_EACH_POOL = 3
_SEARCHES = 300
# Back to back, requests would keep the workers off their cores.
_PAUSE_SECONDS = 0.05


class SpeedRun:
    """The rows of one corpus. Those that need all of its vectors are measured only with `until_fully_ready`."""

    def __init__(self, corpus: Corpus, until_fully_ready: bool) -> None:
        self._name = corpus.name
        self._tree = corpus.fetch()
        self._runs = _RUNS_ON_DJANGO if corpus == DJANGO else 1
        self._until_fully_ready = until_fully_ready
        self._files = python_files(self._tree)
        self._queries = mixed_queries(self._tree, _SEARCHES)

    def rows(self) -> Iterator[Row]:
        # A baseline is taken only while no daemon is at work, and so before each start.
        ripgrep = Baseline(RIPGREP, ripgrep_seconds(self._tree))
        yield Row(f"**{self._name}**: ripgrep", "", duration(ripgrep.seconds))
        yield from self._start_rows()
        on_django = edits.baseline()
        seconds = []
        for _ in range(self._runs):
            with fresh_daemon(self._tree) as daemon:
                daemon.start()
                files = self._files[len(seconds) : len(seconds) + edits.EDITS]
                seconds += edits.time_edits(daemon, files, until="searchable")
        yield edits.row("during the first pass", seconds, on_django)

        ripgrep, on_django = Baseline(RIPGREP, ripgrep_seconds(self._tree)), edits.baseline()
        with fresh_daemon(self._tree) as daemon:
            daemon.start()
            with daemon.peak_megabytes() as peaks:
                daemon.wait_for("vectors_done", every=0.5)
                daemon.wait_for("embedder_ready")
                yield self._search_row(daemon, ripgrep)
                seconds = edits.time_edits(daemon, self._files[-edits.EDITS :], until="fully_ready")
                yield edits.row("while embedding", seconds, on_django)
                if self._until_fully_ready:
                    daemon.wait_for("fully_ready", every=1)
                    for query in self._queries:
                        daemon.search(query)
            yield Row("a worker's peak memory", "≤ 400 MB", f"{peaks['worker']:.0f} MB", peaks["worker"] <= 400)
            if self._until_fully_ready:
                peak = peaks["api"] + peaks["embedder"]
                yield Row("the API's peak memory, with its model's", "≤ 500 MB", f"{peak:.0f} MB", peak <= 500)
                daemon.share_vectors()

    def _start_rows(self) -> Iterator[Row]:
        """Each run is a parse, a cold start and a restart, since the machine's speed drifts."""
        parses, sources, cold_starts, restarts = [], [], [], []
        parsed_again = 0
        for _ in range(self._runs):
            with fresh_daemon(self._tree) as daemon:
                parses.append(parse_seconds(self._tree))
                sources.append(daemon.time_start("source_searchable", every=0.1))
                cold_starts.append(sources[-1] + timed(daemon.wait_for, "searchable", every=0.1))
                daemon.stop()
                restarts.append(daemon.time_start("searchable", every=0.03))
                parsed_again += daemon.status()["files_parsed"]
        yield _start_row("empty index to `searchable`", cold_starts, parses, at_most=2.5)
        yield _start_row("empty index to `source_searchable`", sources, parses, at_most=1)
        restart = _start_row("restart to `searchable`", restarts, parses, at_most=0.3)
        yield restart.adding(f"{parsed_again} parsed again")._replace(holds=restart.holds and not parsed_again)

    def _search_row(self, daemon: Daemon, ripgrep: Baseline) -> Row:
        seconds = []
        failures = 0
        for query in self._queries:
            time.sleep(_PAUSE_SECONDS)
            started = time.perf_counter()
            try:
                daemon.search(query)
            except VectrError:
                failures += 1
            seconds.append(time.perf_counter() - started)
        if daemon.status()["fully_ready"]:
            raise RuntimeError("Embedding ended before the searches did.")
        p50, p95 = np.percentile(seconds, [50, 95]).tolist()
        return Row(
            "search while embedding",
            f"p50 ≤ 0.2×, p95 ≤ 0.5× {RIPGREP}; none fails",
            f"p50 {ripgrep.compare(p50)}; p95 {ripgrep.compare(p95)}; {failures} of {len(seconds)} failed",
            p50 <= 0.2 * ripgrep.seconds and p95 <= 0.5 * ripgrep.seconds and not failures,
        )


def _start_row(measure: str, seconds: list[float], parses: list[float], at_most: float) -> Row:
    ratios = np.divide(seconds, parses).tolist()
    ratio = statistics.median(ratios)
    result = f"{duration(statistics.median(seconds))}, {ratio:.2f}× {PARSING} ({duration(statistics.median(parses))})"
    if len(ratios) > 1:
        result += f", from {min(ratios):.2f}× to {max(ratios):.2f}× in {len(ratios)} runs"
    return Row(measure, f"≤ {at_most:g}× {PARSING}", result, ratio <= at_most)


def worker_rows() -> Iterator[Row]:
    """The first pass on Django with one worker and with two, in turn."""
    seconds: dict[int, list[float]] = {1: [], 2: []}
    busy_cores: dict[int, list[float]] = {1: [], 2: []}
    for workers in list(seconds) * _RUNS_FOR_EACH_POOL:
        with fresh_daemon(DJANGO.fetch()) as daemon:
            daemon.environment["VECTR_WORKERS"] = str(workers)
            seconds[workers].append(daemon.time_start("searchable", every=0.1))
            busy_cores[workers].append(daemon.cpu_seconds() / seconds[workers][-1])
    one, two = map(statistics.median, seconds.values())
    cores = " and ".join(f"{statistics.median(each):.1f}" for each in busy_cores.values())
    result = f"{duration(one)}; {duration(two)}, {one / two:.2f}× as fast; {cores} cores busy"
    yield Row("empty index to `searchable`: one worker; two", "", result)
