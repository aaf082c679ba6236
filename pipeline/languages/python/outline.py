"""The outline of a Python file: its text without the bodies of functions that surely define nothing.

Such a body becomes one pair of brackets, and its calls are told by their parentheses. Any that is in doubt stays.
"""

import keyword
import re
from itertools import accumulate

from ..language import Outline
from ..rewriting import names_before_parentheses, spaces

_LITERAL = re.compile(
    rb"(#[^\n]*+"
    rb'|"(?:""(?:[^"\\]++|\\(?s:.)|"(?!""))*+(?:""")?|(?:[^"\\\n]++|\\(?s:.))*+"?)'
    rb"|'(?:''(?:[^'\\]++|\\(?s:.)|'(?!''))*+(?:''')?|(?:[^'\\\n]++|\\(?s:.))*+'?))"
)
_FUNCTION = re.compile(
    rb"\n([ \t]*+)(?:async )?def \w++\((?:[^()]++|\([^()]*+\))*+\)[^:\n]*+:[ \t]*+"
    rb"(?P<body>(?:\n(?:\1[ \t][^\n]*+|[ \t]*+(?=\n)))*+)"
)
# Each begins with a literal, which `re` finds far sooner than one of several.
_NEEDS_THE_GRAMMAR = [
    re.compile(rb"def\s"),
    re.compile(rb"class\s"),
    re.compile(rb"import\b"),
    re.compile(rb"lambda\b"),
    re.compile(rb"case\b(?<=\scase)"),
    re.compile(rb"self\s*+\.\s*+[\w\x80-\xff]++\s*+(?::[ \t]*+\S|(?:,[^=\n]{0,500}+)?=(?!=))"),
    # A formatted string holds code.
    re.compile(rb'"(?:(?<=[fFtT]")|(?<=[fFtT][rR]"))'),
]
_KEYWORDS = frozenset(map(str.encode, keyword.kwlist))
_BRACKETS = ((b"(", b")"), (b"[", b"]"), (b"{", b"}"))


def outline(source: bytes) -> Outline:
    pieces = _LITERAL.split(source)
    if len(pieces) > 1 and _is_left_open(pieces[-2]):  # It would hide the rest of the file, which the grammar finds.
        return Outline(source, texts=[], calls=[], values=[])
    offsets = list(accumulate(map(len, pieces)))
    # A comment becomes spaces, and a string one line with no word in it.
    pieces[1::2] = [b" " * len(each) if each.startswith(b"#") else b'"'.ljust(len(each), b"'") for each in pieces[1::2]]
    code = b"".join(pieces).replace(b"\\\n", b"  ")
    text = bytearray(source)
    calls = []
    for function in _FUNCTION.finditer(code):
        body = function["body"].lstrip()
        start = function.end() - len(body)
        body = body.rstrip()
        end = start + len(body)
        if len(body) > 1 and _is_whole(body) and not any(pattern.search(body) for pattern in _NEEDS_THE_GRAMMAR):
            calls += names_before_parentheses(body, start, _KEYWORDS)
            text[start:end] = b"(%b)" % spaces(source[start + 1 : end - 1])
    return Outline(bytes(text), list(zip(offsets[::2], offsets[1::2], strict=False)), calls, values=[])


def _is_left_open(literal: bytes) -> bool:
    quotes = literal[:3]
    return quotes in (b'"""', b"'''") and not literal[3:].endswith(quotes)


def _is_whole(body: bytes) -> bool:
    """Whether a body ends where its indentation does. Within brackets, a line may have any."""
    return all(body.count(opener) == body.count(closer) for opener, closer in _BRACKETS)
