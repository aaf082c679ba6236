"""How relevant notes are to a prompt, and how relevant they must be to arrive with it.

The numbers were set on the `tune` rows of benchmarks/data/prompts, on the scale of the calibrated score, which means
the same under any model.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..notes import Note, NoteTransaction
from .settings import DeliverySettings

if TYPE_CHECKING:
    from ..recall import Recall, RecallHit, RecallQuery

_LOWEST_THRESHOLD = 0.52
_THRESHOLD_BASE = 0.45
_THRESHOLD_PER_LOG_COUNT = 0.08
# A note with no trigger has not asked to be delivered.
_UNTRIGGERED_MARGIN = 0.15
# A routine request shares the project's words with many notes, and seldom needs one.
_REQUEST_PENALTY = 0.35
# A long prompt is about several things, and so is less similar to each.
_BONUS_PER_LOG_LENGTH = 0.12
_USUAL_WORDS = 11
_MIN_WORDS = 6
_MAX_WORDS = 25
_BONUS_PER_SHARED_TERM = 0.04
_MAX_SHARED_TERMS = 4


class PromptRelevance:
    """Scores notes for one prompt: their calibrated score, adjusted for the prompt's sort and for terms in common."""

    def __init__(self, recall: "Recall", transaction: NoteTransaction, query: "RecallQuery") -> None:
        self._recall = recall
        self._transaction = transaction
        self._query = query
        words = min(max(len(query.text.split()), _MIN_WORDS), _MAX_WORDS)
        self._adjustment = _BONUS_PER_LOG_LENGTH * math.log(words / _USUAL_WORDS)
        if query.model and query.vector is not None:
            self._adjustment -= _REQUEST_PENALTY * query.model.request_likeness(query.vector)

    def of_notes(self, note_ids: dict[int, int]) -> dict[int, float]:
        """The relevance of those of the notes that have a vector, by note id. They are given by their items' ids."""
        items = self._transaction.items
        matches = self._recall.semantic_matches(items, self._query, list(note_ids))
        relevance = {item: match.calibrated_score + self._adjustment for item, match in matches.items()}
        # Lexical scores are computed only where they could lift the note over the threshold.
        least = threshold_among(len(matches)) - _BONUS_PER_SHARED_TERM * _MAX_SHARED_TERMS
        in_reach = [item for item, score in relevance.items() if score >= least]
        for hit in self._recall.score(items, self._query, in_reach):
            relevance[hit.id] = self._of_hit(hit)
        return {note_ids[item]: score for item, score in relevance.items()}

    def related_notes(self, sessions: Sequence[str]) -> list[Note]:
        """The notes that are relevant enough to come with no trigger, best first."""
        transaction = self._transaction
        hits = self._recall.search(transaction.items, self._query, transaction.deliverable(sessions))
        threshold = threshold_among(transaction.items.count()) + _UNTRIGGERED_MARGIN
        relevant = [
            hit.id
            for hit in hits
            if hit.semantic and self._of_hit(hit) >= threshold and hit.semantic.cosine >= DeliverySettings.min_cosine()
        ]
        # A note with triggers of its own comes only when they say, and a directive is in the context already.
        return [note for note in transaction.load(relevant) if not note.triggers and note.kind != "directive"]

    def _of_hit(self, hit: "RecallHit") -> float:
        if not hit.semantic:
            return 0
        lexical_bonus = _BONUS_PER_SHARED_TERM * min(hit.lexical.shared, _MAX_SHARED_TERMS)
        return hit.semantic.calibrated_score + self._adjustment + lexical_bonus


def threshold_among(note_count: int) -> float:
    """The relevance that a note needs. It rises with the count, since the nearest of many comes closer by chance."""
    return max(_LOWEST_THRESHOLD, _THRESHOLD_BASE + _THRESHOLD_PER_LOG_COUNT * math.log(max(1, note_count)))
