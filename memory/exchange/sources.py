"""Which file an imported note came from. Only that file may retire it.

A note's history names its files. Earlier releases recorded only a file's base name, as a tag, which CLAUDE.md shares
with those of other folders and with the user's own. For their notes, the file is told from evidence.
"""

import contextlib
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...pipeline.text import decode, printable
from ...pipeline.workspace import Git, GitError, Listing
from ..anchors import Checkout, FileLog
from ..notes import Note, Notes, NoteTransaction
from ..store import label_is, normalized
from .markdown import sections, tidy_lines

# Events in a note's history, whose reason is the file.
FOUND_IN = "imported"
GONE_FROM = "left its file"

_GIT_SECONDS = 20
# The notes of one file were made within so many seconds of each other.
_SAME_IMPORT_SECONDS = 1


class Evidence(NamedTuple):
    """What tells whether a note with no recorded file came from this one. Texts are normalized."""

    # The sections of the file's versions in git.
    committed: frozenset[str] = frozenset()
    # The sections of the workspace's other files with this base name, each with one such file.
    elsewhere: Mapping[str, str] = {}
    # Those of the notes' recorded files that no longer exist.
    vanished: frozenset[str] = frozenset()


@dataclass
class SectionFile:
    """A Markdown file, as it was read for an import."""

    # From the repository's root, or else absolute.
    path: str
    # The base name, as the notes' tags have it.
    name: str
    # A note for each section, not saved yet.
    sections: list[Note] = field(default_factory=list)
    # The headings of the sections that are there but could not be imported.
    skipped_titles: set[str] = field(default_factory=set)
    evidence: Evidence = field(default_factory=Evidence)


class EarlierNotes(NamedTuple):
    """The notes that earlier imports made, or may have made, from one file."""

    certain: list[Note]
    # They come from a file of this name. Each has whether it was imported together with a certain one.
    possible: list[tuple[Note, bool]]


def source_name(checkout: Checkout, path: Path) -> str:
    """The name by which a file is recorded. It is the same in every worktree, and through any link."""
    real = str(checkout.files.real_path(path))
    return printable(checkout.relative(real) or real)


def recorded_files(note: Note) -> set[str]:
    """The files that had the note's text when they were last imported."""
    files = set()
    for entry in note.history:
        if entry.event == FOUND_IN:
            files.add(entry.reason)
        elif entry.event == GONE_FROM:
            files.discard(entry.reason)
    return files


def names_no_file(note: Note) -> bool:
    """Whether its history has never named a file, as for a note that an earlier release imported."""
    return not (note.last(FOUND_IN) or note.last(GONE_FROM))


def is_from_a_section(note: Note) -> bool:
    """Whether an import made this very note. Anyone can give a note the tags of one, but not its history."""
    return note.is_imported_section and not note.shared and bool(note.history) and note.history[0].actor == "system"


def lines_of(note: Note) -> str:
    """The lines that the note's section had, as in `3-9`."""
    return next((tag.partition(":")[2] for tag in note.tags if tag.startswith("src-lines:")), "")


def imported_notes(transaction: NoteTransaction) -> list[Note]:
    """The notes that were made from any file's sections, and people's versions of them, by id."""
    found = (note for note in transaction.find(label_is("tag", "imported")) if note.is_imported_section)
    return sorted(found, key=lambda note: note.id)


def gather_evidence(notes: Notes, file: SectionFile) -> Evidence:
    """Read what `earlier_notes` needs. That may run git, so do it before taking the write lock."""
    checkout = notes.checkout
    with notes.reading() as transaction:
        imported = imported_notes(transaction)
    recorded = {path: checkout.absolute(path) if not os.path.isabs(path) else path for path in _all_files(imported)}
    # A file that has become a link to another is gone too, as CLAUDE.md often is for AGENTS.md.
    vanished = frozenset(path for path, real in recorded.items() if os.path.islink(real) or not os.path.exists(real))
    if not any(note.state == "active" for note in _without_recorded_file(imported, file)):
        return Evidence(vanished=vanished)

    committed = []
    if checkout.repository.git_folder and not os.path.isabs(file.path):
        with contextlib.suppress(GitError):
            committed = FileLog(Git(checkout.repository.root), [file.path], time.monotonic() + _GIT_SECONDS).texts()
    namesakes = _sections_of_files_named(checkout, file.name)
    return Evidence(
        committed=frozenset().union(*map(_section_texts, committed)),
        elsewhere={text: path for path, texts in namesakes.items() if path != file.path for text in texts},
        vanished=vanished,
    )


def earlier_notes(imported: list[Note], file: SectionFile) -> EarlierNotes:
    """Sort out which of the imported notes came from this file."""
    recorded = [note for note in imported if is_from_a_section(note) and file.path in recorded_files(note)]
    earlier = EarlierNotes(certain=recorded, possible=[])
    present = {normalized(section.content) for section in file.sections}
    for together in _by_import(_without_recorded_file(imported, file)):
        texts = [normalized(note.content) for note in together]
        known = [text in present or text in file.evidence.committed for text in texts]
        for note, text, is_known in zip(together, texts, known, strict=True):
            if text in file.evidence.elsewhere and text not in present:
                continue
            if is_known or 2 * sum(known) > len(known):
                earlier.certain.append(note)
            else:
                earlier.possible.append((note, any(known)))
    return earlier


def _all_files(imported: list[Note]) -> set[str]:
    return {path for note in imported for path in recorded_files(note) if "\0" not in path}


def _without_recorded_file(imported: list[Note], file: SectionFile) -> list[Note]:
    """The notes that an earlier release made from some file with this one's base name."""
    named = (note for note in imported if f"src:{file.name}" in note.tags and is_from_a_section(note))
    return [note for note in named if names_no_file(note)]


def _by_import(notes: list[Note]) -> list[list[Note]]:
    """Group the notes that one import made from one file: they were made at once, from the top down."""
    groups: list[list[Note]] = []
    for note in notes:
        previous = groups[-1][-1] if groups else None
        is_soon_after = previous is not None and abs(note.created - previous.created) < _SAME_IMPORT_SECONDS
        if previous and is_soon_after and first_line_of(note) > first_line_of(previous):
            groups[-1].append(note)
        else:
            groups.append([note])
    return groups


def first_line_of(note: Note) -> int:
    first = lines_of(note).partition("-")[0]
    return int(first) if first.isdecimal() and len(first) < 10 else 0


def _section_texts(text: str) -> frozenset[str]:
    return frozenset(normalized(section.body) for section in sections(tidy_lines(text)))


@lru_cache(maxsize=1)
def _all_paths(checkout: Checkout) -> list[str]:
    """The workspace's files. Like the next, it is cached for one command, which may import hundreds of files."""
    return [checkout.workspace.absolute(path) for path in Listing(checkout.workspace).files]


@lru_cache(maxsize=64)
def _sections_of_files_named(checkout: Checkout, name: str) -> dict[str, frozenset[str]]:
    found = {}
    for path in _all_paths(checkout):
        if os.path.basename(path) == name:
            with contextlib.suppress(OSError):
                found[source_name(checkout, Path(path))] = _section_texts(decode(checkout.files.read(path)))
    return found
