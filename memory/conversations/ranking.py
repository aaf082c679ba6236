"""Ranking a conversation's turns for a query.

An answer often makes sense only beside its question, so a turn gains from its neighbours. It gains too if the query
names its speaker.
"""

import math
import re

from ..recall import Recall, RecallHit, RecallQuery
from ..store import EVERYTHING, Collection
from .transcript import SET_ASIDE, Transcript

# The share of a turn's score that goes to the turn this far after it.
_SHARE_BY_OFFSET = {0: 1.0, 1: 0.35, -1: 0.22, 2: 0.33, -2: 0.16}
# More goes from a question to its answer.
_SHARE_AFTER_A_QUESTION = _SHARE_BY_OFFSET | {1: 0.75}
_LEXICAL_WEIGHT = 0.4
_NAMED_SPEAKER_BOOST = 1.6
_USUAL_WORDS = 25

_WORD = re.compile(r"([\w-]+)(['’]s\b)?")
_MONTHS = frozenset("april may june july august".split())
# First names that are ordinary words too.
_ORDINARY_WORDS = _MONTHS | frozenset(
    """amber art autumn bill bob brook buck bud carol chase chip chuck cliff crystal dawn dean don dot drew earl eve
    faith frank gene ginger grace grant guy harry hazel holly hope hunter iris ivy jack jade jay joy lance lily mark
    max miles nick olive page pat pearl penny ray reed rich rob robin rose ruby rusty sandy sky sue summer victor
    violet wade ward will""".split()
)
_DETERMINERS = frozenset("a an the this that these those my your his her its our their each every any no".split())
_BEFORE_A_NAME = frozenset("did does is was has had would could and with about".split())
_AFTER_A_NAME = frozenset("and or said told had went got made took bought met thought will would can could".split())
_BEFORE_A_MONTH = frozenset("in since until till last next this early late mid during every".split())


def rank_turns(
    recall: Recall, items: Collection, transcript: Transcript, query: RecallQuery, limit: int, end: int
) -> list[int]:
    """Positions before `end`, best first. There may be more of them than `limit`."""
    turns = transcript.turns
    pool_size = max(20, 2 * limit)
    where = ~SET_ASIDE if transcript.set_aside else EVERYTHING
    # The turns from `end` on may be among the hits, so ask for that many more.
    hits = recall.search(items, query, where, pool_size + min(len(turns) - end, 1_000))
    hit_positions = [transcript.positions[hit.id] for hit in hits]
    seeds = [position for position in hit_positions if position < end][:pool_size]
    candidates = sorted({seed + offset for seed in seeds for offset in _SHARE_BY_OFFSET if 0 <= seed + offset < end})

    scored = recall.score(items, query, [turns[position].item_id for position in candidates])
    own_scores = {transcript.positions[item_id]: score for item_id, score in _hybrid_scores(scored).items()}
    named = {mention[1].casefold() for mention in _speaker_mentions(query.text[:2_000], transcript.speakers)}

    def score(position: int) -> float:
        turn = turns[position]
        follows_a_question = position > 0 and turns[position - 1].is_question
        shares = _SHARE_AFTER_A_QUESTION if follows_a_question else _SHARE_BY_OFFSET
        total = sum(share * own_scores.get(position - offset, 0) for offset, share in shares.items())
        # "Thanks!" says nothing, however good its neighbours are.
        length_factor = 1 + 0.15 * math.log(min(max(turn.words, 1), 2 * _USUAL_WORDS) / _USUAL_WORDS)
        speaker_factor = _NAMED_SPEAKER_BOOST if turn.speaker in named else 1
        return total * length_factor * speaker_factor

    return sorted(candidates, key=lambda position: (-score(position), -position))


def merge_turns_set_aside(
    recall: Recall, items: Collection, query: RecallQuery, ranked: list[int], limit: int
) -> list[int]:
    """Add the turns that were set aside to a ranking of item ids.

    Such a turn has no neighbours, so it goes before the first turn whose own score it beats.
    """
    scores = {hit.id: hit.score for hit in recall.score(items, query, ranked)}
    waiting = recall.search(items, query, SET_ASIDE, limit)
    merged = []
    for item_id in ranked:
        while waiting and waiting[0].score > scores[item_id]:
            merged.append(waiting.pop(0).id)
        merged.append(item_id)
    return [*merged, *(hit.id for hit in waiting)][:limit]


def in_second_person(question: str, speakers: set[str]) -> str:
    """The question with "you" or "your" in place of each speaker's name.

    Asked "Where is Ada's boat?", the model finds the turns that name Ada, and her own turns never do.
    """
    pieces = []
    end = 0
    for mention in _speaker_mentions(question, speakers):
        pieces += [question[end : mention.start()], "your" if mention[2] else "you"]
        end = mention.end()
    return "".join([*pieces, question[end:]])


def _hybrid_scores(hits: list[RecallHit]) -> dict[int, float]:
    """Each hit's lexical and semantic score, relative to the best of each, and mixed. By item id."""
    best_lexical = max((hit.lexical.bm25 for hit in hits), default=0) or 1
    best_semantic = max((hit.semantic.similarity for hit in hits if hit.semantic), default=0)
    scores = {}
    for hit in hits:
        lexical = hit.lexical.bm25 / best_lexical
        semantic = (
            max(0, hit.semantic.similarity / best_semantic) ** 1.5 if hit.semantic and best_semantic > 0 else lexical
        )
        scores[hit.id] = _LEXICAL_WEIGHT * lexical + (1 - _LEXICAL_WEIGHT) * semantic
    return scores


def _speaker_mentions(question: str, speakers: set[str]) -> list[re.Match[str]]:
    """The words that name a speaker. A match's first group is the name, and its second any possessive ending."""
    words = list(_WORD.finditer(question))
    mentions = []
    for at, word in enumerate(words):
        if word[1].casefold() not in speakers:
            continue
        opens_sentence = at == 0 or not set(question[words[at - 1].end() : word.start()]).isdisjoint(".!?\n")
        before = "" if opens_sentence else words[at - 1][1].casefold()
        after = words[at + 1][1].casefold() if at + 1 < len(words) else ""
        if _is_a_name(word, before, after):
            mentions.append(word)
    return mentions


def _is_a_name(word: re.Match[str], before: str, after: str) -> bool:
    """Whether a word that is spelled like a name is used as one: Will, and not "will".

    `before` and `after` are its neighbours. `before` is empty at a sentence's start, where a capital says nothing.
    """
    name = word[1].casefold()
    is_capitalized = word[1][0].isupper()
    if name in _MONTHS and (before in _BEFORE_A_MONTH or before[:1].isdigit() or after[:1].isdigit()):
        return False
    if before in _DETERMINERS and not (is_capitalized and before == "that"):
        return False
    if word[2]:  # A possessive.
        return True
    if name not in _ORDINARY_WORDS:
        return not word[1].islower() or not before or before in _BEFORE_A_NAME
    if before:
        return word[1].istitle()
    is_before_a_verb = after in _AFTER_A_NAME or after in ("is", "was", "has") or after.endswith("ed")
    return is_capitalized and (is_before_a_verb or not after)
