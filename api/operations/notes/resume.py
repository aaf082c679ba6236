"""Resume, and snapshots."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from ....memory.notes import PRIORITIES, Note, NoteText, age, body, date, inline
from ....memory.secrets import refuse_secrets
from ...errors import ArgumentError
from ...service import Call
from ..operation import NoArguments, Operation
from .parts import Session, field_as_text, note_text, one_line

if TYPE_CHECKING:
    from ....memory.notes import Notebook, Pages

_MOST_GOTCHAS = 5
_LONGEST_TASK = 4_000
_MOST_LISTED = 100


class ResumeArguments(msgspec.Struct):
    session_id: Session = ""


class NoteSummary(msgspec.Struct):
    note_id: int
    kind: str
    priority: str
    title: str
    created_at: float
    anchors: list[str]
    stale: bool


class SnapshotSummary(msgspec.Struct):
    snapshot_id: str
    label: str
    created_at: float
    note_count: int


class ResumeReply(msgspec.Struct):
    last_task: NoteSummary | None
    gotchas: list[NoteSummary]
    snapshot: SnapshotSummary | None
    gotchas_truncated: bool
    formatted: str


def open_task(pages: "Pages", notebook: "Notebook", sessions: Sequence[str]) -> Note | None:
    """The latest for this branch, else the latest of all."""
    from ....memory.notes import ACTIVE, of_class, seen_by

    tasks, branch = (
        pages.find(of_class("task") & ACTIVE & seen_by(sessions), "newest", 50),
        notebook.checkout.repository.branch,
    )
    return min(tasks, key=lambda task: task.scope == "branch" and task.branch != branch, default=None)


def _snapshots(pages: "Pages", limit: int) -> list[SnapshotSummary]:
    from ....memory.notes import remaining_notes, snapshots

    return [
        SnapshotSummary(each.id, each.label, each.created, remaining_notes(pages, each))
        for each in snapshots(pages, limit)
    ]


def _resume(call: Call, arguments: ResumeArguments) -> ResumeReply:
    from ....memory.notes import ACTIVE, of_class, seen_by

    notebook, text, sessions = call.notebook, note_text(call), (arguments.session_id, *call.sessions)
    with notebook.reading() as pages:
        task, latest = open_task(pages, notebook, sessions), _snapshots(pages, 1)
        visible = ACTIVE & seen_by(sessions)
        gotchas = [
            n
            for each in PRIORITIES
            for n in pages.find(of_class("gotcha", each) & visible, "newest", _MOST_GOTCHAS + 1)
        ]
    shown = [_summary(note, text) for note in gotchas[:_MOST_GOTCHAS]]
    lines = []
    if task:
        elsewhere = task.scope == "branch" and task.branch != notebook.checkout.repository.branch
        lines += ["", f"## Last task{f' (on branch {inline(task.branch)})' * elsewhere}", text.line(task)]
        if task.content != task.shown_title:
            lines.append(
                body(task.content) if len(task.content) <= _LONGEST_TASK else f"(long; recall note {task.id} for it)"
            )
    for each in latest:
        lines += [
            "",
            "## Latest snapshot",
            f"{each.snapshot_id}  {each.label}  ({age(each.created_at)}, {each.note_count} notes)",
        ]
    lines += ["", "## Open gotchas"] if gotchas else []
    for note, summary in zip(gotchas, shown, strict=False):
        lines += [
            text.line(note),
            *([f"  anchors: {inline(', '.join(summary.anchors[:8]))}"] if summary.anchors else []),
        ]
    lines += ["There are more; recall with kind gotcha."] if len(gotchas) > len(shown) else []
    formatted = (
        "\n".join(["# Resume", *lines]) if lines else "Nothing to resume yet: there is no task, snapshot or gotcha."
    )
    call.audit("resume")
    return ResumeReply(
        task and _summary(task, text), shown, next(iter(latest), None), len(gotchas) > len(shown), formatted
    )


def _summary(note: Note, text: NoteText) -> NoteSummary:
    anchors = [text.inspection.finding(anchor).name for anchor in note.declared_anchors]
    is_stale = bool(text.inspection.stale(note.anchors))
    return NoteSummary(note.id, note.kind, note.priority, note.shown_title, note.created, anchors, is_stale)


class SnapshotArguments(msgspec.Struct):
    label: str
    session_id: str = ""


class SnapshotReply(msgspec.Struct):
    snapshot_id: str
    label: str
    message: str


def _snapshot(call: Call, arguments: SnapshotArguments) -> SnapshotReply:
    from ....memory.notes import take_snapshot

    if not (label := one_line("label", arguments.label)):
        raise ArgumentError("label", "must not be empty")
    refuse_secrets(label, override=None)
    chunks = call.service.attention.of(call).latest_chunks()
    with call.notebook.writing() as pages:
        snapshot = take_snapshot(pages, label, chunks, arguments.session_id[:200] or call.sessions[0])
    call.audit("snapshot", snapshot_id=snapshot.id)
    return SnapshotReply(snapshot.id, label, f"Snapshot saved: {snapshot.id}\n{label} ({len(snapshot.notes)} notes)")


class SnapshotList(msgspec.Struct):
    snapshots: list[SnapshotSummary]
    formatted: str


def _snapshot_list(call: Call, _: NoArguments) -> SnapshotList:
    with call.notebook.reading() as pages:
        listed, total = _snapshots(pages, _MOST_LISTED), pages.stored.collection("snapshots").count()
    lines = [f"Saved snapshots ({total}):" if total else "No snapshots saved yet."]
    lines += [f"  {each.snapshot_id}  {date(each.created_at, '%Y-%m-%d %H:%M')}  {each.label[:200]}" for each in listed]
    lines += [f"  … and {total - len(listed)} older ones"] if total > len(listed) else []
    return SnapshotList(listed, "\n".join(lines))


RESUME = Operation(
    "resume",
    "GET",
    "Pick up where work stopped: the latest task, snapshot and gotchas.",
    ResumeArguments,
    _resume,
    field_as_text("formatted"),
    rest_only=("session_id",),
)
SNAPSHOT = Operation(
    "snapshot",
    "POST",
    "Save a named checkpoint.",
    SnapshotArguments,
    _snapshot,
    field_as_text("message"),
    effect="repeats",
)
SNAPSHOT_LIST = Operation(
    "snapshot_list",
    "GET",
    "List the checkpoints.",
    NoArguments,
    _snapshot_list,
    field_as_text("formatted"),
    path="snapshots",
)
