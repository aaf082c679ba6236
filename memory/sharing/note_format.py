"""The text of a shared note's file. docs/sharing.md describes it, and every later release must read it."""

import posixpath
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, get_args

import msgspec

from ...pipeline.errors import VectrError
from ...pipeline.workspace import Skip, skip_by_name
from ..anchors import Anchor, Fingerprint, digest_of, paths_in
from ..location import SHARED_NOTES
from ..notes import (
    KINDS,
    LARGEST_CONTENT_BYTES,
    MOST_ANCHORS,
    HistoryEntry,
    Kind,
    Note,
    Priority,
    Scope,
    SharedFile,
    State,
    Trigger,
    date,
    parse_triggers,
    split_tags,
)
from ..secrets import secret_rule
from ..store import normalized
from .front_matter import Document

FORMAT = 1

_FIELDS = """format id title kind priority tags scope pinned written_by created anchors triggers errors state reason
    superseded_by retired verified""".split()
_MOST_ITEMS = 100
_LONGEST_LINE = 2_000
_CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)
_LATEST_YEAR = 9_000


@dataclass
class NoteFile:
    """What a file says."""

    # It has no id yet. An anchor that the file has no fingerprints for was never `checked`.
    note: Note
    # The identity of the note that took its place.
    successor: str
    # Whether the paths in its text are still to be made anchors.
    infers_anchors: bool
    # What was wrong, though the note could be read.
    remark: str


class _Verified(msgspec.Struct, omit_defaults=True):
    """An entry of `verified`: what an anchor's code was like when the note was last known to hold."""

    anchor: str
    at: str
    text: str = ""
    origin: str = "declared"
    file: str = ""
    symbol: str = ""
    also: str = ""


# Reading


def parse_note(path: str, text: str) -> NoteFile:
    """Read the file at this path from the repository's root. Raises ValueError, with the cause in words."""
    if "\0" in text:
        raise ValueError("it is not text")
    if marker := _CONFLICT_MARKER.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        raise ValueError(f"it has a merge conflict's marker at line {line}")
    document = Document.split(text)
    fields = document.fields()
    _check_format(_line(fields, "format") or str(FORMAT))

    kind = _choice(fields, "kind", get_args(Kind), "finding")
    identity = _line(fields, "id") or posixpath.splitext(path.removeprefix(f"{SHARED_NOTES}/"))[0]
    is_by_agent = _line(fields, "written_by").lower() == "agent"
    note = Note(
        tidy(document.body),
        created=_time(_line(fields, "created"), "created"),
        title=_line(fields, "title"),
        kind=kind,
        priority=_choice(fields, "priority", get_args(Priority), "medium"),
        tags=split_tags(_lines(fields, "tags")),
        scope=_choice(fields, "scope", ("repo", "workspace", "path-subtree"), default_scope(kind)),
        provenance="repository",
        pinned=_choice(fields, "pinned", ("true", "false", "yes", "no"), "no") in ("true", "yes"),
        errors=_lines(fields, "errors"),
        shared=SharedFile(identity.casefold(), path, is_by_agent),
    )
    successor = _line(fields, "superseded_by").casefold()
    note.state = _choice(fields, "state", get_args(State), "superseded" if successor else "active")
    note.history = [HistoryEntry("created", "repository", note.created)]
    if note.state != "active":
        retired = _time(_line(fields, "retired"), "retired")
        note.history.append(HistoryEntry(note.state, "repository", retired, _line(fields, "reason")))
    note.anchors, infers_anchors = _anchors(fields, note.content)
    try:
        note.triggers = parse_triggers(_items(fields, "triggers", _MOST_ITEMS))
        note.validate()
    except VectrError as error:
        raise ValueError(str(error).removesuffix(" Nothing was saved.").rstrip(".")) from None
    if len(note.content.encode()) > LARGEST_CONTENT_BYTES:
        raise ValueError(f"its text is larger than {LARGEST_CONTENT_BYTES >> 20} MiB")
    if rule := secret_rule(text):
        raise ValueError(f"it looks like it holds a secret (rule: {rule})")
    return NoteFile(note, successor, infers_anchors, remark=_remark(document, fields))


def tidy(content: str) -> str:
    """A note's text as a file gives it back: with LF for line ends, and no blank lines around it."""
    content = content.replace("\r\n", "\n").replace("\r", "\n").rstrip()
    first_letter = len(content) - len(content.lstrip())
    return content[content.rfind("\n", 0, first_letter) + 1 :]


