"""Growth: a large corpus against a small one, many vectors, more workers, and many clients."""

import contextlib
import itertools
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from vectr.pipeline.embedding import pack, unpack
from vectr.pipeline.errors import VectrError
from vectr.pipeline.index import Indexer, Replica

from .baselines import RIPGREP, ripgrep_seconds, warm_page_cache
from .corpora import ANSIBLE, DJANGO
from .daemon import VECTR, Daemon, free_port, fresh_daemon, indexed, megabytes_on_disk
from .notes import empty_project, notes_of
from .results import Baseline, Row, duration, timed
from .workload import mixed_queries, with_noise

_DJANGO_RUNS = 3
_NOISE = 0.012
_QUERIES = 200
_RATE_SECONDS = 20
_CLIENTS = 32
_CLIENT_SECONDS = 60


def rows() -> Iterator[Row]:
    real_vectors = _django_vectors()
    django_rates = []
    for _ in range(_DJANGO_RUNS):
        with fresh_daemon(DJANGO.fetch()) as daemon:
            seconds, megabytes = _index_text(daemon)
            django_rates.append(seconds / megabytes)
    django = Baseline("Django's", statistics.median(django_rates))
    with fresh_daemon(ANSIBLE.fetch()) as daemon:
        seconds, megabytes = _index_text(daemon)
        row = django.row("ansible's time to `searchable` for each MB of text", seconds / megabytes, at_most=1.3)
        yield row.adding(f"{duration(seconds)} for {megabytes:.0f} MB")
        _fill_with_noise(daemon, real_vectors)
        yield from _many_vector_rows(daemon)


def _django_vectors() -> np.ndarray:
    """Django's different vectors. They take minutes to compute unless `sharing` or `django` has cached them."""
    with indexed(DJANGO.fetch()) as view:
        return unpack(list(dict.fromkeys(blob for _, blob in view.catalog.vectors.all())))


def _index_text(daemon: Daemon) -> tuple[float, float]:
    """Run it until it is `searchable`. Returns the seconds taken, and the megabytes of text indexed."""
    warm_page_cache(daemon.roots[0])
    seconds = daemon.time_start("searchable", every=0.1)
    daemon.stop()
    with daemon.open_index() as (_, index), index.open_catalog() as catalog:
        return seconds, sum(map(len, catalog.files.texts())) / 1e6


def _fill_with_noise(daemon: Daemon, real_vectors: np.ndarray) -> None:
    """Give each chunk of a stopped daemon's index that lacks a vector one of these, with noise."""
    noise = np.random.default_rng(0)
    supply = itertools.cycle(real_vectors)

    def embed(texts: list[str]) -> list[bytes]:
        return [pack(with_noise(next(supply), _NOISE, noise)) for _ in texts]

    with daemon.open_index() as (workspace, index), Indexer(workspace, index) as indexer:
        indexer.embed_all(embed)


def _many_vector_rows(daemon: Daemon) -> Iterator[Row]:
    tree = daemon.roots[0]
    ripgrep = Baseline(RIPGREP, ripgrep_seconds(tree))
    queries = mixed_queries(tree, _QUERIES)
    daemon.start()
    with daemon.peak_megabytes() as peaks:
        count = daemon.wait_for("fully_ready", every=1)["vectors_total"]
        seconds = [timed(daemon.search, query) for query in queries]
    daemon.stop()
    yield ripgrep.row(f"search among {count:,} vectors, p95", np.percentile(seconds, 95), at_most=0.25)
    share = _share_of_exact_top_ten(daemon, queries)
    yield Row("its share of the exact top ten", "≥ 0.98", f"{share:.3f}", share >= 0.98)
    on_disk = megabytes_on_disk(daemon.cache / "workspaces")
    yield Row("the API's memory then; the index on disk", "", f"{peaks['api']:.0f} MB; {on_disk:.0f} MB")


