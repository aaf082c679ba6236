"""Telling a session what fixed an error the last time, though nobody has made a note of it."""

import os
import zlib

from ..lessons import ArcRepair, Episode, ObservedFix, observed_fix
from ..notes import Notes, age, body, inline
from ..secrets import redacted
from ..shell import patched_paths
from .notices import Notice, NoticeSubject

_SHOWN_REPAIRS = 5
_LINE_CHARS = 160
# Of each side of an edit, so many lines are shown: the first number with which the notice fits.
_CHANGED_LINES = (4, 1, 0)
_MAX_CHARS = 800


def fix_notice(notes: Notes, failure: Episode) -> Notice | None:
    """The notice of the fix for a failed command's error. None if there is none, or if a note has the lesson."""
    signatures = set(failure.lesson_signatures)
    with notes.reading() as transaction:
        if any(signatures.intersection(note.errors) for _, note in notes.triggerable(transaction)):
            return None
        fix = observed_fix(transaction.stored, failure)
    if fix is None:
        return None
    folder = notes.checkout.relative(os.path.realpath(fix.arc.cwd)) if fix.arc.cwd != failure.cwd else ""
    *longer, shortest = (_fix_text(fix, folder or "", lines) for lines in _CHANGED_LINES)
    return Notice(
        # By the error, so that a session which applies the fix is not told of its own arc next.
        keys=[f"fix {zlib.crc32(each.encode()):x}" for each in signatures.intersection(fix.failure.signatures)],
        forms=[*(form for form in longer if len(form) <= _MAX_CHARS), shortest],
        subjects=[NoticeSubject("its error has occurred again", name=f"the fix of arc #{fix.arc.id}")],
    )


def _fix_text(fix: ObservedFix, folder: str, changed_lines: int) -> str:
    steps = []
    if omitted := len(fix.repairs[:-_SHOWN_REPAIRS]):
        steps.append(f"  ({omitted} earlier steps)")
    for repair in fix.repairs[-_SHOWN_REPAIRS:]:
        steps += _repair_lines(repair, changed_lines)
    steps.append(f"  passed: {_line(fix.arc.success.cmd_raw)}")
    where = f" in {_line(folder)}" if folder not in ("", ".") else ""
    lead = f"[observed once, unverified] Vectr saw this error fixed{where} {age(fix.arc.ts)} ago (arc #{fix.arc.id}):"
    return lead + "\n" + body("\n".join(steps))


def _repair_lines(repair: ArcRepair, changed_lines: int) -> list[str]:
    if repair.command:
        return [f"  ran: {_line(repair.command)}"]
    removed, added = repair.old_text.splitlines(), repair.new_text.splitlines()
    if not removed and patched_paths(repair.new_text):
        removed, added = _patch_of(repair.file, added)
    lines = [f"  edited {_line(repair.file)}"]
    for sign, side in (("-", removed), ("+", added)):
        changed = [line for line in side if line.strip()]
        lines += [f"    {sign} {_line(line)}" for line in changed[:changed_lines]]
        if 0 < changed_lines < len(changed):
            lines[-1] += " …"
    return lines


def _patch_of(file: str, patch: list[str]) -> tuple[list[str], list[str]]:
    """The lines that a patch of Codex's removes from one of its files, and those that it adds."""
    own = []
    is_in_file = False
    for line in patch:
        if paths := patched_paths(line):
            is_in_file = os.path.basename(paths[0]) == os.path.basename(file)
        elif is_in_file:
            own.append(line)
    return [line[1:] for line in own if line.startswith("-")], [line[1:] for line in own if line.startswith("+")]


def _line(text: str) -> str:
    """An arc is redacted when it is stored, but by the rules of that day."""
    line = inline(redacted(text))
    return line if len(line) <= _LINE_CHARS else line[: _LINE_CHARS - 1] + "…"
