"""Saving notes and finding them again: remember, recall, resume and snapshots."""

import os
import re
from dataclasses import replace
from pathlib import Path

from ...memory.anchors import CauseFinder, Inspection
from ...memory.delivery import Channel, tasks_notice
from ...memory.notes import (
    COMMIT_TAG,
    KINDS,
    LARGEST_CONTENT_BYTES,
    MOST_ANCHORS,
    NOTES,
    Actor,
    EventName,
    Note,
    NoteQuery,
    Notes,
    NoteText,
    RecalledNotes,
    SavedNote,
    Trigger,
    date,
    inline,
    parse_triggers,
    split_tags,
)
from ...memory.secrets import redacted, refuse_secrets
from ...memory.sharing import CheckoutNotes, SharingOutcome
from ...pipeline.errors import VectrError
from ...pipeline.text import printable
from ...pipeline.workspace import read_unless_withheld
from ..delivery import deliver, deliverer, make_event
from ..errors import MAX_LINE_CHARS, ArgumentError, RefusedError, at_most, one_line
from ..renderers.notes import (
    NO_NOTES,
    PAGE_CHARS,
    one_note_text,
    recall_text,
    remember_text,
    resume_text,
    snapshots_text,
)
from ..renderers.sharing import file_notice, problem_lines, share_text
from ..renderers.staleness import stale_anchors
from ..schemas.notes import (
    CommitArguments,
    CommitReply,
    NoteStaleness,
    NoteSummary,
    RecallArguments,
    RecallReply,
    RelatedNote,
    RememberArguments,
    RememberReply,
    ResumeArguments,
    ResumeReply,
    RevokedRelated,
    SnapshotArguments,
    SnapshotList,
    SnapshotReply,
    SnapshotSummary,
)
from ..service import Call

# How a project is built and run is written in files like these.
_BUILD_FILES = """Makefile justfile pyproject.toml package.json go.mod Cargo.toml pom.xml build.gradle Gemfile
    requirements.txt Dockerfile docker-compose.yml compose.yaml""".split()
_HOOK_EVENTS: dict[str, EventName] = {"SessionStart": "session-start", "UserPromptSubmit": "prompt-submit"}
_MAX_TAGS = 100
_MAX_TAG_CHARS = 500
_MAX_TRIGGERS = 100
_MAX_DISTILLED_ARCS = 100
_MAX_GOTCHAS = 5
_MAX_TASKS = 10
_MAX_SNAPSHOTS = 100


def remember(arguments: RememberArguments, notes: CheckoutNotes, call: Call) -> RememberReply:
    note = Note(
        _content(call, arguments),
        title=one_line("title", arguments.title),
        kind=arguments.kind,
        priority=arguments.priority,
        tags=checked_tags(arguments.tags),
        scope=arguments.scope or KINDS[arguments.kind].scope,
        session=arguments.session_id[:200] or call.session_ids[0],
        agent=one_line("agent", arguments.agent or call.client, 100),
        provenance=arguments.provenance,
        user_quote=arguments.user_quote[:10_000],
        pinned=arguments.pin,
        anchors=notes.checkout.declared_anchors(at_most("anchors", arguments.anchors, MOST_ANCHORS)),
        triggers=checked_triggers(arguments.triggers),
    )
    actor = call.actor(arguments.actor)
    if arguments.share:  # A note that cannot be shared is not saved either.
        notes.publishable(note, remarks=[])
    saved = notes.remember(
        note,
        actor,
        supersedes=arguments.supersedes,
        contradicts=arguments.contradicts,
        distilled_from=at_most("distilled_from", arguments.distilled_from, _MAX_DISTILLED_ARCS),
        prompts=call.service.sessions.get(note.session).prompts(),
        allow_sensitive=arguments.allow_sensitive,
    )
    call.audit("remember", note_id=saved.note.id, kind=note.kind, new=saved.is_new)
    call.session.retrievals.saved()
    notices = ""
    if arguments.share:
        outcome = _share_saved(notes, saved, actor)
        call.audit("share", notes=",".join(map(str, outcome.changed)))
        saved.note = outcome.notes[0]
        notices = f"\n{share_text(outcome)}"
    elif saved.note.shared:
        notices = f"\nIt is shared, as {inline(saved.note.shared.path)}"
    for retired in saved.retired:
        notices += file_notice(retired, saved.note)
    reply = _remember_reply(arguments, saved, call.workspace.root)
    reply.message += notices
    return reply


