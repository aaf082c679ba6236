"""How near a prompt must be to a note. The numbers were set on the `tune` rows of benchmarks/data/prompts."""

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..recall import Hit

# On the scale of `Meaning.fit`, which means the same under any model.
_THRESHOLD_FOR_ONE = 0.55
_PER_E_FOLD = 0.08
# A note with no trigger has not asked to be delivered.
_UNTRIGGERED_MARGIN = 0.1
# Length and words together add less than this.
LARGEST_BONUS = 0.3
_USUAL_WORDS, _FEWEST_WORDS, _MOST_WORDS = 11, 6, 25


def relevance(prompt: str, hit: "Hit") -> float:
    """A long prompt is about several things, and so is less near to each. Words in common are evidence too."""
    words = min(max(len(prompt.split()), _FEWEST_WORDS), _MOST_WORDS)
    return hit.near.fit + 0.12 * math.log(words / _USUAL_WORDS) + 0.04 * min(hit.words.shared, 4) if hit.near else 0


def threshold(among: int, is_triggered: bool = True) -> float:
    """It rises with the number of notes that are compared, since the nearest of many comes closer by chance."""
    return _THRESHOLD_FOR_ONE + _PER_E_FOLD * math.log(max(1, among)) + (0 if is_triggered else _UNTRIGGERED_MARGIN)
