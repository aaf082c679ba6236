"""Sending the backlog of vectors to workers on other machines.

They work from its end and the local workers from its start. Nothing is set aside for them, so whatever becomes of a
remote worker or of Redis, no work is lost or held up.
"""

import logging
import secrets
import time
from pathlib import Path
from typing import NamedTuple

from ..pipeline.embedding import are_unit_vectors
from ..pipeline.errors import VectrError
from ..pipeline.index import Batch, IndexFolder, Topic, VectorFiller, backlog, post_notice
from .remote_queue import RemoteQueue

_CHUNKS_PER_JOB = 64
_JOBS_PER_WORKER = 2
_LOST_SECONDS = 90
_PAUSE_SECONDS = {"busy": 0.1, "idle": 1.0, "failing": 2.0}

log = logging.getLogger(__name__)


class _Sent(NamedTuple):
    batch: Batch
    at: float


class RemoteFeeder:
    def __init__(self, index: IndexFolder, url: str) -> None:
        self._index, self._url, self._db = index, url, index.connect()
        self._name = secrets.token_hex(6)
        self._sent: dict[str, _Sent] = {}
        self._workers: set[str] = set()

    def feed_for_ever(self) -> None:
        while (manifest := self._index.model.manifest()) is None:
            time.sleep(_PAUSE_SECONDS["idle"])
        queue, filler = RemoteQueue(self._url, manifest.fingerprint), VectorFiller(self._index.model, manifest)
        while True:
            try:
                with queue.explaining():
                    self._step(queue, filler)
                pace, failure = "busy" if self._sent else "idle", ""
            except VectrError as error:
                self._sent, self._workers = {}, set()
                pace, failure = "failing", f"{error} Local workers go on."
            post_notice(self._db, Topic.QUEUE_ERROR, failure)
            post_notice(self._db, Topic.REMOTE_WORKERS, str(len(self._workers) or ""))
            time.sleep(_PAUSE_SECONDS[pace])

    def _step(self, queue: RemoteQueue, filler: VectorFiller) -> None:
        queue.announce("daemon", self._name, Path(self._index.model.name).name)
        workers, former = set(queue.present("worker")[0]), self._workers
        self._workers = workers
        for job, (batch, sent_at) in list(self._sent.items()):
            vectors = queue.result(job)
            if vectors and len(vectors) == len(batch.missing) and are_unit_vectors(vectors):
                filler.publish(self._db, batch, dict(zip(batch.missing, vectors, strict=True)))
            if vectors is not None or not former <= workers or time.monotonic() > sent_at + _LOST_SECONDS:
                del self._sent[job]
        while len(self._sent) < _JOBS_PER_WORKER * len(workers):
            taken = [file for each in self._sent.values() for file in each.batch.files]
            if not (files := backlog.next_files_to_embed(self._db, taken, _CHUNKS_PER_JOB, from_the_end=True)[0]):
                break
            if not (batch := filler.gather(self._db, files)).missing:
                filler.publish(self._db, batch, {})
                break
            self._sent[queue.send(list(batch.missing.values()))] = _Sent(batch, time.monotonic())
