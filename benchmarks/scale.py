"""Growth: a large corpus against a small one, many vectors, more workers, and many clients."""

import contextlib
import itertools
import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
from vectr.memory.recall import unit
from vectr.pipeline.embedding import ModelFolder, pack, unpack
from vectr.pipeline.errors import VectrError
from vectr.pipeline.index import IndexFolder, VectorFiller, VectorReplica, backlog, decompress
from vectr.pipeline.workspace import StateFolder, cache_root
from vectr.workers import listen

from . import baselines
from .corpora import ANSIBLE, DJANGO
from .daemon import Daemon, fresh_daemon
from .notebooks import empty_project, notebook_of
from .resources import peak_megabytes
from .table import Row, percentile
from .workload import mixed_queries

_NOISE = 0.012
_RATE_SECONDS = 20
_CLIENTS, _CLIENT_SECONDS = 32, 60


def fill_with_noise(daemon: Daemon, real: np.ndarray) -> None:
    """Every chunk of a stopped daemon's index that lacks a vector gets a real one of another, with noise."""
    noise, numbers = np.random.default_rng(0), itertools.count()
    with mock.patch.dict(os.environ, daemon.environment), daemon.catalog() as db:
        filler = VectorFiller(model := ModelFolder(), model.manifest())
        while files := backlog.next_files_to_embed(db, [], 190)[0]:
            keys = (batch := filler.gather(db, files)).missing
            rows = real[[next(numbers) % len(real) for _ in keys]] + noise.normal(0, _NOISE, (len(keys), real.shape[1]))
            filler.publish(db, batch, dict(zip(keys, map(pack, unit(rows)), strict=True)))


def rows() -> Iterator[Row]:
    if not (cache := cache_root() / "vectors" / f"{ModelFolder().fingerprint()}.sqlite").exists():
        sys.exit("`scale` needs real vectors. Run `--only sharing` first.")
    with contextlib.closing(sqlite3.connect(cache)) as known:
        real = unpack([row for (row,) in known.execute("SELECT vector FROM vectors")])
    per_megabyte = []
    for corpus in (DJANGO, DJANGO, DJANGO, ANSIBLE):
        baselines.scan(tree := corpus.fetch())
        with fresh_daemon(tree) as daemon:
            started = time.perf_counter()
            daemon.start()
            daemon.wait_for("searchable", every=0.1)
            seconds = time.perf_counter() - started
            daemon.stop()
            with daemon.catalog() as db:
                megabytes = sum(len(decompress(text)) for (text,) in db.execute("SELECT text FROM contents")) / 1e6
            per_megabyte.append(seconds / megabytes)
            if corpus == ANSIBLE:
                ratio = per_megabyte[-1] / sorted(per_megabyte[:-1])[1]
                result = f"{ratio:.2f}× ({seconds:.0f} s for {megabytes:.0f} MB of text)"
                yield Row("time to `searchable` for each MB, ansible against Django", "≤ 1.3×", result, ratio <= 1.3)
                fill_with_noise(daemon, real)
                yield _many_vectors(daemon, len(real))


def _many_vectors(daemon: Daemon, real: int) -> Row:
    tree, seconds = daemon.roots[0], []
    scan, queries = baselines.scan(tree), mixed_queries(tree, 200)
    daemon.start()
    with peak_megabytes(daemon) as peaks:
        count = daemon.wait_for("fully_ready", every=1)["vectors_total"]
        for query in queries:
            started = time.perf_counter()
            daemon.search(query)
            seconds.append(time.perf_counter() - started)
    daemon.stop()
    with mock.patch.dict(os.environ, daemon.environment), daemon.catalog() as db:
        (replica := VectorReplica(IndexFolder(StateFolder.of(tree)))).catch_up()
        chunks, blobs = zip(*db.execute("SELECT chunk, vector FROM vectors"), strict=True)
        on_disk = sum(file.stat().st_size for file in StateFolder.of(tree).path.rglob("*")) / 1e6
    vectors, found = unpack(list(blobs)), 0
    for query in replica.embedder.embed(queries):
        found += len(
            {chunks[at] for at in np.argpartition(-(vectors @ query), 10)[:10]} & set(replica.nearest(query, 100))
        )
    p95, share = percentile(seconds, 95), found / (10 * len(queries))
    result = f"{p95 / scan:.2f} ({p95 * 1000:.0f} ms); {share:.3f}"
    result += f"; the API takes {peaks['api']:.0f} MB, and the index {on_disk:.0f} MB of disk"
    measure = f"search among {count:,} vectors ({real:,} real ones, with noise), p95; share of the exact top ten"
    return Row(measure, "≤ 1/4 scan; ≥ 0.98", result, p95 <= scan / 4 and share >= 0.98)


def _rate(daemon: Daemon) -> float:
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


def worker_rows() -> Iterator[Row]:
    rates = {}
    with listen([]) as spare:
        port = str(spare.getsockname()[1])
    queue = ["--queue", f"redis://127.0.0.1:{port}"]
    with fresh_daemon(DJANGO.fetch()) as daemon, contextlib.ExitStack() as others:
        for workers in ("2", "1"):
            daemon.environment["VECTR_WORKERS"] = workers
            daemon.start()
            rates[workers] = _rate(daemon)
            daemon.stop()
        remote = [sys.executable, "-P", "-m", "vectr.cli", "run", "worker", *queue]
        for command in (["redis-server", "--port", port, "--bind", "127.0.0.1", "--save", ""], remote):
            others.callback(
                subprocess.Popen(
                    command, env=daemon.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                ).kill
            )
        daemon.start(*queue)
        daemon.wait_for("searchable")
        next(process for role, process in daemon.processes() if role == "worker").suspend()
        rates["redis"] = _rate(daemon)
    two, redis = rates["2"] / rates["1"], rates["redis"] / rates["1"]
    result = f"{two:.2f}×; {redis:.2f}× (one makes {rates['1']:.0f} a second)"
    yield Row(
        "vectors/s: two local workers; a Redis worker; against one local",
        "≥ 1.6×; ≥ 0.9×",
        result,
        two >= 1.6 and redis >= 0.9,
    )
    yield _many_clients()


def _many_clients() -> Row:
    tree, saved, failures = DJANGO.fetch(), {}, []
    queries = mixed_queries(tree, 300)
    with empty_project(), fresh_daemon(tree) as daemon:
        daemon.start()
        deadline = time.monotonic() + _CLIENT_SECONDS

        def use(client: int) -> None:
            for turn in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count()):
                try:
                    daemon.search(query := queries[(client * 9 + turn) % len(queries)])
                    note = f"Client {client} asked, in turn {turn}: {query}"
                    saved[note] = daemon.client.request("/v1/remember", {"content": note})["note_id"]
                except VectrError as error:
                    failures.append(error)

        with ThreadPoolExecutor(_CLIENTS) as pool:
            list(pool.map(use, range(_CLIENTS)))
        daemon.stop()
        with notebook_of(tree).reading() as pages:
            lost = len(saved.items() - {(note.content, note.id) for note in pages.find()})
    result = f"{len(failures)} failures; {lost} of {len(saved):,} notes lost"
    return Row(
        f"{_CLIENTS} clients for a minute, while indexing",
        "no failure, no note lost",
        result,
        not failures and not lost,
    )
