"""The languages that have no syntax tree. Prose is cut at its headings, and the rest into windows of lines."""

import re
from collections.abc import Iterator
from itertools import pairwise

from .language import Language

_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_ATX_HEADING = re.compile(r" {0,3}#{1,6}\s+(\S.*)")
_SETEXT_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*")
_ADORNMENT = re.compile(r"([=\-~^\"'`#*+.:_])\1{2,}\s*")
_FIRST_HEADING_CHARS = 4_000
# A directive, a rule's head or a fact.
_PROLOG = re.compile(
    r"^(?::-|[a-z]\w*+(?:\([^\n]{0,200}\))?[ \t]*+(?::-|-->)|[a-z]\w*+\([^\n$]{0,200}\)\.$)", re.MULTILINE
)
_PERL = re.compile(r"^[ \t]*+(?:#!.{0,50}perl|use (?:strict|warnings)|my [$@%(]|sub \w|package \w)", re.MULTILINE)


def _markdown_headings(lines: list[str]) -> Iterator[tuple[int, str]]:
    has_front_matter = lines[0].strip() == "---" and "---" in lines[1:]
    skipped = lines.index("---", 1) + 1 if has_front_matter else 0
    body = lines[skipped:]
    fence = None
    for index, line in enumerate(body):
        number = skipped + index + 1
        if fence:
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = None
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif heading := _ATX_HEADING.match(line):
            yield number, re.sub(r"\s#+$", "", heading[1].rstrip())
        elif index > 0 and _SETEXT_UNDERLINE.fullmatch(line) and _starts_paragraph(body, index - 1):
            yield number - 1, body[index - 1]


def _starts_paragraph(lines: list[str], index: int) -> bool:
    return lines[index][:1].isalnum() and (index == 0 or not lines[index - 1].strip())


def _restructured_text_headings(lines: list[str]) -> Iterator[tuple[int, str]]:
    for number, (title, underline) in enumerate(pairwise(lines), 1):
        if underline and _ADORNMENT.fullmatch(underline) and title.strip() and not _ADORNMENT.fullmatch(title):
            overline = lines[number - 2].strip() if number > 1 else ""
            if len(underline) >= min(len(title.strip()), 4) and overline in ("", underline.strip()):
                yield (number - 1 if overline else number), title


def _is_restructured_text(text: str) -> bool:
    """Whether a `.txt` file is written in it, as Django's docs are: it has a heading near its top."""
    return any(_restructured_text_headings(text[:_FIRST_HEADING_CHARS].split("\n")))


def _is_prolog(text: str) -> bool:
    return not _PERL.search(text) and _PROLOG.search(text) is not None


# The language of any file that no other claims.
TEXT = Language(name="text", suffixes=("txt",))

PLAIN_LANGUAGES = (
    Language(name="css", suffixes=("css", "scss", "sass", "less")),
    Language(name="dockerfile", suffixes=("dockerfile",), other_names=("containerfile",), stems=("dockerfile",)),
    Language(name="html", suffixes=("html", "htm")),
    Language(name="ini", suffixes=("ini", "cfg")),
    Language(name="json", suffixes=("json", "jsonc", "jsonl")),
    Language(name="markdown", suffixes=("md", "mdx", "markdown"), headings=_markdown_headings),
    Language(name="prolog", shared_suffixes=("pl",), recognizes=_is_prolog),
    Language(
        name="restructuredtext",
        suffixes=("rst",),
        shared_suffixes=("txt",),
        recognizes=_is_restructured_text,
        headings=_restructured_text_headings,
    ),
    Language(name="toml", suffixes=("toml",)),
    Language(name="xml", suffixes=("xml",)),
    Language(name="yaml", suffixes=("yml", "yaml")),
    TEXT,
)
