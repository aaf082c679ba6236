"""JSON with comments and trailing commas, as editors write it. Edits keep every other character."""

import json
import re
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENTS = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMAS = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    name: str
    start: int
    value_start: int
    end: int


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: re.sub(r"[^\r\n]", " ", match[0]) if match[1] else match[0], text)


def _strict(text: str) -> str:
    """Plain JSON with every value at its original offset."""
    return _blank(_TRAILING_COMMAS, _blank(_COMMENTS, text))


def loads(text: str) -> Any:
    """Parse a document. One that holds only comments or space is an empty object."""
    strict = _strict(text)
    try:
        return json.loads(strict) if strict.strip() else {}
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def assign(text: str, keys: list[str], value: Any) -> str:
    """Set the value under nested `keys`, creating the objects on the way."""
    loads(text)
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _strict(text).strip():
        text = (text.rstrip() + newline if text.strip() else "") + "{}" + newline
    strict = _strict(text)
    position = len(strict) - len(strict.lstrip())
    for depth, key in enumerate(keys):
        if strict[position] != "{":
            raise ValueError(f"{'.'.join(keys[:depth]) or 'the top level'} is not an object")
        members, closing = _members(strict, position)
        match = next((member for member in reversed(members) if member.name == key), None)
        nested = value
        for inner in reversed(keys[depth + 1 :]):
            nested = {inner: nested}
        if match is None:
            return _append(text, members, closing, {key: nested}, depth, newline)
        position = match.value_start
        if depth == len(keys) - 1 or strict.startswith("null", position):
            return text[:position] + json.dumps(nested) + text[match.end :]
    return text


def _members(strict: str, opening: int) -> tuple[list[_Member], int]:
    def skip(offset: int) -> int:
        return next(_SEPARATORS.finditer(strict, offset)).end()

    decode = json.JSONDecoder().raw_decode
    members = []
    position = skip(opening + 1)
    while strict[position] != "}":
        name, name_end = decode(strict, position)
        _, end = decode(strict, skip(name_end))
        members.append(_Member(name, position, skip(name_end), end))
        position = skip(end)
    return members, position


def _append(text: str, members: list[_Member], closing: int, added: dict[str, Any], depth: int, newline: str) -> str:
    indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    unit = indented[1] if indented else "  "
    lines = json.dumps(added, indent=unit).split("\n")[1:-1]
    head = text[:closing].rstrip()
    if members and "," not in _blank(_COMMENTS, text)[members[-1].end : closing]:
        head = head[: members[-1].end] + "," + head[members[-1].end :]
    margin = newline + unit * depth
    return head + "".join(margin + line for line in lines) + margin + text[closing:]
