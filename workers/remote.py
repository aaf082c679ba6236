"""Embedding on other machines: a Huey queue on Redis, the daemon's feeder of it, and the remote worker.

Remote workers take the backlog of vectors from its end, and local workers from its start. Nothing is set aside for
the remote ones, so whatever becomes of them or of Redis, no work is lost or held up.
"""

import base64
import contextlib
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, cast

import msgspec
from huey import RedisExpireHuey
from huey.consumer import Worker
from huey.registry import Message
from huey.serializer import Serializer

from ..pipeline import embedding
from ..pipeline.errors import VectrError
from ..pipeline.index import IndexFolder, Topic, VectorBatch, VectorFiller
from ..pipeline.web import display_url

# A process that has not called `announce` for this long counts as gone.
_PRESENCE_SECONDS = 10
_RESULT_SECONDS = 300
_CHUNKS_PER_JOB = 64
_JOBS_PER_WORKER = 2
# A job with no result after this long counts as lost.
_LOST_SECONDS = 90
_BUSY_PAUSE_SECONDS = 0.1
_IDLE_PAUSE_SECONDS = 1.0
_FAILING_PAUSE_SECONDS = 2.0

log = logging.getLogger(__name__)


def refuse_without_redis() -> None:
    """Raise unless the optional Redis client is installed."""
    if find_spec("redis") is None:
        raise VectrError("--queue needs Vectr's `redis` extra, or `pip install redis`.")


# The queue.


class _Job(msgspec.Struct, tag=True):
    id: str
    name: str
    texts: list[str]


class _Result(msgspec.Struct, tag=True):
    vectors: list[str]


class _JsonSerializer(Serializer):
    """Jobs and results travel as data, never as pickles, so that whoever can write to Redis can run nothing here."""

    def _serialize(self, data: Any) -> bytes:
        if isinstance(data, Message):
            return msgspec.json.encode(_Job(data.id, data.name, texts=data.args[0]))
        return msgspec.json.encode(_Result(data if type(data) is list else []))  # Or it is Huey's record of a failure.

    def _deserialize(self, data: bytes) -> Any:
        decoded = msgspec.json.decode(data, type=_Job | _Result)
        if isinstance(decoded, _Result):
            return decoded.vectors
        fields: dict[str, Any] = dict.fromkeys(Message._fields)
        fields.update(id=decoded.id, name=decoded.name, retries=0, retry_delay=0, args=(decoded.texts,), kwargs={})
        return Message(**fields)


class RemoteQueue:
    """The jobs for one model. Each model has a queue of its own, so that no job can reach a worker with another."""

    def __init__(self, url: str, fingerprint: str, embed: Callable[[list[str]], list[bytes]] | None = None) -> None:
        """Only a worker gives `embed`."""
        refuse_without_redis()
        self._url = url
        self._fingerprint = fingerprint
        self.huey = RedisExpireHuey(
            f"vectr{fingerprint}", url=url, serializer=_JsonSerializer(), expire_time=_RESULT_SECONDS
        )
        self._redis: Any = cast(Any, self.huey.storage).conn
        self._redis.connection_pool.connection_kwargs.update(socket_timeout=5, socket_connect_timeout=2)

        @self.huey.task(name="embed")
        def run(texts: list[str]) -> list[str]:
            assert embed is not None
            return [base64.b64encode(vector).decode() for vector in embed(texts)]

        self._task = run

    @contextlib.contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turn a failure of Redis in this block into a `VectrError`."""
        from redis import RedisError

        try:
            yield
        except RedisError as error:
            raise VectrError(f"Redis at {display_url(self._url)} does not answer: {error}") from None

    def send(self, texts: list[str]) -> str:
        """Queue a job, and return its id."""
        return self._task(texts).id

    def take_result(self, job: str) -> list[bytes] | None:
        """A job's vectors. None while there is no result, and empty for one that cannot be read."""
        try:
            vectors = self.huey.get(job)
            if vectors is None:
                return None
            self.huey.delete(job)
            return [base64.b64decode(vector, validate=True) for vector in vectors]
        except (ValueError, TypeError):
            return []

    def announce(self, role: str, member: str, model_name: str) -> None:
        """Say that a daemon or a worker is there. It goes by the server's clock, since the machines' own may differ."""
        now = self._redis.time()[0]
        key = f"vectr.{role}s"
        self._redis.zadd(key, {f"{self._fingerprint} {member} {model_name}": now})
        self._redis.zremrangebyscore(key, 0, now - _PRESENCE_SECONDS)

    def present(self, role: str) -> tuple[list[str], list[str]]:
        """The daemons or workers that are there with our model, and the models that the others have."""
        now = self._redis.time()[0]
        members = []
        other_models = set()
        for entry in self._redis.zrangebyscore(f"vectr.{role}s", now - _PRESENCE_SECONDS, time.time() * 2):
            fingerprint, _, rest = entry.decode(errors="replace").partition(" ")
            member, _, model_name = rest.partition(" ")
            if fingerprint == self._fingerprint:
                members.append(member)
            else:
                other_models.add(f"{model_name} ({fingerprint})")
        return members, sorted(other_models)


