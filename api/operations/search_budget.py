"""Fitting a search's reply into a number of tokens, as measured on its text."""

from collections.abc import Callable

from msgspec.structs import replace

from ...pipeline.workspace import Workspace
from .partial import CHARS_PER_TOKEN
from .search_reply import SearchReply, SearchResult
from .search_text import hit_text, how_to_get_the_rest, occurrence_text, opening

_ABRIDGED_CHARS = 400
_EXCERPT_LINES = 20
_EXCERPTED_SCORE = 0.3

# A hit's position and a number of characters, to its signature and matching lines.
Abridger = Callable[[int, int], str]


def fit_hits(reply: SearchReply, max_tokens: int, workspace: Workspace, abridge: Abridger) -> None:
    """Room goes to the top hit's body, then to the others' ids, their matching lines, and their bodies."""
    fullest = [_weak(at, hit) if reply.low_confidence else hit for at, hit in enumerate(reply.results)]
    shown = [replace(hit, content="", abridged=True) for hit in fullest]
    room = max_tokens * CHARS_PER_TOKEN - len(opening(reply, workspace))

    def size(at: int, hit: SearchResult) -> int:
        return len(hit_text(at + 1, hit, workspace)) + 1

    def spare() -> int:
        reply.omitted = len(fullest) - len(shown)
        rest = how_to_get_the_rest(reply)
        return room - sum(size(*each) for each in enumerate(shown)) - (len(rest) + 1 if rest else 0)

    if sum(size(*each) for each in enumerate(fullest)) <= room:
        reply.results = fullest
        return
    reply.omitted = len(fullest) - 1
    if fullest and size(0, fullest[0]) + len(how_to_get_the_rest(reply) or "") < room:
        shown[0] = fullest[0]
    while spare() < 0 and len(shown) > 1:
        shown.pop()

    left = spare()
    waiting = [at for at, hit in enumerate(shown) if hit is not fullest[at] and fullest[at].content]
    for done, at in enumerate(waiting):
        # A better hit may take twice its even share.
        allowed = min(_ABRIDGED_CHARS, left, 2 * left // (len(waiting) - done))
        before = size(at, shown[at])
        shown[at].content = abridge(at, allowed)
        left -= size(at, shown[at]) - before
    for at in waiting:
        if (more := size(at, fullest[at]) - size(at, shown[at])) <= left:
            shown[at], left = fullest[at], left - more
    reply.results = shown


def _weak(at: int, hit: SearchResult) -> SearchResult:
    """A doubtful hit is not worth its whole body."""
    lines = hit.content.split("\n")
    kept = lines[:_EXCERPT_LINES] if at == 0 or hit.score >= _EXCERPTED_SCORE else []
    return replace(hit, content="\n".join(kept), abridged=kept != lines)


def fit_occurrences(reply: SearchReply, max_tokens: int, workspace: Workspace) -> None:
    """Keeps the first that fit, and always one, so that paging moves on."""
    assert reply.exact is not None
    room = max_tokens * CHARS_PER_TOKEN - len(opening(reply, workspace))
    sizes = [len(occurrence_text(each, workspace)) + 1 for each in reply.results]
    if not sizes or (sum(sizes) <= room and reply.exact.next_offset is None):
        return
    reply.exact.next_offset = reply.exact.lines
    room -= len(how_to_get_the_rest(reply) or "") + 1 + sizes[0]
    kept = 1
    while kept < len(sizes) and (room := room - sizes[kept]) >= 0:
        kept += 1
    del reply.results[kept:]
    reached = reply.exact.offset + kept
    reply.exact.next_offset = reached if reached < reply.exact.lines else None
