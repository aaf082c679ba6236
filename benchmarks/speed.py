"""The speed of indexing, search and edits on one large corpus, against its own baselines."""

import random
import secrets
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from vectr.pipeline.errors import VectrError

from .baselines import PARSING, RIPGREP, parse_seconds, ripgrep_seconds
from .corpora import DJANGO, Corpus
from .daemon import Daemon, fresh_daemon
from .results import Baseline, Row, duration, timed
from .workload import mixed_queries, python_files

_EXTRA_COLD_STARTS = 4
_EDITS = 30
_SEARCHES = 300
# Back to back, requests would keep the workers off their cores.
_PAUSE_SECONDS = 0.05
_SETTLE_SECONDS = 15
_IDLE_SECONDS = 60
_EDIT_TIMEOUT_SECONDS = 60


class SpeedRun:
    """The rows of one corpus. Those that need all of its vectors are measured only with `until_fully_ready`."""

    def __init__(self, corpus: Corpus, until_fully_ready: bool) -> None:
        self._name = corpus.name
        self._tree = corpus.fetch()
        self._is_django = corpus == DJANGO
        self._until_fully_ready = until_fully_ready
        self._ripgrep = Baseline(RIPGREP, ripgrep_seconds(self._tree))
        # An edit should take no longer in a larger corpus, so its baseline is always Django's.
        django_seconds = self._ripgrep.seconds if self._is_django else ripgrep_seconds(DJANGO.fetch())
        self._ripgrep_on_django = Baseline(f"{RIPGREP} on Django", django_seconds)
        # Each cold start is timed right after a parse of its own, since the machine's speed drifts.
        self._parses: list[float] = []
        self._cold_starts: list[float] = []
        self._files = python_files(self._tree)
        self._queries = mixed_queries(self._tree, _SEARCHES)

    def rows(self) -> Iterator[Row]:
        if self._is_django:
            for _ in range(_EXTRA_COLD_STARTS):
                with fresh_daemon(self._tree) as daemon:
                    self._time_cold_start(daemon)
        yield Row(f"**{self._name}**: ripgrep", "", duration(self._ripgrep.seconds))
        with fresh_daemon(self._tree) as daemon:
            daemon.start()
            daemon.wait_for("watcher_pending_files")
            yield self._edit_row(daemon, "during lexical indexing", self._files[:_EDITS], until="searchable")

        with fresh_daemon(self._tree) as daemon:
            self._time_cold_start(daemon)
            yield self._cold_start_row()
            with daemon.peak_megabytes() as peaks:
                yield from self._embedding_rows(daemon)
                if self._until_fully_ready:
                    daemon.wait_for("fully_ready", every=1)
                    for query in self._queries:
                        daemon.search(query)
            yield Row("a worker's peak memory", "≤ 400 MB", f"{peaks['worker']:.0f} MB", peaks["worker"] <= 400)
            if self._until_fully_ready:
                yield Row("the API's peak memory", "≤ 500 MB", f"{peaks['api']:.0f} MB", peaks["api"] <= 500)
                yield _idle_row(daemon)
            yield self._restart_row(daemon)
            if self._until_fully_ready:
                daemon.share_vectors()

    def _time_cold_start(self, daemon: Daemon) -> None:
        self._parses.append(parse_seconds(self._tree))
        self._cold_starts.append(daemon.time_start("searchable", every=0.1))

    def _cold_start_row(self) -> Row:
        ratios = np.divide(self._cold_starts, self._parses)
        ratio = statistics.median(ratios.tolist())
        seconds = statistics.median(self._cold_starts)
        result = f"{duration(seconds)}, {ratio:.2f}× {PARSING} ({duration(statistics.median(self._parses))})"
        if len(ratios) > 1:
            result += f", from {min(ratios):.2f}× to {max(ratios):.2f}× in {len(ratios)} runs"
        return Row("empty index to `searchable`", f"≤ 2.5× {PARSING}", result, ratio <= 2.5)

    def _embedding_rows(self, daemon: Daemon) -> Iterator[Row]:
        """The rows that are measured while the workers embed."""
        daemon.wait_for("vectors_done")
        daemon.wait_for("embedder_ready")
        yield self._search_row(daemon)
        yield self._edit_row(daemon, "while embedding", self._files[-_EDITS:], until="fully_ready")

    def _search_row(self, daemon: Daemon) -> Row:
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
        ripgrep = self._ripgrep
        return Row(
            "search while embedding",
            f"p50 ≤ 0.33×, p95 ≤ 1× {RIPGREP}; none fails",
            f"p50 {ripgrep.compare(p50)}; p95 {ripgrep.compare(p95)}; {failures} of {len(seconds)} failed",
            p50 <= ripgrep.seconds / 3 and p95 <= ripgrep.seconds and not failures,
        )

    def _edit_row(self, daemon: Daemon, when: str, files: list[Path], until: str) -> Row:
        seconds = _time_edits(daemon, files, until)
        row = self._ripgrep_on_django.row(f"saved to found {when}, p95", np.percentile(seconds, 95), at_most=5)
        median = self._ripgrep_on_django.compare(statistics.median(seconds))
        return row.adding(f"median {median}; worst {duration(max(seconds))} of {len(seconds)}")

    def _restart_row(self, daemon: Daemon) -> Row:
        daemon.client.request("/v1/index", {})
        before = daemon.status()
        daemon.stop()
        seconds = daemon.time_start("searchable", every=0.05)
        after = daemon.wait_for("fully_ready" if before["fully_ready"] else "searchable")
        # Vectors that were still pending may be computed; only those beyond the gain are repeats.
        embedded_again = max(0, after["vectors_computed"] - (after["vectors_done"] - before["vectors_done"]))
        parsing = Baseline(PARSING, statistics.median(self._parses))
        return Row(
            "restart to `searchable`",
            f"≤ 0.5× {PARSING}; no work again",
            f"{parsing.compare(seconds)}; {after['files_parsed']} parsed and {embedded_again} embedded again",
            seconds <= parsing.seconds / 2 and not after["files_parsed"] and not embedded_again,
        )