def _share_saved(notes: CheckoutNotes, saved: SavedNote, actor: Actor) -> SharingOutcome:
    try:
        # A new note is the caller's own to share, even if it quotes the user.
        return notes.share([saved.note.id], actor, is_author=saved.is_new)
    except VectrError as error:
        message = f"The note is stored as #{saved.note.id}, but it stays private. {error}"
        raise RefusedError(error.status, error.code, message) from None


def _content(call: Call, arguments: RememberArguments) -> str:
    """The note's text, as given or read from its file."""
    if bool(arguments.content) == bool(arguments.content_file):
        raise ArgumentError("content", "give exactly one of content and content_file")
    return checked_content(arguments.content or _read_content_file(call, arguments.content_file or ""))


def checked_tags(typed: list[str]) -> list[str]:
    """A note's tags. Raises ArgumentError if they are too many or too long."""
    return [one_line("tags", tag, _MAX_TAG_CHARS) for tag in at_most("tags", split_tags(typed), _MAX_TAGS)]


def checked_triggers(typed: list[dict]) -> list[Trigger]:
    """A note's triggers. Raises if they are too many, or if one is not valid."""
    return parse_triggers(at_most("triggers", typed, _MAX_TRIGGERS))


def checked_content(content: str) -> str:
    """A note's text. Raises ArgumentError if it is no text, or too long."""
    if printable(content) != content or "\0" in content:
        raise ArgumentError("content", "expected text, with no NUL and no invalid bytes")
    if len(content.encode()) > LARGEST_CONTENT_BYTES:
        raise ArgumentError("content", f"expected at most {LARGEST_CONTENT_BYTES // 2**20} MiB")
    return content


def _read_content_file(call: Call, typed: str) -> str:
    path = call.notes.checkout.resolve(typed)
    if call.workspace.index_path(path) is None or not os.path.isfile(path):
        raise ArgumentError("content_file", f"{typed[:200]} is no file inside the workspace")
    try:
        return read_unless_withheld(call.workspace.files, Path(path), LARGEST_CONTENT_BYTES)
    except OSError as error:
        raise ArgumentError("content_file", f"{typed[:200]} cannot be read: {error.strerror}") from None


def _remember_reply(arguments: RememberArguments, saved: SavedNote, root: Path) -> RememberReply:
    reply = RememberReply(
        note_id=saved.note.id,
        message="",
        created=saved.is_new,
        related=[],
        revoked_related=[],
        proxy_anchor_suggestions=[],
        distilled=None,
        shared=saved.note.shared is not None,
        shared_file=saved.note.shared.path if saved.note.shared else "",
    )
    for other, similarity in saved.related:
        reply.related.append(
            RelatedNote(
                note_id=other.id,
                title=other.shown_title,
                kind=other.kind,
                priority=other.priority,
                similarity=round(similarity, 3),
                created_at=other.created,
            )
        )
    for other, similarity in saved.revoked:
        if revocation := other.last("revoked"):
            reply.revoked_related.append(
                RevokedRelated(
                    note_id=other.id,
                    title=other.shown_title,
                    similarity=round(similarity, 3),
                    revoked_date=date(revocation.at),
                    reason=revocation.reason,
                )
            )
    if saved.is_new and saved.note.kind == "operational" and not saved.note.declared_anchors:
        reply.proxy_anchor_suggestions = [name for name in _BUILD_FILES if (root / name).is_file()][:4]
    if arguments.distilled_from:
        reply.distilled = {"resolved": saved.resolved_arcs, "unresolved": saved.unresolved_arcs}
    reply.message = remember_text(reply, arguments, saved)
    return reply


