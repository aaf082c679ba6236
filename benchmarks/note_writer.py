"""A script that saves notes until it is killed, and prints each one that was acknowledged or refused."""

import contextlib
import itertools
import os
import signal
import sys
import threading
import time

from vectr.api.client import Client, UnreachableError
from vectr.api.operations.notes.remember import REMEMBER
from vectr.api.service import Call, Service
from vectr.pipeline.errors import VectrError
from vectr.pipeline.workspace import Workspace


def _write_for_ever(root: str, port: int, pause: float) -> None:
    """Through the daemon, or with no port straight into the store. SIGUSR1 suspends it inside a write."""
    service, should_suspend = Service(Workspace([root])), threading.Event()
    signal.signal(signal.SIGUSR1, lambda *_: should_suspend.set())
    for number in itertools.count():
        if should_suspend.is_set():
            with contextlib.suppress(VectrError), service.notebook().writing():
                should_suspend.clear()
                os.kill(os.getpid(), signal.SIGSTOP)
        began = time.monotonic()
        given = {"content": f"Note {number} of writer {os.getpid()} at {time.time_ns()}"}
        try:
            if port:
                note_id = Client(port).request("/v1/remember", given)["note_id"]
            else:
                note_id = REMEMBER.run(Call(service, "cli"), REMEMBER.parse(given)[0]).note_id
        except UnreachableError:
            time.sleep(0.2)
        except VectrError as error:
            os.write(2, f"Refused: {error}\n".encode())
        else:
            os.write(1, f"{note_id}\t{given['content']}\t{began}\t{time.monotonic()}\n".encode())
        time.sleep(pause)


if __name__ == "__main__":
    _write_for_ever(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))
