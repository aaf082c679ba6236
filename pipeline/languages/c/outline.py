"""The outline of a C file: what the grammar must see to find its definitions, which is a third of its tokens.

Bodies and initializers nearly never define anything, and a `#define` needs no grammar. The calls in a body are told
by their parentheses. What its names refer to is worked out later, from the whole file.
"""

import re
from bisect import bisect_left

from ..language import Outline
from ..rewriting import names_before_parentheses, spaces
from .conditionals import DIRECTIVE_REST, flatten_conditionals
from .macros import blank_macros
from .preprocessor import begin_rewrite

_MACRO = re.compile(rb"#(?<!\S#)[ \t]*+define[ \t]++([\w$\x80-\xff]++)" + DIRECTIVE_REST)
# As after the type in `u32 (*hash)(int)`.
_POINTER_DECLARATOR = re.compile(rb"\s*+\(\s*+\*\s*+\w++\s*+\)\s*+[(\[]")
_NOT_CALLED = frozenset(
    b"""if else for while do switch case return goto sizeof typeof __typeof __typeof__ offsetof alignof _Alignof
    __alignof__ _Generic asm __asm __asm__ volatile __volatile __volatile__ __attribute__ const void char short int
    long float double signed unsigned bool""".split()
)
_POINTER_IN_PARENTHESES = re.compile(rb"\(\s*+\*")
_EXTERN_DECLARATION = re.compile(rb"extern\b(?<!\wextern)[^;]*+")
_INCLUDE = re.compile(rb"#[ \t]*+include\b")
_TYPEDEF = re.compile(rb"typedef\b")
_TYPE_HEADS = [
    # Each begins with a literal, which `re` finds far sooner than one of several.
    re.compile(key + rb"\b[\w\s:]{0,200}+(?:\(\([^;{}]{0,200}+)?\{")
    for key in (b"struct", b"union", b"enum", b"class")
]


def outline(source: bytes) -> Outline:
    texts: list[tuple[int, int]] = []
    rewrite = begin_rewrite(source, texts)
    macros = [(*macro.span(), *macro.span(1)) for macro in _MACRO.finditer(rewrite.code)]
    for start, end, *_ in macros:
        if source.find(b"/*", start, end) >= 0:  # A comment may go on past the macro's end.
            end = max(end, texts[bisect_left(texts, (end,)) - 1][1])
        rewrite.blank(start, end)
    flatten_conditionals(rewrite, keep_whole=True)
    blocks, calls = blank_macros(rewrite, is_c=True)
    code = bytes(rewrite.code)
    for start, end in blocks:
        body = code[start:end]
        if not (_may_define(body) or _INCLUDE.search(source, start, end)):
            calls += _calls_in(body, start)
            rewrite.text[start:end] = spaces(source[start:end])
    return Outline(bytes(rewrite.text), texts, calls, macros)


def _may_define(body: bytes) -> bool:
    # A brace that starts a line ends a function, so there a macro has hidden one.
    if b"\n}" in body or _TYPEDEF.search(body):
        return True
    return b"{" in body and any(each.search(body) for each in _TYPE_HEADS)


def _calls_in(body: bytes, offset: int) -> list[tuple[int, int]]:
    if b"extern" in body:
        body = _EXTERN_DECLARATION.sub(lambda declaration: spaces(declaration[0]), body)
    names = names_before_parentheses(body, offset, _NOT_CALLED, across_lines=True)
    if _POINTER_IN_PARENTHESES.search(body):
        return [name for name in names if not _POINTER_DECLARATOR.match(body, name[1] - offset)]
    return names
