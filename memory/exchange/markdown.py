"""The structure of Markdown as people write it."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

_PARSER = MarkdownIt("commonmark").disable("inline")
_FRONT_MATTER_LINE = re.compile(r"[\w-]+\s*:.*|\s+\S.*|- .*|#.*|")
_OUR_MARKER = re.compile(r"\s*<!--\s*vectr-(start|end)\s*-->")
_MOST_UNCLOSED_FENCES = 20
_ONLY_MARKUP = re.compile(r"(?:\s|<!--.*?-->|^[-*_= ]{3,}$)*+", re.DOTALL | re.MULTILINE)


class Heading(NamedTuple):
    # Lines count from 0; `end` is the first line after it.
    start: int
    end: int
    level: int
    text: str


class Section(NamedTuple):
    title: str
    body: str
    first_line: int
    last_line: int


def tidy_lines(text: str) -> list[str]:
    return [line.rstrip() for line in re.split(r"\r\n?|\n", text)]


def tidy(text: str) -> str:
    """Without what editors add and drop unasked: other line ends, trailing spaces, and blank lines around."""
    return "\n".join(tidy_lines(text)).strip("\n")


def headings(lines: list[str]) -> list[Heading]:
    """Outside fences, comments, lists and quotes. A fence that is never closed hides nothing."""
    lines = list(lines)
    for _ in range(_MOST_UNCLOSED_FENCES):
        tokens = _PARSER.parse("\n".join(lines))
        unclosed = next((each for each in tokens if each.type == "fence" and _is_unclosed(each, lines)), None)
        if unclosed is None or unclosed.map is None:
            break
        lines[unclosed.map[0]] = "(fence)"
    return [
        Heading(opening.map[0], opening.map[1], int(opening.tag[1]), inner.content.strip())
        for opening, inner in zip(tokens, tokens[1:], strict=False)  # pyright: ignore  # noqa: RUF007
        # A rule right under a paragraph is not meant to make it a heading.
        if opening.type == "heading_open" and opening.level == 0 and opening.map and "\n" not in inner.content
    ]


def _is_unclosed(fence: Token, lines: list[str]) -> bool:
    first, end = fence.map or (0, 0)
    inner = [line.lstrip(" >") for line in lines[first + 1 : end]]
    # Otherwise it runs to the end of the next fenced block, and holds that one's opening line.
    opens_another = any(re.fullmatch(rf"{re.escape(fence.markup)}\w+", line) for line in inner)
    return fence.level == 0 and (not inner or not inner[-1].startswith(fence.markup) or opens_another)


def sections(lines: list[str]) -> list[Section]:
    """What lies under each heading, without front matter and without our own guidance."""
    lines = _without_guidance(_without_front_matter(lines))
    found = [Heading(0, 0, 0, ""), *headings(lines)]
    cut = []
    for heading, end in zip(found, [*(each.start for each in found[1:]), len(lines)], strict=True):
        filled = [number for number in range(heading.end, end) if lines[number]]
        body = "\n".join(lines[filled[0] : filled[-1] + 1]).strip() if filled else ""
        if not _ONLY_MARKUP.fullmatch(body):
            cut.append(Section(heading.text, body, (heading.start if heading.level else filled[0]) + 1, filled[-1] + 1))
    return cut


def _without_front_matter(lines: list[str]) -> list[str]:
    start = next((number for number, line in enumerate(lines) if line), 0)
    opening = lines[start].strip() if lines else ""
    closing = next((n for n in range(start + 1, len(lines)) if lines[n].strip() in (opening, "...")), 0)
    inner = lines[start + 1 : closing]
    is_yaml = opening == "---" and any(re.match(r"[\w-]+\s*:", line.strip()) for line in inner[:3])
    if closing and (opening == "+++" or (is_yaml and all(map(_FRONT_MATTER_LINE.fullmatch, inner)))):
        return [""] * (closing + 1) + lines[closing + 1 :]
    return lines


def _without_guidance(lines: list[str]) -> list[str]:
    kept, start = list(lines), None
    for number, line in enumerate(lines):
        if marker := _OUR_MARKER.fullmatch(line):
            if marker[1] == "end" and start is not None:
                kept[start : number + 1] = [""] * (number + 1 - start)
            start = number if marker[1] == "start" else None
    return kept
