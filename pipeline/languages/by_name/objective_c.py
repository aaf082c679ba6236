"""Scans what Objective-C adds to C and C++, and leaves the rest to the grammar of C++.

A method's name is the first word of its selector.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from ..cpp import LANGUAGE as CPP
from ..matches import Match, RunQuery, Span
from .scanning import Code, blank, span_of

_OBJECTIVE_C_ONLY = re.compile(r"\n(?:@(?:interface|protocol|implementation|class)\s|#import\s|typedef NS_[A-Z])")
_LEXEME = re.compile(
    rb"(?P<comment>//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z))"
    rb"""|(?P<text>"(?:[^"\\\n]|\\(?s:.))*+"?|(?<!\w)'(?:[^'\\\n]|\\.){1,8}+')"""
)
_IMPORT = re.compile(rb'^[ \t]*+#[ \t]*+(?:import|include)[ \t]*+("[^"\n]++"|<[^>\n]++>)', re.MULTILINE)
_DIRECTIVE = re.compile(
    rb"^[ \t]*+(?:[A-Z_]++[ \t]++)?(?:@(?P<keyword>interface|implementation|protocol)\s++(?P<name>\w++)"
    rb"(?P<rest>(?:\s*+(?:<[^<>;]{0,500}+>|(?P<category>\([\w ]*+\))|:\s*+\w++)){0,5}+)(?P<forward>\s*+[;,])?"
    rb"|(?P<end>@end\b)|(?P<property>@property\b)|(?P<method>[-+][ \t]*+(?=\()|^[-+][ \t]*+(?=\w))"
    # A macro that makes a method, as those of React Native do.
    rb"|(?P<macro>^[A-Z][A-Z_]*METHOD[A-Z_]*+(?=\())"
    rb"|@(?:synthesize|dynamic|class|import)\b[^;\n]*+;?|@(?:optional|required)\b)",
    re.MULTILINE,
)
_WORD = re.compile(rb"\s*+([A-Za-z_]\w*+)")
_BASE = re.compile(rb"[:<,]\s*+(\w++)")
_OPENING = re.compile(rb"\s*+\{")
_HEAD_END = re.compile(rb"[(\[]|;(?!\s*+\{)|(?=\{)")
_SEMICOLON = re.compile(rb"[({\[;]")
# In `void (^name)(int)` and in `NSString *name NS_AVAILABLE(10)`.
_BLOCK_NAME = re.compile(rb"\([ \t]*+[\^*][ \t]*+(?:_+[nN]\w++[ \t]++)?(\w++)[ \t]*+\)")
_DECLARED_WORD = re.compile(rb"[(\[{]|(?<![\w@])(?!__|[A-Z]++_[A-Z_]++\b)[A-Za-z_]\w*+|,|<[^<>]*+>")
_ENUM = re.compile(rb"\btypedef\s++(?:NS|CF)_[A-Z_]*(?:ENUM|OPTIONS)\s*+\([\w ]++,\s*+(\w++)\s*+\)")
_BODY_OR_MESSAGE = re.compile(rb"(?:\)\s*+(?:const\s*+)?|[\^@])\{|[=@]\s?\[")
_LONE_MACRO = re.compile(rb"^[A-Z][A-Z\d]*+_\w++(?:\([^()\n]*+\))?;?[ \t\r]*+$(?!\s*+\{)", re.MULTILINE)
_ANNOTATION = re.compile(
    rb"\b(?:_+(?i:nullable|nonnull|null_unspecified)|__(?:weak|strong|block|kindof|unused|autoreleasing)|NS_INLINE)\b"
)
_CALL = re.compile(
    rb"@selector\(\s*+(\w++)"
    rb"|(?<![\w@#])(?!(?:if|for|while|switch|return|sizeof|catch|void|defined)\b)([A-Za-z_]\w*+) ?\("
)
_MESSAGE_TOKEN = re.compile(rb"[(\[{:]|\w++")


def recognizes(header: str) -> bool:
    return _OBJECTIVE_C_ONLY.search(f"\n{header}") is not None


def read(source: bytes, run_query: RunQuery) -> Iterator[Match]:
    texts = [{found.lastgroup or "": span_of(found)} for found in _LEXEME.finditer(source)]
    code = Code(source, texts)
    rest = bytearray(source)
    for text in texts:
        if "comment" in text:
            blank(rest, *text["comment"][:2])
    definitions = list(_classes(code, rest))
    definitions += [
        match for match in run_query(CPP.parsed_text(_as_cpp(code, rest))) if match.keys() & {"name", "base"}
    ]
    yield from texts
    yield from definitions
    yield from ({"import.all": span_of(found, 1)} for found in _IMPORT.finditer(source))
    not_called = {match["name"].end for match in definitions if "name" in match}
    called = (span_of(found, found.lastindex or 0) for found in _CALL.finditer(code.text))
    yield from ({"call": name} for name in (*called, *_messages(code)) if name.end not in not_called)


