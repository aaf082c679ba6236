"""Why a note is stale: as a reply's fields, and as text."""

from ...memory.anchors import CauseFinder, StaleCause
from ...memory.notes import Note, body, inline
from ..schemas.notes import StaleAnchor, StaleCommit

_MOST_CAUSES = 5


def stale_anchors(note: Note, finder: CauseFinder) -> list[StaleAnchor]:
    """The first of an active note's stale anchors, each with its cause."""
    stale = finder.inspection.stale(note.anchors) if note.state == "active" else []
    return [_stale_anchor(finder.cause(status)) for status in stale[:_MOST_CAUSES]]


def _stale_anchor(cause: StaleCause) -> StaleAnchor:
    commit = cause.commit
    return StaleAnchor(
        anchor=cause.status.name,
        change=str(cause.status),
        explanation=cause.explanation,
        commit=commit and StaleCommit(commit.hash, commit.author, commit.at, commit.subject),
        uncommitted=cause.is_uncommitted,
        diff=cause.diff,
    )


def causes_text(causes: list[StaleAnchor], most_chars: int) -> str:
    """A line for each cause, and under it its diff while there is room. Empty for a note that is not stale."""
    lines = [inline(f"Stale: {cause.change}. {cause.explanation}")[: most_chars // len(causes) - 1] for cause in causes]
    room = most_chars - sum(len(line) + 1 for line in lines)
    blocks = []
    for line, cause in zip(lines, causes, strict=True):
        blocks.append(line)
        diff = body(cause.diff)
        if len(diff) >= room:
            whole_lines = diff[: max(0, room - 3)].rpartition("\n")[0]
            diff = f"{whole_lines}\n…" if "\n" in whole_lines else ""
        if diff:
            blocks.append(diff)
            room -= len(diff) + 1
    return "\n".join(blocks)
