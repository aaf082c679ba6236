"""Fitting notes into a budget. Each arrives whole, as its index line, or not at all."""

import math
from collections.abc import Callable
from typing import NamedTuple

from ...pipeline.workspace import CHARS_PER_TOKEN
from ..notes import CAVEATS, KINDS, Note, NoteText, body, date, inline, title_and_body
from .evaluation import Cue
from .ledger import Charge

_LONGEST_WHY = 200


class Parcel(NamedTuple):
    note: Note
    cues: list[Cue]
    text: str
    is_whole: bool = False

    @property
    def charge(self) -> Charge:
        return Charge(self.note.id, self.cues, math.ceil(len(self.text) / CHARS_PER_TOKEN))


# It writes a note, whole or not, with the line that says why it came.
Framing = Callable[[NoteText, Note, str, bool], str]


def for_editors(text: NoteText, note: Note, why: str, is_whole: bool) -> str:
    if not is_whole:
        return f"{text.line(note)} [{'auto, unreviewed' if note.provenance == 'auto' else note.provenance}]\nWhy: {why}"
    anchors = ", ".join(text.inspection.finding(each).name for each in note.declared_anchors[:3])
    caveat = f"{CAVEATS[note.provenance]} Recorded {date(note.created)}" + (f", about {anchors}." if anchors else ".")
    return "\n".join([text.heading(note), inline(caveat), title_and_body(note), f"Why: {why}"])


def for_the_proxy(text: NoteText, note: Note, why: str, is_whole: bool) -> str:
    shown = body(note.content) if is_whole else inline(note.shown_title)
    return f"note #{note.id} ({note.kind}, {note.provenance}): {shown}{text.marks(note)}\n(why: {why})"


def pack(due: list[tuple[Note, list[Cue]]], room: int, text: NoteText, framing: Framing) -> list[Parcel]:
    """`room` counts characters. Every index line that fits is placed first, so a long note crowds out no other."""

    def parcel(note: Note, cues: list[Cue], is_whole: bool) -> Parcel:
        return Parcel(note, cues, framing(text, note, inline(cues[0].why[:_LONGEST_WHY]), is_whole), is_whole)

    parcels = []
    for note, cues in due:
        line = parcel(note, cues, False)
        if len(line.text) + 2 > room:
            break
        parcels.append(line)
        room -= len(line.text) + 2
    for position, line in enumerate(parcels):
        if len(line.note.content) <= _whole_tokens(line) * CHARS_PER_TOKEN:
            whole = parcel(line.note, line.cues, True)
            if (extra := len(whole.text) - len(line.text)) <= room:
                parcels[position], room = whole, room - extra
    return parcels


def _whole_tokens(parcel: Parcel) -> int:
    keys = {cue.key for cue in parcel.cues}
    if "error" in keys:  # A lesson is of use only with its remedy, whatever its kind.
        return KINDS["operational"].whole_tokens
    return 0 if keys == {"related"} else KINDS[parcel.note.kind].whole_tokens
