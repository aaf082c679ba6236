"""Cutting text into chunks that end where sentences do."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...pipeline.errors import VectrError
from . import settings

_SENTENCE_END = re.compile(r"""[.!?…؟।]["'”’»)\]*_]{0,4}(?=\s)|[。！？][」』”）]{0,2}""")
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


class Sizes(NamedTuple):
    size: int
    overlap: int


class Section(NamedTuple):
    """A stretch of a document that no chunk reaches out of."""

    text: str
    heading: str = ""
    # For each line of the text, its number in the source. A page has none.
    lines: Sequence[int] = ()
    page: int | None = None


class Chunk(NamedTuple):
    text: str
    heading: str
    # As `lines 3-9` or `page 2`.
    position: str


def chosen_sizes(size: int | None = None, overlap: int | None = None) -> Sizes:
    size = size or settings.chunk_size() or settings.zvec_chunk_size() or 512
    asked = [each for each in (overlap, settings.chunk_overlap(), settings.zvec_chunk_overlap()) if each is not None]
    if asked and asked[0] >= size:
        raise VectrError(f"The chunk overlap ({asked[0]}) must be smaller than the chunk size ({size}).")
    # With more, a text could give as many chunks as it has words.
    return Sizes(size, min(asked[0] if asked else 64, size // 2))


def chunks_of(sections: list[Section], sizes: Sizes) -> list[Chunk]:
    chunks = []
    for section in sections:
        breaks = [match.start() for match in re.finditer("\n", section.text)]
        for start, end in spans_of(section.text, sizes):
            position = f"page {section.page}"
            if section.lines:
                first, last = (section.lines[bisect_left(breaks, offset)] for offset in (start, end))
                position = f"line {first}" if first == last else f"lines {first}-{last}"
            chunks.append(Chunk(section.text[start:end], section.heading, position))
    return chunks


def spans_of(text: str, sizes: Sizes) -> Iterator[tuple[int, int]]:
    """Each is within the size. Only a sentence longer than that is cut, at a line or a word if it has any."""
    text = text.rstrip()
    paragraphs = _ends(_PARAGRAPH_END, text)
    stops = [end for end in _ends(_SENTENCE_END, text) if not _NO_END.search(text, max(0, end - 8), end)]
    sentences = sorted({*stops, *paragraphs, *_ends(_BEFORE_AN_ITEM, text), len(text)})
    start = end = 0
    while found := _VISIBLE.search(text, end):
        fresh = found.start()
        earliest = max(start + 1, fresh - sizes.overlap)
        sentence_end = sentences[bisect_right(sentences, fresh)]
        if sentence_end - fresh <= sizes.size:  # The overlap gives way, so that the sentence stays whole.
            earliest = max(earliest, sentence_end - sizes.size)
        start = _overlap_start(text, sentences, earliest, end) or fresh
        limit = start + sizes.size
        end = (
            (len(text) <= limit and len(text))
            # After an edit, chunks fall back into step at a paragraph's end, and keep their vectors from there.
            or _last(paragraphs, max(fresh, start + sizes.size // 2), limit)
            or _last(sentences, fresh, limit)
            or _last(_ends(_LINE_END, text, fresh, limit + 1), fresh, limit)
            or _last(_ends(_WORD_END, text, fresh, limit + 1), fresh, limit)
            or limit
        )
        yield start, end


def _overlap_start(text: str, sentences: list[int], earliest: int, end: int) -> int | None:
    """Whole sentences if any fit, or else whole words."""
    if earliest >= end:
        return None
    boundary = sentences[bisect_left(sentences, earliest - 1)]
    found = _VISIBLE.search(text, max(boundary, earliest), end) or _WORD_START.search(text, earliest, end)
    return found.start() if found else None


def _ends(pattern: re.Pattern[str], text: str, start: int = 0, stop: int | None = None) -> list[int]:
    return [match.end() for match in pattern.finditer(text, start, len(text) if stop is None else stop)]


def _last(ends: list[int], after: int, limit: int) -> int | None:
    place = bisect_right(ends, limit)
    return ends[place - 1] if place and ends[place - 1] > after else None