def _classes(code: Code, rest: bytearray) -> Iterator[Match]:
    """The classes, protocols and their members. Each part that is read is blanked in `rest`."""
    text = code.text
    header = None
    for found, following in pairwise([*_DIRECTIVE.finditer(text), None]):
        assert found is not None
        limit = following.start() if following else len(text)
        end = found.end()
        if found["keyword"] and not found["forward"]:
            header = found
            yield from ({"base": span_of(base, 1)} for base in _BASE.finditer(text, *found.span("rest")))
            if opening := _OPENING.match(text, end, limit):
                end = min(code.after(opening.end() - 1), limit)
                yield from _variables(code, opening.end(), end)
        elif found["end"] and header:
            is_first = header["keyword"] == b"interface" and not header["category"]
            kind = "interface" if header["keyword"] == b"protocol" else "class" if is_first else "extension"
            yield {kind: Span(header.start(), end), "name": span_of(header, "name")}
            header = None
        elif found["property"]:
            end = text.find(b";", end, limit) + 1 or end
            yield from _variables(code, found.start(), end)
        elif header and (found["method"] or found["macro"]) and (method := _method(code, found, limit)):
            end = max(span.end for span in method.values())
            yield method
        elif found["method"] or found["macro"]:
            continue
        blank(rest, found.start(), end)


def _method(code: Code, found: re.Match[bytes], limit: int) -> Match | None:
    text = code.text
    at = found.end()
    if text.startswith(b"(", at):
        at = at + 1 if found["macro"] else code.after(at)
    name = _WORD.match(text, at, limit)
    if name is None:
        return None
    position = found.end()
    while (token := _HEAD_END.search(text, position, limit)) and token[0] in (b"(", b"["):
        position = code.after(token.start())
    if token is None or token[0]:
        return {"signature": Span(found.start(), token.end() if token else name.end()), "name": span_of(name, 1)}
    # Braces that are opened in both arms of an `#if` do not pair up, so the next method sets a limit.
    end = code.after(token.start())
    return {
        "function": code.trimmed(found.start(), end if token.start() + 1 < end <= limit else limit),
        "name": span_of(name, 1),
    }


def _variables(code: Code, start: int, end: int) -> Iterator[Match]:
    """The instance variables or the properties that the declarations between two offsets name."""
    for semicolon in code.outside_brackets(_SEMICOLON, start, end):
        if block := _BLOCK_NAME.search(code.text, start, semicolon.start()):
            names = [span_of(block, 1)]
        else:
            words = [
                each for each in code.outside_brackets(_DECLARED_WORD, start, semicolon.start()) if each[0][:1] != b"<"
            ]
            names = [
                span_of(word) for word, after in pairwise([*words, None]) if word and (not after or after[0] == b",")
            ]
        yield from ({"value": name, "name": name} for name in names)
        start = semicolon.end()


def _as_cpp(code: Code, rest: bytearray) -> bytes:
    """What is left of the file, as C++. Functions lose their bodies, which may send messages."""
    without_enums = _ENUM.sub(lambda found: b"_" * len(found[0]), code.text)
    position = 0
    while found := _BODY_OR_MESSAGE.search(without_enums, position):
        position = code.after(found.end() - 1)
        blank(rest, found.end(), max(found.end(), position - 1))
        if found[0].endswith(b"[") and position > found.end():
            rest[found.end() - 1], rest[position - 1] = b"{}"
    for found in (*_LONE_MACRO.finditer(code.text), *_ANNOTATION.finditer(code.text)):
        blank(rest, *found.span())
    for found in _ENUM.finditer(code.text):
        blank(rest, *found.span())
        rest[found.start() : found.start() + len(b"enum")] = b"enum"
        rest[found.start(1) : found.end(1)] = found[1]
    return bytes(rest).replace(b"(^", b"(*").replace(b"@", b" ").replace(b"#import", b"#pragma")


def _messages(code: Code) -> Iterator[Span]:
    """The first word of each message: the one before its first colon, or else its last, after a receiver."""
    text = code.text
    for bracket in re.finditer(rb"(?<![\w@])\[", text):
        end = code.after(bracket.start()) - 1
        word = None
        for token in code.outside_brackets(_MESSAGE_TOKEN, bracket.end(), end):
            if token[0] == b":":
                break
            word = token
        if word and not word[0].isdigit() and _ends_receiver(text[bracket.end() : word.start()][-80:]):
            yield span_of(word)


def _ends_receiver(before: bytes) -> bool:
    last = before.rstrip()[-1:]
    return last.isalnum() or last in (b"_", b")", b"]", b"}", b"'")
