"""Hides from the grammars of C and C++ what only the preprocessor could explain."""

import re

from ..rewriting import Rewrite, without_literals
from .conditionals import flatten_conditionals
from .macros import blank_macros

_LITERALS = re.compile(
    rb"""/(?:/(?:[^\n\\]|\\\r?\n?)*+|\*(?s:.*?)(?:\*/|\Z))"""
    rb"""|"(?<=R")(?P<tag>\w{0,16})\((?s:.*?)(?:\)(?P=tag)"|\Z)"""
    rb"""|"(?:[^"\\\n]|\\\r?\n|\\.)*+"?|'(?:[^'\\\n]|\\.[0-9a-fA-F]{0,8})'"""
)


def parsed_text(source: bytes) -> bytes:
    """The source, with its `#if`s and the macros of its declarations rewritten."""
    rewrite = Rewrite(source, without_literals(source, _LITERALS))
    flatten_conditionals(rewrite, keep_whole=True)
    blank_macros(rewrite)
    return bytes(rewrite.text)
