"""The outline of a C file: what the grammar must see to find its definitions, which is a third of its tokens.

Bodies and initializers nearly never define anything, and a `#define` needs no grammar. The calls in a body are told
by their parentheses. What its names refer to is worked out later, from the whole file.
"""

import re
from bisect import bisect_left

from ..language import Outline
from ..rewriting import spaces
from .conditionals import DIRECTIVE_REST, flatten_conditionals
from .macros import blank_macros
from .preprocessor import begin_rewrite

_MACRO = re.compile(rb"#(?<!\S#)[ \t]*+define[ \t]++([\w$\x80-\xff]++)" + DIRECTIVE_REST)
_CALL = re.compile(rb"\b([A-Za-z_][\w$]*+)\s*+\((?!\s*+\*\s*+\w++\s*+\)\s*+[(\[])")
_NOT_CALLED = frozenset(
    b"""if else for while do switch case return goto sizeof typeof __typeof __typeof__ offsetof alignof _Alignof
    __alignof__ _Generic asm __asm __asm__ volatile __volatile __volatile__ __attribute__ const void char short int
    long float double signed unsigned bool""".split()
)
_TYPE_DEFINITION = re.compile(rb"(?:struct|union|enum|class)\b[\w\s]{0,200}+\{|typedef\b")


def outline(source: bytes) -> Outline:
    texts: list[tuple[int, int]] = []
    rewrite = begin_rewrite(source, texts)
    macros = [(*macro.span(), *macro.span(1)) for macro in _MACRO.finditer(rewrite.code)]
    for start, end, *_ in macros:
        if source.find(b"/*", start, end) >= 0:  # A comment may go on past the macro's end.
            end = max(end, texts[bisect_left(texts, (end,)) - 1][1])
        rewrite.blank(start, end)
    flatten_conditionals(rewrite, keep_whole=True)
    blocks = blank_macros(rewrite)
    code = bytes(rewrite.code)
    calls = []
    for start, end in blocks:
        # A brace that starts a line ends a function, so there a macro has hidden one.
        if code.find(b"\n}", start, end) < 0 and not _TYPE_DEFINITION.search(code, start, end):
            calls += [call.span(1) for call in _CALL.finditer(code, start, end) if call[1] not in _NOT_CALLED]
            rewrite.text[start:end] = spaces(source[start:end])
    return Outline(bytes(rewrite.text), texts, calls, macros)
