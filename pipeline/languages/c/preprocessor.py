"""Hides from the grammars of C and C++ what only the preprocessor could explain."""

import re

from ..rewriting import Rewrite, without_literals
from .conditionals import DIRECTIVE_REST, flatten_conditionals
from .macros import blank_macros

_LITERALS = re.compile(
    rb"/(?:/" + DIRECTIVE_REST + rb"|\*[^*]*+(?:\*(?!/)[^*]*+)*+(?:\*/)?)"
    rb"""|"(?<=R")(?P<tag>\w{0,16})\((?s:.*?)(?:\)(?P=tag)"|\Z)"""
    rb"""|"(?:[^"\\\n]++|\\\r?\n|\\.)*+"?|'(?:[^'\\\n]|\\.[0-9a-fA-F]{0,8})'"""
)
_CONTINUATION = re.compile(rb"\\\r?\n")


def parsed_text(source: bytes, *, is_c: bool) -> bytes:
    """The source, with its `#if`s and the macros of its declarations rewritten."""
    rewrite = begin_rewrite(source)
    flatten_conditionals(rewrite, keep_whole=True)
    blank_macros(rewrite, is_c=is_c)
    return bytes(rewrite.text)


def begin_rewrite(source: bytes, literals: list[tuple[int, int]] | None = None) -> Rewrite:
    """Tell the code from its comments and strings, whose starts and ends are added to `literals`."""
    rewrite = Rewrite(source, without_literals(source, _LITERALS, literals))
    for continuation in _CONTINUATION.finditer(source):  # One may be in a comment.
        rewrite.code[continuation.start()] = ord("\\")
    return rewrite
