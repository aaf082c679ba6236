"""Checking the active notes out as text, and the edited text back in: all of it, or nothing."""

from collections import Counter
from dataclasses import dataclass

from ...pipeline.errors import VectrError
from ..notes import ACTIVE, Note, Notebook, NoteError, erase_notes, lifecycle, revised
from .applying import applied, blank_note
from .blocks import TITLE, Block, bullets_of, read_blocks, write_blocks
from .markdown import sections

_CONFIRMATION = "PERMANENTLY-DELETE-CONFIRMED"
_READ_ONLY = ("created", "state", "provenance")
_INSTRUCTIONS = f"""<!-- Change a body, a title or a bullet, and save. A new "### Title" block adds a note.
Removing a block revokes its note. To erase one for good, add this bullet: forget: {_CONFIRMATION} -->

"""


@dataclass
class Checkedout:
    text: str
    notes: dict[int, Note]
    version: object


def check_out(notebook: Notebook) -> Checkedout:
    with notebook.reading() as pages:
        notes = pages.find(ACTIVE)
        return Checkedout(_INSTRUCTIONS + write_blocks(notes, False), {n.id: n for n in notes}, pages.items.version)


def check_in(notebook: Notebook, before: Checkedout, text: str, allow_sensitive: bool) -> list[str]:
    """A line for each change."""
    blocks = _blocks(before, text)
    erased = [block.id for block in blocks if block.id and "forget" in block.bullets]
    changes = []
    for block in blocks:
        try:
            if "forget" in block.bullets and (block.bullets["forget"] != _CONFIRMATION or block.id is None):
                raise NoteError(f"to erase a numbered note, write exactly `- forget: {_CONFIRMATION}`.")
            if block.id not in erased:
                changes.append((block.id, _edited(notebook, before.notes.get(block.id or 0), block, allow_sensitive)))
        except VectrError as error:
            raise NoteError(f"Line {block.line}: {error}") from None

    done = []
    with notebook.writing() as pages:
        if pages.items.version != before.version:
            raise NoteError("The notes were changed by someone else while you were editing.")
        for former, note in changes:
            if note.id and note != before.notes[note.id]:
                pages.save(note)
                done.append(f"Updated note #{note.id}.")
            elif not note.id:
                pages.save(note)
                done.append(f"Stored note #{note.id}" + (f", which supersedes #{former}." if former else "."))
            if former and former != note.id:
                lifecycle.supersede(pages, outdated := pages.get(former), note, "human")
                pages.save(outdated)
        for removed in sorted(before.notes.keys() - {block.id for block in blocks}):
            lifecycle.revoke(wrong := pages.get(removed), "removed in vectr memory edit", "human")
            pages.save(wrong)
            done.append(f"Revoked note #{removed}.")
        erase_notes(pages, erased)
    return done + [f"Deleted note #{each}." for each in erased]


def _blocks(before: Checkedout, text: str) -> list[Block]:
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


def _edited(notebook: Notebook, base: Note | None, block: Block, allow_sensitive: bool) -> Note:
    """It has no id where it is to be a new note."""
    if base is None:
        block.bullets = {key: value for key, value in block.bullets.items() if key not in _READ_ONLY}
        block.body = block.body or block.title
    for key in _READ_ONLY:
        if base and block.bullets.get(key, bullets_of(base)[key]) != bullets_of(base)[key]:
            raise NoteError(f"{key} cannot be edited; see vectr revoke, supersede and promote.")
    return revised(notebook, base, applied(base or blank_note(block), block, notebook.checkout), allow_sensitive)
