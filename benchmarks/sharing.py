"""Django from nothing to `fully_ready`, and then what an idle search, a second worktree and a clone cost."""

import random
import shutil
import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from vectr.pipeline.embedding import EmbeddingModel
from vectr.pipeline.system import usable_cores

from .baselines import PARSING, RIPGREP, parse_seconds, ripgrep_seconds
from .corpora import DJANGO, scratch_folder
from .daemon import Daemon, fresh_daemon
from .embedding import CAN_EXPORT, NO_EXPORT, float32_embedder
from .results import Baseline, Row, duration, timed
from .workload import git, python_files, sample_queries

_QUERIES = 200
_SAMPLED_CHUNKS = 200
_WHOLE_CHUNK_TOKENS = 512
_POLL_SECONDS = 0.25


def rows() -> Iterator[Row]:
    with scratch_folder() as scratch:
        main, worktree, clone, archive = (scratch / name for name in ("main", "worktree", "clone", "vectors.bin"))
        shutil.copytree(DJANGO.fetch(), main, symlinks=True)
        git(main, "init")
        git(main, "add", "-A")
        git(main, "commit", "-m", "all")
        git(main, "worktree", "add", worktree)
        git(main, "clone", ".", clone)
        with fresh_daemon(main) as daemon:
            seconds = daemon.time_start("fully_ready", every=_POLL_SECONDS)
            status = daemon.status()
            vectors = status["vectors_total"]
            yield Row("Django, empty cache to `fully_ready`", "", f"{duration(seconds)} for {vectors:,} vectors")
            yield from _idle_search_rows(daemon)
            daemon.stop()
            daemon.share_vectors()
            daemon.vectr("cache", "export", str(archive))
            yield _float32_row(daemon, seconds)
            yield _worktree_row(Daemon([worktree], daemon.environment))
        yield _clone_row(clone, archive, changed_files=status["indexed_files"] // 100)


def _idle_search_rows(daemon: Daemon) -> Iterator[Row]:
    tree = daemon.roots[0]
    embedder = EmbeddingModel().load()
    ripgrep = Baseline(RIPGREP, ripgrep_seconds(tree))
    names, sentences = sample_queries(tree, _QUERIES)

    def median_times(queries: list[str]) -> tuple[float, float]:
        embeddings, searches = [], []
        for query in queries:
            embeddings.append(timed(embedder.embed, [query]))
            searches.append(timed(daemon.search, query))
        return statistics.median(embeddings), statistics.median(searches)

    embedding, search = median_times(sentences)
    yield Baseline("embedding the query", embedding).row("idle search over HTTP, p50", search, at_most=2.5)
    _, search = median_times(names)
    yield ripgrep.row("the same for one identifier", search, at_most=0.08)


def _float32_row(daemon: Daemon, our_seconds: float) -> Row:
    """Compare with the time that optimum's export would take over whole chunks, worked out from a sample."""
    measure = "empty cache to `fully_ready`, against optimum's fp32 export over whole chunks"
    target = "≥ 6× faster"
    if not CAN_EXPORT:
        return Row(measure, target, NO_EXPORT)
    with daemon.open_index() as (_, index), index.open_catalog() as catalog:
        every_text = catalog.vectors.chunk_texts()
    texts = random.Random(0).sample(every_text, _SAMPLED_CHUNKS)
    reference = float32_embedder(max_tokens=_WHOLE_CHUNK_TOKENS)
    with ThreadPoolExecutor(usable_cores()) as pool:
        sample_seconds = timed(lambda: list(pool.map(reference.embed, ([text] for text in texts))))
    their_seconds = sample_seconds * len(every_text) / len(texts)
    result = f"{duration(our_seconds)} against {duration(their_seconds)}, {their_seconds / our_seconds:.1f}× faster"
    return Row(measure, target, result, their_seconds >= 6 * our_seconds)


def _worktree_row(daemon: Daemon) -> Row:
    parsing = Baseline(PARSING, parse_seconds(daemon.roots[0]))
    try:
        seconds = daemon.time_start("fully_ready", every=_POLL_SECONDS)
        embedded = daemon.status()["vectors_computed"]
    finally:
        daemon.stop()
    return Row(
        "a second worktree, to `fully_ready`",
        f"≤ 4× {PARSING}; nothing embedded",
        f"{parsing.compare(seconds)}; {embedded} embedded",
        seconds <= 4 * parsing.seconds and not embedded,
    )


def _clone_row(clone: Path, archive: Path, changed_files: int) -> Row:
    for number, file in enumerate(python_files(clone)[:changed_files]):
        file.write_text(f"# Revised.\n{file.read_text()}\n\ndef added_{number}(value):\n    return value\n")
    with fresh_daemon(clone) as daemon:
        parsing = Baseline(PARSING, parse_seconds(clone))
        seconds = daemon.time_start("fully_ready", "--warm-from", str(archive), every=_POLL_SECONDS)
        embedded = daemon.status()["vectors_computed"]
    row = parsing.row("a clone with an archive from 1% of files earlier, to `fully_ready`", seconds, at_most=5)
    return row.adding(f"{embedded} embedded; the archive has {archive.stat().st_size / 1e6:.0f} MB")
