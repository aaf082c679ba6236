"""Secrets whose name is on one line, and whose value is on the lines below it."""

import re

from .redaction import HIDDEN, names_a_secret

# A value's name may stand so many lines above it.
_LINES_ABOVE = 8
# A line that gives a name, and leaves its value to the lines below: `KEY = (`, `password: |` or `- name: TOKEN`.
_OPENS_VALUE = re.compile(
    r"""(?:[\w ]{0,40} (?=[\w.]{1,80} ?=)|[ \t"'-]{0,80})([\w.-]{1,80})["']? ?[:=][ (\[|>\\"'`-]{0,9}"""
    r"""|[ \t-]{0,80}name: ["']?([\w.-]{1,80})["']?"""
)


def continues_a_secret(lines: list[str]) -> bool:
    """Whether the last line is part of a value whose name, on the line before or the one it is under, is a secret's."""
    *earlier, line = lines
    depth = len(line) - len(line.lstrip())
    parents = [each for each in earlier if each.strip() and len(each) - len(each.lstrip()) < depth]
    openings = (_OPENS_VALUE.fullmatch(each.rstrip()) for each in [earlier[-1], *parents[-1:]])
    return any(opening and names_a_secret(opening[1] or opening[2]) for opening in openings)


def without_continued_secrets(text: str) -> str:
    """The text with each line hidden that continues a secret."""
    lines = [""] * _LINES_ABOVE + text.split("\n")
    windows = (lines[start : start + _LINES_ABOVE + 1] for start in range(len(lines) - _LINES_ABOVE))
    return "\n".join(HIDDEN if continues_a_secret(window) else window[-1] for window in windows)
