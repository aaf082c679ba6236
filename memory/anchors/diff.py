"""A short unified diff of two versions of some code, with whatever may be a secret hidden."""

import difflib
from itertools import takewhile
from typing import NamedTuple

from ...pipeline.text import clip_line, counted, printable, split_lines
from ..secrets import HIDDEN, continues_a_secret, redacted, secrets_in

_CONTEXT_LINES = 2
_MOST_DIFF_LINES = 30
_LONGEST_LINE = 160
# Comparing takes quadratic time, so only this many lines from the first difference on are compared.
_MOST_COMPARED_LINES = 1_500
# What marks a value as a secret may stand so many lines away from it.
_SECRET_CONTEXT_LINES = 8


class DiffSide(NamedTuple):
    """The lines of a file that are compared."""

    lines: list[str]
    # Positions in `lines`.
    positions: list[int]

    @classmethod
    def of(cls, text: str) -> "DiffSide":
        lines = split_lines(text) if text else []
        return cls(lines, list(range(len(lines))))

    def within(self, spans: list[tuple[int, int]]) -> "DiffSide":
        positions = [each for first, last in spans for each in range(first - 1, min(last, len(self.lines)))]
        return self._replace(positions=positions)

    @property
    def shown(self) -> list[str]:
        return [self.lines[position] for position in self.positions]

    def range_of(self, start: int, end: int) -> str:
        """Some of its lines, as a hunk's header gives it."""
        return f"{self.positions[start] + 1 if start < end else 0},{end - start}"

    def surroundings(self, index: int) -> list[str]:
        """One of its lines, in the middle of as many of the file's lines before and after it."""
        middle = self.positions[index]
        around = range(middle - _SECRET_CONTEXT_LINES, middle + _SECRET_CONTEXT_LINES + 1)
        return [self.lines[each][:2_000] if 0 <= each < len(self.lines) else "" for each in around]


def unified_diff(old: DiffSide, new: DiffSide) -> str:
    """The first lines of the diff, without secrets."""
    old_lines, new_lines = old.shown, new.shown
    same_at_start = list(takewhile(lambda pair: pair[0] == pair[1], zip(old_lines, new_lines, strict=False)))
    skipped = max(0, len(same_at_start) - _CONTEXT_LINES)
    old = old._replace(positions=old.positions[skipped : skipped + _MOST_COMPARED_LINES])
    new = new._replace(positions=new.positions[skipped : skipped + _MOST_COMPARED_LINES])
    is_partial = max(len(old_lines), len(new_lines)) > skipped + _MOST_COMPARED_LINES

    # Each row is a header alone, or a line's mark, its side and its place there.
    rows: list[tuple[str, DiffSide | None, int]] = []
    for hunk in difflib.SequenceMatcher(None, old.shown, new.shown).get_grouped_opcodes(_CONTEXT_LINES):
        old_end, new_end = hunk[-1][2], hunk[-1][4]
        if is_partial and rows and _MOST_COMPARED_LINES in (old_end, new_end):
            break  # This difference may come only from where the two sides were cut.
        rows.append((f"@@ -{old.range_of(hunk[0][1], old_end)} +{new.range_of(hunk[0][3], new_end)} @@", None, 0))
        for change, old_from, old_to, new_from, new_to in hunk:
            if change == "equal":
                rows += [(" ", new, index) for index in range(new_from, new_to)]
            else:
                rows += [("-", old, index) for index in range(old_from, old_to)]
                rows += [("+", new, index) for index in range(new_from, new_to)]

    shown = [(mark, side.surroundings(index) if side else []) for mark, side, index in rows[:_MOST_DIFF_LINES]]
    known = list(dict.fromkeys(secret for _, around in shown for secret in secrets_in("\n".join(around))))
    lines = [mark + _safe_line(around, known) if around else mark for mark, around in shown]
    if is_partial:
        lines.append("… (the file is long, and its later lines may differ too)")
    elif len(rows) > len(shown):
        lines.append(f"… ({counted(len(rows) - len(shown), 'more line')})")
    return "\n".join(lines)


def _safe_line(surroundings: list[str], known_secrets: list[str]) -> str:
    """The middle one of the lines, redacted and short."""
    lines = redacted("\n".join(surroundings), known_secrets).split("\n")
    # After a secret that spans lines, which line is which is lost.
    if len(lines) != len(surroundings) or continues_a_secret(surroundings[: _SECRET_CONTEXT_LINES + 1]):
        return HIDDEN
    return clip_line(printable(lines[_SECRET_CONTEXT_LINES]), _LONGEST_LINE)
