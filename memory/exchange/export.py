"""Notes as a Markdown file: exporting MEMORY.md and keeping it current, and editing the notes in that form."""

import itertools
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ...pipeline.errors import VectrError
from ...pipeline.state import short_hash
from ...pipeline.text import decode
from ...pipeline.workspace import MEMORY_EXPORT_MARK
from ..notes import PRIVATE, Note, NoteError, Notes
from .blocks import TITLE, Block, apply_block, blank_note, bullets_of, read_blocks, write_blocks
from .markdown import sections
from .mirror import MirrorError, mirror_path

LARGEST_EXPORT_BYTES = 256 * 2**20

_FORGET_CONFIRMATION = "PERMANENTLY-DELETE-CONFIRMED"
_READ_ONLY_BULLETS = ("created", "state", "provenance")
_INSTRUCTIONS = f"""<!-- Change a body, a title or a bullet, and save. A new "### Title" block adds a note.
Removing a block revokes its note. To erase one for good, add this bullet: forget: {_FORGET_CONFIRMATION} -->

"""


def export_notes(notes: Notes, target: Path) -> tuple[int, Path | None]:
    """Write all notes to a file. Returns their number, and where an export that someone had changed was set aside."""
    files = notes.checkout.files
    data = files.read_if_present(target, LARGEST_EXPORT_BYTES)
    present = decode(data)
    if present.strip() and not present.lstrip().startswith(MEMORY_EXPORT_MARK):
        raise VectrError(
            f"{target} was not written by `vectr memory export`, so it is left as it is. "
            "Name another file with --path; `vectr memory import` brings this one's notes in."
        )
    text, count = _export_text(notes)
    aside = None
    if present.strip() and not is_own_export(notes, present):
        candidates = (Path(f"{target}.kept-{number}") for number in itertools.count(1))
        aside = next(path for path in candidates if not os.path.lexists(path))
        files.write(aside, data, 0o600)
    files.write(target, text.encode(), 0o600)
    return count, aside


def refresh_mirror(notes: Notes) -> str | None:
    """Bring the export that follows the notes up to date. Returns a warning if that cannot be done.

    Only this memory's own, untouched export is ever replaced.
    """
    try:
        target = mirror_path(notes.checkout.workspace.root)
    except MirrorError as error:
        return str(error)
    if target is None or not os.path.exists(target):
        return None
    files = notes.checkout.files
    try:
        present = decode(files.read(target, LARGEST_EXPORT_BYTES))
        if not is_own_export(notes, present):
            return (
                f"{target} was changed by someone else, so it no longer follows the notes. Run `vectr memory export`."
            )
        text, _ = _export_text(notes)
        if text != present:
            files.write(target, text.encode())
    except OSError as error:
        return f"{target} could not be brought up to date: {error.strerror}."
    return None


def is_own_export(notes: Notes, text: str) -> bool:
    """Whether this memory wrote exactly this text."""
    header, _, rest = text.partition("\n\n")
    return header == _header(notes, rest)


def _export_text(notes: Notes) -> tuple[str, int]:
    """The text of an export, and the number of notes in it."""
    with notes.reading() as transaction:
        every_note = transaction.find(PRIVATE)
    text = write_blocks(every_note, with_records=True)
    return f"{_header(notes, text)}\n\n{text}", len(every_note)


def _header(notes: Notes, text: str) -> str:
    """The first line of an export. Its checksum covers the store's name and the rest of the file."""
    return (
        f"{MEMORY_EXPORT_MARK}. It is rewritten when notes change; change them with `vectr memory edit`. "
        f"Check: {short_hash(notes.memory.store.folder.name + text)} -->"
    )


@dataclass
class EditableNotes:
    """The text that `vectr memory edit` opens, and the notes that it was written from."""

    text: str
    notes: dict[int, Note]
    version: object


def check_out(notes: Notes) -> EditableNotes:
    """The active notes as a text to edit."""
    with notes.reading() as transaction:
        active = transaction.active()
        return EditableNotes(
            text=_INSTRUCTIONS + write_blocks(active, with_records=False),
            notes={note.id: note for note in active},
            version=transaction.items.version,
        )


def check_in(notes: Notes, before: EditableNotes, text: str, allow_sensitive: bool) -> list[str]:
    """Apply the edited text: all of it, or nothing. Returns a line for each change."""
    blocks = _read_edited_blocks(before, text)
    edits = []
    erased = []
    for block in blocks:
        try:
            if "forget" not in block.bullets:
                base = before.notes.get(block.id or 0)
                edits.append(notes.prepare_edit(base, _edited_note(notes, base, block), allow_sensitive))
            elif block.id is not None and block.bullets["forget"] == _FORGET_CONFIRMATION:
                erased.append(block.id)
            else:
                raise NoteError(f"to erase a numbered note, write exactly `- forget: {_FORGET_CONFIRMATION}`.")
        except VectrError as error:
            raise NoteError(f"Line {block.line}: {error}") from None
    removed = sorted(before.notes.keys() - {block.id for block in blocks})

    notes.save_edits(before.version, edits, removed, erased)

    changes = []
    for base, note in edits:
        if base is None:
            changes.append(f"Stored note #{note.id}.")
        elif note.id != base.id:
            changes.append(f"Stored note #{note.id}, which supersedes #{base.id}.")
        elif note != base:
            changes.append(f"Updated note #{note.id}.")
    changes += [f"Revoked note #{note_id}." for note_id in removed]
    changes += [f"Deleted note #{note_id}." for note_id in erased]
    return changes


def _read_edited_blocks(before: EditableNotes, text: str) -> list[Block]:
    """The blocks of the edited text. Raises NoteError if its structure is wrong."""
    blocks, rest = read_blocks(text, unnumbered=True)
    if not blocks and TITLE not in rest:
        raise NoteError(f'The text has neither a note nor the line "{TITLE}".')
    if stray := sections(rest):
        raise NoteError(f'The text near line {stray[0].last_line} belongs to no note. Put a "### Title" line above it.')
    for note_id, times in Counter(block.id for block in blocks if block.id is not None).items():
        if times > 1 or note_id not in before.notes:
            problem = "appears twice" if times > 1 else "is not an active note"
            raise NoteError(f"[#{note_id}] {problem}. For a new note, leave the number out.")
    return blocks


def _edited_note(notes: Notes, base: Note | None, block: Block) -> Note:
    """The note that a block describes. `base` is the note that it was written from, and None for a new block."""
    if base is None:
        block.bullets = {key: value for key, value in block.bullets.items() if key not in _READ_ONLY_BULLETS}
        block.body = block.body or block.title
        return apply_block(blank_note(block), block, notes.checkout)
    written = bullets_of(base)
    for key in _READ_ONLY_BULLETS:
        if block.bullets.get(key, written[key]) != written[key]:
            raise NoteError(f"{key} cannot be edited; see vectr revoke, supersede and promote.")
    return apply_block(base, block, notes.checkout)
