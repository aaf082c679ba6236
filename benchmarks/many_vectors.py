"""Search among all the vectors of a very large tree: its memory, its time, and how much of the exact answer it finds.

Embedding such a tree takes hours, so the vectors are Django's, repeated with noise. Queries are embedded by the model.
"""

import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
from vectr.pipeline.embedding import pack, unpack
from vectr.pipeline.index import Catalog, Indexer, Replica, View, file_of
from vectr.pipeline.search import NEAREST_PASSAGES, Searcher
from vectr.pipeline.system import usable_cores

from .corpora import DJANGO
from .daemon import Daemon, indexed, megabytes_on_disk
from .linux_search import WITH_PATH, samples
from .results import Baseline, Row, duration, timed
from .workload import with_noise

_NOISE = 0.012
_QUERIES = 100
_CHUNKS_PER_BATCH = 5_000
_MOST_VECTORS = 500_000
_MOST_MEGABYTES = 1_200


def django_vectors() -> np.ndarray:
    """Django's different vectors. They take minutes to compute unless `fully-ready` or `sharing` has cached them."""
    with indexed(DJANGO.fetch()) as view:
        return unpack(list(dict.fromkeys(blob for _, blob in view.catalog.vectors.all())))


def rows(daemon: Daemon, ripgrep: Baseline, real_vectors: np.ndarray) -> Iterator[Row]:
    """Fill the index of a stopped daemon that was searchable, then run it, and stop it again."""
    daemon.install_model()
    _fill_with_noise(daemon, real_vectors)
    yield _build_bases(daemon)

    drawn = list(islice(samples(daemon.roots[0]), _QUERIES))
    forms = list(WITH_PATH.values())
    requests = {
        "search": [{"query": each.sentence} for each in drawn],
        "search with `path`": [forms[number % len(forms)](each) for number, each in enumerate(drawn)],
    }
    daemon.start()
    try:
        count = daemon.wait_for("fully_ready", every=0.5)["vectors_total"]
        times = {name: [timed(daemon.search, **each) for each in bodies] for name, bodies in requests.items()}
        memory, references_pending = daemon.memory(), daemon.status()["references_pending"]
    finally:
        daemon.end()

    yield Row("vectors needed", f"≤ {_MOST_VECTORS:,}", f"{count:,}", count <= _MOST_VECTORS)
    row = Row("memory with them", f"≤ {_MOST_MEGABYTES:,} MB private", str(memory), memory.private <= _MOST_MEGABYTES)
    yield row.adding("workers were still storing references") if references_pending else row
    yield Row("the index on disk then", "", f"{megabytes_on_disk(daemon.cache / 'workspaces'):,.0f} MB")
    for name, seconds in times.items():
        row = ripgrep.row(f"{name} among them, p95", np.percentile(seconds, 95), at_most=0.25)
        yield row.adding(f"median {ripgrep.compare(statistics.median(seconds))}")
    yield from _recall_rows(daemon, requests)


def _fill_with_noise(daemon: Daemon, real_vectors: np.ndarray) -> None:
    """Give each passage that lacks a vector one of these, with noise. None of them enters the vector cache."""
    noise = np.random.default_rng(0)
    done = 0
    with daemon.open_index() as (_, index), index.open_catalog() as catalog:
        fingerprint = index.model.fingerprint()
        catalog.vectors.switch_model(index.model.key, fingerprint)
        while files := catalog.vectors.next_batch(_CHUNKS_PER_BATCH)[0]:
            passages = catalog.vectors.pending_passages(files, 2 * _CHUNKS_PER_BATCH)
            real = real_vectors.take(range(done, done + len(passages)), axis=0, mode="wrap")
            vectors = map(pack, with_noise(real, _NOISE, noise))
            catalog.vectors.add(zip(passages, vectors, strict=True), files, fingerprint, computed=0)
            done += len(passages)


def _build_bases(daemon: Daemon) -> Row:
    with daemon.open_index() as (workspace, index):

        def build(shard: int) -> float:
            with Indexer(workspace, index) as indexer:
                return timed(indexer.rebuild_base, shard)

        with index.open_catalog() as catalog:
            shards = catalog.vectors.shards_needing_a_base()
        with ThreadPoolExecutor(usable_cores()) as pool:
            seconds = list(pool.map(build, shards))
    return Row(f"building a vector base, the slowest of {len(shards)}", "", duration(max(seconds, default=0)))


def _recall_rows(daemon: Daemon, requests: dict[str, list[dict[str, str]]]) -> Iterator[Row]:
    with daemon.open_index() as (workspace, index):
        replica = Replica(workspace, index)
        replica.catch_up()
        with replica.view() as view:
            chunks, vectors = _all_vectors(view.catalog)
            for name, bodies in requests.items():
                share = _share_of_exact_top_ten(view, chunks, vectors, bodies)
                yield Row(f"{name}: its share of the exact top ten", "≥ 0.98", f"{share:.3f}", share >= 0.98)


def _all_vectors(catalog: Catalog) -> tuple[np.ndarray, np.ndarray]:
    chunks, blobs = zip(*catalog.vectors.all(), strict=True)
    return np.array(chunks), unpack(list(blobs))


def _share_of_exact_top_ten(view: View, chunks: np.ndarray, vectors: np.ndarray, bodies: list[dict[str, str]]) -> float:
    """How many of a query's ten nearest passages in its scope are among those that search takes from the index."""
    queries = view.vectors.embedder.embed([each["query"] for each in bodies], are_queries=True)
    found = []
    for body, query, cosines in zip(bodies, queries, queries @ vectors.T, strict=True):
        files = Searcher(view).scope(None, [body["path"]]).files if "path" in body else None
        in_scope = slice(None) if files is None else np.isin(file_of(chunks), list(files))
        exact = chunks[in_scope][np.argsort(-cosines[in_scope])[:10]]
        found += np.isin(exact, view.vectors.nearest(query, NEAREST_PASSAGES, files)).tolist()
    return statistics.mean(found)
