"""When a note arrives, in words for a person."""

import time
from typing import NamedTuple

from ..anchors import paths_in
from ..notes import EventName, Note, Trigger, date
from .triggers import follows_files, triggers_of

_MINUTE_FORMAT = "%Y-%m-%d %H:%M UTC"
_NAMED_FILES = 3
_EVENTS: dict[EventName, str] = {
    "session-start": "at the start of a session",
    "post-compaction": "after a compaction",
    "prompt-submit": "with a prompt",
    "pre-edit": "when a file is read or edited",
    "pre-run": "before a command runs",
    "pre-commit": "before a commit",
}


class Arrival(NamedTuple):
    """When a note is delivered. Each text goes on from "It arrives"."""

    # Any one of these brings it.
    occasions: list[str]
    # Where its scope confines it to. Empty if it applies everywhere.
    limit: str = ""
    # What keeps it from arriving in this checkout now: "expired", "other branch", or nothing.
    obstacle: str = ""


def describe_arrival(note: Note, branch: str) -> Arrival:
    """When an active note arrives. `branch` is the one that is checked out."""
    now = time.time()
    occasions = [describe_trigger(trigger, now) for trigger in triggers_of(note)]
    is_expired = bool(note.triggers) and all(_has_expired(trigger, now) for trigger in note.triggers)
    comes_at_start = any(trigger.event == "session-start" for trigger in triggers_of(note))
    if note.kind == "task" and not (comes_at_start or is_expired):
        occasions.append("at the start of a session, among the open tasks")
    if follows_files(note):
        if files := list(dict.fromkeys(anchor.path for anchor in note.anchors)):
            more = ", or another of its files," if len(files) > _NAMED_FILES else ""
            occasions.append(f"when {' or '.join(files[:_NAMED_FILES])}{more} is read or edited")
        elif paths_in(f"{note.title}\n{note.content}" if note.is_imported_section else note.content):
            occasions.append("when a file that its text names is read or edited")
    if note.errors:
        occasions.append("when the error that it was learned from recurs")
    if not note.triggers and note.kind not in ("directive", "operational") and not note.is_commit:
        occasions.append("with a prompt that is very close to it in meaning")
    if note.declared_anchors:
        occasions.append("as one line, beside its code in Vectr's replies")

    limits = {
        "branch": f"only on branch {note.branch}",
        "session": "only in the session that saved it",
        "path-subtree": "only while a file under its anchor's folder is touched",
    }
    obstacle = ""
    if is_expired:
        obstacle = "expired"
    elif note.scope == "branch" and note.branch != branch:
        obstacle = "other branch"
    return Arrival(occasions, limits.get(note.scope, ""), obstacle)


def describe_trigger(trigger: Trigger, now: float) -> str:
    """One trigger's conditions, which must all hold."""
    conditions = []
    if trigger.path:
        conditions.append(f"when a file matching {trigger.path} is touched")
    if trigger.symbol:
        conditions.append(f"when a file that has the symbol {trigger.symbol} is touched")
    if trigger.command:
        conditions.append(f"before a command matching {trigger.command}")
    if trigger.semantic:
        conditions.append("with a prompt that is close to it in meaning")
    is_event_implied = {
        "pre-edit": trigger.path or trigger.symbol,
        "pre-run": trigger.command,
        "prompt-submit": trigger.semantic,
    }
    if trigger.event and not is_event_implied.get(trigger.event):
        conditions.insert(0, _EVENTS[trigger.event])

    restrictions = []
    if trigger.not_before > now:
        restrictions.append(f"not before {date(trigger.not_before, _MINUTE_FORMAT)}")
    if trigger.expires_visibility:
        word = "expired at" if _has_expired(trigger, now) else "until"
        restrictions.append(f"{word} {date(trigger.expires_visibility, _MINUTE_FORMAT)}")
    if trigger.cooldown:
        restrictions.append(f"at most once in {trigger.cooldown:,.0f} seconds")
    text = ", and ".join(conditions)
    return f"{text} ({', '.join(restrictions)})" if restrictions else text


def _has_expired(trigger: Trigger, now: float) -> bool:
    return 0 < trigger.expires_visibility <= now
