"""Scans makefiles. A rule calls its prerequisites."""

import re
from collections.abc import Iterator

from ..matches import Match, RunQuery, Span
from .scanning import Code, span_of

_COMMENT = re.compile(rb"(?<![^\s])#[^\n]*+")
_REST_OF_LINE = rb"(?:[^\n\\]|\\\r?(?s:.)?)*+"
_MODIFIERS = rb"(?:(?:export|override|private)[ \t]++){0,3}"
_STATEMENT = re.compile(
    rb"^(?: *+%bdefine[ \t]++(?P<macro>[^\s=:+?]++)(?s:.*?)(?:^[ \t]*+endef\b|\Z)"
    rb"|[ \t]*+%b(?P<value>[\w.-]++)[ \t]*+(?::{1,3}|[+?!])?=%b"
    rb"| *+[-s]?include[ \t](?P<included>%b)"
    rb"|(?!\t)(?P<targets>(?:[^\n:=$\\]|\$[({][^\n)}]{0,200}+[)}]|\\\r?\n){1,2000}+)::?+(?!=)(?P<prerequisites>%b)"
    rb"(?:\n(?:[ \r]*+\n|(?:ifn?eq|ifn?def|else|endif)\b[^\n]*+\n){0,20}+\t%b)*+"
    rb"|%b)" % (_MODIFIERS, _MODIFIERS, *[_REST_OF_LINE] * 5),
    re.MULTILINE,
)
_NAME = re.compile(rb"(?<![^\s:|])(?:[\w.%/+-]|\$[({]\w++[)}])++(?![^\s:;])")
# A variable that is set for one target.
_ASSIGNMENT = re.compile(rb"[ \t]*+%b([\w.-]++)[ \t]*+[:+?!]?=" % _MODIFIERS)
_SPECIAL_TARGET = re.compile(rb"\.[A-Z_]++")
_CALL = re.compile(rb"\$[({]call[ \t]++([\w.-]++)")


def read(source: bytes, _: RunQuery) -> Iterator[Match]:
    comments = [{"comment": span_of(found)} for found in _COMMENT.finditer(source)]
    code = Code(source, comments)
    text = code.text
    yield from comments
    yield from ({"call": span_of(found, 1)} for found in _CALL.finditer(text))
    for found in _STATEMENT.finditer(text):
        whole = code.trimmed(*found.span())
        if found.lastgroup in ("macro", "value"):
            yield {found.lastgroup: whole, "name": span_of(found, found.lastgroup)}
        elif found["included"]:
            yield from ({"import.all": name} for name in _names(found, "included"))
        elif found["targets"] and not _SPECIAL_TARGET.match(found["targets"]):
            # The recipe goes to the last of several targets.
            *others, last = _names(found, "targets") or [None]
            assignment = _ASSIGNMENT.match(text, *found.span("prerequisites"))
            named_only = [*others, last] if assignment else others
            yield from ({"signature": name, "name": name} for name in named_only if name)
            if assignment:
                yield {"value": Span(assignment.start(1), whole.end), "name": span_of(assignment, 1)}
            elif last:
                yield {"function": Span(last.start if others else whole.start, whole.end), "name": last}
                yield from ({"call": name} for name in _names(found, "prerequisites"))


def _names(found: re.Match[bytes], group: str) -> list[Span]:
    return [span_of(name) for name in _NAME.finditer(found.string, *found.span(group))]
