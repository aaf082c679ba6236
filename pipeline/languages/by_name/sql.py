"""Scans SQL of the common dialects: PostgreSQL, MySQL, SQLite, SQL Server, Oracle, BigQuery and Snowflake.

A query of a table or a view counts as a call of it.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from ..matches import Match, RunQuery, Span
from .scanning import Code, span_of

_COMMENT = rb"(?P<comment>--[^\n]*+|^#[ \t#][^\n]*+|/\*(?!!)(?s:.*?)(?:\*/|\Z))"
_DOLLAR_QUOTE = rb"(?P<body>\b(?:AS|DO)\s{1,80}+)?(?<![\w$])(?P<tag>\$(?:[a-z_]\w{0,60}+)?\$)"
_QUOTED_NAME = rb'"[^"\n]{0,200}+"|`[^`\n]{0,200}+`'
_FLAGS = re.IGNORECASE | re.MULTILINE
_LEXEME = re.compile(
    rb"%b|(?P<text>\bE'(?:[^'\\]|\\(?s:.))*+'?|'[^']*+'?)|%b|%b" % (_COMMENT, _QUOTED_NAME, _DOLLAR_QUOTE), _FLAGS
)
# There, a backslash escapes a quote, and `$$` is a delimiter.
_MYSQL_LEXEME = re.compile(rb"%b|(?P<text>'(?:[^'\\]|\\(?s:.))*+'?)|%b" % (_COMMENT, _QUOTED_NAME), _FLAGS)
_MYSQL = re.compile(rb"^DELIMITER |\bENGINE ?=|\b(?:TABLE|INTO|EXISTS) `", _FLAGS)

_PART = rb'(?:[\w$#@\x80-\xff]{1,200}+|"[^"\n]{1,200}+"|`[^`\n]{1,200}+`|\[[^\]\n]{1,200}+\])'
_NAME = rb"(?P<path>(?:%b\.){0,3}%b)" % (_PART, _PART)
_NAME_PART = re.compile(rb'[^."`\[\]]++')
_MODIFIER = (
    rb"OR|REPLACE|ALTER|TEMP|TEMPORARY|GLOBAL|LOCAL|UNLOGGED|MATERIALIZED|RECURSIVE|UNIQUE|(?:NON)?CLUSTERED|VIRTUAL"
    rb"|EXTERNAL|FOREIGN|TRANSIENT|SECURE|DYNAMIC|CONSTRAINT|(?:NON)?EDITIONABLE|(?:NO)?FORCE|PUBLIC|FULLTEXT|SPATIAL"
    rb"|BITMAP|COLUMNSTORE|SQL|SECURITY|INVOKER"
    rb"|(?:DEFINER|ALGORITHM)(?: ?= ?(?:' {0,60}+(?=@))?+\S{1,80}+)?|\*/|/\*!\d*+"
)
_CREATE = re.compile(
    rb"\b(?:CREATE|ALTER(?=\s++(?:PROC|PROCEDURE)\b))\s++(?:(?:%b)\s++){0,12}?"
    rb"(?P<what>TABLE\s++FUNCTION|TABLE|VIEW|FUNCTION|PROCEDURE|PROC|AGGREGATE|MACRO|(?:EVENT\s++)?TRIGGER|EVENT|INDEX"
    rb"|SEQUENCE|SYNONYM|DOMAIN|(?:TYPE|PACKAGE)(?:\s++BODY)?)"
    rb"\s++(?:CONCURRENTLY\s++)?+(?:IF\s++NOT\s++EXISTS\s++)?+(?!ON\b)%b" % (_MODIFIER, _NAME),
    _FLAGS,
)
_KINDS = {
    **dict.fromkeys([b"table", b"view", b"type"], "struct"),
    **dict.fromkeys([b"index", b"sequence", b"synonym"], "value"),
    b"domain": "type",
    **dict.fromkeys([b"package", b"body"], "module"),
}
_PACKAGE_MEMBER = re.compile(rb"^[ \t]*+(?:(?:MEMBER|STATIC) )?(?:PROCEDURE|FUNCTION)\s++%b" % _NAME, _FLAGS)
_BATCH_END = re.compile(rb"^[ \t]*+(?:GO|/)[ \t\r]*+$|^DELIMITER\b", _FLAGS)
_BLOCK_WORD = re.compile(
    rb"\b(?:(?P<other>END\s++(?:IF|LOOP|WHILE|REPEAT|FOR|TRY|CATCH)|BEGIN\s++(?:TRAN|TRANSACTION|TRY|CATCH))"
    rb"|(?P<close>END(?:\s++CASE)?)|(?P<begin>BEGIN)|CASE)\b",
    _FLAGS,
)
_DECLARATIONS = re.compile(rb"\b(?:IS|AS|DECLARE)\b(?!\s*+(?:'|\(|SELECT\b|RETURN\b))", _FLAGS)
_COLUMNS = re.compile(rb"\s*+(?:AS\s++(?:TABLE\s*+|OBJECT\s*+)?)?\((?!\s*+(?:SELECT|WITH)\b)", _FLAGS)
_NOT_COLUMN = (
    rb"(?!(?:CONSTRAINT|PRIMARY|FOREIGN|UNIQUE|CHECK|EXCLUDE|LIKE|FULLTEXT|SPATIAL|PARTITION)\b"
    rb"|(?:KEY|INDEX)\b\s*+(?:%b\s*+)?\((?!\d))" % _PART
)
_COLUMN = re.compile(rb"\s*+%b(?P<path>%b)" % (_NOT_COLUMN, _PART), _FLAGS)
_NESTED_TYPE = re.compile(rb"\b(?:STRUCT|MAP) ?<", _FLAGS)
_ADDED_COLUMN = re.compile(
    rb"\bALTER\s++TABLE\s++(?:IF\s++EXISTS\s++)?(?:ONLY\s++)?%b"
    rb"|\bADD\s++(?:COLUMN\s++)?+(?:IF\s++NOT\s++EXISTS\s++)?+%b(?P<column>%b)|;" % (_NAME, _NOT_COLUMN, _PART),
    _FLAGS,
)
_USE = re.compile(
    rb"\b(?:FROM|JOIN|INTO|UPDATE|REFERENCES|CALL|EXEC(?:UTE)?(?:\s++(?:FUNCTION|PROCEDURE|@\w++\s*+=))?)\s++%b"
    rb"|(?<![\w$#@])(?!(?:VALUES|IN|AS|AND|OR|NOT|ON|EXISTS|KEY|IF)\b)(?P<called>[a-z_][\w$]*+)[\]`\"]?[ \t]*+\("
    % _NAME,
    _FLAGS,
)
# A statement that names a routine without running it.
_NAMING = re.compile(rb"\b(?:DROP|ALTER|ON)\s++(?:FUNCTION|PROCEDURE)\s++(?:IF\s++EXISTS\s++)?%b" % _NAME, _FLAGS)


def read(source: bytes, _: RunQuery) -> Iterator[Match]:
    bodies: list[Span] = []
    lexeme = _MYSQL_LEXEME if _MYSQL.search(source) else _LEXEME
    texts = list(_comments_and_strings(source, lexeme, Span(0, len(source)), bodies))
    code = Code(source, texts)
    # What a quoted body creates, and its semicolons, are no statements of the file.
    statements = Code(source, [*texts, *({"text": body} for body in bodies)])
    definitions = [*_definitions(statements), *_added_columns(statements)]
    yield from texts
    yield from definitions
    not_called: set[Span | None] = {each["name"] for each in definitions}
    not_called.update(_names(source, span_of(found, "path")).get("name") for found in _NAMING.finditer(code.text))
    for use in _USE.finditer(code.text):
        name = _names(source, span_of(use, "called" if use["called"] else "path")).get("name")
        if name and name not in not_called:
            yield {"call": name}


def _comments_and_strings(
    source: bytes, lexeme: re.Pattern[bytes], within: Span, bodies: list[Span] | None
) -> Iterator[Match]:
    """A routine's body in dollar quotes is code, and is added to `bodies`. Other dollar quotes are strings."""
    position = within.start
    while found := lexeme.search(source, position, within.end):
        position = found.end()
        if found.lastgroup == "tag":
            closing = source.find(found["tag"], position, within.end)
            position = within.end if closing < 0 else closing + len(found["tag"])
            quoted = Span(found.start("tag"), position)
            if found["body"] and bodies is not None:
                bodies.append(quoted)
                yield from _comments_and_strings(source, lexeme, Span(found.end(), max(closing, found.end())), None)
            else:
                yield {"text": quoted}
        elif found.lastgroup:
            yield {found.lastgroup: span_of(found)}


