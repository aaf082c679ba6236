"""Django from nothing to `fully_ready`, and then what a clone, a worktree and an idle search cost."""

import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from vectr.pipeline.embedding import Embedder, ModelFolder, export_float32, fetch_model
from vectr.pipeline.index import file_of, published_text
from vectr.workers import usable_cores

from . import baselines
from .corpora import DJANGO, HOME
from .daemon import Daemon, fresh_daemon
from .table import Row
from .workload import python_files, sample_queries

_SAMPLED_CHUNKS = 200


def _git(folder: Path, *arguments: str | Path) -> None:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def _to_the_end(daemon: Daemon, *flags: str) -> tuple[float, dict]:
    started = time.perf_counter()
    daemon.start(*flags)
    status = daemon.wait_for("fully_ready", every=0.25)
    return time.perf_counter() - started, status


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory(dir=HOME) as scratch:
        main, worktree, clone, archive = (Path(scratch, name) for name in ("main", "worktree", "clone", "vectors.bin"))
        shutil.copytree(DJANGO.fetch(), main, symlinks=True)
        for command in (
            ["init"],
            ["add", "-A"],
            ["commit", "-m", "all"],
            ["worktree", "add", worktree],
            ["clone", ".", clone],
        ):
            _git(main, *command)
        with fresh_daemon(main) as daemon:
            cold, status = _to_the_end(daemon)
            yield Row("Django, empty cache to `fully_ready`", "", f"{cold:.0f} s, {status['vectors_total']:,} vectors")
            yield from idle_search_rows(daemon, main)
            daemon.stop()
            daemon.share_vectors()
            daemon.vectr("cache", "export", str(archive))
            yield _against_float32(daemon, cold, status["vectors_total"])
            sibling, floor = Daemon([worktree], daemon.environment), baselines.floor(worktree)
            try:
                seconds, status = _to_the_end(sibling)
            finally:
                sibling.stop()
            result = f"{seconds / floor:.1f} floors ({seconds:.1f} s); {status['vectors_computed']} embedded"
            holds = seconds <= 4 * floor and not status["vectors_computed"]
            yield Row("a second worktree, to `fully_ready`", "≤ 4 floors, nothing embedded", result, holds)
        for number, file in enumerate(python_files(clone)[: status["indexed_files"] // 100]):
            file.write_text(f"# Revised.\n{file.read_text()}\n\ndef added_{number}(value):\n    return value\n")
        with fresh_daemon(clone) as daemon:
            floor = baselines.floor(clone)
            seconds, status = _to_the_end(daemon, "--warm-from", str(archive))
        result = f"{seconds / floor:.1f} floors ({seconds:.1f} s; {cold:.0f} s without)"
        result += f"; {status['vectors_computed']} embedded"
        result += f"; the archive has {archive.stat().st_size / 1e6:.0f} MB"
        yield Row("a clone with an archive from 1% of files earlier", "≤ 5 floors", result, seconds <= 5 * floor)


def idle_search_rows(daemon: Daemon, tree: Path) -> Iterator[Row]:
    embedder, scan, (names, sentences) = Embedder(ModelFolder()), baselines.scan(tree), sample_queries(tree, 200)

    def medians(queries: list[str]) -> tuple[float, float]:
        searches, embeddings = [], []
        for query in queries:
            started = time.perf_counter()
            embedder.embed([query])
            embeddings.append((between := time.perf_counter()) - started)
            daemon.search(query)
            searches.append(time.perf_counter() - between)
        return statistics.median(searches), statistics.median(embeddings)

    whole, alone = medians(sentences)
    result = f"{whole / alone:.1f}× ({whole * 1000:.1f} against {alone * 1000:.1f} ms)"
    yield Row("idle search over HTTP, p50", "≤ 2.5× embedding the query", result, whole <= 2.5 * alone)
    whole, _ = medians(names)
    result = f"{whole / scan:.2f} ({whole * 1000:.1f} against {scan * 1000:.0f} ms)"
    yield Row("the same for one identifier", "≤ 1/10 scan", result, whole <= scan / 10)


def _against_float32(daemon: Daemon, seconds: float, vectors: int) -> Row:
    measure, target = "that, against optimum's fp32 export over whole chunks", "≥ 6× faster"
    if find_spec("optimum") is None:
        return Row(measure, target, "skipped: needs the `export` extra")
    with daemon.catalog() as db:
        chunks = db.execute("SELECT id, first, last FROM chunks JOIN vectors ON chunk = id ORDER BY id").fetchall()
        sample = random.Random(0).sample(chunks, _SAMPLED_CHUNKS)
        texts = [
            "\n".join(published_text(db, file_of(id_)).split("\n")[first - 1 : last]) for id_, first, last in sample
        ]
    model = ModelFolder()
    with tempfile.TemporaryDirectory() as scratch:
        reference = Embedder(model, 512, export_float32(fetch_model(model.name, lambda *_: None), Path(scratch)))
    with ThreadPoolExecutor(usable_cores()) as pool:
        started = time.perf_counter()
        list(pool.map(reference.embed, ([text] for text in texts)))
        theirs = (time.perf_counter() - started) * vectors / len(texts)
    return Row(
        measure, target, f"{theirs / seconds:.1f}× ({seconds:.0f} against {theirs:.0f} s)", theirs >= 6 * seconds
    )
