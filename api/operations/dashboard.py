"""What the dashboard needs beyond the other routes. None of it is a tool: it acts for a person."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta

from ...memory.notes import LARGEST_CONTENT_BYTES, Happening, Kind, Note, Priority, Provenance, split_tags
from ..errors import ArgumentError
from ..service import Call
from .notes.changes import Changed
from .notes.parts import at_most, one_line
from .operation import NoArguments, Operation

if TYPE_CHECKING:
    from ...memory.anchors import Inspection

NoteId = Annotated[int, Meta(ge=1, le=10**15)]
Offset = Annotated[int, Meta(ge=0, le=10**9)]
_SHOWN_HISTORY = 20


class NotesArguments(msgspec.Struct):
    note_id: Annotated[NoteId | None, Meta(description="Only this note, whatever its state.")] = None
    text: Annotated[str, Meta(max_length=1_000, description="Words that the note, its tags or its anchors hold.")] = ""
    kind: Kind | None = None
    state: Literal["active", "superseded", "revoked", "expired", "all"] = "active"
    provenance: Provenance | None = None
    tag: str = ""
    pinned: Annotated[bool, Meta(description="Only pinned notes.")] = False
    stale: Annotated[bool, Meta(description="Only notes whose code has changed.")] = False
    limit: Annotated[int, Meta(ge=1, le=100)] = 20
    offset: Offset = 0


class ShownNote(msgspec.Struct):
    id: int
    # As it was given; `shown_title` falls back on the first line.
    title: str
    shown_title: str
    content: str
    created: float
    kind: str
    priority: str
    tags: list[str]
    scope: str
    agent: str
    provenance: str
    pinned: bool
    state: str
    superseded_by: int | None
    anchors: list[str]
    # What has changed in the code that it is about.
    stale: list[str]
    # Why an agent wants it retired, if it is a person's.
    flag: str
    history: list[Happening]


class NotesReply(msgspec.Struct):
    notes: list[ShownNote]
    total: int


def _has_notes(call: Call) -> bool:
    """Looking makes no store. With memory off, the notebook gives the refusal."""
    return call.has_memory or call.mode == "search-only"


def _notes(call: Call, arguments: NotesArguments) -> NotesReply:
    from ...memory.anchors import Inspection
    from ...memory.notes import Wanted, browse

    if not _has_notes(call):
        return NotesReply([], 0)
    inspection = Inspection(call.notebook.checkout)
    if arguments.note_id is None:
        wanted = Wanted(**{name: getattr(arguments, name) for name in Wanted.__dataclass_fields__})
        notes, total = browse(call.notebook, inspection, wanted, arguments.limit, arguments.offset)
    else:
        with call.notebook.reading() as pages:
            notes = list(map(Note.of, pages.items.with_keys([str(arguments.note_id)])))
        total = len(notes)
    return NotesReply([_shown(note, inspection) for note in notes], total)


def _shown(note: Note, inspection: "Inspection") -> ShownNote:
    from ...memory.notes import staleness

    worked_out = {
        "anchors": [inspection.finding(each).name for each in note.declared_anchors],
        "stale": list(map(str, staleness(note, inspection))),
        "flag": note.flag.reason if note.flag else "",
        "history": note.history[-_SHOWN_HISTORY:],
    }
    kept = {name: getattr(note, name) for name in ShownNote.__struct_fields__ if name not in worked_out}
    return ShownNote(**kept, **worked_out)


class EditArguments(msgspec.Struct):
    note_id: NoteId
    content: Annotated[str | None, Meta(description="A new body makes a human note that supersedes this one.")] = None
    title: str | None = None
    kind: Kind | None = None
    priority: Priority | None = None
    tags: list[str] | None = None
    allow_sensitive: Annotated[bool, Meta(description="Save it though it looks like a secret.")] = False


def _edit(call: Call, arguments: EditArguments) -> Changed:
    from ...memory.notes import revise

    if len((arguments.content or "").encode(errors="replace")) > LARGEST_CONTENT_BYTES:
        raise ArgumentError("content", f"expected at most {LARGEST_CONTENT_BYTES >> 20} MiB")
    changes = {
        "content": arguments.content,
        "title": arguments.title and one_line("title", arguments.title),
        "kind": arguments.kind,
        "priority": arguments.priority,
        "tags": arguments.tags and [one_line("tags", tag) for tag in at_most("tags", split_tags(arguments.tags), 100)],
    }
    former, given = arguments.note_id, {name: value for name, value in changes.items() if value is not None}
    note = revise(call.notebook, former, given, arguments.allow_sensitive)
    call.audit("edit", note_id=former, saved_as=note.id)
    if note.id == former:
        return Changed(note.id, f"Updated note #{note.id}.")
    return Changed(note.id, f"Stored note #{note.id}, which supersedes #{former}.")


class TimelineArguments(msgspec.Struct):
    note_id: Annotated[NoteId | None, Meta(description="Only this note's deliveries.")] = None
    limit: Annotated[int, Meta(ge=1, le=200)] = 50
    offset: Offset = 0


class TimelineReply(msgspec.Struct):
    # Each entry, with its note's title as it is now.
    deliveries: list[dict[str, Any]]
    total: int


def _timeline(call: Call, arguments: TimelineArguments) -> TimelineReply:
    from ...memory.delivery import latest_deliveries

    if not _has_notes(call):
        return TimelineReply([], 0)
    with call.notebook.reading() as pages:
        entries, total = latest_deliveries(pages.stored, arguments.note_id, arguments.limit, arguments.offset)
        notes = map(Note.of, pages.items.with_keys({str(entry.note_id) for entry in entries}))
        titles = {note.id: note.shown_title for note in notes}
    return TimelineReply(
        [msgspec.structs.asdict(entry) | {"title": titles.get(entry.note_id, "")} for entry in entries], total
    )


def _workers(call: Call, _: NoArguments) -> dict[str, Any]:
    from ...workers import activity

    processes, waiting = activity(call.workspace.state)
    return {"processes": processes, "waiting_jobs": waiting}


OPERATIONS = (
    Operation("notes", "GET", "A page of notes, newest first, with what is stale.", NotesArguments, _notes),
    Operation("notes/edit", "POST", "Change a note, as a person.", EditArguments, _edit, effect="adds"),
    Operation("timeline", "GET", "The latest deliveries, with reasons and costs.", TimelineArguments, _timeline),
    Operation("workers", "GET", "The instance's processes, and the jobs that wait.", NoArguments, _workers),
)
