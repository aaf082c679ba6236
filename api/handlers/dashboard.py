"""Browsing and writing notes as a person, the timeline, and the processes: what only the dashboard asks for."""

from itertools import groupby
from typing import Any

import msgspec
from msgspec.structs import replace

from ...memory.anchors import Anchor, CauseFinder, Checkout, Inspection
from ...memory.delivery import describe_arrival
from ...memory.notes import KINDS, MOST_ANCHORS, BrowseFilter, Note
from ...pipeline.text import printable
from ...pipeline.workspace import Workspace
from ...workers import activity
from ..delivery import deliverer
from ..errors import RefusedError, at_most, one_line
from ..preconditions import version_of
from ..renderers.sharing import file_notice
from ..renderers.staleness import stale_anchors
from ..schemas.dashboard import (
    ConfirmArguments,
    EditArguments,
    NoteArrival,
    NoteFields,
    NotesArguments,
    NotesReply,
    PreviewArguments,
    PreviewReply,
    ShownNote,
    TimelineArguments,
    TimelineReply,
)
from ..schemas.lifecycle import ChangeReply
from ..service import Call
from .notes import checked_content, checked_tags, checked_triggers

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
    finder = CauseFinder(inspection)
    problems = [printable(str(problem)) for problem in call.notes.problems()]
    return NotesReply([_shown_note(note, finder) for note in notes], total, problems)


def _shown_note(note: Note, finder: CauseFinder) -> ShownNote:
    inspection = finder.inspection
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
        shared=note.shared is not None,
        shared_file=note.shared.path if note.shared else "",
        state=note.state,
        superseded_by=note.superseded_by,
        anchors=[inspection.status(anchor).name for anchor in note.declared_anchors],
        stale=[str(change) for change in changes],
        stale_causes=stale_anchors(note, finder),
        flag=note.flag.reason if note.flag else "",
        history=note.history[-_SHOWN_HISTORY:],
        branch=note.branch,
        triggers=note.triggers,
        arrival=_arrival(note, inspection.checkout) if note.state == "active" else None,
        version=version_of(note),
    )


def _arrival(note: Note, checkout: Checkout) -> NoteArrival:
    return NoteArrival(*describe_arrival(note, checkout.repository.branch))


def add_note(arguments: NoteFields, call: Call) -> ChangeReply:
    note = _new_note(arguments, call.notes.checkout)
    saved = call.notes.remember(note, "human", allow_sensitive=arguments.allow_sensitive)
    call.audit("remember", note_id=saved.note.id, kind=note.kind, new=saved.is_new)
    if not saved.is_new:
        raise RefusedError(409, "duplicate_note", f"Note #{saved.note.id} says that already. Edit that one instead.")
    return ChangeReply(note.id, "\n".join([f"Saved note #{note.id}.", *saved.warnings]))


def edit_note(arguments: EditArguments, call: Call) -> ChangeReply:
    changes = _changes(arguments, call.notes.get(arguments.note_id), call.notes.checkout)
    note = call.notes.edit(arguments.note_id, changes, arguments.allow_sensitive)
    call.audit("edit", note_id=arguments.note_id, saved_as=note.id)
    if note.id == arguments.note_id:
        return ChangeReply(note.id, f"Updated note #{note.id}.{file_notice(note)}")
    return ChangeReply(note.id, f"Stored note #{note.id}, which supersedes #{arguments.note_id}.")


def preview_note(arguments: PreviewArguments, call: Call) -> PreviewReply:
    checkout = call.notes.checkout
    if arguments.note_id is None:
        base, edited = None, _new_note(arguments, checkout)
    else:
        base = call.notes.get(arguments.note_id)
        edited = replace(base, **_changes(arguments, base, checkout))
    note = call.notes.prepare_edit(base, edited, arguments.allow_sensitive).note
    delivery = deliverer(call).preview(note)
    return PreviewReply(
        arrival=_arrival(note, checkout),
        text=delivery.text,
        tokens=sum(each.tokens for each in delivery.notes),
        warnings=checkout.absence_warnings(note.declared_anchors),
    )