def _share_of_exact_top_ten(daemon: Daemon, queries: list[str]) -> float:
    """How many of a query's ten nearest chunks are among the hundred that search takes from the vector index."""
    shares = []
    with daemon.open_index() as (workspace, index):
        replica = Replica(workspace, index)
        replica.catch_up()
        with replica.view() as view:
            chunks, blobs = zip(*view.catalog.vectors.all(), strict=True)
            vectors = unpack(list(blobs))
            for query in view.vectors.embedder.embed(queries):
                exact = {chunks[row] for row in np.argpartition(-(vectors @ query), 10)[:10]}
                shares.append(len(exact.intersection(view.vectors.nearest(query, 100))) / 10)
    return statistics.mean(shares)


def worker_rows() -> Iterator[Row]:
    with fresh_daemon(DJANGO.fetch()) as daemon:
        two = _local_rate(daemon, workers=2)
        one = _local_rate(daemon, workers=1)
        redis = _redis_rate(daemon)
    for name, rate, target in (("two local workers", two, 1.6), ("a Redis worker", redis, 0.9)):
        result = f"{rate:.0f}, {rate / one:.2f}× one local worker ({one:.0f})"
        yield Row(f"vectors a second, {name}", f"≥ {target}× one local worker", result, rate >= target * one)
    yield _many_clients_row()


def _local_rate(daemon: Daemon, workers: int) -> float:
    daemon.environment["VECTR_WORKERS"] = str(workers)
    daemon.start()
    rate = _embedding_rate(daemon)
    daemon.stop()
    return rate


def _redis_rate(daemon: Daemon) -> float:
    """The rate of one worker on a Redis queue, with the daemon's own worker suspended."""
    port = str(free_port())
    queue = ["--queue", f"redis://127.0.0.1:{port}"]
    server = ["redis-server", "--port", port, "--bind", "127.0.0.1", "--save", ""]
    with contextlib.ExitStack() as cleanup:
        for command in (server, [*VECTR, "run", "worker", *queue]):
            process = subprocess.Popen(
                command, env=daemon.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            cleanup.callback(process.kill)
        daemon.start(*queue)
        daemon.wait_for("searchable")
        daemon.processes_of("worker")[0].suspend()
        return _embedding_rate(daemon)


def _embedding_rate(daemon: Daemon) -> float:
    """Vectors a second, between two moments at which a job's were published."""

    def next_publication() -> tuple[float, int]:
        before = daemon.status()["vectors_computed"]
        while (now := daemon.status()["vectors_computed"]) == before:
            time.sleep(0.1)
        return time.perf_counter(), now

    daemon.wait_for("embedder_ready")
    next_publication()
    started, first = next_publication()
    time.sleep(_RATE_SECONDS)
    ended, last = next_publication()
    return (last - first) / (ended - started)


def _many_clients_row() -> Row:
    tree = DJANGO.fetch()
    queries = mixed_queries(tree, 300)
    saved: dict[str, int] = {}
    failures: list[VectrError] = []
    with empty_project(), fresh_daemon(tree) as daemon:
        daemon.start()
        deadline = time.monotonic() + _CLIENT_SECONDS

        def run_client(client: int) -> None:
            turn = 0
            while time.monotonic() < deadline:
                query = queries[(client * 9 + turn) % len(queries)]
                note = f"Client {client} asked, in turn {turn}: {query}"
                try:
                    daemon.search(query)
                    saved[note] = daemon.remember(note)
                except VectrError as error:
                    failures.append(error)
                turn += 1

        with ThreadPoolExecutor(_CLIENTS) as pool:
            for finished in [pool.submit(run_client, client) for client in range(_CLIENTS)]:
                finished.result()
        daemon.stop()
        with notes_of(tree).reading() as transaction:
            lost = len(saved.items() - {(note.content, note.id) for note in transaction.find()})
    return Row(
        f"{_CLIENTS} clients for a minute, while indexing",
        "no failure, no note lost",
        f"{len(failures)} failures; {lost} of {len(saved):,} notes lost",
        not failures and not lost,
    )