def commit_note(arguments: CommitArguments, call: Call) -> CommitReply:
    sha = arguments.sha.strip()
    if not re.fullmatch(r"[0-9a-fA-F]{4,64}", sha):
        raise ArgumentError("sha", "expected a commit's hash")
    lines = [f"Commit {sha[:12]}: {' '.join(arguments.subject[:MAX_LINE_CHARS].split())}"]
    if arguments.branch:
        lines.append(f"Branch: {arguments.branch[:200]}")
    if files := [name[:300] for name in arguments.files[:10]]:
        more = f", and {len(arguments.files) - len(files)} more" if len(arguments.files) > len(files) else ""
        lines.append(f"Files: {', '.join(files)}{more}")
    if task := call.notes.open_task(call.session_ids):
        lines.append(f"Active task: #{task.id}")

    content = redacted(printable("\n".join(lines)))
    note = Note(content, priority="low", tags=[COMMIT_TAG], agent="git-post-commit-hook", provenance="auto")
    return CommitReply(call.notes.remember(note, "system", allow_sensitive=True).note.id)


def recall(arguments: RecallArguments, call: Call) -> RecallReply:
    """Show one note, deliver the notes for an event, or search."""
    call = call.in_session(arguments.session_id)
    if arguments.note_id is not None:
        reply = _recall_one(call, arguments, arguments.note_id)
    elif arguments.boot or arguments.file_path or arguments.command or arguments.events or arguments.hook_event:
        reply = _recall_triggered(call, arguments)
    else:
        recalled = _search_notes(call, _note_query(call, arguments))
        note_text = _note_text(call.notes, arguments.surface)
        stale = _stale_notes(recalled.notes, note_text) if arguments.stale or arguments.detail == "full" else None
        text, shown_whole = recall_text(recalled, arguments, note_text, stale or [])
        _mark_read(call, shown_whole)
        unread = problem_lines([problem for problem in call.notes.problems() if not problem.is_remark])
        text = "\n".join([text, *(f"Warning: {line}" for line in unread)])
        reply = RecallReply(text, [note.id for note in recalled.notes], stale)
    call.audit("recall", query=arguments.query.strip(), notes=",".join(map(str, reply.note_ids)))
    return reply


def _recall_one(call: Call, arguments: RecallArguments, note_id: int) -> RecallReply:
    note = call.notes.get(note_id)
    end = arguments.offset + PAGE_CHARS if call.surface == "mcp" else len(note.content)
    note_text = _note_text(call.notes, arguments.surface)
    stale = _stale_notes([note], note_text)
    text, is_last_page = one_note_text(note, note_text, stale[0].causes if stale else [], arguments.offset, end)
    if is_last_page:
        _mark_read(call, [note])
    return RecallReply(text, [note.id], stale)


def _stale_notes(notes: list[Note], note_text: NoteText) -> list[NoteStaleness]:
    finder = CauseFinder(note_text.inspection)
    return [NoteStaleness(note.id, causes) for note in notes if (causes := stale_anchors(note, finder))]


def _recall_triggered(call: Call, arguments: RecallArguments) -> RecallReply:
    names: set[EventName] = set(arguments.events)
    if arguments.hook_event in _HOOK_EVENTS:
        names.add(_HOOK_EVENTS[arguments.hook_event])
    if arguments.boot:
        event = make_event(call, ["session-start", *arguments.events])
    elif arguments.file_path or arguments.command:
        event = make_event(call, names, files=[arguments.file_path], commands=[arguments.command])
    else:
        event = make_event(call, names, prompt=arguments.query)
    if "prompt-submit" in names:
        deliverer(call).begin_turn()
    channel = Channel(arguments.hook_event) if arguments.hook_event else Channel("recall", style="recall")
    delivery = deliver(call, event, channel)
    text = delivery.text
    if "session-start" in event.names and "post-compaction" not in event.names:
        tasks = deliverer(call).notify(tasks_notice(call.notes, call.session_ids, delivery), channel)
        text = f"{text}\n\n{tasks}".strip("\n")

    # Where the text is injected into a context, having nothing to say is not worth a line.
    is_injected = arguments.hook_event is not None or not arguments.boot
    if text or is_injected:
        return RecallReply(text, delivery.note_ids)
    return RecallReply(NO_NOTES, [])


def _note_query(call: Call, arguments: RecallArguments) -> NoteQuery:
    return NoteQuery(
        query=arguments.query.strip(),
        tags=at_most("tags", split_tags(arguments.tags), _MAX_TAGS),
        priority=arguments.priority,
        kind=arguments.kind,
        sort_by=arguments.sort_by,
        max_age_days=arguments.max_age_days,
        stale=arguments.stale,
        min_similarity=arguments.min_similarity,
        limit=arguments.limit,
        sessions=call.session_ids,
    )


