"""Whether a hit is an answer at all, or only the least bad."""

import math

from .engine import Hit

# These were set on the `tune` rows of benchmarks/data.
_NOISE_AT_ONE, _NOISE_PER_E_FOLD = 0.38, 0.075
_HIGHEST_FLOOR = 0.9
_ENOUGH_WORDS, _ENOUGH_WORDS_ALONE = 0.6, 0.33
_SHARE_OF_BEST = 0.6


def fitting(hits: list[Hit], among: int) -> list[Hit]:
    """The more items there are, the closer the nearest of them comes by chance."""
    floor = min(_HIGHEST_FLOOR, _NOISE_AT_ONE + _NOISE_PER_E_FOLD * math.log(max(1, among)))

    def fits(hit: Hit) -> bool:
        if hit.near is None:
            return hit.words.coverage >= _ENOUGH_WORDS_ALONE
        return hit.words.coverage >= _ENOUGH_WORDS or hit.near.fit + 0.5 * hit.words.coverage >= floor

    kept = list(filter(fits, hits))
    return [hit for hit in kept if hit.words.coverage > 0.99 or hit.score >= _SHARE_OF_BEST * kept[0].score]