# The daemon's side.


class _SentJob(NamedTuple):
    batch: VectorBatch
    sent_at: float


class RemoteFeeder:
    """Keeps each remote worker supplied with texts, and publishes the vectors that come back."""

    def __init__(self, index: IndexFolder, url: str) -> None:
        self._index = index
        self._url = url
        self._catalog = index.open_catalog()
        self._name = secrets.token_hex(6)
        self._sent: dict[str, _SentJob] = {}
        self._workers: set[str] = set()

    def feed_for_ever(self) -> None:
        while (manifest := self._index.model.manifest()) is None:
            time.sleep(_IDLE_PAUSE_SECONDS)
        queue = RemoteQueue(self._url, manifest.fingerprint)
        filler = VectorFiller(self._index.model, manifest)
        while True:
            try:
                with queue.explaining_errors():
                    queue.announce("daemon", self._name, Path(self._index.model.name).name)
                    self._collect_results(queue, filler)
                    self._send_jobs(queue, filler)
                failure = ""
                pause = _BUSY_PAUSE_SECONDS if self._sent else _IDLE_PAUSE_SECONDS
            except VectrError as error:
                self._sent.clear()
                self._workers.clear()
                failure = f"{error} Local workers go on."
                pause = _FAILING_PAUSE_SECONDS
            self._catalog.post_notice(Topic.QUEUE_ERROR, failure)
            self._catalog.post_notice(Topic.REMOTE_WORKERS, str(len(self._workers)) if self._workers else "")
            time.sleep(pause)

    def _collect_results(self, queue: RemoteQueue, filler: VectorFiller) -> None:
        """Publish finished jobs, and forget those that may be lost."""
        workers, _ = queue.present("worker")
        has_lost_a_worker = not self._workers.issubset(workers)
        self._workers = set(workers)
        for job, (batch, sent_at) in list(self._sent.items()):
            vectors = queue.take_result(job)
            if vectors and len(vectors) == len(batch.missing) and embedding.are_unit_vectors(vectors):
                filler.publish(self._catalog, batch, dict(zip(batch.missing, vectors, strict=True)))
            if vectors is not None or has_lost_a_worker or time.monotonic() > sent_at + _LOST_SECONDS:
                del self._sent[job]

    def _send_jobs(self, queue: RemoteQueue, filler: VectorFiller) -> None:
        while len(self._sent) < _JOBS_PER_WORKER * len(self._workers):
            taken = [file for job in self._sent.values() for file in job.batch.files]
            files, _ = self._catalog.vectors.next_batch(_CHUNKS_PER_JOB, taken, from_the_end=True)
            if not files:
                return
            batch = filler.gather(self._catalog, files)
            if not batch.missing:
                filler.publish(self._catalog, batch, computed={})
                return
            job = queue.send(list(batch.missing.values()))
            self._sent[job] = _SentJob(batch, time.monotonic())


# The worker's side.


def run_remote_worker(url: str, threads: int) -> None:
    """Embed what daemons put on Redis, for ever. It needs no checkout.

    The model lets go of the interpreter's lock, so each thread keeps a core busy.
    """
    model = embedding.EmbeddingModel()
    model.prepare()
    backend = model.load(in_bulk=True)
    model_name = Path(model.name).name

    def embed(texts: list[str]) -> list[bytes]:
        vectors = list(map(embedding.pack, backend.embed(texts)))
        log.info("Embedded %d texts.", len(texts))
        return vectors

    queue = RemoteQueue(url, backend.manifest.fingerprint, embed)
    logging.getLogger("huey").setLevel(logging.CRITICAL)  # It would print a traceback at each poll of a dead server.
    members = [secrets.token_hex(6) for _ in range(threads)]
    for _ in members:
        worker = Worker(queue.huey, threading.Event(), default_delay=0.1, max_delay=1, backoff=1.5)
        threading.Thread(target=_work_for_ever, args=[worker], daemon=True).start()

    last_status = ""
    while True:
        try:
            with queue.explaining_errors():
                daemons, other_models = queue.present("daemon")
                for member in members:
                    queue.announce("worker", member, model_name)
        except VectrError as error:
            status = f"{error} Trying again."
        else:
            if other_models and not daemons:
                ours = f"{model_name} ({backend.manifest.fingerprint})"
                raise VectrError(f"Refused: this worker has {ours}, and the queue needs {', '.join(other_models)}.")
            status = f"Serving {len(daemons)} daemon(s) with {threads} thread(s) of {model_name}."
        if status != last_status:
            log.info("%s", status)
            last_status = status
        time.sleep(_PRESENCE_SECONDS / 5)


def _work_for_ever(worker: Worker) -> None:
    while True:
        worker.loop()
