"""Scans Groovy, and the Gradle scripts and Jenkinsfiles that are written in it."""

import re
from collections.abc import Iterator

from ..matches import Match, RunQuery, Span
from .scanning import Code, span_of

_LEXEME = re.compile(
    rb"(?P<comment>//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)|\A#![^\n]*+)"
    rb"|(?P<text>'''(?s:\\.|.)*?(?:'''|\Z)|'(?:[^'\\\n]|\\.)*+'?|(?<![\w$])\$/(?s:.*?)(?:/\$|\Z))"
    rb'|(?P<template>"""(?s:\\.|.)*?(?:"""|\Z)|"(?:[^"\\\n$]|\\.|\$\{[^{}\n]{0,200}+\}|\$)*+"?'
    rb"|(?:(?<=[~(=,:\[])|(?<=[~=,:] ))/(?:[^/\\\n]|\\.){1,300}+/)"
)
_INTERPOLATION = re.compile(rb"(?<!\\)\$\{([^{}\n]{1,200}+)\}")

_WORD = rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*+"
_ANNOTATION = rb"@(?!interface\b)[\w.]++(?:\((?:[^()]|\([^()]{0,500}+\)){0,500}+\))?"
_MODIFIER = (
    rb"(?:public|protected|private|static|final|abstract|synchronized|transient|volatile|native|default|sealed|def|var)"
)
_GENERICS = rb"<[\w\s.,?&<>\[\]]{0,200}>"
_TYPE = rb"(?:void|boolean|byte|char|short|int|long|float|double|(?:[a-z]\w*+\.){0,9}[A-Z][\w.]*+)(?: ?%b)?(?: ?\[\])*+"
_PREFIX = rb"\s*+(?P<all>(?:%b\s*+)*+(?P<modifiers>(?:%b\s++)*+)" % (_ANNOTATION, _MODIFIER)
_CLASS = re.compile(
    _PREFIX + rb"(?P<keyword>class|@?interface|trait|enum|record)\s++(?P<name>%b)(?P<bases>[^{};]{0,500}+)\{)" % _WORD
)
_MEMBER = re.compile(
    _PREFIX
    + rb"(?:%b\s*+)?(?:(?P<type>%b|task)[ \t]++)?(?P<name>%b|'[ ]*+)[ \t]*+(?P<next>\(|=(?![=~])\s*+\{?|[;,{}\r\n]|\Z))"
    % (_GENERICS, _TYPE % _GENERICS, _WORD)
)
_BODY = re.compile(rb"\s*+(?:throws\s[\w\s.,]{1,300}+)?\{")
_STATEMENT_END = re.compile(rb"[({\[;\n]")
_BASE = re.compile(rb"(?:extends|implements|,)\s*+([\w.]++)|<[^<>]*+>")
_CONSTANT = re.compile(rb"\s*+(?:%b\s*+)*+(?P<name>[A-Za-z_]\w*+)[ \t\r]*+(?:[({\n]|\Z)" % _ANNOTATION)
_TASK = re.compile(rb"""\s*+(?P<all>tasks\.(?:register|create)\(['"](?P<name>[\w-]++))""")
_HEADER = re.compile(
    rb"^[ \t]*+(?:package[ \t]++(?P<package>[\w.]++)"
    rb"|import[ \t]++(?:static[ \t]++)?(?P<path>\w++(?:\.\w++)*+)(?:(?P<all>\.\*)|[ \t]++as[ \t]++(?P<alias>\w++))?)",
    re.MULTILINE,
)
_KEYWORDS = frozenset(
    b"if else for while do switch case try catch finally return throw throws new assert in as instanceof synchronized"
    b" package import class interface trait enum extends implements this super def var static public protected private"
    b" final abstract void boolean byte char short int long float double task default".split()
)
# A name before brackets or a closure, or a command such as `sh 'make'`.
_CALL = re.compile(
    rb"(?<![\w$@\x80-\xff])(?P<name>%b)(?=(?:<[\w ,.?]{0,80}+>)?[ \t]*+\()"
    rb"|(?<![\w$@])(?P<command>[a-z_]\w*+)(?=[ \t]*+\{|[ \t]++[\w'$])" % _WORD
)


