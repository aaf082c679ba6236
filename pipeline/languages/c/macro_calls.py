"""Rewrites the calls of macros at a C file's top level, which its grammar takes for types.

Every offset is kept:

    module_exit(stop)                    module_exit=stop;
    SYSCALL(close, int, fd) { … }        SYSCALL close( int  fd) { … }
    TEST(suite, closes) { … }            TEST(       closes) { … }
"""

import re

from ..language import SymbolText
from ..rewriting import Rewrite

# One that begins with an underscore is an attribute of what follows.
_CALL_ON_ITS_LINE = re.compile(rb"([A-Za-z]\w*+)[ \t]*+(\((?:[^()]++|\([^()]*+\))*+\))[ \t\r]*+\n\s*+")
# A type and a name, or the call of another macro: what follows does not need the call before it as its type.
_STANDS_ALONE = re.compile(rb'\w++[\s*]++\w|[A-Z][A-Z0-9_]++\s*+\(\s*+(?:"|(?!void\b)\w++\s*+[,)])')
_LIKE_A_TYPE = re.compile(rb"\(\s*+(?:\w++[\s*]++(?=\w))*+(\w++)[\s*]*+\)")

_NAME_FIRST = re.compile(rb"\(\s*+([A-Za-z_]\w*+)\s*+[,)]")
# As in `TEST(suite, name)`. A second word in capitals is rather an option.
_NAME_SECOND = re.compile(rb"\(\s*+\w++\s*+,\s*+((?![A-Z0-9_]++\b)[A-Za-z_]\w*+)\s*+\)")
_TYPE_AND_NAME = re.compile(rb"[\w\s*]++(,)\s*+[A-Za-z_]\w*+\s*+[,)]")
_PARAMETERS = re.compile(rb"(?:\s*+[A-Za-z_][\w\s*]*+[,)])++")
_LEADING_ARGUMENTS = re.compile(rb"[\w\s*]*+\(\s*+(\w++)\s*+(?:,\s*+(\w++)\s*+)?(?:,|\)(?!\s*+\())")


def end_statements(rewrite: Rewrite, code: bytes, start: int, end: int, called: list[tuple[int, int]]) -> int:
    """End the calls with no semicolon that stand before a declaration, and return where that begins.

    The span of each name that the grammar will no longer see as called is added to `called`.
    """
    pending = []
    position = start
    while call := _CALL_ON_ITS_LINE.match(code, position, end):
        pending.append(call)
        position = call.end()
        if position == len(code) or _STANDS_ALONE.match(code, position, end):
            called += [each.span(1) for each in pending if _end_statement(rewrite, code, *each.span(2))]
            pending.clear()
            start = position
    return start


def _end_statement(rewrite: Rewrite, code: bytes, start: int, end: int) -> bool:
    """Make an assignment of a call whose argument could be a type, since a semicolon has no room after it."""
    argument = _LIKE_A_TYPE.fullmatch(code, start, end)
    if argument:
        rewrite.blank(start, argument.start(1))
        rewrite.blank(argument.end(1), end)
        rewrite.write(start, b"=")
        rewrite.write(end - 1, b";")
    return argument is not None


def first_argument(arguments: bytes) -> bytes:
    """The first of a call's arguments if it is one word, which no function's parameter is. Otherwise it is empty."""
    first = _NAME_FIRST.match(arguments)
    return first[1] if first and first[1] != b"void" else b""


def name_by_argument(rewrite: Rewrite, arguments: bytes, offset: int) -> None:
    """Make a declarator of the bracketed arguments of a macro that heads a function. They have a `first_argument`."""
    if second := _NAME_SECOND.fullmatch(arguments):
        rewrite.blank(offset + 1, offset + second.start(1))
        return
    comma = arguments.find(b",")
    if comma < 0:
        return
    rewrite.write(offset, b" ")
    rewrite.write(offset + comma, b"(")
    # The rest are parameters, or their types and names by turns, or something that the grammar need not see.
    pairs = []
    position = comma + 1
    while pair := _TYPE_AND_NAME.match(arguments, position):
        pairs.append(pair)
        position = pair.end()
    if position == len(arguments):
        for pair in pairs:
            rewrite.write(offset + pair.start(1), b" ")
    elif not _PARAMETERS.fullmatch(arguments, comma + 1):
        rewrite.blank(offset + comma + 1, offset + len(arguments) - 1)


def is_named_by_macro(symbol: SymbolText) -> bool:
    arguments = None if symbol.is_data else _LEADING_ARGUMENTS.match(symbol.head)
    return arguments is not None and symbol.name.encode() in arguments.groups()
