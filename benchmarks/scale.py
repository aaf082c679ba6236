"""Growth: a large corpus against a small one, many vectors, more workers, and many clients."""

import contextlib
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from vectr.pipeline.errors import VectrError

from . import many_vectors
from .baselines import RIPGREP, ripgrep_seconds, warm_page_cache
from .corpora import ANSIBLE, DJANGO
from .daemon import VECTR, Daemon, free_port, fresh_daemon
from .notes import empty_project, notes_of
from .results import Baseline, Row, duration
from .workload import mixed_queries

_DJANGO_RUNS = 3
_RATE_SECONDS = 20
_CLIENTS = 32
_CLIENT_SECONDS = 60


def rows() -> Iterator[Row]:
    real_vectors = many_vectors.django_vectors()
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
        ripgrep = Baseline(RIPGREP, ripgrep_seconds(daemon.roots[0]))
        yield from many_vectors.rows(daemon, ripgrep, real_vectors)


def _index_text(daemon: Daemon) -> tuple[float, float]:
    """Run it until it is `searchable`. Returns the seconds taken, and the megabytes of text indexed."""
    warm_page_cache(daemon.roots[0])
    seconds = daemon.time_start("searchable", every=0.1)
    daemon.stop()
    with daemon.open_index() as (_, index), index.open_catalog() as catalog:
        return seconds, sum(map(len, catalog.files.texts())) / 1e6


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
    # Until they are stored, references have half of the workers.
    while daemon.status()["references_pending"]:
        time.sleep(0.5)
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