def read(source: bytes, _: RunQuery) -> Iterator[Match]:
    texts = list(_comments_and_strings(source))
    code = Code(source, texts)
    declared = [*_header(code), *_definitions(code, source)]
    yield from texts
    yield from declared
    not_called = {span.end for match in declared for name, span in match.items() if name in ("name", "import.path")}
    for call in _CALL.finditer(code.text):
        if call[0] not in _KEYWORDS and call.end() not in not_called:
            yield {"call": span_of(call)}


def _comments_and_strings(source: bytes) -> Iterator[Match]:
    for found in _LEXEME.finditer(source):
        start, end = found.span()
        if found["template"]:
            for interpolation in _INTERPOLATION.finditer(source, start, end):
                yield {"text": Span(start, interpolation.start(1))}
                start = interpolation.end(1)
        yield {"comment" if found["comment"] else "text": Span(start, end)}


def _header(code: Code) -> Iterator[Match]:
    for line in _HEADER.finditer(code.text):
        if line["package"]:
            yield {"package": span_of(line, "package")}
        elif line["alias"]:
            yield {"import.path": span_of(line, "path"), "import.alias": span_of(line, "alias")}
        else:
            yield {"import.all" if line["all"] else "import.path": span_of(line, "path")}


def _definitions(code: Code, source: bytes) -> Iterator[Match]:
    """Look at the start of each statement in the file, and in each class and block that is in no function."""
    text = code.text
    # Each with the name of its class, if it is the body of one.
    blocks = [(0, len(text), b"")]
    while blocks:
        position, end, owner = blocks.pop()
        while position < end:
            if found := _CLASS.match(text, position, end):
                position = code.after(found.end() - 1)
                blocks.append((found.end(), position - 1, found["name"]))
                yield from _class(code, found)
            elif member := _member(code, source, Span(position, end), owner):
                position = max(span.end for span in member.values())
                yield member
            elif token := _STATEMENT_END.search(text, position, end):
                position = code.after(token.start()) if token[0] in b"{([" else _after_space(text, token.end())
                if token[0] == b"{":
                    blocks.append((token.end(), position - 1, b""))
            else:
                break


def _after_space(text: bytes, position: int) -> int:
    while text[position : position + 1].isspace():
        position += 1
    return position


def _class(code: Code, found: re.Match[bytes]) -> Iterator[Match]:
    kind = {b"class": "class", b"record": "class", b"enum": "enum"}.get(found["keyword"], "interface")
    opening = found.end() - 1
    yield {kind: Span(found.start("all"), code.after(opening)), "name": span_of(found, "name")}
    for base in _BASE.finditer(code.text, *found.span("bases")) if found["keyword"] != b"record" else ():
        if base[1]:
            yield {"base": span_of(base, 1)}
    for item in code.items(opening) if kind == "enum" else ():
        if constant := _CONSTANT.match(code.text, item.start, item.end):
            yield {"attribute": span_of(constant, "name"), "name": span_of(constant, "name")}


def _member(code: Code, source: bytes, within: Span, owner: bytes) -> Match | None:
    """The method, task, field or variable that a statement defines."""
    text = code.text
    found = _MEMBER.match(text, within.start, within.end)
    if found is None:
        start = _after_space(text, within.start)
        if task := _TASK.match(source, start, within.end):
            return {"function": _statement(code, start, start, within.end), "name": span_of(task, "name")}
        return None
    start = found.start("all")
    name = span_of(found, "name")
    is_quoted = found["name"].startswith(b"'")
    is_declared = bool(found["modifiers"] or found["type"])
    if found["name"] in _KEYWORDS and not (found["type"] and found["name"] == b"task"):
        return None
    if found["next"] == b"(" and found["type"] != b"task":
        end = code.after(found.start("next"))
        if (body := _BODY.match(text, end)) and (is_declared or found["name"] == owner):
            # Spock names a test by a string.
            return {"function": Span(start, code.after(body.end() - 1)), "title" if is_quoted else "name": name}
        return {"signature": Span(start, end), "name": name} if is_declared and owner else None
    is_function = found["type"] == b"task" or (found["next"].startswith(b"=") and found["next"].endswith(b"{"))
    if is_function or (is_declared and found["next"] != b"{" and not is_quoted):
        return {"function" if is_function else "value": _statement(code, start, name.end, within.end), "name": name}
    return None


def _statement(code: Code, start: int, search_from: int, limit: int) -> Span:
    end = next(code.outside_brackets(_STATEMENT_END, search_from, limit), None)
    return Span(start, end.start() if end else limit)
