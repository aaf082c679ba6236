"""Running tree-sitter and a language's queries, within a time limit."""

import time
from functools import cache
from pathlib import Path
from typing import Any, cast

import tree_sitter
from tree_sitter_language_pack import get_language

from .languages import Language

PARSE_SECONDS = 5
_READ_BYTES = 65536

Captures = dict[str, list[tree_sitter.Node]]


class TooSlowError(Exception):
    pass


class Grammar:
    def __init__(self, language: Language) -> None:
        grammar = get_language(cast(Any, language.grammar or language.name))
        folder = Path(__file__).with_name("queries")
        patterns = "".join((folder / f"{name}.scm").read_text("utf-8") for name in language.queries.split())
        self._parser = tree_sitter.Parser(grammar)
        self._query = tree_sitter.Query(grammar, patterns)

    def parse(self, source: bytes) -> tree_sitter.Node:
        deadline = time.monotonic() + PARSE_SECONDS
        try:
            # Only a parse that reads through a callback can be cancelled.
            tree = self._parser.parse(
                lambda offset, _: source[offset : offset + _READ_BYTES],
                progress_callback=lambda *_: time.monotonic() > deadline,
            )
        except ValueError:
            self._parser.reset()  # Or the next parse would resume this file.
            raise TooSlowError from None
        return tree.root_node

    def matches(self, root: tree_sitter.Node) -> list[tuple[int, Captures]]:
        """Each match with the number of its pattern."""
        return tree_sitter.QueryCursor(self._query).matches(root)


@cache
def grammar_of(language: Language) -> Grammar:
    return Grammar(language)
