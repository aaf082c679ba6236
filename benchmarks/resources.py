"""Memory and processor time of a daemon's processes."""

import contextlib
import threading
import time
from collections import defaultdict
from collections.abc import Iterator

import psutil

from .daemon import Daemon


def _peak_bytes(process: psutil.Process) -> int:
    if not psutil.LINUX:
        return process.memory_info().rss
    with open(f"/proc/{process.pid}/status") as status:
        return next((int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM")), 0)


@contextlib.contextmanager
def peak_megabytes(daemon: Daemon) -> Iterator[dict[str, float]]:
    """The highest resident memory of any one process of each role, from its start to the end of the block."""
    peaks: dict[str, float] = defaultdict(float)
    done = threading.Event()

    def look() -> None:
        while not done.wait(0.5):
            with contextlib.suppress(psutil.Error, OSError):
                for role, process in daemon.processes():
                    peaks[role] = max(peaks[role], _peak_bytes(process) / 1e6)

    looking = threading.Thread(target=look)
    looking.start()
    try:
        yield peaks
    finally:
        done.set()
        looking.join()


def idle_share(daemon: Daemon, seconds: float = 60) -> float:
    """The share of one core that all its processes use together, with any that end meanwhile."""

    def used() -> float:
        return sum(sum(process.cpu_times()[:4]) for _, process in daemon.processes())

    before = used()
    time.sleep(seconds)
    return (used() - before) / seconds


def workers_holding_a_model(daemon: Daemon) -> int:
    workers = [process for role, process in daemon.processes() if role == "worker"]
    return sum(any("onnxruntime" in region.path for region in worker.memory_maps()) for worker in workers)
