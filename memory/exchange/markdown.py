"""Finding the headings and sections of Markdown as people write it, unclosed fences and all."""

import re
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

_PARSER = MarkdownIt("commonmark").disable("inline")
_FRONT_MATTER_LINE = re.compile(r"[\w-]+\s*:.*|\s+\S.*|- .*|#.*|")
_OUR_MARKER = re.compile(r"\s*<!--\s*vectr-(start|end)\s*-->")
_MOST_UNCLOSED_FENCES = 20
_ONLY_MARKUP = re.compile(r"(?:\s|<!--.*?-->|^[-*_= ]{3,}$)*+", re.DOTALL | re.MULTILINE)


class MarkdownHeading(NamedTuple):
    # Lines count from 0; `end` is the first line after it.
    start: int
    end: int
    level: int
    text: str


class MarkdownSection(NamedTuple):
    """A heading's text, and what lies under it up to the next heading."""

    title: str
    body: str
    # These count from 1.
    first_line: int
    last_line: int


def tidy_lines(text: str) -> list[str]:
    """The text's lines, without trailing spaces."""
    return [line.rstrip() for line in re.split(r"\r\n?|\n", text)]


def tidy(text: str) -> str:
    """The text without what editors add and drop unasked: other line ends, trailing spaces, and blank lines around."""
    return "\n".join(tidy_lines(text)).strip("\n")


def sections(lines: list[str]) -> list[MarkdownSection]:
    """The sections that hold some text. Front matter and Vectr's own guidance are left out."""
    lines = _without_guidance(_without_front_matter(lines))
    # The text before the first heading is a section too, of level 0.
    starts = [MarkdownHeading(start=0, end=0, level=0, text=""), *headings(lines)]
    ends = [*(heading.start for heading in starts[1:]), len(lines)]
    found = []
    for heading, end in zip(starts, ends, strict=True):
        filled = [number for number in range(heading.end, end) if lines[number]]
        body = "\n".join(lines[filled[0] : filled[-1] + 1]).strip() if filled else ""
        if not _ONLY_MARKUP.fullmatch(body):
            first = heading.start if heading.level else filled[0]
            found.append(MarkdownSection(heading.text, body, first_line=first + 1, last_line=filled[-1] + 1))
    return found


def headings(lines: list[str]) -> list[MarkdownHeading]:
    """The headings outside fences, comments, lists and quotes. A fence that is never closed hides nothing."""
    lines = list(lines)
    tokens = []
    for _ in range(_MOST_UNCLOSED_FENCES):
        tokens = _PARSER.parse("\n".join(lines))
        unclosed = next((each for each in tokens if each.type == "fence" and _is_unclosed(each, lines)), None)
        if unclosed is None or unclosed.map is None:
            break
        lines[unclosed.map[0]] = "(fence)"
    return [
        MarkdownHeading(start=opening.map[0], end=opening.map[1], level=int(opening.tag[1]), text=inner.content.strip())
        for opening, inner in pairwise(tokens)
        # A rule right under a paragraph is not meant to make it a heading.
        if opening.type == "heading_open" and opening.level == 0 and opening.map and "\n" not in inner.content
    ]


def _is_unclosed(fence: Token, lines: list[str]) -> bool:
    first, end = fence.map or (0, 0)
    inner = [line.lstrip(" >") for line in lines[first + 1 : end]]
    # An unclosed fence runs to the end of the text, or of the next fenced block, whose opening line it holds.
    opens_another = any(re.fullmatch(rf"{re.escape(fence.markup)}\w+", line) for line in inner)
    return fence.level == 0 and (not inner or not inner[-1].startswith(fence.markup) or opens_another)


def _without_front_matter(lines: list[str]) -> list[str]:
    """The lines, with YAML or TOML front matter blanked."""
    start = next((number for number, line in enumerate(lines) if line), 0)
    opening = lines[start].strip() if lines else ""
    closing = next((number for number in range(start + 1, len(lines)) if lines[number].strip() in (opening, "...")), 0)
    inner = lines[start + 1 : closing]
    is_yaml = opening == "---" and any(re.match(r"[\w-]+\s*:", line.strip()) for line in inner[:3])
    if closing and (opening == "+++" or (is_yaml and all(map(_FRONT_MATTER_LINE.fullmatch, inner)))):
        return [""] * (closing + 1) + lines[closing + 1 :]
    return lines


def _without_guidance(lines: list[str]) -> list[str]:
    """The lines, with those from `<!-- vectr-start -->` to `<!-- vectr-end -->` blanked."""
    kept = list(lines)
    start = None
    for number, line in enumerate(lines):
        if marker := _OUR_MARKER.fullmatch(line):
            if marker[1] == "end" and start is not None:
                kept[start : number + 1] = [""] * (number + 1 - start)
            start = number if marker[1] == "start" else None
    return kept
