"""Saving imported notes: which of them are new, and which ids they get."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from ..notes import Note, NoteTransaction, distrust
from ..store import label_is, normalized
from .sections import Replacement, synchronize
from .sources import SectionFile


@dataclass
class ImportBatch:
    """The notes of one source. Their ids, where they have any, are that source's."""

    source: str
    notes: list[Note] = field(default_factory=list)
    # The sections of a Markdown file, which are not among `notes`.
    file: SectionFile | None = None
    # The highest id that the source ever gave out.
    last_id: int = 0
    # Whether to believe it when it says that a note is a person's.
    is_trusted: bool = False
    # For the user: what was left out, and why.
    remarks: list[str] = field(default_factory=list)


@dataclass
class ImportResult:
    """What became of a batch."""

    batch: ImportBatch
    new: list[Note] = field(default_factory=list)
    already_here: int = 0
    # The id here, by the id in the source.
    ids: dict[int, int] = field(default_factory=dict)
    # The same, for the new notes whose ids had been used here.
    renumbered: dict[int, int] = field(default_factory=dict)
    # The notes of sections that were edited or deleted, and of those that were edited back.
    replaced: list[Replacement] = field(default_factory=list)
    restored: list[Note] = field(default_factory=list)


def adopt(transaction: NoteTransaction, batch: ImportBatch) -> ImportResult:
    """Save the batch's notes that are not here yet. Each keeps its id, unless that has been used."""
    result = ImportResult(batch)
    seen = set()
    for note in batch.notes:
        identity = normalized(note.content), note.id
        if identity in seen:
            result.already_here += 1
        elif duplicate := _find_duplicate(transaction, note):
            result.already_here += 1
            if note.id:
                result.ids[note.id] = duplicate.id
        else:
            result.new.append(replace(note))
        seen.add(identity)
    if result.new:
        _assign_ids(transaction, result)
    for note in result.new:
        _translate_references(note, result.ids)
        if not batch.is_trusted:
            distrust(note)
        transaction.save(note)
    if batch.file:
        outcome = synchronize(transaction, batch.file)
        result.new += outcome.new
        result.already_here += len(batch.file.sections) - len(outcome.new) - len(outcome.restored)
        result.replaced = outcome.replaced
        result.restored = outcome.restored
        batch.remarks += outcome.remarks
    return result


def _find_duplicate(transaction: NoteTransaction, note: Note) -> Note | None:
    """The stored note that makes this one redundant."""
    same_text = transaction.with_text(note.content)
    if note.id:  # It is from an export or a database.
        duplicates = [each for each in same_text if each.created == note.created]
        if not duplicates and note.state == "active" and note.scope not in ("session", "branch"):
            duplicates = [each for each in same_text if each.state == "active" and each.kind == note.kind]
    else:  # It was added to an export by hand. If it was edited since its import, its tags still name it.
        duplicates = same_text
        source_tags = [label_is("tag", tag.casefold()) for tag in note.tags if tag.startswith(("src:", "src-sha:"))]
        if not duplicates and source_tags:
            duplicates = transaction.find(source_tags[0] & source_tags[-1], limit=1)
    return duplicates[0] if duplicates else None


def _assign_ids(transaction: NoteTransaction, result: ImportResult) -> None:
    last_used = transaction.items.reserve_numbers(max(result.batch.last_id, *(note.id for note in result.new)))
    for note in result.new:
        source_id = note.id
        if source_id <= last_used or source_id in result.ids:
            note.id = transaction.items.next_number()
            if source_id:
                result.renumbered[source_id] = note.id
        result.ids.setdefault(source_id, note.id)


def _translate_references(note: Note, ids: dict[int, int]) -> None:
    """Make the note refer to other notes by their ids here. A reference to one that did not come along is dropped."""

    def translated(source_id: int | None) -> int | None:
        return ids.get(source_id) if source_id else source_id

    note.superseded_by = translated(note.superseded_by)
    note.history = [replace(entry, other_note=translated(entry.other_note)) for entry in note.history]
