"""Ranking turns. An answer often makes sense only beside its question, so a turn gains from its neighbours."""

import math

from ..recall import Query, Recall
from ..store import EVERYTHING, Collection
from .speakers import mentions
from .transcript import SET_ASIDE, Transcript

# The share of a turn's score that goes to the turn this far after it.
_SPREAD = {0: 1.0, 1: 0.35, -1: 0.22, 2: 0.33, -2: 0.16}
_TO_THE_ANSWER = 0.75
_WORDS_SHARE = 0.4
_NAMED_SPEAKER = 1.6
_USUAL_WORDS = 25


def ranked_turns(
    recall: Recall, items: Collection, transcript: Transcript, query: Query, limit: int, end: int
) -> list[int]:
    """The positions before `end`, best first."""
    turns, later = transcript.turns, len(transcript.turns) - end
    where = ~SET_ASIDE if transcript.set_aside else EVERYTHING
    hits = recall.search(items, query, where, max(20, 2 * limit) + min(later, 1_000))
    seeds = [at for hit in hits if (at := transcript.positions[hit.id]) < end][: max(20, 2 * limit)]
    around = sorted({at + step for at in seeds for step in _SPREAD if 0 <= at + step < end})
    scored = recall.scored(items, query, [turns[at].item for at in around])
    best_words = max((hit.words.bm25 for hit in scored), default=0) or 1
    best_meaning = max((hit.near.closeness for hit in scored if hit.near), default=0)
    own = {}
    for hit in scored:
        by_words = hit.words.bm25 / best_words
        by_meaning = max(0, hit.near.closeness / best_meaning) ** 1.5 if hit.near and best_meaning > 0 else by_words
        own[transcript.positions[hit.id]] = _WORDS_SHARE * by_words + (1 - _WORDS_SHARE) * by_meaning
    named = {mention[1].casefold() for mention in mentions(query.text[:2_000], transcript.speakers)}

    def score(at: int) -> float:
        spread = _SPREAD | {1: _TO_THE_ANSWER} if at and turns[at - 1].asks else _SPREAD
        total = sum(share * own.get(at - step, 0) for step, share in spread.items())
        # "Thanks!" says nothing, however good its neighbours are.
        substance = 1 + 0.15 * math.log(min(max(turns[at].words, 1), 2 * _USUAL_WORDS) / _USUAL_WORDS)
        return total * substance * (_NAMED_SPEAKER if turns[at].speaker in named else 1)

    return sorted(around, key=lambda at: (-score(at), -at))


def with_turns_set_aside(recall: Recall, items: Collection, query: Query, ranked: list[int], limit: int) -> list[int]:
    """Item ids, best first. A turn that was set aside has no neighbours, so it goes before the first that it beats."""
    scores = {hit.id: hit.score for hit in recall.scored(items, query, ranked)}
    waiting, merged = recall.search(items, query, SET_ASIDE, limit), []
    for item in ranked:
        while waiting and waiting[0].score > scores[item]:
            merged.append(waiting.pop(0).id)
        merged.append(item)
    return [*merged, *(hit.id for hit in waiting)][:limit]
