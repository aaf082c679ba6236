"""Reads the code beside a marked name: its receiver, its declared type, or its first value.

The parse stores only offsets, since indexing must stay quick. What stands around one is read here, and
anything but a plain chain of names and calls counts as unknown.
"""

import re
from functools import cache
from typing import NamedTuple

from ..languages import Language
from .marks import WORD_BYTES
from .source import Source

# The names of the steps that stand for a literal, and for what could not be read.
LITERAL = '""'
UNKNOWN = "?"
_MAX_CHAIN_STEPS = 8
_MAX_ARGUMENTS_BYTES = 4_000
_MAX_ANNOTATION_BYTES = 300
_MAX_WRAPPERS = 8
_NAME = re.compile(rb"[$@]?[A-Za-z_\x80-\xff][\w$\x80-\xff]*")
_BRACKETS = re.compile(rb"[()]")
_TYPE_ARGUMENTS = re.compile(rb"<[\w ,.?]*>(?=\()")
_VALUE_START = re.compile(rb"[ \t]*(?:,[\w ,]*)?:?=(?!=)\s*(?:(?:await|try[?!]?|new)\s+|&(?:mut\s+)?|\\)*")
_VALUE_END = re.compile(rb"[?!]?[ \t]*(?:[;)}]|$|#|//|--)(?!\s*\.)", re.MULTILINE)
_ANNOTATION = re.compile(rb"[?!]?[ \t]*:(?![=:])\s*")
_TYPE_TOKENS = re.compile(rb"[\[\]<>(){}=,;\n#]|//")
_TYPE_NOISE = re.compile(r"\b(const|mut|dyn|impl|struct|final|volatile|inout|readonly)\b|'[a-z_]\w*\s|[&*?!\"'\s]|^\\")
_OPTIONAL = re.compile(r"\|(None|null|undefined)\b|\b(None|null|undefined)\|")
_WRAPPER = re.compile(
    r"(?:\w+(?:\.|::))*(Optional(?=\[)|Final|ClassVar|Box|Rc|Arc|unique_ptr|shared_ptr)[\[<](.*)[\]>]"
)
_PLAIN_TYPE = re.compile(r"([\w.:\\]+)(?:[\[<].+[\]>]|\(.*\))?", re.DOTALL)


class Step(NamedTuple):
    """One name of a chain such as `a.b().c`."""

    name: str
    is_called: bool = False


Chain = list[Step]


def chain_of_names(dotted_name: str) -> Chain:
    """The chain for `a.b.c`."""
    return [Step(name or UNKNOWN) for name in dotted_name.split(".")]


def chain_ending_with(source: Source, start: int, end: int) -> Chain:
    """Read backwards from the name between two offsets: `a.b().c`, for the name `c`.

    A receiver that cannot be read is the step UNKNOWN, and a string is LITERAL.
    """
    code = source.code
    chain = [Step(source.text(start, end))]
    while len(chain) < _MAX_CHAIN_STEPS:
        position = _skip_space_backwards(code, start)
        separator = next((each for each in _separators(source.language) if code.endswith(each, 0, position)), None)
        if separator is None or code.endswith(b"..", 0, position) or source.is_text(position - 1):
            return chain
        end = _skip_space_backwards(code, position - len(separator))
        if separator in (b"\\", b"::"):
            follows_a_name = end > 0 and end == position - len(separator) and code[end - 1] not in b"(,=["
            if not follows_a_name:
                return chain  # It names the global namespace.
        is_called = code[end - 1 : end] == b")"
        if is_called:
            end = _opening_bracket(source, end - 1)
        start = name_start(source, end)
        if start == end or source.is_text(start):
            is_string = not is_called and code[end - 1 : end] in b"\"'`"
            return [Step(LITERAL if is_string else UNKNOWN), *chain]
        if start and code[start - 1] in source.language.sigils:
            start -= 1
        chain.insert(0, Step(source.text(start, end), is_called))
    return [Step(UNKNOWN), *chain]


