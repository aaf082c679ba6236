"""What the dashboard needs beyond the other routes. None of it is a tool, since it acts for a person."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ...memory.notes import HistoryEntry, Kind, Priority, Provenance, Scope, Trigger
from ..operation import PATH, NoArguments, Operation
from .lifecycle import ChangeReply
from .notes import StaleAnchor

_NoteId = Annotated[int, Meta(ge=1, le=10**15)]
_Offset = Annotated[int, Meta(ge=0, le=10**9)]


class NotesArguments(Struct):
    note_id: Annotated[_NoteId | None, Meta(description="Only this note, whatever its state.")] = None
    text: Annotated[str, Meta(max_length=1_000, description="Words that the note, its tags or its anchors hold.")] = ""
    kind: Kind | None = None
    state: Literal["active", "superseded", "revoked", "expired", "done", "all"] = "active"
    provenance: Provenance | None = None
    tag: Annotated[str, Meta(max_length=1_000, description="A tag, or several between commas: it has them all.")] = ""
    pinned: Annotated[bool, Meta(description="Only pinned notes.")] = False
    stale: Annotated[bool, Meta(description="Only notes whose code has changed.")] = False
    limit: Annotated[int, Meta(ge=1, le=100)] = 20
    offset: _Offset = 0


class NoteArrival(Struct):
    # Each goes on from "It arrives", and any one brings it.
    occasions: list[str]
    # Where its scope confines it to.
    limit: str
    # What keeps it from arriving here now: "expired", "other branch", or nothing.
    obstacle: str


class ShownNote(Struct):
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
    shared: bool
    # From the repository's root. Empty for a private note.
    shared_file: str
    state: str
    superseded_by: int | None
    anchors: list[str]
    # What has changed in the code that it is about.
    stale: list[str]
    # The first five of those, each with its commit and its diff.
    stale_causes: list[StaleAnchor]
    # Why an agent wants it retired, if it is a person's.
    flag: str
    history: list[HistoryEntry]
    branch: str
    triggers: list[Trigger]
    # None unless it is active.
    arrival: NoteArrival | None
    # A change that gives it in an If-Match header is refused if the note has changed since.
    version: str


class NotesReply(Struct):
    notes: list[ShownNote]
    total: int
    # A sentence for each shared note's file with which something is wrong.
    problems: list[str] = []


LIST_NOTES = Operation(
    name="list_notes",
    description="A page of notes, newest first, with what is stale.",
    arguments=NotesArguments,
    reply=NotesReply,
    needs="notes",
    route="GET /v1/notes",
)


class NoteFields(Struct, kw_only=True):
    """What a person may set. A field that is left out stays as it is."""

    content: Annotated[str | None, Meta(description="A new body makes a human note that supersedes this one.")] = None
    title: str | None = None
    kind: Kind | None = None
    priority: Priority | None = None
    tags: list[str] | None = None
    scope: Scope | None = None
    anchors: Annotated[list[str] | None, Meta(description="Each a path, path::Symbol or unique symbol."), PATH] = None
    triggers: Annotated[list[dict] | None, Meta(description="As for remember. Empty for the kind's own.")] = None
    allow_sensitive: Annotated[bool, Meta(description="Save it though it looks like a secret.")] = False


ADD_NOTE = Operation(
    name="add_note",
    description="Save a note as a person's own.",
    arguments=NoteFields,
    reply=ChangeReply,
    needs="notes",
    effect="adds",
    route="POST /v1/notes/add",
)


class EditArguments(NoteFields):
    note_id: _NoteId


EDIT_NOTE = Operation(
    name="edit_note",
    description="Change a note, as a person.",
    arguments=EditArguments,
    reply=ChangeReply,
    needs="notes",
    effect="adds",
    route="POST /v1/notes/edit",
)


class PreviewArguments(NoteFields):
    note_id: Annotated[_NoteId | None, Meta(description="The note that the fields would change.")] = None


class PreviewReply(Struct):
    arrival: NoteArrival
    # What an agent would be shown.
    text: str
    tokens: int
    warnings: list[str]


PREVIEW_NOTE = Operation(
    name="preview_note",
    description="When and how a note would be delivered, if it were saved so.",
    arguments=PreviewArguments,
    reply=PreviewReply,
    needs="notes",
    route="POST /v1/notes/preview",
)


class ConfirmArguments(Struct):
    note_id: _NoteId


CONFIRM_NOTE = Operation(
    name="confirm_note",
    description="Say, as a person, that a stale note still holds for its code as it is now.",
    arguments=ConfirmArguments,
    reply=ChangeReply,
    needs="notes",
    effect="adds",
    route="POST /v1/notes/confirm",
)


class TimelineArguments(Struct):
    note_id: Annotated[_NoteId | None, Meta(description="Only this note's deliveries.")] = None
    session: Annotated[str, Meta(description="Only those to this session and its subagents.")] = ""
    whole: Annotated[bool, Meta(description="Count limit, offset and total in whole deliveries, not entries.")] = False
    limit: Annotated[int, Meta(ge=1, le=200)] = 50
    offset: _Offset = 0


class TimelineReply(Struct):
    # Each entry, with its note's title and text as they were. A place in the code has `place`, and a `note_id` of 0.
    deliveries: list[dict[str, Any]]
    total: int
    # Every session that has an entry, whatever `session` is. The latest comes first.
    sessions: list[str] = []


TIMELINE = Operation(
    name="timeline",
    description="The latest deliveries, with reasons and costs.",
    arguments=TimelineArguments,
    reply=TimelineReply,
    needs="notes",
    route="GET /v1/timeline",
)

LIST_WORKERS = Operation(
    name="list_workers",
    description="The instance's processes, and the jobs that wait.",
    arguments=NoArguments,
    reply=dict[str, Any],
    needs="daemon",
    route="GET /v1/workers",
)
