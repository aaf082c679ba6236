"""What is said of shared notes' files."""

from ...memory import sharing
from ...memory.notes import Note, inline
from ...pipeline import settings

_SHOWN_PROBLEMS = 5


def share_text(outcome: "sharing.SharingOutcome") -> str:
    lines = []
    for note_id, path in outcome.paths.items():
        is_new = note_id in outcome.changed
        lines.append(f"Shared note #{note_id} as {path}" if is_new else f"Note #{note_id} is already shared, as {path}")
    if outcome.changed:
        lines.append("The team gets what you commit and push.")
    if settings.api_key():  # The caller may be on another machine.
        lines.append("That path is in the checkout of the machine on which Vectr runs.")
    return "\n".join([*lines, *dict.fromkeys(outcome.remarks)])


def unshare_text(outcome: "sharing.SharingOutcome") -> str:
    lines = []
    for note in outcome.notes:
        if note.id in outcome.paths:
            lines.append(f"Note #{note.id} is private now, and {outcome.paths[note.id]} is removed.")
        elif note.id in outcome.changed:
            lines.append(f"Note #{note.id} is private again. Any branch that has its file keeps that.")
        else:
            lines.append(f"Note #{note.id} is private already.")
    if outcome.paths:
        lines.append("Commit that to take it from the team. Git's history keeps what was committed.")
    return "\n".join([*lines, *outcome.remarks])


def without_files_text(notes: list[Note]) -> str:
    if not notes:
        return "Every note that was shared from here has its file. `vectr unshare ID` makes one private again."
    heading = "These were shared from here, and this checkout has no file of them. `vectr unshare ID` brings one back."
    return "\n".join([heading, *(f"[{note.id}] {inline(note.shown_title)}" for note in notes)])


def file_notice(note: Note | None, successor: Note | None = None) -> str:
    """Lines to follow the reply to a change of this note. Empty if it is private."""
    if note is None or note.shared is None:
        return ""
    notice = f"\nNote #{note.id} is shared: commit {inline(note.shared.path)} to pass the change on."
    if successor and not successor.shared:
        notice += f"\nNote #{successor.id} is private. `vectr share {successor.id}` gives it to the team too."
    return notice


def problem_lines(problems: "list[sharing.Problem]") -> list[str]:
    """A line for each of the first files with which something is wrong. Their names are the repository's text."""
    lines = [inline(str(problem))[:400] for problem in problems[:_SHOWN_PROBLEMS]]
    if len(problems) > len(lines):
        lines.append(f"`vectr memory check` names {len(problems) - len(lines)} more such files.")
    return lines
