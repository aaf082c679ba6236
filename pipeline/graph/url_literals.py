"""Reads the URL that a string holds, or that code puts together around it, and the method that it is requested with.

It reads text and no syntax tree, since requests are also made from templates, and from languages with no grammar.
"""

import re
from typing import NamedTuple

from .route_paths import HOLE

# No more than this is read on either side of a word.
_WINDOW_BYTES = 400
_MAX_OPERANDS = 12
_MAX_QUOTES_TRIED = 4
_QUOTES = "\"'`"

_FIELD = (
    r"\{\{[^{}\n]{0,100}\}\}|[$#]?\{[^{}\n]{0,100}\}|<[%?][^<>\n]{0,100}>|\\\([^()\n]{0,100}\)"
    r"|\$[A-Za-z_]\w{0,60}+(?:->\w{1,60}+)?|%(?:\(\w{1,60}\))?[sdv]|(?<=/)@[\w.]{1,60}+"
)
_COMPUTED = re.compile(_FIELD)
_LITERAL = re.compile(rf"""[fr$@]{{0,2}}(["'`])((?:{_FIELD}|[^\s"'`])*+)\1""")
_EXPRESSION = re.compile(
    r"[$@]?\w(?:\w|\??\.(?=\w)|->|::|\((?:[^()\n]|\([^()\n]{0,80}\)){0,80}\)|\[[^\[\]\n]{0,80}\])*+"
)
_JOIN = re.compile(r"\s{0,40}(?:\+|~|\.\.|\.(?=[\s$\"']))\s{0,40}")
# The same two, for text that is read backwards.
_EXPRESSION_BACKWARDS = re.compile(r"(?:[\w$@]|\.(?=[\w)\]])|>-|::|\)[^()\n]{0,80}\(|\][^\[\]\n]{0,80}\[)++")
_JOIN_BACKWARDS = re.compile(r"\s{0,40}(?:\+|~|\.\.|\.)\s{0,40}")

_VERB = "get|post|put|patch|delete|head|options"
# These are matched against the few bytes before a URL.
_BEFORE_BYTES = 100
_VERB_CALL = re.compile(
    rf"(?i)(?<![a-z])({_VERB})(?:_?json|async|(?:from|as)jsonasync|stringasync|for[a-z]{{6,8}}|mapping)?"
    r"(?:<[^()\n]{0,60}>)?(?:\(\s{0,40}| |=)(?:(?:url|uri|path) ?[=:] ?|\)\.uri\(|&?format!\(|fmt\.Sprintf\()?\Z"
)
_VERB_ARGUMENT = re.compile(rf"""(?i)(?:["':]|method[.:]{{0,2}})({_VERB})["']?,\s{{0,40}}(?:fmt\.Sprintf\()?\Z""")
_FETCH = re.compile(r"(?i)(?:fetch|axios)(?:<[^()\n]{0,60}>)?\(\s{0,40}\Z")
_URL_OPTION = re.compile(r"\b(?:url|uri)\s?:\s{0,40}\Z")
_ATTRIBUTE = re.compile(r"(?i)\b(action|href|src)=\{?\Z")
_METHOD_OPTION = re.compile(rf"""(?i)\b(?:method|type)["']?\s?[:=]\s?\{{?["'`]?({_VERB})\b""")
_COMMENT_STARTS = ("//", "# ", "* ", "/*", "<!--", "-- ")


class UrlLiteral(NamedTuple):
    """A URL as code writes it."""

    # The offset of its first piece.
    at: int
    # Each computed part is a HOLE.
    url: str
    # The expression for the computed part that it starts with, if any.
    base: str
    method: str | None
    # Whether the code around it shows that it is requested.
    is_requested: bool


def url_around(code: bytes, offset: int) -> UrlLiteral | None:
    """The URL whose string holds this offset. None if the offset is in no such string."""
    window_start = max(0, offset - _WINDOW_BYTES)
    # In this encoding a byte is a character, so offsets stay as they are.
    text = code[window_start : offset + _WINDOW_BYTES].decode("latin-1")
    literal = _literal_around(text, offset - window_start)
    if literal is None:
        return None
    start, before = _operands_before(text, literal.start())
    end, after = _operands_after(text, literal.end())
    line = text[text.rfind("\n", 0, start) + 1 : start].strip()
    is_key = not line and text.startswith(":", end)
    if is_key or f"{line} ".startswith(_COMMENT_STARTS):
        return None
    written = "".join([*before, literal[2], *after])
    base = _COMPUTED.match(written)
    url = _COMPUTED.sub(HOLE, written).encode("latin-1").decode(errors="replace")
    method, is_requested = _method(text, start, end)
    return UrlLiteral(window_start + start, url, base[0].strip("$#{} ") if base else "", method, is_requested)


