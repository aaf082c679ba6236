"""Notes as text."""

import re
import time
import unicodedata

import msgspec

from ..anchors import Inspection
from .note import Note

CAVEATS = {
    "human": "Written or confirmed by the user.",
    "user-stated": "Stated by the user, and recorded by an agent.",
    "agent": "An agent's note; verify it before relying on it.",
    "auto": "Captured automatically and never reviewed; it has no authority.",
}
_UNITS = (("y", 365 * 86_400), ("d", 86_400), ("h", 3_600), ("m", 60))
_SHOWN_FINDINGS = 3
_LABEL = re.compile(r"\[( {0,3}(?:human|user-stated|agent|auto)\b[^\[\]]{0,20})\]", re.IGNORECASE)
# Whatever opens or closes a note in any of our replies, as `_skeleton` leaves it.
_FRAMING = re.compile(
    r"\[#?\d{1,20}\](?:\[[a-z]{3,6}\]\[|[a-z]{4,11}/(?:high|medium|low))|note#?\d{1,20}\([a-z]{4,11},"
    r"|\[(?:human|user-stated)\]|orconfirmedbytheuser|statedbytheuser,|#(?:triggeredmemory|workingnotes)"
    r"|vectradded|why:(?:event|itisanchored|itnamespath)|history:\d{4}-|\[(?:end)?vectrmemory|</?system-reminder"
)


def age(moment: float) -> str:
    seconds = max(0, time.time() - moment)
    return next((f"{int(seconds // length)}{unit}" for unit, length in _UNITS if seconds >= length), f"{int(seconds)}s")


def date(moment: float, form: str = "%Y-%m-%d") -> str:
    return time.strftime(form, time.gmtime(moment))


def inline(text: str) -> str:
    """A note's text for use within one of our lines: it cannot end the line, or pass for a label of provenance."""
    line = " ".join(text.split())
    plain = _visible(line)
    return _LABEL.sub(r"(\1)", plain) if _LABEL.search(plain) else line


def body(text: str) -> str:
    """A note's text for use among our lines. If any of it could be taken for our framing, all of it is quoted."""
    if not _FRAMING.search(_skeleton(text)):
        return text
    return "\n".join(f"> {inline(line) if _LABEL.search(_visible(line)) else line}" for line in text.splitlines())


def title_and_body(note: Note) -> str:
    return body(f"{note.title}\n{note.content}" if note.title else note.content)


def _visible(text: str) -> str:
    """As a reader sees it: with wide and styled letters made plain, and without invisible characters."""
    if text.isascii():
        return text
    return "".join(each for each in unicodedata.normalize("NFKC", text) if unicodedata.category(each) != "Cf")


def _skeleton(text: str) -> str:
    return "".join(_visible(text).casefold().split())


def deterrent(note: Note) -> str:
    revoked = note.last("revoked")
    cause = f", revoked {date(revoked.at)}, reason: {' '.join(revoked.reason.split())}" if revoked else ""
    return f'Previously believed (recorded {date(note.created)}{cause}): "{note.shown_title}". It proved wrong.'


class NoteText:
    def __init__(self, inspection: Inspection, id_mark: str = "#", shows_flags: bool = False) -> None:
        """Flags are for the person alone: to another agent, one would weaken the rule that it is about."""
        self.inspection = inspection
        self._id_mark = id_mark
        self._shows_flags = shows_flags

    def marks(self, note: Note) -> str:
        """What follows a note that is retired, stale or flagged."""
        if note.state == "revoked":
            reason = inline(revoked.reason if (revoked := note.last("revoked")) else "")
            return f" [REVOKED] {reason[:160]}".rstrip()
        if note.state != "active":
            return f" [{note.state.upper()}]" + (f" by #{note.superseded_by}" if note.superseded_by else "")
        marks = ""
        if stale := self.inspection.stale(note.anchors):
            more = f"; and {len(stale) - _SHOWN_FINDINGS} more" if len(stale) > _SHOWN_FINDINGS else ""
            marks += f" [STALE] {inline('; '.join(map(str, stale[:_SHOWN_FINDINGS])))}{more}"
        if self._shows_flags and note.flag:
            marks += f" [FLAGGED] {inline(note.flag.reason)[:160]}"
        return marks

    def line(self, note: Note, dated: bool = False) -> str:
        agent = f" ({inline(note.agent)})" if note.agent else ""
        when = date(note.created) if dated else age(note.created)
        return (
            f"[{self._id_mark}{note.id}] {note.kind}/{note.priority}{agent} · {inline(note.shown_title)}  ({when})"
            f"{' [PINNED]' * note.pinned}{self.marks(note)}"
        )

    def heading(self, note: Note) -> str:
        labels = f"[{note.id}] [{note.priority.upper()}] [{note.kind.upper()}] [{note.provenance}] [scope={note.scope}]"
        extras = [
            note.tags and inline(f"[{', '.join(note.tags)}]"),
            note.agent and f"@{inline(note.agent)}",
            f"({age(note.created)} ago)",
        ]
        return "  ".join([labels, *(each for each in extras if each)]) + " [PINNED]" * note.pinned + self.marks(note)

    def whole(self, note: Note) -> str:
        if note.state == "revoked":
            return f"{self.heading(note)}\n{inline(deterrent(note))}"
        return f"{self.heading(note)}\n{CAVEATS[note.provenance]}\n{title_and_body(note)}"

    def particulars(self, note: Note) -> list[str]:
        """What is shown only of a note that was asked for by its id."""
        lines = [f"Anchor: {self.inspection.finding(anchor)}" for anchor in note.declared_anchors]
        lines += [f"Trigger: {msgspec.json.encode(trigger).decode()}" for trigger in note.triggers]
        lines += [f"Branch: {note.branch}"] if note.scope == "branch" else []
        for each in note.history[-20:]:
            other = f" (note #{each.other_note})" if each.other_note else ""
            reason = f": {' '.join(each.reason.split())[:300]}" if each.reason else ""
            lines.append(f"History: {date(each.at, '%Y-%m-%d %H:%M')} {each.event} by {each.actor}{other}{reason}")
        return list(map(inline, lines))
