"""Plain text, Markdown, HTML and PDF as sections."""

import logging
import re
from html.parser import HTMLParser
from itertools import pairwise
from typing import BinaryIO

from ...pipeline.errors import VectrError
from .chunking import Section

_LONGEST_TITLE = 100
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?:[\w-]+:.*\n)(?:.*\n){0,200}?---[ \t]*$", re.MULTILINE)
_QUOTED_LINE = re.compile(r"^ {0,3}>.*", re.MULTILINE)
_TAG = re.compile(r"<(?:(/?[A-Za-z][A-Za-z0-9]*+)([^<>]*+)>)?")
_UNSEEN_TAGS = {"script", "style", "template", "noscript", "svg"}
_LEVELS = {"title": 0} | {f"h{level}": level for level in range(1, 7)}
_BLOCK_TAGS = {
    *_LEVELS,
    *"""address article aside blockquote body caption dd details div dl dt figcaption figure footer form header hr li
    main nav ol option p pre section summary table tr ul""".split(),
}

logging.getLogger("pypdf").setLevel(logging.CRITICAL)

# The index of its first line, its level, and its title.
_Heading = tuple[int, int, str]


class UnreadableError(VectrError):
    """Its message completes "the file was not ingested: …"."""


def plain_sections(text: str) -> list[Section]:
    return [Section(text, lines=range(1, text.count("\n") + 2))]


def markdown_sections(text: str) -> list[Section]:
    from markdown_it import MarkdownIt

    # Its closing dashes would make a heading of the front matter.
    body = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text)
    # A quotation holds no heading of the document's, and the parser reads each one to the next blank line.
    body = _QUOTED_LINE.sub("***", body)
    tokens = MarkdownIt("commonmark").disable(["inline", "blockquote"]).parse(body)
    headings = [
        (opening.map[0], _LEVELS[opening.tag], title.content)
        for opening, title in pairwise(tokens)
        if opening.type == "heading_open" and opening.map and not opening.level
    ]
    return _under_headings(list(enumerate(text.split("\n"), 1)), headings)


def html_sections(markup: str) -> list[Section]:
    page = _Page()
    try:
        page.feed(markup)
        page.rawdata = _TAG.sub(_plain_tag, page.rawdata)
        page.close()
    except AssertionError as error:  # How html.parser gives up.
        raise UnreadableError(f"its HTML does not parse ({str(error)[:80]})") from None
    page.end_block()
    return _under_headings(page.lines, page.headings)


def _plain_tag(match: re.Match[str]) -> str:
    """A tag without its attributes, or a stray `<` as text.

    html.parser stops at a tag or comment that never ends. Asked to finish, it would scan the rest again at every `<`.
    """
    if not match[1]:
        return "&lt;"
    line_breaks = "\n" * match[2].count("\n")
    return f"<{match[1]}{line_breaks}{'/' if match[2].endswith('/') else ''}>"


def pdf_sections(file: BinaryIO) -> list[Section]:
    try:
        from pypdf import PdfReader
        from pypdf.errors import FileNotDecryptedError
    except ImportError:
        raise UnreadableError("reading PDF needs Vectr's `pdf` extra, or `pip install pypdf`") from None
    try:
        pages = [page.extract_text() for page in PdfReader(file).pages]
    except FileNotDecryptedError:
        raise UnreadableError("a PDF that needs a password") from None
    except Exception as error:  # pypdf fails in every way on a damaged file.
        raise UnreadableError(f"a PDF that could not be read ({str(error)[:80]})") from None
    if not "".join(pages).strip():
        raise UnreadableError("a PDF with no text; a scan needs OCR first")
    return [Section(text.encode(errors="replace").decode(), page=number) for number, text in enumerate(pages, 1)]


def _under_headings(lines: list[tuple[int, str]], headings: list[_Heading]) -> list[Section]:
    """A section's heading names those above it too. A heading with nothing under it opens the next section."""
    sections, trail, start, opening = [], {}, 0, 0
    for index, level, title in [*headings, (len(lines), 0, "")]:
        filled = sum(bool(text.strip(" \t=-")) for _, text in lines[opening:index])
        if index > start and (filled > bool(trail) or index == len(lines)):
            numbers, texts = zip(*lines[start:index], strict=True)
            sections.append(Section("\n".join(texts), " > ".join(dict.fromkeys(filter(None, trail.values()))), numbers))
            start = index
        trail = {above: name for above, name in trail.items() if above < level}
        trail[level], opening = " ".join(title.split())[:_LONGEST_TITLE], index
    return sections


class _Page(HTMLParser):
    """What a browser would show, by lines that know their numbers. Beautiful Soup keeps none for text."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[tuple[int, str]] = []
        self.headings: list[_Heading] = []
        self._block: list[tuple[int, list[str]]] = []
        self._level: int | None = None
        self._unseen = self._preformatted = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen += tag in _UNSEEN_TAGS
        if self._unseen:
            return
        if tag in _BLOCK_TAGS:
            self.end_block()
            self._level = _LEVELS.get(tag)
            self._preformatted += tag == "pre"
        elif tag == "br":
            self._block.append((self.getpos()[0], []))
        elif tag in ("td", "th"):
            self.handle_data(" | ")

    def handle_endtag(self, tag: str) -> None:
        if tag in _UNSEEN_TAGS:
            self._unseen = max(0, self._unseen - 1)
        elif tag in _BLOCK_TAGS and not self._unseen:
            self.end_block()
            self._preformatted = max(0, self._preformatted - (tag == "pre"))

    def handle_data(self, data: str) -> None:
        for number, piece in enumerate([] if self._unseen else data.split("\n"), self.getpos()[0]):
            if not self._block or self._block[-1][0] != number:
                self._block.append((number, []))
            self._block[-1][1].append(piece)

    def end_block(self) -> None:
        joined = [(number, "".join(pieces)) for number, pieces in self._block]
        shown = [
            (number, text.rstrip() if self._preformatted else " ".join(text.split()))
            for number, text in joined
            if text.replace("|", "").strip()
        ]
        if shown:
            if self._level is not None:
                self.headings.append((len(self.lines), self._level, " ".join(text for _, text in shown)))
            self.lines += [*shown, (shown[-1][0], "")]
        self._block, self._level = [], None