def _search_notes(call: Call, query: NoteQuery) -> RecalledNotes:
    """Search through the result cache if it is on, and the answer does not depend on the time or the code."""
    notes = call.notes
    if not call.service.results.is_on or not query.query or query.max_age_days is not None or query.stale:
        return notes.recall(query)
    with notes.reading() as transaction:
        version = transaction.items.version, transaction.checkout_key
        has_session_notes = transaction.items.has("session")
    # Sessions share their answers, unless one of them has notes of its own.
    shared = query if has_session_notes else replace(query, sessions=())
    return call.service.results.get(
        (repr(shared), version, notes.memory.pending_vectors(NOTES), call.service.loader.loaded is None),
        lambda: notes.recall(query),
        chars=lambda recalled: sum(len(note.content) for note in recalled.notes),
        is_valid=lambda recalled: not (recalled.is_lexical_only and call.service.loader.loaded),
    )


def _mark_read(call: Call, notes: list[Note]) -> None:
    """A note that the editor's session has read whole need not be delivered to it."""
    if call.editor_session and notes:
        deliverer(call).mark_read(notes)


def _note_text(notes: Notes, surface: str = "mcp") -> NoteText:
    if surface == "cli":  # A shell takes # for a comment.
        return NoteText(Inspection(notes.checkout), "", shows_flags=True)
    return NoteText(Inspection(notes.checkout), "#", shows_flags=False)


def resume(arguments: ResumeArguments, notes: Notes, call: Call) -> ResumeReply:
    sessions = (arguments.session_id, *call.session_ids)
    text = _note_text(notes)
    task = notes.open_task(sessions)
    others = [each for each in notes.open_tasks(sessions) if each != task]
    gotchas = notes.open_gotchas(sessions, _MAX_GOTCHAS + 1)
    shown = gotchas[:_MAX_GOTCHAS]
    latest, _ = _latest_snapshots(notes, 1)
    reply = ResumeReply(
        last_task=_note_summary(task, text.inspection) if task else None,
        gotchas=[_note_summary(note, text.inspection) for note in shown],
        snapshot=latest[0] if latest else None,
        gotchas_truncated=len(gotchas) > len(shown),
        formatted="",
        other_tasks=[_note_summary(note, text.inspection) for note in others[:_MAX_TASKS]],
    )
    reply.formatted = resume_text(reply, task, others, shown, text, notes.checkout.repository.branch)
    call.audit("resume")
    return reply


def _note_summary(note: Note, inspection: Inspection) -> NoteSummary:
    return NoteSummary(
        note_id=note.id,
        kind=note.kind,
        priority=note.priority,
        title=note.shown_title,
        created_at=note.created,
        anchors=[inspection.status(anchor).name for anchor in note.declared_anchors],
        stale=bool(inspection.stale(note.anchors)),
        shared=note.shared is not None,
    )


def snapshot(arguments: SnapshotArguments, call: Call) -> SnapshotReply:
    label = one_line("label", arguments.label)
    if not label:
        raise ArgumentError("label", "must not be empty")
    refuse_secrets(label, override=None)
    chunks = call.session.retrievals.latest_chunks()
    saved = call.notes.take_snapshot(label, chunks, arguments.session_id[:200] or call.session_ids[0])
    call.audit("snapshot", snapshot_id=saved.id)
    return SnapshotReply(saved.id, label, message=f"Snapshot saved: {saved.id}\n{label} ({len(saved.notes)} notes)")


def snapshot_list(notes: Notes) -> SnapshotList:
    listed, total = _latest_snapshots(notes, _MAX_SNAPSHOTS)
    return SnapshotList(listed, snapshots_text(listed, total))


def _latest_snapshots(notes: Notes, limit: int) -> tuple[list[SnapshotSummary], int]:
    """The latest snapshots, and how many there are."""
    latest, total = notes.snapshots(limit)
    return [SnapshotSummary(each.id, each.label, each.created, len(each.notes)) for each in latest], total
