"""What a block says, laid over the note that it was written from. Whatever it leaves as it was stays exact."""

import re
from datetime import UTC, datetime
from typing import Any, get_args

import msgspec

from ..anchors import Checkout, fingerprinted, named_anchor
from ..notes import (
    KINDS,
    Kind,
    Note,
    NoteError,
    Priority,
    Provenance,
    Scope,
    State,
    first_line,
    parse_triggers,
    split_tags,
)
from .blocks import Block, bullets_of, shown_body
from .markdown import tidy_lines

_CHOICES = {"kind": Kind, "priority": Priority, "provenance": Provenance, "scope": Scope, "state": State}
# Taking one of these bullets away empties it.
_OPTIONAL = ("tags", "author", "scope", "pinned", "anchors", "triggers")


def blank_note(block: Block) -> Note:
    """For a block that no note lies behind."""
    by_heading: dict[str, Kind] = {rules.heading.lower(): kind for kind, rules in KINDS.items()}
    kind: Kind = by_heading.get(block.group.lower(), "finding")
    kind = _chosen("kind", block.bullets["kind"]) if "kind" in block.bullets else kind
    return Note(id=block.id or 0, kind=kind, scope=KINDS[kind].scope)


def applied(base: Note, block: Block, checkout: Checkout) -> Note:
    note, shown = msgspec.structs.replace(base), bullets_of(base)
    for key, value in (dict.fromkeys(_OPTIONAL, "") | block.bullets).items():
        if value != shown.get(key, ""):
            _apply_bullet(note, key, value, checkout)
    if base.content == "" or block.body != shown_body(base):
        # Lines that were left alone get back the trailing spaces and line ends that the file could not show.
        exact = dict(zip(tidy_lines(base.content), base.content.split("\n"), strict=False))
        is_parallel = base.content.count("\r") == base.content.count("\r\n")
        note.content = "\n".join(
            exact.get(line, line) if is_parallel and line else line for line in block.body.split("\n")
        )
        before, after = re.match(r"(\s*\n)?", base.content), base.content[len(base.content.rstrip()) :]
        note.content = f"{before[0] if before else ''}{note.content.rstrip()}{after}"
    if block.title != " ".join(base.shown_title.split()) and (base.content or block.title != first_line(note.content)):
        note.title = block.title
    return note


def _chosen(key: str, value: str) -> Any:
    if value.lower() not in get_args(_CHOICES[key]):
        raise NoteError(f"{key} is {value[:40]!r}, and must be one of {', '.join(get_args(_CHOICES[key]))}.")
    return value.lower()


def _apply_bullet(note: Note, key: str, value: str, checkout: Checkout) -> None:
    match key:
        case "scope" if not value:
            note.scope = KINDS[note.kind].scope
        case "kind" | "priority" | "provenance" | "scope":
            setattr(note, key, _chosen(key, value))
        case "state":
            note.state = _chosen(key, value.partition(" ")[0].rstrip(","))
            successor = re.search(r"#(\d{1,15})", value)
            note.superseded_by = int(successor[1]) if successor else None
        case "created":
            note.created = moment_of(value)
        case "tags":
            note.tags = split_tags([value])
        case "author":
            note.agent = value
        case "branch":
            note.branch = value
        case "pinned":
            note.pinned = value.lower() in ("true", "yes", "1")
        case "triggers":
            note.triggers = parse_triggers(_json_list(key, value))
        case "anchors":
            known = {anchor.name: anchor for anchor in note.declared_anchors}
            names = map(str, _json_list(key, value)) if value.startswith("[") else split_tags([value])
            declared = [known.get(name) or fingerprinted(checkout, named_anchor(checkout, name)) for name in names]
            note.anchors = declared + [anchor for anchor in note.anchors if anchor.origin != "declared"]


def _json_list(key: str, value: str) -> list[Any]:
    try:
        listed = msgspec.json.decode(value or "[]")
    except (msgspec.DecodeError, RecursionError) as error:
        raise NoteError(f"{key} is not valid JSON ({error}).") from None
    return listed if isinstance(listed, list) else [listed]


def moment_of(day: str) -> float:
    try:
        return datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp()
    except ValueError:
        raise NoteError(f"{day[:40]!r} is not a date such as 2027-01-31.") from None
