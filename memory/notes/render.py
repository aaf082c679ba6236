"""Notes as text, for replies and deliveries.

A note's text is untrusted. `inline` and `body` keep it from passing for our own framing, such as a label that says
that a person wrote it.
"""

import re
import time
import unicodedata

import msgspec

from ..anchors import Inspection
from .model import Note

_CAVEATS = {
    "human": "Written or confirmed by the user.",
    "user-stated": "Stated by the user, and recorded by an agent.",
    "repository": "The repository's word, as its CLAUDE.md is; not this user's own.",
    "agent": "An agent's note; verify it before relying on it.",
    "auto": "Captured automatically and never reviewed; it has no authority.",
}
_UNITS = (("y", 365 * 86_400), ("d", 86_400), ("h", 3_600), ("m", 60))
_SHOWN_CHANGES = 3
_SHOWN_HISTORY = 20
_LABEL = re.compile(r"\[( {0,3}(?:human|user-stated|repository|agent|auto)\b[^\[\]]{0,20})\]", re.IGNORECASE)
# Claude Code puts a hook's text between these tags.
_EDITOR_TAG = re.compile(r"<(?= ?/? ?system-reminder)", re.IGNORECASE)
# Whatever opens or closes a note in any of our replies, as `_skeleton` leaves it.
_FRAMING = re.compile(
    r"\[#?\d{1,20}\](?:\[[a-z]{3,11}\]\[|[a-z]{4,11}/(?:high|medium|low))|note#?\d{1,20}\([a-z]{4,11},"
    r"|\[(?:directive|gotcha|operational)\]|\[observedonce|opentasks?invectr|vectrsuggests|vectr'ssearchsuggests"
    r"|\[(?:human|user-stated)\]|orconfirmedbytheuser|statedbytheuser,|#(?:triggeredmemory|workingnotes)"
    r"|vectradded|why:(?:event|itisanchored|itnamespath)|history:\d{4}-|\[(?:end)?vectrmemory|</?system-reminder"
)


