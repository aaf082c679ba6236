"""Keeping the notes of a Markdown file in step with its sections, each time that it is imported.

A section is known by its text, so moving it or renaming its heading changes no note. A note whose text the file no
longer has is superseded, and never erased. What a person has decided about a note stands.
"""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from ..anchors import Anchor
from ..notes import Note, NoteTransaction
from ..store import label_is, normalized
from .sources import (
    FOUND_IN,
    GONE_FROM,
    SectionFile,
    earlier_notes,
    first_line_of,
    imported_notes,
    is_from_a_section,
    lines_of,
    names_no_file,
    recorded_files,
)

# The share of their words that two versions of a section have in common.
_LEAST_SHARED_WORDS = 0.5


class Replacement(NamedTuple):
    """A note that was retired. It has no successor if its section was deleted."""

    note: Note
    successor: Note | None


@dataclass
class SectionChanges:
    """What an import did to a file's notes."""

    new: list[Note] = field(default_factory=list)
    restored: list[Note] = field(default_factory=list)
    replaced: list[Replacement] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def synchronize(transaction: NoteTransaction, file: SectionFile) -> SectionChanges:
    """Give each section a note, and retire the notes whose sections were edited or deleted."""
    outcome = SectionChanges()
    imported = imported_notes(transaction)
    earlier = earlier_notes(imported, file)

    # One note for each text, and among them those that the file did not have at its last import.
    current: dict[str, Note] = {}
    arrived = []
    for section in file.sections:
        text = normalized(section.content)
        if text not in current:
            stored = _stored_note(transaction, section)
            is_known = stored is not None and file.path in recorded_files(stored)
            current[text] = _update(transaction, file, section, stored, outcome)
            if not is_known:
                arrived.append(current[text])

    kept = {note.id for note in current.values()}
    gone = [note for note in earlier.certain if note.id not in kept and normalized(note.content) not in current]
    gone = [note for note in gone if note.title not in file.skipped_titles]
    successors = _successors(gone, arrived)
    for note, came_with_certain in earlier.possible:
        is_related = came_with_certain or any(_are_versions(note, other) for other in earlier.certain)
        if note.id not in kept and (successor := _evident_successor(note, is_related, arrived, file)):
            gone.append(note)
            successors[note.id] = successor
    for note in gone:
        _release(transaction, file, note, successors.get(note.id), outcome)
    outcome.remarks += _remarks_on_other_versions(file, imported, current, outcome.new)
    return outcome


def _stored_note(transaction: NoteTransaction, section: Note) -> Note | None:
    """The note that has the section's text already: an active one, or else the latest."""
    # If the note was edited since its import, its tags still name the section.
    file_tag, text_tag = (
        label_is("tag", tag.casefold()) for tag in section.tags if tag.startswith(("src:", "src-sha:"))
    )
    found = transaction.with_text(section.content) or transaction.find(file_tag & text_tag)
    return max(found, key=lambda note: (note.state == "active", note.id), default=None)


def _update(
    transaction: NoteTransaction, file: SectionFile, section: Note, stored: Note | None, outcome: SectionChanges
) -> Note:
    """Save a section's note, or bring the one that it has up to date. Returns that note."""
    if stored and not is_from_a_section(stored):
        return stored
    note = replace(stored or section)
    if stored and names_no_file(stored):  # Having its text too must not make it this file's alone.
        if f"src:{file.name}" not in stored.tags:
            return stored
        if namesake := file.evidence.elsewhere.get(normalized(stored.content)):
            note.record(FOUND_IN, "system", namesake)
    if file.path not in recorded_files(note):
        note.record(FOUND_IN, "system", file.path)
    if stored is None:
        outcome.new.append(note)
    else:
        retirement = note.last("superseded")
        if note.state == "superseded" and retirement and retirement.actor == "system":
            note.state = "active"
            note.superseded_by = None
            note.record("reinstated", "system", f"{file.path} has it again")
            note.anchors = note.declared_anchors
            outcome.restored.append(note)
        # Several files may have the text, and they must not take turns at naming it.
        if recorded_files(note) == {file.path} and not _was_edited(note) and not note.is_protected:
            note.title = section.title
            note.tags = [f"src-lines:{lines_of(section)}" if tag.startswith("src-lines:") else tag for tag in note.tags]
        if note.state == "active" and not (stored.state == "active" and recorded_files(stored)):
            note.anchors = _with_anchors_of(section, note)
    if note != stored:
        transaction.save(note)
    return note


