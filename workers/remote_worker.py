"""A worker that needs no checkout: it embeds what daemons put on Redis."""

import logging
import secrets
import threading
import time
from pathlib import Path

from huey.consumer import Worker

from ..pipeline.embedding import ModelFolder, pack, prepare_model
from ..pipeline.errors import VectrError
from .remote_queue import PRESENCE_SECONDS, RemoteQueue

log = logging.getLogger(__name__)


def run_remote_worker(url: str, threads: int) -> None:
    """The model lets go of the interpreter's lock, so each thread keeps a core busy."""
    prepare_model(model := ModelFolder())
    backend, name = model.load(in_bulk=True), Path(model.name).name

    def embed(texts: list[str]) -> list[bytes]:
        vectors = list(map(pack, backend.embed(texts)))
        log.info("Embedded %d texts.", len(texts))
        return vectors

    queue = RemoteQueue(url, backend.manifest.fingerprint, embed)
    logging.getLogger("huey").setLevel(logging.CRITICAL)  # It would print a traceback at each poll of a dead server.
    members, last_said = [secrets.token_hex(6) for _ in range(threads)], ""
    for _ in members:
        worker = Worker(queue.huey, threading.Event(), default_delay=0.1, max_delay=1, backoff=1.5)
        threading.Thread(target=_work_for_ever, args=[worker], daemon=True).start()
    while True:
        try:
            with queue.explaining():
                daemons, other_models = queue.present("daemon")
                for member in members:
                    queue.announce("worker", member, name)
        except VectrError as error:
            daemons, other_models, said = [], [], f"{error} Trying again."
        else:
            said = f"Serving {len(daemons)} daemon(s) with {threads} thread(s) of {name}."
        if other_models and not daemons:
            ours = f"{name} ({backend.manifest.fingerprint})"
            raise VectrError(f"Refused: this worker has {ours}, and the queue needs {', '.join(other_models)}.")
        if said != last_said:
            log.info("%s", last_said := said)
        time.sleep(PRESENCE_SECONDS / 5)


def _work_for_ever(worker: Worker) -> None:
    while True:
        worker.loop()
