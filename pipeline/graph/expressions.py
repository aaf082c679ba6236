"""Reading the code beside a marked name: its receiver, its declared type, or its first value.

The parse stores only offsets, since indexing must stay quick. What stands around one is read here, and
anything but a plain chain of names and calls counts as unknown.
"""

import re
from functools import cache
from typing import NamedTuple

from ..parsing import Language
from .source import WORD_BYTES, Source

LITERAL = '""'
UNKNOWN = "?"
_LONGEST_CHAIN = 8
_LONGEST_ARGUMENTS = 4_000
_MOST_WRAPPERS = 8
# What may begin a variable's name, besides a letter.
_SIGILS = {"php": b"$", "javascript": b"$", "ruby": b"$@"}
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
    name: str
    is_called: bool = False


Chain = list[Step]


@cache
def _separators(language: Language) -> list[bytes]:
    return sorted((each.encode() for each in language.separators.split()), key=len, reverse=True)


def chain_ending_with(source: Source, start: int, end: int) -> Chain:
    """`a.b().c`, for the name `c`. An unreadable receiver is the step UNKNOWN, and a string is LITERAL."""
    code = source.code
    chain = [Step(source.text(start, end))]
    while len(chain) < _LONGEST_CHAIN:
        position = _before_space(code, start)
        separator = next((each for each in _separators(source.language) if code.endswith(each, 0, position)), None)
        if separator is None or code.endswith(b"..", 0, position) or source.is_text(position - 1):
            return chain
        end = _before_space(code, position - len(separator))
        if separator in (b"\\", b"::") and not (
            end and end == position - len(separator) and code[end - 1] not in b"(,=["
        ):
            return chain  # It names the global namespace.
        is_called = code[end - 1 : end] == b")"
        if is_called:
            end = _opening_bracket(source, end - 1)
        start = end
        while start > 0 and code[start - 1] in WORD_BYTES:
            start -= 1
        if start == end or source.is_text(start):
            return [Step(LITERAL if not is_called and code[end - 1 : end] in b"\"'`" else UNKNOWN), *chain]
        if start and code[start - 1] in _SIGILS.get(source.language.kin, b""):
            start -= 1
        chain.insert(0, Step(source.text(start, end), is_called))
    return [Step(UNKNOWN), *chain]


def name_ending_at(source: Source, end: int) -> int:
    start = end
    while start > 0 and source.code[start - 1] in WORD_BYTES:
        start -= 1
    return start


def _before_space(code: bytes, position: int) -> int:
    while position > 0 and code[position - 1] in b" \t\n":
        position -= 1
    return position


def _opening_bracket(source: Source, closing: int) -> int:
    depth = 0
    for match in _BRACKETS.finditer(source.code[max(0, closing - _LONGEST_ARGUMENTS) : closing + 1][::-1]):
        if not source.is_text(closing - match.start()):
            depth += 1 if match[0] == b")" else -1
            if depth == 0:
                return closing - match.start()
    return 0


def _after_closing_bracket(source: Source, opening: int) -> int:
    depth = 0
    for match in _BRACKETS.finditer(source.code, opening, opening + _LONGEST_ARGUMENTS):
        if not source.is_text(match.start()):
            depth += 1 if match[0] == b"(" else -1
            if depth == 0:
                return match.end()
    return len(source.code)


def chain_from(source: Source, position: int) -> Chain:
    """The expression that begins there, if it is a chain and nothing more."""
    code = source.code
    if code.startswith(b"new ", position):
        position += 4
    if code[position : position + 1] in b"\"'`0123456789" or code[position : position + 2] in (b"[]", b"{}"):
        return [Step(LITERAL)] if source.language.name != "go" else [Step(UNKNOWN)]
    chain: Chain = []
    while name := _NAME.match(code, position):
        position = name.end()
        if generic := _TYPE_ARGUMENTS.match(code, position):
            position = generic.end()
        is_called = code.startswith(b"(", position)
        if is_called:
            position = _after_closing_bracket(source, position)
        elif source.language.name in ("go", "rust", "zig") and code.startswith((b"{", b" {"), position):
            return [*chain, Step(name[0].decode(errors="replace"), True)]
        text = name[0].decode(errors="replace")
        chain.append(Step(text, is_called or (text == "new" and source.language.name == "ruby")))
        separator = next((each for each in _separators(source.language) if code.startswith(each, position)), None)
        if separator is None:
            return chain if _VALUE_END.match(code, position) else [Step(UNKNOWN)]
        position += len(separator)
    return [Step(UNKNOWN)]


def value_start(source: Source, name_end: int) -> int | None:
    """Where the value begins that is assigned to the name that ends there."""
    assignment = _VALUE_START.match(source.code, name_end)
    return assignment and assignment.end()


def annotation_after(source: Source, name_end: int) -> str | None:
    colon = _ANNOTATION.match(source.code, name_end)
    if colon is None:
        return None
    depth = 0
    for token in _TYPE_TOKENS.finditer(source.code, colon.end(), colon.end() + 300):
        if token[0] in b"[<(":
            depth += 1
        elif depth == 0:
            return source.text(colon.end(), token.start())
        elif token[0] in b"]>)":
            depth -= 1
    return ""


def type_chain(text: str) -> Chain | None:
    """The one class that a type names, through pointers and optionals. None for a union, an array and the like."""
    text = _OPTIONAL.sub("", _TYPE_NOISE.sub("", text))
    for _ in range(_MOST_WRAPPERS):
        if not (wrapped := _WRAPPER.fullmatch(text)):
            break
        text = wrapped[2]
    plain = _PLAIN_TYPE.fullmatch(text) if "|" not in text.partition("[")[0] + text.rpartition("]")[2] else None
    return [Step(name) for name in re.split(r"[.:\\]+", plain[1]) if name] if plain else None
