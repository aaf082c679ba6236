"""The speed rows: one large corpus, against its own floor and scan."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from vectr.pipeline.errors import VectrError

from . import baselines
from .corpora import DJANGO, Corpus
from .daemon import Daemon, fresh_daemon
from .resources import idle_share, peak_megabytes, workers_holding_a_model
from .table import Row, percentile
from .workload import look_up_names, mixed_queries, python_files, time_edits

_EDITS = 30
_SEARCHES = 300
_LOOK_UPS = 200
_SETTLE_SECONDS = 15


class SpeedRun:
    def __init__(self, corpus: Corpus, to_the_end: bool) -> None:
        self._name = corpus.name
        self._tree = corpus.fetch()
        self._is_django = corpus == DJANGO
        self._to_the_end = to_the_end and self._is_django
        self._scan = baselines.scan(self._tree)
        self._django_scan = self._scan if self._is_django else baselines.scan(DJANGO.fetch())
        # Each empty index is timed right after a floor of its own, since the machine's speed drifts.
        self._floors: list[float] = []
        self._cold_starts: list[float] = []
        self._files = python_files(self._tree)
        self._queries = mixed_queries(self._tree, _SEARCHES)

    def rows(self) -> Iterator[Row]:
        for _ in range(4 if self._is_django else 0):
            with fresh_daemon(self._tree) as daemon:
                self._start_cold(daemon)
        yield Row(f"**{self._name}**: scan", "", f"{self._scan * 1000:.0f} ms")
        with fresh_daemon(self._tree) as daemon:
            daemon.start()
            daemon.wait_for("watcher_pending_files")
            yield self._edits(daemon, "words", self._files[:_EDITS], "searchable")

        with fresh_daemon(self._tree) as daemon:
            self._start_cold(daemon)
            yield self._cold_start_row()
            with peak_megabytes(daemon) as peaks:
                daemon.wait_for("vectors_done")
                daemon.wait_for("embedder_ready")
                yield self._searches(daemon)
                if self._is_django:
                    yield from (self._look_ups(daemon, operation) for operation in ("locate", "trace"))
                yield self._edits(daemon, "vectors", self._files[-_EDITS:], "fully_ready")
                if self._to_the_end:
                    daemon.wait_for("fully_ready", every=1)
                    for query in self._queries:
                        daemon.search(query)
            yield Row("a worker's peak memory", "≤ 400 MB", f"{peaks['worker']:.0f} MB", peaks["worker"] <= 400)
            if self._to_the_end:
                yield Row("the API's peak memory", "≤ 500 MB", f"{peaks['api']:.0f} MB", peaks["api"] <= 500)
                yield self._idle(daemon)
            yield self._restart(daemon)
            if self._to_the_end:
                daemon.share_vectors()

    def _start_cold(self, daemon: Daemon) -> None:
        self._floors.append(baselines.floor(self._tree))
        started = time.perf_counter()
        daemon.start()
        daemon.wait_for("searchable", every=0.1)
        self._cold_starts.append(time.perf_counter() - started)

    def _cold_start_row(self) -> Row:
        ratios = [seconds / floor for seconds, floor in zip(self._cold_starts, self._floors, strict=True)]
        median, seconds, floor = map(statistics.median, (ratios, self._cold_starts, self._floors))
        result = f"{median:.2f} floors ({seconds:.1f} s; a floor is {floor:.2f} s)"
        spread = f", from {min(ratios):.2f} to {max(ratios):.2f} in {len(ratios)} runs" if len(ratios) > 1 else ""
        return Row("empty index to `searchable`", "≤ 2.5 floors", result + spread, median <= 2.5)

    def _searches(self, daemon: Daemon) -> Row:
        seconds, failures = [], 0
        for query in self._queries:
            time.sleep(0.05)  # Back to back, searches would keep the workers off their cores.
            started = time.perf_counter()
            try:
                daemon.search(query)
            except VectrError:
                failures += 1
            seconds.append(time.perf_counter() - started)
        if daemon.status()["fully_ready"]:
            raise RuntimeError("Embedding ended before the searches did.")
        p50, p95 = (percentile(seconds, rank) for rank in (50, 95))
        return Row(
            "search while embedding",
            "p50 ≤ 1/3 scan, p95 ≤ 1 scan, none fails",
            f"p50 {p50 / self._scan:.2f} ({p50 * 1000:.0f} ms), p95 {p95 / self._scan:.2f} ({p95 * 1000:.0f} ms), "
            f"{failures} of {len(seconds)} failed",
            p50 <= self._scan / 3 and p95 <= self._scan and not failures,
        )

    def _look_ups(self, daemon: Daemon, operation: str) -> Row:
        seconds = []
        for name in look_up_names(self._tree, _LOOK_UPS, seed=operation):
            time.sleep(0.05)
            started = time.perf_counter()
            daemon.client.request(f"/v1/{operation}", {"name": name})
            seconds.append(time.perf_counter() - started)
        p50, p95 = (percentile(seconds, rank) for rank in (50, 95))
        result = f"p95 {p95 / self._scan:.2f} ({p95 * 1000:.0f} ms), p50 {p50 / self._scan:.2f} ({p50 * 1000:.0f} ms)"
        return Row(f"{operation} while embedding", "p95 ≤ 1/4 scan", result, p95 <= self._scan / 4)

    def _edits(self, daemon: Daemon, tier: str, files: list[Path], ends_at: str) -> Row:
        scans = [each / self._django_scan for each in time_edits(daemon, files, lambda: not daemon.status()[ends_at])]
        median, p95 = statistics.median(scans), percentile(scans, 95)
        return Row(
            f"saved to found, in the backlog of {tier}",
            "≤ 5 scans of Django",
            f"median {median:.1f} ({median * self._django_scan * 1000:.0f} ms), p95 {p95:.1f}, "
            f"worst {max(scans):.1f} of {len(scans)}",
            p95 <= 5,
        )

    def _idle(self, daemon: Daemon) -> Row:
        time.sleep(_SETTLE_SECONDS)
        share, holding = idle_share(daemon), workers_holding_a_model(daemon)
        result = f"{share:.2%} of a core; {holding} workers hold a model"
        return Row("idle for a minute", "< 1% of a core; no model", result, share < 0.01 and not holding)

    def _restart(self, daemon: Daemon) -> Row:
        daemon.client.request("/v1/index", {})
        before = daemon.status()
        daemon.stop()
        started = time.perf_counter()
        daemon.start()
        after = daemon.wait_for("searchable")
        seconds = time.perf_counter() - started
        floors = seconds / statistics.median(self._floors)
        if before["fully_ready"]:
            after = daemon.wait_for("fully_ready")
        # Vectors that were still owed may be computed; only those beyond the gain are repeats.
        again = max(0, after["vectors_computed"] - (after["vectors_done"] - before["vectors_done"]))
        result = f"{floors:.2f} floors ({seconds:.2f} s); {after['files_parsed']} parsed and {again} embedded again"
        holds = floors <= 0.5 and not after["files_parsed"] and not again
        return Row("restart to `searchable`", "≤ 1/2 floor, no work again", result, holds)