def _new_note(fields: NoteFields, checkout: Checkout) -> Note:
    blank = Note(provenance="human", scope=KINDS[fields.kind or "finding"].scope)
    return replace(blank, **_changes(fields, blank, checkout))


def _changes(fields: NoteFields, base: Note, checkout: Checkout) -> dict[str, object]:
    """The fields that were given, checked and as a note has them."""
    given = {"kind": fields.kind, "priority": fields.priority, "scope": fields.scope}
    changes: dict[str, object] = {name: value for name, value in given.items() if value is not None}
    if fields.content is not None:
        changes["content"] = checked_content(fields.content)
    if fields.title is not None:
        changes["title"] = one_line("title", fields.title)
    if fields.tags is not None:
        changes["tags"] = checked_tags(fields.tags)
    if fields.triggers is not None:
        changes["triggers"] = checked_triggers(fields.triggers)
    if fields.anchors is not None:
        changes["anchors"] = _anchors(at_most("anchors", fields.anchors, MOST_ANCHORS), base, checkout)
    if fields.scope == "branch" and base.scope != "branch":
        changes["branch"] = checkout.repository.branch
    return changes


def _anchors(typed: list[str], base: Note, checkout: Checkout) -> list[Anchor]:
    """The anchors that are named. Those that the note has stay as they are, so that a stale one stays stale."""
    inspection = Inspection(checkout)
    present = {inspection.status(anchor).name: anchor for anchor in base.declared_anchors}
    kept = [anchor for name, anchor in present.items() if name in typed]
    added = checkout.declared_anchors([name for name in typed if name not in present])
    by_name: dict[str, Anchor] = {}
    for anchor in [*kept, *added, *(each for each in base.anchors if each.origin != "declared")]:
        by_name.setdefault(anchor.name, anchor)
    return list(by_name.values())


def confirm_note(arguments: ConfirmArguments, call: Call) -> ChangeReply:
    note = call.notes.get(arguments.note_id)
    checkout = call.notes.checkout
    stale = Inspection(checkout).stale(note.declared_anchors)
    # An anchor's path is from the repository's root, and a relative one would be tried from the workspace's first.
    names = [checkout.absolute(status.path) + status.name.removeprefix(status.path) for status in stale]
    call.notes.anchor(note.id, names, "human")
    call.audit("anchor", note_id=note.id)
    if left := Inspection(checkout).stale(call.notes.get(note.id).anchors):
        reasons = "; ".join(map(str, left))
        return ChangeReply(note.id, f"Note #{note.id} stays stale, since {reasons}. Edit it to remove that anchor.")
    return ChangeReply(note.id, f"Note #{note.id} holds for the code as it is now.{file_notice(note)}")


def timeline(arguments: TimelineArguments, call: Call) -> TimelineReply:
    if not call.has_memory:
        return TimelineReply([], total=0)
    entries = deliverer(call).timeline(arguments.note_id)
    sessions = list(dict.fromkeys(entry.session.partition("/")[0] for entry in entries if entry.session))
    if arguments.session:
        entries = [entry for entry in entries if f"{entry.session}/".startswith(f"{arguments.session}/")]
    if arguments.whole:
        groups = [list(group) for _, group in groupby(entries, key=lambda entry: (entry.at, entry.session))]
    else:
        groups = [[entry] for entry in entries]
    page = groups[arguments.offset : arguments.offset + arguments.limit]
    return TimelineReply([msgspec.structs.asdict(entry) for group in page for entry in group], len(groups), sessions)


def list_workers(workspace: Workspace) -> dict[str, Any]:
    processes, waiting_jobs = activity(workspace.state)
    return {"processes": processes, "waiting_jobs": waiting_jobs}
