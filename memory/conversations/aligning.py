"""Which of a caller's messages are stored turns. It may pass the whole history, a part, or only what is new."""

from collections.abc import Sequence

_EXCHANGE = 2


def align(stored: list[str], given: list[str]) -> Sequence[int]:
    """By digests. The stored position of each leading message that is known; the rest are new."""
    if given[: len(stored)] == stored:
        return range(len(stored))
    ends = [at for at, digest in enumerate(given) if digest == stored[-1]]
    for end in sorted(ends, key=lambda at: (-_common_ending(stored, given, at), -at))[:8]:
        backwards = _subsequence(stored[::-1], given[end::-1])
        if len(backwards) == end + 1:
            return [len(stored) - 1 - at for at in reversed(backwards)]
    # It stops short of the last stored turn: a turn was edited or made anew. A lone "yes" is no sign of that.
    forwards = _subsequence(stored, given)
    return forwards if len(forwards) >= 3 or forwards == [0, 1] else []


def first_replaced(known: Sequence[int], count: int) -> int:
    """Where the stored turns start that new ones replace.

    Only a whole history says for sure what was edited. In a part of one, a gap may just be turns that were left out,
    so it replaces no more than the last exchange.
    """
    if not known:
        return count
    start = known[-1] + 1
    return start if start == len(known) or count - start <= _EXCHANGE else count


def _common_ending(stored: list[str], given: list[str], end: int) -> int:
    longest = min(end + 1, len(stored), 50)
    return next((count for count in range(longest) if stored[-1 - count] != given[end - count]), longest)


def _subsequence(whole: list[str], part: list[str]) -> list[int]:
    """Where each of `part` next stands in `whole`, for as long as that goes."""
    places: list[int] = []
    for digest in part:
        try:
            places.append(whole.index(digest, places[-1] + 1 if places else 0))
        except ValueError:
            break
    return places