def _literal_around(text: str, offset: int) -> re.Match[str] | None:
    quotes = [at for at in range(text.rfind("\n", 0, offset) + 1, offset) if text[at] in _QUOTES]
    for at in reversed(quotes[-_MAX_QUOTES_TRIED:]):
        start = len(text[:at].rstrip("fr$@"))
        is_prefix = at - start <= 2 and not text[start - 1 : start].isalnum()
        literal = _LITERAL.match(text, start if is_prefix else at)
        if literal and literal.end() > offset:
            return literal
    return None


def _computed(expression: str) -> str:
    return "${" + (expression if re.fullmatch(r"[\w.$:]{1,100}", expression) else "") + "}"


def _operands_after(text: str, end: int) -> tuple[int, list[str]]:
    """Where a concatenation ends, and its pieces after this offset."""
    pieces = []
    while len(pieces) < _MAX_OPERANDS and (join := _JOIN.match(text, end)):
        if operand := _LITERAL.match(text, join.end()):
            pieces.append(operand[2])
        elif operand := _EXPRESSION.match(text, join.end()):
            pieces.append(_computed(operand[0]))
        else:
            return end, [*pieces, _computed("")]
        end = operand.end()
    return end, pieces


def _operands_before(text: str, start: int) -> tuple[int, list[str]]:
    """Where a concatenation starts, and its pieces before this offset."""
    backwards = text[:start][::-1]
    position = 0
    pieces: list[str] = []
    while len(pieces) < _MAX_OPERANDS and (join := _JOIN_BACKWARDS.match(backwards, position)):
        quote = backwards[join.end() : join.end() + 1]
        if quote and quote in _QUOTES and (opening := backwards.find(quote, join.end() + 1)) > 0:
            pieces.append(backwards[join.end() + 1 : opening][::-1])
            position = opening + 1
        elif operand := _EXPRESSION_BACKWARDS.match(backwards, join.end()):
            pieces.append(_computed(operand[0][::-1]))
            position = operand.end()
        else:
            pieces.append(_computed(""))
            break
    return start - position, pieces[::-1]


def _method(text: str, start: int, end: int) -> tuple[str | None, bool]:
    """The method with which the URL between two offsets is requested, and whether it evidently is."""
    before = text[max(0, start - _BEFORE_BYTES) : start]
    if verb := _VERB_CALL.search(before) or _VERB_ARGUMENT.search(before):
        return verb[1].upper(), True
    if _FETCH.search(before):
        options = _up_to_closing(text[end:], "(", ")")
        is_plain = options.strip(", \n")[:1] in ("", "{") and "..." not in options and "method" not in options
        return _stated_method(options) or ("GET" if is_plain else None), True
    if _URL_OPTION.search(before):
        options = _up_to_closing(text[:start][::-1], "}", "{")[::-1] + _up_to_closing(text[end:], "{", "}")
        return _stated_method(options), True
    if _ATTRIBUTE.search(before):
        tag = text[text.rfind("<", 0, start) + 1 : start] + text[end:].partition(">")[0]
        # A form can only get or post, so frameworks take other methods from a hidden field.
        is_overridden = any(word in text[end:].partition("</form")[0] for word in ("_method", "@method"))
        return None if is_overridden else _stated_method(tag) or "GET", True
    return None, False


def _stated_method(options: str) -> str | None:
    stated = _METHOD_OPTION.search(options)
    return stated[1].upper() if stated else None


def _up_to_closing(text: str, opening: str, closing: str) -> str:
    """The text up to the bracket that closes one which is open at its start."""
    depth = 0
    for at, character in enumerate(text):
        depth += (character == opening) - (character == closing)
        if depth < 0:
            return text[:at]
    return text
