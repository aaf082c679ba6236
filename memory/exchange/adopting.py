"""Taking in notes from elsewhere: which of them are new, and which ids they get."""

from dataclasses import dataclass, field

import msgspec

from ..notes import Note, Pages, distrust
from ..store import label_is, normalized


@dataclass
class Batch:
    """The notes of one source. Their ids, where they have any, are that source's."""

    source: str
    notes: list[Note] = field(default_factory=list)
    # The highest id that the source ever gave out.
    last_id: int = 0
    # Whether its word counts that a note is a person's.
    is_trusted: bool = False
    remarks: list[str] = field(default_factory=list)


@dataclass
class Adopted:
    batch: Batch
    new: list[Note] = field(default_factory=list)
    already_here: int = 0
    # The id here, by the id in the source.
    ids: dict[int, int] = field(default_factory=dict)
    renumbered: dict[int, int] = field(default_factory=dict)


def adopt(pages: Pages, batch: Batch) -> Adopted:
    outcome, seen = Adopted(batch), set()
    for note in batch.notes:
        identity = normalized(note.content), note.id
        if identity in seen or (twin := _twin(pages, note)):
            outcome.already_here += 1
            outcome.ids |= {note.id: twin.id} if identity not in seen and note.id else {}  # pyright: ignore
        else:
            outcome.new.append(msgspec.structs.replace(note))
        seen.add(identity)
    if not outcome.new:
        return outcome
    last_used = pages.items.reserve_numbers(max(batch.last_id, *(note.id for note in outcome.new)))
    for note in outcome.new:
        former = note.id
        if former <= last_used or former in outcome.ids:
            note.id = pages.items.next_number()
            outcome.renumbered |= {former: note.id} if former else {}
        outcome.ids.setdefault(former, note.id)
    for note in outcome.new:
        note.superseded_by = note.superseded_by and outcome.ids.get(note.superseded_by)
        note.history = [
            msgspec.structs.replace(each, other_note=each.other_note and outcome.ids.get(each.other_note))
            for each in note.history
        ]
        if not batch.is_trusted:
            distrust(note)
        pages.save(note)
    return outcome


def _twin(pages: Pages, note: Note) -> Note | None:
    same_text = pages.with_text(note.content)
    if note.id:
        same_note = [each for each in same_text if each.created == note.created]
        is_plain = note.state == "active" and note.scope not in ("session", "branch")
        twins = same_note or [
            each for each in same_text if is_plain and (each.state, each.kind) == ("active", note.kind)
        ]
        return next(iter(twins), None)
    marks = [label_is("tag", tag.casefold()) for tag in note.tags if tag.startswith(("src:", "src-sha:"))]
    return next(iter(same_text or (pages.find(marks[0] & marks[-1], limit=1) if marks else [])), None)
