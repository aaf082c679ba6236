"""The format of MEMORY.md: writing notes as blocks, reading blocks, and turning a block back into a note.

## Gotchas

### [#12] The title

- kind: gotcha
- priority: high

The body.

<!-- vectr-note {the whole note, as JSON} -->
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, get_args

import msgspec
from msgspec.structs import replace

from ..anchors import Checkout
from ..notes import (
    KINDS,
    Kind,
    Note,
    NoteError,
    NoteText,
    Priority,
    Provenance,
    Scope,
    State,
    date,
    parse_triggers,
    split_tags,
)
from .markdown import headings, tidy, tidy_lines

TITLE = "# Working Memory"
_GROUP_ORDER: tuple[Kind, ...] = ("directive", "task", "gotcha", "finding", "reference", "decision", "operational")
_GROUPS = "|".join(rules.heading for rules in KINDS.values())
_GROUP = re.compile(rf" {{0,3}}## +({_GROUPS})", re.IGNORECASE)
_NUMBERED = re.compile(r" {0,3}### +\[ *#(\d{1,15}) *\] *+(.*)")
_RECORD = re.compile(r"\s*<!-- vectr-note (.*) -->")
_KEYS = "kind|priority|created|state|tags|author|provenance|scope|branch|pinned|anchors|triggers|forget"
_BULLET = re.compile(rf"\s*[-*]\s+({_KEYS})\s*:\s*+(.*)", re.IGNORECASE)
# A body's line that could be taken for structure gets a backslash, and so does one that has some already.
_NEEDS_ESCAPE = re.compile(rf"\\*( {{0,3}}(###(\s.*)?|## +({_GROUPS}))|\s*<!-- vectr-note .*)", re.IGNORECASE)

_CHOICES = {"kind": Kind, "priority": Priority, "provenance": Provenance, "scope": Scope, "state": State}
# Removing one of these bullets resets its field.
_OPTIONAL_BULLETS = ("tags", "author", "scope", "pinned", "anchors", "triggers")


@dataclass
class Block:
    """One note's part of the file, as it was read."""

    id: int | None
    title: str
    # Where it begins, from 1.
    line: int
    # The `##` heading above it.
    group: str = ""
    bullets: dict[str, str] = field(default_factory=dict)
    # The JSON in its comment, which has what the bullets do not show.
    record: str = ""
    body: str = ""


# Writing


def write_blocks(notes: list[Note], with_records: bool) -> str:
    """The notes as the text of the file, grouped by kind."""
    lines = [TITLE]
    for kind in _GROUP_ORDER:
        of_kind = sorted((note for note in notes if note.kind == kind), key=lambda note: note.id)
        if of_kind:
            lines += ["", f"## {KINDS[kind].heading}"]
        for note in of_kind:
            lines += ["", f"### [#{note.id}] {note.shown_title}", ""]
            lines += [f"- {key}: {value}" for key, value in bullets_of(note).items()]
            lines.append("")
            lines += [f"\\{line}" if _NEEDS_ESCAPE.fullmatch(line) else line for line in _shown_body(note).split("\n")]
            if with_records:
                lines += ["", _record_of(note)]
    return "\n".join(lines) + "\n"


def bullets_of(note: Note) -> dict[str, str]:
    """The note's bullets, by key. Empty ones are left out."""
    state = note.state
    if note.superseded_by and (superseded := note.last("superseded")):
        state = f"superseded by note#{note.superseded_by}, {date(superseded.at)}"
    names = [anchor.name for anchor in note.declared_anchors]
    bullets = {
        "kind": note.kind,
        "priority": note.priority,
        "created": date(note.created),
        "state": state,
        "tags": ", ".join(note.tags),
        "author": note.agent,
        "provenance": note.provenance,
        "scope": note.scope if note.scope != KINDS[note.kind].scope else "",
        "branch": note.branch if note.scope == "branch" else "",
        "pinned": "true" if note.pinned else "",
        "anchors": json.dumps(names, ensure_ascii=False) if "," in "".join(names) else ", ".join(names),
        "triggers": json.dumps(msgspec.to_builtins(note.triggers), ensure_ascii=False) if note.triggers else "",
    }
    return {key: " ".join(value.split()) for key, value in bullets.items() if value}


def _shown_body(note: Note) -> str:
    return tidy(NoteText.revocation_notice(note) if note.state == "revoked" else note.content)


def _record_of(note: Note) -> str:
    """The comment that holds the whole note. It repeats the content only if the body cannot show that exactly."""
    is_shown = _shown_body(note) == note.content and note.content.replace("\n", "").replace("\t", "").isprintable()
    recorded = replace(note, content="") if is_shown else note
    record = json.dumps(msgspec.to_builtins(recorded), separators=(",", ":"))
    return "<!-- vectr-note " + record.replace(">", "\\u003e").replace(" ", "\\u0020") + " -->"


# Reading


def read_blocks(text: str, unnumbered: bool) -> tuple[list[Block], list[str]]:
    """The blocks, and the lines of the file with those of the blocks blanked.

    With `unnumbered`, a `###` heading with no id begins a block too. That is safe only if the bodies were escaped.
    """
    lines = tidy_lines(text)
    rest = list(lines)
    blocks = []
    group = ""
    for start, end in pairwise([*_heading_lines(lines, unnumbered), len(lines)]):
        if heading := _GROUP.fullmatch(lines[start]):
            group = heading[1]
            rest[start] = ""
        else:
            blocks.append(_parse_block(lines[start:end], start + 1, group))
            rest[start:end] = [""] * (end - start)
    return blocks, rest


