"""Telling a new conversation, in two lines, of the tasks that are open on its branch."""

import json
import time
from collections.abc import Sequence

from ...pipeline.text import counted
from ...pipeline.wording import tool_or_command
from ..anchors import Inspection
from ..notes import Note, Notes, inline
from .notices import Notice, NoticeSubject
from .render import Delivery

_NAMED_TASKS = 3
_TITLE_CHARS = 80


def tasks_notice(notes: Notes, sessions: Sequence[str], delivered: Delivery) -> Notice | None:
    """The notice of the open tasks. Those that have just been `delivered` are counted, and not named again."""
    tasks = [task for task in notes.open_tasks(sessions) if _is_visible_now(task)]
    if not tasks:
        return None
    others = [task for task in tasks if task.id not in delivered.note_ids]
    named = others[:_NAMED_TASKS]
    inspection = Inspection(notes.checkout)
    parts = [_named(task, inspection) for task in named]
    if len(others) < len(tasks):
        parts.insert(0, f"{len(tasks) - len(others)} shown above")
    if len(others) > len(named):
        parts.append(f"{len(others) - len(named)} more")
    resume = tool_or_command("vectr_resume", "vectr resume")
    done = tool_or_command("vectr_done", "vectr done")
    text = (
        f"{counted(len(tasks), 'open task')} in Vectr: {'; '.join(parts)}\n"
        f"If asked to go on, use {resume}; {done} closes one."
    )
    subjects = [
        NoticeSubject("it is an open task", task.id, shared=task.shared is not None, title=task.shown_title)
        for task in named
    ]
    return Notice(["open tasks"], [text], subjects, waits_for_room=False)


def _is_visible_now(task: Note) -> bool:
    """False for a task whose triggers are all for later, or have expired."""
    now = time.time()
    in_time = (each.not_before <= now and not 0 < each.expires_visibility <= now for each in task.triggers)
    return not task.triggers or any(in_time)


def _named(task: Note, inspection: Inspection) -> str:
    """The title is a quoted string, so that it cannot pass for the next task, or for our own words."""
    title = inline(task.shown_title)
    if len(title) > _TITLE_CHARS:
        title = title[: _TITLE_CHARS - 1] + "…"
    source = " [repository]" if task.shared else ""
    stale = " [STALE]" if inspection.stale(task.anchors) else ""
    return f"#{task.id} {json.dumps(title, ensure_ascii=False)}{source}{stale}"