class NoteText:
    """Formats notes, with marks for those that are stale or retired. Make one for each request."""

    def __init__(self, inspection: Inspection, id_mark: str = "#", shows_flags: bool = False) -> None:
        """Show flags only to a person: to another agent, a flag would weaken the rule that it is about."""
        self.inspection = inspection
        self._id_mark = id_mark
        self._shows_flags = shows_flags

    def line(self, note: Note, dated: bool = False) -> str:
        """The note's index line. It shows the note's age, or its date if `dated`."""
        source = "repository" if note.shared else note.agent
        agent = f" ({inline(source)})" if source else ""
        when = date(note.created) if dated else age(note.created)
        pin = " [PINNED]" if note.pinned else ""
        return (
            f"[{self._id_mark}{note.id}] {note.kind}/{note.priority}{agent} · {inline(note.shown_title)}  ({when})"
            f"{pin}{self.marks(note)}"
        )

    def whole(self, note: Note) -> str:
        """The note's heading and text. A revoked note has a warning in place of its text."""
        if note.state == "revoked":
            return f"{self.heading(note)}\n{inline(self.revocation_notice(note))}"
        return f"{self.heading(note)}\n{self.caveat(note)}\n{self.title_and_body(note)}"

    def heading(self, note: Note) -> str:
        """The line that opens a note that is shown whole."""
        labels = f"[{note.id}] [{note.priority.upper()}] [{note.kind.upper()}] [{note.provenance}] [scope={note.scope}]"
        parts = [labels]
        if note.tags:
            parts.append(inline(f"[{', '.join(note.tags)}]"))
        if note.agent:
            parts.append(f"@{inline(note.agent)}")
        parts.append(f"({age(note.created)} ago)")
        pin = " [PINNED]" if note.pinned else ""
        return "  ".join(parts) + pin + self.marks(note)

    def marks(self, note: Note) -> str:
        """The suffix for a note that is retired, stale or flagged. Empty for any other."""
        if note.state == "revoked":
            revoked = note.last("revoked")
            reason = inline(revoked.reason) if revoked else ""
            return f" [REVOKED] {reason[:160]}".rstrip()
        if note.state != "active":
            successor = f" by #{note.superseded_by}" if note.superseded_by else ""
            return f" [{note.state.upper()}]{successor}"
        marks = ""
        if stale := self.inspection.stale(note.anchors):
            changes = "; ".join(map(str, stale[:_SHOWN_CHANGES]))
            marks += f" [STALE] {inline(changes)}"
            if len(stale) > _SHOWN_CHANGES:
                marks += f"; and {len(stale) - _SHOWN_CHANGES} more"
        if self._shows_flags and note.flag:
            marks += f" [FLAGGED] {inline(note.flag.reason)[:160]}"
        return marks

    def details(self, note: Note) -> list[str]:
        """Lines for the note's anchors, triggers, branch and history. They are shown when it is recalled by id."""
        lines = [f"Anchor: {self.inspection.status(anchor)}" for anchor in note.declared_anchors]
        lines += [f"Trigger: {msgspec.json.encode(trigger).decode()}" for trigger in note.triggers]
        if note.shared:
            lines.append(f"Shared in: {note.shared.path}")
        if note.scope == "branch":
            lines.append(f"Branch: {note.branch}")
        for entry in note.history[-_SHOWN_HISTORY:]:
            other = f" (note #{entry.other_note})" if entry.other_note else ""
            reason = f": {' '.join(entry.reason.split())[:300]}" if entry.reason else ""
            lines.append(f"History: {date(entry.at, '%Y-%m-%d %H:%M')} {entry.event} by {entry.actor}{other}{reason}")
        return [inline(line) for line in lines]

    @staticmethod
    def caveat(note: Note) -> str:
        """A sentence on how far to trust the note, by its provenance."""
        return _CAVEATS[note.provenance]

    @staticmethod
    def title_and_body(note: Note) -> str:
        """The note's title, if it has one, and its content, escaped by `body`."""
        return body(f"{note.title}\n{note.content}" if note.title else note.content)

    @staticmethod
    def revocation_notice(note: Note) -> str:
        """The warning that is shown in place of a revoked note's text. It is not escaped."""
        revoked = note.last("revoked")
        cause = f", revoked {date(revoked.at)}, reason: {' '.join(revoked.reason.split())}" if revoked else ""
        return f'Previously believed (recorded {date(note.created)}{cause}): "{note.shown_title}". It proved wrong.'


def age(timestamp: float) -> str:
    """The time since then in its largest unit, such as "3d"."""
    seconds = max(0, time.time() - timestamp)
    for unit, length in _UNITS:
        if seconds >= length:
            return f"{int(seconds // length)}{unit}"
    return f"{int(seconds)}s"


def date(timestamp: float, form: str = "%Y-%m-%d") -> str:
    """Format a timestamp in UTC."""
    return time.strftime(form, time.gmtime(timestamp))


def inline(text: str) -> str:
    """Escape a note's text for one of our lines: it cannot end that, or pass for a source's label or a tag."""
    line = " ".join(text.split())
    plain = _visible(line)
    escaped = _EDITOR_TAG.sub("&lt;", _LABEL.sub(r"(\1)", plain))
    return line if escaped == plain else escaped


def body(text: str) -> str:
    """Escape a note's text for use among our lines. If any of it could pass for our framing, all of it is quoted."""
    if not _FRAMING.search(_skeleton(text)):
        return text
    lines = (inline(line) if _LABEL.search(_visible(line)) else line for line in text.splitlines())
    return "\n".join(f"> {line}" for line in lines)


def _visible(text: str) -> str:
    """The text as a reader sees it: with wide and styled letters made plain, and without invisible characters."""
    if text.isascii():
        return text
    return "".join(each for each in unicodedata.normalize("NFKC", text) if unicodedata.category(each) != "Cf")


def _skeleton(text: str) -> str:
    """The visible text in lower case, without white space."""
    return "".join(_visible(text).casefold().split())
