"""Finding the sections of plain text, Markdown, HTML and PDF."""

import logging
import re
from html.parser import HTMLParser
from itertools import pairwise
from typing import BinaryIO, NamedTuple

from ...pipeline.errors import VectrError
from .chunking import Section

_MAX_TITLE_CHARS = 100
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?:[\w-]+:.*\n)(?:.*\n){0,200}?---[ \t]*$", re.MULTILINE)
_QUOTED_LINE = re.compile(r"^ {0,3}>.*", re.MULTILINE)
_TAG = re.compile(r"<(?:(/?[A-Za-z][A-Za-z0-9]*+)([^<>]*+)>)?")
_HIDDEN_TAGS = {"script", "style", "template", "noscript", "svg"}
_LEVELS = {"title": 0} | {f"h{level}": level for level in range(1, 7)}
_BLOCK_TAGS = {
    *_LEVELS,
    *"""address article aside blockquote body caption dd details div dl dt figcaption figure footer form header hr li
    main nav ol option p pre section summary table tr ul""".split(),
}

logging.getLogger("pypdf").setLevel(logging.CRITICAL)


class _DocumentHeading(NamedTuple):
    # The index of its first line, in the list of the document's lines.
    start: int
    level: int
    title: str


class UnreadableError(VectrError):
    """A file cannot be ingested. The message completes "the file was not ingested: …"."""


def plain_sections(text: str) -> list[Section]:
    """The whole text as one section."""
    return [Section(text, lines=range(1, text.count("\n") + 2))]


def markdown_sections(text: str) -> list[Section]:
    """A section for each heading of a Markdown text."""
    from markdown_it import MarkdownIt

    # Its closing dashes would make a heading of the front matter.
    body = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text)
    # A quotation holds no heading of the document's, and the parser reads each one to the next blank line.
    body = _QUOTED_LINE.sub("***", body)
    tokens = MarkdownIt("commonmark").disable(["inline", "blockquote"]).parse(body)
    headings = [
        _DocumentHeading(opening.map[0], _LEVELS[opening.tag], title.content)
        for opening, title in pairwise(tokens)
        if opening.type == "heading_open" and opening.map and not opening.level
    ]
    return _split_at_headings(list(enumerate(text.split("\n"), 1)), headings)


def html_sections(markup: str) -> list[Section]:
    """A section for each heading of a page, with only the text that a browser would show."""
    page = _HtmlText()
    try:
        page.feed(markup)
        page.rawdata = _TAG.sub(_plain_tag, page.rawdata)
        page.close()
    except AssertionError as error:  # How html.parser gives up.
        raise UnreadableError(f"its HTML does not parse ({str(error)[:80]})") from None
    page.end_block()
    return _split_at_headings(page.lines, page.headings)


def _plain_tag(match: re.Match[str]) -> str:
    """A tag without its attributes, or a stray `<` as text.

    html.parser stops at a tag or comment that never ends. Asked to finish, it would scan the rest again at every `<`.
    """
    if not match[1]:
        return "&lt;"
    line_breaks = "\n" * match[2].count("\n")
    return f"<{match[1]}{line_breaks}{'/' if match[2].endswith('/') else ''}>"


def pdf_sections(file: BinaryIO) -> list[Section]:
    """A section for each page of a PDF."""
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


def _split_at_headings(lines: list[tuple[int, str]], headings: list[_DocumentHeading]) -> list[Section]:
    """Make sections of numbered lines.

    A section's heading names those above it too. A heading with nothing under it opens the next section.
    """
    sections = []
    # The titles that the present lines stand under, by level.
    titles: dict[int, str] = {}
    section_start = 0
    last_heading_start = 0
    end_of_document = _DocumentHeading(len(lines), 0, "")
    for heading in [*headings, end_of_document]:
        lines_with_text = sum(1 for _, text in lines[last_heading_start : heading.start] if text.strip(" \t=-"))
        title_lines = 1 if titles else 0
        if heading.start > section_start and (lines_with_text > title_lines or heading.start == len(lines)):
            numbers, texts = zip(*lines[section_start : heading.start], strict=True)
            path = " > ".join(dict.fromkeys(title for title in titles.values() if title))
            sections.append(Section("\n".join(texts), path, numbers))
            section_start = heading.start
        titles = {level: title for level, title in titles.items() if level < heading.level}
        titles[heading.level] = " ".join(heading.title.split())[:_MAX_TITLE_CHARS]
        last_heading_start = heading.start
    return sections


class _HtmlText(HTMLParser):
    """Collects what a browser would show, as lines with their numbers. Beautiful Soup keeps no numbers for text."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[tuple[int, str]] = []
        self.headings: list[_DocumentHeading] = []
        # The lines of the block that is open, each as its number and its pieces of text.
        self._block: list[tuple[int, list[str]]] = []
        self._heading_level: int | None = None
        self._hidden_depth = 0
        self._preformatted_depth = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _HIDDEN_TAGS:
            self._hidden_depth += 1
        if self._hidden_depth:
            return
        if tag in _BLOCK_TAGS:
            self.end_block()
            self._heading_level = _LEVELS.get(tag)
            if tag == "pre":
                self._preformatted_depth += 1
        elif tag == "br":
            self._block.append((self.getpos()[0], []))
        elif tag in ("td", "th"):
            self.handle_data(" | ")

    def handle_endtag(self, tag: str) -> None:
        if tag in _HIDDEN_TAGS:
            self._hidden_depth = max(0, self._hidden_depth - 1)
        elif tag in _BLOCK_TAGS and not self._hidden_depth:
            self.end_block()
            if tag == "pre":
                self._preformatted_depth = max(0, self._preformatted_depth - 1)

    def handle_data(self, data: str) -> None:
        if self._hidden_depth:
            return
        for number, piece in enumerate(data.split("\n"), self.getpos()[0]):
            if not self._block or self._block[-1][0] != number:
                self._block.append((number, []))
            self._block[-1][1].append(piece)

    def end_block(self) -> None:
        """Add the open block's lines, and a blank one after them."""
        shown = []
        for number, pieces in self._block:
            text = "".join(pieces)
            if text.replace("|", "").strip():
                shown.append((number, text.rstrip() if self._preformatted_depth else " ".join(text.split())))
        if shown:
            if self._heading_level is not None:
                title = " ".join(text for _, text in shown)
                self.headings.append(_DocumentHeading(len(self.lines), self._heading_level, title))
            last_number = shown[-1][0]
            self.lines += [*shown, (last_number, "")]
        self._block = []
        self._heading_level = None