def chain_from(source: Source, position: int) -> Chain:
    """Read forwards the expression that begins at an offset. It is UNKNOWN unless it is a chain and nothing more."""
    code = source.code
    language = source.language
    if code.startswith(b"new ", position):
        position += len(b"new ")
    if code[position : position + 1] in b"\"'`0123456789" or code.startswith((b"[]", b"{}"), position):
        return [Step(LITERAL if language.literals_are_builtin else UNKNOWN)]
    chain: Chain = []
    while match := _NAME.match(code, position):
        name = match[0].decode(errors="replace")
        position = match.end()
        if type_arguments := _TYPE_ARGUMENTS.match(code, position):
            position = type_arguments.end()
        is_called = code.startswith(b"(", position)
        if is_called:
            position = _after_closing_bracket(source, position)
        elif language.has_struct_literals and code.startswith((b"{", b" {"), position):
            return [*chain, Step(name, is_called=True)]
        chain.append(Step(name, is_called or name == language.instantiating_method))
        separator = next((each for each in _separators(language) if code.startswith(each, position)), None)
        if separator is None:
            return chain if _VALUE_END.match(code, position) else [Step(UNKNOWN)]
        position += len(separator)
    return [Step(UNKNOWN)]


def type_chain(text: str) -> Chain | None:
    """The one class that a type names, through pointers and optionals. None for a union, an array and the like."""
    text = _OPTIONAL.sub("", _TYPE_NOISE.sub("", text))
    for _ in range(_MAX_WRAPPERS):
        wrapped = _WRAPPER.fullmatch(text)
        if not wrapped:
            break
        text = wrapped[2]
    is_union = "|" in text.partition("[")[0] or "|" in text.rpartition("]")[2]
    plain = None if is_union else _PLAIN_TYPE.fullmatch(text)
    if not plain:
        return None
    return [Step(name) for name in re.split(r"[.:\\]+", plain[1]) if name]


def name_start(source: Source, end: int) -> int:
    """Where the name begins that ends at this offset."""
    code = source.code
    start = end
    while start > 0 and code[start - 1] in WORD_BYTES:
        start -= 1
    return start


def value_start(source: Source, name_end: int) -> int | None:
    """Where the value begins that is assigned to the name which ends at this offset."""
    assignment = _VALUE_START.match(source.code, name_end)
    return assignment.end() if assignment else None


def annotation_after(source: Source, name_end: int) -> str | None:
    """The type that follows a name and a colon. None if there is no colon, and empty if the type is too long."""
    colon = _ANNOTATION.match(source.code, name_end)
    if colon is None:
        return None
    depth = 0
    for token in _TYPE_TOKENS.finditer(source.code, colon.end(), colon.end() + _MAX_ANNOTATION_BYTES):
        if token[0] in b"[<(":
            depth += 1
        elif depth == 0:
            return source.text(colon.end(), token.start())
        elif token[0] in b"]>)":
            depth -= 1
    return ""


@cache
def _separators(language: Language) -> list[bytes]:
    """The language's separators, longest first."""
    return sorted((each.encode() for each in language.separators), key=len, reverse=True)


def _skip_space_backwards(code: bytes, position: int) -> int:
    while position > 0 and code[position - 1] in b" \t\n":
        position -= 1
    return position


def _opening_bracket(source: Source, closing: int) -> int:
    """The offset of the bracket that matches this closing one, or 0 if it is too far off."""
    backwards = source.code[max(0, closing - _MAX_ARGUMENTS_BYTES) : closing + 1][::-1]
    depth = 0
    for match in _BRACKETS.finditer(backwards):
        at = closing - match.start()
        if not source.is_text(at):
            depth += 1 if match[0] == b")" else -1
            if depth == 0:
                return at
    return 0


def _after_closing_bracket(source: Source, opening: int) -> int:
    """The offset after the bracket that matches this opening one, or the file's end if it is too far off."""
    depth = 0
    for match in _BRACKETS.finditer(source.code, opening, opening + _MAX_ARGUMENTS_BYTES):
        if not source.is_text(match.start()):
            depth += 1 if match[0] == b"(" else -1
            if depth == 0:
                return match.end()
    return len(source.code)
