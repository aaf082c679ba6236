"""Running tree-sitter and a language's queries, within a time limit."""

import time
from functools import cache, cached_property
from pathlib import Path
from typing import Any, cast

from tree_sitter import Node, Parser, Query, QueryCursor, Range
from tree_sitter_language_pack import get_language

from .languages import Language

PARSE_SECONDS = 5
_READ_BYTES = 65536
# Watching the clock slows a query, and a small tree cannot keep one long.
_MOST_UNTIMED_NODES = 20_000

Captures = dict[str, list[Node]]


class TooSlowError(Exception):
    pass


class Grammar:
    def __init__(self, language: Language) -> None:
        self.language = language
        self._grammar = get_language(cast(Any, language.grammar or language.name))
        self._parser = Parser(self._grammar)
        # The patterns that have been seen to do nothing but mark one node, with that mark.
        self.plain_patterns: dict[int, str] = {}
        self._query = self._compile(language.queries.split())

    def _compile(self, names: list[str]) -> Query:
        folder = Path(__file__).with_name("queries")
        return Query(self._grammar, "".join((folder / f"{name}.scm").read_text("utf-8") for name in names))

    @cached_property
    def _routes_query(self) -> Query:
        return self._compile([f"{self.language.routes}.routes"])

    def parse(self, source: bytes, only: Range | None = None) -> Node:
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
        """Each match with the number of its pattern."""
        return _matches(self._query, root)

    def route_matches(self, root: Node) -> list[Captures]:
        return [captures for _, captures in _matches(self._routes_query, root)]


def _matches(query: Query, root: Node) -> list[tuple[int, Captures]]:
    """A query takes quadratic time on some deep trees, such as a chain of thousands of calls."""
    if root.descendant_count <= _MOST_UNTIMED_NODES:
        return QueryCursor(query).matches(root)
    deadline = time.thread_time() + PARSE_SECONDS
    found = QueryCursor(query).matches(root, progress_callback=lambda *_: time.thread_time() > deadline)
    if time.thread_time() > deadline:
        raise TooSlowError
    return found


@cache
def grammar_of(language: Language) -> Grammar:
    return Grammar(language)


def text_of(node: Node, source: bytes) -> str:
    start, end = node.byte_range
    return source[start:end].decode(errors="replace")