def _names(source: bytes, path: Span) -> Match:
    """The name and owner in `schema.name`, without their quotes."""
    parts = [span_of(part) for part in _NAME_PART.finditer(source, path.start, path.end)]
    return dict(zip(("name", "owner"), reversed(parts), strict=False))


def _definitions(code: Code) -> Iterator[Match]:
    text = code.text
    statements = [
        (found, _KINDS.get(found["what"].lower().split()[-1], "function")) for found in _CREATE.finditer(text)
    ]
    starts = [found.start() for found, _ in statements] + [len(text)]
    # A routine may create tables, but no other routine.
    routine_starts = [found.start() for found, kind in statements if kind in ("function", "module")] + [len(text)]
    end = 0
    for created, kind in statements:
        names = _names(text, span_of(created, "path"))
        if not names or created.start() < end:
            continue
        limits = routine_starts if kind in ("function", "module") else starts
        end = limits[bisect_right(limits, created.start())]
        batch_end = _BATCH_END.search(text, created.end(), end)
        end = batch_end.start() if batch_end else end
        if kind == "module":
            yield from _package_members(code, created.end(), end)
        elif kind != "function":
            end = _after_semicolon(text, created.end(), end)
        elif not (batch_end and batch_end[0].strip().upper() == b"GO"):
            end = _routine_end(text, created.end(), end)
        yield {kind: code.trimmed(created.start(), end), **names}
        if kind == "struct":
            yield from _columns(code, created.end(), end)