def default_scope(kind: Kind) -> Scope:
    """No shared note has the scope `branch`: it applies on the branches that have its file."""
    return "workspace" if KINDS[kind].scope == "branch" else KINDS[kind].scope


def _check_format(version: str) -> None:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", version):
        raise ValueError(f"format must be a whole number, such as {FORMAT}")
    if int(version) > FORMAT:
        raise ValueError(f"it has format {version}, and this Vectr reads up to {FORMAT}; upgrade Vectr")


def _remark(document: Document, fields: dict[str, Any]) -> str:
    if document.header is None:
        return "it has no front matter, so it is read as a finding"
    if unknown := [repr(name[:40]) for name in fields if name not in _FIELDS]:
        return f"the format has no field {', '.join(unknown[:5])}, so that is ignored"
    return ""


def _as_line(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{name} must be plain text; put it in quotes")
    line = " ".join(value.split())
    if len(line) > _LONGEST_LINE:
        raise ValueError(f"{name} is longer than {_LONGEST_LINE:,} characters")
    if re.search(r"[\x00\ud800-\udfff]", line):
        raise ValueError(f"{name} is not valid text")
    return line


def _line(fields: dict[str, Any], name: str) -> str:
    return _as_line(fields.get(name, ""), name)


def _items(fields: dict[str, Any], name: str, most: int) -> list[Any]:
    """A list, for which its only item may stand."""
    value = fields.get(name, [])
    items = value if isinstance(value, list) else [value]
    if len(items) > most:
        raise ValueError(f"it has more than {most} {name}")
    return items


def _lines(fields: dict[str, Any], name: str, most: int = _MOST_ITEMS) -> list[str]:
    return [line for item in _items(fields, name, most) if (line := _as_line(item, f"each of its {name}"))]


def _choice(fields: dict[str, Any], name: str, choices: tuple[str, ...], default: str) -> Any:
    value = _line(fields, name).lower() or default
    if value not in choices:
        raise ValueError(f"{name} is {value[:40]!r}, and must be one of {', '.join(choices)}")
    return value


def _time(typed: str, name: str) -> float:
    """The timestamp of a date or a time, in UTC unless it says otherwise. 0 if none is given."""
    if not typed:
        return 0
    try:
        when = datetime.fromisoformat(typed)
    except ValueError:
        when = None
    if when is None or not 1970 <= when.year < _LATEST_YEAR:
        raise ValueError(f"{name} must be a date such as 2027-01-31")
    return max(0, when.replace(tzinfo=when.tzinfo or UTC).timestamp())


def _anchors(fields: dict[str, Any], content: str) -> tuple[list[Anchor], bool]:
    """The note's anchors, and whether those for the paths in its text are still to be inferred.

    Fingerprints count only for the text that they were taken for: new text is about the code as it then is.
    """
    entries = [_verified(item) for item in _items(fields, "verified", 2 * MOST_ANCHORS)]
    current = ("", _text_digest(content))
    is_rewritten = any(text not in current for _, text in entries)
    known = [
        anchor if text in current else Anchor(anchor.path, anchor.symbol, anchor.origin) for anchor, text in entries
    ]
    declared = {anchor.name: anchor for anchor in known if anchor.origin == "declared"}
    if isinstance(fields.get("anchors"), str):  # As with tags, commas may stand for a list.
        fields = fields | {"anchors": fields["anchors"].split(",")}
    listed = dict.fromkeys(map(_anchor_named, _lines(fields, "anchors", MOST_ANCHORS)))
    anchors = [declared.get(anchor.name, anchor) for anchor in listed]
    still_applies = {"declared": False, "trigger": "triggers" in fields, "mentioned": not is_rewritten}
    anchors += [anchor for anchor in known if still_applies[anchor.origin]]
    return anchors, is_rewritten or "verified" not in fields


def _text_digest(content: str) -> str:
    """It ignores white space, which a formatter may change."""
    return digest_of(normalized(content).encode())[:8]


def _anchor_named(name: str) -> Anchor:
    typed, _, symbol = name.partition("::")
    path = posixpath.normpath(re.sub(r":\d{1,9}(?:-\d{1,9})?$", "", typed.strip()).replace("\\", "/"))
    if not is_inside(path) or not name.isprintable():
        raise ValueError(f"the anchor {name[:80]!r} is no path within the repository, from its root")
    return Anchor(path, symbol.strip().removesuffix("()").replace("::", "."))


def is_inside(path: str) -> bool:
    """Whether a normalized path, taken from the repository's root, names something below it."""
    return path.partition("/")[0] not in ("", ".", "..") and path[1:3] != ":/"


def is_secret(path: str) -> bool:
    """Whether even a hash of this file must not be published, since a short secret can be guessed from it."""
    return skip_by_name(path) is Skip.SECRET


def _verified(item: Any) -> tuple[Anchor, str]:
    """An entry's anchor, and the digest of the note's text that it is for."""
    try:
        entry = msgspec.convert(item, _Verified)
        recorded = {
            "origin": entry.origin,
            "checked": _time(entry.at, "at"),
            "file": _fingerprint(entry.file),
            "definition": _fingerprint(entry.symbol),
            "also_held": entry.also.split(),
        }
        named = _anchor_named(entry.anchor)
        return msgspec.convert({"path": named.path, "symbol": named.symbol, **recorded}, Anchor), entry.text
    except ValueError as error:
        raise ValueError(f"an entry of verified is damaged ({str(error)[:100]}); delete that line") from None


def _fingerprint(text: str) -> list[Any] | None:
    if not text.strip():
        return None
    digest, *sample = text.split()[:_MOST_ITEMS]
    return [digest, [int(each[:8], 16) for each in sample]]


# Writing


def fields_of(note: Note, successor: str) -> dict[str, Any]:
    """Every field of a shared note's file, in order. One that is left out of the file is None."""
    assert note.shared
    retirement = None if note.state == "active" else note.last(note.state)
    fields = {
        "format": FORMAT,
        "id": note.shared.identity,
        "title": note.title,
        "kind": note.kind,
        "priority": note.priority if note.priority != "medium" else None,
        "tags": note.tags,
        "scope": note.scope if note.scope != default_scope(note.kind) else None,
        "pinned": note.pinned,
        "written_by": "agent" if note.shared.is_by_agent else None,
        "created": _written_time(note.created),
        "anchors": [anchor.name for anchor in note.declared_anchors],
        "triggers": [_trigger_entry(trigger) for trigger in note.triggers],
        "errors": note.errors,
        "state": note.state if note.state != "active" else None,
        "reason": portable_reason(retirement) if retirement else None,
        "superseded_by": successor if note.state != "active" else None,
        "retired": _written_time(retirement.at) if retirement else None,
    }
    fields = {name: value or None for name, value in fields.items()}
    text = _text_digest(note.content)
    verified = [_verified_entry(anchor, text) for anchor in note.anchors if not is_secret(anchor.path)]
    # An empty list says that the paths in the text were looked at, and are no anchors.
    return fields | {"verified": verified if verified or paths_in(note.content) else None}


def portable_reason(retirement: HistoryEntry) -> str:
    """Why a note was retired, without the other note's id, which means nothing in another clone."""
    return retirement.reason.replace(f"note #{retirement.other_note}", "a later note")


def written_text(former: str, changes: dict[str, Any], content: str | None) -> str:
    """A file's text with these fields changed, and with new content if any is given. `former` is empty at first."""
    document = Document.split(former)
    if document.header is None:
        changes = {"format": FORMAT} | changes
    document = document.with_fields(changes)
    if content is not None:
        document = document._replace(body=f"\n{tidy(content)}\n")
    return document.text


def _written_time(timestamp: float) -> str:
    return date(max(timestamp, 0), "%Y-%m-%dT%H:%M:%SZ")


def _trigger_entry(trigger: Trigger) -> dict[str, Any]:
    entry = msgspec.to_builtins(trigger)
    for name in ("not_before", "expires_visibility"):
        if name in entry:
            entry[name] = datetime.fromtimestamp(entry[name], UTC).isoformat().replace("+00:00", "Z")
    return entry


def _verified_entry(anchor: Anchor, text: str) -> dict[str, str]:
    entry = _Verified(
        anchor=anchor.name,
        at=_written_time(max(anchor.checked, 1)),
        text=text,
        origin=anchor.origin,
        file=_fingerprint_text(anchor.file),
        symbol=_fingerprint_text(anchor.definition),
        also=" ".join(anchor.also_held),
    )
    return msgspec.to_builtins(entry)


def _fingerprint_text(fingerprint: Fingerprint | None) -> str:
    return " ".join([fingerprint.digest, *(f"{each:x}" for each in fingerprint.sample)]) if fingerprint else ""
