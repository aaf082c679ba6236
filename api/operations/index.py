"""Bring the index up to date: the one operation that waits for the indexers."""

import os
import threading
import time
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta

from ...pipeline.index import backlog, read_progress
from ...workers import OUTDATED, is_outdated
from ..errors import ArgumentError, RefusedError
from ..service import Call
from .operation import Operation

if TYPE_CHECKING:
    from ...pipeline.index import Replica

MOST_WAITING = 8
_FAILING_SECONDS = 15
# A full disk does not pass by itself, but a scan that finds no change still ends.
_FULL_DISK_SECONDS = 2

_waiting = threading.Semaphore(MOST_WAITING)


class IndexArguments(msgspec.Struct):
    path: Annotated[str, Meta(description="With `force`, the one file to parse again.")] = "."
    force: Annotated[bool, Meta(description="Parse files again even if they have not changed.")] = False
    wait: Annotated[bool, Meta(description="Answer only once every file is searchable.")] = True


class IndexReply(msgspec.Struct):
    indexed_files: int
    total_chunks: int
    # Only where something keeps the index from following the disk.
    notice: str | msgspec.UnsetType = msgspec.UNSET


def _index(call: Call, arguments: IndexArguments) -> IndexReply:
    replica = call.replica
    only_file = _file_named(replica, arguments.path)
    call.audit("index", path=arguments.path, force=arguments.force)
    # Long calls must never take the last request threads.
    if not _waiting.acquire(blocking=False):
        raise RefusedError(429, "busy", f"{MOST_WAITING} calls are already waiting for the index.")
    try:
        with closing(replica.index.connect()) as db:
            backlog.request_scan(db)
            if arguments.force:
                backlog.request_parsing_again(db, only_file)
        return _when_published(replica, arguments.wait)
    finally:
        _waiting.release()


def _file_named(replica: "Replica", path: str) -> str | None:
    if "\0" in path:
        raise ArgumentError("path", "is not a valid path")
    absolute = os.path.realpath(path if os.path.isabs(path) else replica.workspace.absolute(path))
    index_path = replica.workspace.index_path(absolute)
    if index_path is None:
        raise ArgumentError("path", "is outside the workspace")
    return index_path if os.path.isfile(absolute) else None


def _when_published(replica: "Replica", wait: bool) -> IndexReply:
    health, last_healthy = replica.health, time.monotonic()
    while True:
        with replica.catalog() as db:
            progress = read_progress(db)
            if not wait or (progress.scanned and not backlog.owes_files(db)):
                return IndexReply(progress.files, progress.chunks, " ".join(health.faults(db)) or msgspec.UNSET)
            stalls = health.stalls(db)
        stalled_seconds = time.monotonic() - last_healthy
        if not stalls:
            last_healthy = time.monotonic()
        elif stalled_seconds > _FULL_DISK_SECONDS and (full_disk := health.full_disk()):
            raise RefusedError(503, "disk_full", full_disk)
        elif stalled_seconds > _FAILING_SECONDS:
            if is_outdated(replica.workspace.state):
                raise RefusedError(503, "restart_needed", OUTDATED)
            raise RefusedError(503, "index_failed", " ".join(stalls))
        time.sleep(0.05)


INDEX = Operation("index", "POST", "Scan the workspace now, and answer once it is searchable.", IndexArguments, _index)
