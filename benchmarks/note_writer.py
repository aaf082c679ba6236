"""A script that saves notes until it is killed, and prints each one that was acknowledged."""

import itertools
import os
import sys
import time

from vectr.api.client import Client, UnreachableError
from vectr.api.operations.notes.remember import REMEMBER
from vectr.api.service import Call, Service
from vectr.pipeline.workspace.roots import Workspace


def _write_for_ever(root: str, port: int) -> None:
    """Through the daemon, or with no port straight into the store, as the CLI does."""
    call = Call(Service(Workspace([root])), "cli")
    for number in itertools.count():
        given = {"content": f"Note {number} of writer {os.getpid()} at {time.time_ns()}"}
        try:
            note_id = (
                Client(port).request("/v1/remember", given)["note_id"]
                if port
                else REMEMBER.run(call, REMEMBER.parse(given)[0]).note_id
            )
        except UnreachableError:
            time.sleep(0.2)
            continue
        os.write(1, f"{note_id}\t{given['content']}\n".encode())


if __name__ == "__main__":
    _write_for_ever(sys.argv[1], int(sys.argv[2]))
