"""Runs tree-sitter and a language's queries, within a time limit."""

import re
import time
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Any, cast

from tree_sitter import Node, Parser, Query, QueryCursor, Range
from tree_sitter_language_pack import get_language

from ..languages import Language, Match, Span, read_query
from .facts import DATA_KINDS
from .reading import Reading, SpanNode, reading_of

PARSE_SECONDS = 5
# A query's predicate reads a node's text through the same callback, and pays for each piece whole.
_READ_BYTES = 4096
# Watching the clock slows a query, and a small tree cannot keep one long.
_MAX_UNTIMED_NODES = 20_000
_PARAGRAPH_END = re.compile(rb"\n\r?\n(?=[^\s})\]])")

# The nodes of one match, by the name of their capture.
Captures = dict[str, list[Node]]


class TooSlowError(Exception):
    """Parsing a file, or querying its tree, took more than PARSE_SECONDS."""


class Grammar:
    """One language's parser, with its compiled queries."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self._grammar = get_language(cast(Any, language.grammar or language.name))
        self._parser = Parser(self._grammar)
        self._query = Query(self._grammar, read_query(*language.queries))
        self._route_queries: dict[str, Query] = {}
        # The patterns that have been seen to do nothing but mark one node, with that mark.
        self.plain_patterns: dict[int, str] = {}
        # For the patterns that set one, the template of the name that they define.
        self.spellings = {
            pattern: spelling
            for pattern in range(self._query.pattern_count)
            if (spelling := self._query.pattern_settings(pattern).get("spelling"))
        }

    def parse(self, source: bytes, only: Range | None = None) -> Node:
        """The root of the syntax tree for the whole source, or for one range of it."""
        deadline = time.monotonic() + PARSE_SECONDS
        self._parser.included_ranges = [only] if only else []
        step = min(_READ_BYTES, only.end_byte - only.start_byte + 8) if only else _READ_BYTES
        try:
            # Only a parse that reads through a callback can be cancelled.
            tree = self._parser.parse(
                lambda offset, _: source[offset : offset + step],
                progress_callback=lambda *_: time.monotonic() > deadline,
            )
        except ValueError:
            self._parser.reset()  # Or the next parse would resume this file.
            raise TooSlowError from None
        return tree.root_node

    def matches(self, root: Node) -> list[tuple[int, Captures]]:
        """The matches of the language's main query, each with the number of its pattern."""
        return _run_query(self._query, root)

    def reference_matches(self, root: Node) -> list[tuple[int, Captures]]:
        """The matches of the language's reference query, each with the number of its pattern."""
        return _run_query(self._reference_query, root)

    @cached_property
    def _reference_query(self) -> Query:
        return Query(self._grammar, read_query(*self.language.reference_queries))

    def route_matches(self, query_file: str, root: Node) -> list[Captures]:
        """The matches of one of the language's routes queries."""
        if query_file not in self._route_queries:
            self._route_queries[query_file] = Query(self._grammar, read_query(query_file))
        return [captures for _, captures in _run_query(self._route_queries[query_file], root)]


class _Reader(Grammar):
    """The Grammar of a language with `read_matches`, which may change its query's matches, or do without a query."""

    def __init__(self, language: Language) -> None:
        if language.queries:
            super().__init__(language)
        self.language = language
        self.plain_patterns = {}
        self.spellings = {}
        self._patterns: dict[str, int] = {}

    def parse(self, source: bytes, only: Range | None = None) -> Node:
        assert self.language.read_matches is not None
        matches = list(self.language.read_matches(source, self._query_text))
        return cast(Node, reading_of(matches, source, self._patterns))

    def matches(self, root: Node) -> list[tuple[int, Captures]]:
        return cast(Any, cast(Reading, root).matches)

    def _query_text(self, text: bytes) -> list[Match]:
        root = Grammar.parse(self, text)
        matches = self._spans([root])
        if root.has_error:  # It may have swallowed the rest of the file.
            pieces = self._spans(Grammar.parse(self, text, piece) for piece in _pieces(root, text))
            found, found_in_pieces = _functions_and_types(matches), _functions_and_types(pieces)
            if len(found_in_pieces) >= len(found) and found_in_pieces != found:
                return pieces
        return matches

    def _spans(self, roots: Iterable[Node]) -> list[Match]:
        found = sorted((match for root in roots for match in Grammar.matches(self, root)), key=lambda match: match[0])
        return [dict(_span_of(name, nodes[0]) for name, nodes in captures.items()) for _, captures in found if captures]


def _pieces(root: Node, text: bytes) -> Iterator[Range]:
    """The text up to the first top-level node with an error, and then each of the paragraphs."""
    damaged_at = next((each.start_byte for each in root.children if each.has_error and not root.is_error), 0)
    start = row = 0
    for end in [*(found.end() for found in _PARAGRAPH_END.finditer(text, max(0, damaged_at - 3))), len(text)]:
        end_row = row + text.count(b"\n", start, end)
        yield Range((row, 0), (end_row, end - text.rfind(b"\n", 0, end) - 1), start, end)
        start, row = end, end_row


def _functions_and_types(matches: list[Match]) -> set[Span]:
    return {match["name"] for match in matches if "name" in match and DATA_KINDS.isdisjoint(match)}


def _span_of(capture: str, node: Node) -> tuple[str, Span]:
    if capture != "declarator":
        return capture, Span(*node.byte_range)
    # A span has no children, so the name is dug out here.
    while node.type.endswith("declarator") and node.named_child_count:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    return "name", Span(*node.byte_range)


@cache
def grammar_of(language: Language) -> Grammar:
    """The language's Grammar, compiled once for each process."""
    return _Reader(language) if language.read_matches else Grammar(language)


def text_of(node: Node, source: bytes) -> str:
    if isinstance(node, SpanNode) and node.stated_text:
        return node.stated_text
    start, end = node.byte_range
    return source[start:end].decode(errors="replace")


def _run_query(query: Query, root: Node) -> list[tuple[int, Captures]]:
    if root.descendant_count <= _MAX_UNTIMED_NODES:
        return QueryCursor(query).matches(root)
    # A query takes quadratic time on some deep trees, such as a chain of thousands of calls.
    deadline = time.thread_time() + PARSE_SECONDS
    found = QueryCursor(query).matches(root, progress_callback=lambda *_: time.thread_time() > deadline)
    if time.thread_time() > deadline:
        raise TooSlowError
    return found