def _columns(code: Code, start: int, end: int) -> Iterator[Match]:
    opening = _COLUMNS.match(code.text, start, end)
    if opening is None or code.after(opening.end() - 1) > end:
        return
    # The commas in a type such as `STRUCT<a INT, b INT>` part no columns.
    depth = 0
    for item in code.items(opening.end() - 1):
        column = None if depth else _COLUMN.match(code.text, item.start, item.end)
        written = item.of(code.text)
        if depth or _NESTED_TYPE.search(written):
            depth = max(0, depth + written.count(b"<") - written.count(b">"))
        if column and (name := _names(code.text, span_of(column, "path"))):
            yield {"attribute": code.trimmed(column.start("path"), item.end), **name}


def _package_members(code: Code, start: int, end: int) -> Iterator[Match]:
    for member, following in pairwise([*_PACKAGE_MEMBER.finditer(code.text, start, end), None]):
        assert member is not None
        last = _routine_end(code.text, member.end(), following.start() if following else end)
        kind = "function" if _DECLARATIONS.search(code.text, member.end(), last) else "signature"
        if names := _names(code.text, span_of(member, "path")):
            yield {kind: code.trimmed(member.start(), last), **names}


def _after_semicolon(text: bytes, start: int, limit: int) -> int:
    return text.find(b";", start, limit) + 1 or limit


def _routine_end(text: bytes, start: int, limit: int) -> int:
    """A routine ends with the block that it begins, or else with its first statement."""
    first_end = _after_semicolon(text, start, limit)
    has_declarations = _DECLARATIONS.search(text, start, first_end) is not None
    depth = 0
    has_begun = False
    for word in _BLOCK_WORD.finditer(text, start, limit):
        if word.start() >= first_end and not (has_begun or has_declarations):
            break
        has_begun |= bool(word["begin"])
        if not word["other"]:
            depth += -1 if word["close"] else 1
        if has_begun and depth == 0:
            return text.find(b"\n", word.end(), limit) + 1 or limit
    return limit if has_begun else first_end


def _added_columns(code: Code) -> Iterator[Match]:
    table = None
    for found in _ADDED_COLUMN.finditer(code.text):
        if not found["column"]:
            table = _names(code.text, span_of(found, "path")).get("name") if found["path"] else None
        elif table and (names := _names(code.text, span_of(found, "column"))):
            yield {"value": span_of(found), "name": names["name"], "owner": table}
