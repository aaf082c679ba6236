"""What grep looks for: how to find it in a file's text, and what it implies about the file's vocabulary."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from tantivy import Occur, Query

from .. import patterns
from ..errors import VectrError
from ..index import WordPiece, with_pieces, word_pieces

# Unicode's word characters, as ripgrep has them. RE2's own `\w` and `\b` know only ASCII.
_NOT_OF_A_WORD = (
    r"[^\pL\pM\p{Nd}\p{Nl}\p{Pc}\x{200c}\x{200d}\x{24b6}-\x{24e9}\x{1f130}-\x{1f149}\x{1f150}-\x{1f169}"
    r"\x{1f170}-\x{1f189}]"
)
# RE2's syntax that Python lacks, or reads otherwise. Any other escape is matched too, so that it is passed over whole.
_RE2_SYNTAX = re.compile(r"(\\[pPx]\{\^?\w{1,40}\}|\\[pP]\w|\[:\^?[a-z]{1,6}:\])|(\\z)|(\{,)|\\.", re.DOTALL)
_QUOTE_OR_ESCAPE = re.compile(r"\\Q(?:[^\\]|\\(?!E))*+|\\.", re.DOTALL)
_MOST_PIECES = 8
_MOST_ALTERNATIVES = 50
_MOST_SPANS = 100


class BadPatternError(VectrError):
    """A pattern is not one that RE2 can run."""


@dataclass(frozen=True)
class GrepPattern:
    """A text as written, which may span lines, or a regular expression, which matches within one."""

    text: str
    is_regex: bool = False
    whole_word: bool = False
    ignore_case: bool = False

    @cached_property
    def _literal(self) -> str:
        return self.text.replace("\r\n", "\n").strip("\n")

    @property
    def further_lines(self) -> int:
        """How many lines a match runs over after its first."""
        return 0 if self.is_regex else self._literal.count("\n")

    # Matching.

    def check(self) -> None:
        """Raise BadPatternError unless it can be searched for."""
        self._compiled  # noqa: B018

    @cached_property
    def _compiled(self) -> Any:
        """RE2's matcher. None for a plain text, which is found more quickly without one."""
        if not (self.is_regex or self.whole_word or self.ignore_case):
            return None
        # Alone first, so that its own fault is the one reported, and `a)(b` does not pass.
        unbounded = self._unbounded
        if not self.whole_word:
            return unbounded
        return self._compile(rf"(?:^|{_NOT_OF_A_WORD})(?:{_close_quote(self._source)})(?:$|{_NOT_OF_A_WORD})")

    @cached_property
    def _unbounded(self) -> Any:
        """RE2's matcher for the pattern alone, whatever stands beside it."""
        if self.is_regex and _needs_a_newline(_parse(self.text) or []):
            raise BadPatternError("a regex matches within one line, so this one's newline could never match")
        return self._compile(self._source)

    @property
    def _source(self) -> str:
        return _with_line_anchors(self.text) if self.is_regex else patterns.re2_escape(self._literal)

    def _compile(self, source: str) -> Any:
        try:
            return patterns.compile_re2(source, ignore_case=self.ignore_case, within_lines=not self.further_lines)
        except patterns.PatternError as error:
            raise BadPatternError(
                f"RE2 refuses this pattern: {error!s:.200}. It has no lookaround and no backreferences, "
                "and a bracket that is meant as text needs a backslash"
            ) from None

    def matches(self, text: bytes) -> Iterator[tuple[int, int]]:
        """The offsets of the first match that begins on each line of UTF-8 text."""
        if self._compiled is None:
            return _literal_matches(text, self._literal.encode(errors="replace"))
        return self._re2_matches(text)

    def _re2_matches(self, text: bytes) -> Iterator[tuple[int, int]]:
        search = self._compiled.search
        # No line begins after the last newline.
        end_of_text = len(text) - text.endswith(b"\n")
        position = 0
        while position < len(text) and (match := search(text, position, end_of_text)):
            start, end = match.span()
            if self.further_lines:  # The character beside a whole word may be a newline.
                start += text.startswith(b"\n", start)
                end -= text.endswith(b"\n", 0, end)
            yield start, end
            position = text.find(b"\n", start) + 1 or len(text)

    def spans(self, lines: str) -> list[tuple[int, int]]:
        """Where each match starts and ends in some matching lines, in characters. They are for marking it."""
        text = lines.encode(errors="replace")
        spans = []
        for match in islice(self._unbounded.finditer(text), _MOST_SPANS):
            start, end = (len(text[:offset].decode(errors="ignore")) for offset in match.span())
            neighbours = lines[start - 1 : start] + lines[end : end + 1]
            if start < end and not (self.whole_word and re.search(r"\w", neighbours)):
                spans.append((start, end))
        return spans

    # Narrowing.

    def file_query(self) -> Query | None:
        """A query for every file that may hold a match. None if any file may."""
        if not self.is_regex:
            return with_pieces(_best(word_pieces(self._literal, self.whole_word, self.whole_word)))
        elements = _parse(self.text)
        return None if elements is None else _required(elements, self.whole_word, self.whole_word)