def _release(
    transaction: NoteTransaction, file: SectionFile, note: Note, successor: Note | None, outcome: SectionChanges
) -> None:
    """Record that the file no longer has the note's text, and retire the note unless something else keeps it."""
    note.record(GONE_FROM, "system", file.path)
    other_files = recorded_files(note) - file.evidence.vanished
    if note.state == "active" and other_files:
        outcome.remarks.append(f"note #{note.id} is no longer in it, but {min(other_files)} had it too")
    elif note.state == "active" and note.is_protected:
        outcome.remarks.append(f"note #{note.id} is no longer in it, but stays, since you made it your own")
    elif note.state == "active":
        if successor and successor.state != "active":
            successor = None
        note.state = "superseded"
        note.superseded_by = successor.id if successor else None
        reason = f"its section of {file.path} was edited" if successor else f"{file.path} no longer has it"
        note.record("superseded", "system", reason, other_note=note.superseded_by)
        outcome.replaced.append(Replacement(note, successor))
        if successor and is_from_a_section(successor) and all(each.actor == "system" for each in successor.history):
            _inherit(successor, note)
            transaction.save(successor)
    elif note.state == "revoked" and successor in outcome.new:
        outcome.remarks.append(f"a section whose note #{note.id} was revoked has changed, and its new text is imported")
    transaction.save(note)


def _inherit(successor: Note, note: Note) -> None:
    """Pass on what was set on a note after its import."""
    successor.pinned = note.pinned
    successor.priority = note.priority
    successor.triggers = note.triggers
    successor.errors = note.errors
    successor.scope, successor.branch, successor.session = note.scope, note.branch, note.session
    added_tags = [tag for tag in note.tags if not tag.startswith(("src:", "src-sha:", "src-lines:"))]
    successor.tags = list(dict.fromkeys([*successor.tags, *added_tags]))
    successor.anchors = _with_anchors_of(successor, replace(note, anchors=note.declared_anchors))
    # Unless the person may have chosen the kind, the new text says whether it is a rule.
    if _was_edited(note) and (note.kind, note.provenance) != ("finding", "auto"):
        successor.kind = note.kind
        if note.kind == "directive":
            successor.provenance = "agent"


def _with_anchors_of(section: Note, note: Note) -> list[Anchor]:
    """The note's anchors, and one for each other file that the section names."""
    paths = {anchor.path for anchor in note.anchors}
    return [*note.anchors, *(anchor for anchor in section.anchors if anchor.path not in paths)]


def _was_edited(note: Note) -> bool:
    return note.last("edited") is not None


# Which section is the new version of a note


def _successors(gone: list[Note], arrived: list[Note]) -> dict[int, Note]:
    """By a note's id, the note of the section that took its place: one with its heading, or with most of its words."""
    pairs = []
    for note in gone:
        for other in arrived:
            shared = _shared_words(note, other)
            if _has_same_heading(note, other) or shared >= _LEAST_SHARED_WORDS:
                score = shared + _LEAST_SHARED_WORDS * _has_same_heading(note, other)
                pairs.append(((note.state == "active", score, note.id), note, other))
    successors: dict[int, Note] = {}
    taken = set()
    for _, note, other in sorted(pairs, key=lambda pair: pair[0], reverse=True):
        if note.id not in successors and other.id not in taken:
            successors[note.id] = other
            taken.add(other.id)
    return successors


def _evident_successor(note: Note, is_related: bool, arrived: list[Note], file: SectionFile) -> Note | None:
    """The successor of a note that may be another file's. Its heading alone does not show that it is this file's.

    `is_related` says that it was imported with one of this file's notes, or is a version of one.
    """
    for other in sorted(arrived, key=lambda other: -_shared_words(note, other)):
        is_in_its_place = not file.evidence.committed and first_line_of(note) == first_line_of(other)
        if _are_versions(note, other) or (_has_same_heading(note, other) and (is_related or is_in_its_place)):
            return other
    return None


def _are_versions(one: Note, other: Note) -> bool:
    return _has_same_heading(one, other) and _shared_words(one, other) >= _LEAST_SHARED_WORDS


def _has_same_heading(one: Note, other: Note) -> bool:
    return one.title.casefold() == other.title.casefold()


def _shared_words(one: Note, other: Note) -> float:
    words, other_words = _words(one.content), _words(other.content)
    return 2 * len(words & other_words) / max(1, len(words) + len(other_words))


@lru_cache(maxsize=4_096)
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text.casefold()))


def _remarks_on_other_versions(
    file: SectionFile, imported: list[Note], current: dict[str, Note], new: list[Note]
) -> list[str]:
    """Name the notes that may say otherwise than a new section, and that this file has no right to retire."""
    titles = {note.title for note in new}
    remarks = []
    for note in imported:
        if note.state != "active" or not names_no_file(note):
            continue
        if f"src:{file.name}" in note.tags and note.title in titles and normalized(note.content) not in current:
            whose = "is your own" if note.provenance == "human" else "may be another file's"
            remarks.append(
                f"note #{note.id} has the heading of a new section, but stays, since it {whose}. "
                f"`vectr supersede {note.id}` retires it"
            )
    return remarks
