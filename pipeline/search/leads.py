"""The places that a query points at directly: the frames of its trace, and the templates of its error messages."""

import heapq
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate, islice, pairwise
from operator import itemgetter
from typing import NamedTuple

from ..index import FieldQuery, IndexedFile, TermStatistics, TextCache, View
from ..languages import Role, language_named
from ..parsing import terms_of
from .frames import Frame, FrameMatch, find_frames
from .query import SearchQuery
from .scope import SearchScope
from .templates import TemplateMatch, best_template, without_prefix

_MOST_PHRASES = 40
_LEAST_TERMS = 3
_MOST_CHUNKS_SCORED = 100_000
_DEPTH = 160
# How many chunks are read for a message's template: the best by its phrases, and the best by its words.
_READ_BY_PHRASES = 16
_READ_BY_WORDS = 8
# For plain words, which most questions are, only those are read that have nearly the best phrases.
_PLAIN_SENTENCE = re.compile(r"(?:(?:[A-Z]?[a-z]++|[A-Z]++)(?:[-,.?!' ]++|\Z))++")
_LEAST_SHARE_OF_THE_BEST = 0.4


class Template(NamedTuple):
    """The code that could have made a message."""

    chunk_id: int
    file: IndexedFile
    line: int
    match: TemplateMatch


class Leads(NamedTuple):
    """Both lists are best first."""

    # Each with the id of the chunk that holds its line.
    frames: list[tuple[Frame, int]]
    templates: list[Template]

    def placed_frames(self) -> list[tuple[Frame, int]]:
        """Those frames of which more is known than their file."""
        return [each for each in self.frames if each[0].match is not FrameMatch.FILE_ONLY]

    def lines(self) -> dict[int, int]:
        """The line that each of their chunks is wanted for."""
        by_template = {each.chunk_id: each.line for each in reversed(self.templates)}
        return by_template | {chunk_id: frame.line for frame, chunk_id in reversed(self.placed_frames())}


def find_leads(view: View, texts: TextCache, query: SearchQuery, scope: SearchScope) -> Leads:
    frames = find_frames(view, query.frames)
    templates = _find_templates(view, texts, query.messages, scope)
    if frames and frames[0].match is FrameMatch.MOVED:
        # Its line number is out of date, but the message says where in the function the error was raised.
        first, last = frames[0].span
        lines = [each.line for each in templates if each.file.id == frames[0].file.id and first <= each.line <= last]
        frames[0] = replace(frames[0], line=lines[0]) if lines else frames[0]
    return Leads(_frames_in_scope(view, frames, scope), templates)


def _frames_in_scope(view: View, frames: list[Frame], scope: SearchScope) -> list[tuple[Frame, int]]:
    """The frames that a search may answer with, each with the id of its chunk."""
    placed = []
    for frame in frames:
        file = frame.file
        if scope.language in (None, file.language) and (scope.files is None or file.id in scope.files):
            chunks = view.catalog.files.chunks_of(file.id)
            holding = (chunk_id for chunk_id, chunk in chunks if chunk.first <= frame.line <= chunk.last)
            placed += [(frame, chunk_id) for chunk_id in islice(holding, 1)]
    return placed


def _find_templates(view: View, texts: TextCache, messages: Iterable[str], scope: SearchScope) -> list[Template]:
    """The templates of each message in turn, from the one that explains the most of it."""
    templates = []
    for message in messages:
        found = []
        for chunk_id, (file, chunk) in view.catalog.files.chunks(likely_chunks(view, message, scope)).items():
            if may_make_messages(view, file):
                # A part of a long function may begin or end within a string, so the whole of it is read.
                is_function = chunk.kind == "function"
                first = min(chunk.first, chunk.symbol_first) if is_function else chunk.first
                last = max(chunk.last, chunk.symbol_last) if is_function else chunk.last
                own_lines = range(chunk.first - first, chunk.last - first + 1)
                if match := best_template(texts.text(file.id, first, last), message, own_lines):
                    found.append(Template(chunk_id, file, first + match.line, match))
        found.sort(key=lambda each: (-each.match.fixed_chars, not each.match.is_whole, each.file.path, each.line))
        templates += found
    return templates


def likely_chunks(view: View, message: str, scope: SearchScope) -> set[int]:
    """The chunks of source that share the most with the message. Its values are rare words, so phrases say more."""
    words = terms_of(without_prefix(message)).split()
    phrases = [f"{first} {second}" for first, second in pairwise(words)]

    def best_by(terms: list[str], count: int) -> dict[int, float]:
        query = FieldQuery(
            view.chunk_shards, "chunks", "text", dict.fromkeys(_affordable(view, terms[:_MOST_PHRASES]), 1)
        )
        scores = query.top(_DEPTH, scope.as_source_filter(view))
        return dict(heapq.nlargest(count, scores.items(), key=itemgetter(1)))

    by_phrases = best_by(phrases, _READ_BY_PHRASES)
    if by_phrases and _PLAIN_SENTENCE.fullmatch(message):
        # It has no identifier, path or number whose phrases could outscore those of its template.
        least = _LEAST_SHARE_OF_THE_BEST * max(by_phrases.values())
        return {chunk for chunk, score in by_phrases.items() if score >= least}
    return {*by_phrases, *best_by(words, _READ_BY_WORDS)}


def _affordable(view: View, terms: list[str]) -> list[str]:
    """The terms or phrases, less the commonest in a very large index. Those cost the most and say the least."""
    frequency = TermStatistics(view.chunk_shards, "text").frequency
    costs = {term: min(map(frequency, term.split())) for term in terms}
    rarest_first = sorted((term for term in costs if costs[term]), key=costs.__getitem__)
    totals = accumulate(map(costs.__getitem__, rarest_first))
    return rarest_first[: max(_LEAST_TERMS, sum(total <= _MOST_CHUNKS_SCORED for total in totals))]


def may_make_messages(view: View, file: IndexedFile) -> bool:
    language = language_named(file.language)
    return view.roles.of(file.path) is Role.SOURCE and not (language and language.headings)