def _with_line_anchors(source: str) -> str:
    r"""To grep each line is a text of its own, so `\A` and `\z` are its ends."""
    anchors = {r"\A": "^", r"\z": "$"}
    return _QUOTE_OR_ESCAPE.sub(lambda found: anchors.get(found[0], found[0]), source)


def _close_quote(source: str) -> str:
    r"""End a `\Q` that runs to the pattern's end, so that what is added after it is not quoted."""
    return rf"{source}\E" if source.rfind(r"\Q") > source.rfind(r"\E") else source


def _literal_matches(text: bytes, literal: bytes) -> Iterator[tuple[int, int]]:
    previous = None
    start = text.find(literal)
    while start >= 0:
        yield start, start + len(literal)
        step = len(literal) if previous is None else start - previous
        previous = start
        # Where two occurrences overlap the text repeats itself, so the next needs only its last part compared.
        if step < len(literal) and text.startswith(literal[-step:], start + len(literal)):
            start += step
        else:
            start = text.find(literal, text.find(b"\n", start) + 1 or len(text))


# What a regular expression requires of a file. RE2 does not show its syntax tree, so Python's parser reads it.


def _parse(source: str) -> list[tuple[str, Any]] | None:
    """The elements of a pattern that matches at least what RE2's does. None if Python cannot read it."""

    def in_python(found: re.Match[str]) -> str:
        some_character, end_of_text, brace = found.groups()
        if some_character:
            return r"\S"
        if end_of_text:
            return "$"
        return r"\{," if brace else found[0]

    try:
        return _flattened(patterns.parse_regex(_RE2_SYNTAX.sub(in_python, source)))
    except (patterns.PatternError, RecursionError):
        return None


def _flattened(tree: Any) -> list[tuple[str, Any]]:
    """A sequence's elements by the names of their kinds, with its groups opened."""
    elements = []
    for kind, value in tree:
        if kind.name == "SUBPATTERN":
            elements += _flattened(value[-1])
        elif kind.name == "BRANCH":
            elements.append(("BRANCH", list(map(_flattened, value[1]))))
        elif kind.name in ("MAX_REPEAT", "MIN_REPEAT"):
            least, _, body = value
            elements.append(("REPEAT", _flattened(body)) if least else ("OPTIONAL", None))
        else:
            elements.append((kind.name, value))
    return elements


def _needs_a_newline(elements: list[tuple[str, Any]]) -> bool:
    return any(
        (kind == "LITERAL" and value == ord("\n")) or (kind == "REPEAT" and _needs_a_newline(value))
        for kind, value in elements
    )


def _required(elements: list[tuple[str, Any]], starts_word: bool, ends_word: bool) -> Query | None:
    """A query for the files in which a sequence may match. The flags say that a word's edge lies at its ends."""
    pieces: list[WordPiece] = []
    queries: list[Query | None] = []
    text = ""
    after_edge = starts_word
    for position, (kind, value) in enumerate(elements):
        if kind == "LITERAL":
            text += chr(value)
            continue
        is_edge = _is_word_edge(kind, value)
        if kind == "BRANCH" and len(value) <= _MOST_ALTERNATIVES:
            # Python's parser takes a common start out of the alternatives, and it narrows more when put back.
            start = [("LITERAL", ord(each)) for each in text]
            following = elements[position + 1 : position + 2]
            before_edge = _is_word_edge(*following[0]) if following else ends_word
            queries.append(_any([_required(start + each, after_edge, before_edge) for each in value]))
        else:
            pieces += word_pieces(text, after_edge, is_edge)
            if kind == "REPEAT":
                queries.append(_required(value, starts_word=False, ends_word=False))
        text = ""
        after_edge = is_edge
    pieces += word_pieces(text, after_edge, ends_word)
    required = [query for query in (with_pieces(_best(pieces)), *queries) if query is not None]
    return Query.boolean_query([(Occur.Must, query) for query in required[:_MOST_PIECES]]) if required else None


def _is_word_edge(kind: str, value: Any) -> bool:
    r"""Whether a word next to the element must end there, as it must beside `\b`, `^` and `\s+`."""
    if kind == "REPEAT":
        return len(value) == 1 and _is_word_edge(*value[0])
    if kind == "IN":
        return [getattr(member, "name", "") for _, member in value] == ["CATEGORY_SPACE"]
    return kind == "AT" and value.name != "AT_NON_BOUNDARY"


def _any(queries: list[Query | None]) -> Query | None:
    possible = [query for query in queries if query is not None]
    return Query.boolean_query([(Occur.Should, query) for query in possible]) if len(possible) == len(queries) else None


def _best(pieces: list[WordPiece]) -> list[WordPiece]:
    """The pieces that are worth looking up. One that may lie anywhere in a subword costs a pass over them all."""
    by_length = sorted(set(pieces), key=lambda piece: (-len(piece.text), piece))
    cheap = [piece for piece in by_length if piece.starts_word or "_" in piece.text][:_MOST_PIECES]
    dear = [piece for piece in by_length if not (piece.starts_word or "_" in piece.text)][:1]
    if dear and len(dear[0].text) > sum(len(piece.text) for piece in cheap):
        return cheap + dear
    return cheap
