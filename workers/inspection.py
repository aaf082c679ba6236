"""What an instance's processes are doing now."""

import contextlib
import time
from collections import Counter

import msgspec
import psutil

from ..pipeline.index import IndexFolder
from ..pipeline.workspace import StateFolder
from .instance import running
from .job_queue import JobQueue


class Process(msgspec.Struct):
    role: str
    pid: int
    memory_bytes: int
    seconds: int
    # The kind of job that a worker has taken, and the number of its files.
    job: str | None
    files: int


def activity(state: StateFolder) -> tuple[list[Process], dict[str, int]]:
    """The processes, and how many jobs of each kind wait."""
    queue = JobQueue(IndexFolder(state))
    try:
        waiting, taken = Counter(job.kind.value for job in queue.waiting_jobs()), queue.taken_jobs()
    finally:
        queue.huey.storage.close()
    processes = []
    for role, process in _family(state):
        with contextlib.suppress(psutil.Error):
            job, age = taken.get(process.pid), max(0, int(time.time() - process.create_time()))
            doing = (job.kind.value, len(job.files)) if job else (None, 0)
            processes.append(Process(role, process.pid, process.memory_info().rss, age, *doing))
    return processes, dict(waiting)


def _family(state: StateFolder) -> list[tuple[str, psutil.Process]]:
    family = []
    with contextlib.suppress(psutil.Error):
        owner = instance.process() if (instance := running(state)) else None
        for process in [owner, *owner.children(recursive=True)] if owner else []:
            with contextlib.suppress(psutil.Error):
                command = process.cmdline()
                if "run" in command[:-1]:
                    family.append((command[command.index("run") + 1], process))
                elif process is owner:
                    family.append(("supervisor", process))
    return family
