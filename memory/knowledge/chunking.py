"""Cutting text into chunks that end where sentences do."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...pipeline.errors import VectrError
from .settings import KnowledgeSettings

_DEFAULT_SIZE = 512
_DEFAULT_OVERLAP = 64

_SENTENCE_END = re.compile(r"""[.!?…؟।]["'”’»)\]*_]{0,4}(?=\s)|[。！？][」』”）]{0,2}""")
# A full stop that ends no sentence: after an abbreviation, an initial or a list item's number.
_NO_END = re.compile(
    r"(?:\b(?:mrs?|ms|dr|prof|st|jr|sr|vs|cf|fig|approx|e\.g|i\.e|z\.b)|(?<![^\s.(])(?-i:[A-Z])|^[ \t]*\d+)\.\Z",
    re.IGNORECASE | re.MULTILINE,
)
_PARAGRAPH_END = re.compile(r"\S(?=[^\S\n]*\n[^\S\n]*\n)")
# A list's item and a table's row need no full stop. Any other line may be wrapped in mid-sentence.
_BEFORE_AN_ITEM = re.compile(r"\S(?=[^\S\n]*\n[^\S\n]*(?:[-*+•] |\d{1,3}[.)] |\||```))")
_LINE_END = re.compile(r"\S(?=[^\S\n]*\n)")
_WORD_END = re.compile(r"\S(?=\s)")
_WORD_START = re.compile(r"(?<!\S)\S")
_VISIBLE = re.compile(r"\S")


class Section(NamedTuple):
    """A stretch of a document that no chunk reaches out of."""

    text: str
    heading: str = ""
    # For each line of the text, its number in the source. A page has none.
    lines: Sequence[int] = ()
    page: int | None = None


class DocumentChunk(NamedTuple):
    """A piece of a document, as it is stored and searched."""

    text: str
    heading: str
    # As `lines 3-9` or `page 2`.
    position: str


class ChunkSizes(NamedTuple):
    """The most characters in a chunk, and the most that it repeats from the chunk before."""

    size: int
    overlap: int

    @classmethod
    def configured(cls, size: int | None = None, overlap: int | None = None) -> "ChunkSizes":
        """The sizes given, or else those that the environment sets, or else the defaults."""
        size = size or KnowledgeSettings.chunk_size() or _DEFAULT_SIZE
        configured_overlap = KnowledgeSettings.chunk_overlap()
        if overlap is None:
            overlap = configured_overlap
        if overlap is None:
            overlap = _DEFAULT_OVERLAP
        elif overlap >= size:
            raise VectrError(f"The chunk overlap ({overlap}) must be smaller than the chunk size ({size}).")
        return cls.capped(size, overlap)

    @classmethod
    def capped(cls, size: int, overlap: int) -> "ChunkSizes":
        """With an overlap of at most half the size. With more, a text could give as many chunks as it has words."""
        return cls(size, min(overlap, size // 2))

    def split(self, text: str) -> list[str]:
        """The texts of a plain text's chunks."""
        return [text[start:end] for start, end in spans_of(text, self)]


def chunk_sections(sections: list[Section], sizes: ChunkSizes) -> list[DocumentChunk]:
    """Cut a document into chunks that know their heading and their position."""
    chunks = []
    for section in sections:
        line_breaks = [match.start() for match in re.finditer("\n", section.text)]
        for start, end in spans_of(section.text, sizes):
            if section.lines:
                first = section.lines[bisect_left(line_breaks, start)]
                last = section.lines[bisect_left(line_breaks, end)]
                position = f"line {first}" if first == last else f"lines {first}-{last}"
            else:
                position = f"page {section.page}"
            chunks.append(DocumentChunk(section.text[start:end], section.heading, position))
    return chunks


def spans_of(text: str, sizes: ChunkSizes) -> Iterator[tuple[int, int]]:
    """The start and end offset of each chunk.

    Only a sentence that is longer than a chunk is cut, and then at a line or a word if it has any.
    """
    text = text.rstrip()
    paragraph_ends = _ends(_PARAGRAPH_END, text)
    full_stops = [end for end in _ends(_SENTENCE_END, text) if not _NO_END.search(text, max(0, end - 8), end)]
    sentence_ends = sorted({*full_stops, *paragraph_ends, *_ends(_BEFORE_AN_ITEM, text), len(text)})
    start = end = 0
    while visible := _VISIBLE.search(text, end):
        # The first character that no chunk has yet. What the next chunk has before it is its overlap.
        first_new = visible.start()
        earliest_start = max(start + 1, first_new - sizes.overlap)
        sentence_end = sentence_ends[bisect_right(sentence_ends, first_new)]
        if sentence_end - first_new <= sizes.size:  # The overlap gives way, so that the sentence stays whole.
            earliest_start = max(earliest_start, sentence_end - sizes.size)
        start = _overlap_start(text, sentence_ends, earliest_start, end) or first_new

        limit = start + sizes.size
        if len(text) <= limit:
            end = len(text)
        else:
            end = (
                # After an edit, chunks fall back into step at a paragraph's end, and keep their vectors from there.
                _last_between(paragraph_ends, max(first_new, start + sizes.size // 2), limit)
                or _last_between(sentence_ends, first_new, limit)
                or _last_between(_ends(_LINE_END, text, first_new, limit + 1), first_new, limit)
                or _last_between(_ends(_WORD_END, text, first_new, limit + 1), first_new, limit)
                or limit
            )
        yield start, end


def _overlap_start(text: str, sentence_ends: list[int], earliest: int, end: int) -> int | None:
    """Where the overlap with a chunk that stops at `end` starts: at a sentence, or else at a word. None for none."""
    if earliest >= end:
        return None
    boundary = sentence_ends[bisect_left(sentence_ends, earliest - 1)]
    found = _VISIBLE.search(text, max(boundary, earliest), end) or _WORD_START.search(text, earliest, end)
    return found.start() if found else None


def _ends(pattern: re.Pattern[str], text: str, start: int = 0, stop: int | None = None) -> list[int]:
    """The offset at which each match ends."""
    return [match.end() for match in pattern.finditer(text, start, len(text) if stop is None else stop)]


def _last_between(offsets: list[int], after: int, limit: int) -> int | None:
    """The last of the sorted offsets that is above `after` and at most `limit`."""
    index = bisect_right(offsets, limit) - 1
    return offsets[index] if index >= 0 and offsets[index] > after else None
