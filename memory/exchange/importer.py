"""Reading notes out of Markdown files: a person's own, or an export."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ...pipeline.errors import VectrError
from ...pipeline.text import decode, printable
from ...pipeline.workspace import MAX_FILE_BYTES, MEMORY_EXPORT_MARK, Files
from ..anchors import Checkout, digest_of, paths_in
from ..notes import KINDS, LARGEST_CONTENT_BYTES, HistoryEntry, Note, NoteError, Notes
from ..secrets import secret_rule
from .adoption import ImportBatch
from .blocks import Block, apply_block, blank_note, parse_date, read_blocks
from .export import LARGEST_EXPORT_BYTES, is_own_export
from .legacy import parse_exported_revocation
from .markdown import MarkdownSection, sections, tidy_lines
from .sources import SectionFile, gather_evidence, source_name

DEFAULT_FILES = ("MEMORY.md", "CLAUDE.md", "AGENTS.md", ".cursorrules", ".github/copilot-instructions.md")
_SKIPPED_FOLDERS = {".git", "node_modules", ".venv"}
# An export has its mark within so many bytes. It may be far larger than a file that a person wrote.
_HEAD_BYTES = 2**16
_SHORTEST_BODY = 8
_LATEST_TIME = 10**12
_LARGEST_ID = 10**15
# A name such as `bin/deploy` or Makefile, which `paths_in` cannot tell from other words.
_NAME_WITHOUT_SUFFIX = re.compile(r"(?<=`)[\w./-]{1,200}(?=`)|\b[A-Z][a-z]{2,12}file\b")
_MERGE_CONFLICT = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)
_RULE_WORDS = r"(?:MUST|NEVER|ALWAYS|DO\s+NOT|DON['’]T|REQUIRED|FORBIDDEN)\b"
# In lower case these words also describe ("it never returns None"), so there they must open an instruction.
_RULE = re.compile(
    rf"\b{_RULE_WORDS}|(?im:(?:^[^\w\n]{{0,12}}(?:\d+[.)]\W{{1,4}})?|[.!:] +|\b(?:you|we) +){_RULE_WORDS})"
)


def files_at(files: Files, path: Path) -> Iterator[Path]:
    """The file, or the Markdown files below the folder. Raises OSError for a link that may not be followed."""
    if not files.real_path(path).is_dir():
        yield path
        return
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(set(folders) - _SKIPPED_FOLDERS)
        yield from (Path(folder, name) for name in sorted(names) if name.lower().endswith((".md", ".mdc")))


def read_markdown(path: Path, notes: Notes, allow_sensitive: bool) -> ImportBatch:
    """The notes in a file: its blocks if it is an export, and each of its other sections.

    Raises OSError or VectrError, with the cause, for a file from which nothing can be taken.
    """
    checkout = notes.checkout
    text = _read_text(checkout.files, path)
    lines = tidy_lines(text)
    file_name = printable(path.name).replace(",", " ")
    batch = ImportBatch(str(path))
    if any(line.lstrip().startswith(MEMORY_EXPORT_MARK) for line in lines[:50]):
        batch.is_trusted = is_own_export(notes, text)
        # An export with no records may be an older program's, whose bodies are not escaped.
        blocks, lines = read_blocks(text, unnumbered="<!-- vectr-note " in text)
        for block in blocks:
            try:
                batch.notes.append(_block_note(block, file_name, checkout))
            except VectrError as error:
                raise VectrError(f"line {block.line}: {error}") from None
    file = batch.file = SectionFile(source_name(checkout, path), file_name)
    for section in sections(lines):
        if reason := _reason_to_skip(section, allow_sensitive):
            batch.remarks.append(f"line {section.first_line} is left out: {reason}")
            if len(section.body) >= _SHORTEST_BODY:
                file.skipped_titles.add(_title(section))
        else:
            file.sections.append(_section_note(section, file_name, path.parent, checkout))
    file.evidence = gather_evidence(notes, file)
    return batch


def _read_text(files: Files, path: Path) -> str:
    with files.open(path, LARGEST_EXPORT_BYTES) as file:
        is_export = MEMORY_EXPORT_MARK in decode(file.read(_HEAD_BYTES))
    text = decode(files.read(path, LARGEST_EXPORT_BYTES if is_export else MAX_FILE_BYTES))
    if "\0" in text:
        raise VectrError("it is not text (for Vectr 1.12's database, use --from-vectr)")
    return text


def _reason_to_skip(section: MarkdownSection, allow_sensitive: bool) -> str | None:
    if len(section.body) < _SHORTEST_BODY:
        return f"it has under {_SHORTEST_BODY} characters"
    if len(section.body.encode()) > LARGEST_CONTENT_BYTES:
        return "its section is over 1 MiB"
    outside_fences = section.body.split("```")[::2]
    if any(map(_MERGE_CONFLICT.search, outside_fences)):
        return "it has an unresolved merge conflict"
    if not allow_sensitive and (rule := secret_rule(f"{section.title}\n{section.body}")):
        return f"it looks like a secret (rule: {rule}; see --allow-sensitive)"
    return None


def _source_tags(file_name: str, body: str) -> list[str]:
    """The tags by which a second import recognizes the note."""
    return ["imported", f"src:{file_name}", f"src-sha:{digest_of(body.strip().encode())}"]


def _section_note(section: MarkdownSection, file_name: str, folder: Path, checkout: Checkout) -> Note:
    """A section of a person's file as a note: a directive if it reads like a rule, and else a finding."""
    is_rule = bool(_RULE.search(section.body))
    now = time.time()
    return Note(
        section.body,
        created=now,
        title=_title(section),
        kind="directive" if is_rule else "finding",
        tags=[*_source_tags(file_name, section.body), f"src-lines:{section.first_line}-{section.last_line}"],
        agent="import",
        provenance="agent" if is_rule else "auto",
        anchors=checkout.mentioned_anchors(_files_named(section, folder)),
        history=[HistoryEntry("created", "system", now)],
    )


