"""Which of a caller's messages are stored turns. It may pass the whole history, a part, or only what is new.

Turns have no ids, and people repeat themselves. So a match counts for as much as it is unlikely to be chance, and a
doubt is settled the way that loses nothing: by storing a turn again, or by keeping one that may have been replaced.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .messages import Read

# What the caller passed when it last added turns.
Style = Literal["whole", "part", "new", ""]

_EXCHANGE = 2
# How many different turns must match: for a likely match, for a strong one, and for one on which turns are deleted.
_LIKELY, _STRONG, _CERTAIN = 3, 5, 8
# Nobody says this much twice in the same words, so it is a call that was sent again.
_STRONG_TOKENS = 100
_MOST_ENDS, _LONGEST_ENDING = 8, 50


class LastCall(NamedTuple):
    style: Style = ""
    messages: int = 0


class Alignment(NamedTuple):
    # The stored position of each leading message that is known. The rest are new.
    known: Sequence[int]
    # Where the stored turns start that the new ones replace, if they replace any.
    replaced_from: int | None = None
    is_certain: bool = False


def align(stored: list[str], given: list[Read], last: LastCall, returned: list[int]) -> Alignment:
    """`stored` holds the turns' digests, and `returned` the positions in the last result, if that is known."""
    digests = [read.digest for read in given]
    if digests[: len(stored)] == stored:
        return Alignment(range(len(stored)))
    matches = _matches_up_to_the_last_turn(stored, digests)
    if returned[-1:] == [len(stored) - 1] and digests[: len(returned)] == [stored[at] for at in returned]:
        matches.insert(0, returned)
    for known in matches:
        if _is_sent_again(known, given, last):
            return Alignment(known)
    # It stops short of the last stored turn: a turn was edited or made anew, or the same things were said again.
    known = _subsequence(stored, digests)
    different = len(set(digests[: len(known)]))
    if different < (_LIKELY if _is_unbroken(known) and last.style != "new" else _STRONG):
        return Alignment([])
    end = known[-1] + 1
    if len(known) == len(given) or last.style == "new":
        return Alignment(known)
    # In a part of a history, a gap may just be turns that were left out.
    is_edited_history = end == len(known) and (different >= _STRONG or last.style == "whole")
    if is_edited_history or len(stored) - end <= _EXCHANGE:
        return Alignment(known, end, is_certain=is_edited_history and different >= _CERTAIN)
    return Alignment(known)


def style_of(alignment: Alignment, stored: int) -> Style:
    """The style of a call, by its alignment with this many stored turns."""
    if not stored:
        return ""
    if not alignment.known:
        return "new"
    return "whole" if alignment.known[-1] + 1 == len(alignment.known) else "part"


def _matches_up_to_the_last_turn(stored: list[str], given: list[str]) -> list[list[int]]:
    """The ways in which `given` may begin with stored turns, ending with the last of them. The likeliest is first."""

    def likelihood(end: int) -> tuple[int, bool, int]:
        # Where an exchange repeats, several ends fit equally well, and a caller usually has something new to say.
        return len(_common_ending(stored, given, end)), end < len(given) - 1, end

    ends = [at for at, digest in enumerate(given) if digest == stored[-1]]
    matches = []
    for end in sorted(ends, key=likelihood, reverse=True)[:_MOST_ENDS]:
        backwards = _subsequence(stored[::-1], given[end::-1])
        if len(backwards) == end + 1:
            matches.append([len(stored) - 1 - at for at in reversed(backwards)])
    return matches


def _is_sent_again(known: list[int], given: list[Read], last: LastCall) -> bool:
    """Whether messages that match up to the last stored turn are those turns, and not the same words said again."""
    tokens = {read.digest: read.tokens for read in given[: len(known)]}
    if len(known) == 1 or len(tokens) >= _STRONG or (_is_unbroken(known) and sum(tokens.values()) >= _STRONG_TOKENS):
        return True
    has_new = len(given) > len(known)
    if last.style == "new":
        # The last call was a history whose opening was edited, and this one continues it.
        return has_new and _is_unbroken(known) and len(known) == last.messages and len(tokens) >= _LIKELY
    return has_new or len(tokens) >= _LIKELY


def _is_unbroken(positions: list[int]) -> bool:
    return bool(positions) and positions[-1] - positions[0] == len(positions) - 1


def _common_ending(stored: list[str], given: list[str], end: int) -> set[str]:
    """The different turns with which both the stored ones and those given, up to `end`, finish."""
    common = set()
    for back in range(min(end + 1, len(stored), _LONGEST_ENDING)):
        if stored[-1 - back] != given[end - back]:
            break
        common.add(given[end - back])
    return common


def _subsequence(whole: list[str], part: list[str]) -> list[int]:
    """Where each of `part` next stands in `whole`, for as long as that goes."""
    places: list[int] = []
    for digest in part:
        try:
            places.append(whole.index(digest, places[-1] + 1 if places else 0))
        except ValueError:
            break
    return places