def _idle_row(daemon: Daemon) -> Row:
    time.sleep(_SETTLE_SECONDS)
    before = daemon.cpu_seconds()
    time.sleep(_IDLE_SECONDS)
    share = (daemon.cpu_seconds() - before) / _IDLE_SECONDS
    workers = daemon.processes_of("worker")
    with_model = sum(any("onnxruntime" in region.path for region in worker.memory_maps()) for worker in workers)
    result = f"{share:.2%} of a core; {with_model} workers hold a model"
    return Row("idle for a minute", "< 1% of a core; no model", result, share < 0.01 and not with_model)


def _time_edits(daemon: Daemon, files: list[Path], until: str) -> list[float]:
    """Time an edit of each file, stopping when the status field `until` is true. The files are then restored."""
    seconds = []
    originals = {}
    try:
        for file in files:
            time.sleep(random.uniform(0.1, 0.3))
            if daemon.status()[until]:
                break
            originals[file] = file.read_bytes()
            name = "zq" + "".join(secrets.choice("bcdfghjkmnp") for _ in range(10))
            file.write_bytes(originals[file] + f"\n\ndef {name}():\n    return 1\n".encode())
            seconds.append(timed(_wait_until_found, daemon, name, file))
    finally:
        for file, original in originals.items():
            file.write_bytes(original)
    return seconds


def _wait_until_found(daemon: Daemon, name: str, file: Path) -> None:
    deadline = time.monotonic() + _EDIT_TIMEOUT_SECONDS
    while not any(name in hit["content"] for hit in daemon.search(name, n_results=3)):
        if time.monotonic() > deadline:
            raise TimeoutError(f"The edit of {file} was never found.")
        time.sleep(0.02)