def _title(section: MarkdownSection) -> str:
    return " ".join(section.title.split())[:200]


def _files_named(section: MarkdownSection, folder: Path) -> list[str]:
    """The paths that a section may name. One that exists beside its file is taken from there."""
    text = f"{section.title}\n{section.body}"
    names = [*paths_in(text), *_NAME_WITHOUT_SUFFIX.findall(text[:20_000])]
    return [str(folder / name) if os.path.isfile(folder / name) else name for name in names[:100]]


def _block_note(block: Block, file_name: str, checkout: Checkout) -> Note:
    """A block of an export as a note."""
    note = _recorded_note(block, checkout) if block.record else _unrecorded_note(block, checkout)
    if not note.content.strip():
        note.content = block.title or "(empty)"
    if note.kind == "directive" and note.provenance == "auto":
        note.provenance = "agent"
    if "imported" not in note.tags:
        note.tags = [*note.tags, *_source_tags(file_name, note.content)]
    return note


def _recorded_note(block: Block, checkout: Checkout) -> Note:
    """The note in the block's record, with whatever was changed in the block since."""
    try:
        base = msgspec.json.decode(block.record, type=Note)
        _refuse_if_out_of_range(base)
    except (msgspec.DecodeError, RecursionError, ValueError) as error:
        raise NoteError(f"the comment after this note is damaged ({error}). Delete it, or repair it") from None
    base.content = base.content or block.body
    return apply_block(base, block, checkout)


def _refuse_if_out_of_range(note: Note) -> None:
    # Once stored, a time that has no date would fail every later recall and export.
    times = [note.created, *(entry.at for entry in note.history)]
    for trigger in note.triggers:
        times += [trigger.not_before, trigger.expires_visibility, trigger.cooldown]
    if any(abs(each) > _LATEST_TIME for each in times):
        raise ValueError("a time is out of range")
    if not 0 <= note.id < _LARGEST_ID:
        raise ValueError("its id is out of range")


def _unrecorded_note(block: Block, checkout: Checkout) -> Note:
    """The note of a block that has no record, as when a person added it. Its history is made up from its state."""
    note = apply_block(msgspec.structs.replace(blank_note(block), provenance="auto"), block, checkout)
    note.created = note.created or time.time()
    note.agent = note.agent or "import"
    note.history = [HistoryEntry("created", "system", note.created)]
    if note.state == "revoked" and (revocation := parse_exported_revocation(note.content)):
        note.content = revocation.title
        note.history.append(HistoryEntry("revoked", "agent", parse_date(revocation.date), revocation.reason))
    elif note.state != "active":
        note.history.append(HistoryEntry(note.state, "agent", note.created, other_note=note.superseded_by))
    if note.title == note.default_title:
        note.title = ""
    if note.scope == "branch" and not note.branch:
        note.scope = KINDS["finding"].scope
    return note
