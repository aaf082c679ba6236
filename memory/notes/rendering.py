"""Notes as text."""

import time

import msgspec

from ..anchors.inspection import Inspection
from .note import Note

CAVEATS = {
    "human": "Written or confirmed by the user.",
    "user-stated": "Stated by the user, and recorded by an agent.",
    "agent": "An agent's note; verify it before relying on it.",
    "auto": "Captured automatically and never reviewed; it has no authority.",
}
_UNITS = (("y", 365 * 86_400), ("d", 86_400), ("h", 3_600), ("m", 60))
_SHOWN_FINDINGS = 3


def age(moment: float) -> str:
    seconds = max(0, time.time() - moment)
    return next((f"{int(seconds // length)}{unit}" for unit, length in _UNITS if seconds >= length), f"{int(seconds)}s")


def date(moment: float, form: str = "%Y-%m-%d") -> str:
    return time.strftime(form, time.gmtime(moment))


def deterrent(note: Note) -> str:
    revoked = note.last("revoked")
    cause = f", revoked {date(revoked.at)}, reason: {' '.join(revoked.reason.split())}" if revoked else ""
    return f'Previously believed (recorded {date(note.created)}{cause}): "{note.shown_title}". It proved wrong.'


class NoteText:
    def __init__(self, inspection: Inspection, id_mark: str = "#") -> None:
        self.inspection = inspection
        self._id_mark = id_mark

    def flags(self, note: Note) -> str:
        if note.state == "revoked":
            reason = " ".join((revoked.reason if (revoked := note.last("revoked")) else "").split())
            return f" [REVOKED] {reason[:160]}".rstrip()
        if note.state != "active":
            return f" [{note.state.upper()}]" + (f" by #{note.superseded_by}" if note.superseded_by else "")
        stale = self.inspection.stale(note.anchors)
        more = f"; and {len(stale) - _SHOWN_FINDINGS} more" if len(stale) > _SHOWN_FINDINGS else ""
        return f" [STALE] {'; '.join(map(str, stale[:_SHOWN_FINDINGS]))}{more}" if stale else ""

    def line(self, note: Note, dated: bool = False) -> str:
        agent = f" ({note.agent})" if note.agent else ""
        when = date(note.created) if dated else age(note.created)
        return (
            f"[{self._id_mark}{note.id}] {note.kind}/{note.priority}{agent} · {note.shown_title}  ({when})"
            f"{' [PINNED]' * note.pinned}{self.flags(note)}"
        )

    def heading(self, note: Note) -> str:
        labels = f"[{note.id}] [{note.priority.upper()}] [{note.kind.upper()}] [{note.provenance}] [scope={note.scope}]"
        extras = [
            note.tags and f"[{', '.join(note.tags)}]",
            note.agent and f"@{note.agent}",
            f"({age(note.created)} ago)",
        ]
        return "  ".join([labels, *(each for each in extras if each)]) + " [PINNED]" * note.pinned + self.flags(note)

    def whole(self, note: Note) -> str:
        if note.state == "revoked":
            return f"{self.heading(note)}\n{deterrent(note)}"
        return "\n".join(filter(None, [self.heading(note), CAVEATS[note.provenance], note.title, note.content]))

    def particulars(self, note: Note) -> list[str]:
        """What is shown only of a note that was asked for by its id."""
        lines = [f"Anchor: {self.inspection.finding(anchor)}" for anchor in note.declared_anchors]
        lines += [f"Trigger: {msgspec.json.encode(trigger).decode()}" for trigger in note.triggers]
        lines += [f"Branch: {note.branch}"] if note.scope == "branch" else []
        for each in note.history[-20:]:
            other = f" (note #{each.other_note})" if each.other_note else ""
            reason = f": {' '.join(each.reason.split())[:300]}" if each.reason else ""
            lines.append(f"History: {date(each.at, '%Y-%m-%d %H:%M')} {each.event} by {each.actor}{other}{reason}")
        return lines
