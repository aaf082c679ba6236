"""Rewrites the `#if`s that cut through a construct, so that a grammar can read all of their arms in a row.

A grammar knows `#if` only around whole statements and declarations. Any other loses its directives here. One arm keeps
its braces, and the rest are balanced, with braces that are written where the directives were:

    #if A
    int f(int a) {                 int f(int a) {
    #else                          }
    int g(long a) {                int g(long a) {
    #endif
"""

import re
from dataclasses import dataclass
from itertools import pairwise

from ..rewriting import Rewrite, spaces

# Up to the first line break that no backslash precedes.
DIRECTIVE_REST = rb"[^\n\\]*+(?:\\\r?\n?[^\n\\]*+)*+"
_DIRECTIVE = re.compile(rb"#(?<!\S#)[ \t]*+(\w*+)(" + DIRECTIVE_REST + rb")")
_NEXT_TOKEN = re.compile(rb"\s*+(else\b|catch\b|\S?)")
_BRACE = re.compile(rb"[{}]")
# What ends an arm's unfinished text, by the token that follows the `#endif`.
_ENDINGS = {b"{": b"{}", b";": b";", b")": b",", b",": b",", b"}": b","}
_TYPE_HEAD = re.compile(rb"\b(?:class|struct|union|enum)\b")
_LIST_PART = re.compile(rb"\s*+(,|:(?!:))[^;]*+\Z")
_STATEMENT_ENDS = (b"", b";", b"{", b"}")
# Real code nests far less, and each level reads its arms again.
_MAX_DEPTH = 20


@dataclass
class _Conditional:
    """One `#if`, with the directives that start and end its arms."""

    # The last byte of code before it.
    follows: bytes
    directives: list[re.Match[bytes]]


def flatten_conditionals(rewrite: Rewrite, *, keep_whole: bool) -> None:
    """Rewrite every `#if`, or with `keep_whole` those that cut a construct.

    Afterwards `rewrite.code` holds no directive of any kind.
    """
    directives = list(_DIRECTIVE.finditer(bytes(rewrite.code)))
    for directive in directives:
        if directive[1] == b"define":
            _tidy_macro(rewrite, directive)
        rewrite.code[directive.start() : directive.end()] = spaces(directive[0])
    still_open: list[_Conditional] = []
    last_byte = b""
    position = 0
    for directive in directives:
        last_byte = bytes(rewrite.code[position : directive.start()].rstrip()[-1:]) or last_byte
        position = directive.end()
        keyword = directive[1]
        if keyword in (b"if", b"ifdef", b"ifndef"):
            still_open.append(_Conditional(last_byte, [directive]))
        elif still_open and keyword in (b"else", b"elif", b"elifdef", b"elifndef", b"endif"):
            still_open[-1].directives.append(directive)
            if keyword == b"endif":
                conditional = still_open.pop()
                if len(still_open) < _MAX_DEPTH:
                    _flatten(rewrite, conditional, keep_whole)


def _tidy_macro(rewrite: Rewrite, directive: re.Match[bytes]) -> None:
    """The grammar ends a macro at a comment, and takes the next line for the value of one that ends in a space."""
    code = directive[0].rstrip()
    end = directive.start() + len(code)
    if b"/*" in rewrite.text[directive.start() : end]:
        rewrite.write(directive.start(), code)
    trailing = rewrite.text[end : directive.end()].rstrip(b"\r")
    if trailing.isspace() and b"\n" not in trailing and directive[2].strip().decode(errors="replace").isidentifier():
        rewrite.write(end, b"_" * len(trailing))


def _flatten(rewrite: Rewrite, conditional: _Conditional, keep_whole: bool) -> None:
    directives = conditional.directives
    spans = [(first.end(), second.start()) for first, second in pairwise(directives)]
    arms = [bytes(rewrite.code[start:end]).rstrip() for start, end in spans]
    if not any(arms) and keep_whole:
        return
    opened = [arm.count(b"{") - arm.count(b"}") for arm in arms]
    following = _NEXT_TOKEN.match(rewrite.code, directives[-1].end(), directives[-1].end() + 2_000)
    next_token = bytes(following[1]) if following else b""
    is_whole = conditional.follows in _STATEMENT_ENDS and all(map(_is_whole, arms))
    if keep_whole and is_whole and next_token not in (b"else", b"catch"):
        return

    for directive in directives:
        rewrite.blank(*directive.span())
    live = [number for number in range(len(arms)) if directives[number][2].strip() != b"0"]
    kept = max(live, key=lambda number: (abs(opened[number]), bool(arms[number]), number), default=None)
    for number, (start, _) in enumerate(spans):
        if number != kept:
            ending = _balance(rewrite, start, arms[number], next_token)
            room = directives[number + 1][0].partition(b"\n")[0].rstrip(b"\r")
            rewrite.write(directives[number + 1].start(), ending[: len(room)])


def _is_whole(arm: bytes) -> bool:
    """Whether an arm holds whole statements and declarations only."""
    if arm[-1:] not in _STATEMENT_ENDS or arm.lstrip().startswith((b"else", b"case ")):
        return False
    return arm.count(b"{") == arm.count(b"}") and arm.find(b"{") <= arm.find(b"}")


def _balance(rewrite: Rewrite, start: int, arm: bytes, next_token: bytes) -> bytes:
    """Blank what an arm closes without opening it, and return the text that finishes what it begins."""
    surplus = arm.count(b"}") - arm.count(b"{")
    # A part of a list of initializers or bases. Only one arm may begin that list.
    if not surplus and next_token in (b"{", b",") and (part := _LIST_PART.match(arm)):
        if part[1] == b":":
            rewrite.blank(start, start + len(arm))
        return b""
    depth = 0
    for brace in _BRACE.finditer(arm) if surplus > 0 else ():
        depth += 1 if brace[0] == b"{" else -1
        if depth < 0 < surplus:
            rewrite.blank(start + brace.start(), start + brace.end())
            depth = 0
            surplus -= 1
    closers = b"}" * -surplus
    tail_at = max(map(arm.rfind, (b";", b"{", b"}"))) + 1
    tail = arm[tail_at:].strip()
    if not tail:
        return closers
    if tail.count(b"(") == tail.count(b")"):
        if tail.endswith((b",", b":", b"else", b"&&", b"||", b"]")) and next_token != b";":
            return closers
        if next_token == b"{" and b"(" not in tail and _TYPE_HEAD.search(tail):
            return b"{};" + closers
        if next_token in _ENDINGS and not closers:
            return _ENDINGS[next_token]
    rewrite.blank(start + tail_at, start + len(arm))
    return closers
