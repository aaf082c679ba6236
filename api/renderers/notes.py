"""The text of remember, recall, resume and the list of snapshots."""

from pathlib import Path

from msgspec.structs import replace

from ...memory.notes import Note, NoteText, RecalledNotes, SavedNote, age, body, date, inline
from ...pipeline.budget import Budget
from ...pipeline.text import counted
from ..schemas.notes import (
    NoteStaleness,
    RecallArguments,
    RememberArguments,
    RememberReply,
    ResumeReply,
    SnapshotSummary,
    StaleAnchor,
)
from ..wire import REPLY_CHARS
from .staleness import causes_text

NO_NOTES = "No working notes found."
# How much of one note's content a tool's reply holds. The rest of the reply is for its anchors and history.
PAGE_CHARS = REPLY_CHARS - 8_000

_DETAILS_CHARS = 6_000
# Why a note is stale: when it is recalled alone, and beside other notes.
_CAUSES_CHARS = 3_000
_BRIEF_CAUSES_CHARS = 900
_BODIES_TOKENS = 4_000
_MAX_TASK_CHARS = 4_000


def remember_text(reply: RememberReply, arguments: RememberArguments, saved: SavedNote) -> str:
    note = saved.note
    if saved.is_new:
        lines = [f"Stored note #{note.id} (scope={note.scope})."]
    else:
        lines = [f"Already stored as note #{note.id} (scope={note.scope}); nothing was added."]
    lines.append(note.shown_title)
    # Say which symbol a bare name was taken for.
    typed = " ".join(arguments.anchors)
    found = [each.name for each in note.declared_anchors if each.symbol and Path(each.path).name not in typed]
    if found and saved.is_new:
        lines.append(f"Anchored to {inline(', '.join(found[:10]))}")
    if arguments.supersedes:
        lines.append(f"It supersedes #{arguments.supersedes}.")
    if arguments.contradicts:
        lines.append(f"Revoked note #{arguments.contradicts}.")
    lines += [f"Warning: {warning}" for warning in saved.warnings[:10]]
    if reply.related:
        lines.append("Related, and not merged (supersede one if this replaces it):")
        lines += [
            f"  [#{each.note_id}] {inline(each.title)}  (similarity {each.similarity:.2f})" for each in reply.related
        ]
    for each in reply.revoked_related:
        revocation = f"{each.revoked_date}: {each.reason[:200]}"
        lines.append(inline(f"Resembles revoked note #{each.note_id} ({revocation}): {each.title}"))
    lines += [f"Arcs {state}: {ids}" for state, ids in (reply.distilled or {}).items() if ids]
    if reply.proxy_anchor_suggestions:
        lines.append(f"To learn when it goes stale, anchor it, perhaps to: {', '.join(reply.proxy_anchor_suggestions)}")
    return "\n".join(lines)


def one_note_text(note: Note, text: NoteText, causes: list[StaleAnchor], start: int, end: int) -> tuple[str, bool]:
    """A note with a page of its content, why it is stale and its history, and whether that page is the last."""
    if note.state == "revoked":  # A warning is shown in place of its content.
        lines = [text.whole(note)]
        is_last_page = True
    else:
        lines = [text.whole(replace(note, content=note.content[start:end]))]
        is_last_page = end >= len(note.content)
    if not is_last_page:
        lines.append(f"(cut to keep this reply short; ask again with offset={end})")
    why_stale = [causes_text(causes, _CAUSES_CHARS), ""] if causes else []
    details = "\n".join([*why_stale, *text.details(note)])[:_DETAILS_CHARS]
    return "\n".join(["# Working Notes (1 entries)", "", *lines, "", details]), is_last_page


