"""Aligning a caller's messages with the stored turns, to tell which are new.

A caller may pass the whole history, a part of it, or only what is new. Turns have no ids, and people repeat
themselves. So a match counts for as much as it is unlikely to be chance, and a doubt is settled the way that loses
nothing: by storing a turn again, or by keeping one that may have been replaced.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .messages import ParsedMessage

# How much of the history a call passes. Empty for a conversation's first call.
CallStyle = Literal["whole", "part", "new", ""]

# A question and its answer.
_EXCHANGE_TURNS = 2
# How many different turns must match: for a likely match, for a strong one, and for one on which turns are deleted.
_LIKELY = 3
_STRONG = 5
_CERTAIN = 8
# Nobody says this much twice in the same words, so it is a call that was sent again.
_STRONG_TOKENS = 100
_MAX_ENDS_TRIED = 8
_MAX_ENDING_TURNS = 50


class LastCall(NamedTuple):
    """The last call that added turns: its style, and how many messages it passed."""

    style: CallStyle = ""
    messages: int = 0


class Alignment(NamedTuple):
    """How a call's messages relate to the stored turns."""

    # The stored position of each leading message that is known. The rest are new.
    known: Sequence[int]
    # Where the stored turns start that the new ones replace, if they replace any.
    replaced_from: int | None = None
    # Whether those are surely replaced, and so may be deleted.
    is_certain: bool = False


def align(stored: list[str], given: list[ParsedMessage], last: LastCall, returned: list[int]) -> Alignment:
    """Align a call's messages with the stored turns, given as their digests.

    `returned` holds the positions in the last result, if that is known.
    """
    digests = [message.digest for message in given]
    if digests[: len(stored)] == stored:
        return Alignment(range(len(stored)))
    matches = _matches_up_to_the_last_turn(stored, digests)
    continues_last_result = (
        bool(returned)
        and returned[-1] == len(stored) - 1
        and digests[: len(returned)] == [stored[position] for position in returned]
    )
    if continues_last_result:
        matches.insert(0, returned)
    for known in matches:
        if _is_sent_again(known, given, last):
            return Alignment(known)
    return _align_short_of_the_end(stored, digests, last)


def style_of(alignment: Alignment, stored: int) -> CallStyle:
    """The style of a call, by its alignment with this many stored turns."""
    if not stored:
        return ""
    if not alignment.known:
        return "new"
    return "whole" if alignment.known[-1] + 1 == len(alignment.known) else "part"


def _align_short_of_the_end(stored: list[str], given: list[str], last: LastCall) -> Alignment:
    """Align messages that do not reach the last stored turn.

    Either a turn was edited or generated anew, or the same things were said again.
    """
    known = _subsequence(stored, given)
    different = len(set(given[: len(known)]))
    needed = _LIKELY if _is_contiguous(known) and last.style != "new" else _STRONG
    if different < needed:
        return Alignment([])
    if len(known) == len(given) or last.style == "new":
        return Alignment(known)
    end = known[-1] + 1
    # In a part of a history, a gap may just be turns that were left out.
    is_edited_history = end == len(known) and (different >= _STRONG or last.style == "whole")
    if is_edited_history or len(stored) - end <= _EXCHANGE_TURNS:
        return Alignment(known, replaced_from=end, is_certain=is_edited_history and different >= _CERTAIN)
    return Alignment(known)


def _matches_up_to_the_last_turn(stored: list[str], given: list[str]) -> list[list[int]]:
    """The ways in which `given` may begin with stored turns, ending with the last of them. The likeliest is first."""

    def likelihood(end: int) -> tuple[int, bool, int]:
        # Where an exchange repeats, several ends fit equally well, and a caller usually has something new to say.
        return len(_common_ending(stored, given, end)), end < len(given) - 1, end

    ends = [at for at, digest in enumerate(given) if digest == stored[-1]]
    matches = []
    for end in sorted(ends, key=likelihood, reverse=True)[:_MAX_ENDS_TRIED]:
        backwards = _subsequence(stored[::-1], given[end::-1])
        if len(backwards) == end + 1:
            matches.append([len(stored) - 1 - at for at in reversed(backwards)])
    return matches


def _is_sent_again(known: list[int], given: list[ParsedMessage], last: LastCall) -> bool:
    """Whether messages that match up to the last stored turn are those turns, and not the same words said again."""
    tokens_by_digest = {message.digest: message.tokens for message in given[: len(known)]}
    different = len(tokens_by_digest)
    is_long = _is_contiguous(known) and sum(tokens_by_digest.values()) >= _STRONG_TOKENS
    if len(known) == 1 or different >= _STRONG or is_long:
        return True
    has_new = len(given) > len(known)
    if last.style == "new":
        # The last call was a history whose opening was edited, and this one continues it.
        return has_new and _is_contiguous(known) and len(known) == last.messages and different >= _LIKELY
    return has_new or different >= _LIKELY


def _is_contiguous(positions: list[int]) -> bool:
    return bool(positions) and positions[-1] - positions[0] == len(positions) - 1


def _common_ending(stored: list[str], given: list[str], end: int) -> set[str]:
    """The different turns with which both the stored ones and those given, up to `end`, finish."""
    common = set()
    for back in range(min(end + 1, len(stored), _MAX_ENDING_TURNS)):
        if stored[-1 - back] != given[end - back]:
            break
        common.add(given[end - back])
    return common


def _subsequence(whole: list[str], part: list[str]) -> list[int]:
    """The positions in `whole` of the leading digests of `part`, for as long as they are found in order."""
    positions: list[int] = []
    for digest in part:
        try:
            positions.append(whole.index(digest, positions[-1] + 1 if positions else 0))
        except ValueError:
            break
    return positions
