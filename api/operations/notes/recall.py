"""Recall."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
from msgspec import Meta

from ....memory.notes import Event, Kind, Note, NoteText, Priority, split_tags
from ....pipeline.workspace import counted
from ...service import Call
from ..operation import Operation
from ..partial import CHARS_PER_TOKEN, REPLY_BUDGET
from .parts import NoteId, Session, at_most, field_as_text, note_text

if TYPE_CHECKING:
    from ....memory.notes import Asked, Recalled

NO_NOTES = "No working notes found."
_BODIES_BUDGET = 4_000 * CHARS_PER_TOKEN
_PAGE = REPLY_BUDGET - 8_000
_HOOK_EVENTS: dict[str, Event] = {"SessionStart": "session-start", "UserPromptSubmit": "prompt-submit"}


class RecallArguments(msgspec.Struct):
    query: Annotated[str, Meta(description="Plain words or an identifier.")] = ""
    note_id: Annotated[NoteId | None, Meta(description="One note, whole, with its history.")] = None
    detail: Literal["index", "full"] = "index"
    tags: list[str] = []
    priority: Priority | None = None
    kind: Kind | None = None
    sort_by: Literal["relevance", "recency", "priority", "chronological"] = "relevance"
    max_age_days: Annotated[float, Meta(ge=0)] | None = None
    boot: Annotated[bool, Meta(description="What a session starts with.")] = False
    limit: Annotated[int, Meta(ge=1, le=100)] = 10
    offset: Annotated[int, Meta(ge=0)] = 0
    min_similarity: Annotated[Annotated[float, Meta(ge=0, le=1)] | None, Meta(description="A least cosine.")] = None
    file_path: Annotated[str, Meta(description="Deliver the notes for this file.")] = ""
    command: Annotated[str, Meta(description="Deliver the notes for this shell command.")] = ""
    events: Annotated[list[Event], Meta(description="Deliver the notes for these events.")] = []
    hook_event: Literal["SessionStart", "UserPromptSubmit", "PreToolUse"] | None = None
    session_id: Session = ""
    surface: Annotated[Literal["mcp", "cli"], Meta(description="With cli, ids have no #.")] = "mcp"


class RecallReply(msgspec.Struct):
    notes: str
    note_ids: list[int]


def _recall(call: Call, arguments: RecallArguments) -> RecallReply:
    call = call.in_session(arguments.session_id)
    text, query = note_text(call, arguments.surface == "cli"), arguments.query.strip()
    if arguments.note_id is not None:
        reply = _one_note(call, text, arguments.note_id, arguments.offset)
    elif arguments.boot or arguments.file_path or arguments.command or arguments.events or arguments.hook_event:
        reply = _triggered(call, arguments)
    else:
        from ....memory.notes import Asked

        tags, limit = at_most("tags", split_tags(arguments.tags), 100), arguments.limit
        filters = tags, arguments.priority, arguments.kind, arguments.sort_by, arguments.max_age_days
        recalled = _recalled(call, Asked(query, *filters, arguments.min_similarity, limit, call.sessions))
        reply = _listing(call, text, recalled, arguments)
    call.audit("recall", query=query, notes=",".join(map(str, reply.note_ids)))
    return reply


def _recalled(call: Call, asked: "Asked") -> "Recalled":
    from ....memory.notes import NOTES, recall

    if not (call.service.results.is_on and asked.query) or asked.max_age_days is not None:
        return recall(call.notebook, asked)
    with call.notebook.reading() as pages:
        version, is_private = pages.items.version, pages.items.has("session")
    shared = asked if is_private else replace(asked, sessions=())
    return call.service.results.cached(
        (repr(shared), version, call.memory.vectors_owed(NOTES), call.service.loader.loaded is None),
        lambda: recall(call.notebook, asked),
        lambda recalled: sum(len(note.content) for note in recalled.notes),
        lambda _: True,
    )


def _one_note(call: Call, text: NoteText, note_id: int, offset: int) -> RecallReply:
    with call.notebook.reading() as pages:
        note = pages.get(note_id)
    end = offset + _PAGE if call.surface == "mcp" else len(note.content)
    lines = [
        text.whole(msgspec.structs.replace(note, content=note.content[offset:end]) if note.state != "revoked" else note)
    ]
    if end < len(note.content) and note.state != "revoked":
        lines.append(f"(cut to keep this reply short; ask again with offset={end})")
    else:
        _count_as_delivered(call, [note])
    particulars = "\n".join(text.particulars(note))[: REPLY_BUDGET - _PAGE - 2_000]
    return RecallReply("\n".join(["# Working Notes (1 entries)", "", *lines, "", particulars]), [note.id])


def _listing(call: Call, text: NoteText, recalled: "Recalled", arguments: RecallArguments) -> RecallReply:
    notes, lines = recalled.notes, [] if recalled.is_answered else [NO_NOTES]
    if recalled.is_by_words and not recalled.is_answered:
        lines.append("Only words were compared, since vectors for meaning are not there. Try the note's own words.")
    if notes and arguments.detail == "full":
        lines += [f"# Working Notes ({len(notes)} entries)", *_bodies(call, text, notes)]
    elif notes:
        how = "vectr recall --id N" if arguments.surface == "cli" else "note_id=N"
        lines.append(f"# Working Notes — index ({len(notes)} entries; {how} expands one)")
        lines += [
            text.line(note, dated=arguments.sort_by == "chronological")[: REPLY_BUDGET // len(notes)] for note in notes
        ]
    if recalled.left_out:
        lines.append(f"({counted(recalled.left_out, 'more note')}; give a query or a filter, or raise limit)")
    return RecallReply("\n".join(lines), [note.id for note in notes])


def _bodies(call: Call, text: NoteText, notes: list[Note]) -> list[str]:
    """Each is whole, or else an index line."""
    room, blocks, shown = _BODIES_BUDGET, [], []
    for note in notes:
        whole = text.whole(note)
        if is_whole := len(whole) <= room:
            shown.append(note)
            room -= len(whole)
        blocks.append(f"\n{whole if is_whole else text.line(note)[:200]}")
    _count_as_delivered(call, shown)
    if len(shown) < len(notes):
        blocks.append(f"\n({counted(len(notes) - len(shown), 'note')} did not fit whole; recall each by its id)")
    return blocks


def _count_as_delivered(call: Call, notes: list[Note]) -> None:
    if call.editor_session and notes:
        from ....memory.delivery import count_as_read

        count_as_read(call.notebook, call.editor_session, [note.id for note in notes])


def _triggered(call: Call, arguments: RecallArguments) -> RecallReply:
    from ....memory.delivery import begin_turn
    from ...delivering import deliver_now, moment_of

    events: set[Event] = {*arguments.events, *filter(None, [_HOOK_EVENTS.get(arguments.hook_event or "")])}
    if arguments.boot:
        moment = moment_of(call, {"session-start", *arguments.events})
    elif arguments.file_path or arguments.command:
        moment = moment_of(call, events, [arguments.file_path], [arguments.command])
    else:
        moment = moment_of(call, events, prompt=arguments.query)
    if "prompt-submit" in events:
        begin_turn(call.notebook, call.editor_session)
    delivery = deliver_now(call, moment, arguments.hook_event or "recall")
    is_injected = arguments.hook_event is not None or not arguments.boot
    return RecallReply(delivery.text or ("" if is_injected else NO_NOTES), [each.note.id for each in delivery.parcels])


RECALL = Operation(
    "recall",
    "POST",
    "Find saved notes by meaning and by words. It lists index lines; detail=full gives bodies.",
    RecallArguments,
    _recall,
    field_as_text("notes"),
    rest_only=("min_similarity", "file_path", "command", "events", "hook_event", "session_id", "surface"),
)
