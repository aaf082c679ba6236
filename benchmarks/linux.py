"""Linux, the largest corpus: one cold start with no model, and then everything else on that index."""

import random
import statistics
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from . import edits, linux_graph, linux_search, many_vectors
from .baselines import PARSING, RIPGREP, c_parse_seconds, ripgrep_seconds, warm_page_cache
from .corpora import LINUX
from .daemon import Daemon, fresh_daemon, megabytes_on_disk
from .results import Baseline, Row, duration

# So that the edits are spread over the first pass.
_EDIT_PAUSE_SECONDS = 6
_MEMORY_PAUSE_SECONDS = 3
# Longer than a daemon keeps its workers and its caches.
_SETTLE_SECONDS = 55


def rows(waits_for_references: bool) -> Iterator[Row]:
    tree = LINUX.fetch()
    files = random.Random(0).sample(sorted(tree.rglob("*.c")), 2 * edits.EDITS)
    ripgrep = Baseline(RIPGREP, ripgrep_seconds(tree))
    on_django = edits.baseline()
    yield Row("**Linux**: ripgrep", "", duration(ripgrep.seconds))
    with fresh_daemon(tree, model=False) as daemon:
        parse_before = c_parse_seconds(tree)
        started = time.perf_counter()
        daemon.start()
        is_searchable = threading.Event()
        with ThreadPoolExecutor() as pool:
            peak = pool.submit(_peak_megabytes, daemon, is_searchable)
            edited = pool.submit(edits.time_edits, daemon, files[::2], "searchable", _EDIT_PAUSE_SECONDS)
            try:
                status = daemon.wait_for("searchable", every=0.5)
                searchable_at = time.perf_counter()
            finally:
                is_searchable.set()
        daemon.end()
        parsing = Baseline(PARSING, statistics.mean([parse_before, c_parse_seconds(tree)]))
        cold_start = parsing.row("empty index to `searchable`", searchable_at - started, at_most=2.5)
        yield cold_start.adding(f"{status['indexed_files']:,} files; {megabytes_on_disk(daemon.cache):,.0f} MB on disk")
        yield edits.row("during the first pass", edited.result(), on_django)
        yield Row("private memory during the first pass, at its peak", "", f"{peak.result():,.0f} MB")

        warm_page_cache(tree)
        yield parsing.row("restart to `searchable`", daemon.time_start("searchable", every=0.1), at_most=0.3)
        restarted_at = time.perf_counter()
        time.sleep(_MEMORY_PAUSE_SECONDS)
        yield _memory_row(daemon, "before any request, while references are stored")
        yield from linux_search.rows(daemon, ripgrep)
        yield from linux_graph.rows(daemon, ripgrep)
        yield edits.row("while references are stored", edits.time_edits(daemon, files[1::2]), on_django)
        yield _memory_row(daemon, "just after those requests")
        if waits_for_references:
            while daemon.status()["references_pending"]:
                time.sleep(5)
            yield Row("references stored, after", "", duration(time.perf_counter() - restarted_at))
            ripgrep = Baseline(RIPGREP, ripgrep_seconds(tree))
            yield from linux_search.rows(daemon, ripgrep)
            yield from linux_graph.rows(daemon, ripgrep)
            yield _memory_row(daemon, "just after those requests")
            time.sleep(_SETTLE_SECONDS)
            yield _memory_row(daemon, "at rest")
        daemon.end()
        yield from many_vectors.rows(daemon, ripgrep, many_vectors.django_vectors())


def _peak_megabytes(daemon: Daemon, until: threading.Event) -> float:
    peak = 0.0
    while not until.wait(_MEMORY_PAUSE_SECONDS):
        peak = max(peak, daemon.memory().private)
    return peak


def _memory_row(daemon: Daemon, when: str) -> Row:
    memory = daemon.memory()
    return Row(f"memory with no model, {when}", "≤ 500 MB private", str(memory), memory.private <= 500)
