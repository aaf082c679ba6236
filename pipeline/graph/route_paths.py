"""Matches URLs against a route's path, in any framework's spelling of parameters."""

import re
from functools import lru_cache
from typing import NamedTuple

# In a URL that code puts together, this stands for a part that is computed.
HOLE = "\0"

_PARAMETER = re.compile(
    r"<[^<>]{0,200}>|\$?\{(?:[^{}]|\{[^{}]{0,20}\}){0,200}\}|\[\[?[\w.-]{1,200}\]\]?"
    r"|:[A-Za-z_]\w{0,200}(?:\([^()]{0,200}\))?[?*+]?|\*{1,2}\w{0,200}"
)
_TAKES_THE_REST = re.compile(r"\A(?:\*|<path:|\{\*|\[\[?\.\.\.)|(?:\.\.\.\}|:path\}|:\.[*+]\}|[*+]|\(\.[*+]\))\Z")
_IS_OPTIONAL = re.compile(r"\A(?:\*|\{\*|\[\[|\{\w+=)|(?:[?*]|\?\}|\.\.\.\}|:\.\*\})\Z")
_IS_NUMBER = re.compile(r"\A<int:|:(?:int|long)\b|[:(](?:\\{1,2}d|\[0-9\])\+[})]")
_MAX_SEGMENTS = 40


class _Segment(NamedTuple):
    """The part of a route's path between two slashes."""

    # The text before, between and after its parameters.
    literals: tuple[str, ...]
    # How many of a URL's segments it can take.
    width: int = 1
    is_optional: bool = False
    is_number: bool = False

    def fits(self, text: str) -> bool:
        if len(self.literals) == 1:
            return text == self.literals[0]
        if self.is_number:
            return text.replace(HOLE, "0").isdigit()
        first, *middle, last = self.literals
        if not text.startswith(first):
            return False
        position = len(first)
        for literal in middle:
            position = text.find(literal, position + 1)
            if position < 0:
                return False
            position += len(literal)
        return text.endswith(last) and len(text) - len(last) > position


# A prefix that is set at run time is often nothing, `/api` or `/api/v1`.
_UNKNOWN_PREFIX = _Segment(("", ""), width=2, is_optional=True)


class PathPattern:
    """A route's path, read once."""

    def __init__(self, path: str) -> None:
        parameters = iter(_PARAMETER.findall(path))
        self._segments = []
        for text in segments_of(_PARAMETER.sub(HOLE, path.replace(HOLE, ""))):
            own = [next(parameters) for _ in range(text.count(HOLE))]
            whole = own[0] if text == HOLE else ""
            segment = _Segment(
                literals=tuple(text.split(HOLE)),
                width=_MAX_SEGMENTS if any(_TAKES_THE_REST.search(each) for each in own) else 1,
                is_optional=_IS_OPTIONAL.search(whole) is not None,
                is_number=_IS_NUMBER.search(whole) is not None,
            )
            self._segments.append(_UNKNOWN_PREFIX if whole.startswith("${") and not self._segments else segment)
        # Its text, whatever the parameters are called.
        self.shape = tuple(each.literals for each in self._segments)
        self.literals = [literal for each in self.shape for literal in each if literal]
        self.is_catch_all = any(each.width > 1 for each in self._segments)

    def matches(self, url_segments: list[str]) -> bool:
        """Whether a request for the URL with these segments would match."""
        count = len(url_segments)
        if count > _MAX_SEGMENTS:
            return False
        # How many of the URL's segments may have been used so far.
        used = {0}
        for segment in self._segments:
            after = set(used) if segment.is_optional else set()
            for start in used:
                ends = range(start + 1, min(start + segment.width, count) + 1)
                after.update(end for end in ends if segment.fits("/".join(url_segments[start:end])))
            if not after:
                return False
            used = after
        return count in used

    def outranks(self, other: "PathPattern") -> bool:
        """Whether it gets a request that both match, as `/users/new` does before `/users/{id}`."""
        return len(self.literals) > len(other.literals)

    def tail(self, skipped: int) -> "PathPattern":
        """The pattern without its first segments."""
        tail = PathPattern("")
        tail._segments = self._segments[skipped:]
        tail.shape = self.shape[skipped:]
        tail.literals = [literal for each in tail.shape for literal in each if literal]
        return tail


@lru_cache(maxsize=4096)
def pattern_of(path: str) -> PathPattern:
    return PathPattern(path)


def segments_of(url_path: str) -> list[str]:
    return [each for each in url_path.split("/") if each]