def recall_text(
    recalled: RecalledNotes, arguments: RecallArguments, text: NoteText, stale: list[NoteStaleness]
) -> tuple[str, list[Note]]:
    """The recalled notes as index lines or with their bodies, and those that are shown whole."""
    notes = recalled.notes
    lines = []
    shown_whole = []
    causes = {each.note_id: each.causes for each in stale}
    if not recalled.is_answered:
        lines.append("No stale notes found." if arguments.stale else NO_NOTES)
        if recalled.is_lexical_only:
            lines.append("Only words were compared, since vectors for meaning are not there. Try the note's own words.")
    if notes and arguments.detail == "full":
        bodies, shown_whole = _bodies(notes, text, causes)
        lines += [f"# Working Notes ({len(notes)} entries)", *bodies]
    elif notes:
        how = "vectr recall --id N" if arguments.surface == "cli" else "note_id=N"
        lines.append(f"# Working Notes — index ({len(notes)} entries; {how} expands one)")
        is_dated = arguments.sort_by == "chronological"
        for note in notes:
            explanations = dict.fromkeys(inline(cause.explanation) for cause in causes.get(note.id, []))
            entry = "\n  ".join([text.line(note, dated=is_dated), *explanations])
            lines.append(entry[: REPLY_CHARS // len(notes)])
    if recalled.left_out:
        lines.append(f"({counted(recalled.left_out, 'more note')}; give a query or a filter, or raise limit)")
    return "\n".join(lines), shown_whole


def _bodies(notes: list[Note], text: NoteText, causes: dict[int, list[StaleAnchor]]) -> tuple[list[str], list[Note]]:
    """Each note whole if it fits, or else as its index line; and those that fitted."""
    budget = Budget.of_tokens(_BODIES_TOKENS)
    blocks = []
    shown_whole = []
    for note in notes:
        whole = text.whole(note)
        if note.id in causes:
            whole += f"\n{causes_text(causes[note.id], _BRIEF_CAUSES_CHARS)}"
        if budget.try_spend(len(whole)):
            blocks.append(f"\n{whole}")
            shown_whole.append(note)
        else:
            blocks.append(f"\n{text.line(note)[:200]}")
    if abridged := len(notes) - len(shown_whole):
        blocks.append(f"\n({counted(abridged, 'note')} did not fit whole; recall each by its id)")
    return blocks, shown_whole


def resume_text(
    reply: ResumeReply,
    task: Note | None,
    other_tasks: list[Note],
    gotchas: list[Note],
    text: NoteText,
    branch: str | None,
) -> str:
    lines = []
    if task:
        heading = "## Last task"
        if task.scope == "branch" and task.branch != branch:
            heading += f" (on branch {inline(task.branch)})"
        lines += ["", heading, text.line(task)]
        if len(task.content) > _MAX_TASK_CHARS:
            lines.append(f"(long; recall note {task.id} for it)")
        elif task.content != task.shown_title:
            lines.append(body(task.content))
    if listed := other_tasks[: len(reply.other_tasks)]:
        lines += ["", "## Other open tasks", *map(text.line, listed)]
        if len(other_tasks) > len(listed):
            lines.append("There are more; recall with kind task.")
    if latest := reply.snapshot:
        summary = f"{latest.snapshot_id}  {latest.label}  ({age(latest.created_at)}, {latest.note_count} notes)"
        lines += ["", "## Latest snapshot", summary]
    if gotchas:
        lines += ["", "## Open gotchas"]
    for note, summary in zip(gotchas, reply.gotchas, strict=True):
        lines.append(text.line(note))
        if summary.anchors:
            lines.append(f"  anchors: {inline(', '.join(summary.anchors[:8]))}")
    if reply.gotchas_truncated:
        lines.append("There are more; recall with kind gotcha.")
    if not lines:
        return "Nothing to resume yet: there is no task, snapshot or gotcha."
    return "\n".join(["# Resume", *lines])


def snapshots_text(listed: list[SnapshotSummary], total: int) -> str:
    lines = [f"Saved snapshots ({total}):" if total else "No snapshots saved yet."]
    lines += [f"  {each.snapshot_id}  {date(each.created_at, '%Y-%m-%d %H:%M')}  {each.label[:200]}" for each in listed]
    if total > len(listed):
        lines.append(f"  … and {total - len(listed)} older ones")
    return "\n".join(lines)
