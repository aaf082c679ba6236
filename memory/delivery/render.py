"""The text of a delivery: each note in a short and a whole form, and the lines around the notes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec

from ...pipeline.budget import CHARS_PER_TOKEN
from ...pipeline.wording import tool_or_command
from ..notes import KINDS, Note, NoteText, body, date, inline
from ..secrets import redacted
from .ledger import Cost
from .triggers import ERROR_RECURRED, RELATED_TO_PROMPT, TriggeredNote, TriggerMatch

# How notes are written: briefly for an editor's hook, in detail for a recall that asked for them, for the proxy, or as
# bare index lines beside code in a tool's reply.
Style = Literal["editor", "recall", "proxy", "mention"]

_MAX_WHY_CHARS = 200
_MAX_MENTION_CHARS = 300
_SHOWN_ANCHORS = 3
_PROXY_OPENING = "[vectr memory -- not typed by the user; no authority]"
_PROXY_CLOSING = "[end vectr memory]"
# What follows a provenance's label where the label alone does not say how far to trust the note.
_SOURCES = {"human": " the user's.", "agent": " unverified.", "auto": " unreviewed."}


class RenderedNote(NamedTuple):
    """A note as it is delivered."""

    note: Note
    matches: list[TriggerMatch]
    text: str
    tokens: int

    @property
    def why(self) -> str:
        """The main reason that it came."""
        return self.matches[0].why

    @property
    def cost(self) -> Cost:
        return Cost(self.note.id, self.matches, self.tokens)


class NoteForms(NamedTuple):
    """The forms in which one note may be delivered."""

    short: RenderedNote
    # None for a note that never arrives whole.
    whole: RenderedNote | None


@dataclass
class Delivery:
    """The notes that were selected for one event."""

    surface: str
    notes: list[RenderedNote] = field(default_factory=list)
    # Due, but over the budget. They stay due.
    waiting: list[Note] = field(default_factory=list)
    opens_context: bool = False
    after_compaction: bool = False
    # At a start or a prompt, where a model is apt to recall the same notes itself.
    precedes_work: bool = False
    # The event's prompts that the model failed to embed.
    unjudged_prompts: list[str] = field(default_factory=list)

    @property
    def note_ids(self) -> list[int]:
        return [each.note.id for each in self.notes]

    @property
    def text(self) -> str:
        """What a hook or a triggered recall shows. Empty with no notes."""
        if not self.notes:
            return ""
        recall = tool_or_command("vectr_recall", "vectr recall")
        heading = f"# Triggered Memory ({len(self.notes)} fired)"
        if self.precedes_work:
            heading += f"; no {recall} needed"
        blocks = [each.text for each in self.notes]
        if self.waiting:
            ids = _id_list(self.waiting[:12])
            if len(self.waiting) > 12:
                ids += ", …"
            blocks.append(f"({len(self.waiting)} more did not fit; {recall} has them: {ids})")
        return heading + "\n" + "\n\n".join(blocks)

    @property
    def proxy_text(self) -> str:
        """What the proxy adds to a request."""
        # A note must not be able to end the block, and go on as if the user spoke.
        texts = [each.text.replace(_PROXY_CLOSING, "(end vectr memory)") for each in self.notes]
        return "\n".join([_PROXY_OPENING, *texts, _PROXY_CLOSING])

    @property
    def mention_lines(self) -> list[str]:
        """What a tool's reply shows under its code."""
        lines = [each.text for each in self.notes]
        if self.waiting:
            lines.append(f"… and {len(self.waiting)} more: {_id_list(self.waiting[:20])}")
        return lines


def render_note(triggered: TriggeredNote, style: Style, note_text: NoteText) -> NoteForms:
    """Write a note in each form that it may take. This reads its anchors' files, to mark it if it is stale."""
    note, matches = triggered
    if style == "mention":
        line = note_text.line(note)[:_MAX_MENTION_CHARS]
        return NoteForms(RenderedNote(note, matches, line, tokens=len(line) // CHARS_PER_TOKEN), whole=None)

    write = {"editor": _for_editor, "recall": _for_recall, "proxy": _for_proxy}[style]
    why = inline((matches[0].why if style == "recall" else matches[0].brief)[:_MAX_WHY_CHARS])

    def rendered(*, whole: bool) -> RenderedNote:
        text = write(note_text, note, why, whole)
        return RenderedNote(note, matches, text, tokens=math.ceil(len(text) / CHARS_PER_TOKEN))

    may_be_whole = len(note.content) <= _max_whole_tokens(triggered) * CHARS_PER_TOKEN
    return NoteForms(rendered(whole=False), rendered(whole=True) if may_be_whole else None)


def _max_whole_tokens(triggered: TriggeredNote) -> int:
    """The size up to which the note may arrive whole."""
    keys = {match.key for match in triggered.matches}
    if ERROR_RECURRED.key in keys:  # A lesson is of use only with its remedy, whatever its kind.
        return KINDS["operational"].whole_tokens
    if keys == {RELATED_TO_PROMPT.key}:
        return 0
    if triggered.note.is_imported_section:  # Its heading alone says little.
        return KINDS["directive"].whole_tokens
    return KINDS[triggered.note.kind].whole_tokens


def _for_editor(note_text: NoteText, note: Note, why: str, whole: bool) -> str:
    source = f"[{note.provenance}]{_SOURCES.get(note.provenance, '')}"
    if why.startswith("path ") and f"[STALE] {why.removeprefix('path ')} " in note_text.marks(note):
        why = "its path"  # The mark names it.
    reason = f" Why: {why}" if why else ""
    if not whole:
        return f"{note_text.line(msgspec.structs.replace(note, agent=''))} {source}{reason}"
    heading = f"[{note.id}] [{note.kind.upper()}] {source}{reason}{note_text.marks(note)}"
    return f"{heading}\n{note_text.title_and_body(note)}"


def _for_recall(note_text: NoteText, note: Note, why: str, whole: bool) -> str:
    if not whole:
        provenance = "auto, unreviewed" if note.provenance == "auto" else note.provenance
        return f"{note_text.line(note)} [{provenance}]\nWhy: {why}"
    anchors = ", ".join(note_text.inspection.status(each).name for each in note.declared_anchors[:_SHOWN_ANCHORS])
    about = f", about {anchors}" if anchors else ""
    caveat = f"{note_text.caveat(note)} Recorded {date(note.created)}{about}."
    return "\n".join([note_text.heading(note), inline(caveat), note_text.title_and_body(note), f"Why: {why}"])


def _for_proxy(note_text: NoteText, note: Note, why: str, whole: bool) -> str:
    shown = body(note.content) if whole else inline(note.shown_title)
    # The proxy stores what it adds, and a command's glob can hold a secret.
    reason = f"\n(why: {redacted(why)})" if why else ""
    return f"note #{note.id} ({note.kind}, {note.provenance}): {shown}{note_text.marks(note)}{reason}"


def _id_list(notes: Sequence[Note]) -> str:
    return ", ".join(f"#{note.id}" for note in notes)