def _heading_lines(lines: list[str], unnumbered: bool) -> Iterator[int]:
    """The numbers of the lines that begin a group or a block, in order."""

    def is_group(number: int) -> bool:
        following = next((line for line in lines[number + 1 : number + 20] if line), "")
        return bool(_GROUP.fullmatch(lines[number])) and (unnumbered or bool(_NUMBERED.fullmatch(following)))

    certain = [number for number, line in enumerate(lines) if _NUMBERED.fullmatch(line) or is_group(number)]
    for start, end in pairwise([-1, *certain, len(lines)]):
        if start >= 0:
            yield start
        between = lines[start + 1 : end]
        if unnumbered and any(line.lstrip().startswith("###") for line in between):
            yield from (start + 1 + heading.start for heading in headings(between) if heading.level == 3)


def _parse_block(lines: list[str], first_line: int, group: str) -> Block:
    if numbered := _NUMBERED.fullmatch(lines[0]):
        note_id = int(numbered[1])
        title = numbered[2]
    else:
        note_id = None
        title = lines[0].strip().removeprefix("###")
    block = Block(note_id, " ".join(title.split()), first_line, group)

    position = next((number for number in range(1, len(lines)) if lines[number]), len(lines))
    while position < len(lines) and (bullet := _BULLET.fullmatch(lines[position])):
        block.bullets[bullet[1].lower()] = " ".join(bullet[2].split())
        position += 1

    body = []
    for line in lines[position:]:
        if record := _RECORD.fullmatch(line):
            block.record = record[1]
        else:
            body.append(line.removeprefix("\\") if _NEEDS_ESCAPE.fullmatch(line) else line)
    block.body = "\n".join(body).strip("\n")
    return block


# From a block to a note


def blank_note(block: Block) -> Note:
    """The base for a block that was not written from a note. Its kind is that of its bullet, or else of its group."""
    if "kind" in block.bullets:
        kind = _parse_choice("kind", block.bullets["kind"])
    else:
        by_heading: dict[str, Kind] = {rules.heading.lower(): kind for kind, rules in KINDS.items()}
        kind = by_heading.get(block.group.lower(), "finding")
    return Note(id=block.id or 0, kind=kind, scope=KINDS[kind].scope)


def apply_block(base: Note, block: Block, checkout: Checkout) -> Note:
    """A copy of `base` with the block's changes. Whatever the block shows as it was written keeps its exact value."""
    note = replace(base)
    written = bullets_of(base)
    bullets = dict.fromkeys(_OPTIONAL_BULLETS, "") | block.bullets
    for key, value in bullets.items():
        if value != written.get(key, ""):
            _apply_bullet(note, key, value, checkout)
    if base.content == "" or block.body != _shown_body(base):
        note.content = _with_original_white_space(block.body, base.content)
    is_retitled = block.title != " ".join(base.shown_title.split())
    if is_retitled and (base.content or block.title != note.default_title):
        note.title = block.title
    return note


def _with_original_white_space(body: str, original: str) -> str:
    """Give the lines that were left alone the trailing spaces and line ends that the file could not show."""
    lines = body.split("\n")
    if original.count("\r") == original.count("\r\n"):  # Or the two ways to split it would not line up.
        exact = dict(zip(tidy_lines(original), original.split("\n"), strict=False))
        lines = [exact.get(line, line) if line else line for line in lines]
    leading = re.match(r"(\s*\n)?", original)
    trailing = original[len(original.rstrip()) :]
    return (leading[0] if leading else "") + "\n".join(lines).rstrip() + trailing


def _apply_bullet(note: Note, key: str, value: str, checkout: Checkout) -> None:
    match key:
        case "scope" if not value:
            note.scope = KINDS[note.kind].scope
        case "kind" | "priority" | "provenance" | "scope":
            setattr(note, key, _parse_choice(key, value))
        case "state":
            note.state = _parse_choice(key, value.partition(" ")[0].rstrip(","))
            successor = re.search(r"#(\d{1,15})", value)
            note.superseded_by = int(successor[1]) if successor else None
        case "created":
            note.created = parse_date(value)
        case "tags":
            note.tags = split_tags([value])
        case "author":
            note.agent = value
        case "branch":
            note.branch = value
        case "pinned":
            note.pinned = value.lower() in ("true", "yes", "1")
        case "triggers":
            note.triggers = parse_triggers(_parse_json_list(key, value))
        case "anchors":
            known = {anchor.name: anchor for anchor in note.declared_anchors}
            names = map(str, _parse_json_list(key, value)) if value.startswith("[") else split_tags([value])
            declared = [known.get(name) or checkout.fingerprint(checkout.parse_anchor(name)) for name in names]
            note.anchors = declared + [anchor for anchor in note.anchors if anchor.origin != "declared"]


def _parse_choice(key: str, value: str) -> Any:
    choices = get_args(_CHOICES[key])
    if value.lower() not in choices:
        raise NoteError(f"{key} is {value[:40]!r}, and must be one of {', '.join(choices)}.")
    return value.lower()


def _parse_json_list(key: str, value: str) -> list[Any]:
    try:
        decoded = msgspec.json.decode(value or "[]")
    except (msgspec.DecodeError, RecursionError) as error:
        raise NoteError(f"{key} is not valid JSON ({error}).") from None
    return decoded if isinstance(decoded, list) else [decoded]


def parse_date(day: str) -> float:
    """The timestamp of a date in UTC."""
    try:
        return datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp()
    except ValueError:
        raise NoteError(f"{day[:40]!r} is not a date such as 2027-01-31.") from None
