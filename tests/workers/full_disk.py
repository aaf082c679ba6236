"""Fills the small disk that holds the cache under a running daemon, then makes room."""

import contextlib
import os
import sys
import time
from pathlib import Path

from support.damage import repairs
from support.processes import Daemon, eventually, our_processes
from support.repo import Repo, function
from vectr.api.client import Client

repo, ballast = Repo(Path(sys.argv[1])), Path(os.environ["VECTR_CACHE_DIR"], "ballast")
daemon = Daemon(repo.root).wait()
try:
    # With a little room, the failure comes later on the way: in a worker, not in the watcher.
    for number, room in enumerate([0, 100_000]):
        with contextlib.suppress(OSError):
            ballast.write_bytes(bytes(17 * 2**20))
        os.truncate(ballast, ballast.stat().st_size - room)
        repo.write(f"new{number}.py", function(f"latecomer{number}"))
        time.sleep(2)
        our_processes("api")[0].kill()
        eventually(lambda: "is full" in daemon.status()["indexing_error"])
        assert daemon.holding("teapots") == ["README.md"]
        assert daemon.holding(f"latecomer{number}") == []
        assert "is full" in daemon.call("locate", name=f"latecomer{number}")["formatted"]
        status, refusal = Client(daemon.port).exchange("/v1/index", b"{}", timeout=60)
        assert status == 503 and b"is full" in refusal, refusal
        ballast.unlink()
        daemon.sees(f"latecomer{number}", f"new{number}.py")
        eventually(lambda: daemon.status()["indexing_error"] is None)
    assert not repairs(daemon)
finally:
    daemon.stop()
