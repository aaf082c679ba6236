"""The grammar of MEMORY.md: a heading, bullets and a body for each note."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import msgspec

from ..notes import KINDS, Note, date, deterrent
from .markdown import headings, tidy, tidy_lines

TITLE = "# Working Memory"
_GROUP_ORDER = ("directive", "task", "gotcha", "finding", "reference", "decision", "operational")
_GROUPS = "|".join(rules.heading for rules in KINDS.values())
_GROUP = re.compile(rf" {{0,3}}## +({_GROUPS})", re.IGNORECASE)
_NUMBERED = re.compile(r" {0,3}### +\[ *#(\d{1,15}) *\] *+(.*)")
_RECORD = re.compile(r"\s*<!-- vectr-note (.*) -->")
_KEYS = "kind|priority|created|state|tags|author|provenance|scope|branch|pinned|anchors|triggers|forget"
_BULLET = re.compile(rf"\s*[-*]\s+({_KEYS})\s*:\s*+(.*)", re.IGNORECASE)
# A body's line that could be taken for structure gets a backslash, and so does one that has some already.
_NEEDS_ESCAPE = re.compile(rf"\\*( {{0,3}}(###(\s.*)?|## +({_GROUPS}))|\s*<!-- vectr-note .*)", re.IGNORECASE)


@dataclass
class Block:
    id: int | None
    title: str
    # Where it begins, from 1.
    line: int
    group: str = ""
    bullets: dict[str, str] = field(default_factory=dict)
    # What the bullets do not show, as JSON.
    record: str = ""
    body: str = ""


def bullets_of(note: Note) -> dict[str, str]:
    state, retired = note.state, note.last("superseded")
    if note.superseded_by and retired:
        state = f"superseded by note#{note.superseded_by}, {date(retired.at)}"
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
        "pinned": "true" * note.pinned,
        "anchors": json.dumps(names, ensure_ascii=False) if "," in "".join(names) else ", ".join(names),
        "triggers": json.dumps(msgspec.to_builtins(note.triggers), ensure_ascii=False) if note.triggers else "",
    }
    return {key: " ".join(value.split()) for key, value in bullets.items() if value}


def shown_body(note: Note) -> str:
    return tidy(deterrent(note) if note.state == "revoked" else note.content)


def write_blocks(notes: list[Note], with_records: bool) -> str:
    lines = [TITLE]
    for kind in _GROUP_ORDER:
        of_kind = sorted((note for note in notes if note.kind == kind), key=lambda note: note.id)
        lines += ["", f"## {KINDS[of_kind[0].kind].heading}"] if of_kind else []
        for note in of_kind:
            lines += ["", f"### [#{note.id}] {note.shown_title}", ""]
            lines += [f"- {key}: {value}" for key, value in bullets_of(note).items()]
            lines += ["", *("\\" * bool(_NEEDS_ESCAPE.fullmatch(line)) + line for line in shown_body(note).split("\n"))]
            lines += ["", _record_of(note)] if with_records else []
    return "\n".join(lines) + "\n"


def _record_of(note: Note) -> str:
    """It repeats the text only where the body cannot show it exactly."""
    is_shown = shown_body(note) == note.content and note.content.replace("\n", "").replace("\t", "").isprintable()
    record = json.dumps(
        msgspec.to_builtins(msgspec.structs.replace(note, content="") if is_shown else note), separators=(",", ":")
    )
    return "<!-- vectr-note " + record.replace(">", "\\u003e").replace(" ", "\\u0020") + " -->"


def read_blocks(text: str, unnumbered: bool) -> tuple[list[Block], list[str]]:
    """The blocks, and the lines of the file with those of the blocks blanked.

    Vectr 1.12 did not escape bodies, so only where we wrote the file can an `unnumbered` heading begin a note.
    """
    lines = tidy_lines(text)
    rest, blocks, group = list(lines), [], ""
    for start, end in pairwise([*_starts(lines, unnumbered), len(lines)]):
        if named := _GROUP.fullmatch(lines[start]):
            group, rest[start] = named[1], ""
            continue
        blocks.append(_block(lines[start:end], start + 1, group))
        rest[start:end] = [""] * (end - start)
    return blocks, rest


def _starts(lines: list[str], unnumbered: bool) -> Iterator[int]:
    def is_group(number: int) -> bool:
        following = next((line for line in lines[number + 1 : number + 20] if line), "")
        return bool(_GROUP.fullmatch(lines[number])) and (unnumbered or bool(_NUMBERED.fullmatch(following)))

    certain = [number for number, line in enumerate(lines) if _NUMBERED.fullmatch(line) or is_group(number)]
    for start, end in pairwise([-1, *certain, len(lines)]):
        yield from [start] if start >= 0 else []
        if unnumbered and any(line.lstrip().startswith("###") for line in lines[start + 1 : end]):
            yield from (start + 1 + each.start for each in headings(lines[start + 1 : end]) if each.level == 3)


def _block(lines: list[str], line: int, group: str) -> Block:
    numbered = _NUMBERED.fullmatch(lines[0])
    title = " ".join((numbered[2] if numbered else lines[0].strip().removeprefix("###")).split())
    block = Block(int(numbered[1]) if numbered else None, title, line, group)
    position = next((number for number in range(1, len(lines)) if lines[number]), len(lines))
    while position < len(lines) and (bullet := _BULLET.fullmatch(lines[position])):
        block.bullets[bullet[1].lower()] = " ".join(bullet[2].split())
        position += 1
    body = []
    for each in lines[position:]:
        if record := _RECORD.fullmatch(each):
            block.record = record[1]
        else:
            body.append(each.removeprefix("\\") if _NEEDS_ESCAPE.fullmatch(each) else each)
    block.body = "\n".join(body).strip("\n")
    return block
