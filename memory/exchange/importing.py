"""Reading notes out of Markdown files: a person's own, or an export."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ...pipeline.errors import VectrError
from ...pipeline.workspace import MAX_FILE_BYTES, MEMORY_EXPORT_MARK, Files, decode, printable
from ..anchors import Checkout, digest_of, implied_anchors
from ..notes import KINDS, LARGEST_CONTENT_BYTES, Happening, Note, Notebook, NoteError, first_line
from ..secrets import secret_rule
from .adopting import Batch
from .applying import applied, blank_note, moment_of
from .blocks import Block, read_blocks
from .exporting import LARGEST_EXPORT_BYTES, is_own_export
from .markdown import Section, sections, tidy_lines

DEFAULT_FILES = ("MEMORY.md", "CLAUDE.md", "AGENTS.md", ".cursorrules", ".github/copilot-instructions.md")
_PASSED_OVER = {".git", "node_modules", ".venv"}
# An export says within these that it is one. It may be far larger than a file that a person wrote.
_HEAD_BYTES = 2**16
_SHORTEST_BODY = 8
_LATEST_MOMENT, _LARGEST_ID = 10**12, 10**15
_RULE_WORDS = r"(?:MUST|NEVER|ALWAYS|DO\s+NOT|DON['’]T|REQUIRED|FORBIDDEN)\b"
# In lower case these words also describe ("it never returns None"), so there they must open an instruction.
_RULE = re.compile(
    rf"\b{_RULE_WORDS}|(?im:(?:^[^\w\n]{{0,12}}(?:\d+[.)]\W{{1,4}})?|[.!:] +|\b(?:you|we) +){_RULE_WORDS})"
)
# It commits to the first of each part, since trying the later ones would take cubic time.
_OLD_DETERRENT = re.compile(
    r'(?>.*?Previously believed \(recorded \S+, revoked (\S+), reason: )(?>(.*?)\): ")(.*)"\.', re.DOTALL
)


def files_at(files: Files, path: Path) -> Iterator[Path]:
    """The file, or the Markdown files below the folder. Raises OSError for a link that may not be followed."""
    if not files.real_path(path).is_dir():
        yield path
        return
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(set(folders) - _PASSED_OVER)
        yield from (Path(folder, name) for name in sorted(names) if name.lower().endswith((".md", ".mdc")))


def read_markdown(path: Path, notebook: Notebook, allow_sensitive: bool) -> Batch:
    """Raises OSError or VectrError, with the cause, for a file from which nothing can be taken."""
    checkout = notebook.checkout
    with checkout.files.open(path, LARGEST_EXPORT_BYTES) as file:
        is_export = MEMORY_EXPORT_MARK in decode(file.read(_HEAD_BYTES))
    if "\0" in (text := decode(checkout.files.read(path, LARGEST_EXPORT_BYTES if is_export else MAX_FILE_BYTES))):
        raise VectrError("it is not text (for Vectr 1.12's database, use --from-vectr)")
    batch, name, lines = Batch(str(path)), printable(path.name).replace(",", " "), tidy_lines(text)
    if any(line.lstrip().startswith(MEMORY_EXPORT_MARK) for line in lines[:50]):
        batch.is_trusted = is_own_export(notebook, text)
        blocks, lines = read_blocks(text, unnumbered="<!-- vectr-note " in text)
        for block in blocks:
            try:
                batch.notes.append(_exported_note(block, name, checkout))
            except VectrError as error:
                raise VectrError(f"line {block.line}: {error}") from None
    for section in sections(lines):
        if len(section.body) < _SHORTEST_BODY:
            batch.remarks.append(f"line {section.first_line} is left out: it has under {_SHORTEST_BODY} characters")
        elif len(section.body.encode()) > LARGEST_CONTENT_BYTES:
            batch.remarks.append(f"line {section.first_line} is left out: its section is over 1 MiB")
        elif not allow_sensitive and (rule := secret_rule(f"{section.title}\n{section.body}")):
            batch.remarks.append(
                f"line {section.first_line} is left out: it looks like a secret (rule: {rule}; see --allow-sensitive)"
            )
        else:
            batch.notes.append(_section_note(section, name, checkout))
    return batch


def _source_tags(name: str, body: str) -> list[str]:
    return ["imported", f"src:{name}", f"src-sha:{digest_of(body.strip().encode())}"]


def _section_note(section: Section, name: str, checkout: Checkout) -> Note:
    is_rule, now = bool(_RULE.search(section.body)), time.time()
    return Note(
        section.body,
        created=now,
        title=" ".join(section.title.split())[:200],
        kind="directive" if is_rule else "finding",
        tags=[*_source_tags(name, section.body), f"src-lines:{section.first_line}-{section.last_line}"],
        agent="import",
        provenance="agent" if is_rule else "auto",
        anchors=implied_anchors(checkout, section.body, [], []),
        history=[Happening("created", "system", now)],
    )


def _exported_note(block: Block, name: str, checkout: Checkout) -> Note:
    if block.record:
        try:
            base = _within_bounds(msgspec.json.decode(block.record, type=Note))
        except (msgspec.DecodeError, RecursionError, ValueError) as error:
            raise NoteError(f"the comment after this note is damaged ({error}). Delete it, or mend it") from None
        base.content = base.content or block.body
        note = applied(base, block, checkout)
    else:
        note = _unrecorded_note(block, checkout)
    if not note.content.strip():
        note.content = block.title or "(empty)"
    if note.kind == "directive" and note.provenance == "auto":
        note.provenance = "agent"
    if "imported" not in note.tags:
        note.tags = [*note.tags, *_source_tags(name, note.content)]
    return note


def _within_bounds(note: Note) -> Note:
    """Once stored, a time that has no date would fail every later recall and export."""
    guards = (moment for each in note.triggers for moment in (each.not_before, each.expires_visibility, each.cooldown))
    if any(abs(moment) > _LATEST_MOMENT for moment in (note.created, *(each.at for each in note.history), *guards)):
        raise ValueError("a time is out of range")
    if not 0 <= note.id < _LARGEST_ID:
        raise ValueError("its id is out of range")
    return note


def _unrecorded_note(block: Block, checkout: Checkout) -> Note:
    """One that Vectr 1.12 wrote, or a person added."""
    note = applied(msgspec.structs.replace(blank_note(block), provenance="auto"), block, checkout)
    note.created, note.agent = note.created or time.time(), note.agent or "import"
    note.history = [Happening("created", "system", note.created)]
    if note.state == "revoked" and (old := _OLD_DETERRENT.match(note.content)):
        note.content = old[3]
        note.history.append(Happening("revoked", "agent", moment_of(old[1]), old[2]))
    elif note.state != "active":
        note.history.append(Happening(note.state, "agent", note.created, other_note=note.superseded_by))
    if note.title == first_line(note.content):
        note.title = ""
    if note.scope == "branch" and not note.branch:
        note.scope = KINDS["finding"].scope
    return note
