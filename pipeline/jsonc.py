"""JSON with comments and trailing commas, as editors write it. Edits keep every other character.

To find a value, the comments and trailing commas are overwritten with spaces. That gives *strict* JSON in which
everything has its original offset, so the standard decoder can tell where to cut the original text.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

# A string or a comment that is never closed is consumed whole, and not tried again from each later position.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENTS = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMAS = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")

# An object's key, or a list's position.
Key = str | int


class _Member(NamedTuple):
    """The offsets of one entry of an object or a list."""

    key: Key
    start: int
    value_start: int
    end: int


class _Container(NamedTuple):
    """An object or a list: the offsets of its brackets, and its entries."""

    opening: int
    closing: int
    members: list[_Member]

    def find(self, key: Key) -> _Member | None:
        """The member with this key. Of duplicates, the last counts."""
        return next((member for member in reversed(self.members) if member.key == key), None)


def loads(text: str) -> Any:
    """Parse a document. One that holds only comments or space is an empty object."""
    strict = _strict(text)
    try:
        return json.loads(strict) if strict.strip() else {}
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def assign(text: str, keys: Sequence[Key], value: Any) -> str:
    """Set the value under nested `keys`, creating what is missing on the way. A position past a list's end appends."""
    loads(text)  # Raises if the document is not valid.
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _strict(text).strip():
        comments = text.rstrip() + newline if text.strip() else ""
        text = comments + "{}" + newline
    strict = _strict(text)
    position = _first_offset(strict)
    for depth, key in enumerate(keys):
        bracket, kind = ("{", "an object") if isinstance(key, str) else ("[", "a list")
        if strict[position] != bracket:
            place = ".".join(map(str, keys[:depth])) or "the top level"
            raise ValueError(f"{place} is not {kind}")
        container = _container_at(strict, position)
        member = container.find(key)
        if member is None:
            return _append(text, container, _nested(keys[depth:], value), depth, newline)
        position = member.value_start
        if depth == len(keys) - 1 or strict.startswith("null", position):
            return text[:position] + json.dumps(_nested(keys[depth + 1 :], value)) + text[member.end :]
    return text


def remove(text: str, keys: Sequence[Key]) -> str:
    """Take out an existing value, and then each container that holds nothing more, not even a comment."""
    strict = _strict(text)
    container = _container_at(strict, _first_offset(strict))
    for key in keys[:-1]:
        parent = container.find(key)
        assert parent
        container = _container_at(strict, parent.value_start)
    member = container.find(keys[-1])
    assert member
    remainder = text[container.opening + 1 : member.start] + text[member.end : container.closing]
    if len(keys) > 1 and not remainder.strip(", \t\r\n"):
        return remove(text, keys[:-1])

    uncommented = _blank(_COMMENTS, text)
    start = len(text[: member.start].rstrip())
    follows_comment = uncommented[start - 1] != text[start - 1]
    # A line comment needs the line end that follows it.
    if follows_comment and not re.match(r",?[ \t]*\r?\n", text[member.end :]):
        start = member.start
    cuts = [(start, member.end)]
    comma = _comma_beside(uncommented, container, member)
    if comma >= 0:
        cuts.append((comma, comma + 1))
    for cut_start, cut_end in sorted(cuts, reverse=True):
        text = text[:cut_start] + text[cut_end:]
    return text


def _append(text: str, container: _Container, added: Any, depth: int, newline: str) -> str:
    """Add the one entry of `added` at the end of a container, in the document's own style."""
    indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    indent = indented[1] if indented else "  "
    margin = newline + indent * depth
    lines = json.dumps(added, indent=indent).split("\n")[1:-1]
    head = text[: container.closing].rstrip()
    ending = margin
    if container.members:
        # The space before the bracket stays as it was, so that `remove` gives the file back.
        ending = text[len(head) : container.closing]
        last_end = container.members[-1].end
        has_trailing_comma = "," in _blank(_COMMENTS, text)[last_end : container.closing]
        if has_trailing_comma:
            lines[-1] += ","
        else:
            head = head[:last_end] + "," + head[last_end:]
    return head + "".join(margin + line for line in lines) + ending + text[container.closing :]


def _comma_beside(uncommented: str, container: _Container, member: _Member) -> int:
    """The offset of the comma after a member, or else of the one before it. -1 if there is neither."""
    members = container.members
    following = members[members.index(member) + 1 :]
    comma = uncommented.find(",", member.end, following[0].start if following else container.closing)
    if comma < 0 and len(members) > 1:
        return uncommented.find(",", members[-2].end, member.start)
    return comma


def _nested(keys: Sequence[Key], value: Any) -> Any:
    """Wrap the value in an object or a list for each key."""
    for key in reversed(keys):
        value = {key: value} if isinstance(key, str) else [value]
    return value


def _container_at(strict: str, opening: int) -> _Container:
    def skip_separators(offset: int) -> int:
        return next(_SEPARATORS.finditer(strict, offset)).end()

    decode = json.JSONDecoder().raw_decode
    members = []
    position = skip_separators(opening + 1)
    while strict[position] not in "}]":
        if strict[opening] == "{":
            key, key_end = decode(strict, position)
            value_start = skip_separators(key_end)
        else:
            key = len(members)
            value_start = position
        _, end = decode(strict, value_start)
        members.append(_Member(key, position, value_start, end))
        position = skip_separators(end)
    return _Container(opening, position, members)


def _first_offset(strict: str) -> int:
    return len(strict) - len(strict.lstrip())


def _strict(text: str) -> str:
    """Plain JSON with every value at its original offset."""
    return _blank(_TRAILING_COMMAS, _blank(_COMMENTS, text))


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Overwrite with spaces each match in which the pattern's first group took part. Line ends stay."""
    return pattern.sub(lambda match: re.sub(r"[^\r\n]", " ", match[0]) if match[1] else match[0], text)
