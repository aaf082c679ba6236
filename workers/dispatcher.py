"""Turning what the catalog owes into jobs.

It keeps a short queue topped up with whatever no live job names. That one sweep serves new work,
work that yielded to an edit, and work that was lost with its worker.
"""

from sqlite3 import Connection

from ..pipeline.index import Owed, backlog, read_progress
from ..pipeline.workspace import VectorOrder
from .job_queue import Job, JobQueue, Kind, Priority

# A large job pays where the cache has its vectors. Small ones share the last of a backlog among the workers.
_CHUNKS_PER_JOB = (128, 1_500)
# A shard's vectors up to this many are searched exactly in a millisecond, and make a base within a second.
_FEW_VECTORS = 10_000
_PRIORITIES = {Owed.EDIT: Priority.EDIT, Owed.BACKLOG: Priority.BACKLOG}


def sweep(db: Connection, queue: JobQueue, workers: int, can_embed: bool) -> bool:
    """Returns whether the queue could soon run short."""
    live = queue.live_jobs()
    before = len(live)
    _top_up(db, queue, live, workers, can_embed)
    return len(live) > before or len(live) < 2 * workers or any(job.priority == Priority.EDIT for job in live)


def _top_up(db: Connection, queue: JobQueue, live: list[Job], workers: int, can_embed: bool) -> None:
    # One job per shard and level, since a second would only wait for the shard's lock.
    covered = {(job.priority, job.shard) for job in live}
    for level, priority in _PRIORITIES.items():
        for shard in backlog.shard_numbers(db):
            if (priority, shard) not in covered and (files := backlog.next_files(db, level, shard)):
                live.append(Job(Kind.PUBLISH, priority, shard, files))
                queue.enqueue(live[-1])
    if any(job.priority == Priority.BACKLOG for job in live):
        return

    _top_up_bases(db, queue, live, is_growing=can_embed)
    if can_embed:
        _top_up_embedding(db, queue, live, 2 * workers)


def _top_up_bases(db: Connection, queue: JobQueue, live: list[Job], is_growing: bool) -> None:
    """A base cannot yield to an edit, so large ones are built one at a time. A short tail waits while it grows."""
    building = {job.shard for job in live if job.kind == Kind.BUILD_BASE}
    for shard in backlog.shards_needing_a_base(db):
        vectors, tail = db.execute("SELECT vectors, vectors - base_size FROM shards WHERE id = ?", (shard,)).fetchone()
        is_due = not is_growing or tail > _FEW_VECTORS
        if is_due and shard not in building and (vectors <= _FEW_VECTORS or not building):
            building.add(shard)
            queue.enqueue(Job(Kind.BUILD_BASE, Priority.VECTOR_BASE, shard, []))


def _top_up_embedding(db: Connection, queue: JobQueue, live: list[Job], depth: int) -> None:
    progress = read_progress(db)
    chunks = min(
        max(_CHUNKS_PER_JOB[0], (progress.vectors_total - progress.vectors_done) // (2 * depth)), _CHUNKS_PER_JOB[1]
    )
    while True:
        taken = [file for job in live if job.kind == Kind.EMBED for file in job.files]
        files, order = backlog.next_files_to_embed(db, taken, chunks)
        priority = Priority.EDITED_VECTORS if order == VectorOrder.EDITED else Priority.VECTORS
        if not files or sum(job.priority == priority for job in live) >= depth:
            return
        live.append(Job(Kind.EMBED, priority, None, files))
        queue.enqueue(live[-1])
