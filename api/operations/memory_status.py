"""What status says of memory."""

import time
from dataclasses import dataclass, field

from ...pipeline.errors import VectrError
from ..service import Call

STALE_TASK_DAYS = 7
MANY_STALE_TASKS = 3
_MOST_FLAGS = 10


@dataclass
class MemoryCounts:
    notes: int = 0
    episodes: int = 0
    pending_arcs: int = 0
    stale_tasks: int = 0
    oldest_stale_task: int | None = None
    vectors_owed: int = 0
    warnings: list[str] = field(default_factory=list)

    @property
    def stale_tasks_text(self) -> str:
        if self.stale_tasks < MANY_STALE_TASKS:
            return ""
        return (
            f"{self.stale_tasks} tasks are older than {STALE_TASK_DAYS} days (oldest: #{self.oldest_stale_task}). "
            "vectr_supersede retires one that is done."
        )


def memory_counts(call: Call) -> MemoryCounts:
    try:
        return _counted(call) if call.has_memory else MemoryCounts()
    except VectrError as error:
        return MemoryCounts(warnings=[str(error)])


def _counted(call: Call) -> MemoryCounts:
    from ...memory.lessons import lesson_counts
    from ...memory.notes import ACTIVE, IN_VIEW, of_class
    from ...memory.recall import vectors_owed
    from ...memory.store import created, has_label

    meaning = call.service.loader.loaded
    with call.notebook.reading() as pages:
        stale = pages.items.ids(
            of_class("task") & ACTIVE & created("<", time.time() - STALE_TASK_DAYS * 86_400), "oldest"
        )
        flagged = [note.id for note in pages.find(has_label("flagged"), limit=_MOST_FLAGS)]
        return MemoryCounts(
            pages.items.count() - pages.items.count(has_label("state") & ~IN_VIEW),
            *lesson_counts(pages.stored),
            len(stale),
            next((note.id for note in pages.load(stale[:1])), None),
            vectors_owed(pages.stored.db, meaning.fingerprint) if meaning else 0,
            list(filter(None, [call.service.mirror_warning, _flags_warning(flagged)])),
        )


def _flags_warning(note_ids: list[int]) -> str:
    if not note_ids:
        return ""
    return (
        f"An agent has flagged the user's own {'note' if len(note_ids) == 1 else 'notes'} "
        f"{', '.join(f'#{each}' for each in note_ids)}, for the user to decide: "
        "`vectr recall --id N` says why, and `vectr reinstate N` keeps it."
    )
