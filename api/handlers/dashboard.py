"""Browsing and editing notes, the timeline of deliveries, and the processes: what only the dashboard asks for."""

from typing import Any

from ...memory.anchors import Inspection
from ...memory.notes import LARGEST_CONTENT_BYTES, BrowseFilter, Note, split_tags
from ...pipeline.workspace import Workspace
from ...workers import activity
from ..delivery import deliverer
from ..errors import ArgumentError, at_most, one_line
from ..schemas.dashboard import EditArguments, NotesArguments, NotesReply, ShownNote, TimelineArguments, TimelineReply
from ..schemas.lifecycle import ChangeReply
from ..service import Call
from .notes import MAX_TAGS

_SHOWN_HISTORY = 20


def list_notes(arguments: NotesArguments, call: Call) -> NotesReply:
    if not call.has_memory:  # Looking must not make a store.
        return NotesReply([], total=0)
    inspection = Inspection(call.notes.checkout)
    if arguments.note_id is None:
        wanted = BrowseFilter(
            text=arguments.text,
            kind=arguments.kind,
            state=arguments.state,
            provenance=arguments.provenance,
            tag=arguments.tag,
            pinned=arguments.pinned,
            stale=arguments.stale,
        )
        notes, total = call.notes.browse(wanted, inspection, arguments.limit, arguments.offset)
    else:
        with call.notes.reading() as transaction:
            notes = list(transaction.get_many([arguments.note_id]).values())
        total = len(notes)
    return NotesReply([_shown_note(note, inspection) for note in notes], total)


def _shown_note(note: Note, inspection: Inspection) -> ShownNote:
    changes = inspection.stale(note.anchors) if note.state == "active" else []
    return ShownNote(
        id=note.id,
        title=note.title,
        shown_title=note.shown_title,
        content=note.content,
        created=note.created,
        kind=note.kind,
        priority=note.priority,
        tags=note.tags,
        scope=note.scope,
        agent=note.agent,
        provenance=note.provenance,
        pinned=note.pinned,
        state=note.state,
        superseded_by=note.superseded_by,
        anchors=[inspection.status(anchor).name for anchor in note.declared_anchors],
        stale=[str(change) for change in changes],
        flag=note.flag.reason if note.flag else "",
        history=note.history[-_SHOWN_HISTORY:],
    )


def edit_note(arguments: EditArguments, call: Call) -> ChangeReply:
    if len((arguments.content or "").encode(errors="replace")) > LARGEST_CONTENT_BYTES:
        raise ArgumentError("content", f"expected at most {LARGEST_CONTENT_BYTES >> 20} MiB")
    given = {"content": arguments.content, "kind": arguments.kind, "priority": arguments.priority}
    changes: dict[str, object] = {name: value for name, value in given.items() if value is not None}
    if arguments.title is not None:
        changes["title"] = one_line("title", arguments.title)
    if arguments.tags is not None:
        changes["tags"] = [one_line("tags", tag) for tag in at_most("tags", split_tags(arguments.tags), MAX_TAGS)]

    note = call.notes.edit(arguments.note_id, changes, arguments.allow_sensitive)
    call.audit("edit", note_id=arguments.note_id, saved_as=note.id)
    if note.id == arguments.note_id:
        return ChangeReply(note.id, f"Updated note #{note.id}.")
    return ChangeReply(note.id, f"Stored note #{note.id}, which supersedes #{arguments.note_id}.")


def timeline(arguments: TimelineArguments, call: Call) -> TimelineReply:
    if not call.has_memory:
        return TimelineReply([], total=0)
    deliveries, total = deliverer(call).timeline(arguments.note_id, arguments.limit, arguments.offset)
    return TimelineReply(deliveries, total)


def list_workers(workspace: Workspace) -> dict[str, Any]:
    processes, waiting_jobs = activity(workspace.state)
    return {"processes": processes, "waiting_jobs": waiting_jobs}
