"""The sections of prose and the cells of a notebook, in the shape of definitions."""

import re
from collections.abc import Callable, Iterator

from ..workspace import CELL_MARK
from .facts import Definition

_LONGEST_TITLE = 120
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_ATX = re.compile(r" {0,3}#{1,6}\s+(\S.*)")
_SETEXT = re.compile(r"(={3,}|-{3,})\s*")
_ADORNMENT = re.compile(r"([=\-~^\"'`#*+.:_])\1{2,}\s*")

_Headings = Iterator[tuple[int, str]]


def _markdown(lines: list[str]) -> _Headings:
    fence = None
    has_front_matter = lines[0].strip() == "---" and "---" in lines[1:]
    body_start = lines.index("---", 1) + 1 if has_front_matter else 0
    for number, line in enumerate(lines[body_start:], body_start + 1):
        if fence:
            fence = None if line.strip().startswith(fence) and not line.strip().strip(fence[0]) else fence
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif heading := _ATX.match(line):
            yield number, re.sub(r"\s#+$", "", heading[1].rstrip())
        elif number > body_start + 1 and _SETEXT.fullmatch(line) and _stands_alone(lines, number - 1, body_start):
            yield number - 1, lines[number - 2]


def _stands_alone(lines: list[str], number: int, body_start: int) -> bool:
    return lines[number - 1][:1].isalnum() and (number == body_start + 1 or not lines[number - 2].strip())


def _restructured_text(lines: list[str]) -> _Headings:
    for number, (title, under) in enumerate(zip(lines, lines[1:], strict=False), 1):  # noqa: RUF007
        if under[:1] and _ADORNMENT.fullmatch(under) and title.strip() and not _ADORNMENT.fullmatch(title):
            above = lines[number - 2].strip() if number > 1 else ""
            if len(under) >= min(len(title.strip()), 4) and above in ("", under.strip()):
                yield number - bool(above), title


def _notebook(lines: list[str]) -> _Headings:
    return ((number, mark[1]) for number, line in enumerate(lines, 1) if line and (mark := CELL_MARK.fullmatch(line)))


HEADING_READERS: dict[str, Callable[[list[str]], _Headings]] = {
    "markdown": _markdown,
    "restructuredtext": _restructured_text,
    "notebook": _notebook,
}


def sections(language: str, lines: list[str]) -> list[Definition]:
    headings = list(HEADING_READERS[language](lines))
    found = []
    for (first, title), (following, _) in zip(headings, [*headings[1:], (len(lines) + 1, "")], strict=False):
        last = following - 1
        while last > first and not lines[last - 1].strip():
            last -= 1
        found.append(Definition("section", title.strip()[:_LONGEST_TITLE], "", first, last))
    return found
