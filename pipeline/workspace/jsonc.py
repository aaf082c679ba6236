"""JSON with comments and trailing commas, as editors write it. Edits keep every other character."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

# A string or a comment that is never closed is passed over whole, and not tried again from each later place.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENTS = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMAS = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")

# An object's key, or a list's position.
Key = str | int


class _Member(NamedTuple):
    key: Key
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


def assign(text: str, keys: Sequence[Key], value: Any) -> str:
    """Set the value under nested `keys`, creating what is missing on the way. A position past a list's end appends."""
    loads(text)
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _strict(text).strip():
        text = (text.rstrip() + newline if text.strip() else "") + "{}" + newline
    strict = _strict(text)
    position = len(strict) - len(strict.lstrip())
    for depth, key in enumerate(keys):
        if strict[position] != ("{" if isinstance(key, str) else "["):
            place = ".".join(map(str, keys[:depth])) or "the top level"
            raise ValueError(f"{place} is not {'an object' if isinstance(key, str) else 'a list'}")
        members, closing = _members(strict, position)
        match = _last_with(members, key)
        if match is None:
            return _append(text, members, closing, _nested(keys[depth:], value), depth, newline)
        position = match.value_start
        if depth == len(keys) - 1 or strict.startswith("null", position):
            return text[:position] + json.dumps(_nested(keys[depth + 1 :], value)) + text[match.end :]
    return text


def remove(text: str, keys: Sequence[Key]) -> str:
    """Take out a value that is there, and then each container that holds nothing more, not even a comment."""
    strict = _strict(text)
    opening = len(strict) - len(strict.lstrip())
    for key in keys[:-1]:
        opening = _last_with(_members(strict, opening)[0], key).value_start  # pyright: ignore
    members, closing = _members(strict, opening)
    member = _last_with(members, keys[-1])
    assert member
    if len(keys) > 1 and not (text[opening + 1 : member.start] + text[member.end : closing]).strip(", \t\r\n"):
        return remove(text, keys[:-1])
    bare, following = _blank(_COMMENTS, text), members[members.index(member) + 1 :]
    comma = bare.find(",", member.end, following[0].start if following else closing)
    if comma < 0 and len(members) > 1:
        comma = bare.find(",", members[-2].end, member.start)
    start = len(text[: member.start].rstrip())
    # A line comment needs the line end that follows it.
    if bare[start - 1] != text[start - 1] and not re.match(r",?[ \t]*\r?\n", text[member.end :]):
        start = member.start
    cuts = [(start, member.end), *([(comma, comma + 1)] if comma >= 0 else [])]
    for first, end in sorted(cuts, reverse=True):
        text = text[:first] + text[end:]
    return text


def _nested(keys: Sequence[Key], value: Any) -> Any:
    for key in reversed(keys):
        value = {key: value} if isinstance(key, str) else [value]
    return value


def _last_with(members: list[_Member], key: Key) -> _Member | None:
    return next((member for member in reversed(members) if member.key == key), None)


def _members(strict: str, opening: int) -> tuple[list[_Member], int]:
    def skip(offset: int) -> int:
        return next(_SEPARATORS.finditer(strict, offset)).end()

    decode = json.JSONDecoder().raw_decode
    members = []
    position = skip(opening + 1)
    while strict[position] not in "}]":
        key, key_end = decode(strict, position) if strict[opening] == "{" else (len(members), position)
        _, end = decode(strict, skip(key_end))
        members.append(_Member(key, position, skip(key_end), end))
        position = skip(end)
    return members, position


def _append(text: str, members: list[_Member], closing: int, added: Any, depth: int, newline: str) -> str:
    indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    unit = indented[1] if indented else "  "
    lines = json.dumps(added, indent=unit).split("\n")[1:-1]
    head, margin = text[:closing].rstrip(), newline + unit * depth
    # The space before the bracket stays as it was, so that `remove` gives the file back.
    ending = text[len(head) : closing] if members else margin
    if members and "," not in _blank(_COMMENTS, text)[members[-1].end : closing]:
        head = head[: members[-1].end] + "," + head[members[-1].end :]
    elif members:
        lines[-1] += ","
    return head + "".join(margin + line for line in lines) + ending + text[closing:]
